"""Random Go games and perft against OpenSpiel, and AlphaGo's planes against its network."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pyspiel

from alphago.planes import POLICY_PLANES
from alphakit.api.player_spec import resolve_trained_player
from alphakit.core.compiled import kernel
from alphakit.core.random import Rng
from alphakit.games.chess.game import Chess
from alphakit.games.go.game import Go
from alphakit.games.interface import random_outcome
from alphakit.games.perft import count_leaf_nodes
from alphakit.games.shogi.game import Shogi
from alphakit.records.dataset import load_games
from alphakit.records.ingest import ingest_games
from alphakit.records.replay import build_positions

from timing import Row, Rows, measure_rate


def measure_openspiel_move_rate(size: int) -> float:
    """Return OpenSpiel's moves per second in uniformly random Go games that run entirely in C++."""
    game = pyspiel.load_game("go", {"board_size": size})
    bots = [pyspiel.make_uniform_random_bot(player_index, player_index + 1) for player_index in (0, 1)]

    def play_games() -> int:
        pyspiel.evaluate_bots(state := game.new_initial_state(), bots, 0)
        return state.move_number()

    return measure_rate(play_games)


@kernel
def _run_random_rollouts(positions: np.ndarray, rng: Rng) -> None:
    for position in positions:
        random_outcome(position, rng)


def _measure_random_move_rate(game: Go) -> float:
    rng, start_positions = Rng.new(), game.start.tobytes() * 16

    def play_games() -> int:
        _run_random_rollouts(
            positions := np.frombuffer(bytearray(start_positions), game.position_class.dtype), rng
        )
        return int((game.max_moves - positions["board"]["remaining_moves"]).sum())

    return measure_rate(play_games)


def _count_openspiel_leaf_nodes(state: pyspiel.State, depth: int) -> int:
    actions = state.legal_actions()
    return (
        len(actions)
        if depth == 1
        else sum(_count_openspiel_leaf_nodes(state.child(action), depth - 1) for action in actions)
    )


def benchmark_rules(repeat_count: int) -> Rows:
    for _ in range(repeat_count):
        for size in (9, 19):
            yield Row(
                f"Random Go moves, {size}x{size}, against OpenSpiel",
                _measure_random_move_rate(Go(size)),
                measure_openspiel_move_rate(size),
            )
        for game in (Chess(), Shogi()):
            run_openspiel_perft = functools.partial(
                _count_openspiel_leaf_nodes, pyspiel.load_game(game.name).new_initial_state(), 4
            )
            run_perft = functools.partial(count_leaf_nodes, game, game.start, 4)
            yield Row(
                f"Perft nodes, {game.name}, against OpenSpiel",
                measure_rate(run_perft),
                measure_rate(run_openspiel_perft),
            )


def benchmark_planes(repeat_count: int, corpus: Path) -> Rows:
    """Compare encoding with network inference, on the professional 19x19 games in `corpus`."""
    network = resolve_trained_player("alphago_sl-19x19").create_evaluator("policy", "fast")
    with tempfile.TemporaryDirectory() as directory:
        ingest_games([str(corpus)], Go(19), Path(directory), 0)
        games = load_games(Path(directory, "train.h5"))
        positions = build_positions(
            games, *games.locate_positions(np.linspace(0, games.position_count - 1, 1024, dtype=int))
        )
    batches, symmetries = np.split(positions, 32), np.arange(32) % 8
    planes = POLICY_PLANES(games.game, batches[0], symmetries)
    for _ in range(repeat_count):
        encoding_rate = measure_rate(
            lambda: sum(len(POLICY_PLANES(games.game, batch, symmetries)) for batch in batches)
        )
        yield Row(
            "The 48 planes against the bare go19 SL network",
            encoding_rate,
            measure_rate(lambda: len(network(planes)["logits"])),
        )
