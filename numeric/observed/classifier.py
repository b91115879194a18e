"""A scikit-learn classifier as a fitter. Its points are the numbers of rows, and it is handed the user's own rows.

A classifier's ``predict`` need not follow its probabilities, so there are two fits with one classifier between them. In
the one for counts the score is 1 or -1, as ``predict`` says. In the other it is the log-odds of ``predict_proba``.
"""

import math
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import shorten
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array, Indices, Mask
from numeric.errors import InputError, UnsupportedError
from numeric.fitters.fitter import Fitter, Needs, Updates, Which
from numeric.fitters.rules import Score, Scored
from numeric.observed.data import Data
from numeric.observed.fit import Fit, InapplicableError
from numeric.setting import Setting

NO_PROBABILITIES = "needs predict_proba, which the classifier lacks"
_PRIOR = (
    "prior weights the errors of the two classes, and the classifier is not told of it. "
    "posterior is right only if the classifier's own probabilities are for that prior."
)
_DEPARTS = (
    "In {} of {} rows predict does not give the class that predict_proba makes likelier. The counts follow predict; "
    "posterior and formulas in w are about the rule that picks the likelier class."
)
# The first fit also loads code, so one that is quicker than this many seconds is timed again.
_QUICK = 1.0
# Python's filters of warnings belong to the process, so threads take turns to record them.
_RECORDING = threading.RLock()


def rows_of(given: Any, rows: Indices) -> Any:
    """A copy of these rows of a frame, an array or a sparse matrix, in a container of the same kind."""
    return nw.to_native(nw.from_native(given, pass_through=True)[rows], pass_through=True)


@dataclass(frozen=True, eq=False)
class ClassifierScore(Score):
    """A fitted classifier, and the labels of class 1 and class 2 as it knows them."""

    estimator: Any
    labels: NDArray[Any]

    def __call__(self, x: Any) -> Array:
        """The log-odds, which are infinite at a probability of 0 or 1, or failing those the decision function."""
        own = int(self.estimator.classes_[1] == self.labels[0])
        if hasattr(self.estimator, "predict_proba"):
            with np.errstate(divide="ignore"):
                logs = np.log(np.asarray(self.estimator.predict_proba(x), dtype=float))
            return np.asarray(logs[:, own] - logs[:, 1 - own])
        if hasattr(self.estimator, "decision_function"):
            return np.asarray((2.0 * own - 1) * np.ravel(self.estimator.decision_function(x)))
        raise UnsupportedError("The classifier has neither predict_proba nor decision_function; use predict.")

    def is_first(self, x: Any) -> Mask:
        predicted = np.ravel(self.estimator.predict(x))
        first = predicted == self.labels[0]
        if not (known := first | (predicted == self.labels[1])).all():
            raise InputError(f"predict gave {predicted[~known].tolist()[0]!r}, which is the label of neither class.")
        return np.asarray(first)


@dataclass(eq=False)
class Trainer:
    """Makes and runs the classifiers, and keeps one message for each kind of warning or error that they give."""

    unfitted: Callable[[], Any]
    data: Data
    fits: int = 0
    warned: Counter[type] = field(default_factory=Counter)
    messages: dict[type, str] = field(default_factory=dict)

    def fit(self, rows: Indices) -> ClassifierScore:
        labels = np.array(self.data.labels)
        self.fits += 1
        with self._watched():
            estimator = self.unfitted()
            estimator.fit(rows_of(self.data.given, rows), np.where(self.data.first[rows], *labels))
        return ClassifierScore(estimator, labels)

    def scores(self, rule: ClassifierScore, rows: Indices, *, graded: bool) -> Array:
        with self._watched():
            x = rows_of(self.data.given, rows)
            return rule(x) if graded else np.where(rule.is_first(x), 1.0, -1.0)

    def notes(self) -> tuple[str, ...]:
        fits = "its one fit" if self.fits == 1 else f"{self.fits} fits"
        times = {kind: "once" if count == 1 else f"{count} times" for kind, count in self.warned.items()}
        return tuple(f"The classifier warned {times[kind]} in {fits}: {self.messages[kind]}." for kind in times)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        with _RECORDING, warnings.catch_warnings(record=True) as caught:
            try:
                yield
            except Exception as error:
                raise InapplicableError(f"the classifier raised {self._message(error)}") from error
        for warning in caught:
            self._message(warning.message)
        self.warned.update({type(warning.message): 1 for warning in caught})

    def _message(self, problem: object) -> str:
        words = shorten(str(problem).strip().partition("\n")[0], 200, placeholder=" ...").rstrip(".:")
        return self.messages.setdefault(type(problem), f"{type(problem).__name__} ({words})")


@dataclass(frozen=True, eq=False)
class ClassifierRule:
    """The `Rules` of a single sample. Its scores are log-odds if it is ``graded``, and otherwise 1 or -1."""

    trainer: Trainer
    fitted: ClassifierScore
    log_odds: float
    graded: bool = False
    distance: float = 1.0
    failures: Mapping[str, Mask] = field(default_factory=dict)

    def scores(self, x: Array) -> Array:
        return self.trainer.scores(self.fitted, x[0, :, 0].astype(np.intp), graded=self.graded)[None]

    def single(self) -> Score:
        return self.fitted


@dataclass(eq=False, kw_only=True)
class ClassifierFitter(Fitter[ClassifierRule]):
    """Refits are made one at a time, since a classifier may be large. One that raises an error is a failure."""

    trainer: Trainer
    graded: bool = False

    has_distance = False

    def __post_init__(self) -> None:
        start = time.perf_counter()
        super().__post_init__()
        self._training = Scored.by(self.rules, self.rules.scores(self.points()))
        self._seconds = time.perf_counter() - start

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> ClassifierRule:
        known, fitted = self.setting.known_odds, self.trainer.fit(x[0, :, 0].astype(np.intp))
        odds = math.log(first.sum() / (~first).sum()) if known is None else known
        return ClassifierRule(self.trainer, fitted, odds, self.graded)

    def training(self) -> Scored:
        return self._training

    def notes(self) -> tuple[str, ...]:
        return self.trainer.notes()

    @cached_property
    def data_cost(self) -> tuple[float, float]:  # type: ignore[override]
        """Nothing is known of a classifier's speed, so it is measured."""
        if self._seconds > _QUICK:
            return self._seconds, 0.0
        start, rows = time.perf_counter(), np.arange(self.n)
        self._scored(Scored.blank(1, 1, self.n), 0, rows, rows)
        return min(self._seconds, time.perf_counter() - start), 0.0

    @property
    def needs(self) -> Needs:
        return Needs(total=4)

    def weighted(self, weights: NDArray[Any], wanted: Mask, found: Scored | None = None) -> Scored:
        """The scores under a refit for each set of weights.

        Boolean weights are a split, for which only the rows held out are scored.
        """
        found, rows = found or Scored.blank(*weights.shape), np.arange(self.n)
        for k in np.flatnonzero(wanted[0]).tolist():
            tested = rows[~weights[0, k]] if weights.dtype == bool else rows
            found.log_odds[0, k] = self._scored(found, k, np.repeat(rows, weights[0, k].astype(np.intp)), tested)
        return found

    def left_out(self, updates: Updates | None = None) -> Scored:
        found, rows = Scored.blank(1, 1, self.n, by_row=True), np.arange(self.n)
        for row in rows:
            found.log_odds[0, 0, row] = self._scored(found, 0, np.delete(rows, row), rows[[row]])
            if found.failures:
                break
        return found

    def _scored(self, found: Scored, k: int, fitted: Indices, tested: Indices) -> float:
        """Fit rule k on some rows, write its scores at others or its failure, and give its L."""
        try:
            rule = self.fit_rows(np.zeros(1, dtype=np.intp), fitted[None])
            if tested.size:
                found.scores[0, k, tested] = rule.scores(self.x[:, self.places(tested)])[0]
        except InapplicableError as reason:
            found.fail(str(reason), (0, k))
            return 0.0
        return float(rule.log_odds)


def classifier_fit(data: Data, setting: Setting, rng: np.random.Generator | int) -> Fit:
    """The classifier, fitted on the labelled rows. Every refit has the same seed, so that all are fits of one rule."""
    assert setting.fitter
    new, seed = setting.fitter, int(np.random.default_rng(rng).integers(2**31))
    try:
        counts = ClassifierFitter(setting, **data.sample(), trainer=Trainer(lambda: new(seed), data))
    except InapplicableError as reason:
        said = f"On the whole sample {reason}; change the classifier or the data."
        raise InputError(" ".join([said, *data.notes])) from reason.__cause__
    remarks = (_PRIOR,) * (setting.sampling == "separate")
    try:
        if not hasattr(counts.rules.fitted.estimator, "predict_proba"):
            raise InapplicableError(NO_PROBABILITIES)
        graded = replace(counts, graded=True, whole=replace(counts.rules, graded=True))
    except InapplicableError as reason:
        return Fit(counts, graded=Fit(counts, lack=str(reason)), remarks=remarks)
    graded._seconds += counts._seconds
    if departures := np.count_nonzero(graded.training().scores * counts.training().scores < -1e-9):
        remarks += (_DEPARTS.format(departures, counts.n),)
    return Fit(counts, graded=Fit(graded), remarks=remarks)
