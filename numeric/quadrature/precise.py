"""Means to more digits than a double holds: the route over D of ``routes``, in mpmath."""

import math
from functools import cache
from itertools import pairwise
from typing import Any

from numeric.errors import ConvergenceError, UnsupportedError, require_count
from numeric.estimators import Average, Limit, Terms
from numeric.estimators.schemes import is_split
from numeric.precision import exported, mp
from numeric.quadrature import precise_rules
from numeric.quadrature.fits import INFINITE_SIZE, Fit, weighted_fits
from numeric.quadrature.routes import distance_edges
from numeric.setting import Setting

MAX_DIGITS = 100
MAX_NESTED_DIGITS = 40
"""The limit for a formula that is not a step function of w, where one quadrature runs inside another."""


def require_precise(terms: Terms, setting: Setting, digits: int) -> None:
    """Refuse what this route cannot do in reasonable time."""
    require_count("digits", digits, 1, MAX_DIGITS)
    for _, term in terms:
        estimator = term.estimator if isinstance(term, Limit) else term
        if estimator.formula.precise is None:
            raise UnsupportedError(f"{estimator.name} has no form in arbitrary precision; leave out digits.")
        if isinstance(term, Limit) or ("w" not in term.formula.uses and not is_split(term)):
            continue
        if term.on != "training":
            raise UnsupportedError(
                f"digits needs a formula without w, or one on training points; leave it out for {term.name}."
            )
        if not term.formula.stepwise and (digits > MAX_NESTED_DIGITS or setting.sampling == "mixed"):
            raise UnsupportedError(
                f"{term.name} takes at most {MAX_NESTED_DIGITS} digits, under separate sampling only; "
                "lower digits or leave it out."
            )


def precise_sum(
    terms: Terms, setting: Setting, n: int, digits: int, pilots: list[tuple[float, float]]
) -> tuple[Any, float]:
    """The sum and its error. ``pilots`` holds each term's size and tail share, as found in doubles."""
    value, error = 0, 0
    for (weight, term), (size, tail_share) in zip(terms, pilots, strict=True):
        tolerance = mp.mpf(10) ** -(digits + 1) * (size or 1)
        places = digits + 3 + max(0, -math.floor(math.log10(size or 1)))
        with mp.workdps(places + 6 + len(str(n))):
            estimator = term.estimator if isinstance(term, Limit) else term
            route = _Route(estimator, setting, (places * math.log(10) + 8) / (1 - tail_share), tolerance / 4)
            mean, miss = route.limit() if isinstance(term, Limit) else route.mean(n)
            if not miss <= tolerance:
                raise ConvergenceError(f"Quadrature for {estimator.name} did not reach {digits} digits; ask for fewer.")
            value += _decimal(weight) * mean
            error += abs(weight) * (miss + tolerance / 10)
    return exported(value), float(error)


def _decimal(number: float) -> Any:
    """A float read as its shortest decimal."""
    return mp.mpf(repr(float(number)))


def _total(terms: list[tuple[Any, tuple[Any, Any]]]) -> tuple[Any, Any]:
    return mp.fsum(weight * term[0] for weight, term in terms), mp.fsum(weight * term[1] for weight, term in terms)


class _Route:
    """One estimator in one setting. Each method returns a value and its error; ``tolerance`` is absolute."""

    def __init__(self, estimator: Average, setting: Setting, depth: float, tolerance: Any) -> None:
        self.estimator, self.setting, self.depth, self.tolerance = estimator, setting, depth, tolerance
        self.prior, self.delta = _decimal(setting.prior), _decimal(setting.delta)

    def fits(self, n: int, n1: Any) -> dict[Fit, Any]:
        return weighted_fits(self.estimator, self.setting, n, n1, prior=self.prior, delta=self.delta, log=mp.log)

    def limit(self) -> tuple[Any, Any]:
        fraction, n = self.setting.fraction, INFINITE_SIZE * 10**mp.dps
        share = self.prior if self.setting.sampling == "mixed" else mp.mpf(fraction.numerator) / fraction.denominator
        distance = self.delta or mp.eps**2
        fits = self.fits(n, share * n)
        return _total([(weight, self.over_margin(fit, distance, distance, 0, 1)) for fit, weight in fits.items()])

    def mean(self, n: int) -> tuple[Any, Any]:
        one_class = cache(self.over_distance)

        def over(rule: list[tuple[Any, Any]]) -> tuple[Any, Any]:
            return _total([(mass * w, one_class(fit)) for n1, mass in rule for fit, w in self.fits(n, n1).items()])

        if self.setting.sampling == "separate":
            return over([(mp.mpf(self.setting.class_sizes(n)[0]), 1)])
        count, previous = max(3, int(self.depth / math.log(n))), mp.inf
        while True:
            rule = precise_rules.class_size_rule(n, self.prior, count, self.depth)
            value, error = over(rule)
            change = abs(value - previous) if len(rule) == count < n - 3 else 0
            if change <= self.tolerance or count > 100:
                return value, error + change
            count, previous = count * 3 // 2, value

    def over_distance(self, fit: Fit) -> tuple[Any, Any]:
        density = precise_rules.noncentral_density(
            mp.mpf(fit.p) / 2, mp.mpf(fit.degrees) / 2, fit.delta**2 / (2 * fit.spread), self.depth
        )
        edges = [mp.mpf(edge) for edge in distance_edges(fit, min(self.depth, 700))]
        inner_error = 0

        def integrand(y: Any) -> Any:
            nonlocal inner_error
            distance, weight = mp.sqrt(fit.divisor * fit.spread * mp.exp(y)), density(y)
            scale = distance * mp.sqrt(fit.divisor * (1 - 1 / fit.n1))
            value, error = self.over_margin(fit, distance, scale, fit.size - 2, weight * (edges[-1] - edges[0]))
            inner_error = max(inner_error, error)
            return value * weight

        value, error = precise_rules.adaptive(integrand, [*edges[:-1:2], edges[-1]], self.tolerance)
        lost = (abs(integrand(edges[0])) + abs(integrand(edges[-1]))) * (edges[-1] - edges[0])
        return value, error + inner_error + lost

    def over_margin(self, fit: Fit, distance: Any, scale: Any, sphere: int, importance: Any) -> tuple[Any, Any]:
        """As ``Integrand.over_margin``. The error is multiplied by ``importance``, and a low one saves work."""
        formula, centre = self.estimator.formula, distance**2 / 2 + fit.log_odds
        rest = (distance, fit.log_odds, fit.n1, fit.n2, mp.mpf(fit.p))

        def at(w: Any) -> Any:
            assert formula.precise is not None
            return mp.mpf(formula.precise(w, *rest))

        if "w" not in formula.uses:
            return at(centre), 0
        kinks = sorted(mp.mpf(k) for k in formula.precise_kinks(*rest) if mp.isfinite(k) and not mp.im(k)) or [mp.zero]
        cuts = [(kink - centre) / scale for kink in kinks]
        if formula.stepwise:
            below = [precise_rules.sphere_cdf(z, sphere, self.depth) if sphere else mp.ncdf(z) for z in cuts]
            ends = [2 * min(kinks[0], 0) - 1, *kinks, 2 * max(kinks[-1], 0) + 1]
            steps = zip(pairwise(ends), pairwise([0, *below, 1]), strict=True)
            return mp.fsum(at((left + right) / 2) * (high - low) for (left, right), (low, high) in steps), 0

        reach = mp.sqrt(2 * self.depth / max(sphere - 2, 1))
        if sphere:
            reach, cuts = min(reach, mp.pi / 2), [mp.asin(z) for z in cuts if abs(z) < 1]
        front = importance / (mp.beta(0.5, (sphere - 1) / 2) if sphere else mp.sqrt(2 * mp.pi))
        front /= self.tolerance * 10 ** (mp.dps - 3)  # mp.quad stops at an absolute error of its precision

        def weighted(z: Any) -> Any:
            cosine, sine = mp.cos_sin(z) if sphere else (0, z)
            return front * at(centre + scale * sine) * (cosine ** (sphere - 2) if sphere else mp.exp(-z * z / 2))

        cuts += [cut + side / scale for cut in cuts for side in (-40, -6, 6, 40)]
        points = sorted({-reach, 0, reach, *(cut for cut in cuts if abs(cut) < reach)})
        value, error = mp.quad(weighted, points, method="gauss-legendre", error=True)
        unit = self.tolerance * 10 ** (mp.dps - 3)
        return value * unit / importance, error * unit
