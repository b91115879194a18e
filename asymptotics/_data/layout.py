"""How a table of estimates reads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from asymptotics._data.estimated import Estimated
from asymptotics._expansion.table import Display, table
from asymptotics._expansion.text import settings_text

if TYPE_CHECKING:
    from asymptotics._data.estimates import Estimates

_FEATURES_SHOWN = 20
_WORDS = {
    "b632plus": "the .632+ bootstrap",
    "leave_one_out": "each row is tested on a rule fitted without it",
    "kfold": "each fold is tested on a rule fitted without it",
    "apparent": "the rule is tested on its own rows, which flatters it",
    "posterior": "the mean fitted chance of the other class",
    "posterior_additional": "the same on the unlabelled rows",
    "posterior_corrected": "posterior, less its first-order bias",
    "plugin": "the normal error rate at the fitted distance",
}


def display(found: Estimates) -> Display:
    """The headline and what it is about, then the rows, then what is needed to read them."""
    brief = found._is_brief
    shown = _main_rows(found) if brief else list(found.values())
    rows = [["estimator", "estimate", "error", *["bias"] * (not brief), ""]]
    for row in shown:
        lack = row.reason or (row.error_reason and f"no error is given: {row.error_reason}")
        remark = lack or brief * _WORDS.get(row.name, "")
        bias = [] if brief else [_figure(row.bias, "+")]
        rows.append([row.name + " *" * row.rests_on_model, _figure(row.value), _figure(row.error), *bias, remark])
    above = [_headline(found), "", *table(list(_about(found))).splitlines()]
    return Display(above=above, rows=rows, below=list(_legend(found, shown)))


def _figure(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}z.4f}"


def _main_rows(found: Estimates) -> list[Estimated]:
    """The headline, one cross-validation, and one estimate of each other kind. None needs a derivation."""
    valued = {name: row for name, row in found.rows.ready.items() if row.value is not None}
    validation = "leave_one_out" if "leave_one_out" in valued else "kfold"
    names = [found.lead.name, validation, "apparent", "posterior", "posterior_additional"]
    if not found._validation:
        names.append("plugin")
    return [valued[name] for name in dict.fromkeys(names) if name in valued] or list(found.rows.ready.values())[:1]


def _headline(found: Estimates) -> str:
    line = f"error rate: {found.lead!r}"
    if interval := found.interval:
        line += f", 95% interval {interval[0]:.4f} to {interval[1]:.4f}"
    return line + ", which rests on the mixture model, since no row has a label" * found.lead.rests_on_model


def _about(found: Estimates) -> Iterator[tuple[str, str]]:
    stated, names = found.conventions, found.features
    if found.rule:
        yield "rule", found.rule.words
    more = [f"and {len(names) - _FEATURES_SHOWN} more"] * (len(names) > _FEATURES_SHOWN)
    yield "features", ", ".join([*names[:_FEATURES_SHOWN], *more])
    if counted := found._validation:
        scheme = f"{counted.folds}-fold cross-validation" if counted.folds else "leave-one-out"
        for k, (size, error) in enumerate(zip(counted.sizes, counted.errors, strict=True), 1):
            errors = f", of which {scheme} misclassifies {round(size * error, 1):.10g} ({error:.1%})" * bool(size)
            yield f"class {k}", f"{stated[f'class {k}']}: {size} row{'s' * (size != 1)}{errors}"
    if stated["unlabelled"]:
        yield "unlabelled", f"{stated['unlabelled']} row{'s' * (stated['unlabelled'] != 1)}"
    yield "prior", stated["prior"]
    if population := found._origin.problem.conventions.population:
        yield "errors of", f"{stated[f'class {population}']} alone"


def _legend(found: Estimates, shown: list[Estimated]) -> Iterator[str]:
    yield "error is an estimate's typical distance from this rule's error rate on new data, bias included"
    if any(row.rests_on_model for row in shown):
        by_model = found._theory is not None
        yield "* rests on " + ("the classes being normal, with one covariance" if by_model else "the model being true")
    if not found._is_brief and any(row.bias is not None for row in shown):
        yield (
            f"bias is that under the model at a distance of {found.corrected_distance:.4f}, "
            f"which is the fitted D = {found.distance:.4f} without its optimism"
        )
    yield from found.notes
    if found._is_brief:
        yield "For every estimator, its bias and the conventions, use --all, or .all_rows() in Python."
    else:
        yield f"with {settings_text(found.conventions)}"
