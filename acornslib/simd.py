"""Vector operations on rows of a float32 matrix, for `kernels.py`.

A row holds only about 70 numbers. That is too few for the compiler's own vectoriser, which then
spends its time entering and leaving loops. These operations take the `LANES` rows from `start`
at once, and keep their sums in registers. They use LLVM's portable vector type, so they run on
any CPU.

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

    def rows(self, matrix: Any, through: Any = None) -> list[Any]:
        """Point at matrix[i], or at matrix[through[i]], for each i."""
        b, index = self.builder, self.width.type
        numbers = [b.add(self.start, index(lane)) for lane in range(LANES)]
        if through is not None:
            numbers = [b.sext(b.load(b.gep(through.data, [i])), index) for i in numbers]
        return [b.gep(matrix.data, [b.mul(i, self.width)]) for i in numbers]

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
    """Ask the CPU to start fetching matrix[rows[i]]."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, _INT, _INT, _INT])
        prefetch = cgutils.get_or_insert_function(e.builder.module, kind, "llvm.prefetch.p0")
        wanted = e.rows(e.matrix, through=e.rest[0])
        with e.columns(step=16) as (j, _):  # a cache line holds 16 floats
            for row in wanted:
                address = e.builder.bitcast(e.builder.gep(row, [j]), pointer)
                e.builder.call(prefetch, [address, _INT(0), _INT(3), _INT(1)])  # read, keep, data

    return types.void(matrix, types.intp, rows), emit


@intrinsic
def gather_rows(_: Any, matrix: Any, start: Any, rows: Any, out: Any) -> Any:
    """out[i] = matrix[rows[i]]"""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        rows, out = e.rest
        for source, target in zip(e.rows(e.matrix, through=rows), e.rows(out), strict=True):
            with e.columns() as (j, _):
                e.store(e.load(source, j), target, j)

    return types.void(matrix, types.intp, rows, out), emit


@intrinsic
def divide_by_rows(
    _: Any, matrix: Any, start: Any, vector: Any, floor: Any, counts: Any, out: Any
) -> Any:
    """out[i] = counts[i] / (matrix[i] @ vector + floor)"""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        rows, (vector, floor, counts, out) = e.rows(e.matrix), e.rest
        sums = [cgutils.alloca_once(e.builder, _VECTOR, zfill=True) for _ in rows]
        with e.columns() as (j, _):
            part = e.load(vector.data, j)
            for row, total in zip(rows, sums, strict=True):
                e.builder.store(e.multiply_add(e.load(row, j), part, e.builder.load(total)), total)
        products = e.totals([e.builder.load(total) for total in sums])
        divisors = e.builder.fadd(products, e.spread(floor))
        e.store(e.builder.fdiv(e.load(counts.data, e.start), divisors), out.data, e.start)

    return types.void(matrix, types.intp, vector, types.float32, counts, out), emit


@intrinsic
def add_rows(_: Any, matrix: Any, start: Any, weights: Any, out: Any) -> Any:
    """out += weights[i] * matrix[i]"""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        rows, (weights, out) = e.rows(e.matrix), e.rest
        loaded = e.load(weights.data, e.start)
        factors = [e.pick(loaded, loaded, [lane] * LANES) for lane in range(LANES)]
        with e.columns() as (j, _):
            total = e.load(out.data, j)
            for row, factor in zip(rows, factors, strict=True):
                total = e.multiply_add(e.load(row, j), factor, total)
            e.store(total, out.data, j)

    return types.void(matrix, types.intp, weights, out), emit
