"""The CUDA streams and graphs of inference. On a CPU, the same buffers are used without streams or graphs.

All models and threads of a process share a few execution contexts. A thread holds one for a single call: it
queues the copies and one graph on the context's stream, then waits without the GIL. A graph reads the
context's own copy of the weights, which is overwritten when the context next runs another model of the same
architecture. New weights therefore need no new capture, and any number of models can be in use at once.

A graph is never destroyed, because torch then frees the cuBLAS workspace that the context's other graphs use.
"""

import gc
import queue
import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Protocol, Self

import torch
from torch import Tensor

from alphakit.core.progress import log

CONTEXT_COUNT = 4
STREAM_PRIORITY = -1  # torch reuses streams within a priority, so training's streams are never ours.
WARM_UP_RUNS = 2

_CAPTURE_EXECUTOR = ThreadPoolExecutor(1, "capture")
"""torch allows one capture at a time, and keeps cuDNN's plans and cuBLAS's workspaces for each thread."""


class Function(Protocol):
    """A network on a device, which maps byte planes to its outputs."""

    dtype: torch.dtype
    is_capturable: bool

    def get_weights(self) -> list[Tensor]: ...
    def clone(self) -> Self: ...
    def __call__(self, planes: Tensor) -> list[Tensor]: ...


Computation = Callable[[Function, Sequence[Tensor]], list[Tensor]]
"""Maps inputs on the device to outputs. It is hashable, and equal only if it runs the same operations."""


def select_device(device: torch.device) -> None:
    """Make `device` the calling thread's device. A new thread starts on device 0, whatever its rank."""
    if device.type == "cuda":
        torch.cuda.set_device(device)


def allocate_host_tensor(shape: Sequence[int], dtype: torch.dtype, device: torch.device) -> Tensor:
    """Return zeros that `device` can copy asynchronously. torch reuses the pinned memory of freed tensors."""
    select_device(device)
    return torch.zeros(shape, dtype=dtype, pin_memory=device.type == "cuda")


class _Replica:
    """A context's copy of the weights of one architecture."""

    def __init__(self, source: Function) -> None:
        self.function, self._source = source.clone(), source

    def load_weights(self, source: Function) -> None:
        if source is not self._source:
            torch._foreach_copy_(self.function.get_weights(), source.get_weights())
            self._source = source


class _Graph:
    """One computation of one replica, between buffers of fixed shapes on the device."""

    def __init__(self, replica: _Replica, computation: Computation, inputs: list[Tensor]) -> None:
        self.replica, self._computation, self.inputs = replica, computation, inputs
        self.outputs = [
            torch.empty(x.shape, dtype=torch.float32, device=x.device)
            for x in computation(replica.function, inputs)
        ]
        self.run: Callable[[], None] = self.run_eagerly

    def run_eagerly(self) -> None:
        outputs = self._computation(self.replica.function, self.inputs)
        for target, source in zip(self.outputs, outputs, strict=True):
            target.copy_(source)


class ExecutionContext:
    """Runs computations for one thread at a time."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._is_cuda = device, device.type == "cuda"
        self._replicas: dict[Hashable, _Replica] = {}
        self._graphs: dict[Hashable, _Graph] = {}
        self._cuda_graphs: list[torch.cuda.CUDAGraph] = []
        if self._is_cuda:
            self._stream = torch.cuda.Stream(device, STREAM_PRIORITY)
            self._reset_capture_state()

    def _reset_capture_state(self) -> None:
        """Captures have their own stream, since freeing pinned memory records an event on `_stream`."""
        self._capture_stream = torch.cuda.Stream(self._device, STREAM_PRIORITY)
        self._memory_pool = torch.cuda.graph_pool_handle()

    def _capture_graph(self, graph: _Graph) -> None:
        for _ in range(WARM_UP_RUNS):  # cuDNN and cuBLAS cannot initialize during a capture.
            graph.run_eagerly()
        self._capture_stream.synchronize()
        self._cuda_graphs.append(cuda_graph := torch.cuda.CUDAGraph())
        was_collecting = gc.isenabled()
        gc.disable()  # Collecting a graph of the trainer's would invalidate the capture.
        try:
            cuda_graph.capture_begin(self._memory_pool, capture_error_mode="thread_local")
            try:
                graph.run_eagerly()
            finally:
                cuda_graph.capture_end()
            graph.run = cuda_graph.replay
        except RuntimeError as error:  # A user's module may do what a graph cannot record.
            log(f"this network runs without a CUDA graph, which is slower: {error}")
            graph.replica.function.is_capturable = False
            self._reset_capture_state()
        finally:
            if was_collecting:
                gc.enable()

    def _create_graph(
        self, architecture: Hashable, function: Function, computation: Computation, inputs: Sequence[Tensor]
    ) -> _Graph:
        """Allocate the buffers and capture the graph. It runs on `_CAPTURE_EXECUTOR`."""
        select_device(self._device)
        if self._is_cuda:
            torch.cuda.set_stream(self._capture_stream)
        if architecture not in self._replicas:
            self._replicas[architecture] = _Replica(function)
        buffers = [torch.zeros(x.shape, dtype=x.dtype, device=self._device) for x in inputs]
        graph = _Graph(self._replicas[architecture], computation, buffers)
        if self._is_cuda:
            self._capture_stream.synchronize()
            if graph.replica.function.is_capturable:
                self._capture_graph(graph)
        return graph

    def run_computation(
        self,
        architecture: Hashable,
        function: Function,
        computation: Computation,
        inputs: list[Tensor],
        outputs: list[Tensor],
    ) -> None:
        """Write `computation(function, inputs)` to `outputs`. Both lists are from `allocate_host_tensor`.

        Args:
            architecture: A key that is equal for functions that differ only in their weights.
            computation: It must determine the shapes of `inputs`.
        """
        if (graph := self._graphs.get(key := (architecture, computation))) is None:
            future = _CAPTURE_EXECUTOR.submit(self._create_graph, architecture, function, computation, inputs)
            try:
                graph = self._graphs[key] = future.result()
            finally:
                wait([future])  # After a KeyboardInterrupt, the capture still uses this context.
        if self._is_cuda:
            torch.cuda.set_device(self._device.index)
            previous_stream = torch.cuda.current_stream(self._device.index)
            torch.cuda.set_stream(self._stream)
        try:
            graph.replica.load_weights(function)
            torch._foreach_copy_(graph.inputs, inputs, non_blocking=True)  # One call releases the GIL once.
            graph.run()
            torch._foreach_copy_(outputs, graph.outputs, non_blocking=True)
        finally:
            if self._is_cuda:
                torch.cuda.set_stream(previous_stream)
                self._stream.synchronize()


_POOLS: dict[torch.device, queue.SimpleQueue[ExecutionContext]] = {}
_POOLS_LOCK = threading.Lock()


def get_context_pool(device: torch.device) -> queue.SimpleQueue[ExecutionContext]:
    """Return the idle contexts of `device`. A thread takes one and puts it back."""
    with _POOLS_LOCK:
        if device not in _POOLS:
            _POOLS[device] = queue.SimpleQueue()
            for _ in range(CONTEXT_COUNT):
                _POOLS[device].put(ExecutionContext(device))
        return _POOLS[device]
