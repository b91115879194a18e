"""The estimate that leads the table."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

import asymptotics as asy
from tests.test_estimate import X, Y, sample

COUNTS = ["apparent", "holdout", "kfold", "leave_one_out", "b632plus"]


def from_r(frame):
    if not shutil.which("Rscript"):
        pytest.skip("needs Rscript")
    done = subprocess.run(["Rscript", "-e", f"write.csv({frame}, row.names = FALSE)"], capture_output=True, text=True)
    if "no package called" in done.stderr:
        pytest.skip(done.stderr)
    return pd.read_csv(io.StringIO(done.stdout))


def test_one_separable_refit_does_not_void_leave_one_out():
    cars = from_r('mtcars[c("am", "mpg", "wt", "hp")]')
    table = asy.estimate(cars, label="am", model="logistic", estimators=[*COUNTS, "ubar"])
    assert (table.lead.name, table.lead.value, table.lead.refits_at_limit) == ("leave_one_out", 3 / 32, 1)
    assert all(table[name].value is not None for name in COUNTS)
    assert table["ubar"].reason == "needs finite coefficients, which 1 of the refits lack"
    assert "1 of 32 for leave_one_out" in table.notes[-1]


def test_singular_refits_do_not_void_leave_one_out():
    x, y = load_digits(return_X_y=True)
    x, y = x[np.isin(y, (3, 8))], y[np.isin(y, (3, 8))]
    table = asy.estimate(x[:, x.std(0) > 0], y, estimators=COUNTS, resamples=20)
    assert (table.lead.name, table.lead.value) == ("leave_one_out", pytest.approx(5 / 357))
    assert table.to_dict()["estimates"]["leave_one_out"]["refits_at_limit"] == 2
    assert table["apparent"].value == 0 < table["b632plus"].value


def test_the_labelled_rows_of_a_mixture_lead():
    biopsy, names = from_r("na.omit(MASS::biopsy)[-1]"), ["posterior", "b632plus", "leave_one_out"]
    table = asy.estimate(biopsy, label="class", model="mixture", estimators=names, resamples=20)
    # With every label, the mixture is the linear discriminant with the divisor n.
    expected = asy.estimate(biopsy, label="class", divisor="mle", estimators=names, resamples=20)
    assert (table.lead.name, table.lead.value) == ("leave_one_out", pytest.approx(27 / 683))
    assert [table[name].value for name in names] == pytest.approx([expected[name].value for name in names])
    assert table.lead.bias is None


@pytest.mark.parametrize("labels", [3, 30])
def test_a_few_labels_are_enough_to_lead(labels):
    x, y = sample(150, 3)
    y[labels:] = None
    table = asy.estimate(x, y, model="mixture", estimators=["posterior", *COUNTS], resamples=20)
    assert table.lead.name == "leave_one_out"
    assert table.lead.error > 0.5 / labels


def test_separable_classes_have_a_headline_and_reasons():
    table = asy.estimate(*sample(40, 20), model="logistic", resamples=20)
    assert (table.lead.name, table.lead.value, table.lead.refits_at_limit) == ("leave_one_out", 0, 40)
    assert all("needs finite coefficients" in row.reason for row in table.values() if row.rests_on_model)


@pytest.mark.parametrize(
    "estimators", ["apparent", "holdout", "posterior", ["ubar", "plugin"], asy.formula("Heaviside(-w)", name="kfold")]
)
def test_no_other_row_leads_while_there_are_labels(estimators):
    table = asy.estimate(X, Y, estimators=estimators)
    assert all(row.value is not None for row in table.values())
    assert (table.lead.value, table.to_dict()["lead"]) == (None, None)
    assert str(table).startswith("error rate: no headline: no row is a cross-validation")


def test_a_rule_that_cannot_be_refitted_has_no_headline():
    def fitter(x, y):
        return (0.0, np.ones(4)) if len(np.unique(x, axis=0)) == 99 and len(x) == 100 else None

    rule = asy.linear_rule("fussy", "y - expit(w)", fitter=fitter)
    table = asy.estimate(X, Y, model=rule, estimators=COUNTS)
    assert table["apparent"].value is not None
    assert table.lead.value is None
    assert "the fitter found no rule" in table.lead.reason


@pytest.mark.parametrize(("model", "lead"), [("normal", "leave_one_out"), ("mixture", "kfold")])
def test_a_cross_validation_is_kept_however_slow(model, lead, monkeypatch):
    monkeypatch.setattr("asymptotics._data.estimate._SLOW_SECONDS", 0)
    table = asy.estimate(X, Y, model=model)
    assert (table.lead.name, "holdout" in table, "kfold" in table) == (lead, False, lead == "kfold")


@pytest.mark.parametrize(("n", "p"), [(100, 4), (20, 1), (14, 10), (60, 8)])
def test_one_cloud_has_no_headline(n, p):
    tables = [asy.estimate(sample(n, 0, p=p, seed=seed)[0], estimators="posterior") for seed in range(10)]
    assert sum(table.lead.value is not None for table in tables) == 0
    assert "no headline: the data show no second component" in str(tables[0]).splitlines()[0]


@pytest.mark.parametrize("law", ["lognormal", "exponential", "uniform", "laplace"])
def test_one_cloud_of_another_shape_has_no_headline(law):
    x = getattr(np.random.default_rng(0), law)(size=(1500, 2))
    assert "no second component" in asy.estimate(x, estimators="posterior").lead.reason


def test_an_outlier_is_no_second_component():
    x = sample(100, 0)[0]
    x[0] = 30
    assert "outliers" in asy.estimate(x, estimators="posterior").lead.reason


def test_without_labels_the_headline_says_that_it_rests_on_the_model():
    table = asy.estimate(sample(200, 4)[0], estimators=["plugin", "posterior"])
    assert (table.lead.name, table.lead.rests_on_model) == ("posterior", True)
    assert "rests on the mixture model" in str(table).splitlines()[0]
