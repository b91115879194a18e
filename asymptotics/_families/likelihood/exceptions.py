"""Laws that are given by cases: in pieces, or with a few values apart, as a zero-inflated law has zero."""

import itertools

import sympy as sp

_MOST, _FARTHEST, _MOST_STEPS = 8, 1000, 4
_INFINITE = (sp.nan, sp.zoo, sp.oo, -sp.oo)


def by_pieces(log_density: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The log-density with its steps in x outside the logarithms, where each piece is positive throughout."""

    def stepwise(inside: sp.Expr) -> sp.Expr | None:
        step = min((y for y in inside.atoms(sp.Heaviside) if y.free_symbols == {x}), key=str, default=None)
        if step is None:
            return sp.log(inside) if inside.is_positive else None
        on, off = (stepwise(inside.xreplace({step: value})) for value in (sp.S.One, sp.S.Zero))
        return None if on is None or off is None else step * on + (1 - step) * off

    logs = [call for call in log_density.atoms(sp.log) if 0 < len(call.atoms(sp.Heaviside)) <= _MOST_STEPS]
    return log_density.xreplace({call: found for call in logs if (found := stepwise(call.args[0])) is not None})


def by_exceptions(log_mass: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """The log-mass as its usual form, plus an indicator times a constant for each value that departs from it.

    The departures are those of steps in x, if they are few. However they were spelled, the scores are then linear in
    the indicators.
    """
    lines = {step: step.args[0] for step in log_mass.atoms(sp.Heaviside, sp.sign) if step.free_symbols == {x}}
    places = {step: -u.subs(x, 0) / u.diff(x) for step, u in lines.items() if u.is_polynomial(x) and not u.diff(x, 2)}
    if powers := _powers_of_zero(log_mass, x, lower):
        places[sp.Dummy()] = lower
    if not places or not lower.is_Integer or max(places.values()) > lower + _FARTHEST:
        return log_mass

    def indicator(k: int) -> sp.Expr:
        return sp.Heaviside(sp.S.Half - (x - k if k == lower else abs(x - k)))

    values = range(lower, max(sp.floor(max(places.values())) + 1, lower) + 1)
    *table, beyond = ({step: step.subs(x, value) for step in places} for value in values)
    apart = [(k, steps) for k, steps in zip(values, table, strict=False) if not (upper - k).is_extended_negative]
    vanish = all(y.exp.subs(x, lower).is_positive for y in powers)
    if not lines and vanish and not log_mass.subs(x, lower).has(*_INFINITE):  # It is shorter to change only the powers.
        first = indicator(lower)
        return log_mass.xreplace({y: (1 - first) * y.xreplace({x: x + first}) for y in powers})
    usual = log_mass.xreplace(beyond)
    # Where the usual form breaks down at the first values, it stands still there.
    start = next(k for k in itertools.count(lower) if k == values[-1] or _is_sound(usual, x, k))
    usual = usual.xreplace({x: x + sum((start - k) * indicator(k) for k in range(lower, start))})
    own = {k: log_mass.xreplace(steps) for k, steps in apart}
    gaps = {
        k: mass.subs(x, k) - usual.subs(x, k)
        for k, mass in own.items()
        if k < start or mass != log_mass.xreplace(beyond)
    }
    found = usual + sum(indicator(k) * gaps[k] for k in gaps)
    return log_mass if len(gaps) > _MOST or found.has(*_INFINITE) else found


def _powers_of_zero(log_mass: sp.Expr, x: sp.Symbol, value: sp.Expr) -> list[sp.Expr]:
    """The like of x^b at x = 0, whose derivative in b is written with log(x)."""
    return [y for y in log_mass.atoms(sp.Pow) if y.exp.free_symbols and y.base.has(x) and y.base.subs(x, value) == 0]


def _is_sound(log_mass: sp.Expr, x: sp.Symbol, value: int) -> bool:
    return not log_mass.subs(x, value).has(*_INFINITE) and not _powers_of_zero(log_mass, x, value)
