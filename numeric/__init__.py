"""The numeric layer: quadrature, simulation and verdicts on plain numbers and callables.

Nothing here imports SymPy or ``asymptotics``, so a slip in a derivation cannot reach its check. Users come to this
layer through the verbs of ``asymptotics``.

Start at ``experiment``, which says what can be asked of estimators on one sample, and ``quantity``, which is the
question. ``experiments`` holds the kinds of experiment. ``simulation`` and ``quadrature`` give values at one sample
size, and ``recovery`` turns values at several sizes (a *ladder*) into coefficients and verdicts. ``contamination``
finds the coefficients of any fit directly, with no ladder.

For error rates, ``setting`` describes the two classes, ``fitters`` fits the rules and ``estimators`` averages their
errors. ``observed`` applies those to a user's data, and ``likelihood`` fits a user's density to data. ``search`` finds
the sample sizes that ``plan`` reports. ``results`` and ``errors`` hold what both layers return and raise, and the other
files are small shared tools.
"""
