"""`play_match`: games between two players of the API."""

from dataclasses import dataclass, field

from alphakit.api.arguments import require_integer, require_type
from alphakit.api.datasets import Game
from alphakit.api.players import Player
from alphakit.api.rendering import render_table
from alphakit.arena.game_runner import play_games
from alphakit.arena.match import create_match_specs, summarize_match
from alphakit.core.errors import AlphakitError
from alphakit.core.seeds import derive_seed


@dataclass(frozen=True)
class MatchResult:
    """A match from the viewpoint of player `a`."""

    a: str
    b: str
    wins: int
    draws: int
    losses: int
    score: float
    """The fraction of the points that `a` won. A draw is half a point."""
    elo: float
    """Elo(a) - Elo(b). `low` and `high` bound its 95% interval."""
    low: float
    high: float
    games: list[Game] = field(compare=False, repr=False)
    """`a` moves first in the games with an even index."""

    def _repr_html_(self) -> str:
        counts = map(str, (self.wins, self.draws, self.losses))
        elo = f"{self.elo:+.0f} ({self.low:+.0f} to {self.high:+.0f})"
        header = ("Player", "Opponent", "Wins", "Draws", "Losses", "Elo difference (95% interval)")
        return render_table(header, [(self.a, self.b, *counts, elo)])


def play_match(a: Player, b: Player, games: int, *, seed: int = 0, opening_moves: int = 2) -> MatchResult:
    """Play `games` games as the `match` command does: each opening twice, with the colors exchanged.

    Args:
        opening_moves: the number of uniformly random moves with which each game starts.
    """
    configs = [require_type(name, player, Player).game.get_config() for name, player in (("a", a), ("b", b))]
    if configs[0] != configs[1]:
        raise AlphakitError(f"{a.name} plays {configs[0]}, but {b.name} plays {configs[1]}")
    for name, value, minimum in (("games", games, 1), ("opening_moves", opening_moves, 0)):
        if require_integer(name, value) < minimum:
            raise AlphakitError(f"{name} should be at least {minimum}, not {value}")
    specs = create_match_specs(
        a.arena_player,
        b.arena_player,
        range(games),
        derive_seed(require_integer("seed", seed), "match"),
        opening_moves=opening_moves,
        may_resign=True,
    )
    records = play_games(a.game, specs)
    summary = summarize_match(a.game, records)
    statistics = {key: summary[key] for key in ("wins", "draws", "losses", "score", "elo", "low", "high")}
    return MatchResult(a.name, b.name, **statistics, games=[Game(a.game, record) for record in records])
