"""The grid of `released.json`, which holds the coefficients that version 0.1.0 derived.

To write that file, run this one with version 0.1.0 on the path. It uses public names only.
"""

import itertools
import json
import sys
from pathlib import Path

import asymptotics as asy

PATH = Path(__file__).with_suffix(".json")
KINDS = ("bias", "variance", "mse")
NAMED = ["actual", "apparent", "leave_one_out", "holdout", "kfold", "posterior", "posterior_additional", "plugin"]
VALUES = {"p": 4, "delta": 1.7, "ratio": 0.3, "q": 0.35, "v": 1.8, "t": 0.4, "k": 5, "a": 3.5, "s": 1.3, "r": 0.8}
VALUES |= {"m": 2.5, "b": 2.2, "rho": 0.45} | {f"k_{j}": j / 2 for j in range(1, 9)}

LIKELIHOODS = {
    "exponential": ("log(r) - r*x", {"support": (0, "oo"), "positive": "r"}, ["r", "exp(-r)", "r*n/(n - 1)"]),
    "gamma": ("(a - 1)*log(x) - x/s - a*log(s) - loggamma(a)", {"support": (0, "oo"), "positive": "a s"}, ["a", "a*s"]),
    "weibull": ("log(a/s) + (a - 1)*log(x/s) - (x/s)^a", {"support": (0, "oo"), "positive": "a s"}, ["a"]),
    "normal": ("-(x - m)^2/(2*v) - log(2*pi*v)/2", {"positive": "v"}, ["m/sqrt(v)"]),
    "logistic": ("-(x - m)/s - log(s) - 2*log(1 + exp(-(x - m)/s))", {"positive": "s"}, ["s"]),
    "poisson": ("x*log(m) - m - loggamma(x + 1)", {"support": (0, "oo"), "positive": "m", "discrete": True}, ["1/m"]),
    "akash": ("3*log(t) + log(1 + x^2) - t*x - log(t^2 + 2)", {"support": (0, "oo"), "positive": "t"}, ["t"]),
}


def error_rates():
    unequal, mixed = {"prior": 0.3, "fraction": 0.4}, {"prior": 0.3, "sampling": "mixed"}
    for name, settings in itertools.product([*NAMED, "plugin_ds"], [{}, unequal, mixed | {"divisor": "mle"}]):
        yield from ((kind, name, settings) for kind in ("mean", "variance", "mse"))
    for name in ("actual", "apparent", "leave_one_out", "holdout", "posterior"):
        yield from ((kind, name, {"population": 2, "target": "bayes"}) for kind in ("bias", "mse"))
    for name in ("okamoto", "okamoto_ds", "mclachlan", "posterior_corrected"):
        yield from (("bias", name, settings) for settings in ({"order": 3}, mixed))
        yield "mse", name, {}
    for formula, on in itertools.product(
        ["Phi(-w/D)", "log(1 + exp(-w))", "w^2*n1/n"], ["training", "new", "left_out"]
    ):
        yield "bias", formula, {"on": on, "target": "limit", **mixed}
        yield "variance", formula, {"on": on, "order": 1}
    yield from ((kind, "posterior_additional", {"additional": 7}) for kind in KINDS)
    yield from (("bias", name, {"regime": "proportional"}) for name in ("apparent", "plugin", "leave_one_out"))
    yield "mean", "actual", {"order": 5}
    yield "variance", "apparent", {"order": 3}
    yield "bias", "posterior", {"prior": "q"}
    yield "mse", "holdout", {"test": "t"}
    yield "bias", "kfold", {"folds": "k"}
    for name in NAMED:
        yield from ((kind, name, {"model": "logistic"}) for kind in ("mean", "mse"))
        yield "mean", name, {"model": "logistic", "sampling": "separate", "order": 1, **unequal}
    for name in ("actual", "apparent", "leave_one_out", "posterior", "plugin"):
        yield from ((kind, name, {"model": "mixture"}) for kind in ("mean", "variance"))
    yield "mean", "leave_one_out", {"model": "logistic", "sampling": "separate"}
    yield "bias", "posterior", {"model": "logistic", "prior": 0.3}
    yield "bias", "posterior_corrected", {"model": "logistic"}
    yield "variance", "actual", {"model": "logistic", "population": 1}
    yield "bias", "posterior", {"model": "mixture", "labelled": 0.25, "order": 1}
    yield "bias", "plugin", {"model": "mixture", "prior": 0.3, "order": 1}
    populations = [{}, mixed, unequal, {"population": 1}, {"variances": 2}, {"shift": [1, 0.5], "variances": [2, 0.5]}]
    for name, settings, kind in itertools.product(NAMED[:5], populations, ("mean", "variance", "mse")):
        yield kind, name, {"model": "quadratic", **settings}


def own():
    for label, (density, keywords, functions) in LIKELIHOODS.items():
        for function in functions:
            yield f"{function} of {label}", lambda d=density, k=keywords, f=function: asy.MLE(d, **k).of(f)
    density, keywords, _ = LIKELIHOODS["gamma"]
    yield "moments", lambda: asy.EstimatingEquations(["x - a*s", "x^2 - a*(a + 1)*s^2"], density, **keywords).of("a")
    yield "debiased", lambda: asy.debias(asy.MLE(density, **keywords).of("a"))
    yield "ratio", lambda: asy.of_means("mean(x)/mean(y)", {"x": "poisson(m)", "y": "gamma(a, s)"})
    yield "correlation", lambda: asy.of_means("corr(x, y)", {"x, y": "bivariate_normal(0, 0, 1, 1, rho)"})
    yield "variation", lambda: asy.of_means("sd(x)/mean(x)", {"x": "beta(a, b)"})
    yield "general", lambda: asy.of_means("var(x)*n/(n - 1)")
    yield "student", lambda: asy.of_variables("Z/sqrt(V/n)", {"Z": "normal(m, 1)", "V": "chi_square(n)"})


def cases():
    """For each case's label, a function that derives it."""
    found = {
        f"{kind}({name}) {json.dumps(settings)}": lambda k=kind, e=name, s=settings, **more: getattr(asy, k)(
            e, **s | more
        )
        for kind, name, settings in error_rates()
    }
    for (label, make), kind in itertools.product(own(), KINDS):
        found[f"{kind}({label})"] = lambda k=kind, m=make, **more: getattr(asy, k)(m(), **more)
    return found


def coefficients(series):
    return series.coefficients(**{symbol.name: VALUES[symbol.name] for symbol in series.parameters})


if __name__ == "__main__":
    rows = []
    for label, derive in cases().items():
        try:
            rows.append(f"{json.dumps(label)}: {json.dumps(coefficients(derive()))}")
        except asy.UnsupportedError as error:
            print(label, error, file=sys.stderr)
    PATH.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
