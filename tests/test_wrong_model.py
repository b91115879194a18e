"""The series under wrong labels, contamination and proportional covariances."""

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._families.classification.components import of_class, of_training
from asymptotics._families.classification.settings import resolve_settings
from numeric.errors import AsymptoticsError, InputError
from tests import reference

POINT = {"p": 3, "delta": 2}
WRONG = [row for row in reference.rows("wrong_model") if row["settings"]["model"] in ("normal", "logistic")]


@pytest.mark.parametrize("row", WRONG, ids=reference.label)
def test_reference_means(row):
    found = asy.mean(row["estimator"], order=1, **row["settings"]).coefficients(**row["at"])
    assert found == pytest.approx(row["mean"], rel=1e-6)


@pytest.mark.parametrize(
    ("verb", "estimator", "settings"),
    [
        (asy.bias, "leave_one_out", {"variances": 2, "prior": 0.3, "fraction": 0.4}),
        (asy.bias, "plugin", {"mislabelled": (0.1, 0.2), "contamination": (0.1, 4), "order": 1}),
        (asy.bias, "posterior", {"model": "logistic", "contamination": (0.1, 4), "order": 1}),
        (
            asy.mean,
            "apparent",
            {"model": "logistic", "variances": 2, "sampling": "separate", "fraction": 0.3, "order": 1},
        ),
        (asy.mean, "D", {"model": "nearest_mean", "mislabelled": (0, 0.2)}),
        (asy.mse, "holdout", {"mislabelled": (0.1, 0.2), "model": "least_squares"}),
        (asy.variance, "actual", {"variances": 3, "order": 1}),
    ],
    ids=lambda x: getattr(x, "__name__", None) or str(x),
)
def test_quadrature_confirms(verb, estimator, settings):
    assert asy.check(verb(estimator, **settings), method="quadrature").verdict == "pass"


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ({"variances": "v"}, {"v": 1}),
        ({"contamination": ("e", 9)}, {"e": 0}),
        ({"mislabelled": ("a", 0), "sampling": "mixed"}, {"a": 0}),
    ],
    ids=["variances", "contamination", "mislabelled"],
)
def test_a_fault_of_no_size_gives_the_delta_methods_series(wrong, right):
    plain = asy.bias("apparent", sampling=wrong.get("sampling")).coefficients(**POINT)
    assert asy.bias("apparent", **wrong).coefficients(**POINT, **right) == pytest.approx(plain, abs=1e-10)


def test_a_residual_of_either_sign_has_the_limit_of_its_loss():
    wrong = {"mislabelled": (0.1, 0.2), "order": 1}
    wanted = asy.mean("actual", model="logistic", **wrong).coefficients(**POINT)
    for residual in ("y - expit(w)", "expit(w) - y"):
        found = asy.mean("actual", model=asy.linear_rule("own", residual), **wrong).coefficients(**POINT)
        assert found == pytest.approx(wanted, rel=1e-9)


def test_a_symbol_may_have_the_name_of_an_unknown():
    found = asy.mean("actual", model="logistic", mislabelled=("alpha", "z"), order=0).coefficients(
        alpha=0.1, z=0.2, **POINT
    )
    assert found == pytest.approx(
        asy.mean("actual", model="logistic", mislabelled=(0.1, 0.2), order=0).coefficients(**POINT)
    )


def test_the_bayes_error_is_that_of_the_true_populations():
    def best(**wrong):
        excess, error = (
            verb("actual", order=0, **more, **wrong) for verb, more in ((asy.bias, {"target": "bayes"}), (asy.mean, {}))
        )
        return error.coefficients(**POINT)[0] - excess.coefficients(**POINT)[0]

    assert best(mislabelled=(0, 0.3), prior=0.3) == pytest.approx(
        asy.mean("actual", prior=0.3).coefficients(**POINT)[0]
    )
    assert best(variances=3) == pytest.approx(
        asy.mean("actual", model="quadratic", variances=3).coefficients(**POINT)[0]
    )


def test_the_formula_of_a_curved_bayes_boundary_is_not_used_where_it_is_flat():
    with pytest.raises(InputError, match="for 1, drop variances"):
        asy.bias("actual", variances="v", target="bayes", order=0).subs(v=1)


def test_a_mirrored_residual_needs_no_intercept():
    found, wanted = (
        asy.mean("actual", model=m, mislabelled=0.1, order=1)
        for m in (asy.linear_rule("own", "y - expit(w)"), "logistic")
    )
    assert "alpha" not in str(found)
    assert found.coefficients(**POINT) == pytest.approx(wanted.coefficients(**POINT), rel=1e-9)


def test_a_correction_is_that_of_the_assumed_model():
    assert "the correction assumes" in str(asy.debias("apparent", mislabelled=0.1))
    corrected = asy.debias("plugin", order=1)
    assert asy.bias(corrected, order=1).coefficient(1) == 0
    assert abs(asy.bias(corrected, variances=3, order=1).coefficients(**POINT)[1]) > 0.01


def test_the_error_of_a_value_covers_a_weak_signal():
    value = asy.mean("actual", mislabelled=0.2).evaluate(n=100, **POINT)
    found = asy.simulate("actual", n=100, mislabelled=0.2, replicates=20_000, rng=0, **POINT).mean()
    assert abs(value.value - found.value) + 2 * found.error < value.error


shares = st.fractions(0, "9/20", max_denominator=20)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(shares, shares, shares, st.fractions("1/20", "19/20", max_denominator=20))
def test_wrong_labels_only_move_points_between_the_classes(first, second, outliers, prior):
    wrong = {"mislabelled": (first, second), "contamination": (outliers, 4), "variances": 2, "prior": prior}
    _, conventions = resolve_settings(wrong)
    true = [(c, share) for i, share in ((1, prior), (2, 1 - prior)) for c in of_class(conventions, i, new=True)]
    x = sp.Symbol("x")
    assert not sp.expand(
        sum(c.weight * (c.mean + c.sd * x) ** 3 for c in of_training(conventions))
        - sum(c.weight * sp.Rational(share) * (c.mean + c.sd * x) ** 3 for c, share in true)
    )


SCALARS = asy.linear_rule("with a scalar", "y - expit(w) + m", scalars={"m": ("y - expit(w) - m", "0")})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mislabelled": 0.5}, "under 1/2"),
        ({"mislabelled": (0.1, -0.1)}, "at least 0"),
        ({"mislabelled": (0.1, 0.1, 0.1)}, "not 3 entries"),
        ({"mislabelled": 0.1, "sampling": "separate"}, "use sampling='mixed'"),
        ({"contamination": 0.1}, "a share and the factor"),
        ({"contamination": (1, 9)}, "under 1"),
        ({"contamination": (0.1, 0)}, "must be positive"),
        ({"contamination": (0.1, 9), "model": "mixture"}, "has no contamination"),
        ({"mislabelled": 0.1, "model": "quadratic"}, "has no mislabelled"),
        ({"mislabelled": 0.1, "shift": [1, 0]}, "given by p, delta"),
        ({"variances": [1, 2], "shift": [1, 0]}, "at most one number for variances"),
        ({"variances": 2, "regime": "proportional"}, "proportional regime"),
        ({"contamination": (0.1, 9), "prior": 0.3, "target": "bayes"}, "only for equal priors"),
        ({"variances": 2, "model": asy.linear_rule("squares", "2*y - 1 - w")}, "true log-odds"),
        ({"variances": 2, "model": SCALARS}, "scalars"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_refusals(settings, cause):
    with pytest.raises(AsymptoticsError, match=cause):
        asy.bias("apparent", order=0, **settings)


@pytest.mark.parametrize(
    ("wrong", "value"), [({"mislabelled": "x"}, 0.5), ({"contamination": ("x", 9)}, 1.5)], ids=["flip", "share"]
)
def test_a_symbol_is_held_to_the_same_range(wrong, value):
    with pytest.raises(InputError, match="at least 0 and under"):
        asy.mean("actual", order=0, **wrong).coefficients(x=value, **POINT)
