"""A check is independent of the derivation: each slip that is planted in the derivation makes a check fail.

A slip rewrites a few characters in the source of one function. Both sides of the check are then built afresh, so a slip
in anything that they share would pass, and fail this test. When a function changes, its slip must be rewritten too.
"""

import __future__

import functools
import inspect
import pkgutil
import sys
import textwrap
from types import CodeType

import pytest
from sympy.core.cache import clear_cache

import asymptotics as asy


def of_x(formula, law, quantity=asy.bias):
    return lambda: quantity(asy.of_means(formula, {"x": law}))


def rate(**others):
    return asy.MLE("log(r) - r*x", support=(0, "oo"), positive="r", **others).of("r")


SIMULATED = {"method": "simulation", "replicates": 50_000}
# Each case is an expansion, with the keywords of its check.
CASES = {
    "chi-square": (of_x("log(mean(x))", "chi_square(3)"), {}),
    "chi-square, simulated": (
        lambda: asy.mean(asy.of_means("log(mean(x))", {"x": "chi_square(3)"}), order=1),
        SIMULATED,
    ),
    "chi-square variable": (lambda: asy.expectation("log(X/n)", variables={"X": "chi_square(n - 1)"}), {}),
    "exponential": (of_x("1/mean(x)", "exponential(3)"), {}),
    "bernoulli": (of_x("exp(mean(x))", "bernoulli(1/5)"), {}),
    "uniform": (of_x("log(mean(x))", "uniform(1, 4)"), {}),
    "lognormal": (of_x("log(mean(x))", "lognormal(1, 1/3)"), {}),
    "normal pair": (
        lambda: asy.bias(asy.of_means("mean(x)*mean(y)", {"x, y": "bivariate_normal(1, 2, 1, 3, 1/2)"}), order=1),
        {},
    ),
    "third cumulant": (lambda: asy.cumulant(asy.of_variables("log(X/n)", {"X": "gamma(n, 2)"}), 3), {}),
    "plugin": (lambda: asy.bias("plugin", target="limit"), {}),
    "mixed sampling": (lambda: asy.mean("(n1/n)^3", sampling="mixed", prior=0.4, population=1), {}),
    "apparent": (lambda: asy.mean("apparent", order=2), {}),
    "actual": (lambda: asy.mean("actual", order=1), {}),
    "combination": (lambda: asy.mean(asy.combine("log(plugin)"), order=1), {}),
    "holdout": (lambda: asy.mean("holdout", order=1), {}),
    "mse": (lambda: asy.mse("plugin", target="limit"), {}),
    "covariance": (lambda: asy.covariance("plugin", "D"), {}),
    "left out": (lambda: asy.variance("leave_one_out", model="logistic"), {}),
    "variance of actual": (lambda: asy.variance("actual"), {"p": 1}),
    # A wrong correction is another estimator, whose bias is derived rightly. What must fail is that it has none.
    "debiased": (
        lambda: asy.bias(asy.debias("plugin", target="limit", order=1), target="limit", order=1),
        {"claim": {1: 0}},
    ),
    "likelihood": (lambda: asy.bias(rate()), {"r": 2}),
    "censored": (lambda: asy.bias(rate(censored=1), order=1), {"r": 2}),
    "covariates": (
        lambda: asy.bias(asy.MLE("b*z - x*exp(b*z)", support=(0, "oo"), covariates={"z": [-1, 0, 2]}).of("b"), order=1),
        {"b": 0.5},
    ),
    "logistic": (lambda: asy.mean("actual", model="logistic", order=1), {}),
    "logistic distance": (lambda: asy.mean("D", model="logistic", order=1), {}),
    "mixture": (lambda: asy.mean("actual", model="mixture", labelled=0.25, order=1), {}),
    "resample": (lambda: asy.mean("out_of_bag", model="nearest_mean"), {}),
    "outliers": (lambda: asy.mean("actual", contamination=(0.1, 4), order=1), {}),
    "wrong labels": (lambda: asy.mean("actual", mislabelled=(0.1, 0.2), prior=0.4, order=0), {}),
    "quadratic": (lambda: asy.mean("apparent", model="quadratic", order=1), {}),
}

LAWS, RULES, FITS = "_families.means.laws:", "_families.classification.", "_families.likelihood."
# The function, its right and wrong text, and the case that must fail.
SLIPS = [
    # The named laws
    (LAWS + "Law.basic", "(first / 2, sp.S(2))", "(first, sp.S(1))", "chi-square"),
    (LAWS + "Law.basic", "(first / 2, sp.S(2))", "(first, sp.S(1))", "chi-square, simulated"),
    (LAWS + "Law.basic", "(first / 2, sp.S(2))", "(first, sp.S(1))", "chi-square variable"),
    (LAWS + "Law.basic", "1 / first", "first", "exponential"),
    (LAWS + "Law.basic", "(sp.S.One, first)", "(sp.S.One, 1 - first)", "bernoulli"),
    (LAWS + "Law.cumulant", "rho * s1 * s2", "rho * s1 * s1", "normal pair"),
    (LAWS + "Law.cumulant", "factorial(j - 1)", "factorial(min(j - 1, 1))", "chi-square variable"),
    (LAWS + "Law.moment", "/ (r + 1)", "/ 2", "uniform"),
    (LAWS + "_mellin", "r**2 * b**2 / 2", "r**2 * b / 2", "lognormal"),
    # The moments
    ("_families.means.moments:splits", "math.comb(k - low, b - low)", "math.comb(k, b)", "bernoulli"),
    ("_algebra.moments:from_cumulants", "math.comb(r - 1, j)", "math.comb(r, j)", "plugin"),
    ("_algebra.moments:chi_square_cumulant", "2 ** (j - 1)", "j", "plugin"),
    ("_algebra.moments:binomial_share", "math.comb(k, j)", "1", "mixed sampling"),
    ("_algebra.moments:sphere_factor", "(2 * j)", "j", "apparent"),
    # The delta method
    ("_engines.delta:DeltaMethod.expectation", "moments(highest)", "moments(min(highest, 3))", "plugin"),
    ("_engines.delta:DeltaMethod.jointly", "math.prod(map(math.factorial, powers))", "1", "quadratic"),
    # The recursion of cumulants
    ("_engines.cumulants:Cumulants._expanded", "/ len(higher)", "/ 1", "likelihood"),
    ("_engines.cumulants:Cumulants._expanded", "constant(-used)", "constant(1 - used)", "logistic"),
    ("_engines.products:_partitions", "sum(least) <= order", "sum(least) < max(order, 2)", "likelihood"),
    ("_engines.equations:Jets.shift", "drift is not None", "drift is None", "logistic distance"),
    ("_engines.refits:refit_covariance", ", *through]", "]", "left out"),
    ("_engines.sample_space:SampleSpace.cumulant", "(1 + stratum.missing)", "1", "resample"),
    # The models
    (RULES + "points:Populations._mean", "part.sd**spread", "1", "outliers"),
    (RULES + "conventions:Conventions.as_labelled", "flips[1] /", "flips[0] /", "wrong labels"),
    (RULES + "normal:NormalFit._slope", "ring(p) - 2", "ring(p) - 1", "actual"),
    (RULES + "normal:NormalFit._residual_chi_square", "+ lost", "- lost", "plugin"),
    (RULES + "rule:tau.fdiff", "[1] - self)", "[1] - self) ** 2", "logistic"),
    (RULES + "rule:mixture", "seen * LABEL + (1 - seen) *", "(1 - seen) * LABEL + seen *", "mixture"),
    (RULES + "quadratic.fit:log_density_error", "log_volume + growth.log()", "log_volume", "quadratic"),
    (FITS + "expectations.censored:Censored._of_atom", "for i in features)", "for i in set(features))", "censored"),
    (FITS + "regression:Regression._moment_in_row", "*factors]", "*factors[:1]]", "covariates"),
    # The assembly of quantities
    ("_problem.quantity:_coefficients", "first - problem.limit", "first + problem.limit", "plugin"),
    ("_problem.quantity:_coefficients", "spread + square", "spread - square", "mse"),
    (RULES + "normal_cumulants:normal_cumulant", "parts[1]", "parts[0]", "covariance"),
    (RULES + "normal:NormalFit.covariance", "else -1", "else 1", "variance of actual"),
    ("_families.means.smooth_problem:_cumulant", "math.factorial(len(blocks) - 1)", "1", "third cumulant"),
    ("_engines.smooth:smooth_cumulant", "/ math.prod(", "* math.prod(", "combination"),
    (RULES + "splits:design_share", "return 1 - (", "return (", "holdout"),
    ("_problem.debiased:_corrected", "gap / n**k", "-gap / n**k", "debiased"),
]


def forget():
    """Empty every cache but those of compiled code, which are keyed by the formula itself."""
    clear_cache()
    for name, module in list(sys.modules.items()):
        if name.startswith(("asymptotics.", "numeric.")) and not name.startswith("asymptotics._codegen"):
            classes = [x for x in vars(module).values() if isinstance(x, type) and x.__module__ == name]
            for member in (x for owner in (module, *classes) for x in vars(owner).values()):
                if isinstance(member, functools._lru_cache_wrapper):
                    member.cache_clear()


def plant(patch, place, right, wrong):
    """The function's code is exchanged, so that the slip reaches every name that the function was imported under."""
    found = pkgutil.resolve_name(f"asymptotics.{place}")
    function = inspect.unwrap(getattr(found, "fget", None) or getattr(found, "func", found))
    source = textwrap.dedent(inspect.getsource(function))
    if source.count(right) != 1:
        raise LookupError(f"{place} has {right!r} {source.count(right)} times; rewrite this slip.")
    module = compile(source.replace(right, wrong), place, "exec", __future__.annotations.compiler_flag)
    (code,) = (x for x in module.co_consts if isinstance(x, CodeType) and x.co_name == function.__name__)
    patch.setattr(function, "__code__", code)


def verdict(case):
    expansion, keywords = CASES[case]
    return asy.check(expansion(), **{"method": "quadrature", "rng": 0, **keywords}).verdict


@pytest.mark.parametrize("case", CASES)
def test_a_case_passes_without_a_slip(case):
    forget()
    assert verdict(case) == "pass"


@pytest.mark.parametrize(
    ("place", "right", "wrong", "case"), SLIPS, ids=[f"{s[0].split(':')[1]}, {s[3]}" for s in SLIPS]
)
def test_a_slip_makes_a_check_fail(place, right, wrong, case):
    try:
        with pytest.MonkeyPatch.context() as patch:
            plant(patch, place, right, wrong)
            forget()
            assert verdict(case) == "fail"
    finally:
        forget()


def test_a_slip_that_no_longer_applies_is_an_error(monkeypatch):
    with pytest.raises(LookupError, match="rewrite this slip"):
        plant(monkeypatch, LAWS + "Law.basic", "first / 3", "first")
