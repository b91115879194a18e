"""A study's rows as ladders of sample sizes, and where on them each order of the series can be trusted."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from asymptotics._studies.table import Place, Row
from asymptotics._verbs.remainders import MOST_LEFT_OUT, Ladder
from numeric.results import Estimate

TOLERANCE = 0.05

Trust = Literal["trusted", "off", "noisy", "partial", "missing"]


class Case(NamedTuple):
    """A point of the grid, less its sample size."""

    quantity: str
    estimator: str
    model: str | None
    point: Place

    @classmethod
    def of(cls, row: Row) -> "Case":
        point = tuple(pair for pair in row.place if pair[0] != "model")
        return cls(row.quantity, row.estimator, dict(row.place).get("model"), point)


def ladders(rows: Iterable[Row]) -> dict[Case, Ladder]:
    """The finite values of each case, in the order of the rows."""
    series: dict[Case, dict[int, dict[int, float]]] = {}
    found: dict[tuple[Case, str], dict[int, Estimate]] = defaultdict(dict)
    for row in rows:
        case = Case.of(row)
        orders = series.setdefault(case, {})
        if row.value is None or not math.isfinite(row.value):
            continue
        if row.order is not None and row.method == "series":
            orders.setdefault(row.order, {})[row.n] = row.value
        elif row.error is not None and math.isfinite(row.error):
            found[case, row.method][row.n] = Estimate(
                value=row.value,
                error=row.error,
                error_kind="standard error" if row.method == "simulation" else "estimate",
                method=row.method,
                left_out=row.left_out or 0.0,
            )
    return {
        case: Ladder(series=orders, quadrature=found[case, "quadrature"], simulation=found[case, "simulation"])
        for case, orders in series.items()
    }


def trust(series: float | None, reference: Estimate | None) -> Trust:
    """Judge a series against a reference. It is "trusted" if |series - reference| ≤ 5% of |reference| + 2 errors.

    Agreement counts only if the two errors are themselves within the 5%. A reference that leaves out many samples is
    the value of another, conditional, quantity, and settles nothing.
    """
    if series is None or reference is None:
        return "missing"
    if reference.left_out > MOST_LEFT_OUT:
        return "partial"
    allowed, noise = TOLERANCE * abs(reference.value), 2 * reference.error
    if abs(series - reference.value) > allowed + noise:
        return "off"
    return "noisy" if noise > allowed else "trusted"


def trusted_from(ladder: Ladder, order: int) -> int | None:
    """The smallest size at which the order is trusted, with no larger size at which it is off."""
    size = None
    for n, reference in reversed(ladder.reference.items()):
        verdict = trust(ladder.series.get(order, {}).get(n), reference)
        if verdict == "off":
            break
        if verdict == "trusted":
            size = n
    return size
