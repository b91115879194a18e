"""The one vocabulary in which numbers are returned."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

Progress = Callable[[int, int], None]
"""Called as ``progress(done, total)`` during long work."""
Method = Literal["quadrature", "simulation"]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A number and its error.

    ``left_out`` is the share of training samples on which the estimator is not defined, and that the value is
    conditional on not meeting.
    """

    value: float
    error: float
    error_kind: Literal["estimate", "standard error"]
    method: str
    left_out: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Recovery:
    """The coefficients of 1, 1/n, 1/n², ... as one method recovers them.

    ``resolutions[k]`` is the smallest error in coefficient k that the method would have seen, truncation included. A
    coefficient that was not recovered has the value NaN and an infinite resolution, and ``reason`` then says why, with
    the way on. ``ladder`` holds the quantity's value at each sample size, if the method uses any, and
    ``replicates`` counts the samples that were drawn for it. ``hindrance`` says what keeps the resolutions coarse, if
    anything in particular does.
    """

    method: Method
    values: tuple[float, ...]
    resolutions: tuple[float, ...]
    ladder: tuple[tuple[int, Estimate], ...] = ()
    reason: str | None = None
    replicates: int = 0
    hindrance: str = ""


def unrecovered(method: Method, count: int, reason: str, ladder: Iterable[tuple[int, Estimate]] = ()) -> Recovery:
    """A recovery that sees none of ``count`` coefficients."""
    values, resolutions = (math.nan,) * count, (math.inf,) * count
    return Recovery(method=method, values=values, resolutions=resolutions, ladder=tuple(ladder), reason=reason)


def for_json(data: Any) -> Any:
    """The data with None for each infinity and NaN, which JSON lacks."""
    if isinstance(data, dict):
        return {key: for_json(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [for_json(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data
