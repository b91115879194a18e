"""A `Program` that also computes how large its rounding error in doubles may be.

The bound of `sizes` never cancels, though errors do, so it is far too cautious for a long formula in integrals. There
it covers the integrals and what is free of them, and `_Shaker` estimates the rest.
"""

from __future__ import annotations

import functools
import random
from dataclasses import replace

import sympy as sp

from asymptotics._algebra.named import unsorted
from asymptotics._codegen.lowering import lower
from asymptotics._codegen.program import Assignment, Program, Quadrature, length, needed
from asymptotics._codegen.sizes import UNIT, Bounded, Tracker
from numeric.precision import in_turn

TOLERANCE = 5e-7
"""The relative error up to which a value is right to six digits."""
_LONGEST_BOUNDED = 500
"""The `length` of the longest formula in integrals whose error is bounded throughout."""
_JOLT = 12
"""The least move that `_Shaker` gives a quantity, in units of the last place."""


@functools.lru_cache(maxsize=64)
@in_turn()
def programs(arguments: tuple[sp.Symbol, ...], expression: sp.Expr) -> tuple[Program, Program]:
    """Lower one expression, and return its program both plain and `bounded`."""
    program = lower(arguments, [expression], centred=True)
    return program, bounded(program)


def bounded(program: Program) -> Program:
    """The same program with twice the outputs: the values, and then a bound on the error of each."""
    tracker = Tracker(program.aliases, {}, floor=1e-290)
    if any(isinstance(step, Quadrature) for step in program.steps) and length(program) > _LONGEST_BOUNDED:
        outputs = _Shaker(tracker).outputs(program)
    else:
        for step in program.steps:
            tracker.take(step)
        outputs = [tracker.named(tracker.visit(output)) for output in program.outputs]
    risk = tracker.risk()
    values = (*(x.value for x in outputs), *(x.error + risk * x.absolute for x in outputs))
    return replace(program, steps=needed([*tracker.steps, *tracker.sizes], values), outputs=values)


class _Shaker:
    """Writes the algebra on the integrals as a function of a run's number, for `runtime.shake`.

    Run 0 is the formula itself. Run k moves each input by 2 sin(ck) times its bound, for a c of its own, and each sum
    likewise by a few units in the last place. The changes of three runs add up to an estimate of the error. It falls
    short of the moves' typical effect by a factor f with a chance under 1/f^3, and the moves far exceed typical errors.
    """

    def __init__(self, tracker: Tracker) -> None:
        self.tracker, self.run, self.noise = tracker, sp.Dummy("run"), random.Random(0)
        self.steps: list[Assignment] = []
        self.inputs: dict[sp.Expr, None] = {}
        self._moved: dict[sp.Expr, sp.Expr] = {}
        self._in_integrals: dict[sp.Expr, bool] = {}
        self._jolts = [self._step("jolt", 1 + self._move(sp.Float(_JOLT * UNIT))) for _ in range(16)]
        self._floor = self._step("underflow", tracker.floor * self.run)

    def outputs(self, program: Program) -> list[Bounded]:
        early = {step.target for step in needed(program.steps, (), program.aliases) if isinstance(step, Assignment)}
        for step in program.steps:
            if isinstance(step, Quadrature):
                self._in_integrals |= dict.fromkeys(step.targets, True)
            if isinstance(step, Quadrature) or step.target in early or not self._has_integrals(step.value):
                self.tracker.take(step)
            else:
                self.steps.append(Assignment(step.target, self._shaken(step.value)))
                self._moved[step.target], self._in_integrals[step.target] = step.target, True
        return [self._output(self._shaken(output)) for output in program.outputs]

    def _output(self, value: sp.Expr) -> Bounded:
        target, values = sp.Dummy(), (value, sp.S.Zero)
        step = Quadrature(
            targets=(target,),
            errors=(sp.Dummy(),),
            inputs=(self.run, sp.Dummy("unused"), *self.inputs),
            steps=needed(self.steps, values),
            values=values,
            edges=(),
            routine="shake",
            whole=False,
        )
        self.tracker.append(step)
        return self.tracker.known[target]

    def _has_integrals(self, x: sp.Expr) -> bool:
        x = self.tracker.aliases.get(x, x)
        if x not in self._in_integrals:
            self._in_integrals[x] = any(map(self._has_integrals, x.args))
        return self._in_integrals[x]

    def _move(self, error: sp.Expr) -> sp.Expr:
        pace = round(self.noise.choice([-1, 1]) * self.noise.uniform(0.5, 2.6), 3)
        return 2 * error * sp.sin(pace * self.run, evaluate=False)

    def _step(self, name: str, value: sp.Expr) -> sp.Symbol:
        self.steps.append(Assignment(sp.Dummy(name), value))
        return self.steps[-1].target

    def _shaken(self, x: sp.Expr) -> sp.Expr:
        x = self.tracker.aliases.get(x, x)
        if x.is_Atom and not x.is_Symbol:
            return x
        if x not in self._moved:
            self._moved[x] = self._rebuilt(x) if x.is_Mul or (x.args and self._has_integrals(x)) else self._input(x)
        return self._moved[x]

    def _rebuilt(self, x: sp.Expr) -> sp.Expr:
        args = list(map(self._shaken, x.args))
        if not x.is_Add:
            return unsorted(sp.Mul, args) if x.is_Mul else x.func(*args, evaluate=False)
        jolted = unsorted(sp.Mul, [self.noise.choice(self._jolts), unsorted(sp.Add, args)])
        return unsorted(sp.Add, [jolted, self._floor])

    def _input(self, x: sp.Expr) -> sp.Symbol:
        found = self.tracker.named(self.tracker.visit(x))
        self.inputs |= {part: None for part in (found.value, found.size) if part.is_Symbol}
        return self._step("moved", found.value + self._move(replace(found, count=max(found.count, _JOLT)).error))
