"""Text, or a sheet of a workbook, as the lines that hold something."""

import codecs
import csv
import io
import re
from array import array
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

import click
import webencodings

from asymptotics._data.columns import fold, listed
from numeric.errors import InputError

_BLANK = re.compile(r'(?:[\s,;|\x1a]|"")*')


def note(text: str) -> None:
    """Say on standard error what was passed over or assumed in a file."""
    click.echo(f"note: {text}", err=True)


def has_label(row: Iterable[Any], label: str | None) -> bool:
    return label is not None and fold(label) in map(fold, map(str, row))


class Lines:
    """One pass over the lines that are neither skipped nor blank. ``numbers`` gains the place of each in the file."""

    def __init__(self, text: Iterable[str], skip: int | None) -> None:
        self.numbers, self._text, self._skip = array("q"), text, skip or 0

    def __iter__(self) -> Iterator[str]:
        number, skip, keep, is_blank = 0, self._skip, self.numbers.append, _BLANK.fullmatch
        for number, line in enumerate(self._text, 1):
            if "\0" in line:
                raise UnicodeError
            if number > skip and not is_blank(line):
                keep(number)
                yield line
        if not self.numbers:
            raise InputError(
                "The file has no rows" + (" after those skipped; lower --skip." if skip else "; check it.")
            )
        if blank := number - skip - len(self.numbers):
            note(f"Blank lines passed over: {blank}.")


def decoded(stream: io.BufferedReader, encoding: str | None) -> TextIO:
    """Decode a stream by the encoding that is named, or else by its byte-order mark, or as UTF-8.

    Nothing is guessed.
    """
    encoding = encoding or webencodings.decode(stream.peek(3)[:3], "utf-8")[1].name
    try:
        text = io.TextIOWrapper(stream, codecs.lookup(encoding).name)
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}; try --encoding cp1252 or utf-16.") from None
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def of_sheet(stream: io.BufferedReader, name: str | None, label: str | None, decimal: str) -> TextIO:
    """Write a sheet of a workbook as CSV, with one line for each row, so that lines and rows have the same numbers.

    The default sheet is the first that has the label near its top, or else the first that is not empty.
    """
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

    try:
        book = CalamineWorkbook.from_filelike(stream)
        if name is not None and name not in book.sheet_names:
            raise InputError(f"There is no sheet {name!r}; for --sheet choose from {listed(book.sheet_names)}.")
        sheet = None
        for title in book.sheet_names if name is None else [name]:
            try:
                one = book.get_sheet_by_name(title, load_merged_cells=True)
                merges = one.merged_cell_ranges
            except MergedCellsNotSupported:  # as in OpenDocument
                one, merges = book.get_sheet_by_name(title, load_merged_cells=False), []
            is_wanted = one.height and (label is None or any(has_label(row, label) for row in one.to_python(nrows=100)))
            if is_wanted or (one.height and sheet is None):
                sheet, merged = one, merges
            if is_wanted:
                break
    except CalamineError as error:
        raise InputError(f"Cannot read the file as a workbook ({error}); unzip it, or save it as CSV.") from None
    if sheet is None:
        return io.StringIO()
    if name is None and len(book.sheet_names) > 1:
        note(f"The sheet {sheet.name!r} is read; to read another of {listed(book.sheet_names)}, pass --sheet.")
    text, rows = io.StringIO(), sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:  # A class is often written once, in a cell that spans its rows.
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    csv.writer(text, lineterminator="\n").writerows([_cell(value, decimal) for value in row] for row in rows)
    text.seek(0)
    return text


def _cell(value: Any, decimal: str) -> str:
    if isinstance(value, float):  # A workbook stores whole numbers as doubles too.
        return str(value).removesuffix(".0").replace(".", decimal)
    return " ".join(str(value).splitlines())
