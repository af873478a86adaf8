"""The settings of the stages that are not specific to one paper."""

from typing import Annotated

from pydantic import Field

from alphakit.core.settings import Count, CountOrZero, Settings
from alphakit.records.filters import GameFilter
from pipelines.config.game_sections import add_game_sections


class ExpertSettings(Settings):
    """AlphaGo learns from these expert games."""

    path: Annotated[str, Field(min_length=1)]
    """The games are read from this SGF file, archive or directory."""
    urls: list[Annotated[str, Field(pattern=r"^https?://")]]
    """More games are downloaded from these URLs."""
    held_out: Annotated[float, Field(gt=0, lt=0.5)]
    """The validation split and the test split each get this fraction of the games."""
    terms: str | None
    """This license text for your games is stored in every dataset and model made from them."""
    keep: GameFilter


class RoundRobinSettings(Settings):
    openings: Count
    """Each pair of players plays this many openings, once from each side."""
    opening_moves: Annotated[int, Field(ge=0, le=10)]
    """An opening consists of this many uniformly random moves."""
    simulations: Count
    """Trained players that search run this many simulations per move."""
    uct_simulations: Count
    """The UCT baseline runs this many simulations per move."""
    alphabeta_depth: Annotated[int, Field(ge=1, le=8)]
    """The alpha-beta baseline searches to this depth, in plies."""


@add_game_sections(lambda _name: RoundRobinSettings)
class TournamentSettings(RoundRobinSettings):
    """The players of each game are rated in a round robin. The top-level settings apply to Go."""

    head_to_head_games: CountOrZero = 0
    """The finished systems play up to this many games a pair, until their Elo differences are within 60."""

    def get_round_robin(self, game_name: str) -> RoundRobinSettings:
        return self if game_name == "go" else getattr(self, game_name)


class ReportSettings(Settings):
    """The report compares the trained systems."""

    sample_games: CountOrZero
    """The report shows this many games for each pair of systems."""
