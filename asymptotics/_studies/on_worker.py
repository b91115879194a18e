"""What a worker of someone else's executor or cluster runs first: a check that it has the study's own code.

This file is sent as text and uses only the standard library, so it runs whatever the worker has installed.
"""

import os
import pickle
import platform
import sys
from contextlib import suppress
from importlib import import_module
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import Any


def run(version: str, code: str, job: bytes) -> Any:
    """Run the pickled function ``job``, if this worker has the study's code. If not, return ``{worker: its fault}``."""
    try:
        fault = _fault(version, code)
        return {_name(): fault} if fault else pickle.loads(job)()
    except ImportError as error:
        return {_name(): f"cannot import all that it needs ({error})"}


def _fault(version: str, code: str) -> str | None:
    if not find_spec("asymptotics"):
        return "does not have bias-asymptotics"
    installed = next((found.version for found in distributions(name="bias-asymptotics")), version)
    if installed != version:
        return f"has version {installed} of bias-asymptotics"
    build = "asymptotics._studies.build"
    alike = find_spec(build) and code == import_module(build).CODE
    return None if alike else "has other code under the same version number"


def _name() -> str:
    if dask := sys.modules.get("distributed"):
        with suppress(ValueError):  # Dask is loaded, but this is none of its tasks.
            return str(dask.get_worker().address)
    return f"{platform.node()} (process {os.getpid()})"
