"""A `Program` as a self-contained function in Python, R or C.

The function computes its value in doubles, and beside it a bound on the rounding error. Where that leaves fewer than
six digits, it calls a second form of the formula in wide numbers, which stands after it with its routines.
"""

import ast
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import resources

import sympy as sp

from asymptotics._algebra import runtime, wide, wide_functions
from asymptotics._algebra.careful import careful
from asymptotics._algebra.program import Assignment, Program, Quadrature
from asymptotics._algebra.python_source import PythonWriter
from asymptotics._algebra.rounding import TOLERANCE
from asymptotics._algebra.source import Writer
from asymptotics._expansion.identifiers import identifier, is_free
from asymptotics._expansion.translation import C_SYNTAX, R_SYNTAX, Syntax, translated

_WIDTH = 100
_LONGEST_COMPILED = 3000
_LONGEST_PART = 50
"""R's console takes a time that grows with the square of a statement's lines, so long ones are cut up."""
_AGAIN = "Where doubles leave fewer than six digits, compute again in wide numbers."


class Emitter(Writer):
    """Writes one function, from its program and the `bounded` form of that.

    ``labels`` are the names that the header gives to temporaries.
    """

    dialect: str
    title: str
    stem = ""
    """What sets the names of the formula's wide form apart from another formula's, if the prefix does not."""

    def __init__(self, name: str, program: Program, bounded: Program, labels: Mapping[sp.Symbol, str]) -> None:
        super().__init__(self.dialect, {}, program.aliases)
        self.name, self.program = name, bounded
        self.careful, self.careful_inputs = careful(program, self.program.errors, self.stem.format(name))
        self._taken, self._numbers, self._sizes = {name}, itertools.count(1), itertools.count(1)
        # Names that can be kept are claimed first, so that no renamed argument takes one.
        for symbol in sorted(program.arguments, key=lambda symbol: not self._usable(symbol.name)):
            self.names[symbol] = self._claim(symbol.name)
        self.names |= {symbol: self._claim(label) for symbol, label in labels.items()}

    def _usable(self, name: str) -> bool:
        return name not in self._taken and is_free(self.title.lower(), name)

    def _claim(self, wish: str) -> str:
        self._taken.add(name := identifier(wish, self._usable))
        return name

    def temporary(self, symbol: sp.Symbol) -> str:
        if symbol.name.startswith("Dummy"):
            return self._claim(f"t{next(self._numbers)}")
        numbered = symbol.name in ("size", "moved", "jolt")
        return self._claim(f"{symbol.name}{next(self._sizes)}" if numbered else symbol.name)

    def source(self, header: Sequence[str]) -> str:
        """The whole file. The lines of ``header`` are printable ASCII."""
        raise NotImplementedError

    def _support(self, blocks: Mapping[str, str], mention: str) -> list[str]:
        """The blocks of the routines that are called, and of those that they call, in their own order."""
        used: set[str] = set()
        while fresh := (self.routines & set(blocks)) - used:
            used |= fresh
            self.routines |= {called for name in fresh for called in re.findall(mention, blocks[name])}
        return [block for name, block in blocks.items() if name in used]

    def _wide_support(self, file: str, syntax: Syntax, mention: str) -> list[str]:
        """The wide form of the formula, after all that it calls."""
        functions = translated(f"{inspect.getsource(wide_functions)}\n{self.careful}", syntax)
        folded = {name: "\n".join(_folded(block.split("\n"), "")) for name, block in functions.items()}
        return self._support(_blocks(file, mention) | folded, mention)

    def _sum_of_arguments(self) -> str:
        """Finite if they all are. Where one is not, the value in doubles stands."""
        return " + ".join(self.names[symbol] for symbol in self.program.arguments) or "0.0"


def _blocks(file: str, mention: str) -> dict[str, str]:
    """The routines of a support file, each under the first name that it mentions, other than its type."""
    text = resources.files(__package__).joinpath("support", file).read_text(encoding="ascii")
    return {re.findall(mention, re.sub(r"static \w+", "", block))[0]: block for block in text.strip().split("\n\n")}


def _python_blocks(source: str) -> dict[str, str]:
    """The functions, classes and constants of Python source, without their annotations."""
    lines, blocks = source.split("\n"), {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
            name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
            block = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            blocks[name] = re.sub(r"(:| ->) (Wide \| float|Wide|Any|bool|int|float|None)\b(?!\()", "", block)
    return blocks


def _folded(lines: Iterable[str], indent: str) -> Iterator[str]:
    """Long lines broken after an operator, a comma or the bracket of a call, where R too reads on."""
    for line in lines:
        line = indent + line
        margin = " " * (len(line) - len(line.lstrip()) + 4)
        while len(line) > _WIDTH and not line.lstrip().startswith(("#", "/*")):
            weak = [found.end() for found in re.finditer(r"(?<!\*)[*/](?!\*)|(?<=\w)\((?!\))", line[:_WIDTH])]
            strong = [found.end() for found in re.finditer(r" [+-] |, ", line[:_WIDTH]) if found.end() > _WIDTH // 2]
            if not (cuts := strong or weak):
                break
            yield line[: cuts[-1]].rstrip()
            line = margin + line[cuts[-1] :]
        yield line


def _parts(lines: Sequence[str]) -> list[list[str]]:
    """The lines in runs of whole statements. A statement goes on while its lines are indented, or close a brace."""
    parts: list[list[str]] = [[]]
    for line in lines:
        if len(parts[-1]) >= _LONGEST_PART and line[0] not in " }":
            parts.append([])
        parts[-1].append(line)
    return parts


def _body(function: str, indent: int) -> tuple[list[str], list[str]]:
    """A function's lines up to its opening brace, and those within the braces without their indent."""
    lines = function.split("\n")
    start = next(place for place, line in enumerate(lines, 1) if line.endswith("{"))
    return lines[:start], [line[indent:] for line in lines[start:-1]]


class Python(Emitter, PythonWriter):
    dialect, title, stem = "numpy", "Python", "{0}__"

    def source(self, header: Sequence[str]) -> str:
        arguments = self.listing(self.program.arguments)
        value, error = self.program.outputs
        body = [*self.steps(self.program.steps), f"_value = {self.expression(value)}"]
        body += [f"_error = {self.expression(error)}", f"# {_AGAIN}"]
        body += [f"_sure = np.isfinite(_value) & (_error <= {TOLERANCE}*np.abs(_value))"]
        body += [f"_doubtful = ~_sure & np.isfinite({self._sum_of_arguments()})"]
        again = f"{self.routine(self.stem.format(self.name) + 'careful')}, _value, _doubtful"
        body += [f"_value = {self.routine('redo')}({again}, [{self.listing(self.careful_inputs)}])"]
        lines = [f"[{arguments}] = [np.asarray(_a, dtype=float) for _a in [{arguments}]]"]
        lines += ['with np.errstate(all="ignore"):', *(f"    {line}" for line in body), "return _value[()]"]
        function = self._foldable([f"def {self.name}({arguments}):", *(f"    {line}" for line in lines)])
        modules = (runtime, wide, wide_functions)
        blocks = _python_blocks("\n".join([self._foldable(self.careful.split("\n")), *map(inspect.getsource, modules)]))
        called = rf"(?<![\w.])({'|'.join(blocks)})(?=[(\[)]|:\n)"
        support = [re.sub(rf"{called}|^([A-Z]+)(?= =)", r"_\1\2", block) for block in self._support(blocks, called)]
        imports = ["import numpy as np", *["from scipy import special"] * ("special." in function)]
        top = "\n".join([*(f"# {line}".rstrip() for line in header), "", *imports])
        return "\n\n\n".join([top, function, *support]) + "\n"

    @staticmethod
    def _foldable(lines: Iterable[str]) -> str:
        """Python reads on to the next line only inside brackets."""
        statement = r"^( *(?:\w+ = |return ))(.*)"
        return "\n".join(_folded((re.sub(statement, r"\1(\2)", x) if len(x) > _WIDTH else x for x in lines), ""))


class R(Emitter):
    dialect, title, prefix = "r", "R", "."

    def _steps(self, steps: Iterable[Assignment | Quadrature]) -> Iterator[str]:
        for step in steps:
            if isinstance(step, Assignment):
                yield f"{self.expression(step.target)} <- {self.expression(step.value)}"
                continue
            yield f".integrand <- function({self.listing(step.inputs)}) {{"
            body = [*_folded([*self._steps(step.steps), f"list({self.listing(step.values)})"], "")]
            yield from (f"  {line}" for line in (self._quoted(body, []) if step.routine == "shake" else body))
            yield "}"
            routine = self.routine(step.routine)
            where = f"list({self.listing(step.inputs[2:])}), list({self.listing(step.edges)})"
            yield f".sums <- {self.routine('pointwise')}({routine}, .integrand, {where}, {str(step.whole).upper()})"
            results = enumerate(step.targets + step.errors, 1)
            yield from (f"{self.expression(target)} <- .sums[, {k}]" for k, target in results)

    def _moved_out(self, codes: re.Match[str]) -> str:
        """The name of a long vector, which is built a part at a time after the function."""
        name, lines = f".{self.name}.codes{next(self._numbers)}", textwrap.wrap(" ".join(codes[1].split()), _WIDTH)
        for start in range(0, len(lines), _LONGEST_PART):
            part = "\n  ".join(lines[start : start + _LONGEST_PART]).rstrip(",")
            self._outside.append(f"{name} <- c({f'{name},' * bool(start)}\n  {part})")
        return name

    def _quoted(self, body: list[str], rest: list[str]) -> list[str]:
        """Statements that run ``body`` and then ``rest``. A very long body is moved, in parts, after the function."""
        if sum(map(len, body)) <= _LONGEST_COMPILED:
            return body + rest
        if len(body) > 10 * _LONGEST_PART:
            parts, body = _parts(body), []
            for part in parts:
                name = f".{self.name}.part{next(self._numbers)}"
                self._outside += [f"{name} <- quote({{", *(f"  {line}" for line in part), "})"]
                body.append(f"eval({name})")
        note = "# Quoted so that R runs it without first compiling it, which would take far longer."
        return [note, "eval(quote({", *(f"  {line}" for line in body + rest), "}), new.env())"]

    def source(self, header: Sequence[str]) -> str:
        self._outside: list[str] = []
        names = [self.names[symbol] for symbol in self.program.arguments]
        lines = [f".sizes <- c({', '.join(['1', *(f'length({name})' for name in names)])})"]
        lines += ["if (min(.sizes) == 0) return(numeric(0))"]
        lines += [f"{name} <- rep_len(as.double({name}), max(.sizes))" for name in names]
        value, error = self.program.outputs
        body = [*self._steps(self.program.steps), f".value <- rep_len({self.expression(value)}, max(.sizes))"]
        body += [f".error <- {self.expression(error)}"]
        again = f"{self.routine('careful')}({', '.join(f'{self.expression(x)}[.i]' for x in self.careful_inputs)})"
        mention = r"(?<![\w.])\.([a-z_][a-z_0-9]*)\b"
        *routines, formula, verdict = self._wide_support("wide.R", R_SYNTAX, mention)
        head, steps = _body(re.sub(r"(?<=\()c\(([-\d,\s]{3000,})\)", self._moved_out, formula), 2)
        formula = "\n".join([*head, *(f"  {line}" for line in self._quoted(steps, [])), "}"])
        rest = [f".sure <- is.finite(.value) & .error <= {TOLERANCE}*abs(.value)"]
        rest += [f".doubtful <- which(!(.sure %in% TRUE) & is.finite({self._sum_of_arguments()}))"]
        rest += ["if (!length(.doubtful)) return(.value)", "", f"# {_AGAIN}"]
        rest += ["# Quoted so that R spends no time on these routines until they are needed.", "eval(quote({"]
        rest = [*_folded(rest, ""), *(f"  {line}" for line in "\n\n".join([*routines, formula, verdict]).split("\n"))]
        rest += _folded(["}))", f"for (.i in .doubtful) .value[.i] <- {again}", ".value"], "")
        support = self._support(_blocks("routines.R", mention), mention)
        lines = [*(line for block in support for line in [*block.split("\n"), ""]), *_folded(lines, "")]
        inside = [f"  {line}".rstrip() for line in lines + self._quoted([*_folded(body, "")], rest)]
        top = [f"# {line}".rstrip() for line in header]
        return "\n".join([*top, f"{self.name} <- function({', '.join(names)}) {{", *inside, "}", *self._outside, ""])


class C(Emitter):
    dialect, title = "c", "C"

    def _define(self, symbol: sp.Symbol, value: str) -> str:
        return f"const double {self.expression(symbol)} = {value};"

    def _function(self, signature: str, variables: Iterable[str], lines: list[str]) -> str:
        """A function, in which each of the ``variables`` that nothing reads is marked so."""
        read = set(re.findall(r"\w+", " ".join(line.partition(" = ")[2] or line for line in lines)))
        unused = [f"(void){name};" for name in variables if name not in read]
        return "\n".join([signature, "{", *_folded([*lines[:-1], *unused, lines[-1]], "    "), "}"])

    def _integrand(self, name: str, step: Quadrature) -> str:
        inputs, values = f"{self.prefix}in", f"{self.prefix}out"
        lines = [self._define(symbol, f"{inputs}[{k}]") for k, symbol in enumerate(step.inputs[2:])]
        lines += [self._define(inner.target, self.expression(inner.value)) for inner in step.steps]
        lines += [f"{values}[{k}] = {self.expression(value)};" for k, value in enumerate(step.values)]
        anchor, offset = map(self.expression, step.inputs[:2])
        signature = f"static void {name}(double {anchor}, double {offset}, const double *{inputs}, double *{values})"
        return self._function(signature, [anchor, offset, inputs], lines)

    def source(self, header: Sequence[str]) -> str:
        self.prefix = f"{self.name}__"
        lines: list[str] = []
        integrands: list[str] = []
        variables = list(self.program.arguments)
        for step in self.program.steps:
            if isinstance(step, Assignment):
                lines.append(self._define(step.target, self.expression(step.value)))
                variables.append(step.target)
                continue
            name, sums = (f"{self.prefix}{stem}{len(integrands) + 1}" for stem in ("integrand", "sums"))
            integrands.append(self._integrand(name, step))
            routine, count = self.routine(step.routine), len(step.values)
            inputs, edges = (f"(double[]){{{self.listing(part) or 0}}}" for part in (step.inputs[2:], step.edges))
            lines.append(f"double {sums}[{count}];")
            lines.append(
                f"{routine}({name}, {inputs}, {len(step.edges) - 1}, {edges}, {step.whole:d}, {count}, {sums});"
            )
            lines += [self._define(target, f"{sums}[{k}]") for k, target in enumerate(step.targets + step.errors)]
            variables += step.targets + step.errors
        value, error = map(self.expression, self.program.outputs)
        sure = f"isfinite({value}) && {error} <= {TOLERANCE}*fabs({value})"
        lines.append(f"if (({sure}) || !isfinite({self._sum_of_arguments()})) return {value};")
        lines.append(f"return {self.routine('careful')}({self.listing(self.careful_inputs)});")
        again = f"static double aux_careful({', '.join(['double'] * len(self.careful_inputs)) or 'void'});"
        declaration = "\n".join([f"/* {_AGAIN} */", *_folded([again], "")])
        arguments = ", ".join(f"double {self.names[symbol]}" for symbol in self.program.arguments) or "void"
        function = self._function(f"double {self.name}({arguments})", map(self.expression, variables), lines)
        support = self._support(_blocks("routines.c", r"aux_(\w+)"), r"aux_(\w+)")
        # A space defuses what would open or close a comment, or be read as a trigraph.
        safe = (re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line) for line in header)
        top = "\n".join(["/*", *(f" * {line}".rstrip() for line in safe), " */", "#include <math.h>"])
        before, after = (
            [block.replace("aux_", self.prefix) for block in blocks]
            for blocks in ([*support, declaration], self._wide_support("wide.c", C_SYNTAX, r"aux_(\w+)"))
        )
        return "\n\n".join([top, *before, *integrands, function, *after]) + "\n"
