"""Find where each game of an SGF file starts and ends, so that a damaged game does not affect the others."""

import bisect
import contextlib
import itertools
import re
from collections.abc import Iterator

from alphakit.core.errors import AlphakitError

MAX_GAME_BYTES = 16 << 20
MAX_NESTING = 10_000  # Some servers open a variation at every move.
MAX_NESTED_HEADERS = 256  # With more headers than this, the game is treated as unclosed.

_ROOT_PROPERTIES = rb"GM|FF|SZ|CA"  # Valid only in a game's first node.
_HEADER_PROPERTIES = _ROOT_PROPERTIES + rb"|PB|PW|RE|KM|HA|EV|DT|GN|AP"


def _compile_header_pattern(names: bytes) -> re.Pattern[bytes]:
    """Match `(` and a node that has one of `names`. SGF quoted in a comment escapes `]`, so never matches."""
    value = (
        rb"\[(?:[^\](]{1,4096}+|\((?!\s*;)){0,64}+"  # A truncated value must not extend over a game's start.
    )
    other_property = rb"[A-Za-z]++\s*+(?:%b\]\s*+)++" % value
    return re.compile(rb"\(\s*+;?\s*+(?:%b){0,64}?(?:%b)%b(?<!\\)\]" % (other_property, names, value))


_ROOT = _compile_header_pattern(_ROOT_PROPERTIES)
_HEADER = _compile_header_pattern(_HEADER_PROPERTIES)
_HEADER_PROPERTY = re.compile(rb"(?<![A-Z])(?:%b)\[" % _HEADER_PROPERTIES)
_PARENTHESIS = re.compile(rb"(?:[^\[()]++|\[(?:[^\\\]]++|\\.)*+\])*+([()])", re.DOTALL)
_GAME_START = re.compile(rb"\(\s*(?:;|(?=[A-Z]{1,2}\[))")
_MOVE = re.compile(rb";\s*[BW]\[[a-z]{2}\]|\(\0;\0")  # Or the start of a game in UTF-16.
_CLOSING_PARENTHESIS = re.compile(rb"\s*\)")
_CHARSET = re.compile(rb"CA\[(?<![A-Z]CA\[)([\w .:-]{1,40})\]")


class DamagedText(bytes):
    """The text of a game whose start or end is missing. It must not be parsed."""


def _convert_to_utf8(text: bytes) -> bytes:
    """Transcode `text` from the charset that its CA property declares.

    In Shift JIS, GBK and Big5, the second byte of a character can equal `]` or a backslash.
    """
    if declared := _CHARSET.search(text):
        with contextlib.suppress(LookupError, UnicodeError):
            decoded = text.decode(declared[1].decode(), errors="replace")
            return decoded.encode() if "CA[" in decoded else text
    return text


class _Collection:
    """A file's content, with the offsets of the headers at which reading can resume after damage."""

    def __init__(self, content: bytes, name: str) -> None:
        offsets = [0, *(match.start() for match in _HEADER.finditer(content)), len(content)]
        parts = [_convert_to_utf8(content[start:end]) for start, end in itertools.pairwise(offsets)]
        self.content, self._name = b"".join(parts), name
        self._header_offsets = list(itertools.accumulate(map(len, parts)))  # The last is len(content).

    def find_next_header(self, offset: int) -> int:
        """Return the offset of the first header after `offset`, or the length of the content."""
        return self._header_offsets[bisect.bisect_right(self._header_offsets, offset)]

    def find_game_end(self, start: int) -> int | None:
        """Return the offset after the `)` that closes the `(` at `start`, or None if the game has none."""
        content, end, depth = self.content, start + 1, 1
        header = first_header = self.find_next_header(start)
        nested_header_count = 0
        while depth:
            if not (parenthesis := _PARENTHESIS.match(content, end, header + 1)):
                return None  # The content ends, or the next header lies inside an unclosed value.
            end, depth = parenthesis.end(), depth + (1 if parenthesis[1] == b"(" else -1)
            if end > header:
                nested_header_count += 1
                if _ROOT.match(content, header) or nested_header_count > MAX_NESTED_HEADERS:
                    return None
                header = self.find_next_header(header)  # Game information is also valid in a variation.
            if depth > MAX_NESTING or end - start > MAX_GAME_BYTES:
                if end > first_header:
                    return None
                nesting, size = f"{MAX_NESTING:,} nested variations", f"{MAX_GAME_BYTES >> 20} MiB"
                limit = nesting if depth > MAX_NESTING else size
                raise AlphakitError(f"{self._name} holds a game over the limit of {limit}")
        return None if self._is_closed_early(start, end) else end

    def _is_closed_early(self, start: int, end: int) -> bool:
        """Return whether the text after `end` continues the game, which a stray `)` has closed."""
        content = self.content
        if _CLOSING_PARENTHESIS.match(content, end) and content.find(b"(", start + 1, end) >= 0:
            return True
        next_start = _GAME_START.search(content, end)
        move = _MOVE.search(content, end, next_start.start() if next_start else len(content))
        return bool(move and b"\0" not in move[0] and not _HEADER_PROPERTY.search(content, end, move.start()))


def split_games(content: bytes, name: str = "the file") -> Iterator[bytes]:
    """Yield the text of each game in `content`, as `DamagedText` if its start or end is missing."""
    collection, offset = _Collection(content, name), 0
    content = collection.content
    while True:
        start = _GAME_START.search(content, offset)
        if move := _MOVE.search(content, offset, start.start() if start else len(content)):
            # These moves have lost their opening parenthesis: `start` may be one of their variations.
            yield DamagedText(content[offset : (offset := collection.find_next_header(move.start()))])
        elif start is None:
            break
        elif end := collection.find_game_end(start.start()):
            yield b"(;" + content[start.end() : (offset := end)]
        else:
            yield DamagedText(content[start.start() : (offset := collection.find_next_header(start.start()))])
    if offset == 0:
        yield DamagedText(content)
