"""Chess games as PGN. python-chess parses the moves; only the start, main line and result are read."""

import io
import math
from collections.abc import Iterator
from typing import IO

from alphakit.games.pieces.game import PieceGame
from alphakit.records.notated import NotatedGame, import_optional_module
from alphakit.records.pgn_collection import RESULT, UNREADABLE, PgnText, split_games
from alphakit.records.problems import ILLEGAL_MOVE, MOVE_NUMBER_MISMATCH, NOT_TEXT
from alphakit.records.record import GameRecord
from alphakit.records.replay import iterate_annotated_moves

RESULTS = {"1-0": 1.0, "0-1": -1.0, "1/2-1/2": 0.0}
STANDARD_VARIANT_NAMES = ("", "standard", "chess", "normal", "classical", "from position")
_SAN_CHARACTERS = str.maketrans("♔♕♖♗♘♚♛♜♝♞:o", "KQRBNKQRBNxO", "♙♟P")


def _parse_result(text: str | None) -> float | None:
    match = RESULT.fullmatch(text or "")
    return {"white": 1.0, "black": -1.0, "draw": 0.0}.get(match.lastgroup or "") if match else None


def parse_game(text: PgnText) -> NotatedGame:
    """Convert the main line to UCI, up to the first illegal move or inconsistent move number."""
    chess, fen = import_optional_module("chess", "reading PGN"), text.tags.get("fen")
    if text.problem:
        return NotatedGame(problem=text.problem)
    if text.tags.get("variant", "").lower() not in STANDARD_VARIANT_NAMES:
        return NotatedGame(problem="a variant of chess")
    if not fen and text.tags.get("setup") == "1":
        return NotatedGame(problem="SetUp tag without a FEN tag")
    try:
        board = chess.Board(fen or chess.STARTING_FEN)
    except ValueError:
        return NotatedGame(problem="impossible starting position")
    results = {_parse_result(text.tags.get("result")), _parse_result(text.termination_marker)}
    known_results = [result for result in results if result is not None]
    game = NotatedGame(fen or "startpos", result=known_results[0] if len(known_results) == 1 else math.nan)
    if fen and text.move_numbers:  # The FEN's move number is often a placeholder.
        board.fullmove_number = text.move_numbers.get(0, text.move_numbers.get(1, 2) - 1)
    game.first_move_number, game.comments = board.fullmove_number, text.comments
    game.players = text.tags.get("white", ""), text.tags.get("black", "")
    for index, token in enumerate(text.moves):
        if text.move_numbers.get(index, board.fullmove_number) != board.fullmove_number:
            game.problem = MOVE_NUMBER_MISMATCH
            return game
        san = "-".join(token) if token.startswith("OO") else token.translate(_SAN_CHARACTERS)
        try:
            game.moves.append(board.push_san(san).uci())
        except ValueError:
            game.problem = ILLEGAL_MOVE
            return game
    if len(known_results) > 1:
        game.problem = "the Result tag contradicts the moves' result"
    elif text.termination_marker is None and (
        text.is_unclosed or (known_results and not board.is_game_over())
    ):
        game.problem = "truncated"
    return game


def split_pgn(stream: IO[bytes], name: str) -> Iterator[PgnText]:
    """Yield the text of each game for `parse_game`, in memory that does not grow with the file."""
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    if b"\0" in buffered.peek()[:100]:
        yield PgnText(problem=NOT_TEXT)
        return
    games = split_games(io.TextIOWrapper(buffered, "utf-8-sig", "surrogateescape"), name)
    yield next(games, PgnText(problem=UNREADABLE))
    yield from games


def format_result(result: float) -> str:
    return next((text for text, value in RESULTS.items() if value == result), "*")


def format_pgn(game: PieceGame, record: GameRecord) -> bytes:
    chess, pgn = (import_optional_module(module, "writing PGN") for module in ("chess", "chess.pgn"))
    white, black = (
        " ".join(name.split()).replace("\\", "\\\\").replace('"', '\\"') for name in record.players
    )
    document = pgn.Game()
    document.headers.update(Event="alphakit", White=white, Black=black, Result=format_result(record.result))
    if len(record.setup):
        document.setup(game.write_position(record.setup, record.first_player))
    node = document
    for position, action, comment in iterate_annotated_moves(game, record):
        node = node.add_variation(chess.Move.from_uci(game.move_name(position, action)), comment=comment)
    return f"{document.accept(pgn.StringExporter())}\n\n".encode()
