"""The exact form of the holdout estimate's variance."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

import sympy as sp

from asymptotics._algebra.coefficients import scaled, total
from asymptotics._algebra.tidy import tidied
from asymptotics._expansion.composed import Bare
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.text import text
from asymptotics._families.classification.conventions import own
from asymptotics._families.classification.settings import resolve_settings
from asymptotics._families.classification.splits import Splits
from asymptotics._problem.arguments import require_free
from asymptotics._settings import Settings
from asymptotics._verbs.derive import variance
from numeric.errors import UnsupportedError
from numeric.precision import in_turn

_TEST_SIZES = {1: sp.Symbol("m1", positive=True), 2: sp.Symbol("m2", positive=True)}


@dataclass(frozen=True, repr=False)
class HoldoutVariance:
    """The variance of the error counted on m1 and m2 test points, for a rule fitted on n other points.

    Attributes
    ----------
    exact
        Its form at every n, in the means ``E1``, ``E2`` and variances ``V1``, ``V2`` of the classes' conditional
        errors, and the variance ``V`` of the actual error.
    test_set, design_set
        Its two parts, as expansions in 1/n.
    """

    exact: sp.Expr
    test_set: Expansion
    design_set: Expansion

    @property
    def total(self) -> Expansion:
        """The sum of the two parts, as an expansion in 1/n."""
        return self.test_set + self.design_set

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        return {"exact": text(self.exact), "test_set": self.test_set.to_dict(), "design_set": self.design_set.to_dict()}

    def __repr__(self) -> str:
        return (
            f"variance(holdout) = {text(self.exact)}\n\n"
            "Ei and Vi are the mean and variance of the rule's error on class i, and mi is that class's test size.\n"
            f"The terms in mi are the test set's part:\n\n{self.test_set}\n\n"
            f"V is the design set's part:\n\n{self.design_set}"
        )


@in_turn()
def holdout_variance(*, order: int | None = None, **settings: Unpack[Settings]) -> HoldoutVariance:
    """Derive the holdout estimate's variance as a test-set part plus a design-set part, with symbolic test sizes.

    Here n is the size of the design set, whose class sizes are fixed. For a share of one sample of size n, use
    ``variance("holdout", test=...)``. The parameters are those of `mean`; the prior may be a symbol.

    Returns
    -------
    HoldoutVariance
        ``exact`` is the form of the variance at every n. ``test_set`` and ``design_set`` are its two parts as
        expansions, and ``total`` is their sum.
    """
    fixed: Any = {"sampling": "separate"} | {key: value for key, value in settings.items() if value is not None}
    model, conventions = resolve_settings(fixed)
    if conventions.mixed:
        raise UnsupportedError("The exact form is for fixed class sizes; use sampling='separate'.")
    design = variance("actual", order=order, **fixed)
    require_free(design.parameters, ["m1", "m2", "E1", "E2", "V1", "V2", "V"])
    exact = sp.Symbol("V", positive=True)
    count = min(design.order, model.max_variance_order([], replace(conventions, population=1)))
    parts = []
    for i in conventions.classes:
        mean, spread = sp.symbols(f"E{i} V{i}", positive=True)
        weight = 1 if conventions.population else own(i, conventions.prior)
        exact += weight**2 / _TEST_SIZES[i] * (mean * (1 - mean) - spread)
        parts.append(scaled([tidied(c) for c in Splits(model, conventions).test_set(i, count)], 1 / _TEST_SIZES[i]))
    sizes = tuple(_TEST_SIZES[i] for i in conventions.classes)
    parameters = (*design.parameters, *sizes)
    subject = Bare(parameters, "the test set's part", design.subject)
    test_set = Expansion(tuple(total(count, *parts)), parameters, subject, of_error_rate=True)
    return HoldoutVariance(exact, test_set, design)
