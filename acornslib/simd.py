"""Three vector operations on scattered rows of a float32 matrix, for `kernels.py`.

A row holds only about 70 numbers. That is too few for the compiler's own vectoriser, which then
spends its time entering and leaving loops. These operations take `LANES` rows at once and keep
their sums in registers. They are written in LLVM's portable vector type, so they run on any CPU.

The matrix must be C-contiguous, with a width that is a multiple of `LANES`. Nothing is checked.
numba's disk cache does not notice edits to this file: touch `kernels.py` after one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


class _Emitter:
    """Emits code for an operation whose arguments start with (matrix, rows, start)."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        matrix, rows, self.start, *self.arrays = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, args, strict=True)
        ]
        self.width = builder.extract_value(matrix.shape, 1)
        self.rows = []
        for lane in range(LANES):
            row = builder.load(builder.gep(rows.data, [builder.add(self.start, self.index(lane))]))
            offset = builder.mul(builder.sext(row, self.width.type), self.width)
            self.rows.append(builder.gep(matrix.data, [offset]))

    def index(self, value: int) -> Any:
        return self.width.type(value)

    def columns(self, step: int = LANES) -> Any:
        return cgutils.for_range_slice(self.builder, self.index(0), self.width, self.index(step))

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

    def totals(self, vectors: list[Any]) -> Any:
        """Sum each of eight vectors, into one lane each, by adding neighbours three times."""
        within_halves = [0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15]
        across_halves = [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]
        for left, right in (within_halves, within_halves, across_halves):
            vectors = [
                self.builder.fadd(self.pick(a, b, left), self.pick(a, b, right))
                for a, b in zip(vectors[::2], vectors[1::2], strict=True)
            ]
        return vectors[0]


@intrinsic
def dot_rows(_: Any, matrix: Any, rows: Any, start: Any, vector: Any, out: Any) -> Any:
    """out[i] = matrix[rows[i]] @ vector, for the `LANES` values of i from `start`."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        vector, out = e.arrays
        sums = [cgutils.alloca_once(e.builder, _VECTOR, zfill=True) for _ in e.rows]
        with e.columns() as (j, _):
            part = e.load(vector.data, j)
            for row, total in zip(e.rows, sums, strict=True):
                e.builder.store(e.multiply_add(e.load(row, j), part, e.builder.load(total)), total)
        e.store(e.totals([e.builder.load(total) for total in sums]), out.data, e.start)

    return types.void(matrix, rows, types.intp, vector, out), emit


@intrinsic
def add_rows(_: Any, matrix: Any, rows: Any, start: Any, weights: Any, out: Any) -> Any:
    """out += weights[i] * matrix[rows[i]], for the `LANES` values of i from `start`."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        weights, out = e.arrays
        loaded = e.load(weights.data, e.start)
        spread = [e.pick(loaded, loaded, [lane] * LANES) for lane in range(LANES)]
        with e.columns() as (j, _):
            total = e.load(out.data, j)
            for row, weight in zip(e.rows, spread, strict=True):
                total = e.multiply_add(e.load(row, j), weight, total)
            e.store(total, out.data, j)

    return types.void(matrix, rows, types.intp, weights, out), emit


@intrinsic
def prefetch_rows(_: Any, matrix: Any, rows: Any, start: Any) -> Any:
    """Ask the CPU to start fetching the `LANES` rows from `start`."""

    def emit(*call: Any) -> None:
        e = _Emitter(*call)
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, _INT, _INT, _INT])
        prefetch = cgutils.get_or_insert_function(e.builder.module, kind, "llvm.prefetch.p0")
        with e.columns(step=16) as (j, _):  # a cache line holds 16 floats
            for row in e.rows:
                address = e.builder.bitcast(e.builder.gep(row, [j]), pointer)
                e.builder.call(prefetch, [address, _INT(0), _INT(3), _INT(1)])  # read, keep, data

    return types.void(matrix, rows, types.intp), emit
