"""The only translation from a problem to the numeric layer: floats and callables, with nothing of a derivation in them.

``translation`` has what the verbs call. Each family has a file that builds its `Experiment`; ``formulas`` compiles
those of error rates, and ``rules`` the equations of a linear rule.
"""
