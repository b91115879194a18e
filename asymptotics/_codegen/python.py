"""A formula as a file of Python, with the source of the routines that it calls."""

import ast
import inspect
import re
from collections.abc import Iterable, Sequence

from asymptotics._algebra.design import Design
from asymptotics._codegen import runtime, wide, wide_functions
from asymptotics._codegen.emitter import AGAIN, WIDTH, Emitter, folded
from asymptotics._codegen.python_source import PythonWriter
from asymptotics._codegen.rounding import TOLERANCE


def _python_blocks(source: str) -> dict[str, str]:
    """The functions, classes and constants of Python source, without their annotations."""
    lines, blocks = source.split("\n"), {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
            name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
            block = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            blocks[name] = re.sub(r"(:| ->) (Wide \| float|Wide|Any|bool|int|float|None)\b(?!\()", "", block)
    return blocks


class Python(Emitter, PythonWriter):
    dialect, title, stem = "numpy", "Python", "{0}__"

    def _columns(self, design: Design) -> str:
        return f"[{', '.join(self.columns[design])}]"

    def source(self, header: Sequence[str]) -> str:
        arguments = self.listing(self.program.arguments)
        value, error = self.program.outputs
        body = [*self.steps(self.program.steps), f"_value = {self.expression(value)}"]
        body += [f"_error = {self.expression(error)}", f"# {AGAIN}"]
        body += [f"_sure = np.isfinite(_value) & (_error <= {TOLERANCE}*np.abs(_value))"]
        body += [f"_doubtful = ~_sure & np.isfinite({self._sum_of_arguments()})"]
        again = f"{self.routine(self.stem.format(self.name) + 'careful')}, _value, _doubtful"
        body += [f"_value = {self.routine('redo')}({again}, [{self.listing(self.careful_inputs)}])"]
        lines = [f"[{arguments}] = [np.asarray(_a, dtype=float) for _a in [{arguments}]]"]
        lines += ['with np.errstate(all="ignore"):', *(f"    {line}" for line in body), "return _value[()]"]
        signature = ", ".join(filter(None, [arguments, *self.vectors]))
        function = self._foldable([f"def {self.name}({signature}):", *(f"    {line}" for line in lines)])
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
        return "\n".join(folded((re.sub(statement, r"\1(\2)", x) if len(x) > WIDTH else x for x in lines), ""))
