"""The parts of a table of estimates, in words that a newcomer can read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from asymptotics._data.estimated import Estimated
from numeric.observed.actual import Validation

ERROR = "error is an estimate's typical distance from this rule's error rate on new data, bias included"
REFUTED = "; the cross-validation contradicts that, and so gives these rows their errors too"
MORE = "For every estimator, its bias and the conventions, use --all, or .all_rows() in Python."
_FEATURES_SHOWN = 20
_WORDS = {
    "b632plus": "the .632+ bootstrap",
    "leave_one_out": "each row is tested on a rule fitted without it",
    "kfold": "each fold is tested on a rule fitted without it",
    "apparent": "the rule is tested on its own rows, which flatters it",
    "posterior": "the mean fitted chance of the less likely class",
    "posterior_additional": "the same on the unlabelled rows",
    "posterior_corrected": "posterior, less its first-order bias",
    "plugin": "the normal error rate at the fitted distance",
}


def first_line(lead: Estimated, interval: tuple[float, float] | None) -> str:
    """The headline with its interval, or the reason that there is none."""
    line = f"error rate: {lead!r}"
    if interval:
        line += f", 95% interval {interval[0]:.4f} to {interval[1]:.4f}"
    return line + ", which rests on the mixture model, since no row has a label" * lead.rests_on_model


def about_the_data(
    features: Sequence[str], counted: Validation | None, conventions: Mapping[str, Any]
) -> Iterator[tuple[str, str]]:
    """Captions and their texts: the features, each class with its errors, and the prior."""
    more = [f"and {len(features) - _FEATURES_SHOWN} more"] * (len(features) > _FEATURES_SHOWN)
    yield "features", ", ".join([*features[:_FEATURES_SHOWN], *more])
    if counted:
        scheme = f"{counted.folds}-fold cross-validation" if counted.folds else "leave-one-out"
        for k, (size, error) in enumerate(zip(counted.sizes, counted.errors, strict=True), 1):
            errors = f", of which {scheme} misclassifies {round(size * error, 1):.10g} ({error:.1%})" * bool(size)
            yield f"class {k}", f"{conventions[f'class {k}']}: {_rows(size)}{errors}"
    if conventions["unlabelled"]:
        yield "unlabelled", _rows(conventions["unlabelled"])
    yield "prior", conventions["prior"]
    if (only := f"class {conventions.get('population')}") in conventions:
        yield "errors of", f"{conventions[only]} alone"


def main_rows(rows: Mapping[str, Estimated], lead: Estimated) -> list[Estimated]:
    """The headline, one cross-validation, and one estimate of each other kind, as far as they have values."""
    valued = {name: row for name, row in rows.items() if row.value is not None}
    validation = "leave_one_out" if "leave_one_out" in valued else "kfold"
    names = [lead.name, validation, "apparent", "posterior", "posterior_additional"]
    names += ["plugin"] * ("apparent" not in valued)
    return [valued[name] for name in dict.fromkeys(names) if name in valued] or list(rows.values())[:1]


def cells(rows: Sequence[Estimated], *, brief: bool) -> list[list[str]]:
    """The header and the rows. A brief table says what each estimator is, and a full one gives its bias."""
    found = [["estimator", "estimate", "error", *["bias"] * (not brief), ""]]
    for row in rows:
        lack = row.reason or (row.error_reason and f"no error is given: {row.error_reason}")
        figures = [_figure(row.value), _figure(row.error), *([] if brief else [_figure(row.bias, "+")])]
        found.append([row.name + " *" * row.rests_on_model, *figures, lack or brief * _WORDS.get(row.name, "")])
    return found


def _rows(count: int) -> str:
    return f"{count} row{'s' * (count != 1)}"


def _figure(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}z.4f}"
