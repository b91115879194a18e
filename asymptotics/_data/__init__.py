"""Error rates and likelihoods on a user's own data.

``datasets`` turns arrays and frames into `numeric.observed.Data`. It takes their ``columns``, reads the ``labels`` and
the ``levels`` of factors, makes numbers by ``coding`` and sets ``identifiers`` aside. ``faults`` words its refusals.
``as_given`` does less for a scikit-learn classifier, which codes the columns itself.

``estimate`` is the verb for error rates, ``estimates`` its table, ``estimated`` a row of that, and ``headline`` the
choice of the row to quote. ``theory`` has what the model says of their errors, and ``readable`` words them. ``rule`` is
the fitted rule, and ``new_rows`` reads the rows that it is later applied to.

``mle`` gives the public `MLE` its methods for data. ``observations`` reads the data, ``corrected`` fits them, and
``fitted`` is the table of results. ``matrix_bias`` is the formula of the bias for any design, and ``matrix_check`` its
check on one.
"""
