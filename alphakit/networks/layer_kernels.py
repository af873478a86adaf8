"""The interpreter of the instructions that `layer_program.py` compiles from a model's layers.

Every activation is a float32 matrix. It has a row for each point of each position, or for each position after
a `Flatten`, and its channels are padded with zeros to a multiple of LANES. A convolution quantizes each
position separately, by that position's maximum, so it needs no calibration and never saturates.
"""

import math
from typing import NamedTuple

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Bool, Float32, Int64, Record, kernel
from alphakit.core.intrinsics import copy_array
from alphakit.networks.avx2 import (
    apply_linear,
    multiply_int16,
    quantize,
    transform_input_tile,
    transform_output_tile,
)
from alphakit.networks.vector_builder import LANES

CONVOLVE, LINEAR, FLATTEN, WRITE = range(4)
"""The operations. LINEAR is a 1x1 convolution or a fully connected layer, and WRITE copies an output."""
PLANES_OFFSET = -1  # The offset of the matrix that stands for the input planes.


class Matrix(Record):
    offset: Int64  # In `Scratch.activations`. One spare row precedes it, for the outputs beyond the board.
    point_count: Int64
    channel_count: Int64
    stride: Int64


class Convolution(Record):
    """The fields of an instruction that only CONVOLVE has."""

    tiling_index: Int64
    tile_count: Int64  # For each position.
    input_count: Int64  # n^2
    output_count: Int64  # m^2
    table_offset: Int64  # A row of the table has the offsets of a tile's inputs, then those of its outputs.
    pair_count: Int64  # The pairs of input channels that are multiplied.
    tile_stride: Int64  # The int16 between two tiles in `Scratch.tiles`.
    input_stride: Int64  # The int16 between two elements of a tile in `Scratch.tiles`.
    product_stride: Int64  # The same in `Scratch.products`.
    scales_offset: Int64
    max_input: Float32
    has_skip: Int64
    skip_offset: Int64


class Instruction(Record):
    operation: Int64
    source: Matrix
    target: Matrix
    weights_offset: Int64  # In `Program.parameters`, like `bias_offset` and `scales_offset`.
    bias_offset: Int64
    block_width: Int64
    minimum: Float32
    has_tanh: Bool
    convolution: Convolution


class Program(NamedTuple):
    instructions: Array
    parameters: Array  # float32. The weights of a convolution are pairs of int16.
    tables: Array
    chunk_size: int  # The number of positions that pass through all layers together.
    zero_count: int  # The zeros at the start of `Scratch.quantized`, which are the board's padding.


class Scratch(NamedTuple):
    activations: Array  # float32
    quantized: Array  # int16: d
    input_scales: Array  # float32 [chunk_size]
    tiles: Array  # int16 [n^2, tiles, channels]: B^T d B
    products: Array  # int32 [n^2, tiles, filters]


@kernel
def _quantize_source(
    instruction: Instruction, count: int, planes: Array, scratch: Scratch, target: Array
) -> None:
    source = instruction.source
    size = source.point_count * source.stride
    if source.offset == PLANES_OFFSET:
        scratch.input_scales[:] = 1
        run_length = count * size if source.stride == source.channel_count else source.stride
        for run in range(count * size // run_length):
            channels, values = planes[run * source.channel_count :], target[run * run_length :]
            for index in range(run_length):
                values[index] = channels[index]
        return
    for position in range(count):
        values, scale = (
            scratch.activations[source.offset + position * size :],
            scratch.input_scales[position:],
        )
        quantize((values, size, instruction.convolution.max_input, target[position * size :], scale))


@kernel
def _convolve(
    instruction: Instruction, count: int, planes: Array, program: Program, scratch: Scratch
) -> None:
    layer, channel_count, filter_count = (
        instruction.convolution,
        instruction.source.stride,
        instruction.target.stride,
    )
    quantized, tile_count = scratch.quantized[program.zero_count :], count * layer.tile_count
    table, table_width = program.tables[layer.table_offset :], layer.input_count + layer.output_count
    _quantize_source(instruction, count, planes, scratch, quantized)
    for tile in range(tile_count):
        offsets, target = table[tile * table_width :], scratch.tiles[tile * layer.tile_stride :]
        transform_input_tile(
            (layer.tiling_index, quantized, offsets, channel_count, target, layer.input_stride)
        )
    pairs, weights = scratch.tiles.view(np.int32), program.parameters[instruction.weights_offset :]
    for element in range(layer.input_count):
        multiply_int16(
            (
                pairs[element * layer.input_stride // 2 :],
                layer.tile_stride // 2,
                weights[element * layer.pair_count * filter_count :],
                scratch.products[element * layer.product_stride :],
                tile_count,
                layer.pair_count,
                filter_count,
                instruction.block_width,
            )
        )
    for position in range(count):
        for tile in range(position * layer.tile_count, (position + 1) * layer.tile_count):
            transform_output_tile(
                (
                    layer.tiling_index,
                    scratch.products[tile * filter_count :],
                    layer.product_stride,
                    filter_count,
                    scratch.input_scales[position],
                    program.parameters[layer.scales_offset :],
                    program.parameters[instruction.bias_offset :],
                    scratch.activations[layer.skip_offset :],
                    layer.has_skip,
                    instruction.minimum,
                    scratch.activations[instruction.target.offset :],
                    table[tile * table_width + layer.input_count :],
                )
            )


@kernel
def _apply_linear(instruction: Instruction, count: int, parameters: Array, activations: Array) -> None:
    apply_linear(
        (
            activations[instruction.source.offset :],
            instruction.source.stride,
            parameters[instruction.weights_offset :],
            parameters[instruction.bias_offset :],
            instruction.minimum,
            activations[instruction.target.offset :],
            count * instruction.source.point_count,
            instruction.target.stride,
            instruction.block_width,
        )
    )


@kernel
def _copy_position(activations: Array, matrix: Matrix, position: int, target: Array) -> None:
    """Copy the rows of one position to `target`, without the padding."""
    rows, width = (
        activations[matrix.offset + position * matrix.point_count * matrix.stride :],
        matrix.channel_count,
    )
    if width >= LANES:
        for point in range(matrix.point_count):
            copy_array(target[point * width :], rows[point * matrix.stride :][:width])
        return
    for channel in range(width):
        for point in range(matrix.point_count):  # numba would test a signed index for a negative value.
            target[np.uint64(point * width + channel)] = rows[np.uint64(point * LANES + channel)]


@kernel
def _flatten(instruction: Instruction, count: int, parameters: Array, activations: Array) -> None:
    target, bias = instruction.target, parameters[instruction.bias_offset :]
    for position in range(count):
        row = activations[target.offset + position * target.stride :]
        _copy_position(activations, instruction.source, position, row)
        for column in range(target.channel_count):
            row[column] += bias[column]


@kernel
def _apply_tanh(activations: Array, matrix: Matrix, count: int) -> None:
    for row in range(count * matrix.point_count):
        values = activations[matrix.offset + row * matrix.stride :]
        for channel in range(matrix.channel_count):
            values[channel] = math.tanh(values[channel])


@kernel
def run_program(program: Program, scratch: Scratch, planes: Array, batch_size: int, outputs: Array) -> None:
    """Evaluate flat `planes`. `outputs` is flat too, and receives each output for the whole batch in turn."""
    for start in range(0, batch_size, program.chunk_size):
        count, output_offset = min(program.chunk_size, batch_size - start), 0
        for instruction in program.instructions:
            if instruction.operation == CONVOLVE:
                _convolve(instruction, count, planes[start * len(planes) // batch_size :], program, scratch)
            elif instruction.operation == LINEAR:
                _apply_linear(instruction, count, program.parameters, scratch.activations)
            elif instruction.operation == FLATTEN:
                _flatten(instruction, count, program.parameters, scratch.activations)
            else:
                size = instruction.source.point_count * instruction.source.channel_count
                for position in range(count):
                    output = outputs[output_offset + (start + position) * size :]
                    _copy_position(scratch.activations, instruction.source, position, output)
                output_offset += batch_size * size
            if instruction.has_tanh:
                _apply_tanh(scratch.activations, instruction.target, count)
