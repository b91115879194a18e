"""Maximum likelihood and other estimating equations, from a user's log-density."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import RESERVED, parse
from asymptotics._algebra.piecewise import require_smooth
from asymptotics._algebra.special import phi
from asymptotics._algebra.symbols import n
from asymptotics._families.likelihood.censoring import under_censoring, with_censoring
from asymptotics._families.likelihood.density import Fit
from asymptotics._families.likelihood.information import Information
from asymptotics._families.likelihood.predictor import with_predictor
from asymptotics._families.likelihood.problem import Likelihood
from asymptotics._families.likelihood.ratio import likelihood_ratio
from asymptotics._families.likelihood.reading import names_in, read_density
from asymptotics._families.likelihood.regularity import require_regular
from asymptotics._problem.arguments import mapping, read_constants, require_used
from asymptotics._problem.estimator import Defined, Estimator, Several, title_of
from numeric.errors import InputError
from numeric.precision import methods_in_turn

MAX_UNKNOWNS = 6
_DECLARE = ", or declare {} known"


@methods_in_turn
class _Fitted(Several):
    """What the two kinds of fit share. A verb that is given a fit takes each of its unknowns."""

    fit: Fit

    def of(self, function: Any, *, constants: Any = None, name: str | None = None) -> Estimator:
        """A smooth function of the fitted values, as an estimator that every verb takes.

        ``function`` is a formula, such as ``"r"`` or ``"1/r"``. Each estimated parameter in it stands for its estimate,
        and it may also hold n and the known parameters. ``constants`` and ``name`` are as in `formula`.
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
    """The maximum likelihood estimate from n independent observations with a density of your own.

    A verb that is given the fit treats every estimated parameter. `of` picks one of them, or a function of them.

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
    variable
        The name of the observation in ``logpdf``.
    censored
        The time of censoring on the right: of a larger observation, it is known only that it is larger. Give a number,
        or a name that stays a symbol in the results.
    covariates
        Names in the density that change from one observation to the next. A column of numbers is a fixed design, whose
        rows are repeated equally as n grows. A named law, such as ``"normal(0, 1)"``, is drawn with the observation.
    predictor
        A parameter that stands for Xβ, for a design X of any width. The others are common to all rows. `bias` then
        gives a `MatrixBias`.

    Examples
    --------
    The estimate of an exponential rate r has the bias r/n to the first order:

    >>> from asymptotics import bias
    >>> exponential = MLE("log(r) - r*x", support=(0, "oo"), positive="r")
    >>> bias(exponential.of("r"), order=1).coefficient(1)
    r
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
        density = read_density(logpdf, support, positive, ranges, known, constants, discrete, variable, covariates)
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
        """The likelihood ratio statistic for the hypothesis that the named parameters have their true values.

        It is twice the log-likelihood at its maximum, less twice its maximum with those parameters held at the truth.

        Its mean through 1/n is the degrees of freedom plus Bartlett's term.

        Examples
        --------
        >>> MLE("log(r) - r*x", support=(0, "oo"), positive="r").likelihood_ratio("r").mean(1)
        (1, 1/6)
        """
        return likelihood_ratio(self.fit, names_in(names))


@methods_in_turn
class EstimatingEquations(_Fitted):
    """The estimate that makes the sample mean of each of ``equations`` zero, on a sample from ``logpdf``.

    The other keywords are those of `MLE`, and `of` picks an estimator in the same way.

    Parameters
    ----------
    equations
        One formula for each unknown, in the observation, the unknowns and the known parameters. Each must have the mean
        zero at the true values.
    logpdf
        The logarithm of the density that the sample really comes from.
    limits
        By default the unknowns are the density's parameters that are not known. This names others, each with what it
        tends to as a formula in the parameters, as in ``{"m": "a*s"}``.

    Examples
    --------
    The method of moments for an exponential rate r:

    >>> from asymptotics import bias
    >>> moments = EstimatingEquations(["x - 1/r"], "log(r) - r*x", support=(0, "oo"), positive="r")
    >>> bias(moments.of("r"), order=1).coefficient(1)
    r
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
        density = read_density(logpdf, support, positive, ranges, known, constants, discrete, variable, covariates)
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
    """The log-density with its logarithms of products taken apart.

    Its derivatives are the same, but none is then a ratio of two products that may overflow.
    """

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
