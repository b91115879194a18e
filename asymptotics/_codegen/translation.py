"""Functions of wide numbers, which are written once in a small part of Python, as R and as C.

A function may assign to one name, return, and use ``if`` without ``else``, ``while`` and ``for k in range(count)``. Its
expressions have the four operations, ``<``, ``>``, ``and``, calls, and items of constant tuples. A literal, a loop's
counter and an argument annotated ``int`` or ``float`` are plain numbers, and so are their sums, differences and
products. Everything else is wide. An argument of a call is passed as it is, so ``wide(2)`` is not written ``2``.
It may also be a tuple of integers or a list of wide numbers, which C passes after its length.
"""

import ast
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_OPERATIONS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_CHUNK = 10**15


@dataclass(frozen=True, kw_only=True)
class Syntax:
    """Format strings for what differs between R and C."""

    indent: int
    comment: str
    function: str
    parameter: str
    first_assignment: str
    assignment: str
    returning: str
    loop: str
    item: str
    call: str
    integers: str
    wides: str


_C_TYPES = {"Wide": "aux_Wide", "int": "int", "float": "double"}


def translated(source: str, syntax: Syntax) -> dict[str, str]:
    """Each function of the Python ``source``, under its name."""
    module = ast.parse(source).body
    tables = {
        ast.unparse(node.targets[0]): ast.unparse(node.value)[1:-1] for node in module if isinstance(node, ast.Assign)
    }
    functions = (node for node in module if isinstance(node, ast.FunctionDef))
    return {node.name: "\n".join(_Function(syntax, tables).lines(node)) for node in functions}


class _Function:
    def __init__(self, syntax: Syntax, tables: Mapping[str, str]) -> None:
        self.syntax, self.tables = syntax, tables
        self.plain: set[str] = set()

    def lines(self, node: ast.FunctionDef) -> Iterator[str]:
        types = {arg.arg: ast.unparse(arg.annotation or arg) for arg in node.args.args}
        self.plain = {name for name in types if types[name] != "Wide"}
        if summary := ast.get_docstring(node):
            yield self.syntax.comment.format(summary)
        yield self.syntax.function.format(
            type=_C_TYPES[ast.unparse(node.returns or node)],
            name=node.name,
            parameters=", ".join(self.syntax.parameter.format(type=_C_TYPES[types[x]], name=x) for x in types),
            void="" if types else "void",
        )
        yield from self._block(node.body[bool(summary) :], set(types))

    def _block(self, body: list[ast.stmt], declared: set[str]) -> Iterator[str]:
        indent = " " * self.syntax.indent
        yield from (textwrap.indent(line, indent) for node in body for line in self._statement(node, declared))
        yield "}"

    def _statement(self, node: ast.stmt, declared: set[str]) -> Iterator[str]:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                form = self.syntax.assignment if name in declared else self.syntax.first_assignment
                declared.add(name)
                yield form.format(name, self._wide(value))
            case ast.Return(value=ast.expr() as value):
                yield self.syntax.returning.format(self._text(value))
            case ast.If(test=test, body=body, orelse=[]) | ast.While(test=test, body=body):
                yield f"{type(node).__name__.lower()} ({self._text(test)}) {{"
                yield from self._block(body, set(declared))
            case ast.For(target=ast.Name(id=name), iter=ast.Call(args=[count]), body=body):
                self.plain.add(name)
                yield self.syntax.loop.format(name.lstrip("_"), self._text(count))
                yield from self._block(body, set(declared))
            case _:
                raise NotImplementedError(ast.unparse(node))

    def _is_plain(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(id=name):
                return name in self.plain
            case ast.Constant(value=int(number)):
                return number < _CHUNK
            case ast.UnaryOp(operand=operand):
                return self._is_plain(operand)
            case ast.BinOp(left=left, op=operation, right=right):
                return not isinstance(operation, ast.Div) and self._is_plain(right) and self._is_plain(left)
        return isinstance(node, ast.Constant | ast.Subscript)

    def _call(self, name: str, *args: str) -> str:
        return self.syntax.call.format(name, ", ".join(args))

    def _wide(self, node: ast.expr) -> str:
        return self._call("wide", self._text(node)) if self._is_plain(node) else self._text(node)

    def _text(self, node: ast.expr) -> str:
        match node:
            case ast.Subscript(value=ast.Name(id=name), slice=index):
                return self.syntax.item.format(self.tables[name], self._text(index))
            case _ if isinstance(node, ast.Name) or self._is_plain(node):
                return ast.unparse(node)
            case ast.Tuple(elts=items):
                return self.syntax.integers.format(len(items), ast.unparse(node)[1:-1])
            case ast.List(elts=items):
                return self.syntax.wides.format(len(items), ", ".join(map(self._wide, items)))
            case ast.Constant(value=int(number)):  # Too long for a double.
                high, low = (self._wide(ast.Constant(part)) for part in divmod(number, _CHUNK))
                return self._call("wide_add", self._call("wide_mul", high, self._call("wide", "1e15")), low)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._call("wide_neg", self._wide(operand))
            case ast.BinOp(left=left, op=operation, right=right):
                return self._call(f"wide_{_OPERATIONS[type(operation)]}", self._wide(left), self._wide(right))
            case (
                ast.Compare(left=left, ops=[ast.Lt()], comparators=[right])
                | ast.Compare(left=right, ops=[ast.Gt()], comparators=[left])
            ):
                return self._call("wide_less", self._wide(left), self._wide(right))
            case ast.BoolOp(op=ast.And(), values=values):
                return " && ".join(map(self._text, values))
            case ast.Call(func=ast.Name(id="wide"), args=[value]):
                return self._wide(value)
            case ast.Call(func=ast.Name(id=name), args=args):
                return self._call(name, *map(self._text, args))
        raise NotImplementedError(ast.unparse(node))
