"""Estimators of a classifier's error rate.

Start at ``problem``, which is the `Problem`. Its random arguments are ``averages``: formulas averaged over the points
of a scheme. ``catalogue`` names the usual ones, and ``written`` prints a corrected one for users. ``support`` lists all
that is not derived, and ``domain`` the values at which a series holds. ``unseen`` and ``clip`` bound what a series and
quadrature leave out.

``settings`` leads from the user's keywords to a model and its ``conventions``, with ``populations`` and ``faults`` for
other classes than two normal ones with one covariance. ``components`` writes such classes as normal mixtures.

A ``model`` gives the cumulants of weighted sums of averages on training, new and left-out points. ``sums`` and
``splits`` get those of the other schemes from them. The models are in ``builtin``, and users add theirs through
``own_rule`` and ``classifier``. They take one of three routes:

- The normal rule goes to the delta method, in ``normal``, ``normal_cumulants`` and ``margin``.
- A ``rule`` that is known by its equations goes to the recursion of cumulants, in ``linear`` and ``points``.
  ``limit`` finds what its score tends to.
- The quadratic rule has the folder ``quadratic``.

The first two differentiate a formula near its limit in ``local``, and then average it over a normal margin
(``margin_law``). ``gaussian`` and ``kernels`` find the closed forms of such means, and ``integrals`` names the rest.
"""
