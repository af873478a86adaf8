"""The training targets and the policy heads that come from later work."""

import dataclasses

import h5py
import numpy as np
import pytest
import torch

import alphakit
from alphago_zero.later_heads import create_destination_policy_head
from alphago_zero.network import DualNetwork, compute_ownership_loss
from alphago_zero.ownership import UNKNOWN_OWNER, compute_final_ownership
from alphago_zero.planes import GO_PLANES
from alphago_zero.player import ZeroPlayer
from alphago_zero.replay_buffer import ReplayBuffer
from alphakit.games.go.game import Go
from alphakit.records.dataset import save_games
from alphakit.records.record import POLICY_COLUMNS, Ending, GameColumns, GameRecord
from alphakit.records.verification import load_verified
from alphazero.planes import PLANES

from helpers import SMOKE, FakeNetwork, play_random_games, play_self_play_games

GAME = Go(5)
RECORD = GameRecord(
    np.arange(4),
    result=1,
    values=np.array([0.2, 0.4, -0.6, 0.8]),
    visit_widths=np.ones(4),
    visit_actions=np.arange(4),
    visit_counts=np.ones(4),
    policy_widths=np.array([0, 2, 0, 1]),
    policy_actions=np.array([7, 8, 9]),
    policy_weights=np.array([3, 1, 5]),
)


def create_buffer(records, symmetries=1, **options):
    replay_buffer = ReplayBuffer(100, GO_PLANES, symmetries, **options)
    replay_buffer.add_games(GameColumns.from_records(GAME, records))
    return replay_buffer


def test_only_moves_with_a_stored_target_are_sampled_and_the_value_target_is_mixed():
    replay_buffer = create_buffer([RECORD] * 2, root_value_weight=0.25)
    examples = np.unique(replay_buffer.sample_examples(np.random.default_rng(0), 100), axis=0)
    assert examples[:, 1:3].tolist() == [[0, 1], [0, 3], [1, 1], [1, 3]]
    _, actions, policies, values = replay_buffer.encode(examples[2:])
    assert (actions[:, :2].tolist(), policies[:, :2].tolist()) == ([[7, 8], [9, 0]], [[0.75, 0.25], [1, 0]])
    assert not policies[:, 2:].any()
    assert values.tolist() == pytest.approx([-0.75 + 0.1, -0.75 + 0.2])


def test_a_fast_search_has_fewer_simulations_and_no_policy_target():
    self_play = SMOKE.agz.self_play.copy_with_overrides(fast_fraction=0.75, fast_simulations=3)
    player = ZeroPlayer("zero", GAME, FakeNetwork(GAME), SMOKE.az.go.search, self_play)
    columns = GameColumns.from_records(GAME, play_self_play_games(player, 32)).columns
    totals = np.add.reduceat(
        columns["visit_counts"], np.cumsum(columns["visit_widths"]) - columns["visit_widths"]
    )
    assert totals.tolist() == np.where(columns["policy_widths"], player.simulations, 3).tolist()
    assert np.mean(totals == 3) == pytest.approx(0.75, abs=0.05)


def test_a_dataset_may_omit_the_policy_columns(tmp_path):
    save_games(path := tmp_path / "games.h5", GAME, [RECORD])
    with h5py.File(path, "r+") as file:
        for name in POLICY_COLUMNS:
            del file[name], file[f"{name}_length"]
    (record,) = load_verified(path)
    assert (record.visit_actions.tolist(), record.policy_widths.tolist()) == ([0, 1, 2, 3], [])


def test_ownership_adds_up_to_the_score_and_is_unknown_after_a_resignation():
    records = [dataclasses.replace(x, moves=x.moves[: x.index]) for x in play_random_games(5, 30)]
    resigned = dataclasses.replace(records[-1], ending=Ending.RESIGNATION)
    *ownership, unknown = compute_final_ownership(GameColumns.from_records(GAME, [*records, resigned]))
    margins = [GAME.compute_margin(GAME.create_position(x.setup, 0, x.moves)) for x in records]
    assert (np.sum(ownership, 1) - GAME.komi).tolist() == margins
    assert set(unknown) == {UNKNOWN_OWNER}


def test_the_ownership_target_has_the_viewpoint_and_symmetry_of_the_planes():
    record = GameRecord(np.array([1, 17, 25, 25]), result=-1, ending=Ending.RULES)
    examples = np.array([[0, 0, ply, symmetry] for ply in (2, 3) for symmetry in range(8)])
    planes, *_, ownership = create_buffer([record], 8, has_ownership=True).encode(examples)
    expected = 0.5 + planes[..., 0] / 2 - planes[..., 1] / 2
    assert ownership.tolist() == expected.reshape(16, -1).tolist()


def test_the_ownership_loss_ignores_examples_without_a_target():
    loss = compute_ownership_loss(torch.zeros(2, 2), torch.tensor([[1.0, 0], [-1, -1]]))
    assert loss.item() == pytest.approx(np.log(2))


def test_the_convolutional_head_gives_a_shifted_pattern_shifted_logits():
    settings = SMOKE.agz.network.copy_with_overrides(blocks=0, policy_head="convolutional")
    planes = torch.zeros(2, 5, 5, 17, dtype=torch.uint8)
    planes[0, 2, 1, 0] = planes[1, 2, 2, 0] = 1
    network = DualNetwork(GAME, GO_PLANES, settings).eval()
    first, second = network(planes)["logits"][:, :25].reshape(2, 5, 5)
    assert first.std() > 0
    torch.testing.assert_close(first[:, :4], second[:, 1:])
    assert sum(x.numel() for x in network.policy_head.parameters()) == 2 * (settings.filters + 1)


@pytest.mark.parametrize(("game_name", "channel_count"), [("chess", 26), ("shogi", 28)])
def test_the_destination_head_reads_each_legal_move_at_its_two_squares(game_name, channel_count):
    board, rng = alphakit.new_board(game_name), np.random.default_rng(0)
    game = board.game
    indices = create_destination_policy_head(game, 8)[-1].indices.numpy()
    while board.outcome is None:
        names = [game.square_names[point] for point in game.views.points[board.position["board"]["player"]]]
        actions = [game.parse_move(board.position, move) for move in board.legal_moves()]
        assert len(set(indices[0, actions])) == len(actions)
        for move, action in zip(board.legal_moves(), actions, strict=True):
            destination, origin = (names[square] for square in indices[:, action] // channel_count)
            assert (origin, destination) == (move[2:4] if "*" in move else move[:2], move[2:4])
        board = board.play(rng.choice(board.legal_moves()))


def test_the_mask_holds_the_illegal_actions_under_the_symmetry_of_the_planes():
    examples = np.array([[0, 0, 3, symmetry] for symmetry in range(8)])
    planes, *_, is_illegal = create_buffer([RECORD], 8, has_illegal_mask=True).encode(examples)
    assert is_illegal[:, :25].tolist() == planes[..., :2].any(-1).reshape(8, 25).tolist()
    assert not is_illegal[:, 25].any()


def count_black_point_lead(board):
    pieces = [(letter[-1], owner) for *_, letter, owner in board.game.iterate_pieces(board.position)]
    for owner, hand in enumerate(board.position["hands"]):
        pieces += [(letter, owner) for letter in np.repeat(list("PLNSGBR"), hand)]
    return sum({"B": 5, "R": 5}.get(letter, 1) * (-1) ** owner for letter, owner in pieces)


def test_the_value_target_of_shogi_mixes_in_the_lead_in_points_six_plies_later():
    board, rng = alphakit.new_board("shogi"), np.random.default_rng(0)
    actions, leads = [], [0]
    for _ in range(120):
        move = rng.choice(board.legal_moves())
        actions.append(board.game.parse_move(board.position, move))
        board = board.play(move)
        leads.append(count_black_point_lead(board))
    replay_buffer = ReplayBuffer(1, PLANES["shogi"], 1, point_weight=0.25)
    replay_buffer.add_games(GameColumns.from_records(board.game, [GameRecord(np.array(actions), result=1)]))
    values = replay_buffer.encode(np.array([[0, 0, ply, 0] for ply in range(120)]))[3]
    expected = [(-1) ** ply * (0.75 + 0.25 * np.tanh(leads[min(ply + 6, 120)] / 20)) for ply in range(120)]
    assert np.abs(np.diff(leads)).max() == 10
    assert leads[-1] != 0
    assert values.tolist() == pytest.approx(expected, abs=1e-6)
