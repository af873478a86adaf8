"""Read the main line of SGF games. sgfmill parses the text, and `go_records.py` checks legality.

Player names and comments are not decoded, so their content never causes a game to be rejected.
"""

import collections
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from sgfmill import sgf_grammar

from alphakit.core import hardware
from alphakit.core.shutdown import create_worker_pool
from alphakit.records.problems import NOT_TEXT
from alphakit.records.sgf_collection import DamagedText, split_games

__all__ = ["SgfGame", "parse_files", "read_game", "split_games"]

GAMES_PER_TASK = 128

Properties = dict[str, list[bytes]]

_VALUE = re.compile(rb"\[((?:[^\\\]]++|\\.)*+)\]", re.DOTALL)
# The end of a value whose own `]` is missing or escaped, so that it extends over a property that is read.
_ABSORBED_PROPERTY = re.compile(rb"(?:(?:;|\\\])\s*[BW]|(?<![A-Za-z])(?:A[BWE]|SZ|KM|RE|HA|GM))\[[^\[\]]*\Z")
# Maps a letter of either case to its index, and any other byte to a value beyond every board.
_COORDINATES = bytes((bytes([byte]).lower()[0] - ord("a")) % 256 for byte in range(256))
_WINNER = re.compile(r"(b|w|black|white)\s*(?:\+|wins\b|won\b|$)")


@dataclass
class SgfGame:
    """A parsed game. Actions are numbered from the top left, as in `alphakit.games.go.position`."""

    size: int | None = None
    komi: float | None = None
    handicap: int = 0
    winner: str | None = None
    ranks: tuple[str, str] = ("", "")
    date: str = ""
    setup: dict[int, int] = field(default_factory=dict)  # Maps the action of each setup stone to its player.
    moves: list[int] = field(default_factory=list)
    players: list[int] = field(default_factory=list)  # The player of each move.
    problem: str | None = None
    """The reason why the game, or its remainder after `moves`, is unusable."""


def _read_text(nodes: list[Properties], name: str) -> str:
    """Return the first value of property `name` in lower case, or an empty string if it is absent."""
    value = next((node[name][0] for node in nodes if name in node), b"")
    return value.decode(errors="replace").strip().lower()


def _read_komi(nodes: list[Properties]) -> float | None:
    try:
        komi = float(_read_text(nodes, "KM").replace(",", "."))
    except ValueError:
        return None
    if abs(komi) >= 100 and any(b"foxwq" in value for value in nodes[0].get("AP", [])):
        komi /= 100  # Fox writes hundredths, and under Chinese rules counts stones, worth 2 points.
        komi *= 2 if komi % 0.5 else 1
    return komi if math.isfinite(komi) and abs(komi) < 1000 else None


def _parse_winner(result: str) -> str | None:
    if result in ("0", "draw", "jigo"):
        return "draw"
    return match[1][0].upper() if (match := _WINNER.match(result)) else None


def _read_winner(nodes: list[Properties]) -> str | None:
    """Return the winner that RE names, or None if repeated values contradict each other."""
    values = next((node["RE"] for node in nodes if "RE" in node), [])
    winners = [_parse_winner(value.decode(errors="replace").strip().lower()) for value in values]
    return winners[0] if len(set(winners) - {None}) == 1 else None


def _parse_action(value: bytes, size: int) -> int:
    if len(value) != 2:
        value = b"".join(value.split())
    if value in (b"", b"tt"):
        return size * size
    column, row = value.translate(_COORDINATES)
    if row >= size or column >= size:
        raise ValueError(value)
    return row * size + column


def _apply_setup(game: SgfGame, node: Properties, size: int) -> None:
    for name, player in (("AE", None), ("AB", 0), ("AW", 1)):
        for value in node.get(name, []):
            corners = [divmod(_parse_action(corner, size), size) for corner in value.split(b":")]
            (top, bottom), (left, right) = map(sorted, zip(corners[0], corners[-1], strict=True))
            for row in range(top, min(bottom + 1, size)):
                for action in range(row * size + left, row * size + right + 1):
                    game.setup.pop(action, None)
                    game.setup |= {} if player is None else {action: player}


def _read_moves(game: SgfGame, nodes: list[Properties], size: int) -> None:
    for node in nodes:
        if "AB" in node or "AW" in node or "AE" in node:
            if game.moves:
                game.problem = "setup after the first move"
                return
            _apply_setup(game, node, size)
        for name in node:
            if not name and "B" not in node and "W" not in node and node is not nodes[0]:
                game.problem = "lower-case property name"  # sgfmill reads `b[cc]` as a nameless property.
                return
            if name == "B" or name == "W":
                if len(node[name]) > 1 and len(set(node[name])) > 1:
                    game.problem = "several moves in one node"
                    return
                game.moves.append(_parse_action(node[name][0], size))
                game.players.append(int(name == "W"))


def _has_unclosed_value(text: bytes) -> bool:
    if b"\\]" not in text and text.count(b"[") == text.count(b"]"):
        return False
    return any(b"[" in value and _ABSORBED_PROPERTY.search(value) for value in _VALUE.findall(text))


def _describe_damage(text: bytes) -> str:
    if b"\0" in text[:100].rstrip(b"\0"):
        return NOT_TEXT
    if (
        re.search(rb"[\x81-\xfe]\\\]|[\x81-\xfe]\][\x81-\xfe\]]", text)
        and text.decode(errors="ignore").encode() != text
    ):
        return "not UTF-8, and no CA property names the charset"
    return "not readable as SGF"


def read_game(text: bytes) -> SgfGame:
    """Parse one game from `split_games`. An error is reported in `problem` and is never raised."""
    if isinstance(text, DamagedText) or _has_unclosed_value(text):
        return SgfGame(problem=_describe_damage(text))
    try:
        tree = sgf_grammar.parse_sgf_game(text)
    except ValueError:
        return SgfGame(problem=_describe_damage(text))
    nodes = list(sgf_grammar.main_sequence_iter(tree))
    if _read_text(nodes[:1], "GM") not in ("", "1"):
        return SgfGame(problem="not a game of Go")
    game = SgfGame(komi=_read_komi(nodes), winner=_read_winner(nodes))
    game.ranks = (_read_text(nodes[:1], "BR"), _read_text(nodes[:1], "WR"))
    game.date = _read_text(nodes[:1], "DT")
    if re.fullmatch(r"[0-9]{1,3}", handicap := _read_text(nodes, "HA")) and int(handicap) > 1:
        game.handicap = int(handicap)
    size_match = re.fullmatch(r"([0-9]{1,2})(\s*[:x]\s*\1)?", _read_text(nodes, "SZ") or "19")
    game.size = int(size_match[1]) if size_match else None
    if game.size is None or not 5 <= game.size <= 19:
        game.problem = "unsupported board"
        return game
    try:
        _read_moves(game, nodes, game.size)
    except ValueError:
        game.problem = "point off the board"
    if game.handicap and not game.setup and game.players[:1] == [1]:
        # Programs place a fixed handicap on different points, and it may have been placed freely.
        game.moves, game.players, game.problem = [], [], "handicap (HA) without its stones (AB)"
    return game


def read_games(texts: list[bytes]) -> list[SgfGame]:
    return [read_game(text) for text in texts]


def parse_files(files: Iterable[tuple[str, bytes]], skip_count: int = 0) -> Iterator[SgfGame]:
    """Yield the games of the (name, content) pairs in order, omitting the first `skip_count`.

    With more than one thread, worker processes parse a bounded number of tasks in advance.
    """
    texts = itertools.islice(
        (text for name, content in files for text in split_games(content, name)), skip_count, None
    )
    tasks = iter(lambda: list(itertools.islice(texts, GAMES_PER_TASK)), [])
    worker_count = hardware.get_thread_count()
    for task in itertools.islice(tasks, 1 if worker_count > 1 else None):  # Small inputs need no workers.
        yield from read_games(task)
    with create_worker_pool(worker_count) as pool:
        pending: collections.deque[Future[list[SgfGame]]] = collections.deque()
        for task in tasks:
            pending.append(pool.submit(read_games, task))
            if len(pending) > 4 * worker_count:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
