"""Run a model's list of layers in one kernel call, with 16-bit Winograd convolutions.

This is the inference backend for x86 processors without VNNI, on which int8 gains little over float32.
"""

import collections
import itertools
import math
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from alphakit.core.arrays import Array
from alphakit.networks import winograd
from alphakit.networks.avx2 import pack_weights
from alphakit.networks.layer_kernels import (
    CONVOLVE,
    FLATTEN,
    LINEAR,
    PLANES_OFFSET,
    WRITE,
    Convolution,
    Instruction,
    Program,
    Scratch,
    run_program,
)
from alphakit.networks.model import Model
from alphakit.networks.vector_builder import (
    CACHE_LINE_BYTES,
    DEPTH_STEP,
    LANES,
    get_element_stride,
    round_up,
    select_block_width,
)

CHUNK_POINTS = 384  # All layers run on this many points at a time, which keeps the activations in cache.
MAX_BYTE = 255


class UnsupportedLayerError(Exception):
    """A `LayerProgram` cannot compute one of the model's layers."""


def _allocate_aligned(count: int, dtype: Any) -> Array:
    """Return zeros that start at a cache line, and are followed by one that a vector may run into."""
    byte_count = count * np.dtype(dtype).itemsize
    memory = np.zeros(byte_count + 2 * CACHE_LINE_BYTES, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE_BYTES :][:byte_count].view(dtype)


def _pad_array(array: Array, *shape: int) -> Array:
    """Return `array` with zeros appended to its first axes, up to the lengths in `shape`."""
    padded = np.zeros(shape + array.shape[len(shape) :], array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded


class _Activation(NamedTuple):
    offset: int
    board_shape: tuple[int, ...]
    channel_count: int
    stride: int
    """For the input planes, it is the number of leading channels that are converted to int16."""

    @property
    def size(self) -> int:
        return math.prod(self.board_shape) * self.channel_count

    def get_matrix_fields(self) -> tuple[int, int, int, int]:
        return self.offset, math.prod(self.board_shape), self.channel_count, self.stride


class _ArrayPool:
    """Concatenates arrays, each starting at a cache line."""

    def __init__(self, dtype: Any) -> None:
        self._dtype, self._size, self._arrays = np.dtype(dtype), 0, dict[int, Array]()

    def append(self, array: Array) -> int:
        """Add the bytes of `array`, and return their offset in items of the pool's type."""
        offset = round_up(self._size, CACHE_LINE_BYTES // self._dtype.itemsize)
        self._arrays[offset] = array.ravel().view(self._dtype)
        self._size = offset + len(self._arrays[offset])
        return offset

    def concatenate(self) -> Array:
        pool = _allocate_aligned(self._size, self._dtype)
        for offset, array in self._arrays.items():
            pool[offset : offset + len(array)] = array
        return pool


class _Compiler:
    """Translates layers to instructions. Each `add_` method returns the activation that it computes."""

    def __init__(self, model: Model) -> None:
        self._model, self._board_shape = model, tuple(model.card["input_shape"][:2])
        self._chunk_size = max(1, CHUNK_POINTS // math.prod(self._board_shape))
        self._non_negative_names = {"planes"} | {
            x["name"] for x in model.card["layers"] if x["activation"] == "relu"
        }
        self._instructions: list[Instruction] = []
        self._parameters, self._tables = _ArrayPool(np.float32), _ArrayPool(np.int64)
        self._table_offsets: dict[tuple[winograd.Tiling, int, int], int] = {}
        self._free_activations = collections.defaultdict[Any, list[_Activation]](list)
        self._activations_size = self._max_stride = self._tiles_size = self._products_size = 0

    def _allocate(self, board_shape: tuple[int, ...], channel_count: int) -> _Activation:
        """Only an activation of the same shape is reused, so its padding is still zero."""
        if free_activations := self._free_activations[board_shape, channel_count]:
            return free_activations.pop()
        stride = round_up(channel_count, LANES)
        offset = round_up(self._activations_size + stride, 2 * LANES)
        self._activations_size = offset + self._chunk_size * math.prod(board_shape) * stride
        return _Activation(offset, board_shape, channel_count, stride)

    def _emit(self, operation: int, **fields: Any) -> None:
        fields = {
            name: x.get_matrix_fields() if isinstance(x, _Activation) else x for name, x in fields.items()
        }
        self._instructions.append(Instruction.new(operation=operation, **fields))

    def _add_flatten(self, source: _Activation, bias: Array | float = 0.0) -> _Activation:
        target = self._allocate((1, 1), source.size)
        bias_offset = self._parameters.append(np.full(source.size, bias, np.float32))
        self._emit(FLATTEN, source=source, target=target, bias_offset=bias_offset)
        return target

    def _get_table_offset(self, tiling: winograd.Tiling, source_stride: int, target_stride: int) -> int:
        if (key := (tiling, source_stride, target_stride)) not in self._table_offsets:
            rows = np.arange(self._chunk_size * math.prod(self._board_shape)).reshape(-1, *self._board_shape)
            input_rows, output_rows = winograd.create_tile_table(tiling, rows)
            table = np.hstack([input_rows * source_stride, output_rows * target_stride])
            self._table_offsets[key] = self._tables.append(table)
        return self._table_offsets[key]

    def _prepare_convolution(
        self, weight: Array, source: _Activation, target: _Activation, skip: _Activation | None
    ) -> tuple[Array, Convolution]:
        """Return the quantized weights [n^2, channels, filters] and the fields of a CONVOLVE instruction."""
        if not (tiling := winograd.select_tiling(weight.shape[-1], self._board_shape)):
            raise UnsupportedLayerError
        max_input = MAX_BYTE if source.offset == PLANES_OFFSET else winograd.get_max_input(tiling)
        channel_count = round_up(min(source.channel_count, source.stride), 2 * DEPTH_STEP)
        padded_weight = _pad_array(weight[:, :channel_count], target.stride, channel_count)
        weights, scales = winograd.quantize_weights(tiling, padded_weight, max_input)
        tile_count, tile_stride = tiling.count_tiles(self._board_shape), round_up(source.stride, 2 * LANES)
        convolution = Convolution.new(
            tiling_index=winograd.TILINGS.index(tiling),
            tile_count=tile_count,
            input_count=len(weights),
            output_count=tiling.output_size**2,
            table_offset=self._get_table_offset(tiling, source.stride, target.stride),
            pair_count=channel_count // 2,
            tile_stride=tile_stride,
            input_stride=get_element_stride(self._chunk_size * tile_count * tile_stride, 2),
            product_stride=get_element_stride(self._chunk_size * tile_count * target.stride, 4),
            scales_offset=self._parameters.append(scales),
            max_input=max_input,
            has_skip=skip is not None,
            skip_offset=skip.offset if skip else 0,
        )
        self._max_stride = max(self._max_stride, tile_stride)
        self._tiles_size = max(self._tiles_size, len(weights) * int(convolution.input_stride))
        self._products_size = max(self._products_size, len(weights) * int(convolution.product_stride))
        return weights, convolution

    def _add_weighted_layer(
        self, layer: dict[str, Any], source: _Activation, skip: _Activation | None = None
    ) -> _Activation:
        weight, bias = (array.astype(np.float32) for array in self._model.fold_batch_norm(layer))
        target, fields = self._allocate(source.board_shape, len(weight)), dict[str, Any]()
        if weight.shape[1] != source.channel_count or (skip and skip[1:] != target[1:]):
            raise UnsupportedLayerError
        if weight[0, 0].size == 1:
            if skip or source.offset == PLANES_OFFSET:
                raise UnsupportedLayerError
            operation = LINEAR
            weights = _pad_array(weight.reshape(weight.shape[:2]), target.stride, source.stride).T[None]
        else:
            if source.board_shape != self._board_shape or layer["inputs"][0] not in self._non_negative_names:
                raise UnsupportedLayerError
            operation = CONVOLVE
            weights, fields["convolution"] = self._prepare_convolution(weight, source, target, skip)
        self._emit(
            operation,
            source=source,
            target=target,
            weights_offset=self._parameters.append(pack_weights(weights)),
            bias_offset=self._parameters.append(_pad_array(bias, target.stride)),
            block_width=select_block_width(target.stride),
            minimum=0 if layer["activation"] == "relu" else -np.inf,
            has_tanh=layer["activation"] == "tanh",
            **fields,
        )
        return target

    def _add_layer(self, layer: dict[str, Any], source: _Activation, *skip: _Activation) -> _Activation:
        if layer["kind"] == "Conv":
            return self._add_weighted_layer(layer, source, *skip)
        if "planes" in layer["inputs"]:
            raise UnsupportedLayerError
        if layer["kind"] == "Dense":
            return self._add_weighted_layer(
                layer, self._add_flatten(source) if layer["reads_board"] else source
            )
        if layer["kind"] == "Flatten":
            return self._add_flatten(source)
        if layer["kind"] == "PointBias":
            return self._add_flatten(source, self._model.weights[f"{layer['name']}.bias"])
        raise UnsupportedLayerError

    def compile_outputs(self, output_names: Sequence[str]) -> tuple[Program, list[int]]:
        """Return the program that computes the layers `output_names`, and their sizes for one position."""
        use_counts, layers = collections.Counter(output_names), list[dict[str, Any]]()
        for layer in reversed(self._model.get_fused_layers()):
            if use_counts[layer["name"]]:
                layers.insert(0, layer)
                use_counts.update(layer["inputs"])
        channel_count = self._model.card["input_shape"][2]
        read_count = min(channel_count, round_up(self._model.card["architecture"]["planes"], 2 * DEPTH_STEP))
        activations = {"planes": _Activation(PLANES_OFFSET, self._board_shape, channel_count, read_count)}
        for layer in layers:
            activations[layer["name"]] = self._add_layer(layer, *(activations[x] for x in layer["inputs"]))
            use_counts.subtract(layer["inputs"])
            for activation in {
                activations[x] for x in layer["inputs"] if not use_counts[x] and x != "planes"
            }:
                self._free_activations[activation.board_shape, activation.channel_count].append(activation)
        for name in output_names:
            self._emit(WRITE, source=activations[name])
        program = Program(
            np.array(self._instructions, Instruction.dtype),
            self._parameters.concatenate(),
            self._tables.concatenate(),
            self._chunk_size,
            self._max_stride,
        )
        return program, [activations[name].size for name in output_names]

    def allocate_scratch(self) -> Scratch:
        row_count = 1 + self._chunk_size * math.prod(self._board_shape)
        return Scratch(
            _allocate_aligned(self._activations_size, np.float32),
            _allocate_aligned(row_count * self._max_stride, np.int16),
            _allocate_aligned(self._chunk_size, np.float32),
            _allocate_aligned(self._tiles_size, np.int16),
            _allocate_aligned(self._products_size, np.int32),
        )


class LayerProgram:
    """Computes layers of a model. It is thread-safe, and a position's outputs do not depend on its batch."""

    def __init__(self, model: Model, output_names: Sequence[str]) -> None:
        """Compile the layers `output_names` and those that they read, or raise UnsupportedLayerError."""
        self._compiler, self._input_shape = _Compiler(model), tuple(model.card["input_shape"])
        self._program, output_sizes = self._compiler.compile_outputs(output_names)
        self._output_bounds = list(itertools.pairwise(itertools.accumulate(output_sizes, initial=0)))
        self._thread_state = threading.local()

    def __call__(self, planes: Array) -> list[Array]:
        """Return each output as [batch, size], for uint8 `planes` [batch, rows, columns, channels]."""
        if planes.shape[1:] != self._input_shape or planes.dtype != np.uint8:
            raise ValueError(
                f"planes must be uint8 {self._input_shape}, not {planes.dtype} {planes.shape[1:]}"
            )
        if not hasattr(self._thread_state, "scratch"):
            self._thread_state.scratch = self._compiler.allocate_scratch()
        count = len(planes)
        outputs = np.empty(count * self._output_bounds[-1][1], np.float32)
        run_program(self._program, self._thread_state.scratch, planes.ravel(), count, outputs)
        return [
            outputs[count * start : count * end].reshape(-1, end - start)
            for start, end in self._output_bounds
        ]
