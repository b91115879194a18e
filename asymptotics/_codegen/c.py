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

    def _integrand(self, name: str, step: Quadrature) -> str:
        inputs, values = f"{self.prefix}in", f"{self.prefix}out"
        lines = [self._define(symbol, f"{inputs}[{k}]") for k, symbol in enumerate(step.unknowns + step.inputs[2:])]
        lines += [self._define(inner.target, self.expression(inner.value)) for inner in step.steps]
        lines += [f"{values}[{k}] = {self.expression(value)};" for k, value in enumerate(step.values)]
        anchor, offset = map(self.expression, step.inputs[:2])
        signature = f"static void {name}(double {anchor}, double {offset}, const double *{inputs}, double *{values})"
        return self._function(signature, [anchor, offset, inputs, *map(self.expression, step.unknowns)], lines)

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
            given = (*[sp.S.Zero] * len(step.unknowns), *step.inputs[2:])
            inputs, edges = (f"(double[]){{{self.listing(part) or 0}}}" for part in (given, step.edges))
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
        declaration = "\n".join([f"/* {AGAIN} */", *folded([again], "")])
        arguments = ", ".join(f"double {self.names[symbol]}" for symbol in self.program.arguments) or "void"
        function = self._function(f"double {self.name}({arguments})", map(self.expression, variables), lines)
        support = self._support(support_blocks("routines.c", r"aux_(\w+)"), r"aux_(\w+)")
        # A space defuses what would open or close a comment, or be read as a trigraph.
        safe = (re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line) for line in header)
        top = "\n".join(["/*", *(f" * {line}".rstrip() for line in safe), " */", "#include <math.h>"])
        before, after = (
            [block.replace("aux_", self.prefix) for block in blocks]
            for blocks in ([*support, declaration], self._wide_support("wide.c", _SYNTAX, r"aux_(\w+)"))
        )
        return "\n\n".join([top, *before, *integrands, function, *after]) + "\n"
