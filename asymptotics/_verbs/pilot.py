"""A plan from a pilot study: what is taken from it, and how the answer moves over the uncertainty of its distance."""

import contextlib
import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from asymptotics._families.classification.averages import ACTUAL
from asymptotics._families.classification.builtin import CLASSIFIER
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.settings import read_setting
from asymptotics._verbs.planned import Plan
from asymptotics._verbs.planner import Planner
from numeric.errors import AsymptoticsError, InputError, UnsupportedError
from numeric.search import highest, spread

_POPULATIONS = ("shift", "variances", "means", "covariances", "contamination")
_KEYS = ("settings", "corrected_distance", "distance_interval")
_WORTH_A_ROUND = 1.05
"""After a smaller gain in n than this, the peak has hardly moved, and n is flat at its top."""


@dataclass(frozen=True)
class Pilot:
    """What a plan needs of a result of `estimate`: p and the conventions as keywords, and the corrected distance."""

    settings: Mapping[str, Any]
    distance: float | None
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, given: Any) -> "Pilot":
        """Read a pilot from a result of `estimate`, or from its ``to_dict()`` as a JSON file holds it."""
        try:
            is_result = hasattr(given, _KEYS[1])
            settings, distance, interval = (getattr(given, key) if is_result else given[key] for key in _KEYS)
            if distance is None:
                return cls(dict(settings), None, None)
            low, high = map(float, interval)
            return cls(dict(settings), float(distance), (low, high))
        except (LookupError, TypeError, ValueError):
            raise InputError(
                "The pilot must be the result of estimate for a classifier, or the JSON that estimate prints; "
                "without one, give p and delta by name."
            ) from None

    def _model(self) -> Model:
        if self.settings.get("model") is not None:
            with contextlib.suppress(InputError):
                model: Model = read_setting("model", self.settings["model"])
                if "simulate" in model.verbs(ACTUAL):
                    return model
        raise UnsupportedError(
            "The pilot's rule is one of your own, which JSON cannot hold, so a plan cannot simulate it; "
            "give the rule to plan for, such as model='normal'."
        )

    def keywords(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the user's settings, completed by those of the pilot that fit them."""
        fitted = self.settings.get("model")
        if getattr(fitted, "name", fitted) == CLASSIFIER and not given.keys() >= {"model", "delta"}:
            raise UnsupportedError(
                "A scikit-learn model serves only in estimate, and gives no distance to plan from; "
                "estimate again with a built-in model, such as model='normal', and plan from that."
            )
        model = read_setting("model", given["model"]) if "model" in given else self._model()
        own = {key: value for key, value in self.settings.items() if key in ("p", "prior", *model.keywords)}
        sampling = self.settings.get("sampling")
        if sampling in model.samplings and given.keys().isdisjoint({"mislabelled", "fraction"}):
            own["sampling"] = sampling
        if "fraction" in given:
            own["sampling"] = "separate"
        if given.get("sampling", own.get("sampling")) == "separate":
            own["fraction"] = self.settings.get("fraction")
        if "delta" in given:
            return {**own, **given, "model": model}
        if described := [key for key in _POPULATIONS if key in given]:
            raise InputError(
                f"The pilot's distance is that of normal classes with one covariance; drop {described[0]}, "
                "or drop the pilot and describe the populations in full."
            )
        if model.knows_covariance:
            raise UnsupportedError(
                f"The {model.name} rule's error depends on the features' scales and correlations, which the pilot's "
                "distance does not tell; plan for another rule, such as model='normal'."
            )
        if not model.pools and "model" not in given:
            raise UnsupportedError(
                f"The {model.name} rule's error depends on how the covariances differ, which the pilot's distance "
                f"does not tell; give model='{model.name}' to take them as equal, or plan from means and covariances."
            )
        if self.distance is None:
            raise InputError(
                "The pilot gives no distance, as happens with too few rows for its features, or with collinear ones; "
                "estimate again with fewer features, or give delta."
            )
        return {**own, **given, "model": model, "delta": _rounded(self.distance)}


def _rounded(distance: float) -> float:
    """Round a distance as it is printed, so that a plan at the printed distance is the same plan."""
    return float(f"{distance:.4g}")


def over_interval(
    found: Plan,
    interval: tuple[float, float],
    planner_at: Callable[[float], Planner],
    answer: Callable[[Planner], Plan],
    excess: float | None,
) -> Plan:
    """Add to the plan ``found`` at the corrected distance its `Plan.alternatives` over the distance's interval."""

    @functools.cache
    def at(distance: float) -> Plan:
        try:
            return found if distance == found.delta else answer(planner_at(distance))
        except AsymptoticsError as error:
            stated = {**found.conventions, "delta": distance}
            return Plan(
                goal=found.goal, summary=f"no answer: {error}", method=found.method, delta=distance, conventions=stated
            )

    low, high = map(_rounded, interval)
    others = {"lower": at(low), "upper": at(high)}
    notes = [f"delta is the pilot's distance less its optimism, with the 95% interval {low:g} to {high:g}"]
    known = [found, *others.values()]
    if excess is not None and all(plan.reachable for plan in known):
        usual = max(known, key=lambda plan: plan.n or 0)
        if (hardest := _hardest(usual, (low, high), excess, planner_at, at)) is not usual:
            others["hardest"] = hardest
        if hardest.reachable:
            notes.append(f"n = {hardest.n} is the most that any distance in that interval was found to need")
    if not low:
        notes.append("the pilot does not rule out that the classes are alike, so that no rule beats a guess")
    notes.append("the classes are taken to be normal with one covariance, and the prior to be known")
    return replace(found, alternatives=others, notes=(*found.notes, *notes))


def _hardest(
    worst: Plan,
    interval: tuple[float, float],
    excess: float,
    planner_at: Callable[[float], Planner],
    at: Callable[[float], Plan],
) -> Plan:
    """The plan that needs the most points, given the ``worst`` so far.

    The size is not monotone in the distance: far classes are easy, and between very near ones there is little to lose.
    So find the distance at which the largest size so far falls most short, plan there, and repeat. The search is in
    the root of the distance, since at equal priors the peak lies near 0, at about 1.6·sqrt(p/n).
    """

    @functools.cache
    def surely_short(size: int, root: float) -> float:
        try:
            found = planner_at(_rounded(root**2)).shortfall(excess, size)
        except AsymptoticsError:
            return math.inf  # Nothing says that the size is enough here.
        return found.value - spread(found)

    before = 0
    while worst.n and worst.n > _WORTH_A_ROUND * before:
        short = functools.partial(surely_short, worst.n)
        root = highest(short, *map(math.sqrt, interval))
        if short(root) <= 0 or ((harder := at(_rounded(root**2))).n or math.inf) <= worst.n:
            break
        before, worst = worst.n, harder
    return worst
