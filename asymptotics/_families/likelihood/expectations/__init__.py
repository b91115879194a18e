"""Means under a user's density: in closed form where a general rule gives one, and as named integrals otherwise.

Start at ``means``, which tries the rules in turn and confirms each closed form by quadrature at the ``trials``.
``known`` keeps one such object for each density. ``tails`` says whether a mean exists at all.

``closed`` and ``scores`` serve exponential families. The other ``rules`` first change the variable, to one of the
``charts`` that the density suggests, and then integrate term by term against a ``kernel``. They are ``shapes``, for
normal, gamma and beta kernels, ``reciprocal`` and ``geometric``. ``continued`` removes the false poles of their
results, and ``differences`` shortens them.

What is left is written in the few integrals of a ``basis``, in the ``standard`` chart. ``censored`` cuts that chart at
the censoring time, and adds an atom for the rest. ``logs`` has the field of expressions that all of them compute in.
"""
