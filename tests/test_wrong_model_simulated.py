"""Wrong labels, contamination and unequal variances in the numerical verbs, against plain loops and closed forms."""

import json
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import expit, ndtr

import asymptotics as asy
from asymptotics._cli.main import main
from asymptotics._studies.cells import cells, compute
from asymptotics._studies.plan import read_plan
from numeric.quadrature.best_rule import best_error
from numeric.setting import Setting
from numeric.simulation.linear.sampler import linear_sampler
from tests.numeric_layer.by_hand import ESTIMATORS

POINT = {"p": 2, "delta": 2}
WRONG = {"prior": 0.35, "mislabelled": (0.05, 0.2), "contamination": (0.15, 6), "variances": 2}
SOFT = "expit(-w + L)/(1 + D)"


def points(generator, shape):
    """Points of the populations `WRONG`, with their true classes and their labels."""
    true = generator.random(shape) < 0.35
    variance = np.where(true, 1, 2) * np.where(generator.random(shape) < 0.15, 6, 1)
    x = generator.standard_normal((*shape, 2)) * np.sqrt(variance)[..., None] + np.outer(true, [0, 2]).reshape(
        *shape, 2
    )
    return x, true, true ^ (generator.random(shape) < np.where(true, 0.05, 0.2))


def discriminant(x, y, *, pooled):
    """For each sample, the function that gives the count and `SOFT` at points of known classes."""
    n, n1 = y.shape[1], y.sum(1, keepdims=True)
    one, two = (x * y[..., None]).sum(1) / n1, (x * ~y[..., None]).sum(1) / (n - n1)
    rest = x - np.where(y[..., None], one[:, None], two[:, None])
    slope = np.linalg.solve(rest.mT @ rest / (n - 2) if pooled else np.eye(2), (one - two)[..., None])
    distance, odds = np.sqrt((one - two)[:, None] @ slope)[:, 0], np.log(n1 / (n - n1))

    def means(at, first):
        sign = np.where(first, 1, -1)
        w = sign * (((at - (one + two)[:, None] / 2) @ slope)[..., 0] + odds)
        return (w < 0).mean(1), (expit(-w + sign * odds) / (1 + distance)).mean(1)

    return means


@pytest.mark.parametrize("model", ["normal", "nearest_mean"])
def test_simulate_agrees_with_plain_draws(model):
    generator, count, n, pooled = np.random.default_rng(0), 12_000, 40, model == "normal"
    (x, _, y), (new, true, _) = points(generator, (count, n)), points(generator, (count, 30))
    whole, fewer = discriminant(x, y, pooled=pooled), discriminant(x[:, 1:], y[:, 1:], pooled=pooled)
    rows = generator.integers(1, n, (count, n))
    drawn = np.take_along_axis(x, rows[..., None], 1), np.take_along_axis(y, rows, 1)
    found = {"new": whole(new, true), "training": whole(x, y), "left_out": fewer(x[:, :1], y[:, :1])}
    found["out_of_bag"] = discriminant(*drawn, pooled=pooled)(x[:, :1], y[:, :1])
    names = {"new": "actual", "training": "apparent", "left_out": "leave_one_out", "out_of_bag": "out_of_bag"}
    soft = {on: asy.formula(SOFT, on=on, name=f"soft {on}") for on in names}
    how = {"n": n, "model": model, "rng": 0, **POINT, **WRONG}
    run = asy.simulate([*names.values(), *soft.values()], replicates=1000, resamples=12, **how)
    for on, plain in found.items():
        for estimator, values in zip((names[on], soft[on]), plain, strict=True):
            mean = run.mean(estimator)
            assert abs(mean.value - values.mean()) < 4 * np.hypot(mean.error, values.std() / count**0.5)
    spread = asy.simulate(soft["new"], additional=30, replicates=count, **how).variance(soft["new"])
    assert abs(spread.value - found["new"][1].var()) < 6 * spread.error


@pytest.mark.parametrize("model", ["normal", "logistic", "nearest_mean", "probit"])
@pytest.mark.parametrize(
    "wrong", [WRONG, {"sampling": "separate", "fraction": 0.25, "prior": 0.4, "contamination": (0.1, 9)}]
)
def test_large_samples_approach_the_limits(model, wrong):
    estimators = [
        "actual",
        "apparent",
        "ubar",
        *(asy.formula(SOFT, on=on, name=f"{on} ") for on in ("new", "training")),
    ]
    estimators = [e for e in estimators if e != "ubar" or model == "normal"]
    run = asy.simulate(estimators, model=model, n=20_000, replicates=100, target="limit", rng=0, **POINT, **wrong)
    for estimator in estimators:
        assert abs(run.bias(estimator).value) < 4 * run.bias(estimator).error + 3 / 20_000


def wrong_setting(**more):
    faults = {"mislabelled": (0.0, 0.2), "contamination": (0.15, 6.0), "variances": 2.0, "sampling": "mixed"}
    return Setting(p=3, delta=2.0, prior=0.5, fraction=Fraction(3, 5), **faults | more)


@pytest.mark.parametrize("model", ["normal", "logistic"])
def test_the_controls_have_mean_zero(model):
    sampler = linear_sampler([ESTIMATORS["apparent"]], wrong_setting(model=model), 60, degree=3, replicates=10**6)
    controls = np.array(sampler.draw(np.random.default_rng(0), 6000).controls)
    assert len(controls) > 200
    assert np.abs(controls.mean(1) / controls.std(1)).max() < 5 / 6000**0.5


def test_a_mean_on_left_out_points_goes_by_their_labels():
    how = {"degree": 0, "replicates": 0}
    drawn = [
        linear_sampler([ESTIMATORS["leave_one_out"]], wrong_setting(), 60, means_only=quick, **how)
        .draw(np.random.default_rng(0), 2000)
        .values[0]
        for quick in (True, False)
    ]
    assert abs(np.mean(gap := drawn[0] - drawn[1])) < 4 * gap.std() / 2000**0.5


def bayes(**settings):
    run = asy.simulate("actual", n=40, replicates=100, target="bayes", rng=0, **POINT, **settings)
    return run.mean("actual").value - run.bias("actual").value


def test_the_bayes_error_is_that_of_the_true_populations():
    assert bayes(prior=0.35, mislabelled=(0.1, 0.3)) == pytest.approx(bayes(prior=0.35))
    assert bayes(variances=3, mislabelled=0.1, model="logistic") == pytest.approx(bayes(variances=3, model="quadratic"))
    assert bayes(contamination=(0.1, 9)) == pytest.approx(0.9 * ndtr(-1) + 0.1 * ndtr(-1 / 3))


def test_the_best_rule_under_contamination_against_a_grid():
    t = np.arange(-20, 20, 0.04)

    def density(centre, variance):
        squares = (t[:, None] - centre) ** 2 + t**2
        return sum(
            u * np.exp(-squares / (2 * v)) / (2 * np.pi * v) for u, v in ((0.85, variance), (0.15, 6 * variance))
        )

    least = np.minimum(0.35 * density(1, 1), 0.65 * density(-1, 2)).sum() * 0.04**2
    where = Setting(p=2, delta=2.0, prior=0.35, contamination=(0.15, 6.0), variances=2.0)
    assert best_error(where).value == pytest.approx(least, abs=2e-6)


def test_a_planned_size_meets_its_goal():
    settings = {"mislabelled": 0.1, "prior": 0.35, **POINT}
    found = asy.plan(excess=0.01, replicates=3000, rng=0, **settings)
    run = asy.simulate("actual", n=found.n, target="bayes", replicates=3000, rng=1, **settings)
    assert run.bias("actual").value == pytest.approx(0.01, rel=0.05)
    assert found.conventions["mislabelled"] == "1/10"
    assert "above the Bayes error at any n" in asy.plan(excess=1e-4, mislabelled=(0, 0.3), **POINT).summary


@pytest.mark.parametrize("fault", [{"mislabelled": 0.1}, {"contamination": (0.1, 9)}])
def test_what_does_not_apply_is_refused(fault):
    (name,) = fault
    with pytest.raises(asy.UnsupportedError, match="crossover needs the quadratic model"):
        asy.plan(variances=2, **POINT, **fault)
    with pytest.raises(asy.UnsupportedError, match="one covariance and true labels"):
        asy.exact("actual", n=40, **POINT, **fault)
    with pytest.raises(asy.InputError, match=f"{name} describes how data are drawn"):
        asy.estimate(np.arange(20.0)[:, None], np.arange(20) % 2, **fault)


def test_the_command_line_states_the_populations(capsys):
    words = "simulate actual --n 40 --p 2 --delta 2 --mislabelled 0.1,0.2 --contamination 0.1,9 --replicates 200 --json"
    assert main(words.split()) == 0
    stated = json.loads(capsys.readouterr().out)["conventions"]
    assert (stated["mislabelled"], stated["contamination"]) == ("[1/10, 1/5]", "[1/10, 9]")


def plan(settings=(), **grid):
    grid = {"estimators": "actual", "n": 40, **POINT, **grid}
    return {"replicates": 500, "order": 1, "quantity": "mean", "grid": grid, "settings": dict(settings)}


def test_a_study_varies_the_populations():
    grid = plan(mislabelled=[0, [0.1, 0.3]], contamination=[0.1, 9])
    rows = [compute(cell).rows[0] for cell in cells(read_plan(grid)) if cell.method == "simulation"]
    assert [(r.mislabelled_1, r.mislabelled_2, r.contamination_share, r.contamination_factor) for r in rows] == [
        (0, 0, 0.1, 9),
        (0.1, 0.3, 0.1, 9),
    ]
    direct = asy.simulate(
        "actual", n=40, mislabelled=(0.1, 0.3), contamination=(0.1, 9), replicates=2000, rng=0, **POINT
    )
    assert abs(rows[1].value - direct.mean("actual").value) < 5 * rows[1].error < rows[1].value - rows[0].value
    assert read_plan(grid).stamp != read_plan(plan(mislabelled=0.1, contamination=[0.1, 9])).stamp


def test_each_population_has_cells_of_its_own():
    found = list(cells(read_plan(plan(mislabelled=[0, 0.1], contamination=[0, [0.1, 9], "0.1,4"], variances=[1, 2]))))
    assert len({cell.key for cell in found}) == len(found) == 36
    assert len({cell.stream for cell in found}) == 12
    assert read_plan(plan({"contamination": ["e", 9]}, e=[0.1, 0.2])).points[1]["e"] == 0.2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (plan(mislabelled=[0.1, 0.5]), "grid.mislabelled.*under 1/2"),
        (plan(contamination=[0.1, 0.2, 0.3]), "a share and the factor"),
        (plan(variances=[[1, 2]]), "single numbers"),
        (plan({"mislabelled": 0.1}, mislabelled=0.2), "keep one"),
    ],
)
def test_a_wrong_grid_is_refused(given, message):
    with pytest.raises(asy.InputError, match=message):
        read_plan(given)
