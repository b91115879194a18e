"""A second way to compute a formula, for the points at which doubles do not give six digits.

It repeats the algebra and the special functions in wide numbers. Integrals stay as doubles gave them. Their errors are
not carried along, which would ignore that they cancel as the terms do; the formula is instead run three more times,
with each integral moved by about its error.
"""

import random
from collections.abc import Mapping, Sequence

import sympy as sp

from asymptotics._algebra import wide_functions
from asymptotics._algebra.program import Assignment, Program, needed
from asymptotics._algebra.rounding import TOLERANCE
from asymptotics._algebra.source import Writer
from asymptotics._algebra.special import Phi, phi

_NAMES = {Phi: "pnorm", phi: "dnorm", sp.pi: "pi"}
_CONSTANTS = {sp.E: "wide_exp(wide(1))", sp.EulerGamma: "wide_hurwitz(wide(1), 1)"}
_TRIALS = 3
_UNDERFLOW = "wide(1e-300)*1e-50"


class _WideWriter(Writer):
    """``lines`` collects the statements. A long sum takes one for each term, as R cannot read deep brackets."""

    def __init__(self, program: Program) -> None:
        super().__init__("wide", {}, program.aliases)
        self.lines: list[str] = []

    def temporary(self, symbol: sp.Symbol) -> str:
        return f"x{len(self.names)}"

    def expression(self, x: sp.Expr) -> str:
        if x.is_Add and len(x.args) > 2:
            total = self.expression(sp.Dummy())
            for place, term in enumerate(x.args):
                so_far = f"{total} + " if place else ""
                self.lines.append(f"{total} = {so_far}{self.expression(term)}".replace("+ -", "- "))
            return total
        if isinstance(x, sp.polygamma | sp.zeta) and x.args[0].is_Integer:
            order, at = x.args[0], self.expression([*x.args, sp.S.One][1])
            return f"wide_hurwitz({at}, {order})" if isinstance(x, sp.zeta) else f"wide_polygamma({order}, {at})"
        if x.is_Pow and not (x.exp.is_Rational and x.exp < 0):
            if x.exp.is_Integer:
                return f"wide_raised({self.expression(x.base)}, {x.exp})"
            return f"wide_pow({self.listing(x.args)})"
        return super().expression(x)

    def _spelled(self, key: object, *args: str) -> str:
        """A function that has no wide form, such as zeta of a fraction, is NaN."""
        name = f"wide_{_NAMES.get(key) or getattr(key, '__name__', '').lower()}"
        if hasattr(wide_functions, name) and key is not sp.polygamma:
            return f"{name}({', '.join(args)})"
        return _CONSTANTS.get(key) or f"({' + '.join(['wide_nan()', *args])})"

    def _number(self, x: sp.Expr) -> str:
        x = sp.Rational(x)
        return f"wide({x.p})" if x.is_Integer else f"(wide({x.p})/{x.q})"


def careful(program: Program, errors: Mapping[sp.Symbol, sp.Symbol], stem: str) -> tuple[str, Sequence[sp.Symbol]]:
    """Python source that defines ``{stem}careful``, and what it takes: arguments, integrals, and their ``errors``."""
    writer = _WideWriter(program)
    steps = needed([step for step in program.steps if isinstance(step, Assignment)], program.outputs, program.aliases)
    for step in steps:
        writer.lines.append(f"{writer.expression(step.target)} = {writer.expression(step.value)}")
    writer.lines.append(f"return {writer.expression(program.outputs[0])}")
    arguments, integrals = ([x for x in group if x in writer.names] for group in (program.arguments, errors))
    inputs = [*arguments, *integrals, *(errors[x] for x in integrals)]

    def formula(moves: Mapping[sp.Symbol, str]) -> str:
        args = (f"wide({writer.expression(x)}){moves.get(x, '')}" for x in (*arguments, *integrals))
        return f"{stem}formula({', '.join(args)})"

    noise, checks = random.Random(0), [f"value = {formula({})}", "error = wide_error(value)"]
    for _ in range(_TRIALS if integrals else 0):
        factors = {x: f"{noise.choice('+-')} {noise.uniform(1, 3):.2f}" for x in integrals}
        moves = {x: f" {factors[x]}*{writer.expression(errors[x])}" for x in integrals}
        checks.append(f"error = error + wide_abs({formula(moves)} - value)")
    checks += [f"if error < {TOLERANCE}*wide_abs(value):", "    return wide_double(value)"]
    # A zero is known by being nothing beside the value at a point near by. With integrals, only an exact one is.
    near = formula({x: f"*{1 + noise.uniform(1, 2) / 1000:.6f}" for x in arguments})
    if integrals:
        checks += [f"if error + wide_abs(value) < {_UNDERFLOW}:"]
    else:
        checks += [f"near = {near}", f"if 1e20*error < wide_abs(near) - wide_error(near) + {_UNDERFLOW}:"]
    checks += ["    return 0.0", "return wide_double(wide_nan())"]
    wides = ", ".join(f"{writer.expression(x)}: Wide" for x in (*arguments, *integrals))
    doubles = ", ".join(f"{writer.expression(x)}: float" for x in inputs)
    first = [f"def {stem}formula({wides}) -> Wide:", '"""The formula again, in wide numbers."""', *writer.lines]
    second = [f"def {stem}careful({doubles}) -> float:", '"""Its value to six digits, or zero, or NaN."""', *checks]
    return "\n\n\n".join("\n    ".join(lines) for lines in (first, second)), inputs
