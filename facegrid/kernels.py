"""The one way that loops are compiled."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math freedom but those that assume no NaN or infinity, since NaN marks missing data.
_FAST_MATH = {"arcp", "contract", "afn", "reassoc", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later processes."""
    compiled = njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    # There may be nowhere to write, beside the source or in the user's cache; or NUMBA_DISABLE_JIT may be set.
    with suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
        if os.environ.get("FACEGRID_POOLED"):
            _compile_in_turn(compiled)
        _load_lightly(compiled._cache)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A part of kernels that makes no arrays, compiled into them. Counting references would take most of its time."""
    return cast(Function, njit(error_model="numpy", forceinline=True, _nrt=False)(function))


def _load_lightly(cache: Any) -> None:
    """Machine code for loops on arrays needs only numba's runtime. Setting up its compiler too takes 0.3 s more."""
    from numba.core.runtime import rtsys

    load, guard = cache._load_overload, cache._guard_against_spurious_io_errors

    def load_overload(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with guard():
            return load(signature, context)

    cache.load_overload = load_overload


def _compile_in_turn(compiled: Any) -> None:
    """Of processes that start together one compiles, and the others wait and load its machine code."""
    from filelock import FileLock
    from numba.core.compiler_lock import global_compiler_lock

    compile_or_load = compiled.compile
    lock = FileLock(f"{compiled.stats.cache_path}/{compiled.__module__}.{compiled.__name__}.lock")

    def in_turn(signature: Any) -> Any:
        with global_compiler_lock, lock:
            return compile_or_load(signature)

    compiled.compile = in_turn
