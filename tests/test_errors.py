"""The errors, the interval and the corrected distance of estimates on data, and how their table reads."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

import asymptotics as asy
from asymptotics._cli.main import main
from asymptotics._families.classification.builtin import NormalModel
from numeric.observed.actual import Validation
from numeric.observed.distance import Mahalanobis
from tests.benchmarks.coverage import Case, covered
from tests.test_estimate import X, Y, sample

IRIS = Path(__file__).parents[1] / "docs" / "data" / "iris.csv"
NAMES = ["b632plus", "leave_one_out", "apparent", "posterior"]


def least_share(samples, share=0.95):
    """Three standard errors below it."""
    return share - 3 * np.sqrt(share * (1 - share) / samples)


@pytest.mark.parametrize(
    ("case", "names"),
    [
        (Case("normal", 30, 10, 2), [*NAMES, "mclachlan"]),
        (Case("normal", 100, 4, 2, df=3, prior=0.1, in_class_1=50), NAMES[:3]),
        (Case("mixture", 200, 2, 3.5, labelled=0), ["posterior"]),
    ],
)
def test_the_errors_and_the_interval_cover_the_actual_error(case, names):
    hits = covered(case, 100, estimators=names, resamples=30)
    assert {name.rstrip("*") for name in hits} == {"interval", "headline", *names}
    assert all(np.mean(found) >= least_share(len(found)) for found in hits.values())


@pytest.mark.parametrize(("n", "p"), [(30, 10), (400, 2)])
def test_an_error_is_no_larger_than_the_typical_distance_from_the_actual_error(n, p):
    case, rng = Case("normal", n, p, 2), np.random.default_rng(0)
    tables = [case.table(rng, estimators=NAMES[1:]) for _ in range(300)]
    actual = np.array([case.actual(table.rule, rng) for table in tables])
    for name in NAMES[1:]:
        values, errors = np.array([(table[name].value, table[name].error) for table in tables]).T
        assert np.sqrt(np.mean(errors**2) / np.mean((values - actual) ** 2)) == pytest.approx(1.1, abs=0.25), name


def test_a_large_sample_is_simulated_at_a_smaller_size():
    x, y = sample(100_000, 2, p=2)
    row = asy.estimate(x, y, estimators="posterior", prior=0.4)["posterior"]
    exact = asy.mse("posterior", order=1, prior=0.4).coefficients(p=2, delta=2)[1] / 100_000
    assert row.error == pytest.approx(np.sqrt(exact), rel=0.15)


def test_a_bias_is_simulated_where_its_series_is_of_no_use():
    table = asy.estimate(*sample(30, 2, p=14), estimators="posterior", prior=0.4)
    point = {"n": 30, "p": 14, "delta": table.corrected_distance}
    with pytest.raises(asy.SeriesRangeError):
        asy.bias("posterior", prior=0.4).evaluate(**point)
    assert table["posterior"].bias == pytest.approx(
        asy.exact("posterior", target="actual", prior=0.4, **point).value, abs=0.003
    )


@pytest.mark.parametrize(("squared", "sizes", "p"), [(7.5, (15, 15), 10), (4, (30, 70), 1), (4, (10**5, 10**5), 50)])
def test_the_distance_has_the_interval_of_the_noncentral_f_law(squared, sizes, p):
    n, scale = sum(sizes), sizes[0] * sizes[1] / sum(sizes)
    ends = np.array(Mahalanobis(squared, sizes, p).corrected.interval)
    chances = stats.ncf.cdf(squared * scale * (n - p - 1) / (n - 2) / p, p, n - p - 1, scale * ends**2)
    assert chances == pytest.approx([0.975, 0.025], abs=5e-4)


@pytest.mark.parametrize("keywords", [{"model": "logistic"}, {"model": "quadratic"}, {"divisor": "mle"}])
def test_the_corrected_distance_does_not_depend_on_the_rule(keywords):
    table = asy.estimate(X, Y, estimators="apparent", **keywords)
    assert table.corrected_distance**2 == pytest.approx(93 / 98 * 14.2189 - 4 * 100 / 2500, abs=1e-4)


@settings(derandomize=True, deadline=None)
@given(
    sizes=st.tuples(*[st.integers(1, 10**6)] * 2),
    rates=st.lists(st.floats(0, 1), min_size=4, max_size=4),
    weight=st.floats(0, 1),
    is_stratified=st.booleans(),
    folds=st.none() | st.integers(2, 20),
)
def test_an_interval_holds_its_count_and_a_spread_is_positive(sizes, rates, weight, is_stratified, folds):
    shares = {"errors": rates[:2], "apparent": rates[2:], "weight": weight, "prior": 0.3, "crowding": 0.1}
    found = Validation(sizes=sizes, is_stratified=is_stratified, folds=folds, **shares)
    assert 0 <= found.interval[0] <= found.value + 1e-12 <= found.interval[1] + 2e-12 <= 1 + 2e-12
    assert found.actual().spread > 0


def test_a_stable_rule_has_wilsons_interval():
    x = np.r_[np.linspace(0, 1, 4950), [3] * 50]
    table = asy.estimate(np.r_[x, 3.5 - x], np.repeat([0, 1], 5000), estimators="leave_one_out")
    assert table.interval == pytest.approx(stats.binomtest(100, 10_000).proportion_ci(method="wilson"), rel=2e-4)


def test_no_errors_among_many_features_allow_a_larger_error_than_among_few():
    few, many = (asy.estimate(*sample(30, 30, p=p), estimators="leave_one_out") for p in (1, 15))
    assert few.lead.value == many.lead.value == 0
    assert 3 / 30 < few.interval[1] < 0.8 * many.interval[1]


def test_a_row_that_is_asked_for_alone_is_still_judged_by_a_cross_validation():
    x, y = sample(30, 1, p=10)
    alone, beside = (asy.estimate(x, y, estimators=names) for names in ("apparent", ["apparent", "leave_one_out"]))
    assert list(alone) == ["apparent"]
    assert alone["apparent"].error == beside["apparent"].error > beside["leave_one_out"].value - alone["apparent"].value


def test_a_bootstrap_that_the_cross_validation_contradicts_does_not_lead():
    x, y = sample(8000, 2, p=1)
    table = asy.estimate(x, y, model=KNeighborsClassifier(1), estimators=["b632plus", "kfold"], resamples=10)
    assert table.lead.name == "kfold"
    assert table["b632plus"].value < table.interval[0]


def test_a_row_without_an_honest_error_says_so():
    table = asy.estimate(sample(100, 0)[0], estimators="posterior")
    assert (table["posterior"].error, table.interval) == (None, None)
    assert "no error is given: the data may not hold two classes" in str(table)


@pytest.mark.parametrize("prior", [None, 0.3])
def test_a_new_class_share_causes_no_derivation(prior, monkeypatch):
    def everything(rows):
        x, y = sample(200, 2.5)
        return asy.estimate(x[rows], y[rows], prior=prior, resamples=10).to_dict()["estimates"]

    everything(slice(200))
    monkeypatch.setattr(NormalModel, "cumulant", None)
    found = everything(slice(197))
    assert None not in (found["mclachlan"]["value"], found["posterior"]["bias"], found["leave_one_out"]["bias"])


def test_a_correction_at_any_share_is_that_at_the_given_one():
    x, y = sample(200, 2.5)
    table = asy.estimate(x, y, estimators=["plugin", "posterior", "posterior_corrected"], prior=0.3)
    c1 = asy.bias("posterior", order=1, prior=0.3, fraction=0.4).coefficients(p=3, delta=table.distance)[1]
    assert table["posterior_corrected"].value == pytest.approx(table["posterior"].value - c1 / 200)


def test_a_partly_labelled_mixture_is_corrected_at_its_share_of_labels():
    x, y = sample(2000, 3, p=1)
    y[500:] = None
    table = asy.estimate(x, y, model="mixture", estimators=["posterior", "posterior_corrected"])
    series = asy.bias("posterior", order=1, model="mixture", prior="prior", labelled=0.25)
    c1 = series.coefficients(p=1, delta=table.distance, prior=table.settings["prior"])[1]
    assert table["posterior"].value - table["posterior_corrected"].value == pytest.approx(c1 / 2000, rel=1e-3)
    assert table["posterior"].bias == pytest.approx(c1 / 2000, rel=0.02)


def test_a_combination_is_corrected_at_the_given_prior():
    x, y = sample(200, 2.5)
    half = asy.combine("(apparent + plugin)/2", name="half")
    table = asy.estimate(x, y, estimators=[half, asy.debias(half, name="less")], prior=0.3)
    c1 = asy.bias(half, order=1, prior=0.3, fraction=0.4).coefficients(p=3, delta=table.distance)[1]
    assert table["less"].value == pytest.approx(table["half"].value - c1 / 200)


def test_rows_that_wait_do_not_read_the_array_again():
    x, y = sample(200, 2.5)
    table, expected = asy.estimate(x, y, resamples=10), asy.estimate(x, y, estimators="posterior_corrected")
    x[:] = 0
    assert "posterior_corrected" not in table.rows.ready
    assert pickle.loads(pickle.dumps(table))["posterior_corrected"].value == expected["posterior_corrected"].value


def test_the_table_is_brief_and_its_frame_is_whole():
    table = asy.estimate(X, Y, resamples=10)
    assert "mclachlan" not in str(table) + table._repr_html_()
    assert table.class_errors == {"versicolor": 0.04, "virginica": 0.02}
    frame = table.to_frame().set_index("estimator")
    assert list(frame.index) == list(table)
    assert frame.loc["mclachlan", "error"] == table["mclachlan"].error
    assert all(name in str(table.all_rows()) for name in table)


def test_the_command_shows_all_rows_on_request(capsys):
    assert main(["estimate", str(IRIS), "--label", "species", "--classes", "setosa,virginica", "--all"]) == 0
    assert "okamoto_ds" in capsys.readouterr().out


@pytest.mark.parametrize(("keywords", "actual"), [({}, 0.5), ({"prior": 0.2}, 0.8), ({"population": 1}, 0.0)])
def test_a_cross_validation_that_is_worse_than_a_guess_still_covers(keywords, actual):
    """The rule picks the larger class, or class 1 on a tie. So it misclassifies every row that is left out."""
    x, y = sample_of_noise(40)
    table = asy.estimate(x, y, model=DummyClassifier(), estimators=["leave_one_out", "apparent"], **keywords)
    assert (table.lead.value, table["apparent"].value) == pytest.approx((1, actual))
    assert table.interval[0] <= actual <= table.interval[1]
    assert all(abs(row.value - actual) <= 1.96 * row.error for row in table.values())
    assert "worse than a guess" in repr(table)


def sample_of_noise(n):
    return np.random.default_rng(0).standard_normal((n, 2)), np.arange(n) % 2


def test_classes_with_one_mean_have_a_half_in_their_interval():
    table = asy.estimate(np.tile([0.0, 1, 2, 3, 4], 20), np.arange(100) // 50, estimators=NAMES[:2])
    assert table["leave_one_out"].value == 1
    assert table.interval[0] < 0.5 < table.interval[1]


def test_a_model_that_the_count_refutes_gives_no_errors():
    """One row in 20 lies among the other class, so the actual error is 0.05, of which the model sees little."""
    x, y = sample_of_noise(1000)
    x[:, 0] += 30 * np.where(np.arange(1000) < 50, 1 - y, y)
    table = asy.estimate(x, y, estimators=["leave_one_out", "posterior", "plugin"])
    assert table["posterior"].value < 0.01
    assert all(abs(row.value - 0.05) <= 1.96 * row.error for row in table.values())
    assert "contradicts" in repr(table)
    assert "contradicts" not in repr(asy.estimate(X, Y, estimators=["leave_one_out", "posterior"]))


@pytest.mark.parametrize("delta", [31, 100])
def test_a_mixture_of_far_components_has_their_distance(delta):
    x, y = sample_of_noise(200)
    x[:, 0] += delta * y
    table = asy.estimate(x, estimators="posterior")
    # With classes so plain, the labels would add nothing.
    expected = asy.estimate(x, y, estimators="plugin").distance_interval
    assert table.distance_interval == pytest.approx(expected, rel=0.02)
    assert table.corrected_distance == pytest.approx(np.mean(expected), rel=0.02)


@pytest.mark.parametrize("formula", ["sqrt(apparent - 1/100)", "apparent/leave_one_out", "log(apparent)"])
def test_a_combination_without_a_real_value_says_so(formula):
    x, y = sample_of_noise(20)
    (row,) = asy.estimate(x + 20 * y[:, None], y, estimators=asy.combine(formula)).values()
    assert (row.value, row.reason) == (None, "the formula has no finite real value on these data")
