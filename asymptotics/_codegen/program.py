"""Expressions lowered to straight-line steps, the form from which code in any language is written."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import sympy as sp
from sympy.simplify.cse_main import opt_cse, tree_cse

from asymptotics._algebra.design import Design, RowMean
from asymptotics._algebra.named import Integral, Measure, Named, calls, unlabelled, unsorted
from asymptotics._algebra.root import Root
from asymptotics._algebra.special import log1p
from asymptotics._codegen.stability import differences, landmarks, log_ratios, logarithm, stable, without_overflow

_MOST_PRODUCTS = 1000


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
        """What a named quantity or a temporary was assigned, if anything."""
        x = self.aliases.get(x, x)
        return self.meaning(self._values[x]) if x in self._values else x

    @property
    def errors(self) -> dict[sp.Symbol, sp.Symbol]:
        """The temporary that holds the error of each integral, where that is estimated."""
        passes = (step for step in self.steps if isinstance(step, Quadrature))
        return {x: error for step in passes for x, error in zip(step.targets, step.errors, strict=False)}


def lower(
    arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr], *, share: bool = True, centred: bool = False
) -> Program:
    """Give each named quantity one step, and, with ``share``, each repeated subexpression too.

    If ``centred``, means over a design are taken by `RowMean.about_centres`.
    """
    temporaries: dict[Named, sp.Symbol] = {}
    integrals: dict[int, dict[Measure, list[tuple[sp.Symbol, sp.Expr]]]] = {}
    assignments: dict[int, list[Assignment]] = {}
    solvers: dict[int, list[Quadrature]] = {}
    means: dict[int, dict[Design, list[tuple[sp.Symbol, RowMean, dict[sp.Symbol, sp.Expr]]]]] = {}
    depths: dict[sp.Symbol, int] = {}
    variable = sp.Dummy("x", real=True)

    def defined(expression: sp.Expr) -> dict[Named, sp.Symbol]:
        found = calls([expression])
        for call in found:
            if call not in temporaries:
                define(call)
        return {call: temporaries[call] for call in found}

    def visit(expression: sp.Expr) -> sp.Expr:
        return expression.xreplace(defined(expression))

    def define(call: Named) -> None:
        definition = call.definition
        values = dict(zip(definition.parameters, call.args, strict=True))
        target = temporaries[call] = sp.Dummy(definition.name, real=True)
        if isinstance(definition, Root):
            found = definition.together(*call.args)
            targets = [sp.Dummy(x.name, **x.assumptions0) for x in found]
            temporaries.update(zip(found.values(), targets, strict=True))
            values = {old: visit(new) for old, new in values.items()} | {definition.law.variable: variable}
            level = depth(*values.values()) + 1
            depths.update(dict.fromkeys(targets, level))
            solvers.setdefault(level, []).append(_solver(definition, values, targets))
        elif isinstance(definition, RowMean) and centred and not definition.has_centres:
            assign(target, definition.about_centres(), values)
        elif isinstance(definition, RowMean):
            values = {old: visit(new) for old, new in values.items()}
            depths[target] = depth(*values.values()) + 1
            means.setdefault(depths[target], {}).setdefault(definition.law, []).append((target, definition, values))
        elif isinstance(definition, Integral):
            values[definition.law.variable] = variable
            law = definition.law.at(values)
            inner = calls([sp.Tuple(law.density, law.lower, law.upper, *law.knots)])
            law = law.at({found: visit(found) for found in inner})
            kernel = visit(definition.kernel.xreplace(values))
            depths[target] = depth(kernel, law.density, law.lower, law.upper, *law.knots) + 1
            integrals.setdefault(depths[target], {}).setdefault(law, []).append((target, kernel))
        else:
            assign(target, definition.body, values)

    def assign(target: sp.Symbol, body: sp.Expr, values: dict[sp.Symbol, sp.Expr]) -> None:
        value = body.xreplace({old: new for old, new in values.items() if old != new})
        depths[target] = max((depths[symbol] for symbol in defined(value).values()), default=0)
        assignments.setdefault(depths[target], []).append(Assignment(target, stable(value)))

    def depth(*inside: sp.Expr) -> int:
        """How many passes of quadrature must come first."""
        return max((depths.get(symbol, 0) for symbol in sp.Tuple(*inside).free_symbols), default=0)

    outputs = [stable(visit(unlabelled(expression))) for expression in expressions]
    steps: list[Assignment | Quadrature] = []
    for level in range(max(depths.values(), default=0) + 1):
        steps += solvers.get(level, [])
        steps += [_quadrature(law, members) for law, members in integrals.get(level, {}).items()]
        steps += [_average(design, members) for design, members in means.get(level, {}).items()]
        steps += assignments.get(level, [])
    shared, outputs = _shared(outputs) if share else ([], outputs)
    return Program(tuple(arguments), (*steps, *shared), tuple(outputs), temporaries)


def _quadrature(law: Measure, members: list[tuple[sp.Symbol, sp.Expr]]) -> Quadrature:
    x, anchor, offset = law.variable, sp.Dummy("anchor"), sp.Dummy("offset")
    mass = next((target for target, kernel in members if kernel == 1), sp.Dummy("mass"))
    targets, kernels = zip((mass, law.density), *(member for member in members if member[0] != mass), strict=True)
    kernels = tuple(map(log_ratios, kernels))
    steps, knots, exact = [Assignment(x, anchor + offset)], list(law.knots), {}
    if not law.knots and not law.discrete:
        origin = [] if law.lower.is_nonnegative else [sp.S.Zero]
        knots = list(dict.fromkeys([*origin, *landmarks(law.density, kernels[1:], x)]))
        for form, (slope, rest) in differences(kernels, x).items():
            exact[form], start = sp.Dummy(real=True), sp.Dummy()
            steps += [Assignment(start, rest + slope * anchor), Assignment(exact[form], start + slope * offset)]
    density, *others = (kernel.xreplace(exact) for kernel in kernels)
    height = stable(logarithm(density))
    is_light = height.xreplace(dict.fromkeys(height.atoms(sp.log, log1p), sp.Dummy())).has(x, *exact.values())
    shared, values = _shared([height, *(stable(without_overflow(kernel, is_light=is_light)) for kernel in others)])
    steps += shared
    kept = needed(steps, values)
    used = sp.Tuple(*values, *(step.value for step in kept)).free_symbols
    outer = used - {anchor, offset, *(step.target for step in kept)}
    return Quadrature(
        targets=targets,
        inputs=(anchor, offset, *sorted(outer, key=age)),
        steps=kept,
        values=tuple(values),
        edges=tuple(map(stable, (law.lower, *([] if law.discrete else knots), law.upper))),
        routine="summate" if law.discrete else "integrate",
        whole=not law.knots,
    )


def _average(design: Design, members: list[tuple[sp.Symbol, RowMean, dict[sp.Symbol, sp.Expr]]]) -> Quadrature:
    """What one row adds is a program of its own, in which the members of a family share their body."""
    row = {z: sp.Dummy(z.name, **z.assumptions0) for z in design.columns}
    bodies = [mean.body.xreplace(values | row) for _, mean, values in members]
    distinct = list(dict.fromkeys(bodies))
    inner = lower((), [without_overflow(body, is_light=False) for body in distinct])
    names = [Assignment(sp.Dummy(), output) for output in inner.outputs]
    steps = [
        replace(step, value=step.value.xreplace(inner.aliases)) if isinstance(step, Assignment) else step
        for step in (*inner.steps, *names)
    ]
    values = [
        names[distinct.index(body)].target * stable(mean.monomial.xreplace(own | row))
        for body, (_, mean, own) in zip(bodies, members, strict=True)
    ]
    return Quadrature(
        targets=(sp.Dummy("mass"), *(target for target, _, _ in members)),
        inputs=(sp.Dummy("anchor"), sp.Dummy("offset"), *sorted(taken(steps, values) - {*row.values()}, key=age)),
        steps=tuple(steps),
        values=(sp.S.Zero, *values),
        edges=(),
        routine="average",
        whole=False,
        design=design,
        columns=tuple(row.values()),
    )


def taken(steps: Sequence[Assignment | Quadrature], values: Iterable[sp.Expr]) -> set[sp.Symbol]:
    """The symbols that steps and values read, and that none of the steps assigns."""
    read, assigned = sp.Tuple(*values).free_symbols, set()
    for step in steps:
        read |= (step.value if isinstance(step, Assignment) else sp.Tuple(*step.inputs[2:], *step.edges)).free_symbols
        assigned |= {step.target} if isinstance(step, Assignment) else {*step.targets, *step.errors}
    return set(read - assigned)


def _solver(root: Root, values: dict[sp.Symbol, sp.Expr], targets: list[sp.Symbol]) -> Quadrature:
    """A single unknown is given a companion that stays at zero, so that one routine serves."""
    unknowns = a, b = sp.Dummy("first", real=True), sp.Dummy("second", real=True)
    named = values | dict(zip(root.unknowns[::-1], (b, a), strict=False))
    if len(root.unknowns) == 1:
        derivatives = [sp.S.Zero, *root.equations, root.across, sp.S.Zero, root.curvature(0, 0)]
    else:
        derivatives = [*root.equations, root.curvature(0, 0), root.curvature(0, 1), root.curvature(1, 1)]
    kernels = [kernel.xreplace(named) for kernel in (sp.S.One, *derivatives, root.body)]
    names = [sp.Dummy() for _ in kernels]
    names[3 - len(targets) : 3] = targets
    step = _quadrature(root.law.at(values), list(zip(names, kernels, strict=True)))
    return replace(step, routine="solve", unknowns=unknowns, inputs=tuple(x for x in step.inputs if x not in unknowns))


def lower_products(
    arguments: Sequence[sp.Symbol], law: Measure, kernels: Sequence[sp.Expr], products: Sequence[Sequence[int]]
) -> Program:
    """The means of products of kernels, which are given by their places. Each kernel is computed once for them all."""
    variable = {law.variable: sp.Dummy("x", real=True)}
    step = _quadrature(law.at(variable), [(sp.Dummy(), kernel.xreplace(variable)) for kernel in kernels])
    names = [Assignment(sp.Dummy(), value) for value in step.values[1:]]
    targets = {tuple(places): sp.Dummy() for places in products if places}
    values = (step.values[0], *(unsorted(sp.Mul, [names[i].target for i in places]) for places in targets))
    step = replace(step, targets=(step.targets[0], *targets.values()), steps=(*step.steps, *names), values=values)
    return Program(tuple(arguments), (step,), tuple(targets.get(tuple(x), step.targets[0]) for x in products), {})


def age(symbol: sp.Symbol) -> tuple[int, str]:
    """A key that sorts symbols in the same way in every run."""
    return getattr(symbol, "dummy_index", 0), symbol.name


def length(program: Program) -> int:
    """About how many operations the program takes outside its integrands."""

    def operands(x: sp.Expr) -> int:
        return 1 if x in program.aliases or not x.args else sum(map(operands, x.args))

    values = (step.value for step in program.steps if isinstance(step, Assignment))
    return sum(map(operands, (*values, *program.outputs)))


def needed(
    steps: Sequence[Step], outputs: Iterable[sp.Expr], aliases: Mapping[Named, sp.Symbol] | None = None
) -> tuple[Step, ...]:
    """The steps without the assignments that no output rests on."""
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


def _shared(expressions: list[sp.Expr]) -> tuple[list[Assignment], list[sp.Expr]]:
    """The search for parts that two products have in common takes quadratic time, so a long formula goes without."""
    parts = opt_cse(expressions, order="none") if len(sp.Tuple(*expressions).atoms(sp.Mul)) <= _MOST_PRODUCTS else {}
    steps, rest = tree_cse(expressions, (sp.Dummy() for _ in itertools.count()), parts, order="none")
    return [Assignment(*step) for step in steps], rest
