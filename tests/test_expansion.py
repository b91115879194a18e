"""`Expansion` as a value: algebra, pickling and numbers."""

import dataclasses
import pickle
import subprocess
import sys

import mpmath
import numpy as np
import pytest
import sympy as sp

import asymptotics as asy


@pytest.fixture(scope="module")
def bias():
    return asy.bias("posterior", prior=0.3)


def test_it_is_immutable_and_knows_its_order(bias):
    with pytest.raises(dataclasses.FrozenInstanceError):
        bias.terms = ()
    with pytest.raises(asy.InputError, match="0 to 2"):
        bias.coefficient(3)
    assert (bias + asy.mean("actual", order=1)).order == 1


def test_it_unpickles_in_another_process(bias):
    assert pickle.loads(pickle.dumps(bias)) == bias
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).evaluate(n=80, p=3, delta=2).value)"
    output = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(bias), capture_output=True, check=True)
    assert float(output.stdout) == bias.evaluate(n=80, p=3, delta=2).value


def test_a_bias_is_a_difference_of_means(bias):
    assert (asy.mean("posterior", prior=0.3) - asy.mean("actual", prior=0.3)).terms == bias.terms
    assert (2 * bias - bias - bias).terms == (0, 0, 0)


def test_leaving_one_out_is_a_substitution_for_n_under_mixed_sampling():
    keywords = {"sampling": "mixed", "prior": 0.4, "order": 3}
    shifted = asy.mean("actual", **keywords).subs(n="n - 1")
    assert (shifted - asy.mean("leave_one_out", **keywords)).terms == (0, 0, 0, 0)


def test_a_parameter_cannot_grow_with_n(bias):
    with pytest.raises(asy.InputError, match="free of n"):
        bias.subs(p="n/3")


def test_coefficients_are_ordinary_sympy():
    bias = asy.bias("posterior", order=1)
    expression, point = bias.coefficient(1), {asy.p: 3, asy.delta: 2}
    expected = bias.coefficients(p=3, delta=2)[1]
    function = sp.lambdify((asy.p, asy.delta), expression)
    assert float(expression.subs(point)) == pytest.approx(expected, rel=1e-12)
    assert function(3, 2.0) == pytest.approx(expected, rel=1e-12)
    slope = (function(3, 2.0001) - function(3, 1.9999)) / 0.0002
    assert float(expression.diff(asy.delta).subs(point)) == pytest.approx(slope, rel=1e-7)


def test_lambdify_broadcasts_and_agrees_with_mpmath():
    bias, sizes, distances = asy.bias("posterior"), np.array([[50], [500]]), np.array([0.3, 2, 9])
    fast = bias.lambdify()(n=sizes, p=3, delta=distances)
    with mpmath.workdps(20):
        precise = bias.lambdify("mpmath")(sizes[:1], 3, distances)
    assert fast.shape == (2, 3)
    np.testing.assert_allclose(fast[:1], precise.astype(float), rtol=1e-10)


def test_integer_arrays_do_not_overflow():
    series = asy.mean("plugin", order=5).lambdify()
    assert series(np.array([10000]), np.array([5]), np.array([2])) == series(10000.0, 5.0, 2.0)


def test_constants_broadcast():
    assert asy.mean("0.25").lambdify()(n=np.arange(10, 16), p=2, delta=1).tolist() == [0.25] * 6


def test_coefficients_raise_their_precision_against_cancellation():
    x = sp.Symbol("x", positive=True)
    cancelling = asy.Expansion((x**3 * (sp.polygamma(1, x) - 1 / x - 1 / (2 * x**2)), sp.polygamma(4, x)), (x,))
    assert cancelling.coefficients(x=1e12)[0] == pytest.approx(1 / 6, rel=1e-13)
    assert cancelling.coefficients(x=10000)[1] == pytest.approx(-6.0012e-16, rel=1e-5)


def test_terms_of_very_different_sizes_do_not_hide_one_another():
    assert asy.mean("actual").coefficients(p=3, delta=1e-50)[2] == pytest.approx(-0.3989422804e50)


def test_a_coefficient_that_vanishes_at_a_point_is_zero():
    x = sp.Symbol("x")
    assert asy.Expansion(((3 * x - 1) * sp.exp(x), sp.S.One), (x,)).coefficients(x="1/3") == [0, 1]


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ({"p": 3}, "needed for delta"),
        ({"p": 3, "delta": 0}, "delta > 0"),
        ({"p": 2.5, "delta": 1}, "whole number"),
        ({"p": 3, "detla": 1}, "did you mean 'delta'"),
        ({"p": 3, "delta": float("nan")}, "finite number"),
    ],
)
def test_bad_points_are_named(bias, point, message):
    with pytest.raises(asy.InputError, match=message):
        bias.coefficients(**point)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda series: series.subs(3), "names with their values"),
        (lambda series: series.subs(["p"]), "names with their values"),
        (lambda series: series.truncate(1.0), "must be an integer"),
        (lambda series: asy.check(series, claim={"1": "p"}), "must be an integer"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_refused_as_such(call, message):
    with pytest.raises(asy.InputError, match=message):
        call(asy.mean("actual", order=1))
