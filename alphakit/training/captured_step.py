"""Replay a training step from CUDA graphs, in a few launches instead of several hundred.

One graph runs a micro-batch's forward and backward passes, and adds its gradients to a buffer. The ranks sum
that buffer, in place of DDP's buckets. A second graph then runs the optimizer.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from alphakit.core.progress import log
from alphakit.networks.live_module import HostAccessDetector
from alphakit.training import cuda_graphs
from alphakit.training.data import Batch

MAX_GRAPH_COUNT = 64  # Each combination of input shapes needs a graph. Further ones run without.
PROBE_RUNS = 3
ALIGNMENT_ELEMENTS = 4  # The fused optimizers load 16 bytes at a time from aligned tensors.


class _OperatorTrace(HostAccessDetector):
    """Also records each operator with its scalar arguments, which are constants in a graph."""

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self.calls: list[tuple[Any, ...]] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.calls.append((func, *(x for x in tree_leaves((args, kwargs)) if isinstance(x, int | float))))
        return super().__torch_dispatch__(func, types, args, kwargs)


class _Graph(NamedTuple):
    replay: Callable[[], None]
    terms: Tensor
    inputs: list[Tensor]


class CapturedStep:
    """Computes the loss terms of micro-batches, and accumulates their gradients.

    Args:
        compute_terms: maps a batch's planes and targets to the terms of the loss, through `network`.
    """

    def __init__(
        self, network: nn.Module, compute_terms: Callable[..., dict[str, Tensor]], *, uses_bfloat16: bool
    ) -> None:
        self._network, self._compute_terms, self._uses_bfloat16 = network, compute_terms, uses_bfloat16
        self._parameters = [x for x in network.parameters() if x.requires_grad]
        self._device = self._parameters[0].device
        sizes = [-(-x.numel() // ALIGNMENT_ELEMENTS) * ALIGNMENT_ELEMENTS for x in self._parameters]
        self._gradient_buffer = torch.zeros(sum(sizes), device=self._device)
        self._gradients = [
            part.as_strided(x.shape, x.stride())
            for part, x in zip(self._gradient_buffer.split(sizes), self._parameters, strict=True)
        ]
        self._used_indices: list[int] = []
        self._term_names: list[str] = []
        self._recorder: cuda_graphs.GraphRecorder | None = cuda_graphs.GraphRecorder(self._device)
        self._graphs: dict[Any, _Graph] = {}
        self._update_graphs: dict[tuple[float, ...], Callable[[], None]] = {}
        self._previous_learning_rates: tuple[float, ...] = ()

    @property
    def graph_count(self) -> int:
        return len(self._graphs)

    def _run_passes(self, inputs: Sequence[Tensor], divisor: int) -> Tensor:
        """Add the gradient of the loss to the buffer, and return the loss followed by its terms."""
        # A graph must not refer to autocast's cached copies of the weights, which no replay would update.
        with torch.autocast(self._device.type, torch.bfloat16, self._uses_bfloat16, cache_enabled=False):
            terms = self._compute_terms(*inputs)
        with torch.autocast(self._device.type, enabled=False):
            loss = functools.reduce(torch.add, terms.values()) / divisor
            gradients = torch.autograd.grad(loss, self._parameters, allow_unused=True)
            self._term_names = list(terms)
            self._used_indices = indices = [index for index, x in enumerate(gradients) if x is not None]
            torch._foreach_add_([self._gradients[x] for x in indices], [gradients[x] for x in indices])
            return torch.stack([x.detach().float() for x in (loss, *terms.values())])

    @contextlib.contextmanager
    def _preserve_state(self) -> Iterator[None]:
        """Undo the block's changes to the gradients, the batch statistics and the random generators."""
        tensors = [self._gradient_buffer, *self._network.buffers()]
        saved_tensors = [x.clone() for x in tensors]
        try:
            with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
                yield
        finally:
            for x, saved in zip(tensors, saved_tensors, strict=True):
                x.copy_(saved)

    def find_capture_error(self, batch: Batch) -> str | None:
        """Return the reason why a graph would not reproduce the passes over `batch`, or None."""
        inputs = (batch.planes, *batch.targets)
        traces = [_OperatorTrace(self._device) for _ in range(PROBE_RUNS)]
        buffer_addresses = [x.data_ptr() for x in self._network.buffers()]
        try:
            with self._preserve_state(), cuda_graphs.use_capture_stream(self._device):
                self._run_passes(inputs, batch.divisor)  # The first run may fill caches.
                for trace in traces:
                    with trace:
                        self._run_passes(inputs, batch.divisor)
                has_new_buffers = buffer_addresses != [x.data_ptr() for x in self._network.buffers()]
        except RuntimeError as error:
            return f"tracing it raised {type(error).__name__}: {error}"
        if any(trace.uses_host for trace in traces):
            return "the network or the loss moves values between the device and the CPU"
        if has_new_buffers or any(trace.calls != traces[0].calls for trace in traces):
            return "the network or the loss changes from call to call"
        return None

    @contextlib.contextmanager
    def _release_graphs_on_error(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:  # For example, the graph's own memory does not fit.
            log(f"training without CUDA graphs, because the capture failed: {error}")
            self.release_graphs()

    def _get_graph(self, inputs: Sequence[Tensor], divisor: int) -> _Graph | None:
        key = (divisor, *(x.shape for x in inputs))
        if key not in self._graphs and self._recorder and len(self._graphs) < MAX_GRAPH_COUNT:
            static_inputs = [x.clone() for x in inputs]
            with self._release_graphs_on_error(), self._preserve_state():
                replay, terms = self._recorder.record_graph(lambda: self._run_passes(static_inputs, divisor))
                self._graphs[key] = _Graph(replay, terms, static_inputs)
        return self._graphs.get(key)

    def release_graphs(self) -> None:
        """Destroy the graphs now, since the garbage collector might do it while later graphs are in use."""
        cuda_graphs.synchronize_device(self._device)
        self._recorder, self._graphs, self._update_graphs = None, {}, {}

    def accumulate_gradients(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """Add the gradients of `batch` to the buffer. Return its part of the step's loss, and its terms."""
        inputs = (batch.planes, *batch.targets)
        if graph := self._get_graph(inputs, batch.divisor):
            for static_input, x in zip(graph.inputs, inputs, strict=True):
                static_input.copy_(x)
            graph.replay()
            loss, *terms = graph.terms.clone().unbind()
        else:
            loss, *terms = self._run_passes(inputs, batch.divisor).unbind()
        return loss, dict(zip(self._term_names, terms, strict=True))

    def zero_gradients(self) -> None:
        self._gradient_buffer.zero_()

    def publish_gradients(self, world_size: int) -> None:
        """Sum the buffer over the ranks, and make it the `grad` of each parameter that the loss uses."""
        if world_size > 1:
            torch.distributed.all_reduce(self._gradient_buffer)
        for index in self._used_indices:
            if self._parameters[index].grad is not self._gradients[index]:
                self._parameters[index].grad = self._gradients[index]

    def update_weights(self, optimizer: torch.optim.Optimizer) -> None:
        """Take a step of one of torch's fused optimizers.

        The learning rate is a constant of a graph, so there is one graph for each plateau of the schedule.
        A plateau's first step runs without a graph, which also initializes the optimizer's state.
        """
        learning_rates = tuple(group["lr"] for group in optimizer.param_groups)
        is_plateau, self._previous_learning_rates = (
            learning_rates == self._previous_learning_rates,
            learning_rates,
        )
        if is_plateau and self._recorder and learning_rates not in self._update_graphs:
            with self._release_graphs_on_error(), cuda_graphs.allow_capture(optimizer):
                self._update_graphs[learning_rates], _ = self._recorder.record_graph(
                    optimizer.step, warm_up_runs=0
                )
        self._update_graphs.get(learning_rates, optimizer.step)()
