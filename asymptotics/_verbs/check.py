"""An expansion set against quadrature and simulation of the quantity that it claims to describe."""

import contextlib
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import sympy as sp

from asymptotics._algebra import symbols
from asymptotics._algebra.named import definitions
from asymptotics._algebra.parser import parse
from asymptotics._algebra.special import logit
from asymptotics._derive.error_rate import ErrorRateQuantity
from asymptotics._derive.parametric import ParametricQuantity
from asymptotics._expansion.composed import Composed
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.subject import Subject
from asymptotics._expansion.text import settings_text
from asymptotics._models.statistic import Statistic
from asymptotics._verbs import witness
from asymptotics._verbs.derive import bias
from asymptotics._verbs.experiments import experiment
from asymptotics._verbs.progress import reporter
from asymptotics._verbs.remainders import Ladder
from asymptotics._verbs.settings import Settings, choice, whole_number
from asymptotics._verbs.table import table
from numeric.blas import one_blas_thread
from numeric.errors import InputError, UnsupportedError
from numeric.experiment import Quantity
from numeric.precision import in_turn
from numeric.recovery import Comparison, Verdict, coefficient_verdict, compare, worst
from numeric.results import Progress, Recovery

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONG_FORMULA, _REPLICATES_IF_LONG = 40, 50_000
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
            "rows": [asdict(row) for row in self.rows],
            "ladders": {
                recovery.method: [{"n": n, **asdict(estimate)} for n, estimate in recovery.ladder]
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
        rows = [
            [f"c{r.order}", r.method, f"{r.claimed:.10g}", f"{r.recovered:.10g}", f"{r.resolution:.2g}", r.verdict]
            for r in self.rows
        ]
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
        unsettled = [f"c{k}" for k, verdict in enumerate(self.verdicts) if verdict == self.verdict != "pass"]
        return "\n".join([*lines, f"verdict: {self.verdict}" + (f" ({', '.join(unsettled)})" if unsettled else "")])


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
) -> Check:
    """Recover each coefficient from a ladder of sample sizes, and compare it with the formula.

    Parameters
    ----------
    expansion
        An `Expansion`; or an estimator, whose bias is then derived with the keywords of `bias`.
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
    if not isinstance(expansion, Expansion):
        own = ("order",) if isinstance(expansion, Statistic) else (*Settings.__annotations__, "order", "target", "on")
        keywords = {key: values.pop(key) for key in own if key in values}
        expansion = bias(expansion, **keywords)
    values = symbols.by_name(values)
    if "seed" in values:
        raise InputError("The seed is called rng in Python; give rng=... instead.")
    subject = _as_one(expansion.subject)
    if not isinstance(subject, ErrorRateQuantity | ParametricQuantity):
        raise UnsupportedError(
            "This expansion has no definition to check it against; check its parts, which must share their settings."
        )
    if isinstance(subject, ParametricQuantity) and not subject.statistic.has_law:
        raise UnsupportedError(f"{subject.statistic.name} has no law to draw samples from; name a distribution for it.")
    extra = {}
    if isinstance(subject, ErrorRateQuantity):
        usual = dict(zip(("p", "delta"), subject.model.usual_point, strict=True)) | {"ratio": 0.25}
        values = {symbol.name: usual[symbol.name] for symbol in expansion.parameters if symbol.name in usual} | values
        extra["L"] = logit(subject.conventions.prior)
    point, method = expansion.point(values), choice("method", method, METHODS)
    expansion = _with_claims(expansion, claim or {}, extra)
    claimed = expansion.coefficients(**values)
    stream, seed = witness.generator(rng)
    with reporter(progress, "checking") as report:
        how = {
            "rng": stream,
            "replicates": None if replicates is None else whole_number("replicates", replicates, 1),
            "workers": None if workers is None else whole_number("workers", workers, 1),
            "progress": report,
        }
        if isinstance(subject, ErrorRateQuantity):
            recoveries, scale = _error_rate(subject, point, claimed, method, how)
        else:
            recoveries, scale = _own(subject, point, claimed, method, how)
    rows = sorted((row for found in recoveries for row in compare(claimed, found, scale)), key=lambda row: row.order)
    stated = values | ({} if method == "quadrature" else seed) | expansion.conventions
    return Check(expansion=expansion, rows=tuple(rows), recoveries=tuple(recoveries), conventions=stated)


def _as_one(subject: Subject | None) -> Subject | None:
    """A sum of means under the same settings is the mean of a sum."""
    if not isinstance(subject, Composed) or subject.constant != 0:
        return subject
    first, terms = subject.parts[0].subject, []
    for part in subject.parts:
        one = part.subject
        if not (isinstance(first, ErrorRateQuantity) and isinstance(one, ErrorRateQuantity) and part.weight.is_Integer):
            return None
        if (one.statistic, one.model, one.conventions, part.size) != (
            "mean",
            first.model,
            first.conventions,
            symbols.n,
        ):
            return None
        if part.fixed:
            return None
        terms += [replace(term, weight=term.weight * int(part.weight)) for term in one.terms]
    return replace(first, name=subject.title, terms=tuple(terms))  # type: ignore[type-var]


def _error_rate(
    subject: ErrorRateQuantity, point: Mapping[sp.Symbol, Any], claimed: list[float], method: str, how: dict[str, Any]
) -> tuple[list[Recovery], float]:
    """What each method recovers, and the yardstick for a claim that is all zeros."""
    if subject.in_sizes:
        if method == "simulation":
            raise UnsupportedError("The proportional regime is checked by quadrature only; drop method='simulation'.")
        where = witness.setting(subject.model, subject.conventions, {**point, symbols.p: 1})
        rates, quantity = witness.quantity(subject, point, where)
        rates = replace(rates, ratio=Fraction(point[symbols.ratio].p, point[symbols.ratio].q))
        return [rates.by_quadrature(quantity, len(claimed) - 1, progress=how["progress"])], 1.0
    subject.require_verb("exact" if method == "quadrature" else "simulate")
    where, recoveries = witness.setting(subject.model, subject.conventions, point), []
    if method != "simulation" and subject.is_integrable:
        with contextlib.suppress(*([UnsupportedError] if method == "both" else [])):  # some clips defeat quadrature
            rates, quantity = witness.quantity(subject, point, where, for_quadrature=True)
            recoveries.append(rates.by_quadrature(quantity, len(claimed) - 1, progress=how["progress"]))
    rates, quantity = witness.quantity(subject, point, where)
    if how["replicates"] is None and len(definitions(e.formula for e in subject.estimators)) > _LONG_FORMULA:
        how = how | {"replicates": _REPLICATES_IF_LONG}  # the cost model does not know how dear such a formula is
    if method != "quadrature":
        recoveries.append(rates.by_simulation(quantity, claimed, **how))
    return recoveries, 0.0 if any(claimed) else rates.scale(quantity)


def _own(
    subject: ParametricQuantity, point: Mapping[sp.Symbol, Any], claimed: list[float], method: str, how: dict[str, Any]
) -> tuple[list[Recovery], float]:
    if method == "quadrature":
        raise UnsupportedError(f"{subject.title} is checked by simulation only; drop method='quadrature'.")
    trial = experiment(subject.statistic, point)
    name, kind = subject.statistic.name, subject.kind
    limits = ((-1.0, name),) if kind in ("bias", "mse") else ()
    quantity = Quantity((((1.0, name),),) * (1 + (kind == "variance")), limits, squared=kind == "mse")
    return [trial.by_simulation(quantity, claimed, **how)], trial.scale(quantity)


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
