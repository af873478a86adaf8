"""The paths of packaged resource files, in a checkout and in an installed wheel."""

from pathlib import Path

PACKAGES = ("alphakit", "alphago", "alphago_zero", "alphazero", "pipelines")
CODE = Path(__file__).resolve().parents[2]
"""The directory that holds the five packages."""


def get_resource_path(name: str) -> Path:
    """Return the path of the resource `name`. A wheel stores resources inside the alphakit package."""
    packaged_path = CODE / "alphakit" / name
    return packaged_path if packaged_path.exists() else CODE / name
