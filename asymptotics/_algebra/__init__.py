"""Exact algebra. Nothing here knows an estimator, and no result is computed in floating point.

A formula comes in, is worked on as a ratio of polynomials, and goes out as a short SymPy expression.

- Reading. ``parser`` is the only way in for typed text. ``vocabulary`` lists the functions that may be typed, ``cases``
  reads a ``Piecewise``, and ``spelling`` suggests a name for a mistyped one. ``symbols`` has n, p and the other
  standard symbols, and ``tagged`` has symbols that carry their meaning, such as a user's constants.
- Functions. ``special`` defines Φ, φ and the like, with their spelling in each output language. ``named`` adds
  abbreviations and integrals, ``root`` the roots of equations in means, and ``design`` means over the rows of a design.
  ``held`` and ``stirling`` deal with gamma functions of large and of growing arguments.
- Properties of a formula. ``piecewise`` finds its steps and kinks, and ``growth`` decides whether it has moments.
- Arithmetic. ``field`` has rational functions of SymPy atoms, built on FLINT's ``polynomials``. ``series`` has
  truncated series, ``moments`` the moments of the variables in them, and ``coefficients`` the sums and products of
  finished series. ``graph`` records arithmetic that is too large to multiply out.
- Writing. ``shortest`` chooses the form of a result: ``tidy`` writes a short one, ``arranged`` one of some hundreds of
  terms, and ``untidy`` the parts of one that is too long to read.
"""
