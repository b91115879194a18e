"""Drawing from a law, refitting and recovering coefficients, against exact sampling laws."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from numeric.errors import ConvergenceError, InputError
from numeric.experiments.average_controls import average_controls, orthonormal
from numeric.experiments.equations import Equations, Separated
from numeric.experiments.function import Function, Parts
from numeric.experiments.law import law_of
from numeric.experiments.own import OwnEstimators
from numeric.experiments.refit import refit_experiment
from numeric.fitters.newton import AT_EDGE
from numeric.results import Estimate
from numeric.simulation.sampler import Draws, Sampler
from tests.numeric_layer.by_hand import cumulant

IDENTITY = Function(value=lambda n, r: [r], limit=lambda r: [r])
POSITIVE = ((0.0, math.inf),)
# The rate's estimate n/Σx has an inverse gamma law, with mean n/(n - 1) and variance n²/((n - 1)²(n - 2)).
RATE = {"mean": (1, 1, 1), "bias": (0, 1, 1), "variance": (0, 1, 4), "mse": (0, 1, 5)}
QUANTITIES = {
    "mean": cumulant("rate"),
    "bias": cumulant("rate", limits=((-1, "rate"),)),
    "variance": cumulant("rate", "rate"),
    "mse": cumulant("rate", limits=((-1, "rate"),), squared=True),
}


def exponential_rate(function=IDENTITY, *, separate=True, **others):
    def rows(x, r):
        return [1 / r - x, -1 / r**2, np.log(r) - r * x]

    equations = Equations(
        rows=rows,
        curvatures=lambda x, r: [2 / r**3],
        limits=(1.0,),
        ranges=POSITIVE,
        separated=Separated(terms=lambda x: [x], rows=rows) if separate else None,
    )
    return refit_experiment(law_of(lambda x: -x, 0, math.inf, discrete=False), equations, {"rate": function} | others)


def agrees(estimate, value):
    return abs(estimate.value - value) <= 4 * estimate.error


@settings(derandomize=True, max_examples=15, deadline=None)
@given(shape=st.floats(0.1, 500), power=st.integers(-12, 12))
def test_gamma_is_found_at_any_scale_and_with_a_pole(shape, power):
    law = law_of(stats.gamma(shape, scale=10.0**power).logpdf, 0, math.inf, discrete=False)
    assert law.probabilities @ np.log(law.points[0] / 10.0**power) == pytest.approx(special.digamma(shape), abs=1e-10)


@pytest.mark.parametrize(("location", "scale"), [(0, 1), (-3e5, 2), (1e-9, 1e-11), (5, 1e8)])
def test_heavy_tails_are_kept_at_any_location(location, scale):
    law = law_of(stats.cauchy(location, scale).logpdf, -math.inf, math.inf, discrete=False)
    assert law.probabilities @ np.log1p(((law.points[0] - location) / scale) ** 2) == pytest.approx(
        math.log(4), abs=1e-9
    )


@pytest.mark.parametrize(
    "known", [stats.poisson(0.01), stats.poisson(1e5), stats.binom(7, 0.9), stats.geom(0.01), stats.zipf(4.5)]
)
def test_discrete_laws_keep_their_means(known):
    law = law_of(known.logpmf, *map(float, known.support()), discrete=True)
    assert law.probabilities @ law.points[0] == pytest.approx(known.mean(), rel=1e-8)


def test_mass_that_doubles_cannot_reach_is_refused():
    with pytest.raises(ConvergenceError, match="less extreme"):
        law_of(stats.gamma(0.001).logpdf, 0, math.inf, discrete=False)


def test_controls_have_mean_zero_over_every_possible_sample():
    p, x, n = np.array([0.4, 0.3, 0.2, 0.1]), np.array([0.0, 1, 3, 7]), 5
    basis, levels = orthonormal([np.array([x, x**2]), np.array([2 * x + 1, x**3])], p)
    assert levels == (0, 0, 1)
    samples = np.indices([4] * n).reshape(n, -1)
    controls = average_controls(basis, levels, p, n)
    assert max(map(len, controls.monomials)) == 4
    assert np.abs(np.array(controls(basis[:, samples].mean(1))) @ p[samples].prod(0)).max() < 1e-12


@pytest.mark.parametrize("n", [8, 400])
def test_refits_follow_the_exact_law_with_and_without_sums(n):
    runs = [exponential_rate(separate=s).simulate(n, replicates=8000, rng=1) for s in (True, False)]
    plain = exponential_rate().simulate(n, replicates=8000, rng=1, controls=False)
    for run in (*runs, plain):
        assert not run.failures
        assert agrees(run.mean("rate"), n / (n - 1))
        assert agrees(run.variance("rate"), n**2 / (n - 1) ** 2 / (n - 2))
    assert runs[0].mean("rate").error < plain.mean("rate").error / 3


def test_a_sample_without_a_root_is_counted():
    equations = Equations(
        rows=lambda x, m: [x / m - 1, -x / m**2, x * np.log(m) - m],
        curvatures=lambda x, m: [2 * x / m**3],
        limits=(0.4,),
        ranges=POSITIVE,
    )
    poisson = refit_experiment(
        law_of(stats.poisson(0.4).logpmf, 0, math.inf, discrete=True), equations, {"rate": IDENTITY}
    )
    run, empty = poisson.simulate(5, replicates=4000, rng=2), math.exp(-2)
    assert list(run.failures) == [AT_EDGE]
    assert abs(run.left_out - empty) < 4 * math.sqrt(empty / 4000)
    assert agrees(run.mean("rate"), 0.4 / (1 - empty))


def test_costly_parts_are_interpolated_even_if_they_are_rounding_alone():
    points = []

    def rows(r):
        points.append(np.size(r))
        return [r, np.exp(np.log(r) / 3) ** 3 - r]

    unbiased = Function(
        value=lambda n, r, a, b: [r - a / n + b], limit=lambda r: [r], parts=Parts(rows=rows, places=(0,))
    )
    assert agrees(exponential_rate(unbiased).simulate(100, replicates=20000, rng=3).mean("rate"), 1)
    assert sum(points) < 200


@pytest.mark.parametrize("kind", RATE)
def test_true_coefficients_are_recovered_sharply(kind):
    found = exponential_rate().by_simulation(QUANTITIES[kind], RATE[kind], rng=4, replicates=80_000)
    assert (np.abs(np.subtract(found.values, RATE[kind])) <= found.resolutions).all()
    assert found.resolutions[1] < 0.01
    assert found.resolutions[2] < RATE[kind][2] / 4


@pytest.mark.parametrize(("claim", "order"), [((0, 1.01, 1), 1), ((0, 1, 1.2), 2)])
def test_wrong_coefficients_are_seen(claim, order):
    found = exponential_rate().by_simulation(QUANTITIES["bias"], claim, rng=5, replicates=80_000)
    assert abs(found.values[order] - claim[order]) > found.resolutions[order]


def test_workers_do_not_change_the_numbers():
    one, two = (exponential_rate().simulate(20, replicates=30000, rng=6, workers=w) for w in (1, 2))
    assert one.mean("rate") == two.mean("rate")


@pytest.mark.parametrize("kind", ["bias", "variance"])
def test_a_moment_that_does_not_exist_is_not_resolved(kind):
    def sampler(n):
        def draw(generator, count):
            top, bottom = generator.standard_normal((2, count)) / math.sqrt(n)
            return Draws(values=((1 + top) / (1e-3 + bottom))[None])

        return Sampler(names=("rate",), draw=draw, method="ratio", cost=1e-6, value_errors=(0.0,))

    truth = Estimate(value=1e3, error=0, error_kind="estimate", method="definition")
    ratio = OwnEstimators(source=sampler, limits={"rate": truth}, growth=1)
    assert ratio.by_simulation(QUANTITIES[kind], (0, 1e9), rng=7, replicates=50_000).resolutions == (math.inf, math.inf)


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="not in this experiment"):
        exponential_rate().by_simulation(cumulant("scale"), (0,), rng=0)
    with pytest.raises(InputError, match="n must be"):
        exponential_rate().simulate(1, replicates=100, rng=0)
