"""Leela Zero's analysis commands, through which Sabaki and Lizzie display a running search."""

import collections
import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

from alphakit.arena.player import Candidate
from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.games.go.scoring import PLAYOUT_COUNT
from alphakit.protocols.go_controller import GoController
from alphakit.protocols.gtp_arguments import COLOURS, SYNTAX_ERROR, parse_colour, parse_number
from alphakit.protocols.move_restriction import MoveRestriction, MoveRule

DEFAULT_INTERVAL_CENTISECONDS = 100
MAX_INTERVAL_CENTISECONDS = 10**6
PROBABILITY_SCALE = 10_000  # Win rates and priors are in hundredths of a percent.
MAX_ESTIMATED_MOVES = 8


@dataclass
class AnalysisRequest:
    """The arguments of `lz-analyze` or `lz-genmove_analyze`."""

    colour: int
    interval_centiseconds: int = DEFAULT_INTERVAL_CENTISECONDS
    min_move_count: int = 0
    """Unvisited moves are reported too, until a line has this many moves."""
    restriction: MoveRestriction | None = None


def _parse_vertex_list(game: Go, text: str) -> frozenset[int]:
    """Return the actions of a list such as `A1,C3:E5,pass`, where `C3:E5` is a rectangle."""
    actions = set[int]()
    for item in text.split(","):
        if item.lower() == "resign":  # It needs no action, because a restricted search never resigns.
            continue
        corners = [game.parse_action(vertex) for vertex in item.split(":")]
        if len(corners) > 2 or (len(corners) == 2 and game.pass_action in corners):
            raise AlphakitError(SYNTAX_ERROR)
        rows, columns = zip(*(divmod(corner, game.size) for corner in corners), strict=True)
        actions.update(
            row * game.size + column
            for row in range(min(rows), max(rows) + 1)
            for column in range(min(columns), max(columns) + 1)
        )
    return frozenset(actions)


def parse_analysis_request(game: Go, default_colour: int, arguments: list[str]) -> AnalysisRequest:
    """Parse `[COLOUR] [[interval] N] [minmoves N] [allow|avoid COLOUR VERTICES PLIES]...`, in any order."""
    request, tokens = AnalysisRequest(default_colour), map(str.lower, arguments)
    clauses = []
    for token in tokens:
        if token in COLOURS:
            request.colour = parse_colour(token)
        elif token == "minmoves":
            request.min_move_count = parse_number(next(tokens, ""))
        elif token in ("allow", "avoid"):
            colour, vertices = parse_colour(next(tokens, "")), next(tokens, "")
            ply_count = parse_number(next(tokens, ""), minimum=1)
            clauses.append((token == "allow", _parse_vertex_list(game, vertices), colour, ply_count))
        else:
            interval = parse_number(next(tokens, "") if token == "interval" else token)
            request.interval_centiseconds = min(interval, MAX_INTERVAL_CENTISECONDS)
    if clauses:
        rules = [
            MoveRule(is_allow_list, actions, range(int(colour != request.colour), ply_count, 2))
            for is_allow_list, actions, colour, ply_count in clauses
        ]
        request.restriction = MoveRestriction(rules, game.pass_action)
    return request


def _replace_network_values(
    controller: GoController, candidates: list[Candidate], estimates: dict[int, list[float]]
) -> list[Candidate]:
    """Return the first `candidates` with values from playouts, which are valid for any komi.

    `estimates` accumulates each action's playout results over the output lines of one analysis.
    """
    replaced = []
    for candidate in candidates[:MAX_ESTIMATED_MOVES]:
        if (value := candidate.rollout_value) is None:
            action = candidate.line[0]
            estimates[action].append(controller.estimate_value(action, PLAYOUT_COUNT // MAX_ESTIMATED_MOVES))
            value = sum(estimates[action]) / len(estimates[action])
        replaced.append(candidate._replace(value=value))
    return replaced


def _format_info_line(
    controller: GoController, min_move_count: int, estimates: dict[int, list[float]]
) -> str:
    candidates = [
        candidate
        for index, candidate in enumerate(controller.get_candidates())
        if candidate.visits or index < min_move_count
    ]
    if not controller.has_valid_values:
        candidates = _replace_network_values(controller, candidates, estimates)
    entries = []
    for order, candidate in enumerate(candidates):
        variation = [controller.game.format_vertex(action) for action in candidate.line]
        value = -1.0 if candidate.value is None else candidate.value  # Leela Zero reports 0% if unvisited.
        entries.append(
            f"info move {variation[0]} visits {candidate.visits} "
            f"winrate {round(PROBABILITY_SCALE * (value + 1) / 2)} "
            f"prior {round(PROBABILITY_SCALE * candidate.prior)} order {order} pv {' '.join(variation)}"
        )
    return " ".join(entries)


@contextlib.contextmanager
def stream_analysis(controller: GoController, request: AnalysisRequest, output: TextIO) -> Iterator[None]:
    """Write an `info` line at each interval during the block, and a final one when the block exits."""
    exit_event, estimates = threading.Event(), collections.defaultdict[int, list[float]](list)

    def write_info_lines() -> None:
        has_exited = False
        while not has_exited:
            has_exited = exit_event.wait(request.interval_centiseconds / 100 or None)
            if line := _format_info_line(controller, request.min_move_count, estimates):
                print(line, file=output, flush=True)

    thread = threading.Thread(target=write_info_lines)
    thread.start()
    try:
        yield
    finally:
        exit_event.set()
        thread.join()
