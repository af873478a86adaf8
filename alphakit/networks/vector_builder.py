"""Build numba intrinsics from 256-bit vector operations.

numba's own vectorizer cannot keep a tile or a block of a matrix product in registers. A kernel calls each
intrinsic with one tuple of arguments. Arrays are flat, and strides count their elements.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from alphakit.core import hardware
from alphakit.core.arrays import Array

LANES = 8  # The 32-bit values in a register.
BLOCK_HEIGHTS = {3: 3, 2: 6, 1: 8}
"""The rows in a block of a matrix product, by its width in registers. There are 16 registers."""
DEPTH_STEP = 2  # The 32-bit columns of the left operand in one iteration of a matrix product.
CACHE_LINE_BYTES = 64

FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)
_FLAGS = ("contract", "nsz")
"""They allow fused multiply-adds and x + 0 = x. The order of every sum stays fixed."""


def can_emit_avx2() -> bool:
    """Return whether kernels are compiled for this processor, and it has AVX2."""
    config = numba.config
    targets_host = config.ENABLE_AVX and not (config.DISABLE_JIT or config.CPU_NAME or config.CPU_FEATURES)
    return bool(targets_host) and "avx2" in hardware.get_cpu_features()


def select_block_width(filter_count: int) -> int:
    return next(width for width in BLOCK_HEIGHTS if filter_count % (width * LANES) == 0)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def get_element_stride(count: int, item_size: int) -> int:
    """Return room for `count` items in an odd number of cache lines, which spreads a tile over cache sets."""
    return (math.ceil(count * item_size / CACHE_LINE_BYTES) | 1) * CACHE_LINE_BYTES // item_size


def _convert_index(index: Any) -> Any:
    return cgutils.intp_t(index) if isinstance(index, int) else index


class Builder:
    """Adds vector operations and loops to an LLVM builder. An index is a Python integer or an LLVM value."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.llvm = builder

    def advance(self, pointer: Any, count: Any, stride: Any = 1) -> Any:
        offset = self.llvm.mul(_convert_index(count), _convert_index(stride))
        return self.llvm.gep(pointer, [offset], inbounds=True)

    def load(self, value_type: Any, pointer: Any, count: Any = 0, stride: Any = 1) -> Any:
        address = self.llvm.bitcast(self.advance(pointer, count, stride), value_type.as_pointer())
        return self.llvm.load(address, align=2)

    def store(self, value: Any, pointer: Any, count: Any = 0, stride: Any = 1) -> None:
        address = self.llvm.bitcast(self.advance(pointer, count, stride), value.type.as_pointer())
        self.llvm.store(value, address, align=2)

    def shuffle(self, vector: Any, indices: Sequence[int]) -> Any:
        return self.llvm.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, len(indices))(indices))

    def broadcast(self, scalar: Any) -> Any:
        vector = ir.VectorType(scalar.type, LANES)(ir.Undefined)
        return self.shuffle(self.llvm.insert_element(vector, scalar, cgutils.int32_t(0)), [0] * LANES)

    def call(self, name: str, result_type: Any, *arguments: Any) -> Any:
        function_type = ir.FunctionType(result_type, [argument.type for argument in arguments])
        return self.llvm.call(
            cgutils.get_or_insert_function(self.llvm.module, function_type, name), arguments
        )

    def maximum(self, left: Any, right: Any) -> Any:
        return self.llvm.select(self.llvm.fcmp_ordered(">", left, right), left, right)

    def multiply_add(self, total: Any, left: Any, right: Any) -> Any:
        """Return `total + left * right`. An integer lane is a pair of int16, and adds both products."""
        if total.type == FLOATS:
            return self.llvm.fadd(total, self.llvm.fmul(left, right, flags=_FLAGS), flags=_FLAGS)
        pairs = (self.llvm.bitcast(operand, SHORTS) for operand in (left, right))
        return self.llvm.add(total, self.call("llvm.x86.avx2.pmadd.wd", INTEGERS, *pairs))

    @contextlib.contextmanager
    def loop(self, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
        with cgutils.for_range_slice(self.llvm, *map(_convert_index, (start, stop, step))) as (index, _):
            yield index

    def iterate_cases(self, selector: Any, keys: Sequence[int]) -> Iterator[int]:
        """Yield each key, inside a branch that is taken if `selector` equals it."""
        for key in keys:
            with self.llvm.if_then(self.llvm.icmp_signed("==", selector, selector.type(key))):
                yield key

    def _combine(self, coefficients: Array, vectors: Sequence[Any]) -> Any:
        """Return an integer linear combination, with one multiplication for each magnitude."""
        total = zero = vectors[0].type(None)
        add, subtract, multiply = (
            functools.partial(getattr(self.llvm, f"f{name}"), flags=_FLAGS)
            if zero.type == FLOATS
            else getattr(self.llvm, name)
            for name in ("add", "sub", "mul")
        )
        for magnitude in sorted(set(np.abs(coefficients).tolist()) - {0}):
            term = zero
            for sign, operation in ((1, add), (-1, subtract)):
                for index in np.flatnonzero(coefficients == sign * magnitude).tolist():
                    term = operation(term, vectors[index])
            total = add(total, multiply(term, zero.type([magnitude] * zero.type.count)))
        return total

    def transform_tile(self, matrix: Array, elements: Iterator[Any]) -> Iterator[Any]:
        """Yield M X M^T in column-major order. `elements` yields X in row-major order, as it is needed."""
        rows = [
            [self._combine(coefficients, vectors) for coefficients in matrix]
            for vectors in itertools.batched(elements, matrix.shape[1], strict=True)
        ]
        for vectors in zip(*rows, strict=True):
            yield from (self._combine(coefficients, vectors) for coefficients in matrix)


def get_column_major_indices(size: int) -> list[int]:
    return list(map(int, np.arange(size * size).reshape(size, size).T.flat))


def define_intrinsic(emit: Callable[..., None]) -> Any:
    """Return the intrinsic whose code `emit` generates. It receives arrays as pointers."""

    def resolve_types(_typing: Any, arguments: Any) -> Any:
        def generate_code(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            values = [
                context.make_array(numba_type)(context, builder, value).data
                if isinstance(numba_type, types.Array)
                else value
                for numba_type, value in zip(arguments, cgutils.unpack_tuple(builder, args[0]), strict=True)
            ]
            emit(Builder(builder), *values)

        return types.void(arguments), generate_code

    return intrinsic(resolve_types)


class Operand(NamedTuple):
    """A matrix in a product. Its depth axis is the one that is summed over, and its outer axis the other."""

    pointer: Any
    outer_stride: Any
    depth_stride: Any


def emit_product(
    builder: Builder,
    vector_type: Any,
    left: Operand,
    right: Operand,
    shape: tuple[Any, Any, Any],
    block_width: Any,
    store_result: Callable[[Any, Any, Any], None],
) -> None:
    """Emit a matrix product of 32-bit lanes, and pass each vector, row and column to `store_result`.

    Args:
        right: Within a block, its columns are adjacent. `outer_stride` only locates a block's first column.
        shape: The row count, the depth, which is a multiple of DEPTH_STEP, and the column count.
    """
    llvm, (row_count, depth, column_count) = builder.llvm, shape

    def locate(operand: Operand, outer_index: Any, depth_index: Any) -> Any:
        pointer = builder.advance(operand.pointer, outer_index, operand.outer_stride)
        return builder.advance(pointer, depth_index, operand.depth_stride)

    def emit_block(row: Any, column: Any, height: int, width: int) -> None:
        cells = list(itertools.product(range(height), range(width)))
        sums = {cell: cgutils.alloca_once_value(llvm, vector_type(None)) for cell in cells}
        rows = [llvm.add(row, row.type(offset)) for offset in range(height)]
        with builder.loop(0, depth, DEPTH_STEP) as index:
            for step in range(DEPTH_STEP):
                depth_index = llvm.add(index, index.type(step))
                block = locate(right, column, depth_index)
                filters = [builder.load(vector_type, block, x, LANES) for x in range(width)]
                for y in range(height):
                    inputs = builder.broadcast(
                        builder.load(vector_type.element, locate(left, rows[y], depth_index))
                    )
                    for x in range(width):
                        llvm.store(
                            builder.multiply_add(llvm.load(sums[y, x]), inputs, filters[x]), sums[y, x]
                        )
        for y, x in cells:
            store_result(llvm.load(sums[y, x]), rows[y], llvm.add(column, column.type(x * LANES)))

    for width in builder.iterate_cases(block_width, list(BLOCK_HEIGHTS)):
        height = BLOCK_HEIGHTS[width]
        remainder_start = llvm.sub(row_count, llvm.urem(row_count, row_count.type(height)))
        with builder.loop(0, column_count, width * LANES) as column:
            with builder.loop(0, remainder_start, height) as row:
                emit_block(row, column, height, width)
            with builder.loop(remainder_start, row_count) as row:
                emit_block(row, column, 1, width)
