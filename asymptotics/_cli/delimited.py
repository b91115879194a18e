"""CSV and TSV. DuckDB's sniffer proposes the layout; every line is then read strictly, as text, and cast to numbers.

What is passed over or assumed is said on standard error.
"""

import codecs
import io
import re
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import duckdb
import numpy as np

from asymptotics._data.columns import Array, Columns, as_array, fold, listed
from asymptotics._data.labels import MISSING
from numeric.errors import InputError

HEAD = 2000
BLANK = re.compile(r'(?:[\s,;|\x1a]|"")*')
MARKED = re.compile(r"[+-]?\d*([.,])\d+(?:[eE][+-]?\d+)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def note(text: str) -> None:
    click.echo(f"note: {text}", err=True)


def _copy(source: Any, path: Path, encoding: str, skip: int) -> Sequence[int]:
    """Write the lines that hold something as UTF-8, and return their numbers in the source."""
    lines, number = array("q"), 0
    try:
        text = io.TextIOWrapper(source, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)
        with path.open("w", encoding="utf-8", newline="") as target:
            for number, line in enumerate(text, 1):
                if "\0" in line:
                    raise UnicodeError
                if number > skip and not BLANK.fullmatch(line):
                    target.write(line)
                    lines.append(number)
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}; try --encoding cp1252 or utf-16.") from None
    except UnicodeError:
        raise InputError(
            f"The file is not {encoding} text; name its encoding, as in --encoding cp1252 or --encoding utf-16, "
            "or save it as CSV if it is a workbook or compressed."
        ) from None
    if not lines:
        raise InputError("The file has no rows" + (" after those skipped; lower --skip." if skip else "; check it."))
    if blank := number - skip - len(lines):
        note(f"Blank lines passed over: {blank}.")
    return lines


def _decimal_mark(head: list[list[str]], delimiter: str, lines: Sequence[int]) -> str:
    """The mark that the numbers use. It is in doubt where each of them could as well be grouping thousands."""
    marked = [(i, found) for i, row in enumerate(head) for cell in row if (found := MARKED.fullmatch(cell))]
    if certain := {found[1] for _, found in marked if not THOUSANDS.fullmatch(found[0])}:
        return "." if "." in certain else ","
    for i, found in marked:
        if found[1] == "," or delimiter == ";":
            raise InputError(
                f"The mark in {found[0]!r} on line {lines[i]} may set off decimals or thousands; pass "
                f"--decimal {found[1]} for decimals, or save the file without thousands separators."
            )
    return "."


def _is_number(cell: str) -> bool:
    return bool(MARKED.fullmatch(cell)) or cell.lstrip("+-").isdecimal()


def _padded_title(head: list[list[str]], label: str) -> int:
    """The number of rows above the header that names the label. A spreadsheet pads its titles with empty cells."""
    for i, row in enumerate(head):
        if fold(label) in map(fold, row):
            return 0 if any(map(_is_number, row)) else i
        if all(row):
            break
    return 0


def _names(head: list[list[str]], lines: Sequence[int], label: str | None, header: bool, *, sure: bool) -> list[str]:
    """The names of the columns. ``sure`` says that the user, and not the sniffer, decided about the header."""
    top = head[0]
    named = label is not None and fold(label) in map(fold, top)
    if not sure:
        numeric = sum(map(_is_number, top))
        counts = len(top) > 2 and top[:-1] == [str(j) for j in range(len(top) - 1)]
        if (not named and 2 * numeric >= len(top)) if header else (named or counts):
            raise InputError(f"Line {lines[0]} may be a header or a row of data; pass --header or --no-header.")
        if header and len(top) > 2 and not any(top[1:]):
            raise InputError(
                f"Line {lines[0]} looks like a title; pass --skip with the number of lines above the header."
            )
    if header:
        return top
    note(f"Line {lines[0]} is read as data, and the columns are called column1 to column{len(top)}.")
    return [f"column{j + 1}" for j in range(len(top))]


def _sniff(database: duckdb.DuckDBPyConnection, path: Path, given: dict[str, Any]) -> tuple[str, int, bool, int]:
    """The delimiter, the number of lines above the table, whether it has a header, and its width."""

    def sniff(**settings: Any) -> Any:
        named = "".join(f", {name} = ${name}" for name in settings)
        return database.execute(
            "SELECT Delimiter, SkipRows, HasHeader, len(Columns) "
            f"""FROM sniff_csv($path, comment = '', quote = '"', escape = '"'{named})""",
            {"path": str(path), **settings},
        ).fetchall()[0]

    # Only a strict sniff finds a title, but it also takes the rows above an overlong one for a title, or gives up.
    # The tolerant sniff keeps the layout of the other rows, so that reading can name the faulty line.
    above = 0
    with suppress(duckdb.InvalidInputException):
        _, skipped, header, _ = sniff(**given)
        above = skipped if header else 0
    delimiter, _, header, width = sniff(**{**given, "skip": above}, ignore_errors=True)
    return delimiter, above, header, width


def _number(cell: str, decimal: str) -> str:
    """SQL for a cell as a double: NaN where it is missing, and NULL where it is no number."""
    # DuckDB would read 1_2 as 12. Swapping the two marks makes the wrong one fail.
    text = f"replace({cell}, '_', '?')" if decimal == "." else f"translate({cell}, ',._', '.,?')"
    missing = ", ".join(f"'{marker}'" for marker in sorted({"", *MISSING}))
    return (
        f"coalesce(TRY_CAST({text} AS DOUBLE), "
        f"CASE WHEN lower(trim(coalesce({cell}, ''))) IN ({missing}) THEN 'nan'::DOUBLE END)"
    )


def read_delimited(
    database: duckdb.DuckDBPyConnection,
    source: Any,
    path: Path,
    *,
    label: str | None,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip: int | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Columns:
    lines = _copy(source, path, encoding, skip or 0)
    given = {"delim": "\t" if delimiter == "tab" else delimiter, "skip": None if skip is None else 0, "header": header}
    delimiter, above, has_header, width = _sniff(database, path, {k: v for k, v in given.items() if v is not None})

    def scan(skipped: int) -> duckdb.DuckDBPyRelation:
        return database.read_csv(
            str(path),
            auto_detect=False,
            header=False,
            sep=delimiter,
            quotechar='"',
            escapechar='"',
            skiprows=skipped,
            columns={f"c{j}": "VARCHAR" for j in range(width)},
            hive_partitioning=False,
        )

    try:
        head = [[(cell or "").strip() for cell in row] for row in scan(above).limit(HEAD).fetchall()]
        if width == 1 and any(re.search(r"[,;\t|]|\S\s+[-+.\d]", row[0]) for row in head[:2]) and not given["delim"]:
            raise InputError(
                f"The file reads as one column, {listed(head[0])}; name what separates the fields with --delimiter."
            )
        if label is not None and skip is None and header is not False and (title := _padded_title(head, label)):
            above, head, has_header = above + title, head[title:], True
        if above:
            note(f"The table starts on line {lines[above]}, and the lines above it are passed over.")
        names = _names(head, lines[above:], label, has_header, sure=header is not None)
        start = above + has_header
        mark = decimal or _decimal_mark(head[has_header:], delimiter, lines[start:])
        text = scan(start)
        text.project(", ".join(f"{_number(f'c{j}', mark)} AS c{j}" for j in range(width))).to_table("numbers")
    except duckdb.InvalidInputException as error:
        raise _malformed(error, lines) from None
    numbers = database.table("numbers")

    def fetch(table: duckdb.DuckDBPyRelation, j: int) -> Any:
        return table.project(f"c{j} AS cell").fetchnumpy()["cell"]

    def column(k: int) -> Array:
        if k == at:
            return as_array(fetch(text, kept[k]), "FILE")
        values = fetch(numbers, kept[k])
        if not np.ma.is_masked(values):
            return np.asarray(values)
        return np.where(values.mask, np.asarray(fetch(text, kept[k])), values.data.astype(object))

    kept = [j for j, name in enumerate(names) if name or len(text.filter(f"trim(c{j}) != ''").limit(1))]
    if len(kept) < width:
        note(f"Columns with no name and no values passed over: {width - len(kept)}.")
    rows = len(numbers)
    table = Columns(
        names=tuple(names[j] for j in kept),
        rows=rows,
        column=column,
        row=lambda i: f"line {lines[start + i]}",
        option="--{}".format,
        hint=f" (the decimal mark is {mark!r}; see --decimal)",
    )
    at = None if label is None else table.find(label, "label")
    # A quoted cell that spans lines breaks the match of rows with lines.
    return table if rows == len(lines) - start else replace(table, row=lambda i: f"data row {i + 1}")


def _malformed(error: Exception, lines: Sequence[int]) -> Exception:
    line = re.search(r"Error on Line: (\d+)", str(error))
    if not line:
        return error
    fields = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error))
    fault = "has a stray quote, or is too long"
    if fields:
        fault = f"has {'more' if int(fields[2]) > int(fields[1]) else 'fewer'} fields than the {fields[1]} expected"
    return InputError(
        f"Line {lines[min(int(line[1]), len(lines)) - 1]} {fault}; correct or remove it, or state the layout with "
        "--delimiter and --skip."
    )
