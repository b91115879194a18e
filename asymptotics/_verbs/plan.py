"""Planning a study: how many points, how to split them, and which rule to fit."""

from dataclasses import replace
from typing import Any

from asymptotics._algebra.parser import exact_number, whole_number
from asymptotics._bridge.translation import generator
from asymptotics._problem.arguments import choice
from asymptotics._verbs.pilot import Pilot, over_interval
from asymptotics._verbs.planned import Plan
from asymptotics._verbs.planner import Planner
from asymptotics._verbs.progress import reporter
from asymptotics._verbs.request import optional_count
from numeric.blas import one_blas_thread
from numeric.errors import InputError, UnsupportedError
from numeric.results import Progress

GOALS = ("size", "split", "crossover")


@one_blas_thread()
def plan(
    pilot: Any = None,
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
    """Plan a study: how many points it needs, how to split them, or from what size the quadratic rule is the better.

    A series may give the first guess, but the answer always comes from quadrature or simulation.

    Parameters
    ----------
    pilot
        A result of `estimate`, or its ``to_dict()``. It gives ``p``, the prior, the model and the sampling, unless you
        do, and ``delta`` is its corrected distance. `Plan.alternatives` then has the plans over that one's interval.
    excess
        Asks for the "size": the smallest n at which the expected error is within this of the Bayes error. Class sizes
        are rounded to whole numbers.
    n
        Asks for the "split" of n points that gives the holdout estimate its least mean squared error, against the
        actual error of the rule fitted on all n.
    goal
        Needed only for "crossover", the n beyond which the quadratic rule beats the linear one. That is also the
        default where the covariances differ.
    replicates
        The number of samples at each size that is simulated.
    rng, workers, progress
        As in `simulate`.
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
    settings = {key: value for key, value in settings.items() if value is not None}
    interval = None
    if pilot is not None:
        if goal == "crossover":
            raise InputError(
                "With a pilot, give excess for a sample size or n for a split. The crossover depends on how the "
                "covariances differ, so it takes means and covariances in place of a pilot."
            )
        pilot = Pilot.of(pilot)
        settings, interval = pilot.keywords(settings), None if "delta" in settings else pilot.interval
    allowed = None if excess is None else float(exact_number(excess, "excess"))
    stream, seed = generator(rng)
    count, threads = optional_count("replicates", replicates, 100), optional_count("workers", workers)

    def answer(planner: Planner) -> Plan:
        if allowed is not None:
            found = planner.size(allowed)
        else:
            found = planner.crossover() if n is None else planner.split(whole_number("n", n, 1))
        return replace(found, conventions={**found.conventions, **(seed if found.method == "simulation" else {})})

    with reporter(progress, "planning") as report:
        how = {"rng": stream, "workers": threads, "progress": report}
        found = answer(Planner(settings, count, how))
        if interval is None:
            return found
        return over_interval(found, interval, lambda x: Planner(settings | {"delta": x}, count, how), answer, allowed)
