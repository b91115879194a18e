"""Linear algebra on one thread for the length of a call, after which the user's own setting returns.

Our matrices are small, and simulations already use every core. BLAS's threads would only wait for one another, and
on a busy machine they would wait for a long time.
"""

import functools
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController


@functools.cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which is found only once it is loaded)

    return ThreadpoolController().select(user_api="blas")


class _SharedLimit:
    """The limit for libraries with one setting for the whole process, from the first caller in to the last one out.

    Those two may be different threads, and threadpoolctl lets only the thread that set a limit lift it. So a thread
    is started to do both.
    """

    def __init__(self) -> None:
        self._lock, self._callers, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        libraries = _libraries()
        with self._lock:
            if not self._callers:
                keeper, limit = self._undo.enter_context(ThreadPoolExecutor(1)), ExitStack()
                self._undo.callback(keeper.submit, limit.close)
                keeper.submit(lambda: limit.enter_context(libraries.limit(limits=1))).result()
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._undo.close()


_SHARED = _SharedLimit()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A ``with`` block or a decorator. It may be nested, and entered by several threads at once."""
    with _SHARED, _libraries().limit(limits=1):  # The second is for libraries with a setting for each thread.
        yield
