r"""A line of LaTeX mathematics, broken into lines of a given width.

The width is estimated from the source, in ems of Computer Modern. A line breaks between terms if it can, and then
between factors. A bracket, fraction, root or text that is too wide for one line is written in a form that can break.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

_INDICATOR = r"\mathbf{1}\{"
_TOKEN = re.compile(re.escape(_INDICATOR) + r"|\\text\{[^{}]*\}|\\[a-zA-Z]+|\\.|.")
_SIGNS = {"+", "-", "=", "<", ">", r"\sim", r"\le", r"\ge", r"\ne", r"\cdot", r"\quad"}
_STOPS = {",", ";"}
_GAPS = {" ", r"\,", "\\ "}
_WITH_ARGUMENT = {"^", "_", r"\sqrt", r"\overline", r"\operatorname", r"\mathrm", r"\mathtt", r"\mathbf"}
_EMS = {" ": 0.0, r"\,": 0.17, r"\!": -0.17, "m": 0.88, "w": 0.74, "M": 1.08, "W": 1.08, r"\int": 1.2, r"\sum": 1.7}
_EMS |= {r"\infty": 1.0, r"\in": 1.3, r"\to": 1.6} | dict.fromkeys(_SIGNS, 1.3) | dict.fromkeys("()[].|", 0.39)
_OPERATOR_NAME = re.compile(r"\\(log|exp|min|max|(sin|cos|tan|cot|sec|csc)h?)")
_SCRIPT = 0.8
_KEPT_WHOLE = 0.7
"""The share of a line up to which a factor of a broken term stays in one piece."""
_NARROW, _FRONT = 1.5, 4.5
"""A factor narrower than this, and the first of a term, stays with the next."""


@dataclass(frozen=True)
class _Atom:
    """A token with its arguments. ``parts`` are those, or what stands between a pair of brackets."""

    head: str
    source: str
    width: float
    parts: tuple[tuple[_Atom, ...], ...] = ()


@dataclass(frozen=True)
class _Chunk:
    """A piece within which no line breaks. ``joint`` goes before it if it starts a line."""

    source: str
    width: float
    joint: str = ""


def width(latex: str) -> float:
    """Estimate the width of a formula in ems, erring on the wide side."""
    return _width(_atoms(latex))


def broken(latex: str, room: float) -> list[str]:
    r"""Break a formula into lines of at most ``room`` ems. A piece that cannot break may be wider.

    Examples
    --------
    >>> print(*broken(r"2 \left(a + b + c\right)", 4.5), sep="\n")
    2 \bigl(a + b
    + c\bigr)
    """
    lines, left = [""], room
    for chunk in _chunks(_atoms(latex), room):
        if chunk.width > left and lines[-1]:
            lines.append(chunk.joint)
            left = room - width(chunk.joint)
        lines[-1] += chunk.source
        left -= chunk.width
    return [re.sub(r"(?<!\\) +$", "", line).lstrip() for line in lines]


def _atoms(latex: str) -> tuple[_Atom, ...]:
    return _until(iter(_TOKEN.findall(latex)), "")


def _until(tokens: Iterator[str], end: str) -> tuple[_Atom, ...]:
    found = []
    while (token := next(tokens, end)) != end:
        found.append(_atom(token, tokens))
    return tuple(found)


def _atom(head: str, tokens: Iterator[str]) -> _Atom:
    if head == "{":
        inner = _until(tokens, "}")
        return _Atom(head, f"{{{_source(inner)}}}", _width(inner), (inner,))
    if head == _INDICATOR:
        inner = _until(tokens, r"\}")
        return _Atom(head, rf"{head}{_source(inner)}\}}", _width(inner) + 1.6, (inner,))
    if head == r"\left":
        left, inner, right = next(tokens), _until(tokens, r"\right"), next(tokens)
        ends = 1.7 if r"\frac" in _source(inner) else 1.1
        parts = (_atoms(left), inner, _atoms(right))
        return _Atom(head, rf"\left{left}{_source(inner)}\right{right}", _width(inner) + ends, parts)
    if head == r"\frac":
        above, below = (_atom(next(tokens), tokens) for _ in range(2))
        size = max(above.width, below.width) + 0.4
        return _Atom(head, head + above.source + below.source, size, (*above.parts, *below.parts))
    if head in _WITH_ARGUMENT:
        argument = _atom(next(tokens), tokens)
        size = _SCRIPT * argument.width + 0.05 if head in "^_" else argument.width + (head == r"\sqrt")
        return _Atom(head, head + argument.source, size, argument.parts)
    if head.startswith(r"\text{"):
        return _Atom(r"\text", head, sum(0.33 if c in " ilftj,.()" else max(_ems(c), 0.52) for c in head[6:-1]))
    return _Atom(head, head, _ems(head))


def _ems(token: str) -> float:
    if token in _EMS:
        return _EMS[token]
    if _OPERATOR_NAME.fullmatch(token):
        return 0.5 * len(token)
    return 0.83 if token.lstrip("\\")[:1].isupper() else 0.5 if token.isdigit() else 0.56 if len(token) == 1 else 0.62


def _source(atoms: Sequence[_Atom]) -> str:
    return "".join(atom.source for atom in atoms)


def _width(atoms: Sequence[_Atom]) -> float:
    return sum(atom.width for atom in atoms)


def _terms(atoms: Sequence[_Atom]) -> list[list[_Atom]]:
    """Split before each sign that joins two things, and after each comma."""
    terms: list[list[_Atom]] = [[]]
    last = "+"
    for atom in atoms:
        if atom.head not in _GAPS:
            if last in _STOPS or (atom.head in _SIGNS and last not in _SIGNS):
                terms.append([])
            last = atom.head
        terms[-1].append(atom)
    return terms


def _factors(term: Sequence[_Atom]) -> list[list[_Atom]]:
    """Split after each gap, of which there is none between a function and its argument, and around each text."""
    factors: list[list[_Atom]] = [[]]
    for before, atom in zip([None, *term], term, strict=False):
        is_start = before and (before.head in _GAPS or r"\text" in (before.head, atom.head))
        is_alone = _width(factors[-1]) < (_NARROW if factors[1:] else _FRONT) or _source(factors[-1]).endswith("(}")
        if is_start and not is_alone and atom.head not in _GAPS | _STOPS | {"^", "_", r"\!"}:
            factors.append([])
        factors[-1].append(atom)
    return factors


def _chunks(atoms: Sequence[_Atom], room: float) -> Iterator[_Chunk]:
    for term in _terms(atoms):
        if _width(term) <= room:
            yield _Chunk(_source(term), _width(term))
            continue
        factors = _factors(term)
        for before, factor in zip([None, *factors], factors, strict=False):
            is_product = before and all(atom.head != r"\text" for atom in (*before, *factor))
            first, *rest = _opened(factor, room)
            yield from (replace(first, joint=r"\times " * bool(is_product)), *rest)


def _opened(factor: Sequence[_Atom], room: float) -> list[_Chunk]:
    """Return one factor as chunks. If it is too wide, its widest atom is broken into pieces."""
    place = max(range(len(factor)), key=lambda i: factor[i].width)
    fits = _width(factor) <= _KEPT_WHOLE * room
    if fits or not (inner := _breakable(factor[place], room)):
        return [_Chunk(_source(factor), _width(factor))]
    return _between(_source(factor[:place]).removesuffix(r"\!"), inner, _source(factor[place + 1 :]))


def _between(before: str, chunks: Sequence[_Chunk], after: str) -> list[_Chunk]:
    found = list(chunks)
    found[0] = replace(found[0], source=before + found[0].source, width=found[0].width + width(before))
    found[-1] = replace(found[-1], source=found[-1].source + after, width=found[-1].width + width(after))
    return found


def _breakable(atom: _Atom, room: float) -> list[_Chunk]:
    """Rewrite an atom as chunks, or return [] if it cannot break. Room is left for what will be joined to them."""
    inside = room - _FRONT
    if atom.head == r"\text":
        return [
            _Chunk(piece := rf"\text{{{word}}}", width(piece))
            for word in re.findall(r"\S{1,20} ?| ", atom.source[6:-1])
        ]
    if atom.head == "{":
        return list(_chunks(atom.parts[0], room))
    if atom.head == _INDICATOR:
        return _between(_INDICATOR, list(_chunks(atom.parts[0], inside)), r"\}")
    if atom.head == r"\left":
        left, _, right = map(_source, atom.parts)
        size = r"\Big" if r"\frac" in atom.source else r"\big"
        return _between(f"{size}l{left}", list(_chunks(atom.parts[1], inside)), f"{size}r{right}")
    if atom.head == r"\sqrt" and atom.parts:
        return list(_chunks(_atoms(rf"\left[{_source(atom.parts[0])}\right]^{{1/2}}"), room))
    if atom.head != r"\frac":
        return []
    above, below = map(_source, atom.parts)
    top = rf"\left[{above}\right]" if len(_terms(atom.parts[0])) > 1 or above[0] in "-0123456789" else above
    if _width(atom.parts[1]) <= _KEPT_WHOLE * room - _NARROW:
        return list(_chunks(_atoms(rf"\frac{{1}}{{{below}}} {top}"), room))
    return list(_chunks(_atoms(f"{top} " * (above != "1") + rf"\left[{below}\right]^{{-1}}"), room))
