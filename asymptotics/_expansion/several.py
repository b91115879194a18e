"""Expansions that belong together, such as the biases of all the parameters of a fit."""

from collections.abc import Iterator, Mapping
from typing import Any

from asymptotics._codegen.identifiers import identifier
from asymptotics._expansion.emit import as_json, known_language
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.printed import Printed
from asymptotics._expansion.truncation import SeriesValue
from numeric.errors import InputError, SeriesRangeError
from numeric.precision import methods_in_turn


@methods_in_turn
class Expansions(Mapping[str, Expansion]):
    """An `Expansion` for each name. They print together, over one list of definitions.

    Examples
    --------
    >>> from asymptotics import MLE, bias
    >>> both = bias(MLE("-(x - m)^2/(2*v) - log(2*pi*v)/2", positive="v"))
    >>> both["m"].terms, both["v"].terms
    ((0, 0, 0), (0, -v, 0))
    """

    def __init__(self, each: Mapping[str, Expansion]) -> None:
        self._each = dict(each)

    def __getitem__(self, name: Any) -> Expansion:
        if str(name) not in self._each:
            raise _NoSuchName(f"There is no series for {name!r}; choose from {', '.join(self)}.")
        return self._each[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._each)

    def __len__(self) -> int:
        return len(self._each)

    @property
    def parameters(self) -> tuple[Any, ...]:
        """The symbols, other than n, that need a value."""
        return tuple(dict.fromkeys(symbol for each in self.values() for symbol in each.parameters))

    def subs(self, *args: Any, **keywords: Any) -> "Expansions":
        """`Expansion.subs` for each."""
        return Expansions({name: each.subs(*args, **keywords) for name, each in self.items()})

    def coefficients(self, **values: Any) -> dict[str, list[float]]:
        """`Expansion.coefficients` of each."""
        return {name: each.coefficients(**values) for name, each in self.items()}

    def evaluate(self, *, n: Any, **values: Any) -> dict[str, SeriesValue]:
        """`Expansion.evaluate` of each."""
        found = {}
        for name, each in self.items():
            try:
                found[name] = each.evaluate(n=n, **values)
            except SeriesRangeError as error:
                others = " Each of the others can be evaluated alone." * (len(self) > 1)
                raise SeriesRangeError(f"{each.title}: {error}{others}") from None
        return found

    def printed(self, *, digits: int | None = None, class_sizes: bool = False) -> Printed:
        """`Expansion.printed` for all of them."""
        return Printed(list(self.values()), digits=digits, class_sizes=class_sizes)

    def latex(self) -> str:
        """Each one's `Expansion.latex`, stacked in a ``gathered`` block."""
        return self.printed().latex()

    def code(self, language: str, *, name: str = "f") -> str:
        """One file with a function for each, as in `Expansion.code`. That for k is called ``f_k``."""
        if (language := known_language(language)) in ("latex", "json"):
            return self.latex() + "\n" if language == "latex" else as_json(self.to_dict())
        return "\n".join(
            each.code(language, name=identifier(f"{name}_{key}", str.isascii)) for key, each in self.items()
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return {"expansions": {name: each.to_dict() for name, each in self.items()}}

    def __str__(self) -> str:
        return str(self.printed())

    def __repr__(self) -> str:
        return repr(self.printed())

    def _repr_latex_(self) -> str:
        return self.printed()._repr_latex_()


class _NoSuchName(InputError, KeyError):
    __str__ = InputError.__str__
