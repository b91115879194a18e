import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._algebra.field import Field
from asymptotics._algebra.named import Integral, calls
from asymptotics._algebra.symbols import p
from asymptotics._cli.derive import derive
from asymptotics._families.classification.averages import ACTUAL, alone
from asymptotics._families.classification.quadratic.covariances import in_dimension
from asymptotics._families.classification.settings import resolve_settings
from numeric.errors import ConvergenceError, InputError, SeriesRangeError, UnsupportedError
from tests import emitted

SPHERES, ELLIPSOIDS = json.loads((Path(__file__).parent / "reference" / "quadratic.json").read_text())
COUNTS = ["actual", "apparent", "leave_one_out"]


def mean(estimator="actual", **keywords):
    return asy.mean(estimator, model="quadratic", **keywords)


def first_order(row):
    return mean(shift=row["shift"], variances=row["variances"]).coefficients()[1]


def test_reference_with_equal_means():
    assert first_order(SPHERES) == pytest.approx(SPHERES["first_order"], abs=5e-7)
    assert mean(variances=4).coefficients(p=8, delta=0)[1] == pytest.approx(SPHERES["first_order"], abs=5e-7)


def test_reference_with_unequal_means():
    """The reference is itself simulated, and lies 3.2 of its standard errors low. The next test is sharper."""
    assert first_order(ELLIPSOIDS) == pytest.approx(ELLIPSOIDS["first_order"], abs=4 * ELLIPSOIDS["standard_error"])


def test_boundary_integral_by_sampling():
    """v = ¼ ∫ δ(H) √(f1 f2) Σ (r⁴ + p) dx, with points drawn from √(f1 f2) and a fourth-order kernel for δ."""
    shift, variances = np.array(ELLIPSOIDS["shift"]), np.array(ELLIPSOIDS["variances"])
    mass = np.prod(np.sqrt(2 * np.sqrt(variances) / (1 + variances)) * np.exp(-(shift**2) / (4 * (1 + variances))))
    rng, width, batches = np.random.default_rng(0), 0.6, []
    for _ in range(40):
        x = shift / (1 + variances) + np.sqrt(2 * variances / (1 + variances)) * rng.standard_normal((100_000, 8))
        own, other = (x**2).sum(axis=1), ((x - shift) ** 2 / variances).sum(axis=1)
        z = (other - own + np.log(variances).sum()) / (2 * width)
        kernel = (3 - z**2) / 2 * np.exp(-(z**2) / 2) / (width * math.sqrt(2 * math.pi))
        batches.append(mass * np.mean(kernel * (own**2 + other**2 + 16)) / 4)
    error = np.std(batches, ddof=1) / math.sqrt(len(batches))
    assert error < ELLIPSOIDS["standard_error"] / 3
    assert first_order(ELLIPSOIDS) == pytest.approx(np.mean(batches), abs=4 * error)


@pytest.mark.parametrize(("k", "row"), [(3, [9.00, 13.79, 23.03, 41.34, 77.87]), (20, [1.35, 2.07, 3.45, 6.20, 11.68])])
def test_fukunaga_table_5_10(k, row):
    """The book prints delta as 2.56. One value that rounds to it gives every entry; 2.5631 is up to 0.035% higher."""
    gap = mean("leave_one_out", order=1) - mean("apparent", order=1)
    for size, printed in zip((4, 8, 16, 32, 64), row, strict=True):
        at = {delta: 100 * gap.coefficients(p=size, delta=delta)[1] / (2 * k * size) for delta in (2.5631, 2.56345)}
        assert round(at[2.56345], 2) == printed
        assert at[2.5631] == pytest.approx(printed, abs=0.005 + 3.5e-4 * printed)


def test_growth_in_the_dimension():
    assert sp.degree(sp.expand(asy.mean("actual").coefficient(1)), p) == 1
    assert sp.degree(sp.expand(mean().coefficient(1)), p) == 2


@pytest.mark.parametrize("estimator", COUNTS)
@pytest.mark.parametrize("keywords", [{}, {"prior": 0.3, "fraction": 0.6, "population": 2}, {"sampling": "mixed"}])
@pytest.mark.parametrize(("size", "variances"), [(1, 1), (4, 1), (1, 3), (2, 0.4), (6, 3)])
def test_closed_forms_agree_with_quadrature(estimator, keywords, size, variances):
    closed = mean(estimator, variances=variances, order=1, **keywords).coefficients(p=size, delta=1.5)
    shift = [1.5 / math.sqrt(size)] * size
    assert mean(estimator, shift=shift, variances=variances, **keywords).coefficients() == pytest.approx(closed, 1e-9)


def test_proportional_covariances_tend_to_equal_ones():
    near = mean(shift=[2, 0, 0], variances=1 + 1e-7).coefficients()
    assert near == pytest.approx(mean(order=1).coefficients(p=3, delta=2), rel=1e-6)


def test_symbolic_ratio_and_prior():
    general = mean(variances="c", prior="a").coefficients(p=3, delta=1, c=0.5, a=0.3)
    assert general == pytest.approx(mean(shift=[1, 0, 0], variances=0.5, prior=0.3).coefficients(), rel=1e-9)


def test_equal_means_leave_no_integral():
    found = calls([mean(variances="c").subs(delta=0).coefficient(1)])
    assert not any(isinstance(call.definition, Integral) for call in found)


def test_no_boundary():
    """Class 2 is the likelier one everywhere, so the error is the prior of class 1."""
    assert mean(variances=2, prior=0.02).coefficients(p=1, delta=0.1) == pytest.approx([0.02, 0])
    assert mean(variances=2, prior=0.02, shift=[0.1]).coefficients() == pytest.approx([0.02, 0])


@pytest.mark.parametrize("language", ["python", "r", "c"])
def test_emitted_code(language, tmp_path):
    """The kernels have roots and logarithms of exact zeros: at some nodes, and without a boundary at all of them."""
    expansion, points = mean(variances=2, prior=0.02), [(100, 3, 3), (100, 1, 0.1)]
    c0, c1 = expansion.coefficients(p=3, delta=3)
    (found,) = emitted.values(language, tmp_path, [(expansion.code(language, name="f0"), points)])
    assert found == pytest.approx([c0 + c1 / 100, 0.02], rel=1e-9)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_affine_invariance_and_swapped_classes(seed):
    rng = np.random.default_rng(seed)
    shift, variances = rng.normal(size=3), np.exp(rng.normal(size=3))
    matrix, origin = np.linalg.qr(rng.normal(size=(3, 3)))[0] * [1, 2, 5], rng.normal(size=3)
    means, covariances = (origin, origin + matrix @ shift), (matrix @ matrix.T, matrix * variances @ matrix.T)
    wanted = pytest.approx(mean(shift=shift, variances=variances, prior=0.3).coefficients(), rel=1e-8)
    assert mean(means=means, covariances=covariances, prior=0.3).coefficients() == wanted
    assert mean(means=means[::-1], covariances=covariances[::-1], prior=0.7).coefficients() == wanted


def test_splits_and_binomial_variance():
    populations = {"shift": [1, 0], "variances": [1, 2]}
    c0, c1 = mean(**populations).coefficients()
    assert mean("kfold", folds=5, **populations).coefficients() == pytest.approx([c0, c1 * 5 / 4])
    spread = asy.variance("apparent", model="quadratic", sampling="mixed", **populations)
    assert spread.coefficients() == pytest.approx([0, c0 * (1 - c0)])


def test_series_against_simulation():
    run = asy.simulate(COUNTS, model="quadratic", n=200, p=3, delta=2, replicates=20_000, rng=0, workers=1)
    for estimator in COUNTS:
        series, found = mean(estimator).evaluate(n=200, p=3, delta=2), run.mean(estimator)
        assert found.value == pytest.approx(series.value, abs=4 * found.error + series.error)


def test_stated_error_covers_the_far_branch():
    """In one dimension the second root of the fitted margin costs more than the series' next term."""
    series = mean().evaluate(n=100, p=1, delta=1)
    found = asy.simulate("actual", model="quadratic", n=100, p=1, delta=1, replicates=20_000, rng=0).mean("actual")
    assert 4 * found.error < abs(found.value - series.value) < series.error


def test_evaluate_refuses_where_p_squared_nears_n():
    assert asy.mean("actual").evaluate(n=200, p=20, delta=2).error < 0.01
    with pytest.raises(SeriesRangeError, match="simulate"):
        mean().evaluate(n=200, p=20, delta=2)


def test_command_line():
    arguments = ["actual", "--model", "quadratic", "--shift", "1,0", "--variances", "4,2", "--n", "500", "--json"]
    values = json.loads(CliRunner().invoke(derive, arguments).output)["values"]
    assert values == pytest.approx(mean(shift=[1, 0], variances=[4, 2]).coefficients())


EYE = [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"shift": [1, 0], "variances": [1, 2, 3]}, "one for each"),
        ({"variances": [1, -2]}, "positive"),
        ({"shift": []}, "entries"),
        ({"shift": [1, "x"]}, "number"),
        ({"shift": [0, 0]}, "identical"),
        ({"means": [[0, 0], [1, 0]]}, "together"),
        ({"means": [[0, 0], [1]], "covariances": [EYE, EYE]}, "one shape"),
        ({"means": [[0], [1]], "covariances": [EYE, EYE]}, "1 by 1"),
        ({"means": EYE, "covariances": [EYE, [[1, 0.5], [0, 1]]]}, "symmetric"),
        ({"means": EYE, "covariances": [EYE, [[1, 2], [2, 1]]]}, "positive definite"),
        ({"means": [[1, 1], [1, 1]], "covariances": [[[2, 1], [1, 3]]] * 2}, "identical"),
    ],
)
def test_bad_populations(keywords, message):
    with pytest.raises(InputError, match=message):
        mean(**keywords)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: mean("plugin"), UnsupportedError, "uses D"),
        (lambda: mean("posterior"), UnsupportedError, "simulate"),
        (lambda: mean(shift=[1], prior="a"), UnsupportedError, "give a number"),
        (lambda: mean(variances=[4, 0.25]), ConvergenceError, "corner"),
        (lambda: mean("kfold", variances=2, sampling="mixed"), UnsupportedError, "separate"),
        (lambda: mean(variances=2, prior="1/3").coefficients(p=2, delta=0), InputError, "single point"),
        (lambda: mean(variances=[2, 2], prior="1/3"), ConvergenceError, "settle"),
        (lambda: mean(variances=2, order=2), InputError, "limit of 1"),
        (lambda: mean().evaluate(n=16, p=8, delta=2), InputError, "each class"),
        (lambda: mean(variances="c").coefficients(p=2, delta=1, c=1), InputError, "not 1"),
        (lambda: asy.variance("apparent", model="quadratic", population=1, variances=2), UnsupportedError, "One class"),
        (lambda: asy.mean("actual", variances=[2, 3]), UnsupportedError, "one number for variances"),
        (lambda: asy.exact("actual", n=40, shift=[1, 0]), UnsupportedError, "given by p, delta"),
        (lambda: asy.simulate("actual", n=40, model="mixture", shift=[1]), UnsupportedError, "no shift"),
        (lambda: asy.simulate("actual", n=40, p=3, shift=[1, 0]), InputError, "drop p"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("settings", [{}, {"prior": 0.3, "sampling": "mixed"}])
def test_the_variance_of_the_actual_error_holds_beyond_the_dimensions_that_gave_it(settings):
    conventions = resolve_settings({"model": "quadratic", **settings})[1]
    direct = in_dimension(Field(), [alone(ACTUAL)] * 2, conventions, 2, 4)[2].expr
    found = asy.variance("actual", model="quadratic", **settings).coefficients(p=4, delta=2)
    assert found == pytest.approx([0, 0, float(direct.subs(asy.delta, 2))])


def test_the_variance_of_the_actual_error_is_that_of_a_quadratic_form():
    """The fitted margin's error on the boundary has 1, p - 1 and p(p - 1)/2 modes, of known sizes at delta = 2."""
    modes = [(4, 1), (8, 4), (4, 10)]
    expected = sum(size**2 * count for size, count in modes) * (math.exp(-0.5) / math.sqrt(2 * math.pi) / 4) ** 2 / 2
    assert asy.variance("actual", model="quadratic").coefficients(p=5, delta=2)[2] == pytest.approx(expected)


@pytest.mark.parametrize("settings", [{"prior": 0.3, "fraction": 0.4}, {"prior": 0.3, "sampling": "mixed"}])
def test_the_fit_does_not_enter_the_first_order_of_an_overall_count(settings):
    conventions = resolve_settings({"model": "quadratic", **settings})[1]
    with_fit = in_dimension(Field(), [alone(replace(ACTUAL, on="training"))] * 2, conventions, 1, 2)[1].expr
    found = asy.variance("apparent", model="quadratic", **settings).coefficients(p=2, delta=2)
    assert found == pytest.approx([0, float(with_fit.subs(asy.delta, 2))])


def test_one_class_has_a_variance_of_its_apparent_error():
    series = asy.variance("apparent", model="quadratic", population=1)
    drawn = asy.simulate("apparent", model="quadratic", population=1, n=600, p=2, delta=2, replicates=4000, rng=0)
    assert series.coefficients(p=2, delta=2)[1] / 600 == pytest.approx(drawn.variance().value, rel=0.08)
