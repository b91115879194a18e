"""Combinations, covariances, cumulants and targets, in every family and with their checks."""

import pickle

import pytest
import sympy as sp

import asymptotics as asy
from tests.checks import assert_confirmed

POINT = {"p": 3, "delta": 2}
HALF_LINE = {"support": (0, "oo")}
GAMMA = "(a - 1)*log(x) - x/s - a*log(s) - loggamma(a)"
EXPONENTIAL = asy.MLE("log(r) - r*x", positive="r", **HALF_LINE)
RATE = EXPONENTIAL.of("r")
CORRELATION = asy.of_means("corr(x, y)", {"x, y": "bivariate_normal(0, 0, 1, 1, rho)"})


@pytest.fixture(scope="module")
def gamma():
    keywords = {"positive": "a s", **HALF_LINE}
    return asy.MLE(GAMMA, **keywords), asy.EstimatingEquations(["x - a*s", "x^2 - a*(a + 1)*s^2"], GAMMA, **keywords)


def same(first, second, **point):
    assert any(found := first.coefficients(**point))
    assert found == pytest.approx(second.coefficients(**point), rel=1e-8, abs=1e-13)


def test_known_cumulants():
    (r,), (rho,) = RATE.parameters, CORRELATION.parameters
    assert asy.cumulant(RATE, 3).terms == (0, 0, 4 * r**3)
    assert asy.cumulant(RATE, 4).terms == (0, 0, 0, 30 * r**4)
    assert asy.cumulant(RATE, 2).terms == asy.variance(RATE).terms
    # The correlation coefficient has the skewness -6ρ/√n and the excess kurtosis 6(12ρ² - 1)/n.
    assert sp.expand(asy.cumulant(CORRELATION, 3).coefficient(2) + 6 * rho * (1 - rho**2) ** 3) == 0
    assert sp.expand(asy.cumulant(CORRELATION, 4).coefficient(3) - 6 * (12 * rho**2 - 1) * (1 - rho**2) ** 4) == 0
    assert asy.cumulant(asy.of_variables("X/n", {"X": "chi_square(n)"}), 4).terms == (0, 0, 0, 48)


@pytest.mark.parametrize("k", [3, 4])
def test_a_cumulant_of_the_plug_in_estimate_is_that_of_its_own_variables(k):
    """With p = 1 and equal classes, D² is a normal square over a chi-square."""
    variables = {"Z": "normal(2, 2/sqrt(n))", "U": "chi_square(n - 2)"}
    direct = asy.cumulant(asy.of_variables("Phi(-Z*sqrt((n - 2)/U)/2)", variables), k)
    same(asy.cumulant("plugin", k).subs(p=1, delta=2), direct)


@pytest.mark.parametrize("k", [3, 4])
def test_the_actual_error_starts_later_as_a_quadratic_form_does(k):
    """To the leading order it is a weighted sum of one χ² and p - 1 others, whose weights its mean shows."""
    one, both = (asy.mean("actual").coefficients(p=p, delta=2)[1] for p in (1, 2))
    series = asy.cumulant("actual", k)
    assert series.order == k
    size = 2 ** (k - 1) * sp.factorial(k - 1) * (one**k + 4 * (both - one) ** k)
    assert series.coefficients(p=5, delta=2) == pytest.approx([0] * k + [float(size)])


@pytest.mark.parametrize("verb", [asy.mean, asy.variance, lambda e, **s: asy.cumulant(e, 3, **s)])
@pytest.mark.parametrize("settings", [{}, {"model": "nearest_mean"}])
def test_a_function_of_averages_without_points_is_that_formula(verb, settings):
    parts = {"a": asy.formula("Phi(-D/2)"), "b": asy.formula("1/(1 + D^2)")}
    combined = asy.combine("a^2/b*n/(n - 1) + log(b)", parts)
    whole = "Phi(-D/2)^2*(1 + D^2)*n/(n - 1) - log(1 + D^2)"
    same(verb(combined, **settings), verb(whole, **settings), **POINT)


def test_the_mean_of_a_product_is_the_covariance_plus_the_product_of_the_means():
    both, together = asy.mean(asy.combine("apparent*actual")), asy.covariance("apparent", "actual")
    a, b = (asy.mean(name).coefficients(**POINT) for name in ("apparent", "actual"))
    expected = [c + sum(a[j] * b[k - j] for j in range(k + 1)) for k, c in enumerate(together.coefficients(**POINT))]
    assert both.coefficients(**POINT) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("first", "second", "settings"),
    [
        ("posterior", "plugin", {"prior": 0.3, "fraction": 0.4}),
        ("holdout", "actual", {}),
        ("posterior_additional", "apparent", {"additional": 5}),
        ("apparent", "leave_one_out", {"model": "quadratic"}),
    ],
)
def test_the_variance_of_a_sum_has_the_covariance(first, second, settings):
    total = asy.variance(asy.combine(f"{first} + 3*{second}"), **settings)
    own = [asy.variance(name, **({} if name == "actual" else settings)) for name in (first, second)]
    same(total, own[0] + 9 * own[1] + 6 * asy.covariance(first, second, **settings), **POINT)


def test_a_weight_stays_a_symbol():
    mix = asy.combine("(1 - t)*apparent + t*leave_one_out", constants={"t": (0, 1)})
    same(asy.bias(mix).subs(t=0.25), 0.75 * asy.bias("apparent") + 0.25 * asy.bias("leave_one_out"), **POINT)
    truth = [
        asy.exact(e, n=40, **POINT, **at).value
        for e, at in ((mix, {"t": 0.25}), ("apparent", {}), ("leave_one_out", {}))
    ]
    assert truth[0] == pytest.approx(0.75 * truth[1] + 0.25 * truth[2])
    assert asy.check(asy.bias(mix), t=0.25, method="quadrature").verdict == "pass"


def test_a_loss_that_is_corrected_for_its_optimism_has_none_left():
    corrected = asy.debias("expit(-w)^2", target="new", order=1)
    assert asy.bias(corrected, target="new", order=1).terms == (0, 0)
    assert asy.bias("expit(-w)^2", target="new", order=1).coefficient(1) != 0


def test_any_estimator_is_a_target():
    same(asy.bias("leave_one_out", target="apparent"), asy.mean("leave_one_out") - asy.mean("apparent"), **POINT)
    optimism = asy.bias("expit(-w)^2", target="new")
    same(optimism, asy.mean("expit(-w)^2") - asy.mean("expit(-w)^2", on="new"), **POINT)
    assert asy.bias("apparent", target="new").terms == asy.bias("apparent").terms
    assert asy.mse(RATE, target=asy.debias(RATE)).terms == (0, 0, RATE.parameters[0] ** 2)
    assert optimism.conventions["target"] == "new"
    assert asy.check(optimism, method="quadrature").verdict == "pass"
    assert asy.check(asy.mean("expit(-w)^2") - asy.mean("expit(-w)^2", on="new"), method="quadrature").verdict == "pass"
    assert asy.bias(asy.debias("plugin", target="apparent"), target="apparent", order=1).terms == (0, 0)


@pytest.mark.parametrize(
    ("series", "point"),
    [
        (lambda: asy.covariance("posterior", "plugin", order=1), {}),
        (lambda: asy.cumulant("plugin", 3), {}),
        (lambda: asy.bias(asy.combine("plugin^2/actual"), target="limit", order=1), {}),
        (lambda: asy.covariance(RATE, EXPONENTIAL.of("exp(-r)"), order=1), {"r": 2}),
        (lambda: asy.cumulant(RATE, 3), {"r": 2}),
        (lambda: asy.cumulant(CORRELATION, 3), {"rho": 0.5}),
    ],
)
def test_checks_pass_the_formula_and_would_fail_a_wrong_one(series, point):
    assert_confirmed(series(), **point)


def test_a_fit_gives_all_its_parameters(gamma):
    both = asy.bias(gamma[0], order=1)
    assert list(both) == ["a", "s"] and both["a"] == asy.bias(gamma[0].of("a"), order=1)
    assert str(both).count("c1 =") == 2 and str(both).count("log-density") == 1
    scope = {}
    exec(both.code("python"), scope)
    assert scope["f_s"](50, 2, 3) == pytest.approx(both.coefficients(a=2, s=3)["s"][1] / 50)
    assert pickle.loads(pickle.dumps(both)) == both
    assert asy.check(both, a=2, s=3, method="quadrature").verdict == "pass"
    with pytest.raises(asy.InputError, match="choose from a, s"):
        both["k"]


def test_two_fits_share_a_sample(gamma):
    likelihood, moments = gamma[0].of("a"), gamma[1].of("a", name="moments")
    # An efficient estimator is uncorrelated with its difference from any other, to the first order.
    same(asy.covariance(likelihood, moments, order=1), asy.variance(likelihood, order=1), a=2, s=1)
    ranking = asy.rank([moments, likelihood, asy.debias(likelihood)], n=40, a=2, s=1, replicates=5000, rng=0)
    assert [row.name for row in ranking] == ["debias(a, order=1)", "a", "moments"]
    alone = asy.simulate(moments, n=40, a=2, s=1, replicates=5000, rng=1).mse()
    assert abs(ranking[2].mse - alone.value) < 4 * (alone.error + ranking[2].error)
    (row,) = asy.rank(likelihood, n=200, a=2, s=1, replicates=5000, rng=0)
    assert abs(row.series - row.mse) < 4 * row.error + row.mse / 100


def test_several_estimators_of_ones_own_in_one_run():
    better, mean = asy.debias(RATE), EXPONENTIAL.of("1/r")
    run = asy.simulate([RATE, better, mean], n=20, r=2, replicates=20_000, rng=0, cumulants=3)
    run = pickle.loads(pickle.dumps(run))
    for found, truth in [
        (run.bias(RATE), 2 / 19),
        (run.bias(better), 0),
        (run.bias(RATE, target=better), 2 / 19),
        (run.covariance(RATE, mean), -1 / 19),
        (run.cumulant(mean, 3), 2 / 8 / 400),
    ]:
        assert abs(found.value - truth) < 4 * found.error < 0.2 * (abs(truth) or 0.1)


def test_a_target_is_simulated_beside_the_estimators():
    run = asy.simulate("posterior", target="new", n=40, replicates=5000, rng=0, **POINT)
    truth = asy.exact("posterior", target="new", n=40, **POINT).value
    assert abs(run.bias().value - truth) < 4 * run.bias().error and "against new" in str(run)
    with pytest.raises(asy.InputError, match="not simulated; give it to simulate as target"):
        run.bias(target="plugin")


@pytest.mark.parametrize(
    ("formula", "laws", "point"),
    [
        ("corr(x, y)", {"x, y": "bivariate_normal(0, 0, 1, 1, rho)"}, {"rho": 0.5}),
        ("mean(x)/mean(y)", {"x": "poisson(m)", "y": "gamma(a, s)"}, {"m": 2, "a": 3, "s": 1}),
        ("logit(mean(x))", {"x": "beta(a, b)"}, {"a": 2, "b": 3}),
        ("sd(x)", {"x": "normal(m, s)"}, {"m": 1, "s": 2}),
        ("mean(x)^2", {"x": "binomial(k, q)"}, {"k": 3, "q": 0.3}),
        ("1/mean(x)", {"x": "uniform(1, 2*b)"}, {"b": 2}),
    ],
)
def test_a_function_of_means_is_debiased_by_estimates_alone(formula, laws, point):
    plain = asy.of_means(formula, laws)
    better = asy.debias(plain)
    assert not {symbol.name for symbol in better.expr.free_symbols} & (point.keys() - {"k"})
    assert asy.bias(better, order=1).terms == (0, 0)
    run = asy.simulate([plain, better], n=60, replicates=10_000, rng=0, **point)
    assert abs(run.bias(better).value) < abs(run.bias(plain).value) / 5


def test_without_a_law_the_correction_has_sample_cumulants():
    assert str(asy.debias(asy.of_means("var(x)")).expr) == "var(x) + var(x)/n"
    assert asy.bias(asy.debias(asy.of_means("mean(x)^3"), order=2)).terms == (0, 0, 0)


def test_a_combination_is_debiased_and_computed_on_data():
    from sklearn.datasets import load_iris

    assert asy.bias(asy.debias(asy.combine("sqrt(apparent*plugin)"), order=2)).terms == (0, 0, 0)
    x, y = load_iris(return_X_y=True)
    table = asy.estimate(
        x[50:], y[50:], estimators=[asy.combine("(apparent + plugin)/2", name="half"), "apparent", "plugin"]
    )
    assert table["half"].value == pytest.approx((table["apparent"].value + table["plugin"].value) / 2)
    assert table["half"].rests_on_model and table["half"].error > 0


@pytest.mark.parametrize("model", ["logistic", "mixture"])
def test_second_moments_reach_the_second_order(model):
    point = {"p": 2, "delta": 3}
    series = asy.mse("posterior", model=model)
    first, second = series.coefficients(**point)[1:]
    drawn = asy.simulate("posterior", model=model, n=300, replicates=40_000, rng=0, **point).mse()
    assert abs(drawn.value - first / 300 - second / 300**2) < 3 * drawn.error + abs(second) / 300**2 / 4
    assert abs(drawn.value - first / 300) > 5 * drawn.error


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: asy.combine("apparent + aparent"), "did you mean 'apparent'"),
        (lambda: asy.combine("2*n"), "holds no estimator"),
        (lambda: asy.combine("max(apparent, plugin)"), "kink"),
        (lambda: asy.combine("a + apparent", {"a": RATE}), "not computed on one sample"),
        (lambda: asy.covariance(RATE, CORRELATION), "not computed on one sample"),
        (lambda: asy.mean(asy.combine("1/(apparent - actual)")), "not smooth and finite"),
        (lambda: asy.covariance("kfold", "apparent"), "half powers"),
        (lambda: asy.covariance("leave_one_out", "apparent", order=2), "limit of 1"),
        (lambda: asy.cumulant("holdout", 3), "only weighted sums"),
        (lambda: asy.cumulant("ubar", 3, model="quadratic"), "derive does not apply"),
        (lambda: asy.cumulant(RATE, 5), "through the fourth"),
        (lambda: asy.bias(RATE, target="actual"), "target must be one of limit"),
        (lambda: asy.bias("plugin", target="bayez"), "did you mean 'bayes'"),
        (lambda: asy.exact(asy.combine("plugin^2"), n=30, **POINT), "weighted sums"),
        (lambda: asy.simulate([RATE, EXPONENTIAL.of("2*r", name="r")], n=30, r=1), "one name"),
        (lambda: asy.debias(asy.of_variables("1/(X/n)", {"X": "gamma(n*a, 1)"})), "does not estimate"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(asy.InputError, match=message):
        call()


def test_a_refusal_names_the_parameter_whose_series_is_of_no_use():
    both = asy.bias(asy.MLE("(a - 1)*log(x) - x/s - a*log(s) - loggamma(a)", support=(0, "oo"), positive="a s"))
    with pytest.raises(asy.SeriesRangeError, match=r"bias\(a\): .* of no use"):
        both.evaluate(n=8, a=9, s=1)


ON_NEW = [asy.formula(formula, on="new") for formula in ("expit(-w)", "Heaviside(-w)")]


@pytest.mark.parametrize(
    ("first", "second", "settings", "n", "replicates"),
    [
        ("holdout", "plugin", {}, 300, 20_000),
        ("kfold", "plugin", {}, 300, 8_000),
        ("leave_one_out", "posterior", {}, 300, 8_000),
        (*ON_NEW, {"additional": 5}, 100, 100_000),
    ],
)
def test_argued_covariances_are_those_of_a_simulation(first, second, settings, n, replicates):
    """The terms that are left out are about p/n of the last one."""
    *earlier, last = (c / n**k for k, c in enumerate(asy.covariance(first, second, **settings).coefficients(**POINT)))
    drawn = asy.simulate([first, second], n=n, replicates=replicates, rng=0, **POINT, **settings)
    found = drawn.covariance(first, second)
    allowance = 3 * found.error + abs(last) * POINT["p"] / n
    assert abs(found.value - sum(earlier) - last) < allowance < found.value / 10
