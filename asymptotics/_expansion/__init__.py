"""`Expansion`, the result of every derivation: its arithmetic, its value at a point, and its printed forms.

- Results. ``expansion`` has the class, and ``several`` a group of them. ``formulas`` is the base of results that are no
  series in 1/n, such as the Edgeworth series in ``law``. ``matrix`` is the bias of a regression in matrix notation.
  ``table`` is the base of every result that is a table.
- Values. ``subject`` says what a series is the expansion of, and ``composed`` does so for a sum of series.
  ``truncation`` estimates the error of stopping, and ``reach`` the error that a kink nearby may add.
- Printing. ``printed`` turns a series into a ``sheet``. ``notation`` names its integrals and abbreviations,
  ``class_sizes`` can rewrite it in n1 and n2, and ``shown`` arranges each formula, with ``signs`` and ``decimals``.
  ``text`` and ``latex`` then set the sheet, with each sum in the order of ``terms``. LaTeX also needs ``lettering`` for
  names, ``typeset`` for titles and ``breaking`` for long lines.
- Code. ``emit`` writes a formula as a source file, and ``matrix_code`` does so for a matrix formula.
"""
