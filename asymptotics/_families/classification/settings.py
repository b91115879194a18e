"""From the keywords that users give to a model and its conventions. `SETTINGS` says what each keyword may be."""

import functools
import re
from collections.abc import Mapping
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import exact_number, whole_number
from asymptotics._algebra.spelling import suggestion
from asymptotics._families.classification.builtin import CLASSIFIER, MODELS, SPELLINGS
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.faults import read_faults
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.own_rule import linear_rule
from asymptotics._families.classification.populations import KEYWORDS, populations, symbol_of
from asymptotics._problem.arguments import choice
from asymptotics._settings import SETTINGS
from numeric.errors import InputError, UnsupportedError

_MISPLACED = {"seed": " (it is called rng)"} | dict.fromkeys(
    ("n", "p", "delta"), " (it stays a symbol here: give it to subs, coefficients or evaluate)"
)
ONLY_ON_DATA = (
    "A scikit-learn model has no expansion or simulation here, and serves only in estimate(X, y, model=...); "
    "use that, a built-in model or linear_rule."
)


def is_foreign(model: Any) -> bool:
    """Whether it is meant as a scikit-learn classifier, or is the model that was made from one."""
    return model.name == CLASSIFIER if isinstance(model, Model) else hasattr(model, "fit")


def _named_model(name: Any) -> Model:
    """A built-in model, or for a name such as "loss(exp(-w))", the rule that minimises that loss."""
    if is_foreign(name):
        raise UnsupportedError(ONLY_ON_DATA)
    if isinstance(name, str) and (typed := re.fullmatch(r"loss\((.*)\)", name, re.DOTALL)):
        return linear_rule(name, loss=typed[1])
    return MODELS[choice("model", SPELLINGS.get(name, name) if isinstance(name, str) else name, list(MODELS))]


def read_setting(name: str, given: Any) -> Any:
    """A setting, or its default, validated by its kind. Lists of numbers are validated by what uses them."""
    setting = SETTINGS[name]
    value = setting.default if given is None else given
    if value is None or setting.kind in ("numbers", "array"):
        return value
    if setting.kind == "model":
        return value if isinstance(value, Model) else _named_model(value)
    if setting.kind == "choice":
        spelled = {str(option): option for option in setting.choices}
        return choice(name, spelled.get(value, value) if isinstance(value, str) else value, setting.choices)
    if symbol := symbol_of(name, value):
        return symbol
    if setting.kind == "count":
        return sp.Integer(whole_number(name, value, setting.least))
    number, closed = exact_number(value, name), setting.kind == "chance"
    if not (0 <= number.p <= number.q if closed else 0 < number.p < number.q):
        raise InputError(f"{name} must lie {'strictly ' * (not closed)}between 0 and 1, not {value}.")
    return number


@functools.cache
def _defaults() -> dict[str, Any]:
    return {name: read_setting(name, None) for name in SETTINGS if name not in KEYWORDS}


def _populations(model: Model, settings: Mapping[str, Any]) -> dict[str, Any]:
    given = [keyword for keyword in KEYWORDS if settings.get(keyword) is not None]
    if not given:
        return {}
    if not model.any_populations:
        raise UnsupportedError(
            f"The {model.name} model has no {given[0]}; drop it, or use the normal, logistic or quadratic model."
        )
    if given == ["variances"] and (symbol := symbol_of("variances", settings["variances"])):
        return {"variances": symbol}
    return dict(zip(("variances", "shift"), populations(settings), strict=True))


def resolve_settings(settings: Mapping[str, Any]) -> tuple[Model, Conventions]:
    """Fill in the defaults, and refuse what does not go together."""
    if unknown := [name for name in settings if name not in SETTINGS]:
        hint = _MISPLACED.get(unknown[0]) or suggestion(unknown[0], SETTINGS)
        raise InputError(f"Unknown keyword {unknown[0]!r}{hint}; the conventions are {', '.join(SETTINGS)}.")
    values = _defaults() | {name: read_setting(name, given) for name, given in settings.items() if name not in KEYWORDS}
    model = values.pop("model")
    values["sampling"] = values["sampling"] or (model.samplings[0] if values["mislabelled"] is None else "mixed")
    values["fraction"] = values["fraction"] or values["prior"]
    if values["sampling"] not in model.samplings:
        raise UnsupportedError(f"The {model.name} model supports only sampling={model.samplings[0]!r}.")
    if values["sampling"] == "mixed" and values["fraction"] != values["prior"]:
        raise InputError("Under mixed sampling the class sizes are random; drop fraction, or use sampling='separate'.")
    for keyword, given in (
        ("divisor", settings.get("divisor")),
        ("labelled", not values["labelled"].is_zero),
        ("regime", values["regime"] != "fixed"),
    ):
        if given and keyword not in model.keywords:
            having = " and ".join(name for name, other in MODELS.items() if keyword in other.keywords)
            raise UnsupportedError(f"The {model.name} model has no {keyword}; drop it, or use the {having} model.")
    values |= _populations(model, settings)
    return model, Conventions(**values | read_faults(model, values))
