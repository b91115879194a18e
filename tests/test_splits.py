"""The derived means and spreads of split samples and additional points, against the numeric layer."""

import pytest

import asymptotics as asy
from tests.checks import assert_confirmed


@pytest.mark.parametrize(
    ("verb", "estimator", "settings", "p"),
    [
        (asy.bias, "holdout", {"prior": 0.3}, 3),
        (asy.mean, "kfold", {"folds": 4}, 3),
        (asy.mean, "holdout", {"prior": 0.3, "sampling": "mixed", "population": 1}, 1),
    ],
)
def test_means_pass_by_quadrature(verb, estimator, settings, p):
    assert asy.check(verb(estimator, **settings), method="quadrature", p=p).verdict == "pass"


@pytest.mark.parametrize(
    ("verb", "estimator", "settings"),
    [
        (asy.variance, "holdout", {}),
        (asy.mse, "apparent", {}),
        (asy.mse, "posterior", {}),
        (asy.variance, "posterior_additional", {"additional": 50}),
    ],
)
def test_second_moments_pass_through_second_order(verb, estimator, settings):
    assert_confirmed(verb(estimator, **settings))


def test_simulation_alone_fails_a_wrong_second_order():
    expansion = asy.variance("holdout")
    wrong = 1.1 * expansion.coefficients(p=3, delta=2)[2]
    result = asy.check(expansion, claim={2: round(wrong, 3)}, method="simulation", rng=1, workers=1)
    assert result.verdicts == ("pass", "pass", "fail")


def test_a_renamed_split_still_takes_its_size_from_the_settings():
    renamed = asy.mean(asy.formula("holdout", on=None, name="halved"), order=1, test=0.5)
    assert renamed.terms == asy.mean("holdout", order=1, test=0.5).terms != asy.mean("holdout", order=1).terms
