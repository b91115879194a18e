"""scikit-learn classifiers as the model of `estimate`, against scikit-learn's own cross-validation and our rules."""

import json
import pickle
import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold, LeaveOneOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import asymptotics as asy

BRIER = "1/(1 + exp(w))^2"


def sample(n=20, p=2, seed=0):
    y = np.where(np.arange(n) % 5 < 2, "yes", "no")
    return np.random.default_rng(seed).normal(size=(n, p)) + (y == "yes")[:, None], y


def frame():
    x, y = sample(15)
    x[3, 0] = np.nan
    return {"size": x[:, 0], "other": x[:, 1], "colour": ["red", "blue", "green"] * 5, "ill": y.tolist()}


def values(table):
    return {name: row.value for name, row in table.items()}


def left_out_error(model, X, y):
    return np.mean(cross_val_predict(model, X, y, cv=LeaveOneOut()) != y)


class Stump(ClassifierMixin, BaseEstimator):
    """Cuts the first column at its mean, after calling ``hook`` on the rows."""

    def __init__(self, hook=len):
        self.hook = hook

    def fit(self, X, y):
        self.hook(X)
        self.classes_, self.cut_ = np.unique(y), X[:, 0].mean()
        return self

    def predict(self, X):
        return self.classes_[(X[:, 0] > self.cut_).astype(int)]


@pytest.mark.parametrize(
    "model",
    [
        SVC(class_weight={"yes": 3}),
        KNeighborsClassifier(2),  # Its votes tie.
        DecisionTreeClassifier(random_state=1),
        FixedThresholdClassifier(GaussianNB(), threshold=0.1),
    ],
)
@pytest.mark.parametrize("classes", [None, ["yes", "no"]])
def test_counts_follow_the_classifiers_own_predict(model, classes):
    X, y = sample()
    table, fitted = (
        asy.estimate(X, y, model=model, classes=classes, estimators=["apparent", "leave_one_out"]),
        clone(model),
    )
    expected = {"apparent": 1 - fitted.fit(X, y).score(X, y), "leave_one_out": left_out_error(model, X, y)}
    assert values(table) == pytest.approx(expected)
    assert table.rule.predict(X).tolist() == fitted.predict(X).tolist()


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 3), st.sampled_from([None, 0.3]))
def test_linear_discriminant_analysis_gives_the_normal_models_estimates(seed, p, prior):
    X, y = sample(30, p, seed)
    y = np.where(np.arange(30) < 24, y, None)
    names = [
        "apparent",
        "leave_one_out",
        "kfold",
        "holdout",
        "bootstrap",
        "b632plus",
        "posterior",
        "posterior_additional",
    ]
    common = {"estimators": [*names, asy.formula(BRIER, on="out_of_bag")], "resamples": 10, "folds": 3, "rng": seed}
    theirs = asy.estimate(X, y, model=LinearDiscriminantAnalysis(priors=prior and [0.3, 0.7]), prior=prior, **common)
    ours = [values(asy.estimate(X, y, divisor=d, prior=prior, **common)) for d in ("unbiased", "mle")]
    assert any(values(theirs) == pytest.approx(one, rel=1e-9) for one in ours)  # Its divisor depends on its version.
    assert any("not told" in note for note in theirs.notes) == bool(prior)


def test_formulas_take_the_log_odds_even_where_predict_departs_from_them():
    (X, y), model = sample(), FixedThresholdClassifier(GaussianNB(), threshold=0.1)
    table = asy.estimate(X, y, model=model, estimators=["posterior", asy.formula(BRIER, on="left_out", name="brier")])
    chances = GaussianNB().fit(X, y).predict_proba(X)
    left_out = cross_val_predict(GaussianNB(), X, y, cv=LeaveOneOut(), method="predict_proba")[:, 1]
    assert values(table) == pytest.approx(
        {"posterior": chances.min(1).mean(), "brier": np.mean((left_out - (y == "yes")) ** 2)}
    )
    departures = np.count_nonzero((chances[:, 1] > 0.1) & (chances[:, 1] < 0.5))
    assert any(note.startswith(f"In {departures} of 20 rows predict") for note in table.notes)


def test_probabilities_of_zero_and_one():
    log_loss = asy.formula("log(1 + exp(-w))", on="left_out", name="log_loss")
    brier = asy.formula(BRIER, on="left_out", name="brier")
    table = asy.estimate(
        *sample(), model=KNeighborsClassifier(1), estimators=["posterior", "leave_one_out", brier, log_loss]
    )
    assert table["posterior"].value == 0
    assert table["brier"].value == pytest.approx(table["leave_one_out"].value)
    assert table["log_loss"].reason == "the formula is not finite on these data"


def test_without_probabilities_there_are_counts_and_a_reason():
    X, y = sample()
    formulas = [asy.formula(BRIER, on=on, name=f"brier_{on}") for on in ("left_out", "out_of_bag")]
    table = asy.estimate(X, y, model=SVC(), estimators=["holdout", "posterior", *formulas])
    assert [row.reason for row in table.values() if row.name != "holdout"] == [
        "needs predict_proba, which the classifier lacks"
    ] * 3
    assert table.rule.score(X) == pytest.approx(-SVC().fit(X, y).decision_function(X))
    with pytest.raises(asy.UnsupportedError, match="use predict"):
        asy.estimate(X, y, model=Stump(), estimators="apparent").rule.score(X)


def test_the_default_table_prints_and_pickles():
    X, y = sample()
    table = asy.estimate(X, y, model=GaussianNB(), resamples=10)
    assert {"leave_one_out", "b632plus", "posterior"} <= set(table)
    assert not {"plugin", "ubar", "mclachlan"} & set(table)
    assert "GaussianNB()" in repr(table.rule)
    assert table.lead.name in repr(table)
    assert json.loads(json.dumps(table.to_dict()))["rule"]["coefficients"] is None
    rule = pickle.loads(pickle.dumps(table)).rule
    assert rule.estimator.theta_ == pytest.approx(GaussianNB().fit(X, y).theta_)
    assert 1 / (1 + np.exp(-rule.score(X))) == pytest.approx(rule.estimator.predict_proba(X)[:, 0])


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_pipeline_gets_the_frame_with_its_text_and_gaps(container):
    columns = make_column_transformer((SimpleImputer(), ["size"]), (OneHotEncoder(sparse_output=False), ["colour"]))
    model, plain = make_pipeline(columns, GaussianNB()), pd.DataFrame(frame())
    table = asy.estimate(container(frame()), label="ill", model=model, estimators="leave_one_out")
    assert table.lead.value == pytest.approx(left_out_error(model, plain, plain.ill))
    assert table.rule.features == ("size", "other", "colour")
    assert table.rule.predict(container(frame())).tolist() == model.fit(plain, plain.ill).predict(plain).tolist()


def test_rows_and_columns_are_chosen_as_for_any_model():
    data = pd.DataFrame({"Unnamed: 0": range(15), **frame(), "patient_id": np.arange(15) % 4})
    data.loc[[0, 7], "ill"], data.loc[14, "ill"] = "unsure", None
    choices = {"classes": ["no", "yes"], "exclude": ["colour"], "drop_incomplete": True, "estimators": "leave_one_out"}
    table = asy.estimate(data, label="ill", model=GaussianNB(), **choices)
    kept = data.drop([0, 3, 7, 14])
    assert table.lead.value == pytest.approx(
        left_out_error(GaussianNB(), kept[["size", "other", "patient_id"]], kept.ill)
    )
    for words in ("index: 'Unnamed: 0'", "is given 'patient_id'", "incomplete: 1 of 13"):
        assert any(words in note for note in table.notes)


def test_texts_and_sparse_matrices_of_any_width():
    words, y = np.random.default_rng(0).choice(["red", "green", "blue", "grey", "pink"], (8, 4)), np.arange(8) % 2
    texts = [" ".join(row) for row in words]
    model, counts = make_pipeline(CountVectorizer(), MultinomialNB()), CountVectorizer().fit_transform(texts)
    for X in (texts, pd.Series(texts)):
        table = asy.estimate(X, y, model=model, estimators="leave_one_out")
        assert table.lead.value == left_out_error(model, texts, y)
    assert table.rule.predict(["red pink"]).tolist() == model.fit(texts, y).predict(["red pink"]).tolist()
    for X in (sparse.coo_array(counts), HashingVectorizer(n_features=2**17, alternate_sign=False).transform(texts)):
        table = asy.estimate(X, y, model=MultinomialNB(), estimators="leave_one_out")
        assert table.lead.value == left_out_error(MultinomialNB(), X.tocsr(), y)
        assert (table.conventions["p"], len(table.rule.predict(X))) == (X.shape[1], 8)


def test_selection_among_many_columns_is_repeated_in_each_refit():
    X, y = np.random.default_rng(1).normal(size=(16, 300)), np.arange(16) % 2 == 0
    model = make_pipeline(SelectKBest(k=3), GaussianNB())
    table = asy.estimate(X, y, model=model, estimators=["apparent", "leave_one_out"])
    assert table["leave_one_out"].value == left_out_error(model, X, y) > table["apparent"].value + 0.25


def test_rng_seeds_the_classifier_and_nothing_of_the_users_changes():
    X, y = sample(p=5)
    search = GridSearchCV(
        make_pipeline(StandardScaler(copy=False), ExtraTreeClassifier()), {}, cv=KFold(2, shuffle=True)
    )
    before = pickle.dumps((search, X, np.random.get_state()))  # noqa: NPY002
    rules = [asy.estimate(X, y, model=search, estimators="apparent", rng=seed).rule for seed in (1, 1, 2)]
    one, same, other = (rule.predict(sample(200, 5, seed=1)[0]).tolist() for rule in rules)
    assert one == same != other
    assert pickle.dumps((search, X, np.random.get_state())) == before  # noqa: NPY002


def test_a_frozen_step_is_noted_and_left_alone():
    X, y = sample()
    tree = DecisionTreeClassifier().fit(X, y)
    table = asy.estimate(X, y, model=FrozenEstimator(tree), estimators="holdout")
    assert (table["holdout"].value, tree.random_state) == (0, None)
    assert any("not refitted" in note for note in table.notes)


def test_a_tuned_classifier_is_bootstrapped_only_on_request():
    model = GridSearchCV(DummyClassifier(), {}, cv=2)
    table = asy.estimate(*sample(10), model=model, folds=2)
    assert "b632plus" not in table
    assert any("only when it is named" in note for note in table.notes)
    assert asy.estimate(*sample(10), model=model, estimators="b632plus", resamples=10).lead.value is not None


def test_a_refit_that_raises_gives_its_message():
    X, y = sample()

    def needs_row(rows):
        if X[5, 0] not in rows[:, 0]:
            raise ValueError(f"Row five is not among {len(set(rows[:, 0]))}.\nMore.")

    table = asy.estimate(X, y, model=Stump(needs_row), estimators=["apparent", "leave_one_out", "bootstrap"])
    assert table["leave_one_out"].reason.startswith("the classifier raised ValueError (Row five is not among")
    assert None not in (table["apparent"].value, table["bootstrap"].value)
    assert sum("resamples: the classifier raised" in note for note in table.notes) == 1
    with pytest.raises(
        asy.InputError, match=r"On the whole sample the classifier raised ValueError \(Input X"
    ) as caught:
        asy.estimate(np.where(X > 2, np.nan, X), y, model=LogisticRegression())
    assert type(caught.value.__cause__) is ValueError


def test_a_repeated_warning_is_one_note(recwarn):
    model = Stump(lambda rows: warnings.warn("Not converged.", stacklevel=1))
    table = asy.estimate(*sample(), model=model, estimators="leave_one_out")
    assert "The classifier warned 21 times in 21 fits: UserWarning (Not converged)." in table.notes
    assert not recwarn


def test_slow_estimators_are_found_by_timing_a_fit(monkeypatch):
    fits = []
    monkeypatch.setattr(time, "perf_counter", lambda: 0.4 * len(fits))
    table = asy.estimate(*sample(), model=Stump(lambda rows: fits.append(1)))
    assert table.lead.name == "kfold"
    assert not {"leave_one_out", "b632plus"} & set(table)
    assert len(fits) == 2 + 10 + 1


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (LogisticRegression, r"pass an instance, as in LogisticRegression\(\)"),
        (make_pipeline(StandardScaler(), SVC), r"pass an instance, as in SVC\(\)"),
        (type("Half", (ClassifierMixin,), {"fit": print})(), "derive yours from ClassifierMixin"),
        (LinearRegression(), "LinearRegression is a regressor"),
        (make_pipeline(StandardScaler(), LinearRegression()), "last step, LinearRegression, is a regressor"),
        (StandardScaler(), "StandardScaler is no scikit-learn classifier"),
        (type("Mine", (), {"fit": print})(), "derive yours from ClassifierMixin"),
        (SVC(kernel="precomputed"), "give the kernel or metric as a function"),
    ],
)
def test_what_is_no_usable_classifier_is_refused(model, words):
    with pytest.raises(asy.AsymptoticsError, match=words):
        asy.estimate(*sample(), model=model)


@pytest.mark.parametrize(
    "verb",
    [
        lambda model: asy.bias("apparent", model=model),
        lambda model: asy.simulate("apparent", n=20, p=2, delta=2, model=model),
        lambda model: asy.rank(["apparent", "kfold"], n=20, p=2, delta=2, model=model),
        lambda model: asy.plan(p=2, delta=2, excess=0.02, model=model),
        lambda model: asy.plan(asy.estimate(*sample(), model=model, estimators="holdout"), excess=0.02),
    ],
)
def test_other_verbs_point_to_estimate(verb):
    with pytest.raises(asy.UnsupportedError, match="serves only in estimate"):
        verb(SVC())


def test_other_models_do_not_load_scikit_learn():
    code = "import asymptotics as a, sys; a.estimate([1, 2, 4, 3, 5, 7], [0, 0, 0, 1, 1, 1], estimators='apparent')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'sklearn' not in sys.modules"], check=True)
