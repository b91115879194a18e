"""Special functions under all their names, in every language, against mpmath."""

import mpmath
import pytest
import sympy as sp

from asymptotics._algebra.special import log_Phi
from asymptotics._bridge.posed import for_taylor
from asymptotics._codegen import compiled
from asymptotics._expansion.emit import emit
from numeric.contamination.taylor import Taylor, full_ring, monomial
from numeric.precision import mp
from tests import emitted

z, h = sp.symbols("z h", real=True)


def log_ncdf(x):
    return mpmath.log(mpmath.ncdf(x)) if x < 0 else mpmath.log1p(-mpmath.ncdf(-x))


TAILS = [
    (log_Phi(z), log_ncdf, [-1e6, -40.0, -20.1, -8.1, -4.1, -3.9, 0.5, 9.0, 30.0]),
]


@pytest.mark.parametrize("language", ["python", "r", "c"])
def test_tails_in_doubles_and_in_wide_numbers(language, tmp_path):
    """A difference over a relative step of 1e-20 is nothing in doubles."""
    jobs, expected = [], []
    for formula, truth, points in TAILS:
        moved = formula.subs(z, z * (1 + h)) - formula * sp.sign(h)
        at = [(x, step) for x in points for step in (0.0, 1e-20)]
        jobs.append((emit(language, f"f{len(jobs)}", (z, h), moved, []), at))
        with mpmath.workdps(60):
            expected.append([float(truth(x * (1 + mpmath.mpf(d))) - bool(d) * truth(mpmath.mpf(x))) for x, d in at])
    for found, row in zip(emitted.values(language, tmp_path, jobs), expected, strict=True):
        assert found[::2] == pytest.approx(row[::2], rel=1e-12, abs=0)
        assert found[1::2] == pytest.approx(row[1::2], rel=5e-7, abs=0)


@pytest.mark.parametrize(("formula", "truth", "points"), TAILS, ids=[str(row[0]) for row in TAILS])
def test_tails_in_mpmath_and_in_taylor_numbers(formula, truth, points):
    for x in points:
        with mpmath.workdps(60):
            expected = [float(c) for c in mpmath.taylor(truth, mpmath.mpf(x), 3, chop=False)]
        with mp.workdps(30):
            assert float(compiled.for_mpmath([z], [formula])(mp.mpf(x))[0]) == pytest.approx(expected[0], 1e-14, 0)
        (found,) = for_taylor([z], [formula])(Taylor.variable(full_ring(1, 3), 1) + x)
        assert [found.terms[monomial([0, k])] for k in range(4)] == pytest.approx(expected, rel=1e-9, abs=0)
