"""From a formula to numbers, and to code in Python, R and C.

- Lowering. ``lowering`` turns expressions into the straight-line steps of a ``program``, in the forms that
  ``stability`` chooses. ``poles`` finds the places where a formula reads 0/0 and stands for its limit.
- Rounding. ``rounding`` adds the steps that say how large the error in doubles may be, with the bound of ``sizes``.
  ``careful`` writes the formula again for doubtful points, in the numbers of ``wide`` and ``wide_functions``.
- Evaluation. ``compiled`` runs a program in doubles or in mpmath, with ``size_factors`` for gamma functions of n.
  ``guarded`` is right to six digits on arrays, and ``pointwise`` to any number of digits at one point. Integrals and
  sums are taken by ``runtime`` in doubles, and by ``precise`` in mpmath.
- Writing. ``source`` spells expressions, and ``python_source`` steps. ``python``, ``r`` and ``c`` write whole files on
  the base of ``emitter``, with the names that ``identifiers`` allows. R and C take their routines from ``support``, and
  their wide functions from ``translation``.
"""
