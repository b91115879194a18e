"""The public `MLE`: the family's fit, with the methods that read a user's data."""

from typing import Any

from asymptotics._data.fitted import Fitted
from asymptotics._families.likelihood import fits


class MLE(fits.MLE):
    __doc__ = fits.MLE.__doc__

    def estimate(
        self,
        sample: Any,
        *,
        design: Any = None,
        data: Any = None,
        intercept: bool = False,
        status: Any = None,
        method: str = "correction",
        drop_incomplete: bool = False,
        **known: Any,
    ) -> Fitted:
        """The MLE of each parameter on data, its corrected value and its standard error, as a `Fitted` table.

        Parameters
        ----------
        sample
            The observations, or the name of their column in ``data``. A frame stands for ``data``, with the
            observations in the column that has the variable's name.
        design
            The columns of a linear predictor: an array, a frame, or names in ``data``. Those of an array are called x0,
            x1, ... For a fit with ``covariates``, it may hold those. A factor is coded against its first level.
        data
            A pandas, Polars or Arrow frame, or a dictionary of columns.
        intercept
            Whether to put a column of ones, called "intercept", before the design.
        status
            For a censored fit, 1 where the event was seen and 0 where the row is censored at its own value.
        method
            "correction" subtracts the first-order bias from the MLE. "firth" solves the adjusted score, which removes
            the same bias and stays finite under separation.
        drop_incomplete
            Whether to leave out the rows in which a column that the fit uses is missing.
        **known
            Each known parameter, covariate or symbolic censoring time: a number, a vector, or a name in ``data``. A
            column of ``data`` that has the same name is used by default.

        Examples
        --------
        >>> rate = MLE("log(r) - r*x", support=(0, "oo"), positive="r").estimate([1, 2, 3, 4])["r"]
        >>> round(rate.mle, 9), round(rate.value, 9)
        (0.4, 0.3)
        """
        from asymptotics._data.corrected import corrected

        given = {"design": design, "data": data, "intercept": intercept, "status": status, "method": method}
        return corrected(self.fit, sample, **given, drop_incomplete=drop_incomplete, known=known)

    def matrix_bias(self) -> Any:
        """The `MatrixBias` that `bias` returns for a fit with a ``predictor``, and None for any other fit."""
        from asymptotics._data.matrix_bias import MatrixBias

        return None if self.fit.density.predictor is None else MatrixBias(self.fit)
