"""The rule that `estimate` fitted to all the data, for reading and for use on new rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from asymptotics._data.columns import Array
from asymptotics._data.levels import name_of
from asymptotics._expansion.table import table
from asymptotics._families.classification.model import Model
from numeric.fitters.rules import Score
from numeric.observed import Data

_TERMS_SHOWN = 30


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FittedRule:
    """The rule whose error `estimate` estimates.

    Under a built-in model, a row goes to the first of the ``classes`` if its score is positive.

    Attributes
    ----------
    words
        The kind of rule, in plain words.
    classes
        The two labels, class 1 first.
    features
        The names of the columns that it was fitted on.

    Examples
    --------
    >>> import asymptotics as asy
    >>> rule = asy.estimate({"dose": [1, 2, 3, 5, 6, 7]}, list("aaabbb"), estimators="apparent").rule
    >>> round(rule.intercept, 6), round(rule.coefficients["dose"], 6)
    (16.0, -4.0)
    >>> rule.predict({"dose": [3.5, 4.5]}).tolist()
    ['a', 'b']
    """

    words: str
    classes: tuple[Any, Any]
    features: tuple[str, ...]
    _score: Score
    _read: Callable[[Any], Any]

    @cached_property
    def _terms(self) -> tuple[Any, ...]:
        return self._score.terms()

    @property
    def estimator(self) -> Any:
        """The scikit-learn classifier as fitted on all the labelled rows, or None for any other model."""
        return getattr(self._score, "estimator", None)

    @property
    def intercept(self) -> float | None:
        """The constant term of the score, or None for a scikit-learn classifier."""
        return self._terms[0] if self._terms else None

    @property
    def coefficients(self) -> dict[str, float] | None:
        """The coefficient of each feature in the score, or None for a scikit-learn classifier."""
        return dict(zip(self.features, self._terms[1].tolist(), strict=True)) if self._terms else None

    @property
    def quadratic(self) -> dict[tuple[str, str], float] | None:
        """Under the quadratic model, the coefficient of each square and each product of two features."""
        if len(self._terms) < 3:
            return None
        form, names = self._terms[2].tolist(), list(enumerate(self.features))
        return {(a, b): form[i][j] * (1 if i == j else 2) for i, a in names for j, b in names[i:]}

    def score(self, X: Any) -> Array:
        """Each row's score for class 1. For most models it is the fitted log-odds."""
        return self._score(self._read(X))

    def predict(self, X: Any) -> Array:
        """Each row's label. Under a built-in model, a row on the boundary goes to class 1."""
        labels = np.array(self.classes, dtype=None if len(set(map(type, self.classes))) == 1 else object)
        return np.asarray(labels[np.where(self._score.is_first(self._read(X)), 0, 1)])

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        products = self.quadratic
        return {
            "words": self.words,
            "classes": [x if isinstance(x, str | int | float) else name_of(x) for x in self.classes],
            "features": list(self.features),
            "intercept": self.intercept,
            "coefficients": self.coefficients,
            "quadratic": products and [[*pair, value] for pair, value in products.items()],
        }

    def __repr__(self) -> str:
        if not self._terms:
            return f"{self.words}\nfitted to tell {self.classes[0]} from {self.classes[1]}"
        terms = [("(intercept)", self.intercept), *(self.coefficients or {}).items()]
        terms += [(f"{a}^2" if a == b else f"{a}*{b}", value) for (a, b), value in (self.quadratic or {}).items()]
        rows = [[name, f"{value: z.6g}"] for name, value in terms[:_TERMS_SHOWN]]
        lines = [self.words, f"{self.classes[0]} where the score is positive, and otherwise {self.classes[1]}", ""]
        lines.append(table([["term", "coefficient"], *rows]))
        return "\n".join(lines + [f"and {len(terms) - len(rows)} more terms"] * (len(terms) > len(rows)))


def fitted_rule(score: Score | None, model: Model, data: Data) -> FittedRule | None:
    """The public form of a fitted score, or None where there is no fit."""
    if score is None:
        return None
    words = model.words + " (on separable classes, the plane that it tends to)" * score.diverges
    return FittedRule(words=words, classes=data.labels, features=data.columns, _score=score, _read=data.read)
