"""The values of the covariates at which a density is tested, since it cannot be at all of them."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import sympy as sp

from asymptotics._codegen import compiled
from asymptotics._families.likelihood import drawn
from asymptotics._families.likelihood.density import Density
from asymptotics._families.means.laws import Law
from numeric.errors import InputError

Row = dict[sp.Symbol, sp.Rational]
_TAME, _MOST_PAIRS, _GROUPS = 3, 500, 50


def _drawn(density: Density, point: Mapping[sp.Symbol, sp.Rational]) -> dict[sp.Symbol, list[sp.Rational]]:
    laws = density.covariates.laws.items()
    return {z: drawn.values(Law(law.name, tuple(x.xreplace(point) for x in law.arguments))) for z, law in laws}


def all_rows(density: Density, point: Mapping[sp.Symbol, sp.Rational], *, tame: bool = False) -> list[Row]:
    """Each distinct row of the design, joined with some values of the drawn covariates, the least special first.

    With ``tame``, each covariate is scaled to a size that suits trial values of its coefficient.
    """
    covariates, own = density.covariates, _drawn(density, point)
    fixed = sorted(dict.fromkeys(covariates.rows), key=lambda row: sum(2 * (x == 0) + (x == 1) for x in row)) or [()]
    others = list(dict.fromkeys(itertools.product(*own.values())))
    pairs = list(itertools.islice(itertools.product(fixed, others), _MOST_PAIRS + 1))
    if len(pairs) > _MOST_PAIRS:
        pairs = [(fixed[i % len(fixed)], others[i % len(others)]) for i in range(max(len(fixed), len(others)))]
    rows = [dict(zip(covariates.symbols, (*a, *b), strict=True)) for a, b in pairs]
    for z in covariates.symbols if tame else ():
        size = max(map(abs, own[z][:3] if z in own else covariates.column(z)))
        if size and not 1 / _TAME**2 < size <= _TAME and not sp.Tuple(density.lower, density.upper).has(z):
            rows = [row | {z: row[z] * 2 / size} for row in rows]
    return rows


def typical_rows(
    density: Density, point: Mapping[sp.Symbol, sp.Rational], moving: Sequence[sp.Symbol]
) -> list[list[Row]]:
    """Groups of three rows, which differ in the typical values of the drawn covariates that are ``moving``."""
    own, rows = _drawn(density, point), all_rows(density, point)
    return [[row | {z: own[z][(k + j) % 3] for j, z in enumerate(moving)} for k in range(3)] for row in rows[:_GROUPS]]


def require_defined(density: Density, formulas: Sequence[sp.Expr]) -> None:
    """Refuse a design with a row in which a logarithm or a power of its columns is not a real number."""
    covariates = density.covariates
    parts = sp.Tuple(*formulas).atoms(sp.log, sp.Pow)
    own = [*sp.ordered(x for x in parts if x.free_symbols and x.free_symbols <= set(covariates.fixed))]
    columns = [[float(x) for x in covariates.column(z)] for z in covariates.fixed] if own else []
    for part, values in zip(own, compiled.for_numpy(covariates.fixed, own)(*columns) if own else (), strict=True):
        for place in np.flatnonzero(~np.isfinite(values)):
            raise InputError(
                f"The fit needs {part}, which is not a real number in row {place + 1} of the design; "
                "drop that row, or give it a value close by."
            )


def extreme_rows(density: Density, point: Mapping[sp.Symbol, sp.Rational]) -> list[Row]:
    """The rows at which some part of the density that is free of the observation is least, greatest or not real.

    Whether the density exists, and which of its moments do, turns on such parts as a + b·z.
    """
    covariates, x = density.covariates.symbols, density.variable
    nodes = sp.preorder_traversal(sp.Tuple(density.log_density, density.lower, density.upper))
    parts = {node.as_independent(x, as_Add=node.is_Add)[0] for node in nodes if isinstance(node, sp.Expr)}
    rows = all_rows(density, point)
    columns = [np.array([row[z].p / row[z].q for row in rows]) for z in covariates]
    function = compiled.for_numpy([*covariates, *point], [*sp.ordered(x for x in parts if x.has(*covariates))])
    places = {int(pick(values)) for values in function(*columns, *point.values()) for pick in (np.argmin, np.argmax)}
    return [rows[place] for place in sorted(places)]
