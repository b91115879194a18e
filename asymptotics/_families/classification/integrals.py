"""Names for the means over a normal margin that `gaussian` finds no closed form for.

Each kernel gets one family of integrals, E[kernel · x^k] for k = 0, 1, ... The two classes' densities are in the ratio
e^w. So for the logistic function times an even or odd function one family serves both, and half of it vanishes at even
odds.
"""

from __future__ import annotations

import functools
from dataclasses import replace

import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.named import Integral, Measure, calls
from asymptotics._algebra.special import logit, phi
from asymptotics._algebra.symbols import L, w
from asymptotics._algebra.tidy import tidied
from asymptotics._families.classification.kernels import by_parity
from asymptotics._families.classification.margin_law import Normal

_SD = sp.Symbol("s", positive=True)
_ORIGIN = sp.Symbol("origin'", real=True)
_LOGISTIC = 1 / (1 + sp.exp(w))


def as_named_integrals(pending: list[tuple[Ratio, Ratio, Normal]], whole: Normal) -> Ratio:
    """The sum of E[q · kernel] over the (q, kernel, law) that are ``pending``, in named integrals.

    The logistic function on the two half-lines makes the families I and J. Any other kernel makes a family K.
    """
    field = whole.sd.field
    total = field(0)
    for q, kernel, law in pending:
        ends = (law.lower, law.upper)
        is_odds = law.origin is None
        if is_odds and all(end.is_infinite or end == 0 for end in ends) and (parts := by_parity(kernel / _LOGISTIC)):
            even = sp.S.Half if 0 in ends else sp.S.One
            odd = sp.S.Half * (int(law.lower == 0) - int(law.upper == 0))
            line = replace(law, lower=-sp.oo, upper=sp.oo)
            for c, body, parity in parts:
                first, second = ("I", "J") if body == 1 else ("K", "K")
                total += _name(q * c * even, first, body * _LOGISTIC, line, parity)
                total += _name(q * c * odd, second, sp.sign(w) * body * _LOGISTIC, line, -parity)
        elif is_odds and all(end.is_infinite for end in ends) and (odds := _moved_odds(kernel, law)) is not None:
            moved = replace(law, mean=law.variance / 2 + odds)
            total += _name(q.replace({w: law.mean - moved.mean + w}), "I", _LOGISTIC, moved, 1)
        else:
            constant, factors = kernel.factors()
            body = sp.powsimp(sp.Mul(*(factor.expr**power for factor, power in factors)), combine="exp")
            total += _name(q * constant, "K", body, law, 0)
    return total


def _moved_odds(kernel: Ratio, law: Normal) -> sp.Expr | None:
    """L + log c for the kernel 1/(1 + c e^w), if that is a log-odds in use. Moving w by log c gives the family I."""
    field = kernel.field
    if (c := (1 / kernel - 1) / sp.exp(w)).atoms_with(w):
        return None
    odds = c * field.exp(law.mean - law.variance / 2)
    known = [sign * atom for atom in field.atoms if isinstance(atom, logit) for sign in (1, -1)]
    return next((x for x in (sp.S.Zero, *known) if field.exp(field(x)) == odds), None)


def _name(q: Ratio, stem: str, body: sp.Expr, law: Normal, reflection: int) -> Ratio:
    """E[q body] by the family E[body x^k], where w ~ N(L + s²/2, s²) and x = (w - L)/s.

    Where the law has an origin and reflection is of no use, x is measured from that.
    """
    if not q:
        return q
    field = q.field
    shift = law.mean - law.variance / 2
    origin = () if reflection or law.origin is None else (law.origin,)
    others = sorted(sp.Tuple(body, law.lower, law.upper).free_symbols - {w}, key=str)
    args = (*(field.reduced(x).expr for x in (law.sd, law.mean if origin else shift, *origin)), *others)
    parts = q.replace({w: law.sd * w + (origin[0] if origin else shift)}).powers(w)
    family = (stem, body, law.lower, law.upper, tuple(others), reflection, bool(origin))
    return field.sum(c * _member(*family, k)(*args) for k, c in parts.items())


def recentred(formula: sp.Expr) -> sp.Expr:
    """The formula with each family E[body x^k] in terms of E[body (1 + z)^k], for the standardised margin z.

    As x = z + s/2, the first form cancels to many digits where s is large. The second is longer, and does not.
    """
    z, moved = sp.Dummy("z", real=True), {}
    for call in calls([formula]):
        old = call.definition
        if isinstance(old, Integral) and old.law.normal and old.index is not None:
            sd, mean = old.parameters[0], old.law.normal[0]
            lower, upper, cut = (
                end if end.is_infinite else (end - mean) / sd for end in (old.law.lower, old.law.upper, sp.S.Zero)
            )
            law = Measure(variable=z, density=phi(z), lower=lower, upper=upper, knots=(sp.S.Zero, cut))
            new = replace(old, law=law, body=old.body.xreplace({w: mean + sd * z}), factor=1 + z, reflection=0)
            terms = (
                sp.binomial(old.index, j) * (call.args[0] / 2 - 1) ** (old.index - j) for j in range(old.index + 1)
            )
            moved[call] = sp.Add(*(term * new.member(j)(*call.args) for j, term in enumerate(terms)))
    return tidied(formula.xreplace(moved)) if moved else formula


@functools.lru_cache(maxsize=4096)
def _member(
    stem: str,
    body: sp.Expr,
    lower: sp.Expr,
    upper: sp.Expr,
    others: tuple[sp.Symbol, ...],
    reflection: int,
    has_origin: bool,
    k: int,
) -> Integral:
    """Member k of a family of integrals.

    With an origin, the second parameter is the mean and the third is that origin.
    """
    sd, shift = (sp.Symbol(f"{s.name}'", **s.assumptions0) if s in others else s for s in (_SD, L))
    origin, mean = (_ORIGIN, shift) if has_origin else (shift, shift + sd**2 / 2)
    return Integral(
        stem=stem,
        index=k,
        parameters=(sd, shift, *[origin] * has_origin, *others),
        body=body,
        factor=(w - origin) / sd,
        law=Measure.gaussian(w, mean, sd, lower=lower, upper=upper),
        reflection=reflection,
    )
