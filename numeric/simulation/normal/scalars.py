"""The normal rule drawn from seven scalars, with no data.

Take Σ = I, c = 1/n₁ + 1/n₂, κᵢ = nᵢ/n and the covariance divisor ν. With independent z₀, z₁, z₂ ~ N(0,1),
q₁ ~ χ²(p-1), q₂ ~ χ²(p-2), u ~ χ²(n-p-1) and v ~ χ²(n-p), the slope a has, jointly and exactly,

    g = ν/u,    D² = g((Δ + √c z₁)² + c q₁),    s² = |a|² = g D² (1 + (z₂² + q₂)/v),
    A = a'(μ₁ - μ₂) = gΔ(Δ + √c z₁ + z₂ √(c q₁/v)).

For p = 1, z₂ = q₁ = q₂ = 0. A new point of class 1 has margin N(κ₂A - (κ₂-κ₁)D²/2 + L + s z₀/√n, s²); for class 2
swap the κs and negate L and z₀. The training margins are D²/2 + L + D√ν e, where e is an independent normal n-vector,
centred in each class and scaled to length one.
"""

import math
from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array
from numeric.setting import Setting, covariance_divisor
from numeric.simulation.averages import ClassView, PointSet, Views, presence
from numeric.simulation.controls import Standardised
from numeric.simulation.margins import MarginLaw

Size = Array | float


@dataclass(frozen=True, kw_only=True)
class Scalars:
    """The variables behind rules fitted on n points. ``tilt`` is z₂√q₁ and ``scatter`` is z₂² + q₂."""

    n: int
    p: int
    z0: Array
    z1: Array
    q1: Array
    tilt: Array
    scatter: Array
    u: Array
    v: Array

    @classmethod
    def draw(cls, generator: np.random.Generator, count: int, n: int, p: int) -> "Scalars":
        """Draw ``count`` independent sets."""

        def chi_square(freedom: int) -> Array:
            if freedom < 1:
                return np.zeros(count)
            return generator.standard_normal(count) ** 2 if freedom == 1 else generator.chisquare(freedom, count)

        z0, z1, z2 = generator.standard_normal((3, count))
        q1 = chi_square(p - 1)
        scatter = z2 * z2 * (p > 1) + chi_square(p - 2)
        u, v = chi_square(n - p - 1), chi_square(n - p)
        return cls(n=n, p=p, z0=z0, z1=z1, q1=q1, tilt=z2 * np.sqrt(q1), scatter=scatter, u=u, v=v)

    def control_variables(self) -> tuple[list[Standardised], list[tuple[int, Array]]]:
        """The variables as `polynomial_controls` takes them."""
        freedom, extra = self.n - self.p - 1, self.p - 1
        u = Standardised((self.u - freedom) / math.sqrt(2 * freedom), math.sqrt(8 / freedom), 3 + 12 / freedom)
        leading = [Standardised(self.z0, kurtosis=3), Standardised(self.z1, kurtosis=3), u]
        if not extra:
            return leading, []
        q1, scatter, tilt = (x / math.sqrt(extra) for x in (self.q1 - extra, self.scatter - extra, self.tilt))
        v = (self.v - (freedom + 1)) / math.sqrt(2 * freedom)
        return leading, [(2, q1), (2, scatter), (2, tilt), (3, scatter * v), (3, tilt * v)]

    def rule(self, setting: Setting, n1: Size, n2: Size) -> tuple[PointSet, PointSet]:
        """The new points of each class, under the rule fitted on classes of these sizes."""
        c = 1 / n1 + 1 / n2
        g = covariance_divisor(self.n, setting.divisor) / self.u
        along = setting.delta + np.sqrt(c) * self.z1
        squared = g * (along * along + c * self.q1)
        s = np.sqrt(g * squared * (1 + self.scatter / self.v))
        gain = g * setting.delta * (along + self.tilt * np.sqrt(c / self.v))
        odds = np.log(n1 / n2) if setting.sampling == "mixed" else setting.log_odds
        centre = n2 / self.n * gain - (n2 - n1) / (2 * self.n) * squared + odds + s * self.z0 / math.sqrt(self.n)
        distance = np.sqrt(squared)
        return (
            PointSet(margins=MarginLaw(centre, s), distance=distance, log_odds=odds),
            PointSet(margins=MarginLaw(gain - centre, s), distance=distance, log_odds=-odds),
        )


def joint_views(scalars: Scalars, setting: Setting, n1: Size, generator: np.random.Generator | None) -> Views:
    """Both classes' new and training points.

    With a generator the training margins are drawn, and the joint law of all estimators is exact. Without one they
    are left as a law, so that a training average is replaced by its expectation given the scalars.
    """
    n = scalars.n
    sizes, nu = (n1, n - n1), covariance_divisor(n, setting.divisor)
    new = scalars.rule(setting, *sizes)
    distance = new[0].distance
    centres = [distance * distance / 2 + points.log_odds for points in new]
    margins: list[MarginLaw] | list[Array]
    if generator is None:
        scales = [distance * np.sqrt(nu * (1 - 1 / size) / (n - 2)) for size in sizes]
        margins = [MarginLaw(centre, scale, n - 2) for centre, scale in zip(centres, scales, strict=True)]
    else:
        margins = [_centred_normals(generator, size, len(distance)) for size in sizes]
        stretch = distance * np.sqrt(nu / sum(np.einsum("ij,ij->j", e, e) for e in margins))
        for e, centre in zip(margins, centres, strict=True):
            e *= stretch
            e += centre

    def view(i: int) -> ClassView:
        present = presence(sizes[i])[1] if generator else None
        training = PointSet(margins=margins[i], distance=distance, log_odds=new[i].log_odds, present=present)
        points: dict[str, PointSet] = {"new": new[i], "training": training}
        return ClassView(size=sizes[i], other=sizes[1 - i], points=points)

    return view(0), view(1)


def left_out_views(scalars: Scalars, setting: Setting, n1: Size) -> Views:
    """Left-out points as new points of rules with one point fewer, from scalars drawn for n - 1. Right in mean only."""
    n2 = scalars.n + 1 - n1
    return (
        ClassView(size=n1, other=n2, points={"left_out": scalars.rule(setting, n1 - 1, n2)[0]}),
        ClassView(size=n2, other=n1, points={"left_out": scalars.rule(setting, n1, n2 - 1)[1]}),
    )


def _centred_normals(generator: np.random.Generator, size: Size, count: int) -> Array:
    rows, present = presence(size)
    # NumPy is quick only when the longer axis is the contiguous one.
    e = generator.standard_normal((rows, count)) if count > rows else generator.standard_normal((count, rows)).T
    if present is not None:
        e *= present
    e -= e.sum(0) / size
    if present is not None:
        e *= present
    return e
