"""The shortcuts of the text printer give what SymPy's own printer does."""

import random

import sympy as sp
from sympy.printing.str import StrPrinter

from asymptotics._expansion.terms import Label, ordered_terms
from asymptotics._expansion.text import text


class Plain(StrPrinter):
    def _as_ordered_terms(self, expr, order=None):
        return ordered_terms(expr, inner=self._print_level > 1)


def test_random_sums_of_products_print_as_in_sympy():
    rng, atoms = random.Random(0), [*sp.symbols("p delta a L"), Label("t_2"), Label("t_10"), sp.pi]

    def total(depth):
        def term():
            powers = [x ** rng.choice([1, 1, 1, 2, 3, -1]) for x in rng.sample(atoms, rng.randrange(4))]
            sums = [total(depth - 1) for _ in range(rng.choice([0, 1, 1, 2]) if depth else 0)]
            return sp.Mul(sp.Rational(rng.choice([-3, -1, 1, 2]), rng.choice([1, 1, 5])), *powers, *sums)

        return sp.Add(*(term() for _ in range(rng.randrange(1, 4))))

    for x in (total(1) for _ in range(100)):
        assert text(x) == Plain().doprint(x).replace("**", "^")
