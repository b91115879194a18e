"""The command line. ``main`` gathers the verbs, and turns a refusal into an exit status.

The verbs are in ``derive``, ``numbers``, ``planning``, ``estimate``, ``study`` and ``listing``. They share ``options``
(with one for each entry of ``_settings``), ``own`` (what an ESTIMATOR means), ``quantities`` and ``output``. ``files``
opens data, which ``parquet`` reads, or ``lines``, ``layout`` and ``delimited`` in turn. Nothing heavy is imported until
a verb runs, so that --help is quick.
"""
