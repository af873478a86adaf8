"""A common interface for reading and writing the record formats of each game."""

import io
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from alphakit.core.errors import AlphakitError
from alphakit.core.files import write_atomically
from alphakit.games.catalogue import EntryLookup, GameEntry
from alphakit.games.go.game import Go
from alphakit.games.interface import NO_SETUP, Game
from alphakit.games.pieces.game import PieceGame
from alphakit.records.csa import format_csa, read_csa
from alphakit.records.filters import GameFilter
from alphakit.records.go_records import check_game, format_sgf
from alphakit.records.kif import read_kif
from alphakit.records.notated import NotatedGame, check_notated
from alphakit.records.pgn import format_pgn, parse_game, split_pgn
from alphakit.records.record import CheckedGame, GameRecord
from alphakit.records.sgf import parse_files
from alphakit.records.sources import ARCHIVE_SUFFIXES, CODECS, UNSUPPORTED_ARCHIVE_SUFFIXES, get_record_suffix

Files = Iterable[tuple[str, bytes | IO[bytes]]]
"""The name and the content of each file."""


class Formats(NamedTuple):
    """The record formats of one game."""

    title: str
    suffixes: tuple[str, ...]
    """The extensions of the files that can be read. The first is the one that is written."""
    write: Callable[[Any, GameRecord], bytes]
    game_separator: bytes = b""


def _reject_game(name: str, _entry: GameEntry) -> Formats:
    raise AlphakitError(f"{name} has no record format; only these games have one: {', '.join(FORMATS)}")


FORMATS = EntryLookup(_reject_game)
FORMATS |= {
    "go": Formats("SGF", (".sgf", ".sgfs", ".mgt"), format_sgf),
    "chess": Formats("PGN", (".pgn",), format_pgn),
    "shogi": Formats("KIF or CSA", (".csa", ".kif", ".kifu"), format_csa, b"/\n"),
}


def detect_game_name(name: str) -> str | None:
    """Return the game whose records have the extension of the file `name`, or None."""
    return next(
        (game for game, formats in FORMATS.items() if get_record_suffix(name) in formats.suffixes), None
    )


def read_contents(files: Files) -> Iterator[tuple[str, bytes]]:
    return ((name, content if isinstance(content, bytes) else content.read()) for name, content in files)


def read_notated_games(game: PieceGame, files: Files, skip_count: int) -> Iterator[NotatedGame]:
    if game.name == "chess":
        texts = (
            text
            for name, content in files
            for text in split_pgn(io.BytesIO(content) if isinstance(content, bytes) else content, name)
        )
        return map(parse_game, itertools.islice(texts, skip_count, None))
    games = (
        notated
        for name, content in read_contents(files)
        for notated in (read_kif if get_record_suffix(name).startswith(".kif") else read_csa)(content)
    )
    return itertools.islice(games, skip_count, None)


def _format_winner(game: Game, result: float) -> str | None:
    return None if math.isnan(result) else game.sides[result < 0][0] if result else "draw"


def describe_games(
    game: Game, files: Files, skip_count: int = 0
) -> Iterator[tuple[CheckedGame, dict[str, Any]]]:
    """Yield each game in `files` with its header fields. Go games may have any board size."""
    if isinstance(game, PieceGame):
        for notated in read_notated_games(game, files, skip_count):
            yield (
                check_notated(game, notated),
                {"start": notated.start, "winner": _format_winner(game, notated.result)},
            )
        return
    for parsed in parse_files(read_contents(files), skip_count):
        yield (
            check_game(parsed),
            {"size": parsed.size, "komi": parsed.komi, "handicap": parsed.handicap, "winner": parsed.winner},
        )


def read_records(
    game: Game, files: Files, skip: int = 0, game_filter: GameFilter | None = None
) -> Iterator[CheckedGame]:
    """Yield the legal prefix of each game in `files` under the rules of `game`, after the first `skip`."""
    if not isinstance(game, Go):
        yield from (checked for checked, _ in describe_games(game, files, skip))
        return
    for parsed in parse_files(read_contents(files), skip):
        rejection_reason = (
            "other board size"
            if parsed.size != game.size
            else game_filter and game_filter.get_rejection_reason(parsed)
        )
        yield (
            CheckedGame(None, 0, rejection_reason) if rejection_reason and parsed.size else check_game(parsed)
        )


def _check_output_name(game: Game, path: Path) -> None:
    expected_suffix, suffix = FORMATS[game.name].suffixes[0], get_record_suffix(path.name)
    if path.name.lower().endswith(ARCHIVE_SUFFIXES + UNSUPPORTED_ARCHIVE_SUFFIXES):
        raise AlphakitError(
            f"cannot write the archive {path.name}: "
            f"use {expected_suffix}, optionally followed by one of {', '.join(CODECS)}"
        )
    if detect_game_name(path.name) not in (None, game.name) or suffix.startswith(".kif"):
        raise AlphakitError(f"{game.name} games are written as {expected_suffix}, not {suffix}")


def require_writable(game: Game, path: Path) -> None:
    """Raise if `save_records` would reject `path` or lacks a package, before any game is played."""
    _check_output_name(game, path)
    serialize_records(game, [GameRecord(NO_SETUP)])


def save_records(path: Path, game: Game, records: Sequence[GameRecord]) -> None:
    """Write `records` to `path` atomically, compressed if its suffix is one of `CODECS`."""
    _check_output_name(game, path)
    content, codec = serialize_records(game, records), CODECS.get(path.suffix.lower())
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(codec.compress(content) if codec else content)


def serialize_records(game: Game, records: Sequence[GameRecord]) -> bytes:
    """Return `records` serialized in the output format of `game`."""
    formats = FORMATS[game.name]
    return formats.game_separator.join(formats.write(game, record) for record in records)
