"""Call a kernel without numba's dispatcher, which holds the GIL while it infers each argument's type."""

from collections.abc import Callable
from typing import Any, cast

import numba


def specialize_kernel[Function: Callable[..., Any]](function: Function, *arguments: Any) -> Function:
    """Return the kernel compiled for the types of `arguments`. It does not check the types that it gets."""
    if numba.config.DISABLE_JIT:
        return function
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))
