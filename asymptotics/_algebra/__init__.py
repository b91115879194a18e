"""Exact algebra, which knows no estimator and computes nothing in floating point.

- ``field`` has rational functions of SymPy atoms, on the FLINT ``polynomials``; ``series`` and ``moments`` have
  truncated series and cumulants. ``graph`` records arithmetic that is too large to multiply out.
- ``tidy``, ``arranged`` and ``shortest`` turn the results back into short formulas, and ``untidy`` into long ones.
- ``special`` and ``named`` have the functions that a formula may hold: those of libraries, and abbreviations and
  integrals; ``design`` adds means over rows. ``piecewise`` finds its steps and kinks, and ``growth`` whether it has
  moments.
- ``parser`` is the only way in for typed text, and ``symbols`` has the symbols that it shares with the results.
"""
