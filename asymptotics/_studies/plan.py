"""A study's plan: read, checked and put in one form before any work is done."""

import math
import os
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeVar

from asymptotics._algebra.parser import exact_number, suggestion
from asymptotics._families.classification.builtin import MODELS
from asymptotics._families.classification.catalogue import has_own_points, resolve
from asymptotics._families.classification.problem import DEFAULT
from asymptotics._families.classification.settings import resolve_settings
from asymptotics._problem.arguments import choice
from asymptotics._verbs.derive import QUANTITIES
from numeric.errors import InputError
from numeric.simulation.blocks import MAX_REPLICATES, MIN_REPLICATES

MAX_POINTS = 5_000
MAX_ORDER = 10
_MAX_SIZE = 10**9
_KEYS = ("title", "seed", "replicates", "order", "quantity", "quantities", "format", "grid", "settings")
_GRID = ("estimators", "models", "n", "p", "delta", "points", "prior")
_WORDS = ("target", "on", "sampling", "divisor", "regime")
_NUMBERS = ("fraction", "population", "labelled", "test", "folds", "additional", "resamples", "variances")

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class StudyPlan:
    """A plan with its defaults filled in.

    ``models`` gives each model's settings, and ``points`` the pairs (p, delta). Priors are exact, as text like "1/3".
    """

    title: str
    seed: int
    replicates: int
    order: int
    quantities: tuple[str, ...]
    format: str
    estimators: tuple[str, ...]
    models: dict[str, dict[str, Any]]
    priors: tuple[str, ...]
    points: tuple[tuple[int, float], ...]
    sizes: tuple[int, ...]


def read_plan(source: str | os.PathLike[str] | Mapping[str, Any]) -> StudyPlan:
    """The plan in a TOML file, or in a dictionary of the same form."""
    top = _table("", source if isinstance(source, Mapping) else _load(source), _KEYS)
    grid = _table("grid", top.get("grid"), _GRID)
    if "quantity" in top and "quantities" in top:
        raise InputError("The plan has both quantity and quantities; keep one.")
    quantity = "quantities" if "quantities" in top else "quantity"
    quantities = _each(quantity, top.get(quantity, "bias"), partial(_word, allowed=QUANTITIES))
    estimators = _each("grid.estimators", grid.get("estimators"), _text)
    models = _each("grid.models", grid.get("models", "normal"), partial(_word, allowed=MODELS))
    priors = _each("grid.prior", grid.get("prior", 0.5), _prior)
    sizes = _each("grid.n", grid.get("n"), _whole)
    points = _points(grid)
    _require_size(quantities, estimators, models, priors, sizes, points)
    with _naming("grid.estimators"):
        named = {resolve(estimator).name: None for estimator in estimators}
    return StudyPlan(
        title=_text("title", top.get("title", "Study")),
        seed=_whole("seed", top.get("seed", 0), 0, 2**63 - 1),
        replicates=_whole("replicates", top.get("replicates", 100_000), MIN_REPLICATES, MAX_REPLICATES),
        order=_whole("order", top.get("order", 2), 1, MAX_ORDER),
        quantities=quantities,
        format=_word("format", top.get("format", "csv"), ("csv", "parquet")),
        estimators=tuple(named),
        models=_settings(top.get("settings", {}), models, priors, estimators),
        priors=priors,
        points=points,
        sizes=sizes,
    )


def _load(path: Any) -> dict[str, Any]:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A plan is the path of a TOML file or a dictionary, not a {type(path).__name__}.")
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the plan {path} ({error.strerror}); check its path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the plan {path} ({error}); it must be TOML, saved as UTF-8.") from None


@contextmanager
def _naming(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {key}: {error}") from None


def _wrong(key: str, wanted: str, value: Any) -> InputError:
    if value is None:
        return InputError(f"The plan has no {key}; give {wanted}.")
    return InputError(f"{key} must be {wanted}, not {value!r:.60}.")


def _table(key: str, value: Any, known: Iterable[str]) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise _wrong(key, "a table", value)
    names = list(known)
    for name in value:
        if name not in names:
            raise InputError(
                f"Unknown key {f'{key}.{name}'.removeprefix('.')!r}{suggestion(str(name), names)}; "
                f"{key or 'a plan'} takes {', '.join(names)}."
            )
    return value


def _each(key: str, value: Any, read: Callable[[str, Any], T]) -> tuple[T, ...]:
    """A value or a list of them, without repeats."""
    values = value if isinstance(value, list | tuple | range) else [value]
    if not 1 <= len(values) <= MAX_POINTS:
        raise InputError(f"{key} has {len(values)} values; give from 1 to {MAX_POINTS}.")
    return tuple(dict.fromkeys(read(key, item) for item in values))


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise _wrong(key, "text in quotes", value)
    return value


def _word(key: str, value: Any, allowed: Iterable[str]) -> str:
    return str(choice(key, _text(key, value), list(allowed)))


def _whole(key: str, value: Any, least: int = 1, most: int = _MAX_SIZE) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or not least <= int(value) <= most:
        raise _wrong(key, f"a whole number from {least} to {most}", value)
    return int(value)


def _number(key: str, value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, Real | str):
        raise _wrong(key, 'a number, or a fraction such as "1/3"', value)
    return exact_number(value, key)


def _prior(key: str, value: Any) -> str:
    if not 0 < (number := _number(key, value)) < 1:
        raise _wrong(key, "strictly between 0 and 1", value)
    return str(number)


def _distance(key: str, value: Any) -> float:
    if not 0 <= (number := float(_number(key, value))) < math.inf:
        raise _wrong(key, "finite and at least 0", value)
    return number


def _pair(key: str, value: Any) -> tuple[int, float]:
    pair = _table(key, value, ("p", "delta"))
    return _whole(f"{key}.p", pair.get("p")), _distance(f"{key}.delta", pair.get("delta"))


def _points(grid: Mapping[str, Any]) -> tuple[tuple[int, float], ...]:
    if "points" not in grid:
        axes = _each("grid.p", grid.get("p"), _whole), _each("grid.delta", grid.get("delta"), _distance)
        _require_size(*axes)
        return tuple(product(*axes))
    if "p" in grid or "delta" in grid:
        raise InputError("grid.points lists the pairs of p and delta; drop it, or drop grid.p and grid.delta.")
    return _each("grid.points", grid["points"], _pair)


def _require_size(*axes: tuple[Any, ...]) -> None:
    if (count := math.prod(map(len, axes))) > MAX_POINTS:
        raise InputError(f"grid has {count} points or more, past the limit of {MAX_POINTS}; split the study.")


def _setting(key: str, name: str, value: Any) -> Any:
    if name in _WORDS:
        return _text(f"{key}.{name}", value)
    number = _number(f"{key}.{name}", value)
    return int(number) if number.is_Integer else str(number)


def _settings(
    given: Any, models: tuple[str, ...], priors: tuple[str, ...], estimators: tuple[str, ...]
) -> dict[str, dict[str, Any]]:
    """Each model's own settings, over the shared ones."""
    table = _table("settings", given, (*_WORDS, *_NUMBERS, *models))
    shared = {name: _setting("settings", name, value) for name, value in table.items() if name not in models}
    found = {}
    for model in models:
        key = f"settings.{model}"
        own = _table(key, table.get(model, {}), (*_WORDS, *_NUMBERS))
        found[model] = shared | {name: _setting(key, name, value) for name, value in own.items()}
        rest: Any = dict(found[model])
        with _naming(f"settings or {key}"):
            choice("target", rest.pop("target", None), DEFAULT.targets[:3])
            on = rest.pop("on", None)
            for estimator in [item for item in estimators if not has_own_points(item)] or estimators:
                resolve(estimator, on)
            for prior in priors:
                resolve_settings(rest | {"model": model, "prior": prior})
    return found
