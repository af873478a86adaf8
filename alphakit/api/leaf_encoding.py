"""The Zero search for a network that reads other planes than the Zero papers', such as AlphaGo's 48.

The search's kernels write only their own planes. Given an empty buffer they write none, and the position
of each queued leaf is then rebuilt from its path in the tree and encoded here.
"""

import copy
import weakref
from typing import Any

import numpy as np

from alphago_zero.player import ZeroAgent, ZeroPlayer
from alphago_zero.settings import SearchSettings
from alphakit.arena.player import BatchAgent, GameBatch
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.games.interface import Game, copy_position, play
from alphakit.networks.encoding import Encoding
from alphakit.networks.inference import Evaluator
from alphakit.networks.inference_batch import InferenceBatch, create_function_batch
from alphakit.search.tree import ROOT


@kernel
def _write_leaf_positions(roots: Array, trees: Array, leaves: Array, path: Array, positions: Array) -> None:
    for index, leaf in enumerate(leaves):
        tree, edge, depth = trees[leaf.slot], leaf.edge, 0
        while edge != ROOT:
            path[depth] = tree[edge].action
            edge, depth = tree[edge].parent, depth + 1
        copy_position(positions[index], roots[leaf.slot])
        for ply in range(depth):
            play(positions[index], path[depth - 1 - ply])


class _LeafEvaluator:
    """Encodes and evaluates the leaves that `agent` has queued. It ignores the `planes` argument."""

    agent: ZeroAgent

    def __init__(self, evaluator: Evaluator, encoding: Encoding) -> None:
        self._evaluator, self._encoding, self.flops = evaluator, encoding, evaluator.flops

    def create_batch(self, batch_size: int, max_legal_actions: int) -> InferenceBatch:
        return create_function_batch(self, (0, 0, 0), batch_size, max_legal_actions)

    def __call__(self, planes: Array, action_indices: Array) -> dict[str, Array]:
        games, leaves = self.agent.game_batch, self.agent.buffers.leaves[: len(planes)]
        positions = games.game.position_class.array(len(leaves))
        path = np.empty(games.game.max_moves, np.int16)
        _write_leaf_positions(games.positions, self.agent.trees, leaves, path, positions)
        return self._evaluator(self._encoding(games.game, positions, leaves["symmetry"]), action_indices)


class LeafEncodingPlayer(ZeroPlayer):
    """A `ZeroPlayer` whose leaf positions are encoded by `encoding`."""

    def __init__(
        self, name: str, game: Game, evaluator: Evaluator, search: SearchSettings, encoding: Encoding
    ) -> None:
        super().__init__(name, game, evaluator, search)
        self._leaf_evaluator = _LeafEvaluator(evaluator, encoding)

    def create_agent(self, games: GameBatch) -> BatchAgent:
        player: Any = copy.copy(self)
        player.evaluator = copy.copy(self._leaf_evaluator)
        agent = ZeroAgent(player, games)
        player.evaluator.agent = weakref.proxy(agent)  # A reference cycle would delay freeing the trees.
        return agent
