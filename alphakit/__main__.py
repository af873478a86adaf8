"""The entry point of the `alphakit` command and of each rank: select the source, then run `pipelines.cli`."""

import importlib
import importlib.util
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path


def _is_source_directory(directory: Path) -> bool:
    return all((directory / name).is_file() for name in ("alphakit/__main__.py", "pipelines/cli.py"))


def _switch_to_checkout(checkout: Path) -> None:
    """Make this process and its children import alphakit's packages from `checkout`."""
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (str(checkout), os.environ.get("PYTHONPATH"))))
    sys.path.insert(0, str(checkout))
    for name in [name for name in sys.modules if name.partition(".")[0] == "alphakit"]:
        del sys.modules[name]


def _import_pipelines_package(source_directory: Path) -> None:
    """Import `pipelines` from `source_directory`, even if a user's package has the same name.

    The modules of the user's package stay importable at a lower priority, so it can hold a network factory.
    """
    spec = PathFinder.find_spec("pipelines", [str(source_directory)])
    assert spec and spec.loader and spec.submodule_search_locations
    for directory in (Path.cwd(), *map(Path, sys.path)):
        if (directory / "pipelines").is_dir() and not _is_source_directory(directory):
            spec.submodule_search_locations.append(str(directory.absolute() / "pipelines"))
    sys.modules["pipelines"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["pipelines"])


def main() -> None:
    source_directory = Path(__file__).resolve().parents[1]
    # DVC runs a temporary or queued experiment in a snapshot of the checkout, and records that code.
    if "DVC_STAGE" in os.environ and Path.cwd() != source_directory and _is_source_directory(Path.cwd()):
        _switch_to_checkout(source_directory := Path.cwd())
    _import_pipelines_package(source_directory)
    importlib.import_module("pipelines.cli").main()


if __name__ == "__main__":
    main()
