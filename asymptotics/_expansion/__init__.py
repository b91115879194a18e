"""`Expansion`, the result of every derivation: its arithmetic, its value at a point, and its printed forms.

``expansion`` has the class. ``subject`` and ``composed`` say what a series is of, and ``truncation`` and ``reach`` how
far off it may be. ``printed`` makes a ``sheet`` of it: ``notation`` names its parts, and ``class_sizes`` and
``shown`` rearrange them, by ``signs`` and ``decimals``. ``text`` and ``latex`` set the sheet, the latter with
``lettering`` for names, ``typeset`` for titles and ``breaking`` for long lines. ``emit`` writes a file.
"""
