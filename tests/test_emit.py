"""Emitted functions run in Python, R and C, and agree with mpmath."""

import functools
import json

import mpmath
import numpy as np
import pytest
import sympy as sp

import asymptotics as asy
from asymptotics._algebra.special import Phi, logit
from asymptotics._codegen import compiled
from asymptotics._codegen.emitter import folded
from asymptotics._expansion.emit import emit
from numeric.errors import InputError
from numeric.precision import mp
from tests import emitted
from tests.laws import CASES, DIVERGENT, a, b


@pytest.fixture(params=["python", "r", "c"])
def language(request):
    return request.param


@pytest.fixture
def run(language, tmp_path):
    return functools.partial(emitted.values, language, tmp_path)


@functools.cache
def by_mpmath(arguments, formula, point, digits):
    """Kept for the other languages."""
    with mp.workdps(digits):
        return float(compiled.for_mpmath(arguments, [formula])(*point)[0])


def agree(language, run, cases, rel):
    found = run([(emit(language, f"f{i}", (a, b), case[0], []), case[2]) for i, case in enumerate(cases)])
    for values, (formula, truth, points) in zip(found, cases, strict=True):
        expected = [by_mpmath((a, b), truth, point, 60) for point in points]
        assert values == pytest.approx(expected, rel=rel, abs=0), formula


def test_special_functions_keep_their_tails(language, run):
    wide = [(1e-12, 1), (0.3, 2), (9, 3), (30, 0.5)]
    formulas = [Phi(-a), sp.log(1 + a), sp.exp(a) - 1, sp.loggamma(a), logit(a / 31), sp.zeta(b + 1), sp.Rational(1, 3)]
    formulas += [sp.polygamma(k, a * 100**b) for k in (0, 1, 4, 11)]
    formulas += [sp.zeta(3) * sp.EulerGamma * sp.pi, sp.Min(a, b, 2) + sp.Max(a, b) * sp.Heaviside(a - 1)]
    agree(language, run, [(formula, formula, wide) for formula in formulas], 1e-12)
    assert run([(emit(language, "f0", [a], Phi(a), []), [(-9,)])]) == [[pytest.approx(1.128588e-19, rel=1e-6, abs=0)]]


def test_integrals_and_sums(language, run):
    agree(language, run, list(CASES.values()), 1e-8)


def test_what_diverges_is_nan(language, run):
    jobs = [(emit(language, f"f{i}", (a, b), formula, []), [(1, 1)]) for i, formula in enumerate(DIVERGENT.values())]
    assert np.isnan(run(jobs)).all()


@pytest.mark.parametrize(
    ("estimator", "settings", "points"),
    [
        ("plugin", {"order": 5}, [(10000, 5, 2), (50, 3, 18)]),
        ("posterior", {"prior": "prior"}, [(100, 5, 2, 0.3), (400, 2, 9, 0.9)]),
        ("posterior", {"model": "logistic"}, [(100, 5, 2), (400, 2, 6)]),
        ("posterior", {"model": "mixture"}, [(500, 3, 3)]),
    ],
)
def test_expansions(language, run, estimator, settings, points):
    series = asy.bias(estimator, **settings)
    code = series.code(language.upper(), name="f0")
    assert max(map(len, code.splitlines())) <= 130
    assert "doubles" in code
    arguments, formula = series._as_function()
    expected = [by_mpmath(tuple(arguments), formula, point, 20) for point in points]
    assert run([(code, points)]) == [pytest.approx(expected, rel=1e-8, abs=0)]


def test_names_stay_names(language, run):
    names = "lambda lambda_ gamma beta c T pi np exp double if function y1 _x x θ theta t1 f0 NAN anchor M_PI".split()  # noqa: SIM905
    names += ["a b", "a'\"", "a\nb", "*/ /* ??/", "\\", "", "c"]
    arguments = [sp.Dummy(name) for name in names]
    weighted = sum(k * symbol for k, symbol in enumerate(arguments, 1))
    formula = sp.exp(weighted / 1e4) * sp.gamma(weighted / 1e4) * sp.pi * CASES["poisson"][0].subs({a: 2, b: 1})
    code = emit(language, "f0", arguments, formula, ["coding: none", *names])
    assert "stands for '_x'" in code
    assert "stands for 'beta'" not in code
    z = sum(k * k for k in range(1, len(names) + 1)) / 1e4
    expected = float(2 * mpmath.pi * mpmath.exp(z) * mpmath.gamma(z))
    assert run([(code, [range(1, len(names) + 1)])]) == [[pytest.approx(expected)]]


def test_only_the_routines_in_use_are_written(language):
    assert "integrate" not in asy.bias("plugin").code(language)


@pytest.mark.parametrize(
    ("language", "name"), [("python", "np"), ("python", "len"), ("r", "pnorm"), ("r", "a b"), ("c", "y1"), ("c", "")]
)
def test_an_illegal_function_name_is_refused(language, name):
    with pytest.raises(InputError, match="cannot name a function"):
        asy.mean("plugin").code(language, name=name)


def test_an_unknown_language_lists_the_known():
    with pytest.raises(InputError, match="python, r, c, latex, json"):
        asy.mean("plugin").code("fortran")


def test_json_is_self_contained():
    series = asy.bias("posterior")
    assert json.loads(series.code("json")) == {"format_version": 1, **series.to_dict()}
    assert json.loads(emit("json", "g", [a], logit(a), []))["definitions"] == ["L = log(a/(1 - a))"]


@pytest.mark.parametrize("shift", range(5))
def test_a_long_line_is_not_broken_inside_a_power(shift):
    line = "y" * (1 + shift) + " = (" + "*".join(["x**2"] * 60) + ")"
    compile("\n".join(folded([line], "")), "<folded>", "exec")
