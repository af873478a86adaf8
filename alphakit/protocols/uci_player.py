"""An external UCI or USI engine as a player in the arena."""

import re
from collections.abc import Mapping

import numpy as np

from alphakit.arena.player import RESIGNATION_VALUE, BatchAgent, GameBatch, Player, PolicyOutput
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.games.interface import Game, play
from alphakit.protocols.dialects import DIALECTS
from alphakit.protocols.process import EngineProcess

LIMITS = ("movetime", "nodes", "depth")
DEFAULT_LIMIT = {"movetime": "100"}


def _normalize_option_name(name: str) -> str:
    return name.lower().replace("_", " ")


class UciPlayer(Player):
    """Each thread starts one engine process. `settings` holds its options and the `LIMITS` of each search."""

    def __init__(self, name: str, game: Game, command: str, settings: Mapping[str, str]) -> None:
        super().__init__(name, game)
        self.command, self.dialect = command, DIALECTS[game.name]
        self.options = {key: value for key, value in settings.items() if key not in LIMITS}
        limits = {key: value for key, value in settings.items() if key in LIMITS} or DEFAULT_LIMIT
        if not all(re.fullmatch("[1-9][0-9]{0,11}", value) for value in limits.values()):
            raise AlphakitError(f"{name}: {', '.join(limits)} must be a positive integer")
        arguments = (
            f"{self.dialect.move_time_arguments if key == 'movetime' else key} {value}"
            for key, value in limits.items()
        )
        self.go_command = f"go {' '.join(arguments)}"

    def get_max_slot_count(self) -> int:
        return 1

    def create_agent(self, games: GameBatch) -> BatchAgent:
        return _UciAgent(self, games)


class _UciAgent(BatchAgent):
    def __init__(self, player: UciPlayer, games: GameBatch) -> None:
        super().__init__(games)
        self._player, self._game, self._protocol = player, games.game, player.dialect.name
        self._engine = EngineProcess(self._protocol.upper(), player.command)
        try:
            self._set_options(self._send_command(self._protocol, f"{self._protocol}ok"))
        except BaseException:
            self.close()
            raise

    def _send_command(self, command: str, final_keyword: str) -> list[str]:
        """Send `command`, and return the reply's lines up to the one that starts with `final_keyword`."""
        self._engine.write_command(command)
        lines = [self._engine.read_line()]
        while lines[-1].split()[:1] != [final_keyword]:
            lines.append(self._engine.read_line())
        return lines

    def _set_options(self, handshake_lines: list[str]) -> None:
        """Validate and send the options. An engine would silently ignore an unknown name or a bad value."""
        matches = (re.match(r"option name (.+?) type (\w+)(.*)", line) for line in handshake_lines)
        declared_options = {
            _normalize_option_name(option[1]): option.groups() for option in matches if option
        }
        for key, value in self._player.options.items():
            if _normalize_option_name(key) not in declared_options:
                valid_names = ", ".join([*LIMITS, *(name for name, *_ in declared_options.values())])
                raise self._engine.create_error(f"has no option {key!r}; it takes {valid_names}")
            name, option_type, constraints = declared_options[_normalize_option_name(key)]
            if option_type == "check" and (value := value.lower()) not in ("true", "false"):
                raise self._engine.create_error(f"takes true or false for {name}")
            choices = [choice.strip() for choice in constraints.split(" var ")[1:]]
            if option_type == "combo" and value.lower() not in map(str.lower, choices):
                raise self._engine.create_error(f"takes one of {', '.join(choices)} for {name}")
            bounds = re.search(r" min (-?\d+) max (-?\d+)", constraints)
            if bounds and not (
                re.fullmatch(r"-?[0-9]{1,18}", value) and int(bounds[1]) <= int(value) <= int(bounds[2])
            ):
                raise self._engine.create_error(
                    f"takes an integer from {bounds[1]} to {bounds[2]} for {name}"
                )
            self._engine.write_command(f"setoption name {name} value {value}")

    def reset_slot(self, slot: int) -> None:
        # The batch's position already includes an observed move, so moves are named from this copy.
        self._position = self._game.create_start_position()
        self._move_names: list[str] = []
        self._send_command("isready", "readyok")
        self._engine.write_command(f"{self._protocol}newgame")

    def select_actions(self, slots: Array) -> PolicyOutput:
        self._engine.write_command(
            "position startpos" + " moves " * bool(self._move_names) + " ".join(self._move_names)
        )
        move = [*self._send_command(self._player.go_command, "bestmove")[-1].split(), ""][1]
        if move == "resign":
            return PolicyOutput(np.zeros(1, np.int64), np.array([RESIGNATION_VALUE]))
        try:
            return PolicyOutput(np.array([self._game.parse_move(self._position, move)]), np.zeros(1))
        except AlphakitError:
            raise self._engine.create_error(
                f"played the illegal move {move!r} at ply {len(self._move_names) + 1}"
            ) from None

    def observe_actions(self, slots: Array, actions: Array) -> None:
        for action in actions.tolist():
            self._move_names.append(self._game.move_name(self._position, action))
            play(self._position, action)

    def close(self) -> None:
        self._engine.close()
