"""What the tests of many derivations ask of a check."""

import asymptotics as asy
from numeric.recovery import compare


def assert_confirmed(series, **point):
    """The default check passes, and each method would have seen the series wrong.

    Quadrature would see 1% in the last coefficient, and the brief simulation a half in the first correction.
    """
    result = asy.check(series, rng=0, workers=1, **point)
    assert result.verdict == "pass"
    claimed, (quadrature, simulation) = [row.claimed for row in result.rows[::2]], result.recoveries
    first = next(k for k, claim in enumerate(claimed) if k and claim)
    for found, order, error in [(quadrature, series.order, 0.01), (simulation, first, 0.5)]:
        wrong = [claim + error * (claim or 1) * (k == order) for k, claim in enumerate(claimed)]
        assert compare(wrong, found)[order].verdict == "fail"
