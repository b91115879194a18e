"""An expansion set against quadrature and simulation of the quantity that it claims to describe."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from asymptotics._algebra.parser import parse
from asymptotics._algebra.symbols import by_name
from asymptotics._bridge.translation import generator, translated
from asymptotics._expansion.composed import Composed
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.several import Expansions
from asymptotics._expansion.subject import Point, Subject
from asymptotics._expansion.table import table
from asymptotics._expansion.text import settings_text
from asymptotics._families.classification.conventions import at
from asymptotics._problem.arguments import choice
from asymptotics._problem.estimator import home_of
from asymptotics._problem.quantity import Quantity
from asymptotics._verbs.derive import bias
from asymptotics._verbs.progress import reporter
from asymptotics._verbs.remainders import Ladder
from asymptotics._verbs.request import optional_count, resolve_all
from numeric.blas import one_blas_thread
from numeric.errors import InputError, UnsupportedError
from numeric.precision import in_turn
from numeric.recovery import Comparison, Verdict, coefficient_verdict, compare, worst
from numeric.results import Progress, Recovery, for_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = ("both", "quadrature", "simulation")


@dataclass(frozen=True, kw_only=True, repr=False)
class Check:
    """The outcome of `check`.

    Attributes
    ----------
    expansion
        What was checked, with any claims in place of the derived coefficients.
    rows
        For each coefficient and method: ``order``, ``method``, ``claimed``, ``recovered``, ``resolution`` (the smallest
        error that the method would have seen) and ``verdict``.
    recoveries
        Each method's ladder of sample sizes and its values there.
    """

    expansion: Expansion
    rows: tuple[Comparison, ...]
    recoveries: tuple[Recovery, ...]
    conventions: Mapping[str, Any]

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """The verdict on each coefficient, which is the sharpest method's, except that any failure counts."""
        orders = range(self.expansion.order + 1)
        return tuple(coefficient_verdict([row for row in self.rows if row.order == k]) for k in orders)

    @property
    def verdict(self) -> Verdict:
        """The worst of `verdicts`, in the order "pass", "inconclusive", "fail"."""
        return worst(self.verdicts)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return {
            "verdict": self.verdict,
            "verdicts": list(self.verdicts),
            "conventions": dict(self.conventions),
            "expansion": self.expansion.to_dict(),
            "rows": for_json([asdict(row) for row in self.rows]),
            "ladders": {
                recovery.method: for_json([{"n": n, **asdict(estimate)} for n, estimate in recovery.ladder])
                for recovery in self.recoveries
            },
        }

    def plot(self) -> "Figure":
        """A Matplotlib figure: the ladders against the claimed series, and each order's remainder with its slope."""
        from asymptotics._verbs import plots

        found = {
            recovery.method: {n: e for n, e in recovery.ladder if math.isfinite(e.value) and math.isfinite(e.error)}
            for recovery in self.recoveries
        }
        sizes, claimed = set().union(*found.values()), {row.order: row.claimed for row in self.rows}
        series = {k: {n: math.fsum(claimed[j] / n**j for j in range(k + 1)) for n in sizes} for k in claimed if sizes}
        ladder = Ladder(series=series, quadrature=found.get("quadrature", {}), simulation=found.get("simulation", {}))
        title = self.expansion.title
        return plots.pair(ladder, title, [f"{self.verdict}: {title}", settings_text(self.conventions)])

    def __repr__(self) -> str:
        rows = [[f"c{r.order}", r.method, f"{r.claimed:.10g}", *_figures(r), r.verdict] for r in self.rows]
        point = {key: value for key, value in self.conventions.items() if key not in self.expansion.conventions}
        shown = self.expansion
        while shown.is_long and shown.order:
            shown = shown.truncate(shown.order - 1)
        lines = [repr(shown)]
        if shown.order < self.expansion.order:
            lines += ["", f"c{shown.order + 1} rests on a long list of definitions; derive prints it in full"]
        lines += ["", f"checked at {settings_text(point)}", ""]
        lines += [table([["", "method", "claimed", "recovered", "resolution", "verdict"], *rows]), ""]
        for recovery in self.recoveries:
            sizes = [n for n, _ in recovery.ladder]
            dropped = max((estimate.left_out for _, estimate in recovery.ladder), default=0)
            note = f", leaving out a share of at most {dropped:.2g}" if dropped >= 1e-12 else ""
            if sizes:
                lines.append(f"{recovery.method} used {len(sizes)} sizes from n={min(sizes)} to {max(sizes)}{note}")
            if recovery.reason:
                lines.append(f"{recovery.method}: {recovery.reason}")
        unsettled = [f"c{k}" for k, verdict in enumerate(self.verdicts) if verdict == self.verdict != "pass"]
        return "\n".join([*lines, f"verdict: {self.verdict}" + (f" ({', '.join(unsettled)})" if unsettled else "")])


def _figures(row: Comparison) -> list[str]:
    """The recovered value and the resolution, or dashes where nothing was recovered."""
    return [f"{row.recovered:.10g}", f"{row.resolution:.2g}"] if math.isfinite(row.resolution) else ["-", "-"]


class Checks(Mapping[str, Check]):
    """The outcome of `check` on `Expansions`: a `Check` for each, by name."""

    def __init__(self, each: Mapping[str, Check]) -> None:
        self._each = dict(each)

    def __getitem__(self, name: str) -> Check:
        return self._each[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._each)

    def __len__(self) -> int:
        return len(self._each)

    @property
    def verdict(self) -> Verdict:
        """The worst of the verdicts."""
        return worst(found.verdict for found in self.values())

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return {"verdict": self.verdict, "checks": {name: found.to_dict() for name, found in self.items()}}

    def __repr__(self) -> str:
        return "\n\n".join([*map(repr, self.values()), f"verdict on {', '.join(self)}: {self.verdict}"])


@one_blas_thread()
def check(
    expansion: Any,
    *,
    claim: Mapping[int, Any] | None = None,
    method: str | None = None,
    replicates: int | None = None,
    rng: Any = None,
    workers: int | None = None,
    progress: Progress | bool = False,
    **values: Any,
) -> Any:
    """Recover each coefficient from a ladder of sample sizes, and compare it with the formula, as a `Check`.

    Parameters
    ----------
    expansion
        An `Expansion`; `Expansions`, which give `Checks`; or an estimator, whose bias is then derived with the keywords
        of `bias`.
    claim
        Formulas or numbers, by order, to test in place of the derived coefficients. They may use the names that the
        printed expansion defines, such as ``L`` and ``J_1``.
    method
        "quadrature", "simulation", or "both" (the default), which means each that applies.
    replicates
        The total over the ladder. More of them sharpen the simulation's resolution.
    **values
        The point: p, delta and any other symbol of the expansion. The default is p=3, delta=2; for the mixture model,
        whose series needs well-separated classes, p=2, delta=3.
    """
    values, method = by_name(values), choice("method", method, METHODS)
    if not isinstance(expansion, Expansion | Expansions):
        own = (*home_of(resolve_all(expansion, None)).keywords, "order", "target", "on")
        expansion = bias(expansion, **{key: values.pop(key) for key in own if key in values})
    if "seed" in values:
        raise InputError("The seed is called rng in Python; give rng=... instead.")
    if isinstance(expansion, Expansions):
        if claim:
            raise InputError(f"A claim is about one series; pick it first, as in [{next(iter(expansion))!r}].")
        how: Any = {"method": method, "replicates": replicates, "rng": rng, "workers": workers, "progress": progress}
        return Checks({name: check(each, **how, **values) for name, each in expansion.items()})
    problem, names = _first(expansion.subject).problem, [symbol.name for symbol in expansion.parameters]
    if reason := (None if problem.has_law else problem.refusal("simulate", ())):
        raise UnsupportedError(reason)
    values = {name: value for name, value in problem.usual_point.items() if name in names} | values
    quantity, point = _as_one(expansion.subject, by_name(expansion.point(values)))
    expansion = _with_claims(expansion, claim or {}, problem.shorthands)
    claimed, (stream, seed) = expansion.coefficients(**values), generator(rng)
    count, threads = optional_count("replicates", replicates), optional_count("workers", workers)
    recoveries: list[Recovery] = []
    scale = 0.0
    with reporter(progress, "checking") as report:
        for way in METHODS[1:] if method == "both" else [method]:
            try:
                posed, wanted = translated(quantity, point, "exact" if way == "quadrature" else "simulate")
                if way == "quadrature":
                    found = posed.experiment.by_quadrature(wanted, len(claimed) - 1, progress=report)
                else:
                    budget: Any = {"rng": stream, "replicates": count or posed.replicates, "workers": threads}
                    found = posed.experiment.by_simulation(wanted, claimed, progress=report, **budget)
            except UnsupportedError:
                if method != "both" or (way == METHODS[-1] and not recoveries):
                    raise
                continue
            recoveries.append(found)
            scale = 0.0 if any(claimed) else posed.experiment.scale(wanted)
    rows = sorted((row for found in recoveries for row in compare(claimed, found, scale)), key=lambda row: row.order)
    stated = values | ({} if method == "quadrature" else seed) | expansion.conventions
    return Check(expansion=expansion, rows=tuple(rows), recoveries=tuple(recoveries), conventions=stated)


_UNDEFINED = "This expansion has no definition to check it against; check its parts, which must share their settings."


def _first(subject: Subject | None) -> Quantity:
    if isinstance(subject, Composed):
        return _first(subject.parts[0].subject)
    if not isinstance(subject, Quantity):
        raise UnsupportedError(_UNDEFINED)
    return subject


@in_turn()
def _as_one(subject: Subject | None, point: Point) -> tuple[Quantity, Point]:
    """The quantity and its point. A sum of means on one sample is the mean of a sum."""
    if not isinstance(subject, Composed):
        return _first(subject), point
    function, centre, first = at(subject.constant, point), sp.S.Zero, _first(subject)
    whole: dict[str, sp.Rational] = {}
    for part in subject.parts:
        one, own = _as_one(part.subject, part.point(point))
        agrees = all(whole.setdefault(name, value) == value for name, value in own.items())
        if not agrees or one.problem != first.problem or len(one.factors) > 1 or not part.size.is_Symbol:
            raise UnsupportedError(_UNDEFINED)
        function += at(part.weight, point) * one.functions[0]
        centre += at(part.weight, point) * one.centre
    return replace(first, name=subject.title, functions=(function,), centre=centre), whole


@in_turn()
def _with_claims(expansion: Expansion, claims: Mapping[int, Any], extra: Mapping[str, sp.Expr]) -> Expansion:
    if not isinstance(claims, Mapping):
        raise InputError('claim must give a formula for each order that it covers, as in claim={1: "p/delta"}.')
    fixed = dict(expansion.fixed)
    names = {name: value.xreplace(fixed) for name, value in extra.items()} | expansion.notation().meanings
    names |= {symbol.name: fixed.get(symbol, symbol) for symbol in (*fixed, *expansion.parameters)}
    terms = list(expansion.terms)
    for order, formula in claims.items():
        expansion.coefficient(order)
        terms[order] = parse(formula, names)
    return replace(expansion, terms=tuple(terms))
