"""Estimators of a classifier's error rate.

``averages`` defines the random arguments, formulas averaged over the points of a scheme, and ``catalogue`` names some.
``problem`` is the `Problem`, and ``support`` says all that it does not do. ``settings``, ``conventions`` and
``populations`` lead from keywords to a model and its conventions.

A `Model` (``model``, ``builtin``) gives cumulants of weighted sums of averages on training, new and left-out points.
The normal rule does so by the delta method (``normal``, ``normal_cumulants``, ``margin``), a rule that is known by its
equations by the second engine (``rule``, ``linear``, ``points``), and the quadratic rule in ``quadratic``. ``gaussian``
and ``kernels`` take the means over a normal margin. ``sums`` and ``splits`` add the other schemes. ``unseen`` and
``clip`` bound what a series and quadrature leave out.
"""
