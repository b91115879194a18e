"""Functions of sample means, and expectations of expressions in named variables."""

from collections.abc import Iterable, Mapping
from typing import Any

from asymptotics._derive.parametric import ParametricQuantity
from asymptotics._expansion.expansion import Expansion
from asymptotics._models.means.formulas import read_means, read_variables
from asymptotics._models.statistic import Statistic
from asymptotics._verbs.derive import expand
from numeric.precision import in_turn


@in_turn()
def of_means(formula: Any, distribution: Mapping[Any, Any] | None = None, *, positive: Iterable[Any] = ()) -> Statistic:
    """A smooth function of sample means, for `mean`, `bias`, `variance`, `mse` and `simulate`.

    Parameters
    ----------
    formula
        Text or a SymPy expression in n and in mean(...), var(...), sd(...), cov(..., ...) and corr(..., ...), all
        with divisor n.
    distribution
        An independent law for each variable, as in ``{"x": "gamma(a, s)"}``. Without it, every name inside a mean is
        a variable, and results are in their joint cumulants: k_21 is of order 2 in the alphabetically first
        variable and 1 in the second.
    positive
        Names of parameters to take as positive, beyond those that the laws imply.

    Examples
    --------
    >>> of_means("mean(x)/mean(y)", {"x": "poisson(m)", "y": "gamma(a, 1)"}).mean(1)
    (m/a, m/a**2)
    """
    return read_means(formula, distribution, positive)


@in_turn()
def of_variables(expr: Any, variables: Mapping[Any, Any] | None = None) -> Statistic:
    """An expression in independent variables whose laws depend on n, for `variance`, `bias` and `mse`.

    The arguments are those of `expectation`. The true value is the limit of the mean.
    """
    return read_variables(expr, variables)


def expectation(expr: Any, order: int = 2, *, variables: Mapping[Any, Any] | None = None) -> Expansion:
    """Expand the mean of an expression in normal, chi-square, gamma, binomial and Poisson variables.

    Parameters
    ----------
    expr
        A SymPy expression in variables of ``sympy.stats``, or text. The symbol named n is the one that grows.
    order
        The last power of 1/n that is kept.
    variables
        The law of each variable that is not from ``sympy.stats``.

    Examples
    --------
    >>> expectation("log(X/n)", variables={"X": "chi_square(n - 1)"}).terms
    (0, -2, -11/6)
    """
    return expand(ParametricQuantity("mean", of_variables(expr, variables)), order)
