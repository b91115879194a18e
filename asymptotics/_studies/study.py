"""The verb that runs a study."""

import os
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.table import Display, Record, Tabular
from asymptotics._studies import formats
from asymptotics._studies.cells import Outcome, assemble, cells, formula_only
from asymptotics._studies.executors import Runner, runner
from asymptotics._studies.folder import Folder
from asymptotics._studies.latex import as_latex
from asymptotics._studies.plan import StudyPlan, read_plan
from asymptotics._studies.table import FORMAT_VERSION, Row
from asymptotics._verbs.progress import reporter
from numeric.errors import InputError
from numeric.results import Progress


@dataclass(frozen=True, kw_only=True, repr=False)
class Study(Tabular):
    """The outcome of `study`.

    Attributes
    ----------
    rows
        The tidy table: one method's value of one quantity at one point.
    expansions
        The series that were derived for it.
    paths        The files that were written, as "table", "latex" and "report".
    cells, resumed
        The number of pieces of work, and of those that an earlier run had finished.
    """

    title: str
    rows: tuple[Row, ...]
    expansions: tuple[Expansion, ...]
    paths: Mapping[str, Path]
    cells: int
    resumed: int

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return {
            "title": self.title,
            "format_version": FORMAT_VERSION,
            "cells": self.cells,
            "resumed": self.resumed,
            "paths": {name: str(path) for name, path in self.paths.items()},
            "rows": [row.to_dict() for row in self.rows],
        }

    def _records(self) -> list[Record]:
        return [row.to_dict() for row in self.rows]

    def _display(self) -> Display:
        counts = Counter((row.method, (row.value is None) + (row.error is None)) for row in self.rows)
        methods = dict.fromkeys(row.method for row in self.rows)
        tally = [[method, *(str(counts[method, missing]) for missing in range(3))] for method in methods]
        notes = ["A row's note says why it is of no use or does not apply."] * any(row.note for row in self.rows)
        return Display(
            above=[f"{self.title}: {len(self.rows)} rows from {self.cells} cells, {self.resumed} of them resumed"],
            rows=[["method", "values", "of no use", "does not apply"], *tally],
            below=[*notes, *(f"{name}: {path}" for name, path in self.paths.items())],
        )


def study(
    plan: str | os.PathLike[str] | Mapping[str, Any],
    *,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Progress | bool = False,
) -> Study:
    """Set the series of each order beside quadrature and simulation, over a grid.

    Parameters
    ----------
    plan
        The path of a TOML file, or a dictionary of the same form. There an estimator or target may be an `Estimator`.
    out
        The folder for the table, the LaTeX table, the report and the finished cells, from which a stopped study
        resumes. Without it nothing is written.
    workers, executor, scheduler
        At most one of: a number of processes (by default one for each core), a ``concurrent.futures`` executor, and
        the address of a Dask scheduler. The numbers do not depend on the choice.
    progress
        True shows a progress bar on a terminal. A function is called as ``progress(done, total)``, counting cells.

    Examples
    --------
    >>> from asymptotics import MLE, debias
    >>> rate = MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r")
    >>> plan = {"replicates": 100, "order": 1, "grid": {"estimators": [rate, debias(rate)], "n": 20, "r": 2}}
    >>> [(row.estimator, row.r, row.value) for row in study(plan, workers=1).rows if row.method == "series"]
    [('r', 2.0, 0.1), ('debias(r, order=1)', 2.0, 0.0)]
    """
    checked = read_plan(plan)
    if out is not None and not isinstance(out, str | os.PathLike):
        raise InputError(f"out must be the path of a folder, not {out!r}.")
    folder = None if out is None else Folder(Path(out))
    names = {"table": f"table.{checked.format}", "latex": "table.tex", "report": "report.html"}
    with runner(workers, executor, scheduler) as run, reporter(progress, "studying") as report:
        if folder:
            folder.claim(checked, list(names.values()))
        found = _computed(checked, folder, run, report)
    if not folder:
        return found
    return replace(found, paths={kind: folder.write(name, _content(name, found)) for kind, name in names.items()})


def _computed(plan: StudyPlan, folder: Folder | None, run: Runner, report: Progress | None) -> Study:
    work = dict(enumerate(cells(plan)))
    rows = {index: saved for index, cell in work.items() if folder and (saved := folder.load(cell))}
    resumed = len(rows)
    expansions: dict[int, Expansion] = {}

    def finish(index: int, outcome: Outcome) -> None:
        if outcome.expansion:
            expansions[index] = outcome.expansion
        if index not in rows:
            rows[index] = outcome.rows
            if folder:
                folder.save(work[index], outcome.rows)
        if report:
            report(len(rows), len(work))

    # Formulas are not saved, so a finished series is derived again for the report, but not evaluated.
    left = {
        index: formula_only(cell, rows[index]) if index in rows else cell
        for index, cell in work.items()
        if index not in rows or cell.method == "series"
    }
    # The longest go first, so that no worker is left with one at the end.
    longest = sorted(left, key=lambda index: (work[index].method != "series", -work[index].points[0]["n"]))
    run({index: left[index] for index in longest}, finish)
    return Study(
        title=plan.title,
        rows=assemble(plan, (row for index in work for row in rows[index])),
        expansions=tuple(expansions[index] for index in sorted(expansions)),
        paths={},
        cells=len(work),
        resumed=resumed,
    )


def _content(name: str, found: Study) -> bytes:
    if name.endswith(".html"):
        from asymptotics._studies.report import report

        return report(found.title, found.rows, found.expansions).encode()
    if name.endswith(".tex"):
        return as_latex(found.title, found.rows, found.expansions).encode()
    return (formats.as_csv if name.endswith(".csv") else formats.as_parquet)(found.rows)
