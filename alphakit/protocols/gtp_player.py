"""An external GTP engine as a player in the arena."""

import contextlib

import numpy as np

from alphakit.arena.adjudication import ExternalGoPlayer
from alphakit.arena.player import RESIGNATION_VALUE, BatchAgent, GameBatch, PolicyOutput
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.games.go.scoring import is_legal_under_simple_ko
from alphakit.games.interface import to_play
from alphakit.protocols.process import REPLY_TIMEOUT_SECONDS, EngineProcess

COLOUR_NAMES = ("black", "white")


class GtpClient(EngineProcess):
    def __init__(self, command: str, timeout_seconds: float = REPLY_TIMEOUT_SECONDS) -> None:
        super().__init__("GTP", command, timeout_seconds)

    def send_command(self, command: str) -> str:
        """Return the engine's reply; raise AlphakitError on a failure reply, a timeout or an exit."""
        self.write_command(command)
        while not (first_line := self.read_line()).startswith(("=", "?")):
            pass
        reply = "\n".join([first_line[1:], *iter(self.read_line, "")]).strip()
        if first_line.startswith("?"):
            raise self.create_error(f"rejected {command!r}: {reply}")
        return reply


class GtpPlayer(ExternalGoPlayer):
    """Each thread starts one engine process, which plays one game at a time."""

    def __init__(self, command: str, game: Go) -> None:
        super().__init__(f"gtp:{command}", game)
        self.command = command

    def get_max_slot_count(self) -> int:
        return 1

    def create_agent(self, games: GameBatch) -> BatchAgent:
        return _GtpAgent(GtpClient(self.command), games)


class _GtpAgent(BatchAgent):
    def __init__(self, engine: GtpClient, games: GameBatch) -> None:
        super().__init__(games)
        assert isinstance(games.game, Go)
        self._engine, self._game, self._position = engine, games.game, games.positions[0]
        self._engine_made_last_move = False

    def reset_slot(self, slot: int) -> None:
        self._engine_made_last_move = False
        for command in (f"boardsize {self._game.board_shape[0]}", "clear_board", f"komi {self._game.komi}"):
            self._engine.send_command(command)

    def select_actions(self, slots: Array) -> PolicyOutput:
        reply = self._engine.send_command(f"genmove {COLOUR_NAMES[to_play(self._position)]}")
        if reply.lower() == "resign":
            return PolicyOutput(np.zeros(1, np.int64), np.array([RESIGNATION_VALUE]))
        with contextlib.suppress(AlphakitError):
            action = self._game.parse_action(reply)
            if is_legal_under_simple_ko(self._game, self._position, action):
                self._engine_made_last_move = True
                return PolicyOutput(np.array([action]), np.zeros(1))
        raise self._engine.create_error(f"played the illegal move {reply!r}")

    def observe_actions(self, slots: Array, actions: Array) -> None:
        if len(slots) and not self._engine_made_last_move:
            vertex = self._game.move_name(self._position, actions[0])
            self._engine.send_command(f"play {COLOUR_NAMES[1 - to_play(self._position)]} {vertex}")
        self._engine_made_last_move = False

    def close(self) -> None:
        self._engine.close()
