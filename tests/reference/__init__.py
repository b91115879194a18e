"""Values computed apart from the project.

``coefficients``: extrapolated quadrature and a numerical two-point expansion, good to 1e-6 (1/n) and 1e-4 (1/n²).
``exact``: Gauss quadrature, good to each row's tolerance.
``spread``: two million raw samples, as [value, standard error].
``quadratic``: the coefficient of 1/n by a boundary integral, with its standard error.
``wrong_model``: means to 1/n of other rules and populations, by the sandwich and the bias on atoms, good to 1e-6.
``resampling``: means of the bootstrap family, by a numerical two-point expansion, good to 1e-5 of the largest term.
``densities``: the bias of maximum likelihood estimates, by a numerical two-point expansion, good to 1e-6.
"""

import json
from pathlib import Path


def rows(name):
    return json.loads(Path(__file__).with_name(f"{name}.json").read_text())


def label(row):
    return "-".join(str(value) for value in (row["estimator"], *row.get("settings", {}).values(), *row["at"].values()))
