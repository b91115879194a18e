"""Drawing replicates and keeping their moments.

``sampler`` says what a source of replicates supplies, ``blocks`` runs one, and ``run`` reads means and cumulants from
the ``moments`` that are kept. Those and ``controls`` know no model. The other files serve every classification rule,
and the folders ``normal``, ``linear`` and ``quadratic`` each hold a ``sampler``; the last two need Numba.
Every linear rule, the normal one included, is fitted to whole data sets by ``raw``.
`numeric.experiments` chooses among them.
"""

from numeric.simulation.run import Run

__all__ = ["Run"]
