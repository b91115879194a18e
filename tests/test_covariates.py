"""Likelihoods with covariates, in a fixed design or drawn from a law."""

import functools
import json
import math
import pickle
import shutil

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._cli.main import main
from asymptotics._verbs.described import Reader
from numeric.errors import InputError
from tests import emitted, reference

BINARY = {"variable": "y", "support": (0, 1), "discrete": True}
COUNTS = {"variable": "y", "support": (0, "oo"), "discrete": True}
LOGIT = "y*(a + b*z) - log(1 + exp(a + b*z))", BINARY
POISSON = "y*(a + b*z) - exp(a + b*z) - loggamma(y + 1)", COUNTS
IDENTITY = "y*log(a + b*z) - a - b*z - loggamma(y + 1)", COUNTS | {"positive": "a"}
RATE = "a + b*z - x*exp(a + b*z)", {"support": (0, "oo")}
WEIBULL = "log(k/x) + k*(log(x) - b*z) - exp(k*(log(x) - b*z))", {"support": (0, "oo"), "positive": "k", "censored": 2}
TWO = "y*(a*u + b*z) - log(1 + exp(a*u + b*z))", BINARY
DOSES, AT = (-1, 0, 2), {"a": 0.2, "b": 0.5}


def fitted(law, z=DOSES, **others):
    return asy.MLE(law[0], **law[1], covariates={"z": z, **others})


@functools.cache
def slope_bias(z=DOSES):
    return asy.bias(fitted(LOGIT, z).of("b"), order=1)


def by_leverages(z, a, b):
    """The first-order bias of a logistic slope, from the hat matrix."""
    design = np.column_stack([np.ones(len(z)), z])
    chance = 1 / (1 + np.exp(-design @ [a, b]))
    weight = chance * (1 - chance)
    inverse = np.linalg.inv(design.T @ (weight[:, None] * design))
    leverage = weight * np.einsum("ij,jk,ik->i", design, inverse, design)
    return len(z) * (inverse @ design.T @ (leverage * (chance - 0.5)))[1]


@pytest.mark.parametrize("quantity", ["bias", "variance"])
def test_reference_logistic(quantity):
    (row,) = (row for row in reference.rows("designs") if row["problem"] == "logistic")
    for name, wanted in row[quantity].items():
        series = getattr(asy, quantity)(fitted(LOGIT, row["z"]).of(name))
        assert series.coefficients(**row["at"])[1:] == pytest.approx(wanted, rel=1e-4)


def test_reference_poisson_is_closed():
    (row,) = (row for row in reference.rows("designs") if row["problem"] == "Poisson")
    for name, wanted in row["first_order"].items():
        series = asy.bias(fitted(POISSON, row["z"]).of(name), order=1)
        assert series.coefficients(**row["at"])[1] == pytest.approx(wanted, rel=1e-6)
        assert not series.to_dict()["definitions"]


@pytest.mark.parametrize(
    ("law", "covariates", "quantity", "at"),
    [
        pytest.param(LOGIT, {}, lambda b: asy.cumulant(b, 4), AT, id="fourth cumulant"),
        pytest.param(LOGIT, {}, lambda b: asy.bias(asy.debias(b)), AT, id="debiased"),
        pytest.param(LOGIT, {"z": "normal(1, s)"}, lambda b: asy.mse(b, order=1), AT | {"s": 2}, id="drawn"),
        pytest.param(TWO, {"z": [1, 2], "u": "bernoulli(0.3)"}, lambda b: asy.bias(b, order=1), AT, id="both"),
        pytest.param(WEIBULL, {}, lambda b: asy.bias(b, order=1), {"k": 1.5, "b": 0.4}, id="censored"),
        pytest.param(
            (RATE[0], RATE[1] | {"censored": 1}), {"z": "normal(0, 1)"}, lambda b: asy.bias(b, order=1), AT, id="cut"
        ),
        *(
            pytest.param(LOGIT, {"z": law}, lambda b: asy.variance(b, order=1), AT, id=law)
            for law in (
                "gamma(2, 1)",
                "poisson(2)",
                "binomial(4, 0.3)",
                "beta(2, 3)",
                "lognormal(0, 0.5)",
                "uniform(-1, 2)",
            )
        ),
    ],
)
def test_quadrature_agrees(law, covariates, quantity, at):
    series = quantity(fitted(law, **covariates).of("b"))
    assert asy.check(series, **at, method="quadrature").verdict == "pass"


def test_estimating_equations():
    weighted = [f"{z}*(y - exp(a + b*z))*exp(b*z)" for z in ("1", "z")]
    fit = asy.EstimatingEquations(weighted, POISSON[0], **COUNTS, covariates={"z": DOSES})
    assert asy.check(asy.bias(fit.of("b"), order=1), **AT, method="quadrature").verdict == "pass"


def test_least_squares_is_exact():
    fit = asy.MLE("-(x - a - b*z)^2/(2*v) - log(2*pi*v)/2", positive="v", covariates={"z": [2000, 2001, 2005]})
    assert asy.variance(fit.of("b")).coefficients(a=0, b=0, v=7) == pytest.approx([0, 7 / (14 / 3), 0], rel=1e-10)
    assert asy.variance(fit.of("b")).lambdify()(3, 0, 0, 7) == pytest.approx(0.5, rel=1e-6)
    assert [str(c) for c in asy.bias(fit.of("v")).terms] == ["0", "-2*v", "0"]


def test_the_information_is_the_mean_over_the_rows():
    means = [np.mean([z**k * math.exp(0.2 + z / 2) for z in DOSES]) for k in range(3)]
    assert fitted(POISSON).information().evaluate(**AT).ravel() == pytest.approx([means[k] for k in (0, 1, 1, 2)])


@pytest.mark.parametrize("b", [-0.37, 0.4])
def test_an_intercept_that_offsets_a_large_column(b):
    years, centred = (asy.bias(fitted(POISSON, z).of("b"), order=1) for z in ([2000, 2001, 2005], [0, 1, 5]))
    assert years.coefficients(a=round(-2000 * b), b=b) == pytest.approx(centred.coefficients(a=0, b=b), rel=1e-10)


def test_a_long_design_has_the_same_formula():
    z = np.random.default_rng(0).normal(size=3000)
    long = slope_bias(tuple(z))
    assert long.to_dict()["coefficients"] == slope_bias().to_dict()["coefficients"]
    assert long.coefficients(**AT)[1] == pytest.approx(by_leverages(z, **AT), rel=1e-10)
    slopes = np.linspace(0.1, 2, 12)
    assert long.lambdify()(1, 0.2, slopes) == pytest.approx([by_leverages(z, 0.2, b) for b in slopes], rel=1e-6)


@functools.cache
def emitted_slope():
    exec(slope_bias().code("python"), namespace := {})
    return namespace["f"]


@settings(max_examples=10)
@given(st.lists(st.integers(-20, 20), min_size=2, max_size=9, unique=True), st.floats(-1, 1), st.floats(-1, 1))
def test_emitted_code_takes_any_design(tenths, a, b):
    z = np.array(tenths) / 10
    value, wanted = emitted_slope()(1, a, b, z), by_leverages(z, a, b)
    assert value == pytest.approx(wanted, rel=1e-6, abs=1e-7) or (math.isnan(value) and abs(wanted) < 1e-2)


@pytest.mark.parametrize("language", ["python", "r", "c"])
def test_emitted_code_with_two_columns_and_integrals_in_each_row(language, tmp_path):
    law = WEIBULL[0].replace("b*z", "b*z - u"), WEIBULL[1]
    series = asy.variance(fitted(law, u=[1, 0, 0.5]).of("b"), order=1)
    source, wanted = series.code(language), series.coefficients(k=1.5, b=0.4)[1] / 30
    assert [symbol.name for symbol in series.parameters] == ["k", "b"]
    if language == "python":
        exec(source, namespace := {})
        found = namespace["f"](30, 1.5, 0.4, DOSES, [1, 0, 0.5])
    elif not shutil.which({"r": "Rscript", "c": "gcc"}[language]):
        pytest.skip(f"There is nothing to run {language}.")
    elif language == "r":
        (tmp_path / "f.R").write_text(f"{source}cat(format(f(30, 1.5, 0.4, c(-1, 0, 2), c(1, 0, 0.5)), digits = 15))")
        [[found]] = emitted.output(["Rscript", "f.R"], tmp_path)
    else:
        call = "f(30, 1.5, 0.4, (double[]){-1, 0, 2}, (double[]){1, 0, 0.5}, 3)"
        (tmp_path / "f.c").write_text(f'{source}#include <stdio.h>\nint main(void) {{ printf("%.15g", {call}); }}\n')
        emitted.output([*emitted.STRICT, "-o", "f", "f.c", "-lm"], tmp_path)
        [[found]] = emitted.output([str(tmp_path / "f")], tmp_path)
    assert found == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("origin", [-5000, 50, 2000])
def test_emitted_code_takes_a_column_far_from_zero(origin, order):
    """Moving the column, and the intercept with it, leaves the bias of the slope as it is."""
    z = tuple(range(-5, 15))
    series = asy.bias(fitted(LOGIT, z).of("b"), order=order)
    exec(series.code("python"), namespace := {})
    _, *terms = series.coefficients(a=0.25, b=0.125)
    wanted = sum(c / 40**k for k, c in enumerate(terms, 1))
    assert namespace["f"](40, 0.25 - origin / 8, 0.125, np.add(z, origin)) == pytest.approx(wanted, rel=5e-7)


def test_emitted_code_takes_a_column_whose_weight_is_near_zero():
    z = np.array([0.001, 0.1, 1, 3, 1e4])
    assert emitted_slope()(1, 2, -1, z) == pytest.approx(5 / 4 * by_leverages(z[:4], 2, -1), rel=5e-7)


def test_a_mean_that_diverges_over_a_drawn_covariate_is_named():
    slope = fitted(POISSON, "gamma(2, 1)").of("b")
    cause = r"J_0 diverges .*E\[z\^k\*exp\(b\*z \+ a\)\]"
    with pytest.raises(asy.SeriesRangeError, match=cause):
        asy.bias(slope, order=1).evaluate(n=50, a=0, b=1.5)
    with pytest.raises(asy.SeriesRangeError, match="diverges"):
        asy.edgeworth(slope).cdf(1, n=50, a=0, b=1.5)


def test_a_mean_is_an_ordinary_named_quantity():
    series = slope_bias()
    assert pickle.loads(pickle.dumps(series)) == series
    exact = series.subs(a=0, b=1).coefficient(1)
    spelled = exact.xreplace({call: call.spelled_out() for call in exact.atoms(sp.Function)})
    assert abs(exact.evalf(30) - spelled.evalf(30)) < 1e-25
    assert r"\operatorname*{mean}_{\text{rows of }z}" in series.latex()


def test_printed_means_say_whose_rows_they_take():
    assert "over the rows of z in (0, 1)" in str(slope_bias() - slope_bias((0, 1)))
    assert "exp(u*z + a) + 1)^2 over the rows of u" in str(slope_bias().subs(b="z"))


def test_n_is_a_multiple_of_the_rows():
    assert slope_bias().evaluate(n=300, **AT).value == pytest.approx(by_leverages(DOSES, **AT) / 300)
    with pytest.raises(InputError, match="multiple of the 3 rows"):
        slope_bias().evaluate(n=301, **AT)


def test_every_row_must_give_a_density():
    series = asy.variance(fitted(IDENTITY, [1, 0, 2, 3, 9, 4]).of("b"), order=1)
    assert series.coefficients(a=1, b=-0.1)[1] > 0
    with pytest.raises(InputError, match=r"no density at a=1, b=-0.2, z=9"):
        series.coefficients(a=1, b=-0.2)


@pytest.mark.parametrize("z", [[2000, 2001], [1e-14, 2e-14], [0] * 77 + [1] + [0] * 50, "normal(100, 15)"], ids=len)
def test_scale_does_not_hide_that_a_design_identifies(z):
    assert fitted(POISSON, z).fit.unknowns


@pytest.mark.parametrize(
    ("law", "covariates", "cause"),
    [
        (LOGIT, {"z": [2, 2]}, "do not identify a and b separately"),
        (TWO, {"z": [1, 2, 3], "u": [2, 4, 6]}, "do not identify"),
        (TWO, {"z": [1, 2, 3], "u": [2, 4]}, "z has 3, u has 2"),
        (LOGIT, {"z": [1, None]}, "Row 2 of the covariate z"),
        (LOGIT, {"z": []}, "one column of numbers"),
        (LOGIT, {"w": [1, 2, 3]}, "covariate w is not among"),
        (LOGIT, {"z": "normal(a, 1)"}, "holds a, which is estimated"),
        (LOGIT, {"z": "bernoulli(2)"}, "between 0 and 1"),
        ((LOGIT[0], BINARY | {"positive": "z"}), {"z": "normal(0, 1)"}, "declare no range"),
        ((LOGIT[0].replace("b*z", "z^b"), BINARY), {"z": [1, 0, 2]}, r"log\(z\).* row 2"),
        (("z*(a - x*exp(a)) + (1 - z)*(b - x*exp(b))", RATE[1]), {"z": [0, 1]}, "not switch between laws"),
        (TWO, {"z": "normal(0, 1)", "u": "normal(0, 1)"}, "a double one"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_refusals(law, covariates, cause):
    with pytest.raises(InputError, match=cause):
        asy.bias(fitted(law, **covariates).of("b"), order=1)


@pytest.mark.parametrize(("typed", "stated"), [("-1,0,1/2", "z in (-1, 0, 1/2)"), ("normal(0, 1)", "z ~ normal(0, 1)")])
def test_the_command_line(typed, stated, capsys):
    options = ["--logpdf", RATE[0], "--support", "0", "oo", "--covariate", f"z={typed}", "--order", "1", "--json"]
    assert main(["derive", "b", *options]) == 0
    assert json.loads(capsys.readouterr().out)["conventions"]["covariates"] == stated


def test_a_definition_in_a_plan():
    defined = Reader({"logpdf": LOGIT[0], **BINARY, "covariates": {"z": list(DOSES)}}).estimator("b")
    assert asy.bias(defined, order=1).terms == slope_bias().terms
