"""The second engine: the logistic and mixture models, and users' own rules."""

import pickle

import numpy as np
import pytest
import sympy as sp

import asymptotics as asy
from asymptotics._families.classification.builtin import LinearModel
from asymptotics._families.classification.rule import LABEL, discriminant
from tests import reference
from tests.checks import assert_confirmed

ROWS = [row for row in reference.rows("coefficients") if row["settings"]["model"] != "normal"]
DISCRIMINANT = LinearModel("discriminant", discriminant(LABEL))


@pytest.mark.parametrize("row", ROWS, ids=reference.label)
def test_reference_coefficients(row):
    found = asy.mean(row["estimator"], **row["settings"]).coefficients(**row["at"])
    for value, expected, tolerance in zip(found, row["mean"], (1e-9, 1e-6, 1e-4), strict=True):
        assert value == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize(
    ("model", "table", "rounding"),
    [("logistic", [0.995, 0.899, 0.641, 0.343], 5e-4), ("mixture", [0.0051, 0.1008, 0.3590, 0.6570], 5e-5)],
)
def test_efficiency_of_the_normal_rule(model, table, rounding):
    normal, other = (asy.mean("actual", model=name, sampling="mixed", order=1) for name in ("normal", model))
    found = [normal.coefficients(p=3, delta=d)[1] / other.coefficients(p=3, delta=d)[1] for d in (1, 2, 3, 4)]
    assert found == pytest.approx(table, abs=rounding)


@pytest.mark.parametrize(
    ("estimator", "keywords"),
    [
        ("posterior", {"sampling": "mixed", "prior": 0.3}),
        ("posterior", {"sampling": "separate", "prior": 0.3, "fraction": 0.6}),
        ("apparent", {"sampling": "mixed", "prior": 0.3, "population": 2}),
        ("leave_one_out", {"sampling": "separate", "prior": 0.4, "fraction": 0.3}),
        ("leave_one_out", {"sampling": "mixed", "prior": 0.4, "population": 1}),
        ("plugin_ds", {"sampling": "mixed", "prior": 0.3}),
        ("Phi(-w/D)*n1/n", {"sampling": "mixed", "on": "new"}),
        ("Heaviside(-w - D/2) + L*n2/n", {"sampling": "separate", "prior": 0.4, "on": "left_out"}),
        ("D*L", {"sampling": "mixed", "prior": 0.3, "on": "left_out"}),
    ],
)
def test_both_engines_agree_on_the_normal_model(estimator, keywords):
    first = asy.mean(estimator, divisor="mle", **keywords).coefficients(p=5, delta=1.5)
    second = asy.mean(estimator, model=DISCRIMINANT, **keywords).coefficients(p=5, delta=1.5)
    assert second == pytest.approx(first, rel=1e-9)


@pytest.mark.parametrize(
    ("estimator", "keywords"),
    [
        ("posterior", {"sampling": "mixed", "prior": 0.3}),
        ("apparent", {"sampling": "mixed", "prior": 0.3, "population": 2}),
        ("w/D + L*Heaviside(1 - w)", {"sampling": "separate", "prior": 0.3, "fraction": 0.6}),
        ("plugin", {"sampling": "mixed", "prior": 0.4}),
        ("holdout", {"sampling": "separate", "prior": 0.4}),
    ],
)
def test_both_engines_agree_on_the_mean_squared_error(estimator, keywords):
    second = asy.mse(estimator, model=DISCRIMINANT, **keywords)
    first = asy.mse(estimator, divisor="mle", order=second.order, **keywords)
    assert second.coefficients(p=5, delta=1.5) == pytest.approx(first.coefficients(p=5, delta=1.5), rel=1e-9)


def test_a_partly_labelled_sample_runs_from_the_mixture_to_the_normal_model():
    def first_order(**keywords):
        return asy.mean("actual", order=1, sampling="mixed", **keywords).coefficients(p=3, delta=2)[1]

    general = asy.mean("actual", model="mixture", labelled="g", order=1).lambdify()
    values = general(n=1, p=3, delta=2, g=np.array([0, 0.2, 1])) - general(n=np.inf, p=3, delta=2, g=0.5)
    expected = [first_order(model="mixture"), first_order(model="mixture", labelled=0.2), first_order(divisor="mle")]
    assert values == pytest.approx(expected, rel=1e-9)
    assert values[0] > values[1] > values[2]


def test_a_long_formula_is_an_explicit_polynomial_in_p_and_pickles():
    bias = asy.bias("posterior", model="mixture")
    assert sp.Poly(bias.coefficient(2), asy.p).degree() == 2
    assert pickle.loads(pickle.dumps(bias)) == bias
    assert len(str(bias.truncate(1))) < 700


@pytest.mark.parametrize(("estimator", "order"), [("posterior", 1), ("actual", 2)])
def test_a_symbolic_prior_evaluates_on_arrays(estimator, order):
    series = asy.mean(estimator, model="logistic", prior="prior", order=order).lambdify()
    equal = asy.mean(estimator, model="logistic", order=order)
    expected = sum(c / 100**k for k, c in enumerate(equal.coefficients(p=3, delta=2)))
    assert series(100, 3, np.array([2, 1.0]), np.array([0.5, 0.2]))[0] == pytest.approx(expected, rel=1e-9)


def test_a_users_residual_gives_what_the_built_in_model_does():
    mine = asy.linear_rule("mine", "y - expit(w)")
    assert asy.mean("apparent", model=mine).terms == asy.mean("apparent", model="logistic").terms


def test_a_users_rule_with_scalars_of_its_own():
    scalars = {"s": ("y - s", "share"), "q": ("(2*y - 1)*(w - logit(s)) - q/2", "delta^2")}
    mine = asy.linear_rule("least squares", "w - logit(s) - (y - 1/2)*q - (y - s)/(s*(1 - s))", scalars=scalars)
    found = asy.mean("actual", model=mine, prior=0.3).coefficients(p=2, delta=1)
    assert found == pytest.approx(
        asy.mean("actual", prior=0.3, sampling="mixed", divisor="mle").coefficients(p=2, delta=1)
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: asy.mean("actual", model=asy.linear_rule("r", "y - expit(2*w)")), "does not hold at the true"),
        (lambda: asy.linear_rule("r", "y - Heaviside(w)"), "must be smooth"),
        (lambda: asy.mean("actual", model="logistic", order=3), "limit of 2"),
        (lambda: asy.mean("actual", model="mixture", sampling="separate"), "only sampling='mixed'"),
        (lambda: asy.mean("actual", model="logistic", labelled=0.2), "use the mixture model"),
        (lambda: asy.exact("actual", model="logistic", n=50, p=2, delta=2), "use derive or simulate, or the normal"),
        (lambda: asy.mean("actual", model="mixture").evaluate(n=200, p=3, delta=2), "use simulate"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(asy.InputError, match=message):
        call()


def exponential_loss(x, y):
    design, sign, beta = np.c_[np.ones(len(x)), x], 2.0 * y - 1, np.zeros(x.shape[1] + 1)
    for _ in range(30):
        weight = np.exp(-sign * (design @ beta) / 2)
        step = 2 * np.linalg.solve(design.T @ (weight[:, None] * design), design.T @ (weight * sign))
        beta += step
        if abs(step).max() < 1e-8:
            return beta[0], beta[1:]
    return None


BOOSTING = asy.linear_rule("exponential loss", "y*exp(-w/2) - (1 - y)*exp(w/2)", fitter=exponential_loss)
SOLVED = asy.linear_rule("exponential loss", "y*exp(-w/2) - (1 - y)*exp(w/2)")
SQUARES = asy.linear_rule(
    "squares",
    "w - logit(s) - (y - 1/2)*q - (y - s)/(s*(1 - s))",
    scalars={"s": ("y - s", "share"), "q": ("(2*y - 1)*(w - logit(s)) - q/2", "delta^2"), "idle": ("1", "0")},
)


@pytest.mark.parametrize(
    ("rule", "same", "outlier"),
    [
        (SOLVED, {"model": BOOSTING}, 0),
        (SOLVED, {"model": BOOSTING}, 1e5),
        (asy.linear_rule("mine", "y - expit(w)"), {"model": "logistic"}, 1e5),
        (SQUARES, {"divisor": "mle"}, 0),
    ],
)
def test_a_rule_with_no_fitter_is_solved_from_its_equations_on_data(rule, same, outlier):
    x, y = np.random.default_rng(0).standard_normal((70, 2)), np.arange(70) % 3 == 0
    x[:, 0] += y
    x[:2, 0] += [outlier, -outlier]
    names = ["apparent", "posterior", "leave_one_out", "kfold"]
    found, expected = (asy.estimate(x, y, estimators=names, rng=0, **how) for how in ({"model": rule}, same))
    assert [found[name].value for name in names] == pytest.approx([expected[name].value for name in names], abs=1e-7)


@pytest.mark.parametrize(
    ("estimator", "keywords", "point"),
    [
        ("posterior", {"model": "logistic", "sampling": "separate", "prior": 0.3, "fraction": 0.5}, {}),
        ("Phi(-w/D)", {"model": "logistic", "prior": 0.4, "population": 1}, {}),
        ("leave_one_out", {"model": "logistic", "sampling": "separate", "prior": 0.4}, {}),
        ("plugin", {"model": "mixture", "labelled": 0.2, "prior": 0.4}, {"p": 2, "delta": 3}),
        ("actual", {"model": BOOSTING}, {"p": 1, "delta": 1, "replicates": 5000}),
        ("posterior", {"model": SOLVED}, {"p": 2, "delta": 1}),
    ],
)
def test_both_methods_confirm_the_first_order(estimator, keywords, point):
    assert_confirmed(asy.mean(estimator, order=1, **keywords), **point)


@pytest.mark.parametrize(("rule", "is_brief"), [(SOLVED, True), (BOOSTING, False)])
def test_a_fitter_keeps_the_full_simulation_since_quadrature_never_calls_it(rule, is_brief, monkeypatch):
    asked = []

    def spy(self, quantity, claimed, *, brief, **_):
        asked.append(brief)
        raise asy.UnsupportedError

    monkeypatch.setattr("numeric.experiment.Experiment.by_simulation", spy)
    asy.check(asy.mean("actual", model=rule, order=1))
    assert asked == [is_brief]


@pytest.mark.parametrize("settings", [{}, {"sampling": "separate"}])
def test_a_long_computation_with_a_short_result_prints_short(settings):
    assert len(str(asy.bias("plugin", model="logistic", **settings))) < 2500
