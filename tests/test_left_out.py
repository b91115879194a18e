"""Second moments on left-out points, and the Ū estimator, against simulated figures and quadrature."""

import json
from pathlib import Path

import pytest

import asymptotics as asy

(REFERENCE,) = json.loads((Path(__file__).parent / "reference" / "left_out.json").read_text("utf-8"))
SERIES = {
    "ubar_less_plugin": lambda: asy.bias("ubar", target="plugin"),
    "leave_one_out_variance": lambda: asy.variance("leave_one_out"),
    "leave_one_out_mse": lambda: asy.mse("leave_one_out"),
    "ubar_mse": lambda: asy.mse("ubar"),
}
MIXED = {"sampling": "mixed", "prior": 0.3}


def left_out(formula):
    return asy.formula(formula, on="left_out")


@pytest.mark.parametrize("name", SERIES)
def test_a_series_meets_the_simulated_figure_within_its_next_term(name):
    """The next term is taken as the last times the ratio of the last two, or (p + 1)/n if that is more, doubled."""
    (value, error), n, p = REFERENCE[name], REFERENCE["at"]["n"], REFERENCE["at"]["p"]
    limit, first, second = (
        c / n**k for k, c in enumerate(SERIES[name]().coefficients(p=p, delta=REFERENCE["at"]["delta"]))
    )
    allowance = 3 * error + 2 * abs(second) * max(abs(second / first), (p + 1) / n)
    assert abs(value - limit - first - second) < allowance < abs(value - limit - first)


CASES = {
    "count": lambda: asy.mse("leave_one_out", prior=0.3, fraction=0.4),
    "logistic": lambda: asy.variance("leave_one_out", model="logistic"),
    "nearest mean": lambda: asy.variance("leave_one_out", model="nearest_mean"),
    "least squares": lambda: asy.covariance("leave_one_out", "posterior", model="least_squares"),
    "two rules at a point": lambda: asy.covariance("leave_one_out", "posterior"),
    "sizes": lambda: asy.covariance(left_out("D*L + n1/n"), "apparent", **MIXED),
    "weights of the mixture": lambda: asy.variance(left_out("L"), model="mixture", prior=0.3, order=1),
    "ubar": lambda: asy.bias("ubar", target="limit"),
    "ubar, mixed": lambda: asy.mean("ubar", population=2, **MIXED),
}


@pytest.mark.parametrize("case", CASES)
def test_quadrature_confirms_the_series(case):
    assert asy.check(CASES[case](), method="quadrature").verdict == "pass"


def test_the_limit_of_ubar_is_the_bayes_error():
    drawn = asy.simulate("ubar", n=40, p=2, delta=2, replicates=100, rng=0)
    assert drawn.mean().value - drawn.bias(target="limit").value == pytest.approx(0.158655253931)


def test_two_steps_at_one_point_stop_at_the_first_order():
    assert asy.covariance("leave_one_out", "apparent").order == 1
    assert asy.covariance(left_out("abs(w)/w"), "apparent").order == 1
