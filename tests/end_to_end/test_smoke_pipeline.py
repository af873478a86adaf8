"""The `smoke` preset through DVC, and each command on its artifacts."""

import itertools
import json
import re

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from alphakit.core import hardware
from alphakit.records.go_records import check_game
from alphakit.records.sgf import read_game
from pipelines.config.stage_names import STAGES

from helpers import read_artifact_json, run_alphakit_json, run_tool

SYSTEMS = ("ag_search", "agz", "az_go")
SAMPLE_PATH = "data/katago-9x9.sgf.xz"


def edit_params(workspace, old, new):
    path = workspace / "params.yaml"
    path.write_text(path.read_text().replace(old, new, 1))


def test_the_report_rates_every_player(workspace):
    all_ratings = read_artifact_json(workspace, "report/results.json")["ratings"]
    go, chess, shogi = (
        {rating["player"]: rating for rating in all_ratings if rating["game"] == game}
        for game in ("go", "chess", "shogi")
    )
    assert {*SYSTEMS, "ag_sl", "ag_rl", "random", "uct:50", "agz_step0", "az_go_step0"} <= go.keys()
    assert chess.keys() == {"az_chess", "az_chess_step0", "random", "uct:8", "alphabeta:2"}
    assert all(rating["low"] <= rating["elo"] <= rating["high"] for rating in all_ratings)
    for ratings in (go, chess, shogi):
        assert {rating["games"] for rating in ratings.values()} == {2 * len(ratings) - 2}
    assert go["ag_search"]["low"] > go["random"]["elo"] == shogi["random"]["elo"] == 0


def test_the_report_opens_with_the_differences_between_the_finished_systems(workspace):
    differences = read_artifact_json(workspace, "report/results.json")["differences"]
    assert [(row["a"], row["b"]) for row in differences] == list(itertools.combinations(SYSTEMS, 2))
    assert all(row["low"] < row["elo"] < row["high"] and row["games"] == 4 for row in differences)
    summary = (workspace / "artifacts/report/report.md").read_text().partition("## Ratings")[0]
    assert f"| Elo(AlphaGo) - Elo(AlphaGo Zero) | {differences[0]['elo']:+.0f} (" in summary


def test_the_html_report_is_self_contained_and_the_markdown_links_resolve(workspace):
    report = workspace / "artifacts/report"
    page, markdown = ((report / name).read_text() for name in ("index.html", "report.md"))
    assert set(re.findall(r'(?:src|href)="(#|\w*)', page)) == {"#", "data"}
    assert "engine games" in page
    assert "no passing before move 80" in markdown
    links = re.findall(r"\]\((.*?)\)", markdown)
    assert len(links) > 10
    assert all((report / link).is_file() for link in links)
    games = [check_game(read_game(path.read_bytes())) for path in report.glob("games/*.sgf")]
    assert [game.problem for game in games] == [None] * 3


def test_dvc_shows_metrics_and_plots(workspace):
    assert "accuracy" in run_tool(workspace, "dvc", "metrics", "show").stdout
    plots = json.loads(run_tool(workspace, "dvc", "plots", "show", "--json").stdout)
    assert "errors" not in plots
    assert len(plots["data"]) == 10


def test_only_the_stage_whose_setting_changed_is_stale(workspace_copy):
    def get_stale_stages():
        return json.loads(
            run_tool(workspace_copy, "dvc", "status", "--json", "--with-deps", "report").stdout
        ).keys()

    assert not get_stale_stages()
    edit_params(workspace_copy, "steps: 200 ", "steps: 20 ")
    assert get_stale_stages() == {"ag_sl", "report"}
    run_tool(workspace_copy, "dvc", "repro", "ag_sl")
    assert get_stale_stages() == {"ag_rl", "ag_value_data", "ag_value", "ag_search", "tournament", "report"}


def test_an_invalid_setting_stops_any_stage_before_it_starts(workspace_copy):
    edit_params(workspace_copy, "sample_games", "sample_game")
    result = run_tool(workspace_copy, "alphakit", "stage", "ingest", status=1)
    assert result.stderr.count("\n") == 1
    assert "unknown key report.sample_game" in result.stderr
    assert read_artifact_json(workspace_copy, "ingest/metrics.json")["games"] > 5000


def test_plan_estimates_the_cost_of_every_stage(workspace):
    stages = {row["stage"]: row for row in run_alphakit_json(workspace, "plan")["stages"]}
    assert tuple(stages) == STAGES
    stored_bytes = sum(path.stat().st_size for path in (workspace / "artifacts/az_chess").rglob("*"))
    assert stored_bytes / 3 < stages["az@chess"]["bytes"] < 3 * stored_bytes


def test_training_metrics_are_logged_to_tensorboard(workspace):
    events = EventAccumulator(str(workspace / ".work/tensorboard/agz")).Reload()
    assert [point.step for point in events.Scalars("curve/value_loss")] == [40, 80, 120, 160]
    assert events.Scalars("batch/policy_loss")


def test_evaluate_agrees_with_the_stage(workspace):
    scores = run_alphakit_json(workspace, "evaluate", "artifacts/ag_search", "artifacts/ingest/test.h5")
    assert scores["accuracy"] == pytest.approx(
        read_artifact_json(workspace, "ag_sl/metrics.json")["accuracy"]
    )
    assert 0 < scores["value_mse"] < 4


def test_match_writes_games_that_ingest_and_inspect_read(workspace, tmp_path):
    games_path = tmp_path / "games.sgf"
    result = run_alphakit_json(
        workspace, "match", "artifacts/ag_search", "random", "--games", 6, "--sgf", games_path
    )
    assert result["wins"] + result["draws"] + result["losses"] == 6
    assert result["low"] < result["elo"] < result["high"]
    summaries = run_alphakit_json(workspace, "inspect", games_path)
    assert (
        sum(game["winner"] == "BW"[index % 2] for index, game in enumerate(summaries)) == result["wins"] >= 5
    )
    counts = run_alphakit_json(workspace, "ingest", games_path, "--size", 9, "--out", tmp_path / "out")
    assert (counts["games"], counts["positions"]) == (6, sum(game["moves"] for game in summaries))


def test_player_b_has_the_handicap_stones_in_every_game_of_a_match(workspace, tmp_path):
    options = ("--games", 3, "--handicap", 2, "--sgf", tmp_path / "games.sgf")
    result = run_alphakit_json(workspace, "match", "artifacts/ag_search", "random", *options)
    text = (tmp_path / "games.sgf").read_text().replace("\n", "")
    assert text.count("PB[random]") == text.count(";B[cg];W[tt];B[gc];W[") == 3
    assert result["wins"] == text.count("RE[W+") == 3


@pytest.mark.parametrize("player", [*SYSTEMS, "ag_sl"])
def test_each_player_is_an_engine_that_needs_no_torch(player, workspace):
    commands = "genmove b\ntime_settings 0 1 4\ngenmove w\nfinal_score\n"
    result = run_tool(
        workspace, "alphakit", "engine", f"artifacts/{player}", stdin=commands, PYTHONPROFILEIMPORTTIME="1"
    )
    assert re.fullmatch(r"= \w+\n\n= \n\n= \w+\n\n= [BW]\+[\d.]+\n\n", result.stdout)
    assert re.search(r"\| +numba\n", result.stderr)
    assert bool(re.search(r"\| +torch\n", result.stderr)) == bool(hardware.get_gpu_count())


@pytest.mark.parametrize(("game", "suffix"), [("chess", "pgn"), ("shogi", "csa")])
def test_chess_and_shogi_players_play_matches_and_are_scored_on_records(game, suffix, workspace, tmp_path):
    player, games_path = f"artifacts/az_{game}", tmp_path / f"games.{suffix}"
    assert (
        run_alphakit_json(workspace, "match", player, "alphabeta:1", "--games", 2, "--record", games_path)[
            "games"
        ]
        == 2
    )
    summaries = run_alphakit_json(workspace, "inspect", games_path) + run_alphakit_json(
        workspace, "inspect", f"artifacts/report/games/az_{game}-1.{suffix}"
    )
    assert [summary["problem"] for summary in summaries] == [None] * 3
    scores = run_alphakit_json(workspace, "evaluate", player, games_path)
    assert scores["positions"] == summaries[0]["moves"] + summaries[1]["moves"]
    assert 0 < scores["accuracy"] < 1
    assert "bestmove" in run_tool(workspace, "alphakit", "engine", player, stdin="go nodes 20\n").stdout


def test_the_perft_command_prints_the_node_count(workspace):
    assert run_alphakit_json(workspace, "perft", "shogi", "--depth", 3) == {"nodes": 25_470}


def test_inspect_shows_a_players_cards(workspace):
    card = run_alphakit_json(workspace, "inspect", "artifacts/agz")
    assert card["network"]["parameters"] == read_artifact_json(workspace, "agz/metrics.json")["parameters"]


def test_bench_counts_about_one_evaluation_per_simulation(workspace):
    rates = run_alphakit_json(workspace, "bench", "selfplay", "--blocks", 1, "--filters", 8, "--seconds", 0)
    assert 0.8 < rates["evaluations_per_second"] / rates["simulations_per_second"] < 1.04


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("match artifacts/agz artifacts/nothing", "neither a player's directory"),
        ("match artifacts/agz random --size 19", "one board size only"),
        ("match artifacts/agz,c_pcut=1 random", "unknown key c_pcut"),
        ("match artifacts/az_chess artifacts/az_shogi", "one game only"),
        ("match artifacts/agz uci:stockfish", "one game only"),
        ("match random random --game chess --handicap 2", "is for Go"),
        ("match random random --game shogi --record x.kif", "written as .csa"),
        ("perft chess --depth 1 --position 8/8", "bad FEN"),
        ("match random uct:x", "should be uct:SIMULATIONS"),
        ("match random gtp:no-such-program", "cannot start"),
        ("match random random --games 0", "--games"),
        ("evaluate artifacts/ingest x.sgf", "is not a player"),
        ("inspect x.sgf", "does not exist"),
        (f"ingest {SAMPLE_PATH} --size 9 --out artifacts/ingest", "already holds datasets"),
        ("stage sl", "unknown stage"),
        ("preset fast", "unknown preset"),
        ("init .", "not an empty directory"),
    ],
)
def test_an_invalid_command_prints_one_error_line(arguments, message, workspace):
    result = run_tool(workspace, "alphakit", *arguments.split(), status=None)
    assert result.returncode != 0
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert message in result.stderr
