"""`create_uct_player`: plain UCT as a player of the API."""

from alphakit.api.boards import Board, resolve_game
from alphakit.api.player_loader import PlayerComponents
from alphakit.api.players import Player
from alphakit.core.settings import Count, NonNegative, Settings
from alphakit.search.baselines import DEFAULT_CP, UctPlayer


class UctSettings(Settings):
    simulations: Count
    cp: NonNegative


class _UctComponents(PlayerComponents):
    def assemble_player(self, settings: Settings) -> UctPlayer:
        assert isinstance(settings, UctSettings)
        return UctPlayer(self.game, settings.simulations, settings.cp)


def create_uct_player(game: str | Board, simulations: int = 1000, cp: float = DEFAULT_CP) -> Player:
    """Return a player that has no network: it selects by UCB1 and evaluates by random rollouts.

    Args:
        game: a game's name, or a board whose rules and komi the player uses.
        cp: the exploration constant, for win rates in [0, 1].
    """
    rules = resolve_game(game)
    settings = UctSettings.parse({"simulations": simulations, "cp": cp}, "settings")
    name = UctPlayer(rules, settings.simulations, settings.cp).name
    return Player(_UctComponents(name, rules, {}, {}), settings, {"kind": "uct"})
