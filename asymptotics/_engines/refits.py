"""The term that a covariance gains when each point is scored by the fit that leaves it out.

Take the equations ψ in the form of `Jets`, and let M be minus the inverse of their Jacobian on the sample, which tends
to the identity. Leaving out the point x moves the unknowns by -M ψ(x)/n. So the sample mean of h gains B/n, where

    B = -Σ over c and r of  mean(h_c ψʳ) M(c, r),

and lower indices are derivatives. B is itself a smooth function of the sample. To the leading order its covariance with
a statistic comes from three changes: of the mean at fixed unknowns, of the unknowns, and of M.
"""

from collections.abc import Collection

from asymptotics._algebra.graph import Graph, Value
from asymptotics._engines.equations import TARGET, Equations, Jets, Statistic
from asymptotics._engines.sample_space import PointFunction


def refit_covariance(
    graph: Graph, equations: Equations, scored: Statistic, other: Statistic, held: Collection[int] = ()
) -> Value:
    """The coefficient of 1/n² that Cov(``scored``, ``other``) gains when the points of the first are left out in turn.

    ``held`` are the places of unknowns that keep their values on the whole sample.
    """
    jets = Jets(graph, equations, [scored, other])
    space, influence, scalars = jets.space, jets.noise(TARGET + 1, ()), range(len(equations.unknowns))

    def covariance(function: PointFunction) -> Value:
        return space.cumulant([function, influence], 1)

    def with_equation(lower: tuple[int, ...], row: int, of_row: tuple[int, ...] = ()) -> PointFunction:
        return space.product(jets.raw(TARGET, tuple(sorted(lower))), jets.whole(row, of_row))

    # The other statistic does not tell one transverse direction from another, so no such unknown covaries with it.
    moves = {d: move for d in scalars if (move := covariance(jets.noise(d, ())))}

    def change(c: int) -> Value:
        terms = [covariance(with_equation((c,), c))]
        for d, move in moves.items():
            terms.append((space.total(with_equation((c, d), c)) + space.total(with_equation((c,), c, (d,)))) * move)
        for r in scalars if c >= 0 else (c,):
            through = (jets.mean(c, tuple(sorted((r, d)))) * move for d, move in moves.items())
            terms.append(space.total(with_equation((c,), r)) * graph.sum([covariance(jets.noise(c, (r,))), *through]))
        return graph.sum(terms)

    changes = [change(c) for c in scalars if c not in held and jets.raw(TARGET, (c,))]
    if equations.dimension is not None:
        changes.append(change(-1) * graph.leaf(equations.dimension))
    return graph.sum(changes) * -1
