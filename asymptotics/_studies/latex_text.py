"""A user's text as LaTeX in ASCII, which pdflatex sets whatever the encoding of the paper."""

import re
import unicodedata

from asymptotics._expansion.lettering import words

_LETTERS_IN_BOX = 40
_CODES_IN_BOX = 5
# A paper's default font has no ogonek, thorn or guillemet, so such things come from the T1 encoding.
_T1 = r"\fontencoding{T1}\selectfont"


def _commands(characters: str, names: str, before: str = "\\", after: str = "") -> dict[str, str]:
    return {character: before + name + after for character, name in zip(characters, names.split(), strict=True)}


_ABOVE = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u030b"
_TEXT_ACCENTS = _commands(_ABOVE, "` ' ^ ~ = u . \" r v H")
_MATH_ACCENTS = _commands(_ABOVE[:-1], "grave acute hat tilde bar breve dot ddot mathring check")
_BELOW = _commands("\u0323\u0326\u0327\u0331", "d textcommabelow c b") | {"\u0328": _T1 + r"\k"}
_SIGNS = {
    **_commands("ßæÆœŒøØłŁı§¶†‡©£…", "ss ae AE oe OE o O l L i S P dag ddag copyright pounds dots"),
    **_commands("ðÐþÞđĐŋŊ„‚", "dh DH th TH dj DJ ng NG quotedblbase quotesinglbase", _T1 + "\\"),
    **_commands("«»‹›", "guillemotleft guillemotright guilsinglleft guilsinglright", _T1 + "\\"),
    **_commands("–—‘’“”", "endash emdash quoteleft quoteright quotedblleft quotedblright", r"\text"),
    **_commands("¡¿€¥°‰•®", "exclamdown questiondown euro yen degree perthousand bullet registered", r"\text"),
    **_commands("∓÷≠≈≡∼∝∞", "mp div neq approx equiv sim propto infty", "$\\", "$"),
    **_commands("→←⇒∈∑∏∫√∂∇ℓ", "to gets Rightarrow in sum prod int surd partial nabla ell", "$\\", "$"),
    **_commands("′″", "' ''", "$", "$"),
    **_commands("¼½¾", "onequarter onehalf threequarters", r"\text"),
    "‐": "-",
}
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def text(content: str) -> str:
    r"""Any text, in boxes that a line may break between. A character that LaTeX lacks is given by its code point.

    Examples
    --------
    >>> print(text("Łódź 中"))
    \mbox{{\L}{\'{o}}d{\'{z}}} \mbox{[U+4E2D]}
    """
    visible = "".join(c if c.isprintable() else " " for c in content if unicodedata.category(c) != "Cf")
    boxes = []
    for word in unicodedata.normalize("NFC", visible).split():
        letters = re.findall(".[\u0300-\u036f]*", word)
        known = [_letter(letter) for letter in letters]
        found = [k or "".join(f"[U+{ord(c):04X}]" for c in letter) for k, letter in zip(known, letters, strict=True)]
        size = _LETTERS_IN_BOX if all(known) else _CODES_IN_BOX
        boxes += [rf"\mbox{{{''.join(found[start : start + size])}}}" for start in range(0, len(found), size)]
    return " ".join(boxes)


def _letter(letter: str) -> str | None:
    """One character with its accents, if LaTeX has them."""
    if letter in _SIGNS:
        return f"{{{_SIGNS[letter]}}}"
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if not marks:
        return _unaccented(base)
    if not (found := _letter(base)):
        return None
    bare = base.isascii() and base.isalpha()
    for mark in sorted(marks, key=_BELOW.__contains__):
        if mark in _BELOW:  # LaTeX looks for a ready-made letter, and trips over a group unless \relax comes first.
            found = f"{{{_BELOW[mark]}{{{found}}}}}" if bare else rf"{{{_BELOW[mark]}{{\relax{found}}}}}"
        elif bare and mark in _TEXT_ACCENTS:
            dotless = f"\\{base}" if base in "ij" else base
            found = f"{{{_TEXT_ACCENTS[mark]}{{{dotless}}}}}"
        elif mark in _MATH_ACCENTS and not any(accent in found for accent in _MATH_ACCENTS.values()):
            # Text takes one accent, on a Latin letter, and mathematics one more. So an estimate of θ gets its hat.
            found = rf"{{${_MATH_ACCENTS[mark]}{{\text{{{found}}}}}$}}"
        else:
            return None
        bare = False
    return found


def _unaccented(character: str) -> str | None:
    if character.isascii() and (character.isalnum() or character in "()+,-./:;=!?'*@"):
        return character
    if character.isascii() or r"\text" not in words(character):  # Greek and the signs that formulas have.
        return f"{{${words(character)}$}}"
    # Such as a superscript or a ligature, which Unicode spells out in plainer characters.
    plainer = unicodedata.normalize("NFKC", character)
    parts = [_letter(part) or "" for part in plainer] if plainer != character else [""]
    script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")
    return f"{script}{{{''.join(parts)}}}" if all(parts) else None
