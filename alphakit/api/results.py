"""What a player's networks and search return."""

from dataclasses import dataclass, field

from alphakit.api.nodes import Node
from alphakit.api.rendering import render_board, render_side_by_side, render_table
from alphakit.api.tracing import Simulation

MAX_TABLE_ROWS = 8
MAX_LINE_LENGTH = 8


def _format_value(value: float | None) -> str:
    return "" if value is None else f"{value:+.3f}"


@dataclass(frozen=True)
class Evaluation:
    priors: dict[str, float]
    """By legal move, in descending order. AlphaGo's policy has no pass."""
    value: float | None
    """For the player to move, from -1 to 1. None for a policy network alone or for another komi."""

    def _repr_html_(self) -> str:
        rows = [(move, f"{prior:.1%}") for move, prior in self.priors.items()][:MAX_TABLE_ROWS]
        value = "" if self.value is None else f"<p>Value for the player to move: {self.value:+.3f}</p>"
        return value + render_table(("Move", "Prior"), rows)


@dataclass(frozen=True)
class MoveStatistics:
    """Values are for the player who makes the move, and None if the search has none for this komi."""

    move: str
    visits: int
    prior: float
    value: float | None
    network_value: float | None
    rollout_value: float | None
    line: list[str]
    """The principal variation, which starts with this move."""


@dataclass(frozen=True)
class Analysis:
    """The result of one search."""

    moves: list[MoveStatistics]
    """In descending order of visits."""
    root: Node = field(compare=False, repr=False)
    formula: str = field(compare=False, repr=False)
    """The exploration term U as text, with the values of its constants."""
    trace: list[Simulation] = field(compare=False, repr=False)
    """The first simulations, if the search was asked to record them."""

    @property
    def best(self) -> MoveStatistics:
        return self.moves[0]

    def _repr_svg_(self) -> str | None:
        """Draw the board with each move's percentage of the visits."""
        total = max(sum(move.visits for move in self.moves), 1)
        fractions = {move.move: move.visits / total for move in self.moves}
        return render_board(self.root.board.game, self.root.board.position, fractions)

    def _repr_html_(self) -> str:
        rows = [
            (
                str(node.move),
                f"{node.visits:,}",
                f"{node.prior:.1%}" if node.prior else "",
                _format_value(node.value),
                f"{node.exploration:.3f}",
                " ".join(node.line[1:MAX_LINE_LENGTH]),
            )
            for node in self.root.children[:MAX_TABLE_ROWS]
        ]
        table = render_table(("Move", "N", "P", "Q", "U", "Continuation"), rows)
        return render_side_by_side(self._repr_svg_(), table)
