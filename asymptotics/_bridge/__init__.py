"""The only translation from a problem to the numeric layer. It passes on floats and callables, and no derivation.

``translation`` has what the verbs call. It hands the problem to its family's file, which returns a `Posed` (``posed``):
an `Experiment`, and how each estimator is read from it.

- ``classification`` poses error rates. ``formulas`` compiles what they average, and ``rules`` a linear rule's
  equations.
- ``likelihood`` poses fitted parameters, with the law of one observation from ``observations``. ``ratios`` poses
  likelihood ratios as one larger fit.
- ``means`` poses functions of sample means and of named variables.

``rows`` stands apart. It compiles a likelihood for fitting to a user's own data.
"""
