"""A data file as named columns. DuckDB works on a scratch copy, so a path is never taken for a pattern or a URL."""

import csv
import io
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import duckdb
from xopen import xopen

from asymptotics._cli.delimited import read_delimited
from asymptotics._cli.lines import Lines, decoded, of_sheet
from asymptotics._cli.parquet import read_parquet
from asymptotics._data.columns import Columns
from numeric.errors import InputError

OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_PARQUET, _WORKBOOKS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def opened(source: BinaryIO, *, label: str | None, factors: Sequence[str] = (), **layout: Any) -> Iterator[Columns]:
    """The columns of a text file, a workbook or a Parquet file, which can be fetched until the block ends."""
    with (
        TemporaryDirectory() as scratch,
        duckdb.connect(config={**OFFLINE, "temp_directory": scratch}) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        copy = Path(scratch, "data")
        try:
            _unpack(source, copy)
            table = replace(_read(database, copy, label, layout), option=_option, is_file=True)
            yield replace(table, factors=dict.fromkeys(table.find_all(factors, "factors"), ()) | dict(table.factors))
        except UnicodeError:
            raise InputError(
                f"The file is not {layout.get('encoding', 'UTF-8')} text; name its encoding, as in --encoding cp1252 "
                "for a CSV file from Excel, or save it as CSV in UTF-8."
            ) from None
        except (duckdb.Error, csv.Error, OSError) as error:
            cause = str(error).splitlines()[0].replace(str(copy), "FILE").rstrip(".")
            raise InputError(f"Cannot read the file ({cause}); save it again as CSV or Parquet.") from None


def _unpack(source: BinaryIO, copy: Path) -> None:
    """Copy the source, decompressed if need be.

    It goes by way of a file with no suffix. xopen would believe a suffix, and a.csv.gz need not be compressed.
    """
    with (packed := copy.with_name("packed")).open("wb") as target:
        shutil.copyfileobj(source, target)
    try:
        with xopen(packed, "rb", threads=0) as stream, copy.open("wb") as target:
            shutil.copyfileobj(stream, target)
    except Exception as error:  # Each decompressor has errors of its own.
        raise OSError(str(error)) from None
    packed.unlink()


def _read(database: duckdb.DuckDBPyConnection, copy: Path, label: str | None, layout: dict[str, Any]) -> Columns:
    def refuse(kind: str, *options: str) -> None:
        if extra := [option for option in options if option in layout]:
            raise InputError(f"--{extra[0]} does not apply to {kind}; drop it.")

    with copy.open("rb") as stream:
        if (magic := stream.peek(4)[:4]) == _PARQUET:
            refuse("a Parquet file, which states its own layout", *layout)
            return read_parquet(database, copy)
        how = {key: layout.get(key) for key in ("delimiter", "decimal", "header")}
        if magic in _WORKBOOKS:
            refuse("a workbook", "delimiter", "encoding")
            how |= {"delimiter": ",", "decimal": (decimal := layout.get("decimal", "."))}
            text = of_sheet(stream, layout.get("sheet"), label, decimal)
        else:
            refuse("a text file", "sheet")
            text = decoded(stream, layout.get("encoding"))
        with text:
            lines, rows = Lines(text, layout.get("skip")), copy.with_name("rows")
            return read_delimited(database, lines, rows, label=label, has_title="skip" not in layout, **how)


def _option(name: str, columns: Sequence[str] | None = None) -> str:
    """Write a keyword as an option for a shell, followed by the columns for it, if any."""
    option, text = f"--{name.replace('_', '-')}", io.StringIO()
    if columns is None:
        return option
    csv.writer(text, lineterminator="").writerow(columns)
    return f"{option} {shlex.quote(text.getvalue())}"
