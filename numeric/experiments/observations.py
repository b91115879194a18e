"""The law of an observation that has covariates or may be censored, as atoms.

An atom is the vector (variable, covariates, indicator of censoring). The covariates take each row of the design, with
each node of a rule for those that are drawn. Every such *setting* has its own atoms for the variable up to the
censoring time, and one more atom for all the mass beyond it.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Array, Indices
from numeric.errors import ConvergenceError, UnsupportedError
from numeric.experiments.law import ATOMS, NEGLIGIBLE, Atoms, integer_windows, integers, lattice, require_mass
from numeric.experiments.means_laws import NamedLaw, scipy_law
from numeric.quadrature.rules import gauss_basis

_FOR_SAMPLES, _FOR_QUADRATURE = 2**17, 2**14
_FEWEST_FOR_SAMPLES, _FEWEST_FOR_QUADRATURE = 384, 176
_FEWEST_NODES, _FEWEST_EVEN_NODES, _MOST_QUADRATURE_NODES = 8, 48, 128
_MOST_SETTINGS, _MOST_ATOMS = 2**18, 2**20
_REACH = 10.0
_SAME_SURVIVAL = 1e-7
_TOO_MANY = (
    "The variable and the covariates take too many values together for simulation or quadrature; "
    "draw fewer covariates, take fewer rows, or choose less extreme values."
)


@dataclass(frozen=True, kw_only=True)
class Observations:
    """The law of an observation given its covariates, the values of those, and any censoring.

    Each function takes the covariates, first those of the design and then those that are drawn.

    Attributes
    ----------
    log_density
        It takes the variable before them.
    edges
        The two ends of the support, and then any places at which the density or the equations may jump or bend.
    design, drawn
        The rows, each of which is a stratum; and the laws of the other covariates.
    time, log_survival
        The censoring time, and the log-likelihood of a censored observation at the true values. The second is no source
        of any probability here. It is only set against the mass that is found beyond the time.
    """

    log_density: Callable[..., Array]
    edges: Callable[..., Sequence[Any]]
    discrete: bool
    design: tuple[tuple[float, ...], ...] = ((),)
    drawn: tuple[NamedLaw, ...] = ()
    time: float | None = None
    log_survival: Callable[..., Array] | None = None

    def for_samples(self, share: float = 1.0) -> Atoms:
        """The atoms to draw from. A ``share`` under 1 takes fewer values of each drawn covariate."""
        count = _FEWEST_FOR_QUADRATURE if self.drawn else max(ATOMS // len(self.design) ** 2, _FEWEST_FOR_SAMPLES)
        return self._atoms(count, int(share * self._nodes(_FOR_SAMPLES, count)), NEGLIGIBLE)

    def for_quadrature(self, grade: int) -> Atoms:
        """The atoms to integrate over. A coarser grade takes fewer of them, and less of the tails."""
        count = _FEWEST_FOR_QUADRATURE if self.drawn else max(2048 // len(self.design), _FEWEST_FOR_QUADRATURE)
        nodes, share = min(self._nodes(_FOR_QUADRATURE, count), _MOST_QUADRATURE_NODES), 1 - grade / 8
        return self._atoms(int(share * count), int(share * nodes), NEGLIGIBLE * 100**grade)

    def _nodes(self, budget: int, count: int) -> int:
        """How many values each continuous covariate can take, if there are to be about ``budget`` atoms."""
        if not (axes := sum(not hasattr(scipy_law(law), "pmf") for law in self.drawn)):
            return 0
        each = len(self._atoms(count, 1, NEGLIGIBLE).probabilities)
        return max(round(math.pow(budget / each, 1 / axes)), _FEWEST_NODES)

    def _settings(self, nodes: int, least: float) -> tuple[Array, Array, Indices]:
        """The covariates, with a column for each setting; the settings' probabilities; and their strata."""
        rules = [_rule(law, nodes, least) for law in self.drawn]
        shape = (len(self.design), *(len(x) for x, _ in rules))
        if math.prod(shape) > _MOST_SETTINGS:
            raise UnsupportedError(_TOO_MANY)
        strata, *places = np.indices(shape).reshape(len(shape), -1)
        values = np.vstack(
            [np.array(self.design).T[:, strata], *(x[i] for (x, _), i in zip(rules, places, strict=True))]
        )
        weights = math.prod((w[i] for (_, w), i in zip(rules, places, strict=True)), start=np.ones(len(strata)))
        kept = weights > least
        return values[:, kept], weights[kept] / len(self.design), strata[kept]

    def _atoms(self, count: int, nodes: int, least: float) -> Atoms:
        covariates, weights, strata = self._settings(nodes, least)
        if not self.discrete and count * len(weights) > _MOST_ATOMS:
            raise UnsupportedError(_TOO_MANY)
        with np.errstate(all="ignore"):
            x, masses, settings, is_seen = self._masses(covariates, count, least / weights)
            totals = np.bincount(settings, masses, len(weights))
            require_mass(1 + float(weights @ (totals - 1)), lost := float(weights @ np.abs(totals - 1)))
            indicator: list[Array] = []
            if self.time is not None:
                beyond = np.bincount(settings[~is_seen], masses[~is_seen], len(weights))
                self._require_survival(covariates, weights, beyond, lost)
                indicator = [np.r_[np.zeros(is_seen.sum()), np.ones(len(weights))]]
                x, masses = np.r_[x[is_seen], np.full(len(weights), self.time)], np.r_[masses[is_seen], beyond]
                settings = np.r_[settings[is_seen], np.arange(len(weights))]
            masses *= (weights / totals)[settings]
        order = np.argsort(settings, kind="stable")
        order = order[masses[order] * len(self.design) > least]
        points = np.vstack([x, covariates[:, settings], *indicator])
        is_lattice = not self.discrete and not self.drawn
        return Atoms(points, masses, is_lattice, strata[settings], self.time is not None).part(order)

    def _masses(self, covariates: Array, count: int, least: Array) -> tuple[Any, ...]:
        """Values of the variable, with their masses in their settings, those settings, and whether they are seen."""
        lower, upper, *knots, _ = np.broadcast_arrays(*self.edges(*covariates), least)
        cuts = [] if self.time is None else [np.full(len(least), self.time)]
        if self.discrete:
            ranges = [(lower, np.minimum(upper, *cuts)), (np.maximum(lower, cuts[0] + 1), upper)] if cuts else []
        else:
            inner = np.sort(np.clip(np.reshape([*knots, *cuts], (-1, len(least))), lower, upper), axis=0)
            ranges = [(a, b) for a, b in itertools.pairwise([lower, *inner, upper]) if (a < b).any()]
        pieces = []
        for a, b in ranges or [(lower, upper)]:
            x, masses, settings = self._piece(covariates, a, b, count, least)
            pieces.append((x, masses, settings, (b <= (math.inf if self.time is None else self.time))[settings]))
        return tuple(map(np.concatenate, zip(*pieces, strict=True)))

    def _piece(self, covariates: Array, a: Array, b: Array, count: int, least: Array) -> tuple[Array, Array, Indices]:
        if not self.discrete:
            x, masses = lattice(lambda x: self.log_density(x, *covariates), a, b, count)
            return x.ravel(), np.nan_to_num(masses).ravel(), np.tile(np.arange(len(a)), count)
        if not len(covariates):
            x, masses = integers(self.log_density, a.item(), b.item())
            return x, masses, np.zeros(len(x), dtype=np.intp)
        first, last = integer_windows(lambda x: self.log_density(x, *covariates), a, b, least)
        # A mass that is far from both ends of its range varies slowly, and one integer may stand for its neighbours.
        strides = np.where((a < first) & (last < b), np.maximum((last - first) // count, 1), 1)
        lengths = np.maximum((last - first) // strides + 1, 0)
        if lengths.sum() > _MOST_ATOMS:
            raise UnsupportedError(_TOO_MANY)
        settings = np.repeat(np.arange(len(a)), lengths.astype(np.intp))
        x = first[settings] + strides[settings] * (np.arange(len(settings)) - (lengths.cumsum() - lengths)[settings])
        masses = np.exp(self.log_density(x, *covariates[:, settings])) * strides[settings]
        return x, np.where(np.isfinite(masses), masses, 0.0), settings

    def _require_survival(self, covariates: Array, weights: Array, found: Any, lost: float) -> None:
        """Stop unless the derived chance of censoring is the mass that was ``found`` beyond the censoring time.

        The fits hold a survival function that was derived, so a check of them would not see a slip in it.
        """
        if self.log_survival is None:
            return
        claimed = np.nan_to_num(np.exp(self.log_survival(*covariates))) * np.ones(len(weights))
        if not weights @ np.abs(claimed - found) <= _SAME_SURVIVAL * (weights @ found) + 2 * lost + 1e-15:
            raise ConvergenceError(
                f"The derived survival function gives {weights @ claimed:.9g} as the chance of censoring, and "
                f"quadrature of the density gives {weights @ found:.9g}. Do not rely on the formulas at these values."
            )


def _rule(law: NamedLaw, nodes: int, least: float) -> tuple[Array, Array]:
    """The whole of a discrete law. A continuous one takes even steps in its normal score, or a few nodes of Gauss."""
    x, weights = law.rule(2 * _REACH / max(nodes, _FEWEST_EVEN_NODES * 4 * (nodes < _FEWEST_EVEN_NODES)), _REACH)
    if hasattr(scipy_law(law), "pmf"):
        return x[weights > least], weights[weights > least]
    return gauss_basis(x, weights, nodes)[0] if nodes < _FEWEST_EVEN_NODES else (x, weights)
