"""From claimed and recovered coefficients to a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from numeric.results import Recovery

Verdict = Literal["pass", "inconclusive", "fail"]
_SEVERITY: tuple[Verdict, ...] = ("pass", "inconclusive", "fail")


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One claimed coefficient beside one method's recovery of it."""

    order: int
    method: str
    claimed: float
    recovered: float
    resolution: float
    verdict: Verdict


def compare(claimed: Sequence[float], recovery: Recovery, scale: float = 0.0) -> list[Comparison]:
    """Judge each coefficient by one method.

    A claim fails when it is further off than the resolution. It passes when it is not, and the resolution is under a
    quarter of its size (for a zero, of the largest coefficient's, or of ``scale`` if all are zero).
    """
    largest = max(map(abs, claimed)) or scale
    rows = []
    for order, (claim, value, resolution) in enumerate(
        zip(claimed, recovery.values, recovery.resolutions, strict=True)
    ):
        verdict: Verdict = "inconclusive"
        if abs(claim - value) > resolution:
            verdict = "fail"
        elif abs(claim - value) <= resolution < (abs(claim) or largest) / 4:
            verdict = "pass"
        rows.append(
            Comparison(
                order=order,
                method=recovery.method,
                claimed=claim,
                recovered=value,
                resolution=resolution,
                verdict=verdict,
            )
        )
    return rows


def coefficient_verdict(rows: Sequence[Comparison]) -> Verdict:
    """The sharpest method decides, except that any failure counts."""
    if any(row.verdict == "fail" for row in rows):
        return "fail"
    return min(rows, key=lambda row: row.resolution).verdict


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on a whole expansion, from those on its coefficients."""
    return max(verdicts, key=_SEVERITY.index)
