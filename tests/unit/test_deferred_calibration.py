"""int8 is calibrated and measured only for a model that is saved or run in int8."""

import pickle

import numpy as np
import pytest
import torch

from alphago.networks import PolicyNetwork
from alphakit.networks import calibration, export, inference
from alphakit.networks.export import export_model
from alphakit.networks.inference import Evaluator
from alphakit.networks.model import Model
from alphakit.training.checkpoint import deserialize_model, serialize_model

PLANES = np.random.default_rng(0).integers(2, size=(64, 5, 5, 48), dtype=np.uint8)


@pytest.fixture
def network():
    torch.manual_seed(0)
    return PolicyNetwork(5, 48, 2, 8)


def test_a_later_export_that_a_gpu_plays_starts_no_onnxruntime_session(network, monkeypatch):
    export_model(network, PLANES)
    monkeypatch.setattr(inference.onnxruntime, "InferenceSession", None)
    monkeypatch.setattr(export, "_export_graph", None)
    monkeypatch.setattr(inference.hardware, "get_gpu_count", lambda: 1)
    monkeypatch.setattr(inference.hardware, "get_device", lambda: "cpu")
    assert Evaluator(export_model(network, PLANES), "float32")(PLANES)["logits"].shape == (64, 25)


def test_a_saved_model_is_calibrated_on_all_positions_even_after_a_resume(network, tmp_path):
    model = pickle.loads(pickle.dumps(deserialize_model(serialize_model(export_model(network, PLANES)))))
    model.save(tmp_path / "model.safetensors")
    card = Model.load(tmp_path / "model.safetensors").card
    assert card["int8"]["passed"]
    assert 0 < card["int8"]["policy_kl"] < calibration.MAX_POLICY_KL
    maximum = network.tower(network.preprocess_planes(torch.from_numpy(PLANES[::2]))).max().item()
    assert card["layers"][1]["range"] == pytest.approx([0, maximum], rel=0.01)


def test_a_new_export_is_checked_before_it_runs_in_int8(network, monkeypatch):
    monkeypatch.setattr(inference, "prefers_int16", lambda: False)
    monkeypatch.setattr(calibration, "MAX_POLICY_KL", 0)
    assert Evaluator(export_model(network, PLANES), on_cpu=True).backend == "onnxruntime float32"
