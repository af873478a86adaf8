"""Datasets on a full disk, after a kill, and under limits on memory and open files."""

import contextlib
import re
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import alphakit
from alphago_zero.planes import GO_PLANES
from alphago_zero.replay_buffer import ReplayBuffer
from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.records import transaction
from alphakit.records.dataset import load_games, read_card, save_games
from alphakit.records.formats import save_records
from alphakit.records.ingest import SPLITS, ingest_games

from helpers import play_random_games

resource = pytest.importorskip("resource")
GAME = Go(9)


@contextlib.contextmanager
def limit_resource(kind, limit):
    previous_limits = resource.getrlimit(kind)
    resource.setrlimit(kind, (limit, previous_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, previous_limits)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def ingest_again(tmp_path):
    """Ingest 10 games into `out`, and return a function that replaces them with 60."""
    records = list(play_random_games(9, 60))
    save_records(tmp_path / "old.sgf", GAME, records[:10])
    save_records(tmp_path / "new.sgf", GAME, records)
    ingest_games([str(tmp_path / "old.sgf")], GAME, tmp_path / "out", 0.1)
    return lambda: ingest_games([str(tmp_path / "new.sgf")], GAME, tmp_path / "out", 0.1)


def test_a_write_that_fails_at_any_size_replaces_no_split(ingest_again, tmp_path):
    old_files = read_files(tmp_path / "out")
    ingest_again()
    largest_size = (tmp_path / "out/train.h5").stat().st_size
    for name, content in old_files.items():
        (tmp_path / "out" / name).write_bytes(content)
    for limit in np.linspace(100, largest_size - 1, 12, dtype=int).tolist():
        with (
            pytest.raises(AlphakitError, match=r"cannot write .*\.h5: File too large"),
            limit_resource(resource.RLIMIT_FSIZE, limit),
        ):
            ingest_again()
        assert read_files(tmp_path / "out") == old_files


@pytest.mark.parametrize("moved_count", range(3))
def test_a_reader_completes_an_interrupted_transaction(moved_count, ingest_again, tmp_path, monkeypatch):
    moved_paths, replace = [], Path.replace

    def replace_until_interrupt(path, target):
        if path.parent.name == transaction.COMMITTED_NAME:
            if len(moved_paths) == moved_count:
                raise KeyboardInterrupt
            moved_paths.append(path)
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_until_interrupt)
        ingest_again()
    cards = [read_card(tmp_path / "out" / f"{split}.h5") for split in SPLITS]
    assert [sum(card["splits"].values()) for card in cards] == [60] * 3
    assert len(read_files(tmp_path / "out")) == 3


def test_files_staged_by_a_killed_writer_are_removed(ingest_again, tmp_path):
    save_games(tmp_path / "out" / f"{transaction.STAGING_PREFIX}0" / "test.h5", GAME, [])
    ingest_again()
    assert len(read_files(tmp_path / "out")) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_DATA counts mappings only on Linux")
def test_a_dataset_larger_than_the_memory_limit_opens(tmp_path):
    save_games(path := tmp_path / "games.h5", GAME, list(play_random_games(9, 60)))
    with h5py.File(path, "r+") as file:
        del file["visit_counts"]
        file.create_dataset("visit_counts", (1 << 30,), "<i4")[-1] = 7  # 4 GiB, in a sparse file.
    used_bytes = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
    with limit_resource(resource.RLIMIT_DATA, used_bytes + (1 << 30)):
        assert load_games(path, random_access=True).columns["visit_counts"][-1] == 7


def test_more_datasets_than_file_descriptors_open_at_once(tmp_path):
    save_games(tmp_path / "0.h5", GAME, [play_random_games(9, 60)[0]])
    for index in range(1, 50):
        (tmp_path / f"{index}.h5").hardlink_to(tmp_path / "0.h5")
    replay_buffer = ReplayBuffer(50, GO_PLANES, 8)
    with limit_resource(resource.RLIMIT_NOFILE, len(list(Path("/dev/fd").iterdir())) + 20):
        assert len(list(alphakit.open_dataset(tmp_path))) == 50
        for path in tmp_path.iterdir():
            replay_buffer.add_games(load_games(path, random_access=True))
        assert len(replay_buffer.encode(replay_buffer.sample_examples(np.random.default_rng(0), 64))[0]) == 64
