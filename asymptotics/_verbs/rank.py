"""Error-rate estimators in the order of their mean squared error."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from asymptotics._catalogue import has_own_points, resolve
from asymptotics._derive.recipes import Recipe
from asymptotics._expansion.text import settings_text
from asymptotics._models.error_rates.estimator import BOOTSTRAPS
from asymptotics._verbs import listing
from asymptotics._verbs.derive import mse
from asymptotics._verbs.settings import Settings, resolve_settings, whole_number
from asymptotics._verbs.simulate import simulate
from asymptotics._verbs.table import table
from numeric.blas import one_blas_thread
from numeric.errors import AsymptoticsError

_LEAST_TO_SPLIT = 30


@dataclass(frozen=True)
class Ranked:
    """An estimator's simulated mse, with its standard error and bias, and, if it is uncorrected, its series' mse."""

    name: str
    mse: float
    error: float
    bias: float
    series: float | None


@dataclass(frozen=True, repr=False)
class Ranking:
    """The outcome of `rank`: a sequence of rows, the best first."""

    rows: tuple[Ranked, ...]
    conventions: Mapping[str, Any]

    def __iter__(self) -> Iterator[Ranked]:
        return iter(self.rows)

    def __getitem__(self, place: int) -> Ranked:
        return self.rows[place]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return asdict(self)

    def __repr__(self) -> str:
        rows = [
            [r.name, f"{r.mse:.4g} ± {r.error:.1g}", "-" if r.series is None else f"{r.series:.4g}", f"{r.bias:+.3g}"]
            for r in self.rows
        ]
        header = ["estimator", "mse, simulated", "mse, series", "bias"]
        return f"{table([header, *rows])}\n\nagainst actual, with {settings_text(self.conventions)}"


@one_blas_thread()
def rank(estimators: Sequence[Any] | None = None, *, n: int, replicates: int | None = None, **keywords: Any) -> Ranking:
    """Rank estimators by their mean squared distance from the actual error, all simulated on the same samples.

    The default is every named estimator that the model supports, but for the bootstraps, which are slow. The
    keywords are those of `simulate`.
    """
    settings: Any = {key: value for key, value in keywords.items() if key in Settings.__annotations__}
    model = resolve_settings(settings)[0].name
    if not estimators:
        left_out = {"actual", *BOOTSTRAPS, *(("holdout", "kfold") if whole_number("n", n, 1) < _LEAST_TO_SPLIT else ())}
        verbs = {entry.name: entry.verbs.get(model, entry.verbs["logistic"]) for entry in listing.estimators()}
        estimators = [name for name in verbs if "simulate" in verbs[name] and name not in left_out]
    elif isinstance(estimators, str):
        estimators = [estimators]
    run = simulate(list(estimators), n=n, replicates=replicates or (20_000 if model == "normal" else 2000), **keywords)
    point = {key: keywords[key] for key in ("p", "delta") if key in keywords}
    rows = []
    for estimator in estimators:
        found, series = run.mse(estimator), None
        with contextlib.suppress(AsymptoticsError):  # not every mse has a series, nor one that is of use at this n
            on = None if has_own_points(estimator) else keywords.get("on")
            if not isinstance(resolve(estimator), Recipe):  # those of corrected estimators take seconds each
                series = mse(estimator, on=on, **settings).evaluate(n=n, **point).value
        rows.append(Ranked(found.quantity[4:-1], found.value, found.error, run.bias(estimator).value, series))
    return Ranking(tuple(sorted(rows, key=lambda row: row.mse)), run.conventions)
