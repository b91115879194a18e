"""Error-rate estimators: their definitions, and their values on a batch of samples, simulated or observed.

``definitions`` says which formula an estimator averages, and ``averages`` takes that average over a sample's rows. A
*scheme* says which fitted rule scores each row: the whole sample's, the one that lacks the row, and so on. ``scheme``
has the base class, and ``splits`` and ``bootstrap`` have the schemes that resample. ``schemes`` is the table of them
all, so a new scheme is one entry there.
"""

from numeric.estimators.definitions import Average, Formula, Limit, Terms

__all__ = ["Average", "Formula", "Limit", "Terms"]
