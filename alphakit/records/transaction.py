"""Replace several files in one directory atomically.

The new files are written to a staging directory. Renaming that to `COMMITTED_NAME` is the atomic commit.
They are then moved over the old files; if the process is killed first, the next reader or writer does it.
"""

import contextlib
import shutil
import uuid
from collections.abc import Collection, Iterator
from pathlib import Path

from alphakit.core.errors import AlphakitError

STAGING_PREFIX = ".staged-datasets-"
COMMITTED_NAME = ".committed-datasets"


def finish_commit(directory: Path) -> None:
    """Move any committed files into `directory`. Several processes may do so at once."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        for path in list((directory / COMMITTED_NAME).iterdir()):
            with contextlib.suppress(FileNotFoundError):
                path.replace(directory / path.name)
        (directory / COMMITTED_NAME).rmdir()


@contextlib.contextmanager
def replace_files(directory: Path, names: Collection[str]) -> Iterator[Path]:
    """Yield a staging directory, whose files `names` replace those in `directory` if the block finishes."""
    staging_directory = directory / f"{STAGING_PREFIX}{uuid.uuid4().hex[:8]}"
    for abandoned_directory in list(directory.glob(f"{STAGING_PREFIX}*")):
        # Renamed first, so that a writer that is still alive cannot commit it half deleted.
        shutil.rmtree(abandoned_directory.rename(staging_directory))
    try:
        yield staging_directory
        for name in names:
            if not (staging_directory / name).exists():
                raise AlphakitError(f"another process is writing to {directory}")
            if (directory / name).is_dir():
                raise AlphakitError(f"cannot write {directory / name}: it is a directory")
        finish_commit(directory)
        staging_directory.rename(directory / COMMITTED_NAME)
        finish_commit(directory)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
