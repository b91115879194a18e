"""Samples of data, the linear rules that a model fits on them, and the values of estimators under those rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from numeric.arrays import Array, Indices, Mask
from numeric.estimators import Average
from numeric.resampling.refits import Refit, Refitted, first_causes, linear_refitted
from numeric.rules.fitted import LinearFit
from numeric.rules.logistic import fit_each, fit_logistic
from numeric.setting import Setting
from numeric.simulation.averages import ClassView, PointSet, Views, finished, summary
from numeric.simulation.compiled import by_class, separate_classes, standard_normals
from numeric.simulation.margins import linear_law


@dataclass(frozen=True)
class Samples:
    """Points ``x`` of shape (batch, p, n) from the classes of `linear_law`, class 1 first, and the labels seen."""

    x: Array
    first: Mask
    seen: Mask

    @classmethod
    def draw(cls, generator: np.random.Generator, setting: Setting, n: int, n1: Array) -> "Samples":
        """One sample for each size of class 1."""
        x = standard_normals(generator, (len(n1), setting.p, n))
        first = separate_classes(x, n1, 0.0 if setting.general else float(setting.delta))
        if setting.general:
            x = np.ascontiguousarray(setting.placed(x.mT, first).mT)
        seen = generator.random(first.shape) < setting.labelled if setting.labelled else np.zeros_like(first)
        return cls(x, first, seen)

    def without(self, point: int) -> "Samples":
        """The samples less one point."""
        return Samples(np.delete(self.x, point, 2), np.delete(self.first, point, 1), np.delete(self.seen, point, 1))


def fit(samples: Samples, setting: Setting, near: LinearFit | None = None) -> LinearFit:
    """The model's rules, with the intercept at the true priors under separate sampling.

    A failed sample gets a harmless rule. ``near`` is a fit on nearly the same points.
    """
    x, first = samples.x.mT, samples.first
    axis = np.eye(1, setting.p)[0]
    if setting.fitter:
        found = fit_each(setting.fitter, x, first)
    elif setting.model == "mixture":
        from numeric.rules.mixture import fit_mixture

        found = fit_mixture(x, first, samples.seen if setting.labelled else None)
    else:
        odds = np.log(float(setting.fraction / (1 - setting.fraction)))
        slope = (0.0 if setting.general else setting.delta) * axis
        found = fit_logistic(x, first, start=(near.intercept, near.slope) if near else (odds, slope))
    return at_priors(found, setting)


def at_priors(found: LinearFit, setting: Setting) -> LinearFit:
    """The rules with the intercept at the true priors under separate sampling, and harmless where they failed."""
    failed, axis = np.any(list(found.failures.values()), axis=0), np.eye(1, setting.p)[0]
    odds = found.log_odds if setting.sampling == "mixed" else np.full(len(failed), setting.log_odds)
    return LinearFit(
        intercept=np.where(failed, 0.0, found.intercept + (odds - found.log_odds)),
        slope=np.where(failed[:, None], axis, found.slope),
        distance=np.where(failed, 1.0, found.distance),
        log_odds=np.where(failed, 0.0, odds),
        failures=found.failures,
    )


def joined(fits: Sequence[LinearFit]) -> LinearFit:
    """The rules of several batches."""
    numbers = ("intercept", "slope", "distance", "log_odds")
    return LinearFit(
        **{name: np.concatenate([getattr(part, name) for part in fits]) for name in numbers},
        failures={cause: np.concatenate([part.failures[cause] for part in fits]) for cause in fits[0].failures},
    )


def linear_refit(samples: Samples, setting: Setting, near: LinearFit | None = None) -> Refit:
    """The model's rule on chosen rows of the samples. ``near`` is one rule that every refit may start from."""

    def refit(which: Indices, rows: Indices) -> Refitted:
        x, chosen = samples.x[which], (which[:, None], rows)
        part = Samples(np.take_along_axis(x, rows[:, None], 2), samples.first[chosen], samples.seen[chosen])
        return linear_refitted(fit(part, setting, near), x.mT)

    return refit


def stated_size(setting: Setting, n: int, n1: Array, log_odds: Array) -> Array:
    """What a formula takes for the size of class 1: under the mixture model, n times the fitted proportion."""
    return np.asarray(n * expit(log_odds)) if setting.model == "mixture" else n1


def new_views(rules: tuple[LinearFit, LinearFit], setting: Setting, n: int, n1: Array) -> Views:
    """Each class's new points under its own rules. They stand for training points too, in a formula without w."""

    def view(rule: LinearFit, sign: int) -> ClassView:
        law = linear_law(rule.intercept, rule.slope, setting, sign)
        points = PointSet(margins=law, distance=rule.distance, log_odds=sign * rule.log_odds)
        size = stated_size(setting, n, n1, rule.log_odds)
        own, other = (size, n - size)[::sign]
        return ClassView(size=own, other=other, points={"new": points, "training": points, "left_out": points})

    return view(rules[0], 1), view(rules[1], -1)


def class_weight(setting: Setting, n: int, n1: Array) -> Array | float:
    """The weight of class 1 in an average over the sample's own points."""
    return n1 / n if setting.sampling == "mixed" and not setting.population else setting.class_weight


@dataclass(frozen=True)
class Scored:
    """The fitted log-odds of class 1 at the samples' points, and the D and L of class 1 behind each."""

    scores: Array
    distance: Array
    log_odds: Array

    @classmethod
    def training(cls, samples: Samples, rule: LinearFit) -> "Scored":
        """Under the rule fitted on all points."""
        scores = (rule.slope[:, None] @ samples.x)[:, 0]
        scores += rule.intercept[:, None]
        return cls(scores, rule.distance[:, None], rule.log_odds[:, None])

    @classmethod
    def left_out(cls, samples: Samples, rule: LinearFit, setting: Setting) -> tuple["Scored", dict[str, Mask]]:
        """Under the rule refitted without each point, and the samples on which some refit fails."""
        scores, distance, log_odds = np.empty((3, *samples.first.shape))
        failures: dict[str, Mask] = {}
        for i in range(scores.shape[1]):
            refit = fit(samples.without(i), setting, rule)
            scores[:, i] = refit.intercept + np.einsum("ij,ij->i", refit.slope, samples.x[..., i])
            distance[:, i], log_odds[:, i] = refit.distance, refit.log_odds
            failures = first_causes([failures, refit.failures])
        return cls(scores, distance, log_odds), failures

    def average(self, estimator: Average, first: Mask, setting: Setting, n1: Array) -> Array:
        """The formula's weighted mean over each sample's points."""
        n, formula = first.shape[1], estimator.formula
        own = by_class(first, stated_size(setting, n, n1[:, None], self.log_odds), float(n))
        odds = by_class(first, self.log_odds, 0.0) if "L" in formula.uses else self.log_odds
        with np.errstate(all="ignore"):
            values = formula.function(by_class(first, self.scores, 0.0), self.distance, odds, own, n - own, setting.p)
            values = np.broadcast_to(np.asarray(values, dtype=float), first.shape)
            if setting.sampling == "mixed" and not setting.population and not estimator.normal_tail:
                return finished(estimator, np.einsum("ij->i", values) / n)
            weight = class_weight(setting, n, n1)
            parts = ((weight, first, n1), (1 - weight, ~first, n - n1))
            total = sum(w * summary(estimator, values.T, kept.T, size) for w, kept, size in parts if np.any(w))
            return finished(estimator, np.asarray(total))
