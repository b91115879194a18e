"""A scikit-learn classifier or pipeline as a model. Nothing is derived of it, so it serves only on data.

This file is imported only when such a model is given, and scikit-learn with it.
"""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import sympy as sp
from sklearn.base import ClassifierMixin, clone, is_classifier, is_regressor
from sklearn.utils import get_tags

from asymptotics._algebra.symbols import D
from asymptotics._families.classification.averages import Average, Sum
from asymptotics._families.classification.builtin import CLASSIFIER
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.settings import ONLY_ON_DATA
from numeric.errors import InputError, UnsupportedError

_LONGEST_WORDS = 100
_TUNED = (
    "The classifier holds out rows within its own fit, and a resample repeats rows, which can then be on both sides. "
    "The bootstrap family is therefore given only when it is named."
)
_FROZEN = "A FrozenEstimator is not refitted, so the estimates are too low if it was fitted on any of these rows."


class ClassifierModel(Model):
    """The model of a scikit-learn classifier. It keeps an unfitted copy, and never touches the user's object again."""

    name = CLASSIFIER
    samplings = ("mixed", "separate")
    max_correction = 0
    pools = False

    def __init__(self, estimator: Any) -> None:
        self._estimator = clone(_checked(estimator))
        if get_tags(estimator).input_tags.pairwise:
            raise UnsupportedError(
                "A precomputed kernel or metric ties each column to a row, and refits leave rows out; "
                "pass the features, and give the kernel or metric as a function."
            )
        self.fitter = partial(_seeded, self._estimator)
        parts = list(_parts(self._estimator))
        self._is_tuned = any(map(_holds_out, parts))
        is_frozen = any(type(part).__name__ == "FrozenEstimator" for part in parts)
        self.notes = (_TUNED,) * self._is_tuned + (_FROZEN,) * is_frozen

    @property
    def words(self) -> str:
        steps = [step for _, step in getattr(self._estimator, "steps", [("", self._estimator)])]
        steps = [step for step in steps if hasattr(step, "fit")]
        full = ", then ".join(" ".join(repr(step).split()) for step in steps)
        return full if len(full) <= _LONGEST_WORDS else ", then ".join(type(step).__name__ for step in steps)

    def is_usual(self, average: Average) -> bool:
        """Leave out ubar, which takes margins to be normal, and the resampling of a classifier that tunes itself."""
        return not average.normal_tail and not (self._is_tuned and average.is_resampled)

    def objection(self, average: Average) -> str | None:
        if average.formula.has(D):
            return f"{average.name} uses D, which a scikit-learn classifier does not have; use another estimator."
        return None

    def verbs(self, average: Average) -> tuple[str, ...]:
        return ()

    def max_order(self, estimator: Average, conventions: Conventions) -> int:
        return 0

    def cumulant(self, sums: Sequence[Sum], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        raise UnsupportedError(ONLY_ON_DATA)


def _checked(estimator: Any) -> Any:
    steps = getattr(estimator, "steps", None)
    last = steps[-1][1] if steps else estimator
    if isinstance(last, type):
        raise InputError(f"{last.__name__} is a class; pass an instance, as in {last.__name__}().")
    name = f"The pipeline's last step, {type(last).__name__}," if steps else type(last).__name__
    has_tags = hasattr(last, "__sklearn_tags__") and hasattr(last, "get_params")
    # A few classifiers, such as SelfTrainingClassifier, have the base class and not the tag.
    if has_tags and (isinstance(last, ClassifierMixin) or is_classifier(last)):
        return estimator
    if has_tags and is_regressor(last):
        raise InputError(f"{name} is a regressor, and an error rate needs classes; use a classifier.")
    raise InputError(
        f"{name} is no scikit-learn classifier; use one, or derive yours from ClassifierMixin and BaseEstimator."
    )


def _parts(value: Any) -> Iterator[Any]:
    """An estimator and all that its parameters hold: steps, the candidates of a search, splitters."""
    if isinstance(value, type):
        return
    yield value
    inner = value.get_params(deep=False) if hasattr(value, "get_params") else value
    if isinstance(inner, dict | list | tuple):
        for item in inner.values() if isinstance(inner, dict) else inner:
            yield from _parts(item)


def _holds_out(part: Any) -> bool:
    """Whether it cross-validates, or stops early on rows that it has set aside."""
    given = part.get_params(deep=False) if hasattr(part, "get_params") else {}
    # Gradient boosting has no switch of its own for stopping early.
    stops = given["early_stopping"] is True if "early_stopping" in given else bool(given.get("n_iter_no_change"))
    return ("cv" in given and not (isinstance(given["cv"], str) and given["cv"] == "prefit")) or stops


def _seeded(estimator: Any, seed: int) -> Any:
    """A clone in which each ``random_state`` that was None is the seed. The copy is for frozen steps."""
    fresh = copy.deepcopy(clone(estimator))
    for part in _parts(fresh):
        if getattr(part, "__dict__", {}).get("random_state", seed) is None:
            part.random_state = seed
    return fresh
