"""The engine's side of the Go Text Protocol, version 2."""

import contextlib
import importlib.metadata
import inspect
import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TextIO

import numpy as np

from alphakit.arena.player import Player
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.progress import log
from alphakit.games.go.game import Go, format_margin
from alphakit.games.go.position import MAX_MOVES, GoPosition
from alphakit.games.go.scoring import compute_final_score, is_legal_under_simple_ko
from alphakit.games.interface import NO_SETUP, play, to_play
from alphakit.protocols.clock import Clock
from alphakit.protocols.go_controller import GoController
from alphakit.protocols.gtp_arguments import SYNTAX_ERROR, load_sgf_position, parse_colour, parse_number
from alphakit.protocols.lz_analysis import AnalysisRequest, parse_analysis_request, stream_analysis

STREAMING_COMMANDS = ("lz-analyze", "lz-genmove_analyze")
LEELA_ZERO_VERSION = "0.17.0"  # The release whose analysis commands this engine implements.


class GtpEngine:
    """Each `gtp_` method is a command. It returns the reply, or raises AlphakitError and changes nothing."""

    def __init__(
        self,
        player: Player,
        create_resized_player: Callable[[int], Player] | None,
        seed: int,
        max_simulations: int | None,
        *,
        ponder: bool = False,
    ) -> None:
        """`create_resized_player` takes a board size. It is None for a trained player."""
        self._create_resized_player, self._should_ponder = create_resized_player, ponder
        self._seed, self._max_simulations = seed, max_simulations
        self._komi = player.game.komi
        self._time_settings: tuple[float, float, int] | None = None
        self._has_unlimited_time = False
        self._commands = {name[4:]: getattr(self, name) for name in dir(self) if name.startswith("gtp_")}
        self._set_player(player)
        self.gtp_clear_board()

    def _set_player(self, player: Player) -> None:
        assert isinstance(player.game, Go)
        self._game, self._controller = player.game, GoController(player, self._seed, self._max_simulations)
        self._position = self._controller.position

    def _set_board_size(self, size: int) -> None:
        if size != self._game.size:
            if not (self._create_resized_player and 5 <= size <= 19):
                raise AlphakitError("unacceptable size")
            self._set_player(self._create_resized_player(size))

    def _start_game(self, setup: Array, first_player: int, moves: Iterable[tuple[int, int]] = ()) -> None:
        self._setup, self._first_player = setup, first_player
        self._replay_moves(moves)

    def _replay_moves(self, moves: Iterable[tuple[int, int]]) -> None:
        """Return to the game's setup, and apply each colour and action of `moves`."""
        self._controller.reset_game(self._setup, self._first_player, self._komi)
        self._moves = list[tuple[int, int]]()
        for colour, action in moves:
            self._apply_move(colour, action)

    def _prevent_game_end(self, max_pass_count: int) -> None:
        """Reset the pass count and the move cap, because the GTP controller decides when a game is over."""
        board = self._position.board
        board.passes = min(board.passes, max_pass_count)
        board.remaining_moves = min(self._game.max_moves, MAX_MOVES - self._position.move_count)

    def _set_player_to_move(self, colour: int) -> None:
        if to_play(self._position) != colour:
            self._controller.apply_action(self._game.pass_action)
            self._controller.clear_tree()
            self._prevent_game_end(0)

    def _clone_position(self, colour: int) -> GoPosition:
        """Return a copy of the position with `colour` to move."""
        position: GoPosition = self._game.clone_position(self._position)
        if to_play(position) != colour:
            play(position, self._game.pass_action)
        return position

    def _apply_move(self, colour: int, action: int) -> None:
        self._set_player_to_move(colour)
        self._controller.apply_action(action)
        self._moves.append((colour, action))
        self._prevent_game_end(1)

    def _check_move_limit(self) -> None:
        if self._position.move_count >= MAX_MOVES - 2:
            raise AlphakitError(f"games are limited to {MAX_MOVES} moves")

    def _reset_clocks(self) -> None:
        self._clocks = [Clock(*self._time_settings) if self._time_settings else None for _ in range(2)]

    def _set_handicap(self, setup: Array) -> str:
        if self._moves or len(self._setup):
            raise AlphakitError("board not empty")
        self._start_game(setup, 1)
        return " ".join(map(self._game.format_vertex, setup))

    def _log_komi_mismatch(self) -> None:
        if not self._controller.has_valid_values:
            log(
                f"this player was trained with komi {self._game.komi:g}, so with komi {self._komi:g} "
                "it never resigns, and its win rates come from playouts"
            )

    def gtp_protocol_version(self) -> str:
        return "2"

    def gtp_name(self) -> str:
        return f"alphakit {self._controller.player.name}"

    def gtp_version(self) -> str:
        """Lizzie reads the second number as Leela Zero's minor version, and requires at least 15."""
        return f"{LEELA_ZERO_VERSION}+alphakit-{importlib.metadata.version('alphakit')}"

    def gtp_known_command(self, name: str) -> str:
        return str(name in (*self._commands, *STREAMING_COMMANDS)).lower()

    def gtp_list_commands(self) -> str:
        return "\n".join([*self._commands, *STREAMING_COMMANDS])

    def gtp_quit(self) -> None:
        pass

    def gtp_boardsize(self, text: str) -> None:
        self._set_board_size(parse_number(text))
        self.gtp_clear_board()

    def gtp_clear_board(self) -> None:
        self._start_game(NO_SETUP, 0)
        self._reset_clocks()

    def gtp_komi(self, text: str) -> None:
        self._komi = min(parse_number(text, float, -1e6), 1e6)
        self._replay_moves(self._moves)
        self._log_komi_mismatch()

    def gtp_loadsgf(self, first_token: str, *other_tokens: str) -> None:
        """The arguments are a path, which may contain spaces, and an optional move number."""
        tokens = [first_token, *other_tokens]
        has_move_number = other_tokens and re.fullmatch("-?[0-9]+", tokens[-1])
        move_number = parse_number(tokens.pop(), minimum=1) if has_move_number else None
        position = load_sgf_position(Path(" ".join(tokens)), move_number)
        self._set_board_size(position.size)
        self._komi = self._komi if position.komi is None else position.komi
        self._start_game(position.setup, position.first_player, position.moves)
        self._reset_clocks()
        self._log_komi_mismatch()

    def gtp_fixed_handicap(self, text: str) -> str:
        return self._set_handicap(self._game.get_handicap_setup(parse_number(text)))

    def gtp_place_free_handicap(self, text: str) -> str:
        """Use the fixed handicap points. The protocol permits fewer stones than were requested."""
        stone_count = parse_number(text)
        if stone_count >= self._game.area:
            raise AlphakitError("invalid number of stones")
        return self._set_handicap(
            self._game.get_handicap_setup(min(stone_count, self._game.max_handicap_stones))
        )

    def gtp_set_free_handicap(self, *vertices: str) -> None:
        stones = set(map(self._game.parse_action, vertices))
        if not 2 <= len(stones) == len(vertices) < self._game.area or self._game.pass_action in stones:
            raise AlphakitError("bad vertex list")
        self._set_handicap(np.array(sorted(stones), np.int16))

    def gtp_play(self, colour_text: str, vertex: str) -> None:
        colour, action = parse_colour(colour_text), self._game.parse_action(vertex)
        self._check_move_limit()
        if not is_legal_under_simple_ko(self._game, self._clone_position(colour), action):
            raise AlphakitError("illegal move")
        self._apply_move(colour, action)

    def gtp_genmove(self, colour_text: str) -> str:
        colour = parse_colour(colour_text)
        self._check_move_limit()
        self._set_player_to_move(colour)
        return self._commit_action(colour, self._controller.select_action(self._clocks[colour]))

    def _commit_action(self, colour: int, action: int | None) -> str:
        """Apply the player's `action`, which is None for a resignation, and return it as GTP writes it."""
        if action is None:
            self._replay_moves(self._moves)
            return "resign"
        self._apply_move(colour, action)
        return self._game.format_vertex(action)

    def gtp_undo(self) -> None:
        if not self._moves:
            raise AlphakitError("cannot undo")
        self._replay_moves(self._moves[:-1])

    def gtp_time_settings(self, main_text: str, period_text: str, stones_text: str) -> None:
        main_seconds, period_seconds = parse_number(main_text, float), parse_number(period_text, float)
        period_moves = parse_number(stones_text)
        self._has_unlimited_time = period_moves == 0 if period_seconds else main_seconds == 0
        settings = (main_seconds, period_seconds, period_moves if period_seconds else 0)
        self._time_settings = None if self._has_unlimited_time else settings
        self._reset_clocks()

    def gtp_time_left(self, colour_text: str, seconds_text: str, stones_text: str) -> None:
        colour, seconds = parse_colour(colour_text), parse_number(seconds_text, float, -math.inf)
        remaining_moves = parse_number(stones_text)
        if not self._has_unlimited_time:
            clock = self._clocks[colour] = self._clocks[colour] or Clock(seconds)
            clock.remaining_seconds, clock.remaining_moves = seconds, remaining_moves

    def gtp_final_score(self) -> str:
        """Use area scoring. A handicap gives White no compensation (Silver et al. 2016, Evaluation)."""
        return format_margin(compute_final_score(self._game, self._position).margin)

    def gtp_final_status_list(self, status: str) -> str:
        if status not in ("alive", "dead", "seki"):
            raise AlphakitError(SYNTAX_ERROR)
        stones = getattr(compute_final_score(self._game, self._position), status)
        return " ".join(map(self._game.format_vertex, stones))

    def gtp_showboard(self) -> str:
        return "\n" + self._game.format_diagram(self._position)

    def _run_command(self, name: str, arguments: list[str]) -> str:
        if name not in self._commands:
            raise AlphakitError("unknown command")
        try:
            inspect.signature(self._commands[name]).bind(*arguments)
        except TypeError:
            raise AlphakitError(SYNTAX_ERROR) from None
        return self._commands[name](*arguments) or ""

    def _validate_analysis_request(self, name: str, request: AnalysisRequest) -> None:
        if name == "lz-analyze" and not self._controller.has_tree:
            raise AlphakitError("this player has no search tree")
        self._check_move_limit()
        if request.restriction:
            if not self._controller.has_search:
                raise AlphakitError("this player has no search to restrict")
            legal_actions = self._game.get_legal_actions(self._clone_position(request.colour))
            if not request.restriction.filter_actions(legal_actions):
                raise AlphakitError("allow and avoid exclude every legal move")

    def _start_streaming_reply(
        self, name: str, arguments: list[str], header: str, output: TextIO, reply: contextlib.ExitStack
    ) -> None:
        """Write `header` and the reply to one of STREAMING_COMMANDS, which ends when `reply` is closed."""
        controller = self._controller
        request = parse_analysis_request(self._game, to_play(self._position), arguments)
        self._validate_analysis_request(name, request)
        print(header, file=output, flush=True)
        reply.callback(print, file=output, flush=True)
        if name == "lz-analyze" and request.colour != to_play(self._position):
            reply.callback(self._replay_moves, self._moves)
        self._set_player_to_move(request.colour)
        if name == "lz-analyze":
            reply.enter_context(controller.restrict_moves(request.restriction))
            reply.enter_context(stream_analysis(controller, request, output))
            reply.callback(controller.stop_background_search)
            controller.start_background_search()
            return
        with controller.restrict_moves(request.restriction), stream_analysis(controller, request, output):
            action = controller.select_action(self._clocks[request.colour])
        print(f"play {self._commit_action(request.colour, action)}", file=output)
        reply.close()

    def serve_commands(self, lines: Iterable[str], output: TextIO) -> None:
        """Reply to commands until `quit` or the end of `lines`. Any line ends a running `lz-analyze`."""
        is_opponent_turn = False
        with contextlib.ExitStack() as cleanup, contextlib.ExitStack() as streaming_reply:
            cleanup.callback(lambda: self._controller.stop_background_search())
            for line in lines:
                streaming_reply.close()
                tokens = re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", "", line).partition("#")[0].split()
                if not tokens:
                    continue
                self._controller.stop_background_search()
                command_id = tokens.pop(0) if tokens[0].isdecimal() else ""
                name, *arguments = tokens or [""]
                try:
                    if name in STREAMING_COMMANDS:
                        self._start_streaming_reply(
                            name, arguments, f"={command_id} ", output, streaming_reply
                        )
                    else:
                        reply = self._run_command(name, arguments)
                        print(f"={command_id} {reply}", end="\n\n", file=output, flush=True)
                except AlphakitError as error:
                    print(f"?{command_id} {error}", end="\n\n", file=output, flush=True)
                if name == "quit":
                    return
                is_opponent_turn = "genmove" in name or (is_opponent_turn and name == "time_left")
                if self._should_ponder and is_opponent_turn:
                    self._controller.start_pondering()
