"""Rules that minimise a margin loss, the named root that is their limit, and the nearest-mean rule."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr

import asymptotics as asy
from asymptotics._algebra.symbols import delta, w
from asymptotics._bridge.rules import compiled_equations
from asymptotics._codegen import compiled, guarded
from asymptotics._expansion.emit import emit
from asymptotics._families.classification import limit
from asymptotics._families.classification.builtin import MODELS
from asymptotics._families.classification.components import of_training
from asymptotics._families.classification.conventions import Conventions
from numeric.errors import InputError, NoExpansionError, UnsupportedError
from numeric.fitters import fitter_of
from numeric.fitters.limit import least_risk
from numeric.fitters.linear import SEPARABLE
from numeric.precision import mp
from numeric.setting import Setting
from tests import emitted, reference


def mixed(share):
    return Conventions(prior=share, fraction=share, sampling="mixed")


SHARE = sp.Symbol("q", positive=True)
PROBIT = MODELS["probit"].equations.limit(mixed(SHARE))
UNEQUAL = {"prior": 0.35, "fraction": 0.6, "sampling": "separate"}


@pytest.mark.parametrize("row", reference.rows("wrong_model")[:2], ids=reference.label)
def test_reference_values(row):
    found = asy.mean(row["estimator"], order=1, **row["settings"]).coefficients(**row["at"])
    assert found == pytest.approx(row["mean"], rel=1e-6)


CHECKED = {
    "probit": lambda: asy.mean("actual", model="probit"),
    "probit, against the best rule": lambda: asy.bias("actual", model="probit", prior=0.35, target="bayes", order=1),
    "least squares, left out": lambda: asy.bias("leave_one_out", model="least_squares", order=1, **UNEQUAL),
    "least squares, in D and L": lambda: asy.bias("plugin", model="least_squares", prior=0.35, order=1),
    "least squares, variance": lambda: asy.variance("actual", model="least_squares", prior=0.2),
    "least squares, folds": lambda: asy.bias("kfold", model="least_squares", prior=0.2),
    "a multiple of the log-odds": lambda: asy.mean("posterior", model="loss(exp(-2*w))", order=1, **UNEQUAL),
    "nearest mean, left out": lambda: asy.mean("leave_one_out", model="nearest_mean"),
    "nearest mean, in D and L": lambda: asy.bias("plugin", model="nearest_mean", prior=0.35, order=1),
}


@pytest.mark.parametrize("name", CHECKED)
def test_quadrature_confirms(name):
    assert asy.check(CHECKED[name](), method="quadrature").verdict == "pass"


@pytest.mark.parametrize("model", ["least_squares", "nearest_mean"])
def test_simulation_agrees(model):
    point = {"n": 150, "p": 3, "delta": 2}
    series = asy.mean("actual", model=model, **UNEQUAL).evaluate(**point)
    found = asy.simulate("actual", model=model, replicates=10_000, rng=0, workers=1, **UNEQUAL, **point).mean()
    assert abs(found.value - series.value) < 4 * found.error + series.error < series.terms[1] / 20


def test_explicit_limits_have_no_root():
    logistic = asy.mean("actual", model="logistic", order=1, **UNEQUAL)
    assert asy.mean("actual", model="loss(log(1 + exp(-w)))", order=1, **UNEQUAL).coefficients(
        p=3, delta=2
    ) == pytest.approx(logistic.coefficients(p=3, delta=2), rel=1e-10)
    for model in ("least_squares", "loss(exp(-2*w))", "loss(log(1 + exp(-w)))"):
        assert "root" not in str(asy.mean("actual", model=model, prior=0.35, order=1))
    # With equal classes, least squares points as the discriminant does.
    assert asy.mean("actual", model="least_squares", sampling="separate").terms == asy.mean("actual").terms


def test_the_limit_is_not_the_best_rule():
    best = asy.mean("actual", prior=0.1, order=0).coefficients(p=3, delta=2)[0]
    own = asy.mean("actual", model="least_squares", prior=0.1, order=0).coefficients(p=3, delta=2)[0]
    excess = asy.bias("actual", model="least_squares", prior=0.1, target="bayes", order=0)
    assert excess.coefficients(p=3, delta=2)[0] == pytest.approx(own - best) != 0
    run = asy.simulate("actual", model="least_squares", prior=0.1, n=100, p=3, delta=2, replicates=200, rng=0)
    assert run.mean().value - run.bias(target="bayes").value == pytest.approx(best)
    plan = asy.plan(excess=(own - best) / 2, model="least_squares", prior=0.1, p=3, delta=2)
    assert not plan.reachable
    assert f"stays {own - best:.3g} above" in plan.summary


def test_a_root_prints_with_its_equations_and_pickles():
    series = asy.mean("actual", model="probit", prior=0.35, order=0)
    assert "alpha_1 = the root, with beta_1, of E[7*phi(alpha_1 + " in str(series)
    assert r"\text{the root}\text{, with }\alpha_{1}" in series.latex()
    assert "so beta_1 = 1.127410" in str(asy.mean("actual", model="probit", order=1).subs(delta=2))
    assert pickle.loads(pickle.dumps(series)).coefficients(p=3, delta=2) == series.coefficients(p=3, delta=2)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.floats(0.05, 9), st.floats(0.02, 0.98))
def test_both_sides_find_one_limit(distance, share):
    found = compiled.for_numpy([delta, SHARE], PROBIT)(distance, share)
    assert found == pytest.approx(least_risk(compiled_equations(MODELS["probit"]).loss, distance, share), abs=1e-9)


def test_a_root_has_all_its_digits():
    """The root of an exponential loss is the log-odds."""
    root = limit.least_risk(sp.exp(-w / 2), of_training(mixed(sp.Rational(1, 3))))
    with mp.workdps(30):
        intercept, scale = compiled.for_mpmath([delta], root)(1.5)
        assert abs(intercept + mp.log(2)) + abs(scale - 1.5) < 1e-28


@pytest.mark.parametrize("symbol", [delta, SHARE], ids=str)
def test_a_root_differentiates(symbol):
    cut, step = PROBIT.intercept / PROBIT.scale, 1e-5 * np.array([symbol == delta, symbol == SHARE])
    function, point = compiled.for_numpy([delta, SHARE], [cut]), np.array([2, 0.3])
    slope = (function(*point + step)[0] - function(*point - step)[0]) / 2e-5
    assert compiled.for_numpy([delta, SHARE], [cut.diff(symbol)])(*point)[0] == pytest.approx(slope, rel=1e-7)


@pytest.mark.parametrize("language", ["python", "r", "c"])
def test_a_root_is_emitted(language, tmp_path):
    points, loss = [(2.0, 0.35), (0.1, 0.8), (9.0, 0.05)], compiled_equations(MODELS["probit"]).loss
    formulas = (PROBIT.intercept / PROBIT.scale, MODELS["probit"].equations.limit(mixed(sp.S.Half)).scale)
    wanted = [[np.divide(*least_risk(loss, *x)) for x in points], [least_risk(loss, x[0], 0.5)[1] for x in points]]
    jobs = [(emit(language, f"f{i}", [delta, SHARE], formula, []), points) for i, formula in enumerate(formulas)]
    np.testing.assert_allclose(emitted.values(language, tmp_path, jobs), wanted, rtol=1e-9)
    np.testing.assert_allclose(guarded.in_doubles([delta, SHARE], formulas[0])(*np.transpose(points)), wanted[0])


def test_the_general_fitter_minimises_the_loss():
    first = np.tile(np.arange(16) < 7, (40, 1))
    x = np.random.default_rng(0).standard_normal((40, 16, 2)) + np.where(first, 1, -1)[..., None] * [1, 0]

    def fitted(model):
        equations = compiled_equations(MODELS[model])
        where = Setting(model=model, p=2, delta=2, fraction=Fraction(7, 16), sampling="mixed", equations=equations)
        return fitter_of(where)(where, x, first).rules

    rules, separable = fitted("probit"), fitted("logistic").failures[SEPARABLE]
    assert 0 < separable.sum() < 30
    assert (rules.failures[SEPARABLE] == separable).all()
    assert not np.any(list(fitted("least_squares").failures.values()))
    for i in np.flatnonzero(~separable)[:5]:
        design = np.column_stack([np.ones(16), x[i]]) * np.where(first[i], 1, -1)[:, None]
        best = minimize(lambda theta, design=design: -log_ndtr(design @ theta).sum(), np.zeros(3), tol=1e-9).x
        assert [rules.intercept[i], *rules.slope[i]] == pytest.approx(best, rel=1e-4, abs=1e-5)


def test_on_data_only_what_the_scale_does_not_affect_is_given():
    y = np.arange(60) < 25
    x = np.random.default_rng(1).standard_normal((60, 3)) * [1, 100, 0.01] + y[:, None] + 1000
    table = asy.estimate(x[:, :2], y, model="least_squares")
    design = np.column_stack([np.ones(60), x[:, :2]])
    scores = design @ np.linalg.lstsq(design, 2.0 * y - 1)[0]
    assert table["apparent"].value == pytest.approx(np.mean((scores > 0) != y))
    assert "posterior" not in table.rows
    assert ndtr(-2) < table["leave_one_out"].value < 0.5


def test_other_spellings():
    from asymptotics._cli.main import cli

    assert str(asy.mean("actual", model="lda")) == str(asy.mean("actual"))
    assert asy.mean("actual", model="qda", order=1).conventions["model"] == "quadratic"
    result = CliRunner().invoke(cli, ["derive", "apparent", "--model", "loss(exp(-2*w))", "--order", "1"])
    assert "model=loss(exp(-2*w))" in result.output


@pytest.mark.parametrize(
    ("attempt", "kind", "words"),
    [
        (lambda: asy.linear_rule("hinge", loss="max(0, 1 - w)"), UnsupportedError, r"kink, from [Mm]ax\(0, 1 - w\)"),
        (lambda: asy.linear_rule("absolute", loss="abs(1 - w)^3"), UnsupportedError, "step or kink"),
        (lambda: asy.linear_rule("linear", loss="-w"), NoExpansionError, "no finite limit"),
        (lambda: asy.linear_rule("sigmoid", loss="expit(-w)"), NoExpansionError, "no finite limit"),
        (lambda: asy.linear_rule("rising", loss="exp(w)"), InputError, "finite and falling"),
        (lambda: asy.linear_rule("both", "y - expit(w)", loss="exp(-w)"), InputError, "either a loss or a residual"),
        (lambda: asy.linear_rule("lda", loss="exp(-w)"), InputError, "another name"),
        (lambda: asy.bias("mclachlan", model="probit"), UnsupportedError, "D does not estimate"),
    ],
)
def test_refusals(attempt, kind, words):
    with pytest.raises(kind, match=words):
        attempt()


@pytest.mark.parametrize("loss", ["log(1 + (1 - w)^2)", "exp(w^2/100 - w)"], ids=["flat at zero", "fast growing"])
def test_awkward_losses_that_have_a_limit(loss):
    assert asy.check(asy.mean("actual", model=f"loss({loss})", order=1), method="quadrature").verdict == "pass"


def test_the_nearest_mean_rules_error_on_data_is_sound_in_any_units():
    y = np.arange(80) % 2
    x = np.random.default_rng(0).normal(size=(80, 3)) + y[:, None]
    for unit in (1, 10):  # Its D is in the data's units, so the error must come from the count and not from the model.
        table = asy.estimate(unit * x, y, model="nearest_mean", estimators=["ubar", "leave_one_out"])
        gap = table["ubar"].value - table.lead.value
        assert table["ubar"].error == pytest.approx(np.hypot(gap, table.lead.error))
