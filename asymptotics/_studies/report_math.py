"""An expansion as MathML, which browsers set with no script and no download."""

import html
from dataclasses import dataclass, replace
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.latex import sheet_latex
from asymptotics._expansion.text import settings_text

_MOST_LINES = 40


@dataclass(frozen=True, kw_only=True)
class Formula:
    """``lines`` is MathML for the orders that are short enough to read; ``text`` is the whole expansion."""

    title: str
    conventions: str
    lines: tuple[str, ...]
    is_whole: bool
    text: str


def formula(expansion: Expansion) -> Formula:
    lines: list[str] = []
    for order in range(expansion.order, -1, -1):
        shown = expansion.truncate(order)
        if not shown.is_long and len(found := _lines(shown)) <= _MOST_LINES:
            lines = found
            break
    return Formula(
        title=expansion.title,
        conventions=settings_text(expansion.conventions),
        lines=tuple(map(_mathml, lines)),
        is_whole=bool(lines) and order == expansion.order,
        text=str(expansion),
    )


def _lines(expansion: Expansion) -> list[str]:
    """The lines of the aligned block, less their alignment. The first is "= c0 + c1/n + ...", with no title."""
    sheet = expansion.printed().sheet()
    block = sheet_latex(replace(sheet, series=(replace(sheet.series[0], title=""),), conventions={}))
    return [line.replace("&", "", 1).removeprefix(r"\mathrel{\phantom{=}}") for line in block]


def _mathml(line: str) -> str:
    """Convert LaTeX to MathML. The converter's character references are resolved, so that all text is escaped once."""
    root = convert_to_element(line)
    root.attrib = {"displaystyle": "true"}
    for element in root.iter():
        element.text = element.text and html.unescape(element.text)
        if element.text == "~":  # how it writes \sim
            element.tag, element.text = "mo", "∼"
        elif element.tag == "mi" and element.text in list("ΓΔΘΛΞΠΣΥΦΨΩ"):
            element.set("mathvariant", "normal")
    return tostring(root, encoding="unicode", short_empty_elements=False)
