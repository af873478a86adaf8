"""A captured training step gives the updates of an ordinary one. On a CPU, the graphs are emulated."""

import contextlib
import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from alphago.networks import PolicyNetwork, ValueNetwork
from alphago.reinforce import LearnerMoves, compute_policy_gradient_losses
from alphago.supervised import ExpertMoves, compute_policy_losses
from alphago.value import OutcomeExamples, compute_value_losses
from alphago_zero.network import compute_policy_value_losses
from alphago_zero.training import ALPHAGO_ZERO, create_module, create_replay_buffer, train_on_games
from alphakit.core import hardware
from alphakit.core.distributed import DistributedContext
from alphakit.core.run import RunContext
from alphakit.networks.blocks import Network
from alphakit.networks.model import Model
from alphakit.records.record import GameColumns
from alphakit.training import captured_step, cuda_graphs
from alphakit.training.callbacks import StepCallback
from alphakit.training.data import BatchSource, create_random_batches
from alphakit.training.module import TrainingModule
from alphakit.training.trainer import TrainingSession

from emulated_graphs import EmulatedGraphRecorder
from helpers import ROOT, SMOKE, play_random_games

TRAINING = SMOKE.agz.training.copy_with_overrides(
    steps=10, batch_size=16, passes=2, learning_rate=0.003, warmup_steps=2, drop_at=[0.5], drop_factor=0.1
)
DEVICES = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)], indirect=True
)


def use_cpu(monkeypatch):
    monkeypatch.setenv("ALPHAKIT_TRAINING_PRECISION", "float32")
    monkeypatch.setattr(hardware, "find_usable_gpus", lambda: ())
    monkeypatch.setattr(cuda_graphs, "GraphRecorder", EmulatedGraphRecorder)
    # The emulation records only torch's operators, which are all that a GPU runs.
    monkeypatch.setattr("alphakit.training.cpu_convolution.can_emit_avx2", lambda: False)


@pytest.fixture
def device(request, monkeypatch):
    if (name := getattr(request, "param", "cpu")) == "cpu":
        use_cpu(monkeypatch)
    else:  # Otherwise the order of additions may differ between two runs.
        monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    return name


class DropoutNetwork(Network):
    """Has dropout, batch statistics, and a layer that the loss does not reach."""

    def __init__(self):
        super().__init__(48)
        self.layers = nn.Sequential(nn.Flatten(), nn.Dropout(0.3), nn.Linear(48 * 25, 25), nn.BatchNorm1d(25))
        self.unused = nn.Linear(1, 1)

    def forward(self, planes):
        return {"logits": self.layers(self.preprocess_planes(planes))}


def create_workload(stage, training, run, loss_function=compute_policy_losses):
    games = play_random_games(5, 8)
    game = games.game
    torch.manual_seed(0)
    if stage == "ag_rl":
        moves = LearnerMoves(game, None)

        def select_examples(step):
            moves.games = GameColumns.from_records(game, list(games)[step % 3 :])
            return moves.select_examples(step)

        module = TrainingModule(PolicyNetwork(5, 48, 2, 8), compute_policy_gradient_losses, training)
        batches = BatchSource(moves, select_examples, training, run, lambda _: True, pads_rows=True)
        batches.thread_count = 0  # `select_examples` replaces the games.
        return module, batches
    if stage in ("agz", "ownership"):
        settings = SMOKE.agz.copy_with_overrides(training=training)
        if stage == "ownership":
            network = settings.network.copy_with_overrides(policy_head="convolutional")
            settings = settings.copy_with_overrides(network=network, ownership_weight=1.0)
        module = create_module(game, settings, run, ALPHAGO_ZERO)
        (examples := create_replay_buffer(game, settings, ALPHAGO_ZERO.encoding)).add_games(games)
    elif stage == "ag_value":
        module = TrainingModule(ValueNetwork(5, 2, 8, 8), compute_value_losses, training)
        examples = OutcomeExamples(games, SMOKE.ag_value)
    else:
        network = DropoutNetwork() if stage == "dropout" else PolicyNetwork(5, 48, 2, 8)
        module, examples = (
            TrainingModule(network, loss_function, training),
            ExpertMoves(games, game.pass_action),
        )
    return module, create_random_batches(examples, training, run)


class Observer(StepCallback):
    def __init__(self, module, stop_at):
        self._module, self._stop_at, self.graph_count = module, stop_at, 0

    def on_step_boundary(self, step):
        if self._module.captured_step:
            self.graph_count = self._module.captured_step.graph_count
        if step == self._stop_at:
            raise InterruptedError


def train(stage, directory, *, capture, training=TRAINING, stop_at=None, ranks=None, callbacks=(), **options):
    """Return the change in the network's state, the sums of the loss terms, and the number of graphs."""
    run = RunContext("test", 0, directory / "out", directory, ranks or DistributedContext())
    module, batches = create_workload(stage, training, run, **options)
    initial_state = {name: x.clone() for name, x in module.network.state_dict().items()}
    session, observer = (
        TrainingSession(module, batches, run, Model({}, {"flops": 1})),
        Observer(module, stop_at),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cuda_graphs, "is_enabled", lambda: capture)
        session.fit({}, [observer], callbacks)
    changes = {
        name: (x.cpu() - initial_state[name]).double() for name, x in module.network.state_dict().items()
    }
    return changes, session.logger.state_dict()["loss_sums"], observer.graph_count


def assert_runs_agree(actual, expected, device="cpu"):
    tolerance = 1e-3 if device == "cpu" else 0.05  # A GPU trains in bfloat16.
    for name, change in expected[0].items():
        assert (actual[0][name] - change).norm() <= tolerance * change.norm() + 1e-7 * bool(change.any()), (
            name
        )
    assert actual[1] == pytest.approx(expected[1], rel=tolerance)


@DEVICES
@pytest.mark.parametrize(
    ("stage", "optimizer"),
    [
        ("ag_sl", "sgd"),
        ("ag_rl", "sgd"),
        ("ag_value", "sgd"),
        ("agz", "sgd"),
        ("ownership", "adamw"),
        ("dropout", "sgd"),
    ],
)
def test_a_captured_step_gives_the_same_updates(stage, optimizer, device, tmp_path):
    training = TRAINING.copy_with_overrides(optimizer=optimizer)
    expected = train(stage, tmp_path / "expected", capture=False, training=training)
    actual = train(stage, tmp_path / "actual", capture=True, training=training)
    assert_runs_agree(actual, expected, device)
    assert expected[2] == 0
    assert actual[2] >= (3 if stage == "ag_rl" else 1)


@DEVICES
@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_a_captured_run_resumes_exactly(optimizer, device, tmp_path):
    options = {"capture": True, "training": TRAINING.copy_with_overrides(optimizer=optimizer)}
    expected = train("dropout", tmp_path / "expected", **options)
    with pytest.raises(InterruptedError):  # The last checkpoint is at step 5, where the learning rate drops.
        train("dropout", tmp_path / "actual", stop_at=6, **options)
    actual = train("dropout", tmp_path / "actual", **options)
    assert all(torch.equal(actual[0][name], change) for name, change in expected[0].items())
    assert actual[1:] == expected[1:]


def create_annealed_loss():
    call_counter = itertools.count(1)
    return lambda *arguments: {"loss": compute_policy_losses(*arguments)["policy_loss"] / next(call_counter)}


def compute_masked_loss(outputs, moves):
    return compute_policy_losses({"logits": outputs["logits"][moves > 3]}, moves[moves > 3])


@DEVICES
def test_a_loss_that_cannot_be_captured_trains_without_graphs(device, tmp_path, capsys):
    expected = train("dropout", tmp_path / "expected", capture=False, loss_function=compute_masked_loss)
    actual = train("dropout", tmp_path / "actual", capture=True, loss_function=compute_masked_loss)
    assert_runs_agree(actual, expected, device)
    assert actual[2] == 0
    assert "between the device and the CPU" in capsys.readouterr().err
    assert train("ag_sl", tmp_path / "annealed", capture=True, loss_function=create_annealed_loss())[2] == 0
    assert "changes from call to call" in capsys.readouterr().err


def test_a_users_callback_disables_the_graphs(device, tmp_path):
    callback = Observer(TrainingModule(DropoutNetwork(), compute_policy_losses, TRAINING), None)
    assert train("ag_sl", tmp_path, capture=True, callbacks=[callback])[2] == 0


@pytest.mark.parametrize("cause", ["limit", "error"])
def test_shapes_without_a_graph_give_the_same_updates(cause, device, tmp_path, monkeypatch):
    def fail_second_capture(recorder, function, **options):
        graph = record_graph(recorder, function, **options)
        if next(capture_counter) == 1:
            raise torch.OutOfMemoryError("out of memory")
        return graph

    record_graph, capture_counter = EmulatedGraphRecorder.record_graph, itertools.count()
    if cause == "limit":
        monkeypatch.setattr(captured_step, "MAX_GRAPH_COUNT", 1)
    else:
        monkeypatch.setattr(EmulatedGraphRecorder, "record_graph", fail_second_capture)
    actual = train("ag_rl", tmp_path / "actual", capture=True)
    assert_runs_agree(actual, train("ag_rl", tmp_path / "expected", capture=False))
    assert actual[2] == (cause == "limit")


@pytest.mark.parametrize("stage", ["ag_sl", "ag_rl", "ag_value", "agz", "ownership"])
def test_the_papers_steps_use_no_cpu_tensor(stage, device, tmp_path, monkeypatch):
    """On the meta device, as on a GPU, a CPU tensor is on another device."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: contextlib.nullcontext())
    module, batches = create_workload(stage, TRAINING, RunContext("test", 0, tmp_path, tmp_path))
    batch, module = batches.build_batch(0, 0), module.to("meta")
    batch = batch._replace(planes=batch.planes.to("meta"), targets=[x.to("meta") for x in batch.targets])
    step = captured_step.CapturedStep(module.network, module.compute_loss_terms, uses_bfloat16=False)
    assert step.find_capture_error(batch) is None


def test_padded_rows_do_not_change_the_policy_gradient(device, tmp_path):
    run = RunContext("test", 0, tmp_path, tmp_path)
    module, batches = create_workload("ag_rl", TRAINING.copy_with_overrides(passes=1), run)
    padded = batches.build_batch(0, 0)
    assert padded.example_count < len(padded.planes) < padded.example_count + 8
    gradients = []
    for row_count in (len(padded.planes), padded.example_count):
        terms = module.compute_loss_terms(*(x[:row_count] for x in (padded.planes, *padded.targets)))
        gradients.append(torch.autograd.grad(terms["policy_gradient"], list(module.parameters())))
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


@DEVICES
def test_loader_threads_deliver_the_same_batches_in_order(device, tmp_path):
    run = RunContext("test", 0, tmp_path, tmp_path)
    module, batches = create_workload("agz", TRAINING.copy_with_overrides(steps=20), run)
    batches.thread_count, batches.plays_after = 3, lambda step: step % 7 == 0
    actual = [module.transfer_batch_to_device(x, torch.device(hardware.get_device()), 0) for x in batches]
    for batch, index in zip(actual, itertools.product(range(20), range(2)), strict=True):
        expected = batches.build_batch(*index)
        assert batch[2:] == expected[2:]
        for x, y in zip((batch.planes, *batch.targets), (expected.planes, *expected.targets), strict=True):
            assert x.device.type == device
            np.testing.assert_array_equal(x.cpu(), y)


def check_rank(ranks, device):
    """Compare captured steps with DDP's, and train with a loss that leaves the value head unused."""
    for loss_function, graph_count in ((compute_policy_losses, 1), (compute_masked_loss, 0)):
        options = {"ranks": ranks, "loss_function": loss_function}
        expected, actual = (
            train("ag_sl", Path(f"{x}{graph_count}"), capture=x, **options) for x in (False, True)
        )
        assert_runs_agree(actual, expected, device)
        assert actual[2] == graph_count
        assert len(set(ranks.all_gather_object(sum(float(x.sum()) for x in actual[0].values())))) == 1

    def compute_policy_loss(*arguments):
        return {"policy_loss": compute_policy_value_losses(*arguments)["policy_loss"]}

    games, settings = play_random_games(5, 8), SMOKE.agz.copy_with_overrides(training=TRAINING)
    run = RunContext("test", 0, Path("out"), Path("scratch"), ranks, collapses=[])
    result = train_on_games(games.game, [games], settings, run, loss_function=compute_policy_loss)
    assert (ranks.world_size, result.metrics["samples"]) == (2, 160)


@DEVICES
def test_two_ranks_train_with_and_without_graphs(device, tmp_path):
    search_path = [ROOT, ROOT / "tests", os.environ.get("PYTHONPATH", "")]
    options = [
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *options, __file__, device],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, search_path))},
        check=True,
        timeout=600,
    )


if __name__ == "__main__":
    if sys.argv[1] == "cpu":
        use_cpu(pytest.MonkeyPatch())
    with DistributedContext.join_process_group() as context:
        check_rank(context, sys.argv[1])
