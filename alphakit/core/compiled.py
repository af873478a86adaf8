"""The numba layer: records for state, one `kernel` decorator, and dispatch by game.

Kernels release the GIL and never allocate, so they carry no reference counting. They work in
arrays that the Python caller allocates and in stack memory from `alphakit.core.intrinsics`.
"""

import functools
import hashlib
import os
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, cast, get_type_hints

import numba
import numpy as np
from numba.core.caching import UserProvidedCacheLocator
from numba.extending import overload, typeof_impl

from alphakit.core.arrays import Array

Bool = Annotated[bool, np.bool_]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
Float32 = Annotated[float, np.float32]
Float64 = Annotated[float, np.float64]

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
    "fastmath": {"reassoc", "nsz", "arcp", "contract"},
}


_SOURCE_ROOT = Path(__file__).parents[2]
_CACHE_ROOT = Path(
    os.environ.get("NUMBA_CACHE_DIR")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "alphakit")
)
_SOURCES = {
    ".".join(path.relative_to(_SOURCE_ROOT).with_suffix("").parts): path.read_bytes()
    for path in sorted(_SOURCE_ROOT.glob("alpha[gkz]*/**/*.py"))
}


_USER_SOURCES: dict[str, bytes] = {}


def _hash_user_sources(module: str) -> str:
    """Add a module outside our packages to `_USER_SOURCES`, and return the hash of all of them.

    A module's imports run before it, so the hash covers every user kernel that it can call.
    """
    path = getattr(sys.modules.get(module), "__file__", None)
    _USER_SOURCES[module] = Path(path).read_bytes() if path and Path(path).is_file() else uuid.uuid4().bytes
    return hashlib.sha256(b"".join(_USER_SOURCES.values())).hexdigest()[:16]


@functools.cache
def _find_imported_modules(module: str) -> set[str]:
    """Return the alphakit modules that `module` imports.

    A module that declares a generic kernel also depends on every module that implements it.
    """
    source, imported = _SOURCES[module], set()
    for package, names in re.findall(rb"^from (alpha[\w.]+) import (\([^)]*|.*)", source, re.MULTILINE):
        imported |= {
            package.decode(),
            *(f"{package.decode()}.{name}" for name in re.findall(r"\w+", names.decode())),
        }
    if generic_names := re.findall(rb"^@generic_kernel\ndef (\w+)", source, re.MULTILINE):
        implementation = re.compile(rb"implements\((?:\w+\.)?(?:%s)," % b"|".join(generic_names))
        imported |= {name for name, other_source in _SOURCES.items() if implementation.search(other_source)}
    return imported & _SOURCES.keys()


@functools.cache
def _get_cache_directory(module: str) -> str:
    """Return the cache directory of `module`, named by a hash of its transitive imports.

    numba's own cache key does not cover a callee that is defined in another file.
    """
    dependencies = {module} if module in _SOURCES else set(_SOURCES)
    while new_dependencies := set().union(*map(_find_imported_modules, dependencies)) - dependencies:
        dependencies |= new_dependencies
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in sorted(dependencies):
        digest.update(_SOURCES[name])
    return str(_CACHE_ROOT / digest.hexdigest()[:16])


class _CacheLocator(UserProvidedCacheLocator):
    """Locates a kernel's cache by source content, so that identical copies of the package share it."""

    def __init__(self, function: Callable[..., Any], source_path: str) -> None:
        super().__init__(function, source_path)
        module = function.__module__
        name = module if module in _SOURCES else f"{module}-{_hash_user_sources(module)}"
        self._cache_path = str(Path(_get_cache_directory(module), name))

    @classmethod
    def from_function(cls, function: Callable[..., Any], source_path: str) -> Any:
        return super(UserProvidedCacheLocator, cls).from_function(function, source_path)


class _RecordClass(type):
    """The metaclass that makes a record class usable in a kernel, as in `allocate_on_stack(Board)`."""

    dtype: np.dtype
    layout: np.dtype  # The same fields. Unlike a record dtype, it stays aligned inside another record.


@typeof_impl.register(_RecordClass)
def _infer_record_class_type(record_class: _RecordClass, _context: Any) -> Any:
    return numba.types.DType(numba.from_dtype(record_class.dtype))


class Record(metaclass=_RecordClass):
    """Declares a structured dtype. Values are numpy records, which kernels take by reference.

    A field is a scalar alias such as `Int32`, another record class, or
    `Annotated[Array, element type, *shape]`.
    """

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        fields: list[tuple[Any, ...]] = []
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if isinstance(hint, _RecordClass):
                fields.append((name, hint.layout))
            elif name != "dtype":
                element, *shape = hint.__metadata__
                fields.append((name, element, tuple(shape)))
        if cls.__module__ not in _SOURCES:
            # Our kernels are cached by argument type, so a user's type must change with the user's code.
            fields.append((f"_{cls.__name__}_{_hash_user_sources(cls.__module__)}", np.uint8))
        cls.layout = np.dtype(fields or [(f"_{cls.__name__}", np.uint8)], align=True)
        cls.dtype = np.dtype((np.record, cls.layout))

    @classmethod
    def array(cls, *shape: int) -> Array:
        """Return zeroed records."""
        return np.zeros(shape, cls.dtype)

    @classmethod
    def new(cls, **fields: Any) -> Self:
        """Return one record, zero except for the given fields."""
        records = cls.array(1)
        for name, value in fields.items():
            records[name] = value
        return cast(Self, records[0])


def _widen_scalar_type(numba_type: Any) -> Any:
    """Return the non-literal 64-bit numba type for a scalar type, and any other type unchanged."""
    numba_type = numba.types.unliteral(numba_type)
    if isinstance(numba_type, numba.types.Integer) and numba_type.bitwidth < 64:
        return numba.int64
    return numba.float64 if numba_type == numba.float32 else numba_type


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use and cache it on disk.

    Scalars from another kernel arrive as 64-bit values. Otherwise numba would compile the function
    again for each integer width and each constant that it is called with.
    """
    if numba.config.DISABLE_JIT:
        return function
    user_locators = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{_CacheLocator.__name__}"
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # The cache directory is not writable, or the function has no source file.
        compiled = numba.njit(**_OPTIONS)(function)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = user_locators
    get_call_template = compiled.get_call_template
    compiled.get_call_template = lambda args, keywords: get_call_template(
        tuple(map(_widen_scalar_type, args)), keywords
    )
    return cast(Function, compiled)


_implementations: dict[Callable[..., Any], dict[np.dtype, Any]] = {}


def generic_kernel[Function: Callable[..., Any]](declaration: Function) -> Function:
    """Declare a generic kernel, which dispatches on the record type of its first argument.

    Implementations are registered with `implements`. The body of `declaration` is the default implementation,
    unless it only raises NotImplementedError.
    """
    kernels_by_dtype: dict[np.dtype, Any] = {}
    default = kernel(declaration)

    @functools.wraps(declaration)
    def dispatch_call(position: Any, *args: Any) -> Any:
        return kernels_by_dtype.get(position.dtype, default)(position, *args)

    del dispatch_call.__wrapped__

    @overload(dispatch_call, strict=False, jit_options=_OPTIONS)
    def dispatch_in_kernels(position: Any, *args: Any) -> Any:
        functions_by_type = {
            numba.from_dtype(dtype): function.py_func for dtype, function in kernels_by_dtype.items()
        }
        # An abstract body is not compiled, because the cached kernel would then always raise.
        is_abstract = "NotImplementedError" in declaration.__code__.co_names
        return functions_by_type.get(position, None if is_abstract else declaration)

    _implementations[dispatch_call] = kernels_by_dtype
    return cast(Function, dispatch_call)


def implements[Function: Callable[..., Any]](
    declared: Callable[..., Any], position_class: type[Record]
) -> Callable[[Function], Function]:
    """Return a decorator that registers a kernel as the generic kernel `declared` for `position_class`."""

    def register_implementation(function: Function) -> Function:
        compiled = _implementations[declared][position_class.dtype] = kernel(function)
        return compiled

    return register_implementation
