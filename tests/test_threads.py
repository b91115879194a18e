"""Calls from several threads give the serial results, and leave the settings of the process as they were."""

import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import matplotlib as mpl
import mpmath
import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import asymptotics as asy
from asymptotics._verbs import plots
from numeric import precision
from numeric.blas import one_blas_thread
from numeric.precision import mp

POINT = {"p": 3, "delta": 2}


def together(job):
    """job(0) to job(3) at once, in threads that change places as often as Python lets them."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(job, range(4)))
    finally:
        sys.setswitchinterval(usual)


def test_many_digits():
    watched = set()

    def job(i):
        found = asy.exact("plugin", n=20 + 2 * i, digits=[25, 8, 18, 12][i], **POINT)
        watched.add(mpmath.mp.dps)
        return found.value, found.error

    with mpmath.workdps(7):
        found = together(job)
    assert watched == {7}
    assert found == [job(i) for i in range(4)]
    assert {type(value) for value, _ in pickle.loads(pickle.dumps(found))} == {mpmath.mpf}


def test_a_raised_precision_is_seen_by_no_one_else():
    with mp.workdps(80), ThreadPoolExecutor(1) as pool:
        assert (mp.dps, mpmath.mp.dps, pool.submit(lambda: mp.dps).result()) == (80, 15, 15)


def test_lambdify_follows_the_users_precision():
    series = asy.mean("D^2", order=1).lambdify("mpmath")
    with mpmath.workdps(40):
        assert abs(series(7, 3, 2) - (4 + mpmath.mpf(28) / 7)) < 1e-38
        assert abs(series(9, 3, 2) * 9 - 64) < 1e-37


def test_derivations_from_one_density():
    def job(i, name):
        fit = asy.MLE(
            f"log(k/s) + (k - 1)*log({name}/s) - ({name}/s)^k", support=(0, "oo"), positive=["k", "s"], variable=name
        )
        series = [asy.bias, asy.variance][i % 2](fit.of("ks"[i // 2]), order=1)
        return series.coefficients(k=3, s=2)

    # Another name for the observation keeps each run from using what the other has cached.
    found = together(lambda i: job(i, "u"))
    assert np.allclose(found, [job(i, "v") for i in range(4)], rtol=1e-10, atol=0)


def test_printing_numbers_leaves_the_precision_alone(monkeypatch):
    """SymPy sorts such terms by their values, which it finds in mpmath. A pause there lets any other thread in."""
    usual, inside, crowds = mpmath.workprec, set(), set()

    @contextmanager
    def slow(bits):
        with usual(bits):
            inside.add(threading.get_ident())
            time.sleep(0.01)
            crowds.add(len(inside))
            yield
            inside.discard(threading.get_ident())

    monkeypatch.setattr(mpmath, "workprec", slow)
    series = asy.bias("Phi(-D/2) + gamma(1/3)/D", order=1, prior=0.3)

    def job(i):
        fixed = series.subs(p=3, delta=i + 1)
        return repr(fixed), fixed.latex(), fixed.code("c")

    assert together(job) == [job(i) for i in range(4)]
    assert (crowds, mpmath.mp.prec) == ({1}, 53)


@pytest.mark.parametrize(
    ("subject", "point"),
    [
        (lambda: asy.formula("Phi(-D/2) + Phi(1/7) - gamma(1/7)/D"), POINT),
        (lambda: asy.MLE("log(r) - r*x", support=(0, "oo"), positive=["r"]).of("r + Phi(1/9)*gamma(1/9)*r"), {"r": 2}),
        (lambda: asy.of_means("mean(sqrt(x))^2 + exp(1/3)", {"x": "gamma(7/3, 1)"}), {}),
    ],
)
def test_sympy_moves_the_precision_only_in_turn(subject, point, monkeypatch):
    usual, held = mpmath.workprec, set()
    monkeypatch.setattr(mpmath, "workprec", lambda bits: held.add(precision._TURN._is_owned()) or usual(bits))
    checked = asy.check(subject(), order=1, replicates=2000, rng=0, **point)
    checked.expansion.evaluate(n=500, **point)
    for result in (checked, asy.simulate(subject(), n=30, replicates=50, **point)):
        assert repr(result) and result.to_dict()
    assert held == {True}


def test_figures():
    figures = [plots.panel()[0] for _ in range(4)]
    assert len(set(together(lambda i: plots.encoded(figures[i], "svg")))) == 1
    assert mpl.rcParams["svg.fonttype"] == "path"


@pytest.fixture
def blas():
    """Gives BLAS three threads, and a function that tells how many it has."""
    with one_blas_thread():
        libraries = ThreadpoolController().select(user_api="blas")
    if not libraries.info():
        pytest.skip("this BLAS cannot be controlled")
    # Set from a thread that then ends, the number is nobody's own, like one from the environment.
    before = libraries.info()[0]["num_threads"]
    together(lambda i: i or libraries.limit(limits=3))
    yield lambda: {library["num_threads"] for library in libraries.info()}
    together(lambda i: i or libraries.limit(limits=before))


VERBS = {
    "simulate": lambda note: asy.simulate("plugin", n=40, replicates=100, progress=note, **POINT),
    "check": lambda note: asy.check("plugin", order=1, method="quadrature", progress=note),
}


@pytest.mark.parametrize("verb", VERBS)
def test_blas_has_one_thread_during_a_verb(verb, blas):
    seen = set()
    VERBS[verb](lambda *_: seen.update(blas()))
    assert (seen, blas()) == ({1}, {3})
    with pytest.raises(ZeroDivisionError):
        VERBS[verb](lambda *_: 1 / 0)
    assert blas() == {3}


def test_a_lone_caller_limits_blas_without_starting_a_thread(blas):
    before = set(threading.enumerate())
    with one_blas_thread(), one_blas_thread():
        assert blas() == {1}
        assert set(threading.enumerate()) <= before
    assert blas() == {3}


def test_blas_waits_for_the_last_thread_out(blas):
    entered, overlapped = threading.Event(), threading.Event()

    def first():
        with one_blas_thread():
            entered.set()
            overlapped.wait()

    with ThreadPoolExecutor(1) as pool:
        earlier = pool.submit(first)
        entered.wait()
        with one_blas_thread():
            overlapped.set()
            earlier.result()
            assert blas() == {1}
        assert blas() == {3}
