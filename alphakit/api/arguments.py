"""Checks of the API's arguments, so that a mistake raises AlphakitError and never reaches a kernel."""

import numbers
import os
from pathlib import Path

from alphakit.core.errors import AlphakitError


def require_type[T](name: str, value: object, expected_type: type[T]) -> T:
    if not isinstance(value, expected_type):
        raise AlphakitError(f"{name} should be of type {expected_type.__name__}, not {value!r:.60}")
    return value


def require_integer(name: str, value: object) -> int:
    """Return `value` as an int. Python and NumPy integers are accepted, but a bool is not."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise AlphakitError(f"{name} should be an integer, not {value!r:.60}")
    return int(value)


def require_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or value == "":
        raise AlphakitError(f"{name} should be a path, not {value!r:.60}")
    return Path(value)
