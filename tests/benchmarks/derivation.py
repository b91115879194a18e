"""Derivation and quadrature: ``python -m tests.benchmarks.derivation``. Every time is that of a new process."""

import numpy as np

import asymptotics as asy
from tests.benchmarks.baselines import sympy_plugin
from tests.benchmarks.timing import duration, first_times, print_cells, print_columns, print_header, print_row

WORK = [
    ("exact", "actual", {"n": 40, "p": 4, "delta": 2}),
    ("mean", "actual", {"order": 8}),
    ("mse", "ubar", {}),
    ("mse", "leave_one_out", {"model": "logistic"}),
    ("bias", "bootstrap", {"prior": 0.35}),
    ("bias", "b632", {"model": "mixture"}),
    ("bias", "posterior", {"model": "probit", "prior": 0.35}),
    ("mse", "posterior", {"model": "probit", "prior": 0.35}),
    ("bias", "posterior", {"mislabelled": "a"}),
    ("bias", "ubar", {"contamination": (0.1, 9)}),
    ("bias", "posterior", {"model": "logistic", "variances": 3, "prior": 0.35}),
    ("bias", "posterior", {"model": "logistic", "mislabelled": 0.1, "prior": 0.35}),
    ("bias", "bootstrap", {"model": "logistic", "contamination": (0.1, 9), "prior": 0.35}),
]


def derived(verb, name, settings):
    yield
    getattr(asy, verb)(name, **settings)
    yield


def by_sympy():
    import sympy  # noqa: F401

    yield
    sympy_plugin(3)
    yield


def on_a_grid(model):
    yield
    bias = asy.bias("posterior", model=model, prior="prior")
    yield
    bias.lambdify()(n=500, p=3, delta=np.linspace(1, 4, 1000), prior=np.linspace(0.2, 0.8, 1000))
    yield


def main():
    print_header()
    (ours,), (series,) = first_times(derived, "mean", "plugin", {"order": 3}), first_times(by_sympy)
    print_row("derive the mean of `plugin` to order 3, beside SymPy's `series`", ours, series, 100)
    print_columns("work", "settings", "time")
    for verb, name, settings in WORK:
        stated = ", ".join(f"{key}={value}" for key, value in settings.items()) or "default"
        print_cells(f"`{verb}` of `{name}`", stated, duration(*first_times(derived, verb, name, settings)))
    print_columns("second-order bias of `posterior`, symbolic prior", "derive", "then 1,000 points")
    for model in ("logistic", "mixture"):
        print_cells(model, *map(duration, first_times(on_a_grid, model)))


if __name__ == "__main__":
    main()
