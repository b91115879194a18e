"""A linear predictor of any width: the matrix formula, its code and its check."""

import functools
import json
import pickle
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import asymptotics as asy
from asymptotics._cli.main import main

REFERENCE = json.loads((Path(__file__).parent / "reference" / "regression.json").read_text())
X = np.array(REFERENCE["design"])
BINARY = {"support": (0, 1), "discrete": True}
LOGIT = "y*eta - log(1 + exp(eta))"
WEIBULL = "log(k) + (k - 1)*log(y) - k*eta - (y*exp(-eta))^k"
MODELS = {
    "logistic": (LOGIT, BINARY, {}),
    "gamma": (REFERENCE["models"][1]["logpdf"], {"support": (0, "oo"), "positive": "v"}, {"v": 0.3}),
    "weibull": (WEIBULL, {"support": (0, "oo"), "positive": "k"}, {"k": 1.7}),
    "censored": ("-eta - y*exp(-eta)", {"support": (0, "oo"), "censored": "c"}, {"c": 2}),
    "two common": (
        "log(s) - loggamma(a) + a*s*(log(y) - eta) - log(y) - (y*exp(-eta))^s",
        {"support": (0, "oo"), "positive": "a s"},
        {"a": 2, "s": 1.5},
    ),
}
BETA = [0.3, 0.5, -0.4]


@functools.cache
def model(name):
    logpdf, keywords, _ = MODELS[name]
    return asy.MLE(logpdf, variable="y", predictor="eta", **keywords)


def test_the_logistic_bias_is_the_familiar_formula():
    formula = asy.bias(model("logistic"))
    assert formula.to_dict()["formulas"] == ["bias(beta) = (X'WX)^-1 X'u + O(n^-2)"]
    assert formula.to_dict()["weights"] == ["w_i = pi_i*(1 - pi_i)", "u_i = h_i*(pi_i - 1/2)"]
    chance = 1 / (1 + np.exp(-X @ BETA))
    inverse = np.linalg.inv(X.T * (w := chance * (1 - chance)) @ X)
    expected = inverse @ X.T @ (w * np.diag(X @ inverse @ X.T) * (chance - 0.5))
    assert list(formula.evaluate(X, beta=BETA).values()) == pytest.approx(expected, rel=1e-10)
    assert list(formula.evaluate(X, beta=[0, 0, 0]).values()) == [0, 0, 0]
    assert str(pickle.loads(pickle.dumps(formula))) == str(formula)


@pytest.mark.parametrize("case", REFERENCE["models"], ids=lambda case: case["name"])
def test_the_formula_at_the_mle_is_the_reference_correction(case):
    common = {"v": case["v"]["mle"]} if "v" in case else {}
    found = asy.bias(model(case["name"].removesuffix("_log"))).evaluate(X, beta=case["mle"], **common)
    expected = [*np.subtract(case["mle"], case["corrected"]), *(case[v]["mle"] - case[v]["corrected"] for v in common)]
    assert list(found.values()) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["weibull", "censored", "two common"])
def test_quadrature_confirms_the_formula(name):
    """The design has no intercept, so that no term vanishes by orthogonality."""
    found = asy.check(model(name), design=[-1, 0.5, 2], beta=[0.4], method="quadrature", **MODELS[name][2])
    assert found.verdict == "pass"
    assert all(check.rows[1].resolution < 1e-5 * abs(check.rows[1].claimed) for check in found.values())


def test_a_check_fails_a_bias_that_is_slightly_wrong():
    formula, point = asy.bias(model("logistic")), {"design": [[1, -1], [1, 0], [1, 2]], "beta": [0.2, 0.5]}
    found = formula.check(**point, method="quadrature", claim={"x1": 1.001 * formula.evaluate(**point)["x1"]})
    assert (found["x0"].verdict, found["x1"].verdict, found.to_dict()["verdict"]) == ("pass", "fail", "fail")
    assert str(found).endswith("verdict: fail")


def test_the_contraction_is_the_engines_bias_on_a_fixed_design():
    z, logpdf, keywords = [-1, 0, 2], *MODELS["weibull"][:2]
    written = asy.MLE(logpdf.replace("eta", "(b*z)"), variable="y", covariates={"z": z}, **keywords)
    derived = asy.bias(written, order=1).coefficients(b=0.4, k=1.7)
    found = asy.bias(model("weibull")).evaluate(z, beta=[0.4], k=1.7)
    assert [3 * found["x0"], 3 * found["k"]] == pytest.approx([derived["b"][1], derived["k"][1]], rel=1e-9)


@pytest.mark.parametrize("name", ["weibull", "two common"])
def test_a_fit_on_data_subtracts_the_printed_formula(name):
    rng = np.random.default_rng(3)
    design = rng.normal(1, 1, (300, 2))
    table = model(name).estimate(np.exp(design @ [1, 0.5]) * rng.gamma(2, size=300) ** 0.7, design=design)
    common = {key: table[key].mle for key in MODELS[name][2]}
    found = asy.bias(model(name)).evaluate(design, beta=[table["x0"].mle, table["x1"].mle], **common)
    assert {key: row.mle - row.value for key, row in table.items()} == pytest.approx(found, rel=1e-7)


def test_a_known_parameter_may_change_from_row_to_row():
    """A row of m trials counts as m rows of one."""
    logpdf, trials = "y*eta - m*log(1 + exp(eta)) + log(binomial(m, y))", np.arange(20) % 3 + 1
    grouped = asy.MLE(logpdf, variable="y", support=(0, "m"), discrete=True, known="m", positive="m", predictor="eta")
    expected = asy.bias(model("logistic")).evaluate(np.repeat(X, trials, axis=0), beta=BETA)
    assert asy.bias(grouped).evaluate(X, beta=BETA, m=trials) == pytest.approx(expected, rel=1e-9)
    with pytest.raises(asy.InputError, match="m must be one in every row"):
        asy.bias(grouped).evaluate(X, beta=BETA, m=2.5)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_emitted_r_gives_the_same_values(tmp_path):
    lines, expected = [f"X <- matrix(c({', '.join(map(str, X.T.flat))}), 20)"], []
    for name in ("logistic", "censored", "two common"):
        formula, point = asy.bias(model(name)), MODELS[name][2]
        given = "".join(f", {key} = {value}" for key, value in point.items())
        lines += [formula.code("r"), f"cat(format(f(X, c(0.3, 0.5, -0.4){given}), digits = 12), '')"]
        expected += formula.evaluate(X, beta=BETA, **point).values()
    (script := tmp_path / "bias.R").write_text("\n".join(lines))
    printed = subprocess.run(["Rscript", script], capture_output=True, text=True, check=True).stdout
    assert list(map(float, printed.split())) == pytest.approx(expected, rel=1e-7)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles(tmp_path):
    body = "\n".join(asy.bias(model(name)).display() for name in MODELS)
    page = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "page.tex").write_text(page)
    subprocess.run(["pdflatex", "-halt-on-error", "page"], cwd=tmp_path, capture_output=True, check=True)
    assert r"h_{i} \left(\pi_{i} - \frac{1}{2}\right)" in body


def test_our_names_give_way_to_the_users():
    logpdf = WEIBULL.replace("eta", "u").replace("k", "beta")
    formula = asy.bias(asy.MLE(logpdf, variable="y", support=(0, "oo"), positive="beta", predictor="u"))
    assert str(formula).startswith("bias(alpha) = (X'WX)^-1 X'(t - a bias(beta))")
    expected = asy.bias(model("weibull")).evaluate(X, beta=BETA, k=2)
    assert list(formula.evaluate(X, coefficients=BETA, beta=2).values()) == pytest.approx(list(expected.values()))


@pytest.mark.parametrize(
    "verb",
    [asy.variance, asy.MLE.information, lambda fit: asy.bias(fit, order=2), lambda fit: fit.of("eta")],
    ids=["variance", "information", "second order", "of"],
)
def test_other_verbs_name_the_way_on(verb):
    with pytest.raises(asy.UnsupportedError, match=r"linear predictor of any width.*covariates="):
        verb(model("logistic"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f.evaluate(X, k=1), "needs a design and its coefficients"),
        (lambda f: f.evaluate(X, beta=[1, 2], k=1), "3 columns"),
        (lambda f: f.evaluate(X, beta=BETA), "needed for k"),
        (lambda f: f.evaluate(X, beta=BETA, k=-1), "k must lie strictly between 0 and oo"),
        (lambda f: f.evaluate(X[:, [1, 1, 2]], beta=BETA, k=1), "'x1' is a linear combination of 'x0'"),
        (lambda f: f.check(np.eye(9), beta=[0] * 9, k=1), "fewer columns"),
        (lambda f: f.code("c"), "python or r"),
        (lambda f: f.code("r", name="drop"), "cannot name a function"),
        (lambda f: asy.MLE(LOGIT, variable="y", predictor="mu", **BINARY), "one of the estimated parameters, eta"),
    ],
    ids=["no beta", "width", "no value", "range", "singular", "wide", "c", "name", "predictor"],
)
def test_refusals(call, message):
    with pytest.raises(asy.InputError, match=message):
        call(asy.bias(model("weibull")))


def test_the_command_line(tmp_path, capsys):
    def run(line, status=0):
        defined = f"--logpdf '{LOGIT}' --observation y --support 0 1 --discrete --predictor eta"
        assert main(shlex.split(f"{line} {defined}")) == status
        return "".join(capsys.readouterr())

    (data := tmp_path / "design.csv").write_text("dose\n-1\n0\n2\n")
    formula, point = asy.bias(model("logistic")), f"--data {data} --design dose --intercept --beta 0.2,0.5"
    assert run("derive") == f"{formula}\n"
    assert run("derive --format r") == f"{formula.code('r')}\n"
    expected = formula.evaluate({"dose": [-1, 0, 2]}, intercept=True, beta=[0.2, 0.5])
    assert json.loads(run(f"derive {point} --json"))["values"] == expected
    assert json.loads(run(f"check {point} --method quadrature --json"))["verdict"] == "pass"
    assert "verdict: fail" in run(f"check {point} --method quadrature --claim dose=0.1", 1)
    assert "--data FILE" in run("check", 2)
    assert "linear predictor of any width" in run("derive --order 2", 2)
