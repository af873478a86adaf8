"""Ingestion from every kind of source, and the dataset files that it writes."""

import dataclasses
import functools
import gzip
import http.server
import json
import shutil
import threading

import h5py
import numpy as np
import pytest

from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.records.dataset import load_games, read_card, save_games
from alphakit.records.go_records import format_sgf
from alphakit.records.ingest import SPLITS, ingest_games

from helpers import play_random_games

GAME = Go(9)
GAME_COUNT = 300


@pytest.fixture
def games_directory(tmp_path):
    """A directory of distinct games, with one game in each file."""
    (tmp_path / "games/nested").mkdir(parents=True)
    for record in play_random_games(9, GAME_COUNT):
        name = f"nested/{record.index}.SGF" if record.index % 2 else f"{record.index}.sgf"
        (tmp_path / "games" / name).write_bytes(format_sgf(GAME, record))
    (tmp_path / "games/notes.txt").write_text("not a game")
    return tmp_path / "games"


@pytest.fixture
def server_url(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as http_server:
        threading.Thread(target=http_server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http_server.server_port}"
        http_server.shutdown()


def ingest_sources(output_directory, *sources):
    """Return the counts, and each split's games up to symmetry."""
    counts = ingest_games(list(map(str, sources)), GAME, output_directory, held_out=0.1)
    splits = [load_games(output_directory / f"{split}.h5") for split in SPLITS]
    return counts, [
        {GAME.compute_canonical_key(record.setup, record.moves) for record in games} for games in splits
    ]


def test_every_kind_of_source_gives_the_same_splits(games_directory, server_url, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    counts, splits = ingest_sources(tmp_path / "out", games_directory)
    assert (counts["games"], counts["positions"]) == (
        GAME_COUNT,
        play_random_games(9, GAME_COUNT).position_count,
    )
    assert min(map(len, splits)) > 10
    collection = tmp_path / "all.sgf.gz"
    collection.write_bytes(
        gzip.compress(b"".join(format_sgf(GAME, record) for record in play_random_games(9, GAME_COUNT)))
    )
    archives = [
        shutil.make_archive(tmp_path / "games", kind, games_directory) for kind in ("zip", "gztar", "xztar")
    ]
    for source in (collection, *archives, f"{server_url}/games.zip"):
        assert ingest_sources(tmp_path / "out", source) == (counts, splits)


def test_a_symmetric_copy_is_a_duplicate_and_no_game_is_in_two_splits(games_directory, tmp_path):
    transformed_records = [
        dataclasses.replace(record, moves=GAME.symmetries[3, record.moves])
        for record in play_random_games(9, GAME_COUNT)
    ]
    (tmp_path / "transformed.sgf").write_bytes(
        b"".join(format_sgf(GAME, record) for record in transformed_records)
    )
    (games_directory / "bad.sgf").write_text("(;SZ[9];B[ee")
    (games_directory / "large.sgf").write_text("(;SZ[19];B[ee])")
    counts, splits = ingest_sources(tmp_path / "out", games_directory, tmp_path / "transformed.sgf")
    assert counts["skipped"] == {"duplicate": GAME_COUNT, "not readable as SGF": 1, "other board size": 1}
    assert sum(map(len, splits)) == len(set.union(*splits)) == GAME_COUNT
    assert ingest_sources(tmp_path / "out", tmp_path / "transformed.sgf")[1] == splits


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.sgf", b"(;SZ[13];B[aa])", r"no usable 9x9 game \(other board size: 1\)"),
        ("a.sgf", b"", "no usable 9x9 game"),
        ("a.zip", b"PK", "cannot read .*a.zip"),
        ("a.tar.gz", gzip.compress(b"x" * 9999, mtime=0)[:30], "cannot read .*a.tar.gz"),
        ("a.rar", b"Rar!", "only zip and tar"),
    ],
)
def test_a_failed_ingestion_reports_the_reason_and_preserves_the_previous_datasets(
    name, content, message, games_directory, tmp_path
):
    ingest_sources(tmp_path / "out", games_directory)
    previous_files = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AlphakitError, match=message):
        ingest_sources(tmp_path / "out", tmp_path / name)
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == previous_files


def test_the_error_for_a_missing_download_names_the_url_and_status(server_url, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with pytest.raises(AlphakitError, match=r"cannot download .*missing\.zip.*404"):
        ingest_sources(tmp_path / "out", f"{server_url}/missing.zip")


def test_games_round_trip_and_are_readable_with_h5py_alone(tmp_path):
    records = list(play_random_games(9, GAME_COUNT)) * 4
    save_games(tmp_path / "games.h5", GAME, records, content="test")
    for stored_record, record in zip(load_games(tmp_path / "games.h5"), records, strict=True):
        np.testing.assert_equal(vars(stored_record), vars(record))
    with h5py.File(tmp_path / "games.h5") as file:
        moves = np.split(file["moves"][:], np.cumsum(file["moves_length"])[:-1])
        assert json.loads(file.attrs["card"])["games"] == len(moves) == len(records)
    assert moves[-1].tolist() == records[-1].moves.tolist()


def test_the_error_for_a_newer_format_names_its_version(tmp_path):
    save_games(tmp_path / "games.h5", GAME, [], format_version=99)
    with pytest.raises(AlphakitError, match="format version 99"):
        read_card(tmp_path / "games.h5")
