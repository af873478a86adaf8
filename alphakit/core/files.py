"""Atomic file writes, and the format header of stored files."""

import contextlib
import csv
import importlib.metadata
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from alphakit.core.errors import AlphakitError

PARTIAL_SUFFIX = ".partial"


@contextlib.contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `path` if the block exits without an exception."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise AlphakitError(f"{path} is not valid JSON: {error}") from None


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", newline="", encoding="utf-8") as file,
    ):
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)


def create_format_header(kind: str, version: int) -> dict[str, Any]:
    """Return the metadata entries that identify a stored file's format, version and producer."""
    producer = f"alphakit {importlib.metadata.version('alphakit')}"
    return {"format": kind, "format_version": version, "made_by": producer}


def validate_format_header(metadata: Any, kind: str, version: int, path: Path) -> None:
    """Raise AlphakitError unless `metadata` has the format `kind` and a version from 1 to `version`."""
    if not isinstance(metadata, dict) or metadata.get("format") != kind:
        raise AlphakitError(f"{path} is not an {kind} file")
    if metadata.get("format_version") not in range(1, version + 1):
        raise AlphakitError(
            f"{path} has {kind} format version {metadata.get('format_version')}, "
            f"and this release reads up to {version}: upgrade alphakit"
        )


def require_new_path(path: Path) -> None:
    """Raise AlphakitError if `path` exists or its parent is not a directory."""
    if path.exists() or not path.parent.is_dir():
        raise AlphakitError(
            f"{path} already exists" if path.exists() else f"{path.parent} is not a directory"
        )
