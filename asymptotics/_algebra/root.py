"""A named root: one of the unknowns at which the slopes of a mean are zero."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from asymptotics._algebra.named import Integral, Measure, within


@dataclass(frozen=True, kw_only=True, eq=False)
class Root(Integral):
    """The value of the unknown called ``stem`` at which the mean of ``body`` under ``law`` is least.

    There are one or two ``unknowns``.

    It is the minimum that is reached downhill from zero. Where there is none, or an unknown that is declared positive
    is not so there, the value is NaN. As a kind of `Integral`, it is opaque to all algebra.

    Where symmetry has put a second unknown at zero, the mean of ``across`` is the curvature in that one, which must be
    positive too. Where only the function's ``slopes`` are known, ``body`` is zero, and Newton's steps are not damped.

    Examples
    --------
    >>> import asymptotics._codegen.guarded  # It gives named quantities their numbers.
    >>> t, z, mu = sp.symbols("t z mu", positive=True)
    >>> (root,) = roots(sp.exp(t) - t * z**2, (t,), Measure.gaussian(z, mu, sp.S.One))
    >>> root.subs(mu, 1).evalf(10), root.diff(mu).subs(mu, 1).evalf(10)
    (0.6931471806, 1.000000000)
    """

    unknowns: tuple[sp.Symbol, ...]
    across: sp.Expr = sp.S.One
    slopes: tuple[sp.Expr, ...] = ()

    is_implicit = True

    @property
    def is_positive(self) -> bool:
        return any(unknown.name == self.stem and unknown.is_positive for unknown in self.unknowns)

    @property
    def equations(self) -> list[sp.Expr]:
        """The functions whose means are zero at the root, one for each unknown."""
        return list(self.slopes) or [self.body.diff(unknown) for unknown in self.unknowns]

    def curvature(self, i: int, j: int) -> sp.Expr:
        """Return the function whose mean is entry (i, j) of the Hessian in the unknowns."""
        return self.equations[min(i, j)].diff(self.unknowns[max(i, j)])

    def together(self, *args: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
        """Map each unknown to its value at the root, as a named quantity at these arguments."""
        return {unknown: replace(self, stem=unknown.name)(*args) for unknown in self.unknowns}

    def derivative(self, parameter: sp.Symbol) -> sp.Expr:
        """Differentiate the root by the implicit function theorem, solving with Cramer's rule."""
        at_root, score = self.together(*self.parameters), self.law.density.diff(parameter) / self.law.density

        def mean(function: sp.Expr) -> sp.Expr:
            body = function.xreplace(at_root)
            return body and Integral(stem="H", parameters=self.parameters, body=body, law=self.law)(*self.parameters)

        places = range(len(self.unknowns))
        hessian = sp.Matrix([[mean(self.curvature(i, j)) for j in places] for i in places])
        moved = hessian.copy()
        moved[:, [unknown.name for unknown in at_root].index(self.stem)] = [
            -mean(equation.diff(parameter) + equation * score) for equation in self.equations
        ]
        return moved.det(method="laplace") / hessian.det(method="laplace")


def roots(
    function: sp.Expr | tuple[sp.Expr, ...], unknowns: tuple[sp.Symbol, ...], law: Measure, across: sp.Expr = sp.S.One
) -> list[sp.Expr]:
    """Return the values of the unknowns that minimise the mean of a function, as named quantities in its other symbols.

    The last unknown must be positive. If ``function`` is a tuple, it holds the function's slopes in the unknowns.
    """
    body, slopes = (sp.S.Zero, function) if isinstance(function, tuple) else (function, ())
    symbols = within([body, *slopes, law.density], sp.Symbol) - {law.variable, *unknowns}
    parameters = tuple(sorted(symbols, key=lambda symbol: symbol.name))
    root = Root(
        stem=unknowns[0].name,
        parameters=parameters,
        body=body,
        law=law,
        unknowns=unknowns,
        across=across,
        slopes=slopes,
    )
    return list(root.together(*parameters).values())
