"""The report's section on each game other than Go."""

import contextlib
import itertools

from alphago_zero.settings import NetworkSettings
from alphakit.games.chess.game import Chess
from alphakit.games.shogi.game import Shogi
from alphakit.records.formats import FORMATS, serialize_records
from alphakit.records.notated import MissingExtraError
from alphakit.records.record import Ending, GameRecord
from pipelines.report import figures, ratings
from pipelines.report.diagrams import draw_piece_board
from pipelines.report.document import Download, FigureElement, Section
from pipelines.report.report_data import ReportData, System

CURVE_LABELS = {
    "policy_loss": ("Policy loss", "The loss is the cross-entropy against the search's visit distribution."),
    "value_loss": ("Value loss", "The loss is (z - v)² on the replay buffer. Draws also lower it."),
    "draws": ("Fraction of draws", "This fraction of the self-play games was drawn."),
    "game_length": ("Plies per game", "This is the mean length of the self-play games."),
}
"""The axis label and the caption for each column of curve.csv that is plotted."""


def _create_game_figure(game: Chess | Shogi, record: GameRecord, name: str) -> FigureElement:
    result = f"{game.sides[record.result < 0]} won" if record.result else "drawn"
    ending = ", at the move limit" * (record.ending == Ending.MOVE_CAP)
    first, second = record.players
    caption = f"{first} ({game.sides[0]}) against {second}: {result} after {len(record.moves)} plies{ending}."
    position = game.create_position(record.setup, record.first_player, record.moves)
    figure = FigureElement(name, caption, draw_piece_board(game, position))
    with contextlib.suppress(MissingExtraError):
        figure.record = Download(FORMATS[game.name].suffixes[0], serialize_records(game, [record]))
    return figure


def _create_sample_games(report_data: ReportData, system: System) -> list[str | list[FigureElement]]:
    """Return a paragraph and diagrams of tournament games, or nothing if the game has no diagram."""
    standings, game_figures = report_data.standings[system.game], list[FigureElement]()
    game = standings.games.game
    if not isinstance(game, Chess | Shogi):
        return []
    for opponent in ("random", f"alphabeta:{standings.settings.alphabeta_depth}"):
        records = (record for record in standings.games if set(record.players) == {system.player, opponent})
        for record in itertools.islice(records, report_data.params.report.sample_games):
            game_figures.append(_create_game_figure(game, record, f"{system.player}-{len(game_figures) + 1}"))
    return [
        "These are the final positions of its first tournament games against two baselines.",
        game_figures,
    ]


def _describe_network(network: NetworkSettings) -> str:
    if network.factory:
        return f"Its network comes from {network.factory}"
    return f"Its tower is {network.blocks} x {network.filters}"


def create_section(report_data: ReportData, system: System) -> Section:
    name, loop, cost = system.game, report_data.get_loop_settings(system), report_data.get_cost(system)
    standings = report_data.standings[name]
    learning_curve = figures.plot_learning_curves(report_data, [system], "games", "Games played in training")
    curves = [
        FigureElement(
            f"{name}_{metric}", caption, figures.plot_self_play_metric(report_data, [system], metric, label)
        )
        for metric, (label, caption) in CURVE_LABELS.items()
    ]
    uniform_games = min(loop.self_play.uniform_games, loop.self_play.games)
    uniform_note = (
        f"The first {uniform_games:,} games were searched with equal priors and values instead of the "
        "network, as in the paper's pseudocode before its first checkpoint."
    )
    return Section(
        name.capitalize(),
        [
            f"AlphaZero, with the search and loop that it uses for Go, learnt from {cost['games']:,} "
            f"self-play games in {cost['seconds']:,.0f} s. {_describe_network(loop.network)}, and self-play "
            f"ran {loop.search.simulations} simulations per move.",
            *([uniform_note] if uniform_games else []),
            ratings.describe_method(standings),
            [
                ratings.create_ratings_figure(standings, f"{name}_ratings"),
                FigureElement(f"{name}_elo_by_games", "Each point is a checkpoint.", learning_curve),
            ],
            ratings.create_ratings_table(standings),
            *ratings.create_cross_table(standings),
            curves,
            *_create_sample_games(report_data, system),
        ],
    )
