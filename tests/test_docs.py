"""The examples in the README, the docs and the docstrings run, and print what they show."""

import doctest
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest

import asymptotics as asy
from asymptotics._cli.main import main
from asymptotics._settings import SETTINGS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands():
    for page in PAGES:
        for block in blocks(page, "console"):
            for entry in re.split(r"^\$ ", block, flags=re.MULTILINE):
                line, _, shown = entry.partition("\n")
                if line.startswith("asymptotics "):
                    yield pytest.param(line, shown, id=f"{page.name}: {line}")


def modules_with_examples():
    for path in sorted([*ROOT.glob("asymptotics/**/*.py"), *ROOT.glob("numeric/**/*.py")]):
        if ">>> " in path.read_text(encoding="utf-8"):
            yield ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name)
def test_python_examples(page):
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, str(page), 0)
    result = doctest.DocTestRunner(optionflags=FLAGS, verbose=False).run(examples)
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize(("line", "shown"), list(commands()))
def test_shell_examples(line, shown, capsys):
    assert main(shlex.split(line, comments=True)[1:]) == 0
    printed = capsys.readouterr().out
    assert doctest.OutputChecker().check_output(shown.strip() or "...", printed, FLAGS), printed


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_docstring_examples(name):
    assert not doctest.testmod(importlib.import_module(name), optionflags=FLAGS, verbose=False).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages(page):
    targets = re.findall(r"\]\(([\w./-]+\.md)[#)]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).is_file()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_cited_source_paths_exist(page):
    paths = re.findall(r"`((?:asymptotics|numeric|tests|docs|\.ci)/[\w./-]*)`", page.read_text(encoding="utf-8"))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in readme] == []


def test_conventions_name_every_estimator_and_setting():
    page = (ROOT / "docs/conventions.md").read_text(encoding="utf-8")
    names = [*(entry.name for entry in asy.estimators()), *SETTINGS]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_readme_ratios_are_those_of_the_benchmarks():
    ratios = re.findall(r"\| ([\d.]+) \|", PAGES[0].read_text(encoding="utf-8"))
    measured = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
    assert ratios
    assert [ratio for ratio in ratios if f"| {ratio}x |" not in measured] == []
