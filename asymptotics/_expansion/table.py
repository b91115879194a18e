"""A result's table: as plain text, in a notebook, and as a data frame."""

import html
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from numeric.errors import InputError, UnsupportedError

Backend = Literal["pandas", "polars", "pyarrow"]
Record = Mapping[str, Any]
"""One row by column name. A value is a number, a truth value, text, or None where there is none."""


def table(rows: Sequence[Sequence[str]]) -> str:
    """Columns set flush left, the first row being the header."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


@dataclass(frozen=True, kw_only=True)
class Display:
    """What a reader sees: rows of text, the first being the header, and the lines above and below them.

    A result that is made of others shows their displays first, as ``parts``.

    >>> print(Display(above=["two rules"], rows=[["rule", "error"], ["a", "0.1"], ["b", "0.25"]]).text())
    two rules
    <BLANKLINE>
    rule  error
    a     0.1
    b     0.25
    """

    parts: Sequence["Display"] = ()
    above: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    below: Sequence[str] = ()

    def text(self) -> str:
        own = ["\n".join(self.above), table(self.rows), "\n".join(self.below)]
        return "\n\n".join(filter(None, [*(part.text() for part in self.parts), *own]))

    def html(self) -> str:
        """Return the display as HTML. Its two CSS classes tell versions 2 and 3 of MathJax to leave the text alone."""
        parts = [
            *(part.html() for part in self.parts),
            _paragraph(self.above),
            _grid(self.rows),
            _paragraph(self.below),
        ]
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _escaped(text: str) -> str:
    """Escape text for HTML. Each dollar gets an element of its own, so that it opens no formula on any page."""
    return html.escape(text).replace("$", "<span>$</span>")


def _paragraph(lines: Sequence[str]) -> str:
    text = _escaped("\n".join(lines))
    return text and f'<pre style="white-space: pre-wrap">{text}</pre>'


def _grid(rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{_escaped(x)}</{tag}>' for x in cells) + "</tr>"

    if not rows:
        return ""
    body = "".join(line("td", row) for row in rows[1:])
    return f"<table><thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table>"


class Tabular(ABC):
    """A result that is a table. A subclass gives `_records`, and `_display` if a reader should see something else.

    A dataclass needs ``repr=False`` to keep the text that is made here.
    """

    @abstractmethod
    def _records(self) -> Sequence[Record]:
        """The rows of the frame. A column that a row lacks is missing there."""

    def _display(self) -> Display:
        columns = self._columns()
        cells = [[_figure(value) for value in row] for row in zip(*columns.values(), strict=True)]
        return Display(rows=[list(columns), *cells])

    def _columns(self) -> dict[str, list[Any]]:
        records = self._records()
        names = dict.fromkeys(name for record in records for name in record)
        return {name: [record.get(name) for record in records] for name in names}

    def to_frame(self, *, backend: Backend = "pandas") -> Any:
        """The table as a data frame of "pandas", "polars" or "pyarrow", with its numbers unrounded."""
        if backend not in get_args(Backend):
            raise InputError(f'backend must be "pandas", "polars" or "pyarrow", not {backend!r}.')
        if importlib.util.find_spec(backend) is None:
            raise UnsupportedError(f"to_frame needs {backend}, which is not installed: run `pip install {backend}`.")
        import narwhals as nw

        columns = self._columns()
        # A column with no value has no type of its own, and as numbers it can still be summed and plotted.
        empty = [name for name, values in columns.items() if all(value is None for value in values)]
        frame = nw.from_dict(columns, backend=backend)
        return frame.with_columns(frame[name].cast(nw.Float64) for name in empty).to_native()

    def _repr_html_(self) -> str:
        return self._display().html()

    def __repr__(self) -> str:
        return self._display().text()


def _figure(value: Any) -> str:
    return "-" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
