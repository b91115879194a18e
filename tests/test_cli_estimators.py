"""Constants, combinations, targets, joint quantities and whole fits on the command line, and what `list` promises."""

import json
import math
import shlex
import shutil
import subprocess

import pytest

import asymptotics as asy
from asymptotics._cli.main import cli, main
from asymptotics._families.classification.builtin import MODELS
from asymptotics._settings import SETTINGS
from asymptotics._verbs.derive import QUANTITIES
from asymptotics._verbs.described import DEFINING, Reader

RATE = "--logpdf 'log(r) - r*x' --support 0 oo --positive r"
NORMAL = "--logpdf '-(x - m)^2/(2*v) - log(2*pi*v)/2' --positive v"
GAMMA = "--logpdf '(a - 1)*log(x) - x/s - a*log(s) - loggamma(a)' --support 0 oo --positive a,s"
POINT = "--n 40 --p 4 --delta 2"
QUICK = "--replicates 4000 --seed 0 --workers 1"
SHARP = "--replicates 2e4 --seed 0 --workers 1"


@pytest.fixture
def run(capsys):
    def run(line):
        assert main(shlex.split(line)) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in line else printed

    return run


def agrees(result, truth):
    return abs(result["value"] - truth) <= 4 * result["error"] < abs(truth) / 2


@pytest.mark.parametrize(
    ("arguments", "values"),
    [
        # The rate's estimate is n/S, with S a gamma variable, so that its moments are known at every n.
        (f"r 1/r --quantity covariance {RATE} --at r=2", [0, -1, -1]),
        (f"r --cumulant 3 {RATE} --at r=2", [0, 0, 32]),
        (f"r --quantity cumulant --cumulant 2 {RATE} --at r=2", [0, 4, 16]),
        (f"r --target 'r*(n - 2)/n' {RATE} --at r=2", [0, 4, 4]),
        (f"'r - debias(r)' --quantity mean {RATE} --at r=2", [0, 2, 2]),
        (f"'t*r + (1 - t)*d' --let 'd=debias(r, 2)' --constant t=0,1 {RATE} --at r=2 --at t=0.25", [0, 0.5, 0.5]),
        (f"'debias(v)/m' --quantity mean {NORMAL} --known m --at m=2 --at v=3", [1.5, 0, 0]),
        (
            "'debias(var(x)) - var(x)' --quantity mean --distribution 'x=normal(m, s)' --at m=0 --at 's=sqrt(3)'",
            [0, 3, -3],
        ),
        ("'mean(x)^2' --target 'mean(x^2)' --distribution 'x=normal(c, 1)' --constant c=0,1 --at c=0.5", [-1, 1, 0]),
        ("'(X/n + c)^2' --variable 'X=chi_square(n)' --constant c=0,oo --at c=1", [4, 2, 0]),
    ],
)
def test_known_series(run, arguments, values):
    assert run(f"derive {arguments} --json")["values"] == pytest.approx(values, abs=1e-12)


@pytest.mark.parametrize(
    ("arguments", "same"),
    [
        ("'Phi(-w/(h*D))' --constant h=0,oo --at h=0.5", "'Phi(-2*w/D)'"),
        ("'(1 - t)*apparent + t*leave_one_out' --constant t=0,2 --at t=1", "leave_one_out"),
        ("'debias(plugin, order=2)'", "mclachlan"),
        ("'debias(plugin, target=bayes)' --target bayes", "plugin --debias 1 --target bayes"),
        ("'2*a - apparent' --let 'a=Heaviside(-w)'", "apparent"),
        ("'Heaviside(-w)' --target new", "apparent --target actual"),
        ("'Heaviside(-w)' --target 'formula(Heaviside(-w), on=left_out)'", "apparent --target leave_one_out"),
    ],
)
@pytest.mark.parametrize(("verb", "key"), [("derive --order 1", "values"), ("exact --n 40", "value")])
def test_two_spellings_of_one_estimator(run, verb, key, arguments, same):
    target = "" if "--target" in arguments else "--target actual"
    first, second = (run(f"{verb} {text} {target} --p 2 --delta 2 --json")[key] for text in (arguments, same))
    assert first == pytest.approx(second, abs=1e-9)


@pytest.mark.parametrize(
    "arguments",
    [
        "'(1 - t)*apparent + t*leave_one_out' --constant t=0,1 --at t=0.25 --order 1 --method quadrature",
        "'expit(-w)^2' --target new --order 1 --method quadrature",
        f"'mean(x)' 'var(x)' --quantity covariance --distribution 'x=poisson(m)' --at m=2 {SHARP}",
        f"r --cumulant 3 {RATE} --at r=1 {SHARP}",
        f"{NORMAL} --at m=0 --at v=2 {SHARP}",
    ],
)
def test_check(run, arguments):
    assert run(f"check {arguments} --json")["verdict"] == "pass"


def test_all_parameters_are_evaluated_though_one_series_is_of_no_use(run):
    line = f"derive {GAMMA} --at a=9 --at s=2 --n 10"
    found = run(f"{line} --json")["expansions"]
    assert found["s"]["values"][1] == pytest.approx(-2, rel=0.01)
    assert found["s"]["series"]["value"] == pytest.approx(-0.2, rel=0.01)
    assert found["a"]["series"] is None
    assert found["a"]["reason"] in run(line)
    assert run(f"derive {NORMAL} --format latex").count("bias") == 2


@pytest.mark.parametrize("language", ["python", "r", "c"])
def test_code_for_all_parameters(run, language, tmp_path):
    found = run(f"derive {GAMMA} --order 1 --at a=3 --at s=2 --json")["expansions"]
    source = run(f"derive {GAMMA} --order 1 --format {language}")
    tool, calls = {"r": "Rscript", "c": "gcc"}.get(language), "f_a(50, 3, 2), f_s(50, 3, 2)"
    if tool and not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    path = tmp_path / f"both.{language}"
    if language == "python":
        exec(source, scope := {})
        values = eval(calls, scope)
    else:
        show = f'#include <stdio.h>\nint main(void) {{ printf("%.9g %.9g", {calls}); }}'
        path.write_text(source + (f"cat({calls})\n" if language == "r" else show), encoding="utf-8")
        if language == "c":
            subprocess.run([tool, path, "-o", tmp_path / "both", "-lm"], check=True)
        command = [tool, path] if language == "r" else [tmp_path / "both"]
        values = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert list(map(float, values)) == pytest.approx([found[name]["values"][1] / 50 for name in "as"], rel=1e-6)


def test_debias_of_means_and_of_all_parameters(run):
    assert "b1 = -var(x)" in run("debias 'mean(x)^2'")
    exec(run(f"debias {NORMAL} --format python"), scope := {})
    assert scope["f_v"](n=10, v=2) == pytest.approx(2.2)
    assert len(run(f"debias {NORMAL} --json")["estimators"]) == 2


def test_an_estimator_beside_its_debiased_form(run):
    arguments = f"r 'debias(r)' {RATE} --n 20 --at r=2 {QUICK} --json"
    plain, debiased = run(f"simulate {arguments}")["estimators"].values()
    assert agrees(plain["bias"], 2 / 19)
    assert agrees(debiased["mean"], 2)
    assert [row["name"] for row in run(f"rank {arguments}")["rows"]] == ["debias(r, order=1)", "r"]


@pytest.mark.parametrize(
    ("arguments", "truth"),
    [
        ("r 1/r --quantity covariance", -1 / 19),
        ("1/r --cumulant 3", 2 / 8 / 20**2),
        ("r --quantity bias --target 1/r", 40 / 19 - 1 / 2),
    ],
)
def test_one_simulated_quantity(run, arguments, truth):
    (result,) = run(f"simulate {arguments} {RATE} --n 20 --at r=2 {QUICK} --json")["results"]
    assert agrees(result, truth)


def test_results_state_the_points_of_each_formula(run):
    assert "on=new" in run("derive '(a + apparent)/2' --let a=w --on new --order 0")
    assert "on=new" in run("derive apparent --target w --on new --order 0")
    assert "on=new" in run(f"simulate w apparent --on new {POINT} {QUICK}")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("derive", "No estimator"),
        ("derive posterior plugin", "--quantity covariance"),
        ("derive posterior --quantity covariance", "two estimators"),
        ("derive posterior --quantity cumulant", "--cumulant 3"),
        ("derive posterior --quantity mse --cumulant 3", "drop one"),
        ("derive posterior --quantity skewness", "mean, bias"),
        ("derive posterior --cumulant 3 --target bayes", "no target"),
        ("derive posterior --target bays", "did you mean 'bayes'"),
        ("derive posterior --constant h=0,1", "h is in no formula"),
        ("derive posterior --constant h", "--constant h=0,oo"),
        ("derive posterior --let a=plugin", "a is in no formula"),
        ("derive posterior --on new", "points fixed"),
        ("derive posterior --support 0 1", "add --logpdf"),
        ("derive a --let a=a+1", "by itself"),
        ("derive apparent --let apparent=plugin", "another name"),
        ("derive 't*apparent'", "--constant"),
        ("derive 'posterier - apparent'", "did you mean 'posterior'"),
        ("derive 'debias(plugin'", "not closed"),
        ("derive 'debias(plugin, ordre=2)'", "order=2"),
        (f"derive r {RATE} --limit m=r", "add --equation"),
        (f"derive r {RATE} --distribution 'x=normal(0, 1)'", "--distribution does not apply"),
        (f"check {NORMAL} --claim 1=v", "one series"),
        ("check 'h*D' --constant h=0,oo --order 0", "--at h=X"),
        (f"exact 'h*D' --constant h=0,oo --at h=-1 {POINT}", "between 0 and oo"),
        (f"exact r {RATE} --n 20 --at r=1", "use simulate"),
        (f"simulate r {RATE} --n 20 --at r=1 --at n=3", "its own option"),
        ("rank --n 20 --distribution 'x=normal(0, 1)'", "No estimator"),
    ],
)
def test_refusals(capsys, line, cause):
    assert main(shlex.split(line)) == 2
    assert cause in capsys.readouterr().err


def test_a_definition_is_plain_data():
    definition = {"logpdf": "log(r) - r*x", "support": [0, "oo"], "positive": "r", "constants": {"t": [0, math.inf]}}
    assert asy.bias(Reader(definition).estimator("debias(exp(-r*t), order=2)")).terms == (0, 0, 0)
    with pytest.raises(asy.InputError, match="did you mean 'ranges'"):
        Reader(definition | {"range": {"r": [0, 1]}})


@pytest.mark.parametrize("verb", ["derive", "check", "debias", "exact", "simulate", "rank"])
def test_each_verb_takes_every_setting_and_definition(verb):
    assert {*SETTINGS, *DEFINING, "target"} <= {option.name for option in cli.commands[verb].params}


def test_help_names_every_model_and_quantity(run):
    printed = run("derive --help")
    assert [name for name in (*MODELS, *QUANTITIES) if name not in printed] == []


def test_the_legend_of_list_shows_estimators(run):
    examples = [line.split("  ")[-1] for line in run("list").partition("estimators too:\n")[2].splitlines()]
    assert len(examples) == 6
    for example in examples:
        assert "c0 = " in run(f"derive {example} --order 0")


@pytest.mark.parametrize("model", list(MODELS))
def test_list_is_true_of_every_cell(model):
    """Each verb is run, at the least cost."""
    point = {"n": 60, "p": 2, "delta": 2, "model": model}
    calls = {
        "derive": lambda name: asy.bias(name, model=model, order=0),
        "exact": lambda name: asy.exact(name, **point),
        "simulate": lambda name: asy.simulate(name, replicates=100, resamples=10, rng=0, workers=1, **point),
    }
    for entry in asy.estimators():
        for verb, call in calls.items():
            if verb not in entry.verbs[model]:
                with pytest.raises(asy.UnsupportedError):
                    call(entry.name)
            else:
                assert call(entry.name) is not None
