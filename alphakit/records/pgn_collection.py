"""Split PGN text into games, each with its tags and the tokens of its main line.

python-chess's reader is not used for this, because it ends a game at a blank line and nowhere else.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from alphakit.core.errors import AlphakitError

MAX_LINE_LENGTH = 16 << 20
MAX_COMMENTS_LENGTH = 1 << 18
MAX_STORED_MOVES = 10_000  # Bounds the memory for one game; above `notated.MAX_MOVES`.
UNREADABLE = "not readable as PGN"
UNIQUE_TAGS = ("event", "site", "date", "round", "white", "black")  # A repeat starts the next game.

_DASH = r" ?[-:\u2010-\u2015\u2212] ?"
_HALF = r"(?:1/2|0[.,]5|[½\udcbd])"  # The last is ½ in Latin-1, decoded with surrogateescape.
RESULT = re.compile(
    rf"(?P<white>1{_DASH}0(?!-0))|(?P<black>0{_DASH}1)|(?P<draw>{_HALF}{_DASH}{_HALF}|1/2|½)|\*"
)
_TOKEN = re.compile(
    rf"""
    (?P<move>(?:[^\W\d_]|[♔-♟])?[a-h]?[1-8]?[-x:]?[a-h][1-8](?:=?[NBRQK]|=[nbrq]|[nbrq]\b)?(?![0-9])
        |[O0o]-[O0o](?:-[O0o])?|OOO?\b|--(?![-+/])|Z0|0000|@@@@|\w?@[a-h][1-8])
    |(?P<result>(?-x:{RESULT.pattern}))
    |(?P<number>(?P<digits>[0-9]{{1,9}})(?!\w)(?P<dots>[.…\s]*))
    |(?P<tag>\[\s*(?P<name>[A-Za-z][\w+\#=:-]*)\s*
        (?:"(?P<value>(?:[^"\\]|\\.)*+|(?:(?!\[\w+\ ").)*?)"\s*\]|(?P<malformed_value>[^\[\]]*)\]?))
    |(?P<ignored>\{{[^{{}}"]*\}}|;.*|^%.*|\$[0-9]+|\[[%\#][^\]]*\])
    |(?P<comment>\{{)
    |(?P<open>\()
    |(?P<close>[)}}])
    |(?P<word>\w+)
    """,
    re.VERBOSE,
)
# A header line inside a comment means that the comment's game was truncated.
_COMMENT_END = re.compile(r'\}|(?=\[(?:Event|Site|White|Black|Result|FEN) "[^"]*"\]\s*(?:$|\[\w+ "))')
_DAMAGED_MOVE = re.compile(r".*[0-9].*|[KQRBN][a-hx]{1,3}|[a-h]x[a-h]?")


@dataclass
class PgnText:
    """The tokens of one game, before its moves are parsed."""

    tags: dict[str, str] = field(default_factory=dict)
    """The tag values, by lower-case tag name."""
    moves: list[str] = field(default_factory=list)
    """The main line's tokens, which may be invalid SAN."""
    move_numbers: dict[int, int] = field(default_factory=dict)
    """The number written before `moves[index]`, by index."""
    comments: list[tuple[int, str]] = field(default_factory=list)
    """As in `NotatedGame`, up to a total of about `MAX_COMMENTS_LENGTH` characters."""
    comments_length: int = 0
    termination_marker: str | None = None
    is_unclosed: bool = False
    """Whether the text ends inside a comment or a variation."""
    problem: str | None = None
    """The reason why the text is not a game, if any."""


def _iterate_tokens(file: IO[str], name: str) -> Iterator[re.Match[str] | str | None]:
    """Yield the tokens outside comments, the text of comments, and None for one that is never closed."""
    in_comment = False
    for line in iter(functools.partial(file.readline, MAX_LINE_LENGTH), ""):
        if len(line) == MAX_LINE_LENGTH:
            raise AlphakitError(f"{name} holds a line over the limit of {MAX_LINE_LENGTH >> 20} MiB")
        offset = 0
        while match := (_COMMENT_END if in_comment else _TOKEN).search(line, offset):
            start, offset = offset, match.end()
            if in_comment:
                in_comment = False
                yield line[start : match.start()] + "\n"
                if not match[0]:
                    yield None
            elif match.lastgroup == "comment":
                in_comment = True
            elif match.lastgroup != "ignored":
                yield match
            elif match[0][0] in "{;":
                yield match[0][1:].removesuffix("}") + "\n"
        if in_comment:
            yield line[offset:].replace("\n", " ")
    if in_comment:
        yield None


def _starts_next_game(game: PgnText, token: re.Match[str], depth: int, is_prose: bool) -> bool:
    if token.lastgroup == "tag":
        name = token["name"].lower()
        has_movetext = bool(game.moves or game.move_numbers or depth)
        return is_prose or has_movetext or (name in UNIQUE_TAGS and name in game.tags)
    if token.lastgroup == "number" and not depth and token["digits"] == "1" and token["dots"].strip() == ".":
        return is_prose or len(game.moves) > 1 or game.move_numbers.get(0, 1) != 1
    return False


def split_games(file: IO[str], name: str) -> Iterator[PgnText]:
    """Yield each game. It ends at its termination marker or where the next starts, never at a blank line."""
    game, depth = PgnText(), 0
    is_prose = True  # Text between games has neither a tag nor a move, and is not yielded.
    for token in _iterate_tokens(file, name):
        if token is None:
            game.is_unclosed = True
            continue
        if isinstance(token, str):
            if not (depth or is_prose) and game.comments_length < MAX_COMMENTS_LENGTH:
                game.comments.append((len(game.moves), token))
                game.comments_length += len(token)
            continue
        kind = token.lastgroup
        if kind != "move" and (game.is_unclosed or _starts_next_game(game, token, depth, is_prose)):
            game.is_unclosed |= depth > 0
            if not is_prose:
                yield game
            game, depth, is_prose = PgnText(), 0, True
        if kind == "tag":
            value = token["value"] or token["malformed_value"] or ""
            game.tags[token["name"].lower()], is_prose = value.strip('" \n'), False
        elif kind == "open":
            depth += not is_prose
        elif depth:
            depth -= token[0] == ")"
        elif kind == "result":
            game.termination_marker = token[0]
            if not is_prose:
                yield game
            game, is_prose = PgnText(), True
        elif len(game.moves) >= MAX_STORED_MOVES:
            continue
        elif kind == "number":
            game.move_numbers[len(game.moves)] = int(token["digits"])
        elif kind == "word" and is_prose:
            game.problem = UNREADABLE  # Applies if this prose mentions a move; a tag or `1.` clears it.
        elif kind != "word" or _DAMAGED_MOVE.fullmatch(token[0]):
            game.moves.append(token[0])
            is_prose &= kind != "move" or token[0] == "--"  # A line of dashes is a separator.
    game.is_unclosed |= depth > 0
    if not is_prose:
        yield game
