"""Error rates estimated on a user's own data.

``datasets``, ``columns`` and ``labels`` turn arrays and frames into `numeric.observed.Data`. ``estimate`` is the verb,
``estimates`` its table, and ``headline`` the choice of the row to quote.
"""
