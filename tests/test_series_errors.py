"""The ± of `evaluate` covers the truth where no term of the series shows the error, and survives arithmetic."""

import inspect
import itertools
import math

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import asymptotics as asy


def ratios(series, points, truth):
    """The true error over the stated one, wherever an answer is given."""
    found = []
    for point in points:
        try:
            value = series.evaluate(**point)
        except asy.SeriesRangeError:
            continue
        exact = truth(**point)
        found.append(
            max(abs(value.value - float(exact)) - getattr(exact, "error", 0), 0) / (value.error or math.ulp(0))
        )
    return found


def grid(**axes):
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


MADE = {
    "complement": lambda b: 1 - b,
    "negative": lambda b: -b,
    "scaled": lambda b: b / 3 + 2,
    "sum": lambda b: b + asy.bias("plugin"),
    "resized": lambda b: b.subs(n="n + 1"),
    "all": lambda b: (2 * b.subs(n="n + 1") - 1).truncate(1) * 3,
}


@pytest.mark.parametrize("make", MADE.values(), ids=MADE)
@pytest.mark.parametrize(
    ("point", "message"),
    [
        ({"n": 40, "p": 3, "delta": 0.5}, "of no use"),
        ({"n": 20, "p": 30, "delta": 2}, "too small"),
        ({"n": 99, "p": -3, "delta": 2}, "whole number"),
        ({"n": 99, "p": 3, "delta": -2}, "delta > 0"),
    ],
)
def test_arithmetic_keeps_the_range(make, point, message):
    with pytest.raises(asy.InputError, match=message):
        make(asy.mean("actual")).evaluate(**point)


@given(st.integers(-5, 5).filter(bool), st.integers(-3, 3), st.integers(1, 3), st.integers(-4, 4))
def test_the_error_of_a_made_series_covers_the_truth(weight, constant, times, shift):
    made = (weight * asy.mean("plugin") + constant).subs(n=f"{times}*n + {2 * shift}", p="q + 1")
    found = made.evaluate(n=60, q=2, delta=2)
    truth = weight * asy.exact("plugin", n=60 * times + 2 * shift, p=3, delta=2).value + constant
    assert found.error / 30 < abs(found.value - truth) < found.error


def test_a_changed_size_is_judged_at_that_size():
    half = asy.bias("plugin").subs(n="n/2")
    assert half.evaluate(n=200, p=3, delta=2).error == pytest.approx(
        asy.bias("plugin").evaluate(n=100, p=3, delta=2).error
    )
    with pytest.raises(asy.InputError, match="n/2 must be a whole number"):
        half.evaluate(n=201, p=3, delta=2)
    with pytest.raises(asy.InputError, match="n=20 is too small"):
        half.evaluate(n=40, p=30, delta=2)


def test_a_difference_shows_both_sets_of_conventions():
    gap = asy.mean("plugin", prior=0.3) - asy.mean("1/D^4", divisor="mle")
    assert gap.title == "mean(plugin) - mean(1/D^4)"
    assert gap.conventions.items() >= {"prior": "3/10 | 1/2", "divisor": "unbiased | mle", "model": "normal"}.items()
    assert all("formal" in str(made) for made in (gap, -gap, gap.subs(p=5), gap.subs(n="2*n")))
    assert "3/10 | 1/2" in gap.code("r")


def test_the_proportional_regime_keeps_its_arguments_and_its_company():
    series = asy.mean("actual", regime="proportional", order=1)
    plain = series.lambdify()(n=200, p=100, delta=3)
    assert (1 - series).lambdify()(n=200, p=100, delta=3) == pytest.approx(1 - plain)
    assert series.subs(n="2*n").lambdify()(n=100, p=100, delta=3) == pytest.approx(plain)
    assert series.subs(n="2*n").evaluate(n=100, p=100, delta=3).value == pytest.approx(plain)
    scope = {}
    exec((2 * series).code("python"), scope)
    assert list(inspect.signature(scope["f"]).parameters) == ["n", "p", "delta"]
    for mixed in (asy.mean("actual"), series.subs(n="2*n"), asy.mean("actual").subs(p=3)):
        with pytest.raises(asy.InputError, match="different regimes"):
            series - mixed
    for constant in (lambda: series * "p", lambda: series.subs(delta="p")):
        with pytest.raises(asy.InputError, match="p grows with n"):
            constant()


def test_the_parts_of_the_holdout_variance_keep_their_range():
    with pytest.raises(asy.InputError, match="too small"):
        asy.holdout_variance().test_set.evaluate(n=20, p=30, delta=2, m1=10, m2=10)


SIZES = [20, 50, 100, 400, 1000, 3000, 10**4, 10**5, 10**6]


def excess(gap, sd):
    """E max(X, 0) for a normal X with the mean -gap."""
    return sd * stats.norm.pdf(gap / sd) - gap * stats.norm.sf(gap / sd)


@pytest.mark.parametrize(
    ("formula", "laws", "truth"),
    [
        ("max(mean(x), mean(y))", {"x": "normal(1, 1)", "y": "normal(1.1, 1)"}, lambda n: excess(0.1, (2 / n) ** 0.5)),
        ("abs(mean(x)) + mean(x)^2", {"x": "normal(0.3, 1)"}, lambda n: 2 * excess(0.3, n**-0.5) + 1 / n),
        ("Heaviside(mean(x) - 1.2)", {"x": "exponential(1)"}, lambda n: stats.gamma.sf(1.2 * n, n)),
        ("Heaviside(mean(x) - 0.055)", {"x": "poisson(0.01)"}, lambda n: stats.poisson.sf(0.055 * n - 1e-9, n / 100)),
        ("Heaviside(var(x) - 1.3)", {"x": "normal(5, 1)"}, lambda n: stats.chi2.sf(1.3 * n, n - 1)),
        (
            "1000*Heaviside(mean(x) - 0.3)*mean(x)",
            {"x": "normal(0, 1)"},
            lambda n: 1000 * stats.norm.pdf(0.3 * n**0.5) / n**0.5,
        ),
        ("min(n, 75)*mean(x)/75", {"x": "normal(1, 1)"}, lambda n: min(n, 75) / 75 - 1),
    ],
)
def test_a_kink_in_a_function_of_means_is_covered_or_refused(formula, laws, truth):
    found = ratios(asy.bias(asy.of_means(formula, laws)), grid(n=SIZES), truth)
    assert 0 < len(found) < len(SIZES)
    assert max(found) < 1


def test_a_kink_in_named_variables_is_covered_or_refused():
    series = asy.expectation("Heaviside(X/n - 1.2)", variables={"X": "chi_square(n)"})
    found = ratios(series, grid(n=SIZES), lambda n: stats.chi2.sf(1.2 * n, n))
    assert found and max(found) < 1
    with pytest.raises(asy.SeriesRangeError, match=r"a kink of .* is within reach"):
        series.evaluate(n=100)


def test_a_kink_in_a_second_moment_is_covered_or_refused():
    series = asy.variance(asy.of_means("abs(mean(x))", {"x": "normal(0.3, 1)"}))
    found = ratios(series, grid(n=SIZES[:-2]), lambda n: stats.foldnorm.var(0.3 * n**0.5) / n)
    assert found and max(found) < 1


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("abs(L)", {"prior": 0.52, "sampling": "mixed"}),
        ("abs(L)", {"prior": 0.1, "sampling": "mixed"}),
        ("min(n1, n2)/n + Phi(-D/2)", {"prior": 0.4, "sampling": "mixed"}),
        ("Phi(-D/2)*(1 + min(n/p, 20))", {}),
    ],
)
def test_a_kink_in_an_error_rate_formula_is_covered_or_refused(formula, settings):
    points = grid(n=[30, 200, 1000, 10**5], p=[3], delta=[2])
    found = ratios(asy.mean(formula, **settings), points, lambda **at: asy.exact(formula, **at, **settings))
    assert 0 < len(found) < len(points)
    assert max(found) < 1


def test_a_far_kink_costs_little():
    near, far = (asy.mean(f, prior=0.3, sampling="mixed", population=1) for f in ("abs(L)", "(-L)"))
    point = {"n": 2000, "p": 3, "delta": 2}
    assert far.evaluate(**point).error < near.evaluate(**point).error < 1e-7


@pytest.mark.parametrize("estimator", ["mclachlan", "okamoto", "okamoto_ds"])
def test_the_clip_of_a_corrected_estimator_is_covered(estimator):
    points = grid(n=[20, 60, 300], p=[1, 6], delta=[0.7, 2, 5, 8])
    found = ratios(asy.mean(estimator), points, lambda **at: asy.exact(estimator, **at))
    assert len(found) > 8 and max(found) < 1


@pytest.mark.parametrize(
    ("estimator", "target", "settings"),
    [
        ("holdout", "actual", {}),
        ("holdout", None, {"test": 0.45, "population": 1}),
        ("kfold", "actual", {"prior": 0.3}),
        ("kfold", None, {"folds": 3, "population": 2}),
        ("actual", None, {"population": 1}),
        ("apparent", "actual", {"prior": 0.5, "fraction": 0.23}),
        ("plugin", None, {"prior": 0.37}),
        ("n1/n + Phi(-D/2)", None, {"population": 1}),
    ],
)
def test_rounded_sizes_are_covered(estimator, target, settings):
    series = asy.bias(estimator, **settings) if target else asy.mean(estimator, **settings)
    points = grid(n=[47, 125, 1000, 1001], p=[1, 4], delta=[2])
    found = ratios(series, points, lambda **at: asy.exact(estimator, target=target, **at, **settings))
    assert len(found) >= 2 and max(found) < 1


def test_the_rounded_holdout_has_the_value_that_quadrature_gives():
    found = asy.bias("holdout").evaluate(n=1000, p=1, delta=2)
    assert found.error / 2 < abs(found.value - 6.05985e-5) < found.error


def test_rounded_test_sets_are_covered_in_a_variance():
    found = asy.variance("holdout", test=0.105).evaluate(n=200, p=2, delta=2)
    truth = asy.simulate("holdout", test=0.105, n=200, p=2, delta=2, replicates=30_000, rng=0).variance()
    assert 3 * truth.error < abs(found.value - truth.value) < found.error + 3 * truth.error


def test_zero_terms_do_not_make_a_zero_error():
    normal = {"x": "normal(1, 2)"}
    late = asy.bias(asy.of_means("(mean(x) - 1)^8", normal)).evaluate(n=1000)
    assert late.value == 0 and 1 <= late.error / (105 * 2**8 / 1000**4) < 2
    assert asy.bias(asy.of_means("var(x)*n/(n - 1)", normal)).evaluate(n=10).error == 0
    for unknown in (
        asy.bias(asy.of_means("(mean(x) - 1)^20", normal)),
        asy.bias(asy.debias("plugin", order=4)).subs(p=1, delta=2),
    ):
        with pytest.raises(asy.SeriesRangeError, match="every correction at hand is zero"):
            unknown.evaluate(n=10**5)


def test_zero_terms_of_a_fit_are_judged_by_its_spread():
    normal = asy.MLE("-(x - m)^2/(2*s^2) - log(s) - log(2*pi)/2", positive="s")
    assert asy.bias(normal).evaluate(n=15, m=0, s=1)["m"].error == 0
    rate = asy.MLE("log(r) - r*x", support=(0, "oo"), positive="r")
    for n in (10, 40, 1000):  # The mean of log(r) exceeds its limit by log(n) - digamma(n).
        found = asy.bias(rate.of("log(r) - 1/(2*n) - 1/(12*n^2)")).evaluate(n=n, r=2)
        assert found.value == 0 < abs(mpmath.log(n) - mpmath.psi(0, n) - 1 / (2 * n) - 1 / (12 * n**2)) < found.error
        # The mean of r^3 is r^3 n^3/((n - 1)(n - 2)(n - 3)).
        if n > 10:
            found = asy.bias(rate.of("r^3*(1 - 6/n + 11/n^2)")).evaluate(n=10 * n, r=1)
            assert found.value == 0 < 6 / math.prod(10 * n - k for k in (1, 2, 3)) < found.error
    late = asy.bias(asy.of_means("mean(x) + 1000*sin(mean(x))^8", {"x": "normal(0, 1)"})).evaluate(n=1000)
    assert 1 < late.error / (1000 * 105 / 1000**4) < 2


def test_two_corrections_that_fall_by_a_factor_of_five_are_of_use():
    """The shape's bias is near (3a - 2/3)/(n - 3), to within 0.01 here."""
    fit = asy.MLE("(a - 1)*log(x) - x/s - a*log(s) - loggamma(a)", support=(0, "oo"), positive="a s")
    found = asy.bias(fit.of("a")).evaluate(n=15, a=8.8, s=1)
    assert abs(found.value - (3 * 8.8 - 2 / 3) / 12) + 0.01 < found.error
    with pytest.raises(asy.SeriesRangeError):
        asy.bias(fit.of("a")).evaluate(n=8, a=8.8, s=1)


def test_the_error_is_never_below_the_rounding_of_the_value():
    found = asy.mean("actual").evaluate(n=10**9, p=3, delta=2)
    assert found.error >= math.ulp(found.value)


def test_a_setting_that_cannot_be_meant_is_refused():
    with pytest.raises(asy.InputError, match="additional does not apply"):
        asy.variance("actual", additional=5)
    with pytest.raises(asy.InputError, match="additional does not apply"):
        asy.simulate("actual", additional=5, n=20, p=2, delta=2)
    with pytest.raises(asy.InputError, match="no target"):
        asy.variance("plugin", target="actual")
    count = asy.variance("Heaviside(-w)", on="new", additional=5).coefficients(p=3, delta=2)[0]
    assert count == pytest.approx(stats.norm.cdf(-1) * stats.norm.cdf(1) / 5)


def test_an_unclipped_correction_is_followed_to_any_distance():
    corrected = asy.debias("log(1 + exp(w))", target="limit")
    assert asy.exact(corrected, n=20, p=8, delta=40).value == pytest.approx(880.08, abs=1e-7)
    drawn = asy.simulate(corrected, n=20, p=8, delta=40, replicates=1000, rng=0).mean()
    assert abs(drawn.value - 880.08) < 4 * drawn.error
