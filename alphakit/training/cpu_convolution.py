"""Replace torch's convolutions with the faster ones of `convolution_kernels.py` while a CPU trains."""

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.grad import conv2d_weight
from torch.overrides import TorchFunctionMode

from alphakit.networks import winograd
from alphakit.networks.vector_builder import (
    DEPTH_STEP,
    LANES,
    can_emit_avx2,
    get_element_stride,
    round_up,
    select_block_width,
)
from alphakit.training.convolution_kernels import ConvolutionPlan, add_weight_gradient, convolve
from alphakit.training.torch_threads import can_use_all_threads, map_spans

CHUNK_TILES = 36  # This many tiles and their products stay in the second-level cache.


@functools.lru_cache(maxsize=1024)
def _create_plan(
    tiling: winograd.Tiling, board_shape: Sequence[int], widths: tuple[int, int], _thread_id: int
) -> ConvolutionPlan:
    tile_count, point_count = tiling.count_tiles(board_shape), math.prod(board_shape)
    chunk_size = max(1, CHUNK_TILES // tile_count)
    row_count = round_up(chunk_size * tile_count, DEPTH_STEP)
    points = np.arange(chunk_size * point_count).reshape(-1, *board_shape)
    tiles, products = (
        torch.empty(
            tiling.input_size**2, get_element_stride(row_count * width, 4), dtype=torch.float32
        ).numpy()
        for width in widths
    )
    return ConvolutionPlan(
        winograd.TILINGS.index(tiling),
        point_count,
        tile_count,
        chunk_size,
        *winograd.create_tile_table(tiling, points),
        *widths,
        select_block_width(widths[1]),
        tiles,
        products,
        *np.zeros((2, max(widths)), np.float32),
    )


def _get_plan(tiling: winograd.Tiling, source: Tensor, target: Tensor) -> ConvolutionPlan:
    """Return the calling thread's plan. `source` and `target` are [positions, rows, columns, channels]."""
    return _create_plan(tiling, source.shape[1:3], (source.shape[3], target.shape[3]), threading.get_ident())


@functools.cache
def _get_kernel_transform(tiling: winograd.Tiling) -> Tensor:
    """Return the matrix [n^2, r^2] that maps a flattened filter g to G g G^T."""
    matrix = winograd.compute_transforms(tiling).kernel
    return torch.tensor(np.kron(matrix, matrix), dtype=torch.float32)


def _convolve(tiling: winograd.Tiling, source: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Convolve `source` [positions, rows, columns, channels] with `weight` [r, r, channels, filters]."""
    transformed = _get_kernel_transform(tiling) @ weight.reshape(tiling.kernel_size**2, -1)
    weights, target = (
        transformed.view(-1, *weight.shape[2:]).numpy(),
        source.new_empty(*source.shape[:3], weight.shape[3]),
    )
    biases = np.zeros(weight.shape[3], np.float32) if bias is None else bias.contiguous().numpy()
    inputs, outputs = source.numpy(), target.numpy()
    map_spans(
        lambda span: convolve(
            _get_plan(tiling, source, target), inputs[span].ravel(), weights, biases, outputs[span].ravel()
        ),
        len(source),
    )
    return target


def _compute_weight_gradient(tiling: winograd.Tiling, source: Tensor, target_gradient: Tensor) -> Tensor:
    """Return the gradient [r, r, channels, filters] of the weight in `_convolve`."""
    inputs, outputs = source.numpy(), target_gradient.numpy()
    widths = inputs.shape[3], outputs.shape[3]

    def sum_span(span: slice) -> Tensor:
        gradient = source.new_zeros(tiling.input_size**2, *widths)
        add_weight_gradient(
            _get_plan(tiling, source, target_gradient),
            inputs[span].ravel(),
            outputs[span].ravel(),
            gradient.numpy(),
        )
        return gradient

    total = functools.reduce(torch.add, map_spans(sum_span, len(source)))
    return (_get_kernel_transform(tiling).T @ total.flatten(1)).view(
        tiling.kernel_size, tiling.kernel_size, *widths
    )


class _Convolution(torch.autograd.Function):
    """Takes contiguous activations with their channels last, and a weight in torch's layout."""

    @staticmethod
    def forward(
        ctx: Any, tiling: winograd.Tiling, source: Tensor, weight: Tensor, bias: Tensor | None
    ) -> Tensor:
        ctx.tiling = tiling
        ctx.save_for_backward(source, weight)
        return _convolve(tiling, source, weight.permute(2, 3, 1, 0), bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (source, weight), tiling, gradient = ctx.saved_tensors, ctx.tiling, gradient.contiguous()
        _, needs_source, needs_weight, needs_bias = ctx.needs_input_grad
        source_gradient = weight_gradient = None
        if needs_source:
            source_gradient = _Convolution.apply(tiling, gradient, weight.flip(2, 3).transpose(0, 1), None)
        if needs_weight and torch.is_grad_enabled():  # The gradient must itself be differentiable.
            weight_gradient = conv2d_weight(
                source.permute(0, 3, 1, 2),
                weight.shape,
                gradient.permute(0, 3, 1, 2),
                padding=tiling.kernel_size // 2,
            )
        elif needs_weight:
            weight_gradient = _compute_weight_gradient(tiling, source, gradient).permute(3, 2, 0, 1)
        return None, source_gradient, weight_gradient, gradient.sum((0, 1, 2)) if needs_bias else None


def _is_plain_autograd() -> bool:
    """Return False under the features that need torch's own operator, such as activation checkpointing."""
    return not (
        torch.compiler.is_compiling()
        or torch.is_autocast_enabled("cpu")
        or torch.autograd.forward_ad._current_level >= 0
        or torch._C._are_functorch_transforms_active()
        or torch._C._autograd._top_saved_tensors_default_hooks(True)
    )


def _select_tiling(
    source: Tensor, weight: Tensor, bias: Tensor | None, *options: Any
) -> winograd.Tiling | None:
    """Return None unless these arguments of `conv2d` are a float32 convolution that keeps the shape."""
    size = weight.shape[-1]
    is_supported = (
        options == ((1, 1), (size // 2, size // 2), (1, 1), 1)  # The stride, padding, dilation and groups.
        and source.dim() == 4
        and weight.shape[1:] == (source.shape[1], size, size)
        and (bias is None or bias.shape == weight.shape[:1])
        and all(x.dtype == torch.float32 and x.is_cpu for x in (source, weight, bias) if x is not None)
        and any(x.is_contiguous(memory_format=torch.channels_last) for x in (source, weight))
    )
    return winograd.select_tiling(size, source.shape[2:]) if is_supported else None


def _convolve_padded(tiling: winograd.Tiling, source: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Return `conv2d(source, weight, bias)`. The kernels need channel counts that are multiples of LANES."""
    source, filter_count = source.permute(0, 2, 3, 1), len(weight)
    if extra_count := -source.shape[3] % LANES:
        source, weight = (
            functional.pad(source, (0, extra_count)),
            functional.pad(weight, (0, 0, 0, 0, 0, extra_count)),
        )
    if extra_count := -filter_count % LANES:
        weight = functional.pad(weight, (0, 0, 0, 0, 0, 0, 0, extra_count))
        bias = None if bias is None else functional.pad(bias, (0, extra_count))
    target: Tensor = _Convolution.apply(tiling, source.contiguous(), weight, bias)
    return (target[..., :filter_count].contiguous() if extra_count else target).permute(0, 3, 1, 2)


class _WinogradMode(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        is_module_call = func is torch.conv2d and len(args) == 7  # `nn.Conv2d` passes no keywords.
        if is_module_call and _is_plain_autograd() and (tiling := _select_tiling(*args)):
            return _convolve_padded(tiling, *args[:3])
        return func(*args, **kwargs or {})


def use_winograd_convolutions(device: torch.device) -> contextlib.AbstractContextManager[Any]:
    """Return a context in which each `nn.Conv2d` that the kernels support uses them, in any network."""
    is_enabled = device.type == "cpu" and can_emit_avx2() and can_use_all_threads()
    return _WinogradMode() if is_enabled else contextlib.nullcontext()
