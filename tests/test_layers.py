"""Imports run one way, so that the numeric layer is an independent witness of the symbolic one."""

import ast
import graphlib
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    "_errors",
    "_settings",
    "_algebra",
    "_codegen",
    "_expansion",
    "_engines",
    "_problem",
    "_families",
    "_bridge",
    "_verbs",
    "_data",
    "_studies",
    "_cli",
]


def imports(part):
    """(file, dotted name in pieces) for each import under ``part``, those inside functions included."""
    paths = [*ROOT.glob(f"{part}.py"), *ROOT.glob(f"{part}/**/*.py")]
    assert paths
    for path in paths:
        package = ".".join(path.relative_to(ROOT).parent.parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from ((path.name, [*module.split("."), alias.name]) for alias in node.names)


def loaded_after(code):
    """The modules that a fresh interpreter holds after ``code``."""
    command = [sys.executable, "-c", f"{code}\nimport sys\nprint(*sys.modules)"]
    return set(subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split())


def test_numeric_names_no_symbolic_module():
    assert [(file, name) for file, name in imports("numeric") if name[0] in ("sympy", "asymptotics")] == []


def test_numeric_loads_no_symbolic_module():
    loaded = loaded_after(
        "import importlib, pkgutil, numeric\n"
        "for module in pkgutil.walk_packages(numeric.__path__, 'numeric.'): importlib.import_module(module.name)"
    )
    assert "numeric.quadrature.means" in loaded
    assert not loaded & {"sympy", "asymptotics"}


def test_help_loads_nothing_heavy():
    assert not loaded_after("from asymptotics._cli.main import main; main(['--help'])") & {"sympy", "scipy", "numba"}


def test_every_part_has_a_layer():
    parts = {path.relative_to(ROOT / "asymptotics").parts[0] for path in ROOT.glob("asymptotics/**/*.py")}
    assert {part.removesuffix(".py") for part in parts} == {*LAYERS, "__init__", "__main__"}


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way(layer):
    """The public names count as the top, so only the command line may use them."""
    allowed = [["asymptotics", lower] for lower in LAYERS[: LAYERS.index(layer) + 1]]
    found = imports(f"asymptotics/{layer}")
    assert [(file, name) for file, name in found if name[0] == "asymptotics" and name[:2] not in allowed] == []


@pytest.mark.parametrize("layer", LAYERS[: LAYERS.index("_bridge")])
def test_derivations_take_no_mathematics_from_numeric(layer):
    shared = ("errors", "precision")
    found = imports(f"asymptotics/{layer}")
    assert [(file, name) for file, name in found if name[0] == "numeric" and ".".join(name[1:2]) not in shared] == []


def modules():
    """Each file of the two packages, with the files of theirs that it imports."""
    paths = [path for package in ("asymptotics", "numeric") for path in ROOT.glob(f"{package}/**/*.py")]
    names = {path: ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for path in paths}
    known = set(names.values())

    def module(pieces):
        return next((name for name in (".".join(pieces), ".".join(pieces[:-1])) if name in known), None)

    found = {name: imports(path.relative_to(ROOT).with_suffix("").as_posix()) for path, name in names.items()}
    return {name: {module(pieces) for _, pieces in each} - {None} for name, each in found.items()}


def test_no_files_import_each_other_in_a_circle():
    graph = modules()
    assert "asymptotics._algebra.named" in graph["asymptotics._codegen.lowering"]
    graphlib.TopologicalSorter(graph).prepare()  # A circle raises an error that lists its files.
