"""The engine's side of UCI and USI. A worker thread searches while the main thread reads commands."""

import importlib.metadata
import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TextIO

from alphakit.arena.player import Player, SearchInfo, StopCondition, convert_value_to_score
from alphakit.core.errors import AlphakitError
from alphakit.games.interface import is_over, outcome, play, to_play
from alphakit.games.pieces.game import PieceGame
from alphakit.protocols.clock import Clock
from alphakit.protocols.dialects import DIALECTS
from alphakit.protocols.move_restriction import MoveRestriction, MoveRule
from alphakit.protocols.search_controller import UNLIMITED_SIMULATIONS, SearchController, SearchResult
from alphakit.protocols.uci_options import (
    HASH,
    MOVE_OVERHEAD,
    MULTI_PV,
    THREADS,
    SpinOption,
    format_options,
    parse_option,
)
from alphakit.protocols.uci_request import SearchRequest, parse_search_request

MAX_MOVES = 10_000
INFO_INTERVAL_SECONDS = 0.5
DEPTH_CHECK_INTERVAL_SECONDS = 0.005
HANDSHAKE_TIMEOUT_SECONDS = 5.0  # Controllers wait about 10 s, and the first compilation can take longer.
QUIT_TIMEOUT_SECONDS = 1.0  # A short search that a script follows with `quit` still finishes.
MOVE_TIME_MARGIN_SECONDS = 0.01
DEPTH_SEARCH_SIMULATIONS = 1 << 20  # A tree search may never reach the requested `depth`, and must still end.


class UciEngine:
    """A command that fails gets the reply `info string error: ...`. Every `go` gets a `bestmove`."""

    def __init__(
        self,
        player: Player,
        seed: int,
        max_simulations: int | None,
        output: TextIO,
        create_threaded_player: Callable[[int], Player] | None = None,
    ) -> None:
        """`create_threaded_player` takes the value of `Threads`. Without it, the search uses one thread."""
        self._dialect = DIALECTS[player.game.name]
        assert isinstance(player.game, PieceGame)
        self._game, self._name = player.game, player.name
        self._seed, self._max_simulations = seed, max_simulations
        self._create_threaded_player = create_threaded_player
        self._options: dict[SpinOption, int] = {}
        self._output, self._output_lock = output, threading.Lock()
        self._executor = ThreadPoolExecutor(1)
        self._controller_future = self._executor.submit(self._create_controller, player)
        self._active_search: tuple[SearchRequest, Future[None]] | None = None
        self._start_text, self._move_names = "startpos", list[str]()
        self._actions: list[int] = []
        self._has_position = True

    def _create_controller(self, player: Player) -> SearchController:
        game = self._game  # The next two calls load the kernels and tables that `position` needs.
        game.read_position(game.start_text)
        game.parse_move(game.start, game.move_name(game.start, game.get_legal_actions(game.start)[0]))
        return SearchController(player, self._seed, self._max_simulations)

    @property
    def _controller(self) -> SearchController:
        return self._controller_future.result()

    def _get_option(self, option: SpinOption) -> int:
        return self._options.get(option, option.default)

    def _write_line(self, line: str) -> None:
        with self._output_lock:
            print(line, file=self._output, flush=True)

    def _write_handshake(self) -> None:
        wait([self._controller_future], HANDSHAKE_TIMEOUT_SECONDS)
        version = importlib.metadata.version("alphakit")
        self._write_line(f"id name alphakit {version} {' '.join(self._name.split())}")
        self._write_line("id author the alphakit authors")
        for line in format_options(self._dialect):
            self._write_line(line)
        self._write_line(f"{self._dialect.name}ok")

    def _set_option(self, tokens: list[str]) -> None:
        if not (setting := parse_option(self._dialect, tokens)):
            return
        option, value = setting
        if option == THREADS and value != self._get_option(THREADS) and self._create_threaded_player:
            self._controller_future = self._executor.submit(
                self._create_controller, self._create_threaded_player(value)
            )
        self._options[option] = value
        if HASH in self._options:
            self._controller.limit_tree_size(self._options[HASH])
        self._controller.set_variation_count(self._get_option(MULTI_PV))
        self._controller.reset_game(*self._game.read_position(self._start_text))
        for action in self._actions:
            self._controller.apply_action(action)

    def _set_position(self, tokens: list[str]) -> None:
        self._has_position = False
        moves_index = tokens.index("moves") if "moves" in tokens else len(tokens)
        move_names, keyword = tokens[moves_index + 1 :], self._dialect.position_keyword
        if tokens[:moves_index] != ["startpos"] and tokens[:1] != [keyword]:
            raise AlphakitError(f"position must be followed by startpos, or by {keyword} and a position")
        if len(move_names) > MAX_MOVES:
            raise AlphakitError(f"games are limited to {MAX_MOVES} moves")
        start_text = " ".join(tokens[tokens[0] == keyword : moves_index])
        setup, first_player = self._game.read_position(start_text)
        is_continuation = (
            start_text == self._start_text
            and self._move_names == move_names[: len(self._move_names)] != move_names
        )
        actions = self._actions.copy() if is_continuation else []
        applied_count = len(actions)
        position = self._game.create_position(setup, first_player, actions)
        for name in move_names[applied_count:]:
            actions.append(self._game.parse_move(position, name))
            play(position, actions[-1])
        if not is_continuation:
            self._controller.reset_game(setup, first_player)
        for action in actions[applied_count:]:
            self._controller.apply_action(action)
        self._start_text, self._move_names, self._actions = start_text, move_names, actions
        self._has_position = True

    def _format_score(self, variation: SearchInfo) -> str:
        position = self._game.clone_position(self._controller.position)
        play(position, variation.line[0])
        if not self._game.get_legal_actions(position) and outcome(position) < 0:
            return "mate 1"
        return f"cp {round(100 * convert_value_to_score(variation.value))}"

    def _write_info_lines(self, request: SearchRequest, variations: list[SearchInfo]) -> None:
        milliseconds = round(1000 * (time.monotonic() - request.start_time))
        for rank, variation in enumerate(variations, 1):
            rank_field = f" multipv {rank}" if self._get_option(MULTI_PV) > 1 else ""
            move_names = self._game.format_actions(self._controller.position, variation.line)
            self._write_line(
                f"info depth {variation.depth}{rank_field} score {self._format_score(variation)} "
                f"nodes {variation.nodes} time {milliseconds} pv {' '.join(move_names)}"
            )

    def _create_restriction(self, move_names: list[str]) -> MoveRestriction | None:
        """Return the restriction for `searchmoves`. Illegal moves are skipped, as Stockfish skips them."""
        actions, illegal_names = set[int](), []
        for name in move_names:
            try:
                actions.add(self._game.parse_move(self._controller.position, name))
            except AlphakitError:
                illegal_names.append(name)
        if illegal_names and not actions:
            raise AlphakitError(f"searchmoves lists no legal move: {' '.join(illegal_names):.80}")
        if illegal_names:
            self._write_line(f"info string searchmoves skips illegal moves: {' '.join(illegal_names):.80}")
        return MoveRestriction([MoveRule(True, frozenset(actions))]) if actions else None

    def _run_search(self, request: SearchRequest) -> SearchResult:
        controller, limits = self._controller, request.limits
        next_info_time, next_depth_check_time = request.start_time + INFO_INTERVAL_SECONDS, request.start_time
        deadline, overhead_seconds = math.inf, self._get_option(MOVE_OVERHEAD) / 1000

        def search_until(
            stop: StopCondition, simulation_count: int | None, clock: Clock | None = None
        ) -> SearchResult:
            result = controller.search_until(stop, simulation_count, clock)
            if controller.is_tree_full():
                self._write_line(
                    "info string the search stopped because its tree is full; Hash sets the size"
                )
            return result

        def report_progress() -> None:
            nonlocal next_info_time
            if time.monotonic() >= next_info_time and (variations := controller.get_variations()):
                self._write_info_lines(request, variations)
                next_info_time = time.monotonic() + INFO_INTERVAL_SECONDS

        def is_released() -> bool:
            report_progress()
            return request.release_event.is_set()

        def should_stop() -> bool:
            nonlocal next_depth_check_time
            report_progress()
            if "depth" in limits and time.monotonic() >= next_depth_check_time:
                next_depth_check_time = time.monotonic() + DEPTH_CHECK_INTERVAL_SECONDS
                if (info := controller.get_search_info()) and info.depth >= limits["depth"]:
                    return True
            return request.stop_event.is_set() or time.monotonic() >= deadline

        if request.is_infinite or request.is_ponder:
            action, _ = search_until(is_released, UNLIMITED_SIMULATIONS)
            request.release_event.wait()
            if request.stop_event.is_set():
                return SearchResult(action, should_resign=False)
        if "movetime" in limits:
            start_time = time.monotonic() if request.is_ponder else request.start_time
            deadline = start_time + limits["movetime"] / 1000 - MOVE_TIME_MARGIN_SECONDS - overhead_seconds
        colour_letter = self._dialect.colour_letters[to_play(controller.position)]
        clock = request.create_clock(colour_letter, overhead_seconds)
        if "nodes" in limits:
            if not clock and "movetime" not in limits:
                controller.reserve_simulations(limits["nodes"])
            return search_until(should_stop, max(limits["nodes"], 1), clock)
        if clock or "movetime" in limits:
            return search_until(should_stop, controller.max_simulations, clock)
        if "depth" not in limits:
            return search_until(should_stop, None)
        result = search_until(should_stop, self._max_simulations or DEPTH_SEARCH_SIMULATIONS)
        if (info := controller.get_search_info()) and info.depth < limits["depth"]:
            self._write_line(f"info string the search ended at depth {info.depth}, not {limits['depth']}")
        return result

    def _compute_best_move(self, request: SearchRequest) -> str:
        """Search, and return the arguments of `bestmove`."""
        if not self._has_position:
            raise AlphakitError("there is no position to search, because the last position command failed")
        if request.error:
            raise AlphakitError(request.error)
        position = self._controller.position
        self._game.disable_draw_rules(position)
        if is_over(position):
            return "win" if outcome(position) > 0 else self._dialect.no_move
        with self._controller.restrict_moves(self._create_restriction(request.search_moves)):
            action, should_resign = self._run_search(request)
            variations = self._controller.get_variations() or [SearchInfo(1, 0.0, [action])]
        self._write_info_lines(request, variations)
        if should_resign and self._dialect.no_move == "resign":
            return "resign"
        best_line = variations[0].line
        ponder_actions = best_line[1:2] if best_line[0] == action else []
        return " ponder ".join(self._game.format_actions(position, [action, *ponder_actions]))

    def _write_best_move(self, request: SearchRequest) -> None:
        try:
            reply = self._compute_best_move(request)
        except (AlphakitError, MemoryError) as error:
            self._write_line(f"info string error: {str(error) or 'out of memory'}")
            reply = self._dialect.null_move
        if request.is_infinite or request.is_ponder:
            request.release_event.wait()
        self._write_line(f"bestmove {reply}")

    def _start_search(self, tokens: list[str]) -> None:
        if self._dialect.name == "usi" and tokens[:1] == ["mate"]:
            self._write_line("checkmate notimplemented")
            return
        request = parse_search_request(tokens)
        self._active_search = request, self._executor.submit(self._write_best_move, request)

    def _finish_search(self, timeout_seconds: float | None) -> None:
        """Wait up to `timeout_seconds` for a search that has a limit, and then stop any active search."""
        if self._active_search is not None:
            (request, future), self._active_search = self._active_search, None
            if not request.is_infinite and (request.release_event.is_set() or not request.is_ponder):
                wait([future], timeout_seconds)
            request.stop_event.set()
            request.release_event.set()
            future.result()

    def _run_command(self, command: str, tokens: list[str]) -> None:
        handlers = {"position": self._set_position, "go": self._start_search, "setoption": self._set_option}
        if command == self._dialect.name:
            self._write_handshake()
        elif command == "isready":
            self._controller_future.result()
            self._write_line("readyok")
        elif command in ("stop", "gameover"):
            self._finish_search(0)
        elif command == "ponderhit":
            if self._active_search and self._active_search[0].is_ponder:
                self._active_search[0].release_event.set()
        elif command == f"{self._dialect.name}newgame":
            self._run_command("position", ["startpos"])
        elif command in handlers:
            self._finish_search(None)
            handlers[command](tokens)
        elif command not in ("debug", "register"):
            raise AlphakitError(f"unknown command {command!r:.40}")

    def serve_commands(self, lines: Iterable[str]) -> None:
        """Reply to commands until `quit` or the end of `lines`."""
        try:
            for command, *tokens in filter(None, map(str.split, lines)):
                if command == "quit":
                    self._finish_search(QUIT_TIMEOUT_SECONDS)
                    return
                try:
                    self._run_command(command, tokens)
                except AlphakitError as error:
                    self._write_line(f"info string error: {error}")
            self._finish_search(None)
            self._controller_future.result()
        finally:
            self._finish_search(0)
