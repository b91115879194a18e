"""Means, biases and spreads of estimators at a finite n, by simulation."""

import inspect
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import whole_number
from asymptotics._bridge.translation import generator, posed_at
from asymptotics._problem.estimator import described
from asymptotics._problem.quantity import MOST_JOINT, target_of
from asymptotics._verbs.progress import reporter
from asymptotics._verbs.request import Request, name_of, optional_count, request
from asymptotics._verbs.simulation import Simulation
from numeric.blas import one_blas_thread
from numeric.errors import InputError
from numeric.precision import in_turn
from numeric.results import Progress


@one_blas_thread()
def simulate(
    estimators: Any,
    *,
    n: int,
    replicates: int = 100_000,
    rng: Any = None,
    workers: int | None = None,
    raw: bool = False,
    controls: bool = True,
    on: str | None = None,
    target: Any = None,
    cumulants: int = 2,
    progress: Progress | bool = False,
    **values: Any,
) -> Simulation:
    """Simulate an estimator, or a list of them on the same samples, to find their means, biases and spreads.

    Parameters
    ----------
    estimators
        Anything that `mean` takes, or a list of such estimators.
    n, replicates
        The size of each sample, and the number of samples.
    rng
        A seed or a NumPy generator. The same seed gives the same numbers with any number of ``workers``, which is by
        default the number of cores.
    raw
        Draw and fit whole data sets, instead of the few scalars that have the same law.
    controls
        Use control variates, which lower the standard errors.
    on
        The points that formulas in the list are averaged over. Named estimators have their own.
    target
        What the bias and the mse are taken against, as in `bias`. It is simulated too.
    cumulants
        The highest cumulant, up to 4, that can be read from the result.
    progress
        True shows a progress bar on a terminal. A function is called as ``progress(done, total)``.
    **values
        The true value of each parameter and constant. For error rates those are ``p`` and ``delta`` (unless ``shift``
        or ``means`` fixes them), beside the settings of `mean`.

    Examples
    --------
    >>> run = simulate(["plugin", "apparent"], n=40, p=2, delta=2, replicates=2000, rng=0)
    >>> run.names, round(run.mean("apparent").value, 2)
    (('plugin', 'apparent'), 0.15)
    """
    how: Any = {"workers": workers, "raw": raw, "controls": controls, "cumulants": cumulants, "progress": progress}
    return simulated(estimators, {"on": on, "target": target, **values}, n, replicates, rng, **how)


def simulated(
    estimators: Any,
    values: dict[str, Any],
    n: int,
    replicates: int,
    rng: Any,
    *,
    workers: int | None,
    raw: bool = False,
    controls: bool = True,
    cumulants: int = 2,
    progress: Progress | bool = False,
    means_only: bool = False,
) -> Simulation:
    """`simulate`. With ``means_only`` it may take a shorter route, and only means and biases may be read from it."""
    size, count = whole_number("n", n, 1), whole_number("replicates", replicates, 1)
    if (degree := max(whole_number("cumulants", cumulants, 1), 2)) > MOST_JOINT:
        raise InputError(f"cumulants must be at most {MOST_JOINT}, not {cumulants}.")
    stream, seed = generator(rng)
    how: Any = {"replicates": count, "rng": stream, "workers": optional_count("workers", workers), "degree": degree}
    asked = request(estimators, values, with_point=True, taken=KEYWORDS)
    functions, stated = _needed(asked)
    posed = posed_at(asked.problem, functions, asked.point, "simulate")
    experiment = posed.experiment.for_means() if means_only else posed.experiment
    with reporter(progress, "simulating") as report:
        run = experiment.simulate(size, raw=raw, controls=controls, progress=report, **how)
    located = asked.located(posed.experiment.located(size), values)
    conventions = located | stated | asked.points | {"replicates": count} | seed
    return Simulation(tuple(dict.fromkeys(e.name for e in asked.estimators)), conventions, run, asked, functions, posed)


KEYWORDS = frozenset(inspect.signature(simulate).parameters) - {"values", "n"}
"""The names that no parameter of a simulation can have."""


@in_turn()
def _needed(asked: Request) -> tuple[dict[sp.Expr, str], dict[str, str]]:
    """The functions to simulate, each with a name, and their conventions. The default target is always among them."""
    problem = asked.problem
    functions: dict[sp.Expr, str] = {}
    for given in dict.fromkeys([problem.targets[0], asked.target or problem.targets[0]]):
        for estimator in asked.estimators:
            if (other := target_of(problem, estimator, given).function) != 0:
                functions.setdefault(other, f"{name_of(given)}, the target of {estimator.name}")
    functions |= {
        function: estimator.name for estimator, function in zip(asked.estimators, asked.functions, strict=True)
    }
    problem.require_verb("simulate", tuple(functions))
    return functions, described(problem, asked.functions)
