"""A study's plan: read, checked and put in one form before any work is done."""

import hashlib
import math
import os
import tomllib
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import partial
from inspect import signature
from itertools import product
from pathlib import Path
from typing import Any

from asymptotics._algebra.named import fingerprint
from asymptotics._algebra.symbols import by_name
from asymptotics._problem.estimator import Estimator, Several, inherited, require_distinct_names
from asymptotics._settings import SETTINGS
from asymptotics._studies import entries, populations
from asymptotics._studies.arms import Arm, arm
from asymptotics._studies.entries import MAX_POINTS, each, naming, table, whole
from asymptotics._verbs.derive import QUANTITIES
from asymptotics._verbs.described import DEFINING, Reader
from asymptotics._verbs.exact import exact
from asymptotics._verbs.request import has_own_points, resolve_all
from asymptotics._verbs.simulate import KEYWORDS
from numeric.errors import InputError
from numeric.precision import in_turn
from numeric.simulation.blocks import MAX_REPLICATES, MIN_REPLICATES

MAX_ORDER = 10
_KEYS = ("title", "seed", "replicates", "order", "quantity", "quantities", "format", "define", "grid", "settings")
_AXES = {"model": "models", "prior": "prior"}
"""The settings that the grid varies, each with its key there."""
_SETTINGS = ("target", "on", *(name for name in SETTINGS if name not in _AXES))
_TAKEN = {"points", *KEYWORDS, *signature(exact).parameters} - {"values"}
_UNSAID = {"parameters": ["p", "delta"], "define": {}, "identities": {}, "populations": {}}
"""The values that a stored plan means by leaving these keys out."""


@dataclass(frozen=True, kw_only=True)
class StudyPlan:
    """A plan with its defaults filled in.

    Each of the ``points`` has a value for every parameter. A folder knows its plan by the plain data in ``stamp``.
    """

    title: str
    seed: int
    replicates: int
    order: int
    quantities: tuple[str, ...]
    format: str
    arms: tuple[Arm, ...]
    points: tuple[dict[str, Any], ...]
    sizes: tuple[int, ...]
    stamp: dict[str, Any]


@in_turn()
def read_plan(source: str | os.PathLike[str] | Mapping[str, Any]) -> StudyPlan:
    """The plan in a TOML file, or in a dictionary of the same form."""
    top = table("", source if isinstance(source, Mapping) else _load(source), _KEYS)
    heading, grid = _heading(top), table("grid", top.get("grid"))
    define = table("define", top.get("define", {}), [key for key in DEFINING if key != "on"])
    given = [one for item in entries.listed("grid.estimators", grid.get("estimators")) for one in _estimators(item)]
    # A debiased estimator brings the model and the prior that the grid leaves open.
    own = inherited(_objects(given), {name: True for name in SETTINGS if name not in _AXES or _AXES[name] in grid})
    models = each("grid.models", grid.get("models", own.get("model", SETTINGS["model"].default)), entries.text)
    settings = _settings(top.get("settings", {}), models)
    sizes = each("grid.n", grid.get("n"), whole)

    read = {model: _read(given, define, settings[model], model if "models" in grid else None) for model in models}
    estimators, _ = read[models[0]]
    has_axes = all(set(_AXES) <= set(estimator.home.keywords) for estimator in estimators)
    with naming("grid.models"):
        for model in models * has_axes:
            estimators[0].home.posed({"model": model})
    priors = each("grid.prior", grid.get("prior", own.get("prior", 0.5)), entries.share) if has_axes else ("",)
    varied = populations.axes(grid) if has_axes else {}
    if twice := [name for name in varied if any(name in stated for stated in settings.values())]:
        raise InputError(f"{twice[0]} is in the grid and in the settings; keep one.")
    _require_size(heading["quantities"], estimators, models, priors, sizes, *varied.values())
    arms = []
    for index, model, prior, values in product(range(len(estimators)), models, priors, product(*varied.values())):
        where = [f"grid.{name}, " for name in varied]
        with naming(f"{''.join(where)}settings or settings.{model}" if has_axes else "settings"):
            axes = {"model": model, "prior": prior, **dict(zip(varied, values, strict=True))} if has_axes else {}
            arms.append(arm(read[model][0][index], read[model][1], axes, _named(settings[model])))

    parameters = _parameters(arms)
    points = _points(grid, parameters, ["estimators", "n", "points", *[*_AXES.values(), *populations.KEYS] * has_axes])
    _require_size(heading["quantities"], arms, sizes, points)
    objects = _objects([*given, *(stated.get("target") for stated in settings.values())])
    stamp = heading | {
        "estimators": [estimator.name for estimator in estimators],
        "models": {model if has_axes else "": _named(stated) for model, stated in settings.items()},
        "priors": priors * has_axes,
        "populations": varied,
        "points": [list(point.values()) for point in points],
        "sizes": sizes,
        "parameters": list(parameters),
        "define": dict(define),
        "identities": {found.name: hashlib.sha256(fingerprint(found).encode()).hexdigest() for found in objects},
    }
    stamp = {key: value for key, value in stamp.items() if value != _UNSAID.get(key)}
    return StudyPlan(**heading, arms=tuple(arms), points=points, sizes=sizes, stamp=stamp)


def _load(path: Any) -> dict[str, Any]:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A plan is the path of a TOML file or a dictionary, not a {type(path).__name__}.")
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the plan {path} ({error.strerror}); check its path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the plan {path} ({error}); it must be TOML, saved as UTF-8.") from None


def _heading(top: Mapping[str, Any]) -> dict[str, Any]:
    """The entries that hold for the whole study."""
    if "quantity" in top and "quantities" in top:
        raise InputError("The plan has both quantity and quantities; keep one.")
    quantity = "quantities" if "quantities" in top else "quantity"
    return {
        "title": entries.text("title", top.get("title", "Study")),
        "seed": whole("seed", top.get("seed", 0), 0, 2**63 - 1),
        "replicates": whole("replicates", top.get("replicates", 100_000), MIN_REPLICATES, MAX_REPLICATES),
        "order": whole("order", top.get("order", 2), 1, MAX_ORDER),
        "quantities": each(quantity, top.get(quantity, "bias"), partial(entries.word, allowed=QUANTITIES)),
        "format": entries.word("format", top.get("format", "csv"), ("csv", "parquet")),
    }


def _estimators(item: Any) -> Sequence[Estimator | str]:
    return item.each() if isinstance(item, Several) else [_estimator("grid.estimators", item)]


def _estimator(key: str, value: Any) -> Estimator | str:
    return value if isinstance(value, Estimator) else entries.text(key, value)


def _objects(given: Sequence[Any]) -> list[Estimator]:
    return [item for item in given if isinstance(item, Estimator)]


def _named(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value.name if isinstance(value, Estimator) else value for key, value in settings.items()}


def _settings(given: Any, models: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Each model's own settings, over the shared ones."""

    def read(key: str, own: Mapping[str, Any]) -> dict[str, Any]:
        return {name: _setting(f"{key}.{name}", name, value) for name, value in own.items() if name not in models}

    shared = read("settings", table("settings", given, (*_SETTINGS, *models)))
    keys = {model: f"settings.{model}" for model in models}
    return {model: shared | read(key, table(key, given.get(model, {}), _SETTINGS)) for model, key in keys.items()}


def _setting(key: str, name: str, value: Any) -> Any:
    if name not in SETTINGS:
        return _estimator(key, value) if name == "target" else entries.text(key, value)
    return entries.plain(key, value, lists=SETTINGS[name].kind in ("numbers", "array"))


def _read(
    given: Sequence[Estimator | str], define: Mapping[str, Any], settings: Mapping[str, Any], model: str | None
) -> tuple[list[Estimator], Estimator | str | None]:
    """The estimators without repeats, and their target. ``on`` is for the bare formulas, if there are any."""
    rest, are_finished = {**define, **settings, "model": model}, all(map(has_own_points, given))
    target, on = rest.pop("target", None), rest.pop("on", None) if are_finished else None
    reader = Reader(rest, lambda key: f"settings.{key}" if key == "on" else f"define.{key}")
    with naming("grid.estimators"):
        found = resolve_all([reader.estimator(item) if isinstance(item, str) else item for item in given], on)
        require_distinct_names(found)
    with naming("settings.target"):
        target = reader.target(target) if isinstance(target, str) else target
    reader.require_all_used()
    return list({estimator.name: estimator for estimator in found}.values()), target


def _parameters(arms: Sequence[Arm]) -> dict[str, Callable[[str, Any], Any]]:
    """Map each parameter and constant to the function that reads its values."""
    found: dict[str, Callable[[str, Any], Any]] = {}
    for own in arms:
        for symbol in own.parameters:
            if symbol.name in _TAKEN:
                raise InputError(f"{symbol.name} has another meaning in a study; call the parameter something else.")
            real = partial(entries.real, least=0 if symbol.is_nonnegative else -math.inf)
            found.setdefault(symbol.name, whole if symbol.name in own.problem.counts else real)
    for own in arms:
        if fixed := sorted(found.keys() & own.problem.usual_point.keys() - {x.name for x in own.parameters}):
            raise InputError(f"Some of the settings fix {fixed[0]}, and others leave it to the grid; split the study.")
    return found


def _points(
    grid: Mapping[str, Any], parameters: Mapping[str, Callable[[str, Any], Any]], others: Sequence[str]
) -> tuple[dict[str, Any], ...]:
    """Each of ``grid.points``, with every combination of the values of the parameters that those leave out."""
    grid = table("grid", by_name(grid), [*others, *parameters])
    listed = [by_name(table("grid.points", item)) for item in entries.listed("grid.points", grid.get("points", {}))]
    inside = [name for name in parameters if any(name in table("grid.points", item, parameters) for item in listed)]
    if both := [name for name in inside if name in grid]:
        raise InputError(f"grid.points has values of {both[0]}; drop them, or drop grid.{both[0]}.")
    outside = [name for name in parameters if name not in inside]
    axes = [each(f"grid.{name}", grid.get(name), parameters[name]) for name in outside]
    _require_size(listed, *axes)
    points = {}
    for item, values in product(listed, product(*axes)):
        point = {name: parameters[name](f"grid.points.{name}", item.get(name)) for name in inside}
        point |= dict(zip(outside, values, strict=True))
        points[tuple(point.values())] = {name: point[name] for name in parameters}
    return tuple(points.values())


def _require_size(*axes: Sized) -> None:
    if (count := math.prod(map(len, axes))) > MAX_POINTS:
        raise InputError(f"grid has {count} points or more, past the limit of {MAX_POINTS}; split the study.")
