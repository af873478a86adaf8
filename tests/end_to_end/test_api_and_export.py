"""The Python API and its examples, `export`, model provenance, and `dvc get` and `dvc import`."""

import hashlib
import json
import pickle
import re
import shutil

import h5py
import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import alphakit
from alphakit.core.errors import AlphakitError
from alphakit.records.dataset import save_games
from alphakit.records.formats import read_records, serialize_records
from alphakit.records.notated import NotatedGame, check_notated
from alphakit.records.record import GameRecord
from pipelines.commands.export import export_source

from helpers import CHESS, ROOT, SHOGI, SMOKE, run_alphakit_json, run_tool


def test_the_examples_run(workspace):
    assert "d8h4: " in run_tool(workspace, "python", ROOT / "examples/search_a_position.py").stdout
    output = run_tool(
        workspace, "python", ROOT / "examples/train_on_a_dataset.py", "artifacts/ingest/train.h5"
    ).stdout
    assert re.search(r"was [01]\.\d\d", output)


def test_the_example_network_is_saved_as_a_player_that_commands_accept(tmp_path):
    run_tool(tmp_path, "python", ROOT / "examples/squeeze_excitation.py", "custom")
    assert run_alphakit_json(tmp_path, "inspect", "custom")["network"]["output_sizes"] == {
        "logits": 82,
        "value": 1,
    }
    run_tool(tmp_path, "alphakit", "match", "custom,simulations=4", "random", "--games", 2)


def test_a_board_is_immutable_and_rejects_invalid_arguments():
    start = alphakit.new_board("chess")
    checkmate_board = start.play("f2f3", "e7e5", "g2g4", "d8h4")
    assert (start.outcome, len(start.legal_moves()), checkmate_board.outcome, checkmate_board.to_play) == (
        None,
        20,
        -1,
        "White",
    )
    assert alphakit.new_board("go", size=5).play("c3").planes("alphago").shape == (48, 5, 5)
    for invalid_call in (
        lambda: start.play("e2e5"),
        lambda: start.planes("alphago"),
        lambda: alphakit.new_board("go", sise=5),
    ):
        with pytest.raises(AlphakitError):
            invalid_call()


@pytest.mark.parametrize(
    ("name", "planes", "plane_count"),
    [
        ("ingest/test.h5", "alphago", 48),
        ("ag_value_data/test.h5", "alphago_value", 49),
        ("agz", "alphago_zero", 17),
        ("az_chess", "alphazero", 119),
        ("az_shogi/self_play", "alphazero", 362),
    ],
)
def test_every_kind_of_dataset_gives_games_boards_and_examples_that_agree(
    name, planes, plane_count, workspace
):
    dataset = alphakit.open_dataset(workspace / "artifacts" / name)
    examples = pickle.loads(pickle.dumps(dataset.torch(planes)))
    assert len(examples) == (
        len(dataset) if "value" in name else sum(len(game.record.moves) for game in dataset)
    )
    batch = next(iter(torch.utils.data.DataLoader(examples, 3, sampler=[len(examples) - 1, 0, 7])))
    assert batch["planes"].shape[:2] == (3, plane_count)
    for row in range(3):
        game, ply = dataset[int(batch["game"][row])], int(batch["ply"][row])
        board, visits = game.board(ply), game.visits(ply)
        assert np.array_equal(batch["planes"][row], board.planes(planes))
        assert batch["move"][row] == board.action(game.moves[ply])
        assert batch["outcome"][row] == game.result * (1 if board.to_play == game.rules.sides[0] else -1)
        assert bool(visits) == ("policy" in batch) == name.startswith(("agz", "az"))
        for move, visit_count in visits.items():
            assert batch["policy"][row, board.action(move)] == pytest.approx(
                visit_count / sum(visits.values())
            )


@pytest.mark.parametrize(("name", "has_rollouts"), [("ag_search", True), ("agz", False), ("az_shogi", False)])
def test_a_search_gives_visits_priors_and_values(name, has_rollouts, workspace):
    player = alphakit.load_player(workspace / "artifacts" / name)
    board = player.new_board()
    result, evaluation = player.search(board, simulations=100), player.evaluate(board)
    assert sum(move.visits for move in result.moves) in (99, 100)
    assert result.best.visits == max(move.visits for move in result.moves)
    assert sum(evaluation.priors.values()) == pytest.approx(
        sum(move.prior for move in result.moves), abs=1e-4
    )
    assert (result.best.rollout_value is not None, -1 <= evaluation.value <= 1) == (has_rollouts, True)
    assert board.play(*result.best.line).position != board.position
    assert result == player.search(board, simulations=100)


@pytest.mark.parametrize(
    ("column", "value"), [("moves", 30_000), ("moves_length", 1), ("visit_widths", -1), ("moves", 0)]
)
@pytest.mark.parametrize("stage", ["agz", "az_chess"])
def test_a_corrupt_dataset_is_rejected_before_it_is_used(stage, column, value, workspace, tmp_path):
    path = shutil.copy(workspace / "artifacts" / stage / "self_play/00000.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        file[column][:2] = value
    with pytest.raises(AlphakitError, match="is damaged"):
        alphakit.open_dataset(path)[0]


@pytest.mark.parametrize(("stage", "suffix"), [("agz", "sgf"), ("az_chess", "pgn"), ("az_shogi", "csa")])
def test_exported_games_round_trip_and_include_visit_counts(stage, suffix, workspace, tmp_path):
    source, path = workspace / "artifacts" / stage, tmp_path / f"games.{suffix}"
    assert export_source(str(source), path, "alphazero", 3) == {"games": 3}
    dataset = alphakit.open_dataset(source)
    parsed_records = [
        checked.record for checked in read_records(dataset.rules, [(path.name, path.read_bytes())])
    ]
    assert [(record.moves.tolist(), record.result) for record in parsed_records] == [
        (dataset[index].record.moves.tolist(), dataset[index].result) for index in range(3)
    ]
    assert "visits {} {},".format(*next(iter(dataset[0].visits(0).items()))) in " ".join(
        path.read_text().split()
    )
    with pytest.raises(AlphakitError, match="already exists"):
        export_source(str(source), path, "alphazero", 3)


@pytest.mark.parametrize(
    ("game", "start", "move", "name"),
    [
        (CHESS, "r3k3/8/8/8/3pP3/8/8/4K2R b Kq e3 0 31", "d4e3", "a.pgn"),
        (SHOGI, "4k4/9/9/9/4+n4/9/9/9/4K4 w 2Pr10p 1", "5e5f", "a.csa"),
    ],
)
def test_a_custom_start_position_round_trips_through_a_record_file(game, start, move, name, tmp_path):
    record = check_notated(game, NotatedGame(start, [move], 1.0)).record
    assert game.write_position(record.setup, record.first_player) == start
    (checked,) = read_records(game, [(name, serialize_records(game, [record]))])
    assert (checked.record.setup.tolist(), checked.record.moves, checked.record.result) == (
        record.setup.tolist(),
        record.moves,
        1,
    )
    save_games(tmp_path / "a.h5", game, [record, GameRecord(record.moves, record.setup[:9])])
    with pytest.raises(AlphakitError, match="is damaged"):
        alphakit.open_dataset(tmp_path / "a.h5")[0]


def test_exported_planes_and_network_work_without_alphakit(workspace, tmp_path):
    for name in ("chess.npz", "chess.onnx"):
        run_alphakit_json(workspace, "export", "artifacts/az_chess", tmp_path / name, "--limit", 1500)
    arrays, player = np.load(tmp_path / "chess.npz"), alphakit.load_player(workspace / "artifacts/az_chess")
    assert {len(arrays[name]) for name in arrays if name != "one"} == {1500}
    onnx.checker.check_model(tmp_path / "chess.onnx")
    planes = arrays["planes"][-1:]
    _, value = onnxruntime.InferenceSession(tmp_path / "chess.onnx").run(None, {"planes": planes})
    board = alphakit.open_dataset(workspace / "artifacts/az_chess")[arrays["game"][-1]].board(
        arrays["ply"][-1]
    )
    assert value.item() == pytest.approx(player.evaluate(board).value, abs=1e-4)


def test_a_card_names_the_sources_settings_and_inputs(workspace):
    card = run_alphakit_json(workspace, "inspect", "artifacts/ag_value/value.safetensors")["provenance"]
    content = (workspace / "artifacts/ag_value_data/train.h5").read_bytes()
    assert card["inputs"]["artifacts/ag_value_data/train.h5"] == hashlib.sha256(content).hexdigest()
    assert card["settings"]["ag_value.filters"] == SMOKE.ag_value.filters
    assert [(source["source"], "KataGo" in source["terms"]) for source in card["sources"]] == [
        ("katago-9x9.sgf.xz", True)
    ]
    assert str(workspace) not in json.dumps(card)


def test_another_repository_can_get_and_import_a_player(workspace_copy, tmp_path):
    run_tool(workspace_copy, "dvc", "remote", "add", "--default", "remote", tmp_path / "remote")
    run_tool(workspace_copy, "dvc", "push", "agz")
    other_repository = tmp_path / "other"
    for directory, *command in [
        (workspace_copy, "add", "."),
        (workspace_copy, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "Run"),
        (tmp_path, "init", other_repository),
    ]:
        run_tool(directory, shutil.which("git"), *command)
    run_tool(other_repository, "dvc", "init")
    for subcommand in ("get", "import"):
        run_tool(
            other_repository, "dvc", subcommand, workspace_copy.as_uri(), "artifacts/agz", "--out", subcommand
        )
        assert (
            alphakit.load_player(other_repository / subcommand).evaluate(alphakit.new_board("go")).value
            is not None
        )
