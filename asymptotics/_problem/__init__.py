"""The one description that every verb works from.

A `Problem` (``problem``) is a sample and what is fitted to it. It offers random *arguments*, such as fitted parameters,
sample means and averages over points, and derives the joint cumulants of smooth functions of them. An `Estimator`
(``estimator``, ``debiased``) is such a function. A `Quantity` (``quantity``) is a mean, a bias, a covariance or another
joint cumulant of estimators, and is what an `Expansion` expands. ``arguments`` validates what users pass.

Nothing here knows a family. Those in ``_families`` each subclass `Problem`, and build it from what a user types.
"""
