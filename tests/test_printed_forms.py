"""Every printed form says what the series does: signs, decimals, class sizes, typeset titles and summaries."""

import json
import math
import re

import mpmath
import pytest
import sympy as sp
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics import delta, n, n1, n2, p, phi
from asymptotics._algebra.named import abbreviation, definitions
from asymptotics._algebra.parser import parse
from asymptotics._cli import output
from asymptotics._cli.debias import debias
from asymptotics._cli.derive import derive
from asymptotics._expansion import shown
from asymptotics._expansion.breaking import broken
from asymptotics._expansion.decimals import Decimals
from asymptotics._expansion.latex import sheet_latex
from asymptotics._expansion.signs import arranged
from asymptotics._expansion.text import text
from asymptotics._expansion.typeset import Sentence

POSITIVE = (0, "oo")
WEIBULL = "log(k/s) + (k - 1)*log(x/s) - (x/s)^k"
SYMBOLS = {name: sp.Symbol(name, positive=True) for name in "abq"}
POINT = dict(zip(SYMBOLS.values(), map(sp.Rational, ("13/7", "29/11", "5/17")), strict=True))
seeded = settings(max_examples=80, derandomize=True, deadline=None)


def formulas(*leaves):
    """Typed formulas, with as few brackets as chance gives them."""
    forms = ["{} + {}", "{} - {}", "({} - {})", "{}*{}", "-({})*({})", "({})/(3*({})^2 - 1)", "({} - 7/2*{})^2"]
    forms += ["{}/sqrt(2 + ({})^2)", "({})*(q - 1)^-3*({} - b)"]

    def joined(inner):
        return st.builds(str.format, st.sampled_from(forms), inner, inner)

    return joined(st.recursive(st.sampled_from([*SYMBOLS, "2", "12", *leaves]), joined, max_leaves=5))


def value(formula):
    return float(parse(formula, SYMBOLS).xreplace(POINT))


def latex_value(latex):
    """What a reader takes a formula in a, b and q to mean."""
    source = re.sub(r"\\(left|right|[bB]ig[lr]|times|cdot|qquad|,)|\{\}|&|\\\\", " ", latex)
    source = source.translate(str.maketrans("[]", "()"))
    while "{" in source:
        source = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", source)
        source = re.sub(r"(\\frac\{[^{}]*\}\{[^{}]*\}|\\frac\{[^{}]*\})|\{([^{}]*)\}", _ungrouped, source)
    source = re.sub(r"(?<=[abq\d)])\s*(?=[abq(\\])|(?<=[abq)])\s*(?=\d)|(?<=\d)\s+(?=\d)", "*", source)
    return value(source.replace("\\", ""))


def _ungrouped(found):
    is_denominator = found.string[: found.start()].endswith("}")
    return found[0] if found[1] or is_denominator else f"({found[2]})"


def coefficient(printed, name):
    return re.search(rf"^  {name} = (.*)$", str(printed), re.MULTILINE)[1]


def series_of(expression):
    return asy.Expansion((expression,), tuple(SYMBOLS.values()))


@pytest.fixture(scope="module")
def weibull():
    return asy.MLE(WEIBULL, support=POSITIVE, positive="k s")


@seeded
@given(formulas(), st.randoms(use_true_random=False))
def test_arranged_signs_keep_the_value_whatever_they_are_taken_to_be(formula, rng):
    exact = parse(formula, SYMBOLS)
    printed = text(arranged(exact, lambda total: rng.choice([-1, 0, 1])))
    assert value(printed) == pytest.approx(value(formula), rel=1e-12)


@pytest.mark.parametrize(
    ("make", "name", "part"),
    [
        (lambda: asy.mean("actual", regime="proportional", order=1), "c1", "/(32*sqrt(1 - ratio)*(delta^2 + 4*ratio)"),
        (lambda: asy.mean("actual", model="mixture", order=1), "c1", "(2 - (delta^2 + 4)*I_0)"),
        (lambda: asy.mean(asy.of_means("mean(x)/(q^2 - 1)", {"x": "bernoulli(q)"})), "c0", "-q/(1 - q^2)"),
        (
            lambda: asy.mean(asy.of_means("mean(x)/(t - 9)", {"x": "poisson(1)"}, constants={"t": (5, 9)})),
            "c0",
            "-1/(9 - t)",
        ),
        (
            lambda: asy.mean(asy.of_means("mean(x)/(9 - t)", {"x": "poisson(1)"}, constants={"t": (9, 12)})),
            "c0",
            "-1/(t - 9)",
        ),
        (lambda: asy.mse(asy.of_means("sd(x)/mean(x)", {"x": "gamma(a, s)"})), "c2", "(7*a - 89)"),
        (lambda: series_of(1 / (1 - SYMBOLS["b"]) / (SYMBOLS["b"] - 2)), "c0", "-1/((b - 2)*(b - 1))"),
        (lambda: series_of(1 / (6 - sp.pi**2)), "c0", "-1/(pi^2 - 6)"),
        (lambda: series_of(-SYMBOLS["a"] - 1), "c0", "-(a + 1)"),
    ],
)
def test_what_is_positive_looks_positive(make, name, part):
    assert part in coefficient(make(), name)


def test_a_divisor_with_a_name_is_positive():
    series = asy.mean("actual", model="mixture", order=1, prior="q", labelled="g")
    divisors = [x(*x.parameters) for x in definitions(series.terms) if x.stem == "d"]
    at = {symbol: {"delta": 2, "q": 0.7, "g": 0.2, "p": 3}[symbol.name] for symbol in series.parameters}
    assert divisors
    assert all(divisor.subs(at).evalf(3) > 0 for divisor in divisors)


def test_the_gamma_shape_has_no_signs_that_cancel():
    fit = asy.MLE("(a - 1)*log(x) - x/s - a*log(s) - loggamma(a)", support=POSITIVE, positive="a s")
    expected = "(a*polygamma(1, a) - a^2*polygamma(2, a) - 2)/(2*(a*polygamma(1, a) - 1)^2)"
    assert coefficient(asy.bias(fit.of("a"), order=1), "c1") == expected


def test_the_weibull_shape_in_decimals(weibull):
    series = asy.bias(weibull.of("k"), order=1)
    assert coefficient(series.printed(digits=5), "c1") == "1.3795*k"
    assert "c_{1} &= 1.3795 k" in series.printed(digits=5).latex()
    with mpmath.workdps(50):
        exact = 18 * (mpmath.pi**2 - 2 * mpmath.zeta(3)) / mpmath.pi**4
        assert coefficient(series.printed(digits=30), "c1") == f"{mpmath.nstr(exact, 30, strip_zeros=False)}*k"
    assert series.printed(digits=5).expr == series.expr


@pytest.mark.parametrize(
    ("formula", "printed"),
    [
        ("a*(exp(pi*sqrt(163)) - 262537412640768744)", "-7.499e-13*a"),
        ("a*(1 + sqrt(2))^2 - a*(3 + 2*sqrt(2)) + b", "b"),
        ("a*(log(6) - log(2) - log(3)) + pi", "3.142"),
        ("(pi*a + 1)/(a - pi)", "(3.142*a + 1)/(a - 3.142)"),
        ("Phi(a/2)*log(2)/7", "0.09902*Phi(a/2)"),
        ("a*pi*10^4 + b*exp(1/10^6) + q/4", "3.142e4*a + 1.000*b + 0.25*q"),
    ],
)
def test_every_printed_digit_is_right(formula, printed):
    assert coefficient(series_of(parse(formula, SYMBOLS)).printed(digits=4), "c0") == printed


@seeded
@given(formulas("pi", "zeta(3)", "log(2)", "pi"))
def test_decimals_keep_the_value(formula):
    printed = text(Decimals(28, {}).folded(arranged(parse(formula, SYMBOLS), lambda total: -1)))
    assert value(printed) == pytest.approx(value(formula), rel=1e-9, abs=1e-12)


def test_decimals_claim_no_more_digits_than_quadrature_gave():
    assert coefficient(series_of(sp.Float("1.23456789", 9)).printed(digits=20), "c0") == "1.23456789"


@pytest.mark.parametrize("digits", [0, 31, 2.5, "5"])
def test_digits_are_a_whole_number(digits):
    with pytest.raises(asy.InputError, match="from 1 to 30"):
        series_of(sp.pi).printed(digits=digits)


def test_an_integral_without_parameters_is_shown_with_its_value():
    series = asy.bias("posterior", order=1).subs(delta=3)
    j1 = mpmath.quad(lambda w: abs(w / 3) / (mpmath.exp(w) + 1) * mpmath.npdf(w, 4.5, 3), [-40, 0, 50])
    assert f"\n    so J_1 = {float(j1):#.7g}, J_3 = " in str(series)
    assert f"J_{{1}} &= {float(j1):#.7g}" in series.latex()
    odd = str(asy.mean("atan(w - 2)", order=1).subs(delta=2))
    assert "so K_2 = " in odd  # K_0 is zero, which no number of digits shows.
    assert " so " not in str(asy.bias("posterior", order=1))
    folded = series.subs(p=2).printed(digits=6)
    assert coefficient(folded, "c1") == f"{series.coefficients(p=2)[1]:#.6g}"
    assert "where" not in str(folded)


def test_steps_that_only_scale_fold_into_one_number():
    a, b, _ = SYMBOLS.values()
    first = abbreviation("t", sp.pi * a**2 - sp.log(2) * a**2)
    second, other = abbreviation("t", a / first + 3 / a), abbreviation("m", b + sp.pi)
    printed = series_of(second * other).printed(digits=5)
    assert coefficient(printed, "c0") == f"{1 / (math.pi - math.log(2)) + 3:.5g}*m_1/a"
    assert str(printed).endswith("where\n  m_1 = b + 3.1416")


def test_the_values_of_a_scale_family_s_integrals_give_its_bias():
    density = "log(phi(x/s)/s) + log(2 + cos(x/s)) - log(2 + exp(-1/2))"
    series = asy.bias(asy.MLE(density, positive="s").of("s"), order=1)
    exact, numbers = series.coefficients(s=1)[1], dict(re.findall(r"so (\w+) = (\S+)", str(series)))
    by_hand = re.sub(r"[A-Z]_\d+|\bs\b", lambda x: f"({(numbers | {'s': 1})[x[0]]})", coefficient(series, "c1"))
    assert value(by_hand) == pytest.approx(exact, rel=1e-4)
    assert numbers
    assert all(number.lstrip("-") in series.latex() for number in numbers.values())
    assert coefficient(series.printed(digits=5), "c1") == f"{exact:#.5g}*s"


def test_okamoto_s_terms_are_printed():
    """Okamoto (1963) has n1 + n2 - 2 for n, which is the same to this order."""
    printed = asy.mean("actual", population=1, fraction="f", order=1).printed(class_sizes=True)
    assert str(printed).startswith("mean(actual) = c0 + a1/n1 + a2/n2 + a3/n + O(n^-2)")
    assert r"\frac{a_1}{n_{1}} + \frac{a_{2}}{n_{2}} + \frac{a_{3}}{n}" in printed.latex()
    published = [(delta**2 + 12 * (p - 1)) / (16 * delta), (delta**2 - 4 * (p - 1)) / (16 * delta), (p - 1) * delta / 4]
    for k, term in enumerate(published, 1):
        found = parse(coefficient(printed, f"a{k}"), {"p": p, "delta": delta})
        assert sp.cancel(found - phi(delta / 2) * term) == 0


@pytest.mark.parametrize(
    "make",
    [
        lambda: asy.mean("actual", population=1, fraction="f"),
        lambda: asy.bias("apparent", prior=0.3, fraction="f"),
        lambda: asy.mean("D^2", fraction="f", order=4),
        lambda: asy.variance("plugin", fraction="f") - asy.bias("plugin", fraction="f"),
    ],
)
def test_the_form_in_class_sizes_is_the_series(make):
    series = make()
    printed = series.printed(class_sizes=True)
    share = next(symbol for symbol in series.parameters if symbol.name == "f")
    assert not printed.expr.has(share)
    for first, second, dimension in [(7, 12, 3), (31, 5, 8)]:
        at = {n1: first, n2: second, n: first + second, share: sp.Rational(first, first + second), p: dimension}
        at = {symbol: sp.S(x) for symbol, x in at.items()} | {delta: sp.Rational(13, 7)}
        assert sp.expand((printed.expr - series.expr).xreplace(at)) == 0


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: asy.mean("actual", order=1), "fraction='f'"),
        (lambda: asy.mean("actual", order=1, prior="q"), "fraction='f'"),
        (lambda: asy.mean("actual", order=1, sampling="mixed"), "sizes are random"),
        (lambda: asy.mean("n1/n", order=1, fraction="f", population=1), "c0 depends on f"),
        (lambda: asy.mean("n/n1^2", order=1, fraction="f"), "c1 is no polynomial of degree 1"),
        (lambda: asy.mean("n1/n^2", order=1, fraction="f", population=1), "c1 is no polynomial of degree 1"),
        (lambda: asy.mean("1/sqrt(n*n1)", order=1, fraction="f"), "c1 is no polynomial of degree 1"),
        (lambda: asy.mean("actual", order=1, fraction="f").subs(n="n - 1"), "change of n"),
        (lambda: series_of(sp.pi), "Only an error rate"),
    ],
)
def test_a_series_with_no_form_in_class_sizes_says_why(make, cause):
    series = make()
    with pytest.raises(asy.AsymptoticsError, match=cause):
        series.printed(class_sizes=True)


@seeded
@given(formulas(), st.booleans(), st.integers(6, 30))
def test_a_typed_formula_is_typeset_and_broken_with_its_value(formula, display, room):
    latex = Sentence(formula, SYMBOLS).latex({name: name for name in SYMBOLS}, display=display)
    assert latex_value(" ".join(broken(latex, room))) == pytest.approx(value(formula), rel=1e-12)


@seeded
@given(formulas())
def test_a_coefficient_is_typeset_with_its_value(formula):
    _, *lines = sheet_latex(series_of(parse(formula, SYMBOLS)).printed().sheet())
    assert latex_value(" ".join(lines).removeprefix("c_{0} &=")) == pytest.approx(value(formula), rel=1e-12)


def test_titles_and_footers_are_mathematics(weibull):
    quantile = "s*(-log(1 - q))^(1/k)"
    latex = asy.bias(weibull.of(quantile, constants={"q": (0, 1)}), order=1).latex()
    assert r"\operatorname{bias}\!\left(s\,\left(-\log\!\left(1 - q\right)\right)^{1/k}\right)" in latex
    assert r"\left(\frac{x}{s}\right)^{k}" in latex
    assert r"x \in \left(0, \infty\right)" in latex
    assert not re.search(r"\*|wedge|\boo\b", latex)
    means = asy.mean(asy.of_means("log(mean(x))", {"x": "gamma(a, 1)"}), order=0).latex()
    assert r"\operatorname{mean}\!\left(\log\!\left(\overline{x}\right)\right)" in means
    assert r"x \sim \operatorname{gamma}" in means


@pytest.mark.parametrize("name", ["p/2", "D - 1", "exp(w), or so", "a) + (b"])
def test_a_name_stays_text_though_it_reads_as_a_formula(name):
    named = asy.formula("Phi(-D/2)", name=name)
    assert asy.bias(named, order=0, target=named).latex().count(rf"\text{{{name}}}") == 2
    assert rf"\text{{{name}}}" in (2 * asy.mean(asy.debias(named), order=0)).latex()


@pytest.fixture(scope="module")
def long():
    """A short c0 and a long c1."""
    a, b, q = SYMBOLS.values()
    return asy.Expansion((a, sp.Add(*((k + 1000) * a ** (k % 20) * b ** (k // 20) for k in range(300)))), (a, b, q))


def test_a_long_coefficient_is_summarised_at_the_prompt_only(long):
    whole = coefficient(long, "c1")
    assert value(whole) == pytest.approx(float(long.coefficient(1).xreplace(POINT)))
    assert f"{long}" == str(long)
    assert long.to_dict()["coefficients"][1] == whole
    assert "1299" in long.latex()
    for summary in (repr(long), long._repr_latex_(), repr(asy.Expansions({"x": long}))):
        assert len(summary) < 500
        assert "print() or .latex() gives it whole" in summary
        assert int(re.search(r"about (\d+) lines", summary)[1]) == pytest.approx(len(whole) / 100, rel=0.2)
    assert "c0 = a\n" in repr(long)
    assert repr(long.truncate(0)) == str(long.truncate(0))
    assert long.printed().display().startswith("\\begingroup\\allowdisplaybreaks\n\\begin{align*}")


@pytest.mark.parametrize("verb", [derive, debias])
def test_only_a_terminal_gets_the_summary(monkeypatch, verb):
    arguments = ["posterior", "--order", "2"]
    monkeypatch.setattr(shown, "_SCREEN_LINES", 3)
    piped = CliRunner().invoke(verb, arguments).output
    monkeypatch.setattr(output, "is_terminal", lambda: True)
    summary = CliRunner().invoke(verb, arguments).output
    assert "2 = [about " in summary
    assert "add --whole" in summary
    assert "J_7" in piped
    assert "J_7" not in summary
    assert CliRunner().invoke(verb, [*arguments, "--whole"]).output == piped


def test_the_command_gives_the_forms_beside_the_exact_series():
    arguments = ["actual", "--population", "1", "--order", "1", "--class-sizes", "--digits", "3"]
    data = json.loads(CliRunner().invoke(derive, [*arguments, "--json"]).output)
    series = asy.mean("actual", population=1, order=1, fraction="fraction")
    assert data["coefficients"] == series.to_dict()["coefficients"]
    assert [term["divisor"] for term in data["printed"]["terms"]] == ["1", "n1", "n2", "n"]
    assert data["printed"]["terms"][3]["coefficient"] == "0.25*delta*(p - 1)*phi(delta/2)"
    assert data["printed"]["latex"] in CliRunner().invoke(derive, [*arguments, "--format", "latex"]).output
    assert "drop them" in str(CliRunner().invoke(derive, [*arguments, "--format", "c"]).exception)


def test_a_kink_in_the_sizes_is_named_as_it_was_typed():
    with pytest.raises(asy.NoExpansionError, match=r"^min\(n1, n2\) has a kink"):
        asy.mean("min(n1, n2)/n")


def test_no_line_breaks_inside_an_indicator_that_fits():
    step = r"a \mathbf{1}\{x - 1 > 0\}"
    for room in range(14, 30):
        assert all(line.endswith(r"\}") for line in broken(" + ".join([step] * 6), room))
