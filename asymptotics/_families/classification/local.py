"""A formula near the point that its arguments tend to: its partial derivatives there, as functions of w."""

from collections.abc import Mapping, Sequence

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.named import Integral, Named
from asymptotics._algebra.piecewise import with_steps
from asymptotics._algebra.stirling import by_stirling
from asymptotics._algebra.symbols import D, n, n1, n2
from asymptotics._expansion.text import text
from numeric.errors import NoExpansionError

INVERSE_SIZE = sp.Dummy("1/n", positive=True)
SHARE = sp.Dummy("n1/n", positive=True)
OTHER_SHARE = sp.Dummy("n2/n", positive=True)


def in_shares(formula: sp.Expr) -> sp.Expr:
    """The formula with its sizes written through quantities that have finite limits.

    The power of n is drawn out of each root and logarithm of a sum, so that it cancels in sqrt(n - p)/sqrt(n).
    """

    def holds_a_size(x: sp.Expr) -> bool:
        is_root = x.is_Pow and not x.exp.is_Integer
        return bool((is_root or isinstance(x, sp.log)) and x.args[0].has(INVERSE_SIZE))

    def drawn_out(x: sp.Expr) -> sp.Expr:
        inner = sp.together(x.args[0]) if x.args[0].is_Add else x.args[0]
        return inner**x.exp if x.is_Pow else sp.expand_log(sp.log(inner), deep=False)

    scaled = formula.xreplace({n: 1 / INVERSE_SIZE, n1: SHARE / INVERSE_SIZE, n2: OTHER_SHARE / INVERSE_SIZE})
    return by_stirling(scaled, INVERSE_SIZE).replace(holds_a_size, drawn_out)


def _in_sizes(part: sp.Expr) -> str:
    """A part of what `in_shares` gave, in the user's symbols again."""
    return text(part.xreplace({INVERSE_SIZE: 1 / n, SHARE: n1 / n, OTHER_SHARE: n2 / n}))


def _spelled_out(ratio: Ratio) -> Ratio:
    """The ratio with its abbreviations multiplied out, so that a correction cancels the bias that it came from."""
    known: dict[Named, Ratio] = {}

    def convert(x: Ratio) -> Ratio:
        inner = [atom for atom in x.atoms if isinstance(atom, Named) and not isinstance(atom.definition, Integral)]
        known.update((call, convert(x.field(call.spelled_out()))) for call in inner if call not in known)
        return x.replace({call: known[call] for call in inner})

    return convert(ratio)


class LocalFormula:
    """A formula whose partial derivatives are wanted at the limits of its arguments.

    ``limits`` has the limit of each of D, L, `SHARE`, `OTHER_SHARE` and `INVERSE_SIZE`.

    ``arguments`` are those of them that the formula uses. Derivatives "in D" are taken in D², which is what models
    expand.
    """

    def __init__(self, field: Field, formula: sp.Expr, limits: Mapping[sp.Symbol, sp.Expr | Ratio]) -> None:
        self._field, self._formula, self._limits = field, formula, limits
        try:
            whole = field(with_steps(in_shares(formula), lambda x: field(x).subs(limits).expr, _in_sizes))
        except ZeroDivisionError:
            raise self._refusal() from None
        self.arguments = [symbol for symbol in reversed(list(limits)) if whole.atoms_with(symbol)]
        self._products: dict[tuple[LocalFormula, ...], LocalFormula] = {(): self}
        self._slopes: dict[tuple[int, ...], Ratio] = {}
        self._at_limit: dict[tuple[int, ...], Ratio] = {(): whole}

    def derivative(self, counts: Sequence[int]) -> Ratio:
        """The formula differentiated ``counts[i]`` times in ``arguments[i]``, with those arguments at their limits.

        Each argument is put at its limit before the next is taken up, which keeps the expressions small.
        """
        key = tuple(counts)
        if key not in self._at_limit:
            symbol = self.arguments[len(key) - 1]
            try:
                value = self._field.reduced(self._slope(key).subs({symbol: self._limits[symbol]}))
                is_value = len(key) == len(self.arguments) and not any(key[self.arguments[0] == INVERSE_SIZE :])
                self._at_limit[key] = _spelled_out(value) if is_value else value
            except ZeroDivisionError:
                raise self._refusal() from None
        return self._at_limit[key]

    def times(self, others: tuple["LocalFormula", ...]) -> "LocalFormula":
        """The product with other formulas, near the same limit."""
        if others not in self._products:
            product = sp.Mul(self._formula, *(other._formula for other in others))
            self._products[others] = LocalFormula(self._field, product, self._limits)
        return self._products[others]

    def _slope(self, counts: tuple[int, ...]) -> Ratio:
        if not counts[-1]:
            return self.derivative(counts[:-1])
        if counts not in self._slopes:
            symbol = self.arguments[len(counts) - 1]
            lower = self._slope((*counts[:-1], counts[-1] - 1))
            self._slopes[counts] = lower.diff(symbol) / (2 * D if symbol == D else 1)
        return self._slopes[counts]

    def _refusal(self) -> NoExpansionError:
        terms = sp.Add.make_args(self._formula)
        named = next((term for term in terms if len(terms) > 1 and self._is_singular(term)), self._formula)
        return NoExpansionError(
            f"{text(named)} is not smooth and finite as n grows, so it has no power series; use exact or simulate."
        )

    def _is_singular(self, term: sp.Expr) -> bool:
        try:
            local = LocalFormula(self._field, term, self._limits)
            for place in range(len(local.arguments)):
                local.derivative([3 * (i == place) for i in range(len(local.arguments))])
        except NoExpansionError:
            return True
        return False
