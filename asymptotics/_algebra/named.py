"""Named quantities: abbreviations and one-dimensional integrals that act as SymPy functions.

A definition is not an argument of the function that it names, so SymPy never walks into it. Definitions that use one
another therefore stay a shared graph, however large their expansion would be.
"""

from __future__ import annotations

import functools
import hashlib
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import sympy as sp

from asymptotics._algebra.special import latex_call, phi
from numeric.errors import UnsupportedError


@dataclass(frozen=True, kw_only=True)
class Measure:
    """The distribution that an integral is taken against, restricted to ``lower < variable < upper``.

    Quadrature splits at the ``knots``, and finds the place and width of the mass in each piece. With ``knots=()`` they
    are read off the integrand, and the law must be whole: unless the mass that is found is one, every integral but
    that of 1 is NaN. A ``discrete`` law lives on the integers from ``lower`` to ``upper``, both included.
    ``normal`` holds the mean and variance of a normal law. ``is_part`` says that a law goes on beyond these ends.
    """

    variable: sp.Symbol
    density: sp.Expr
    lower: sp.Expr = -sp.oo
    upper: sp.Expr = sp.oo
    knots: tuple[sp.Expr, ...] = (sp.S.Zero,)
    discrete: bool = False
    normal: tuple[sp.Expr, ...] = ()
    is_part: bool = False

    @classmethod
    def gaussian(cls, variable: sp.Symbol, mean: sp.Expr, sd: sp.Expr, **limits: sp.Expr) -> Measure:
        density = phi((variable - mean) / sd) / sd
        return cls(variable=variable, density=density, knots=(sp.S.Zero, mean), normal=(mean, sd**2), **limits)

    def at(self, values: dict[sp.Expr, sp.Expr]) -> Measure:
        """The same law with ``values`` put for its symbols."""
        changed: dict[str, Any] = {}
        for field in fields(self):
            old = getattr(self, field.name)
            if isinstance(old, tuple):
                changed[field.name] = tuple(item.xreplace(values) for item in old)
            elif isinstance(old, sp.Expr):
                changed[field.name] = old.xreplace(values)
        return replace(self, **changed)


@dataclass(frozen=True, kw_only=True, eq=False)
class Definition:
    """A named function of ``parameters`` that equals ``body``. Two with the same content are the same function.

    It prints as ``stem``, or as ``stem_index``. Calling it gives a SymPy expression, which is a `Named`.

    Examples
    --------
    >>> x = sp.Symbol("x", real=True)
    >>> g = Definition(stem="g", parameters=(x,), body=x + sp.exp(x))
    >>> g(2 * x), g(2 * x).spelled_out()
    (g(2*x), 2*x + exp(2*x))
    """

    stem: str
    index: int | None = None
    parameters: tuple[sp.Symbol, ...]
    body: sp.Expr

    is_implicit: ClassVar[bool] = False
    """Whether it is known only by equations, and so cannot be spelled out."""

    @property
    def is_positive(self) -> bool:
        """Whether the quantity is known to be positive."""
        return False

    @cached_property
    def key(self) -> str:
        """A digest of the content, by which definitions are told apart."""
        return hashlib.sha256(fingerprint(self).encode()).hexdigest()

    @property
    def name(self) -> str:
        return self.stem if self.index is None else f"{self.stem}_{self.index}"

    def __call__(self, *args: sp.Expr) -> sp.Expr:
        return self.called(self.name)(*args)

    def called(self, label: str) -> Any:
        """Return the SymPy function for this definition that prints as ``label``."""
        function = _FUNCTIONS.get((self.key, label))
        if function is None:
            function = _FUNCTIONS[self.key, label] = type(label, (Named,), {"definition": self})
        return function

    def simplified(self, *args: sp.Expr) -> sp.Expr | None:
        """A simpler form at these arguments, if there is one."""
        return None

    @property
    def poles(self) -> tuple[sp.Expr, ...]:
        """Functions of the parameters at whose zeros the body reads 0/0, and stands for its limit."""
        return ()

    def derivative(self, parameter: sp.Symbol) -> sp.Expr:
        slope = self.body.diff(parameter)
        if not slope.has(sp.Add, sp.Function):  # A name would be no shorter.
            return slope
        return replace(self, stem=f"d{self.stem}", body=slope)(*self.parameters)

    def ingredients(self) -> tuple[sp.Expr, ...]:
        """The expressions in which other named quantities may stand."""
        return (self.body,)

    @cached_property
    def uses(self) -> list[Named]:
        """The named quantities that stand directly in this definition."""
        return calls(self.ingredients())


@dataclass(frozen=True, kw_only=True, eq=False)
class Positive(Definition):
    """An abbreviation that is known to be positive."""

    @property
    def is_positive(self) -> bool:
        return True

    def derivative(self, parameter: sp.Symbol) -> sp.Expr:
        return Definition(stem=self.stem, parameters=self.parameters, body=self.body).derivative(parameter)


@dataclass(frozen=True, kw_only=True, eq=False)
class Integral(Definition):
    """The integral F_k = E[body · factor^k] under ``law``, with k the ``index``. The factor is linear in the variable.

    A ``reflection`` r declares F_k(s, -L) = r (-1)^k e^L F_k(s, L) for the first two parameters (s, L).
    """

    law: Measure
    factor: sp.Expr = sp.S.One
    reflection: int = 0

    @cached_property
    def family(self) -> str:
        """A key that the integrals share which differ only in their index."""
        return replace(self, index=None).key

    @property
    def kernel(self) -> sp.Expr:
        """The function whose mean is taken: the integrand without the density."""
        return self.body * self.factor ** (self.index or 0)

    def member(self, index: int) -> Integral:
        return replace(self, index=index)

    def written_out(self, values: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
        """Return it as a SymPy ``Integral`` or ``Sum``, with ``values`` for the parameters."""
        own = self.law.variable
        values = values | {own: sp.Dummy(own.name, **{"integer" if self.law.discrete else "real": True})}
        law = self.law.at(values)
        total = sp.Sum if law.discrete else sp.Integral
        return total(self.kernel.xreplace(values) * law.density, (law.variable, law.lower, law.upper))

    def simplified(self, *args: sp.Expr) -> sp.Expr | None:
        if not self.reflection:
            return None
        sd, odds, *others = args
        sign = self.reflection * (-1) ** (self.index or 0)
        if odds == 0 and sign < 0:
            return sp.S.Zero
        if odds.could_extract_minus_sign():
            return sign * sp.exp(-odds.rewrite(sp.log)) * self(sd, -odds, *others)
        return None

    def derivative(self, parameter: sp.Symbol) -> sp.Expr:
        """Differentiate by Leibniz's rule. A normal law's score is a polynomial, so that part stays in the family."""
        law, x = self.law, self.law.variable
        logs = (
            f.exp.diff(parameter) if isinstance(f, sp.exp) else f.diff(parameter) / f
            for f in sp.Mul.make_args(law.density)
        )
        score = sp.Add(*logs)
        total = sp.S.Zero
        slope = self.body.diff(parameter)
        if law.normal and self.index is not None:
            t = sp.Dummy()
            power = self.factor**self.index
            inverse = (t - self.factor.subs(x, 0)) / self.factor.diff(x)
            polynomial = sp.Poly(sp.expand((power.diff(parameter) + power * sp.cancel(score)).subs(x, inverse)), t)
            total += sum(c * self.member(k)(*self.parameters) for (k,), c in polynomial.terms())
        else:
            slope += self.body * (score + (self.index or 0) * self.factor.diff(parameter) / self.factor)
        if slope != 0:
            total += replace(self, stem=f"d{self.stem}", body=slope, reflection=0)(*self.parameters)
        for sign, end in ((-1, law.lower), (1, law.upper)):
            if end.has(parameter):
                if law.discrete:
                    raise UnsupportedError(f"A sum that ends at {end} has no derivative in {parameter}; fix its value.")
                total += sign * end.diff(parameter) * (self.kernel * law.density).subs(x, end)
        return total

    def ingredients(self) -> tuple[sp.Expr, ...]:
        return (self.body, self.law.density)


@dataclass(frozen=True)
class Evaluator:
    """The two functions that give a named quantity its value: ``call`` for `sympy.lambdify`, and ``evalf``."""

    call: Callable[[Definition, Sequence[Any]], Any]
    evalf: Callable[[Named, int], sp.Expr]


class Named(sp.Function):
    """A call of a `Definition`. Each definition has its own subclass, made on first use.

    Many definitions share a name, so an expansion hands out calls under the labels of its own text. SymPy takes those
    for other functions, and whatever computes with them starts from `unlabelled`.
    """

    definition: ClassVar[Definition]
    evaluator: ClassVar[Evaluator]
    """Set by `asymptotics._codegen.guarded`. A pickle holds it, so that loading one imports that module."""
    is_real = True

    def __init_subclass__(cls) -> None:
        """A subclass inherits these assumptions. SymPy would deduce them again, for each of thousands of steps."""

    @classmethod
    def eval(cls, *args: sp.Expr) -> sp.Expr | None:
        return cls.definition.simplified(*args)

    @property
    def is_number(self) -> bool:
        """False for a root, and for a constant with no arguments, or SymPy would evaluate it to sort a sum."""
        return bool(self.args) and not self.definition.is_implicit and all(arg.is_number for arg in self.args)

    def _eval_is_positive(self) -> bool | None:
        return self.definition.is_positive or None

    @cached_property
    def fingerprint(self) -> str:
        return self.definition.key + fingerprint(self.args)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.definition.key, *self.args)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        parameters = self.definition.parameters
        slope = _derivative(self.definition, parameters[argindex - 1])
        return self._with_own_stem(slope).xreplace(dict(zip(parameters, self.args, strict=True)))

    def _with_own_stem(self, expression: sp.Expr) -> sp.Expr:
        """Relabel the integrals of this call's family in ``expression``, so that they print with this call's stem."""
        own, stem = self.definition, type(self).__name__.rpartition("_")[0]
        if not isinstance(own, Integral) or own.index is None or stem == own.stem:
            return expression
        family = [call for call in calls([expression]) if getattr(call.definition, "family", None) == own.family]
        return expression.xreplace({f: f.definition.called(f"{stem}_{f.definition.index}")(*f.args) for f in family})

    def spelled_out(self) -> sp.Expr:
        """One level of the definition, as an ordinary SymPy expression or integral. A root stays as it is."""
        definition = self.definition
        if definition.is_implicit:
            return self
        values = dict(zip(definition.parameters, self.args, strict=True))
        if not isinstance(definition, Integral):
            return definition.body.xreplace(values)
        return definition.written_out(values)

    @classmethod
    def _imp_(cls, *args: Any) -> Any:
        """Evaluate the quantity at numbers. `sympy.lambdify` looks for a method of this name."""
        return cls.evaluator.call(cls.definition, args)

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return self.evaluator.evalf(self, prec) if not self.free_symbols else None

    def _name_in(self, printer: Any) -> str:
        """Return the label to print. Where two expansions use one label for different things, the later adds _v2."""
        label, key = type(self).__name__, self.definition.key
        seen = _PRINTED.setdefault(printer, {}).setdefault(label, {})
        place = seen.setdefault(key, len(seen) + 1)
        return label if place == 1 else f"{label}_v{place}"

    def _sympystr(self, printer: Any) -> str:
        return self._name_in(printer) + (f"({printer.stringify(self.args, ', ')})" if self.args else "")

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        name = printer._print(sp.Symbol(self._name_in(printer)))
        return latex_call(printer, name, self.args, exp) if self.args else name + (f"^{{{exp}}}" if exp else "")

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _labelled_call, (self.definition, type(self).__name__, self.args, self.evaluator)


_FUNCTIONS: weakref.WeakValueDictionary[tuple[str, str], Any] = weakref.WeakValueDictionary()
_PRINTED: weakref.WeakKeyDictionary[Any, dict[str, dict[str, int]]] = weakref.WeakKeyDictionary()


def _labelled_call(definition: Definition, label: str, args: tuple[sp.Expr, ...], *_: Evaluator) -> sp.Expr:
    return definition.called(label)(*args)


def unlabelled(expression: sp.Expr) -> sp.Expr:
    """The expression with each named quantity under its definition's own name, so that equal quantities are equal."""
    labelled = [call for call in within([expression], Named) if type(call).__name__ != call.definition.name]
    return expression.xreplace({call: call.definition(*map(unlabelled, call.args)) for call in labelled})


@functools.lru_cache(maxsize=4096)
def _derivative(definition: Definition, parameter: sp.Symbol) -> sp.Expr:
    """Differentiate a definition once only. Without the cache, a graph of definitions would be walked as a tree."""
    return definition.derivative(parameter)


@functools.lru_cache(maxsize=2048)
def abbreviation(stem: str, body: sp.Expr, *, positive: bool = False) -> sp.Expr:
    """A named quantity that equals ``body``, which the caller may know to be ``positive``."""
    parameters = tuple(sorted(within([body], sp.Symbol), key=lambda symbol: symbol.name))
    return (Positive if positive else Definition)(stem=stem, parameters=parameters, body=body)(*parameters)


def fingerprint(value: Any) -> str:
    """Return text that is different for any two expressions that differ. Tuples and dataclasses of them work too."""
    if isinstance(value, sp.Mul):  # Products seldom recur.
        return f"Mul({','.join(map(_of_expression, value._args))})"
    if isinstance(value, sp.Basic):
        return _of_expression(value)
    if isinstance(value, tuple):
        return f"({','.join(map(fingerprint, value))})"
    if is_dataclass(value):
        return fingerprint(tuple(getattr(value, field.name) for field in fields(value)))
    return repr(value)


@functools.lru_cache(maxsize=2**14, typed=True)
def _of_expression(x: sp.Basic) -> str:
    """Return an expression's fingerprint. It is cached, since the steps of a long formula share most of their parts."""
    if isinstance(x, Named):
        return x.fingerprint
    return type(x).__name__ + (fingerprint(x.args) if x.args else repr(_atom_content(x)))


def _atom_content(atom: sp.Basic) -> Any:
    if not atom.is_Symbol:
        return atom._hashable_content()
    plain = atom.name, atom.is_positive, atom.is_real
    return (*plain, atom._key) if hasattr(atom, "tag") else plain  # A `Tagged` symbol's name does not say what it is.


def within(expressions: Iterable[sp.Expr], kind: Any) -> set[Any]:
    """Find the subexpressions of a kind, other than sums and products, several times faster than SymPy's ``atoms``."""
    return {x for expression in expressions for x in _parts(expression) if isinstance(x, kind)}


@functools.lru_cache(maxsize=4096)
def _parts(expression: sp.Expr) -> tuple[sp.Basic, ...]:
    """The distinct nodes, other than sums and products. They are kept, as each step of a formula is searched often."""
    seen, pending = set(), [expression]
    for x in pending:
        if id(x) not in seen:
            seen.add(id(x))
            pending += x._args
    return tuple({x for x in pending if not (x.is_Mul or x.is_Add)})


def unsorted(kind: type[sp.Add | sp.Mul], args: Sequence[sp.Expr]) -> sp.Expr:
    """Build a sum or product with its arguments as they stand. SymPy takes ten times as long to put them in order."""
    return kind._from_args(args, is_commutative=True)


def unsorted_product(factors: Iterable[sp.Expr]) -> sp.Expr:
    """Build a product in the order given, but with its rational factors as one number in front, as printers expect."""
    numbers, others = sp.sift([x for f in factors for x in sp.Mul.make_args(f)], lambda x: x.is_Rational, binary=True)
    number = sp.Mul(*numbers)
    return unsorted(sp.Mul, [number] * (number is not sp.S.One) + others) if number else number


def calls(expressions: Iterable[sp.Expr]) -> list[Named]:
    """The named quantities that stand directly in ``expressions``, in a reproducible order."""
    return sorted(within(expressions, Named), key=lambda c: (c.definition.stem, c.definition.index or 0, c.fingerprint))


def definitions(expressions: Iterable[sp.Expr]) -> list[Definition]:
    """Every definition that ``expressions`` rest on, each after those that it uses."""
    ordered: dict[str, Definition] = {}

    def visit(used: Iterable[Named]) -> None:
        for call in used:
            if call.definition.key not in ordered:
                visit(call.definition.uses)
                ordered[call.definition.key] = call.definition

    visit(calls(expressions))
    return list(ordered.values())
