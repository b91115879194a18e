"""The decorators of every function that Numba compiles.

Numba renews a cached function only when that function's own file changes. After an edit to a function that it calls
in another file, delete the ``__pycache__`` folders of ``numeric``, or the caller keeps the old code.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

# With ``_nrt`` off a function can make no array, and spends no time on counting references to those it is given.
_BARE = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy", "_nrt": False}


def jit(**options: Any) -> Callable[[_Function], _Function]:
    """``numba.njit`` with these options. The machine code is cached if there is a folder to write it in."""

    def decorate(function: _Function) -> _Function:
        try:
            return cast(_Function, njit(cache=True, **options)(function))
        except RuntimeError:  # Numba can write neither beside the source nor in the user's cache.
            return cast(_Function, njit(**options)(function))

    return decorate


def kernel(function: _Function) -> _Function:
    """An inner loop that Python calls. Its caller supplies every array, those for results and scratch work too."""
    return jit(nogil=True, no_cfunc_wrapper=True, **_BARE)(function)


def inner(function: _Function) -> _Function:
    """A part of a `kernel`, which only compiled code calls."""
    return register_jitable(forceinline=True, no_cfunc_wrapper=True, **_BARE)(function)
