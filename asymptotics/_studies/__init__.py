"""Series beside quadrature and simulation over a grid, for any estimators. It adds no mathematics to the verbs.

``study`` is the verb. ``plan`` reads what the user wrote (with ``entries``) into `Arm`s (``arms``), each one estimator
under one choice of settings, and a grid of points. ``cells`` cuts those into pieces of work, each of which gives `Row`s
(``table``). ``executors`` runs them, with ``remote``, ``on_worker`` and ``build`` for workers that are not ours, and
``folder`` keeps them. ``formats``, ``latex`` and ``report`` write the rows out.
"""
