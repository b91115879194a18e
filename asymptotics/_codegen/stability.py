"""Rewritings that leave the value of an expression alone and keep its digits in floating point."""

import functools
import itertools
from collections.abc import Iterable

import sympy as sp

from asymptotics._algebra.named import Named
from asymptotics._algebra.special import Phi, besseli, expm1, i0e, i1e, log1p, log_Phi, logaddexp, phi

_GENTLE, _FLOOR = 16, -100
_BY_GAMMA = (sp.factorial, sp.binomial, sp.beta, sp.RisingFactorial)


def stable(x: sp.Expr) -> sp.Expr:
    """``x`` with log1p and expm1 where they apply, and only functions that every language has."""
    if x.is_Atom or isinstance(x, Named):
        return x
    if isinstance(x, _BY_GAMMA):
        return stable(x.rewrite(sp.gamma, piecewise=False))
    if isinstance(x, sp.sin | sp.cos) and sp.denom(x.args[0]).has(sp.exp):  # An angle in the log-odds.
        exponent, rest = _exponent(x.args[0])
        return x.func(stable(rest) * sp.exp(stable(exponent)))
    args = tuple(map(stable, x.args))
    if isinstance(x, besseli):
        return sp.exp(sp.Abs(args[1], evaluate=not args[1].args)) * (i0e, i1e)[args[0]](args[1])
    if isinstance(x, sp.log) and any(isinstance(factor, besseli) for factor in sp.Mul.make_args(x.args[0])):
        return logarithm(growth := _bessel_growth(args[0])) + sp.log(args[0] / growth)
    if x.is_Add and len(shared := set(map(_bessel_growth, args))) == 1 and (common := shared.pop()) != 1:
        return common * sp.Add(*(term / common for term in args))
    if isinstance(x, sp.erfc):
        return 2 * Phi(-sp.sqrt(2) * args[0])
    if isinstance(x, sp.erf):
        return 1 - 2 * Phi(-sp.sqrt(2) * args[0])
    if isinstance(x, sp.log) and x.args[0].is_Add and sp.S.One in x.args[0].args:
        rest = stable(x.args[0] - 1)
        return logaddexp(0, rest.args[0]) if isinstance(rest, sp.exp) else log1p(rest)
    if isinstance(x, sp.log) and isinstance(args[0], expm1):  # Its argument is positive, and may be large.
        return args[0].args[0] + sp.log(-expm1(-args[0].args[0]))
    if x.is_Add and (constant := x.as_coeff_Add()[0]):
        for term in args:
            if isinstance(chance := term.as_coeff_Mul()[1], Phi) and term == -constant * chance:
                return sp.Add(*args) - constant - term + constant * Phi(-chance.args[0])
    if x.is_Add and len(args) == 2:
        for constant, other in (args, args[::-1]):
            if isinstance(soft := other.as_coeff_Mul()[1], logaddexp) and soft.args == (0, -constant * soft / other):
                return other / soft * logaddexp(0, -soft.args[1])
            if constant.is_Rational and other.has(sp.exp) and isinstance(power := -other / constant, sp.exp):
                return -constant * expm1(power.args[0])
    return x if args == x.args else x.func(*args)


def _bessel_growth(term: sp.Expr) -> sp.Expr:
    """The exponentials beside scaled Bessel functions. They cancel in a ratio once they stand outside its sums."""
    growth = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.exp)]
    return sp.Mul(*growth) if growth and term.has(i0e, i1e) else sp.S.One


def log_ratios(x: sp.Expr) -> sp.Expr:
    """``x`` with log1p(v/u) in each sum that depends on log(u + v) and log(u) only through their difference."""
    if x.is_Atom or len(x.atoms(sp.log)) < 2:
        return x
    x = x.func(*map(log_ratios, x.args))
    for whole, part in itertools.permutations(sp.ordered(x.atoms(sp.log)) if x.is_Add else (), 2):
        terms, u = sp.Add.make_args(whole.args[0]), part.args[0]
        if u in terms and not any(term.could_extract_minus_sign() for term in terms):
            ratio = log1p((whole.args[0] - u) / u)
            shorter = x.xreplace({whole: ratio, part: sp.S.Zero})
            if sp.expand(x.xreplace({whole: part + ratio}) - shorter, log=False) == 0:
                return shorter
    return x


def in_logs(x: sp.Expr) -> sp.Expr:
    """``x`` with the logarithm of each product or sum of exponentials taken apart. Its argument must be positive."""

    def may_overflow(node: sp.Expr) -> bool:
        if not isinstance(node, sp.log):
            return False
        inner = node.args[0]
        if inner.is_Add:  # log1p and expm1 serve a sum with the term 1.
            return inner.has(sp.exp, phi) and sp.S.One not in inner.args and sp.S.NegativeOne not in inner.args
        return not inner.is_Atom and not isinstance(inner, sp.log | sp.Abs)

    return x.replace(may_overflow, lambda node: logarithm(node.args[0]))


def _exponent(term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Split a product into a and b, such that it equals exp(a)·b."""
    exponents, others = [], []
    for factor in sp.Mul.make_args(term):
        base, power = (factor, sp.S.One) if isinstance(factor, sp.exp) else factor.as_base_exp()
        if isinstance(base, sp.exp | phi | Phi):
            exponents.append(power * logarithm(base))
        elif base.is_Add and power.is_Integer and (split := _largest_apart(base)):
            exponents.append(power * split[0])
            others.append(split[1] ** power)
        else:
            others.append(factor)
    return sp.Add(*exponents), sp.Mul(*others)


def _largest_apart(total: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """Write a sum as exp(a)·b, with no positive exponent left in b, or return None if it holds no exponential."""
    parts = [_exponent(term) for term in total.args]
    exponents = list(dict.fromkeys(exponent for exponent, _ in parts))
    if exponents == [0]:
        return None
    if len(exponents) == 2 and ((gap := exponents[0] - exponents[1]).is_nonnegative or gap.is_nonpositive):
        largest = exponents[0 if gap.is_nonnegative else 1]  # It then cancels exactly against its like elsewhere.
        return largest, sp.factor_terms(sp.Add(*(rest * sp.exp(exponent - largest) for exponent, rest in parts)))
    largest = functools.reduce(logaddexp, exponents)
    if len(parts) == len(exponents) == 2 and parts[0][1] in (parts[1][1], -parts[1][1]):  # Nothing is left to cancel.
        return largest, parts[0][1] * (1 if parts[0][1] == parts[1][1] else sp.tanh((exponents[0] - exponents[1]) / 2))
    return largest, sp.Add(*(rest * sp.exp(exponent - largest, evaluate=False) for exponent, rest in parts))


def without_overflow(kernel: sp.Expr, *, is_light: bool = True) -> sp.Expr:
    """A kernel whose ratios of exponentials stay finite where their numerators and denominators would not.

    A kernel in one gentle exponential is left alone if its law `is_light`, and so has no mass where that overflows.
    """
    rates = [call.args[0].as_content_primitive() for call in kernel.atoms(sp.exp)]
    is_gentle = len({line for _, line in rates}) < 2 and all(is_light and size <= _GENTLE for size, _ in rates)
    if is_gentle and not kernel.has(Phi):
        return kernel
    terms = map(_exponent, sp.Add.make_args(in_logs(kernel)))
    return sp.Add(*(rest * sp.exp(exponent, evaluate=False) if exponent else rest for exponent, rest in terms))


def without_underflow(x: sp.Expr) -> sp.Expr:
    """A sum whose factors and logarithms of 1 - exp(-c·exp(u)) stay right where exp(u) underflows.

    Below a floor such a factor is proportional to exp(u). It is taken at the floor, and the rest joins the exponent.
    """

    def apart(total: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
        """It is exp(first) times second."""
        number, call = stable(total).as_coeff_Mul()
        if not isinstance(call, expm1) or not (parts := _exponent(call.args[0]))[0]:
            return None
        held = sp.Max(parts[0], _FLOOR, evaluate=False)
        return sp.Min(parts[0] - _FLOOR, 0, evaluate=False), number * expm1(parts[1] * sp.exp(held, evaluate=False))

    def rewritten(term: sp.Expr) -> sp.Expr:
        below, others = sp.S.Zero, []
        for factor in sp.Mul.make_args(term):
            base, power = factor.as_base_exp()
            if base.is_Add and power.is_Integer and (found := apart(base)):
                below += power * found[0]
                others.append(found[1] ** power)
            elif isinstance(factor, sp.log) and (found := apart(factor.args[0])):
                others.append(found[0] + sp.log(found[1], evaluate=False))
            else:
                others.append(factor)
        if not below:
            return sp.Mul(*others)
        growths, others = sp.sift(others, lambda factor: isinstance(factor, sp.exp), binary=True)
        return sp.Mul(*others) * sp.exp(sp.Add(below, *(growth.exp for growth in growths)), evaluate=False)

    return sp.Add(*map(rewritten, sp.Add.make_args(x))) if any(f.exp.has(sp.exp) for f in x.atoms(sp.exp)) else x


def logarithm(x: sp.Expr) -> sp.Expr:
    """log|x|, taken factor by factor, so that it is finite where the factors overflow or underflow."""
    if isinstance(x, _BY_GAMMA):
        return logarithm(x.rewrite(sp.gamma, piecewise=False))
    if x.is_Mul:
        return sp.Add(*map(logarithm, x.args))
    if x.is_Pow:
        return x.exp * logarithm(x.base)
    if isinstance(x, sp.exp):
        return in_logs(x.args[0])
    if isinstance(x, Phi):
        return log_Phi(x.args[0])
    if isinstance(x, sp.gamma):
        return sp.loggamma(x.args[0], evaluate=False)
    if isinstance(x, phi):
        return -(x.args[0] ** 2) / 2 - sp.log(2 * sp.pi) / 2
    if isinstance(x, sp.cosh):
        return logaddexp(x.args[0], -x.args[0]) - sp.log(2)
    if x.is_Add and x.has(sp.exp, phi) and all(term.is_positive for term in x.args):
        return functools.reduce(logaddexp, map(logarithm, x.args))
    if x.is_Add and (split := _largest_apart(x)):
        return split[0] + sp.log(sp.Abs(split[1], evaluate=False), evaluate=False)
    if x.is_number or x.is_positive:
        return sp.log(abs(x))
    return sp.log(sp.Abs(x, evaluate=False), evaluate=False)


def _linear(form: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """The slope and intercept of an expression that is linear in x."""
    if not form.has(x) or not form.is_polynomial(x) or (slope := form.diff(x)).has(x) or slope == 0:
        return None
    return slope, form.xreplace({x: sp.S.Zero})


def differences(expressions: Iterable[sp.Expr], x: sp.Symbol) -> dict[sp.Expr, tuple[sp.Expr, sp.Expr]]:
    """The sums linear in x that may cancel, such as x - mu and 1 - x, with their slopes and intercepts."""
    found = {form: _linear(form, x) for form in sp.ordered(sp.Tuple(*expressions).atoms(sp.Add))}
    return {form: line for form, line in found.items() if line and not (line[1] == 1 and line[0].is_positive)}


def landmarks(density: sp.Expr, kernels: Iterable[sp.Expr], x: sp.Symbol) -> list[sp.Expr]:
    """Return the values of x at which a difference in the density vanishes, or the integrand has a kink or a jump."""
    everything = sp.Tuple(density, *kernels)
    kinks = [atom.args[0] for atom in everything.atoms(sp.Abs, sp.sign, sp.Heaviside)]
    kinks += [a - b for atom in everything.atoms(sp.Min, sp.Max) for a in atom.args for b in atom.args]
    lines = [*differences([density], x).values(), *filter(None, (_linear(kink, x) for kink in kinks))]
    return list(sp.ordered({sp.expand(-rest / slope) for slope, rest in lines}))
