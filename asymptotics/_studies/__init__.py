"""Series beside quadrature and simulation over a grid, for any estimators. It adds no mathematics to the verbs.

``study`` is the verb, and it goes through these stages.

- Planning. ``plan`` reads what the user wrote, with ``entries`` and ``populations``, into a grid of points and
  ``arms``. An arm is one estimator under one choice of settings.
- Computing. ``cells`` cuts the plan into pieces of work, each of which gives rows of the ``table``. ``executors`` runs
  them, and ``folder`` keeps them so that a study can resume. ``remote``, ``on_worker`` and ``build`` make sure that
  workers which we did not start have our code.
- Writing. ``formats`` writes CSV and Parquet. ``latex`` writes the tables for a paper, with ``latex_text`` and
  ``latex_math`` for their words and formulas. ``report`` writes the HTML page, with ``report_math`` for its formulas
  and ``report_trust`` for where each order can be trusted.
"""
