"""Arithmetic to many digits, at a precision that no other code can see or change.

``mpmath.mp`` holds one precision for the whole process, which the user, SymPy and every thread all move. So both
packages compute with `mp` from here, which has the same functions and stands for a context of the calling thread's own:

>>> with mp.workdps(30):
...     print(mp.sqrt(2))
1.41421356237309504880168872421

A number belongs to the context that made it, and arithmetic on it takes that context's precision. Bring one in from the
user, or from a cache that threads share, with ``mp.convert``. Hand one to the user with `exported`.
"""

import threading
from collections.abc import Callable
from typing import Any

import mpmath


class _Thread(threading.local):
    def __init__(self) -> None:
        self.context = mpmath.MPContext()


_thread = _Thread()


class _Private:
    """Passes each attribute on to the calling thread's context. Its precision is set only by ``with`` blocks."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        return getattr(_thread.context, name)

    def __reduce__(self) -> str:
        return "mp"  # A function that is sent to a worker finds the worker's own.


mp: Any = _Private()


def exported(number: Any) -> Any:
    """The same digits as an ordinary mpmath number, which pickles and follows the user's precision."""
    return mpmath.mpmathify(number)


def at_users_precision(function: Callable[[], Any]) -> Any:
    """The number that ``function`` computes with `mp`, to as many digits as ``mpmath.mp`` asks for."""
    with mp.workprec(mpmath.mp.prec):
        return exported(function())
