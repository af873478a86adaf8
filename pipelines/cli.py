"""The `alphakit` command. Each command imports its implementation when it runs, to keep start-up fast."""

import gc
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from alphakit.core.errors import AlphakitError
from alphakit.games.catalogue import GAMES, get_default_config, load_game

app = typer.Typer(
    help="AlphaGo, AlphaGo Zero and AlphaZero as one DVC pipeline.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
bench = typer.Typer(help="Measure this machine's speed.")
app.add_typer(bench, name="bench")

GC_THRESHOLD = 100_000  # Imports allocate about a million objects, none of which can be collected.
PLAYER_HELP = (
    "A player directory or shipped player (add ,key=value to change its settings), random, uct:N, "
    "alphabeta:DEPTH, gtp:COMMAND, uci:COMMAND or usi:COMMAND (add ,option=value to set its options)."
)
if TYPE_CHECKING:
    GameName = str
else:
    GameName = Literal[*GAMES]
GameOption = Annotated[
    GameName | None, typer.Option(help="The game, if no player determines it; go by default.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Write only JSON to standard output.")]
PlayerArgument = Annotated[str, typer.Argument(help=PLAYER_HELP)]
SourcesArgument = Annotated[list[str], typer.Argument(help="Record files, directories, archives or URLs.")]
SeedOption = Annotated[int, typer.Option(help="The random seed.")]
SimulationsOption = Annotated[
    int | None,
    typer.Option(min=1, max=10**8, help="Simulations per move, instead of a trained player's setting."),
]
PrecisionOption = Annotated[
    Literal["fast", "float32"], typer.Option(help="fast is int8 or int16 on a CPU and float16 on a GPU.")
]


def _format_value(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_format_value(item)}" for key, item in value.items()) or "none"
    return f"{value:.4g}" if isinstance(value, float) else "none" if value is None else str(value)


def _print_result(result: Any, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, indent=2), flush=True)
    elif isinstance(result, list):
        print("\n".join(f"game {number}: {_format_value(item)}" for number, item in enumerate(result, 1)))
    elif result:
        width = max(map(len, result))
        print("\n".join(f"{key:{width}}  {_format_value(value)}" for key, value in result.items()))


def _print_version(is_requested: bool) -> None:
    if is_requested:
        import importlib.metadata

        print(f"alphakit {importlib.metadata.version('alphakit')}")
        raise typer.Exit


@app.callback()
def parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def init(
    directory: Path,
    preset: Annotated[str | None, typer.Option(help="The starting params.yaml; quick by default.")] = None,
    upgrade: Annotated[
        bool, typer.Option("--upgrade", help="Update the dvc.yaml of an existing workspace or checkout.")
    ] = False,
) -> None:
    """Create a DVC workspace that runs the installed code, or upgrade one."""
    from pipelines.commands.workspace import init_workspace, upgrade_workspace

    if not upgrade:
        init_workspace(directory, preset or "quick")
        print(f"created {directory}; run `dvc repro report` in it")
        return
    if preset:
        raise AlphakitError("--upgrade keeps params.yaml, so it takes no --preset")
    backup = upgrade_workspace(directory)
    print(f"upgraded {directory}" + (f"; the previous dvc.yaml is {backup}" if backup else ""))
    print("`dvc repro` reruns the stages whose code changed; `dvc commit STAGE` accepts an output as it is")


@app.command()
def preset(
    name: Annotated[str, typer.Argument(help="smoke, quick, laptop, modern, gpu, go19 or paper.")],
) -> None:
    """Replace params.yaml with a preset, after backing it up if it was edited."""
    from pipelines.config.params import PARAMS_FILE
    from pipelines.presets import activate_preset

    if not Path("dvc.yaml").exists():
        raise AlphakitError(
            "there is no dvc.yaml here; run this in a workspace (`alphakit init DIR` creates one)"
        )
    backup = activate_preset(name, PARAMS_FILE)
    print(f"{PARAMS_FILE} is now {name}" + (f"; your edits are in {backup}" if backup else ""))


@app.command()
def check() -> None:
    """Validate params.yaml, as every stage does before it starts, and each study in it."""
    from pipelines import code_hashes
    from pipelines.ablation.design import check_study
    from pipelines.config.params import load_params
    from pipelines.report.claims.guide import check_precondition_claims

    check_precondition_claims(params := load_params())
    for study in params.ablation:
        check_study(params, study)
    if code_hashes.LINK_DIRECTORY.is_dir():
        code_hashes.update_links(params)


@app.command()
def stage(
    name: str, as_rank: Annotated[bool, typer.Option(hidden=True)] = False, as_json: JsonOption = False
) -> None:
    """Run one stage, as `dvc repro` does, but without updating dvc.lock or DVC's cache."""
    from pipelines.runner import run_stage

    if (metrics := run_stage(name, ["--json"] if as_json else [], as_rank=as_rank)) is not None:
        _print_result(metrics, as_json)


@app.command()
def plan(
    preset: Annotated[str | None, typer.Option(help="Estimate this preset instead of params.yaml.")] = None,
    hardware: Annotated[
        Literal["local", "h100"],
        typer.Option(help="With h100, extrapolate to one H100 from stated assumptions."),
    ] = "local",
    studies: Annotated[
        list[str] | None, typer.Option("--study", help="Estimate this study instead. It may be repeated.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Estimate each stage's time and disk space, from a short benchmark of this machine."""
    from pipelines.planning import summary

    if studies:
        rows = summary.estimate_studies(preset, studies, on_h100=hardware == "h100")
        print(json.dumps(rows, indent=2) if as_json else "\n".join(map(summary.format_study, rows)))
        return
    costs = summary.estimate_costs(preset, on_h100=hardware == "h100")
    print(json.dumps(costs, indent=2) if as_json else summary.format_table(costs))


@app.command()
def study_report(
    studies: Annotated[list[str], typer.Argument(help="Finished studies, by name or as study files.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new directory to write to.")
    ] = None,
) -> None:
    """Write the ablation report of only these studies."""
    from pipelines.commands.study_report import write_study_report

    print(write_study_report(studies, output))


@app.command()
def clean(
    stages: Annotated[list[str] | None, typer.Argument(help="Only these stages.")] = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Remove the runs with other settings, inputs or code.")
    ] = False,
    remove_all: Annotated[bool, typer.Option("--all", help="Remove all work that is not running.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the finished and unfinished runs in .work/, and remove them."""
    from pipelines.commands.clean import clean_work_directories

    runs = clean_work_directories(stages or [], remove=remove, everything=remove_all)
    lines = ["{folder}  {state}, {megabytes} MB".format(**run) + ", removed" * run["removed"] for run in runs]
    if any(run["state"] == "abandoned" and not run["removed"] for run in runs):
        lines.append("`alphakit clean --remove` removes the abandoned work")
    print(json.dumps(runs, indent=2) if as_json else "\n".join(lines) or "there is no saved work")


@app.command()
def ingest(
    sources: SourcesArgument,
    out: Annotated[Path, typer.Option(help="The output directory for train.h5, validation.h5 and test.h5.")],
    size: Annotated[int | None, typer.Option(help="Keep Go games of this board size, 5 to 19.")] = None,
    game: GameName = "go",
    held_out: Annotated[
        float,
        typer.Option(min=0, max=0.5, help="The fraction of games for validation, and again for testing."),
    ] = 0.05,
    min_rank: Annotated[
        str | None, typer.Option(help="Keep Go games whose players both have at least this rank.")
    ] = None,
    earliest: Annotated[
        str | None, typer.Option(help="Keep Go games played in or after this year, month or day.")
    ] = None,
    latest: Annotated[
        str | None, typer.Option(help="Keep Go games played in or before this year, month or day.")
    ] = None,
    max_handicap: Annotated[
        int | None, typer.Option(help="Keep Go games with at most this many handicap stones.")
    ] = None,
    terms: Annotated[
        str | None, typer.Option(help="The license of the games, stored in the datasets.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing datasets.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Convert SGF, PGN, KIF or CSA games to datasets."""
    from alphakit.records import ingest as ingestion
    from alphakit.records.filters import GameFilter

    if (game == "go") != (size is not None):
        raise AlphakitError("Go needs --size" if game == "go" else f"--size is for Go, not {game}")
    filter_values = {
        "min_rank": min_rank,
        "earliest": earliest,
        "latest": latest,
        "max_handicap": max_handicap,
    }
    if game != "go" and set(filter_values.values()) != {None}:
        raise AlphakitError(f"the filters are for Go, not {game}")
    keep = GameFilter.parse(filter_values, "the filter")
    if not overwrite and any((out / f"{split}.h5").exists() for split in ingestion.SPLITS):
        raise AlphakitError(f"{out} already holds datasets; add --overwrite to replace them")
    rules = get_default_config(game) | ({} if size is None else {"size": size})
    _print_result(
        ingestion.ingest_games(sources, load_game(rules), out, held_out, keep=keep, terms=terms), as_json
    )


@app.command()
def inspect(file: str, as_json: JsonOption = False) -> None:
    """Show how a game record, a dataset, a model or a player is read."""
    from pipelines.commands.inspect import inspect_source

    _print_result(inspect_source(file), as_json)


@app.command()
def evaluate(
    player: PlayerArgument,
    sources: Annotated[
        list[str], typer.Argument(help="Record files, directories, archives, URLs or .h5 datasets.")
    ],
    positions: Annotated[
        int | None, typer.Option(min=1, help="Score a fixed random sample of this many positions.")
    ] = None,
    symmetries: Annotated[
        int, typer.Option(min=1, max=8, help="Average over this many board symmetries.")
    ] = 1,
    precision: PrecisionOption = "float32",
    as_json: JsonOption = False,
) -> None:
    """Score a raw network on records: top-move accuracy and value error."""
    from pipelines.commands.evaluate import evaluate_player

    _print_result(evaluate_player(player, sources, positions, symmetries, precision), as_json)


@app.command()
def engine(
    player: PlayerArgument,
    simulations: SimulationsOption = None,
    seed: SeedOption = 0,
    ponder: Annotated[bool, typer.Option("--ponder", help="In Go, search on the opponent's time.")] = False,
    game: GameOption = None,
    precision: PrecisionOption = "fast",
) -> None:
    """Run a GTP, UCI or USI engine, depending on the game, on standard input and output."""
    from pipelines.commands.engine import serve_engine

    serve_engine(player, game, seed, simulations, precision, ponder=ponder)


@app.command()
def match(
    a: PlayerArgument,
    b: PlayerArgument,
    games: Annotated[
        int, typer.Option(min=1, help="The number of games. A moves first in games 1, 3, 5 and so on.")
    ] = 20,
    simulations: SimulationsOption = None,
    seed: SeedOption = 0,
    opening_moves: Annotated[
        int, typer.Option(min=0, max=10, help="Random moves that open each pair of games.")
    ] = 2,
    handicap: Annotated[
        int | None, typer.Option(help="B takes Black and this many stones in every game; komi is unchanged.")
    ] = None,
    game: GameOption = None,
    size: Annotated[
        int | None, typer.Option(help="The Go board size if neither player is trained; 9 by default.")
    ] = None,
    komi: Annotated[
        float | None, typer.Option(help="The komi if neither player is trained; 7.5 by default.")
    ] = None,
    precision: PrecisionOption = "fast",
    record: Annotated[
        Path | None,
        typer.Option("--record", "--sgf", help="Write the games to this new SGF, PGN or CSA file."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Play A against B. Report A's results, and Elo(A) - Elo(B) with a 95% interval."""
    from pipelines.commands.match import play_match

    options: dict[str, Any] = {
        "simulations": simulations,
        "opening_moves": opening_moves,
        "handicap": handicap,
        "precision": precision,
        "rules": {"name": game, "size": size, "komi": komi},
        "on_stop": (lambda counts: _print_result(counts, as_json)) if as_json else None,
    }
    _print_result(play_match((a, b), games, seed, record=record, **options), as_json)


@app.command()
def play(
    player: PlayerArgument,
    side: Annotated[
        Literal["black", "white"] | None,
        typer.Option(help="Your side; by default you move first, or take Black with --handicap."),
    ] = None,
    simulations: SimulationsOption = None,
    seed: SeedOption = 0,
    game: GameOption = None,
    handicap: Annotated[int | None, typer.Option(help="In Go, Black starts with this many stones.")] = None,
    record: Annotated[
        Path | None, typer.Option(help="Save the game to this new SGF, PGN or CSA file.")
    ] = None,
) -> None:
    """Play a game in the terminal."""
    from pipelines.commands.engine import play_in_terminal

    play_in_terminal(player, game, side, seed, simulations, handicap, record)


@app.command()
def analyze(
    player: PlayerArgument,
    record: Annotated[str, typer.Argument(help="An SGF, PGN, KIF or CSA file.")],
    move: Annotated[
        int | None,
        typer.Option(min=1, help="Open at this move; by default at the largest change of win rate."),
    ] = None,
    compare: Annotated[
        list[str] | None, typer.Option(help="Show this player beside the first; may be repeated.")
    ] = None,
    number: Annotated[int, typer.Option(min=1, help="The number of the game in the file.")] = 1,
    out: Annotated[
        Path | None, typer.Option(help="A new file for the page; analysis.html by default.")
    ] = None,
    simulations: SimulationsOption = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Write an interactive page that shows each position of a game with the players' search results."""
    from pipelines.commands.analyze import analyze_game

    analysis = analyze_game([player, *(compare or ())], record, out, number, move, simulations, seed)
    _print_result(analysis if as_json else {key: analysis[key] for key in ("page", "move")}, as_json)


@app.command()
def export(
    source: Annotated[str, typer.Argument(help="A dataset, a directory of datasets, a player or a model.")],
    out: Annotated[Path, typer.Argument(help="A new .sgf, .pgn, .csa, .npz or .onnx file.")],
    planes: Annotated[
        Literal["alphago", "alphago_value", "alphago_zero", "alphazero"],
        typer.Option(help="The input planes of an .npz export."),
    ] = "alphazero",
    limit: Annotated[
        int | None, typer.Option(min=1, help="Export only this many games, or positions for .npz.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write games with their search statistics, planes and targets, or a network, for other programs."""
    from pipelines.commands.export import export_source

    _print_result(export_source(source, out, planes, limit), as_json)


@app.command()
def perft(
    game: GameName,
    depth: Annotated[int, typer.Option(min=0, max=20, help="The depth in plies.")],
    position: Annotated[str, typer.Option(help="A FEN or SFEN.")] = "startpos",
    as_json: JsonOption = False,
) -> None:
    """Count the legal sequences of moves from a position."""
    from alphakit.games.perft import count_leaf_nodes
    from alphakit.games.pieces.game import PieceGame

    rules = load_game(get_default_config(game))
    if not isinstance(rules, PieceGame):
        raise AlphakitError(f"perft needs a game with FEN or SFEN positions, such as chess, not {game}")
    start = rules.create_position(*rules.read_position(position))
    _print_result({"nodes": count_leaf_nodes(rules, start, depth)}, as_json)


@bench.command()
def selfplay(
    game: GameName = "go",
    size: Annotated[int, typer.Option(help="The board size, for Go.")] = 9,
    blocks: int = 4,
    filters: int = 32,
    simulations: int = 32,
    threads: Annotated[int, typer.Option(min=1)] = 1,
    precision: PrecisionOption = "fast",
    seconds: Annotated[float, typer.Option(min=0)] = 5,
    evaluator: Annotated[
        Literal["network", "none"],
        typer.Option(help="With none, the planes are still written but the outputs are constant."),
    ] = "network",
    as_json: JsonOption = False,
) -> None:
    """Time self-play with an untrained network. Visits in a reused subtree are not counted."""
    from alphago_zero.settings import NetworkSettings
    from pipelines.commands.bench import ConstantEvaluator, create_untrained_evaluator, time_self_play

    network = NetworkSettings.parse({"blocks": blocks, "filters": filters, "hidden": 256}, "bench")
    rules = load_game(get_default_config(game) | ({"size": size} if game == "go" else {}))
    backend = (
        ConstantEvaluator(rules)
        if evaluator == "none"
        else create_untrained_evaluator(rules, network, precision)
    )
    _print_result(time_self_play(rules, backend, simulations, threads, seconds), as_json)


@bench.command()
def training(
    stage: Annotated[str, typer.Option(help="ag_sl, ag_rl, ag_value, agz, or az@ and a game.")],
    preset: Annotated[
        str | None, typer.Option(help="Use this preset's sizes; by default params.yaml, or else quick.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0, help="The duration of each of the two timings.")] = 5,
    as_json: JsonOption = False,
) -> None:
    """Time a stage's training steps, and a bare torch loop that repeats one batch."""
    from pipelines.commands.bench_training import time_training
    from pipelines.config.params import PARAMS_FILE, load_params
    from pipelines.presets import load_preset

    params = load_params() if PARAMS_FILE.exists() and not preset else load_preset(preset or "quick")
    _print_result(time_training(stage, params, seconds), as_json)


def main() -> None:
    """Run a command. An error that the user can correct is printed as one line on standard error."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # alphakit's threads already use all cores.
    gc.set_threshold(GC_THRESHOLD)
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="alphakit", standalone_mode=False)
    except typer.TyperException as error:
        print(f"alphakit: {error.format_message()}", file=sys.stderr)
        status = 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except (AlphakitError, OSError, MemoryError) as error:
        print(f"alphakit: {error or 'out of memory'}", file=sys.stderr)
        status = 1
    sys.exit(status)
