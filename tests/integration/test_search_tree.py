"""A result's tree, its Q and U, and its trace agree with the kernels of each search."""

import dataclasses
import math

import pytest

import alphakit
from alphakit import AlphakitError

SEARCHES = [
    "alphago-9x9",
    "alphago-9x9,mixing=1,expansion_threshold=0",
    "alphago-9x9,mixing=0,priors=tree_policy",
    "alphago_zero-9x9",
    "alphago_zero-9x9,first_play=zero,c_puct=4",
    "alphazero-9x9",
    "alphazero-9x9,first_play=loss,c_base=10",
    "alphazero-chess,proofs=false",
]
MOVES = {"go": ("E5", "C4", "D6"), "chess": ("f2f3", "e7e5", "g2g4")}
SIMULATIONS = 20


@pytest.fixture(scope="module", params=SEARCHES)
def searches(request):
    """A traced search, and the ordinary searches with 1 to SIMULATIONS simulations, by their budget."""
    player = alphakit.load_player(request.param)
    board = player.new_board().play(*MOVES[player.game.name])
    ordinary = {count: player.search(board, count, seed=3) for count in range(1, SIMULATIONS + 1)}
    return player.search(board, SIMULATIONS, seed=3, trace=SIMULATIONS - 2), ordinary


def collect_nodes(node, path=()):
    nodes = {path: node}
    for child in node.children:
        nodes |= collect_nodes(child, (*path, child.move))
    return nodes


def find_next_path(before, after):
    """Return the moves whose visit counts are higher in the tree `after`."""
    visits = {path: node.visits for path, node in collect_nodes(before).items()}
    return max(
        (path for path, node in collect_nodes(after).items() if node.visits > visits.get(path, 0)), key=len
    )


def compute_score(node):
    return node.selection_value + node.exploration


def test_tracing_does_not_change_the_search(searches):
    traced, ordinary = searches
    assert traced == ordinary[SIMULATIONS]


def test_the_kernel_selects_the_highest_q_plus_u(searches):
    _, ordinary = searches
    for count in range(1, SIMULATIONS):
        node = ordinary[count].root
        for move in find_next_path(node, ordinary[count + 1].root):
            if move not in [child.move for child in node.children]:  # An unvisited move below the root.
                break
            assert compute_score(node[move]) == pytest.approx(
                max(map(compute_score, node.children)), abs=1e-5
            )
            node = node[move]


def test_the_trace_has_the_paths_and_statistics_of_the_ordinary_search(searches):
    traced, ordinary = searches
    assert traced.trace[0].moves == [ordinary[1].best.move]
    for count, simulation in enumerate(traced.trace[1:], 1):
        before, after = (collect_nodes(ordinary[budget].root) for budget in (count, count + 1))
        assert tuple(simulation.moves) == find_next_path(before[()], after[()])
        for depth, step in enumerate(simulation.steps, 1):
            path, selected = tuple(simulation.moves[:depth]), step.choices[0]
            assert (selected.visits + 1, step.value_after) == (after[path].visits, after[path].value)
            assert compute_score(selected) >= max(map(compute_score, step.choices)) - 1e-5
            if path in before:
                assert compute_score(selected) == pytest.approx(compute_score(before[path]), abs=1e-6)
        if after[path].visits == 1 and simulation.outcome is None:
            assert simulation.network_value == pytest.approx(after[path].network_value)
            assert simulation.rollout_value == after[path].rollout_value


@pytest.mark.parametrize(
    ("name", "compute_scale"),
    [
        ("alphago-9x9", lambda total: 2 * math.sqrt(total)),
        ("alphago_zero-9x9", lambda total: 0.8 * math.sqrt(total)),
        (
            "alphazero-9x9",
            lambda total: 2 * (0.2 + math.log(1 + (total + 2) / 3000)) * math.sqrt(total + 1),
        ),
    ],
)
def test_u_follows_the_papers_formula(name, compute_scale):
    player = alphakit.load_player(name)
    for child in player.search(player.new_board(), 30).root.children:
        assert child.exploration == pytest.approx(
            compute_scale(30) * child.prior / (1 + child.visits), rel=1e-5
        )


@pytest.mark.parametrize("name", ["uct", "alphazero-9x9,ucb1_cp=0.3"])
def test_ucb1_selects_the_highest_q_plus_u(name):
    board = alphakit.new_board("go", size=9)
    player = alphakit.create_uct_player(board, cp=0.3) if name == "uct" else alphakit.load_player(name)
    traced = player.search(board, 130, trace=130)
    assert traced == player.search(board, 130)
    assert [simulation.steps[0].choices[0].exploration for simulation in traced.trace].count(math.inf) == 82
    for step in (simulation.steps[0] for simulation in traced.trace[82:]):
        assert compute_score(step.choices[0]) >= max(map(compute_score, step.choices)) - 1e-6


def test_a_traced_rollout_ends_with_the_result_that_was_backed_up():
    player = alphakit.load_player("alphago-9x9")
    boards = [player.new_board().play("E5"), player.new_board().play("E5", "C4").with_komi(0.5)]
    for board, result in zip(boards, player.search_all(boards, 30, trace=30), strict=True):
        assert any(simulation.child_count for simulation in result.trace)
        for simulation in result.trace:
            is_black_at_leaf = board.play(*simulation.moves).to_play == "Black"
            assert (simulation.rollout.margin > 0) == ((simulation.rollout_value < 0) == is_black_at_leaf)
            assert (simulation.rollout.stones > 0).sum() > 50 and simulation.rollout.move_count > 50


def test_a_trace_runs_one_leaf_at_a_time():
    batched, single = (alphakit.load_player("alphazero-9x9", leaf_batch=size) for size in (8, 1))
    assert batched.search(batched.new_board(), 30, trace=4) == single.search(single.new_board(), 30)


def test_a_mate_is_scored_by_the_rules():
    player = alphakit.load_player("alphazero-chess")
    board = player.new_board().play(*MOVES["chess"])
    result = player.search(board, 800, trace=800)
    assert result.root["d8h4"].board.outcome == -1
    assert {
        (simulation.outcome, simulation.network_value)
        for simulation in result.trace
        if simulation.moves == ["d8h4"]
    } == {(1, None)}
    values = player.evaluate_moves(board)
    assert values["d8h4"] == 1
    assert values["a7a6"] == pytest.approx(-player.evaluate(board.play("a7a6")).value, abs=1e-5)


def test_the_tree_is_consistent_and_has_no_values_for_another_komi():
    player = alphakit.load_player("alphago_zero-9x9")
    board = player.new_board().with_komi(40)
    result = player.search(board, 50, trace=5)
    nodes = collect_nodes(result.root)
    assert sum(node.visits > 0 for node in nodes.values()) == 51
    for path, node in nodes.items():
        assert node.visits == 0 or node.visits == 1 + sum(child.visits for child in node.children)
        assert str(node.board) == str(board.play(*path))
        assert (node.value, node.network_value, node.selection_value) == (None, None, None)
    steps = [step for simulation in result.trace for step in simulation.steps]
    assert {(step.value_after, step.choices[0].selection_value) for step in steps} == {(None, None)}
    assert {simulation.network_value for simulation in result.trace} == {None}
    assert player.evaluate_moves(board) == {}


def test_a_match_counts_for_its_first_player():
    board = alphakit.new_board("go", size=5, komi=0.5)
    match = alphakit.play_match(*(alphakit.create_uct_player(board, count) for count in (300, 1)), games=6)
    assert dataclasses.astuple(dataclasses.replace(match, games=[]))[:5] == ("uct:300", "uct:1", 6, 0, 0)
    assert [game.result for game in match.games] == [1, -1] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda uct: uct.evaluate(uct.new_board()), "has no network"),
        (lambda uct: uct.save("unused"), "no network to save"),
        (lambda uct: uct.search(uct.new_board(), trace=-1), "trace should be at least 0"),
        (lambda uct: uct.search(uct.new_board()).root["E5"]["E4"], "no node for the move E4"),
        (lambda uct: alphakit.play_match(uct, uct, 0), "games should be at least 1"),
        (lambda uct: alphakit.play_match(uct, alphakit.create_uct_player("chess"), 2), "but uct:1000 plays"),
        (lambda _: alphakit.create_uct_player("go", 0), "simulations is 0"),
        (
            lambda _: alphakit.train_by_self_play("go", alphakit.load_settings("ag_sl"), "unused"),
            "agz or az@",
        ),
    ],
)
def test_a_wrong_argument_raises(call, message):
    with pytest.raises(AlphakitError, match=message):
        call(alphakit.create_uct_player("go", 5))
