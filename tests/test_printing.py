"""Formulas as text and as LaTeX."""

import re
import shutil
import subprocess

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._algebra.tidy import tidied


def test_text_is_in_the_notation_of_a_paper():
    printed = str(asy.bias("posterior", prior=0.3))
    assert not re.search("erf|sqrt|pi", printed)
    assert len(re.findall(r"^  c\d = ", printed, re.MULTILINE)) == 3
    assert "L = log(3/7)" in printed
    assert printed.count("E[") == 1
    assert "prior=3/10, sampling=separate, fraction=3/10, divisor=unbiased" in printed


def test_notebooks_get_latex():
    assert asy.mean("actual")._repr_latex_().startswith(r"$$\begin{aligned}")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_fits_the_page_and_keeps_names_as_text(tmp_path):
    awkward = r"50% \undefined{_} $x^2 & #é~"
    expansions = [
        asy.bias("posterior"),
        asy.bias("posterior", prior=0.3),
        asy.mean("actual", prior="prior", fraction="fraction"),
        asy.mean("Phi(-abs(w)/D)"),
        asy.mean("plugin", order=4),
        asy.mean("actual", population=1, fraction="f").printed(class_sizes=True),
        asy.bias("apparent", prior=0.3).printed(digits=5),
        asy.mean(asy.formula("D", name="a name that runs on and on " * 6), order=0),
        asy.mean(f"D/sqrt({' + '.join(f'{k}*D^{k}' for k in range(1, 16))})", order=0),
        asy.mean(f"atan({' + '.join(f'expit(w + {k})' for k in range(1, 9))})", order=0),
    ]
    named = asy.mean(asy.formula("w", name=awkward), prior=sp.Symbol(awkward), order=0)

    def log_of(items):
        body = "\n\n".join(f"\\[{item.latex()}\\]" for item in items)
        preamble = r"\documentclass{article}\usepackage{amsmath}"
        (tmp_path / "a.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}")
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a.tex"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stdout[-1500:]
        return run.stdout

    log_of([named])
    assert r"Overfull \hbox" not in log_of(expansions)


def test_a_ratio_is_divided_out_where_that_is_shorter():
    laws = {name: f"bernoulli(p{k})" for k, name in enumerate("xyz", 1)}
    odds = asy.variance(asy.of_means("logit(mean(x)) - logit(mean(y)) + logit(mean(z))", laws), order=1)
    assert "c1 = 1/(p1*(1 - p1)) + 1/(p2*(1 - p2)) + 1/(p3*(1 - p3))\n" in str(odds)
    laws = {"X": "normal(d, 1/sqrt(f*n))", "Y": "normal(0, 1/sqrt((1 - f)*n))", "V": "chi_square(n - 2)"}
    cohen = asy.variance(asy.of_variables("(X - Y)/sqrt(V/(n - 2))", laws), order=1)
    assert "c1 = d^2/2 + 1/(f*(1 - f))\n" in str(cohen)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(-2, 2)] * 4), min_size=1, max_size=3))
def test_a_tidy_sum_of_ratios_has_the_same_value(rows):
    a, b = sp.symbols("a b", real=True)
    total = sum((i * a + j * b**2 + 1) / ((a + k) * (b + 3)) ** (m % 2) / (b - m) for i, j, k, m in rows)
    assert sp.cancel(tidied(total) - total) == 0
