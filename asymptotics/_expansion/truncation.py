"""The value of a truncated series, with the rule that says where it is of no use."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from asymptotics._expansion.text import settings_text

_NEGLIGIBLE = 1e-9
_LARGEST_RATIO = 0.5


@dataclass(frozen=True, kw_only=True)
class SeriesValue:
    """A truncated series at a point: ``value`` is the sum of ``terms``, and ``error`` estimates what is left out."""

    value: float
    error: float
    terms: tuple[float, ...]
    conventions: Mapping[str, str]
    error_kind: str = "estimate"
    method: str = "series"

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return f"{self.value:.8g} ± {self.error:.2g}  (series; {settings_text(self.conventions)})"


class Unseen(NamedTuple):
    """An allowance for one source of error, and the words for it if it makes the series useless."""

    size: float
    cause: str


class OfNoUse(Exception):
    """Carries the cause and the remedy to `Expansion.evaluate`, which adds the point as the user gave it."""


def has_ended(terms: Sequence[float]) -> bool:
    """Whether the last two corrections, or the only one, are zero."""
    return not any(terms[1:][-2:])


def truncation_error(terms: Sequence[float], order: int, growth: float, *, ends: bool = False) -> float:
    """A heuristic for the error of stopping after ``terms[order]``. With ``ends``, no term lies beyond ``terms``.

    It is 5/4 of the later terms that are at hand plus twice a geometric tail beyond them. The tail's ratio is the
    largest that the corrections show, and at least ``growth``. The ratios of an asymptotic series rise, so the first
    one, if it is the only one, is tripled. The last term may be small by accident, so the one before it counts too.
    """
    sizes = [abs(term) for term in terms]
    if ends:
        return 1.25 * sum(sizes[order + 1 :])
    if not any(sizes[1:]):
        return math.inf
    last = len(sizes) - 1
    peak = max(range(1, last + 1), key=sizes.__getitem__)
    ratios = [(sizes[k] / sizes[peak]) ** (1 / (k - peak)) for k in range(peak + 1, last + 1)]
    if not ratios and sizes[peak - 1]:
        ratios = [sizes[peak] / sizes[peak - 1]]
    ratio = max([growth, *(ratio * (3 if last <= 2 else 1) for ratio in ratios)])
    if ratio >= 1:
        return math.inf
    start = max(sizes[last], sizes[last - 1] * ratio / (4 if last <= 2 else 1) * (peak < last))
    start = start or max(sizes[k] * ratio ** (last - k) for k in range(1, last))
    return 1.25 * (sum(sizes[order + 1 :]) + 2 * start * ratio / (1 - ratio))


def error_by_spread(variances: Sequence[Sequence[float]], order: int, growth: float) -> float:
    """A heuristic for what follows ``order`` zero terms of a joint cumulant, from the terms of each factor's variance.

    Term k of a standardised cumulant of m factors is of the size r^(k - m/2), where r is the ratio of a variance's
    terms. That ratio is taken as at least ``growth``, and tripled. The tail is allowed for as in `truncation_error`.
    """
    if not all(len(terms) > 2 and terms[0] == 0 and terms[1] > 0 for terms in variances):
        return math.inf
    ratio = 3 * max(growth, *(abs(terms[2]) / terms[1] for terms in variances))
    if ratio > _LARGEST_RATIO:
        return math.inf
    scale = math.prod(math.sqrt(terms[1]) for terms in variances)
    return 2.5 * scale * math.pow(ratio, order + 1 - len(variances) / 2) / (1 - ratio)


def is_useful(terms: Sequence[float], order: int, error: float) -> bool:
    """Say whether the error is at most half the largest correction that is kept.

    If all of those are zero, it may be 3/2 of the first correction that is left out.

    Two corrections with none known beyond them get a far wider error than three would. If the second is at most a
    quarter of the first, that error may reach the whole of the first. Where there is no correction at all, the error
    must be negligible.
    """
    if kept := max((abs(term) for term in terms[1 : order + 1]), default=0.0):
        falling = len(terms) == order + 1 == 3 and 0 < 4 * abs(terms[2]) <= abs(terms[1])
        return error <= kept / (1 if falling else 2)
    first = next((abs(term) for term in terms[order + 1 :] if term), 0.0)
    return error <= (1.5 * first or _NEGLIGIBLE * max(abs(terms[0]), 1))
