"""Error rates and likelihoods on a user's own data.

``datasets`` turns arrays and frames into `numeric.observed.Data`. It gets them from ``columns``, reads ``labels`` and
factors as ``levels``, makes numbers by ``coding``, sets ``identifiers`` aside, and refuses by ``faults``.

``estimate`` is the verb, ``estimates`` its table, ``estimated`` a row, and ``headline`` the choice of the row to quote.
``readable`` words them, and ``theory`` has what the model says of their errors.

``mle`` gives the public `MLE` its methods for data. ``observations`` reads those, ``corrected`` fits them, and
``fitted`` is the table. ``matrix_bias`` is the formula for any design, and ``matrix_check`` its check on one.
"""
