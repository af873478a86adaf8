"""Run a player on each position of a game, and encode the results for the page.

Lists that are long or frequent hold arrays, not objects, to keep the page small. The scripts in
templates/analysis destructure them in the order in which they are written here.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from alphakit import Analysis, Node, Player, Simulation
from alphakit.core.arrays import Array
from alphakit.core.progress import Progress
from pipelines.report.analysis.positions import RecordedPosition

TRACED_SIMULATIONS = 12
MAX_CANDIDATES = 6
MAX_LINE_LENGTH = 10
MAX_TREE_NODES, MAX_TREE_DEPTH, MAX_TREE_BRANCHES = 14, 4, 4
SYSTEM_TITLES = {
    "alphago": "AlphaGo",
    "alphago_zero": "AlphaGo Zero",
    "alphazero": "AlphaZero",
    "policy": "Policy network",
    "uct": "UCT",
}


def _round_value(value: float | None, digits: int = 3) -> float | None:
    """JSON has no infinity, so the U of an unvisited move in UCT also becomes None."""
    return None if value is None or math.isinf(value) else round(value, digits)


def _convert_to_percent(value: float | None) -> int | None:
    return None if value is None else round(50 * (value + 1))


def _pack_stones(stones: Array) -> str:
    """Write three points to a character, as base-3 digits, counting from the character with code 96."""
    digits = np.pad(stones.ravel(), (0, -stones.size % 3)).reshape(-1, 3)
    return bytes((96 + digits @ [9, 3, 1]).tolist()).decode()


def _encode_simulation(position: RecordedPosition, simulation: Simulation) -> dict[str, Any]:
    moves, steps = simulation.moves, []
    for depth, step in enumerate(simulation.steps):
        choices = [
            [
                position.label_moves([*moves[:depth], choice.move])[-1],
                choice.visits,
                _round_value(choice.prior, 4),
                _round_value(choice.selection_value),
                _round_value(choice.exploration),
            ]
            for choice in step.choices
        ]
        steps.append([_round_value(step.value_after), *choices])
    rollout = simulation.rollout
    fields = {
        "steps": steps,
        "outcome": simulation.outcome,
        "children": simulation.child_count or None,
        "priors": [
            [position.label_moves([*moves, move])[-1], _round_value(prior)]
            for move, prior in simulation.priors.items()
        ],
        "network": _round_value(simulation.network_value),
        "rollout": simulation.rollout_value,
        "end": rollout and [_pack_stones(rollout.stones), rollout.move_count, rollout.margin],
    }
    return {key: value for key, value in fields.items() if value is not None}


def _encode_tree(position: RecordedPosition, root: Node) -> list[list[Any]]:
    """Return the most visited nodes near the root, each after its parent: [path, N, Q]."""
    rows: list[list[Any]] = []
    frontier = [([str(node.move)], node) for node in root.children[:MAX_TREE_BRANCHES] if node.visits]
    while frontier and len(rows) < MAX_TREE_NODES:
        # The root's children come first, so that a dominant move does not hide its alternatives.
        frontier.sort(key=lambda entry: (len(entry[0]) > 1, -entry[1].visits))
        path, node = frontier.pop(0)
        rows.append([" ".join(position.label_moves(path)), node.visits, _round_value(node.value)])
        if len(path) < MAX_TREE_DEPTH:
            frontier += [([*path, str(child.move)], child) for child in node.children[:MAX_TREE_BRANCHES]]
    return rows


def _select_candidates(ranked_moves: Sequence[str], played: str | None) -> list[str]:
    """Return the highest-ranked moves, and the played move if it is ranked at all."""
    return [move for rank, move in enumerate(ranked_moves) if rank < MAX_CANDIDATES or move == played]


def _encode_priors(position: RecordedPosition, priors: dict[str, float]) -> list[int]:
    return [round(1000 * priors.get(move, 0)) for move in position.legal_moves]


def _encode_policy(player: Player, position: RecordedPosition) -> dict[str, Any]:
    priors = player.evaluate(position.board).priors or {"pass": 1.0}
    return {
        "preferred": next(iter(priors)),
        "winRate": None,
        "priors": _encode_priors(position, priors),
        "candidates": [
            [move, None, _round_value(priors[move], 4)]
            for move in _select_candidates(list(priors), position.played)
        ],
    }


def _encode_search(player: Player, position: RecordedPosition, analysis: Analysis) -> dict[str, Any]:
    nodes = {str(node.move): node for node in analysis.root.children}
    indices = {move: index for index, move in enumerate(position.legal_moves)}
    best_value, move_values = analysis.best.value, player.evaluate_moves(position.board)
    return {
        "preferred": analysis.best.move,
        "winRate": None if best_value is None else (1 + best_value * (1 - 2 * position.side)) / 2,
        "priors": _encode_priors(position, {move: node.prior for move, node in nodes.items()}),
        "moveValues": list(map(_convert_to_percent, move_values.values())),
        "visited": [
            [indices[move], node.visits, *map(_convert_to_percent, (node.value, node.rollout_value))]
            for move, node in nodes.items()
            if node.visits
        ],
        "candidates": [
            [
                " ".join(position.label_moves(node.line[:MAX_LINE_LENGTH])),
                node.visits,
                _round_value(node.prior, 4),
                *map(_round_value, (node.selection_value, node.exploration)),
                *map(_round_value, (node.network_value, node.rollout_value)),
            ]
            for node in map(nodes.__getitem__, _select_candidates(list(nodes), position.played))
        ],
        "tree": _encode_tree(position, analysis.root),
        "trace": [_encode_simulation(position, simulation) for simulation in analysis.trace],
    }


def analyze_positions(player: Player, positions: Sequence[RecordedPosition], seed: int) -> dict[str, Any]:
    """Return the page's data for `player`. Its `results` has None for a position where the game is over."""
    settings, boards = player.settings, [position.board for position in positions if position.legal_moves]
    has_search = "simulations" in settings
    analyses: Iterator[Analysis] = (
        player.search_all(boards, seed=seed, trace=TRACED_SIMULATIONS) if has_search else iter(())
    )
    results: list[dict[str, Any] | None] = []
    formula = None
    with Progress(player.name, len(boards), "positions") as progress:
        for position in positions:
            if not position.legal_moves:
                results.append(None)
                continue
            if has_search:
                formula = (analysis := next(analyses)).formula
                results.append(_encode_search(player, position, analysis))
            else:
                results.append(_encode_policy(player, position))
            progress.advance()
    return {
        "name": player.name,
        "kind": player.kind,
        "system": SYSTEM_TITLES[player.kind],
        "simulations": settings.get("simulations"),
        "formula": formula,
        "mixing": settings.get("mixing"),
        "expansionThreshold": settings.get("expansion_threshold"),
        "results": results,
    }
