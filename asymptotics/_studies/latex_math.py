"""The formulas among the names and conventions in a study's tables, as mathematics."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from asymptotics._expansion.breaking import broken
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.latex import caption_latex
from asymptotics._expansion.text import settings_text
from asymptotics._studies.latex_text import text

_EMS_UNBROKEN = 18


class Captions:
    """Sets the names of estimators and their conventions in LaTeX.

    A row holds both as plain text, and the study's expansions tell which parts are formulas.

    Whatever none of them accounts for stays text.
    """

    def __init__(self, expansions: Sequence[Expansion]) -> None:
        self._by_name = {each.title.partition("(")[2][:-1]: each for each in expansions}
        self._by_conventions = {settings_text(each.conventions): each for each in expansions}

    def estimator(self, name: str, quantity: str | None = None) -> str:
        """Set the name of an estimator, or of a quantity of it."""
        title, found = f"{quantity}({name})" if quantity else name, self._by_name.get(name)
        if found is None or found.subject is None or name in found.subject.texts:
            return text(title)
        return _inline(_caption(found, title)[0]) or text(title)

    def conventions(self, stated: str) -> str:
        """Set a row's conventions. Those of an error rate are only words and numbers, and so stay text."""
        found = self._by_conventions.get(stated)
        if found is None or found.of_error_rate:
            return text(stated)
        return _inline(_caption(found, "")[1]) or text(stated)


@functools.lru_cache(maxsize=64)
def _caption(expansion: Expansion, title: str) -> tuple[str, str]:
    sheet = expansion.truncate(0).printed().sheet(with_values=False)
    return caption_latex(replace(sheet, series=(replace(sheet.series[0], title=title),)))


def _inline(latex: str) -> str:
    """Set mathematics in pieces that a line may break between. Return "" unless it is ASCII, as the file must be."""
    return "${}$".format(r"$\allowbreak${}".join(broken(latex, _EMS_UNBROKEN))) * latex.isascii()
