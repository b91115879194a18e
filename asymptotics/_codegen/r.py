"""A formula as a file of R. The routines stand inside its function, so they add no names to a user's session."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from asymptotics._codegen.emitter import AGAIN, WIDTH, Emitter, folded, support_blocks
from asymptotics._codegen.program import Assignment, Quadrature
from asymptotics._codegen.rounding import TOLERANCE
from asymptotics._codegen.translation import Syntax

_LONGEST_COMPILED = 3000
_LONGEST_PART = 50
"""R's console takes a time that grows with the square of a statement's lines, so long ones are cut up."""
_SYNTAX = Syntax(
    indent=2,
    comment="# {0}",
    function=".{name} <- function({parameters}) {{",
    parameter="{name}",
    first_assignment="{0} <- {1}",
    assignment="{0} <- {1}",
    returning="return({0})",
    loop="for ({0} in seq_len({1}) - 1) {{",
    item="c({0})[{1} + 1]",
    call=".{0}({1})",
    integers="c({1})",
    wides="list({1})",
)


def _parts(lines: Sequence[str]) -> list[list[str]]:
    """The lines in runs of whole statements. A statement goes on while its lines are indented, or close a brace."""
    parts: list[list[str]] = [[]]
    for line in lines:
        if len(parts[-1]) >= _LONGEST_PART and line[0] not in " }":
            parts.append([])
        parts[-1].append(line)
    return parts


def _body(function: str) -> tuple[list[str], list[str]]:
    """A function's lines up to its opening brace, and those within the braces without their indent."""
    lines = function.split("\n")
    start = next(place for place, line in enumerate(lines, 1) if line.endswith("{"))
    return lines[:start], [line[_SYNTAX.indent :] for line in lines[start:-1]]


class R(Emitter):
    dialect, title, prefix = "r", "R", "."

    def _steps(self, steps: Iterable[Assignment | Quadrature]) -> Iterator[str]:
        for step in steps:
            if isinstance(step, Assignment):
                yield f"{self.expression(step.target)} <- {self.expression(step.value)}"
                continue
            unknowns = "".join(f", {self.expression(unknown)} = NaN" for unknown in step.unknowns)
            yield f".integrand <- function({self.listing(step.inputs + step.columns)}{unknowns}) {{"
            body = [*folded([*self._steps(step.steps), f"list({self.listing(step.values)})"], "")]
            yield from (f"  {line}" for line in (self._quoted(body, []) if step.routine == "shake" else body))
            yield "}"
            routine = self.routine(step.routine)
            inputs = f"list({self.listing(step.inputs[2:])})"
            if step.design:
                yield f".sums <- {routine}(.integrand, {inputs}, list({', '.join(self.columns[step.design])}))"
            else:
                where = f"{inputs}, list({self.listing(step.edges)}), {str(step.whole).upper()}"
                yield f".sums <- {self.routine('pointwise')}({routine}, .integrand, {where})"
            results = enumerate(step.targets + step.errors, 1)
            yield from (f"{self.expression(target)} <- .sums[, {k}]" for k, target in results)

    def _moved_out(self, codes: re.Match[str]) -> str:
        """The name of a long vector, which is built a part at a time after the function."""
        name, lines = f".{self.name}.codes{next(self._numbers)}", textwrap.wrap(" ".join(codes[1].split()), WIDTH)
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
        *routines, formula, verdict = self._wide_support("wide.R", _SYNTAX, mention)
        head, steps = _body(re.sub(r"(?<=\()c\(([-\d,\s]{3000,})\)", self._moved_out, formula))
        formula = "\n".join([*head, *(f"  {line}" for line in self._quoted(steps, [])), "}"])
        rest = [f".sure <- is.finite(.value) & .error <= {TOLERANCE}*abs(.value)"]
        rest += [f".doubtful <- which(!(.sure %in% TRUE) & is.finite({self._sum_of_arguments()}))"]
        rest += ["if (!length(.doubtful)) return(.value)", "", f"# {AGAIN}"]
        rest += ["# Quoted so that R spends no time on these routines until they are needed.", "eval(quote({"]
        rest = [*folded(rest, ""), *(f"  {line}" for line in "\n\n".join([*routines, formula, verdict]).split("\n"))]
        rest += folded(["}))", f"for (.i in .doubtful) .value[.i] <- {again}", ".value"], "")
        support = self._support(support_blocks("routines.R", mention), mention)
        lines = [*(line for block in support for line in [*block.split("\n"), ""]), *folded(lines, "")]
        inside = [f"  {line}".rstrip() for line in lines + self._quoted([*folded(body, "")], rest)]
        top = [f"# {line}".rstrip() for line in header]
        names += self.vectors
        return "\n".join([*top, f"{self.name} <- function({', '.join(names)}) {{", *inside, "}", *self._outside, ""])
