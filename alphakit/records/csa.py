"""Shogi games in the CSA format. cshogi's reader is not used: some valid positions crash its process."""

import math
import re
from collections.abc import Iterator

from alphakit.games.interface import Position, to_play
from alphakit.games.pieces.game import PieceGame, pack_rows
from alphakit.games.pieces.history import count_occurrences
from alphakit.games.shogi.game import HAND_LETTERS, Shogi
from alphakit.games.shogi.rules import TOTAL_PIECE_COUNTS, can_declare
from alphakit.records.notated import NotatedGame
from alphakit.records.problems import ILLEGAL_MOVE, NOT_TEXT
from alphakit.records.record import Ending, GameRecord
from alphakit.records.replay import iterate_annotated_moves

HEADER_LINES = ("'CSA encoding=UTF-8", "V3.0")  # Version 3.0 added the encoding line and %MAX_MOVES.
PIECE_NAMES = "FU KY KE GI KI KA HI OU TO NY NK NG UM RY".split()  # noqa: SIM905
LETTERS = dict(zip(PIECE_NAMES, Shogi.letters, strict=True))
RESULTS_FOR_MOVER = dict.fromkeys(("TORYO", "TSUMI", "TIME_UP", "ILLEGAL_MOVE"), -1.0) | {"KACHI": 1.0}
RESULTS_FOR_BLACK = dict.fromkeys(("SENNICHITE", "JISHOGI", "HIKIWAKE", "MAX_MOVES"), 0.0)
RESULTS_FOR_BLACK |= {"+ILLEGAL_ACTION": -1.0, "-ILLEGAL_ACTION": 1.0}
_PIECE = "|".join(PIECE_NAMES)
_MOVE = re.compile(f"[+-](00|[1-9][1-9])([1-9][1-9])({_PIECE})")
_DAMAGED_MOVE = re.compile(r"[+-]|\W*[0-9]{4}[A-Za-z]{2}")
_HEADER = re.compile(r"V[0-9]|N[+-]|P[I1-9+-]")
_SUMMARY = re.compile(r"'summary:[^:]*:(.*) (win|lose|draw):(.*) (?:win|lose|draw)")
_JOINED_HEADER = re.compile(  # A file with no final newline, followed by the start of the next file.
    r"^(%[A-Z_+-]+?|[+-][0-9]{4}[A-Z]{2}|'summary:.*:.*:.* (?:win|lose|draw))(?=V[0-9]|N[+-]|P[I1]|'CSA|/)",
    re.MULTILINE,
)
_RANKS = str.maketrans("123456789", Shogi.ranks)

Pieces = dict[str, str]  # Each occupied square, such as "77", and its SFEN letter.


def _get_sfen_letter(sign: str, name: str) -> str:
    return LETTERS[name] if sign == "+" else LETTERS[name].lower()


def _create_initial_pieces() -> Pieces:
    letters = re.sub(r"\d", lambda match: "." * int(match[0]), Shogi.start_text.split()[0].replace("/", ""))
    return {
        f"{9 - index % 9}{index // 9 + 1}": letter for index, letter in enumerate(letters) if letter != "."
    }


def _read_position_line(line: str, pieces: Pieces, hands: list[str]) -> None:
    if line[1] == "I":
        pieces |= _create_initial_pieces()
        for square in re.findall(r"\d\d", line):
            del pieces[square]
    elif line[1] in "+-":
        for square, name in re.findall(r"(\d\d)(\w\w)", line):
            if name == "AL":  # All remaining pieces.
                placed_letters = "".join([*pieces.values(), *hands]).upper()
                for piece_name, letter, count in zip(
                    PIECE_NAMES, HAND_LETTERS, TOTAL_PIECE_COUNTS, strict=False
                ):
                    hands += _get_sfen_letter(line[1], piece_name) * (count - placed_letters.count(letter))
            elif square == "00":
                hands.append(_get_sfen_letter(line[1], name))
            else:
                pieces[square] = _get_sfen_letter(line[1], name)
    else:
        for file, (sign, name) in zip(Shogi.files, re.findall(r"\*|([+-])(\w\w)", line), strict=True):
            pieces |= {file + line[1]: _get_sfen_letter(sign, name)} if name else {}


def _format_sfen(pieces: Pieces, hands: list[str], sign: str) -> str:
    board = pack_rows(
        "".join(pieces.get(f"{file}{rank}", ".") for file in Shogi.files) for rank in range(1, 10)
    )
    return f"{board} {'b' if sign == '+' else 'w'} {''.join(hands) or '-'} 1"


def read_statements(statements: list[str]) -> NotatedGame:
    """Read one game's names, position, moves, comments and ending. Other statements are ignored."""
    game, pieces, hands = NotatedGame(), Pieces(), list[str]()
    mover, has_ended = None, False
    for statement in statements:
        if statement[0] == "'":
            if not statement.startswith(("'CSA encoding", "'summary:")):
                game.comments.append((len(game.moves), statement.lstrip("'*") + "\n"))
            continue
        if statement.startswith(("N+", "N-")):
            name, (black, white) = statement[2:], game.players
            game.players = (name, white) if statement[1] == "+" else (black, name)
        if mover is None and statement[0] in "+-":  # The turn statement or, if that is missing, a move.
            game.start, mover = _format_sfen(pieces, hands, statement[0]), int(statement[0] == "-")
            if len(statement) == 1:
                continue
        if statement[0] == "P" and _HEADER.match(statement):
            _read_position_line(statement, pieces, hands)
        elif _DAMAGED_MOVE.match(statement):
            move = _MOVE.fullmatch(statement)
            if not move or mover is None or statement[0] != "+-"[mover] or has_ended:
                game.problem = "moves after the end of the game" if has_ended else ILLEGAL_MOVE
                break
            origin, target = (square[0] + square[1].translate(_RANKS) for square in move.group(1, 2))
            letter, previous_letter = _get_sfen_letter(statement[0], move[3]), pieces.pop(move[1], None)
            suffix = "" if letter == previous_letter else "+" if letter == f"+{previous_letter}" else "?"
            game.moves.append(f"{LETTERS[move[3]]}*{target}" if move[1] == "00" else origin + target + suffix)
            pieces[move[2]], mover = letter, 1 - mover
        elif statement[0] == "%" and not has_ended:
            keyword, has_ended = statement[1:], True
            game.result = RESULTS_FOR_BLACK.get(
                keyword, RESULTS_FOR_MOVER.get(keyword, math.nan) * (1 - 2 * (mover or 0))
            )
    return game


def _read_game(statements: list[str]) -> NotatedGame:
    try:
        game = read_statements(statements)
    except KeyError, ValueError, IndexError:
        return NotatedGame(problem="not readable as CSA")
    # A game server's summary overrides the ending, which may be a claim that the server rejected.
    for summary in filter(None, map(_SUMMARY.match, statements)):
        is_white_first = f"N-{summary[1]}" in statements and f"N+{summary[1]}" not in statements
        game.result = (
            0.0 if summary[2] == "draw" else 1.0 if (summary[2] == "win") != is_white_first else -1.0
        )
    return game


def _iterate_statements(text: str) -> Iterator[str]:
    """Yield the statements, and the comments that have a line to themselves."""
    for line in map(str.strip, re.split("[\r\n\ufeff]", _JOINED_HEADER.sub(r"\1\n", text))):
        if line.startswith(("N+", "N-", "'")):
            yield line
        elif not line.startswith("$"):
            yield from filter(None, map(str.strip, line.partition("'")[0].split(",")))


def _split_games(text: str) -> Iterator[list[str]]:
    """Yield each game's statements. A game ends at `/`, or where the next header starts."""
    statements: list[str] = []
    has_position = has_turn = False
    for statement in _iterate_statements(text):
        is_header = bool(_HEADER.match(statement))
        restarts_position = has_position and statement.startswith(("V", "PI", "P1"))
        if statement == "/" or (is_header and (has_turn or restarts_position)):
            if has_position or has_turn:
                yield statements
            statements, has_position, has_turn = [], False, False
        statements.append(statement)
        has_position |= is_header and statement[0] == "P"
        has_turn |= statement in ("+", "-") or bool(_MOVE.match(statement))
    if has_position or has_turn:
        yield statements


def read_csa(content: bytes) -> Iterator[NotatedGame]:
    """Yield each game in `content`. The statements are ASCII, so any encoding of names is accepted."""
    if b"\0" in content[:100]:
        yield NotatedGame(problem=NOT_TEXT)
        return
    games = map(_read_game, _split_games(content.decode(errors="surrogateescape")))
    yield next(games, NotatedGame(problem="not readable as CSA"))
    yield from games


def _get_ending_keyword(game: PieceGame, record: GameRecord) -> str:
    position = game.create_position(record.setup, record.first_player, record.moves)
    if math.isnan(record.result):
        return "CHUDAN"
    if record.result == 0:
        is_repetition = count_occurrences(position.history) >= 4
        return (
            "SENNICHITE" if is_repetition else "MAX_MOVES" if record.ending == Ending.MOVE_CAP else "HIKIWAKE"
        )
    if can_declare(position) and record.result == 1 - 2 * to_play(position):
        return "KACHI"
    if count_occurrences(position.history) < 4 and record.result == 2 * to_play(position) - 1:
        return "TORYO"
    return f"{'-' if record.result > 0 else '+'}ILLEGAL_ACTION"


def _get_pieces_by_square(game: PieceGame, position: Position) -> dict[str, str]:
    """Return each occupied square, such as "77", and its piece, such as "+FU"."""
    pieces = game.iterate_pieces(position)
    return {
        f"{9 - column}{row + 1}": "+-"[owner] + PIECE_NAMES[game.letters.index(letter)]
        for row, column, letter, owner in pieces
    }


def _format_position_lines(game: PieceGame, record: GameRecord) -> list[str]:
    if not len(record.setup):
        return ["PI", "+"]
    position = game.create_position(record.setup, record.first_player)
    pieces = _get_pieces_by_square(game, position)
    rows = [
        f"P{rank}" + "".join(pieces.get(f"{file}{rank}", " * ") for file in game.files)
        for rank in range(1, 10)
    ]
    for sign, hand in zip("+-", position.hands.tolist(), strict=True):
        if any(hand):
            rows.append(
                f"P{sign}" + "".join(f"00{PIECE_NAMES[kind]}" * count for kind, count in enumerate(hand))
            )
    return [*rows, "+-"[record.first_player]]


def format_csa(game: PieceGame, record: GameRecord) -> bytes:
    names = (f"N{sign}{' '.join(name.split())}" for sign, name in zip("+-", record.players, strict=True))
    lines = [*HEADER_LINES, *names, *_format_position_lines(game, record)]
    digits = str.maketrans(Shogi.ranks, "123456789")
    for position, action, comment in iterate_annotated_moves(game, record):
        name = game.move_name(position, action).translate(digits)
        origin, letter = (
            ("00", name[0])
            if "*" in name
            else (name[:2], LETTERS[_get_pieces_by_square(game, position)[name[:2]][1:]])
        )
        piece = PIECE_NAMES[game.letters.index(name[4:] + letter)]
        lines += ["+-"[to_play(position)] + origin + name[2:4] + piece, *[f"'*{comment}"] * bool(comment)]
    return "\n".join([*lines, f"%{_get_ending_keyword(game, record)}", ""]).encode()
