"""Densities from the literature, in the ways that people spell them."""

import itertools
import math

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._algebra.parser import parse
from asymptotics._algebra.special import Phi
from asymptotics._codegen import compiled, stability
from asymptotics._codegen.sizes import Tracker
from asymptotics._families.likelihood.exceptions import by_exceptions
from tests.reference import rows

DENSITIES = {row["name"]: row for row in rows("densities")}
CLOSED = {"topp_leone", "unit_gamma", "unit_lindley", "zip_heaviside", "von_mises", "gamma_lgamma", "half_logistic"}
CLOSED |= {"kumaraswamy", "birnbaum_saunders"}
HALF = {"support": (0, "oo")}
INFLATED = {**HALF, "discrete": True, "positive": "m", "ranges": {"w": (0, 1)}}
SHIFTED = "(a - 1)*log(x - m) - (x - m) - loggamma(a)"
x = sp.Symbol("x", real=True)


def fit_of(name):
    row = DENSITIES[name]
    return asy.MLE(row["logpdf"], **{key: row[key] for key in ("support", "discrete", "positive", "ranges")})


@pytest.mark.parametrize("name", DENSITIES)
def test_each_parameter_to_both_orders(name):
    row, fit = DENSITIES[name], fit_of(name)
    for parameter in row["at"]:
        series = asy.bias(fit.of(parameter))
        expected = [0, row["first_order"][parameter], row["second_order"][parameter]]
        assert series.coefficients(**row["at"]) == pytest.approx(
            expected, rel=1e-7 if name in CLOSED else 1e-6, abs=1e-9
        )
        assert name not in CLOSED or not compiled.has_integrals(series.terms)


def test_an_extra_zero_gives_one_formula_however_it_is_spelled():
    w, m = sp.symbols("w m")
    zero, rest = "log(w + (1 - w)*exp(-m))", "log(1 - w) - m + x*log(m) - loggamma(x + 1)"
    spellings = [
        *(f"log(w*{one} + (1 - w)*exp(-m)*m^x/factorial(x))" for one in ("0^x", "Heaviside(0.5 - x)")),
        *(f"Piecewise(({zero}, {test}), ({rest}, True))" for test in ("Eq(x, 0)", "x < 1", "x <= 0", "2*x < 1")),
        f"Piecewise(({rest}, x != 0), ({zero}, True))",
        sp.Piecewise((parse(zero, {"w": w, "m": m}), sp.Eq(x, 0)), (parse(rest, {"w": w, "m": m, "x": x}), True)),
    ]
    first, *others = (asy.bias(asy.MLE(spelling, **INFLATED).of("m")).terms for spelling in spellings)
    assert all(terms == first for terms in others)


def test_an_extra_one_is_closed_too():
    fit = asy.MLE("log(Piecewise((w, x == 1), (0, True)) + (1 - w)*exp(-m)*m^x/factorial(x))", **INFLATED)
    series = asy.bias(fit.of("w"))
    assert "where" not in str(series)
    assert asy.check(series, w=0.3, m=2, method="quadrature").verdict == "pass"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["<", "<=", ">", ">=", "==", "!="]), st.integers(-2, 24)), max_size=3))
def test_cases_of_a_whole_variable_keep_their_values(tests):
    cases = "".join(f"({k + 1}*x + 7, 2*x {relation} {bound}), " for k, (relation, bound) in enumerate(tests))
    read = parse(f"Piecewise({cases}(x^2, True))", {"x": x}, observation="x", whole=True)
    rewritten = by_exceptions(read, x, sp.S.Zero, sp.oo)
    for value in range(15):
        held = (k for k, (relation, bound) in enumerate(tests) if sp.Rel(2 * value, bound, relation))
        expected = next(((k + 1) * value + 7 for k in held), value**2)
        assert read.subs(x, value) == rewritten.subs(x, value) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Piecewise((1, x < 1))", "condition True"),
        ("Piecewise((1, x == 1), (0, True))", "discrete"),
        ("Piecewise((1, 0 < x < 1), (0, True))", "one comparison"),
        ("Piecewise(1, 2)", "pairs"),
        ("Piecewise((x, 1 <= 1), (0, True))", "about the observation"),
    ],
)
def test_cases_that_cannot_be_read(text, message):
    with pytest.raises(asy.InputError, match=message):
        parse(text, {"x": x}, observation="x")


def test_a_function_of_the_fit_takes_no_cases():
    """A step is a half at a tie, which a constant or a size can meet."""
    with pytest.raises(asy.InputError, match="only in a density"):
        asy.MLE("log(r) - r*x", **HALF, positive="r").of("Piecewise((r, t <= 1), (1/r, True))", constants={"t": (0, 2)})


@pytest.mark.parametrize(
    ("logpdf", "keywords", "point"),
    [
        ("Piecewise((log(a) - a*x, x < 1), (log(w) - a - w*(x - 1), True))", {**HALF, "positive": "a w"}, {"a": 1}),
        ("log(w*0^x + (1 - w)/9)", {"support": (0, 8), "discrete": True, "ranges": {"w": (0, 1)}}, {}),
        ("log(w*0^abs(x - 12) + (1 - w)*exp(-m)*m^x/factorial(x))", INFLATED, {"m": 9}),
        (
            "Piecewise((log(w), x == 0), (log(1 - w) + (x - 1)*log(m) - m - loggamma(max(x, 1)), True))",
            INFLATED,
            {"m": 2},
        ),
    ],
)
def test_laws_with_jumps_pass(logpdf, keywords, point):
    series = asy.bias(asy.MLE(logpdf, **keywords).of("log(w)"))
    assert asy.check(series, w=0.4, method="quadrature", **point).verdict == "pass"


def test_a_case_need_not_be_finite_at_a_value_that_is_set_apart():
    fit = asy.MLE(
        "Piecewise((log(w), x == 0), (log(1 - w) + x*log(m) - log(x) - log(-log(1 - m)), True))",
        **HALF,
        discrete=True,
        ranges={"w": (0, 1), "m": (0, 1)},
    )
    assert asy.check(asy.bias(fit.of("m")), w=0.3, m=0.5, method="quadrature").verdict == "pass"


def test_a_piece_that_is_not_real_where_it_does_not_apply_is_named():
    with pytest.raises(asy.InputError, match="even where it does not apply"):
        asy.MLE("Piecewise((log(2*w*(1 - x)), x < 1), (log(1 - w) + 1 - x, True))", **HALF, ranges={"w": (0, 1)})


def test_pieces_give_one_formula_inside_the_logarithm_or_outside():
    inside = "log(Piecewise((a*exp(-a*x), x < 1), (exp(1 - a - x), True)))"
    outside = "Piecewise((log(a) - a*x, x < 1), (1 - a - x, True))"
    first, second = (asy.bias(asy.MLE(text, **HALF, positive="a").of("a")).terms for text in (inside, outside))
    assert first == second


def test_a_power_of_a_count_that_starts_at_zero():
    """The geometric law, where b is one. The score in b holds x^b log(x), which is 0 at x = 0."""
    fit = asy.MLE("log(2^(-x^b) - 2^(-(x + 1)^b))", **HALF, discrete=True, positive="b")
    mass = [2.0 ** -(k + 1) for k in range(200)]
    rise = [k * math.log(k or 1) for k in range(201)]
    information = sum(chance * (math.log(2) * (rise[k + 1] - 2 * rise[k])) ** 2 for k, chance in enumerate(mass))
    assert asy.variance(fit.of("b"), order=1).coefficients(b=1)[1] == pytest.approx(1 / information, rel=1e-10)


@pytest.mark.parametrize(
    "logpdf",
    [
        "log(2*a) - x + (a - 1)*log(1 - exp(-x)) - (a + 1)*log(1 + exp(-x))",
        "log(a) + (a - 1)*log(exp(x) - 1) - a*x",
    ],
)
def test_the_logarithm_of_a_difference_of_exponentials_does_not_overflow(logpdf):
    assert asy.bias(asy.MLE(logpdf, **HALF, positive="a").of("a")).coefficients(a=2) == pytest.approx([0, 2, 2])


def test_exponentials_that_overflow_within_a_heavy_tail():
    """The slash law. The value is from mpmath's quadrature of the squared score."""
    fit = asy.MLE("log((1 - exp(-x^2/(2*s^2)))*s/(x^2*sqrt(2*pi)))", positive="s")

    def term(z):
        return (1 - z**2 / mpmath.expm1(z**2 / 2)) ** 2 * -mpmath.expm1(-(z**2) / 2) / z**2 / mpmath.sqrt(2 * mpmath.pi)

    information = float(2 * mpmath.quad(term, [0, 2, 8, mpmath.inf]))
    assert asy.variance(fit.of("s")).coefficients(s=1)[1] == pytest.approx(1 / information, rel=1e-9)


def test_a_location_on_the_circle_has_no_bias_and_stands_in_no_integral():
    fit = asy.MLE("log((1 + 2*r*cos(x - m))/(2*pi))", support=("-pi", "pi"), ranges={"r": (0, 0.5)})
    assert asy.bias(fit.of("m")).terms == (0, 0, 0)
    series = asy.bias(fit.of("r"))
    assert {symbol.name for symbol in series.coefficient(2).free_symbols} == {"r"}
    assert asy.check(series, r=0.3, m=1, method="quadrature").verdict == "pass"


def test_emitted_code_integrates_across_a_step():
    fit = asy.MLE("log(a) - a*x + Heaviside(x - 1)*(log(b/a) + (a - b)*(x - 1))", **HALF, positive="a b")
    namespace = {}
    exec(asy.bias(fit.of("b"), order=1).code("python"), namespace)
    # It is an exponential rate's bias, from the share exp(-a) of the sample that passes the step.
    assert namespace["f"](n=1, a=0.7, b=2) == pytest.approx(2 * math.exp(0.7), rel=1e-6)


def test_a_double_exponential_is_printed():
    """Its signs are judged at extreme points, where an exact value would have billions of digits."""
    fit = asy.MLE("log(k/s) + (k - 1)*log(x/s) - (x/s)^k", **HALF, positive="k s")
    assert "log(1 - exp(-(2/s)^k))" in str(asy.mean(fit.of("log(1 - exp(-(2/s)^k))"), order=1))


def test_a_moving_end_is_judged_by_the_moments_of_each_order():
    fit = asy.MLE(SHIFTED, support=("m", "oo"), positive="a", known="a")
    assert asy.check(asy.bias(fit.of("m")), a=12, m=1, method="quadrature").verdict == "pass"
    first = asy.bias(fit.of("m"), order=1)
    assert first.coefficients(a=3.5, m=1) == [0, 3]
    for refused in (lambda: asy.bias(fit.of("m")).coefficients(a=3.5, m=1), lambda: first.evaluate(n=99, a=3.5, m=1)):
        with pytest.raises(asy.NoExpansionError, match=r"diverges at a=3\.5"):
            refused()
    with pytest.raises(asy.NoExpansionError, match="does not vanish"):
        asy.MLE("m - x", support=("m", "oo"))


def test_a_mass_that_is_one_in_part_of_the_range_is_judged_at_the_point():
    """The constant is right only for a under 5."""
    fit = asy.MLE("log(r) - r*x + log(min(a, 5)/a)", **HALF, positive="r a", known="a")
    assert asy.bias(fit.of("r")).coefficients(r=2, a=3) == [0, 2, 2]
    with pytest.raises(asy.InputError, match="no density at"):
        asy.bias(fit.of("r")).coefficients(r=2, a=6)


def test_the_mean_of_a_negative_binomial_law_has_no_bias():
    assert asy.bias(fit_of("negbin_mu200").of("mu")).terms == (0, 0, 0)


def test_six_unknowns_have_a_first_order():
    parts = zip("abcde", range(5), strict=True)
    cases = "".join(f"(log({name}), x == {k}), " for name, k in parts)
    ranges = dict.fromkeys("abcde", (0, 0.15))
    rest = "log(1 - a - b - c - d - e) - m + (x - 5)*log(m) - loggamma(abs(x - 5) + 1)"
    fit = asy.MLE(f"Piecewise({cases}({rest}, True))", **HALF, discrete=True, positive="m", ranges=ranges)
    point = dict.fromkeys("abcde", 0.1) | {"m": 2}
    assert asy.variance(fit.of("m"), order=1).coefficients(**point) == pytest.approx([0, 4])
    with pytest.raises(asy.InputError, match="limit of 1"):
        asy.bias(fit.of("m"), order=2)


def test_a_density_whose_factors_overflow_is_simulated():
    fit = asy.MLE("log(x^(a - 1)*exp(-x/s)/(gamma(a)*s^a))", **HALF, positive="a s")
    drawn = asy.simulate(fit.of("a"), n=50, a=172, s=1, rng=0, replicates=16000).bias("a")
    _, first, second = asy.bias(fit.of("a")).coefficients(a=172, s=1)
    # For a large shape the estimate is a·n/χ²(n - 1), whose third term is 27a/n³.
    assert abs(drawn.value - first / 50 - second / 50**2 - 27 * 172 / 50**3) < 4 * drawn.error < 0.05


@pytest.mark.parametrize("formula", ["expit(-60*w/D)", "tanh(20*(w - 1))"])
def test_a_steep_formula_has_finite_coefficients(formula):
    assert asy.check(asy.mean(formula, model="logistic", order=1), method="quadrature").verdict == "pass"


@pytest.mark.parametrize(
    "kernel",
    [
        sp.exp(3 * x**2) / ((sp.exp(x**2) + 1) ** 3 * (sp.exp(x) + 1)),
        (sp.exp(x**2) - 1) ** 2 / (sp.exp(x**2) + 2 * (sp.exp(x**2) - sp.exp(x)) + 9) ** 2,
        sp.exp(-(x**2) / 2) / Phi(x) + sp.log(Phi(x)),
    ],
)
def test_a_kernel_without_overflow_has_the_same_values(kernel):
    quick, precise = compiled.for_numpy([x], [stability.without_overflow(kernel)]), compiled.for_mpmath([x], [kernel])
    for at in (sign * size for sign, size in itertools.product((1, -1), (1e-9, 0.7, 5.0, 50.0))):
        with compiled.mp.workdps(50):
            assert float(quick(at)[0]) == pytest.approx(float(precise(at)[0]), rel=1e-10, abs=1e-300)


def test_an_infinite_slope_at_a_moving_kink_is_refused_by_name():
    with pytest.raises(asy.UnsupportedError, match="infinite slope at w = delta"):
        asy.mean("sqrt(abs(w - D))", order=1)


def test_a_value_never_takes_the_name_of_a_size():
    """The steps of sizes come last, so such a value would be used before it is computed."""
    tracker = Tracker({}, {}, floor=0)
    size = tracker._size(1 + x)
    assert tracker.named(tracker.visit(1 + x)).value != size
