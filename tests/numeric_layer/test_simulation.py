"""Simulation against reference values, and its two routes against each other."""

import math
import pickle
import tracemalloc
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import binom

from numeric.errors import ConvergenceError, InputError
from numeric.estimators import Average, Formula
from numeric.setting import Setting
from numeric.simulation.blocks import run_sampler
from numeric.simulation.normal.sampler import normal_sampler
from numeric.simulation.sampler import Draws, Sampler
from numeric.simulation.training import SMALL_CLASS
from tests.numeric_layer.by_hand import ESTIMATORS, setting_of, simulate
from tests.reference import rows

# By n and setting: means by Gauss quadrature, good to 1e-6 or better.
EXACT = {}
for row in rows("exact"):
    EXACT.setdefault((row["at"]["n"], setting_of(row)), {})[row["estimator"]] = row["mean"]
# The variance and the mean squared error at n=80, p=3, delta=2, with standard errors, from 2 million raw samples.
SPREAD = {
    "actual": ((4.4682e-05, 8e-08), (0.0, 0.0)),
    "plugin": ((0.0010719, 1.1e-06), (0.0012893, 1.3e-06)),
    "apparent": ((0.0016309, 1.8e-06), (0.0018931, 2.1e-06)),
    "posterior": ((0.001193, 1e-06), (0.0013951, 1.2e-06)),
}
ORDINARY = Setting(p=4, delta=2)
AWKWARD = [
    (Setting(p=1, delta=1, prior=0.3, fraction=Fraction(2, 5), divisor="mle"), 11),
    (Setting(p=2, delta=0, prior=0.6, fraction=Fraction(1, 4), population=2), 12),
    (Setting(p=5, delta=2.5, prior=0.3, fraction=Fraction(3, 10), sampling="mixed"), 14),
    (Setting(p=3, delta=1.5, prior=0.7, fraction=Fraction(7, 10), sampling="mixed", divisor="mle", population=1), 12),
]
EVERYTHING = Formula(
    function=lambda w, D, L, n1, n2, p: np.tanh(w / 4 + L - D / p) * n1 / (n2 + 5), uses=frozenset("wDL")
)


def named(*names):
    return [ESTIMATORS[name] for name in names]


def of_margin(function, on, **details):
    return Average("formula", Formula(function=lambda w, *_: function(w), uses=frozenset("w"), **details), on)


def assert_near(estimate, value, error=0.0):
    assert abs(estimate.value - value) <= 4 * math.hypot(estimate.error, error)


def assert_agree(one, other):
    assert_near(one, other.value, other.error)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("case", EXACT)
def test_means_match_quadrature(case, raw):
    n, setting = case
    names = [name for name in EXACT[case] if raw or name != "leave_one_out"]
    run = simulate(named(*names), setting, n, replicates=50_000, rng=1, raw=raw, workers=1)
    for name in names:
        assert_near(run.mean(name), EXACT[case][name])


@pytest.mark.parametrize("raw", [False, True])
def test_spreads_match_the_reference(raw):
    run = simulate(named(*SPREAD), Setting(p=3, delta=2), 80, replicates=60_000, rng=2, raw=raw, workers=1)
    for name, (variance, mse) in SPREAD.items():
        assert_near(run.variance(name), *variance)
        if name != "actual":
            assert_near(run.value([{name: 1, "actual": -1}], squared=True), *mse)


@pytest.mark.parametrize(("setting", "n"), AWKWARD)
def test_the_routes_agree_in_means_variances_and_covariances(setting, n):
    estimators = [*named("actual", "apparent", "posterior", "plugin"), Average("everything", EVERYTHING)]
    scalar, raw = (
        simulate(estimators, setting, n, replicates=60_000, rng=seed, raw=raw, workers=1)
        for seed, raw in [(3, False), (4, True)]
    )
    for name in scalar.names:
        assert_agree(scalar.mean(name), raw.mean(name))
        assert_agree(scalar.variance(name), raw.variance(name))
    for a, b in combinations(scalar.names, 2):
        assert_agree(*(run.value([{a: 1, b: -1}] * 2) for run in (scalar, raw)))


@pytest.mark.parametrize(("setting", "n"), AWKWARD)
@pytest.mark.parametrize(("on", "route"), [("training", "scalars"), ("left_out", "left_out_means")])
def test_the_substitutes_for_points_have_the_same_means(setting, n, on, route):
    estimators = [replace(e, on=on) for e in [*named("apparent", "posterior", "plugin"), Average("all", EVERYTHING)]]
    sampler = normal_sampler(estimators, setting, n, route=route, degree=3)
    substitute = run_sampler(sampler, replicates=15_000, rng=5, workers=1)
    raw = simulate(estimators, setting, n, replicates=40_000, rng=6, raw=True, workers=1)
    for name in raw.names:
        assert_agree(substitute.mean(name), raw.mean(name))


@pytest.mark.parametrize(("on", "removed"), [("training", 0), ("new", 0), ("left_out", 1)])
def test_mixed_sampling_weights_and_conditioning(on, removed):
    n, prior = 10, 0.25
    formula = Formula(function=lambda w, D, L, n1, n2, p: L + n1, uses=frozenset("L"))
    setting = Setting(p=2, delta=1, prior=prior, fraction=Fraction(prior), sampling="mixed")
    run = simulate([Average("f", formula, on)], setting, n, replicates=40_000, rng=7, workers=1)
    n1 = np.arange(2, n - 1)
    mass, weight = binom.pmf(n1, n, prior), prior if on == "new" else n1 / n
    own = np.log((n1 - removed) / (n - n1)) + n1
    assert_near(run.mean("f"), np.average(weight * own + (1 - weight) * own[::-1], weights=mass))
    assert run.left_out == run.failures[SMALL_CLASS] / run.replicates == run.mean("f").left_out
    assert abs(run.left_out - (1 - mass.sum())) < 4 * math.sqrt(mass.sum() * (1 - mass.sum()) / run.replicates)


@pytest.mark.parametrize("delta", [0.5, 3, 10])
def test_the_gauss_rule_matches_the_closed_form_for_steps(delta):
    steps = of_margin(lambda w: 1.0 * (w < 0) + 2.0 * (w < 1), "new", kinks=lambda *_: (1, 0), stepwise=True)
    by_rule = Average("by rule", replace(steps.formula, stepwise=False), "new")
    run = simulate([steps, by_rule], Setting(p=3, delta=delta), 50, replicates=500, rng=8)
    assert run.mean("by rule").value == pytest.approx(run.mean("formula").value, rel=1e-7)


def test_a_huge_sample_keeps_its_small_variance():
    n, delta = 10**9, 2
    run = simulate(named("plugin"), Setting(p=3, delta=delta), n, replicates=10_000, rng=9, controls=False)
    assert_near(run.mean("plugin"), ndtr(-delta / 2))
    assert_near(run.variance("plugin"), math.exp(-(delta**2) / 4) / (2 * math.pi) * (1 + delta**2 / 8) / n)


@pytest.mark.parametrize("raw", [False, True])
def test_workers_do_not_change_the_numbers(raw):
    runs = [
        simulate(named("actual", "posterior"), ORDINARY, 12, replicates=70_001, rng=10, raw=raw, workers=workers)
        for workers in (1, 3)
    ]
    assert runs[0].replicates == 70_001
    assert runs[0].variance("posterior") == pickle.loads(pickle.dumps(runs[1])).variance("posterior")


def test_memory_does_not_grow_with_the_replicates():
    def held(replicates):
        sizes = []
        tracemalloc.start()
        note = lambda *_: sizes.append(tracemalloc.get_traced_memory()[0])  # noqa: E731
        simulate(named("actual"), ORDINARY, 40, replicates=replicates, rng=0, workers=1, progress=note)
        tracemalloc.stop()
        return max(sizes)

    assert held(1_500_000) < held(50_000) + 100_000


@pytest.mark.parametrize("controls", [False, True])
def test_standard_errors_cover(controls):
    runs = [
        simulate(named("actual", "plugin"), ORDINARY, 40, replicates=3000, rng=seed, controls=controls, workers=1)
        for seed in range(400)
    ]
    difference = {"plugin": 1, "actual": -1}
    truth = EXACT[40, ORDINARY]
    for count, squared in ((1, False), (2, False), (1, True)):
        estimates = [run.value([difference] * count, squared=squared) for run in runs]
        values, errors = np.array([(estimate.value, estimate.error) for estimate in estimates]).T
        centre = truth["plugin"] - truth["actual"] if (count, squared) == (1, False) else values.mean()
        assert np.mean(abs(values - centre) < 1.96 * errors) == pytest.approx(0.95, abs=4 * math.sqrt(0.0475 / 400))


def test_controls_shrink_the_error():
    plain, controlled = (
        simulate(named("plugin"), ORDINARY, 100, replicates=20_000, rng=0, controls=controls).mean("plugin")
        for controls in (False, True)
    )
    assert controlled.error < plain.error / 10


def test_controls_stay_right_when_failures_depend_on_them():
    def draw(generator, count):
        z = generator.standard_normal(count)
        return Draws(values=np.where(z < 0, np.nan, z)[None], controls=[z, z * z - 1], failures={"negative": z < 0})

    sampler = Sampler(names=("z",), draw=draw, method="simulation", cost=1e-7, value_errors=(0.0,))
    run = run_sampler(sampler, replicates=200_000, rng=0)
    assert_near(run.mean("z"), math.sqrt(2 / math.pi))
    assert_near(run.variance("z"), 1 - 2 / math.pi)
    assert_near(run.value([{"z": 2}], constant=1, squared=True), 5 + 4 * math.sqrt(2 / math.pi))


@pytest.mark.parametrize("on", ["training", "new", "left_out"])
def test_an_undefined_value_is_an_error_that_names_the_estimator(on):
    with pytest.raises(InputError, match="'formula' is infinite, undefined"):
        simulate([of_margin(np.log, on)], ORDINARY, 40, replicates=100, rng=0)


def test_a_divergent_average_is_refused():
    with pytest.raises(ConvergenceError, match="has a pole in w"):
        simulate([of_margin(lambda w: 1 / w, "new")], ORDINARY, 40, replicates=100, rng=0)


@pytest.mark.parametrize(
    ("name", "n", "options", "message"),
    [
        ("actual", 40, {"replicates": 10**11}, "replicates must be"),
        ("actual", 40, {"replicates": 1}, "replicates must be"),
        ("actual", 40, {"workers": 0}, "workers must be"),
        ("actual", 7, {}, "too small"),
        ("actual", 10**7, {"raw": True}, "too large"),
        ("posterior", 10**8, {}, "too large"),
        ("posterior", 10**5, {"replicates": 10**9}, "more than a day"),
    ],
)
def test_refusals(name, n, options, message):
    with pytest.raises(InputError, match=message):
        simulate(named(name), ORDINARY, n, rng=0, **{"replicates": 100} | options)
