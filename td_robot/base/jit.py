"""Kernels: functions that numba compiles where it is installed, and Python runs elsewhere.

Both ways give the same bits, provided that a kernel

- computes in float64 and int64 only, and never divides by zero;
- takes its mathematics from `math`, but not `math.hypot`, which Python implements itself;
- allocates nothing. Reference counting is off, which is most of the speed.
"""

from __future__ import annotations

import functools
import hashlib
import os
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

try:
    import numba
    import numba.extending

    COMPILED = not numba.config.DISABLE_JIT
except ImportError:
    COMPILED = False

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

# An unsigned index spares the wrap-around test that a possibly negative one costs.
unsigned: Callable[[Any], int] = cast(Any, np.uint64) if COMPILED else int

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_PACKAGES_WITHOUT_KERNELS = {"cli", "nodes", "report", "settings"}


def kernel(function: Function) -> Function:
    """Compile `function` on first use. It releases the GIL while it runs."""
    return _compile(function, nogil=True)


def inlined(function: Function) -> Function:
    """A kernel of an inner loop, which is merged into its callers."""
    return _merged(function)


def spliced(function: Function) -> Function:
    """A thin layer above much code. It is merged into its callers before LLVM sees it, since
    LLVM would go through all that lies beneath once more for each layer."""
    return _compile(function, inline="always")


def reduction(function: Function) -> Function:
    """An inlined kernel that meets no NaN, which lets its `min` and `max` vectorise."""
    return _merged(function, fastmath={"nnan", "nsz"})


def by_type(implementations: dict[type, Any]) -> Callable[..., Any]:
    """One kernel out of several, chosen by the named tuple given as first argument.

    The choice is made at compile time, so only the implementation in use is compiled.
    """

    def call(*arguments: Any) -> Any:
        return implementations[type(arguments[0])](*arguments)

    if COMPILED:

        @numba.extending.overload(call, strict=False, jit_options={**_OPTIONS, "forceinline": True})
        def choose(*arguments: Any) -> Any:
            return implementations[arguments[0].instance_class].py_func

    return call


def _merged(function: Function, **options: Any) -> Function:
    return cast(Function, _Merged(function, options)) if COMPILED else function


class _Merged:
    """Two versions of a kernel, each made when first needed, which keeps imports quick.

    Kernels call a twin without an entry point for Python, which saves much compile time.
    """

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self._options = function, options

    def __call__(self, *arguments: Any) -> Any:
        return self._for_python(*arguments)

    @functools.cached_property
    def _for_python(self) -> Any:
        return _compile(self.py_func, **self._options)

    @functools.cached_property
    def _for_kernels(self) -> Any:
        twin = types.FunctionType(self.py_func.__code__, self.py_func.__globals__)
        twin.__qualname__ = f"{self.py_func.__qualname__}_merged"  # the cache goes by this name
        return _compile(twin, forceinline=True, no_cpython_wrapper=True, **self._options)

    @property
    def _numba_type_(self) -> Any:
        return numba.typeof(self._for_kernels)


def _compile(function: Function, **options: Any) -> Function:
    if not COMPILED:
        return function
    folder = _cache_folder()
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return cast(Function, numba.njit(cache=bool(folder), **_OPTIONS, **options)(function))
    finally:
        numba.config.CACHE_DIR = usual


@functools.cache
def _cache_folder() -> str:
    """A folder named after all kernel sources, or "" if none can be written.

    numba's own cache misses an edit to a callee in another file, and runs the old code.
    """
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    package = Path(__file__).parents[1]
    for source in sorted(package.glob("*/**/*.py")):
        if source.relative_to(package).parts[0] not in _PACKAGES_WITHOUT_KERNELS:
            digest.update(source.read_bytes())
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(home, "td_robot", digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return ""
    return str(folder) if os.access(folder, os.W_OK) else ""
