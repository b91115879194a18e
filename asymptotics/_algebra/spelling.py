"""Hints for a mistyped name, to put in an error message."""

import difflib
import re
from collections.abc import Iterable


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a hint of the form " (did you mean 'x'?)" with the closest known name, or "" if none is close."""
    folded = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), folded, n=1)
    return f" (did you mean {folded[close[0]]!r}?)" if close else ""


def misspelling(name: str, known: Iterable[str]) -> str:
    """Return such a hint only for a name with the same letters.

    One letter more makes another function: lgamma, gamma.
    """

    def letters(word: str) -> list[str]:
        return sorted(re.sub(r"([a-z])\1", r"\1", word.lower().replace("phy", "phi")))

    same = [candidate for candidate in known if letters(candidate) == letters(name)]
    return f" (did you mean {' or '.join(map(repr, same))}?)" if same else ""
