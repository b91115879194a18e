"""What a verb is given, read into a problem, the functions of its estimators, and a point."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, cast

import sympy as sp

from asymptotics._algebra.parser import exact_number, whole_number
from asymptotics._algebra.spelling import suggestion
from asymptotics._algebra.symbols import FORMULA_SYMBOLS, by_name
from asymptotics._families.classification.catalogue import CATALOGUE, TYPED_SCHEMES, is_over, stated_points, typed
from asymptotics._problem.arguments import read_constants, require_free, require_used
from asymptotics._problem.estimator import Estimator, Several, home_of, parameters_of, posed, require_distinct_names
from asymptotics._problem.problem import Problem
from asymptotics._problem.quantity import Quantity, target_of
from numeric.errors import InputError
from numeric.precision import in_turn, methods_in_turn


@methods_in_turn
@dataclass(frozen=True)
class Request:
    """Estimators on one sample, under the user's settings. ``target`` is None where the user names none."""

    problem: Problem
    estimators: tuple[Estimator, ...]
    target: Estimator | str | None
    point: dict[str, sp.Rational]

    @property
    @in_turn()
    def functions(self) -> tuple[sp.Expr, ...]:
        return tuple(estimator.function(self.problem) for estimator in self.estimators)

    @property
    def points(self) -> dict[str, str]:
        """What the typed formulas among the estimators and the target are averaged over, as a convention."""
        return stated_points([*self.estimators, *([self.target] if isinstance(self.target, Estimator) else [])])

    def located(self, stated: Mapping[str, Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        """Return the point for a result's conventions: what the experiment ``stated``, then the user's other values."""
        return {**stated, **{key: x for key, x in by_name(keywords).items() if key in self.point and key not in stated}}

    def joint(self, name: str, repeats: int = 1) -> Quantity:
        """The joint cumulant of the estimators, each taken ``repeats`` times. That of one is its mean."""
        if self.target is not None:
            raise InputError(f"A {name} has no target; drop it, or ask for the bias or the mse.")
        functions, names = self.functions * repeats, [estimator.name for estimator in self.estimators]
        title = joint_title(name, names, repeats)
        bounds = self.problem.bounds(functions[0]) if len(functions) == 1 else None
        bounds = bounds or (0.0 if functions[1:] == functions[:1] else -sp.oo, sp.oo)
        return self.quantity(title, functions=functions, limits=(float(bounds[0]), float(bounds[1])))

    def against(self, name: str, *, squared: bool) -> Quantity:
        """The mean, or the mean square, of the one estimator's distance from the target."""
        (function,), given = self.functions, self.target or self.problem.targets[0]
        target, bounds = target_of(self.problem, self.estimators[0], given), self.problem.bounds(function)
        within = bounds and all(self.problem.bounds(part) == bounds for part in target if part != 0)
        width = bounds[1] - bounds[0] if bounds and within else float("inf")
        # Where there is only one word for a target, it goes without saying.
        notes = {"target": name_of(given)} if len(self.problem.targets) > 1 or isinstance(given, Estimator) else {}
        return self.quantity(
            f"{name}({self.estimators[0].name})",
            notes,
            functions=(function - target.function,),
            centre=target.centre,
            squared=squared,
            limits=(0.0, width**2) if squared else (-width, width),
            compared=(function, target.function),
        )

    def quantity(self, title: str, notes: Mapping[str, str] | None = None, **fields: Any) -> Quantity:
        """A `Quantity` in this problem, with the given fields."""
        stated = self.points | dict(notes or {})
        words = tuple(x for each in (*self.estimators, self.target) if isinstance(each, Estimator) for x in each.texts)
        return Quantity(name=title, problem=self.problem, notes=tuple(stated.items()), words=words, **fields)


@in_turn()
def resolve(estimator: Any, on: str | None = None, constants: Any = None) -> Estimator:
    """Return an `Estimator` as it is, or make that of an error rate from its name or its formula."""
    if on is not None and on not in TYPED_SCHEMES:
        raise InputError(f"on must be one of {', '.join(TYPED_SCHEMES)}, not {on!r}.")
    own = read_constants(constants, [*FORMULA_SYMBOLS, "delta", "ratio"])
    if isinstance(estimator, Estimator):
        require_used(own)
    elif isinstance(estimator, str | sp.Expr | Real):
        estimator = typed(estimator, on, own)
    else:
        hint = 'name what it estimates, as in fit.of("r")' * isinstance(estimator, Several)
        raise InputError(f"This {type(estimator).__name__} is no estimator; {hint or 'give a name or a formula'}.")
    if on is not None and not is_over(estimator, on):
        raise InputError(f"on does not apply to {estimator.name}, which has its points fixed; give a formula for it.")
    return cast(Estimator, estimator)


def has_own_points(estimator: Any) -> bool:
    """Whether it is a named or finished estimator, and not a bare formula."""
    return isinstance(estimator, Estimator) or (isinstance(estimator, str) and estimator.strip() in CATALOGUE)


def resolve_all(estimators: Any, on: str | None) -> list[Estimator]:
    """Resolve one estimator or a list of them. ``on`` applies to the bare formulas among them."""
    estimators = estimators.each() if isinstance(estimators, Several) else estimators
    given = list(estimators) if isinstance(estimators, list | tuple) else [estimators]
    if on is None:
        return [(isinstance(item, str) and CATALOGUE.get(item)) or resolve(item) for item in given]
    fixed = [has_own_points(item) for item in given]
    return [resolve(item, on if all(fixed) or not own else None) for item, own in zip(given, fixed, strict=True)]


def joint_title(kind: str, names: Sequence[str], repeats: int) -> str:
    """Return a title such as ``covariance(a, b)`` or ``cumulant(a, 3)``."""
    return f"{kind}({', '.join([*names, *[str(repeats)] * (kind == 'cumulant')])})"


def name_of(target: Estimator | str) -> str:
    return target.name if isinstance(target, Estimator) else target


def read_target(target: Any, problem: Problem) -> Estimator | str | None:
    """Read a target, which is one of the problem's words or an estimator on the same sample."""
    if target is None or (isinstance(target, str) and target in problem.targets):
        return target
    try:
        found = resolve(target)
        problem.joined(found.home)
    except InputError:
        if not isinstance(target, str):
            raise
        raise InputError(
            f"target must be one of {', '.join(problem.targets)} or an estimator on the same sample, not {target!r}"
            f"{suggestion(target, problem.targets)}."
        ) from None
    return found


@in_turn()
def request(
    estimators: Any, keywords: Mapping[str, Any], *, with_point: bool = False, taken: Collection[str] = ("target", "on")
) -> Request:
    """Read a verb's arguments into a `Request`.

    ``keywords`` has the settings, any ``on`` and ``target`` and, if ``with_point``, values for the parameters.

    A parameter can get no value if its name is one of the verb's own keywords, which are those ``taken``.
    """
    given = by_name({key: value for key, value in keywords.items() if value is not None})
    found = resolve_all(estimators, given.pop("on", None))
    if not found:
        raise InputError("No estimator is given; name at least one.")
    home = home_of(found)
    taken = taken if with_point else ()
    require_free(home.parameters(()), taken, "parameter")  # Its value would be misread as the target.
    target = read_target(given.pop("target", None), home)
    everyone = [*found, *([target] if isinstance(target, Estimator) else [])]
    require_distinct_names(found)
    values = {key: given.pop(key) for key in list(given) if with_point and key not in home.keywords}
    problem = posed(everyone, given)
    problem.require_meant(tuple(estimator.function(problem) for estimator in found))
    return Request(problem, tuple(found), target, _point(problem, everyone, values, taken))


def _point(
    problem: Problem, estimators: Sequence[Estimator], values: Mapping[str, Any], taken: Collection[str]
) -> dict[str, sp.Rational]:
    symbols = parameters_of(problem, tuple(estimator.function(problem) for estimator in estimators))
    require_free(symbols, taken, "parameter")
    known = list(dict.fromkeys([*problem.usual_point, *(symbol.name for symbol in symbols)]))
    known = [name for name in known if name != "ratio" or name not in problem.usual_point]
    if unknown := [key for key in values if key not in known]:
        hint = " (it is called rng)" if unknown[0] == "seed" else suggestion(unknown[0], [*known, *problem.keywords])
        settings = f", and the conventions are {', '.join(problem.keywords)}" if problem.keywords else ""
        raise InputError(
            f"Unknown keyword {unknown[0]!r}{hint}; the parameters are {', '.join(known) or 'none'}{settings}."
        )
    return {key: exact_number(value, key) for key, value in values.items()}


def optional_count(name: str, value: Any, least: int = 1) -> int | None:
    return None if value is None else whole_number(name, value, least)
