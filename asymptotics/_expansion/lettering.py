"""Names and plain text in LaTeX: Greek letters, subscripts, and a different look for each different symbol."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping

from asymptotics._algebra.symbols import canonical

ERROR_RATE_LETTERS = {"delta": r"\Delta", "prior": r"\pi_1", "fraction": r"\kappa_1"}
"""The letters that papers on error rates use. Elsewhere these names are the user's, and delta is δ."""

_LOWER = "αβγδεζηθικλμνξοπρστυφχψω"
_SPELLED = {letter: unicodedata.name(letter).split()[-1].lower() for letter in _LOWER}
_SPELLED |= {"λ": "lambda", "ς": "varsigma"}
_SPELLED |= {letter.upper(): _SPELLED[letter].title() for letter in _LOWER}
# TeX has no command for a letter that looks Latin, and amsmath alone has no second kappa.
_LIKE_LATIN = {
    _SPELLED[greek]: rf"\mathrm{{{latin}}}" for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
}
_VARIANTS = ["varepsilon", "vartheta", "varpi", "varrho", "varphi"]
_GREEK = {name: f"\\{name}" for name in (*_SPELLED.values(), *_VARIANTS)} | _LIKE_LATIN
_GREEK |= {"omicron": "o", "varkappa": r"\kappa", "lamda": r"\lambda", "Lamda": r"\Lambda"}
_GREEK |= {letter: _GREEK[name] for letter, name in _SPELLED.items()} | {"ε": r"\varepsilon", "φ": r"\varphi"}

_IN_MATH = {"\\": r"\backslash", "^": r"\wedge", "~": r"\sim", "<": "<", ">": ">", "|": "|"}
_IN_MATH |= {character: "\\" + character for character in "#$%&_{}"}
_IN_MATH |= {letter: _GREEK[canonical(letter)] for letter in (*_SPELLED, *"µϐϑϕϖϰϱϵϴϒ")}
_IN_MATH |= {"−": "-", "·": r"\cdot", "×": r"\times", "∆": r"\Delta", "±": r"\pm", "≤": r"\le", "≥": r"\ge"}
# The Latin letters that LaTeX sets in its default fonts: those with any accent but the ogonek, and a few of their own.
_ACCENTED = {c for c in map(chr, range(0xC0, 0x180)) if re.fullmatch(r"\w[^\u0328]", unicodedata.normalize("NFD", c))}
_ACCENTED |= set("ßÆæŒœØøŁłı")


def words(content: str, *, trim: bool = True) -> str:
    """Set any text on one line, for use in math mode. It stays text in LaTeX, MathJax and KaTeX alike."""
    line = re.sub(r"\s+", " ", content)
    return _verbatim(unicodedata.normalize("NFC", line.strip() if trim else line))


def _verbatim(content: str) -> str:
    plain = "".join(c if c.isascii() or c in _IN_MATH or c in _ACCENTED else ascii(c)[1:-1] for c in content)
    pieces = re.split(f"([{re.escape(''.join(_IN_MATH))}])", plain)
    return "".join(f"{{{_IN_MATH[piece]}}}" if piece in _IN_MATH else rf"\text{{{piece}}}" for piece in pieces if piece)


def is_letter(name: str) -> bool:
    """Whether a name is one Latin or Greek letter, with or without subscripts, and so reads as a symbol."""
    base = _parts(name)[0]
    return base in _GREEK or (len(base) == 1 and base.isalpha())


def lettering(names: Iterable[str], fixed: Mapping[str, str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """LaTeX for each name, such that no two look alike and none looks like one of ``reserved``.

    The names in ``fixed`` get the letters that it gives. Of two others that would look alike, the one that was typed
    as it is set keeps its look, and the other is spelled out.

    Examples
    --------
    >>> print(*lettering(["mu1", "mu_1"], {}).values())
    \\mu_{1} \\mathtt{mu1}
    """
    letters, seen = {}, set(map(_look, reserved))
    for name in sorted(
        set(names), key=lambda name: (name not in fixed, name.isascii(), "_" not in name, len(name), name)
    ):
        choices = itertools.chain([fixed[name]] if name in fixed else [], _choices(name))
        letters[name] = next(choice for choice in choices if _look(choice) not in seen)
        seen.add(_look(letters[name]))
    return letters


def _choices(name: str) -> Iterator[str]:
    base, *subscripts = parts = _parts(name)
    if all(part in _GREEK or (part and all(map(_is_known, part))) for part in parts) and not base[0].isdigit():
        yield _part(base) + (f"_{{{','.join(map(_part, subscripts))}}}" if subscripts else "")
    if name == "φ":  # beside the normal density
        yield r"\phi"
    spelled = "".join(_SPELLED.get(letter, letter) for letter in name)
    plain = re.fullmatch(r"\w+", spelled, re.ASCII)
    typed = r"\mathtt{" + spelled.replace("_", r"\_") + "}" if plain else f"{{{words(name)}}}"
    yield typed
    yield from ("{" + typed + "'" * count + "}" for count in itertools.count(1))


def _parts(name: str) -> list[str]:
    """The base and the subscripts of a name. Digits at the end of the base are its first subscript."""
    base, *subscripts = name.split("_")
    numbered = re.fullmatch(r"(.*[^0-9])([0-9]+)", base)
    return [*(numbered.groups() if numbered else [base]), *subscripts]


def _is_known(character: str) -> bool:
    return character in _SPELLED or (character.isascii() and character.isalnum())


def _part(part: str) -> str:
    if part in _GREEK:
        return _GREEK[part]
    if part.isascii():
        return part if len(part) == 1 or part.isdigit() else _word(part)
    return _word(" ".join(_GREEK.get(character, character) for character in part))


def _word(letters: str) -> str:
    """Several letters as one name, which is upright so that it does not read as a product."""
    return rf"\mathrm{{{letters}}}"


def _look(letter: str) -> str:
    """Reduce a letter to what a reader can tell apart. Upright and slanted capitals count as the same."""
    return re.sub(r"\\mathrm|[{} ]", "", letter)
