"""What Python, R and C share in writing a `Program` as a self-contained function.

The function computes its value in doubles, and beside it a bound on the rounding error. Where that leaves fewer than
six digits, it calls a second form of the formula in wide numbers, which stands after it with its routines.
"""

import inspect
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import resources

import sympy as sp

from asymptotics._codegen import wide_functions
from asymptotics._codegen.careful import careful
from asymptotics._codegen.identifiers import identifier, is_free
from asymptotics._codegen.program import Program, Quadrature
from asymptotics._codegen.source import Writer
from asymptotics._codegen.translation import Syntax, translated

_WEAK = re.compile(r"(?<!\*)[*/](?!\*)|(?<=\w)\((?!\))")
WIDTH = 100
AGAIN = "Where doubles leave fewer than six digits, compute again in wide numbers."


class Emitter(Writer):
    """Writes one function, from its program and the `bounded` form of that.

    ``labels`` are the names that the header gives to temporaries.
    """

    dialect: str
    title: str
    stem = ""
    """The start of the names in the formula's wide form, where ``prefix`` does not keep two formulas' names apart."""

    def __init__(self, name: str, program: Program, bounded: Program, labels: Mapping[sp.Symbol, str]) -> None:
        super().__init__(self.dialect, {}, program.aliases)
        self.name, self.program = name, bounded
        self.careful, self.careful_inputs = careful(program, self.program.errors, self.stem.format(name))
        self._taken, self._numbers, self._sizes = {name}, itertools.count(1), itertools.count(1)
        # Names that can be kept are claimed first, so that no renamed argument takes one.
        for symbol in sorted(program.arguments, key=lambda symbol: not self._usable(symbol.name)):
            self.names[symbol] = self._claim(symbol.name)
        designs = dict.fromkeys(step.design for step in program.steps if isinstance(step, Quadrature) and step.design)
        self.columns = {design: [self._claim(z.name) for z in design.columns] for design in designs}
        """The names of the further arguments, which are vectors."""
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
        texts = {name: "\n".join(folded(block.split("\n"), "")) for name, block in functions.items()}
        return self._support(support_blocks(file, mention) | texts, mention)

    @property
    def vectors(self) -> list[str]:
        return [name for names in self.columns.values() for name in names]

    def _sum_of_arguments(self) -> str:
        """Write the sum of the arguments, which tests that all are finite.

        If one is not, the value in doubles stands.
        """
        return " + ".join(self.names[symbol] for symbol in self.program.arguments) or "0.0"


def support_blocks(file: str, mention: str) -> dict[str, str]:
    """The routines of a support file, each under the first name that it mentions, other than its type."""
    text = resources.files(__package__).joinpath("support", file).read_text(encoding="ascii")
    return {re.findall(mention, re.sub(r"static \w+", "", block))[0]: block for block in text.strip().split("\n\n")}


def folded(lines: Iterable[str], indent: str) -> Iterator[str]:
    """Long lines broken after an operator, a comma or the bracket of a call, where R too reads on."""
    for line in lines:
        line = indent + line
        margin = " " * (len(line) - len(line.lstrip()) + 4)
        while len(line) > WIDTH and not line.lstrip().startswith(("#", "/*")):
            weak = [found.end() for found in _WEAK.finditer(line[: WIDTH + 1]) if found.end() <= WIDTH]
            strong = [found.end() for found in re.finditer(r" [+-] |, ", line[:WIDTH]) if found.end() > WIDTH // 2]
            if not (cuts := strong or weak):
                break
            yield line[: cuts[-1]].rstrip()
            line = margin + line[cuts[-1] :]
        yield line
