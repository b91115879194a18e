"""The bootstrap family against plain loops on the same resamples."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

from numeric.estimators import Average, Formula, bootstrap
from numeric.estimators.bootstrap import Bootstrap, b632, b632plus, draw_counts
from numeric.estimators.schemes import SCHEMES, groups
from numeric.fitters import fitter_of
from numeric.fitters.normal import SINGULAR
from numeric.setting import Setting
from tests.numeric_layer.by_hand import simulate
from tests.numeric_layer.test_observed import MODELS, run, sample

COUNT = Formula(function=lambda w, *_: np.heaviside(-w, 0.5), uses=frozenset("w"), stepwise=True)
NAMES, RESAMPLES = ("bootstrap", "b632", "b632plus"), 30


def data(n, p, batch=2):
    rng = np.random.default_rng(5)
    first = rng.permuted(np.arange(n) < n // 2 - np.arange(batch)[:, None], axis=1)
    return rng.normal(size=(batch, n, p)) + 0.6 * first[..., None], first


def estimates(x, first, setting):
    ((scheme, family),) = groups(Average(name, COUNT, name, resamples=RESAMPLES) for name in NAMES)
    return scheme.estimates(family, fitter_of(setting)(setting, x, first), np.random.default_rng(1))


def classify(x, y, rows, setting):
    """Which rows a rule fitted on `rows` puts in class 1, or None if there is no rule."""
    one, two = x[rows][y[rows]], x[rows][~y[rows]]
    if min(len(one), len(two)) < 2:
        return None
    sample_odds = np.log(len(one) / len(two))
    odds = sample_odds if setting.sampling == "mixed" else setting.log_odds
    if setting.model == "logistic":
        fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(x[rows], y[rows])
        return fit.decision_function(x) + odds - sample_odds > 0
    if setting.model == "quadratic":
        if min(len(np.unique(part, axis=0)) for part in (one, two)) <= setting.p:
            return None
        logs = [multivariate_normal(part.mean(0), np.cov(part.T)).logpdf(x) for part in (one, two)]
        return logs[0] - logs[1] + odds > 0
    residuals = np.vstack([one - one.mean(0), two - two.mean(0)])
    if np.linalg.matrix_rank(residuals, tol=1e-9) < setting.p:
        return None
    pooled = residuals.T @ residuals / (len(x) - 2 * (setting.divisor == "unbiased"))
    return (x - (one.mean(0) + two.mean(0)) / 2) @ np.linalg.solve(pooled, one.mean(0) - two.mean(0)) + odds > 0


def by_loop(x, y, counts, setting):
    def rate(values, labels, whole, population=setting.population):
        share = whole.mean() if setting.sampling == "mixed" else setting.prior
        share = 2 - population if population else share
        return share * values[labels].mean() + (1 - share) * values[~labels].mean()

    placed = classify(x, y, np.arange(len(y)), setting)
    apparent, q = rate(placed != y, y, y), rate(placed, y, y, None)
    optimisms, outside = [], [[] for _ in y]
    for count in counts.astype(int):
        rows = np.repeat(np.arange(len(y)), count)
        if (found := classify(x, y, rows, setting)) is not None:
            wrong = found != y
            optimisms.append(rate(wrong, y, y) - rate(wrong[rows], y[rows], y[rows]))
            for i in np.flatnonzero(count == 0):
                outside[i].append(wrong[i])
    tested = np.array([bool(errors) for errors in outside])
    left_out = rate(np.array([np.mean(errors) for errors in outside if errors]), y[tested], y)
    plus = b632plus(apparent, left_out, rate(np.where(y, 1 - q, q), y, y))
    values = [apparent + np.mean(optimisms), 0.368 * apparent + 0.632 * left_out, plus]
    return np.clip(values, 0, 1), len(counts) - len(optimisms)


def agree_with_loop(x, first, setting):
    found = estimates(x, first, setting)
    counts = draw_counts(np.random.default_rng(1), first, RESAMPLES, mixed=setting.sampling == "mixed")
    for i in range(len(x)):
        expected, unused = by_loop(x[i], first[i], counts[i], setting)
        assert [found.values[name][i] for name in NAMES] == pytest.approx(expected, abs=1e-12)
        assert sum(count[i] for count in found.unused.values()) == unused
    return found


@pytest.mark.parametrize(
    ("model", "n", "p"), [("normal", 30, 3), ("normal", 12, 5), ("quadratic", 14, 3), ("logistic", 60, 2)]
)
@pytest.mark.parametrize(
    "conventions", [{"prior": 0.3}, {"sampling": "mixed", "divisor": "mle"}, {"prior": 0.6, "population": 2}]
)
def test_agrees_with_a_loop(model, n, p, conventions):
    found = agree_with_loop(*data(n, p), Setting(p=p, delta=1, model=model, **conventions))
    assert bool(found.unused) == (n < 20)
    assert not np.any(list(found.failures.values()))


def test_a_rare_indicator_is_singular_but_an_outlier_is_not():
    x, first = data(30, 3)
    x[0, :, 1], x[1, 0, 1] = np.arange(30) < 2, 1e8
    unused = agree_with_loop(x, first, Setting(p=3, delta=1)).unused[SINGULAR]
    assert unused[0] > 0 == unused[1]


def test_a_sample_fails_with_most_of_its_resamples():
    found = estimates(*data(12, 8), Setting(p=8, delta=1))
    assert found.failures[f"{SINGULAR} on most resamples"].all()


def test_units_and_chunks_change_nothing(monkeypatch):
    (x, first), setting = data(40, 3), Setting(p=3, delta=1)
    plain = estimates(x, first, setting)
    monkeypatch.setattr(bootstrap, "_NUMBERS_AT_ONCE", 1)
    moved = estimates(x * [1e8, 1e-8, 1] + [0, 0, 1e6], first, setting)
    for name in NAMES:
        assert moved.values[name] == pytest.approx(plain.values[name], abs=1e-12)


@pytest.mark.parametrize("mixed", [False, True])
def test_rows_are_drawn_evenly_and_within_classes_unless_mixed(mixed):
    _, first = data(12, 1)
    counts = draw_counts(np.random.default_rng(0), first, 4000, mixed=mixed)
    assert (counts.sum(2) == 12).all()
    assert ((counts * first[:, None]).sum(2) == first.sum(1)[:, None]).all() != mixed
    assert np.abs(counts.mean(1) - 1).max() < 4 / 4000**0.5


@pytest.mark.parametrize("model", MODELS)
def test_a_new_scheme_is_one_entry_in_the_table(model, monkeypatch):
    monkeypatch.setitem(SCHEMES, "out_of_bag", Bootstrap(lambda errors: errors.left_out))
    asked = [Average(on, COUNT, on, resamples=10) for on in ("training", "out_of_bag", "b632")]
    setting = Setting(p=2, delta=2, model=model, sampling="mixed")
    simulated = simulate(asked, setting, 40, replicates=100, rng=0, controls=False)
    observed = run(*sample(), asked, model=model).values
    for apparent, out_of_bag, blend in ([simulated.mean(e.name).value for e in asked], observed.values()):
        assert blend == pytest.approx(b632(apparent, out_of_bag))
        assert out_of_bag != apparent


def test_b632plus_by_hand():
    assert b632plus(0.1, 0.3, 0.5) == pytest.approx(0.254902, abs=5e-7)
    assert b632plus(0.4, 0.7, 0.5) == pytest.approx(0.5896 + 0.1 * 0.368)
    assert b632plus(0.5, 0.6, 0.5) == b632(0.5, 0.6)


@settings(derandomize=True)
@given(*[st.floats(0, 1)] * 3)
def test_b632plus_lies_between_b632_and_the_larger_error(apparent, left_out, no_information):
    assert b632(apparent, left_out) <= b632plus(apparent, left_out, no_information) <= max(apparent, left_out) + 1e-15
