"""The steps of a `Program` as Python source, for NumPy or for mpmath."""

import functools
import math
import re
from collections.abc import Iterable, Iterator

import sympy as sp

from asymptotics._algebra.design import Design
from asymptotics._algebra.named import unsorted
from asymptotics._codegen.program import Assignment, Quadrature
from asymptotics._codegen.source import Writer

_MOST_FACTORS = 16
"""The highest power that is quicker by multiplication."""


class PythonWriter(Writer):
    def steps(self, steps: Iterable[Assignment | Quadrature]) -> Iterator[str]:
        """One unindented statement for each line."""
        for step in steps:
            if isinstance(step, Assignment):
                yield f"{self.expression(step.target)} = {self.expression(step.value)}"
                continue
            yield from self._integrand("_integrand", step)
            where = f"[{self.listing(step.edges)}], whole={step.whole}" + ", bounded=True" * bool(step.errors)
            where = f"[{self.listing(step.inputs[2:])}], {self._columns(step.design) if step.design else where}"
            if step.unknowns and self.language == "mpmath":  # The search starts in doubles.
                yield "from scipy import special"
                yield from PythonWriter("numpy", self.names, self.aliases)._integrand("_rough", step)
                where += ", rough=_rough"
            routine = self.routine(step.routine)
            yield f"[{self.listing(step.targets + step.errors)}] = {routine}(_integrand, {where})"

    def _columns(self, design: Design) -> str:
        """Write a design's columns as literals: doubles, or for mpmath fractions as text."""
        if self.language == "numpy":
            return repr(design.table.doubles)
        return repr([tuple(f"{x.p}/{x.q}" for x in column) for column in zip(*design.table.rows, strict=True)])

    def _integrand(self, name: str, step: Quadrature) -> Iterator[str]:
        yield f"def {name}({self.listing(step.inputs + step.unknowns + step.columns)}):"
        yield from (f"    {line}" for line in self.steps(step.steps))
        yield f"    return [{self.listing(step.values)}]"


class QuickWriter(PythonWriter):
    """NumPy source that nobody reads, written for speed on arrays."""

    @functools.cached_property
    def _ranks(self) -> dict[sp.Expr, float]:
        """The last argument on which a quantity depends. Early ones, such as n, are seldom arrays."""
        return {symbol: place for place, (symbol, name) in enumerate(self.names.items(), 1) if name[0] != "_"}

    def _rank(self, x: sp.Expr) -> float:
        if (rank := self._ranks.get(x)) is None:
            rank = self._ranks[x] = math.inf if x.is_Symbol else max(map(self._rank, x.args), default=0)
        return rank

    def steps(self, steps: Iterable[Assignment | Quadrature]) -> Iterator[str]:
        for step in steps:
            if isinstance(step, Assignment):
                self._ranks[step.target] = self._rank(step.value)
            yield from super().steps([step])

    def expression(self, x: sp.Expr) -> str:
        if x.is_Mul and len(x.args) > 2:  # Numbers are multiplied together before they meet an array.
            last = self._rank(x)
            early, late = sp.sift(x.args, lambda factor: self._rank(factor) < last, binary=True)
            if len(early) > 1:
                return "*".join(f"({self.expression(unsorted(sp.Mul, part))})" for part in (early, late))
        if x.is_Pow and x.base.is_Symbol and x.exp.is_Integer and 2 <= x.exp <= _MOST_FACTORS:
            return f"({'*'.join([self.expression(x.base)] * int(x.exp))})"
        return super().expression(x)

    @staticmethod
    def freeing(lines: list[str]) -> list[str]:
        """The lines, with each temporary deleted after its last use, so that its memory is reused while in cache."""
        last: dict[tuple[int, str], int] = {}
        integrand = 0
        for place, line in enumerate(lines):
            integrand += line.startswith("def ")
            scope = integrand if line.startswith(("def ", " ")) else 0
            last |= {(scope, name): place for name in re.findall(r"\b_\d+\b", line)}
        freed = list(lines)
        for (_, name), place in last.items():
            if not lines[place].lstrip().startswith(("def ", "return ")):
                freed[place] += f"; del {name}"
        return freed
