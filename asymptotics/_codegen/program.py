"""A formula as straight-line steps, which is the form from which code in any language is written."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import sympy as sp

from asymptotics._algebra.design import Design
from asymptotics._algebra.named import Named


@dataclass(frozen=True)
class Assignment:
    target: sp.Symbol
    value: sp.Expr


@dataclass(frozen=True, kw_only=True)
class Quadrature:
    """Integrals or sums against one law, taken in one pass. The first of the ``targets`` is the law's mass.

    The integrand takes ``inputs``: a node as anchor + offset, then what it needs from outside. After its ``steps``,
    its ``values`` are the log-density and the kernels. ``edges`` are the lower end, the knots and the upper end.

    If there are ``errors``, they receive an estimate of each target's error. The ``values`` then go on with a bound on
    the rounding error of each target's terms, per unit of mass.

    The ``routine`` is the function of `runtime` that calls the integrand. With "shake" nothing is integrated: the
    anchor numbers the runs of a long formula, which is the only target. With "solve" the integrand also takes two
    ``unknowns``. Its kernels are then the two slopes of a function in them, its three curvatures, and the function.
    The targets of the slopes receive the unknowns at which the function's mean is least.

    With "average" the targets are means over the rows of a ``design``. The integrand has no use for a node, and takes
    the ``columns`` of a row after its inputs. Its steps may be passes of quadrature themselves.
    """

    targets: tuple[sp.Symbol, ...]
    inputs: tuple[sp.Symbol, ...]
    steps: tuple[Assignment | Quadrature, ...]
    values: tuple[sp.Expr, ...]
    edges: tuple[sp.Expr, ...]
    routine: Literal["integrate", "summate", "shake", "solve", "average"]
    whole: bool
    errors: tuple[sp.Symbol, ...] = ()
    unknowns: tuple[sp.Symbol, ...] = ()
    design: Design | None = None
    columns: tuple[sp.Symbol, ...] = ()


Step = TypeVar("Step", bound=Assignment | Quadrature)


@dataclass(frozen=True)
class Program:
    """Steps that compute ``outputs`` from ``arguments``. Other symbols are `sympy.Dummy` temporaries.

    A named quantity that is left in a step stands for the temporary that ``aliases`` gives for it.
    """

    arguments: tuple[sp.Symbol, ...]
    steps: tuple[Assignment | Quadrature, ...]
    outputs: tuple[sp.Expr, ...]
    aliases: dict[Named, sp.Symbol]

    @functools.cached_property
    def _values(self) -> dict[sp.Expr, sp.Expr]:
        return {step.target: step.value for step in self.steps if isinstance(step, Assignment)}

    def meaning(self, x: sp.Expr) -> sp.Expr:
        """Return what a named quantity or a temporary was assigned. Anything else is returned as it is."""
        x = self.aliases.get(x, x)
        return self.meaning(self._values[x]) if x in self._values else x

    @property
    def errors(self) -> dict[sp.Symbol, sp.Symbol]:
        """The temporary that holds the error of each integral, where that is estimated."""
        passes = (step for step in self.steps if isinstance(step, Quadrature))
        return {x: error for step in passes for x, error in zip(step.targets, step.errors, strict=False)}


def taken(steps: Sequence[Assignment | Quadrature], values: Iterable[sp.Expr]) -> set[sp.Symbol]:
    """The symbols that steps and values read, and that none of the steps assigns."""
    read, assigned = sp.Tuple(*values).free_symbols, set()
    for step in steps:
        read |= (step.value if isinstance(step, Assignment) else sp.Tuple(*step.inputs[2:], *step.edges)).free_symbols
        assigned |= {step.target} if isinstance(step, Assignment) else {*step.targets, *step.errors}
    return set(read - assigned)


def age(symbol: sp.Symbol) -> tuple[int, str]:
    """A key that sorts symbols in the same way in every run."""
    return getattr(symbol, "dummy_index", 0), symbol.name


def length(program: Program) -> int:
    """Estimate how many operations the program takes outside its integrands."""

    def operands(x: sp.Expr) -> int:
        return 1 if x in program.aliases or not x.args else sum(map(operands, x.args))

    values = (step.value for step in program.steps if isinstance(step, Assignment))
    return sum(map(operands, (*values, *program.outputs)))


def needed(
    steps: Sequence[Step], outputs: Iterable[sp.Expr], aliases: Mapping[Named, sp.Symbol] | None = None
) -> tuple[Step, ...]:
    """Drop the assignments that no output depends on."""
    wanted: set[sp.Expr] = set()

    def want(x: sp.Expr) -> None:
        x = aliases.get(x, x) if aliases else x
        if x not in wanted:
            wanted.add(x)
            for arg in x.args:
                want(arg)

    want(sp.Tuple(*outputs))
    kept = []
    for step in steps[::-1]:
        if isinstance(step, Quadrature) or step.target in wanted:
            want(step.value if isinstance(step, Assignment) else sp.Tuple(*step.inputs, *step.edges))
            kept.append(step)
    return tuple(kept[::-1])
