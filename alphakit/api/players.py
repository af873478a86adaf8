"""A player's networks and search, for one position or for a batch."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from alphago.player import AlphaGoPlayer
from alphakit.api.arguments import require_integer, require_path, require_type
from alphakit.api.boards import Board, create_board, encode_board
from alphakit.api.nodes import Node, SearchTree, copy_visited_edges
from alphakit.api.player_loader import OUTPUTS_BY_ROLE, PlayerComponents
from alphakit.api.player_spec import resolve_trained_player
from alphakit.api.results import Analysis, Evaluation, MoveStatistics
from alphakit.api.selection_rules import create_selection_rule
from alphakit.api.tracing import ResumableAlphaGoAgent, copy_tree, trace_simulations
from alphakit.arena import player as arena
from alphakit.arena.player_directory import Saveable, create_player_card, read_player_card, save_new_player
from alphakit.core.errors import AlphakitError
from alphakit.core.seeds import derive_seed
from alphakit.core.settings import Settings
from alphakit.games.interface import copy_position, outcome
from alphakit.networks.inference import Precision, validate_precision
from alphakit.search.agent import SearchAgent, SearchPlayer


def _create_statistics(node: Node) -> MoveStatistics:
    values = node.value, node.network_value, node.rollout_value
    return MoveStatistics(str(node.move), node.visits, node.prior, *values, node.line)


def _run_searches(
    player: SearchPlayer, boards: list[Board], seed: int, trace_count: int
) -> Iterator[Analysis]:
    games = arena.GameBatch(player.game, min(len(boards), player.get_max_slot_count()) or 1)
    agent = (
        ResumableAlphaGoAgent(player, games)
        if trace_count and isinstance(player, AlphaGoPlayer)
        else player.create_agent(games)
    )
    assert isinstance(agent, SearchAgent)
    rule = create_selection_rule(player, agent)
    for start in range(0, len(boards), len(games)):
        batch = boards[start : start + len(games)]
        for slot, board in enumerate(batch):
            games.reset_slot(slot, derive_seed(seed, "search"))
            copy_position(games.positions[slot], board.position)
            agent.reset_slot(slot)
        traces = trace_simulations(agent, rule, batch, trace_count)
        if trace_count == 0 or trace_count < player.simulations:
            agent.run_simulations(np.arange(len(batch)), player.simulations - trace_count)
        for slot, board in enumerate(batch):
            edges = copy_visited_edges(copy_tree(agent, slot))
            root = Node(SearchTree(edges, board, rule, board.komi == player.game.komi))
            yield Analysis(list(map(_create_statistics, root.children)), root, rule.formula, traces[slot])


class Player:
    """A player from `load_player`, `create_player` or `create_uct_player`.

    The values of its networks hold only for `game.komi`.
    """

    def __init__(self, components: PlayerComponents, settings: Settings, card: Mapping[str, Any]) -> None:
        """`card` has the entries of player.json that neither `components` nor `settings` gives."""
        self.name, self.game = components.name, components.game
        self._components, self._settings, self._card = components, settings, card
        self.arena_player = components.assemble_player(settings)
        """The same player in the form that the arena's matches take."""

    @property
    def kind(self) -> str:
        """One of alphago, alphago_zero, alphazero, policy and uct."""
        return str(self._card["kind"])

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of the settings of the search, or of the policy network if there is no search."""
        return self._settings.model_dump()

    def new_board(self, position: str | None = None) -> Board:
        """Return the start of this player's game, or the position of a FEN or SFEN."""
        return create_board(self.game, position)

    def _require_same_game(self, board: Board) -> None:
        if require_type("board", board, Board).game.title != self.game.title:
            raise AlphakitError(f"{self.name} plays {self.game.title}, not {board.game.title}")

    def evaluate(self, board: Board) -> Evaluation:
        """Evaluate the raw networks, under no symmetry. A finished game has no priors, and its outcome."""
        self._require_same_game(board)
        if not self._components.evaluators:
            raise AlphakitError(f"{self.name} has no network")
        if board.outcome is not None:
            return Evaluation({}, board.outcome)
        outputs: dict[str, Any] = {}
        for role, evaluator in self._components.evaluators.items():
            outputs |= evaluator(encode_board(board, self._components.encodings[role]))
        actions = [action for action in board.get_legal_actions() if action < outputs["logits"].shape[1]]
        logits = outputs["logits"][0, actions].astype(float)
        priors = np.exp(logits - np.logaddexp.reduce(logits))
        priors_by_move = {
            self.game.move_name(board.position, actions[index]): float(priors[index])
            for index in np.argsort(-priors)
        }
        has_value = "value" in outputs and board.komi == self.game.komi
        return Evaluation(priors_by_move, float(outputs["value"][0, 0]) if has_value else None)

    def evaluate_moves(self, board: Board) -> dict[str, float]:
        """Return the network's value after each legal move, for the player who makes it, with no search.

        The result is empty if the player has no value network for the komi of `board`.
        """
        self._require_same_game(board)
        roles = [role for role in self._components.evaluators if "value" in OUTPUTS_BY_ROLE[role]]
        actions = np.array(board.get_legal_actions(), np.int64)
        if not roles or not len(actions) or board.komi != self.game.komi:
            return {}
        successors, slots = arena.GameBatch(self.game, len(actions)), np.arange(len(actions))
        successors.positions[:] = board.position
        is_terminal = successors.apply_actions(slots, actions)
        planes = self._components.encodings[roles[0]](self.game, successors.positions, np.zeros_like(slots))
        values = self._components.evaluators[roles[0]](planes)["value"][:, 0].tolist()
        for slot in np.flatnonzero(is_terminal):
            values[slot] = outcome(successors.positions[slot])
        return {move: -value for move, value in zip(board.legal_moves(), values, strict=True)}

    def search_all(
        self, boards: Iterable[Board], simulations: int | None = None, seed: int = 0, *, trace: int = 0
    ) -> Iterator[Analysis]:
        """Search each board from an empty tree, in batches, with no noise.

        Args:
            trace: the number of initial simulations to record in `Analysis.trace`. If it is positive, the
                whole search runs with `leaf_batch=1`, so that each simulation ends before the next starts.
        """
        player, overrides = self.arena_player, {}
        if not isinstance(player, SearchPlayer):
            raise AlphakitError(f"{self.name} has no search")
        if simulations is not None:
            overrides["simulations"] = require_integer("simulations", simulations)
        if require_integer("trace", trace) < 0:
            raise AlphakitError(f"trace should be at least 0, not {trace}")
        if trace and "leaf_batch" in self.settings:
            overrides["leaf_batch"] = 1
        if overrides:
            player = self._components.assemble_player(self._settings.copy_with_overrides(**overrides))
            assert isinstance(player, SearchPlayer)
        if not isinstance(boards, Iterable):
            raise AlphakitError(f"boards should be a list of boards, not a {type(boards).__name__}")
        boards = list(boards)
        for board in boards:
            self._require_same_game(board)
            if board.outcome is not None:
                raise AlphakitError("the game is over, so there is nothing to search")
        return _run_searches(player, boards, require_integer("seed", seed), min(trace, player.simulations))

    def search(
        self, board: Board, simulations: int | None = None, seed: int = 0, *, trace: int = 0
    ) -> Analysis:
        return next(self.search_all([board], simulations, seed, trace=trace))

    def save(self, directory: str | os.PathLike[str]) -> None:
        """Write a player directory with the current settings. `directory` must be new or empty."""
        models: dict[str, Saveable] = {
            role: evaluator.model for role, evaluator in self._components.evaluators.items()
        }
        if not models:
            raise AlphakitError(f"{self.name} has no network to save; commands take the name {self.name}")
        if self._components.patterns:
            models["patterns"] = self._components.patterns
        card = {**self._card, **create_player_card(self.kind, self.game, self._settings)}
        save_new_player(require_path("directory", directory), card, models)


def load_player(name: str | os.PathLike[str], precision: Precision = "float32", **settings: Any) -> Player:
    """Load a player directory or a shipped player. `settings` override those of its search."""
    validate_precision(precision)
    require_path("name", name)
    if (trained := resolve_trained_player(os.fspath(name))) is None:
        raise AlphakitError(f"{name} is not a trained player")
    search_settings = trained.settings.copy_with_overrides(**settings)
    return Player(trained.load_components(precision), search_settings, read_player_card(trained.directory))
