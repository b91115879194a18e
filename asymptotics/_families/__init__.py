"""The three kinds of `Problem`, each with the reading of what users type for it.

``classification`` has error rates of a fitted rule, ``likelihood`` functions of the root of estimating equations, and
``means`` functions of sample means or of named variables. A family poses its problem to an engine, and holds no verb.
"""
