"""`Expansion`, the result of every derivation: its arithmetic, its value at a point, and its printed forms.

``expansion`` has the class. ``subject`` and ``composed`` say what a series is of, and ``truncation`` and ``reach`` how
far off it may be. ``notation`` and ``lettering`` name its parts for ``text`` and ``latex``, and ``emit`` writes a file.
"""
