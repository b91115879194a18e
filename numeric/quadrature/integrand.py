"""An estimator's formula at one fit: its values, whether its mean exists, and its mean over the margin."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, stdtr

from numeric.arrays import Array
from numeric.errors import InputError
from numeric.estimators import Average
from numeric.precision import mp
from numeric.quadrature.fits import INFINITE_SIZE, Fit
from numeric.quadrature.rules import legendre

_MAX_OVERFLOWS = 50_000
_BLOCK = 30_000


@dataclass(frozen=True)
class Integrand:
    """The formula as a function of w and D alone. ``depth`` is as in ``laws``, for the margin's law."""

    estimator: Average
    fit: Fit
    depth: float

    def _unchecked(self, w: Array, distance: Array) -> Array:
        """The values, taken from the precise formula where doubles overflow on the way, as in log(1 + exp(-w))."""
        formula, fit = self.estimator.formula, self.fit
        rest = (fit.log_odds, fit.n1, fit.n2, float(fit.p))
        with np.errstate(all="ignore"):
            raw = np.asarray(formula.function(w, distance, *rest))
        values = np.where(raw.imag == 0, raw.real, np.nan) if np.iscomplexobj(raw) else raw.astype(float, copy=False)
        values = np.broadcast_to(values, np.broadcast_shapes(w.shape, distance.shape))
        bad = ~np.isfinite(values)
        if formula.precise is None or not bad.any() or bad.sum() > _MAX_OVERFLOWS:
            return values
        values, (w, distance) = values.copy(), np.broadcast_arrays(w, distance)
        for index in map(tuple, np.argwhere(bad)):
            try:
                values[index] = float(formula.precise(*map(mp.mpf, (w[index], distance[index], *rest))))
            except (ArithmeticError, TypeError, ValueError):  # a pole, or a complex value
                break
        return values

    def __call__(self, w: Array, distance: Array) -> Array:
        values = self._unchecked(w, distance)
        if not np.isfinite(values).all():
            first = np.argmin(np.isfinite(values))
            point = {"w": w, "D": distance, "L": self.fit.log_odds}
            where = ", ".join(
                f"{name}={np.broadcast_to(point[name], values.shape).flat[first]:.3g}"
                for name in sorted(self.estimator.formula.uses)
            )
            raise InputError(
                f"The formula of {self.estimator.name} is not finite and real at {where or 'these sizes'}; "
                "use one that is defined for every w and every D > 0."
            )
        return values

    def kinks(self, distance: Array) -> list[Array]:
        """The declared kinks at each distance. One that does not exist there (not a number) is put at zero."""
        fit = self.fit
        with np.errstate(all="ignore"):
            kinks = self.estimator.formula.kinks(distance, fit.log_odds, fit.n1, fit.n2, float(fit.p))
        return [np.broadcast_to(np.nan_to_num(np.asarray(k, float), posinf=0, neginf=0), distance.shape) for k in kinks]

    def tail_share(self) -> float:
        """The largest share of a tail's decay that the formula's growth uses up; at one the mean does not exist.

        P(D < x) falls like xᵖ, and P(D > x) like x to the power -(n - p - 1). The formula's power of growth is read at
        three points far out in each direction, and beside w = 0 and each kink. This is a heuristic.
        """
        fit, steps = self.fit, np.array([1, 1e2, 1e4])
        small, large, middle = 1e-5 / steps, 1e4 * steps, np.full(3, fit.delta + 0.7)
        probes = []
        for sign in (1, -1):
            far = large**2 / 2 + sign * large if self.estimator.on == "training" else sign * large**2 / 2
            probes += [(k + sign * small, middle, 1, f"near w={k[0]:.3g}") for k in [0 * middle, *self.kinks(middle)]]
            if fit.size < INFINITE_SIZE / 2:
                probes += [
                    (fit.log_odds + sign * small, small, fit.p, "as D nears 0"),
                    (far, large, fit.degrees, "in the tails, which are heavy because the covariance is estimated"),
                ]
        margins, distances, decays, places = zip(*probes, strict=True)
        sizes = abs(self._unchecked(np.array(margins), np.array(distances)))
        with np.errstate(all="ignore"):
            powers = np.fmin.reduce(np.diff(np.log(sizes)), axis=1) / math.log(100)
        powers[np.isinf(sizes[:, 0])] = np.inf
        shares = np.nan_to_num(powers / decays, nan=0, posinf=1, neginf=0)
        if shares.max() > 0.999:
            self(middle, middle)
            raise InputError(
                f"The mean of {self.estimator.name} does not exist in this setting: the formula grows too fast "
                f"{places[shares.argmax()]}; bound it, for example with Min and Max."
            )
        return max(0.0, float(shares.max()))

    def over_margin(self, centre: Array, scale: Array, distance: Array, count: int, *, sphere: int = 0) -> Array:
        """The means of the formula and of its absolute value (two rows) over w = centre + scale·Z.

        Z is standard normal or, if ``sphere`` is given, a coordinate of a uniform unit vector of that dimension.
        """
        if "w" not in self.estimator.formula.uses:
            values = self(centre, distance)
            return np.array([values, abs(values)])
        rows = _BLOCK // (1 if self.estimator.formula.stepwise else 3 * count)
        parts = []
        for start in range(0, len(centre), rows):
            block = [column[start : start + rows] for column in (centre, scale, distance)]
            if self.estimator.formula.stepwise:
                w, masses = self._steps(block[0], block[1], block[2], sphere)
            else:
                w, masses = self._pieces(block[0], block[1], block[2], sphere, count)
            values = self(w, block[2]) * masses
            parts.append(np.array([values.sum(0), abs(values).sum(0)]) / masses.sum(0))
        return np.hstack(parts)

    def _steps(self, centre: Array, scale: Array, distance: Array, sphere: int) -> tuple[Array, Array]:
        """One margin inside each step, and the step's probability, formed from the nearer tails."""
        kinks = np.array(self.kinks(distance) or [centre])
        if len(kinks) > 1:
            kinks.sort(axis=0)
        z = (kinks - centre) / scale
        if sphere:
            r = np.minimum(abs(z), 1)
            with np.errstate(divide="ignore"):
                tail = stdtr(sphere - 1, -r * np.sqrt((sphere - 1) / ((1 - r) * (1 + r))))
        else:
            tail = ndtr(-abs(z))
        masses = np.diff(np.copysign(tail, -z), axis=0, prepend=0, append=0)
        masses += np.diff(~np.signbit(z), axis=0, prepend=False, append=True)
        outer = 1 + abs(kinks)
        return np.vstack([kinks[0] - outer[0], (kinks[1:] + kinks[:-1]) / 2, kinks[-1] + outer[-1]]), masses

    @cached_property
    def _reach(self) -> float:
        """How many standard deviations of the margin matter: more for a formula like exp(-w), which tilts its law."""
        fit, z = self.fit, np.arange(-37.0, 38)
        distance = math.sqrt(fit.divisor * (fit.delta**2 + fit.spread * fit.p) / fit.degrees)
        w = distance**2 / 2 + fit.log_odds + distance * np.clip(z, -(fit.size**0.5), fit.size**0.5)
        terms = np.nan_to_num(abs(self._unchecked(w, np.array(distance))), posinf=0) * np.exp(-z * z / 2)
        tilted = abs(z[terms > terms.max() * 1e-17]).max(initial=0) + 1 if terms.max() > 1e-8 else 0
        return min(max(math.sqrt(2 * self.depth), tilted), 37)

    def _pieces(self, centre: Array, scale: Array, distance: Array, sphere: int, count: int) -> tuple[Array, Array]:
        """Gauss-Legendre nodes between the kinks and the centre, crowded by a sinh map where |w| is of order one.

        On the sphere Z = sin(z/√(sphere - 2)), and z has a density cos^(sphere - 2), which is smooth up to its ends.
        """
        reach, root = self._reach, math.sqrt(max(sphere - 2, 1))
        cuts = (np.array([0 * centre, *(self.kinks(distance) or [0 * centre])]) - centre) / scale
        if sphere:
            reach, cuts = min(reach, root * math.pi / 2), root * np.arcsin(np.clip(cuts, -1, 1))
        cuts = np.clip(cuts, -reach, reach)
        zero, stretch = cuts[0], np.minimum(np.maximum(3, abs(centre) - reach * scale / root) * root / scale, 30)
        ends = np.vstack([cuts[1:], np.multiply.outer([-reach, 0, reach], np.ones_like(centre))])
        ends = np.arcsinh((np.sort(ends, axis=0) - zero) / stretch)[:, None]
        nodes, weights = legendre(count)
        widths = np.diff(ends, axis=0)
        rising = np.exp(ends[:-1] + widths * nodes[:, None])
        falling = 1 / rising
        z = zero + stretch / 2 * (rising - falling)
        if sphere:
            z = np.sin(z / root)
            with np.errstate(divide="ignore"):
                density = np.exp((sphere - 2) / 2 * np.log1p(-z * z))
        else:
            density = np.exp(-0.5 * z * z)
        masses = density * (rising + falling) * widths * weights[:, None]
        return (centre + scale * z).reshape(-1, len(centre)), masses.reshape(-1, len(centre))
