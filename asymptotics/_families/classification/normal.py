"""The normal (linear discriminant) rule, through its exact representation in seven independent scalars.

With c = 1/n1 + 1/n2, the divisor ν, z0, z1, z2 ~ N(0, 1), q1 ~ χ²(p-1), q2 ~ χ²(p-2), u ~ χ²(n-p-1) and v ~ χ²(n-p),
the fitted slope a satisfies, for every n and p,

    g  = ν/u                R² = (Δ + √c z1)² + c q1
    D² = g R²               |a|² = g² R² (1 + (z2² + q2)/v)
    A  = a'(μ1 - μ2) = g Δ (Δ + √c z1 + z2 √(c q1/v))

Given these, the margin of a new point is normal, and that of a training point is normal but for the factor of
`moments.sphere_factor`.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import sympy as sp

from asymptotics._algebra import moments
from asymptotics._algebra.series import Series
from asymptotics._algebra.symbols import D, L, delta, n, p, ratio
from asymptotics._engines.delta import DeltaMethod
from asymptotics._families.classification.averages import Average
from asymptotics._families.classification.conventions import Conventions, own
from asymptotics._families.classification.local import INVERSE_SIZE, OTHER_SHARE, SHARE
from asymptotics._families.classification.margin import Margin, MarginAverage

_HALF = Fraction(1, 2)


@dataclass
class NormalFit:
    """The rule fitted on the sample, less one point of class ``left_out`` if that is given."""

    method: DeltaMethod
    conventions: Conventions
    left_out: int | None = None

    def __post_init__(self) -> None:
        ring, fraction = self.method.ring, self.conventions.fraction
        self.step = ring.epsilon**2
        self.spread = ring(1 / (fraction * (1 - fraction)))
        first = ring(fraction)
        if self.conventions.mixed:
            first += self.method.variable(moments.binomial_share(first)).shift(1)
        self.shares = {1: first, 2: 1 - first}
        # Sizes are over n. The rule's class sizes are kept relative to their limits, so that they can be inverted.
        self.sizes = {i: self.shares[i] - self.step * int(self.left_out == i) for i in (1, 2)}
        self.size = self.sizes[1] + self.sizes[2]
        self.relative = {i: 1 + (s - s.limit) * self.spread * (1 - s.limit) for i, s in self.sizes.items()}
        self.divisor = self.size - self.step * (2 if self.conventions.divisor == "unbiased" else 0)
        self.c_relative = self.size * (self.relative[1] * self.relative[2]) ** -1

        # In the proportional regime q1 and q2 are large variables too, and u and v tend to (1 - ratio) n.
        self.grows = self.conventions.regime == "proportional"
        self.stretch = ring(1 / (1 - ratio) if self.grows else 1)
        self.gain = self.divisor * self.stretch * self._residual_chi_square(1) ** -1
        self.along = ring(delta) + (self.method.variable(moments.normal(self.spread)) * self._root_c).shift(1)
        if self.grows:
            relative = self._large_chi_square(ring(1 / ratio), ring(1))
            self.root_q1, q1 = relative**_HALF, relative * ratio
        else:
            self.root_q1 = self.method.variable(moments.signed_root(moments.chi_square(ring(p) - 1))).shift(1)
            q1 = self.root_q1**2
        self.distance = self.gain * (self.along**2 + self.spread * self.c_relative * q1)

    @cached_property
    def _root_c(self) -> Series:
        return self.c_relative**_HALF

    def _large_chi_square(self, stretch: Series, deficit: Series) -> Series:
        """χ² on n/stretch - deficit degrees of freedom, over n/stretch."""
        freedom = 1 - self.step * deficit * stretch
        law = moments.standardised(lambda j: freedom * stretch ** (j - 1) * moments.chi_square_cumulant(j))
        return 1 + self.method.variable(law).shift(1)

    def _residual_chi_square(self, lost: int) -> Series:
        """χ² on the rule's n - p - ``lost`` degrees of freedom, over its limit."""
        deficit = self.method.ring(0 if self.grows else p) + lost + int(self.left_out is not None)
        return self._large_chi_square(self.stretch, deficit)

    @cached_property
    def log_odds(self) -> Series:
        true = self.method.ring(self.conventions.log_odds)
        return true + self.relative[1].log() - self.relative[2].log() if self.conventions.mixed else true

    @cached_property
    def _slope(self) -> tuple[Series, Series]:
        """The fitted slope's product with the true difference of the means, A, and its squared length, |a|²."""
        ring, variable = self.method.ring, self.method.variable
        v = self._residual_chi_square(0)
        unscale = self.shares[1].limit * self.shares[2].limit
        # z2 is scaled by the limit of √(n c), and of √(q1/v) where that is a constant.
        if self.grows:
            z2 = variable(moments.normal(self.spread * self.stretch * ratio))
            across = self.step * z2**2 * unscale * (1 / ratio)
            across += self._large_chi_square(ring(1 / ratio), ring(2)) * self.stretch * ratio
        else:
            z2 = variable(moments.normal(self.spread))
            across = self.step * (z2**2 * unscale + variable(moments.chi_square(ring(p) - 2)))
        turn = (z2 * self.root_q1 * self._root_c * v**-_HALF).shift(1)
        square = self.gain * self.distance * (1 + across * v**-1)
        return self.gain * delta * (self.along + turn), square

    def margin(self, population: int, on: str) -> Margin:
        """The law of the margin of one point, given the scalars. A left-out point is new to the rule."""
        odds = self.log_odds * (1 if population == 1 else -1)
        arguments = {
            D: self.distance,
            L: odds,
            SHARE: self.shares[population],
            OTHER_SHARE: self.shares[3 - population],
            INVERSE_SIZE: self.step,
        }
        law = self._training if on == "training" else self._new
        return Margin(arguments, lambda: law(population, odds))

    def _new(self, population: int, odds: Series) -> tuple[Series, Series]:
        """The mean and the variance of a new point's margin.

        z0 only shifts the margin, by |a| z0/√n, so it is folded into the variance.
        """
        along, square = self._slope
        other = self.sizes[3 - population] * self.size**-1
        mean = other * (along - self.distance) + self.distance / 2 + odds
        return mean, square * (1 + self.step * self.size**-1)

    def _training(self, population: int, odds: Series) -> tuple[Series, Series]:
        """The mean and the variance of a training point's margin.

        w = D²/2 + L + D √(ν (1 - 1/n1)) r, for a coordinate r of a uniform unit vector in n - 2 dimensions.
        """
        return self.distance / 2 + odds, self._scatter * (1 - self.one_point(population))

    @cached_property
    def _scatter(self) -> Series:
        inverse = (1 - self.step * 2) ** -1
        sphere = 1 + self.method.variable(moments.sphere_factor(self.step * inverse)).shift(1)
        scatter: Series = self.distance * self.divisor * inverse * sphere
        return scatter

    def one_point(self, population: int) -> Series:
        """One over the class's size."""
        inverse: Series = self.spread * self.shares[3 - population].limit * self.relative[population] ** -1
        return inverse.shift(2)

    def covariance(self, first: tuple[int, str], second: tuple[int, str]) -> Series:
        """The covariance of two different points' margins, given the scalars. Each point is a (class, scheme).

        New points share z0. Training points of one class are tied by the centring on their mean.
        """
        if first[1] == second[1] == "new":
            return self._slope[1] * self.step * (1 if first[0] == second[0] else -1)
        return -self._scatter * self.one_point(first[0]) if first == second else self.method.ring(0)

    def weight(self, population: int, on: str, part: int | None = None) -> tuple[Series, sp.Expr]:
        """A class's weight in an estimator, as a series times a constant."""
        conventions, one = self.conventions, self.method.ring(1)
        if conventions.population and not part:
            return one, sp.S.One
        if part or (conventions.mixed and on != "new"):
            return self.shares[population], sp.S.One
        return one, own(population, conventions.prior)

    def average(self, estimator: Average, population: int) -> MarginAverage:
        formula = estimator.formula.xreplace({p: ratio * n}) if self.grows else estimator.formula
        return MarginAverage(self.method, formula, self.margin(population, estimator.on))
