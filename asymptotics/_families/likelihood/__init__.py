"""Maximum likelihood and other estimating equations, on a sample from a user's density.

``fits`` reads what users type into a `Fit` (``density``), which ``regularity`` tests; ``exceptions`` rewrites a mass
function that treats some values apart. ``problem`` is the `Problem`.

``series`` poses it to the second engine through ``sample``, whose moments come from ``expectations``. ``escapes`` says
what is known of the tails of the estimates.
"""
