"""From the log-density and the keywords that users type to a `Density`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import parse
from asymptotics._algebra.spelling import suggestion
from asymptotics._algebra.symbols import canonical
from asymptotics._families.likelihood.covariates import Typed
from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.exceptions import by_exceptions, by_pieces
from asymptotics._problem.arguments import interval, mapping, read_constants
from numeric.errors import InputError

MAX_PARAMETERS = 8


def names_in(given: Any) -> list[str]:
    """The names in a collection, or in one text such as "a, s"."""
    many = isinstance(given, Iterable) and not isinstance(given, str)
    return [canonical(name) for item in (given if many else [given]) for name in re.findall(r"[^\s,]+", str(item))]


def read_density(
    logpdf: Any,
    support: Any,
    positive: Any,
    ranges: Any,
    known: Any,
    constants: Any,
    discrete: Any,
    name: Any,
    covariates: Any = None,
) -> Density:
    """The density that the arguments of `MLE` describe. ``name`` is that of the variable.

    The formula is parsed twice: first to find its names, and again once their ranges say which symbols are positive.
    """
    found: dict[str, sp.Symbol] = {}

    def note(key: str) -> sp.Symbol:
        return found.setdefault(key, sp.Symbol(key))

    name, given = canonical(name), mapping(ranges, "ranges", '{"q": (0, 1)}')
    positive, known = names_in(positive), names_in(known)
    own = {key: constant.tag for key, constant in read_constants(constants, [name]).items()}
    typed = Typed.read(covariates)
    for key in (key for key in typed.laws if key in (*positive, *given, *own)):
        raise InputError(f"The law of {key} says which values it takes; declare no range for it.")
    given, known = given | own, [*known, *own, *typed.names]
    formulas = []
    declared = (name, *positive, *given, *known)
    for formula in (logpdf, *(support if isinstance(support, list | tuple) else ())):
        if str(formula) not in ("inf", "-inf"):
            formulas.append(parse(formula, {}, new_symbol=note, declared=declared, observation=name, whole=discrete))
    positive += typed.positive(formulas)
    for key in typed.names:
        if key not in found or key == name:
            raise InputError(f"The covariate {key} is not among the density's parameters; check its spelling.")
    new = {key: ends for key, ends in typed.constants.items() if key not in found}
    given, known = new | given, [*known, *new]
    found |= {key: note(key) for key in (*own, *new)}
    if found.pop(name, None) is None:
        raise InputError(f"The log-density does not hold the variable {name}; name yours with variable=.")
    if "n" in (*found, name):
        raise InputError("n is the sample size; give that symbol of the density another name.")
    if (count := len(found) - len(typed.names)) > MAX_PARAMETERS:
        raise InputError(f"The density has {count} parameters, past the limit of {MAX_PARAMETERS}; fix some.")
    for key in (*positive, *given, *known):
        if key not in found:
            raise InputError(f"{key!r} is not a parameter{suggestion(key, found)}; the density has {', '.join(found)}.")
    intervals = {key: interval(given.get(key, ("-oo", "oo")), f"The range of {key}", {}) for key in found}
    intervals |= {
        key: interval((sp.Max(0, intervals[key][0]), intervals[key][1]), f"The range of {key}", {}) for key in positive
    }
    symbols = {
        key: sp.Symbol(key, positive=True) if low >= 0 else sp.Symbol(key, real=True)
        for key, (low, _) in intervals.items()
    }
    lower, upper = interval(support, "The support", symbols)
    if discrete and any(end.is_number and end.is_finite and not end.is_Integer for end in (lower, upper)):
        raise InputError("A discrete support must end at whole numbers; shift or scale the variable.")
    above_zero = lower.is_positive if discrete else lower.is_nonnegative
    variable = sp.Symbol(name, positive=True) if above_zero else sp.Symbol(name, real=True)
    log_density = parse(logpdf, symbols | {name: variable}, observation=name, whole=discrete)
    density = Density(
        variable=variable,
        log_density=by_exceptions(log_density, variable, lower, upper)
        if discrete
        else by_pieces(log_density, variable),
        lower=lower,
        upper=upper,
        discrete=bool(discrete),
        parameters=tuple(symbols.values()),
        ranges=tuple(intervals.values()),
        known=tuple(symbol for key, symbol in symbols.items() if key in known),
    )
    return typed.put_in(density)
