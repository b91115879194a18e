"""Quadrature on mixtures of normal components: against reference values, and against what must hold exactly."""

import math

import pytest
from scipy.special import ndtr

from numeric.errors import UnsupportedError
from tests import reference
from tests.numeric_layer.contaminating import SQUARE, cumulant, setting


@pytest.mark.parametrize("row", reference.rows("wrong_model"), ids=reference.label)
def test_the_actual_error_is_that_of_the_reference(row):
    assert cumulant(["new"], setting(**row["settings"]), 1) == pytest.approx(row["mean"], abs=1e-6)


def test_a_left_out_point_is_a_new_one_with_a_recorded_label_for_a_sample_of_one_less():
    where = setting("logistic", prior=0.35, sampling="mixed", mislabelled=0.1, p=2)
    limit, first, second = cumulant(["new"], where, 2)
    wanted = [0.1 + 0.8 * limit, 0.8 * first, 0.8 * (first + second)]
    assert cumulant(["left_out"], where, 2) == pytest.approx(wanted, rel=1e-7)


@pytest.mark.parametrize("model", ["normal", "probit"])
def test_classes_that_are_wholly_contaminated_are_standard_ones_on_another_scale(model):
    wide, standard = setting(model, 0.4, contamination=(1.0, 4)), setting(model, 0.4, delta=1.0)
    assert cumulant(["training"], wide, 2, SQUARE) == pytest.approx(cumulant(["new"], standard, 2, SQUARE), rel=1e-7)


def test_the_distance_of_the_class_means_has_its_exact_variance():
    """Their gap has the variance s/n on each axis, no skewness, and a fourth cumulant of order 1/n³."""
    where, s = setting("nearest_mean", fraction=0.4, contamination=(0.1, 9), variances=2.0), 1.8 / 0.4 + 3.6 / 0.6
    assert cumulant(["new"] * 2, where, 2, SQUARE) == pytest.approx([0, 4 * 4 * s, 2 * 3 * s * s], abs=1e-7)


def test_d_is_the_spread_of_the_score_within_the_classes():
    """The score of least squares is a multiple of the discriminant's, 2q/(1 + q·D²) with q = 1/4 here."""
    faults = {"contamination": (0.1, 9), "variances": 2.0, "divisor": "mle"}
    limit = cumulant(["new"], setting(**faults), 0, SQUARE)[0]
    assert limit == pytest.approx(4 / 2.7)
    found = cumulant(["new"], setting("least_squares", **faults), 0, SQUARE)[0]
    assert math.sqrt(found) == pytest.approx(math.sqrt(limit) / (2 + limit / 2))


@pytest.mark.parametrize(
    ("model", "faults"), [("probit", {"contamination": (0.02, 100), "delta": 5.0}), ("normal", {"variances": 1 / 1400})]
)
def test_components_whose_margins_reach_the_end_of_doubles_are_followed(model, faults):
    """A symmetric rule cuts midway. That is far out for a narrow class, and a wide one has margins far below zero."""
    wanted = 0.98 * ndtr(-2.5) + 0.02 * ndtr(-0.25) if model == "probit" else ndtr(-1) / 2
    assert cumulant(["training"], setting(model, **faults), 1)[0] == pytest.approx(wanted, rel=1e-9)


def test_a_component_far_wider_than_the_boundary_is_refused():
    with pytest.raises(UnsupportedError, match="so much wider"):
        cumulant(["new"], setting("logistic", contamination=(1e-6, 1e6)), 1)
