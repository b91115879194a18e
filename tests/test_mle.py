"""Maximum likelihood: published values, exact means, and agreement between routes."""

import math
import pickle

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._algebra.named import Integral, definitions
from asymptotics._families.likelihood import series
from asymptotics._families.likelihood.expectations import known, means
from asymptotics._families.likelihood.sample import Sample
from tests.reference import rows

HALF = {"support": (0, "oo")}
UNIT = {"ranges": {"q": (0, 1)}, "discrete": True}
REFERENCE = {row["name"]: row for row in rows("mle")}
LOMAX = "log(a/s) - (a + 1)*log(1 + x/s)"
STUDENT = "loggamma((v+1)/2) - loggamma(v/2) - log(v*pi*s^2)/2 - (v+1)/2*log(1 + (x-m)^2/(v*s^2))"


def model(name):
    row = REFERENCE[name]
    return asy.MLE(row["logpdf"], support=row["support"], positive=row["positive"])


def integrals(expansion):
    return sum(isinstance(found, Integral) for found in definitions(expansion.terms))


def texts(expansion):
    return [str(term) for term in expansion.terms[1:]]


@pytest.mark.parametrize("name", REFERENCE)
def test_reference_values_come_from_closed_forms(name):
    row = REFERENCE[name]
    for order, key in ((1, "first_order"), (2, "second_order")):
        for parameter, value in row.get(key, {}).items():
            bias = asy.bias(model(name).of(parameter), order=order)
            assert bias.coefficients(**row["at"])[order] == pytest.approx(value, abs=1e-9)
            assert not integrals(bias)


def test_weibull_shape_in_closed_form():
    bias = asy.bias(model("weibull").of("k"), order=1)
    assert bias.coefficient(1) == 18 * bias.parameters[0] * (sp.pi**2 - 2 * sp.zeta(3)) / sp.pi**4


def test_gamma_shape_survives_cancellation():
    assert asy.bias(model("gamma").of("a")).coefficients(a=1e5, s=1)[2] == pytest.approx(899998.0, abs=0.05)


@pytest.mark.parametrize(
    ("logpdf", "keywords", "function", "expected"),
    [
        ("log(lambda/(2*pi*x^3))/2 - lambda*(x-E)^2/(2*E^2*x)", {**HALF, "positive": "lambda, E"}, "lambda",
         ["3*lambda", "9*lambda"]),
        ("-log(x*S*sqrt(2*pi)) - (log(x)-gamma)^2/(2*S^2)", {**HALF, "positive": "S"}, "S^2", ["-S**2", "0"]),
        ("log(beta*delta^beta/x^(beta+1))", {"support": ("delta", "oo"), "positive": "beta delta", "known": "delta"},
         "beta", ["beta", "beta"]),
        ("x*log(q) + (N-x)*log(1-q) + log(factorial(N)/factorial(x)/factorial(N-x))",
         {**UNIT, "support": (0, "N"), "known": "N"}, "q^2", ["q*(1 - q)/N", "0"]),
        ("x*log(p) - p - loggamma(x+1)", {**HALF, "positive": "p", "discrete": True}, "p^3", ["3*p**2", "p"]),
        ("-log(2*b) - abs(x-m)/b", {"positive": "b", "known": "m"}, "1/b", ["1/b", "1/b"]),
        ("log(phi((x-m)/s)/s)", {"positive": "s"}, "s^2*n/(n-1)", ["0", "0"]),
        ("-log(pi*s*(1 + ((x-m)/s)^2))", {"positive": "s"}, "m", ["0", "0"]),
    ],
)  # fmt: skip
def test_estimators_whose_exact_mean_is_known(logpdf, keywords, function, expected):
    assert texts(asy.bias(asy.MLE(logpdf, **keywords).of(function))) == expected


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(-4, 4).filter(bool))
def test_powers_of_an_exponential_rate(k):
    """E r̂^k = (r n)^k Γ(n - k)/Γ(n)."""

    def moment(j):
        return (sp.Rational(j * (j + 1), 2), sp.Rational(j * (j + 1) * (j + 2) * (3 * j + 1), 24))

    (a, b), (c, d) = moment(k), moment(2 * k)
    statistic = model("exponential").of(f"r^({k})")
    assert asy.mean(statistic).subs(r=1).terms == (1, a, b)
    assert asy.mse(statistic).subs(r=1).terms == (0, c - 2 * a, d - 2 * b)
    assert asy.variance(statistic).subs(r=1).terms == (0, c - 2 * a, d - 2 * b - a**2)


def test_variance_of_a_function_of_n():
    assert texts(asy.variance(model("normal").of("s^2*n/(n - 1)"))) == ["2*s**4", "2*s**4"]


def test_geometric_against_exact_sums():
    """The total of n observations is negative binomial, and q̂ = n/(n + total)."""
    _, first, second = asy.bias(asy.MLE("log(q) + x*log(1 - q)", **HALF, **UNIT).of("q")).coefficients(q=0.3)

    def remainder(n):
        q = mpmath.mpf(3) / 10
        mean = mpmath.fsum(math.comb(n + t - 1, t) * q**n * (1 - q) ** t * n / (n + t) for t in range(12 * n))
        return mean - q - first / n - second / n**2

    assert remainder(50) / remainder(100) == pytest.approx(8, rel=0.05)


@pytest.mark.parametrize(
    ("logpdf", "keywords", "function", "at"),
    [
        (LOMAX, {**HALF, "positive": "a s"}, "s/a", {"a": 2.5, "s": 1.5}),
        ("-log(s) - (x-m)/s - exp(-(x-m)/s)", {"positive": "s"}, "m", {"m": 40, "s": 1.5}),
        (STUDENT, {"positive": "s v", "known": "v"}, "s", {"m": -1, "s": 2, "v": 3}),
        ("x*log(q) - log(x) - log(-log(1-q))", {**UNIT, "support": (1, "oo")}, "q", {"q": 0.6}),
    ],
)
def test_named_integrals_agree_with_closed_forms(logpdf, keywords, function, at, monkeypatch):
    def derived():
        known._means.cache_clear()
        series.coefficient.cache_clear()
        statistic = asy.MLE(logpdf, **keywords).of(function)
        return asy.Expansion(statistic.mean(2), statistic.parameters)

    with monkeypatch.context() as patch:
        patch.setattr(means.Means, "_closed", lambda self, features: None)
        patch.setattr(Sample, "_form", "whole")
        named = derived()
    closed = derived()
    assert integrals(named) and not integrals(closed)
    assert named.coefficients(**at) == pytest.approx(closed.coefficients(**at), rel=1e-9)


@pytest.mark.parametrize(("name", "function"), [("gamma", "a"), ("weibull", "s"), ("lindley", "1/t"), ("beta", "a")])
def test_debiasing_leaves_exactly_zero(name, function):
    debiased = asy.debias(model(name).of(function), order=2)
    assert asy.bias(debiased).terms == (0, 0, 0)
    assert pickle.loads(pickle.dumps(debiased)) == debiased


def test_debiased_rate_is_the_unbiased_one():
    assert str(asy.debias(model("exponential").of("r"), order=2).expr) == "r - r/n"


def test_debiasing_through_named_integrals():
    mixture = asy.MLE("log(q*phi(x) + (1-q)*phi(x-2))", ranges={"q": (0, 1)})
    plain, once = asy.bias(mixture.of("q^2")), asy.bias(asy.debias(mixture.of("q^2"), order=1))
    # The bias of q̂ starts at n⁻², so subtracting b(q̂)/n changes the next term by -b''·variance/2, and b = variance.
    step = 1e-3
    below, (_, b, second), above = (plain.coefficients(q=0.4 + k * step) for k in (-1, 0, 1))
    curvature = (below[1] - 2 * b + above[1]) / step**2
    assert once.coefficients(q=0.4) == pytest.approx([0, 0, second - curvature * b / 2], rel=1e-4)


def test_moment_equations_with_their_own_unknowns():
    gamma = REFERENCE["gamma"]["logpdf"]
    limits = {"m": "a*s", "v": "a*s^2"}
    fit = asy.EstimatingEquations(["x - m", "(x - m)^2 - v"], gamma, limits=limits, **HALF, positive="a s")
    assert texts(asy.bias(fit.of("v"))) == ["-a*s**2", "0"]
    assert texts(asy.variance(fit.of("m"))) == ["a*s**2", "0"]
    assert str(asy.debias(fit.of("v"), order=1).expr) == "v + v/n"


def test_a_sympy_density_reads_like_text():
    x, r = sp.symbols("x r")
    assert asy.MLE(sp.log(r) - r * x, support=(0, sp.oo), positive=[r]).fit == model("exponential").fit
    assert "maximum likelihood" in repr(model("exponential"))


@pytest.mark.parametrize(
    ("logpdf", "keywords", "message"),
    [
        ("-r*x", {**HALF, "positive": "r"}, "does not integrate to one"),
        ("log(r) - r*x", {"positive": "r"}, "does not integrate to one"),
        ("x*log(r) - loggamma(x+1)", {**HALF, "positive": "r", "discrete": True}, "does not sum to one"),
        ("log(2*x/t^2)", {"support": (0, "t"), "positive": "t"}, "support depends on the parameter t"),
        ("log(a*c^a/x^(a+1))", {"support": ("c", "oo"), "positive": "a c"}, "support depends on the parameter c"),
        ("-log(2) - abs(x - m)", {}, "kink or step in m"),
        ("log(a*b) - a*b*x", {**HALF, "positive": "a b"}, "identify a and b separately"),
        ("log(phi(x - m)/2 + phi(x - m - a - b)/2)", {}, "identify a and b separately"),
        ("log(phi((x - m)/s)/s)", {}, "declare s positive"),
        ("log(r) - r*x", HALF, "declare r positive"),
        ("log(q) + x*log(1-q)", {**HALF, "positive": "q", "discrete": True}, "range"),
        ("log(n) - n*x", HALF, "n is the sample size"),
        ("log(phi(x - a - b - c - d - e - f - g))", {}, "limit of 6"),
        ("k*cos(x - m) - log(2*pi*besselk(0, k))", {"support": ("-pi", "pi")}, "Unknown function 'besselk'"),
        ("log(r) - r*y", HALF, "variable="),
        ("log(r) - r*x", {**HALF, "positive": "rate"}, "not a parameter"),
    ],
)
def test_refusals(logpdf, keywords, message):
    with pytest.raises(asy.InputError, match=message):
        asy.MLE(logpdf, **keywords)


@pytest.mark.parametrize(
    ("equation", "message"),
    [("x - r", "not zero"), ("sign(x - log(2)/r)", "kink or step in r"), ("1/x - r", "diverges")],
)
def test_refused_equations(equation, message):
    with pytest.raises(asy.NoExpansionError, match=message):
        asy.EstimatingEquations([equation], "log(r) - r*x", **HALF, positive="r")


@pytest.mark.parametrize(("function", "message"), [("r*log(n)", "no power series"), ("r*sqrt(n)", "no power series")])
def test_refused_functions(function, message):
    with pytest.raises(asy.NoExpansionError, match=message):
        asy.bias(model("exponential").of(function))


def test_a_moment_that_diverges_at_the_point():
    fit = asy.EstimatingEquations(["x - s/(a - 1)"], LOMAX, **HALF, positive="a s", known="s")
    bias = asy.bias(fit.of("a"))
    assert bias.coefficients(a=5, s=1)[1] == pytest.approx(20 / 3)
    with pytest.raises(asy.NoExpansionError, match="diverges at a=3"):
        bias.coefficients(a=3, s=1)


def test_a_moment_that_always_diverges():
    fit = asy.EstimatingEquations(["x - m"], STUDENT.replace("v", "3"), positive="s", known="s")
    assert texts(asy.variance(fit.of("m"))) == ["3*s**2", "0"]
    assert asy.bias(fit.of("m^3"), order=1).coefficients(m=1, s=1) == [0, 9]
    with pytest.raises(asy.NoExpansionError, match="diverges"):
        asy.bias(fit.of("m^3"))


def test_information_that_is_singular_at_one_point():
    bias = asy.bias(asy.MLE("log(q*phi(x) + (1-q)*phi(x - m))", ranges={"q": (0, 1)}).of("m"), order=1)
    with pytest.raises(asy.NoExpansionError, match=r"singular at .* identify q"):
        bias.coefficients(q=0.5, m=0)


def test_a_slowly_varying_tail_is_not_taken_for_divergence():
    bias = asy.bias(model("weibull").of("k"), order=1)
    assert bias.coefficients(k=0.02, s=1e9)[1] == pytest.approx(REFERENCE["weibull"]["first_order"]["k"] / 100)


def test_a_bounded_equation_under_heavy_tails():
    """atan of a Cauchy variable is uniform, so its variance is π²/12, and its mean slope is 1/2."""
    fit = asy.EstimatingEquations(["atan(x - m)"], "-log(pi*(1 + (x - m)^2))")
    assert asy.variance(fit.of("m"), order=1).coefficients(m=3)[1] == pytest.approx(math.pi**2 / 3)


def test_four_unknowns_with_integrals_stop_at_first_order():
    fit = asy.MLE("log(phi((x-a)/s)/s + phi((x-b)/t)/t) - log(2)", positive="s t")
    with pytest.raises(asy.InputError, match="limit of 1"):
        asy.bias(fit.of("a"), order=2)
