"""Content hashes of files and directories."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def iterate_files(path: Path) -> Iterator[Path]:
    """Yield `path` if it is a file, or else the files below it in sorted order."""
    if path.is_file():
        yield path
    visited = set[Path]()
    for parent, directories, names in os.walk(path, followlinks=True):
        visited.add(Path(parent).resolve())
        directories[:] = [
            name
            for name in sorted(directories)
            if name != "__pycache__" and Path(parent, name).resolve() not in visited
        ]
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names)))


def compute_code_hash(files: dict[str, Path]) -> str:
    digest = hashlib.sha256()
    for name, path in files.items():
        digest.update(os.fsencode(f"{name}\0{hash_file(path)}\0"))
    return digest.hexdigest()


def hash_input(root: Path, *, include_timings: bool) -> str:
    """Return the SHA-256 of a file, or a hash of the names and contents of a directory's files."""
    if root.is_file():
        return hash_file(root)
    digest = hashlib.sha256()
    for path in iterate_files(root):
        if include_timings or path.name != "run.json":
            digest.update(os.fsencode(path.relative_to(root)) + bytes.fromhex(hash_file(path)))
    return digest.hexdigest()
