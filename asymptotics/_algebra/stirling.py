"""Gamma functions of a size that grows, written so that a ratio of them has a Taylor series.

For large N and a fixed shift b (DLMF 5.11.8),

    log Γ(N + b) = (N + b - 1/2) log N - N + log(2π)/2 + S(b, 1/N),
    S(b, t) ~ Σ (-1)^(k+1) B_(k+1)(b) t^k / (k (k + 1)),  k = 1, 2, ...

where the B are Bernoulli's polynomials. All that grows is elementary, and cancels in a factor such as Hedges'.
"""

import sympy as sp

from asymptotics._algebra.tagged import sign_of

_GAMMAS = (sp.gamma, sp.loggamma, sp.polygamma)


class _Remainder(sp.Function):
    """Derivative j in b and k in t of S(b, t)/t, with the arguments j, k, b, t. It has a value only at t = 0."""

    @classmethod
    def eval(cls, j: sp.Integer, k: sp.Integer, b: sp.Expr, t: sp.Expr) -> sp.Expr | None:
        if t != 0:
            return None
        if j > k + 2:
            return sp.S.Zero
        return (-1) ** k * sp.factorial(k) * sp.ff(k + 2, j) * sp.bernoulli(k + 2 - j, b) / ((k + 1) * (k + 2))

    def fdiff(self, argindex: int = 4) -> sp.Expr:
        j, k, b, t = self.args
        return _Remainder(j + int(argindex == 3), k + int(argindex == 4), b, t)

    def _eval_is_real(self) -> bool:
        return True


def by_stirling(x: sp.Expr, step: sp.Symbol) -> sp.Expr:
    """``x`` with Stirling's form for each gamma function whose argument grows as ``step`` falls to zero."""
    forms = {call: form for call in x.atoms(*_GAMMAS) if (form := _form(call, step)) is not None}
    if not forms:
        return x

    def merged(product: sp.Expr) -> sp.Expr:
        """All the exponentials of a product as one, so that their exponents cancel."""
        powers, others = sp.sift(sp.Mul.make_args(product), lambda f: f.as_base_exp()[1].has(step), binary=True)
        exponent = sp.Add(*(e * sp.log(base) for base, e in (power.as_base_exp() for power in powers)))
        return sp.Mul(*others, *map(sp.exp, sp.Add.make_args(sp.expand(exponent))))

    logs = {log: sp.expand_log(sp.log(sp.together(log.args[0]))) for log in x.atoms(sp.log) if log.has(step)}
    x = x.xreplace({log: split for log, split in logs.items() if not log.has(*forms)} | forms)
    return x.replace(lambda part: (part.is_Mul or isinstance(part, sp.exp)) and part.has(step), merged)


def _form(call: sp.Expr, step: sp.Symbol) -> sp.Expr | None:
    """Return Stirling's form of a gamma, loggamma or polygamma call, or None unless its argument grows."""
    if not call.has(step):
        return None
    shift, size = sp.expand(call.args[-1]).as_independent(step, as_Add=True)
    scale, power = sp.factor_terms(size).as_coeff_exponent(step)
    if scale.has(step) or power >= 0 or sign_of(scale) != 1:
        return None
    b, logarithm = sp.Dummy(real=True), sp.expand_log(sp.log(scale), factor=True) + power * sp.log(step)
    form = (size + b - sp.S.Half) * logarithm - size + (sp.log(2) + sp.log(sp.pi)) / 2
    inverse = step**-power / scale
    form += inverse * _Remainder(0, 0, b, inverse)
    if isinstance(call, sp.polygamma):
        form = form.diff(b, call.args[0] + 1)
    form = form.xreplace({b: shift})
    return sp.exp(form) if isinstance(call, sp.gamma) else form
