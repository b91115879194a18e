"""From the keywords that users give to validated settings."""

from collections.abc import Mapping
from typing import Any, TypedDict

import sympy as sp

from asymptotics._algebra.parser import RESERVED, exact_number, suggestion
from asymptotics._algebra.symbols import FORMULA_SYMBOLS, renamed
from asymptotics._families.classification.builtin import MODELS
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.populations import KEYWORDS, populations
from asymptotics._problem.arguments import choice, require_free, whole_number
from numeric.errors import InputError, UnsupportedError

_MISPLACED = {"seed": " (it is called rng)"} | dict.fromkeys(
    ("n", "p", "delta"), " (it stays a symbol here: give it to subs, coefficients or evaluate)"
)


class Settings(TypedDict, total=False):
    """The keywords that every verb takes. None means the default."""

    model: Any
    prior: Any
    fraction: Any
    sampling: str | None
    divisor: str | None
    population: int | None
    labelled: Any
    regime: str | None
    test: Any
    folds: Any
    additional: Any
    resamples: Any
    shift: Any
    variances: Any
    means: Any
    covariances: Any


def _symbol(name: str, value: Any) -> sp.Symbol | None:
    """The symbol that the user means, if it is not a number."""
    if isinstance(value, str) and value.isidentifier() and value not in ("nan", "inf"):
        value = sp.Symbol(value, positive=True)
    if not isinstance(value, sp.Symbol):
        return None
    require_free([value := renamed(value)], {"delta", "ratio", *FORMULA_SYMBOLS, *RESERVED}, name)
    return value


def _share(name: str, value: Any, *, closed: bool = False) -> sp.Expr:
    if symbol := _symbol(name, value):
        return symbol
    number = exact_number(value, name)
    if not (0 <= number.p <= number.q if closed else 0 < number.p < number.q):
        raise InputError(f"{name} must lie {'strictly ' * (not closed)}between 0 and 1, not {value}.")
    return number


def _populations(model: Model, settings: Mapping[str, Any]) -> dict[str, Any]:
    given = [keyword for keyword in KEYWORDS if settings.get(keyword) is not None]
    if not given:
        return {}
    if not model.any_populations:
        raise UnsupportedError(f"The {model.name} model has no {given[0]}; drop it, or use the quadratic model.")
    if given == ["variances"] and (symbol := _symbol("variances", settings["variances"])):
        return {"variances": symbol}
    return dict(zip(("variances", "shift"), populations(settings), strict=True))


def resolve_settings(settings: Mapping[str, Any]) -> tuple[Model, Conventions]:
    """Fill in the defaults, and refuse what does not go together."""
    known = Settings.__annotations__
    if unknown := [name for name in settings if name not in known]:
        hint = _MISPLACED.get(unknown[0]) or suggestion(unknown[0], known)
        raise InputError(f"Unknown keyword {unknown[0]!r}{hint}; the conventions are {', '.join(known)}.")
    model = settings.get("model")
    if not isinstance(model, Model):
        model = MODELS[choice("model", model, list(MODELS))]
    sampling = choice("sampling", settings.get("sampling") or model.samplings[0], ("separate", "mixed"))
    if sampling not in model.samplings:
        raise UnsupportedError(f"The {model.name} model supports only sampling={model.samplings[0]!r}.")
    prior = sp.S.Half if settings.get("prior") is None else _share("prior", settings["prior"])
    fraction = prior if settings.get("fraction") is None else _share("fraction", settings["fraction"])
    if sampling == "mixed" and fraction != prior:
        raise InputError("Under mixed sampling the class sizes are random; drop fraction, or use sampling='separate'.")
    labelled = sp.S.Zero if settings.get("labelled") is None else _share("labelled", settings["labelled"], closed=True)
    regime = choice("regime", settings.get("regime"), ("fixed", "proportional"))
    for keyword, given in (
        ("divisor", settings.get("divisor")),
        ("labelled", labelled != 0),
        ("regime", regime != "fixed"),
    ):
        if given and keyword not in model.keywords:
            having = " and ".join(name for name, other in MODELS.items() if keyword in other.keywords)
            raise UnsupportedError(f"The {model.name} model has no {keyword}; drop it, or use the {having} model.")
    details = {"test": _share("test", settings["test"])} if settings.get("test") is not None else {}
    for keyword, least in (("folds", 2), ("additional", 1), ("resamples", 10)):
        if (count := settings.get(keyword)) is not None:
            details[keyword] = _symbol(keyword, count) or sp.Integer(whole_number(keyword, count, least))
    return model, Conventions(
        **details,
        **_populations(model, settings),
        regime=regime,
        labelled=labelled,
        prior=prior,
        fraction=fraction,
        sampling=sampling,
        divisor=choice("divisor", settings.get("divisor"), ("unbiased", "mle")),
        population=choice("population", settings.get("population"), (None, 1, 2)),
    )
