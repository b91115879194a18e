"""Work for executors and clusters that we did not start, whose workers may have other code than ours, or none."""

import pickle
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from asymptotics._studies.build import CODE
from numeric.errors import InputError

_MOST_NAMED = 3


@cache
def _version() -> str:
    return version("bias-asymptotics")


def guarded(job: Callable[[], Any]) -> Callable[[], Any]:
    """The job behind the check of `on_worker`. Give its result to `accepted`.

    It is made of built-in functions, text and bytes. A worker or scheduler that met one of our names while unpickling
    a task, and lacked it, would drop the task without a word.
    """
    source = files(__package__).joinpath("on_worker.py").read_text(encoding="utf-8")
    given = {"source": source, "module": {}, "arguments": (_version(), CODE, pickle.dumps(job))}
    return partial(eval, "exec(source, module) or module['run'](*arguments)", given)


def accepted(result: Any) -> Any:
    """The result of a `guarded` job, unless its worker turned it down."""
    if isinstance(result, dict):
        raise _refusal(result)
    return result


def require_alike(client: Any) -> None:
    """Refuse a Dask cluster for the workers that it has now. One that joins later is met by its first cell."""
    # A worker that has just died answers with an exception, and is no reason to stop.
    answers = client.run(guarded(bool), on_error="return")
    faults = {worker: fault for worker, said in answers.items() if isinstance(said, dict) for fault in said.values()}
    if faults:
        raise _refusal(faults)


def _refusal(faults: Mapping[str, str]) -> InputError:
    named = [f"worker {worker} {fault}" for worker, fault in sorted(faults.items())[:_MOST_NAMED]]
    more = [f"{len(faults) - _MOST_NAMED} more differ too"] if len(faults) > _MOST_NAMED else []
    return InputError(
        f"The {', and '.join(named + more)}; install the code that runs here (version {_version()}) on every worker, "
        "restart them, and run the study again."
    )
