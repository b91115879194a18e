"""The public functions. Each is written once, against a `Problem`, and asks no estimator which family it is of.

- Input. ``request`` reads a verb's arguments into a problem and its estimators. ``define`` has the verbs that make
  estimators, ``described`` makes them from text and plain data, and ``listing`` lists the named ones.
- Formulas. ``derive`` expands means, biases and other cumulants, ``edgeworth`` a law, and ``holdout`` the parts of the
  holdout's variance.
- Numbers, by way of ``_bridge``. ``exact`` returns a ``result``, ``simulate`` a ``simulation``, and ``rank`` a ranking.
- Checks. ``check`` tests a series and returns what is in ``checked``, and ``check_law`` does both for a law.
  ``remainders`` finds how fast a series' error falls, and ``plots`` draws that.
- Plans. ``plan`` runs the searches of ``planner``, from a ``pilot`` if there is one, and returns what is in
  ``planned``.

``progress`` shows a bar during long work.
"""
