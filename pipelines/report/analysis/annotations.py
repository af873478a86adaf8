"""Read one game with the parts of its record that training ignores: names, comments and move numbers."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from sgfmill import sgf_grammar

from alphakit.games.go.game import Go
from alphakit.games.interface import Game
from alphakit.games.pieces.game import PieceGame
from alphakit.records import formats, sgf
from alphakit.records.go_records import check_game
from alphakit.records.notated import NotatedGame, check_notated
from alphakit.records.record import CheckedGame


@dataclass(frozen=True)
class Annotations:
    players: tuple[str, str]
    """The names of players 0 and 1, which may be empty."""
    comments: dict[int, str]
    """By the number of the file's moves that precede the comment."""
    first_move_number: int = 1
    inserted_plies: frozenset[int] = frozenset()
    """The indices of the passes that the reader inserted between two moves of one side."""


def _decode_text(content: bytes) -> str:
    return content.decode(errors="replace").strip()


def _replace_surrogates(text: str) -> str:
    return _decode_text(text.encode(errors="surrogateescape"))


def _join_comments(fragments: Iterable[tuple[int, str]]) -> dict[int, str]:
    groups = itertools.groupby(fragments, key=lambda fragment: fragment[0])
    return {count: _replace_surrogates("".join(text for _, text in group)) for count, group in groups}


def _read_sgf_annotations(text: bytes, parsed: sgf.SgfGame) -> Annotations:
    nodes = list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(text)))
    move_counts = itertools.accumulate(("B" in node) + ("W" in node) for node in nodes)
    comments = _join_comments(
        (count, _decode_text(sgf_grammar.text_value(value)) + "\n")
        for count, node in zip(move_counts, nodes, strict=True)
        for value in (*node.get("GC", ()), *node.get("C", ()))
    )
    black, white = (
        _decode_text(sgf_grammar.simpletext_value(next((node[key][0] for node in nodes if key in node), b"")))
        for key in ("PB", "PW")
    )
    sides = parsed.players
    repeats = [index for index in range(1, len(sides)) if sides[index] == sides[index - 1]]
    inserted_plies = frozenset(index + count for count, index in enumerate(repeats))
    return Annotations((black, white), comments, inserted_plies=inserted_plies)


def _get_notated_annotations(game: PieceGame, notated: NotatedGame) -> Annotations:
    names, comments = list(map(_replace_surrogates, notated.players)), _join_comments(notated.comments)
    if game.name == "chess":  # PGN escapes tag values, writes ? for no name, and has commands in comments.
        names = ["" if name == "?" else re.sub(r'\\(["\\])', r"\1", name) for name in names]
        comments = {count: re.sub(r"\[%[^][]*\]", "", text).strip() for count, text in comments.items()}
    return Annotations((names[0], names[1]), comments, notated.first_move_number)


def read_annotated_game(
    game: Game, files: formats.Files, skip_count: int
) -> tuple[CheckedGame, Annotations] | None:
    """Return the game that follows the first `skip_count` games of `files`, or None if there is none."""
    if isinstance(game, PieceGame):
        if (notated := next(formats.read_notated_games(game, files, skip_count), None)) is None:
            return None
        return check_notated(game, notated), _get_notated_annotations(game, notated)
    assert isinstance(game, Go)
    texts = (
        text for name, content in formats.read_contents(files) for text in sgf.split_games(content, name)
    )
    if (text := next(itertools.islice(texts, skip_count, None), None)) is None:
        return None
    parsed = sgf.read_game(text)
    checked = (
        check_game(parsed) if parsed.size in (None, game.size) else CheckedGame(None, 0, "other board size")
    )
    return checked, _read_sgf_annotations(text, parsed) if checked.record else Annotations(("", ""), {})
