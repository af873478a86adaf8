"""The initial weights of the Zero network, which the papers leave open."""

import functools

import numpy as np
import pytest
import torch

import alphakit
from alphago_zero.network import create_network
from alphazero.heads import POLICY_HEADS
from alphazero.planes import PLANES

from helpers import SMOKE

TRANSPOSITIONS = {
    "go": (["C3", "G7", "D5", "F4"], ["D5", "F4", "C3", "G7"]),
    "chess": (["g1f3", "g8f6", "b1c3", "b8c6"], ["b1c3", "b8c6", "g1f3", "g8f6"]),
    "shogi": (["7g7f", "3c3d", "2g2f", "8c8d"], ["2g2f", "8c8d", "7g7f", "3c3d"]),
}


def create_untrained_network(board):
    name = board.game.name
    torch.manual_seed(0)
    return create_network(
        board.game, PLANES[name], SMOKE.agz.network, POLICY_HEADS[name], value_starts_as_sum=True
    ).eval()


@pytest.mark.parametrize("game_name", TRANSPOSITIONS)
def test_the_untrained_network_reads_the_position_but_not_its_history(game_name):
    start, (first, second) = alphakit.new_board(game_name), TRANSPOSITIONS[game_name]
    boards = [
        functools.reduce(lambda board, move: board.play(move), x, start) for x in (first, second, first[:2])
    ]
    planes = np.stack([board.planes("alphazero", as_bytes=True) for board in boards])
    logits = create_untrained_network(start)(torch.from_numpy(planes))["logits"]
    assert (planes[0] != planes[1]).any()
    assert torch.allclose(logits[0], logits[1], atol=1e-5)
    assert not torch.allclose(logits[0], logits[2], atol=1e-3)


def test_the_untrained_value_head_treats_all_points_alike():
    head = create_untrained_network(alphakit.new_board("chess")).value_head
    features = torch.rand(1, SMOKE.agz.network.filters, 8, 8)
    assert head(features).item() == pytest.approx(head(features.roll(3, 2)).item(), abs=1e-5)
    assert head(features).item() != pytest.approx(head(2 * features).item(), abs=1e-3)
