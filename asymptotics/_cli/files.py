"""A data file as named columns. DuckDB works on a scratch copy, so a path is never taken for a pattern or a URL."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import duckdb

from asymptotics._cli.delimited import read_delimited
from asymptotics._cli.parquet import read_parquet
from asymptotics._data.columns import Columns
from numeric.errors import InputError

OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


@contextmanager
def opened(source: BinaryIO, *, label: str | None, **layout: Any) -> Iterator[Columns]:
    """The columns of a CSV, TSV or Parquet file, which can be fetched until the block ends."""
    stream = io.BufferedReader(source)  # type: ignore[type-var]
    with (
        TemporaryDirectory() as scratch,
        duckdb.connect(config={**OFFLINE, "temp_directory": scratch}) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        copy = Path(scratch, "data")
        try:
            if stream.peek(4).startswith(b"PAR1"):
                if layout:
                    raise InputError(f"A Parquet file states its own layout; drop --{next(iter(layout))}.")
                with copy.open("wb") as target:
                    shutil.copyfileobj(stream, target)
                yield read_parquet(database, copy)
            else:
                yield read_delimited(database, stream, copy, label=label, **layout)
        except (duckdb.Error, OSError) as error:
            cause = str(error).splitlines()[0].replace(str(copy), "FILE").rstrip(".")
            raise InputError(f"Cannot read the file ({cause}); save it again as CSV or Parquet.") from None
