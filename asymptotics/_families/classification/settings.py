"""From the keywords that users give to a model and its conventions. `SETTINGS` says what each keyword may be."""

import functools
import re
from collections.abc import Mapping
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import RESERVED, exact_number, suggestion
from asymptotics._algebra.symbols import FORMULA_SYMBOLS, renamed
from asymptotics._families.classification.builtin import MODELS, SPELLINGS
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.domain import require_contamination, require_flips
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.own_rule import linear_rule
from asymptotics._families.classification.populations import KEYWORDS, entries, populations
from asymptotics._problem.arguments import choice, require_free, whole_number
from asymptotics._settings import SETTINGS
from numeric.errors import InputError, UnsupportedError

_MISPLACED = {"seed": " (it is called rng)"} | dict.fromkeys(
    ("n", "p", "delta"), " (it stays a symbol here: give it to subs, coefficients or evaluate)"
)


def _symbol(name: str, value: Any) -> sp.Symbol | None:
    """The symbol that the user means, if it is not a number."""
    if isinstance(value, str) and value.isidentifier() and value not in ("nan", "inf"):
        value = sp.Symbol(value, positive=True)
    if not isinstance(value, sp.Symbol):
        return None
    require_free([value := renamed(value)], {"delta", "ratio", *FORMULA_SYMBOLS, *RESERVED}, name)
    return value


def _named_model(name: Any) -> Model:
    """A built-in model, or for a name such as "loss(exp(-w))", the rule that minimises that loss."""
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
    if symbol := _symbol(name, value):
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
        raise UnsupportedError(f"The {model.name} model has no {given[0]}; drop it, or use the quadratic model.")
    if given == ["variances"] and (symbol := _symbol("variances", settings["variances"])):
        return {"variances": symbol}
    return dict(zip(("variances", "shift"), populations(settings), strict=True))


def _pair(name: str, given: Any, form: str) -> list[sp.Expr]:
    """One or two numbers or names."""
    if not 1 <= len(items := entries(given)) <= 2:
        raise InputError(f"{name} takes {form}, not {len(items)} entries.")
    return [_symbol(name, item) or exact_number(item, name) for item in items]


def _flips(given: Any) -> tuple[sp.Expr, sp.Expr] | None:
    flips = _pair("mislabelled", given, "one chance, or one for each class")
    require_flips(flips)
    return (flips[0], flips[-1]) if any(flips) else None


def _contamination(given: Any) -> tuple[sp.Expr, sp.Expr] | None:
    form = "a share and the factor of its covariance, as in (0.1, 9)"
    share, *rest = _pair("contamination", given, form)
    if not rest and share != 0:
        raise InputError(f"contamination takes {form}, not one number.")
    require_contamination(share, factor := rest[0] if rest else sp.S.One)
    return None if share == 0 or factor == 1 else (share, factor)


def _faults(model: Model, values: dict[str, Any]) -> dict[str, Any]:
    """Wrong labels and contamination, as `Conventions` holds them, and the share of the labels that follows."""
    readers = {"mislabelled": _flips, "contamination": _contamination}
    found = {name: read(values[name]) for name, read in readers.items() if values[name] is not None}
    for name in found:
        if not (model.any_populations and model.pools):
            raise UnsupportedError(f"The {model.name} model has no {name}; drop it, or use the normal model.")
        if values.get("shift") is not None or isinstance(values.get("variances"), tuple):
            raise UnsupportedError(f"{name} needs populations given by p, delta and at most one number for variances.")
    if "mislabelled" in found and values["sampling"] != "mixed":
        raise InputError("Wrong labels make the class sizes random; with mislabelled, use sampling='mixed'.")
    if flips := found.get("mislabelled"):
        return found | {"fraction": sp.expand(values["prior"] * (1 - flips[0]) + (1 - values["prior"]) * flips[1])}
    return dict(found)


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
    return model, Conventions(**values | _faults(model, values))
