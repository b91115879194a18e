"""Wide numbers: about 70 digits, an exponent that does not overflow, and a bound on the error so far.

This source is copied into emitted Python. ``wide.R`` and ``wide.c`` in ``support`` do the same in R and C.
"""

from __future__ import annotations

from typing import Any

import numpy as np


class Wide:
    """The number (digits +- error) 2^exponent. A comparison looks at the digits alone."""

    def __init__(self, digits: int, exponent: int, error: int) -> None:
        drop = max((abs(digits) | error).bit_length() - 256, 0)
        self.digits: int = digits >> drop
        self.exponent: int = exponent + drop
        self.error: int = -(-error >> drop) + (self.digits << drop != digits)

    def __add__(self, other: Wide | float) -> Wide:
        x, y = self, wide(other)
        if x.exponent < y.exponent:
            x, y = y, x
        if not (x.digits or x.error):
            return y
        if x.exponent - y.exponent > 600:
            y = Wide(0, x.exponent - 300, bool(y.digits or y.error))
        shift = x.exponent - y.exponent
        return Wide((x.digits << shift) + y.digits, y.exponent, (x.error << shift) + y.error)

    def __mul__(self, other: Wide | float) -> Wide:
        y = wide(other)
        error = abs(self.digits) * y.error + self.error * (abs(y.digits) + y.error)
        return Wide(self.digits * y.digits, self.exponent + y.exponent, error)

    def __truediv__(self, other: Wide | float) -> Wide:
        y = wide(other)
        if abs(y.digits) <= y.error:
            return wide_nan()
        error = -(-(y.error << 512) // (abs(y.digits) * (abs(y.digits) - y.error)))
        digits, rest = divmod(1 << 512, y.digits)
        return self * Wide(digits, -512 - y.exponent, error + bool(rest))

    def __neg__(self) -> Wide:
        return Wide(-self.digits, self.exponent, self.error)

    def __sub__(self, other: Wide | float) -> Wide:
        return self + -other

    def __rsub__(self, other: float) -> Wide:
        return -self + other

    def __rtruediv__(self, other: float) -> Wide:
        return wide(other) / self

    def __lt__(self, other: Wide | float) -> bool:
        return (self - other).digits < 0

    def __gt__(self, other: Wide | float) -> bool:
        return (self - other).digits > 0

    __radd__, __rmul__ = __add__, __mul__


def wide(x: Wide | float) -> Wide:
    if isinstance(x, Wide):
        return x
    digits, divisor = x.as_integer_ratio()
    return Wide(digits, 1 - divisor.bit_length(), 0)


def wide_nan() -> Wide:
    raise ArithmeticError


def wide_fuzz() -> Wide:
    """Some number between -1 and 1."""
    return Wide(0, 0, 1)


def wide_error(x: Wide) -> Wide:
    return Wide(x.error, x.exponent, 0)


def wide_rough_log(x: Wide) -> Wide:
    return wide(float(np.log(float(x.digits)) + x.exponent * np.log(2)))


def wide_double(x: Wide) -> float:
    return float(np.ldexp(float(x.digits), min(max(x.exponent, -9999), 9999)))


def wide_table(codes: Any, leaves: Any, number: Any = wide) -> Any:
    """The last of a list of sums of products. The leaves are numbered from 2, and each sum takes the next number.

    A code is the number of a factor, with a minus sign if that ends its term. 0 ends a sum, and 1 also inverts it.
    """
    known, total, term = [number(0), number(0), *leaves], number(0), None
    for code in codes:
        if code in (0, 1):
            known.append(1 / total if code else total)
            total = number(0)
            continue
        term = known[abs(code)] if term is None else term * known[abs(code)]
        if code < 0:
            total, term = total + term, None
    return number(known[-1])


def redo(careful: Any, value: Any, doubtful: Any, inputs: Any) -> Any:
    """The values, with those that are doubtful computed again by the careful function."""
    value, doubtful, *inputs = np.broadcast_arrays(value, doubtful, *inputs)
    value = value.copy()
    for i in np.flatnonzero(doubtful):
        try:
            value.flat[i] = careful(*(float(x.flat[i]) for x in inputs))
        except (ArithmeticError, ValueError):
            value.flat[i] = np.nan
    return value
