"""A float32 convolution and the gradient of its weights, by Winograd's algorithm (networks/winograd.py).

Activations are flat [positions, points, channels], and every channel count is a multiple of LANES. With
U = G g G^T, the gradient of U is the sum of (B^T d B) * (A dY A^T) over all tiles, so it saves as many
multiplications as the convolution does.
"""

from typing import Any, NamedTuple

from numba.core import cgutils

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.networks.vector_builder import (
    DEPTH_STEP,
    FLOATS,
    LANES,
    Builder,
    Operand,
    define_intrinsic,
    emit_product,
    get_column_major_indices,
)
from alphakit.networks.winograd import TILINGS, compute_transforms

_GATHER_MATRICES = [compute_transforms(x).input for x in TILINGS] + [
    compute_transforms(x).output.T for x in TILINGS
]
GRADIENT_MATRIX_OFFSET = len(TILINGS)


class ConvolutionPlan(NamedTuple):
    """The shapes of one convolution, and the scratch memory of one thread."""

    tiling_index: int
    point_count: int
    tile_count: int  # For each position.
    chunk_size: int  # The number of positions that are transformed and multiplied together.
    input_points: Array  # [tiles of a chunk, n^2], the chunk's points that each tile reads, or -1.
    output_points: Array  # [tiles of a chunk, m^2], those that it writes.
    channel_count: int
    filter_count: int
    block_width: int
    tiles: Array  # [n^2, at least tiles of a chunk * channels]
    products: Array  # [n^2, at least tiles of a chunk * filters]
    zeros: Array  # The source of the points beyond the board.
    discarded: Array  # Their target.


def _locate_points(
    builder: Builder, matrix: Any, points: Any, count: int, width: Any, outside: Any
) -> list[Any]:
    """Return the addresses of `count` rows of `matrix`, with `outside` for each of `points` that is -1."""
    rows = [builder.load(cgutils.intp_t, points, index) for index in range(count)]
    return [
        builder.llvm.select(
            cgutils.is_neg_int(builder.llvm, row), outside, builder.advance(matrix, row, width)
        )
        for row in rows
    ]


@define_intrinsic
def _gather_tile(
    builder: Builder,
    matrix_index: Any,
    source: Any,
    points: Any,
    width: Any,
    zeros: Any,
    tile: Any,
    stride: Any,
) -> None:
    """Write M X M^T, whose elements are `stride` apart in `tile`. X is the rows `points` of `source`."""
    for key in builder.iterate_cases(matrix_index, range(len(_GATHER_MATRICES))):
        output_size, input_size = (matrix := _GATHER_MATRICES[key]).shape
        addresses = _locate_points(builder, source, points, input_size**2, width, zeros)
        with builder.loop(0, width, LANES) as channel:
            vectors = builder.transform_tile(matrix, (builder.load(FLOATS, x, channel) for x in addresses))
            for index, vector in zip(get_column_major_indices(output_size), vectors, strict=True):
                builder.store(vector, builder.advance(tile, channel), index, stride)


@define_intrinsic
def _scatter_tile(
    builder: Builder,
    tiling_index: Any,
    tile: Any,
    stride: Any,
    width: Any,
    bias: Any,
    target: Any,
    points: Any,
    discarded: Any,
) -> None:
    """Write A^T tile A + bias to the rows `points` of `target`."""
    for key in builder.iterate_cases(tiling_index, range(len(TILINGS))):
        output_size, input_size = (matrix := compute_transforms(TILINGS[key]).output).shape
        addresses = _locate_points(builder, target, points, output_size**2, width, discarded)
        with builder.loop(0, width, LANES) as channel:
            inputs, biases = builder.advance(tile, channel), builder.load(FLOATS, bias, channel)
            vectors = builder.transform_tile(
                matrix, (builder.load(FLOATS, inputs, x, stride) for x in range(input_size**2))
            )
            for index, vector in zip(get_column_major_indices(output_size), vectors, strict=True):
                builder.store(builder.llvm.fadd(vector, biases), addresses[index], channel)


@define_intrinsic
def _multiply(
    builder: Builder,
    left: Any,
    right: Any,
    target: Any,
    row_count: Any,
    depth: Any,
    column_count: Any,
    block_width: Any,
) -> None:
    """Write left [row_count, depth] times right [depth, column_count] to `target`."""

    def store_result(vector: Any, row: Any, column: Any) -> None:
        builder.store(vector, builder.advance(target, column), row, column_count)

    operands = Operand(left, depth, 1), Operand(right, 1, column_count)
    emit_product(builder, FLOATS, *operands, (row_count, depth, column_count), block_width, store_result)


@define_intrinsic
def _add_transposed_product(
    builder: Builder,
    left: Any,
    right: Any,
    target: Any,
    row_count: Any,
    depth: Any,
    column_count: Any,
    block_width: Any,
) -> None:
    """Add the transpose of left [depth, row_count], times right [depth, column_count], to `target`."""

    def add_result(vector: Any, row: Any, column: Any) -> None:
        address = builder.advance(builder.advance(target, column), row, column_count)
        builder.store(builder.llvm.fadd(builder.load(FLOATS, address), vector), address)

    operands = Operand(left, 1, row_count), Operand(right, 1, column_count)
    emit_product(builder, FLOATS, *operands, (row_count, depth, column_count), block_width, add_result)


@kernel
def _gather_tiles(
    matrix_index: int, source: Array, points: Array, width: int, zeros: Array, tiles: Array
) -> None:
    for tile in range(len(points)):
        _gather_tile(
            (matrix_index, source, points[tile], width, zeros, tiles[0, tile * width :], tiles.shape[1])
        )


@kernel
def _gather_input_chunk(plan: ConvolutionPlan, source: Array, start: int) -> int:
    """Write B^T d B to `plan.tiles` for the chunk that begins at position `start`. Return its tile count."""
    position_size = plan.point_count * plan.channel_count
    inputs = source[start * position_size :]
    points = plan.input_points[: len(inputs) // position_size * plan.tile_count]
    _gather_tiles(plan.tiling_index, inputs, points, plan.channel_count, plan.zeros, plan.tiles)
    return len(points)


@kernel
def convolve(plan: ConvolutionPlan, source: Array, weights: Array, bias: Array, target: Array) -> None:
    """Write `bias` plus the convolution of `source` with U, which is `weights` [n^2, channels, filters]."""
    channel_count, filter_count = plan.channel_count, plan.filter_count
    for start in range(0, len(source) // (plan.point_count * channel_count), plan.chunk_size):
        tile_count = _gather_input_chunk(plan, source, start)
        outputs = target[start * plan.point_count * filter_count :]
        for element in range(len(weights)):
            _multiply(
                (
                    plan.tiles[element],
                    weights[element],
                    plan.products[element],
                    tile_count,
                    channel_count,
                    filter_count,
                    plan.block_width,
                )
            )
        for tile in range(tile_count):
            _scatter_tile(
                (
                    plan.tiling_index,
                    plan.products[0, tile * filter_count :],
                    plan.products.shape[1],
                    filter_count,
                    bias,
                    outputs,
                    plan.output_points[tile],
                    plan.discarded,
                )
            )


@kernel
def add_weight_gradient(
    plan: ConvolutionPlan, source: Array, target_gradient: Array, gradient: Array
) -> None:
    """Add the gradient of U [n^2, channels, filters] to `gradient`."""
    channel_count, filter_count = plan.channel_count, plan.filter_count
    for start in range(0, len(source) // (plan.point_count * channel_count), plan.chunk_size):
        tile_count = _gather_input_chunk(plan, source, start)
        outputs = target_gradient[start * plan.point_count * filter_count :]
        _gather_tiles(
            plan.tiling_index + GRADIENT_MATRIX_OFFSET,
            outputs,
            plan.output_points[:tile_count],
            filter_count,
            plan.zeros,
            plan.products,
        )
        depth = tile_count + -tile_count % DEPTH_STEP
        for element in range(len(gradient)):
            plan.tiles[element, tile_count * channel_count : depth * channel_count] = 0
            plan.products[element, tile_count * filter_count : depth * filter_count] = 0
            _add_transposed_product(
                (
                    plan.tiles[element],
                    plan.products[element],
                    gradient[element],
                    channel_count,
                    depth,
                    filter_count,
                    plan.block_width,
                )
            )
