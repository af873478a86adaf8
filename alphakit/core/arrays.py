"""The array annotation used throughout, importable without numba."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
