"""Covariances, higher cumulants and smooth functions: read from one run, and recovered from a ladder."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr, polygamma

from numeric.errors import InputError, UnsupportedError
from numeric.estimators import Average, Formula
from numeric.experiment import Quantity
from numeric.experiments import (
    ErrorRates,
    Function,
    MeansDefinition,
    NamedLaw,
    Smooth,
    VariablesDefinition,
    means_experiment,
    variables_experiment,
)
from numeric.experiments.error_rates.smooth import UNDEFINED
from numeric.precision import mp
from numeric.recovery import Budget, compare
from numeric.setting import Setting
from numeric.simulation.blocks import run_sampler
from numeric.simulation.sampler import Draws, Sampler
from tests.numeric_layer.by_hand import ESTIMATORS, cumulant, rates
from tests.numeric_layer.test_experiments import agrees, exponential_rate

EQUAL = Setting(p=3, delta=2)
BAYES, DENSITY = ndtr(-1), math.exp(-0.5) / math.sqrt(2 * math.pi)
LOGS = tuple(Smooth(f"log {name}", (name,), lambda n, rate: np.log(rate)) for name in ("plugin", "apparent"))
# The mean of n standard exponential variables, and its logarithm, whose k-th cumulant is polygamma(k - 1, n).
FUNCTIONS = {"mean": lambda n, m: m, "log": lambda n, m: np.log(m)}


def of_means():
    law = NamedLaw("gamma", (1.0, 1.0))
    return means_experiment(
        MeansDefinition(laws=(law,), summands=lambda x: [x], averages=((0,),), functions=FUNCTIONS, degree=1)
    )


def of_variables():
    precise = {"mean": FUNCTIONS["mean"], "log": lambda n, m: mp.log(m)}
    arguments = (lambda n: [mp.mpf(n), 1 / mp.mpf(n)],)
    return variables_experiment(
        VariablesDefinition(names=("gamma",), arguments=arguments, functions=FUNCTIONS, precise=precise, period=1)
    )


def of_refits():
    return exponential_rate(
        mean=Function(value=lambda n, r: [1 / r], limit=lambda r: [1 / r]),
        log=Function(value=lambda n, r: [-np.log(r)], limit=lambda r: [-np.log(r)]),
    )


def error_rates():
    return replace(rates(EQUAL), functions=LOGS)


def shared_gamma(controls):
    """Two estimators that share a gamma variable of shape 3, so that a joint cumulant of k of them is 3(k - 1)!."""

    def draw(generator, count):
        shared, (first, second) = generator.gamma(3, size=count), generator.standard_normal((2, count))
        failures = {"at random": generator.random(count) < 0.1}
        rows = [shared - 3, shared**2 - 12, shared**3 - 60] if controls else []
        return Draws(values=np.array([shared + first + 1e4, shared + second]), controls=rows, failures=failures)

    return Sampler(names=("a", "b"), draw=draw, method="", cost=1e-7, value_errors=(0.0, 0.0))


@pytest.mark.parametrize("controls", [False, True])
def test_standard_errors_of_joint_cumulants_are_honest(controls):
    runs = [run_sampler(shared_gamma(controls), replicates=20_000, rng=s, workers=1, degree=4) for s in range(150)]
    for names, truth in [("ab", 3), ("aab", 6), ("aabb", 18)]:
        found = [run.value([{name: 1} for name in names]) for run in runs]
        values, errors = np.array([(estimate.value, estimate.error) for estimate in found]).T
        assert abs(values.mean() - truth) < 4 * values.std() / math.sqrt(len(runs))
        assert values.std() == pytest.approx(math.sqrt(np.mean(errors**2)), rel=4 / math.sqrt(2 * len(runs)))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(weights=st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=3, max_size=4))
def test_cumulants_are_symmetric_and_linear_in_each_sum(weights):
    run = run_sampler(shared_gamma(False), replicates=500, rng=0, workers=1, degree=4)
    first, *rest = [{"a": a, "b": b} for a, b in weights]
    parts = sum(weight * run.value([*rest, {name: 1}]).value for name, weight in first.items())
    assert run.value([first, *rest]).value == pytest.approx(parts, abs=1e-8)


@pytest.mark.parametrize("build", [of_means, of_variables, of_refits])
def test_several_functions_share_their_samples(build):
    experiment, n = build(), 12
    assert [experiment.limit(name).value for name in FUNCTIONS] == pytest.approx([1, 0], abs=1e-9)
    run = experiment.simulate(n, replicates=80_000, rng=1, degree=4)
    for names, truth in [(["mean", "log"], 1 / n), (["log"] * 3, polygamma(2, n)), (["log"] * 4, polygamma(3, n))]:
        found = experiment.value(run, cumulant(*names))
        assert agrees(found, truth)
        assert found.error < abs(truth) / 5


def test_the_degree_does_not_change_the_samples_and_must_suffice():
    low, high = (of_means().simulate(20, replicates=8000, rng=2, degree=degree) for degree in (2, 4))
    assert high.variance("log").value == pytest.approx(low.variance("log").value, rel=1e-10)
    with pytest.raises(InputError, match="degree=3"):
        of_means().value(low, cumulant("log", "log", "log"))
    with pytest.raises(InputError, match="1 to 4 sums"):
        cumulant(*["log"] * 5)


# At p = 3 and Δ = 2, with φ the normal density at 1, D - Δ has the variance 6/n and the third cumulant 44/n². The
# actual error exceeds its limit by φ(χ²₁/2 + χ²₂)/n, and its dependence on D gives the covariance.
CLAIMS = {
    "rate, third": (exponential_rate, ["rate"] * 3, [0, 0, 4], 60_000),
    "log of a mean, third": (of_means, ["log"] * 3, [0, 0, -1], 100_000),
    "log of a mean, fourth": (of_means, ["log"] * 4, [0, 0, 0, 2], 20_000_000),
    "log and mean": (of_means, ["log", "mean"], [0, 1], 50_000),
    "plugin, third": (error_rates, ["plugin"] * 3, [0, 0, DENSITY**3 * (3 * 36 / 2 - 34) / 8], 200_000),
    "actual, third": (error_rates, ["actual"] * 3, [0, 0, 0, 17 * DENSITY**3], 500_000),
    "apparent and actual": (error_rates, ["apparent", "actual"], [0, 0, DENSITY**2], 200_000),
    "log plugin": (error_rates, ["log plugin"] * 2, [0, 1.5 * (DENSITY / BAYES) ** 2], 20_000),
}


@pytest.mark.parametrize("case", CLAIMS)
def test_true_claims_pass_and_wrong_ones_fail(case):
    build, names, claimed, replicates = CLAIMS[case]
    found = build().by_simulation(cumulant(*names), claimed, rng=3, replicates=replicates, workers=1)
    assert {row.verdict for row in compare(claimed, found, tolerance=1 / 3)} == {"pass"}
    wrong = [*claimed[:-1], 1.5 * claimed[-1]]
    found = build().by_simulation(cumulant(*names), wrong, rng=4, replicates=replicates // 2, workers=1)
    assert compare(wrong, found)[-1].verdict == "fail"


def test_a_claim_of_zeros_stands_only_if_the_cumulant_starts_later():
    for name, verdict in [("actual", "pass"), ("plugin", "fail")]:
        quantity = cumulant(name, name, name)
        found = error_rates().by_simulation(quantity, [0, 0, 0], rng=5, replicates=100_000, workers=1)
        assert compare([0, 0, 0], found, error_rates().scale(quantity), 0.25)[-1].verdict == verdict


def test_a_covariance_given_the_rule_agrees_with_drawn_points():
    quantity = cumulant("apparent", "plugin")
    rung = error_rates().plan(quantity, Budget(2, 70_000, np.random.default_rng(0), 1)).rungs[0]
    short = run_sampler(*rung.samplers, replicates=rung.replicates, rng=6).value(quantity.weights)
    both = ErrorRates((ESTIMATORS["apparent"], ESTIMATORS["plugin"]), EQUAL)
    drawn = both.value(both.simulate(rung.n, replicates=40_000, rng=6), quantity)
    assert abs(short.value - drawn.value) < 4 * drawn.error < short.value / 20


def test_a_smooth_function_has_a_limit_and_its_undefined_samples_are_counted():
    experiment = ErrorRates((ESTIMATORS["plugin"], ESTIMATORS["apparent"]), EQUAL, LOGS)
    assert experiment.limit("log apparent").value == pytest.approx(math.log(BAYES))
    assert 0 < experiment.simulate(12, replicates=2000, rng=7).failures[UNDEFINED] < 1000
    with pytest.raises(UnsupportedError, match="log plugin"):
        experiment.exact(cumulant("log plugin"), 40)


def test_a_check_simulates_only_what_it_needs():
    unusable = Average("unusable", Formula(function=lambda w, D, *_: D * np.nan, uses=frozenset("D")))
    experiment = replace(rates(EQUAL, unusable), functions=LOGS)
    plan = experiment.plan(cumulant("log plugin"), Budget(2, None, np.random.default_rng(0), 1))
    assert {sampler.names for rung in plan.rungs for sampler in rung.samplers} == {("plugin", "log plugin")}


def test_exact_values_take_constants_and_a_dimension_in_proportion():
    plain = rates(Setting(p=10, delta=2)).exact(cumulant("plugin"), 40)
    scaled = replace(rates(EQUAL), ratio=Fraction(1, 4))
    assert scaled.exact(Quantity((((2, "plugin"),),), constant=1), 40).value == pytest.approx(2 * plain.value + 1)
    assert scaled.located(40) == {"n": 40, "p": 10, "delta": 2, "n1": 20, "n2": 20}
