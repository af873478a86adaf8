"""A 7z or rar archive in a directory or in another archive is counted as skipped."""

import zipfile

import pytest

from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.records.ingest import UsableGames
from alphakit.records.sources import Sources


def test_unsupported_archives_are_counted_and_the_other_files_are_read(tmp_path, capsys):
    for name in ("a.7z", "b.RAR", "._a.7z", "c.sgf", "notes.txt"):
        (tmp_path / name).write_bytes(name.encode())
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.writestr("inner.rar", b"Rar!")
        archive.writestr("e.sgf", b"e.sgf")
    sources = Sources([str(tmp_path)], [".sgf"])
    assert [content for _, content in sources] == [b"c.sgf", b"e.sgf"]
    assert sources.skipped == {"7z or rar archive": 3}
    assert f"skipping {tmp_path / 'a.7z'}" in capsys.readouterr().err


def test_ingestion_reports_unsupported_archives_among_the_skipped_games(tmp_path):
    (tmp_path / "games.7z").write_bytes(b"7z")
    with pytest.raises(AlphakitError, match=r"no usable .* game \(7z or rar archive: 1\)"):
        list(UsableGames([str(tmp_path)], Go(9)))
