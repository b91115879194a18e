"""Expectations under a user's density: closed where a general rule gives them, and named integrals otherwise.

- ``known`` is the way in, to ``means``, which tries the rules in turn, and confirms what they give by
  quadrature at the ``trials``.
- ``closed`` and ``scores`` serve exponential families. Each of the other ``rules`` is a ``kernel`` in some ``charts``:
  ``shapes``, ``reciprocal`` and ``geometric``. ``continued`` and ``differences`` put their results in a usable form.
- What is left is written in the integrals of ``basis``, in the ``standard`` chart.
- ``censored`` cuts that chart at the censoring time, and adds an atom for the rest.
- ``tails`` says whether a mean exists, and ``logs`` has the field that all of them compute in.
"""
