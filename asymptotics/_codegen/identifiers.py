"""The names that a function and its arguments may have in each language."""

import builtins
import itertools
import keyword
import re
import unicodedata
from collections.abc import Callable

_PYTHON = {*keyword.kwlist, "np", "special", "float", "abs"}
_R = "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA NA_[a-z]+_ pi"
_C_WORDS = """auto break case char const continue default do double else enum extern float for goto if inline int long
register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while asm typeof
bool true false linux unix errno NULL NAN INFINITY HUGE_VAL[FL]? (M|FP|MATH)_[A-Z0-9_]+ math_errhandling
(float|double)_t fpclassify signbit
is(finite|inf|nan|normal|unordered|greater|greaterequal|less|lessequal|lessgreater)"""
_C_CALLED = "exp expm1 log log1p sqrt pow fabs sin cos tan a(sin|cos|tan)h? sinh cosh tanh tgamma lgamma"
_C_LIBRARY = """c?(a?(sin|cos|tan)h?|exp|log|pow|sqrt|abs)[fl]? (atan2|exp2|exp10|expm1|frexp|ilogb|ldexp|log10|log1p|
log2|logb|modf|scalbl?n|cbrt|fabs|hypot|erfc?|[lt]?gamma|ceil|floor|nearbyint|l{0,2}(rint|round)|trunc|fmod|remainder|
remquo|copysign|nan|nextafter|nexttoward|fdim|fmax|fmin|fma|[jy][01n]|finite|drem|carg|cimag|creal|conj|cproj)[fl]?
signgam main l{0,2}div llabs labs v?(f|s|sn)?(printf|scanf) f?put[sc] (m|c|re)alloc free exit abort rand time index
mem(cpy|set|cmp|move|chr) strn?(len|cpy|cat|cmp)""".replace("|\n", "|")


def _matches(patterns: str, name: str) -> bool:
    return re.fullmatch("|".join(patterns.split()), name) is not None


def is_free(language: str, name: str) -> bool:
    """Whether a variable may have this name."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,59}", name) or "__" in name:
        return False
    if language == "python":
        return name not in _PYTHON
    return not _matches(_R if language == "r" else f"{_C_WORDS} {_C_CALLED}", name)


def is_free_for_function(language: str, name: str) -> bool:
    """Whether a function may have this name without hiding one of the language's own."""
    if language == "python" and hasattr(builtins, name):
        return False
    return is_free(language, name) and not (language == "c" and _matches(_C_LIBRARY, name))


def identifier(name: str, usable: Callable[[str], bool]) -> str:
    """``name`` if it is usable, and otherwise the nearest name that is, with Greek letters spelled out."""
    spelled = (re.sub(r"GREEK \w+ LETTER ", "", unicodedata.name(c, "_")) if "Α" <= c <= "ω" else c for c in name)
    plain = "".join(new.lower() if old.islower() else new.title() for old, new in zip(name, spelled, strict=True))
    stem = "_".join(re.findall(r"[A-Za-z0-9]+", plain.replace("lamda", "lambda")))[:40].rstrip("_")
    stem = stem if stem[:1].isalpha() else f"x{stem}"
    numbered = (f"{start}_{i}" for i in itertools.count(2) for start in (stem, f"x_{stem}"))
    return next(filter(usable, itertools.chain([name, stem, f"{stem}_"], numbered)))
