"""Short names for what a printed formula cannot spell out, and the list of definitions that goes below it.

The user's symbols keep their names. Every name that we choose gives way to them: the labels of named quantities, the
index of a family, the variable of an integral, and the letters c, E, N and O.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from asymptotics._algebra.design import Design, RowMean, designs, listed
from asymptotics._algebra.named import Definition, Integral, Measure, Named, calls, unlabelled, unsorted, within
from asymptotics._algebra.root import Root
from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import n
from asymptotics._expansion.terms import Label

_IN_FULL = {"E": "Expectation", "N": "Normal", "O": "Order"}
_MOST_READ = 300


@dataclass(frozen=True)
class Entry:
    """``label = value``, or ``label = E[value]`` under a law. Unless that is normal, ``density`` names its density.

    The entry that defines a density has the name for its label. ``mean`` and ``normal`` are the words for E and N.
    ``values`` has the labels that it defines and that hold no parameter, each with its number.
    Where there are ``unknowns``, the label is one of them, and together they make each one's E[value] zero.
    ``rows`` tells a design from the others, where a formula has several.
    """

    label: sp.Expr
    value: sp.Expr
    law: Measure | None = None
    density: sp.Expr | None = None
    mean: str = "E"
    normal: str = "N"
    values: tuple[tuple[Label, sp.Expr], ...] = ()
    unknowns: tuple[sp.Symbol, ...] = ()
    rows: str = ""

    @property
    def parts(self) -> list[sp.Expr]:
        """The expressions that it shows."""
        law = self.law
        if isinstance(law, Design):
            return [self.label, self.value, *law.columns]
        return [self.label, self.value, *([law.variable, law.lower, law.upper, *law.normal] if law else [])]


class Notation:
    """The printed form of some expressions, with a label for each named quantity and each log-odds.

    ``expressions`` has them with their labels, ``entries`` the definitions, and ``meanings`` what each label names.

    ``symbols`` are the user's: those of the expressions, and ``others`` that are printed near them.

    Examples
    --------
    >>> Notation([logit(sp.Symbol("L"))]).expressions
    [L2]
    """

    def __init__(self, expressions: Iterable[sp.Expr], others: Iterable[sp.Symbol] = ()) -> None:
        self.given = [unlabelled(expression) for expression in expressions]
        self.symbols = {symbol.name for symbol in within([n, *self.given, *others], sp.Symbol)}
        self._designs = designs(self.given)
        self._columns = {z.name for design in self._designs for z in design.columns} - self.symbols
        self.symbols |= self._columns
        self._entries: list[Entry] = []
        self.meanings: dict[str, sp.Expr] = {}
        self._labels: dict[sp.Expr, sp.Symbol] = {}
        self._homes: dict[sp.Expr, sp.Expr] = {}
        self._stems: dict[Any, str] = {}
        self._densities: dict[Measure, sp.Expr] = {}
        self._variables: dict[str, str] = {}
        self._counts: dict[str, Iterator[int]] = {}
        self._families: set[str] = set()
        self._taken = {"c", *_IN_FULL, *map(_look, self.symbols)}
        self._index = sp.Symbol(self._first_free(_candidates("k", "jim")))
        self._indices = [self._index]
        for expression in self.given:
            # A whole series is read from its first coefficient on, and so gets the labels that its coefficients do.
            terms = sp.Add.make_args(expression)
            for _, group in itertools.groupby(sorted(terms, key=_order), _order):
                self._define_all(group)

    @functools.cached_property
    def expressions(self) -> list[sp.Expr]:
        """The expressions with their labels. This is put off until printing, since SymPy must build each one anew."""
        return list(map(self.labelled, self.given))

    @functools.cached_property
    def entries(self) -> list[Entry]:
        """The definitions, with labels in their values."""
        return [
            replace(entry, value=self.labelled(entry.value)) if isinstance(entry.label, Label) else entry
            for entry in self._entries
        ]

    @property
    def is_long(self) -> bool:
        """Whether there are more definitions than anyone reads, so that they are written quickly rather than well."""
        return len(self._entries) > _MOST_READ

    def labelled(self, expression: sp.Expr) -> sp.Expr:
        """One of the given expressions, or the value of one of the definitions, with its labels."""
        if not self.is_long:
            return expression.xreplace(self._labels)
        if not expression.is_Add and not expression.is_Mul:
            return self._labels.get(expression) or expression.xreplace(self._labels)
        # SymPy would take seconds to put thousands of steps in its order, which printing does not use.
        kind = type(expression)
        parts: list[sp.Expr] = []
        for part in (x if x.is_Atom else self.labelled(x) for x in expression._args):
            parts += part._args if type(part) is kind else [part]
        return unsorted(kind, parts) if kind is sp.Add or len(set(map(id, parts))) == len(parts) else sp.Mul(*parts)

    def needed(self, expressions: Iterable[sp.Expr], change: Callable[[Entry], Entry] = lambda x: x) -> list[Entry]:
        """List the definitions that the expressions depend on. ``change`` is applied to each before it is searched."""
        entries, found, pending = {entry.label: entry for entry in self._entries}, {}, [list(expressions)]
        for group in pending:
            for x in within(group, sp.Symbol | sp.Function):
                label = self._labels.get(x, x)
                if (home := self._homes.get(label, label)) in entries and home not in found:
                    entry = found[home] = change(entries[home])
                    pending.append([*entry.parts[1:], *([] if entry.density is None else [entry.density])])
        return [found[label] for label in entries if label in found]

    def constant_integrals(self, expressions: Iterable[sp.Expr]) -> dict[Label, sp.Expr]:
        """Map each label of an integral without parameters in the expressions to the label of its definition."""
        used = within(expressions, Label)
        return {
            label: self._homes.get(label, label)
            for label in sorted(used, key=Label.sort_key)
            if (call := self.meanings.get(label.name)) is not None
            if isinstance(call.definition, Integral) and not call.free_symbols
        }

    def as_calls(self) -> tuple[sp.Expr, ...]:
        """The expressions as they were given, with each named quantity a function that prints under its label."""

        def named(x: sp.Expr) -> sp.Expr:
            found = calls([x])
            return x.xreplace({f: f.definition.called(self._labels[f].name)(*map(named, f.args)) for f in found})

        return tuple(map(named, self.given))

    def word(self, letter: str) -> str:
        """The letter E, N or O, or the word that it stands for where the user has a symbol of that name."""
        return self._unused([letter, _IN_FULL[letter], f"{_IN_FULL[letter]}_"])

    def has_numbered(self, stem: str, *, labels: bool = False) -> bool:
        """Whether the user has a symbol such as c1 or c_1, for the stem c. With ``labels``, ours count too."""
        return any(re.fullmatch(rf"{stem}\d+", _look(name)) for name in (*self.symbols, *list(self.meanings) * labels))

    def _unused(self, names: Iterable[str]) -> str:
        return next(name for name in names if name not in self.symbols)

    def _define_all(self, expressions: Iterable[sp.Expr]) -> None:
        expressions = list(expressions)
        for call in calls(expressions):
            if call not in self._labels:
                self._define(call)
        for atom in sorted(within(expressions, logit), key=str):
            if atom not in self._labels:
                label = self._label(atom, sp.Symbol(self._first_free(_candidates("L")), real=True))
                self._entries.append(Entry(label, sp.log(atom.args[0] / (1 - atom.args[0]), evaluate=False)))

    def _relabelled(self, expression: sp.Expr) -> sp.Expr:
        self._define_all([expression])
        return expression.xreplace(self._labels)

    def _label(self, meaning: sp.Expr, label: sp.Symbol) -> sp.Symbol:
        self._labels[meaning] = label
        self.meanings[label.name] = meaning
        return label

    def _define(self, call: Named) -> None:
        definition = call.definition
        values = dict(zip(definition.parameters, call.args, strict=True))
        if isinstance(definition, RowMean):
            self._define_row_mean(definition, call, values)
            return
        if isinstance(definition, Integral):
            values[definition.law.variable] = self._variable(definition.law.variable)
        values = {old: new for old, new in values.items() if old != new}
        if isinstance(definition, Root):
            self._define_roots(definition, call.args, values)
            return
        self._define_all([body := definition.body.xreplace(values)])
        if not isinstance(definition, Integral):
            self._entries.append(Entry(self._label(call, self._numbered(definition)), body))
            return
        body, law = self._relabelled(body), definition.law.at(values)
        printed = sp.Tuple(law.density, law.lower, law.upper)
        law = law.at({inner: self._relabelled(inner) for inner in sorted(printed.atoms(Named, logit), key=str)})
        if not law.normal and law not in self._densities:
            name = self._first_free(itertools.chain("fgh", (f"f_{i}" for i in itertools.count(1))))
            self._densities[law] = sp.Function(name)(law.variable)
            self._entries.append(Entry(self._densities[law], law.density))
        under = (law, self._densities.get(law), self.word("E"), self.word("N"))
        if definition.index is None:
            self._entries.append(Entry(self._label(call, self._numbered(definition)), body, *under))
            return
        family = (definition.family, call.args)
        if family not in self._stems:
            stem = self._stems[family] = self._family(definition.stem)
            power = sp.Pow(self._relabelled(definition.factor.xreplace(values)), self._index, evaluate=False)
            self._entries.append(Entry(Label(f"{stem}_{self._index}"), power * body, *under))
        member = self._label(call, Label(f"{self._stems[family]}_{definition.index}"))
        self._homes[member] = Label(f"{self._stems[family]}_{self._index}")

    def _define_row_mean(self, mean: RowMean, call: Named, values: dict[sp.Expr, sp.Expr]) -> None:
        """Define a mean over rows, with one index for each factor.

        A column keeps its name unless a parameter has it.
        """
        values |= {z: self._variable(z) for z in mean.law.columns if z.name not in self._columns}
        self._define_all([body := mean.body.xreplace(values)])
        body, law = body.xreplace(self._labels), mean.law.at({z: values.get(z, z) for z in mean.law.columns})
        rows = " in " + ", ".join(map(listed, zip(*mean.law.table.rows, strict=True))) if self._designs[1:] else ""
        if not mean.factors:
            self._entries.append(Entry(self._label(call, self._numbered(mean)), body, law, rows=rows))
            return
        while len(self._indices) < len(mean.factors):
            self._indices.append(sp.Symbol(self._first_free(_candidates("j", "lmiqr"))))
        indices, family = self._indices[: len(mean.factors)], (mean.family, call.args)
        is_new = family not in self._stems
        stem = self._stems[family] = self._family(mean.stem) if is_new else self._stems[family]
        home = Label("_".join([stem, *map(str, indices)]))
        if is_new:
            powers = (sp.Pow(x.xreplace(values), k, evaluate=False) for x, k in zip(mean.factors, indices, strict=True))
            self._entries.append(Entry(home, sp.Mul(*powers, body), law, rows=rows))
        self._homes[self._label(call, Label("_".join([stem, *map(str, mean.powers)])))] = home

    def _define_roots(self, root: Root, args: tuple[sp.Expr, ...], values: dict[sp.Expr, sp.Expr]) -> None:
        values = {old: self._relabelled(new) for old, new in values.items()}
        labels = {x: self._label(call, self._numbered(call.definition)) for x, call in root.together(*args).items()}
        under = (root.law.at(values), None, self.word("E"), self.word("N"))
        for label, equation in zip(labels.values(), root.equations, strict=True):
            value = (-equation).xreplace(values | labels)
            self._entries.append(Entry(label, value, *under, unknowns=tuple(labels.values())))

    def _variable(self, own: sp.Symbol) -> sp.Symbol:
        """The variable of an integral, under its own name if that is free."""
        if own.name not in self._variables:
            self._variables[own.name] = self._first_free(_candidates(own.name, "uvzyx"))
        return sp.Symbol(self._variables[own.name], **own.assumptions0)

    def _family(self, stem: str) -> str:
        """Choose a stem for a family of integrals, such that no name with that stem and a subscript is taken."""

        def is_free(name: str) -> bool:
            subscripts = (taken[len(name) :] for taken in self._taken if taken.startswith(name))
            return name not in self._families and not any(x.isdigit() or x == self._index.name for x in subscripts)

        stem = self._first_free(filter(is_free, _candidates(stem, "MRSTUVWXYZ")))
        self._families.add(stem)
        return stem

    def _numbered(self, definition: Definition) -> Label:
        stem = next(name for name in _candidates(definition.stem, "ABGHPQ") if name not in self._families)
        return Label(self._first_free(f"{stem}_{i}" for i in self._counts.setdefault(stem, itertools.count(1))))

    def _first_free(self, names: Iterable[str]) -> str:
        name = next(name for name in names if _look(name) not in self._taken)
        self._taken.add(_look(name))
        return name


@functools.lru_cache(maxsize=16)
def _kept(expressions: tuple[sp.Expr, ...], others: frozenset[sp.Symbol]) -> Notation:
    return Notation(expressions, others)


def notation_of(expressions: Iterable[sp.Expr], others: Iterable[sp.Symbol]) -> Notation:
    """Return the `Notation` from a small cache. That of a long expansion is slow to make, and is needed often."""
    return _kept(tuple(map(unlabelled, expressions)), frozenset(others))


def _candidates(stem: str, spare: str = "") -> Iterator[str]:
    return itertools.chain([stem], spare, (f"{stem}{i}" for i in itertools.count(2)))


def _look(name: str) -> str:
    """Drop a name's underscores, since J1 and J_1 are typeset alike."""
    return name.replace("_", "")


def _order(term: sp.Expr) -> int:
    """The power of 1/n that multiplies a term."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term))
    return sum(-int(k) for base, k in powers if base == n and k.is_Integer)
