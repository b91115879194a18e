"""The public functions. Each is written once, against a `Problem`, and asks no estimator which family it is of.

``derive`` (with ``holdout``), ``define`` and ``listing`` are symbolic. ``exact``, ``simulate`` (with ``simulation``),
``check``, ``rank`` and ``plan`` (with ``planner``, ``pilot`` and ``planned``) reach the numeric layer through
``_bridge``. ``request`` reads what they are given, estimators of any family included, and ``described`` reads
estimators from text and plain data.
``result``, ``progress``, ``plots`` and ``remainders`` show what they find.
"""
