"""The player that combines a policy-value network with tree search, for self-play and matches."""

import functools
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from alphago_zero.puct import create_search_parts
from alphago_zero.search_parts import SearchParts
from alphago_zero.settings import SearchSettings, SelfPlaySettings
from alphago_zero.tree_search import (
    Leaf,
    SearchBuffers,
    SearchParams,
    expand_and_back_up,
    select_leaves,
    write_played_actions,
    write_resignation_values,
)
from alphakit.arena.player import BatchAgent, GameBatch, PolicyOutput, StopCondition
from alphakit.core.arrays import Array
from alphakit.games.interface import Game
from alphakit.networks.inference import Evaluator
from alphakit.networks.inference_batch import InferenceBatch, create_constant_batch
from alphakit.networks.packed_planes import get_packed_width
from alphakit.search.agent import SearchAgent, SearchPlayer, split_simulation_budget
from alphakit.search.tree import ROOT, Edge, get_mean_value

MIN_EXPLORATION_TABLE_SIZE = 1 << 16

SearchPartsFactory = Callable[[SearchSettings, bool], SearchParts]
"""Builds the parts from the search's settings and from whether the root has noise, as in self-play."""


@functools.lru_cache(maxsize=8)
def _create_exploration_table(search: SearchSettings, size: int) -> Array:
    return search.compute_exploration(np.arange(size)).astype(np.float32)


class UniformNetwork:
    """An evaluator with uniform priors and a value of 0, the initial network of AlphaZero's pseudocode."""

    flops, model = 0, SimpleNamespace(weights_hash="uniform")

    def create_batch(self, batch_size: int, max_legal_actions: int) -> InferenceBatch:
        return create_constant_batch((0, 0, 0), batch_size, max_legal_actions)


class ZeroPlayer(SearchPlayer):
    """With `self_play` it adds root noise and samples its first moves."""

    def __init__(
        self,
        name: str,
        game: Game,
        evaluator: Evaluator | UniformNetwork,
        search: SearchSettings,
        self_play: SelfPlaySettings | None = None,
        search_parts_factory: SearchPartsFactory = create_search_parts,
    ) -> None:
        super().__init__(name, game)
        self.evaluator, self.networks, self.search = evaluator, [evaluator], search
        self.is_inference_bound = not isinstance(evaluator, UniformNetwork)
        self.simulations, self.reuses_tree = search.simulations, search.reuse_tree
        self.keeps_subtree = search.reuse_tree or (search.leaf_batch == 1 and not search.symmetries)
        self.min_edges_per_simulation = len(game.get_legal_actions(game.start)) // 2
        self.resign_below = search.resign_below
        self.params = params = SearchParams.new(
            leaf_batch_size=search.leaf_batch,
            symmetry_count=len(game.symmetries) if search.symmetries else 1,
            finds_proofs=search.proofs,
            proves_leaves=search.proofs and search.leaf_proofs and self_play is None,
        )
        self.self_play = self_play
        uses_gumbel = self_play is not None and search.algorithm == "gumbel"
        if self_play is not None:
            params.noise_alpha = self_play.noise_alpha
            params.noise_weight = 0 if uses_gumbel else self_play.noise_weight
            params.no_pass_before, params.sampled_moves = self_play.no_pass_before, self_play.sampled_moves
        self.parts = search_parts_factory(search, uses_gumbel or bool(params.noise_weight > 0))

    def create_agent(self, games: GameBatch) -> BatchAgent:
        return ZeroAgent(self, games)


class ZeroAgent(SearchAgent):
    def __init__(self, player: ZeroPlayer, games: GameBatch) -> None:
        super().__init__(player, games)
        self._player = player
        batch_size = len(games) * player.search.leaf_batch
        create_batch = player.evaluator.create_batch
        if isinstance(player.evaluator, Evaluator):  # No other evaluator can expand packed planes.
            create_batch = functools.partial(
                player.evaluator.create_batch, packed_width=get_packed_width(games.game)
            )
        self.inference_batch = batch = create_batch(batch_size, games.game.max_legal_actions)
        self.buffers = SearchBuffers(
            games.positions,
            games.rngs,
            self.trees,
            self.tree_states,
            np.array([player.parts.root_selection] * len(games), player.parts.root_selection.dtype),
            _create_exploration_table(player.search, MIN_EXPLORATION_TABLE_SIZE),
            games.game.symmetries,
            Leaf.array(batch_size),
            batch.planes,
            batch.action_indices,
            batch.legal_logits,
            batch.values,
        )
        self._leaf_slots = self.buffers.leaves["slot"]

    def prepare_buffers(self, simulations: int) -> SearchBuffers:
        """Return the buffers with the current trees, and an exploration table for the coming visit counts."""
        search = self._player.search
        max_visit_count = int(self.trees["visits"][:, ROOT].max()) + simulations
        table_size = 1 << (max_visit_count + search.virtual_loss * search.leaf_batch).bit_length()
        if table_size > len(self.buffers.exploration):
            self.buffers = self.buffers._replace(exploration=_create_exploration_table(search, table_size))
        if self.buffers.trees is not self.trees:
            self.buffers = self.buffers._replace(trees=self.trees)
        return self.buffers

    def _simulate(self, slots: Array, simulations: int, stop: StopCondition | None) -> None:
        player, selection = self._player, self._player.parts.interior_selection
        for chunk_size in split_simulation_budget(simulations, stop, player.search.leaf_batch):
            buffers = self.prepare_buffers(chunk_size)
            self.tree_states["remaining_simulations"][slots] = chunk_size
            while leaf_count := select_leaves(buffers, player.params, selection, slots, simulations):
                self.inference_batch.evaluate(leaf_count)
                expand_and_back_up(buffers, leaf_count)
                self.game_batch.add_flops(self._leaf_slots[:leaf_count], player.evaluator.flops)
            if self.tree_states["remaining_simulations"][slots].all():  # The trees are full.
                return

    def get_edge_values(self, edge: Edge) -> tuple[float | None, float | None, float | None]:
        return get_mean_value(edge), get_mean_value(edge), None

    def get_resignation_values(self, slots: Array) -> Array:
        values = np.zeros(len(slots))
        write_resignation_values(self.trees, slots, values)
        return values

    def select_root_actions(self, slots: Array) -> PolicyOutput:
        actions = np.zeros(len(slots), np.int64)
        write_played_actions(self.buffers, self._player.params, slots, actions)
        return PolicyOutput(actions, self.get_resignation_values(slots))
