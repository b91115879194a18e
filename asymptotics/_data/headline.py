"""Which row of a table of estimates is the one to quote."""

from collections.abc import Mapping, Sequence

from asymptotics._data.estimated import Estimated
from asymptotics._families.classification.averages import Average
from numeric.observed import Assessment

# The counts that can lead, in order of preference. Where it is trusted, b632plus goes before them all.
_ORDER = ("left_out", "kfold", "b632plus", "b632", "bootstrap", "out_of_bag")
_WITHOUT_LABELS = ("posterior_corrected", "posterior")
# A resample holds 63% of the rows, so it is separable or singular far sooner than the sample is. Past this share of
# such resamples, the bootstrap is testing another kind of rule than the one that is fitted.
_MOST_AT_LIMIT = 0.05


def headline(
    rows: Sequence[Estimated], estimators: Mapping[str, Average], found: Assessment, *, labelled: bool, mixture: bool
) -> Estimated:
    """One of the rows or, where none is fit to quote, a row without a value that says why."""
    if not labelled:
        if found.doubt:
            return _none(found.doubt)
        preferred = [row for name in _WITHOUT_LABELS for row in rows if row.name == name]
        return _first_with_value([*preferred, *rows])
    kinds = {name: estimator.on for name, estimator in estimators.items() if estimator.on in _ORDER}

    def rank(row: Estimated) -> int:
        trusted = kinds[row.name] == "b632plus" and not mixture and _is_trusted(row, found)
        return -1 if trusted else _ORDER.index(kinds[row.name])

    candidates = [row for row in rows if row.name in kinds and not row.rests_on_model]
    if not candidates:
        return _none("no row is a cross-validation or a bootstrap; add leave_one_out or b632plus to the estimators")
    return _first_with_value(sorted(candidates, key=rank))


def _is_trusted(row: Estimated, found: Assessment) -> bool:
    """The bootstrap is biased for some rules at any n, as for nearest neighbours, and a cross-validation shows that."""
    at_limit, refits = found.at_limit.get(row.name, (0, 1))
    is_contradicted = found.validation and row.value is not None and not found.validation.agrees_with(row.value)
    return at_limit <= _MOST_AT_LIMIT * refits and not is_contradicted


def _first_with_value(rows: Sequence[Estimated]) -> Estimated:
    return next((row for row in rows if row.value is not None), None) or _none(f"{rows[0].name}: {rows[0].reason}")


def _none(reason: str) -> Estimated:
    return Estimated(name="no headline", reason=reason, rests_on_model=False)
