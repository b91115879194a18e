"""The names by which users call functions: those of the table, identities in them, and the spellings of R and SciPy."""

import math
from collections.abc import Callable

import sympy as sp

from asymptotics._algebra.held import applied
from asymptotics._algebra.special import SPELLINGS, Phi, besseli, dzeta, logit, phi, qnorm
from numeric.errors import InputError

_MOST_ORDER = 200
_MOST_BESSEL_ORDER = 20
_MOST_FACTORS = 20
_MOST_GAMMA = 10**6


def _gamma(x: sp.Expr) -> sp.Expr:
    if x.is_Rational and abs(x) > _MOST_GAMMA:
        raise InputError(f"The gamma function of {x} is too large; write the formula with loggamma.")
    return applied(sp.gamma, x)


def _loggamma(x: sp.Expr) -> sp.Expr:
    return applied(sp.loggamma, x)


def _order(order: sp.Expr) -> sp.Expr:
    if not (order.is_Integer and 0 <= order <= _MOST_ORDER):
        raise InputError(f"The order of a derivative must be a whole number from 0 to {_MOST_ORDER}, not {order}.")
    return order


def _polygamma(order: sp.Expr, x: sp.Expr) -> sp.Expr:
    return applied(sp.polygamma, _order(order), x)


def _zeta(s: sp.Expr, start: sp.Expr = sp.S.One) -> sp.Expr:
    if s.free_symbols and start == 1:
        return dzeta(0, s)
    if not (s.is_Rational and 1 < s <= _MOST_ORDER):
        raise InputError(f"The first argument of zeta must here be a number above 1 and up to {_MOST_ORDER}, not {s}.")
    if start == 1:
        return sp.zeta(s)
    return (-1) ** s * _polygamma(s - 1, start) / sp.factorial(s - 1) if s.is_Integer else sp.zeta(s, start)


def _besseli(order: sp.Expr, x: sp.Expr) -> sp.Expr:
    if not ((2 * order).is_Integer and abs(order) <= _MOST_BESSEL_ORDER):
        raise InputError(
            f"The order of a Bessel function must be a multiple of 1/2 within ±{_MOST_BESSEL_ORDER}, not {order}; "
            "write besseli(order, x), or R's besselI(x, order)."
        )
    return besseli(order, x)


def _binomial(size: sp.Expr, k: sp.Expr) -> sp.Expr:
    """Return the binomial coefficient. For a small whole k it is a polynomial, and so is defined at every size."""
    if k.is_Integer and 0 <= k <= _MOST_FACTORS and sp.count_ops(size) <= _MOST_FACTORS:
        return sp.Mul(*(size - j for j in range(k))) / math.factorial(k)
    return _gamma(size + 1) / (_gamma(k + 1) * _gamma(size - k + 1))


def _expit(x: sp.Expr) -> sp.Expr:
    return 1 / (1 + sp.exp(-x))


FUNCTIONS: dict[str, Callable[..., sp.Expr]] = {function.__name__: function for function in SPELLINGS} | {
    "Heaviside": lambda x: sp.Heaviside(x),
    "sqrt": lambda x: sp.sqrt(x),
    "log1p": lambda x: sp.log(1 + x),
    "expm1": lambda x: sp.exp(x) - 1,
    "log2": lambda x: sp.log(x, 2),
    "log10": lambda x: sp.log(x, 10),
    "cot": lambda x: sp.cos(x) / sp.sin(x),
    "sec": lambda x: 1 / sp.cos(x),
    "csc": lambda x: 1 / sp.sin(x),
    "coth": lambda x: 1 / sp.tanh(x),
    "sech": lambda x: 1 / sp.cosh(x),
    "csch": lambda x: 1 / sp.sinh(x),
    "erf": lambda x: 1 - 2 * Phi(-sp.sqrt(2) * x),
    "erfc": lambda x: 2 * Phi(-sp.sqrt(2) * x),
    "erfinv": lambda x: qnorm((1 + x) / 2) / sp.sqrt(2),
    "expit": _expit,
    "gamma": _gamma,
    "loggamma": _loggamma,
    "polygamma": _polygamma,
    "digamma": lambda x: _polygamma(sp.S.Zero, x),
    "trigamma": lambda x: _polygamma(sp.S.One, x),
    "factorial": lambda x: _gamma(x + 1),
    "beta": lambda a, b: _gamma(a) * _gamma(b) / _gamma(a + b),
    "lbeta": lambda a, b: _loggamma(a) + _loggamma(b) - _loggamma(a + b),
    "binomial": _binomial,
    "besseli": _besseli,
    "zeta": _zeta,
    "qnorm": lambda x, mean=0, sd=1: mean + sd * qnorm(x),
}
"""Each function under its main name."""

_SYNONYMS = {
    "Abs": "abs fabs",
    "Min": "min pmin minimum",
    "Max": "max pmax maximum",
    "log": "ln",
    "loggamma": "lgamma gammaln",
    "digamma": "psi",
    "lbeta": "betaln",
    "binomial": "choose comb binom",
    "besseli": "iv",
    "Phi": "ndtr",
    "qnorm": "ndtri probit",
    "expit": "sigmoid",
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}

NAMES: dict[str, Callable[..., sp.Expr]] = {
    **FUNCTIONS,
    **{other: FUNCTIONS[name] for name, others in _SYNONYMS.items() for other in others.split()},
    "pnorm": lambda x, mean=0, sd=1: Phi((x - mean) / sd),
    "dnorm": lambda x, mean=0, sd=1: phi((x - mean) / sd) / sd,
    "plogis": lambda x, location=0, scale=1: _expit((x - location) / scale),
    "qlogis": lambda x, location=0, scale=1: location + scale * logit(x),
    "log_ndtr": lambda x: sp.log(Phi(x)),
    "logaddexp": lambda x, y: sp.log(sp.exp(x) + sp.exp(y)),
    "lfactorial": lambda x: _loggamma(x + 1),
    "lchoose": lambda size, k: _loggamma(size + 1) - _loggamma(k + 1) - _loggamma(size - k + 1),
    "psigamma": lambda x, order=sp.S.Zero: _polygamma(order, x),
    "besselI": lambda x, order: _besseli(order, x),
    "dzeta": lambda order, s: dzeta(_order(order), s),
    "i0": lambda x: besseli(0, x),
    "i1": lambda x: besseli(1, x),
}
"""Every name that may be called. Those from R take their arguments in R's order."""
