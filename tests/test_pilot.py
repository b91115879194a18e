"""Plans from a pilot study."""

import pytest

import asymptotics as asy
from asymptotics._cli.main import main


def pilot(distance=2.0, interval=(1.5, 2.5), **settings):
    """What a plan reads of the JSON of estimate."""
    usual = {"p": 2, "model": "normal", "prior": "1/2", "sampling": "separate", "fraction": "1/2"}
    return {"settings": usual | settings, "corrected_distance": distance, "distance_interval": interval}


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
        (pilot(model="SVC()"), {}, "scikit-learn classifier", {"model": "normal"}),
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
