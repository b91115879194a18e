"""A formula as a file of C99. Its routines are static and carry its name, so several files can be joined."""

import re
from collections.abc import Iterable, Sequence

import sympy as sp

from asymptotics._codegen.emitter import AGAIN, Emitter, folded, support_blocks
from asymptotics._codegen.program import Assignment, Quadrature
from asymptotics._codegen.rounding import TOLERANCE
from asymptotics._codegen.translation import Syntax

_SYNTAX = Syntax(
    indent=4,
    comment="/* {0} */",
    function="static {type} aux_{name}({parameters}{void})\n{{",
    parameter="{type} {name}",
    first_assignment="aux_Wide {0} = {1};",
    assignment="{0} = {1};",
    returning="return {0};",
    loop="for (int {0} = 0; {0} < {1}; {0}++) {{",
    item="(double[]){{{0}}}[{1}]",
    call="aux_{0}({1})",
    integers="{0}, (const int[]){{{1}}}",
    wides="{0}, (const aux_Wide[]){{{1}}}",
)


class C(Emitter):
    dialect, title = "c", "C"

    def _define(self, symbol: sp.Symbol, value: str) -> str:
        return f"const double {self.expression(symbol)} = {value};"

    def _function(self, signature: str, variables: Iterable[str], lines: list[str]) -> str:
        """A function, in which each of the ``variables`` that nothing reads is marked so."""
        read = set(re.findall(r"\w+", " ".join(line.partition(" = ")[2] or line for line in lines)))
        unused = [f"(void){name};" for name in variables if name not in read]
        return "\n".join([signature, "{", *folded([*lines[:-1], *unused, lines[-1]], "    "), "}"])

    def _integrand(self, step: Quadrature) -> str:
        """Write the function that a step calls, after any that it calls in turn, and give its name."""
        inputs, values, varying = f"{self.prefix}in", f"{self.prefix}out", step.unknowns + step.columns
        lines = [self._define(symbol, f"{inputs}[{k}]") for k, symbol in enumerate(varying + step.inputs[2:])]
        inner, variables = self._steps(step.steps)
        lines += [*inner, *(f"{values}[{k}] = {self.expression(value)};" for k, value in enumerate(step.values))]
        anchor, offset = map(self.expression, step.inputs[:2])
        name = f"{self.prefix}integrand{len(self._integrands) + 1}"
        signature = f"static void {name}(double {anchor}, double {offset}, const double *{inputs}, double *{values})"
        defined = [anchor, offset, inputs, *map(self.expression, (*varying, *variables))]
        self._integrands.append(self._function(signature, defined, lines))
        return name

    def _steps(self, steps: Iterable[Assignment | Quadrature]) -> tuple[list[str], list[sp.Symbol]]:
        """The statements, and the variables that they define."""
        lines: list[str] = []
        variables: list[sp.Symbol] = []
        for step in steps:
            if isinstance(step, Assignment):
                lines.append(self._define(step.target, self.expression(step.value)))
                variables.append(step.target)
                continue
            name, count = self._integrand(step), len(step.values)
            sums, routine = f"{self.prefix}sums{len(self._integrands)}", self.routine(step.routine)
            given = (*[sp.S.Zero] * len(step.unknowns + step.columns), *step.inputs[2:])
            inputs, edges = (f"(double[]){{{self.listing(part) or 0}}}" for part in (given, step.edges))
            where = f"{len(step.edges) - 1}, {edges}, {step.whole:d}"
            if step.design:
                columns = ", ".join(self.columns[step.design])
                where = f"{len(step.columns)}, (const double *[]){{{columns}}}, {self._rows[step.design]}"
            lines += [f"double {sums}[{count}];", f"{routine}({name}, {inputs}, {where}, {count}, {sums});"]
            lines += [self._define(target, f"{sums}[{k}]") for k, target in enumerate(step.targets + step.errors)]
            variables += step.targets + step.errors
        return lines, variables

    def source(self, header: Sequence[str]) -> str:
        self.prefix = f"{self.name}__"
        self._integrands: list[str] = []
        self._rows = {design: self._claim("rows") for design in self.columns}
        lines, variables = self._steps(self.program.steps)
        variables = [*self.program.arguments, *variables]
        value, error = map(self.expression, self.program.outputs)
        sure = f"isfinite({value}) && {error} <= {TOLERANCE}*fabs({value})"
        lines.append(f"if (({sure}) || !isfinite({self._sum_of_arguments()})) return {value};")
        lines.append(f"return {self.routine('careful')}({self.listing(self.careful_inputs)});")
        again = f"static double aux_careful({', '.join(['double'] * len(self.careful_inputs)) or 'void'});"
        declaration = "\n".join([f"/* {AGAIN} */", *folded([again], "")])
        declared = [f"double {self.names[symbol]}" for symbol in self.program.arguments]
        for design, names in self.columns.items():
            declared += [*(f"const double *{name}" for name in names), f"int {self._rows[design]}"]
        arguments = ", ".join(declared) or "void"
        function = self._function(f"double {self.name}({arguments})", map(self.expression, variables), lines)
        support = self._support(support_blocks("routines.c", r"aux_(\w+)"), r"aux_(\w+)")
        # A space defuses what would open or close a comment, or be read as a trigraph.
        safe = (re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line) for line in header)
        top = "\n".join(["/*", *(f" * {line}".rstrip() for line in safe), " */", "#include <math.h>"])
        before, after = (
            [block.replace("aux_", self.prefix) for block in blocks]
            for blocks in ([*support, declaration], self._wide_support("wide.c", _SYNTAX, r"aux_(\w+)"))
        )
        return "\n\n".join([top, *before, *self._integrands, function, *after]) + "\n"
