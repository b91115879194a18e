"""Maximum likelihood and other estimating equations, from a user's log-density."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import RESERVED, parse
from asymptotics._algebra.piecewise import require_smooth
from asymptotics._algebra.special import phi
from asymptotics._algebra.spelling import suggestion
from asymptotics._algebra.symbols import canonical, n
from asymptotics._families.likelihood.censoring import under_censoring, with_censoring
from asymptotics._families.likelihood.covariates import Typed
from asymptotics._families.likelihood.density import Density, Fit
from asymptotics._families.likelihood.exceptions import by_exceptions, by_pieces
from asymptotics._families.likelihood.information import Information
from asymptotics._families.likelihood.predictor import with_predictor
from asymptotics._families.likelihood.problem import Likelihood
from asymptotics._families.likelihood.ratio import likelihood_ratio
from asymptotics._families.likelihood.regularity import require_regular
from asymptotics._problem.arguments import interval, mapping, read_constants, require_used
from asymptotics._problem.estimator import Defined, Estimator, Several, title_of
from numeric.errors import InputError
from numeric.precision import methods_in_turn

MAX_UNKNOWNS = 6
MAX_PARAMETERS = 8
_DECLARE = ", or declare {} known"


@methods_in_turn
class _Fitted(Several):
    """What the two kinds of fit share. A verb that is given a fit takes each of its unknowns."""

    fit: Fit

    def of(self, function: Any, *, constants: Any = None, name: str | None = None) -> Estimator:
        """A smooth function of the fitted values, as an estimator. It may hold n and the known parameters.

        ``constants`` and ``name`` are as in `formula`.
        """
        fit = self.fit
        own = read_constants(constants, [symbol.name for symbol in (*fit.unknowns, *fit.density.parameters)])
        expression = parse(
            function,
            {
                symbol.name: symbol
                for symbol in (*fit.unknowns, *fit.density.known, n)
                if symbol not in (*dict(fit.density.given), *fit.density.covariates.symbols)
            }
            | own,
        )
        if expression.free_symbols.isdisjoint(fit.unknowns):
            raise InputError(f"{function} holds nothing that is estimated; use {_names(fit.unknowns)}.")
        require_used(own, expression)
        require_smooth(expression, fit.unknowns, "The function")
        return Defined(name=title_of(function, name), home=Likelihood((fit,)), expression=expression)

    def each(self) -> list[Estimator]:
        return [self.of(unknown) for unknown in self.fit.unknowns]

    def __repr__(self) -> str:
        stated = "".join(f"\n  {key}: {value}" for key, value in self.fit.describe().items())
        return f"{type(self).__name__} of {_names(self.fit.unknowns)}{stated}"


@methods_in_turn
class MLE(_Fitted):
    """The maximum likelihood estimate from n independent observations. `of` picks what is estimated.

    Parameters
    ----------
    logpdf
        The logarithm of the density or mass function, constants included, as text or a SymPy expression. Every name
        in it but ``variable`` is a parameter. At most six are estimated. The second order takes three, or four
        where the information has a closed form.
    support
        The ends of the support. Each is a number, ``"oo"``, ``"-oo"`` or a formula in the parameters.
        Where an end moves with an estimated one, the density must vanish there.
    positive
        The parameters that are positive.
    ranges
        Open intervals for other parameters, such as ``{"q": (0, 1)}``. The rest range over the real line.
    known
        The parameters that are not estimated.
    constants
        Further known parameters, each with its range, such as the tuning constant of an equation.
    discrete
        Whether the observations are the integers of the support, ends included.
    censored
        A time above which an observation is known only to be so. A name stays a symbol.
    covariates
        Names in the density that change from one observation to the next. A column of numbers is a fixed design, whose
        rows are repeated equally as n grows. A named law, such as ``"normal(0, 1)"``, is drawn with the observation.
    predictor
        A parameter that stands for Xβ, for a design X of any width. The others are common to all rows. `bias` then
        gives a `MatrixBias`.

    Examples
    --------
    >>> rate = MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r")
    """

    def __init__(
        self,
        logpdf: Any,
        *,
        support: Sequence[Any] = ("-oo", "oo"),
        positive: Iterable[Any] = (),
        ranges: Mapping[Any, Sequence[Any]] | None = None,
        known: Iterable[Any] = (),
        constants: Mapping[Any, Sequence[Any]] | None = None,
        discrete: bool = False,
        variable: Any = "x",
        censored: Any = None,
        covariates: Any = None,
        predictor: Any = None,
    ) -> None:
        density = _density(logpdf, support, positive, ranges, known, constants, discrete, variable, covariates)
        density = density if censored is None else with_censoring(density, censored)
        unknowns = _counted(density.estimated)
        require_smooth(density.log_density, unknowns, "The log-density", _DECLARE)
        scores = tuple(_apart(density.log_density).diff(unknown) for unknown in unknowns)
        self.fit = Fit(
            density=density, unknowns=unknowns, equations=scores, limits=unknowns, log_likelihood=density.log_density
        )
        self.fit = self.fit if censored is None else under_censoring(self.fit)
        whole = self.fit if predictor is None else with_predictor(self.fit, predictor)
        require_regular(self.fit)
        self.fit = whole

    def information(self) -> Information:
        """The expected information of one observation. Under a fixed design it is the mean over the rows."""
        return Information.of(self.fit)

    def likelihood_ratio(self, names: Any) -> Estimator:
        """Twice the log-likelihood at its maximum, less at its maximum with the named parameters at the truth.

        Its mean through 1/n is the degrees of freedom plus Bartlett's term.

        Examples
        --------
        >>> MLE("log(r) - r*x", support=(0, "oo"), positive="r").likelihood_ratio("r").mean(1)
        (1, 1/6)
        """
        return likelihood_ratio(self.fit, _listed(names))


@methods_in_turn
class EstimatingEquations(_Fitted):
    """The estimate that makes the sample mean of each of ``equations`` zero, on a sample from ``logpdf``.

    The unknowns are the density's parameters that are not known, unless ``limits`` names others, each with the formula
    in the parameters that it tends to. The other keywords are those of `MLE`.

    Examples
    --------
    >>> moments = EstimatingEquations(["x - 1/r"], "log(r) - r*x", support=(0, "oo"), positive="r")
    """

    def __init__(
        self,
        equations: Any,
        logpdf: Any,
        *,
        limits: Mapping[Any, Any] | None = None,
        support: Sequence[Any] = ("-oo", "oo"),
        positive: Iterable[Any] = (),
        ranges: Mapping[Any, Sequence[Any]] | None = None,
        known: Iterable[Any] = (),
        constants: Mapping[Any, Sequence[Any]] | None = None,
        discrete: bool = False,
        variable: Any = "x",
        covariates: Any = None,
    ) -> None:
        density = _density(logpdf, support, positive, ranges, known, constants, discrete, variable, covariates)
        own = {symbol.name: symbol for symbol in density.parameters}
        targets: dict[sp.Symbol, sp.Expr] = {}
        for key, formula in mapping(limits, "limits", '{"m": "a*s"}').items():
            limit = parse(formula, own)
            if limit.has(*density.covariates.symbols):
                raise InputError(f"The limit of {key} holds a covariate; write it in the parameters alone.")
            if own.get(key) == limit and limit not in density.known:
                targets[limit] = limit
            elif key in (*own, *RESERVED, "n", density.variable.name) or not key.isidentifier():
                raise InputError(f"The name {key!r} is not free for an unknown; call the unknown something else.")
            else:
                targets[sp.Symbol(key, positive=True) if limit.is_positive else sp.Symbol(key, real=True)] = limit
        formulas = list(equations) if isinstance(equations, list | tuple) else [equations]
        names = own | {symbol.name: symbol for symbol in (density.variable, *targets)}
        parsed = tuple(parse(formula, names, observation=density.variable.name, whole=discrete) for formula in formulas)
        used = [symbol for symbol in density.estimated if not targets or sp.Tuple(*parsed).has(symbol)]
        targets = {symbol: symbol for symbol in used} | targets
        unknowns = _counted(tuple(targets))
        if len(parsed) != len(unknowns):
            raise InputError(
                f"There must be one equation for each unknown ({_names(unknowns)}), not {len(parsed)}; "
                "add equations, or declare parameters known."
            )
        for equation in parsed:
            require_smooth(equation, unknowns, f"The equation {equation}", _DECLARE)
        self.fit = Fit(density=density, unknowns=unknowns, equations=parsed, limits=tuple(targets.values()))
        require_regular(self.fit)


def _apart(log_density: sp.Expr) -> sp.Expr:
    """A function with the same derivatives, none of which is a ratio of two products that may overflow."""

    def logarithm(x: sp.Expr) -> sp.Expr:
        if x.is_Mul:
            return sp.Add(*map(logarithm, x.args))
        if isinstance(x, sp.exp):
            return x.args[0]
        if isinstance(x, phi):
            return -(x.args[0] ** 2) / 2
        if x.is_Pow and (x.exp.is_number or not x.base.is_Mul):
            return x.exp * logarithm(x.base)
        return sp.loggamma(x.args[0], evaluate=False) if isinstance(x, sp.gamma) else sp.log(x, evaluate=False)

    terms = (term.as_coeff_Mul() for term in sp.Add.make_args(log_density))
    return sp.Add(*(c * (logarithm(rest.args[0]) if isinstance(rest, sp.log) else rest) for c, rest in terms))


def _names(symbols: Iterable[sp.Symbol]) -> str:
    return ", ".join(symbol.name for symbol in symbols)


def _counted(unknowns: tuple[sp.Symbol, ...]) -> tuple[sp.Symbol, ...]:
    if not unknowns:
        raise InputError("There is nothing to estimate; write the density with a parameter that is not known.")
    if len(unknowns) > MAX_UNKNOWNS:
        raise InputError(f"{_names(unknowns)} are more than the limit of {MAX_UNKNOWNS} unknowns; declare some known.")
    return unknowns


def _listed(given: Any) -> list[str]:
    """Names from a collection, or from one text such as "a, s"."""
    many = isinstance(given, Iterable) and not isinstance(given, str)
    return [canonical(name) for item in (given if many else [given]) for name in re.findall(r"[^\s,]+", str(item))]


def _density(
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
    found: dict[str, sp.Symbol] = {}

    def note(key: str) -> sp.Symbol:
        return found.setdefault(key, sp.Symbol(key))

    name, given = canonical(name), mapping(ranges, "ranges", '{"q": (0, 1)}')
    positive, known = _listed(positive), _listed(known)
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
