"""Samples with strata, against sums over every possible sample and against exact cumulants."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from numeric.contamination import by_contamination
from numeric.contamination.sample import Sample
from numeric.errors import ConvergenceError, UnsupportedError
from numeric.experiments import NamedLaw, Observations
from numeric.experiments.average_controls import average_controls, orthonormal
from numeric.quantity import Quantity


def test_controls_have_mean_zero_over_every_possible_sample():
    p, x = np.array([0.5, 0.3, 0.2, 0.1, 0.6, 0.3]) / 2, np.array([0.0, 1, 3, 2, 7, 8])
    strata = np.array([0, 0, 0, 1, 1, 1])
    basis, levels = orthonormal([np.array([x, x**2]), np.array([5.0 * strata, x**3])], p, strata)
    assert levels == (0, 0, 1)
    samples = np.array(list(itertools.product(*[range(3)] * 3, *[range(3, 6)] * 3))).T
    controls = average_controls(basis, levels, p, 6, strata)
    assert max(map(len, controls.monomials)) == 4
    assert np.abs(np.array(controls(basis[:, samples].mean(1))) @ (2 * p)[samples].prod(0)).max() < 1e-12


@settings(derandomize=True, max_examples=5, deadline=None)
@given(st.lists(st.floats(0.05, 0.95), min_size=2, max_size=6))
def test_a_proportion_over_strata_has_the_mean_of_their_cumulants(chances):
    q = np.array(chances)
    v, atoms, strata = q * (1 - q), np.tile([0.0, 1.0], len(q)), np.repeat(np.arange(len(q)), 2)
    p = np.column_stack([1 - q, q]).ravel() / len(q)
    k2, k3, k4 = v.mean(), (v * (1 - 2 * q)).mean(), (v * (1 - 6 * v)).mean()

    def series(power, count, order):
        def source(most, grade):
            functions = {"f": lambda n, move: move**power}
            how = {"most": most, "grade": grade, "costly": False, "strata": strata}
            return Sample(p, lambda move: [atoms - q.mean() - move], 1, functions, **how)

        return by_contamination(source, Quantity((((1.0, "f"),),) * count), (0.0, 0.0), order).values

    assert series(1, 4, 3) == pytest.approx([0, 0, 0, k4], abs=1e-12)
    assert series(6, 1, 4) == pytest.approx([0, 0, 0, 15 * k2**3, 15 * k4 * k2 + 10 * k3**2], abs=1e-12)


def exponential(**others):
    """The rate is the covariate."""
    return Observations(
        log_density=lambda x, r: np.log(r) - r * x, edges=lambda r: [0, math.inf], discrete=False, **others
    )


@settings(derandomize=True, max_examples=8, deadline=None)
@given(powers=st.lists(st.integers(-9, 9), min_size=1, max_size=4), time=st.floats(0.01, 100))
def test_each_row_has_its_share_and_its_chance_of_censoring(powers, time):
    rates = 3.0 ** np.array(powers)
    law = exponential(design=tuple((r,) for r in rates), time=time).for_quadrature(0)
    by_row = [np.bincount(law.strata, law.probabilities * x) * len(rates) for x in (1, law.indicator, law.points[0])]
    assert by_row[0] == pytest.approx(1, abs=1e-14)
    assert by_row[1] == pytest.approx(np.exp(-rates * time), abs=1e-10)
    assert by_row[2] == pytest.approx(-np.expm1(-rates * time) / rates, rel=1e-9)


def test_a_drawn_covariate_mixes_the_laws():
    law = exponential(drawn=(NamedLaw("gamma", (3, 0.5)),), time=2.0).for_quadrature(0)
    assert law.probabilities @ law.indicator == pytest.approx(1 / 8, rel=1e-9)


def test_counts_are_followed_to_any_size():
    counts = Observations(
        log_density=lambda y, z: stats.poisson.logpmf(y, np.exp(z)),
        edges=lambda z: [0, math.inf],
        discrete=True,
        drawn=(NamedLaw("normal", (0, 1.5)),),
    )
    law = counts.for_quadrature(0)
    assert law.probabilities @ law.points[0] == pytest.approx(math.exp(1.125), rel=1e-9)


def test_a_wrong_survival_function_is_refused():
    exponential(design=((1,), (2,)), time=1.0, log_survival=lambda r: -r).for_quadrature(0)
    with pytest.raises(ConvergenceError, match="derived survival function"):
        exponential(design=((1,), (2,)), time=1.0, log_survival=lambda r: -r * 1.00001).for_quadrature(0)


def test_too_many_drawn_covariates_are_refused():
    many = Observations(
        log_density=lambda x, *z: stats.norm.logpdf(x - sum(z)),
        edges=lambda *z: [-math.inf, math.inf],
        discrete=False,
        drawn=(NamedLaw("normal", (0, 1)),) * 5,
    )
    with pytest.raises(UnsupportedError, match="draw fewer covariates"):
        many.for_samples()
