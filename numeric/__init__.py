"""The independent witness: quadrature, simulation and verdicts on plain numbers and callables.

Nothing here imports SymPy or ``asymptotics``. Users reach this layer through the verbs of ``asymptotics``.

Start at ``experiment``, which says what can be asked of estimators on one sample, and ``quantity``, which is the
question. ``experiments`` holds the kinds, ``simulation`` and ``quadrature`` give values at one sample size, and
``recovery`` turns a ladder of those into coefficients and verdicts. ``contamination`` finds the coefficients of any
fit directly.
"""
