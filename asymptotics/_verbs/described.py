"""Estimators from text and plain data, as the command line and a study's plan describe them.

A *definition* is a mapping whose keys are keywords of the Python functions:

- ``logpdf``, with ``variable``, ``support``, ``positive``, ``ranges``, ``known``, ``discrete`` and ``covariates`` as
  in `MLE`, and ``censored``, or ``equations`` and ``limits`` as in `EstimatingEquations`. A text is then a function
  of the fitted values.
- ``distribution`` and ``positive`` as in `of_means`, or ``variables`` as in `of_variables`.
- ``constants``, each with its range, and ``let``, which maps a name to the text of an estimator.
- ``on``, and any of `SETTINGS`, for error rates.

A text that holds a name from the catalogue or from ``let``, or a call ``debias(X, order=K, target=T)``,
``formula(X, on=POINTS)`` or ``likelihood_ratio(NAMES)``, is a combination of those parts. `DEFINING` lists the keys
that are no setting.

Examples
--------
>>> rate = {"logpdf": "log(r) - r*x", "support": [0, "oo"], "positive": ["r"]}
>>> Reader(rate).estimator("debias(r, order=1)").expr
r - r/n
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from asymptotics._algebra.parser import MAX_LENGTH, split_arguments
from asymptotics._algebra.spelling import suggestion
from asymptotics._algebra.symbols import FORMULA_SYMBOLS, canonical
from asymptotics._families.classification.catalogue import CATALOGUE
from asymptotics._families.classification.problem import DEFAULT
from asymptotics._problem.arguments import mapping
from asymptotics._problem.estimator import Defined, Estimator, title_of
from asymptotics._settings import SETTINGS
from asymptotics._verbs.define import combine, debias, formula, of_means, of_variables
from asymptotics._verbs.request import resolve, resolve_all
from numeric.errors import InputError

if TYPE_CHECKING:  # A family is loaded once a text needs it, so that a command starts sooner.
    from asymptotics._families.likelihood.fits import MLE, EstimatingEquations

_DENSITY = ("variable", "support", "positive", "ranges", "known", "discrete", "covariates")
DEFINING = (
    "logpdf",
    *_DENSITY,
    "censored",
    "predictor",
    "equations",
    "limits",
    "distribution",
    "variables",
    "constants",
    "let",
    "on",
)
_NEEDS = dict.fromkeys((*_DENSITY, "equations", "censored", "predictor"), "logpdf") | {"limits": "equations"}
_OWN = {"logpdf", "variables", "distribution"}
_AVERAGES = ("mean", "var", "sd", "cov", "corr")
_CALLS = ("debias", "formula", "likelihood_ratio")
_WORD = re.compile(r"(?<![\w.])([^\W\d]\w*)(\s*\()?")
_MOST_NESTED = 20


class Reader:
    """Reads the texts of estimators under one definition. ``spelled`` gives a key as the user writes it, for errors."""

    def __init__(self, definition: Mapping[str, Any], spelled: Callable[[str], str] = str) -> None:
        given = {key: value for key, value in definition.items() if value is not None}
        if unknown := [key for key in given if key not in (*DEFINING, *SETTINGS)]:
            raise InputError(f"Unknown key {unknown[0]!r}{suggestion(unknown[0], DEFINING)} in a definition.")
        self._given = {key: given[key] for key in DEFINING if given.get(key) or (key == "censored" and key in given)}
        self._settings = {key: given[key] for key in SETTINGS if key in given}
        self._constants = mapping(self._given.pop("constants", None), "constants", '{"h": (0, "oo")}')
        self._let = mapping(self._given.pop("let", None), "let", '{"a": "debias(plugin)"}')
        if unfit := [
            name for name in self._let if not name.isidentifier() or name in ("n", *self._constants, *CATALOGUE)
        ]:
            raise InputError(f"{unfit[0]!r} is not free to name an estimator; give {spelled('let')} another name.")
        self._spelled = spelled
        self._used: set[str] = set()
        self._met: set[str] = set()
        self._found: list[Estimator] = []

    def estimator(self, text: str) -> Estimator:
        """The estimator that a text means."""
        self._found.append(self._read(text, 0))
        return self._found[-1]

    def target(self, text: str | None, depth: int = 0) -> Estimator | str | None:
        """A target: one of the words for it, or an estimator. A word that is neither is left for a verb to refuse."""
        word = canonical(text or "").strip()
        is_known = "logpdf" in self._given or word in (*self._let, *self._constants, *FORMULA_SYMBOLS)
        if text is None or word in DEFAULT.targets or (word.isidentifier() and not is_known):
            return text and word
        return self._read(text, depth)

    def fit(self) -> MLE | EstimatingEquations:
        """Return the fit that the definition describes, which stands for all its parameters."""
        if "logpdf" not in self._given:
            raise InputError(f"No estimator is given; name one, or give {self._spelled('logpdf')} for all the MLEs.")
        return self._fit

    def likelihood(self, wanted: str) -> MLE:
        """Return the fit if it is by maximum likelihood. ``wanted`` names what needs one, for the error."""
        if "logpdf" not in self._given or "equations" in self._given:
            logpdf, equations = map(self._spelled, ("logpdf", "equations"))
            raise InputError(f"{wanted} is of a maximum likelihood fit; give {logpdf}, and no {equations}.")
        return cast("MLE", self._fit)

    def require_all_used(self) -> None:
        """Refuse what the definition holds and none of the texts that were read had a use for."""
        if "on" not in self._used and self._found:  # It may still repeat the points that named estimators have.
            resolve_all(self._found, self._take("on").get("on"))
        for key in (key for key in self._given if key not in self._used):
            needs = _NEEDS.get(key)
            add = f"add {self._spelled(needs)}, or " if needs and needs not in self._given else ""
            raise InputError(f"{self._spelled(key)} does not apply here; {add}drop it.")
        for key, names in (("constants", self._constants), ("let", self._let)):
            for name in (name for name in names if name not in self._met):
                raise InputError(f"{name} is in no formula; check its spelling, or drop that {self._spelled(key)}.")

    def _take(self, *keys: str) -> dict[str, Any]:
        self._used.update(keys)
        return {key: self._given[key] for key in keys if key in self._given}

    def _constants_in(self, *sources: Any) -> dict[str, Any]:
        names = {name for source in sources for name, _ in _words(str(source))}
        self._met |= names & self._constants.keys()
        return {name: ends for name, ends in self._constants.items() if name in names}

    @functools.cached_property
    def _fit(self) -> MLE | EstimatingEquations:
        from asymptotics._families.likelihood.fits import MLE, EstimatingEquations

        keywords = self._take("logpdf", *_DENSITY, *["equations", "limits"] * ("equations" in self._given))
        formulas = [keywords.get(key, "") for key in ("logpdf", "support", "equations", "limits")]
        formulas += [law for law in _values(keywords.get("covariates")) if isinstance(law, str)]
        keywords |= {} if "equations" in keywords else self._take("censored", "predictor")
        kind = EstimatingEquations if "equations" in keywords else MLE
        return kind(**keywords, constants=self._constants_in(*formulas))

    def _read(self, text: str, depth: int) -> Estimator:
        if not isinstance(text, str) or len(text) > MAX_LENGTH:
            raise InputError(f"An estimator must be text of at most {MAX_LENGTH} characters.")
        if depth > _MOST_NESTED:
            raise InputError(f"{text} is defined by itself, or nested too deeply; write its parts out.")
        words = list(_words(text))
        names = {name for name, is_call in words if not is_call} - self._constants.keys()
        is_own = bool(self._given.keys() & _OWN) or any(name in _AVERAGES for name, is_call in words if is_call)
        if names & {*self._let, *(() if is_own else CATALOGUE)} or {(call, True) for call in _CALLS} & set(words):
            return self._combination(text, depth + 1)
        if "logpdf" in self._given:
            held = {symbol.name for symbol in self._fit.fit.density.known}
            return self._fit.of(text, constants={k: v for k, v in self._constants_in(text).items() if k not in held})
        if "variables" in self._given:
            laws = self._take("variables")
            return of_variables(text, **laws, constants=self._constants_in(text, *_values(laws.get("variables"))))
        if is_own:
            laws = self._take("distribution", "positive")
            return of_means(text, **laws, constants=self._constants_in(text, *_values(laws.get("distribution"))))
        return resolve(text, self._take("on").get("on"), self._constants_in(text))

    def _combination(self, text: str, depth: int) -> Estimator:
        """Read a text that combines estimators. Each part is read by itself, and a name then stands for it."""
        parts: dict[str, Estimator] = {}
        pieces, start = [], 0
        while word := _WORD.search(text, start):
            name, end, part = canonical(word[1]), word.end(), None
            if not word[2]:
                part = self._named(name, depth)
            elif name == "debias":
                end = _closing(text, end)
                part = self._debiased(text[word.end() : end - 1], depth)
            elif name == "formula":
                end = _closing(text, end)
                base, keywords = _call(name, text[word.end() : end - 1], "on=new")
                part = formula(base, **keywords, constants=self._constants_in(base), name=text[word.start() : end])
            elif name == "likelihood_ratio":
                end = _closing(text, end)
                part = self.likelihood(name).likelihood_ratio(text[word.end() : end - 1])
            elif name in _AVERAGES:
                end = _closing(text, end)
                part = self._read(text[word.start() : end], depth)
            if part is not None:
                name = f"part_{len(parts)}_" if word[2] else name
                parts[name] = part
            pieces.append(text[start:end] if part is None else text[start : word.start()] + name)
            start = end
        rest = "".join([*pieces, text[start:]])
        if (only := canonical(rest.strip())) in parts:
            return parts[only]
        constants = {name: ends for name, ends in self._constants_in(rest).items() if name not in parts}
        return combine(rest, parts, constants=constants, name=title_of(text, None))

    def _named(self, name: str, depth: int) -> Estimator | None:
        """The part that a name in a combination stands for, if any."""
        if name in self._let:
            self._met.add(name)
            return replace(self._read(self._let[name], depth), name=name)
        if "logpdf" in self._given:
            from asymptotics._families.likelihood.problem import Likelihood

            fit = self._fit.fit
            for symbol in (symbol for symbol in (*fit.unknowns, *fit.density.known) if symbol.name == name):
                return Defined(name=name, home=Likelihood((fit,)), expression=symbol)
        if name in ("n", "pi", "π", *self._constants):
            return None
        if name in CATALOGUE and not self._given.keys() & _OWN:
            return CATALOGUE[name]
        ways = f"name a part with {self._spelled('let')}, or a constant with {self._spelled('constants')}"
        hint = suggestion(name, [*self._let, *(() if self._given.keys() & _OWN else CATALOGUE)])
        raise InputError(f"A combination holds estimators, constants and n, and {name} is none{hint}; {ways}.")

    def _debiased(self, arguments: str, depth: int) -> Estimator:
        base, keywords = _call("debias", arguments, "order=2", "target=limit")
        keywords["target"] = self.target(keywords.get("target"), depth)
        return debias(self._read(base, depth), **keywords, **self._settings)


def _words(text: str) -> Iterable[tuple[str, bool]]:
    """Each name in a formula, and whether it is called."""
    return ((canonical(word[1]), bool(word[2])) for word in _WORD.finditer(text))


def _call(name: str, arguments: str, *examples: str) -> tuple[str, dict[str, Any]]:
    """Split a call into its first argument and its keywords, which must be among those of the ``examples``.

    An argument with no keyword takes that of the first example.
    """
    base, *rest = split_arguments(arguments)
    keys, keywords = [example.partition("=")[0] for example in examples], {}
    for argument in rest:
        keyword = re.fullmatch(r"(\w+)\s*=\s*(.*)", argument, re.DOTALL)
        key, value = keyword.groups() if keyword else (keys[0], argument)
        if key not in keys or key in keywords:
            raise InputError(f"{name} cannot take {argument!r}; write it as {name}(X, {', '.join(examples)}).")
        keywords[key] = value.strip("'\"")
    return base, keywords


def _values(laws: Any) -> Iterable[Any]:
    return laws.values() if isinstance(laws, Mapping) else ()


def _closing(text: str, start: int) -> int:
    """The place after the bracket that closes the one just before ``start``."""
    depth = 1
    for place, character in enumerate(text[start:], start + 1):
        if not (depth := depth + {"(": 1, ")": -1}.get(character, 0)):
            return place
    raise InputError(f"A bracket in {text!r} is not closed; check the formula's brackets.")
