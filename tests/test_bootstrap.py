"""The bootstrap family in `simulate`, and the study that chooses the default estimator."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import asymptotics as asy
from numeric.errors import InputError

FAMILY = ["bootstrap", "b632", "b632plus"]
STUDY = runpy.run_path(str(Path(__file__).parents[1] / "docs/examples/default_estimator.py"))


def least_squares(x, y):
    fit = np.linalg.lstsq(np.column_stack([np.ones(len(x)), x]), 4 * (y - 0.5))[0]
    return fit[0], fit[1:]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"prior": 0.3, "sampling": "mixed"},
        {"population": 1},
        {"model": "logistic"},
        {"model": "mixture", "labelled": 0.8},
        {"model": "quadratic", "variances": 2},
        {"model": asy.linear_rule("own", "y - 1/(1 + exp(-w))", fitter=least_squares)},
    ],
)
def test_most_of_the_optimism_is_removed(settings):
    run = asy.simulate(["apparent", *FAMILY], n=50, p=4, delta=1.5, resamples=20, replicates=600, rng=1, **settings)
    optimism = -run.bias("apparent").value
    for name in FAMILY:
        assert abs(run.bias(name).value) < optimism / 2
    assert run.mean("b632").value < run.mean("b632plus").value


@pytest.mark.parametrize("model", ["normal", "logistic", "mixture", "quadratic"])
def test_a_hopeless_run_is_refused(model):
    with pytest.raises(InputError, match=r"a day|a minute"):
        asy.simulate("b632", model=model, n=2000, p=5, delta=2, resamples=10**5, replicates=10**6)


@pytest.mark.parametrize("name", STUDY["LAWS"])
def test_the_true_errors_of_the_study_match_its_draws(name):
    law, centre, slope, size = STUDY["LAWS"][name][1], np.array([1.0, 0.0]), np.array([1.5, -0.5]), 200_000
    share = np.mean(law.draw(np.random.default_rng(0), centre, size) @ slope - 0.4 < 0)
    assert abs(share - law.below(centre, -0.4, slope)) < 4 * (share * (1 - share) / size) ** 0.5


def test_any_formula_is_averaged_out_of_bag():
    """It is not held to [0, 1], and it sees the refit's D and L but the whole sample's class sizes."""
    seen = {x: asy.formula(x, on="out_of_bag") for x in ("-w", "D", "L^2", "n1")}
    whole = {x: asy.formula(x, name=f"whole {x}") for x in seen}
    how = {"n": 60, "p": 2, "delta": 2, "sampling": "mixed", "population": 1, "resamples": 20, "replicates": 400}
    run = asy.simulate([*seen.values(), *whole.values()], rng=0, **how)
    assert run.mean(seen["-w"]).value < -1
    assert run.mean(seen["n1"]).value == pytest.approx(run.mean(whole["n1"]).value)
    assert run.mean(seen["D"]).value > run.mean(whole["D"]).value + 0.03
    assert run.mean(seen["L^2"]).value == pytest.approx(8 / 60, rel=0.15)  # twice the sample's variance of L


def test_a_formula_out_of_bag_on_data():
    y = np.arange(60) % 2
    x = np.random.default_rng(0).standard_normal((60, 2)) + y[:, None]
    estimators = [asy.formula(f, on="out_of_bag") for f in ("Heaviside(-w)/2", "expit(-w)")]
    table = asy.estimate(x, y, estimators=["out_of_bag", *estimators], resamples=20)
    assert table.lead.name == "out_of_bag"
    assert table["Heaviside(-w)/2"].value == pytest.approx(table.lead.value / 2)
    apart = asy.estimate(x + 2 * y[:, None], y, estimators=estimators, model="logistic", resamples=20)
    assert "needs finite coefficients" in apart["expit(-w)"].reason


def test_a_simulated_check_says_what_limits_it():
    found = asy.check(asy.variance("bootstrap", resamples=10), method="simulation", replicates=1000, rng=0)
    assert found.verdict == "inconclusive"
    assert "half powers" in found.reason
    mean = asy.check(asy.mean("out_of_bag", order=1), claim={1: 15}, method="simulation", replicates=1000, rng=0)
    assert mean.verdicts[1] == "fail"
