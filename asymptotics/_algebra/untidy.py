"""A ratio as a SymPy expression, written fast. It is for the parts of a formula that is too long to be read anyway."""

import functools

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.named import unsorted, unsorted_product
from asymptotics._algebra.polynomials import Term, sparse_terms
from asymptotics._algebra.tidy import tidy


class Untidy:
    """Writes numerators by their special functions, with nothing factored or put in order. Equal parts are shared."""

    def __init__(self, field: Field) -> None:
        self._field = field
        self._term = functools.cache(self._product)
        self._sum = functools.cache(lambda terms: unsorted(sp.Add, list(map(self._term, terms))))
        self._divisors: dict[str, sp.Expr] = {}

    def __call__(self, x: Ratio) -> sp.Expr:
        above, below = x.text
        groups: dict[tuple[tuple[int, int], ...], list[Term]] = {}
        for c, powers in sparse_terms(above):
            plain, special = sp.sift(powers, lambda power: self._field.atoms[power[0]].is_Symbol, binary=True)
            groups.setdefault(tuple(special), []).append((c, tuple(plain)))
        terms = [
            unsorted_product([self._sum(tuple(terms)), self._term(("1", special))]) for special, terms in groups.items()
        ]
        if below not in self._divisors:
            self._divisors[below] = tidy(1 / x.denominator)
        return unsorted_product([self._divisors[below], unsorted(sp.Add, terms)])

    def _product(self, term: Term) -> sp.Expr:
        return unsorted_product([sp.Rational(term[0]), *(self._field.atoms[index] ** k for index, k in term[1])])
