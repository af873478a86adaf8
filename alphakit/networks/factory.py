"""Import the function that a `network.factory` setting names. A model file never names code."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from alphakit.core.errors import AlphakitError


def import_factory(reference: str) -> Callable[..., Any]:
    """Return the function for `package.module:function`, from an installed package or the working directory.

    The working directory goes last in `sys.path`, so that its files cannot shadow an installed package.
    """
    module_name, _, function_name = reference.partition(":")
    if (directory := str(Path.cwd())) not in sys.path:
        sys.path.append(directory)
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise AlphakitError(
            f"network.factory: importing {module_name} from {directory} raised "
            f"{type(error).__name__}: {error}"
        ) from error
    if not callable(function := getattr(module, function_name, None)):
        raise AlphakitError(f"network.factory: {module} has no function {function_name}")
    return function
