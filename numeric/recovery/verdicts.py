"""From claimed and recovered coefficients to a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from numeric.results import Recovery

Verdict = Literal["pass", "inconclusive", "fail"]
TOLERANCE = 0.01
"""The resolution that a pass needs by default, as a share of the coefficient's size."""
_SEVERITY: tuple[Verdict, ...] = ("pass", "inconclusive", "fail")
_TINY = 1e-3
_ROUNDING = 1e-12


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One claimed coefficient beside one method's recovery of it. A pass needs a resolution below ``needed``."""

    order: int
    method: str
    claimed: float
    recovered: float
    resolution: float
    needed: float
    verdict: Verdict


def compare(
    claimed: Sequence[float], recovery: Recovery, scale: float = 0.0, tolerance: float = TOLERANCE
) -> list[Comparison]:
    """Judge each coefficient by one method.

    A claim fails when it is further off than the resolution. It passes when it is not, and the resolution is under
    ``tolerance`` times its size. ``scale`` stands for the size where all the claims are zero.

    Examples
    --------
    The limit is confirmed, and the claim that the next coefficient is 2 is refuted:

    >>> found = Recovery(method="simulation", values=(0.5001, 3.02), resolutions=(0.001, 0.1))
    >>> [row.verdict for row in compare([0.5, 2.0], found)]
    ['pass', 'fail']
    """
    return [judged(k, claim, recovery, tolerance * (_size(claimed, k) or scale)) for k, claim in enumerate(claimed)]


def judged(order: int, claim: float, recovery: Recovery, needed: float) -> Comparison:
    """One coefficient of `compare`, where a pass needs a resolution below ``needed``."""
    value, resolution = recovery.values[order], recovery.resolutions[order]
    verdict: Verdict = "inconclusive"
    if abs(claim - value) > resolution:
        verdict = "fail"
    elif abs(claim - value) <= resolution < needed:
        verdict = "pass"
    return Comparison(
        order=order,
        method=recovery.method,
        claimed=claim,
        recovered=value,
        resolution=resolution,
        needed=needed,
        verdict=verdict,
    )


def _size(claimed: Sequence[float], order: int) -> float:
    """The size against which a coefficient's resolution is judged. Ordinarily it is the claim's absolute value.

    A zero has the size of the largest coefficient. A correction under a thousandth of all the other coefficients is
    near a change of sign, and has the size of that thousandth. So has a limit that only rounding keeps from zero.
    """
    own = abs(claimed[order])
    others = [abs(claim) for k, claim in enumerate(claimed) if claim and k != order]
    if not own:
        return max(others, default=0.0)
    least = min(others, default=0.0)
    return max(own, _TINY * least) if order or own < _ROUNDING * least else own


def coefficient_verdict(rows: Sequence[Comparison]) -> Verdict:
    """The verdict on one coefficient: a failure if any method fails, and otherwise that of the sharpest method."""
    if any(row.verdict == "fail" for row in rows):
        return "fail"
    return min(rows, key=lambda row: row.resolution).verdict


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on a whole expansion, from those on its coefficients."""
    return max(verdicts, key=_SEVERITY.index)
