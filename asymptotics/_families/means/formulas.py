"""Reading functions of sample means and of named variables. All text goes through the one parser."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from asymptotics._algebra import symbols
from asymptotics._algebra.parser import MAX_LENGTH, RESERVED, parse, split_arguments
from asymptotics._algebra.tagged import Constant
from asymptotics._families.means.laws import POSITIVE_KINDS, SIGNATURES, Law, written_law
from asymptotics._families.means.sample_means import Mean, OfMeans, require_few
from asymptotics._families.means.variables import LAWS, OfVariables
from asymptotics._problem.arguments import require_used
from numeric.errors import InputError, UnsupportedError

MAX_DEGREE = 8
_ARITY = {"mean": 1, "var": 1, "sd": 1, "cov": 2, "corr": 2}
_CALL = re.compile(rf"\b({'|'.join(_ARITY)})\s*\(")


class _Names:
    """The symbols of one definition, by name. A user's own SymPy symbols are kept as they are."""

    def __init__(self, sources: Iterable[Any], positive: Iterable[str], constants: Mapping[str, Constant]) -> None:
        self.known: dict[str, sp.Expr] = {}
        self.positive = set(positive)
        for source in sources:
            own = sp.ordered(source.atoms(sp.Symbol)) if isinstance(source, sp.Expr) else ()
            for symbol in map(symbols.renamed, own):
                if self.known.setdefault(symbol.name, symbol) != symbol and symbol.name != "n":
                    raise InputError(f"Two different symbols are called {symbol.name}; use one, or rename the other.")
        self.known |= {**constants, "n": symbols.n}

    def read(self, formula: Any) -> sp.Expr:
        return parse(formula, self.known, new_symbol=self._new, declared=self.positive)

    def _new(self, name: str) -> sp.Symbol:
        symbol = sp.Symbol(name, positive=True) if name in self.positive else sp.Symbol(name, real=True)
        return self.known.setdefault(name, symbol)

    def variable(self, name: str, *, positive: bool) -> sp.Symbol:
        name = symbols.canonical(name)
        if not name.isidentifier() or name in {*RESERVED, "n"} or isinstance(self.known.get(name), Constant):
            raise InputError(f"{name!r} cannot name a variable; use a plain name such as x.")
        self.known[name] = sp.Symbol(name, real=True, positive=positive or None)
        return self.known[name]


def _laws(
    given: Mapping[str, Any], formula: Any, positive: Iterable[str], constants: Mapping[str, Constant]
) -> tuple[_Names, dict[str, Law]]:
    """The symbols of a definition, and its laws by variable.

    A symbol is taken as positive if some parameter that must be positive is a positive multiple of it.
    """
    written = {key: written_law(law) for key, law in given.items()}
    names = _Names([formula, *(x for _, arguments in written.values() for x in arguments)], positive, constants)
    for name, arguments in written.values():
        for kind, argument in zip(SIGNATURES[name].values(), arguments, strict=True):
            value = _Names((), positive, constants).read(argument)
            if kind in POSITIVE_KINDS:
                names.positive |= {x.name for x in value.free_symbols if (value / x).is_positive}
    return names, {key: Law(name, tuple(map(names.read, arguments))) for key, (name, arguments) in written.items()}


def _mapping(given: Any, keyword: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"{keyword} must map each variable to its law, as in {{'x': 'gamma(a, s)'}}.")
    laws = (given or {}).items()
    return symbols.by_name({", ".join(map(str, key)) if isinstance(key, tuple) else key: law for key, law in laws})


def _require_independent(laws: Iterable[Law], variables: Iterable[sp.Symbol]) -> None:
    if {x.name for law in laws for x in sp.Tuple(*law.arguments).free_symbols} & {x.name for x in variables}:
        raise UnsupportedError("The parameters of a law cannot be variables; give independent laws.")


class _Averages:
    """Puts a symbol for each mean and covariance in a formula."""

    def __init__(self, names: _Names) -> None:
        self.names = names

    def read(self, formula: Any) -> sp.Expr:
        if isinstance(formula, sp.Expr):
            formula = formula.replace(
                lambda x: isinstance(x, AppliedUndef) and x.name in _ARITY,
                lambda x: sp.Symbol(self._held(x.name, x.args)),
            )
        elif isinstance(formula, str) and len(formula) <= MAX_LENGTH:
            while calls := list(_CALL.finditer(formula)):
                call = calls[-1]
                end, depth = call.end(), 1
                while depth and end < len(formula):
                    depth += {"(": 1, ")": -1}.get(formula[end], 0)
                    end += 1
                if depth:
                    raise InputError(f"A bracket after {call[1]} is not closed; check the formula's brackets.")
                held = self._held(call[1], split_arguments(formula[call.end() : end - 1]))
                formula = f"{formula[: call.start()]} {held} {formula[end:]}"
        return self.names.read(formula)

    def _held(self, name: str, arguments: Iterable[Any]) -> str:
        """Work out one call, such as var(x), and give a new name under which the parser will find its value."""
        parts = [self.names.read(argument) for argument in arguments]
        if len(parts) != _ARITY[name]:
            raise InputError(f"{name} does not take {len(parts)} arguments; check its commas.")
        x, y = parts[0], parts[-1]
        value = self._mean(x) if name == "mean" else self._covariance(x, y)
        if name == "corr":
            value /= sp.sqrt(self._covariance(x, x)) * sp.sqrt(self._covariance(y, y))
        held = f"{name}_{len(self.names.known)}_"
        self.names.known[held] = sp.sqrt(value) if name == "sd" else value
        return held

    def _mean(self, x: sp.Expr) -> sp.Expr:
        """The sample mean of x. Inner means, as in mean((x - mean(x))^3), come out of it as factors, and so does n."""
        inner = {symbols.n, *x.atoms(Mean)}
        if not x.free_symbols & inner:
            return Mean.of(x) if x.free_symbols else x
        total = sp.S.Zero
        for term in sp.Add.make_args(sp.expand(x)):
            own, outside = term.as_independent(*inner, as_Add=False)
            if outside.free_symbols - inner:
                raise UnsupportedError(
                    f"{outside} cannot be averaged; inside a mean, use n and other means as factors."
                )
            weight, own = own.as_coeff_Mul()
            total += weight * outside * self._mean(own)
        return total

    def _covariance(self, x: sp.Expr, y: sp.Expr) -> sp.Expr:
        if sp.Tuple(x, y).has(symbols.n, Mean):
            return self._mean(x * y) - self._mean(x) * self._mean(y)
        return Mean.of(x, y)


def read_means(
    formula: Any, distribution: Any, positive: Iterable[Any], constants: Mapping[str, Constant]
) -> tuple[OfMeans, sp.Expr]:
    """The problem and the function of `Mean`s that a formula in mean, var, sd, cov and corr stands for."""
    wanted = set(map(symbols.canonical, [positive] if isinstance(positive, str) else positive))
    names, laws = _laws(_mapping(distribution, "distribution"), formula, wanted, constants)
    groups = []
    for key, law in laws.items():
        own = tuple(names.variable(x, positive=law.is_positive and not law.is_discrete) for x in split_arguments(key))
        if len(own) != 1 + (law.name == "bivariate_normal"):
            raise InputError(f"{law.name} is no law for {key}; give bivariate_normal to a pair, and the others to one.")
        if any(x.has(symbols.n) for x in law.arguments):
            raise UnsupportedError(f"The law of one observation cannot depend on n; use expectation for {law}.")
        groups.append((own, law))
    expression = _Averages(names).read(formula)
    if not expression.has(Mean):
        raise InputError(f"{formula} has no sample mean in it; write it in mean, var, sd, cov and corr.")
    summands = [summand for mean in Mean.within([expression]) for summand in mean.tag]
    variables = [x for own, _ in groups for x in own] or sorted(
        sp.Tuple(*summands).free_symbols - set(constants.values()), key=str
    )
    if len({x.name for x in variables}) < len(variables):
        raise InputError("A variable has two laws; give each variable one.")
    for summand in summands:
        if not summand.has(*variables):
            raise InputError(f"{summand} is averaged but has no law; add one to the distribution.")
        if any(abs(x.exp) > MAX_DEGREE for x in summand.atoms(sp.Pow) if x.exp.is_Rational):
            raise InputError(f"{summand} has too high a power; keep powers within ±{MAX_DEGREE} inside a mean.")
    if outside := [x for x in variables if expression.has(x)]:
        raise InputError(f"{outside[0]} stands outside every mean; write mean({outside[0]}).")
    if unknown := wanted - set(names.known):
        raise InputError(f"positive names {min(unknown)}, which is not in the formula or the laws; check its spelling.")
    _require_independent(laws.values(), variables)
    require_used(constants, expression, *summands, *(x for law in laws.values() for x in law.arguments))
    if not laws and (
        clash := [x for x in sp.Tuple(expression, *summands).free_symbols if re.fullmatch(r"k_[\d_]+", x.name)]
    ):
        raise InputError(f"{clash[0]} is the name of a cumulant; rename it.")
    require_few((expression,))
    problem = OfMeans(tuple(groups), tuple(variables))
    problem.require((expression,), {}, 0)
    return problem, expression


def read_variables(formula: Any, variables: Any, constants: Mapping[str, Constant]) -> tuple[OfVariables, sp.Expr, Any]:
    """The problem, the expression, and the formula with names in place of the variables of ``sympy.stats``."""
    given = _mapping(variables, "variables")
    if isinstance(formula, sp.Expr):
        # The variables of sympy.stats are only read, since rebuilding one can take very long.
        plain, walk = {}, sp.preorder_traversal(formula)
        for node in walk:
            if type(node).__name__ == "RandomSymbol":
                walk.skip()
                if given.setdefault(node.symbol.name, node) != node:
                    raise InputError(f"Two different variables are called {node.symbol.name}; rename one.")
                plain[node] = sp.Symbol(node.symbol.name)
        formula = formula.xreplace(plain)
    names, laws = _laws(given, formula, (), constants)
    for key, law in laws.items():
        if law.basic.name not in LAWS:
            raise UnsupportedError(
                f"{key} is {law.name}; use normal, chi_square, gamma, binomial or poisson variables."
            )
    random = {names.variable(key, positive=law.basic.name == "gamma"): law for key, law in laws.items()}
    expression = names.read(formula)
    used = tuple(((x,), law) for x, law in random.items() if expression.has(x))
    _require_independent((law for _, law in used), random)
    if not used:
        raise InputError(f"{formula} has no random variable; give its law, as in variables={{'X': 'chi_square(n)'}}.")
    require_used(constants, expression, *(x for _, law in used for x in law.arguments))
    problem = OfVariables(used)
    problem.max_order((expression,))  # refuses too many variables
    problem.require((expression,), {}, 0)
    return problem, expression, formula
