"""The README's formula and figure, and the notebook, show what the toolkit gives today."""

import runpy
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
FRONT = runpy.run_path(str(ROOT / "docs/examples/front_page.py"))


def test_the_readme_has_the_formula_that_the_toolkit_prints():
    assert FRONT["formula"]() in (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_second_term_brings_the_figure_s_line_to_its_points():
    one, two, exact = FRONT["figure"]().axes[0].lines
    sizes, truth = exact.get_data()
    first, second = (abs(np.interp(sizes, *line.get_data()) - truth) for line in (one, two))
    assert (second < first / 4).all()


def outputs(notebook, kind):
    return [shown.data[kind] for cell in notebook.cells for shown in cell.get("outputs", []) if kind in shown.data]


def test_the_notebook_runs_and_gives_the_formulas_that_it_shows():
    """To renew its outputs, run ``jupyter execute --inplace docs/examples/weibull_shape.ipynb``."""
    notebook = nbformat.read(ROOT / "docs/examples/weibull_shape.ipynb", as_version=4)
    stored = outputs(notebook, "text/latex")
    NotebookClient(notebook, timeout=300).execute()
    assert stored
    assert outputs(notebook, "text/latex") == stored
    assert any(text.endswith("verdict: pass") for text in outputs(notebook, "text/plain"))
    assert len(outputs(notebook, "image/png")) == 1
