"""Quadrature for the bootstrap family: against reference values, and against moments that are known exactly."""

import pytest

from numeric.errors import UnsupportedError
from tests import reference
from tests.numeric_layer.contaminating import SQUARE, cumulant, setting


@pytest.mark.parametrize("row", reference.rows("resampling"), ids=reference.label)
def test_means_are_those_of_the_reference(row):
    assert cumulant([row["estimator"]], setting(**row["settings"]), 2) == pytest.approx(row["mean"], abs=2e-6)


# Under the nearest-mean rule D is the distance of the class means. The classes have the variances 1.8 and 3.6.
APART = setting("nearest_mean", prior=0.3, fraction=0.4, contamination=(0.1, 9), variances=2.0)


def test_each_class_is_resampled_within_itself():
    """A resampled mean of m points has the variance (2 - 1/m)/m, or 2/m given that one point is out of the bag."""
    first, second = 2 * 3 * (1.8 / 0.4 + 3.6 / 0.6), -3 * (0.7 * 1.8 / 0.4**2 + 0.3 * 3.6 / 0.6**2)
    assert cumulant(["out_of_bag"], APART, 2, SQUARE) == pytest.approx([4, first, second], rel=1e-9)


def test_finitely_many_resamples_add_to_a_variance_and_not_to_a_covariance_with_the_sample():
    whole = 4 * 4 * (1.8 / 0.4 + 3.6 / 0.6)
    assert cumulant(["out_of_bag"] * 2, APART, 1, SQUARE, resamples=25)[1] == pytest.approx(whole * 1.04, rel=1e-9)
    assert cumulant(["out_of_bag", "left_out"], APART, 1, SQUARE, resamples=25)[1] == pytest.approx(whole, rel=1e-9)


@pytest.mark.parametrize(("on", "factor"), [("bootstrap", 1.04), ("out_of_bag", 1), ("b632plus", 1)])
def test_at_the_best_rule_a_count_has_the_binomial_variance(on, factor):
    where = setting("mixture", sampling="mixed", delta=3.0)
    error = cumulant(["new"], where, 0)[0]
    assert cumulant([on] * 2, where, 1, resamples=25)[1] == pytest.approx(factor * error * (1 - error), rel=1e-8)


@pytest.mark.parametrize(
    ("schemes", "order", "cause"),
    [
        (["b632plus"], 2, "half powers"),
        (["bootstrap", "new"], 2, "half powers"),
        (["out_of_bag"], 3, "use order 2"),
    ],
)
def test_orders_that_do_not_exist_or_are_not_followed_are_refused(schemes, order, cause):
    with pytest.raises(UnsupportedError, match=cause):
        cumulant(schemes, setting(), order)
