"""A likelihood on a user's data: the maximum, its correction, Firth's root, and what is refused."""

import functools
import json
import math
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import asymptotics as asy
from asymptotics._cli.main import main
from asymptotics._codegen import runtime

REFERENCE = json.loads((Path(__file__).parent / "reference" / "regression.json").read_text())
X, Y = np.array(REFERENCE["design"]), np.array(REFERENCE["models"][0]["y"])
BINARY = {"support": (0, 1), "discrete": True, "variable": "y"}
TIMES = {"support": (0, "oo"), "variable": "y"}
MODELS = {
    "logistic": (REFERENCE["models"][0]["logpdf"], BINARY | {"predictor": "eta"}),
    "gamma_log": (REFERENCE["models"][1]["logpdf"], TIMES | {"positive": "v", "predictor": "eta"}),
    "probit": ("y*log(Phi(eta)) + (1 - y)*log(1 - Phi(eta))", BINARY | {"predictor": "eta"}),
    "cloglog": ("y*log(1 - exp(-exp(eta))) - (1 - y)*exp(eta)", BINARY | {"predictor": "eta"}),
    "loglog": ("(1 - y)*log(1 - exp(-exp(-eta))) - y*exp(-eta)", BINARY | {"predictor": "eta"}),
    "pairs": (
        "y*log(1 - exp(-exp(eta))) - (2 - y)*exp(eta) + y*(2 - y)*log(2)",
        BINARY | {"support": (0, 2), "predictor": "eta"},
    ),
    "written": ("y*(a + b*z) - log(1 + exp(a + b*z))", BINARY | {"covariates": {"z": "normal(0, 1)"}}),
    "weibull": ("log(k) + (k - 1)*log(y) - k*eta - (y*exp(-eta))^k", TIMES | {"positive": "k", "predictor": "eta"}),
    "rate": ("log(r) - r*y", TIMES | {"positive": "r"}),
    "censored": ("log(r) - r*y", TIMES | {"positive": "r", "censored": "c"}),
    "normal": ("-(x - m)^2/(2*v) - log(2*pi*v)/2", {"positive": "v"}),
    "chance": ("y*log(q) + (1 - y)*log(1 - q)", BINARY | {"ranges": {"q": (0, 1)}}),
}


@functools.cache
def model(name):
    return asy.MLE(MODELS[name][0], **MODELS[name][1])


def values(table, field="value"):
    return [getattr(row, field) for row in table.values()]


@pytest.mark.parametrize(("method", "key"), [("correction", "corrected"), ("firth", "firth")])
@pytest.mark.parametrize("case", REFERENCE["models"], ids=lambda case: case["name"])
def test_reference_fits(case, method, key):
    """The reference corrects the gamma's dispersion v itself, and not the shape 1/v."""
    table = model(case["name"]).estimate(case["y"], design=X, method=method)
    for field, column in (("mle", "mle"), ("value", key)):
        assert values(table, field) == pytest.approx(
            case[column] + [case[v][column] for v in "v" if v in case], abs=1e-6
        )


def test_the_normal_variance_gets_its_usual_divisor():
    x = np.array([3.0, 1, 4, 1, 5, 9, 2, 6]) * 1e3 + 1e7
    assert values(model("normal").estimate(x)) == pytest.approx([x.mean(), x.var() * 9 / 8], rel=1e-9)
    table = model("normal").estimate(x, method="firth")
    assert values(table) == pytest.approx([x.mean(), x.var(ddof=1)], rel=1e-7)
    assert values(table, "error") == pytest.approx([stats.sem(x), x.var(ddof=1) / 2], rel=1e-6)
    assert table.of("m^2").value == pytest.approx(x.mean() ** 2 - x.var(ddof=1) / 8, rel=1e-12)


def test_a_function_gets_its_own_correction():
    table = model("rate").estimate([1, 2, 3, 4]).including("1/r", "log(r)")
    assert values(table) == pytest.approx([0.3, 2.5, math.log(0.4) - 1 / 8])
    assert values(table, "error") == pytest.approx([0.15, 1 / 0.6, 0.5])
    assert [row["name"] for row in json.loads(json.dumps(table.to_dict()))["rows"]] == ["r", "1/r", "log(r)"]


def test_a_correction_that_leaves_the_range_is_withheld():
    row = model("rate").estimate([3])["r"]
    assert (row.mle, row.value) == (pytest.approx(1 / 3), None)
    assert "outside its range (0, inf)" in row.reason
    table = model("rate").estimate([1, 2, 3, 4]).including("exp(-40*r)", "1 - exp(-40*r)")
    assert values(table)[1:] == [None, None]
    assert "exp(-40*r) is withheld: the correction would give -" in str(table)


@settings(max_examples=6)
@given(st.floats(-4, 6), st.floats(-3000, 3000), st.floats(-2, 3), st.sampled_from(["correction", "firth"]))
def test_units_and_centring_change_nothing(log_unit, centre, log_scale, method):
    y, scale = np.array(REFERENCE["models"][1]["y"]), 10**log_scale
    plain = model("weibull").estimate(y, design=X, method=method)
    moved = model("weibull").estimate(y * 10**log_unit, design=X * [1, scale, 1] + [0, centre, 0], method=method)
    assert [moved["x1"].value * scale, *values(moved)[2:]] == pytest.approx(values(plain)[1:], abs=2e-6)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from(["logistic", "probit"]))
def test_separation_is_named_and_firth_stays_finite(seed, name):
    """A linear programme says whether the classes are separated, wholly or in part."""
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(14), np.arange(14) % 4 == 0, rng.normal(size=14)])
    y = rng.random(14) < stats.norm.cdf(design @ rng.normal(size=3))
    signed = design * (2 * y - 1)[:, None]
    is_separated = -optimize.linprog(-signed.sum(0), A_ub=-signed, b_ub=np.zeros(14), bounds=(-1, 1)).fun > 1e-7
    table = model(name).estimate(y, design=design, method="firth")
    assert (table["x0"].mle is None) == is_separated
    assert np.abs(values(table)).max() < 30
    if is_separated:
        with pytest.raises(asy.ConvergenceError, match=r"no maximum.*separation.*firth"):
            model(name).estimate(y, design=design)


@pytest.mark.parametrize("name", ["logistic", "probit", "cloglog", "loglog", "pairs"])
def test_rows_far_out_on_their_own_side_do_not_move_firths_root(name):
    z = np.outer(np.arange(0.5, 2000), [-1, 1]).ravel()
    y = (z > 0) * (1 + (name == "pairs"))
    near, whole = (model(name).estimate(y[:k], design=z[:k], intercept=True, method="firth") for k in (200, 4000))
    assert values(whole) == pytest.approx(values(near), abs=1e-5)


@pytest.mark.parametrize("sample", [[0] * 100, [0] * 9 + [1]])
def test_a_search_that_presses_on_an_end_takes_no_long_sums(sample, monkeypatch):
    logpdf = "loggamma(y + a) - loggamma(a) - loggamma(y + 1) + a*log(a) + y*eta - (a + y)*log(a + exp(eta))"
    fit, sizes, tally = asy.MLE(logpdf, **TIMES, discrete=True, positive="a", predictor="eta"), [], runtime.tally
    monkeypatch.setattr(runtime, "tally", lambda *given: sizes.append(given[1].size) or tally(*given))
    with pytest.raises(asy.ConvergenceError, match="Nor was a root"):
        fit.estimate(sample, intercept=True, method="firth")
    assert 0 < sum(sizes) < 2**20


@pytest.mark.parametrize("method", ["correction", "firth"])
@pytest.mark.parametrize(("z", "names"), [(3, "a and b"), (0, "b")])
def test_a_singular_design_in_covariates_is_named(z, names, method):
    with pytest.raises(asy.InputError, match=f"singular: these rows do not determine {names};"):
        model("written").estimate(Y, z=z, method=method)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_way_out_under_separation_does_not_turn_on_a_covariates_unit(unit):
    with pytest.raises(asy.ConvergenceError, match=r"a tends to -inf and b tends to \+inf"):
        model("written").estimate([0, 0, 0, 1, 1, 1], z=unit * np.arange(6))


def test_a_predictor_at_the_end_of_its_range_is_named():
    fit = asy.MLE("y*log(eta) - eta - loggamma(y + 1)", **TIMES, discrete=True, positive="eta", predictor="eta")
    with pytest.raises(asy.ConvergenceError, match="reached the end of its range, 0,"):
        fit.estimate([0, 0, 1, 5, 9], design=np.arange(5), intercept=True)


def test_firth_adds_a_half_to_each_cell_of_a_separated_table():
    table = model("logistic").estimate([0, 1, 0, 1, 1, 1, 1], design=[0] * 3 + [1] * 4, intercept=True, method="firth")
    assert [table["intercept"].value, table.of("intercept + x0").mle] == [pytest.approx(math.log(1.5 / 2.5)), None]
    assert sum(values(table)) == pytest.approx(math.log(4.5 / 0.5))
    assert table.notes == ("The likelihood has no maximum: it keeps rising as x0 tends to +inf, which is separation.",)


def test_counts_with_no_extra_spread_have_no_negative_binomial_maximum():
    logpdf = "loggamma(x + r) - loggamma(r) - loggamma(x + 1) + r*log(r/(r + m)) + x*log(m/(r + m))"
    counts = asy.MLE(logpdf, support=(0, "oo"), discrete=True, positive="r m")
    for seed in range(5):
        with pytest.raises(asy.ConvergenceError, match=r"no maximum.* as r tends to \+inf;"):
            counts.estimate(np.random.default_rng(seed).binomial(10, 0.5, 40))


def test_the_end_of_a_range_is_no_root():
    with pytest.raises(asy.ConvergenceError, match=r"q tends to 1\. Nor was a root"):
        model("chance").estimate([1, 1, 1], method="firth")


def test_a_known_censoring_time_gives_the_derived_correction():
    y = np.array([0.3, 2, 1.1, 2, 0.7, 1.6])
    row = model("censored").estimate(y, c=2)["r"]
    assert row.mle == pytest.approx(4 / y.sum())
    assert row.mle - row.value == pytest.approx(
        asy.bias(model("censored"), order=1)["r"].coefficients(r=row.mle, c=2)[1] / 6
    )
    assert model("censored").estimate([0.3, 9, 1.1, 2, 0.7, 1.6], status=y < 2, c=[2] * 6)["r"].value == pytest.approx(
        row.value
    )


def test_unknown_censoring_times_give_the_same_correction_in_the_limit():
    rng, n = np.random.default_rng(0), 20_000
    times, limits = rng.exponential(3000, n), rng.uniform(500, 6000, n)
    y, status = np.minimum(times, limits), times < limits
    alone, known = (model("censored").estimate(y, status=status, **more)["r"] for more in ({}, {"c": limits}))
    assert (alone.mle - alone.value) / alone.mle == pytest.approx(y @ status / y.sum() / status.sum())
    assert (alone.mle - alone.value) / (known.mle - known.value) == pytest.approx(1, abs=0.03)
    assert alone.error / known.error == pytest.approx(1, abs=0.01)


def test_covariates_and_frames_give_what_a_design_does():
    expected = values(model("logistic").estimate(Y, design=X[:, :2]))
    frame = pd.DataFrame({"y": Y, "z": X[:, 1], "dose (mg)": X[:, 1], "site": "a"})
    written = asy.MLE("y*(a + b*z) - log(1 + exp(a + b*z))", covariates={"z": X[:, 1]}, **BINARY)
    for table in (written.estimate(Y), written.estimate(frame[::-1]), written.estimate(Y[::-1], design=X[::-1, 1])):
        assert values(table) == pytest.approx(expected, rel=1e-7)
    table = model("logistic").estimate("y", data=frame, design=["dose (mg)"], intercept=True)
    assert list(table) == ["intercept", "dose (mg)"]
    assert [table["intercept"].value, table.of("dose_mg").value] == pytest.approx(expected, rel=1e-7)
    with pytest.raises(asy.InputError, match="index of the design differs"):
        model("logistic").estimate(frame["y"], design=frame[["z"]][::-1])


def test_a_moment_that_diverges_at_the_estimate_is_refused():
    shifted = asy.MLE("(a - 1)*log(x - m) - (x - m) - loggamma(a)", support=("m", "oo"), positive="a", known="a")
    x = 1e3 + stats.gamma(6).ppf(np.arange(0.5, 40) / 40)
    assert shifted.estimate(x, a=6)["m"].mle == pytest.approx(
        optimize.brentq(lambda m: np.mean(5 / (x - m)) - 1, 990, x[0] - 1e-6)
    )
    with pytest.raises(asy.NoExpansionError, match="diverges"):
        shifted.estimate(x, a=2.5)


def test_memory_is_linear_in_the_rows():
    design = np.tile(X, (1000, 1))
    model("logistic").estimate(Y, design=X, method="firth")
    tracemalloc.start()
    model("logistic").estimate(np.tile(Y, 1000), design=design, method="firth")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * design.nbytes


@pytest.mark.parametrize(
    ("name", "sample", "keywords", "message"),
    [
        ("rate", [1, -2, 3], {}, "y is -2 in row 1 .*outside the support"),
        ("rate", [1, None, 3], {}, "no value in row 1"),
        ("rate", [], {}, "no rows"),
        ("rate", [1, 2], {"status": [1, 0]}, "no censoring"),
        ("rate", [1, 2], {"design": [1, 1]}, "no linear predictor"),
        ("rate", [1, 2], {"metod": "firth"}, "Unknown keyword 'metod'"),
        ("normal", [2, 2, 2], {}, "no maximum.*v tends to 0"),
        ("weibull", [1, 0, 2], {"intercept": True}, "y is 0 in row 1 .*open interval"),
        ("logistic", Y / 2, {"design": X}, "0.5 in row 3 .*whole numbers"),
        ("logistic", Y, {}, "give design="),
        ("logistic", Y, {"design": X[1:]}, "20 observations and 19 rows"),
        ("logistic", Y, {"design": X @ [[1, 0, 0, 2], [0, 1, 0, 0], [0, 0, 1, 1]]}, "'x3' is a .* of 'x0', 'x2';"),
        ("logistic", Y, {"design": {"dose": [1, "l"] * 10}}, "'dose' holds 'l' in row 1"),
        ("censored", [1, 2], {}, "Nothing says which rows are censored"),
        ("censored", [1, 2], {"status": [1, 2]}, "status is 2 in row 1"),
        ("censored", [1, 2], {"status": [0, 0]}, "Every row is censored"),
        ("censored", [1, 2], {"status": [0, 1], "c": 3}, "time is 3, but y is censored at 1"),
    ],
)
def test_refusals(name, sample, keywords, message):
    with pytest.raises(asy.AsymptoticsError, match=message):
        model(name).estimate(sample, **keywords)


def test_the_command_line(tmp_path, capsys):
    def run(line, status=0):
        assert main(shlex.split(f"fit {data} {line}")) == status
        return "".join(capsys.readouterr())

    frame = pd.DataFrame({"dead": Y, "dose": X[:, 1], "days": REFERENCE["models"][1]["y"], "site": "a"})
    frame.to_csv(data := tmp_path / "trial.csv", index=False)
    logistic = "--logpdf 'x*eta - log(1 + exp(eta))' --support 0 1 --discrete --predictor eta"
    found = json.loads(
        run(f"{logistic} --response dead --design dose --intercept --method firth --of 'exp(dose)' --json")
    )
    expected = (
        model("logistic").estimate(Y, design=frame[["dose"]], intercept=True, method="firth").including("exp(dose)")
    )
    assert {row["name"]: row["value"] for row in found["rows"]} == pytest.approx(
        dict(zip(expected, values(expected), strict=True))
    )
    rate = "--logpdf 'log(r) - r*y' --observation y --support 0 oo --positive r"
    expected = model("censored").estimate(frame["days"], status=Y)
    assert run(f"{rate} --response days --censored c --status dead") == f"{expected}\n"
    assert "y is -1.2 in line 2 and 9 more, outside the support" in run(f"{rate} --response dose", 2)
    assert "for --response choose from" in run(rate, 2)
    written = "--logpdf 'y*(a + b*z) - log(1 + exp(a + b*z))' --observation y --support 0 1 --discrete --response dead"
    assert run(f"{written} --covariate z --at z=dose") == f"{model('written').estimate(Y, z=X[:, 1])}\n"
    assert "declare it a covariate" in run(f"{written} --known z --at z=dose", 2)
