"""The first-order bias under a linear predictor, in matrix notation, as text and as LaTeX.

Each row has an information, with w for the predictor, d for the common parameters and a between them. The inverse of
their sum is taken in blocks. The covariance of a row's own parameters is then h/w in the predictor alone, with h the
leverage, plus that of the common parameters, V, carried along the direction (-g, 1).
"""

import functools
import itertools
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.named import Named, definitions, within
from asymptotics._expansion.latex import entries_latex
from asymptotics._expansion.notation import Entry, Notation
from asymptotics._expansion.sheet import Sheet
from asymptotics._expansion.shown import shown, with_numbers
from asymptotics._expansion.text import definition_text, settings_text, text, values_text

_WHOLE = ("X", "W", "A", "V", "beta", "theta")
_ROWWISE = ("i", "x", "w", "u", "h", "a", "d", "v", "g")


class MatrixFormula:
    """The formula for the bias, ready to print.

    ``local`` has the predictor and then the common parameters. The other arguments are those of `Weights`, in the
    family of likelihoods.

    ``rows`` maps "w", "a", "d", "u" and "v" to their entries, by the indices of the common parameters. The last two
    also hold the symbols in ``shared``, which maps "h", "g" and "V" likewise.
    """

    def __init__(
        self,
        local: Sequence[sp.Symbol],
        known: Sequence[sp.Symbol],
        information: Mapping[tuple[int, int], sp.Expr],
        skews: Mapping[tuple[int, int, int], sp.Expr],
        over_first: Sequence[sp.Expr],
        conventions: Mapping[str, str],
        positives: Sequence[sp.Expr],
    ) -> None:
        self.eta, *self.common = local
        self.known, self.conventions, self._positives = tuple(known), dict(conventions), positives
        named = definitions([*information.values(), *skews.values()])
        self._letters = _free_letters([*(x.name for x in (*local, *known)), *(x.stem for x in named)])
        common = range(1, len(local))
        pairs = list(itertools.combinations_with_replacement(common, 2))
        self.is_orthogonal = not any(information[0, j] for j in common)
        h, g = self._symbol("h"), {(j,): self._symbol("g", j) for j in common if not self.is_orthogonal}
        spread = {pair: self._symbol("V", *pair) for pair in pairs}
        self.shared: dict[str, dict[Any, sp.Symbol]] = {"h": {(): h}, "g": g, "V": spread}

        def term(r: int) -> sp.Expr:
            total = h * over_first[r]
            for j, k in pairs:
                first, second = g.get((j,), 0), g.get((k,), 0)
                inner = skews[r, j, k] - first * skews[r, 0, k] - second * skews[r, 0, j]
                total += (1 + (j < k)) * spread[j, k] * (inner + first * second * skews[r, 0, 0])
            return total

        self.rows: dict[str, dict[Any, sp.Expr]] = {
            "w": {(): information[0, 0]},
            "a": {(j,): information[0, j] for j in common if not self.is_orthogonal},
            "d": {pair: information[pair] for pair in pairs},
            "u": {(): term(0)},
            "v": {(j,): term(j) for j in common},
        }

    def _symbol(self, stem: str, *indices: int) -> sp.Symbol:
        """Return the symbol of an entry. Where there is one common parameter, it needs no index."""
        row = [self._letters["i"]] * (stem != "V")
        parts = [self._letters.get(stem, stem), *row, *map(str, indices * (len(self.common) > 1))]
        return sp.Symbol("_".join(parts), real=True)

    @functools.cached_property
    def _sheet(self) -> tuple[Sheet, int]:
        """The sheet of definitions, and the number of them, at its start, that are the weights of a row."""
        own = {self._symbol(stem, *key): x for stem, entries in self.rows.items() for key, x in entries.items()}
        eta = sp.Symbol(f"{self.eta}_{self._letters['i']}", **self.eta.assumptions0)
        chance = self._symbol("pi")
        formulas = [x.xreplace({self.eta: eta}) for x in own.values()]
        positives = [x.xreplace({self.eta: eta}) for x in self._positives]
        taken = [*own, *map(sp.Symbol, self._letters.values()), eta, self.eta, chance, *self.common, *self.known]
        if short := _in_chance(formulas, eta, chance):
            formulas, positives = short, [*positives, chance, 1 - chance]
        notation = Notation(formulas, taken)
        values, entries = shown(notation, lambda: positives)
        half = sp.Dummy()  # SymPy would multiply a plain 2*(chance - 1/2) out again.
        values = [sp.S(x).xreplace({2 * chance - 1: 2 * half}).xreplace({half: chance - sp.S.Half}) for x in values]
        entries = [Entry(chance, 1 / (1 + sp.exp(-eta)))] * bool(short) + with_numbers(notation, values, entries, None)
        entries = [*itertools.starmap(Entry, zip(own, values, strict=True)), *entries]
        return Sheet(series=(), entries=tuple(entries), conventions=self.conventions, notation=notation), len(own)

    def _statements(self, look: Callable[[sp.Symbol], str], *, latex: bool) -> tuple[list[Any], list[Any]]:
        """The two sides of each formula for the bias, and of each definition that does not rest on the density."""
        X, W, A, V, beta, theta, i, _, _, u, _, a, _, _, _ = (look(sp.Symbol(x)) for x in self._letters.values())
        x, w, ui, h, ai, d, v, g = (look(sp.Symbol(self._symbol(stem).name)) for stem in _ROWWISE[1:])
        eta, common = look(sp.Symbol(f"{self.eta}_{self._letters['i']}")), ", ".join(map(look, self.common))
        word = self._sheet[0].notation.word("O")
        t, inverse, times, rest = (r"^{\top}", "^{-1}", r"\,", "(n^{-2})") if latex else ("'", "^-1", " ", "(n^-2)")
        bias, diag = (rf"\operatorname{{{name}}}" if latex else name for name in ("bias", "diag"))
        total, words = (rf"\sum_{{{i}}}", r"\text{{{}}}".format) if latex else (f"sum_{i}", str)
        is_several = len(self.common) > 1
        theta, A, tg = (theta, A, t) if is_several else (common, a, "")
        gram, tail = f"({X}{t}{times * latex}{W}{X}){inverse}", f" + {word}{rest}"
        pushed = u if self.is_orthogonal else f"({u} - {A}{times}{bias}({theta}))"
        heads = [(f"{bias}({beta})", f"{gram}{times}{X}{t}{pushed}{tail}")]
        notes = [
            (eta, f"{x}{t}{beta}{words(', with ')}{x}{t}{words(' row ')}{i}{words(' of ')}{X}"),
            (W, f"{diag}({w})"),
            (h, f"{w}{times}{x}{t}{gram}{times}{x}{words(', the leverage')}"),
        ]
        if self.common:
            summed, left = (v, d) if self.is_orthogonal else (f"({v} - {g}{times}{ui})", f"({d} - {ai}{times}{g}{tg})")
            heads.append((f"{bias}({theta})", f"{V}{times}{total} {summed}{tail}"))
            notes += [(theta, f"({common}){words(', which the indices 1, 2, ... follow')}")] * is_several
            if not self.is_orthogonal:
                notes += [(A, f"{words('the matrix with rows ')}{ai}{t}")] * is_several
                notes.append((g, f"{A}{t}{X}{gram}{times}{x}"))
            opening, closing = (r"\Bigl(", r"\Bigr)") if latex else ("(", ")")
            notes.append((V, f"{opening}{total} {left}{closing}{inverse}"))
        return heads, notes

    def lines(self) -> dict[str, list[str]]:
        """The formulas for the bias, the weights of a row, and the definitions."""
        (sheet, count), (heads, notes) = self._sheet, self._statements(str, latex=False)
        others = [line for entry in sheet.entries[count:] for line in (definition_text(entry), *values_text(entry))]
        return {
            "formulas": list(map(" = ".join, heads)),
            "weights": [f"{entry.label} = {text(entry.value)}" for entry in sheet.entries[:count]],
            "definitions": [*map(" = ".join, notes), *others],
        }

    def text(self) -> str:
        heads, weights, others = self.lines().values()
        lines = [*heads, "", *(f"  {x}" for x in weights), "", "where", *(f"  {x}" for x in others)]
        return "\n".join([*lines, "", f"with {settings_text(self.conventions)}"])

    def latex_lines(self) -> list[str]:
        sheet, count = self._sheet
        others = [self._symbol(stem) for stem in _ROWWISE[1:]]

        def arranged(rows: list[Any], look: Callable[[sp.Symbol], str]) -> list[Any]:
            heads, notes = self._statements(look, latex=True)
            return [*heads, *rows[:count], *notes, *rows[count:]]

        return entries_latex(sheet, arranged, [symbol.name for symbol in others])


def _free_letters(names: Sequence[str]) -> dict[str, str]:
    """Map each of our letters to itself, or to a spare one if a user's symbol or a named quantity has taken it."""
    greek = {"β": "beta", "θ": "theta"}
    users = {greek.get(stem := name.split("_")[0], stem) for name in names}
    taken, letters = users | {*_WHOLE, *_ROWWISE, *"nefcloEINOS"}, {}
    for wish in (*_WHOLE, *_ROWWISE):
        spare = string.ascii_uppercase[::-1] if wish.isupper() else "trqzmbjps" + string.ascii_lowercase
        spare_names = [*("alpha", "psi", "omega", "xi", "tau", "rho", "nu") * (len(wish) > 1), *spare]
        letters[wish] = next(x for x in spare_names if x not in taken) if wish in users else wish
        taken.add(letters[wish])
    return letters


def _in_chance(formulas: list[sp.Expr], eta: sp.Symbol, chance: sp.Symbol) -> list[sp.Expr] | None:
    """Rewrite the formulas in the probability 1/(1 + exp(-eta)), or return None if that does not shorten them."""
    if within(formulas, Named):
        return None
    odds = chance / (1 - chance)
    found = [
        x.replace(lambda e: isinstance(e, sp.exp) and (e.args[0] / eta).is_Integer, lambda e: odds ** (e.args[0] / eta))
        for x in formulas
    ]
    if sp.Tuple(*found).has(eta) or sum(map(sp.count_ops, found)) > 200:
        return None
    found = list(map(sp.factor, found))
    return found if sum(map(sp.count_ops, found)) + 3 < sum(map(sp.count_ops, formulas)) else None
