"""Simulation of the rules that are fitted on data."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, ndtr

from numeric.errors import InputError, UnsupportedError
from numeric.estimators import Average, Formula
from numeric.fitters.logistic import SEPARABLE, fit_logistic
from numeric.fitters.mixture import fit_mixture
from numeric.fitters.normal import fit_normal
from numeric.recovery import compare
from numeric.setting import Setting
from numeric.simulation.blocks import run_sampler
from numeric.simulation.linear.sampler import draw_samples, linear_sampler
from numeric.simulation.normals import standard_normals
from tests.numeric_layer.by_hand import ESTIMATORS, bias, cumulant, rates, simulate

ACTUAL, POSTERIOR, LEAVE_ONE_OUT = (ESTIMATORS[name] for name in ("actual", "posterior", "leave_one_out"))
BIAS = {"posterior": 1.0, "actual": -1.0}


def setting(model="logistic", p=3, delta=2.0, prior=0.5, **others):
    return Setting(
        **{"fraction": Fraction(str(prior)), "sampling": "mixed"} | others, model=model, p=p, delta=delta, prior=prior
    )


SEPARATE = {"prior": 0.3, "sampling": "separate", "fraction": Fraction(2, 5)}
SETTINGS = [
    setting(prior=0.3),
    setting(**SEPARATE),
    setting(p=1, prior=0.4, population=2),
    setting("mixture", 2, 3.0, 0.4),
    setting("mixture", 3, 2.5, 0.4, labelled=0.3),
]


def agree(a, b):
    return abs(a.value - b.value) < 4 * np.hypot(a.error, b.error)


def test_normals_are_box_and_mullers_from_numpys_sfc64():
    streams = [np.random.SFC64() for _ in range(8)]
    for stream, seed in zip(streams, np.random.default_rng(1).bit_generator.random_raw((4, 8)).T, strict=True):
        stream.state = stream.state | {"state": {"state": seed}}
    words = np.array([stream.random_raw((5000, 2)) for stream in streams]).T
    u, v = ((words >> np.uint64(12)) + 0.5) / 2**52
    radius, angle = np.sqrt(-2 * np.log(u)) * np.where(words[1] % 2, -1, 1), np.pi * (v - 0.5)
    expected = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1).ravel()
    found = standard_normals(np.random.default_rng(1), (len(expected) - 3,))
    np.testing.assert_allclose(found, expected[:-3], rtol=0, atol=4e-15)


def test_normals_are_normal_into_the_tails():
    x = standard_normals(np.random.default_rng(0), (10**7,))
    tail = [3.2, 3.5, 3.65, 3.8, 4, 4.3, 4.7, np.inf]
    edges = np.r_[np.negative(tail[::-1]), np.linspace(-3, 3, 121), tail]
    assert stats.chisquare(np.histogram(x, edges)[0], len(x) * np.diff(ndtr(edges))).pvalue > 1e-3
    assert abs(x[1:] @ x[:-1]) < 4 * len(x) ** 0.5


@pytest.mark.parametrize("where", SETTINGS)
def test_controls_have_mean_zero_over_all_samples(where):
    estimators = [POSTERIOR, ESTIMATORS["smoothed"]]
    draws = linear_sampler(estimators, where, 16, degree=3, replicates=10**6).draw(np.random.default_rng(0), 20_000)
    controls = np.array(draws.controls)
    assert len(controls) > 50
    assert any(failed.any() for failed in draws.failures.values())
    assert np.abs(controls.mean(1) / controls.std(1)).max() < 4.5 / 20_000**0.5


@pytest.mark.parametrize("on", ["training", "left_out", "new"])
@pytest.mark.parametrize("where", SETTINGS)
def test_values_follow_the_conventions_point_by_point(where, on, monkeypatch):
    def h(w, D, L, n1, n2, p):
        return w * (D + 1) + L * n1 / 7 + n2 / 5 + p

    drawn, draw, n = [], draw_samples, 60
    monkeypatch.setattr(
        "numeric.simulation.linear.sampler.draw_samples", lambda *args: drawn.append(draw(*args)) or drawn[-1]
    )
    estimator = Average("h", Formula(function=h, uses=frozenset("wDL")), on)
    draws = linear_sampler([estimator], where, n, degree=0, replicates=10).draw(np.random.default_rng(1), 1)
    assert not any(failed[0] for failed in draws.failures.values())
    x, y, seen = (part[0] for part in drawn[-1])
    values = []
    for i in range(n):
        kept, sign = (np.arange(n) != i) | (on != "left_out"), 1 if y[i] else -1
        if where.model == "mixture":
            fit = fit_mixture(x[None, kept], y[None, kept], seen[None, kept])
            size = n * expit(sign * fit.log_odds[0])
        else:
            fit, size = fit_logistic(x[None, kept], y[None, kept]), (y == y[i]).sum()
        odds = fit.log_odds[0] if where.sampling == "mixed" else where.log_odds
        point = sign * where.delta / 2 * np.eye(where.p)[0] if on == "new" else x[i]
        score = fit.intercept[0] + fit.slope[0] @ point + odds - fit.log_odds[0]
        values.append(h(sign * score, fit.distance[0], sign * odds, size, n - size, where.p))
    weight = y.mean() if where.sampling == "mixed" and on != "new" else where.prior
    weight = 2 - where.population if where.population else weight
    assert draws.values[0, 0] == pytest.approx(
        weight * np.mean(values, where=y) + (1 - weight) * np.mean(values, where=~y)
    )


@pytest.mark.parametrize("where", SETTINGS[:4])
def test_a_left_out_mean_is_that_of_new_points_with_one_point_fewer(where):
    def bias(means_only, replicates):
        sampler = linear_sampler([LEAVE_ONE_OUT], where, 70, degree=2, replicates=replicates, means_only=means_only)
        return run_sampler(sampler, replicates=replicates, rng=0, workers=1).mean("leave_one_out")

    assert agree(bias(True, 5000), bias(False, 2000))


@pytest.mark.parametrize("options", [{}, SEPARATE])
def test_a_users_discriminant_matches_the_normal_model(options):
    def fitter(x, y):
        rule = fit_normal(x, y)
        return rule.intercept, rule.slope

    estimators = [ACTUAL, POSTERIOR, ESTIMATORS["plugin"]]
    ours = simulate(estimators, setting("own", fitter=fitter, **options), 30, replicates=6000, rng=0)
    normal = simulate(estimators, setting("normal", **options), 30, replicates=50_000, rng=1)
    assert all(agree(ours.mean(name), normal.mean(name)) for name in ours.names)


def test_the_share_of_separable_samples_is_covers():
    """With no signal, n points with random labels are separable with probability P(Binomial(n - 1, 1/2) ≤ p)."""
    run = simulate([ACTUAL], setting(p=8, delta=0.0), 22, replicates=20_000, rng=0)
    share = stats.binom.cdf(8, 21, 0.5)
    assert abs(run.failures[SEPARABLE] / 20_000 - share) < 4 * (share * (1 - share) / 20_000) ** 0.5


@pytest.mark.parametrize(("where", "n"), [(setting(p=2), 20), (setting(p=2), 80), (setting("mixture", 1, 3.0), 60)])
def test_standard_errors_cover_the_uncontrolled_value(where, n):
    def bias(replicates, rng, controls=True):
        run = simulate([ACTUAL, POSTERIOR], where, n, replicates=replicates, rng=rng, workers=1, controls=controls)
        return run.value([BIAS])

    runs, plain = [bias(6000, seed) for seed in range(30)], bias(80_000, 99, controls=False)
    values, errors = np.array([(run.value, run.error) for run in runs]).T
    assert np.mean(errors**2) * 6000 < plain.error**2 * 80_000 / 1.5
    assert abs(values.mean() - plain.value) < 4 * np.hypot(plain.error, errors.mean() / 30**0.5)
    assert stats.chi2.ppf(0.001, 29) < np.sum(((values - values.mean()) / errors) ** 2) < stats.chi2.ppf(0.999, 29)


@pytest.mark.parametrize("where", [SETTINGS[0], SETTINGS[4]])
def test_workers_do_not_change_the_numbers(where):
    one, three = (simulate([ACTUAL, POSTERIOR], where, 200, replicates=12_000, rng=5, workers=k) for k in (1, 3))
    assert one.value([BIAS]) == three.value([BIAS])


@pytest.mark.parametrize(
    ("where", "truth"),
    [(setting(), (0, -1.7005574, -5.15419)), (setting("mixture", 2, 3.0, 0.4), (0, -1.3414064, -26.89836))],
)
def test_recovery_passes_the_true_first_order_and_fails_a_wrong_one(where, truth):
    recovery = rates(where).by_simulation(bias("posterior"), truth, rng=0, replicates=40_000)
    assert [row.verdict for row in compare(truth, recovery, tolerance=0.15)] == ["pass", "pass", "inconclusive"]
    assert compare((0, 1.15 * truth[1], truth[2]), recovery)[1].verdict == "fail"


@pytest.mark.parametrize("where", [setting(delta=12.0), setting("mixture", delta=0.5), setting(p=500)])
def test_recovery_sees_nothing_beyond_its_budget(where):
    assert np.isinf(rates(where).by_simulation(cumulant("actual"), (0.1, 1), rng=0).resolutions).all()


def test_refusals():
    with pytest.raises(InputError, match="separable"):
        simulate([ACTUAL], setting(delta=30.0), 20, replicates=100, rng=0)
    with pytest.raises(InputError, match="too large"):
        simulate([LEAVE_ONE_OUT], setting(), 10**6, replicates=100, rng=0)
    with pytest.raises(UnsupportedError, match="mixed"):
        simulate([ACTUAL], setting("mixture", **SEPARATE), 50, replicates=100, rng=0)
