"""What fitters return: rules, the scores that they give a sample's rows, and the causes of their failures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

import numpy as np

from numeric.arrays import Array, Mask


class Score:
    """The score of a single sample's rule. It pickles, and holds no more of the sample than the rule needs."""

    @property
    def diverges(self) -> bool:
        """Whether it is the limit of linear scores whose coefficients grow without bound."""
        return False

    def __call__(self, x: Array, /) -> Array:
        """The fitted log-odds of class 1 at points of shape (..., m, p)."""
        raise NotImplementedError

    def is_first(self, x: Array, /) -> Mask:
        """Which points the rule puts in class 1."""
        return self(x) >= 0

    def terms(self) -> tuple[Any, ...]:
        """(a, b) for the score a + b'x, (a, b, C) for a + b'x + x'Cx, and nothing for a score of any other kind."""
        return ()


@dataclass(frozen=True, eq=False)
class LinearScore(Score):
    """The `Score` that is ``height`` at the point ``centre``. Measured from there, a large offset costs no digits."""

    height: float
    slope: Array
    centre: Array

    def __call__(self, x: Array) -> Array:
        return np.asarray(self.height + (x - self.centre) @ self.slope)

    def terms(self) -> tuple[float, Array]:
        return float(self.height - self.centre @ self.slope), self.slope


class Rules(Protocol):
    """One fitted rule for each sample of a batch."""

    @property
    def distance(self) -> Any:
        """D, or 1 for a rule that has none."""

    @property
    def log_odds(self) -> Any:
        """L, the log prior odds of class 1 in the rule."""

    @property
    def failures(self) -> Mapping[str, Mask]:
        """By cause, the samples that have no rule. Their numbers are finite but mean nothing."""

    def scores(self, x: Array, /) -> Array:
        """The fitted log-odds of class 1 at points of shape (batch, m, p)."""

    def single(self) -> Score:
        """The score of the only rule of a batch of one."""


@dataclass(frozen=True, kw_only=True)
class LinearRules:
    """`Rules` whose log-odds of class 1 at x is ``intercept + x @ slope``."""

    intercept: Array
    slope: Array
    distance: Array
    log_odds: Array
    failures: Mapping[str, Mask]

    def scores(self, x: Array) -> Array:
        """The fitted log-odds of class 1 at points of shape (batch, m, p)."""
        scores: Array = (self.slope[..., None, :] @ x.mT)[..., 0, :]
        scores += self.intercept[..., None]
        return scores

    def single(self) -> Score:
        """The score of the only rule of a batch of one."""
        return LinearScore(float(self.intercept[0]), self.slope[0], np.zeros_like(self.slope[0]))

    @staticmethod
    def joined(parts: "Sequence[LinearRules]") -> "LinearRules":
        """The rules of several batches."""
        numbers = ("intercept", "slope", "distance", "log_odds")
        return LinearRules(
            **{name: np.concatenate([getattr(part, name) for part in parts]) for name in numbers},
            failures={cause: np.concatenate([part.failures[cause] for part in parts]) for cause in parts[0].failures},
        )


@dataclass(frozen=True)
class Rule:
    """The `Rules` of a single sample, known by the function that scores points. A score may be infinite."""

    scores: Callable[[Array], Array]
    distance: float
    log_odds: float
    failures: Mapping[str, Mask] = field(default_factory=dict)

    def single(self) -> Score:
        """The function, which must be a `Score` if the rule is that of a whole sample. A refit's need not be."""
        return cast(Score, self.scores)


@dataclass
class Scored:
    """The log-odds of class 1 at the samples' rows, of shape (batch, k, n) for k rules a sample.

    Attributes
    ----------
    distance, log_odds
        The D and L of class 1 behind each score. They broadcast against ``scores``.
    failures
        By cause, the rules that do not exist, in masks of shape (batch, k).
    limits
        How many of the rules are limits that stand in for a failed fit.
    """

    scores: Array
    distance: Array
    log_odds: Array
    failures: dict[str, Mask] = field(default_factory=dict)
    limits: int = 0

    @classmethod
    def by(cls, rules: Rules, scores: Array) -> "Scored":
        """Wrap scores of shape (batch, n) that come from one rule for each sample."""
        distance, log_odds = (np.asarray(part).reshape(-1, 1, 1) for part in (rules.distance, rules.log_odds))
        failures = {cause: failed.reshape(-1, 1) for cause, failed in rules.failures.items()}
        return cls(scores[:, None], distance, log_odds, failures)

    @classmethod
    def blank(cls, batch: int, k: int, n: int, *, by_row: bool = False) -> "Scored":
        """Harmless numbers to be written over. With ``by_row``, each row has a D and an L of its own."""
        shape = batch, k, n if by_row else 1
        return cls(np.zeros((batch, k, n)), np.ones(shape), np.zeros(shape))

    def fail(self, cause: str, where: Any, failed: Any = True) -> None:
        """Mark some of the rules as not existing."""
        self.failures.setdefault(cause, np.zeros(self.scores.shape[:2], dtype=bool))[where] |= failed

    def put(self, where: Any, rules: Rules, scores: Array) -> None:
        """Write rules and their scores at an index of the first two axes."""
        self.scores[where], self.distance[*where, 0], self.log_odds[*where, 0] = scores, rules.distance, rules.log_odds
        for cause, failed in rules.failures.items():
            self.fail(cause, where, failed)

    @property
    def failed(self) -> Mask:
        """The rules that do not exist, whatever the cause."""
        return np.asarray(np.any([np.zeros(self.scores.shape[:2], dtype=bool), *self.failures.values()], axis=0))


def failure(failures: Mapping[str, Mask]) -> str | None:
    """The first cause that any sample failed by."""
    return next((cause for cause, failed in failures.items() if np.count_nonzero(failed)), None)


def first_causes(failures: Sequence[Mapping[str, Mask]]) -> dict[str, Mask]:
    """Each failed sample under the first of its causes."""
    causes: dict[str, Mask] = {}
    taken: Any = np.False_
    for part in failures:
        for cause, failed in part.items():
            causes[cause] = causes.get(cause, np.False_) | (failed & ~taken)
            taken = taken | failed
    return causes
