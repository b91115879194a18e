"""The decorator of every function that Numba compiles."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def jit(**options: Any) -> Callable[[_Function], _Function]:
    """``numba.njit`` with these options. The machine code is cached if there is a folder to write it in."""

    def decorate(function: _Function) -> _Function:
        try:
            return cast(_Function, njit(cache=True, **options)(function))
        except RuntimeError:  # Numba can write neither beside the source nor in the user's cache.
            return cast(_Function, njit(**options)(function))

    return decorate
