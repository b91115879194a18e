"""Means, biases and spreads of estimators at a finite n, by simulation."""

from dataclasses import dataclass
from typing import Any

from asymptotics._algebra import symbols
from asymptotics._algebra.parser import exact_number
from asymptotics._catalogue import require_distinct_names, resolve, resolve_all
from asymptotics._derive.error_rate import describe
from asymptotics._derive.recipes import bind
from asymptotics._models.error_rates.estimator import ACTUAL, Estimator, Term
from asymptotics._models.statistic import Statistic
from asymptotics._verbs import witness
from asymptotics._verbs.derive import refuse_settings, require_used, settings_for, target_term
from asymptotics._verbs.experiments import experiment
from asymptotics._verbs.progress import reporter
from asymptotics._verbs.settings import choice, whole_number
from asymptotics._verbs.simulation import Contrasts, Simulation
from numeric.blas import one_blas_thread
from numeric.errors import InputError
from numeric.experiments import ErrorRates
from numeric.quadrature import limit
from numeric.results import Progress
from numeric.setting import Setting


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
    progress: Progress | bool = False,
    **values: Any,
) -> Simulation:
    """Simulate a list of error-rate estimators on the same training samples, or one estimator of your own.

    Parameters
    ----------
    rng
        A seed or a NumPy generator. The same seed gives the same numbers with any number of ``workers``, which is by
        default the number of cores.
    raw
        Draw and fit whole data sets, instead of the few scalars that have the same law.
    controls
        Use control variates, which lower the standard errors.
    on
        The points that formulas in the list are averaged over. Named estimators have their own.
    progress
        True shows a progress bar on a terminal. A function is called as ``progress(done, total)``.
    **values
        For error rates, ``p`` and ``delta`` (unless ``shift`` or ``means`` fixes them) and the settings of `mean`.
        Otherwise, the true value of each parameter.
    """
    given = list(estimators) if isinstance(estimators, list | tuple) else [estimators]
    if not given:
        raise InputError("There is nothing to simulate; name at least one estimator.")
    size, count = whole_number("n", n, 1), whole_number("replicates", replicates, 1)
    stream, seed = witness.generator(rng)
    threads = None if workers is None else whole_number("workers", workers, 1)
    with reporter(progress, "simulating") as report:
        how = {"replicates": count, "rng": stream, "workers": threads, "controls": controls, "progress": report}
        if not any(isinstance(item, Statistic) for item in given):
            return _error_rates(given, size, on, values, how | {"raw": raw}, {"replicates": count} | seed)
        if len(given) > 1:
            raise InputError(f"An estimator of your own is simulated alone; give one, not {len(given)}.")
        refuse_settings(given[0], {"on": on})
        return _own(given[0], size, values, how, {"replicates": count} | seed)


def _error_rates(
    given: list[Any], size: int, on: str | None, values: dict[str, Any], how: dict[str, Any], stated: dict[str, Any]
) -> Simulation:
    point = {symbols.p: values.pop("p", None), symbols.delta: values.pop("delta", None)}
    chosen = resolve_all(given, on)
    model, conventions = settings_for(chosen, values)
    found = [bind(estimator, model, conventions) for estimator in chosen]
    require_used(found, conventions)
    distinct = tuple(dict.fromkeys([ACTUAL, *found]))
    require_distinct_names(distinct)
    model.require("simulate", distinct)
    where = witness.setting(model, conventions, point)
    for estimator in distinct:
        if where.delta and estimator.formula.has(symbols.w) and not estimator.is_rate:
            limit(witness.average(estimator), where)  # refuses a formula with no mean, which replicates would hide
    rates = ErrorRates(tuple(map(witness.average, distinct)), where)
    run = rates.simulate(size, **how)
    stated = rates.located(size) | describe(model, conventions, found) | ({"on": on} if on else {}) | stated
    return Simulation(tuple(dict.fromkeys(e.name for e in found)), stated, run, _ErrorRates(distinct, where))


def _own(
    statistic: Statistic, size: int, values: dict[str, Any], how: dict[str, Any], stated: dict[str, Any]
) -> Simulation:
    names, values = [symbol.name for symbol in statistic.parameters], symbols.by_name(values)
    if set(values) != set(names):
        raise InputError(f"{statistic.name} needs a value for exactly these parameters: {', '.join(names) or 'none'}.")
    point = {symbol: exact_number(values[symbol.name], symbol.name) for symbol in statistic.parameters}
    trial = experiment(statistic, point)
    run = trial.simulate(size, **how)
    stated = {"n": size} | values | statistic.describe() | stated
    return Simulation((statistic.name,), stated, run, _TrueValue(statistic.name, trial.limit(statistic.name).value))


@dataclass(frozen=True)
class _ErrorRates(Contrasts):
    estimators: tuple[Estimator, ...]
    setting: Setting
    default_target = "actual"

    def name(self, estimator: Any) -> str:
        known, name = [found.name for found in self.estimators], resolve(estimator).name
        if name not in known:
            raise InputError(f"{name!r} was not simulated; this run has {', '.join(known)}.")
        return name

    def weights(self, name: str, target: str | None) -> tuple[dict[str, float], float]:
        found = next(estimator for estimator in self.estimators if estimator.name == name)
        weights: dict[str, float] = {}
        constant = 0.0
        for term in [Term(1, found), *([target_term(found, target)] if target else [])]:
            if term.at_limit:
                constant += term.weight * limit(witness.average(term.estimator), self.setting).value
            else:
                weights[term.estimator.name] = weights.get(term.estimator.name, 0) + term.weight
        return weights, constant


@dataclass(frozen=True)
class _TrueValue(Contrasts):
    label: str
    truth: float
    default_target = "the true value"

    def name(self, estimator: Any) -> str:
        if getattr(estimator, "name", estimator) != self.label:
            raise InputError(f"That estimator was not simulated; this run has {self.label}.")
        return self.label

    def weights(self, name: str, target: str | None) -> tuple[dict[str, float], float]:
        choice("target", target, (self.default_target,))
        return {self.label: 1.0}, -self.truth if target else 0.0
