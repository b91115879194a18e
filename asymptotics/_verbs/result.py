"""A number with its error and the conventions that gave it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from asymptotics._expansion.text import settings_text
from numeric.results import Estimate


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """A value found by quadrature or simulation, with its error. ``float(result)`` gives the value.

    Attributes
    ----------
    quantity, value
        The name of what was computed, such as ``bias(plugin)``, and its value.
    error, error_kind
        Quadrature's "estimate" of its own error, which errs on the large side, or a "standard error".
    method
        How the value was found.
    conventions
        The point and the settings at which it holds.
    left_out
        The share of training samples on which the estimator is not defined. The value is conditional on the rest.
    """

    quantity: str
    value: float
    error: float
    error_kind: str
    method: str
    left_out: float
    conventions: Mapping[str, Any]

    @classmethod
    def of(cls, quantity: str, estimate: Estimate, conventions: Mapping[str, Any]) -> "Result":
        return cls(quantity=quantity, conventions=dict(conventions), **asdict(estimate))

    def __float__(self) -> float:
        return float(self.value)

    @property
    def figure(self) -> str:
        """The value and its error as text. A value that was asked for to many digits is shown with them all."""
        if isinstance(self.value, float):
            return f"{self.value:.{7 if self.error_kind == 'standard error' else 13}g} ± {self.error:.2g}"
        import mpmath

        digits = self.conventions["digits"]
        rounding = abs(float(self.value)) * 5 * 10.0**-digits
        return f"{mpmath.nstr(self.value, digits)} ± {float(self.error) + rounding:.2g}"

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold. A value to many digits is given as text too."""
        data = asdict(self) | {"value": float(self.value), "error": float(self.error)}
        return data if isinstance(self.value, float) else data | {"digits": self.figure.split()[0]}

    def __repr__(self) -> str:
        lines = [f"{self.quantity} = {self.figure}  ({self.method}; error is its {self.error_kind})"]
        if self.left_out:
            lines.append(f"conditional on the estimator being defined, which leaves out a share {self.left_out:.3g}")
        return "\n".join([*lines, f"with {settings_text(self.conventions)}"])
