"""The `play` command: a game between the user and a player, in the terminal."""

import contextlib
import math
import textwrap
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from alphakit.arena.adjudication import compute_result
from alphakit.arena.player import Candidate, Player
from alphakit.core.errors import AlphakitError
from alphakit.games.chess.game import Chess
from alphakit.games.chess.san import find_san_actions, format_san
from alphakit.games.go.game import Go, format_margin
from alphakit.games.go.scoring import AdjudicatedGo, compute_final_score
from alphakit.games.interface import NO_SETUP, is_over, to_play
from alphakit.protocols.go_controller import GoController
from alphakit.protocols.search_controller import SearchController
from alphakit.records.record import Ending, GameRecord
from pipelines.commands.record_file import RecordFile

USER_NAME = "Human"
HINT_MOVE_COUNT = 3
LINE_WIDTH = 79
MOVE_EXAMPLES = {
    "go": "C3 or pass",
    "chess": "e4, Nf3, O-O, exd8=Q or e2e4",
    "shogi": "7g7f, 8h2b+ or P*5e",
}
COMMAND_HELP = """\
  hint    Show the move that your opponent would play in your position.
  moves   List the legal moves.
  undo    Take back your last move and the reply to it.
  resign  End the game as a loss.
  quit    Leave the game unfinished. Ctrl-C and the end of input do the same.
  help    Show this text.
A win rate is the estimate of your opponent's search. A draw counts as half."""


def _format_win_rate(value: float) -> str:
    return f"{(value + 1) / 2:.0%}"


class TerminalGame:
    def __init__(
        self,
        player: Player,
        user_side: int,
        seed: int,
        output: TextIO,
        handicap: int | None = None,
        record_file: RecordFile | None = None,
    ) -> None:
        """`user_side` is 0 or 1. With a `handicap`, Black has that many stones and White moves first."""
        self._game = game = player.game
        self._user_side, self._output, self._record_file = user_side, output, record_file
        self._setup, self._first_player = NO_SETUP, 0
        if handicap is not None:
            if not isinstance(game, Go):
                raise AlphakitError(f"--handicap is for Go, not {game.name}")
            if not game.max_handicap_stones:
                raise AlphakitError(
                    f"--handicap is not available on {game.title}, which has no handicap points"
                )
            if not 2 <= handicap <= game.max_handicap_stones:
                raise AlphakitError(
                    f"--handicap must be from 2 to {game.max_handicap_stones} on {game.title}"
                )
            self._setup, self._first_player = game.get_handicap_setup(handicap), 1
        self._scoring_rules = AdjudicatedGo(game.size, game.komi) if isinstance(game, Go) else game
        self._controller = (GoController if isinstance(game, Go) else SearchController)(player, seed, None)
        self._position = self._controller.position
        self._actions: list[int] = []
        self._ending, self._result = Ending.RECORDED, math.nan  # The result is for player 0.
        self._replay_actions()

    def _write_text(self, text: str, end: str = "\n") -> None:
        print(text, end=end, file=self._output, flush=True)

    def _write_diagram(self) -> None:
        self._write_text(f"\n{self._game.format_diagram(self._position)}\n")

    def _format_history(self) -> str:
        start = self._game.create_position(self._setup, self._first_player)
        return " ".join(self._game.format_actions(start, self._actions))

    def _format_move(self, action: int) -> str:
        if isinstance(self._game, Chess):
            return format_san(self._game, self._position, action)
        return self._game.move_name(self._position, action)

    def _format_move_prompt(self) -> str:
        game = self._game
        example = MOVE_EXAMPLES.get(game.name) or game.move_name(
            game.start, game.get_legal_actions(game.start)[0]
        )
        return f"Type a move such as {example}"

    def _parse_move(self, text: str) -> int:
        if isinstance(self._game, Chess):
            actions = find_san_actions(self._game, self._position, text)
        else:
            legal_actions = self._game.get_legal_actions(self._position)
            actions = [
                action for action in legal_actions if self._format_move(action).lower() == text.lower()
            ]
        if not actions:
            raise AlphakitError(f"{text!r:.40} is not a legal move. Type moves to list them, or help.")
        if len(actions) > 1:
            alternatives = " or ".join(sorted(map(self._format_move, actions)))
            raise AlphakitError(f"{text!r:.40} is ambiguous. Type {alternatives}.")
        return actions[0]

    def _replay_actions(self) -> None:
        self._controller.reset_game(self._setup, self._first_player, self._game.komi)
        for action in self._actions:
            self._controller.apply_action(action)

    def _save_record(self) -> None:
        if self._record_file:
            opponent_name = self._controller.player.name
            record = GameRecord(
                np.array(self._actions, np.int16),
                self._setup,
                self._first_player,
                self._game.komi,
                self._result,
                self._ending,
                players=(opponent_name, USER_NAME) if self._user_side else (USER_NAME, opponent_name),
            )
            self._record_file.save_record(self._scoring_rules, record)

    def _save_progress(self) -> None:
        """Save the record. A failure does not end the game, because a later attempt may succeed."""
        try:
            self._save_record()
        except (AlphakitError, OSError) as error:
            self._write_text(f"The game could not be saved: {error}.")

    def _apply_action(self, action: int) -> None:
        self._actions.append(action)
        self._controller.apply_action(action)
        self._save_progress()

    def _undo_user_move(self) -> None:
        if len(self._actions) < 2:
            raise AlphakitError("There is no move of yours to take back.")
        del self._actions[-2:]
        self._replay_actions()
        self._save_progress()

    def _resign_side(self, side: int) -> None:
        self._ending, self._result = Ending.RESIGNATION, 2.0 * side - 1

    def _get_valued_candidates(self) -> dict[int, Candidate]:
        """Return the visited root moves by action, best first; none if the komi invalidates them."""
        candidates = self._controller.get_candidates() if self._controller.has_valid_values else []
        return {candidate.line[0]: candidate for candidate in candidates if candidate.value is not None}

    def _write_hint(self) -> None:
        action, candidates = self._controller.select_action(None), self._get_valued_candidates()
        if action is None:  # The player would resign, so its most visited move is shown.
            action = self._controller.get_candidates()[0].line[0]
        self._write_text(f"{self._controller.player.name} would play {self._format_move(action)}.")
        for candidate in list(candidates.values())[:HINT_MOVE_COUNT]:
            self._write_text(
                f"  {self._format_move(candidate.line[0]):7} visits {candidate.visits:<6} "
                f"your win rate {_format_win_rate(candidate.value or 0.0)}"
            )

    def _run_user_turn(self, lines: Iterator[str]) -> bool:
        """Read `lines` until one changes the position or ends the game. Return whether the game continues."""
        self._write_diagram()
        while True:
            self._write_text("Your move: ", end="")
            if (line := next(lines, None)) is None:
                self._write_text("")
                return False
            try:
                match line.strip().lower():
                    case "":
                        pass
                    case "help" | "?":
                        self._write_text(f"{self._format_move_prompt()}, or a command:\n{COMMAND_HELP}")
                    case "hint":
                        self._write_hint()
                    case "moves":
                        names = sorted(map(self._format_move, self._game.get_legal_actions(self._position)))
                        self._write_text(textwrap.fill(" ".join(names), LINE_WIDTH, break_on_hyphens=False))
                    case "quit" | "exit":
                        return False
                    case "resign":
                        self._resign_side(self._user_side)
                        self._write_text("You resign.")
                        return False
                    case "undo":
                        self._undo_user_move()
                        return True
                    case _:
                        self._apply_action(self._parse_move(line.strip()))
                        return True
            except AlphakitError as error:
                self._write_text(str(error))

    def _run_opponent_turn(self) -> bool:
        """Play the opponent's move. Return whether the game continues."""
        name = self._controller.player.name
        if (action := self._controller.select_action(None)) is None:
            self._resign_side(1 - self._user_side)
            self._write_text(f"{name} resigns. You win.")
            return False
        text = f"{name} plays {self._format_move(action)}."
        if candidate := self._get_valued_candidates().get(action):
            text += f" Your win rate is {_format_win_rate(-(candidate.value or 0.0))}."
        self._apply_action(action)
        self._write_text(text)
        return True

    def _score_game(self) -> None:
        """Set and write the result of a game that the rules have ended."""
        self._result = compute_result(self._scoring_rules, self._position)
        self._ending = Ending.MOVE_CAP if len(self._actions) == self._game.max_moves else Ending.RULES
        user_result, details = self._result * (1 - 2 * self._user_side), ""
        if isinstance(self._game, Go):
            score = compute_final_score(self._game, self._position)
            dead_stones = " ".join(map(self._game.format_vertex, score.dead))
            details = f" ({format_margin(score.margin)}{dead_stones and '; dead stones: '}{dead_stones})"
        self._write_diagram()
        summary = "You win" if user_result > 0 else "You lose" if user_result else "The game is drawn"
        self._write_text(f"{summary}{details}.")

    def _close_record(self) -> None:
        """Save the final record, and report its path."""
        if not self._record_file:
            return
        path = self._record_file.path
        try:
            self._save_record()
        except (AlphakitError, OSError) as error:
            raise AlphakitError(
                f"cannot save {path}: {error}; the moves were {self._format_history()}"
            ) from None
        with contextlib.suppress(OSError):  # The terminal may have been closed.
            self._write_text(
                f"The game is saved in {path}." if self._actions else f"There is no move to save in {path}."
            )

    def play_game(self, lines: Iterator[str]) -> None:
        """Play one game, reading the user's moves and commands from `lines`."""
        game = self._game
        self._write_text(f"You are {game.sides[self._user_side]} against {self._controller.player.name}.")
        if isinstance(game, Go):
            self._write_text(f"Black is X and White is O. The komi is {game.komi:g}.")
        elif game.name in MOVE_EXAMPLES:
            self._write_text(f"{game.sides[0]}'s pieces are in capital letters.")
        self._write_text(f"{self._format_move_prompt()}. Type help to list the commands.")
        try:
            while not is_over(self._position):
                is_user_turn = to_play(self._position) == self._user_side
                if not (self._run_user_turn(lines) if is_user_turn else self._run_opponent_turn()):
                    return
            self._score_game()
        except KeyboardInterrupt:
            self._write_text("")
            raise
        finally:
            self._close_record()
