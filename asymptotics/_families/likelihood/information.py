"""The expected information of one observation: minus the mean derivative of the scores."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.tidy import tidy
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.formulas import Formulas, Statement
from asymptotics._expansion.subject import Point, Subject
from asymptotics._families.likelihood.density import Fit
from asymptotics._families.likelihood.expectations.logs import with_powers
from asymptotics._families.likelihood.problem import Likelihood
from asymptotics._families.likelihood.regression import Regression
from asymptotics._families.likelihood.sample import Sample
from asymptotics._problem.estimator import Defined, Estimator, Typed
from numeric.errors import InputError
from numeric.precision import methods_in_turn


@dataclass(frozen=True)
class _OfFit(Subject):
    problem: Likelihood

    @property
    def title(self) -> str:
        return f"information({', '.join(x.name for x in self.problem.fits[0].unknowns)})"

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return self.problem.parameters(())

    def describe(self) -> dict[str, str]:
        return self.problem.describe(())

    def positives(self) -> list[sp.Expr]:
        return self.problem.positives(())

    def require(self, point: Point, order: int) -> None:
        self.problem.require((), point, 0)


@methods_in_turn
@dataclass(frozen=True, repr=False)
class Information(Formulas):
    """The expected information of one observation, as `MLE.information` gives it.

    Two parameters' names pick an entry. `matrix` is the whole in SymPy, and `evaluate` gives its numbers at a point.

    Examples
    --------
    >>> from asymptotics import MLE
    >>> information = MLE("-(x - m)^2/(2*v) - log(2*pi*v)/2", positive="v").information()
    >>> information.names, information["v", "v"]
    (('m', 'v'), 1/(2*v**2))
    >>> information.evaluate(m=0, v=2).tolist()
    [[0.5, 0.0], [0.0, 0.125]]
    """

    fit: Fit

    @classmethod
    def of(cls, fit: Fit) -> Information:
        """The information of a maximum likelihood fit. ``held`` gets its upper triangle, row by row."""
        subject = _OfFit(Likelihood((fit,)))
        sample, size = Sample(fit), len(fit.unknowns)
        whole = Regression(sample) if fit.density.covariates.symbols else sample
        pairs = itertools.combinations_with_replacement(range(size), 2)
        slopes = (sample.means.derivative(sample.field(fit.equations[j]), fit.unknowns[k]) for j, k in pairs)
        entries = [with_powers(tidy(-whole.mean(whole.split(slope)))) for slope in slopes]
        sample.means.cross_check()
        terms = tuple(entry.xreplace(dict(fit.density.given)) for entry in entries)
        return cls(Expansion(terms, subject.parameters, subject), fit)

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters, in the order of the rows and the columns."""
        return tuple(x.name for x in self.fit.unknowns)

    @property
    def estimators(self) -> list[Estimator]:
        """The estimates of those parameters."""
        return [Defined(name=Typed(x.name), home=Likelihood((self.fit,)), expression=x) for x in self.fit.unknowns]

    def _square(self, upper: Any) -> list[list[Any]]:
        """The rows of a symmetric matrix, from its upper triangle."""
        places = range(len(self.names))
        entries = dict(zip(itertools.combinations_with_replacement(places, 2), upper, strict=True))
        return [[entries[min(j, k), max(j, k)] for k in places] for j in places]

    @property
    def matrix(self) -> sp.ImmutableMatrix:
        """The matrix in SymPy."""
        return sp.ImmutableMatrix(self._square(self.held.terms))

    def __getitem__(self, pair: Any) -> sp.Expr:
        if not (isinstance(pair, tuple) and len(pair) == 2 and all(str(x) in self.names for x in pair)):
            raise InputError(f"An entry is picked by two of the names {', '.join(self.names)}, not by {pair!r}.")
        return self.matrix[self.names.index(str(pair[0])), self.names.index(str(pair[1]))]

    def evaluate(self, /, **values: Any) -> np.ndarray:
        """The matrix at a point, in NumPy."""
        return np.array(self._square(self.held.coefficients(**values)))

    def statements(self) -> list[Statement]:
        stem, pairs = self._stem("ijgh"), itertools.combinations_with_replacement(range(1, len(self.names) + 1), 2)
        entries = {(stem, f"{j}{k}"): x for (j, k), x in zip(pairs, self.held.terms, strict=True)}
        rows = (f"[{', '.join(row)}]" for row in self._square(map("".join, entries)))
        return [(self.title, f"[{', '.join(rows)}]", entries)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"names": list(self.names)}
