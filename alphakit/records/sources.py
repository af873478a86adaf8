"""Stream record files from directories, archives and downloads, without unpacking them to disk."""

import bz2
import collections
import contextlib
import gzip
import hashlib
import io
import lzma
import os
import tarfile
import tempfile
import urllib.parse
import zipfile
import zlib
from collections.abc import Buffer, Callable, Collection, Iterator, Sequence
from compression import zstd
from pathlib import Path
from types import ModuleType
from typing import IO, Any, cast

from alphakit.core.errors import AlphakitError
from alphakit.core.progress import log
from alphakit.records.downloads import download_file

MAX_FILE_BYTES = 1 << 30
MAX_EXPANSION = 200  # Beyond the first MAX_FILE_BYTES. Archives of real games expand about 10 times.
MAX_ARCHIVE_DEPTH = 4
CHUNK_BYTES = 1 << 16
STREAMED_SUFFIXES = (".pgn",)  # Read incrementally, so MAX_FILE_BYTES does not apply.
TAR_SUFFIXES = (
    ".tar",
    ".tgz",
    ".tbz",
    ".tbz2",
    ".txz",
    ".tar.gz",
    ".tar.bz2",
    ".tar.xz",
    ".tzst",
    ".tar.zst",
)
ARCHIVE_SUFFIXES = (*TAR_SUFFIXES, ".zip")
UNSUPPORTED_ARCHIVE_SUFFIXES = (".7z", ".rar")
UNSUPPORTED_ARCHIVE_REASON = "7z or rar archive"
TRUNCATED_FILE_REASON = "rest of a truncated compressed file"
CODECS: dict[str, ModuleType] = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
    zstd.ZstdError,
)


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def get_record_suffix(name: str) -> str:
    """Return the extension of `name` in lower case, ignoring a compression suffix."""
    stem, suffix = os.path.splitext(name.lower())  # Much faster than pathlib, for archives of small files.
    return os.path.splitext(stem)[1] if suffix in CODECS else suffix


class _FileSelector:
    """Selects the files to read in directories and archives, and counts the unsupported archives."""

    def __init__(self, suffixes: Collection[str]) -> None:
        self.suffixes = suffixes
        self.skipped: collections.Counter[str] = collections.Counter()

    def select_file(self, name: str) -> bool:
        """Return whether the file `name` is a record file or a supported archive."""
        if os.path.basename(name).startswith("._"):  # macOS writes one of these beside each file.
            return False
        if name.lower().endswith(UNSUPPORTED_ARCHIVE_SUFFIXES):
            log(f"skipping {name}: only zip and tar archives are read")
            self.skipped[UNSUPPORTED_ARCHIVE_REASON] += 1
            return False
        return get_record_suffix(name) in self.suffixes or name.lower().endswith(ARCHIVE_SUFFIXES)


@contextlib.contextmanager
def _convert_read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except READ_ERRORS as error:
        raise AlphakitError(f"cannot read {name}: {str(error).partition('\n')[0]}") from None


class _ChunkStream(io.RawIOBase):
    """A readable file over `read_chunk`, which returns at most the given number of bytes."""

    def __init__(self, read_chunk: Callable[[int], bytes]) -> None:
        self._read_chunk = read_chunk

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        chunk = self._read_chunk(len(view))
        view[: len(chunk)] = chunk
        return len(chunk)


class _Unpacker:
    """Unpacks one file or download, and enforces the limits on its unpacked size."""

    def __init__(
        self, selector: _FileSelector, packed_bytes: int, update_digest: Callable[[bytes], None]
    ) -> None:
        self._selector, self._remaining_bytes = selector, MAX_FILE_BYTES + MAX_EXPANSION * packed_bytes
        self._update_digest = update_digest

    def _count_bytes(self, name: str, byte_count: int, file_bytes: int = 0) -> None:
        self._remaining_bytes -= byte_count
        if file_bytes > MAX_FILE_BYTES:
            raise AlphakitError(f"{name} is over the limit of {MAX_FILE_BYTES >> 30} GiB for one file")
        if self._remaining_bytes < 0:
            raise AlphakitError(f"{name}: the archive unpacks to over {MAX_EXPANSION} times its size")

    def _select_member(self, name: str, size: int) -> bool:
        """Return whether to read an archive member. Its declared `size` is checked before it is unpacked."""
        suffix = get_record_suffix(name)
        self._count_bytes(
            name, size, size * (suffix in self._selector.suffixes and suffix not in STREAMED_SUFFIXES)
        )
        return self._selector.select_file(name)

    def _check_tar_end(self, name: str, tar: tarfile.TarFile) -> None:
        """Raise if the archive is damaged. tarfile treats a damaged or missing header as its end."""
        file = cast(IO[bytes], tar.fileobj)
        is_complete = file.tell() - tar.offset >= tarfile.BLOCKSIZE
        while is_complete and (chunk := file.read(CHUNK_BYTES)):
            self._count_bytes(name, len(chunk))
            is_complete = not chunk.strip(b"\0")
        if not is_complete:
            raise tarfile.ReadError(f"the archive is truncated or damaged at byte {tar.offset:,}")

    def _open_record(self, name: str, file: IO[bytes]) -> bytes | IO[bytes]:
        codec = CODECS.get(os.path.splitext(name.lower())[1])
        stream: Any = codec.open(file) if codec else file

        def read_chunk(size: int) -> bytes:
            nonlocal stream
            with _convert_read_errors(name):
                try:
                    chunk: bytes = stream.read1(size) if codec else stream.read(size)
                except EOFError:
                    if get_record_suffix(name) not in STREAMED_SUFFIXES:
                        raise
                    log(f"{name} is truncated: only the games before the truncation are read")
                    self._selector.skipped[TRUNCATED_FILE_REASON] += 1
                    stream, chunk = io.BytesIO(), b""
            self._count_bytes(name, len(chunk) if codec else 0)
            self._update_digest(chunk)
            return chunk

        if get_record_suffix(name) in STREAMED_SUFFIXES:
            return cast(IO[bytes], _ChunkStream(read_chunk))
        content = bytearray()
        while chunk := read_chunk(CHUNK_BYTES):
            content += chunk
            self._count_bytes(name, 0, len(content))
        return bytes(content)

    def iterate_files(
        self, name: str, file: IO[bytes], depth: int = 0
    ) -> Iterator[tuple[str, bytes | IO[bytes]]]:
        suffix = os.path.splitext(name.lower())[1]
        if depth > MAX_ARCHIVE_DEPTH:
            raise AlphakitError(f"{name}: archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
        if name.lower().endswith(TAR_SUFFIXES):
            with tarfile.open(fileobj=file) as tar:
                while member := tar.next():
                    tar.members.clear()  # type: ignore[attr-defined]  # The list grows without bound.
                    is_selected = self._select_member(
                        path := f"{name}/{member.name}", member.size + tarfile.BLOCKSIZE
                    )
                    if is_selected and member.isfile() and (member_file := tar.extractfile(member)):
                        yield from self.iterate_files(path, member_file, depth + 1)
                self._check_tar_end(name, tar)
        elif suffix == ".zip":
            with zipfile.ZipFile(file) as archive:
                for entry in archive.infolist():
                    if (
                        self._select_member(path := f"{name}/{entry.filename}", entry.file_size)
                        and not entry.is_dir()
                    ):
                        with archive.open(entry) as member_file:
                            yield from self.iterate_files(path, member_file, depth + 1)
        elif suffix in UNSUPPORTED_ARCHIVE_SUFFIXES:
            raise AlphakitError(
                f"{name}: only zip and tar archives are read; unpack it and pass the directory"
            )
        else:
            yield name, self._open_record(name, file)


def _find_record_files(root: Path, selector: _FileSelector) -> Iterator[Path]:
    """Yield the record files under `root`, following symbolic links but visiting each directory once."""

    def raise_error(error: OSError) -> None:
        raise AlphakitError(f"cannot read {error.filename}: {error.strerror}")

    visited_directories: set[str] = set()
    for parent, directories, names in os.walk(root, onerror=raise_error, followlinks=True):
        if (real_path := os.path.realpath(parent)) in visited_directories:
            directories.clear()
            continue
        visited_directories.add(real_path)
        directories[:] = sorted(name for name in directories if name != "lost+found")  # Only root reads it.
        yield from (path for name in sorted(names) if selector.select_file(str(path := Path(parent, name))))


class Sources:
    """Yields (name, content) for every record file, in a deterministic order, and records checksums.

    The content is bytes or, for `STREAMED_SUFFIXES`, a stream that is valid until the next file is requested.
    """

    def __init__(
        self, sources: Sequence[str], suffixes: Collection[str], download_directory: Path | None = None
    ) -> None:
        """Check that the local sources exist.

        Args:
            sources: Paths of files, archives or directories, or URLs.
            suffixes: The extensions of the files that are read from directories and archives.
            download_directory: Where downloads are cached. None uses a temporary directory.
        """
        for source in sources:
            if not is_url(source) and not Path(source).exists():
                raise AlphakitError(f"{source} does not exist")
        self._sources, self._download_directory = sources, download_directory
        self._selector = _FileSelector(suffixes)
        self.skipped = self._selector.skipped
        """The number of unsupported archives and truncated files found so far, by reason."""
        self.checksums: list[dict[str, str]] = []
        """For each source read: its name, and the SHA-256 of its unpacked records and of any download."""

    def __iter__(self) -> Iterator[tuple[str, bytes | IO[bytes]]]:
        for source in self._sources:
            digest, entry = hashlib.sha256(), {"source": source if is_url(source) else Path(source).name}
            for name, path in self._iterate_paths(source, entry):
                with _convert_read_errors(name), path.open("rb") as file:
                    yield from _Unpacker(self._selector, path.stat().st_size, digest.update).iterate_files(
                        name, file
                    )
            self.checksums.append(entry | {"sha256": digest.hexdigest()})

    def _iterate_paths(self, source: str, entry: dict[str, str]) -> Iterator[tuple[str, Path]]:
        if is_url(source):
            with tempfile.TemporaryDirectory() as temporary_directory:
                path, entry["download_sha256"] = download_file(
                    source, self._download_directory or Path(temporary_directory)
                )
                yield urllib.parse.urlsplit(source).path, path
        elif Path(source).is_dir():
            yield from ((str(path), path) for path in _find_record_files(Path(source), self._selector))
        else:
            yield source, Path(source)
