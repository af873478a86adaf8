"""The dataset format: one HDF5 file of contiguous columns, which are read by memory mapping."""

import contextlib
import io
import json
import mmap
import os
import sys
import tempfile
from collections.abc import Buffer, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.files import create_format_header, validate_format_header, write_atomically
from alphakit.games.catalogue import load_game
from alphakit.games.interface import Game
from alphakit.records.record import POLICY_COLUMNS, SEQUENCES, VISIT_COLUMNS, GameColumns, GameRecord
from alphakit.records.transaction import finish_commit

FORMAT, VERSION = "alphakit games", 1
MAX_BUFFERED_GAMES = 1024
COPY_CHUNK_ROWS = 1 << 20
LARGE_COLUMNS = VISIT_COLUMNS[1:] + POLICY_COLUMNS[1:]  # These may exceed memory, so read-ahead is disabled.


class _DeferredErrorFile(io.FileIO):
    """A file that stores a write error instead of raising it, because HDF5 crashes after a failed write."""

    error: BaseException | None = None

    def write(self, data: Buffer) -> int:
        remaining = memoryview(data).cast("B")
        size = len(remaining)
        try:
            while remaining and self.error is None:
                remaining = remaining[super().write(remaining) :]
        except BaseException as error:
            self.error = error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            super().truncate(size)
        except BaseException as error:
            self.error = self.error or error
        return size or 0


@contextlib.contextmanager
def _create_hdf5(path: Path) -> Iterator[h5py.File]:
    """Yield a new file that becomes `path` once it is complete. A write error is raised after it closes."""
    with write_atomically(path) as temporary_path, _DeferredErrorFile(temporary_path, "w+") as raw_file:
        with h5py.File(raw_file, "w", alignment_interval=8) as file:
            yield file
        if raw_file.error:
            raise raw_file.error


class GamesWriter:
    """Writes any number of games in bounded memory. The file is created when the `with` block exits."""

    def __init__(self, path: Path, game: Game, spool_directory: Path | None = None, **metadata: Any) -> None:
        """Configure the writer.

        Args:
            path: The dataset file to create.
            game: The rules of the games.
            spool_directory: Where the columns are spooled, so that writing can be resumed. None uses
                temporary files.
            metadata: Additional entries for the dataset's card.
        """
        self.card = create_format_header(FORMAT, VERSION) | {"game": game.get_config()} | metadata
        self.game_count = self.position_count = 0
        self._path, self._game, self._spool_directory = path, game, spool_directory
        self._buffer: list[GameRecord] = []
        self._empty_columns = GameColumns.from_records(game, []).columns
        self._spools: dict[str, IO[bytes]] = {}
        self._open_files = contextlib.ExitStack()

    @contextlib.contextmanager
    def _convert_write_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise AlphakitError(f"cannot write {self._path}: {error.strerror or error}") from None

    def __enter__(self) -> GamesWriter:
        for directory in filter(None, (self._path.parent, self._spool_directory)):
            directory.mkdir(parents=True, exist_ok=True)
        for name in self._empty_columns:
            if self._spool_directory:
                (self._spool_directory / name).touch()
            file = (
                (self._spool_directory / name).open("rb+")
                if self._spool_directory
                else tempfile.TemporaryFile(dir=self._path.parent)
            )
            self._spools[name] = self._open_files.enter_context(file)
        return self

    def state_dict(self) -> dict[str, Any]:
        """Flush all added games to disk, and return the state from which `load_state_dict` resumes."""
        self._flush_buffer()
        with self._convert_write_errors():
            for spool in self._spools.values():
                spool.flush()
                os.fsync(spool.fileno())
        return {
            "counts": [self.game_count, self.position_count],
            "ends": [spool.tell() for spool in self._spools.values()],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.game_count, self.position_count = state["counts"]
        for spool, offset in zip(self._spools.values(), state["ends"], strict=True):
            spool.seek(offset)

    def add_games(self, records: Sequence[GameRecord]) -> None:
        self._buffer += records
        self.game_count += len(records)
        self.position_count += sum(len(record.moves) for record in records)
        if len(self._buffer) >= MAX_BUFFERED_GAMES:
            self._flush_buffer()

    def _flush_buffer(self) -> None:
        with self._convert_write_errors():
            for name, column in GameColumns.from_records(self._game, self._buffer).columns.items():
                self._spools[name].write(column.tobytes())
        self._buffer = []

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        try:
            if exception_type is None:
                self._flush_buffer()
                with self._convert_write_errors(), _create_hdf5(self._path) as file:
                    counts = {"games": self.game_count, "positions": self.position_count}
                    file.attrs["card"] = json.dumps(self.card | counts)
                    for name in self._spools:
                        self._copy_column(name, file)
        finally:
            with contextlib.suppress(OSError):  # Flushing a spool would only repeat the first error.
                self._open_files.close()

    def _copy_column(self, name: str, file: h5py.File) -> None:
        spool, template = self._spools[name], self._empty_columns[name]
        row_dtype = np.dtype((template.dtype, template.shape[1:]))
        row_count = spool.tell() // row_dtype.itemsize
        column = file.create_dataset(name, (row_count, *row_dtype.shape), template.dtype)
        spool.seek(0)
        for start in range(0, row_count, COPY_CHUNK_ROWS):
            column[start : start + COPY_CHUNK_ROWS] = np.frombuffer(
                spool.read(min(COPY_CHUNK_ROWS, row_count - start) * row_dtype.itemsize), row_dtype
            )


def save_games(path: Path, game: Game, records: Sequence[GameRecord], **metadata: Any) -> None:
    with GamesWriter(path, game, None, **metadata) as writer:
        writer.add_games(records)


@contextlib.contextmanager
def _open_dataset(path: Path) -> Iterator[tuple[h5py.File, dict[str, Any]]]:
    finish_commit(path.parent)
    if not path.is_file():
        raise AlphakitError(f"{path} does not exist")
    try:
        with h5py.File(path) as file:
            metadata = json.loads(file.attrs.get("card", "null"))
            validate_format_header(metadata, FORMAT, VERSION, path)
            yield file, metadata
    except (OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise AlphakitError(f"{path} is not a readable dataset: {error}") from None


def read_card(path: Path) -> dict[str, Any]:
    """Return the metadata of the dataset at `path`."""
    with _open_dataset(path) as (_, metadata):
        return metadata


class _MappedGames(GameColumns):
    """A `GameColumns` whose columns are read-only."""

    def __getitem__(self, row: int) -> GameRecord:
        """Return a record of writable copies, since numba recompiles a kernel for read-only arguments."""
        record = super().__getitem__(row)
        for name in SEQUENCES:
            setattr(record, name, getattr(record, name).copy())
        return record


def _map_file(path: Path) -> mmap.mmap:
    """Map `path` read-only, which reserves no memory, without keeping a file descriptor open."""
    with path.open("rb") as file:
        if sys.platform == "win32":  # It has neither `trackfd` nor a low limit on handles.
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False)


def load_games(path: Path, *, random_access: bool = False) -> GameColumns:
    """Open a dataset. Its columns are memory-mapped, and are read from disk on first access.

    Args:
        path: The HDF5 file.
        random_access: Whether reads will be random, which disables read-ahead for `LARGE_COLUMNS`.
    """
    with _open_dataset(path) as (file, metadata):
        game = load_game(metadata["game"])
        memory_map, columns = _map_file(path), dict[str, Array]()
        for name, template in GameColumns.from_records(game, []).columns.items():
            if name.removesuffix("_length") in POLICY_COLUMNS and POLICY_COLUMNS[0] not in file:
                row_count = len(columns["result"]) if name.endswith("_length") else 0
                columns[name] = np.zeros(row_count, template.dtype)
                columns[name].flags.writeable = False
                continue
            column = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
            if (
                column is None
                or column.external
                or column.is_virtual
                or (column.dtype, column.shape[1:]) != (template.dtype, template.shape[1:])
            ):
                raise ValueError(f"its column {name} is missing or has the wrong type")
            offset = column.id.get_offset()
            is_mappable = offset is not None and offset % column.dtype.alignment == 0
            if is_mappable and random_access and name in LARGE_COLUMNS and hasattr(mmap, "MADV_RANDOM"):
                memory_map.madvise(mmap.MADV_RANDOM, offset - offset % mmap.PAGESIZE, column.nbytes)
            columns[name] = (
                np.ndarray(column.shape, column.dtype, memory_map, offset) if is_mappable else column[...]
            )
            columns[name].flags.writeable = False  # Kernels then get one array type, mapped or not.
    return _MappedGames(game, columns)
