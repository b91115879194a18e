"""Read-only installations, code pages, full disks, Windows and a user's own Matplotlib settings."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import matplotlib as mpl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._cli.main import main
from asymptotics._studies.latex_text import text

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "asymptotics"]
PLAN = {"title": "Łódź θ", "replicates": 100, "order": 1, "grid": {"estimators": "plugin", "n": 40, "p": 2, "delta": 2}}
RATE = ["--logpdf", "log(θ) - θ*x", "--support", "0", "oo", "--positive", "θ"]


def test_numba_runs_with_nowhere_to_cache(tmp_path):
    """A file stands where each cache's folder would be, which stops even the superuser."""
    shutil.copytree(ROOT / "numeric", tmp_path / "numeric", ignore=shutil.ignore_patterns("__pycache__"))
    for package in tmp_path.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "numeric/__pycache__"))
    code = (
        "import importlib, pkgutil, numeric\n"
        "for module in pkgutil.walk_packages(numeric.__path__, 'numeric.'): importlib.import_module(module.name)\n"
        "import numpy as np; from numeric.simulation.normals import _box_muller, standard_normals\n"
        "print(round(standard_normals(np.random.default_rng(0), (9999,)).var(), 1), _box_muller.stats.cache_path)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | blocked, text=True)
    assert printed.split() == ["1.0", "None"]


@pytest.mark.parametrize(("encoding", "shown"), [("cp1252", r"c1 = \u03b8"), ("cp1253", "c1 = θ"), ("utf-8", "c1 = θ")])
def test_output_under_a_code_page(encoding, shown, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), encoding=encoding))
    assert main(["derive", "θ", *RATE]) == 0
    assert shown in printed.getvalue().decode(encoding)


def test_latex_is_utf8_under_a_code_page(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), encoding="cp1252"))
    assert main(["derive", "łó", *(part.replace("θ", "łó") for part in RATE), "--format", "latex"]) == 0
    assert "łó" in printed.getvalue().decode("utf-8")


@pytest.mark.parametrize("form", ["json", "python", "r", "c"])
def test_output_for_other_programs_is_the_same_under_any_code_page(form, capsys):
    assert main(["derive", "θ", *RATE, "--format", form]) == 0
    assert capsys.readouterr().out.isascii()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("line", ["", "--version", "derive --help", "derive plugin --order 0"])
def test_a_full_disk(line):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, *line.split()], stdout=full, stderr=subprocess.PIPE, text=True)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert "Cannot write the output" in done.stderr
        assert subprocess.run([*COMMAND, "--help"], stdout=full, stderr=full).returncode == 2


def test_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "--help"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_a_crash_is_not_a_failed_check(monkeypatch, capsys):
    monkeypatch.setattr(asy, "check", lambda *_, **__: 1 / 0)
    assert main(["check", "plugin", "--order", "0"]) == 70
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_formula_is_no_file_pattern_on_windows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("Draft.p").touch()
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["asymptotics", "derive", "D*p", "--order", "0", "--target", "limit"])
    assert main() == 0
    assert "bias(D*p)" in capsys.readouterr().out


def test_a_users_matplotlib_settings_change_no_file(tmp_path, monkeypatch):
    usual = asy.study(PLAN, out=tmp_path / "usual", workers=1).paths["report"].read_bytes()
    monkeypatch.setenv("PATH", "")
    with mpl.rc_context({"text.usetex": True, "font.size": 40, "savefig.bbox": "tight", "axes.facecolor": "black"}):
        assert asy.study(PLAN, out=tmp_path / "own", workers=1).paths["report"].read_bytes() == usual
        asy.check("plugin", order=1, method="quadrature").plot().savefig(tmp_path / "check.png")
        assert mpl.rcParams["text.usetex"]
    assert (tmp_path / "check.png").read_bytes().startswith(b"\x89PNG")
    assert PLAN["title"].encode() in usual


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("é", r"{\'{e}}"),
        ("e\u0301", r"{\'{e}}"),
        ("ï", r"{\"{\i}}"),
        ("Straße", r"Stra{\ss}e"),
        ("ệ", r"{\d{\relax{\^{e}}}}"),
        ("θ\u0302", r"{$\hat{\text{{${\theta}$}}}$}"),
        ("Δ²", r"{${\Delta}$}\textsuperscript{2}"),
        ("n≥5", r"n{${\ge}$}5"),
        ("Ж", "[U+0416]"),
    ],
)
def test_letters_in_latex(typed, expected):
    assert text(typed) == rf"\mbox{{{expected}}}"


@given(st.text(st.characters(max_codepoint=0x2300)))
def test_any_text_in_latex_is_ascii_with_balanced_braces(typed):
    found = text(typed).replace(r"\{", "").replace(r"\}", "")
    assert found.isascii()
    assert found.count("{") == found.count("}")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_european_letter_and_sign_compiles(tmp_path):
    codes = [*range(0x500), *range(0x1D00, 0x2300), 0x4E2D, 0xD800, 0xFB01, 0x1D465, 0x1F600]
    captions = (text(" ".join(map(chr, codes[start : start + 60]))) for start in range(0, len(codes), 60))
    tables = "\n".join(rf"\begin{{longtable}}{{r}}\caption{{{caption}}}\\1\end{{longtable}}" for caption in captions)
    start = r"\documentclass{article}\usepackage{amsmath,longtable}\begin{document}\listoftables"
    (tmp_path / "paper.tex").write_text(f"{start}\n{tables}\\end{{document}}", encoding="ascii")
    for _ in range(2):  # The second run reads the captions back for the list of tables.
        done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, input=b"", capture_output=True)
        assert done.returncode == 0, done.stdout[-1000:].decode(errors="replace")
    assert b"Missing character" not in (tmp_path / "paper.log").read_bytes()
