"""Reference values over a ladder of sample sizes, what each order of a series leaves of them, and how fast it falls."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass

from numeric.results import Estimate

MOST_LEFT_OUT = 0.01
NOISE_ERRORS = 3
FITTED_SIZES = 4


@dataclass(frozen=True, kw_only=True)
class Remainder:
    """The reference less the series at one size, and the reference's error."""

    n: int
    value: float
    error: float
    left_out: float

    @property
    def is_clear(self) -> bool:
        """Whether it stands out of the noise, and the reference rests on nearly all samples."""
        return abs(self.value) > NOISE_ERRORS * self.error and self.left_out <= MOST_LEFT_OUT


@dataclass(frozen=True, kw_only=True)
class Slope:
    """The line log|remainder| = intercept + value·log n, fitted at ``sizes``. ``error`` comes from the noise alone."""

    value: float
    error: float
    intercept: float
    sizes: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.value:z.2f}".replace("-", "−") + (f" ± {self.error:.2f}" if self.error >= 0.005 else "")


@dataclass(frozen=True, kw_only=True)
class Ladder:
    """One quantity at one point, over a range of sample sizes. All values are finite.

    ``series`` has, for each order, the truncated series by n. ``quadrature`` and ``simulation`` have values by n.
    """

    series: Mapping[int, Mapping[int, float]]
    quadrature: Mapping[int, Estimate]
    simulation: Mapping[int, Estimate]

    @property
    def reference(self) -> dict[int, Estimate]:
        """The values to compare with, by rising n: that of quadrature where there is one, and else of simulation."""
        return dict(sorted({**self.simulation, **self.quadrature}.items()))

    @property
    def orders(self) -> list[int]:
        """The orders worth showing. Order 0 is left out where it is zero, as in a consistent estimator's bias."""
        return [k for k in sorted(self.series) if k or len(self.series) == 1 or any(self.series[k].values())]

    def remainders(self, order: int) -> list[Remainder]:
        series = self.series.get(order, {})
        return [
            Remainder(
                n=n,
                value=found.value - series[n],
                error=max(found.error, sys.float_info.epsilon * abs(found.value)),
                left_out=found.left_out,
            )
            for n, found in self.reference.items()
            if n in series
        ]

    def expected_slope(self, order: int) -> int:
        """Return the slope that log|remainder| should have in log n: minus the next order not known to vanish."""
        following = order + 1
        while self.series.get(following) == self.series[order]:
            following += 1
        return -following

    def slope(self, order: int) -> Slope | None:
        """Least squares through the clear remainders of the largest sizes, back to the last change of sign.

        With x = log n centred, the slope is Σ w log|r| for w = x/Σx², and its variance Σ (w·error/r)².
        """
        used: list[Remainder] = []
        for found in reversed([found for found in self.remainders(order) if found.is_clear][-FITTED_SIZES:]):
            if used and (found.value > 0) != (used[0].value > 0):
                break
            used.insert(0, found)
        if len(used) < 2:
            return None
        xs, ys = [math.log(r.n) for r in used], [math.log(abs(r.value)) for r in used]
        centre = sum(xs) / len(xs)
        spread = sum((x - centre) ** 2 for x in xs)
        weights = [(x - centre) / spread for x in xs]
        value = sum(w * y for w, y in zip(weights, ys, strict=True))
        return Slope(
            value=value,
            error=math.hypot(*(w * r.error / r.value for w, r in zip(weights, used, strict=True))),
            intercept=sum(ys) / len(ys) - value * centre,
            sizes=tuple(r.n for r in used),
        )
