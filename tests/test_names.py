"""Distinct things have distinct names, in coefficients, text, LaTeX and code, and one thing has one name."""

import json
import pickle
import re
import shutil
import subprocess

import pytest
import sympy as sp
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._algebra.named import Named
from asymptotics._algebra.special import phi
from asymptotics._cli.derive import derive
from asymptotics._expansion.lettering import lettering, words
from asymptotics._expansion.text import text

MICRO, MU = "\u00b5", "\u03bc"
GREEK = "αβγδεζηθικλμνξοπρσςτυφχψω"


def logistic_loss():
    return asy.mean("log(2 + exp(-w)) + atan(w)", order=1, model="logistic")


def rate(name, **keywords):
    """The MLE of an exponential rate r, whose bias is r/n + r/n² + ..."""
    return asy.MLE(f"log({name}) - {name}*x", support=(0, "oo"), **{"positive": name} | keywords).of(name)


def times(factor, law="normal(m, 1)"):
    """An expansion whose c0 is m times ``factor``."""
    return asy.mean(asy.of_means(f"mean(x)*({factor})", {"x": law}), order=0)


def line(latex, start):
    return next(found for found in latex.splitlines() if found.startswith(start))


@pytest.mark.parametrize(
    "make",
    [
        logistic_loss,
        lambda: asy.mean("actual", order=1, model="mixture", prior="q"),
        lambda: asy.mean("actual", order=1, model="quadratic", variances=2),
        lambda: asy.mean("log(1 + exp(-w))", order=1) - asy.mean("atan(w)", order=1),
        lambda: logistic_loss().subs(delta="K"),
        lambda: pickle.loads(pickle.dumps(logistic_loss())),
    ],
)
def test_a_coefficient_has_the_names_of_the_text(make):
    series = make()
    for term, written in zip(series.terms, series.to_dict()["coefficients"], strict=True):
        calls = term.atoms(Named)
        names = {call: type(call).__name__ for call in calls}
        assert len(set(names.values())) == len(calls)
        for call, name in names.items():
            assert f"{name}(" in str(term)
            assert f"{name}(" in str(series.expr)
            assert sp.latex(sp.Symbol(name)) in sp.latex(term)
            assert str(call).startswith(name)
        # With a symbol for each name, the coefficient is the formula that the text shows.
        plain = term.xreplace({call: sp.Symbol(name) for call, name in names.items()})
        ours = sp.sympify(re.sub(r"logit\(q\)", "L", text(plain)), {"phi": phi})
        assert sp.expand(ours - sp.sympify(written, {"phi": phi})) == 0
    assert series.coefficient(1).atoms(Named)


def test_the_abbreviations_of_a_long_coefficient_are_numbered():
    series = asy.bias("posterior", order=1, model="mixture", prior="q")
    assert sorted(re.findall(r"\b(a\w*)\(", str(series.coefficient(1)))) == ["a_1", "a_2"]


def test_sympy_computes_with_a_named_coefficient():
    series = logistic_loss()
    p, delta = series.parameters
    c1 = series.coefficient(1)
    assert sp.lambdify((p, delta), c1)(3, 2.0) == pytest.approx(series.coefficients(p=3, delta=2)[1], rel=1e-8)
    m0 = next(call for call in c1.atoms(Named) if str(call).startswith("M_0"))
    assert {str(call)[0] for call in m0.diff(delta).atoms(Named)} == {"M"}


def test_one_integral_cancels_whatever_each_expansion_calls_it():
    first, second = asy.mean("log(1 + exp(-w))", order=0), asy.mean("atan(w)", order=0)
    assert str(first.terms) == str(second.terms) == "(K_0(delta, 0),)"
    assert ((first + second) - second).terms == first.terms
    assert ((first + second) - first).terms == second.terms
    assert sorted(str(first.expr + second.expr).split(" + ")) == ["K_0(delta, 0)", "K_0_v2(delta, 0)"]


def test_code_has_the_names_of_the_text():
    series = asy.mean("log(1 + exp(-w)) + atan(w)/n + tanh(w)^2/n", order=1)
    definitions = series.to_dict()["definitions"]
    assert len(definitions) > 1
    assert all(f"# {definition}" in series.code("python") for definition in definitions)


def test_a_debiased_estimator_has_the_names_of_its_text():
    estimator = asy.debias("log(1 + exp(-w)) + atan(w)", target="limit")
    assert set(re.findall(r"\b[A-Z]_\d", str(estimator.expr))) == set(re.findall(r"\b[A-Z]_\d", str(estimator)))
    assert len({str(call)[0] for call in estimator.expr.atoms(Named)}) == 2


@pytest.mark.parametrize(
    ("typed", "typeset"),
    [
        ("θ", r"\theta"),
        ("theta", r"\theta"),
        ("λ", r"\lambda"),
        ("lambda", r"\lambda"),
        (MICRO, r"\mu"),
        ("Σ_1", r"\Sigma_{1}"),
        ("ω2", r"\omega_{2}"),
        ("a_β", r"a_{\beta}"),
        ("varrho", r"\varrho"),
        ("delta", r"\delta"),
        ("Δ", r"\Delta"),
        ("φ", r"\varphi"),
        ("π", r"\pi"),
    ],
)
def test_greek_is_typeset_in_formulas_title_and_conventions(typed, typeset):
    _, title, _, c1, density, *_ = asy.bias(rate(typed), order=1).latex().splitlines()
    assert rf"\operatorname{{bias}}\!\left({typeset}\right)" in title
    assert c1 == rf"c_{{1}} &= {typeset} \\"
    assert rf"\log\!\left({typeset}\right)" in density


def test_the_distance_stays_a_capital():
    series = asy.mean("actual", order=1)
    for changed in (series, 1 - series, series.subs(n="n - 1"), series.subs(p=2), asy.holdout_variance(order=1).total):
        assert r"\Delta" in changed.latex()
        assert r"\delta" not in changed.latex()
    assert r"\Delta" not in (2 * asy.bias(rate("delta"))).latex()
    assert series.subs(p="Δ").terms == series.subs(p="delta").terms


@pytest.mark.parametrize(
    ("factor", "looks"),
    [
        ("delta + Delta", [r"\delta", r"\Delta"]),
        ("mu1 + mu_1", [r"\mu_{1}", r"\mathtt{mu1}"]),
        ("θ + theta", [r"\theta", r"\mathtt{theta}"]),
        ("e + exp(1)", [r"\left(e + \exp(1)\right)"]),
        ("e + exp(t)", [r"\left(e + \exp\!\left(t\right)\right)"]),
        ("local + xbar + prime", [r"\mathrm{local}", r"\mathrm{xbar}", r"\mathrm{prime}"]),
        ("A + Alpha", [r"\mathtt{Alpha}"]),
        ("Gamma*gamma(t)", [r"\mathtt{Gamma}", r"\Gamma\left(t\right)"]),
        ("psi*digamma(t)", [r"\mathtt{psi}", r"\psi\!\left(t\right)"]),
        ("φ*φ(t)", [r"\phi", r"\varphi\!\left(t\right)"]),
        ("prior + fraction", [r"\mathrm{prior}", r"\mathrm{fraction}"]),
        ("log(t + 1)^3", [r"\left(\log{\left(t + 1 \right)}\right)^{3}"]),
        ("1/log(t + 1)^2", [r"\left(\log{\left(t + 1 \right)}\right)^{2}"]),
        ("max(t, 1)^2", [r"\left(\max\left(1, t\right)\right)^{2}"]),
        ("atan(t)^2", [r"\left(\operatorname{atan}{\left(t \right)}\right)^{2}"]),
        ("gamma_E*digamma(1)", [r"\gamma_{\mathrm{E}}", r"\mathtt{gamma\_E}"]),
        ("sin(t)^2", [r"\sin^{2}"]),
    ],
)
def test_latex_says_what_was_typed(factor, looks):
    c0 = line(times("a").subs(a=factor).latex(), "c_{0}")
    assert [look for look in looks if look not in c0] == []


def test_a_parameter_pi_is_not_the_constant():
    series = asy.mean(asy.of_means("mean(x) + pi", {"x": "poisson(π)"}, positive="π"), order=0)
    assert series.coefficients(π=2) == pytest.approx([2 + 3.14159265359])
    assert line(series.latex(), "c_{0}").startswith(r"c_{0} &= \pi + \mathrm{pi}")
    assert times("π").coefficients(m=1) == pytest.approx([3.14159265359])
    with pytest.raises(asy.InputError, match="pi is a constant"):
        rate("pi")


NAMES = st.lists(
    st.sampled_from([*"θμΑΔοεφAeo_12", "theta", "mu", "Alpha", "omicron", "var", "bar"]), min_size=1, max_size=3
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sets(NAMES.map("".join).filter(str.isidentifier), max_size=30))
def test_no_two_names_look_alike(names):
    letters = lettering(names, {})
    assert len({re.sub(r"\\mathrm|[{} ]", "", letter) for letter in letters.values()}) == len(names)
    assert all(letter.isascii() for letter in letters.values())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_letter_compiles_with_amsmath_alone(tmp_path):
    variants = ["varepsilon", "vartheta", "varkappa", "varpi", "varrho", "varsigma", "varphi"]
    names = [
        f"{base}{end}" for base in (*GREEK, *GREEK.upper(), *variants, "_a", "é") for end in ("", "1", "_1", "x_λ")
    ]
    formulas = [f"{letter}^{{2}}" for letter in lettering(names, {}).values()]
    formulas += [words(chr(code)) for code in (*range(0xA1, 0x180), *range(0x370, 0x400))]
    formulas += [words("Φ(−w/D) ≤ 2·x"), times("e*exp(1)*c0*O*log(θ)^2").latex()]
    assert not any(r"\text{u03" in formula for formula in formulas[: len(names)])
    assert words("Łódź") == r"\text{Łódź}"
    body = "\n\n".join(f"${formula}$" for formula in formulas)
    source = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "a.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert run.returncode == 0, run.stdout[-1500:]


def test_the_variable_of_an_integral_gives_way():
    series = asy.bias("posterior", order=1).subs(delta="w")
    assert series.to_dict()["definitions"] == ["J_k = E[(u/w)^k*sign(u)/(exp(u) + 1)],  u ~ N(w^2/2, w^2)"]
    assert r"u \sim N" in series.latex()
    assert "u ~ N(w^2/2, w^2)" in series.code("c")
    assert series.coefficients(p=3, w=2) == pytest.approx(asy.bias("posterior", order=1).coefficients(p=3, delta=2))
    quadratic = asy.mean("actual", order=0, model="quadratic", variances="f").subs(delta="x")
    assert "u with density g(u)" in str(quadratic)


@pytest.mark.parametrize(
    ("prior", "written", "typeset"),
    [
        ("k", "J_j = E[((w - L)/delta)^j", "J_{j} &="),
        ("J_1", "M_k = E[", "M_{k} &="),
        ("J1", "M_k = E[", "M_{k} &="),
        ("J_k", "M_k = E[", "M_{k} &="),
        ("c0", "c[0] = 0", "c_{[0]} &= 0"),
        ("c_1", "c[0] = 0", "c_{[0]} &= 0"),
        ("E", "J_k = Expectation[", r"\text{Expectation}"),
        ("N", "w ~ Normal(", r"\sim \text{Normal}"),
        ("O", "Order(n^-2)", r"\text{Order}"),
        ("s", "J_k = E[((w - L)/delta)^k", "J_{k} &="),
    ],
)
def test_our_names_give_way(prior, written, typeset):
    series = asy.bias("posterior", order=1, prior=prior)
    assert written in str(series)
    assert typeset in json.loads(series.code("json"))["latex"]
    expected = asy.bias("posterior", order=1, prior=0.3).coefficients(p=3, delta=2)
    assert series.coefficients(p=3, delta=2, **{prior: 0.3}) == pytest.approx(expected, rel=1e-9)
    scope = {}
    exec(series.code("python"), scope)
    assert scope["f"](100, 3, 2, 0.3) == pytest.approx(expected[1] / 100, rel=1e-6)


def test_a_claim_is_read_in_the_names_of_the_text():
    series = asy.bias("posterior", order=1, prior="J_1")
    claim = {1: series.to_dict()["coefficients"][1]}
    assert asy.check(series, claim=claim, method="quadrature", J_1=0.5).verdict == "pass"


def test_no_symbol_of_the_derivation_captures_a_value():
    y = sp.Symbol("y", real=True)
    expected = asy.mean("actual", order=1, model="logistic", prior=0.3).coefficients(p=3, delta=2)
    assert asy.mean("actual", order=1, model="logistic", prior=y).coefficients(p=3, delta=2, y=0.3) == pytest.approx(
        expected
    )
    for name in ("_t", "_h"):
        assert asy.bias(rate(name)).coefficients(**{name: 2}) == [0, 2, 2]


def test_a_name_that_the_result_needs_is_refused():
    with pytest.raises(asy.InputError, match="share has another meaning"):
        asy.debias("plugin", prior="share")
    with pytest.raises(asy.InputError, match="m1 has another meaning"):
        asy.holdout_variance(prior="m1", order=1)


@pytest.mark.parametrize(("one", "other"), [(MICRO, MU), (MU, MICRO), ("ϑ", "θ"), ("\u2126", "Ω"), ("ℓ", "ℓ")])
def test_spellings_that_python_takes_for_one_name_are_one_name(one, other):
    for statistic in (
        rate(one, positive=other),
        rate(one, positive=(), ranges={other: (0, "oo")}),
        asy.MLE(sp.log(sp.Symbol(one)) - sp.Symbol(one) * sp.Symbol("x"), support=(0, "oo"), positive=other).of(one),
        asy.of_means("1/mean(x)", {"x": f"exponential({one})"}, positive=other),
    ):
        series = asy.bias(statistic)
        assert len(series.parameters) == 1
        for name in (one, other):
            assert series.coefficients(**{name: 2}) == [0, 2, 2]
            assert series.subs({sp.Symbol(name): 2}).terms == series.subs(**{name: 2}).terms == (0, 2, 2)
            assert series.evaluate(n=100, **{name: 2}).value == pytest.approx(0.0202)
            assert series.lambdify()(n=100, **{name: 2}) == pytest.approx(0.0202)


def test_the_micro_sign_is_one_name_wherever_it_enters():
    assert asy.bias(asy.MLE(f"log(r) - r*{MICRO}", support=(0, "oo"), positive="r", variable=MICRO).of("r")).terms[1]
    assert asy.mean(asy.of_means(f"mean({MICRO})", {MICRO: "poisson(2)"})).terms == (2, 0, 0)
    assert asy.mean("plugin", order=0, prior=MICRO).parameters[-1].name == MU
    assert asy.simulate(rate(MICRO), n=20, replicates=100, rng=0, **{MICRO: 2}).conventions[MU] == 2
    assert asy.check(rate(MICRO), order=0, replicates=2000, rng=0, **{MICRO: 2}).verdict != "fail"
    options = ["--logpdf", f"log({MICRO}) - {MICRO}*x", "--support", "0", "oo", "--positive", MICRO]
    assert "c2 = 2\n" in CliRunner().invoke(derive, [MICRO, *options, "--at", f"{MICRO}=2"]).output
    with pytest.raises(asy.InputError, match="given twice"):
        asy.bias(rate(MU)).coefficients(**{MU: 1, MICRO: 2})


@pytest.mark.parametrize("name", ["Δ", "φ", "Φ", "π", "Δt", "π1", "φ_0"])
def test_a_parameter_keeps_the_letters_that_have_a_meaning_elsewhere(name):
    series = asy.bias(rate(name))
    assert [symbol.name for symbol in series.parameters] == [name]
    assert series.coefficients(**{name: 2}) == [0, 2, 2]
    assert len(times("Δ + delta + φ + phi").parameters) == 5


@pytest.mark.parametrize("name", ["raw", "target"])
def test_a_parameter_named_as_a_keyword_is_derived_but_not_simulated(name):
    mean = asy.of_means("mean(x)", {"x": f"poisson({name})"})
    assert asy.variance(mean).coefficients(**{name: 2}) == [0, 2, 0]
    with pytest.raises(asy.InputError, match=f"{name} has another meaning; call the parameter something else"):
        asy.simulate(mean, n=20, replicates=100, **{name: 2})


def test_a_result_is_found_under_either_spelling_of_its_name():
    each = asy.bias(asy.MLE(f"log({MICRO}) - {MICRO}*x", support=(0, "oo"), positive=MICRO), order=1)
    checks = asy.check(each, method="quadrature", **{MICRO: 2})
    for results in (each, checks):
        assert results[MICRO] is results[MU] is results[sp.Symbol(MICRO)]
        assert "m" not in results
        with pytest.raises(asy.InputError, match=f"choose from {MU}"):
            results["m"]
