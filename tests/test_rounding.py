"""`lambdify` and emitted Python, R and C are right to six digits however the terms of a formula cancel."""

import functools
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._algebra.special import SPELLINGS, Phi
from asymptotics._codegen import compiled, guarded, wide
from asymptotics._expansion.emit import emit
from numeric.precision import mp
from tests import emitted
from tests.laws import GAMMA, a, b, mean, x

BETA = "loggamma(a + b) - loggamma(a) - loggamma(b) + (a - 1)*log(x) + (b - 1)*log(1 - x)"
GAMMA_LAW = "(a - 1)*log(x) - x/b - a*log(b) - loggamma(a)"
GOMPERTZ = "log(a*b) + a + b*x - a*exp(b*x)"
NEGATIVE_BINOMIAL = "loggamma(x + a) - loggamma(a) - loggamma(x + 1) + a*log(a/(a + b)) + x*log(b/(a + b))"
SKEWNESS = "(mean(x^3) - 3*mean(x)*mean(x^2) + 2*mean(x)^3)/(mean(x^2) - mean(x)^2)^(3/2)"
# For each family: its series, and the powers of ten between which each parameter is drawn.
FAMILIES = {
    "beta": (lambda: asy.bias(asy.MLE(BETA, support=(0, 1), positive="a b").of("a")), [(-3, 4), (-3, 4)]),
    "gamma": (lambda: asy.bias(asy.MLE(GAMMA_LAW, support=(0, "oo"), positive="a b").of("a")), [(-4, 7), (-4, 4)]),
    "root": (lambda: asy.bias(asy.of_means("mean(sqrt(x))^2", {"x": "gamma(a, 1)"}), order=1), [(-4, 8)]),
    "skewness": (lambda: asy.bias(asy.of_means(SKEWNESS, {"x": "lognormal(0, s)"})), [(-3, 0.7)]),
    "plugin": (lambda: asy.bias("plugin", order=3), [(0, 2), (-6, 1.8)]),
    "logistic": (lambda: asy.mean("actual", model="logistic", order=1), [(0, 2), (-2, 1.2)]),
}


@functools.cache
def series(family):
    return FAMILIES[family][0]()


def truth(arguments, formula, point, digits=120):
    """Plain mpmath at a fixed, high precision."""
    with mp.workdps(digits):
        return float(compiled.for_mpmath(arguments, [formula])(*(mp.mpf(value) for value in point))[0])


@pytest.fixture(params=["lambdify", "python", "r", "c"])
def route(request):
    return request.param


@pytest.fixture
def values(route, tmp_path):
    """From (arguments, formula, points) for each formula, its values at those points."""

    def run(jobs):
        if route == "lambdify":
            return [list(guarded.in_doubles(args, formula)(*np.transpose(points))) for args, formula, points in jobs]
        sources = [(emit(route, f"f{i}", args, formula, []), points) for i, (args, formula, points) in enumerate(jobs)]
        return emitted.values(route, tmp_path, sources)

    return run


@functools.cache
def drawn(family):
    decades = np.transpose([(1, 4), *FAMILIES[family][1]])
    points = (10 ** np.random.default_rng(1).uniform(*decades, size=(4, decades.shape[1]))).tolist()
    function = series(family)._as_function()
    return (*function, points), [truth(*function, point, 20 if family == "logistic" else 120) for point in points]


def test_parameters_over_many_decades(values):
    jobs, expected = zip(*map(drawn, FAMILIES), strict=True)
    assert values(jobs) == [pytest.approx(row, rel=5e-7, abs=0) for row in expected]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data(), st.sampled_from(["beta", "gamma", "root", "skewness", "plugin"]))
def test_the_bound_covers_the_error_of_doubles(data, family):
    point = [10 ** data.draw(st.floats(*decades)) for decades in [(1, 4), *FAMILIES[family][1]]]
    function = series(family)._as_function()
    expected = truth(*function, point, 80)
    with np.errstate(all="ignore"):
        value, error = guarded._formula(*function).rough(*np.array(point))
    assert abs(value - expected) <= error or not error < 0.01 * abs(value)
    assert series(family).lambdify()(*point) == pytest.approx(expected, rel=5e-7, abs=0)


@functools.cache
def gompertz():
    """A long formula in integrals. The scale b does not enter the bias of the shape a."""
    return asy.bias(asy.MLE(GOMPERTZ, support=(0, "oo"), positive="a b").of("a"))._as_function()


@pytest.mark.parametrize("shape", [0.1, 4.0, 40.0])
def test_the_estimate_for_a_long_formula_covers_its_error_and_is_sharp(shape):
    with np.errstate(all="ignore"):
        value, error, *_ = guarded._formula(*gompertz()).rough(*np.array([50, shape, 2]))
    assert abs(value - truth(*gompertz(), (50, shape, 2), 25)) <= error
    assert error < 5e-7 * abs(value) or shape > 5


def test_a_long_formula_does_not_hide_what_a_sum_absorbs(values):
    """In doubles the small term is lost to the same integral in every run."""
    integral = mean(x, GAMMA, 0)
    padding = sum(1 / (integral + k) for k in range(2, 200)) / 10**30
    formula = (integral + b / 10**20) * a - a * integral + b / 10**20 + padding
    expected = 3e-20 + sum(1 / k for k in range(4, 202)) / 1e30
    assert values([((a, b), formula, [(2, 1)])]) == [[pytest.approx(expected, rel=5e-7, abs=0)]]


KNOWN = [
    ("beta", (30, 2, 1000), 0.197690, 3e-6),
    ("gamma", (30, 1e5, 1), 11000.0, 5e-6),
    ("skewness", (200, 0.02), -0.00199, 3e-3),
    ("root", (50, 100), 0.00499373442, 1e-8),
]


def test_known_values(values):
    found = values([(*series(family)._as_function(), [point]) for family, point, *_ in KNOWN])
    assert found == [[pytest.approx(value, rel=printed)] for *_, value, printed in KNOWN]


@pytest.mark.parametrize(("family", "point", "value", "printed"), KNOWN)
def test_mpmath_at_its_default_precision(family, point, value, printed):
    found = series(family).lambdify("mpmath")(*point)
    assert isinstance(found, mpmath.mpf)
    assert float(found) == pytest.approx(value, rel=printed)
    assert float(found) == pytest.approx(truth(*series(family)._as_function(), point), rel=1e-14)


def test_extreme_shapes_have_a_value(values):
    job = (*series("beta")._as_function(), [(30, 1000, 1000), (30, 0.01, 1000), (30, 1000, 0.01)])
    assert values([job]) == [pytest.approx([truth(*job[:2], point) for point in job[2]], rel=5e-7, abs=0)]


@functools.cache
def large_shapes():
    fit = asy.MLE(NEGATIVE_BINOMIAL, support=(0, "oo"), positive="a b", discrete=True)
    jobs = [(*function, [(50, 1000, 5)]) for function in (gompertz(), asy.bias(fit.of("a"), order=1)._as_function())]
    return jobs, [[truth(arguments, formula, point, 40)] for arguments, formula, [point] in jobs]


def test_integrals_and_sums_at_large_shapes_have_a_value(values):
    jobs, expected = large_shapes()
    assert values(jobs) == [pytest.approx(row, rel=5e-7, abs=0) for row in expected]


@pytest.mark.parametrize("seed", range(6))
def test_having_a_value_does_not_turn_on_the_signs_of_the_moves(seed, monkeypatch):
    jobs, expected = large_shapes()
    (arguments, formula, [point]), generator = jobs[0], random.Random(seed)
    found = guarded._Formula(arguments, formula)
    monkeypatch.setattr(random, "Random", lambda _: generator)
    with np.errstate(all="ignore"):
        integrals = found.rough(*np.array(point, dtype=float))[2:]
    assert found.widely(*point, *integrals) == pytest.approx(expected[0][0], rel=5e-7, abs=0)


def test_every_function_has_more_digits_than_doubles(values):
    """A difference over a step of 1e-20 is nothing in doubles."""
    z = sp.Symbol("z", real=True)
    others = {sp.Min: sp.Min(z, 1), sp.Max: sp.Max(z, -9), sp.polygamma: sp.polygamma(0, z) + sp.polygamma(3, z)}
    others |= {
        sp.sign: z * sp.sign(z),
        sp.Heaviside: z * sp.Heaviside(z),
        sp.exp: sp.log(1 + sp.exp(z)) * sp.E,
    }
    points = {sp.gamma: [-2.5, 170.0], sp.loggamma: [0.3, 900.0], Phi: [-30.0, -7.9, 8.1], sp.atan: [-40.0, 0.3]}
    points |= {sp.acosh: [1.5]}
    jobs = []
    for function in SPELLINGS:
        formula = others[function] if function in others else function(z)
        jobs.append(((z, b), formula.subs(z, z + b) - formula, [(at, 1e-20) for at in points.get(function, [0.7])]))
    expected = [[truth(args, formula, point) for point in at] for args, formula, at in jobs]
    assert values(jobs) == [pytest.approx(row, rel=5e-7, abs=0) for row in expected]


def test_zeros_and_the_range_of_doubles(values):
    beside = 2**0.5
    cases = [
        (a**2 / 3 - b * a / 7, (3, 7), 0.0),
        ((b - 1) * mean(x, GAMMA, 0), (2, 1), 0.0),
        (a**2 - 2 * b, (beside, 1), truth((a, b), a**2 - 2 * b, (beside, 1))),
        (1 + a**10 * b**10, (1e-33, 1e30 * 1e3), 2.0),
        (sp.exp(-a) * b, (760, 1e300), float(mpmath.exp(-760) * 1e300)),
        (sp.Max(0, a - b), (1, 2), 0.0),
    ]
    found = values([((a, b), formula, [point]) for formula, point, _ in cases])
    assert found == [[pytest.approx(value, rel=5e-7, abs=0)] for *_, value in cases]


def test_what_the_digits_cannot_reach_is_nan_in_emitted_code(route, values):
    """The first loses 200 digits, and the second all that its integral has in doubles."""
    closed, integral = sp.exp(a) + sp.exp(-a) - 2, mean(x, GAMMA, 0) - a * b + b / 10**14
    (first,), (second,) = values([((a, b), closed, [(1e-100, 1)]), ((a, b), integral, [(2, 1)])])
    if route == "lambdify":
        assert [first, second] == pytest.approx([1e-200, 1e-14], rel=5e-7, abs=0)
    else:
        assert np.isnan([first, second]).all()


def test_lambdify_keeps_the_shape_of_long_arrays_with_doubtful_points():
    shapes = np.full((3, 6000), 2.0)
    shapes[2, -1] = 1000
    found = series("root").lambdify()(50, shapes)
    expected = [truth(*series("root")._as_function(), (50, shape)) for shape in (2, 1000)]
    np.testing.assert_allclose(found, np.where(shapes == 2, *expected), rtol=5e-7)
    assert series("root").lambdify()(np.inf, 2) == 0
    assert series("root").lambdify()(50, []).shape == (0,)


@pytest.mark.parametrize(
    ("make", "point"),
    [
        (lambda: asy.MLE(GAMMA_LAW, support=(0, "oo"), positive="a b").of("a"), {"n": 30, "a": 10**5, "b": 1}),
        (lambda: asy.of_means(SKEWNESS, {"x": "lognormal(0, s)"}), {"n": 200, "s": 0.02}),
    ],
)
def test_a_debiased_estimator_is_simulated_in_more_digits_than_doubles(make, point):
    """The second-order correction is tiny, but in doubles it is noise."""
    first, second = (asy.debias(make(), order=order) for order in (1, 2))
    found = asy.simulate([first, second], replicates=200, rng=1, workers=1, **point)
    assert found.variance(second).value == pytest.approx(found.variance(first).value, rel=3e-3)


def test_means_that_cancel_are_not_simulated_until_they_are_centred():
    def variance(formula):
        estimator = asy.of_means(formula, {"x": "lognormal(0, s)"})
        return asy.simulate(estimator, n=200, s=1e-5, replicates=1000, rng=1, workers=1).variance().value

    with pytest.raises(asy.InputError, match="subtract about its mean"):
        variance(SKEWNESS)
    assert variance(SKEWNESS.replace("x", "(x - 1)")) == pytest.approx(6 / 200, rel=0.15)


@given(st.lists(st.floats(0.01, 100), min_size=3, max_size=3))
def test_a_long_table_in_balls_covers_the_exact_value(leaves):
    """It adds up x/(y + z) - y 200 times, where x is known to 30 digits."""
    codes = (-3, -4, 1, *(2, -6, 5, -3) * 200, 0)
    x = wide.wide(leaves[0]) + wide.wide_fuzz() * 1e-30
    found = guarded._table(codes, [x, *map(wide.wide, [*leaves[1:], -1])])
    first, second, third = map(Fraction, leaves)
    for moved in (first - Fraction(1e-30), first + Fraction(1e-30)):
        gap = 200 * (moved / (second + third) - second) / Fraction(2) ** found.exponent - found.digits
        assert found.error / 10 < abs(gap) <= found.error
