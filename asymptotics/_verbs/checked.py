"""What `check` returns: the comparisons, their verdicts, and the reason for an inconclusive one."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.several import ByName
from asymptotics._expansion.table import Display, Record, Tabular
from asymptotics._expansion.text import coefficient_names, settings_text
from asymptotics._verbs.remainders import Ladder
from numeric.recovery import Comparison, Verdict, coefficient_verdict, worst
from numeric.results import Recovery, for_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A resolution coarser than this share of a coefficient is not offered as a tolerance.
_WIDEST_TOLERANCE = 0.5
HEADER = ("", "method", "claimed", "recovered", "resolution", "verdict")


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(Tabular):
    """The outcome of `check`: a `verdict`, and the comparisons behind it. It prints as a table.

    Attributes
    ----------
    expansion
        What was checked, with any claims in place of the derived coefficients.
    rows
        For each coefficient and method: ``order``, ``method``, ``claimed``, ``recovered``, ``resolution`` (the smallest
        error that the method would have seen), ``needed`` (the resolution that a pass needs) and ``verdict``. What a
        method did not recover is NaN, with an infinite resolution.
    recoveries
        Each method's ladder of sample sizes and its values there, and the ``reason`` for anything not recovered.
    tolerance
        The resolution that a pass needs, as a share of the coefficient's size.
    """

    expansion: Expansion
    rows: tuple[Comparison, ...]
    recoveries: tuple[Recovery, ...]
    conventions: Mapping[str, Any]
    tolerance: float

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """The verdict on each coefficient, from c0 on. The sharpest method decides, unless another fails it."""
        orders = range(self.expansion.order + 1)
        return tuple(coefficient_verdict([row for row in self.rows if row.order == k]) for k in orders)

    @property
    def verdict(self) -> Verdict:
        """The worst of the `verdicts`: "fail" if any fails, else "inconclusive" if any is, else "pass"."""
        return worst(self.verdicts)

    @property
    def reason(self) -> str | None:
        """Why some coefficient is inconclusive, and what to try. It is None if every one has passed or failed."""
        return "\n".join(self._remarks()) if "inconclusive" in self.verdicts else None

    def _remarks(self) -> list[str]:
        """A line for each method that did not recover something, and two on what was recovered too coarsely."""
        lines = [f"{found.method}: {found.reason}" for found in self.recoveries if found.reason]
        orders = [k for k, verdict in enumerate(self.verdicts) if verdict == "inconclusive"]
        rows = [min((row for row in self.rows if row.order == k), key=lambda row: row.resolution) for k in orders]
        shares = {row: self.tolerance * row.resolution / row.needed for row in rows if math.isfinite(row.resolution)}
        if not shares:
            return lines
        lines += [
            found.hindrance
            for found in self.recoveries
            if found.hindrance and any(r.method == found.method for r in shares)
        ]
        names, worst_share = self._names, max(shares.values())
        reached = " and ".join(
            f"{names[row.order]} to {_percent(share)}" if share < 1 else f"nothing of {names[row.order]}"
            for row, share in shares.items()
        )
        drawn = sum(found.replicates for found in self.recoveries)
        ways = [f"give more replicates than these {drawn:,}"] * any(row.method == "simulation" for row in shares)
        ways += ["lower the order"] * any(row.claimed for row in self.rows if 0 < row.order < min(orders))
        ways.append("move to a point where the series sets in sooner")
        ways += wider_tolerance(worst_share)
        way_on = ", or ".join(filter(None, [", ".join(ways[:-1]), ways[-1]])).capitalize()
        return [*lines, f"A pass needs {_percent(self.tolerance)}, and the check resolved {reached}.", f"{way_on}."]

    @property
    def _names(self) -> list[str]:
        """The coefficients' labels, as the printed series has them."""
        return coefficient_names("c", self.expansion.order + 1, self.expansion.notation())

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        return {
            **outcome_of(self),
            "expansion": self.expansion.to_dict(),
            "rows": for_json([asdict(row) for row in self.rows]),
            "reasons": {recovery.method: recovery.reason for recovery in self.recoveries},
            "ladders": {
                recovery.method: for_json([{"n": n, **asdict(estimate)} for n, estimate in recovery.ladder])
                for recovery in self.recoveries
            },
        }

    def plot(self) -> "Figure":
        """Return a Matplotlib figure with two panels.

        The first shows the numerical values and the claimed series against n. The second shows what each order of the
        series leaves, with the slope at which that falls.
        """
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

    def __str__(self) -> str:
        return self._display(whole=True).text()

    def _records(self) -> list[Record]:
        return [record_of(row) for row in self.rows]

    def _display(self, *, whole: bool = False) -> Display:
        names, settings = self._names, self.expansion.conventions
        rows = [[names[r.order], r.method, f"{r.claimed:.10g}", *_figures(r), r.verdict] for r in self.rows]
        point = {key: value for key, value in self.conventions.items() if settings.get(key) != value}
        shown = self.expansion
        while shown.is_long and shown.order:
            shown = shown.truncate(shown.order - 1)
        lines = [str(shown) if whole else shown.printed().summary("print() or derive --whole gives it whole")]
        if shown.order < self.expansion.order:
            lines += ["", f"{names[shown.order + 1]} rests on a long list of definitions; derive --whole prints it"]
        above, lines = [*lines, "", f"checked at {settings_text(point)}"], []
        for recovery in self.recoveries:
            sizes = [n for n, _ in recovery.ladder]
            dropped = max((estimate.left_out for _, estimate in recovery.ladder), default=0)
            note = f", leaving out a share of at most {dropped:.2g}" if dropped >= 1e-12 else ""
            note += f", with {recovery.replicates:,} replicates" * bool(recovery.replicates)
            if sizes:
                lines.append(f"{recovery.method} used {len(sizes)} sizes from n={min(sizes)} to {max(sizes)}{note}")
        lines += self._remarks()
        unsettled = [names[k] for k, verdict in enumerate(self.verdicts) if verdict == self.verdict != "pass"]
        lines.append(f"verdict: {self.verdict}" + (f" ({', '.join(unsettled)})" if unsettled else ""))
        return Display(above=above, rows=[HEADER, *rows], below=lines)


def outcome_of(check: Any) -> dict[str, Any]:
    """Return the entries with which the ``to_dict`` of a `Check` or a `LawCheck` starts."""
    return {
        "verdict": check.verdict,
        "verdicts": list(check.verdicts),
        "reason": check.reason,
        "tolerance": check.tolerance,
        "conventions": dict(check.conventions),
    }


def wider_tolerance(share: float) -> list[str]:
    """Return the advice to accept the resolution that was reached, or no advice if that is too coarse to offer."""
    return [f"accept tolerance={math.floor(100 * share + 1) / 100:g}"] if share < _WIDEST_TOLERANCE else []


def record_of(row: Comparison) -> dict[str, Any]:
    """Return a comparison as a row of a data frame, with None for what the method did not recover."""
    return asdict(row) | ({} if math.isfinite(row.resolution) else {"recovered": None, "resolution": None})


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def _figures(row: Comparison) -> list[str]:
    """The recovered value and the resolution, or dashes where nothing was recovered."""
    return [f"{row.recovered:.10g}", f"{row.resolution:.2g}"] if math.isfinite(row.resolution) else ["-", "-"]


class Checks(Tabular, ByName[Check]):
    """The outcome of `check` on `Expansions`: a mapping from each name to its `Check`."""

    @property
    def verdict(self) -> Verdict:
        """The worst of the verdicts."""
        return worst(found.verdict for found in self.values())

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        return {"verdict": self.verdict, "checks": {name: found.to_dict() for name, found in self.items()}}

    def __str__(self) -> str:
        return self._display(whole=True).text()

    def _records(self) -> list[Record]:
        return [{"name": name, **record} for name, found in self.items() for record in found._records()]

    def _display(self, *, whole: bool = False) -> Display:
        parts = [found._display(whole=whole) for found in self.values()]
        return Display(parts=parts, below=[f"verdict on {', '.join(self)}: {self.verdict}"])
