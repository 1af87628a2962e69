"""Vector operations on rows of a float32 matrix, for `kernels.py`.

A row holds only about 70 numbers. That is too few for the compiler's own vectoriser, which then
spends its time entering and leaving loops. These operations take the `LANES` rows from `start`
at once, and keep their sums in registers. They use LLVM's portable vector type, so they run on
any CPU.

Vectors of 16 gain nothing over 8: a pass waits on the CPU's second cache, and not on its sums.

*Tiles* hold each group of `LANES` rows column by column, a vector at a time, so that these
operations read them in one sweep.

Matrices must be C-contiguous, with a width that is a multiple of `LANES`. Nothing is checked.
numba's disk cache does not notice edits to this file: touch `kernels.py` after one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

intrinsic: Any = _intrinsic  # its type hints keep the first argument, which callers do not pass
LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


class _Emitter:
    """Emits the code of an operation whose arguments begin with (matrix, start)."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        self.matrix, self.start, *self.rest = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, args, strict=True)
        ]
        self.width = builder.extract_value(self.matrix.shape, 1)

    def scattered(self, matrix: Any, rows: Any) -> list[Any]:
        """Point at matrix[rows[i]], for each i."""
        b, index = self.builder, self.width.type
        numbers = [b.load(b.gep(rows.data, [b.add(self.start, index(i))])) for i in range(LANES)]
        return [b.gep(matrix.data, [b.mul(b.sext(row, index), self.width)]) for row in numbers]

    def tile(self, column: Any) -> list[tuple[Any, Any]]:
        """Locate each row's vector at a column, in the tiles."""
        b, index = self.builder, self.width.type
        offset = b.add(b.mul(self.start, self.width), b.mul(column, index(LANES)))
        first = b.gep(self.matrix.data, [offset])
        return [(first, index(i * LANES)) for i in range(LANES)]

    def columns(self, step: int = LANES) -> Any:
        index = self.width.type
        return cgutils.for_range_slice(self.builder, index(0), self.width, index(step))

    def _address(self, pointer: Any, offset: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(pointer, [offset]), _VECTOR.as_pointer())

    def load(self, pointer: Any, offset: Any) -> Any:
        return self.builder.load(self._address(pointer, offset), align=4)

    def store(self, value: Any, pointer: Any, offset: Any) -> None:
        self.builder.store(value, self._address(pointer, offset), align=4)

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        fused = ("contract",)
        return self.builder.fadd(self.builder.fmul(a, b, flags=fused), c, flags=fused)

    def pick(self, a: Any, b: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(a, b, ir.VectorType(_INT, LANES)(lanes))

    def spread(self, number: Any) -> Any:
        single = self.builder.insert_element(_VECTOR(None), number, _INT(0))
        return self.pick(single, single, [0] * LANES)

    def by_row(self, values: Any) -> list[Any]:
        """Spread each row's value over a vector."""
        loaded = self.load(values.data, self.start)
        return [self.pick(loaded, loaded, [lane] * LANES) for lane in range(LANES)]

    def totals(self, vectors: list[Any]) -> Any:
        """Sum each of eight vectors into one lane, by adding neighbours three times."""
        within_halves = [0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15]
        across_halves = [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]
        for left, right in (within_halves, within_halves, across_halves):
            vectors = [
                self.builder.fadd(self.pick(a, b, left), self.pick(a, b, right))
                for a, b in zip(vectors[::2], vectors[1::2], strict=True)
            ]
        return vectors[0]


@intrinsic
def prefetch_rows(_: Any, matrix: Any, start: Any, rows: Any) -> Any:
    """Ask the CPU to start fetching matrix[rows[i]] into its second cache."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, _INT, _INT, _INT])
        prefetch = cgutils.get_or_insert_function(e.builder.module, kind, "llvm.prefetch.p0")
        wanted = e.scattered(e.matrix, e.rest[0])
        with e.columns(step=16) as (j, _):  # a cache line holds 16 floats
            for row in wanted:
                address = e.builder.bitcast(e.builder.gep(row, [j]), pointer)
                e.builder.call(prefetch, [address, _INT(0), _INT(2), _INT(1)])  # read, L2, data

    return types.void(matrix, types.intp, rows), emit


@intrinsic
def gather_rows(_: Any, tiles: Any, start: Any, matrix: Any, rows: Any) -> Any:
    """Copy scattered rows into the tiles: tiles[i] = matrix[rows[i]]."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        sources = e.scattered(*e.rest)
        with e.columns() as (j, _):
            for source, target in zip(sources, e.tile(j), strict=True):
                e.store(e.load(source, j), *target)

    return types.void(tiles, types.intp, matrix, rows), emit


@intrinsic
def divide_by_rows(
    _: Any, tiles: Any, start: Any, vector: Any, floor: Any, counts: Any, out: Any
) -> Any:
    """Divide counts by their reconstruction: out[i] = counts[i] / (tiles[i] @ vector + floor)."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        vector, floor, counts, out = e.rest
        sums = [cgutils.alloca_once(e.builder, _VECTOR, zfill=True) for _ in range(LANES)]
        with e.columns() as (j, _):
            part = e.load(vector.data, j)
            for row, total in zip(e.tile(j), sums, strict=True):
                e.builder.store(e.multiply_add(e.load(*row), part, e.builder.load(total)), total)
        products = e.totals([e.builder.load(total) for total in sums])
        divisors = e.builder.fadd(products, e.spread(floor))
        e.store(e.builder.fdiv(e.load(counts.data, e.start), divisors), out.data, e.start)

    return types.void(tiles, types.intp, vector, types.float32, counts, out), emit


@intrinsic
def add_rows(_: Any, tiles: Any, start: Any, weights: Any, out: Any) -> Any:
    """Add up weighted rows: out += weights[i] * tiles[i]."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        weights, out = e.rest
        factors = e.by_row(weights)
        with e.columns() as (j, _):
            total = e.load(out.data, j)
            for row, factor in zip(e.tile(j), factors, strict=True):
                total = e.multiply_add(e.load(*row), factor, total)
            e.store(total, out.data, j)

    return types.void(tiles, types.intp, weights, out), emit


@intrinsic
def regrow_rows(
    _: Any, tiles: Any, start: Any, matrix: Any, rows: Any, floor: Any, vector: Any, factors: Any
) -> Any:
    """Add new counts: tiles[i] = matrix[rows[i]] + (tiles[i] + floor) * vector * factors[i]."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        b, (matrix, rows, floor, vector, factors) = e.builder, e.rest
        sources, factors = e.scattered(matrix, rows), e.by_row(factors)
        with e.columns() as (j, _):
            part = e.load(vector.data, j)
            for source, target, factor in zip(sources, e.tile(j), factors, strict=True):
                smoothed = b.fadd(e.load(*target), e.spread(floor))
                e.store(e.multiply_add(smoothed, b.fmul(part, factor), e.load(source, j)), *target)

    return types.void(tiles, types.intp, matrix, rows, types.float32, vector, factors), emit


@intrinsic
def store_row(_: Any, tiles: Any, start: Any, lane: Any, matrix: Any, row: Any) -> Any:
    """Write one row back: matrix[row] = tiles[start + lane]."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        b, (lane, matrix, row) = e.builder, e.rest
        target = b.gep(matrix.data, [b.mul(row, e.width)])
        with e.columns() as (j, _):
            first, _ = e.tile(j)[0]
            e.store(e.load(first, b.mul(lane, lane.type(LANES))), target, j)

    return types.void(tiles, types.intp, types.intp, matrix, types.intp), emit
