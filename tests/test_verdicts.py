"""Verdicts on formulas whose series sets in late, and what a check says when it cannot tell."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from numeric.experiment import Quantity
from numeric.experiments.own import OwnEstimators
from numeric.recovery import by_extrapolation, compare
from numeric.recovery.onset import onset
from numeric.results import Estimate, Recovery
from numeric.simulation.sampler import Draws, Sampler

BRISK = {"replicates": 40_000, "rng": 0, "workers": 1}
RATE = asy.MLE("log(r) - r*x", support=(0, "oo"), positive="r")
MIXED = {"prior": 0.45, "sampling": "mixed"}
LATE = {
    "steep": lambda: asy.mean("Phi(10*(2 - D))"),
    "logistic": lambda: asy.mean("expit(10*(2 - D))"),
    "oscillating": lambda: asy.mean("cos(30*D)"),
    "oscillating about its limit": lambda: asy.mean("sin(30*(D - 2))"),
    "oscillating in the correction": lambda: asy.mean("D + cos(30*D)/n"),
    "very steep in the correction": lambda: asy.mean("D + 1/(1 + (100*(D - 2.01))^2)/n", order=1),
    "steep further off": lambda: asy.mean("D + Phi(20*(D - 2.2))"),
    "a small steep part": lambda: asy.bias(asy.of_means("mean(x) + atan(3*mean(x) - 11)/1000", {"x": "chi_square(4)"})),
    "slow in n": lambda: asy.mean("n/(n + 500)"),
    "a kink in the class size": lambda: asy.mean("min(n1, n2)/n", **MIXED),
    "a kink in the log odds": lambda: asy.mean("D*abs(L)", **MIXED),
    "steep in the margin": lambda: asy.bias("expit(-10*w)"),
    "a variance": lambda: asy.variance("cos(20*D)"),
    "a function of averages": lambda: asy.mean(asy.combine("cos(100*plugin)")),
    "a kink in a mean": lambda: asy.mean(asy.of_means("max(mean(x), 1.1)", {"x": "exponential(1)"})),
    "a step in a count": lambda: asy.mean(asy.of_variables("X/n*Heaviside(X/n - 0.95)", {"X": "poisson(n)"})),
    "a function of a fit": lambda: asy.mean(RATE.of("r + sin(30*(r - 1.1))"), order=1).subs(r=1),
}


@pytest.mark.parametrize("case", LATE)
def test_a_true_series_that_sets_in_late_passes_and_simulation_sees_it_too(case):
    result = asy.check(LATE[case](), **BRISK)
    assert result.verdict == "pass"
    first_correction = result.rows[3]
    assert first_correction.method == "simulation" and first_correction.resolution < 25 * first_correction.needed


def test_a_steep_formula_passes_in_the_proportional_regime():
    assert asy.check(asy.mean("Phi(10*(3 - D))", regime="proportional"), ratio=0.3).verdict == "pass"


@pytest.mark.parametrize("method", ["quadrature", "simulation"])
@pytest.mark.parametrize(("formula", "plateau"), [("Phi(50*(2.1 - D))", 1.06), ("cos(30*D)", 0)])
def test_where_small_samples_point_is_not_taken_for_the_limit(formula, plateau, method):
    assert asy.check(asy.mean(formula, order=0), claim={0: plateau}, method=method, **BRISK).verdict == "fail"


@pytest.mark.parametrize("formula", ["expit(-100*(w - 1))", "exp(-50*(w - D)^2)", "1/(1 + 100*w^2)"])
def test_a_bounded_formula_that_turns_sharply_in_w_is_integrated(formula):
    how = {"n": 60, "p": 3, "delta": 2}
    estimator = asy.formula(formula, on="new", name="sharp")
    drawn = asy.simulate(estimator, replicates=2000, rng=0, **how).mean("sharp")
    raw = asy.simulate(asy.formula(formula, on="left_out", name="sharp"), replicates=2000, rng=0, **how).mean("sharp")
    assert abs(drawn.value - raw.value) < 4 * math.hypot(drawn.error, raw.error) < 0.1 * drawn.value


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0.002, 0.5))
def test_the_onset_puts_a_kink_five_to_eight_deviations_away(gap):
    assert 5 < gap * onset(lambda n, z: np.abs(z / n**0.5 - gap)[None], 10) ** 0.5 < 8


def test_a_polynomial_sets_in_at_once_and_a_kink_at_the_limit_never():
    assert onset(lambda n, z: (1 + z[None] / n**0.5) ** 6, 10) == 10
    assert onset(lambda n, z: np.abs(z[None]) / n**0.5, 10) == math.inf


def test_noise_from_cancellation_is_not_taken_for_a_feature():
    assert onset(lambda n, z: (1e9 + np.exp(z[None] / n**0.5) + np.cos(z)) - 1e9 - np.cos(z), 100) == 100


def test_a_rule_whose_equations_have_heavy_tails_is_not_failed_on_a_low_ladder():
    boosting = asy.linear_rule("exponential loss", "y*exp(-w/2) - (1 - y)*exp(w/2)")
    series = asy.mean("actual", model=boosting, prior=0.2, order=1)
    result = asy.check(series, p=1, delta=2.5, method="simulation", replicates=1000, rng=0)
    assert result.verdict != "fail" and result.recoveries[0].ladder[0][0] > 2000


def test_a_disagreement_with_quadrature_is_judged_where_its_terms_fall():
    experiment, known = by_hand(lambda n: 1 + 1 / (n + 3000), 1), [1, 1, -3000]
    found = recovered(experiment, known, known=known, brief=True)
    assert found.ladder[0][0] > 10_000 and "fail" not in [row.verdict for row in compare(known, found)]


def exact_values(function):
    return lambda n: Estimate(value=function(n), error=1e-15, error_kind="estimate", method="quadrature")


def test_exact_values_on_a_plateau_move_their_ladder_up():
    sizes = [round(30 * 1.5**k) for k in range(9)]
    found = by_extrapolation(sizes, exact_values(lambda n: 1 + math.exp(-1e5 / n) / n), 2, None)
    assert (np.abs(np.subtract(found.values, [1, 1, -1e5])) <= found.resolutions).all()
    assert found.ladder[0][0] > sizes[0]
    found = by_extrapolation(sizes, exact_values(lambda n: math.exp(-1e5 / n)), 2, None, largest=20_000)
    assert np.isnan(found.values).all() and "sets in beyond" in found.reason


def by_hand(mean, limit):
    """An experiment that does not know its own formula: normal noise about ``mean(n)``."""

    def source(n):
        def draw(generator, count):
            return Draws(values=mean(n) + generator.standard_normal((1, count)) / n)

        return Sampler(names=("x",), draw=draw, method="", cost=1e-4, value_errors=(0.0,))

    limits = {"x": Estimate(value=limit, error=0, error_kind="estimate", method="")}
    return OwnEstimators(source=source, limits=limits, growth=3)


def recovered(experiment, claimed, **how):
    return experiment.by_simulation(Quantity((((1.0, "x"),),)), claimed, rng=0, workers=1, **how)


def test_simulated_values_that_miss_the_limit_are_no_verdict():
    found = recovered(by_hand(lambda n: math.exp(-2e4 / n), 1), [0])
    assert math.isnan(found.values[0]) and "has not reached" in found.reason


def test_a_limit_that_two_ladders_contradict_fails():
    assert compare([1, 1], recovered(by_hand(lambda n: 1.1 + 1 / n, 1), [1, 1]))[0].verdict == "fail"


def test_a_brief_simulation_that_contradicts_quadrature_gives_way_to_a_full_one():
    experiment = by_hand(lambda n: 1 + 2 / n + 3 / n**2, 1)
    brief, full = (recovered(experiment, known, known=known, brief=True) for known in ([1, 2, 3], [1, 3, 3]))
    assert full.replicates > 10 * brief.replicates
    assert [row.verdict == "fail" for row in compare([1, 3, 3], full)] == [False, True, False]


def test_simulation_is_brief_only_where_quadrature_has_settled_everything():
    series = asy.mean(asy.of_means("log(mean(x))", {"x": "exponential(1)"}), order=1)
    brief, asked, alone = (
        asy.check(series, rng=0, **how).recoveries[-1] for how in ({}, {"replicates": 8000}, {"method": "simulation"})
    )
    assert alone.replicates > 5 * brief.replicates and 7900 < asked.replicates <= 8000


@pytest.mark.parametrize(
    ("claimed", "resolution", "verdict"),
    [
        ([0.2, 3, 5], 0.029, "pass"),
        ([0.2, 3, 5], 0.031, "inconclusive"),
        ([0.2, 0, 5], 0.049, "pass"),
        ([0.2, 0, 5], 0.051, "inconclusive"),
        ([0.2, 1e-9, 5], 1e-6, "pass"),
        ([0.2, 1e-9, 5], 1e-5, "inconclusive"),
        ([0.2, 3, 1e9], 0.031, "inconclusive"),
    ],
)
def test_a_pass_needs_one_per_cent_of_a_size_that_is_a_yardstick(claimed, resolution, verdict):
    found = Recovery(method="quadrature", values=tuple(claimed), resolutions=(resolution,) * 3)
    assert compare(claimed, found)[1].verdict == verdict


def test_a_coefficient_at_its_change_of_sign_passes():
    result = asy.check(asy.mean("D^2 - 28.000000001/n"), method="quadrature")
    assert result.verdict == "pass" and result.rows[1].claimed == pytest.approx(-1e-9)


@pytest.mark.parametrize("tolerance", [0, 1, 5, "x", math.nan])
def test_a_tolerance_is_a_share(tolerance):
    with pytest.raises(asy.InputError, match="tolerance"):
        asy.check(asy.mean("plugin", order=0), tolerance=tolerance)


def test_the_way_on_from_a_coarse_check_works():
    series, how = asy.bias("plugin"), {"method": "simulation", "replicates": 200_000, "rng": 0}
    coarse = asy.check(series, **how)
    assert coarse.verdict == "inconclusive" and "more replicates" in coarse.reason and coarse.reason in str(coarse)
    assert asy.check(series, tolerance=coarse.reason.split("tolerance=")[1][:-1], **how).verdict == "pass"


def test_what_was_not_recovered_has_a_reason_and_no_number():
    weibull = asy.EstimatingEquations(
        ["1/k + (log(x) - m)*(1 - exp(k*(log(x) - m)))", "exp(k*(log(x) - m)) - 1"],
        "-log(x)^2/(2*v) - log(x) - log(2*pi*v)/2",
        support=(0, "oo"),
        positive="v",
        limits={"k": "1/sqrt(v)", "m": "sqrt(v)/2"},
    )
    series = asy.bias(weibull.of("k"), order=1)
    assert asy.check(series, v=1, rng=0).verdict == "pass"
    result = asy.check(series, v=1, method="simulation", rng=0)
    assert result.verdict == "inconclusive" and "give replicates=" in result.reason
    assert [line.split()[3:5] for line in str(result).splitlines() if line.startswith("c1 ")] == [["-", "-"]]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["rows"][1]["recovered"] is None
    assert result.plot().axes


@pytest.mark.parametrize("change", [{"p": "p + 1"}, {"delta": "2*delta"}, {"p": "delta", "delta": "p"}])
def test_a_printed_coefficient_is_a_true_claim_after_a_substitution(change):
    series = asy.mean("actual", order=1).subs(change)
    result = asy.check(series, claim=dict(enumerate(series.to_dict()["coefficients"])), method="quadrature")
    assert result.verdict == "pass" and "checked at p=3, delta=2\n" in str(result)


def test_rows_are_labelled_as_the_series_labels_its_coefficients():
    series = asy.mean(asy.formula("c1*D", constants={"c1": (0, 9)}), order=1)
    printed = str(asy.check(series, c1=2, claim={1: "c1"}, method="quadrature"))
    assert "  c[1] = " in printed and "\nc[1]  quadrature" in printed and printed.endswith("fail (c[1])")
