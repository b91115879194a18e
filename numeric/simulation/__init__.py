"""Drawing replicates and keeping their moments.

``sampler`` says what a source of replicates supplies, ``blocks`` runs one, and ``run`` reads means and cumulants from
the ``moments`` that are kept. Those files and ``controls`` know no model.

The other files serve every classification rule. ``raw`` draws whole data sets and fits a linear rule to each, and
``margins``, ``averages`` and ``additional`` average a formula over new points. The folders ``normal``, ``linear`` and
``quadratic`` each hold the ``sampler`` of those rules, and `numeric.experiments` chooses among them. The last two need
Numba, and draw their data with ``normals``.
"""

from numeric.simulation.run import Run

__all__ = ["Run"]
