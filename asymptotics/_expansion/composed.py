"""The quantity behind a series that was made from others, by arithmetic or by a change of n."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from asymptotics._algebra.parser import exact_number
from asymptotics._algebra.symbols import n, p
from asymptotics._expansion.subject import Point, Subject, numbers
from asymptotics._expansion.text import text
from numeric.errors import InputError


@dataclass(frozen=True)
class Bare(Subject):
    """The subject of a series that is known by its coefficients alone. It takes its range and growth from ``like``."""

    symbols: tuple[sp.Symbol, ...]
    name: str = "series"
    like: Subject | None = None

    @property
    def title(self) -> str:
        return self.name

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return self.symbols

    def describe(self) -> dict[str, str]:
        return self.like.describe() if self.like else {}

    def positives(self) -> list[sp.Expr]:
        return self.like.positives() if self.like else []

    def require(self, point: Point, order: int) -> None:
        for symbol in self.symbols:
            if symbol.is_positive and point.get(symbol.name, 1) < 0:
                raise InputError(f"{symbol} must be positive, not {float(point[symbol.name]):g}.")
        if self.like:
            self.like.require(point, order)

    def remainder(self, order: int) -> sp.Rational:
        return self.like.remainder(order) if self.like else super().remainder(order)

    def growth(self, point: Point) -> float:
        return self.like.growth(point) if self.like else 1.0


@dataclass(frozen=True)
class Part:
    """``weight`` times a series at the sample size ``size``. The other fields are those of its `Expansion`."""

    weight: sp.Expr
    subject: Subject
    terms: tuple[sp.Expr, ...]
    parameters: tuple[sp.Symbol, ...]
    fixed: tuple[tuple[sp.Symbol, sp.Expr], ...]
    size: sp.Expr

    @property
    def title(self) -> str:
        inner = self.subject.title
        inner = f"({inner})" if isinstance(self.subject, Composed) and (self.weight, self.size) != (1, n) else inner
        inner += "" if self.size == n else f" at {text(self.size)}"
        weight = f"({text(self.weight)})" if self.weight.is_Add or self.weight.has(sp.Pow) else text(self.weight)
        return {1: "", -1: "-"}.get(self.weight, f"{weight}*") + inner

    def describe(self) -> dict[str, str]:
        return with_values(self.subject.describe(), self.fixed)

    def point(self, outer: Point) -> dict[str, sp.Rational]:
        """Return the values of the part's own parameters and of its n, as far as the ``outer`` point gives them."""
        own = {symbol.name: outer[symbol.name] for symbol in self.subject.parameters if symbol.name in outer}
        for symbol, value in (*self.fixed, (n, self.size)):
            own.pop(symbol.name, None)
            value = value.xreplace({s: outer[s.name] for s in value.free_symbols if s.name in outer})
            if value.is_number:
                own[symbol.name] = exact_number(value, symbol.name)
        if "n" in own and not (own["n"].is_Integer and own["n"] > 0):
            raise InputError(f"The sample size {text(self.size)} must be a whole number of at least 1, not {own['n']}.")
        return own


@dataclass(frozen=True)
class Composed(Subject):
    """The sum of ``parts`` and a ``constant``. Each part keeps its own range, and is judged as it would be alone."""

    parts: tuple[Part, ...]
    constant: sp.Expr
    symbols: tuple[sp.Symbol, ...]

    def __post_init__(self) -> None:
        fixed_p = any(p in part.subject.parameters for part in self.parts)
        if len({str(ratios) for ratios in self._ratios() if ratios}) > 1 or (self.in_sizes and fixed_p):
            raise InputError(
                "These series belong to different regimes: p/n is not the same fixed ratio in both; "
                "derive them under one regime."
            )
        require_free_of(self.in_sizes, self.symbols)

    @property
    def title(self) -> str:
        titles = [part.title for part in self.parts]
        if self.constant != 0:
            titles.insert(0 if titles[0].startswith("-") else len(titles), text(self.constant))
        return titles[0] + "".join(f" - {t[1:]}" if t.startswith("-") else f" + {t}" for t in titles[1:])

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return self.symbols

    def describe(self) -> dict[str, str]:
        """Merge the parts' conventions. One on which they differ lists each part's value, with "-" for none."""
        each, merged = [part.describe() for part in self.parts], {}
        for key in dict.fromkeys(key for stated in each for key in stated):
            values = [stated.get(key, "-") for stated in each]
            merged[key] = values[0] if len(set(values)) == 1 else " | ".join(values)
        formal = [stated["series"] for stated in each if "series" in stated]
        return merged | ({"series": formal[0]} if formal else {})

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(words for part in self.parts for words in part.subject.texts)

    def positives(self) -> list[sp.Expr]:
        return [put(x, part.fixed) for part in self.parts for x in part.subject.positives()]

    def remainder(self, order: int) -> sp.Rational:
        return min(part.subject.remainder(order) for part in self.parts)

    def _ratios(self) -> Iterator[dict[sp.Symbol, sp.Expr]]:
        for part in self.parts:
            yield {symbol: value.xreplace({n: part.size}) for symbol, value in part.subject.in_sizes.items()}

    @property
    def in_sizes(self) -> dict[sp.Symbol, sp.Expr]:
        return {symbol: value for ratios in self._ratios() for symbol, value in ratios.items()}

    def require(self, point: Point, order: int) -> None:
        for part in self.parts:
            part.subject.require(part.point(point), order)

    def error(self, terms: Sequence[float], point: Point, ahead: int) -> float:
        """Add up the parts' errors, and what was lost when a part at another sample size was expanded again in 1/n."""
        constant, *weights = numbers([self.constant, *(part.weight for part in self.parts)], self.symbols, point)
        values, error = [constant], 0.0
        for part, weight in zip(self.parts, weights, strict=True):
            own = part.point(point)
            found = numbers(part.terms[: len(terms)], part.parameters, point)
            found = [c * float(own["n"] ** -k) for k, c in enumerate(found)]
            values += [weight * term for term in found]
            error += abs(weight) * part.subject.error(found, own, ahead)
        return error + abs(math.fsum([*values, *(-term for term in terms)]))

    def scaled(self, factor: sp.Expr) -> tuple[tuple[Part, ...], sp.Expr]:
        """The parts and the constant, each times a factor."""
        return tuple(replace(part, weight=part.weight * factor) for part in self.parts), self.constant * factor


def is_resized(subject: Subject | None) -> bool:
    """Say whether something else was put for n in any part of a series."""
    return isinstance(subject, Composed) and any(part.size != n or is_resized(part.subject) for part in subject.parts)


def put(x: sp.Expr, fixed: Iterable[tuple[sp.Symbol, sp.Expr]]) -> sp.Expr:
    """Substitute the values that `Expansion.subs` has fixed into an expression."""
    return x.xreplace(dict(fixed))


def with_values(stated: dict[str, str], fixed: Iterable[tuple[sp.Symbol, sp.Expr]]) -> dict[str, str]:
    """Return conventions with the values that `Expansion.subs` has fixed, in place of their symbols."""
    values = {symbol.name: text(value) for symbol, value in fixed}
    return {key: values.get(value, value) for key, value in stated.items()} | values


def require_free_of(ratios: dict[sp.Symbol, sp.Expr], symbols: Iterable[sp.Symbol]) -> None:
    """Refuse the dimension as a constant where it grows with n."""
    if ratios and any(symbol.name == p.name for symbol in symbols):
        raise InputError("In the proportional regime p grows with n, so it is no constant; use ratio.")
