"""Find the files that a module imports, directly or indirectly, without running it."""

import ast
import importlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from alphakit.core.resources import PACKAGES
from alphakit.games import catalogue

LIBRARY_DIRECTORY_NAMES = {"site-packages", "dist-packages"}


def _find_spec(module: str) -> ModuleSpec | None:
    """Locate `module` as `import_factory` does, but without importing its parent package."""
    parent, _, name = module.rpartition(".")
    if parent:
        locations = getattr(_find_spec(parent), "submodule_search_locations", None)
        return PathFinder.find_spec(name, list(locations)) if locations else None
    if name in PACKAGES:
        return importlib.import_module(name).__spec__
    if not name.isidentifier() or name == "__main__" or name in sys.stdlib_module_names:
        return None
    return PathFinder.find_spec(name, [*sys.path, str(Path.cwd())]) or importlib.util.find_spec(name)


def _iterate_imports(node: ast.AST, package: str) -> Iterator[str]:
    """Yield each name under `node` that may be an imported module, except those for type checking only."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        anchor = package.rsplit(".", node.level - 1)[0] if node.level else None
        module = ".".join(filter(None, (anchor, node.module)))
        yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
    elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        for child in node.orelse:
            yield from _iterate_imports(child, package)
    elif not isinstance(node, ast.expr):
        for descendant in ast.iter_child_nodes(node):
            yield from _iterate_imports(descendant, package)


def _iterate_package_data(directory: Path) -> Iterator[Path]:
    """Yield the templates and YAML files of the package in `directory`, without those of its subpackages."""
    for path in sorted(directory.iterdir()):
        if path.name.startswith((".", "__")) or path.name.endswith((".py", ".typed", "~")):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "__init__.py").exists():
            yield from _iterate_package_data(path)


class SourceFinder:
    """Follows import statements through our packages and the user's modules. Parses each file once."""

    def __init__(self) -> None:
        self._modules: dict[str, tuple[Path | None, set[str]]] = {}

    def _read_module(self, module: str) -> tuple[Path | None, set[str]]:
        """Return the file of `module` and the names that it imports."""
        spec = _find_spec(module)
        if spec is None or not spec.has_location:
            return None, set()
        path, package = Path(str(spec.origin)), module
        if spec.submodule_search_locations is None:
            package = module.rpartition(".")[0]
        try:
            imports = set(_iterate_imports(ast.parse(path.read_bytes()), package))
        except SyntaxError:  # An extension module, or an error that the stage reports when it imports it.
            imports = set()
        if module == catalogue.__name__:  # It imports each game's modules by name, on first use.
            imports.update(*(catalogue.get_entry(name).get_module_names() for name in catalogue.GAMES))
        return path, imports

    def _is_library(self, module: str) -> bool:
        spec = _find_spec(module.partition(".")[0])
        locations = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
        return any(LIBRARY_DIRECTORY_NAMES & set(Path(location).parts) for location in locations)

    def find_files(self, modules: Iterable[str]) -> dict[str, Path]:
        """Return the files that `modules` need, by names that do not depend on where they are installed.

        Installed libraries are excluded, unless one of `modules` is in that library.
        """
        pending, visited, files = list(modules), set[str](), dict[str, Path]()
        followed_packages = {*PACKAGES, *(module.partition(".")[0] for module in pending)}
        while pending:
            if not (module := pending.pop()) or module in visited:
                continue
            visited.add(module)
            top_level = module.partition(".")[0]
            if top_level not in followed_packages and self._is_library(module):
                continue
            if module not in self._modules:
                self._modules[module] = self._read_module(module)
            path, imports = self._modules[module]
            pending += [module.rpartition(".")[0], *imports]
            if path:
                files[module] = path
            # The top-level package of a wheel also holds the shipped data, which is no package data.
            if path and path.name == "__init__.py" and top_level in PACKAGES and module != top_level:
                for data_file in _iterate_package_data(path.parent):
                    files[f"{module}/{data_file.relative_to(path.parent).as_posix()}"] = data_file
        return dict(sorted(files.items()))
