"""The bias-corrected apparent error, .632 and .632+, from one set of resamples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numeric.arrays import Array, Indices, Mask
from numeric.estimators import Average, Formula
from numeric.resampling.refits import Refit, Refitted, first_causes, refit_on
from numeric.resampling.sizes import Needs
from numeric.setting import Setting

SMALL_CLASS = "a class has too few points"
NEVER_LEFT_OUT = "no usable resample lacks a point of one of the classes"
_NUMBERS_AT_ONCE = 2**18


def b632(apparent: Any, left_out: Any) -> Any:
    """The blend of the apparent error and the leave-one-out bootstrap error."""
    return 0.368 * apparent + 0.632 * left_out


def b632plus(apparent: Any, left_out: Any, no_information: Any) -> Any:
    """.632 with more weight on the left-out error, the more the rule overfits.

    With e the apparent error, γ the no-information rate and E the left-out error capped at γ, the overfitting rate is
    R = (E - e)/(γ - e) if E > e, and 0 otherwise. The estimate is .632 + (E - e)·0.368·0.632·R/(1 - 0.368R). The .632
    term keeps the uncapped error, so the result lies between the apparent and the left-out errors.
    """
    excess = np.maximum(np.minimum(left_out, no_information) - apparent, 0)
    rate = excess / np.where(excess > 0, no_information - apparent, 1)
    return b632(apparent, left_out) + excess * 0.368 * 0.632 * rate / (1 - 0.368 * rate)


def draw_counts(generator: np.random.Generator, first: Mask, resamples: int, *, mixed: bool) -> Array:
    """How often each resample takes each row, of shape (batch, resamples, n). Drawing in chunks changes nothing."""
    batch, n = first.shape
    uniform = generator.random((resamples, batch, n))
    if mixed:
        rows = (uniform * n).astype(np.intp)
    else:
        n1 = first.sum(1, keepdims=True)
        starts = np.where(first, 0, n1) + n * np.arange(batch)[:, None]
        places = (uniform * np.where(first, n1, n - n1)).astype(np.intp) + starts
        rows = np.argsort(~first, axis=1, kind="stable").ravel()[places]
    rows += n * (np.arange(resamples)[:, None, None] + resamples * np.arange(batch)[:, None])
    return np.bincount(rows.ravel(), minlength=rows.size).reshape(batch, resamples, n).astype(float)


def bootstrap_estimates(
    estimators: Sequence[Average],
    first: Mask,
    refit: Refit,
    generator: np.random.Generator,
    setting: Setting,
    needs: Needs,
) -> tuple[dict[str, Array], dict[str, Mask], dict[str, Indices]]:
    """For estimators with the same ``resamples``: the values, the failed samples and each sample's unused resamples.

    A resample's optimism is its rule's error on the sample less that on the resample. The leave-one-out bootstrap
    error averages each point's error over the resamples that lack it, and then over the points that have any.
    """
    (batch, n), resamples = first.shape, estimators[0].resamples
    sample = _Sample(first, refit, setting, needs)
    ones = np.ones((batch, 1, n))
    whole = sample.fit(ones)
    optimism = {estimator.formula: np.zeros(batch) for estimator in estimators}
    outside = {formula: np.zeros((batch, n)) for formula in optimism}
    absences = np.zeros((batch, n))
    unused: dict[str, Indices] = {}
    even = sample.weights(ones, sample.share(ones, setting.population))
    step = max(1, _NUMBERS_AT_ONCE // (batch * n * (setting.p + 2)))
    for start in range(0, resamples, step):
        counts = draw_counts(generator, first, min(step, resamples - start), mixed=sample.mixed)
        rules = sample.fit(counts)
        usable = ~np.any(list(rules.failures.values()), axis=0)
        for cause, failed in rules.failures.items():
            unused[cause] = unused.get(cause, 0) + failed.sum(1)
        absent = ((counts == 0) & usable[..., None]).astype(float)
        absences += absent.sum(1)
        change = even - sample.weights(counts, sample.share(counts, setting.population))
        for formula in optimism:
            errors = sample.errors(formula, rules, first[:, None])
            errors[~usable] = 0
            optimism[formula] += np.einsum("ibj,ibj->i", change, errors)
            outside[formula] += np.einsum("ibj,ibj->ij", absent, errors)

    share = sample.share(ones, setting.population)
    tested = sample.weights((absences > 0)[:, None].astype(float), share)[:, 0]
    lost = np.array(list(unused.values()))
    used = resamples - lost.sum(0)
    values = {}
    for estimator in estimators:
        formula = estimator.formula
        apparent = (even * sample.errors(formula, whole, first[:, None])).sum((1, 2))
        left_out = (tested * outside[formula] / np.maximum(absences, 1)).sum(1)
        if estimator.on == "bootstrap":
            value = apparent + optimism[formula] / np.maximum(used, 1)
        elif estimator.on == "b632":
            value = b632(apparent, left_out)
        else:
            value = b632plus(apparent, left_out, sample.no_information(formula, whole))
        values[estimator.name] = np.clip(value, 0, 1)
    failures = [
        {cause: failed[:, 0] for cause, failed in whole.failures.items()},
        {
            f"{cause} on most resamples": (2 * used < resamples) & (lost.argmax(0) == k)
            for k, cause in enumerate(unused)
        },
        {NEVER_LEFT_OUT: ~np.isclose(tested.sum(1), 1, rtol=1e-9) & any(e.on != "bootstrap" for e in estimators)},
    ]
    return values, first_causes(failures), {cause: count for cause, count in unused.items() if count.any()}


class _Sample:
    """A batch of samples, and arrays on them whose axes are the sample, the resample and the row."""

    def __init__(self, first: Mask, refit: Refit, setting: Setting, needs: Needs) -> None:
        self.first, self.refit, self.setting, self.needs = first, refit, setting, needs
        self.mixed = setting.sampling == "mixed"
        self.members = np.stack([first, ~first], axis=2).astype(float)

    def fit(self, counts: Array) -> Refitted:
        """The rule of each resample. One that has none is marked under a single cause."""
        batch, resamples, n = counts.shape
        wanted = (counts @ self.members).min(2) >= self.needs.each
        if weighted := getattr(self.refit, "weighted", None):
            found = weighted(counts, wanted)
        else:
            rows = counts.reshape(-1, n).astype(np.intp)
            found = refit_on(lambda which, taken: self.refit(which // resamples, taken), rows, wanted.ravel())
        failures = {cause: failed.reshape(batch, resamples) for cause, failed in found.failures.items()}
        return Refitted(
            scores=found.scores.reshape(counts.shape),
            distance=found.distance.reshape(batch, resamples, 1),
            log_odds=found.log_odds.reshape(batch, resamples, 1),
            failures=first_causes([{SMALL_CLASS: ~wanted}, failures]),
        )

    def share(self, counts: Array, population: int | None) -> Array:
        """The weights of the two classes, along the last axis."""
        if population:
            return np.array([2.0 - population, population - 1.0])
        if self.mixed:
            return np.asarray(counts @ self.members / counts.shape[2])
        return np.array([self.setting.prior, 1 - self.setting.prior])

    def weights(self, counts: Array, share: Array) -> Array:
        """Each class's weight, spread over its rows in proportion to the counts."""
        return np.asarray(counts * ((share / np.maximum(counts @ self.members, 1)) @ self.members.mT))

    def errors(self, formula: Formula, rules: Refitted, first: Mask) -> Array:
        """The formula at every row, were the rows that ``first`` marks those of class 1."""
        n, sign = self.first.shape[1], np.where(first, 1.0, -1.0)
        n1 = self.first.sum(1).astype(float)[:, None, None]
        own, odds = np.where(first, n1, n - n1), sign * rules.log_odds if "L" in formula.uses else rules.log_odds
        with np.errstate(all="ignore"):
            values = formula.function(sign * rules.scores, rules.distance, odds, own, n - own, self.setting.p)
        return np.array(np.broadcast_to(values, rules.scores.shape), dtype=float)

    def no_information(self, formula: Formula, whole: Refitted) -> Array:
        """The error were labels independent of points: π₁(1 - q) + π₂q for a rule that puts a share q in class 1."""
        ones = np.ones(whole.scores.shape)
        points = self.weights(ones, self.share(ones, None))
        rates = [(points * self.errors(formula, whole, np.array(label))).sum(2) for label in (True, False)]
        return np.asarray((np.dstack(rates) * self.share(ones, self.setting.population)).sum((1, 2)))
