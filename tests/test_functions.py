"""Special functions under all their names, in every language, against mpmath."""

import pickle

import mpmath
import pytest
import sympy as sp
from scipy import special, stats

import asymptotics as asy
from asymptotics._algebra.held import Held
from asymptotics._algebra.parser import parse
from asymptotics._algebra.special import besseli, dzeta, log_Phi, qnorm
from asymptotics._bridge.posed import for_taylor
from asymptotics._codegen import compiled, pointwise
from asymptotics._expansion.emit import emit
from numeric.contamination.taylor import Taylor, full_ring, monomial
from numeric.precision import mp
from tests import emitted

z, h = sp.symbols("z h", real=True)


def log_ncdf(x):
    return mpmath.log(mpmath.ncdf(x)) if x < 0 else mpmath.log1p(-mpmath.ncdf(-x))


def quantile(p):
    return mpmath.findroot(lambda x: log_ncdf(x) - mpmath.log(p), special.ndtri(float(p)))


TAILS = [
    (qnorm(z), quantile, [1e-60, 0.3, 0.99]),
    (besseli(0, z), lambda x: mpmath.besseli(0, x), [-3.0, 24.0, 81.0]),
    (besseli(1, z), lambda x: mpmath.besseli(1, x), [-0.5, 26.0, 79.0]),
    (sp.log(besseli(0, z)), lambda x: mpmath.log(mpmath.besseli(0, x)), [900.0]),
    (sp.asin(z), mpmath.asin, [-0.999, 1e-9]),
    (sp.acos(z), mpmath.acos, [-0.9, 0.999]),
    (sp.asinh(z), mpmath.asinh, [-1e9, 1e-9]),
    (sp.acosh(z), mpmath.acosh, [1.001, 1e9]),
    (sp.atanh(z), mpmath.atanh, [-0.999, 1e-9]),
    (log_Phi(z), log_ncdf, [-1e6, -40.0, -20.1, -8.1, -4.1, -3.9, 0.5, 9.0, 30.0]),
]


@pytest.mark.parametrize("language", ["python", "r", "c"])
def test_tails_in_doubles_and_in_wide_numbers(language, tmp_path):
    """A difference over a relative step of 1e-20 is nothing in doubles. R is slow at it, so it takes few."""
    jobs, expected = [], []
    for formula, truth, points in TAILS:
        moved = formula.subs(z, z * (1 + h)) - formula * sp.sign(h)
        at = [(x, step) for x in points for step in (0.0, 1e-20 * (language != "r" or x in (-8.1, 81.0, -0.5)))]
        jobs.append((emit(language, f"f{len(jobs)}", (z, h), moved, []), at))
        with mpmath.workdps(60):
            expected.append([float(truth(x * (1 + mpmath.mpf(d))) - bool(d) * truth(mpmath.mpf(x))) for x, d in at])
    for found, row in zip(emitted.values(language, tmp_path, jobs), expected, strict=True):
        assert found[::2] == pytest.approx(row[::2], rel=1e-12, abs=0)
        assert found[1::2] == pytest.approx(row[1::2], rel=5e-7, abs=0)


@pytest.mark.parametrize(("formula", "truth", "points"), TAILS, ids=[str(row[0]) for row in TAILS])
def test_tails_in_mpmath_and_in_taylor_numbers(formula, truth, points):
    for x in points:
        with mpmath.workdps(60):
            relative = mpmath.taylor(lambda t, x=x: truth(x * t), 1, 3, chop=False)
            expected = [float(c / mpmath.mpf(x) ** k) for k, c in enumerate(relative)]
        with mp.workdps(30):
            assert float(compiled.for_mpmath([z], [formula])(mp.mpf(x))[0]) == pytest.approx(expected[0], 1e-14, 0)
        slack = 1e-15 * formula.has(besseli)  # Their derivatives cancel against those of the exponential.
        (found,) = for_taylor([z], [formula])(Taylor.variable(full_ring(1, 3), 1) + x)
        assert [found.terms[monomial([0, k])] for k in range(4)] == pytest.approx(expected, rel=1e-9, abs=slack)


@pytest.mark.parametrize("language", ["python", "r", "c"])
def test_the_far_ends_in_doubles(language, tmp_path):
    ratio = besseli(1, z) / besseli(0, z)
    jobs = [(qnorm(z), [1e-300, 0.5 + 2.0**-40, 1 - 2.0**-50]), (ratio, [1e-200, -9e3, 2e5, 1e12])]
    jobs += [(dzeta(0, z) * dzeta(3, z), [1.001, 2.5, 60.0])]
    found = emitted.values(
        language,
        tmp_path,
        [(emit(language, f"f{i}", [z], f, []), [(x,) for x in at]) for i, (f, at) in enumerate(jobs)],
    )
    with mpmath.workdps(50):
        quantiles = [float(quantile(mpmath.mpf(x))) for x in jobs[0][1]]
    assert found[0] == pytest.approx(quantiles, 1e-13, 0)
    assert found[1] == pytest.approx([float(mpmath.besseli(1, x) / mpmath.besseli(0, x)) for x in jobs[1][1]], 1e-13, 0)
    with mpmath.workdps(50):
        assert found[2] == pytest.approx([float(mpmath.zeta(s) * mpmath.zeta(s, 1, 3)) for s in jobs[2][1]], 1e-13, 0)


SPELLED = {
    "ln(z) + log1p(z) + expm1(z) + 2*log10(z) + 3*log2(z)": lambda x: (
        mpmath.log(x * (1 + x)) + mpmath.expm1(x) + 2 * mpmath.log10(x) + 3 * mpmath.log(x, 2)
    ),
    "lgamma(z) + 2*gammaln(z) + lfactorial(z)": lambda x: 3 * special.gammaln(x) + special.gammaln(x + 1),
    "beta(z, 3) + lbeta(2, z) + betaln(z, 500)": lambda x: special.beta(x, 3) + special.betaln([2, 500], x).sum(),
    "choose(z, 3) + binomial(7, z) + lchoose(1000, z)": lambda x: (
        special.binom(x, 3) + special.binom(7, x) + mpmath.log(mpmath.binomial(1000, x))
    ),
    "besseli(3, z) + besselI(z, 5/2) + iv(-2, z) + iv(-3/2, z) + i0(z) + 2*i1(z)": lambda x: special.iv(
        [3, 2.5, 2, -1.5, 0, 1, 1], x
    ).sum(),
    "zeta(3) + zeta(4, z) + zeta(3/2, z)": lambda x: special.zeta([3, 4, 1.5], [1, x, x]).sum(),
    "qnorm(z, 1, 2) + pnorm(z, 1, 2) + 2*dnorm(z, 1, 2)": lambda x: (
        stats.norm.ppf(x, 1, 2) + stats.norm.cdf(x, 1, 2) + 2 * stats.norm.pdf(x, 1, 2)
    ),
    "qlogis(z, 1, 2) + plogis(z, 1, 2)": lambda x: stats.logistic.ppf(x, 1, 2) + stats.logistic.cdf(x, 1, 2),
    "erfinv(z) + qnorm(1 - z) + log_ndtr(z)": lambda x: special.erfinv(x) + special.ndtri(1 - x) + special.log_ndtr(x),
    "psigamma(z, 2) + psi(z) + trigamma(3000)": lambda x: special.polygamma([2, 0, 1], [x, x, 3000]).sum(),
    "arctanh(z) + cot(z) + 2*sec(z) + 3*csc(z) + coth(z) + 2*sech(z) + 3*csch(z)": lambda x: (
        mpmath.atanh(x)
        + sum(k * getattr(mpmath, f + end)(x) for k, f in enumerate(("cot", "sec", "csc"), 1) for end in ("", "h"))
    ),
}


@pytest.mark.parametrize("text", SPELLED)
def test_names_mean_what_they_do_elsewhere(text):
    assert pointwise.values([parse(text, {"z": z})], {z: sp.Rational(3, 10)}) == pytest.approx(
        [SPELLED[text](0.3)], 1e-11
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dgamma(z)", "'dgamma'; use one of"),
        ("besselk(0, z)", "'besselk'; use one of"),
        ("sqtr(z)", r"did you mean 'sqrt'\?"),
        ("PHI(z)", r"did you mean 'Phi' or 'phi'\?"),
        ("besselI(0, z)", "R's besselI"),
        ("asin(2)", "not real"),
        ("qnorm(2)", "not real"),
        ("sin(" * 40 + "z" + ")" * 40, "nested more than"),
        (f"max({', '.join(f'{k}*z - {k * k}' for k in range(59))})", "among 59 values"),
    ],
    ids=lambda text: text[:12],
)
def test_refusals(text, message):
    with pytest.raises(asy.InputError, match=message):
        parse(text, {"z": z})


def test_moments_with_too_many_terms_are_refused():
    with pytest.raises(asy.InputError, match="size limit"):
        asy.bias(asy.of_means("mean((1 + x + y + z)^8)^8"))


def test_transformations_with_known_moments():
    fisher = asy.of_means("atanh(corr(x, y))", {"x, y": "bivariate_normal(0, 0, 1, 1, r)"})
    assert asy.bias(fisher, order=1).coefficients(r=0.6) == [0, 0.3]
    assert asy.variance(asy.of_means("asin(sqrt(mean(x)))", {"x": "bernoulli(q)"}), order=1).terms[1] * 4 == 1
    with pytest.raises(asy.NoExpansionError, match="not smooth"):
        asy.bias(asy.of_means("acos(mean(x))", {"x": "normal(1, 1)"}))


def test_the_von_mises_concentration():
    """The first coefficient is Best and Fisher's, in A = I1/I0."""
    fit = asy.MLE("k*cos(x - m) - log(2*pi*besseli(0, k))", support=("-pi", "pi"), positive="k")
    series = asy.bias(fit.of("k"))
    assert not series.notation().entries and "I_{0}" in series.latex()
    assert series.coefficients(m=0.5, k=2)[2] == pytest.approx(13.4468479)
    for k in (2, 2000):
        with mpmath.workdps(40):
            _, slope, half = mpmath.taylor(lambda t: mpmath.besseli(1, t) / mpmath.besseli(0, t), k, 2)
            first = float((slope / k - 2 * half) / (2 * slope**2))
        assert series.coefficients(m=0.5, k=k)[1] == pytest.approx(first)


def test_the_exponent_of_zipfs_law():
    """In an exponential family with the cumulant function K, the natural parameter has the bias -K'''/(2 n K''^2)."""
    fit = asy.MLE("-s*log(x) - log(zeta(s))", support=(1, "oo"), discrete=True, ranges={"s": (1, "oo")})
    series = asy.bias(fit.of("s"), order=1)
    *_, half, sixth = mpmath.taylor(lambda s: mpmath.log(mpmath.zeta(s)), 2.5, 3)
    assert series.coefficients(s=2.5)[1] == pytest.approx(float(-6 * sixth / (8 * half**2)))
    assert "dzeta(3, s)" in str(series)


def test_a_step_in_an_increasing_function_is_a_step_in_its_argument():
    def terms(formula):
        return asy.mean(formula, order=1).coefficients(p=2, delta=2)

    assert terms("Heaviside(Phi(w) - 0.7)") == pytest.approx(terms(f"Heaviside(w - {special.ndtri(0.7):.12f})"))
    assert terms("Heaviside(0.2 - Phi(-w/D))") == pytest.approx(terms(f"Heaviside(w - {special.ndtri(0.8):.12f}*D)"))
    assert terms("Heaviside(atan(w) - 1)") == pytest.approx(terms("Heaviside(w - tan(1))"))
    assert terms("Heaviside(Phi(w) - 2) + 2*Heaviside(Phi(w) + 1) + 4*Heaviside(2 - atan(w))") == [6, 0]


def test_gamma_functions_of_large_numbers_stay_calls():
    spread = asy.variance(asy.of_means("mean(log(x))", {"x": "gamma(10000, 1)"}))
    assert "c1 = polygamma(1, 10000)" in str(spread)
    assert spread.coefficients()[1] == pytest.approx(special.polygamma(1, 10000), 1e-12)
    fit = asy.MLE("(a - 1)*log(x) - x/s - a*log(s) - lgamma(a)", support=(0, "oo"), positive="a s")
    general = asy.bias(fit.of("a"))
    fixed = pickle.loads(pickle.dumps(general.subs(a=3000)))
    assert fixed.coefficients(s=1) == pytest.approx(general.coefficients(a=3000, s=1), 1e-11)
    assert fixed.lambdify()(10, 1) == pytest.approx(general.lambdify()(10, 3000, 1))
    assert len(str(fixed)) < 2000 and "3000" in fixed.latex()
    assert sp.latex(2 * Held(sp.S(300))) == r"2 \left(300\right)"
