"""Plans, each confirmed by a route of its own."""

import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import asymptotics as asy
from numeric.results import Estimate
from numeric.search import first_crossing


def exactly(height):
    return lambda n: Estimate(value=height(n), error=0.0, error_kind="estimate", method="")


@given(st.floats(1, 1e4), st.floats(0, 1e5), st.floats(1e-4, 0.5), st.floats(1, 1e7))
def test_the_search_finds_the_first_size_below_zero(c1, c2, level, guess):
    def height(n):
        return c1 / n + c2 / n**2 - level

    found = first_crossing(exactly(height), floor=-level, guess=guess, least=5, most=10**9)
    assert height(found.size) <= 0
    assert found.size == 5 or height(found.size - 1) > 0


@settings(derandomize=True, deadline=None)
@given(st.integers(2, 50), st.floats(-0.9, 3), st.floats(0.01, 0.4), st.floats(1, 1e4))
def test_the_search_looks_behind_the_teeth_of_rounding(width, rise, level, guess):
    """Each tooth starts at 1/k. It may fall, or rise past the start of the one before."""

    def height(n):
        k, within = divmod(n, width)
        return 1 / k + rise * within / width / (k * (k + 1)) - level

    found = first_crossing(
        exactly(height), floor=-level, guess=guess, least=2 * width, most=10**6, tooth=lambda n: n // width
    )
    assert found.size == next(n for n in itertools.count(2 * width) if height(n) <= 0)


def test_noise_leaves_a_whole_flat_tooth_open():
    def curve(n):
        return Estimate(value=1 / (n // 100) - 1 / 3, error=1e-3, error_kind="standard error", method="")

    found = first_crossing(curve, floor=-1 / 3, guess=350, least=100, most=10**4, tooth=lambda n: n // 100)
    assert (found.low, found.high) == (300, 399)


@pytest.mark.parametrize(
    ("keywords", "excess", "step"),
    [
        ({"p": 10, "delta": 2}, 0.01, 2),
        ({"p": 3, "delta": 1, "prior": 0.3}, 0.002, 1),
        ({"p": 200, "delta": 3}, 0.15, 2),
        ({"p": 2, "delta": 2, "sampling": "mixed"}, 0.01, 1),
    ],
)
def test_the_size_is_the_smallest_that_is_enough(keywords, excess, step):
    found = asy.plan(excess=excess, **keywords)
    enough, short = (asy.exact("actual", target="bayes", n=n, **keywords).value for n in (found.n, found.n - step))
    assert (found.method, found.n % step) == ("quadrature", 0)
    assert enough <= excess < short


@pytest.mark.parametrize("model", ["logistic", "quadratic"])
def test_other_models_are_confirmed_by_simulation(model):
    point = {"p": 2, "delta": 2, "model": model, "replicates": 4000}
    found = asy.plan(excess=0.005, rng=0, **point)
    again = asy.simulate("actual", n=found.n, rng=1, **point).bias(target="bayes")
    assert found.method == "simulation"
    assert abs(again.value - 0.005) < 4 * math.hypot(again.error, found.error) + 0.005 * 2 / found.n


def test_the_split_beats_others():
    point = {"n": 80, "p": 3, "delta": 2, "replicates": 6000, "rng": 0}
    found = asy.plan(**point)
    assert found.test + found.design == 80
    for test in (0.3, 0.85):
        other = asy.simulate("holdout", test=test, **point).mse()
        assert found.value < other.value - 3 * other.error


def test_the_quadratic_rule_wins_beyond_the_crossover():
    point = {"p": 3, "delta": 2, "variances": 2, "replicates": 4000, "rng": 0}
    found = asy.plan(**point)

    def lead(n):
        linear, quadratic = (asy.simulate("actual", n=n, model=m, **point).mean() for m in ("normal", "quadratic"))
        return (linear.value - quadratic.value) / math.hypot(linear.error, quadratic.error)

    assert lead(found.n // 4 * 2) < -3
    assert lead(found.n * 2) > 3


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"excess": 1e-12}, "needs more than"),
        ({"excess": 0.001, "variances": 4}, "fit the quadratic rule"),
        ({"variances": 1}, "tends to the Bayes error too"),
    ],
)
def test_an_unreachable_goal_is_said_to_be_so(keywords, reason):
    found = asy.plan(p=4, delta=2, **keywords)
    assert (found.n, found.reachable) == (None, False)
    assert reason in str(found)


@pytest.mark.parametrize("keywords", [{}, {"excess": 0}, {"excess": 0.1, "n": 50}, {"n": 9}])
def test_unclear_questions_are_refused(keywords):
    with pytest.raises(asy.InputError):
        asy.plan(p=4, delta=2, **keywords)


@pytest.mark.parametrize(("model", "n"), [("normal", 12), ("quadratic", 60)])
def test_the_default_ranking_takes_what_applies(model, n):
    assert {"apparent", "posterior"} <= {
        row.name for row in asy.rank(n=n, p=3, delta=2, model=model, replicates=200, rng=0)
    }


def test_ranking_sets_the_series_beside_simulation():
    ranking = asy.rank(["apparent", "plugin", "leave_one_out"], n=80, p=3, delta=2, replicates=20_000, rng=0)
    assert ranking[0].name == "plugin"
    assert [row.mse for row in ranking] == sorted(row.mse for row in ranking)
    assert ranking[0].series == pytest.approx(ranking[0].mse, abs=4 * ranking[0].error)


@pytest.mark.parametrize(
    ("prior", "excess", "sizes"),
    [
        (0.67, 0.02, (9, 5)),
        (0.6878, 0.02, (10, 5)),
        (2 / 3, 0.02, (10, 5)),
        (1 / 3, 0.02, (5, 10)),
        (0.01, 0.0005, (3, 247)),
        (0.999, 0.02, (1499, 2)),
    ],
)
def test_any_prior_is_taken_and_the_class_sizes_are_shown(prior, excess, sizes):
    point = {"p": 2, "delta": 3, "prior": prior}
    found = asy.plan(excess=excess, **point)
    assert (found.n, found.n1, found.n2) == (sum(sizes), *sizes)
    assert "class sizes {} and {}\n".format(*sizes) in str(found)
    assert asy.exact("actual", target="bayes", n=found.n, **point).value <= excess
    if min(sizes) > 2:
        assert asy.exact("actual", target="bayes", n=found.n - 1, **point).value > excess
    else:
        with pytest.raises(asy.InputError, match="fewer than two points"):
            asy.exact("actual", n=found.n - 1, **point)


def test_the_size_is_the_smallest_where_one_more_point_can_raise_the_error():
    point = {"p": 4, "delta": 0, "prior": 0.7}
    errors = {n: asy.exact("actual", target="bayes", n=n, **point).value for n in range(8, 14)}
    assert max(errors[11], errors[13]) < 0.1085 < min(errors[8], errors[9], errors[10], errors[12])
    assert asy.plan(excess=0.1085, **point).n == 11


@pytest.mark.parametrize("model", ["logistic", "mixture", "quadratic", "least_squares", "nearest_mean"])
def test_every_model_takes_any_prior(model):
    point = {"p": 2, "delta": 2, "prior": 0.6878, "model": model, "replicates": 400}
    found = asy.plan(excess=0.01, rng=0, **point)
    again = asy.simulate("actual", n=found.between[1], rng=1, **point).bias(target="bayes")
    assert (found.n1, found.n1 + found.n2) == (round(0.6878 * found.n), found.n)
    assert again.value < 0.01 + 3 * again.error


def test_where_samples_without_a_fit_decide_the_size_their_noise_is_counted():
    least = next(n for n in itertools.count(2) if binom.cdf(1, n, 0.01) <= 0.05)
    found = asy.plan(p=2, delta=2, prior=0.01, excess=0.01, model="least_squares", replicates=300, rng=0)
    assert found.between[0] < least < found.between[1]
    assert "would have no fit" in str(found)


@pytest.mark.parametrize("prior", [0.6878, 1 / 3, 0.01, 0.999])
def test_a_split_and_a_crossover_take_any_prior(prior):
    point = {"p": 2, "delta": 2, "prior": prior, "replicates": 100, "rng": 0}
    with pytest.raises(asy.InputError, match="too small to split") as refusal:
        asy.plan(n=8, **point)
    least = int(str(refusal.value).split()[-1].rstrip("."))
    for found in (asy.plan(n=least, **point), asy.plan(variances=4, **point)):
        assert found.n1 + found.n2 == found.n
        assert abs(found.n1 - prior * found.n) <= 0.5


def test_a_ranking_does_not_take_zero_replicates_for_the_default():
    with pytest.raises(asy.InputError, match="replicates must be a whole number"):
        asy.rank(["plugin"], n=20, p=2, delta=2, replicates=0)


def test_rank_shows_a_series_that_the_simulation_confirms_and_no_useless_one():
    point = {"p": 4, "delta": 1.7}
    (row,) = asy.rank(["plugin"], n=60, replicates=20_000, rng=0, **point)
    assert row.series == pytest.approx(asy.mse("plugin").lambdify()(n=60, **point))
    assert asy.rank(["plugin"], n=12, p=8, delta=0.5, replicates=2000, rng=0)[0].series is None
