"""A formula in the margin, integrated over one normal law as the fitted rule moves.

In the limit the margin is centre + scale·z, for a standard normal z. A fitted rule moves it by some η. A step in the
formula cannot be expanded in η, but the smooth weight that it is integrated against can: the formula stays where it is,
and the weight moves by -η. A kink that depends on the fit takes the nodes between it and its neighbours along.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import legendre, polynomial

from numeric.arrays import Array
from numeric.contamination.functions import normal_density
from numeric.contamination.rules import SIGNS, Law, laws
from numeric.contamination.taylor import Ring, Taylor, full_ring, up_to
from numeric.errors import ConvergenceError, UnsupportedError
from numeric.estimators import Formula
from numeric.fitters.limit import distance_limit, stated_limit
from numeric.setting import Setting

MARGIN, SPREAD = 4, 5
"""The variables of an expansion are 1/n, D, L, the class's share, the margin, and the length of the slope."""

_GAUSS, _GAUSS_WEIGHTS = legendre.leggauss(16)
_LAST_TERMS = (legendre.legvander(_GAUSS, 15) * _GAUSS_WEIGHTS[:, None])[:, -2:]
_FARTHEST = 38.0
_NEGLIGIBLE = 1e-26
_LEAST_FALL, _FAINT = 30, -600
_BISECTIONS = 40
_BESIDE, _ROUNDING = (1e-10, 1e-7), 1e-12
_MOST_PANELS = 2000
_STENCIL = np.arange(-7, 9)
_LAGRANGE = np.array(
    [polynomial.polyfromroots(o) / np.prod(k - o) for k in _STENCIL for o in [_STENCIL[k != _STENCIL]]]
).T


def _raised(logs: Array, step: float, floor: float) -> Array:
    """An integrand over its peak, from its logarithm on a grid. It is widened a little, since the rule moves.

    One whose logarithm stays under the ``floor`` counts as zero.
    """
    known = np.flatnonzero(logs < np.inf)
    if not len(known) or logs[known].max() <= floor:
        return np.zeros_like(logs)
    if logs[known[[0, -1]]].max() > logs[known].max() - _LEAST_FALL:
        raise ConvergenceError(
            "The terms lie too far in the tails for double precision; use a smaller delta or a tamer formula."
        )
    logs = np.pad(np.where(logs < np.inf, logs - logs[known].max(), -np.inf), 60, constant_values=-np.inf)
    return np.asarray(np.exp(np.max([np.roll(logs, k) - (k * step) ** 2 for k in range(-60, 61, 5)], axis=0))[60:-60])


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What formulas see in the limit, at the points of one law. The margin's sd is ``scale``.

    A law ``is_narrow`` if a wider one is averaged with it, whose tails then outweigh its own.
    """

    is_narrow: bool
    steepness: float
    distance: float
    slope: float
    log_odds: float
    share: float
    p: int
    centre: float
    scale: float

    @classmethod
    def of(cls, setting: Setting, law: Law, share: float) -> "Limits":
        """The limits at the points of a law, whose label has this share of the sample."""
        intercept, slope = stated_limit(setting)
        signs = [law.sign] if setting.population else SIGNS
        return cls(
            is_narrow=any(other.sd > law.sd for sign in signs for other in laws(setting, sign)),
            steepness=law.steepness(setting),
            distance=distance_limit(setting),
            slope=slope,
            log_odds=law.sign * setting.log_odds,
            share=share,
            p=setting.p,
            centre=law.sign * (intercept + slope * law.mean),
            scale=slope * law.sd,
        )

    def arguments(self, ring: Ring) -> tuple[Any, ...]:
        """A formula's arguments D, L, n1, n2 and p, as Taylor numbers about their limits."""
        distance, odds, share = (Taylor.variable(ring, place) for place in (1, 2, 3))
        n = Taylor(ring, {0: 1.0}, power=1)
        return (
            distance + self.distance,
            odds + self.log_odds,
            n * (self.share + share),
            n * (1 - self.share - share),
            self.p,
        )


class Margins:
    """The formulas under one law, on a ``grid`` in z that reaches as far as any term of the series matters.

    Each formula comes with whether it is scored at the added points. A term holds up to ``factors`` of those at one
    point, and some marks, whose size at z is ``marks(z)``. ``emphasis`` is the density, raised where they are large.
    """

    def __init__(
        self,
        formulas: Sequence[tuple[Formula, bool]],
        limits: Limits,
        marks: Callable[[Array], Array],
        *,
        factors: int,
        most: int,
        grade: int,
    ) -> None:
        self.limits, self._most, self._grade = limits, most, grade
        self._ring, self._still = full_ring(SPREAD, most), full_ring(0, most)
        self._panels = functools.cache(self._new_panels)
        self._gridded = functools.cache(lambda formulas: self._on_grid(*self._panels(formulas), self._most))
        self.slopes, self.jumps = functools.cache(self._slopes), functools.cache(self._jumps)
        step = min(0.07, 0.12 / limits.steepness) * (1 + grade / 5)
        z = np.arange(-_FARTHEST, _FARTHEST, step)
        of_marks, emphasis, floor = np.log(marks(z)), normal_density(z), _FAINT if limits.is_narrow else -np.inf
        logs = [count * of_marks for count in range(2, most // 2 + 2)]
        for formula, is_scored in formulas:
            if "w" in formula.uses:
                own = np.log(np.abs(self._rows([formula], z)).max(0))
                logs += [factors * own, own + most // 2 * of_marks] if is_scored else [own]
                emphasis += is_scored * _raised(logs[-1 - is_scored] - z**2 / 2, step, floor)
        reach = sum((_raised(own - z**2 / 2, step, floor) for own in logs), emphasis)
        first, *_, last = np.flatnonzero(reach > _NEGLIGIBLE * 100**grade)
        self.grid, self.emphasis = z[first : last + 1], np.maximum(emphasis[first : last + 1], 1e-300)
        self.weights = normal_density(self.grid) * step

    def _product(self, formulas: Sequence[Formula], w: Any, ring: Ring) -> Taylor:
        arguments = self.limits.arguments(ring)
        values = {formula: Taylor.of(ring, formula.taylor(w, *arguments)).at_power() for formula in set(formulas)}
        return math.prod((values[formula] for formula in formulas[1:]), start=values[formulas[0]])

    def _rows(self, formulas: Sequence[Formula], z: Array) -> Array:
        """The product's coefficients in 1/n, under the limiting rule."""
        product = self._product(formulas, self.limits.centre + self.limits.scale * z, self._still)
        return np.array([np.broadcast_to(c, z.shape) for c in (product.constant, *product.rest.terms.values())])

    def _edges(self, formulas: Sequence[Formula]) -> list[Taylor]:
        """The ends of the grid and the kinks between them, in z."""
        limits, ring = self.limits, self._ring
        kinks = [Taylor.of(ring, kink) for f in set(formulas) for kink in f.taylor_kinks(*limits.arguments(ring))]
        inside = [(kink.at_power() - limits.centre) / limits.scale for kink in kinks]
        edges = [Taylor.of(ring, self.grid[0])]
        for kink in sorted((x for x in inside if self.grid[0] < x.constant < self.grid[-1]), key=lambda x: x.constant):
            if kink.constant - edges[-1].constant > 1e-9:
                edges.append(kink)
            elif any(abs(c) > 1e-9 for c in (kink - edges[-1]).terms.values()):
                raise UnsupportedError(
                    "Quadrature cannot follow two kinks that meet in the limit; use method='simulation'."
                )
        return [*edges, Taylor.of(ring, self.grid[-1])]

    def _rule(self, formulas: tuple[Formula, ...], places: Array) -> tuple[Array, Array]:
        """Nodes in z and their weights, on panels between the ``places`` that resolve the product of the formulas."""
        width = 7 * (self.grid[1] - self.grid[0])
        cuts = np.union1d(places, np.arange(places[0], places[-1], width))
        for _ in range(_BISECTIONS):
            halves = np.diff(cuts)[:, None] / 2
            z = cuts[:-1, None] + halves * (1 + _GAUSS)
            rows = np.nan_to_num(self._rows(formulas, z) * normal_density(z) * halves, posinf=0, neginf=0)
            sizes = np.abs(rows).sum((1, 2), keepdims=True)
            rough = (np.abs(rows @ _LAST_TERMS) > 1e-14 * 30**self._grade * sizes).any((0, 2))
            if not rough.any() or len(cuts) > _MOST_PANELS:
                break
            cuts = np.union1d(cuts, (cuts[:-1] + halves[:, 0])[rough])
        return z.ravel(), (halves * _GAUSS_WEIGHTS).ravel()

    def _new_panels(self, formulas: tuple[Formula, ...]) -> tuple[Taylor, Taylor]:
        """Nodes in z, and their weights times the product of the formulas."""
        edges = self._edges(formulas)
        places = np.array([edge.constant for edge in edges])
        nodes, plain = self._rule(formulas, places)
        moved, stretch = Taylor.of(self._ring, nodes), Taylor.of(self._ring, 1.0)
        for edge, hat in zip(edges, np.eye(len(edges)), strict=True):
            moved += edge.rest * np.interp(nodes, places, hat)
            stretch += edge.rest * (np.diff(hat) / np.diff(places))[np.searchsorted(places[1:-1], nodes)]
        w = self.limits.centre + self.limits.scale * (moved if moved.rest.terms else nodes)
        return moved, self._product(formulas, w, self._ring) * stretch * plain

    def over_law(self, formula: Formula) -> Taylor:
        """The mean of a formula where the margin is normal."""
        if "w" not in formula.uses:
            return self._product([formula], None, self._ring)
        z, weighted = self._panels((formula,))
        shift = Taylor.variable(self._ring, MARGIN) / self.limits.scale
        spread = Taylor.variable(self._ring, SPREAD) / self.limits.slope
        law: Taylor = normal_density((z - shift) / (1 + spread)) / (1 + spread)
        return (weighted * law).map(np.sum)

    def _on_grid(self, z: Taylor, weighted: Taylor, moves: int) -> Taylor:
        """Weights for the grid in place of those at the nodes z, for any function that is smooth on it.

        That function, which includes the density, is interpolated at the panels' nodes and moved by Taylor's formula,
        to the degree ``moves``.
        """
        count, step = len(self.grid), self.grid[1] - self.grid[0]
        below, beyond = np.divmod((z.constant - self.grid[0]) / step, 1)
        near = np.clip(below.astype(int)[:, None] + _STENCIL, 0, count - 1).ravel()
        shift, total = (z.rest - Taylor.variable(self._ring, MARGIN) / self.limits.scale) / step, Taylor(self._ring, {})

        def gathered(slopes: Array, c: Array) -> Array:
            return np.asarray(np.bincount(near, (c[:, None] * slopes).ravel(), count) * normal_density(self.grid))

        for k in range(moves + 1):
            slopes = np.vander(beyond, len(_STENCIL) - k, increasing=True) @ polynomial.polyder(_LAGRANGE, k)
            total += weighted.map(functools.partial(gathered, slopes))
            weighted = weighted * shift / (k + 1)
        return total

    def _jumps(self, formula: Formula) -> bool:
        """Whether the formula's gap across some kink fails to shrink with the distance from it."""
        places = np.array([edge.constant for edge in self._edges([formula])[1:-1]])
        near, far = (np.abs(self._rows([formula], places + h) - self._rows([formula], places - h)) for h in _BESIDE)
        return bool((near > far / 2 + _ROUNDING * np.abs(self._rows([formula], places + _BESIDE[0]))).any())

    def _slopes(self, moving: Formula, still: Formula) -> Taylor:
        """Weights for the grid, with one formula in them and the first derivatives of another, which must not jump."""
        both = (moving, still)
        nodes, plain = self._rule(both, np.array([edge.constant for edge in self._edges(both)]))
        w, ring = self.limits.centre + self.limits.scale * nodes, up_to(self._ring, 1)
        slopes = self._product([moving], Taylor.variable(ring, MARGIN) + w, ring).rest
        return self._on_grid(Taylor.of(ring, nodes), slopes * (self._rows([still], nodes)[0] * plain), 0)

    def at_nodes(self, formulas: tuple[Formula, ...], cardinals: Array) -> Taylor:
        """Weights for the nodes that have these cardinal functions, with the product of the formulas in them."""
        return self._gridded(formulas).map(cardinals.dot)
