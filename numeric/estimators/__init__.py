"""Error-rate estimators: their definitions, and their values on a batch of samples, simulated or observed.

``definitions`` says what is averaged, and ``averages`` is the one way to average it over a sample's rows. A ``scheme``
says which rules score those rows, in weights for a `numeric.fitters.Fitter`. ``splits`` and ``bootstrap`` are the two
kinds that resample. ``schemes`` is the table of them all, so a new one is an entry there.
"""

from numeric.estimators.definitions import Average, Formula, Limit, Terms

__all__ = ["Average", "Formula", "Limit", "Terms"]
