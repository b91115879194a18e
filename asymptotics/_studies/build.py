"""Which code this is. A version number does not say, since every commit between two releases has the same one."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path


def _digest() -> str:
    """A hash of the modules of both packages, whatever their folder and their line ends."""
    modules = {}
    for package in ("asymptotics", "numeric"):
        root = Path(str(files(package)))
        for path in root.rglob("*.py"):
            name = (package, *path.relative_to(root).with_suffix("").parts)
            if all(map(str.isidentifier, name)):  # An editor's backup is no module.
                modules[".".join(name)] = path.read_text(encoding="utf-8")
    return hashlib.sha256(json.dumps(modules, sort_keys=True).encode()).hexdigest()


# Found once, so that a worker which outlives an upgrade still answers for the code that it has loaded.
CODE = _digest()
