"""One entry in GAMES gives tic-tac-toe its settings, stage, tournament, report section and commands."""

import contextlib
import importlib
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import alphakit
from alphakit.api.presets import load_settings
from alphakit.core import shutdown
from alphakit.core.errors import AlphakitError
from alphakit.core.files import write_json
from alphakit.core.nested import flatten_values, read_yaml
from alphakit.games.catalogue import GAMES, GameEntry

from helpers import ROOT, SMOKE, create_run_context

ENTRY = GameEntry(
    "example_game:TicTacToe",
    plane_count=2,
    az_overrides={"self_play": {"noise_alpha": 1.0, "sampled_moves": 4}},
)


def import_pipelines(module):
    return importlib.import_module(f"pipelines.{module}")


def pop_pipeline_modules():
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] == "pipelines"}


@contextlib.contextmanager
def register_game(name):
    """Add `ENTRY` to GAMES, and make `pipelines` be imported again, as it is after an edit to GAMES."""
    original_modules = pop_pipeline_modules()
    GAMES[name] = ENTRY
    try:
        yield
    finally:
        del GAMES[name]
        pop_pipeline_modules()
        sys.modules.update(original_modules)


def run_command(*arguments):
    import_pipelines("cli").app(list(map(str, arguments)), standalone_mode=False)


@pytest.fixture
def earlier_workspace(tmp_path, monkeypatch):
    """A `smoke` workspace that was created before tic-tac-toe was registered."""
    monkeypatch.setattr(shutdown, "exit_on_signals", lambda *_, **__: None)
    monkeypatch.chdir(tmp_path)
    run_command("init", tmp_path, "--preset", "smoke")
    with register_game("tictactoe"):
        yield tmp_path


def test_the_game_is_trained_rated_and_reported(earlier_workspace, monkeypatch, capsys):
    run_command("stage", "az@tictactoe")
    params = import_pipelines("config.params").load_params()

    run = create_run_context(earlier_workspace / "artifacts", "tournament")
    run.output_directory.mkdir()
    metrics = import_pipelines("stages.tournament").main(
        run, [params.create_game("tictactoe")], params.tournament
    )
    assert {"random", "alphabeta:2", "az_tictactoe_step0", "az_tictactoe"} < metrics["elo_tictactoe"].keys()

    # The other games' stages take minutes, so the report is limited to this game.
    run.output_directory.rename("artifacts/tournament")
    for stage in ("ingest", "tournament"):
        for name in ("metrics.json", "run.json"):
            write_json(Path("artifacts", stage, name), {})
    report_data = import_pipelines("report.report_data")
    system = report_data.OTHER_GAMES[-1]
    monkeypatch.setattr(report_data, "EVERY_SYSTEM", (system,))
    monkeypatch.setattr(report_data, "read_card", lambda _path: {"sources": []})
    section = import_pipelines("report.other_games").create_section(report_data.ReportData(params), system)
    page = import_pipelines("report.document").render_template("report.md", "Report", [section])
    assert "Tictactoe" in page and "64 self-play games" in page and "tictactoe_ratings.svg" in page
    assert "final positions" not in page

    board = alphakit.new_board("tictactoe").play("a1", "b1", "a2", "b2")
    assert alphakit.load_player("artifacts/az_tictactoe", simulations=200).search(board).best.move == "a3"
    capsys.readouterr()
    run_command("match", "artifacts/az_tictactoe", "random", "--game", "tictactoe", "--games", 2, "--json")
    assert json.loads(capsys.readouterr().out)["games"] == 2


def test_upgrade_adds_the_game_to_both_files_and_keeps_the_other_settings(earlier_workspace):
    path = earlier_workspace / "params.yaml"
    path.write_text(path.read_text().replace("\naz:", "\naz:\n  tictactoe: {window_games: 77}\n#", 1))
    original_values = flatten_values(read_yaml(path))
    with pytest.raises(AlphakitError, match=r"no stage az@tictactoe; run `alphakit init \. --upgrade`"):
        import_pipelines("code_hashes").check_pipeline_file()

    run_command("init", ".", "--upgrade")
    import_pipelines("code_hashes").check_pipeline_file()
    values, pipeline = read_yaml(path), read_yaml(earlier_workspace / "dvc.yaml")
    assert original_values.items() < flatten_values(values).items()
    assert values["tictactoe"] == {}
    assert values["az"]["tictactoe"]["window_games"] == 77
    assert values["az"]["tictactoe"]["self_play"]["noise_alpha"] == 1.0
    assert values["az"]["tictactoe"]["training"] == values["az"]["chess"]["training"]
    assert values["tournament"]["tictactoe"] == values["tournament"]["chess"]

    text = (earlier_workspace / "dvc.yaml").read_text()
    assert text.count("tictactoe") == text.count("shogi") > 0
    assert pipeline["stages"]["az"]["foreach"][-1] == "tictactoe"
    assert "artifacts/az_tictactoe" in pipeline["stages"]["tournament"]["deps"]
    assert import_pipelines("config.pipeline_file").update_game_lists(text) == text
    assert ROOT / "tests/example_game.py" in {
        link.resolve() for link in (earlier_workspace / ".user_code").iterdir()
    }


def test_presets_and_studies_accept_the_game(tmp_path):
    with register_game("tictactoe"):
        presets = import_pipelines("presets")
        presets.activate_preset("smoke", tmp_path / "params.yaml")
        values = read_yaml(tmp_path / "params.yaml")
        settings = load_settings("az@tictactoe", "smoke")
        assert values["az"]["tictactoe"] == settings.model_dump()
        assert settings.training == SMOKE.az.chess.training
        assert not [key for key in presets.get_published_values() if "tictactoe" in key]
        values["ablation"]["small"] = {
            "title": "Noise",
            "depends_on": {"paths": ["data/README.md"], "settings": "az.tictactoe"},
            "game": "tictactoe",
            "train": "az@tictactoe",
            "arms": {"default": {}, "no_noise": {"set": {"self_play": {"noise_weight": 0.0}}}},
        }
        params = import_pipelines("config.params").Params.parse(values, "params.yaml")
        import_pipelines("ablation.design").check_study(params, "small")


def test_the_game_is_played_in_the_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a1\nb1\nc1\na2\nb2\nc2\na3\nb3\nc3\n")))
    with register_game("tictactoe"):
        run_command("play", "alphabeta:9", "--game", "tictactoe")
    output = capsys.readouterr().out
    assert "1 X . ." in output and "You lose" in output


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("engine random", "tictactoe has no engine protocol"),
        ("match random random --record games.sgf", "tictactoe has no record format"),
        ("ingest . --out datasets", "tictactoe has no record format"),
    ],
)
def test_a_missing_format_or_protocol_is_one_error(command, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with register_game("tictactoe"), pytest.raises(AlphakitError, match=message):
        run_command(*command.split(), "--game", "tictactoe")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["report", "seed", "openings", "copy", "Tic-tac-toe"])
def test_a_name_that_cannot_be_a_section_is_rejected(name):
    with register_game(name), pytest.raises(AlphakitError, match=f"GAMES: the name '{name}'"):
        import_pipelines("config.params")


def test_the_command_line_lists_the_games_without_importing_their_rules():
    program = "import sys, pipelines.cli; print({'numba', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True) == "set()\n"
