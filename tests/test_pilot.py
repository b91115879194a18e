"""Plans from a pilot study."""

import json

import numpy as np
import pandas as pd
import pytest

import asymptotics as asy
from asymptotics._cli.main import main


def pilot(distance=2.0, interval=(1.5, 2.5), **settings):
    """What a plan reads of the JSON of estimate."""
    usual = {"p": 2, "model": "normal", "prior": "1/2", "sampling": "separate", "fraction": "1/2"}
    return {"settings": usual | settings, "corrected_distance": distance, "distance_interval": interval}


@pytest.fixture
def data():
    first = np.arange(41) % 3 == 0
    x = np.random.default_rng(0).normal(size=(41, 2)) + 1.5 * first[:, None]
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "group": np.where(first, "ill", "well")})


def test_a_pilot_gives_the_same_plan_in_python_and_on_the_command_line(data, tmp_path, capsys):
    estimates = asy.estimate(data, label="group", prior=0.3, estimators=["apparent"])
    found = asy.plan(pilot=estimates, excess=0.01)
    assert found.delta == pytest.approx(estimates.corrected_distance, rel=1e-3)
    assert found.delta < estimates.distance
    assert found.n == asy.plan(p=2, delta=found.delta, prior=0.3, fraction="14/41", excess=0.01).n
    ends = [found.alternatives[end].delta for end in ("lower", "upper")]
    assert ends == pytest.approx(estimates.distance_interval, rel=1e-3)

    data.to_csv(table := tmp_path / "data.csv", index=False)
    assert (
        main(["estimate", str(table), "--label", "group", "--prior", "0.3", "--estimator", "apparent", "--json"]) == 0
    )
    (saved := tmp_path / "pilot.json").write_text(capsys.readouterr().out)
    assert main(["plan", "--pilot", str(saved), "--excess", "0.01", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(json.dumps(found.to_dict()))


def test_a_pilot_with_no_prior_is_sampled_at_its_exact_share(data):
    estimates = asy.estimate(data, label="group", model="least_squares", estimators=["apparent"])
    stated = asy.plan(estimates, n=60, replicates=100, rng=0).conventions
    assert (stated["model"], stated["prior"], stated["sampling"]) == ("least_squares", "14/41", "mixed")


def test_each_row_is_the_plain_plan_at_its_distance():
    found = asy.plan(pilot(), excess=0.01)
    sizes = [asy.plan(p=2, delta=delta, excess=0.01).n for delta in (1.5, 2, 2.5)]
    assert found.to_frame()[["distance", "n"]].values.tolist() == [
        ["lower", sizes[0]],
        ["estimate", sizes[1]],
        ["upper", sizes[2]],
    ]
    assert (found.n, found.safe_n) == (sizes[1], max(sizes))


def test_the_hardest_distance_may_lie_inside_the_interval():
    found = asy.plan(pilot(1.0, (0, 2)), excess=0.02)
    lower, hardest, upper = (found.alternatives[name] for name in ("lower", "hardest", "upper"))
    assert found.safe_n == hardest.n > max(lower.n, found.n, upper.n)
    for delta in (0.05, 0.15, 0.2, 0.25, 0.3, 0.4, 0.7):
        assert asy.exact("actual", target="bayes", n=found.safe_n, p=2, delta=delta).value <= 0.02
    assert "does not rule out that the classes are alike" in str(found)


def test_a_tiny_distance_is_not_out_of_reach():
    """The series' first term grows as 1/delta, but there is next to nothing to lose."""
    assert asy.plan(p=2, delta=1e-9, excess=0.01).n == 6


def test_an_end_that_is_out_of_reach_says_why():
    given = pilot(0.5, (0.4, 2), model="least_squares", prior="1/10", sampling="mixed")
    found = asy.plan(given, excess=0.005, replicates=100, rng=0)
    assert found.reachable
    assert found.safe_n is None
    assert "above the Bayes error at any n" in found.alternatives["upper"].summary in str(found)


def test_a_split_is_shown_at_both_ends():
    found = asy.plan(pilot(interval=(0, 3)), n=40, replicates=100, rng=0)
    assert [(x.delta, x.test + x.design) for x in found.alternatives.values()] == [(0, 40), (3, 40)]


@pytest.mark.parametrize(
    ("given", "stated"),
    [
        ({}, {"p": 2, "prior": "1/4", "fraction": "2/5", "divisor": "mle"}),
        ({"p": 3, "prior": 0.3}, {"p": 3, "prior": "3/10", "fraction": "2/5"}),
        ({"sampling": "mixed"}, {"prior": "1/4", "sampling": "mixed", "fraction": None}),
        ({"model": "quadratic"}, {"model": "quadratic", "sampling": "separate", "divisor": None}),
        ({"mislabelled": 0.1}, {"sampling": "mixed", "fraction": None}),
        ({"delta": 1, "variances": 2}, {"delta": 1, "variances": "2", "prior": "1/4"}),
    ],
)
def test_the_pilot_gives_what_the_user_does_not(given, stated):
    found = asy.plan(pilot(prior="1/4", fraction="2/5", divisor="mle"), n=60, replicates=100, rng=0, **given)
    assert {key: found.conventions.get(key) for key in stated} == stated
    assert bool(found.alternatives) == ("delta" not in given)


@pytest.mark.parametrize(
    ("given", "keywords", "cause", "remedy"),
    [
        (pilot(None, None), {}, "gives no distance", {"delta": 2}),
        (pilot(model="quadratic"), {}, "how the covariances differ", {"model": "quadratic"}),
        (pilot(model="nearest_mean"), {}, "scales and correlations", {"model": "normal"}),
        (pilot(model="my rule"), {}, "one of your own", {"model": "normal"}),
        (pilot(), {"variances": 2}, "drop variances", {}),
    ],
)
def test_a_pilot_that_cannot_answer_names_a_remedy_that_works(given, keywords, cause, remedy):
    how = {"n": 40, "replicates": 100, "rng": 0}
    with pytest.raises(asy.InputError, match=cause):
        asy.plan(given, **how, **keywords)
    assert asy.plan(given, **how, **remedy).reachable


@pytest.mark.parametrize("given", [0.01, "pilot.json", [], {"distance": 2}, pilot("far"), pilot(2, None)])
def test_what_is_no_pilot_is_refused(given):
    with pytest.raises(asy.InputError, match="must be the result of estimate"):
        asy.plan(given, excess=0.01)


@pytest.mark.parametrize(("text", "cause"), [("a,b\n1,2\n", "not JSON"), ("null", "result of estimate")])
def test_a_file_that_is_no_pilot_is_refused(text, cause, tmp_path, capsys):
    (path := tmp_path / "pilot.json").write_text(text)
    assert main(["plan", "--pilot", str(path), "--excess", "0.01"]) == 2
    assert cause in capsys.readouterr().err


def test_the_crossover_needs_more_than_a_pilot():
    with pytest.raises(asy.InputError, match="give excess for a sample size or n for a split"):
        asy.plan(pilot())
