"""Arithmetic to many digits, at a precision that no other code can see or change.

``mpmath.mp`` holds one precision for the whole process, which the user, SymPy and every thread all move. So both
packages compute with `mp` from here, which has the same functions and stands for a context of the calling thread's own:

>>> with mp.workdps(30):
...     print(mp.sqrt(2))
1.41421356237309504880168872421

A number belongs to the context that made it, and arithmetic on it takes that context's precision. Bring one in from the
user, or from a cache that threads share, with ``mp.convert``. Hand one to the user with `exported`.

SymPy cannot be given a context. To sort a sum or to find the sign of a number such as exp(1) - 2, it sets the precision
of ``mpmath.mp`` and then puts back what it found, and two threads that overlap in this get each other's. So symbolic
work runs `in_turn`.
"""

import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import mpmath

_Class = TypeVar("_Class", bound=type)
_TURN = threading.RLock()


class _Thread(threading.local):
    def __init__(self) -> None:
        context = self.context = mpmath.MPContext()
        # A long formula asks for the same few polygamma values thousands of times, and each takes milliseconds.
        psi = context.psi
        kept = functools.lru_cache(maxsize=1024)(lambda bits, order, x: psi(order, x))
        context.psi = lambda order, x: kept(context.prec, order, x)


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
    with in_turn():
        bits = mpmath.mp.prec
    with mp.workprec(bits):
        return exported(function())


@contextmanager
def in_turn() -> Iterator[None]:
    """A ``with`` block or a decorator that one thread is in at a time. Nothing in it may wait for another thread."""
    with _TURN:
        yield


def methods_in_turn(cls: _Class) -> _Class:
    """A class decorator that puts `in_turn` on each method."""
    for name, method in list(vars(cls).items()):
        if inspect.isfunction(method):
            setattr(cls, name, in_turn()(method))
    return cls
