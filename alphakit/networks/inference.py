"""Evaluate a batch of input planes: with onnxruntime or `LayerProgram` on a CPU, and with torch on a GPU."""

import contextlib
import functools
import math
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import onnxruntime

from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.networks.inference_batch import InferenceBatch, create_function_batch
from alphakit.networks.layer_program import LayerProgram, UnsupportedLayerError
from alphakit.networks.model import Model
from alphakit.networks.onnx_graph import VNNI_FEATURES, build_onnx_graph
from alphakit.networks.sparse_layers import SparseInput, create_sparse_logits
from alphakit.networks.vector_builder import can_emit_avx2

if TYPE_CHECKING:
    from alphakit.networks.torch_backend import TorchBackend

Precision = Literal["fast", "float32"]
"""`fast` is 16-bit floats on a GPU. On a CPU it is int8, or int16 for AVX2 without VNNI, unless the model
failed its int8 check."""

Backend = Callable[[Array, Array | None], list[Array]]

MAX_POINTS_PER_CALL = 5200  # 64 boards of 9x9 or 14 of 19x19. Larger batches exceed a core's cache.


def validate_precision(precision: object) -> None:
    if precision not in get_args(Precision):
        raise AlphakitError(f"precision should be {' or '.join(get_args(Precision))}, not {precision!r}")


class OnnxBackend:
    def __init__(self, model: Model, *, int8: bool) -> None:
        onnxruntime.disable_telemetry_events()  # For Windows, which ignores ORT_DISABLE_TELEMETRY.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The calling threads provide the parallelism.
        options.enable_mem_pattern = False  # It would cache one memory pattern per batch size.
        options.log_severity_level = 4  # Errors are already raised as exceptions.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        self._sparse_layers = None
        if sparse_layers := model.get_sparse_layers():
            self._sparse_layers = (
                SparseInput(*model.fold_batch_norm(sparse_layers[0])),
                create_sparse_logits(model),
            )
        graph = build_onnx_graph(model, int8=int8, include_sparse_layers=not sparse_layers)
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no other common base class.
            raise AlphakitError(f"onnxruntime cannot run this network: {error}") from None
        self._max_batch_size = max(1, MAX_POINTS_PER_CALL // math.prod(model.card["input_shape"][:2]))
        self._output_names = list(model.card["outputs"])
        if model.has_graph:  # The search's kernels index the outputs by the sizes in the card.
            outputs = self._run_session(np.zeros((1, *model.card["input_shape"]), np.uint8))
            if [output.shape for output in outputs] != [
                (1, size) for size in model.get_output_sizes().values()
            ]:
                raise AlphakitError("a model's ONNX graph does not give the outputs that its card declares")

    def _run_session(self, planes: Array) -> list[Array]:
        if len(planes) <= self._max_batch_size:
            return list(
                self._session.run(
                    self._output_names,
                    {"planes": self._sparse_layers[0](planes) if self._sparse_layers else planes},
                )
            )
        chunk_outputs = map(
            self._run_session, np.array_split(planes, math.ceil(len(planes) / self._max_batch_size))
        )
        return [np.concatenate(chunks) for chunks in zip(*chunk_outputs, strict=True)]

    def __call__(self, planes: Array, action_indices: Array | None) -> list[Array]:
        outputs = self._run_session(planes)
        if self._sparse_layers:
            logits_index = self._output_names.index("logits")
            outputs[logits_index] = self._sparse_layers[1](outputs[logits_index], action_indices)
        return outputs


class _Int16Backend:
    def __init__(self, model: Model) -> None:
        layer_names, self._sparse_logits = dict(model.card["outputs"]), None
        if sparse_layers := model.get_sparse_layers():
            layer_names["logits"] = sparse_layers[1]["inputs"][0]
            self._sparse_logits = create_sparse_logits(model)
            self._logits_index = list(layer_names).index("logits")
        self._program = LayerProgram(model, list(layer_names.values()))

    def __call__(self, planes: Array, action_indices: Array | None) -> list[Array]:
        outputs = self._program(planes)
        if self._sparse_logits:
            outputs[self._logits_index] = self._sparse_logits(outputs[self._logits_index], action_indices)
        return outputs


def prefers_int16() -> bool:
    """Return whether the processor has AVX2 but no VNNI."""
    return can_emit_avx2() and not hardware.get_cpu_features() & VNNI_FEATURES


def _create_cpu_backend(model: Model, precision: Precision) -> tuple[Backend, str]:
    """Return the backend and its name."""
    if precision == "fast" and not model.has_graph and model.supports_int8 and prefers_int16():
        with contextlib.suppress(UnsupportedLayerError):
            return _Int16Backend(model), "numba int16"
    if precision == "fast" and model.calibrated.supports_int8:
        return OnnxBackend(model.calibrated, int8=True), "onnxruntime int8"
    return OnnxBackend(model, int8=False), "onnxruntime float32"


def _create_torch_backend(model: Model, precision: Precision) -> TorchBackend | None:
    """Return None for a model with arbitrary layers whose torch module was not built in this process."""
    import torch

    from alphakit.networks.execution_context import select_device
    from alphakit.networks.live_module import find_live_module
    from alphakit.networks.torch_backend import TorchBackend

    select_device(torch.device(hardware.get_device()))
    network = None
    if model.has_graph:
        backend = OnnxBackend(model, int8=False)
        network = find_live_module(model, lambda planes: backend(planes, None), hardware.get_device())
        if network is None:
            return None
    return TorchBackend(model, hardware.get_device(), half=precision == "fast", network=network)


class Evaluator:
    """Runs inference for a `Model`. It is thread-safe."""

    def __init__(self, model: Model, precision: Precision = "fast", *, on_cpu: bool = False) -> None:
        validate_precision(precision)
        self.model = model
        self.flops: int = model.card["flops"]
        """The FLOPs needed to evaluate one position."""
        self.evaluations = 0
        self._lock = threading.Lock()
        self._backend: Backend
        uses_gpu = hardware.get_gpu_count() and not on_cpu
        self._torch_backend = _create_torch_backend(model, precision) if uses_gpu else None
        if self._torch_backend:
            self._backend, self.backend = self._torch_backend, f"torch cuda {self._torch_backend.precision}"
        else:
            self._backend, self.backend = _create_cpu_backend(model, precision)

    @functools.cached_property
    def outputs(self) -> list[str]:
        return list(self.model.card["outputs"])

    def allocate_planes(self, batch_size: int) -> Array:
        """Return a zeroed uint8 input buffer of shape [batch_size, rows, columns, channels]."""
        return np.zeros((batch_size, *self.model.card["input_shape"]), np.uint8)

    def _count_evaluations(self, count: int) -> None:
        with self._lock:
            self.evaluations += count

    def create_batch(self, batch_size: int, max_legal_actions: int, packed_width: int = 0) -> InferenceBatch:
        """Return the buffers for one thread's search.

        With a `packed_width`, from `get_packed_width`, a GPU's batch holds packed planes.
        """
        if self._torch_backend:
            return self._torch_backend.create_batch(
                batch_size, max_legal_actions, packed_width, self._count_evaluations
            )
        return create_function_batch(self, self.model.card["input_shape"], batch_size, max_legal_actions)

    def __call__(self, planes: Array, action_indices: Array | None = None) -> dict[str, Array]:
        """Return the outputs that the network has, among `logits` [batch, actions] and `value` [batch, 1].

        Args:
            planes: [batch, rows, columns, channels], uint8.
            action_indices: [batch, max_actions], the actions whose logits are needed, each row terminated by
                NO_ACTION. The other logits may be uninitialized. None selects all actions.
        """
        self._count_evaluations(len(planes))
        return dict(zip(self.outputs, self._backend(planes, action_indices), strict=True))
