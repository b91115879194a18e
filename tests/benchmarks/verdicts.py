"""How often `check` is wrong, over generated formulas and settings: ``python -m tests.benchmarks.verdicts``.

Each case is derived and checked once. That recovery then judges the derived coefficients, which must not fail, and
claims that are three resolutions to either side of each, which must not pass. A case depends only on the seed and its
number, so ``--first 57 --cases 1`` repeats one. Its line gives the outcome, the largest error as a share of its
resolution, the coarsest resolution as a share of its coefficient, and the call.
"""

import argparse
import math
import random
import time
from collections import Counter

import asymptotics as asy
from numeric.recovery import coefficient_verdict, compare

NAMED = ["actual", "apparent", "leave_one_out", "posterior", "posterior_additional", "plugin", "holdout", "kfold"]
COUNTS = ["actual", "apparent", "leave_one_out"]
RATES = [1, 2, 3, 5, 10, 20, 30, 50]
GAPS = [0, 0.02, -0.05, 0.1, -0.2, 0.3]
POSITIVE = {"support": (0, "oo")}
# Each has the log-density, its keywords, and a range for each parameter.
DENSITIES = [
    ("log(r) - r*x", POSITIVE | {"positive": "r"}, {"r": (0.3, 4)}),
    ("2*log(t) - log(1 + t) + log(1 + x) - t*x", POSITIVE | {"positive": "t"}, {"t": (0.5, 3)}),
    ("x*log(m) - m - loggamma(x + 1)", POSITIVE | {"positive": "m", "discrete": True}, {"m": (0.5, 8)}),
    ("log(q) + x*log(1 - q)", POSITIVE | {"ranges": {"q": (0, 1)}, "discrete": True}, {"q": (0.2, 0.7)}),
    ("-(x - m)^2/(2*v) - log(2*pi*v)/2", {"positive": "v"}, {"m": (-2, 2), "v": (0.5, 3)}),
    ("(a - 1)*log(x) - x/s - a*log(s) - loggamma(a)", POSITIVE | {"positive": "a s"}, {"a": (1, 6), "s": (0.5, 2)}),
    ("log(k/s) + (k - 1)*log(x/s) - (x/s)^k", POSITIVE | {"positive": "k s"}, {"k": (0.8, 3), "s": (0.5, 2)}),
    ("-log(s) - (x - m)/s - exp(-(x - m)/s)", {"positive": "s"}, {"m": (-1, 1), "s": (0.5, 2)}),
]
# Each law has its mean.
LAWS = {"exponential(1)": 1, "gamma(3, 1/2)": 1.5, "normal(2, 1)": 2, "poisson(3)": 3, "beta(2, 3)": 0.4}
LAWS |= {"uniform(1, 2)": 1.5, "bernoulli(3/10)": 0.3, "chi_square(4)": 4, "lognormal(0, 1/4)": 1.03}


def keywords(given):
    return "".join(f", {key}={value!r}" for key, value in given.items())


def steep(draw, x, limit):
    """A function of x that turns or oscillates quickly near its limit, at times hidden beside a tame one."""
    line = f"{draw.choice(RATES)}*({x} - {round(limit + draw.choice(GAPS), 3)})"
    shape = draw.choice(["Phi({})", "expit({})", "cos({})", "sin({})", "phi({})", "1/(1 + ({})^2)", "atan({})"])
    return draw.choice(["{}", "{}", f"{x} + {{}}/1000", f"{x} + {{}}/n"]).format(shape.format(line))


def kinked(draw, x, limit):
    """A function of x with a kink or a step beside its limit."""
    level = round(limit + draw.choice([-1, 1]) * draw.choice([0.01, 0.03, 0.05, 0.1]), 3)
    return draw.choice(["abs({} - {})", "max({}, {})", "min({}, {})", "Heaviside({} - {})"]).format(x, level)


def of_margin(draw):
    rate, shift = draw.choice(RATES[:6]), draw.choice([0, 0, 0.5, -1, 2])
    smooth = [f"expit({rate}*({shift} - w))", f"Phi(({shift} - w)*{rate}/D)", f"phi({rate}*(w - {shift}))"]
    rough = [f"Heaviside({shift} - w)", f"max({shift} - w, 0)", f"min(abs(w - {shift}), 1)", "Heaviside(D/4 - w)"]
    return draw.choice([*smooth, *rough, "expit(-w)^2", "w/D", "exp(-w/2)", "cos(w)"])


def quantity(draw, estimator, order, settings="", *, second=0.25):
    """A mean, a bias or, with the chance ``second``, a higher moment."""
    verb = draw.choice(["variance", "variance", "mse", "cumulant"] if draw.random() < second else ["mean", "bias"])
    if verb == "cumulant":
        return f"cumulant({estimator}, 3{settings})"
    return f"{verb}({estimator}, order={order}{settings})"


def error_rate(draw):
    model = draw.choice(["normal"] * 6 + ["logistic"] * 2 + ["mixture", "quadratic", "own"])
    low, high = {"normal": (0.5, 5), "mixture": (2, 4)}.get(model, (1, 3))
    point = {"p": draw.choice([1, 2, 3, 5, 10][: 5 if model == "normal" else 4]), "delta": rounded(draw, low, high)}
    settings = {"prior": draw.choice([0.5, 0.5, 0.45, 0.3, 0.2])}
    mixed = model != "quadratic" and (model != "normal" or draw.random() < 0.3)
    settings |= {"sampling": "mixed"} if mixed else {"fraction": draw.choice([0.5, 0.5, 0.25, 0.4])}
    if draw.random() < 0.2:
        settings["population"] = draw.choice([1, 2])
    if model == "normal" and draw.random() < 0.2:
        settings["divisor"] = "mle"
    if model == "mixture" and draw.random() < 0.3:
        settings["labelled"] = 0.25
    if model == "quadratic":
        settings["variances"] = draw.choice([1, 2, 0.5])
    kind = draw.choice(["named", "named", "margin", "margin", "distance", "distance", "sizes", "combined"])
    if model == "quadratic":
        estimator = repr(draw.choice(COUNTS))
    elif kind == "margin":
        estimator = f"formula({of_margin(draw)!r}, on={draw.choice(['training', 'training', 'new', 'left_out'])!r})"
    elif kind == "distance":
        estimator = repr(steep(draw, "D", point["delta"]))
    elif kind == "sizes":
        tame = [f"Phi(-D/2)*n/(n + {draw.choice([5, 50, 500])})", steep(draw, "n1/n", settings["prior"])]
        rough = ["min(n1, n2)/n", "abs(L)*D", f"D*{kinked(draw, 'n1/n', settings['prior'])}"]
        estimator = repr(draw.choice(tame + rough))
    elif kind == "combined":
        rate = round(math.erfc(point["delta"] / math.sqrt(8)) / 2, 2)
        estimator = f"combine({draw.choice(['plugin*actual', 'log(posterior)', steep(draw, 'plugin', rate)])!r})"
    else:
        estimator = repr(draw.choice(NAMED))
    order = 2 if model == "normal" or draw.random() < 0.4 else 1
    rule = "linear_rule('exponential loss', 'y*exp(-w/2) - (1 - y)*exp(w/2)')" if model == "own" else repr(model)
    return quantity(draw, estimator, order, f", model={rule}{keywords(settings)}"), point


def likelihood(draw):
    logpdf, described, ranges = draw.choice(DENSITIES)
    point = {name: rounded(draw, *ends) for name, ends in ranges.items()}
    name = draw.choice(list(point))
    function = draw.choice([name, name, f"exp(-{name})", "*".join([*point, name]), steep(draw, name, point[name])])
    return quantity(draw, f"MLE({logpdf!r}{keywords(described)}).of({function!r})", 2), point


def of_means(draw):
    law, mean = draw.choice(list(LAWS.items()))
    tame = draw.choice(["sd(x)/mean(x)", "log(mean(x))", "var(x)", "mean(x^2)/mean(x)", "1/mean(x)"])
    function = draw.choice([tame, steep(draw, "mean(x)", mean), kinked(draw, "mean(x)", mean)])
    return quantity(draw, f"of_means({function!r}, {{'x': {law!r}}})", 2), {}


def of_variables(draw):
    law, limit = draw.choice([("chi_square(n - 1)", 1), ("binomial(n, 3/10)", 0.3), ("poisson(2*n)", 2)])
    function = draw.choice(["log(X/n + 1)", "sqrt(X/n)", steep(draw, "X/n", limit), kinked(draw, "X/n", limit)])
    return f"{draw.choice(['mean', 'variance'])}(of_variables({function!r}, {{'X': {law!r}}}))", {}


def rounded(draw, low, high):
    return round(draw.uniform(low, high), 2)


def case(seed, number):
    """The text of a call that gives an expansion, and a point."""
    draw = random.Random(f"{seed} {number}")
    return draw.choice([error_rate] * 12 + [likelihood] * 3 + [of_means] * 4 + [of_variables])(draw)


def passed_when_off(result):
    """How many of the claims that are three resolutions from a derived coefficient pass."""
    claimed, count = list({row.order: row.claimed for row in result.rows}.values()), 0
    for k, sign in ((k, sign) for k in range(len(claimed)) for sign in (1, -1)):
        resolution = min(found.resolutions[k] for found in result.recoveries)
        if 0 < resolution < math.inf:
            wrong = [*claimed[:k], claimed[k] + 3 * sign * resolution, *claimed[k + 1 :]]
            rows = [compare(wrong, found, tolerance=result.tolerance)[k] for found in result.recoveries]
            count += coefficient_verdict(rows) == "pass"
    return count


def outcome(call, point, seconds, **how):
    """The outcome of one case, and its figures or its reason. A check is given up after so many seconds of CPU."""

    def watch(*_):
        if time.process_time() > deadline:
            raise TimeoutError

    try:
        expansion = eval(call, {name: getattr(asy, name) for name in asy.__all__})
        point = {symbol.name: point[symbol.name] for symbol in expansion.parameters}
        expansion.coefficients(**point)
    except asy.AsymptoticsError as refusal:
        return "not derived", str(refusal)
    deadline = time.process_time() + seconds
    try:
        result = asy.check(expansion, progress=watch, **how, **point)
    except TimeoutError:
        return "given up", ""
    except asy.AsymptoticsError as refusal:
        return "not checked", str(refusal)
    seen = [row for row in result.rows if 0 < row.resolution < math.inf]
    error = max((abs(row.claimed - row.recovered) / row.resolution for row in seen), default=math.nan)
    sharpest = [
        min(row.resolution / row.needed for row in result.rows if row.order == k) for k in range(expansion.order + 1)
    ]
    figures = [f"error {error:.2f}, resolution {result.tolerance * max(sharpest):.1e}"]
    figures += [f"c{row.order} fails by {row.method}" for row in result.rows if row.verdict == "fail"]
    figures += [f"{found.method}: {found.reason}" for found in result.recoveries if found.reason]
    if result.verdict == "fail":
        return "true failed", "; ".join(figures)
    return "false passed" if passed_when_off(result) else result.verdict, "; ".join(figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=400)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--method", choices=["both", "quadrature", "simulation"], default="both")
    parser.add_argument("--replicates", type=int)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seconds", type=float, default=math.inf, help="give up a check after so much CPU time")
    given = parser.parse_args()
    tally = Counter(dict.fromkeys(["true failed", "false passed", "inconclusive", "pass"], 0))
    how = {"method": given.method, "replicates": given.replicates, "workers": given.workers}
    for number in range(given.first, given.first + given.cases):
        (call, point), start = case(given.seed, number), time.process_time()
        kind, details = outcome(call, point, given.seconds, rng=number, **how)
        tally[kind] += 1
        seconds = time.process_time() - start
        print(f"{number} | {kind} | {seconds:.1f} s | check({call}{keywords(point)}) | {details}", flush=True)
    print(", ".join(f"{count} {kind}" for kind, count in tally.items()))
    return int(tally["true failed"] + tally["false passed"] > 0)


if __name__ == "__main__":
    raise SystemExit(main())
