"""Error rates and likelihoods on a user's own data.

``datasets``, ``columns`` and ``labels`` turn arrays and frames into `numeric.observed.Data`. ``estimate`` is the verb,
``estimates`` its table, and ``headline`` the choice of the row to quote.

``mle`` gives the public `MLE` its methods for data. ``observations`` reads those, ``corrected`` fits them, and
``fitted`` is the table. ``matrix_bias`` is the formula for any design, and ``matrix_check`` its check on one.
"""
