"""The verbs that make an estimator: from a formula, sample means, named variables or other estimators."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import sympy as sp

from asymptotics._algebra.parser import parse, whole_number
from asymptotics._algebra.piecewise import require_smooth
from asymptotics._algebra.symbols import n
from asymptotics._expansion.expansion import Expansion
from asymptotics._families.classification.catalogue import named, renamed
from asymptotics._problem.arguments import mapping, read_constants, require_used
from asymptotics._problem.debiased import Debiased
from asymptotics._problem.estimator import Combined, Defined, Estimator, home_of, inherited, title_of
from asymptotics._settings import Settings
from asymptotics._verbs.derive import QUANTITIES, expand
from asymptotics._verbs.request import name_of, request, resolve
from numeric.errors import InputError
from numeric.precision import in_turn


@in_turn()
def formula(expression: Any, *, on: str = "training", name: str | None = None, constants: Any = None) -> Estimator:
    """Make an estimator of an error rate that averages ``expression`` over some points.

    It is accepted wherever the name of an estimator is.

    Parameters
    ----------
    expression
        Text or a SymPy expression in w, D, L, n1, n2, n and p.
    on
        The points to average over: "training", "new" or "left_out".
    name
        What results call the estimator. The default is the formula itself.
    constants
        The open interval of each further name in the formula, as in ``{"h": (0, "oo")}``. It stays a symbol in a
        series, and gets a value wherever p and delta do.

    Examples
    --------
    >>> print(formula("Phi(-w/D)", on="left_out", name="smoothed"))
    smoothed: Phi(-w/D) on left-out points
    """
    found = resolve(expression, on, constants)
    return found if name is None else renamed(found, str(name))


@in_turn()
def of_means(
    formula: Any,
    distribution: Mapping[Any, Any] | None = None,
    *,
    positive: Iterable[Any] = (),
    constants: Any = None,
    name: str | None = None,
) -> Estimator:
    """Make an estimator that is a smooth function of sample means.

    Parameters
    ----------
    formula
        Text or a SymPy expression in n and in mean(...), var(...), sd(...), cov(..., ...) and corr(..., ...), all
        with divisor n.
    distribution
        An independent law for each variable, as in ``{"x": "gamma(a, s)"}``. Without it, every name inside a mean that
        is no constant is a variable, and results are in their joint cumulants: k_21 is of order 2 in the
        alphabetically first variable and 1 in the second.
    positive
        Names of parameters to take as positive, beyond those that the laws imply.
    constants, name
        As in `formula`.

    Examples
    --------
    >>> of_means("mean(x)/mean(y)", {"x": "poisson(m)", "y": "gamma(a, 1)"}).mean(1)
    (m/a, m/a**2)
    """
    from asymptotics._families.means.formulas import read_means

    problem, expression = read_means(formula, distribution, positive, read_constants(constants))
    return Defined(name=title_of(formula, name), home=problem, expression=expression)


@in_turn()
def of_variables(
    expr: Any, variables: Mapping[Any, Any] | None = None, *, constants: Any = None, name: str | None = None
) -> Estimator:
    """Make an estimator that is an expression in independent variables whose laws depend on n.

    The arguments are those of `expectation`. The true value is the limit of the mean.

    Examples
    --------
    >>> from asymptotics import variance
    >>> variance(of_variables("log(X/n)", {"X": "chi_square(n)"})).terms
    (0, 2, 2)
    """
    from asymptotics._families.means.formulas import read_variables

    problem, expression, written = read_variables(expr, variables, read_constants(constants))
    return Defined(name=title_of(written, name), home=problem, expression=expression)


def expectation(
    expr: Any, order: int = 2, *, variables: Mapping[Any, Any] | None = None, constants: Any = None
) -> Expansion:
    """Expand the mean of an expression in normal, chi-square, gamma, binomial and Poisson variables.

    Parameters
    ----------
    expr
        A SymPy expression in variables of ``sympy.stats``, or text. The symbol named n is the one that grows.
    order
        The last power of 1/n that is kept.
    variables
        The law of each variable that is not from ``sympy.stats``.
    constants
        As in `formula`.

    Examples
    --------
    >>> expectation("log(X/n)", variables={"X": "chi_square(n - 1)"}).terms
    (0, -2, -11/6)
    """
    return expand(QUANTITIES["mean"](request([of_variables(expr, variables, constants=constants)], {})), order)


@in_turn()
def combine(
    formula: Any, estimators: Mapping[str, Any] | None = None, *, constants: Any = None, name: str | None = None
) -> Estimator:
    """Make an estimator that is a smooth function of other estimators on the same sample.

    Parameters
    ----------
    formula
        Text or a SymPy expression in n, the constants and names of estimators.
    estimators
        The estimator that each name stands for. A name from the catalogue needs no entry.
    constants, name
        As in `formula`.

    Examples
    --------
    >>> from asymptotics import bias
    >>> mix = combine("(1 - t)*apparent + t*leave_one_out", constants={"t": (0, 1)})
    >>> bias(mix, target="bayes", order=1).subs(t="1/2").terms
    (0, 0)
    """
    given = {key: resolve(value) for key, value in mapping(estimators, "estimators", '{"a": fit.of("k")}').items()}
    own, parts = read_constants(constants, given), {}

    def stand_in(key: str) -> sp.Symbol:
        parts[sp.Symbol(key, real=True)] = given[key] if key in given else named(key)
        return sp.Symbol(key, real=True)

    if "n" in given:
        raise InputError("n is the sample size; give that estimator another name.")
    expression = parse(formula, own | {"n": n}, new_symbol=stand_in, declared=given)
    used = {symbol: part for symbol, part in parts.items() if expression.has(symbol)}
    if not used:
        raise InputError(f"{formula} holds no estimator; write it in names such as apparent, or those of estimators=.")
    require_used(own, expression)
    require_smooth(expression, used, "The combination")
    return Combined(
        name=title_of(formula, name),
        home=home_of(used.values()),
        settings=tuple(inherited(used.values(), {}).items()),
        expression=expression,
        parts=tuple(used.items()),
    )


@in_turn()
def debias(
    estimator: Any,
    *,
    order: int = 1,
    target: Any = None,
    on: str | None = None,
    name: str | None = None,
    **settings: Unpack[Settings],
) -> Estimator:
    """Make an estimator of the same thing whose bias is of order n^-(order + 1).

    The leading term of the bias is subtracted with estimates in place of the parameters, the bias of the result is
    derived, and so on. The corrections of an error rate have poles at D = 0, so it is then clipped to [0, 1], which
    changes no coefficient. The other parameters are those of `bias`.

    Examples
    --------
    >>> from asymptotics import bias
    >>> bias(debias("plugin", order=2)).terms
    (0, 0, 0)
    """
    count, asked = whole_number("order", order, 1), request([estimator], {"target": target, "on": on, **settings})
    (base,), goal = asked.estimators, asked.target or asked.problem.targets[0]
    against = "" if goal == asked.problem.targets[0] else f", target={name_of(goal)}"
    everyone = [base, *([goal] if isinstance(goal, Estimator) else [])]
    given = {key: value for key, value in settings.items() if value is not None}
    debiased = Debiased(
        name=title_of(f"debias({base.name}, order={count}{against})", name),
        home=home_of(everyone),
        settings=tuple((inherited(everyone, given) | given).items()),
        base=base,
        target=goal,
        order=count,
    )
    asked.problem.written(debiased.function(asked.problem))  # A refusal comes now, and not at first use.
    return debiased
