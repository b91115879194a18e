"""An Edgeworth series set against the simulated law of its estimator, and against cumulants found by quadrature."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.parser import parse
from asymptotics._algebra.symbols import by_name
from asymptotics._bridge.posed import Posed, Row
from asymptotics._bridge.translation import asked, generator, posed_at
from asymptotics._codegen import pointwise
from asymptotics._expansion.law import Edgeworth
from asymptotics._expansion.subject import Point, numbers
from asymptotics._expansion.table import Display, Record, Tabular
from asymptotics._expansion.text import settings_text, text
from asymptotics._problem.standardized import ORDERS, Standardized
from asymptotics._verbs.checked import outcome_of, record_of, wider_tolerance
from asymptotics._verbs.progress import reporter
from numeric.arrays import Array
from numeric.errors import ConvergenceError, InputError, UnsupportedError, require_count
from numeric.precision import in_turn
from numeric.recovery import MIN_LADDER_REPLICATES, Budget, Comparison, Verdict, coefficient_verdict, worst
from numeric.recovery.law import PLACES, SECONDS, TERMS, claimed_terms, from_cumulants, from_samples
from numeric.recovery.verdicts import judged
from numeric.results import Method, Progress, Recovery, for_json, unrecovered
from numeric.simulation.blocks import MAX_REPLICATES
from numeric.simulation.sampler import Sampler

_NAMES = ("1", "1/sqrt(n)", "1/n")
_LEAST_SIZE = 0.05
"""A term that is zero, or nearly so, is judged as one of this size."""
_PLAN_REPLICATES = 10**6
_Simulated = tuple[Posed, Row]
"""An experiment, and a function as a row of it."""


@dataclass(frozen=True, kw_only=True, repr=False)
class LawCheck(Tabular):
    """The outcome of `check` on an `Edgeworth` law.

    Attributes
    ----------
    rows
        For each z, the terms of P(T <= z) in 1, 1/sqrt(n) and 1/n by each method, as in `Check.rows`.
    recoveries
        For each z, what each method found. The ladder of a simulation has the simulated P(T <= z) at each n.
    claims
        The polynomials that were tested in place of the derived ones.
    """

    law: Edgeworth
    rows: Mapping[float, tuple[Comparison, ...]]
    recoveries: Mapping[float, tuple[Recovery, ...]]
    claims: Mapping[int, str]
    conventions: Mapping[str, Any]
    tolerance: float

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """The verdict on each term. At each z the sharpest method decides, except that any failure counts."""
        return tuple(
            worst(coefficient_verdict([row for row in rows if row.order == k]) for rows in self.rows.values())
            for k in range(TERMS)
        )

    @property
    def verdict(self) -> Verdict:
        """The worst of `verdicts`."""
        return worst(self.verdicts)

    @property
    def reason(self) -> str | None:
        """Why some term is inconclusive, and what to try. It is None if every one has passed or failed."""
        return "\n".join(self._remarks()) if "inconclusive" in self.verdicts else None

    def _remarks(self) -> list[str]:
        found = (x for own in self.recoveries.values() for x in own)
        lines = list(dict.fromkeys(f"{x.method}: {x.reason}" for x in found if x.reason))
        shares = (
            min(self.tolerance * row.resolution / row.needed for row in rows if row.order == k)
            for rows in self.rows.values()
            for k in range(TERMS)
        )
        if "inconclusive" in self.verdicts and math.isfinite(share := max(shares)):
            accept = "".join(f", or {advice}" for advice in wider_tolerance(share))
            lines.append(
                f"A pass needs {100 * self.tolerance:.2g}% of each term's size, and the check resolved "
                f"{100 * share:.0f}%. Give more replicates{accept}."
            )
        return lines

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        simulated = [(z, *rung) for z, own in self.recoveries.items() for x in own for rung in x.ladder]
        return {
            **outcome_of(self),
            "law": self.law.to_dict(),
            "claims": dict(self.claims),
            "rows": for_json([{"z": z, **asdict(row)} for z, rows in self.rows.items() for row in rows]),
            "simulated": for_json([{"z": z, "n": n, **asdict(estimate)} for z, n, estimate in simulated]),
        }

    def __str__(self) -> str:
        return self._display(whole=True).text()

    def _records(self) -> list[Record]:
        return [{"z": z, **record_of(row)} for z, rows in self.rows.items() for row in rows]

    def _display(self, *, whole: bool = False) -> Display:
        lines = [["term in", "method", "size", "largest gap", "resolution", "verdict"]]
        for same in zip(*self.rows.values(), strict=True):
            size, resolution = max(abs(row.claimed) for row in same), max(row.resolution for row in same)
            gap = max(abs(row.claimed - row.recovered) for row in same)
            figures = [f"{gap:.2g}", f"{resolution:.2g}"] if math.isfinite(resolution) else ["-", "-"]
            lines.append(
                [_NAMES[same[0].order], same[0].method, f"{size:.3g}", *figures, worst(r.verdict for r in same)]
            )
        point = {key: value for key, value in self.conventions.items() if self.law.conventions.get(key) != value}
        notes = [f"the term in {_NAMES[k]} is claimed to have the polynomial {x}" for k, x in self.claims.items()]
        notes += [
            f"simulation used {len(x.ladder)} sizes from n={x.ladder[0][0]} to {x.ladder[-1][0]}, "
            f"with {x.replicates:,} replicates"
            for x in next(iter(self.recoveries.values()))
            if x.ladder
        ]
        places = ", ".join(f"±{z:g}" for z in self.rows if z > 0)
        head = f"checked at {settings_text(point)}, for {self.law.variable} = {places}"
        return Display(
            above=[str(self.law) if whole else repr(self.law), "", head],
            rows=lines,
            below=[*notes, *self._remarks(), f"verdict: {self.verdict}"],
        )


def check_law(
    law: Edgeworth,
    values: dict[str, Any],
    *,
    claim: Any,
    ways: list[Method],
    tolerance: float,
    replicates: int | None,
    rng: Any,
    workers: int | None,
    progress: Progress | bool,
) -> LawCheck:
    """Run `check` on a law.

    T is built from the estimator's definition and its limit, with the sd that the law states.
    """
    subject, names = law.subject, [symbol.name for symbol in law.parameters]
    assert isinstance(subject, Standardized)
    subject.fourth.problem.require_verb("simulate", (subject.function,))
    if replicates is not None:
        require_count("replicates", replicates, MIN_LADDER_REPLICATES, MAX_REPLICATES)
    values = {name: value for name, value in subject.fourth.problem.usual_point.items() if name in names} | values
    point, (stream, seed) = by_name(law.held.point(values)), generator(rng)
    claims, claimed = _claimed(law, claim, values)
    plain, scaled = _posed(subject, point)
    found: list[list[Recovery]] = []
    with reporter(progress, "checking") as report:
        for way in ways:
            try:
                if way == "quadrature":
                    found.append(_by_quadrature(*scaled, report))
                else:
                    how: Any = {"replicates": replicates, "rng": stream, "workers": workers, "progress": report}
                    found.append(_by_simulation(plain, scaled, claimed, **how))
            except (UnsupportedError, ConvergenceError) as refusal:
                found.append([unrecovered(way, TERMS, str(refusal))] * len(PLACES))
    needed = tolerance * np.maximum(np.abs(claimed).max(axis=0), _LEAST_SIZE)
    recoveries = dict(zip(PLACES.tolist(), zip(*found, strict=True), strict=True))
    rows = {
        z: tuple(judged(k, terms[k], x, float(needed[k])) for k in range(TERMS) for x in own)
        for (z, own), terms in zip(recoveries.items(), claimed.tolist(), strict=True)
    }
    stated = values | (seed if "simulation" in ways else {}) | law.conventions | values
    return LawCheck(law=law, rows=rows, recoveries=recoveries, claims=claims, conventions=stated, tolerance=tolerance)


@in_turn()
def _claimed(law: Edgeworth, claim: Any, values: dict[str, Any]) -> tuple[dict[int, str], Array]:
    """The user's polynomials as text, and the claimed terms at each place."""
    z = law.variable
    if not isinstance(claim, Mapping) or not set(claim) <= {1, 2}:
        raise InputError(f'claim gives the first or the second polynomial of the law, as in claim={{2: "{z}^3/4"}}.')
    labels = ("".join(name) for *_, own in law.statements()[:2] for name in own)
    printed = dict(zip(labels, law.held.terms, strict=True))
    names = printed | by_name({x: x for x in (*law.parameters, z)})
    formulas, point = {k: parse(formula, names) for k, formula in claim.items()}, law.held.point(values)
    polynomials = [
        np.array([pointwise.values([formulas[k]], point | {z: sp.Rational(x)})[0] for x in PLACES])
        if k in formulas
        else derived(PLACES)
        for k, derived in enumerate(law.at(**values)[:2], 1)
    ]
    return {k: x if isinstance(x, str) else text(formulas[k]) for k, x in claim.items()}, claimed_terms(*polynomials)


@in_turn()
def _posed(subject: Standardized, point: Point) -> tuple[_Simulated, _Simulated]:
    """Pose two experiments: one for the estimator itself, and one for T/sqrt(n)."""
    problem, function = subject.fourth.problem, subject.function
    plain = posed_at(problem, {function: subject.name}, point, "simulate")
    terms, constant = own = plain.rows[function]
    limit = sum(weight * plain.experiment.limit(name).value for weight, name in terms)
    if not subject.studentized:
        sd = math.sqrt(numbers([subject.variance], subject.parameters, point)[0])
        return (plain, own), (plain, Row(tuple((weight / sd, name) for weight, name in terms), -limit / sd))
    scaled = (function - sp.Rational(limit + constant)) / sp.sqrt(subject.estimated_variance)
    posed = posed_at(problem, {scaled: f"{subject.name}, studentized"}, point, "simulate")
    return (plain, own), (posed, posed.rows[scaled])


def _by_quadrature(posed: Posed, row: Row, progress: Progress | None) -> list[Recovery]:
    each = {
        j: posed.experiment.by_quadrature(asked([row] * j, None, squared=False), k, progress=progress)
        for j, k in ORDERS.items()
    }
    if reason := next(filter(None, (x.reason for x in each.values())), None):
        raise UnsupportedError(reason)
    wanted = [(each[2], 1), *((each[j], k) for j, k in ORDERS.items())]
    return from_cumulants([x.values[k] for x, k in wanted], [x.resolutions[k] for x, k in wanted])


def _by_simulation(plain: _Simulated, scaled: _Simulated, claimed: Array, **how: Any) -> list[Recovery]:
    posed, row = scaled

    def source(n: int, replicates: int) -> Sampler:
        return posed.experiment.sampler(n, replicates=replicates, raw=False, controls=True)

    def standardized(n: int, sampler: Sampler, values: Array) -> Array:
        total = sum(weight * values[sampler.names.index(name)] for weight, name in row.terms)
        return np.asarray(math.sqrt(n) * (total + row.constant))

    budget = Budget(2, _PLAN_REPLICATES, how["rng"], how["workers"])
    plan = plain[0].experiment.plan(asked([plain[1]] * 2, None, squared=False), budget)
    return from_samples(source, standardized, plan, claimed, seconds=SECONDS, **how)
