"""A study's rows as LaTeX: the estimators side by side if there are several, and then each series beside its checks."""

from collections.abc import Iterator, Sequence

from asymptotics._expansion.expansion import Expansion
from asymptotics._studies.latex_math import Captions
from asymptotics._studies.latex_text import text
from asymptotics._studies.table import Row, coordinate_text, grouped, place_text
from asymptotics._verbs.remainders import MOST_LEFT_OUT

_ORDERS_ACROSS = 2
# What fits across the page of an article, less the columns for the coordinates.
_FIGURES_ACROSS = 7
_LETTERS_TO_A_FIGURE = 11
_MOST_DIGITS = 7


def as_latex(title: str, rows: Sequence[Row], expansions: Sequence[Expansion] = ()) -> str:
    """One ``longtable`` after another, with a blank line between them. Each can be copied out alone."""
    several = len({row.estimator for row in rows}) > 1
    captions = Captions(expansions)
    tables = list(_side_by_side(title, rows, captions)) if several else []
    tables.append(_series(title + ": the series" * several, rows, captions))
    return "\n".join([r"% Needs \usepackage{amsmath,longtable}.", "\n".join(tables)])


def _side_by_side(title: str, rows: Sequence[Row], captions: Captions) -> Iterator[str]:
    """A row for each point and n, and a column for each estimator and quantity, in as many tables as those need."""
    checks = [row for row in rows if row.method != "series"]
    best = {(row.place, row.n, row.estimator, row.quantity): row for row in checks}
    best |= {
        (row.place, row.n, row.estimator, row.quantity): row
        for row in checks
        if row.method == "quadrature" and row.value is not None
    }
    points = grouped(dict.fromkeys((row.place, row.n) for row in rows), lambda point: point[0])
    fixed = [pair for pair in rows[0].place if all(pair in place for place in points)]
    varied = [name for name, value in rows[0].place if (name, value) not in fixed]
    estimators, quantities = (
        list(grouped(rows, lambda row: row.estimator)),
        list(grouped(rows, lambda row: row.quantity)),
    )
    room, width = _FIGURES_ACROSS - len(varied), len(quantities)
    across = max(room // width, 1)
    for start in range(0, len(estimators), across):
        shown = estimators[start : start + across]
        too_long = [name for name in shown if len(name) * len(shown) > _LETTERS_TO_A_FIGURE * room]
        labels = {name: f"({estimators.index(name) + 1})" for name in too_long}
        titles = [text(labels[name]) if name in labels else captions.estimator(name) for name in shown]
        names = [rf"\multicolumn{{{width}}}{{c}}{{{name}}}" for name in titles]
        heads = [[""] * (len(varied) + 1) + names, [*map(text, varied), "$n$", *quantities * len(shown)]]
        lines = []
        for place, own in points.items():
            at = [text(coordinate_text(value)) for name, value in place if name in varied]
            for index, (_, n) in enumerate(own):
                found = [best[place, n, name, kind] for name in shown for kind in quantities]
                values, errors = zip(*map(_with_error, found), strict=True)
                lead = r"\noalign{\smallskip}" + " & ".join([*at, ""]) if index == 0 else " & " * len(at)
                lines.append(lead + " & ".join([str(n), *values]) + r" \\" + "*" * any(errors))
                lines += [" & " * (len(at) + 1) + " & ".join(errors) + r" \\"] * any(errors)
        notes = [text(f"At {place_text(fixed)}.")] * bool(fixed)
        notes += [f"{text(f'{label} is')} {captions.estimator(name)}." for name, label in labels.items()]
        used = [row for row in best.values() if row.estimator in shown]
        legend = " ".join([*notes, *_legend(used)])
        yield _longtable(title, len(varied) + 1 + width * len(shown), heads, lines, legend)


def _legend(rows: Sequence[Row]) -> Iterator[str]:
    """A sentence for each kind of entry that the table has."""
    if replicates := max(row.replicates or 0 for row in rows):
        yield f"Standard errors, in brackets, are from {replicates:,} simulated samples with seed {rows[0].seed}."
    if any(row.method == "quadrature" for row in rows):
        yield "A value without one is from quadrature."
    if (most := max(row.left_out or 0 for row in rows)) > MOST_LEFT_OUT:
        share = f"over {MOST_LEFT_OUT:.0%} of the samples, and at most {most:.1%},".replace("%", r"\%")
        yield rf"At $\dagger$, {share} had no fit and are left out."
    if any(row.value is None for row in rows):
        yield "A dash marks a value that could not be found."


def _with_error(row: Row) -> tuple[str, str]:
    """The value and its standard error. Both end at the error's second digit, unless that makes them long."""
    if row.value is None or row.error is None:
        return "--", ""
    mark = r"\rlap{$^\dagger$}" * ((row.left_out or 0) > MOST_LEFT_OUT)
    if row.method == "quadrature":
        return f"${_number(row.value, 5)}${mark}", ""
    places = 1 - _power(row.error)
    if row.error and 0 <= places <= _MOST_DIGITS and abs(row.value) < 10 ** (_MOST_DIGITS + 1 - places):
        return f"${row.value:z.{places}f}${mark}", f"$({row.error:.{places}f})$"
    digits = min(max(_power(row.value) + places + 1, 1), _MOST_DIGITS) if row.error else _MOST_DIGITS
    return f"${_number(row.value, digits)}${mark}", f"$({_number(row.error, 2)})$"


def _power(value: float) -> int:
    """Return the power of ten of a number's first digit."""
    return int(f"{value:e}".partition("e")[2] or 0)


def _series(title: str, rows: Sequence[Row], captions: Captions) -> str:
    """Set each series beside its checks, with one line for each n, and more where it has over two orders."""
    orders = sorted({row.order for row in rows if row.order is not None})
    across = min(len(orders), _ORDERS_ACROSS)
    integrated = any(row.method == "quadrature" and row.value is not None for row in rows)
    head = ["$n$", *(f"order {', '.join(map(str, orders[start::across]))}" for start in range(across))]
    head += [*["quadrature"] * integrated, "simulation", "left out"]
    lines = []
    # Not by the conventions: cells that another version finished may put the same ones in other words.
    for (kind, name, place), block in grouped(rows, lambda row: (row.quantity, row.estimator, row.place)).items():
        stated = block[0].conventions
        at = place_text(pair for pair in place if f", {pair[0]}=" not in f", {stated}")
        heading = (
            captions.estimator(name, kind) + f" {text(f'at {at}')}" * bool(at) + f"; {captions.conventions(stated)}"
        )
        lines.append(rf"\noalign{{\smallskip}}{_spanning(len(head), heading)} \\*")
        for n, (*series, quadrature, simulation) in grouped(block, lambda row: row.n).items():
            share = "" if simulation.left_out is None else rf"{100 * simulation.left_out:.2f}\%"
            first = [str(n), *map(_figure, [*series[:across], *[quadrature] * integrated, simulation]), share]
            later = [["", *map(_figure, series[k : k + across])] for k in range(across, len(series), across)]
            lines += [" & ".join(line) + r" \\" for line in (first, *later)]
    legend = (
        r"$\pm$ is a standard error. Brackets mark a series that is of no use at that $n$, and a dash a method that "
        f"does not apply. Seed {rows[0].seed}."
    )
    return _longtable(title, len(head), [head], lines, legend)


def _longtable(caption: str, columns: int, heads: list[list[str]], lines: list[str], legend: str) -> str:
    header = r" \\ ".join(" & ".join(head) for head in heads)
    opening = [
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\LTleft}{0pt}\setlength{\LTright}{0pt}",
        rf"\begin{{longtable}}{{@{{\extracolsep{{\fill}}}}{'r' * columns}@{{}}}}",
        rf"\caption{{{text(caption)}}}\\",
        rf"\hline {header} \\ \hline \endfirsthead",
        rf"\hline {header} \\ \hline \endhead",
        rf"\hline {_spanning(columns, legend)} \\ \endfoot",
    ]
    return "\n".join([*opening, *lines, r"\end{longtable}", r"\endgroup", ""])


def _spanning(columns: int, content: str) -> str:
    """A paragraph across the page, in a box of no width so that it stretches no column."""
    paragraph = rf"\parbox[b]{{\linewidth}}{{\raggedright\strut {content}\strut}}"
    return rf"\multicolumn{{{columns}}}{{@{{}}l@{{}}}}{{\makebox[0pt][l]{{{paragraph}}}}}"


def _number(value: float, digits: int) -> str:
    mantissa, _, power = f"{value:#.{digits}g}".partition("e")
    return mantissa.rstrip(".") + (rf"{{\cdot}}10^{{{int(power)}}}" if power else "")


def _figure(row: Row) -> str:
    if row.value is None:
        return "--"
    if row.error is None:
        return f"$({_number(row.value, 5)})$"
    spread = rf" \pm {_number(row.error, 2)}" if row.method == "simulation" else ""
    return f"${_number(row.value, 5)}{spread}$"
