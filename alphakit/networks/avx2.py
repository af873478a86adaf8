"""The inner loops of `layer_program.py`, as numba intrinsics that emit AVX2 instructions."""

from typing import Any

from numba.core import cgutils

from alphakit.core.arrays import Array
from alphakit.networks.vector_builder import (
    FLOATS,
    INTEGERS,
    LANES,
    SHORTS,
    Builder,
    Operand,
    define_intrinsic,
    emit_product,
    get_column_major_indices,
    select_block_width,
)
from alphakit.networks.winograd import TILINGS, compute_transforms


def pack_weights(weights: Array) -> Array:
    """Reorder float32 or int16 `weights` [matrices, channels, filters] as a matrix product reads them."""
    matrix_count, _, filter_count = weights.shape
    block_size, channels_per_lane = select_block_width(filter_count) * LANES, 4 // weights.itemsize
    blocks = weights.reshape(matrix_count, -1, channels_per_lane, filter_count // block_size, block_size)
    return blocks.transpose(0, 3, 1, 4, 2).ravel()


def _get_packed_operand(builder: Builder, weights: Any, depth: Any, block_width: Any) -> Operand:
    """Return the right operand of a product, for `weights` from `pack_weights`."""
    return Operand(weights, depth, builder.llvm.mul(block_width, block_width.type(LANES)))


@define_intrinsic
def quantize(builder: Builder, source: Any, count: Any, max_input: Any, target: Any, scale: Any) -> None:
    """Write `count` non-negative floats as int16 in [0, max_input], and the value of 1 to `scale[0]`.

    `count` is a multiple of LANES. Up to LANES further elements are read and written.
    """
    llvm = builder.llvm
    maxima = cgutils.alloca_once_value(llvm, INTEGERS(None))  # Such floats have the order of their bits.
    with builder.loop(0, count, LANES) as index:
        bits = builder.load(INTEGERS, source, index)
        llvm.store(builder.call("llvm.smax.v8i32", INTEGERS, llvm.load(maxima), bits), maxima)
    bits = builder.call("llvm.vector.reduce.smax.v8i32", cgutils.int32_t, llvm.load(maxima))
    maximum = builder.maximum(llvm.bitcast(bits, FLOATS.element), FLOATS.element(2.0**-60))
    builder.store(llvm.fdiv(maximum, max_input), scale)
    factors = builder.broadcast(llvm.fdiv(max_input, maximum))
    with builder.loop(0, count, 2 * LANES) as index:
        halves = [builder.load(FLOATS, builder.advance(source, index), half, LANES) for half in range(2)]
        rounded = [
            builder.call("llvm.x86.avx.cvt.ps2dq.256", INTEGERS, llvm.fmul(x, factors)) for x in halves
        ]
        interleaved = builder.call("llvm.x86.avx2.packssdw", SHORTS, *rounded)
        order = [4 * quarter + lane for quarter in (0, 2, 1, 3) for lane in range(4)]
        builder.store(builder.shuffle(interleaved, order), target, index)


@define_intrinsic
def transform_input_tile(
    builder: Builder,
    tiling_index: Any,
    source: Any,
    offsets: Any,
    channel_count: Any,
    tile: Any,
    stride: Any,
) -> None:
    """Write B^T d B, whose elements are `stride` apart in `tile`. d is at the n^2 `offsets` in `source`.

    `channel_count` is rounded up to a multiple of 2 * LANES.
    """
    for key in builder.iterate_cases(tiling_index, range(len(TILINGS))):
        size, matrix = TILINGS[key].input_size, compute_transforms(TILINGS[key]).input
        with builder.loop(0, channel_count, 2 * LANES) as channel:
            inputs, outputs = builder.advance(source, channel), builder.advance(tile, channel)
            elements = (
                builder.load(SHORTS, inputs, builder.load(cgutils.intp_t, offsets, index))
                for index in range(size * size)
            )
            vectors = builder.transform_tile(matrix, elements)
            for index, vector in zip(get_column_major_indices(size), vectors, strict=True):
                builder.store(vector, outputs, index, stride)


@define_intrinsic
def multiply_int16(
    builder: Builder,
    pairs: Any,
    stride: Any,
    weights: Any,
    products: Any,
    row_count: Any,
    pair_count: Any,
    filter_count: Any,
    block_width: Any,
) -> None:
    """Write `pairs` times `weights` to `products` [row_count, filter_count]. An int32 input is two int16."""

    def store_result(vector: Any, row: Any, column: Any) -> None:
        builder.store(vector, builder.advance(products, column), row, filter_count)

    shape, right = (
        (row_count, pair_count, filter_count),
        _get_packed_operand(builder, weights, pair_count, block_width),
    )
    emit_product(builder, INTEGERS, Operand(pairs, stride, 1), right, shape, block_width, store_result)


@define_intrinsic
def apply_linear(
    builder: Builder,
    source: Any,
    stride: Any,
    weights: Any,
    bias: Any,
    minimum: Any,
    target: Any,
    row_count: Any,
    filter_count: Any,
    block_width: Any,
) -> None:
    """Write max(source [row_count, stride] times weights + bias, minimum) to `target`, in float32."""

    def store_result(vector: Any, row: Any, column: Any) -> None:
        total = builder.llvm.fadd(vector, builder.load(FLOATS, bias, column))
        result = builder.maximum(builder.broadcast(minimum), total)
        builder.store(result, builder.advance(target, column), row, filter_count)

    shape, right = (
        (row_count, stride, filter_count),
        _get_packed_operand(builder, weights, stride, block_width),
    )
    emit_product(builder, FLOATS, Operand(source, stride, 1), right, shape, block_width, store_result)


@define_intrinsic
def transform_output_tile(
    builder: Builder,
    tiling_index: Any,
    tile: Any,
    stride: Any,
    filter_count: Any,
    input_scale: Any,
    filter_scales: Any,
    bias: Any,
    skip: Any,
    has_skip: Any,
    minimum: Any,
    target: Any,
    offsets: Any,
) -> None:
    """Write max(scales * A^T tile A + bias + skip, minimum) at the m^2 `offsets` in `target`, in float32."""
    llvm, minima, input_scales = builder.llvm, builder.broadcast(minimum), builder.broadcast(input_scale)
    for key in builder.iterate_cases(tiling_index, range(len(TILINGS))):
        tiling, matrix = TILINGS[key], compute_transforms(TILINGS[key]).output
        for adds_skip in builder.iterate_cases(has_skip, range(2)):
            with builder.loop(0, filter_count, LANES) as channel:
                scales = llvm.fmul(builder.load(FLOATS, filter_scales, channel), input_scales)
                biases = builder.load(FLOATS, bias, channel)
                inputs, skips, outputs = (builder.advance(x, channel) for x in (tile, skip, target))
                elements = (builder.load(INTEGERS, inputs, x, stride) for x in range(tiling.input_size**2))
                vectors = builder.transform_tile(matrix, elements)
                for index, vector in zip(get_column_major_indices(tiling.output_size), vectors, strict=True):
                    offset = builder.load(cgutils.intp_t, offsets, index)
                    total = builder.multiply_add(biases, llvm.sitofp(vector, FLOATS), scales)
                    if adds_skip:
                        total = llvm.fadd(total, builder.load(FLOATS, skips, offset))
                    builder.store(builder.maximum(minima, total), outputs, offset)
