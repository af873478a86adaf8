"""The CUDA streams and graphs of training. On a CPU, a stream is the calling thread."""

import contextlib
import functools
import gc
import os
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from alphakit.core import hardware
from alphakit.core.errors import AlphakitError


def is_enabled() -> bool:
    """Return whether training may use CUDA graphs."""
    requested = os.environ.get("ALPHAKIT_TRAINING_GRAPHS", "").strip() or "1"
    if requested not in ("0", "1"):
        raise AlphakitError(f"ALPHAKIT_TRAINING_GRAPHS must be 0 or 1, not {requested!r}")
    return requested == "1" and hardware.get_gpu_count() > 0


@functools.cache
def _get_stream(device: torch.device, _purpose: str) -> torch.cuda.Stream:
    """Return one stream for each purpose. After 32 streams, torch hands out those that are in use."""
    return torch.cuda.Stream(device)


def copy_to_device(tensors: Sequence[Tensor], device: torch.device) -> list[Tensor]:
    """Copy pinned `tensors` on a separate stream, so that the copies overlap the previous step's kernels."""
    compute_stream, copy_stream = torch.cuda.current_stream(device), _get_stream(device, "copy")
    with torch.cuda.stream(copy_stream):
        copies = [x.to(device, non_blocking=True) for x in tensors]
    compute_stream.wait_stream(copy_stream)
    for x in copies:
        x.record_stream(compute_stream)
    return copies


def synchronize_device(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


@contextlib.contextmanager
def use_capture_stream(device: torch.device) -> Iterator[None]:
    """Run the block on the stream that graphs are captured on, with the device idle before and after it."""
    synchronize_device(device)
    try:
        with (
            torch.cuda.stream(_get_stream(device, "capture"))
            if device.type == "cuda"
            else contextlib.nullcontext()
        ):
            yield
    finally:
        synchronize_device(device)


@contextlib.contextmanager
def allow_capture(optimizer: torch.optim.Optimizer) -> Iterator[None]:
    """Set the flag without which AdamW refuses a capture. Its fused kernel is the same either way."""
    groups = [group for group in optimizer.param_groups if group.get("capturable") is False]
    for group in groups:
        group["capturable"] = True
    try:
        yield
    finally:
        for group in groups:
            group["capturable"] = False


class GraphRecorder:
    """Records CUDA graphs that share their memory, so each replay overwrites the outputs of all of them.

    Destroying one graph frees the cuBLAS workspace that the others use. So drop all of them together.
    """

    def __init__(self, device: torch.device) -> None:
        self._device, self._memory_pool = device, torch.cuda.graph_pool_handle()

    def record_graph[Output](
        self, function: Callable[[], Output], warm_up_runs: int = 2
    ) -> tuple[Callable[[], None], Output]:
        """Return a function that replays the kernels of `function`, and the output that a replay overwrites.

        Recording runs no kernel. Only the warm-up runs do, in which cuDNN and cuBLAS initialize.
        """
        graph, was_collecting = torch.cuda.CUDAGraph(), gc.isenabled()
        with use_capture_stream(self._device):
            for _ in range(warm_up_runs):
                function()
            synchronize_device(self._device)
            gc.disable()  # Freeing an evaluator's graph would invalidate the capture.
            try:
                # In the default mode, the loader threads could not allocate pinned memory meanwhile.
                graph.capture_begin(self._memory_pool, capture_error_mode="thread_local")
                try:
                    output = function()
                finally:
                    graph.capture_end()
            finally:
                if was_collecting:
                    gc.enable()
        return graph.replay, output
