"""The functions that formulas may contain, with their spelling in each output language."""

from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from numeric.precision import mp


class _RealFunction(sp.Function):
    """A real function of one real argument that SymPy can evaluate and lambdify through its elementary form."""

    nargs = 1

    def _eval_is_real(self) -> bool | None:
        return self.args[0].is_real or None

    def _eval_rewrite(self, rule: Any, args: tuple[sp.Expr, ...], **hints: Any) -> sp.Expr | None:
        elementary = self.elementary(*args)
        return elementary.rewrite(rule) if rule in (sp.erf, sp.erfc, sp.exp, sp.log) else None

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return self.elementary(*self.args)._eval_evalf(prec) if not self.free_symbols else None

    def _numpycode(self, printer: Any) -> str:
        return f"({printer._print(self.elementary(*self.args))})"

    _mpmathcode = _pythoncode = _numpycode


class Phi(_RealFunction):
    """The standard normal distribution function."""

    @staticmethod
    def elementary(x: sp.Expr) -> sp.Expr:
        return sp.erfc(-x / sp.sqrt(2)) / 2

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        sign, rest = x.as_coeff_Mul()
        if isinstance(rest, qnorm) and sign in (1, -1):
            return rest.args[0] if sign == 1 else 1 - rest.args[0]
        return {sp.S.Zero: sp.S.Half, sp.oo: sp.S.One, -sp.oo: sp.S.Zero}.get(x)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return phi(self.args[0])

    def _eval_is_positive(self) -> bool | None:
        return self._eval_is_real()

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return latex_call(printer, r"\Phi", self.args, exp)


class phi(_RealFunction):
    """The standard normal density."""

    @staticmethod
    def elementary(x: sp.Expr) -> sp.Expr:
        return sp.exp(-(x**2) / 2) / sp.sqrt(2 * sp.pi)

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        if x in (sp.oo, -sp.oo):
            return sp.S.Zero
        return cls(-x) if x.could_extract_minus_sign() else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -self.args[0] * self

    def _eval_is_positive(self) -> bool | None:
        return self._eval_is_real()

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return latex_call(printer, r"\varphi", self.args, exp)


class logit(_RealFunction):
    """The log-odds log(x/(1 - x)) of a probability."""

    @staticmethod
    def elementary(x: sp.Expr) -> sp.Expr:
        return sp.log(x / (1 - x))

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        return sp.S.Zero if x == sp.S.Half else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return 1 / (self.args[0] * (1 - self.args[0]))

    def _eval_is_real(self) -> bool:
        return True


class qnorm(sp.Function):
    """The standard normal quantile, which is the inverse of `Phi`."""

    nargs = 1

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        if isinstance(x, Phi):
            return x.args[0]
        if x.is_Rational and not 0 < x < 1:
            return {0: -sp.oo, 1: sp.oo}.get(x, sp.nan)
        if x == sp.S.Half:
            return sp.S.Zero
        mirrored = x < sp.S.Half if x.is_Rational else x.is_Add and sp.S.One in x.args
        return -cls(1 - x) if mirrored else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return 1 / phi(self)

    def _eval_is_real(self) -> bool:
        return True

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if not self.is_number:
            return None
        with mp.workprec(prec + 20):
            return sp.Float(normal_quantile(mp.mpf(self.args[0]._to_mpmath(prec + 20))), precision=prec)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        call = latex_call(printer, r"\Phi^{-1}", self.args, None)
        return call if exp is None else rf"\left({call}\right)^{{{exp}}}"


def normal_quantile(p: Any) -> Any:
    """`qnorm` in the working precision. In the tails it is found by Newton's method on log Φ, which is concave."""
    if not 0 < p < 1:
        return mp.nan
    if p > 0.75:
        return -normal_quantile(1 - p)
    if p > 0.2:
        return mp.sqrt(2) * mp.erfinv(2 * p - 1)
    with mp.extraprec(20):
        x = -mp.sqrt(-2 * mp.log(p))
        for _ in range(mp.prec.bit_length() + 3):
            x -= mp.log((tail := mp.ncdf(x)) / p) * tail / mp.npdf(x)
    return +x


class besseli(sp.besseli):
    """The modified Bessel function I of a whole or half-whole order. Its recurrence leaves only the orders 0 and 1."""

    @classmethod
    def eval(cls, order: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        if abs(order) == sp.S.Half:
            return sp.sqrt(2 / (sp.pi * x)) * (sp.sinh(x) if order > 0 else sp.cosh(x))
        if x == 0 and order.is_Integer:
            return sp.S(int(order == 0))
        if order in (0, 1):
            return (-1) ** order * cls(order, -x) if x.could_extract_minus_sign() else None
        if order == -1:
            return cls(1, x)
        way = sp.sign(order)
        terms = sp.Add.make_args(cls(order - way, x))
        return cls(order - 2 * way, x) - sp.Add(*(2 * (abs(order) - 1) * term / x for term in terms))

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        order, x = self.args
        return besseli(0, x) - self / x if order else besseli(1, x)

    def _eval_is_extended_positive(self) -> bool | None:
        order, x = self.args
        return (x.is_positive if order else x.is_real) or None

    def _eval_is_finite(self) -> bool | None:
        return self.args[1].is_finite or None


class dzeta(sp.Function):
    """Derivative k of Riemann's zeta function at s > 1, as dzeta(k, s). SymPy's zeta has no derivative in s."""

    nargs = 2

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        return dzeta(self.args[0] + 1, self.args[1])

    def _eval_is_real(self) -> bool | None:
        return self.args[1].is_real or None

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if not self.is_number:
            return None
        with mp.workprec(prec + 20):
            return sp.Float(mp.zeta(self.args[1]._to_mpmath(prec + 20), 1, int(self.args[0])), precision=prec)

    def _sympystr(self, printer: Any) -> str:
        k, s = map(printer._print, self.args)
        return f"dzeta({k}, {s})" if self.args[0] else f"zeta({s})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return latex_call(printer, rf"{{\zeta^{{({self.args[0]})}}}}" if self.args[0] else r"\zeta", self.args[1:], exp)


def latex_call(printer: Any, name: str, args: tuple[sp.Expr, ...], exp: str | None) -> str:
    """LaTeX for ``name(args)``, raised to ``exp`` if that is given."""
    power = "" if exp is None else f"^{{{exp}}}"
    return rf"{name}{power}\!\left({', '.join(map(printer._print, args))}\right)"


class log1p(sp.Function):
    """log(1 + x), accurate for small x.

    This and the functions below stand only in generated code, never in formulas.
    """


class expm1(sp.Function):
    """exp(x) - 1."""


class logaddexp(sp.Function):
    """log(exp(x) + exp(y))."""


class log_Phi(sp.Function):
    """log(Phi(x)), which is finite where Phi(x) underflows."""


class i0e(sp.Function):
    """besseli(0, x)*exp(-|x|), which does not overflow."""


class i1e(sp.Function):
    """besseli(1, x)*exp(-|x|)."""


class magnitude(sp.Function):
    """|x|, in a form that SymPy does not try to simplify."""

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        return abs(x) if x.is_Number else None


@dataclass(frozen=True)
class Spelling:
    """Format strings for a constant or a call; ``{0}`` is the first argument, and ``@name`` is a support routine."""

    numpy: str
    mpmath: str
    r: str
    c: str


def _common(name: str) -> Spelling:
    return Spelling(f"np.{name}({{0}})", f"mpmath.{name}({{0}})", f"{name}({{0}})", f"{name}({{0}})")


# The functions that users may type. `vocabulary` has their other names, and the functions that reduce to these.
SPELLINGS: dict[Any, Spelling] = {
    Phi: Spelling("special.ndtr({0})", "mpmath.ncdf({0})", "pnorm({0})", "@pnorm({0})"),
    phi: Spelling("(np.exp(-np.square({0})/2)/np.sqrt(2*np.pi))", "mpmath.npdf({0})", "dnorm({0})", "@dnorm({0})"),
    logit: Spelling("special.logit({0})", "mpmath.log(({0})/(1 - ({0})))", "qlogis({0})", "@logit({0})"),
    **{f: _common(f.__name__) for f in (sp.exp, sp.log, sp.sqrt, sp.sin, sp.cos, sp.tan, sp.sinh, sp.cosh, sp.tanh)},
    sp.Abs: Spelling("np.abs({0})", "abs({0})", "abs({0})", "fabs({0})"),
    sp.sign: Spelling("np.sign({0})", "mpmath.sign({0})", "sign({0})", "@sign({0})"),
    sp.Heaviside: Spelling(
        "((np.sign({0}) + 1)/2)", "((mpmath.sign({0}) + 1)/2)", "((sign({0}) + 1)/2)", "((@sign({0}) + 1)/2)"
    ),
    sp.Min: Spelling("np.minimum({0}, {1})", "min({0}, {1})", "pmin({0}, {1})", "@min({0}, {1})"),
    sp.Max: Spelling("np.maximum({0}, {1})", "max({0}, {1})", "pmax({0}, {1})", "@max({0}, {1})"),
    **{
        f: replace(_common(f.__name__), numpy=f"np.arc{f.__name__[1:]}({{0}})")
        for f in (sp.asin, sp.acos, sp.atan, sp.asinh, sp.acosh, sp.atanh)
    },
    qnorm: Spelling("special.ndtri({0})", "@qnorm({0})", "qnorm({0})", "@qnorm({0})"),
    sp.gamma: Spelling("special.gamma({0})", "mpmath.gamma({0})", "gamma({0})", "tgamma({0})"),
    sp.loggamma: Spelling("special.gammaln({0})", "mpmath.loggamma({0}).real", "lgamma({0})", "lgamma({0})"),
    sp.polygamma: Spelling(
        "special.polygamma({0}, {1})", "mpmath.psi(int({0}), {1})", "psigamma({1}, {0})", "@polygamma({0}, {1})"
    ),
}

# Everything that code can be written for.
TABLE: dict[Any, Spelling] = SPELLINGS | {
    magnitude: replace(SPELLINGS[sp.Abs], numpy="abs({0})"),
    log1p: _common("log1p"),
    expm1: _common("expm1"),
    logaddexp: Spelling(
        "np.logaddexp({0}, {1})",
        "mpmath.log(mpmath.exp({0}) + mpmath.exp({1}))",
        "@logaddexp({0}, {1})",
        "@logaddexp({0}, {1})",
    ),
    log_Phi: Spelling(
        "special.log_ndtr({0})",
        "(mpmath.log(mpmath.ncdf({0})) if {0} < 0 else mpmath.log1p(-mpmath.ncdf(-({0}))))",
        "pnorm({0}, log.p = TRUE)",
        "@log_pnorm({0})",
    ),
    **{
        f: Spelling(
            f"special.i{k}e({{0}})",
            f"(mpmath.besseli({k}, {{0}})*mpmath.exp(-abs({{0}})))",
            f"@bessel({k}, {{0}})",
            f"@bessel({k}, {{0}})",
        )
        for k, f in enumerate((i0e, i1e))
    },
    dzeta: Spelling("@dzeta({0}, {1})", "mpmath.zeta({1}, 1, int({0}))", "@dzeta({0}, {1})", "@dzeta({0}, {1})"),
    sp.zeta: Spelling("special.zeta({0}, {1})", "mpmath.zeta({0}, {1})", "@zeta({0}, {1})", "@zeta({0}, {1})"),
    sp.pi: Spelling("np.pi", "(+mpmath.pi)", "pi", "3.141592653589793"),
    sp.E: Spelling("np.e", "(+mpmath.e)", "exp(1)", "exp(1.0)"),
    sp.EulerGamma: Spelling("np.euler_gamma", "(+mpmath.euler)", "0.5772156649015329", "0.5772156649015329"),
    sp.oo: Spelling("np.inf", "mpmath.inf", "Inf", "INFINITY"),
    -sp.oo: Spelling("-np.inf", "-mpmath.inf", "-Inf", "-INFINITY"),
}
