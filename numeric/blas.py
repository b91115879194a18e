"""Linear algebra on one thread for the length of a call, after which the user's own setting returns.

Our matrices are small, and simulations already use every core. BLAS's threads would only wait for one another, and
on a busy machine they would wait for a long time.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController


@functools.cache
def _libraries() -> Any:
    import scipy.special  # noqa: F401  (it loads SciPy's own BLAS, which is found only once it is loaded)

    return ThreadpoolController().select(user_api="blas")


def _in_a_passing_thread(work: Callable[[], Any]) -> Any:
    """Run ``work`` in a new thread that then ends.

    A limit that is set there affects only the libraries with one setting for the whole process, so any thread can lift
    it later.
    """
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


class _Callers:
    """Each caller sets the limit and lifts it again, which is all that it takes unless calls overlap.

    Most libraries have one setting for the whole process. If the first caller in leaves while others remain, it lifts
    their limit too. So it sets the limit anew on their behalf, and the last one out lifts that.
    """

    def __init__(self) -> None:
        self._lock, self._count = threading.Lock(), 0
        self._inherited: Any = None

    def enter(self, stack: ExitStack) -> None:
        with self._lock:
            own = ExitStack()
            own.enter_context(_libraries().limit(limits=1))
            stack.callback(self._leave, own, is_first=not self._count)
            self._count += 1

    def _leave(self, own: ExitStack, *, is_first: bool) -> None:
        with self._lock:
            own.close()
            self._count -= 1
            if is_first and self._count:
                self._inherited = _in_a_passing_thread(lambda: _libraries().limit(limits=1))
            elif not is_first and not self._count:
                _in_a_passing_thread(self._inherited.restore_original_limits)


_CALLERS = _Callers()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread, as a ``with`` block or a decorator.

    It may be nested, and entered by several threads at once.
    """
    with ExitStack() as stack:
        _CALLERS.enter(stack)
        yield
