"""Planning a study: how many points, how to split them, and which rule to fit."""

from dataclasses import replace
from typing import Any

from asymptotics._algebra.parser import exact_number
from asymptotics._bridge.translation import generator
from asymptotics._problem.arguments import choice, whole_number
from asymptotics._verbs.planner import Plan, Planner
from asymptotics._verbs.progress import reporter
from asymptotics._verbs.request import optional_count
from numeric.blas import one_blas_thread
from numeric.errors import InputError, UnsupportedError
from numeric.results import Progress

GOALS = ("size", "split", "crossover")


@one_blas_thread()
def plan(
    *,
    excess: float | None = None,
    n: int | None = None,
    goal: str | None = None,
    replicates: int | None = None,
    rng: Any = None,
    workers: int | None = None,
    progress: Progress | bool = False,
    **settings: Any,
) -> Plan:
    """Answer one of three questions. A series may give the first guess, but never the answer.

    Parameters
    ----------
    excess
        Asks for the "size": the smallest n with whole class sizes at which the expected error is within this of the
        Bayes error.
    n
        Asks for the "split" of n points that gives the holdout estimate its least mean squared error, against the
        actual error of the rule fitted on all n.
    goal
        Needed only for "crossover", the n beyond which the quadratic rule beats the linear one. That is also the
        default where the covariances differ.
    replicates
        For each size that is simulated.
    **settings
        ``p`` and ``delta``, or other populations, and the settings of `mean`.

    Examples
    --------
    >>> plan(p=10, delta=2, excess=0.01).n
    234
    """
    implied = "size" if excess is not None else "split" if n is not None else "crossover"
    goal = choice("goal", goal or implied, GOALS)
    if goal != implied or (excess is not None and n is not None):
        raise InputError("Give excess for a sample size, n for a split, or neither for the crossover.")
    if any(settings.get(key) for key in ("population", "regime", "test")):
        raise UnsupportedError("A plan is for the overall error at a given p; drop population, regime and test.")
    stream, seed = generator(rng)
    count, threads = optional_count("replicates", replicates, 100), optional_count("workers", workers)
    with reporter(progress, "planning") as report:
        planner = Planner(settings, count, {"rng": stream, "workers": threads, "progress": report})
        if excess is not None:
            found = planner.size(float(exact_number(excess, "excess")))
        else:
            found = planner.crossover() if n is None else planner.split(whole_number("n", n, 1))
    return replace(found, conventions={**found.conventions, **(seed if found.method == "simulation" else {})})
