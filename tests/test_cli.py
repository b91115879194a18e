"""The command line: its verbs, its JSON, its exit statuses and its refusals."""

import json
import re
import shlex
import subprocess
import sys
from statistics import NormalDist

import pytest

import asymptotics as asy
from asymptotics._cli.main import main

POINT = "--n 40 --p 4 --delta 2"
MEAN_D2 = 38 / 33 * (4 + 4 * 4 / 40)  # (n - 2)/(n - p - 3) (delta² + 4p/n) at POINT


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        assert main(shlex.split(line)) == status
        printed = capsys.readouterr()
        assert printed.err == ""
        return json.loads(printed.out, parse_constant=pytest.fail) if "json" in line else printed.out

    return run


@pytest.mark.parametrize("verb", ["", "derive", "exact", "simulate", "check", "list"])
def test_help_has_examples(run, verb):
    assert f"asymptotics {verb}" in run(f"{verb} --help").partition("Examples:")[2]


def test_no_arguments_give_help(run):
    assert run("") == run("--help")


def test_derive_prints_the_expansion(run):
    assert run("derive plugin") == f"{asy.bias('plugin')}\n"
    assert asy.bias("plugin").latex() in run("derive plugin --format latex")


def test_derive_evaluates(run):
    data = run(f"derive actual {POINT} --json")
    assert data["quantity"] == "mean(actual)"
    assert data["values"][0] == pytest.approx(NormalDist().cdf(-1), rel=1e-14)
    assert data["series"]["value"] == pytest.approx(sum(c / 40**k for k, c in enumerate(data["values"])), rel=1e-14)


def test_derive_takes_part_of_a_point(run):
    assert run("derive actual --p 1 --format json")["parameters"] == ["delta"]


def test_at_gives_a_symbol_its_value(run):
    line = "derive actual --order 1 --p 3 --delta 2 --json --prior"
    assert run(f"{line} q --at q=0.3")["values"] == pytest.approx(run(f"{line} 0.3")["values"], rel=1e-14)


def test_exact(run):
    data = run(f"exact D^2 {POINT} --json")
    assert abs(data["value"] - MEAN_D2) <= data["error"]
    assert run(f"exact plugin {POINT} --target actual").startswith("bias(plugin) = -0.0")


def test_simulate(run):
    mean = run(f"simulate D^2 {POINT} --replicates 1e4 --seed 0 --json")["estimators"]["D^2"]["mean"]
    assert abs(mean["value"] - MEAN_D2) <= 4 * mean["error"]


def test_the_printed_seed_repeats_a_simulation(run):
    line = f"simulate plugin {POINT} --replicates 2000"
    first = run(line)
    assert run(f"{line} --seed {re.search('seed=([0-9]+)', first)[1]}") == first


def test_list(run):
    names = [entry["name"] for entry in run("list --json")]
    assert {"actual", "posterior"} <= set(names)
    assert [line.split()[0] for line in run("list").splitlines()[1 : len(names) + 1]] == names


@pytest.mark.parametrize(
    ("arguments", "point"),
    [("posterior", "p=3, delta=2"), ('"Phi(-w/D)" --p 7 --delta 1.5 --prior 0.3', "p=7, delta=1.5")],
)
def test_check_from_end_to_end(run, arguments, point):
    printed = run(f"check {arguments} --seed 0")
    assert f"checked at {point}" in printed
    for order in range(3):
        assert f"  c{order} = " in printed
        assert re.search(rf"^c{order} +quadrature .* pass$", printed, re.MULTILINE)
        assert re.search(rf"^c{order} +simulation ", printed, re.MULTILINE)
    assert printed.endswith("verdict: pass\n")


def test_a_wrong_claim_has_status_1(run):
    claim = "1=1.0001*phi(delta/2)*(delta^2*p + 4*p - 4)/(4*delta)"
    assert run(f"check actual --method quadrature --claim '{claim}' --json", 1)["verdicts"] == ["pass", "fail", "pass"]


def test_a_blunt_check_has_status_3(run):
    assert "verdict: inconclusive" in run("check apparent --order 3 --method simulation --replicates 1e5 --seed 0", 3)


def test_the_tolerance_sets_what_a_pass_needs(run):
    command = "check plugin --method simulation --replicates 2e5 --seed 0 --json"
    assert "accept tolerance=" in run(command, 3)["reason"]
    assert run(f"{command} --tolerance 0.5")["reason"] is None


def test_an_interrupt_has_status_130(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr(asy, "estimators", interrupt)
    assert main(["list"]) == 130


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("derive posterier", "did you mean 'posterior'"),
        ("derive 'Phi(-w/D'", "Phi(-w/D"),
        ("derive -w/D", "brackets"),
        ("derive actual --order 99", "limit"),
        ("derive actual --prior 1.5", "between 0 and 1"),
        ("derive actual --at prior", "--at prior=0.3"),
        (f"derive actual {POINT} --at n=3", "no symbol 'n'"),
        (f"derive actual {POINT} --at p=5", "twice"),
        ("derive actual --n 40 --p 3", "--delta"),
        ("derive actual --quantity mean --target bayes", "no target"),
        ("derive actual --n 30 --p 25 --delta 2", "of no use"),
        ("check actual --at method=3", "no symbol 'method'"),
        ("check actual --prior q", "--at q="),
        ("check actual --prior rng --at rng=0.3", "another name"),
        ("check actual --claim c1=p", "starts with its order"),
        ("check actual --claim 1=p --claim 1=2", "twice"),
        ("exact actual --n 5 --p 4 --delta 2", "too small"),
        ("exact actual --n forty --p 4 --delta 2", "must be a number"),
        ("exact actual --p 4 --delta 2", "--n"),
        (f"simulate actual {POINT} --seed -1", "seed"),
        ("integrate", "integrate"),
        ("derive actual --model mixture --sampling separate", "only --sampling mixed."),
        ("derive actual --order 30", "--order 30 is past"),
        ("derive r --logpdf 'log(r) - r*x' --support 0 oo", "with --positive r."),
        ("derive r --logpdf 'log(r) - r*y' --support 0 oo", "with --observation."),
        ("derive 'log(X/n)' --variable 'Y=chi_square(n)'", '--variable "X=chi_square(n)".'),
        ("derive actual --n 22 --p 15 --delta 1", "at n=22, p=15, delta=1:"),
    ],
)
def test_bad_input_gets_one_sentence(capsys, line, cause):
    assert main(shlex.split(line)) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert re.fullmatch(r"error: .+[.?]\n", printed.err)
    assert not re.search(r"\. [A-Z]", printed.err)
    assert cause in printed.err


def test_the_status_reaches_the_shell():
    done = subprocess.run([sys.executable, "-m", "asymptotics", "derive", "nothing"], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: Unknown estimator")
