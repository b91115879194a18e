"""Where the table is in the first lines of a file, and how it is written.

The delimiter is the one that splits most lines into equally many fields. Titles, and R's header that has no field above
the row names, are then the lines that differ; a general sniffer takes the first line for a model of the others.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from asymptotics._cli.lines import has_label, note
from numeric.errors import InputError

SPACES = "space"
"""Stands for any run of spaces and tabs."""
_DELIMITERS = ("\t", ";", "|", ",", SPACES)
_SAMPLE = 200
_MARKED = re.compile(r"[+-]?\d*([.,])\d+(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

Rows = list[list[str]]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a table is written. Its data begin after ``start`` lines.

    ``quoted`` has the columns that are in quotes, in a file whose numbers have none.
    """

    delimiter: str
    decimal: str
    start: int
    names: list[str]
    quoted: frozenset[int]


def records(lines: Iterable[str], delimiter: str, **how: Any) -> Any:
    if delimiter == SPACES:
        lines, delimiter = (line.strip().replace("\t", " ") for line in lines), " "
    elif delimiter == " ":
        return csv.reader(lines, delimiter=delimiter, **how)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **how)


def layout_of(
    head: list[str],
    numbers: Sequence[int],
    *,
    label: str | None,
    has_title: bool,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> Layout:
    """Work out the layout from the first lines of a file, as far as the user has not stated it.

    ``numbers`` has the place of each line in the file, and ``has_title`` says whether to look for titles above the
    table.
    """
    delimiter = {"tab": "\t", "\\t": "\t"}.get(delimiter or "", delimiter)
    delimiter = delimiter or max(_DELIMITERS, key=lambda mark: _agreement(head[:_SAMPLE], mark))
    if len(delimiter) > 1 and delimiter != SPACES:
        raise InputError(f"--delimiter is one character, tab or space, and not {delimiter!r}.")
    # A quoted cell may span lines, so each row's first line is kept.
    rows, starts, reader = [], [0], records(head, delimiter)
    for row in reader:
        rows.append([cell.strip() for cell in row])
        starts.append(reader.line_num)
    places, width = [numbers[i] for i in starts[:-1]], _width(rows)
    top = _top(rows, width, label) if has_title and header is not False else 0
    if header is None:
        header = _is_header(rows[top:], width, label, places[top])
    if not header:
        top, names = 0, [f"column{j + 1}" for j in range(width)]
        note(f"Line {places[0]} is read as data, and the columns are called column1 to column{width}.")
    else:
        names = _names(rows[top:], width, places[top], is_quoted=head[starts[top]].startswith('"'))
    if top:
        note(f"The table starts on line {places[top]}, and the lines above it are passed over.")
    first = top + header
    return Layout(
        delimiter=delimiter,
        decimal=decimal or _decimal_mark(rows[first:], delimiter, places[first:]),
        start=starts[first],
        names=names,
        quoted=frozenset(_quoted(head[starts[first] :][:_SAMPLE], delimiter, width)),
    )


def _is_number(cell: str) -> bool:
    return bool(_MARKED.fullmatch(cell)) or cell.lstrip("+-").isdecimal()


def _width(rows: Rows) -> int:
    """The commonest number of fields. The last of equals is taken, since titles come first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _agreement(lines: list[str], delimiter: str) -> float:
    """Score a delimiter by how many of the lines it splits into equally many fields."""
    try:
        rows = list(records(lines, delimiter))
    except csv.Error:  # A quote that the wrong delimiter leaves open makes one endless field.
        return -1
    if (width := _width(rows)) == 1:
        return len(rows) / 2
    if delimiter == SPACES:  # The spaces after another delimiter are padding.
        rows = [row for row in rows if not any(cell.endswith(_DELIMITERS[:-1]) for cell in row)]
    return sum(len(row) == width for row in rows) + 0.75 * any(len(row) == width - 1 for row in rows)


def _heads_numbers(rows: Rows) -> bool:
    """Whether the first row has text above a number."""
    return len(rows) > 1 and any(a and not _is_number(a) and _is_number(b) for a, b in zip(*rows[:2], strict=False))


def _top(rows: Rows, width: int, label: str | None) -> int:
    """The number of rows above the header. A spreadsheet pads its titles with empty cells."""
    for i, row in enumerate(rows):
        if has_label(row, label) and len(row) >= width - 1 and sum(map(bool, row)) > 1:
            return i
        if len(row) == width and sum(map(_is_number, row)) > (not all(row)):  # The data have begun.
            break
    fields = (
        i for i, row in enumerate(rows) if len(row) == width and (width < 3 or any(row[1:]) or _is_number(row[0]))
    )
    i = next(fields, 0)
    return i - (i > 0 and len(rows[i - 1]) == width - 1 and not _heads_numbers(rows[i:]))


def _is_header(rows: Rows, width: int, label: str | None, line: int) -> bool:
    top = rows[0]
    numeric = sum(map(_is_number, top))
    if not numeric or len(top) == width - 1 > 2 * numeric or (has_label(top, label) and not _is_number(str(label))):
        return True
    has_text = _heads_numbers(rows) or not top[0]
    if has_text and 2 * numeric < len(top):
        return True
    # pandas calls its columns 0, 1, 2, ... unless they are named.
    if has_text or has_label(top, label) or (len(top) > 2 and top[:-1] == [str(j) for j in range(len(top) - 1)]):
        raise InputError(f"Line {line} may be a header or a row of data; pass --header or --no-header.")
    return False


def _names(rows: Rows, width: int, line: int, *, is_quoted: bool) -> list[str]:
    top, body = rows[0], [row for row in rows[1:] if len(row) == width]
    if len(top) >= width and not any(top[width:]):
        return top[:width]
    if len(top) < width and top[-1] and not any(any(row[len(top) :]) for row in body):
        return top + [""] * (width - len(top))
    # One name above 1,5 and 2,5 is more likely to head decimal commas than row names.
    if len(top) == width - 1 and (width > 2 or is_quoted) and len({row[0] for row in body}) == len(body):
        return ["", *top]
    raise InputError(
        f"Line {line} has {'more' if len(top) > width else 'fewer'} fields than the {width} of the lines below it; "
        "give each column a name, or state the layout with --delimiter and --skip."
    )


def _decimal_mark(rows: Rows, delimiter: str, lines: Sequence[int]) -> str:
    """Return the decimal mark that the numbers use.

    Refuse the file if every mark could as well be grouping thousands.
    """
    marked = [(i, found) for i, row in enumerate(rows) for cell in row if (found := _MARKED.fullmatch(cell))]
    if certain := Counter(found[1] for _, found in marked if not _THOUSANDS.fullmatch(found[0])):
        return max(".,", key=certain.__getitem__)
    for i, found in marked:
        if found[1] == "," or delimiter == ";":
            raise InputError(
                f"The mark in {found[0]!r} on line {lines[i]} may set off decimals or thousands; pass "
                f"--decimal {found[1]} for decimals, or save the file without thousands separators."
            )
    return "."


def _quoted(lines: list[str], delimiter: str, width: int) -> Iterator[int]:
    """Yield the columns whose cells are in quotes. R puts text and factors in quotes, and never numbers."""
    masked = (re.sub(r'"[^"]*"', "'", line) for line in lines)
    rows = [row for row in records(masked, delimiter) if len(row) == width]
    has_numbers = [any(map(_is_number, column)) for column in zip(*rows, strict=True)]
    if any(has_numbers):
        yield from (j for j in range(width) if not has_numbers[j] and any(row[j] == "'" for row in rows))
