"""Lowers SymPy expressions to a `Program`: one step for each named quantity, and one pass for each law's integrals."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp
from sympy.simplify.cse_main import opt_cse, tree_cse

from asymptotics._algebra.design import Design, RowMean
from asymptotics._algebra.named import Integral, Measure, Named, calls, unlabelled, unsorted
from asymptotics._algebra.root import Root
from asymptotics._algebra.special import log1p
from asymptotics._codegen.program import Assignment, Program, Quadrature, age, needed, taken
from asymptotics._codegen.stability import differences, landmarks, log_ratios, logarithm, stable, without_overflow

_MOST_PRODUCTS = 1000


def lower(
    arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr], *, share: bool = True, centred: bool = False
) -> Program:
    """Turn expressions into a `Program` that computes them from ``arguments``.

    Each named quantity gets one step, and with ``share`` so does each repeated subexpression. Integrals against the
    same law are taken in one pass.

    Examples
    --------
    >>> x = sp.Symbol("x", real=True)
    >>> [step.value for step in lower([x], [sp.exp(x), x * sp.exp(x)]).steps]
    [exp(x)]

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
    """Build the pass that integrates each member's kernel against a law, and assigns the result to its symbol."""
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
    """Build the pass over a design's rows. What one row adds is a program, in which a family shares its body."""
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


def _solver(root: Root, values: dict[sp.Symbol, sp.Expr], targets: list[sp.Symbol]) -> Quadrature:
    """Build the step that finds a root. A single unknown gets a companion that stays at zero, so one routine serves."""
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
    """Lower the means of products of kernels, given by their places. Each kernel is computed once for them all."""
    variable = {law.variable: sp.Dummy("x", real=True)}
    step = _quadrature(law.at(variable), [(sp.Dummy(), kernel.xreplace(variable)) for kernel in kernels])
    names = [Assignment(sp.Dummy(), value) for value in step.values[1:]]
    targets = {tuple(places): sp.Dummy() for places in products if places}
    values = (step.values[0], *(unsorted(sp.Mul, [names[i].target for i in places]) for places in targets))
    step = replace(step, targets=(step.targets[0], *targets.values()), steps=(*step.steps, *names), values=values)
    return Program(tuple(arguments), (step,), tuple(targets.get(tuple(x), step.targets[0]) for x in products), {})


def _shared(expressions: list[sp.Expr]) -> tuple[list[Assignment], list[sp.Expr]]:
    """Give each repeated subexpression a step, and return those steps and what is left of the expressions.

    The search for parts that two products have in common takes quadratic time, so a long formula goes without it.
    """
    parts = opt_cse(expressions, order="none") if len(sp.Tuple(*expressions).atoms(sp.Mul)) <= _MOST_PRODUCTS else {}
    steps, rest = tree_cse(expressions, (sp.Dummy() for _ in itertools.count()), parts, order="none")
    return [Assignment(*step) for step in steps], rest
