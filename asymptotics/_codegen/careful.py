"""A second way to compute a formula, for the points at which doubles do not give six digits.

It repeats the algebra and the special functions in wide numbers. Integrals stay as doubles gave them. Their errors are
not carried along, which would ignore that they cancel as the terms do; the formula is instead run three more times,
with each integral moved by about its error. That estimate turns on the signs of the moves, and may be several times
too large by chance. Where it just misses, each integral is moved alone, and the changes are added in squares.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence

import sympy as sp

from asymptotics._algebra.special import Phi, log_Phi, phi
from asymptotics._codegen import wide_functions
from asymptotics._codegen.poles import removable
from asymptotics._codegen.program import Program
from asymptotics._codegen.rounding import TOLERANCE
from asymptotics._codegen.source import Writer

_NAMES = {Phi: "pnorm", phi: "dnorm", log_Phi: "log_pnorm", sp.pi: "pi"}
_CONSTANTS = {sp.E: "wide_exp(wide(1))", sp.EulerGamma: "wide_hurwitz(wide(1), 1)"}
_TRIALS = 3
_NEAR_MISS = 3
"""How many times the tolerance the trials may show before the integrals are no longer moved one at a time."""
_UNDERFLOW = "wide(1e-300)*1e-50"


def _is_rational(x: sp.Expr) -> bool:
    return bool(x.is_Add or x.is_Mul or (x.is_Pow and x.exp.is_Integer))


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]


class Table:
    """Sums, products and whole powers as the codes that `wide.wide_table` reads, and the ``leaves`` that they rest on.

    As calls, the longest formulas would take megabytes, and a C compiler half a minute. ``meaning`` gives
    what a name stands for, and any other expression as it is. ``is_leaf`` may keep a sum or a product whole.
    """

    def __init__(
        self, x: sp.Expr, meaning: Callable[[sp.Expr], sp.Expr], is_leaf: Callable[[sp.Expr], bool] = lambda _: False
    ) -> None:
        self.leaves: list[sp.Expr] = []
        self._rows: list[tuple[list[list[int]], bool]] = []
        self._meaning, self._is_leaf, self._numbers = meaning, is_leaf, dict[sp.Expr, int]()
        self._number(x)

    def _number(self, x: sp.Expr) -> int:
        """Enter an expression in the table, and return its number. Leaves count down from -1, and rows up from 1."""
        if number := self._numbers.get(x):
            return number
        if (meaning := self._meaning(x)) is not x:
            number = self._number(meaning)
        elif _is_rational(x) and not self._is_leaf(x):
            terms = [sp.Mul.make_args(term) for term in sp.Add.make_args(x)]
            if x.is_Pow:
                halves = [-x.exp] if x.exp < 0 else [x.exp // 2, x.exp - x.exp // 2]
                terms = [[x.base**half for half in halves]]
            self._rows.append(([list(map(self._number, term)) for term in terms], bool(x.is_Pow and x.exp < 0)))
            number = len(self._rows)
        else:
            self.leaves.append(x)
            number = -len(self.leaves)
        return self._numbers.setdefault(x, number)

    def codes(self) -> Iterator[int]:
        for terms, inverted in self._rows:
            for term in terms:
                *factors, last = (1 - k if k < 0 else 1 + len(self.leaves) + k for k in term)
                yield from (*factors, -last)
            yield int(inverted)


class _WideWriter(Writer):
    """Writes a formula in wide numbers. ``lines`` collects one statement for each call and for each `Table`."""

    def __init__(self, program: Program) -> None:
        super().__init__("wide", {}, program.aliases)
        self.program = program
        self.lines: list[str] = []

    def temporary(self, symbol: sp.Symbol) -> str:
        return f"x{len(self.names)}"

    def expression(self, x: sp.Expr) -> str:
        x = self.program.meaning(x)
        if x.is_Symbol or x.is_Number:
            return super().expression(x)
        if x not in self.names:
            value = self._value(x)
            self.names[x] = self.temporary(x)
            self.lines.append(f"{self.names[x]} = {value}")
        return str(self.names[x])

    def _value(self, x: sp.Expr) -> str:
        if _is_rational(x):
            table = Table(x, self.program.meaning)
            return f"wide_table({tuple(table.codes())}, [{self.listing(table.leaves)}])"
        if isinstance(x, sp.polygamma | sp.zeta) and x.args[0].is_Integer:
            order, at = x.args[0], self.expression([*x.args, sp.S.One][1])
            return f"wide_hurwitz({at}, {order})" if isinstance(x, sp.zeta) else f"wide_polygamma({order}, {at})"
        if x.is_Pow:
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
    """Write the Python source of ``{stem}careful``, and list its inputs: arguments, integrals and ``errors``."""
    writer = _WideWriter(program)
    writer.lines.append(f"return {writer.expression(program.outputs[0])}")
    arguments, integrals = ([x for x in group if x in writer.names] for group in (program.arguments, errors))
    inputs = [*arguments, *integrals, *(errors[x] for x in integrals)]

    def formula(moves: Mapping[sp.Symbol, str]) -> str:
        args = (f"wide({writer.expression(x)}){moves.get(x, '')}" for x in (*arguments, *integrals))
        return f"{stem}formula({', '.join(args)})"

    noise, checks = random.Random(0), [f"value = {formula({})}", "error = wide_error(value)"]
    for _ in range(_TRIALS if integrals else 0):
        factors = {x: f"{noise.choice('+-')} {noise.uniform(0.5, 1.5):.2f}" for x in integrals}
        moves = {x: f" {factors[x]}*{writer.expression(errors[x])}" for x in integrals}
        checks.append(f"error = error + wide_abs({formula(moves)} - value)")
    checks += (accept := [f"if error < {TOLERANCE}*wide_abs(value):", "    return wide_double(value)"])
    if integrals:
        alone = {x: f" + wide_if_zero(k - {j}, {writer.expression(errors[x])})" for j, x in enumerate(integrals)}
        each = [f"change = {formula(alone)} - value", "squares = squares + change*change"]
        apart = ["squares = wide(0)", f"for k in range({len(integrals)}):", *_indented(each)]
        apart += ["error = wide_error(value) + 2*wide_sqrt(squares + wide_error(squares)*3)", *accept]
        checks += [f"if error < {_NEAR_MISS}*{TOLERANCE}*wide_abs(value):", *_indented(apart)]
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
    functions = [first]
    if not integrals and (poles := removable(tuple(program.aliases))):
        # At a removable pole the value is the mean of those on either side. A wider pair shows the error of that.
        gap, own = _WideWriter(program), {x: writer.expression(x) for x in arguments if sp.Tuple(*poles).has(x)}
        gap.names |= own
        gap.lines.append(f"return {gap.expression(sp.Mul(*poles))}")
        held, given = (", ".join(map(form.format, own.values())) for form in ("{}: Wide", "wide({})"))
        functions.insert(0, [f"def {stem}gap({held}) -> Wide:", '"""Zero at a removable pole."""', *gap.lines])
        sides = [formula({x: f"*{1 + k * (i + 1) / 2**18}" for i, x in enumerate(arguments)}) for k in (1, -1, 2, -2)]
        beside = [f"value = ({sides[0]} + {sides[1]})/2", f"wider = ({sides[2]} + {sides[3]})/2"]
        beside += ["error = wide_error(value) + wide_error(wider) + wide_abs(wider - value)", *accept, checks[-1]]
        checks[:0] = [f"if wide_abs({stem}gap({given})) < 1e-6:", *_indented(beside)]
    second = [f"def {stem}careful({doubles}) -> float:", '"""Its value to six digits, or zero, or NaN."""', *checks]
    return "\n\n\n".join("\n    ".join(lines) for lines in (*functions, second)), inputs
