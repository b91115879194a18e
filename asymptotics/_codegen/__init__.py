"""From a formula to numbers, and to code in Python, R and C.

- Lowering: ``program`` turns expressions into straight-line steps, in the forms that ``stability`` chooses.
- Rounding: ``rounding`` adds the steps that say how large the error in doubles may be, with the bound of ``sizes``.
  ``careful`` writes the formula again for doubtful points, in the numbers of ``wide`` and ``wide_functions``.
- Evaluation: ``compiled`` runs a program in doubles or in mpmath, and ``guarded`` is right to six digits.
  ``pointwise`` gives any number of digits at one point. Integrals and sums are in ``runtime`` and ``precise``.
- ``poles`` finds the places where a formula reads 0/0 and stands for its limit.
- Writing: ``source`` spells expressions, and ``python_source`` steps. ``python``, ``r`` and ``c`` write whole files on
  the base of ``emitter``, with the names that ``identifiers`` allows. R and C take their routines from ``support``, and
  their wide functions from ``translation``.
"""
