"""A series is marked as formal, in every family, unless its moment is known to exist."""

import pytest

import asymptotics as asy

EXPONENTIAL = ("log(r) - r*x", {"support": (0, "oo"), "positive": "r"})
POISSON = ("x*log(m) - m - loggamma(x + 1)", {"support": (0, "oo"), "positive": "m", "discrete": True})
BERNOULLI = ("x*log(q) + (1 - x)*log(1 - q)", {"support": (0, 1), "ranges": {"q": (0, 1)}, "discrete": True})
NORMAL = ("-(x - m)^2/(2*v) - log(2*pi*v)/2", {"positive": "v"})
WEIBULL = ("log(k/s) + (k - 1)*log(x/s) - (x/s)^k", {"support": (0, "oo"), "positive": "k, s"})
LOMAX = ("log(a/s) - (a + 1)*log(1 + x/s)", {"support": (0, "oo"), "positive": "a, s"})
INVERSE_MEAN = ("-(x - 1/t)^2/2 - log(2*pi)/2", {"positive": "t"})


@pytest.mark.parametrize(
    ("model", "formal", "proper"),
    [
        (
            "normal",
            ["1/D^4", "exp(w)", "exp(D)", "D^-1*w", "cosh(w)", "1/Phi(D - 3)"],
            ["w^2*log(D)", "log(1 + exp(-w))"],
        ),
        ("normal", ["gamma(D)", "tan(1/D)"], ["Phi(-w/D)", "exp(-D^2)", "1/(1 + D^2)", "mclachlan", "min(abs(w), 1)"]),
        ("logistic", ["w", "D"], ["posterior", "plugin", "L"]),
        ("mixture", ["L", "n/n1"], ["posterior", "n1/n"]),
    ],
)
def test_error_rates(model, formal, proper):
    marked = [f for f in (*formal, *proper) if "series" in asy.mean(f, model=model, order=0).conventions]
    assert marked == formal


@pytest.mark.parametrize(
    ("density", "formal", "proper"),
    [
        (EXPONENTIAL, ["exp(r)", "1/(r - 1)", "gamma(r)"], ["r", "1/r", "log(r)", "exp(-r)", "r*n/(n - 1)"]),
        (POISSON, ["log(m)", "1/m"], ["m^2", "exp(-m)"]),
        (BERNOULLI, ["logit(q)", "1/(1 - q)"], ["q*(1 - q)", "exp(q)"]),
        (NORMAL, ["sqrt(v)/m"], ["m/sqrt(v)", "Phi(m/sqrt(v))"]),
        (WEIBULL, [], ["k", "s"]),
        (LOMAX, ["a", "s"], ["1/(1 + a)"]),
        (INVERSE_MEAN, ["t"], []),
    ],
)
def test_likelihoods(density, formal, proper):
    fit = asy.MLE(density[0], **density[1])
    assert [f for f in (*formal, *proper) if "series" in fit.of(f).describe()] == formal


def test_functions_of_means():
    laws = {"x": "gamma(a, 1)", "y": "normal(1, 1)", "z": "lognormal(0, 1)", "k": "poisson(2)"}
    formal = ["1/mean(y)", "exp(mean(z))", "exp(1/mean(x))", "log(mean(k))", "exp(var(y))", "sqrt(mean(y))"]
    proper = ["mean(y)/mean(x)", "exp(mean(y))", "log(mean(z))", "sd(y)/mean(x)", "sqrt(mean(k))"]
    assert [f for f in (*formal, *proper) if "series" in asy.of_means(f, laws).describe()] == formal


def test_the_mark_is_printed_and_checked():
    assert "formal (D can come near zero" in str(asy.variance("1/D^2"))
    series = asy.bias(asy.MLE(EXPONENTIAL[0], **EXPONENTIAL[1]).of("exp(r)"), order=1)
    assert "formal" in series.latex() and "formal" in series.code("c")
    assert "formal" in str(asy.check(series, r=0.5, replicates=5000, rng=0))
    assert "formal" in asy.check(asy.mean("1/D^4", order=0), p=9, method="quadrature").conventions["series"]
