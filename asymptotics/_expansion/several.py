"""Expansions that belong together, such as the biases of all the parameters of a fit."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from asymptotics._algebra.symbols import canonical
from asymptotics._codegen.identifiers import identifier
from asymptotics._expansion.emit import document, known_language
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.printed import Printed
from asymptotics._expansion.truncation import SeriesValue
from numeric.errors import InputError, SeriesRangeError
from numeric.precision import methods_in_turn

_Result = TypeVar("_Result")


class _NoSuchName(InputError, KeyError):
    __str__ = InputError.__str__


class ByName(Mapping[str, _Result]):
    """One result for each series. A name is found as a symbol too, and in any spelling that a formula accepts."""

    def __init__(self, each: Mapping[str, _Result]) -> None:
        self._each = dict(each)

    def __getitem__(self, name: Any) -> _Result:
        for key in (str(name), canonical(name)):
            if key in self._each:
                return self._each[key]
        raise _NoSuchName(f"There is no series for {name!r}; choose from {', '.join(self)}.")

    def __iter__(self) -> Iterator[str]:
        return iter(self._each)

    def __len__(self) -> int:
        return len(self._each)


@methods_in_turn
class Expansions(ByName[Expansion]):
    """A mapping from names to expansions, such as the bias of each parameter of a fit.

    They print together, over one list of definitions.

    Examples
    --------
    >>> from asymptotics import MLE, bias
    >>> both = bias(MLE("-(x - m)^2/(2*v) - log(2*pi*v)/2", positive="v"))
    >>> both["m"].terms, both["v"].terms
    ((0, 0, 0), (0, -v, 0))
    """

    @property
    def parameters(self) -> tuple[Any, ...]:
        """The symbols, other than n, that need a value."""
        return tuple(dict.fromkeys(symbol for each in self.values() for symbol in each.parameters))

    def subs(self, *args: Any, **keywords: Any) -> "Expansions":
        """Put numbers or expressions for parameters in every series, as `Expansion.subs` does in one."""
        return Expansions({name: each.subs(*args, **keywords) for name, each in self.items()})

    def coefficients(self, **values: Any) -> dict[str, list[float]]:
        """Return each series' coefficients at a point as floats, by name. See `Expansion.coefficients`."""
        return {name: each.coefficients(**values) for name, each in self.items()}

    def evaluate(self, *, n: Any, **values: Any) -> dict[str, SeriesValue]:
        """Return each series' value at a point with its error, by name. See `Expansion.evaluate`."""
        found = {}
        for name, each in self.items():
            try:
                found[name] = each.evaluate(n=n, **values)
            except SeriesRangeError as error:
                others = " Each of the others can be evaluated alone." * (len(self) > 1)
                raise SeriesRangeError(f"{each.title}: {error}{others}") from None
        return found

    def printed(self, *, digits: int | None = None, class_sizes: bool = False) -> Printed:
        """Return all the series in another printed form. The options are those of `Expansion.printed`."""
        return Printed(list(self.values()), digits=digits, class_sizes=class_sizes)

    def latex(self) -> str:
        """Return the LaTeX of all the series, stacked in a ``gathered`` block for use in math mode."""
        return self.printed().latex()

    def code(self, language: str, *, name: str = "f") -> str:
        """Return one source file with a function for each series, as in `Expansion.code`.

        With the default ``name``, the function for a parameter k is called ``f_k``.
        """
        if written := document(self, language := known_language(language)):
            return written
        return "\n".join(
            each.code(language, name=identifier(f"{name}_{key}", str.isascii)) for key, each in self.items()
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        return {"expansions": {name: each.to_dict() for name, each in self.items()}}

    def __str__(self) -> str:
        return str(self.printed())

    def __repr__(self) -> str:
        return repr(self.printed())

    def _repr_latex_(self) -> str:
        return self.printed()._repr_latex_()
