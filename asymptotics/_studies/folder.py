"""A study's output folder. Every file appears whole or not at all, so runs may be killed, or overlap."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from asymptotics._studies.cells import Cell, digest
from asymptotics._studies.plan import StudyPlan
from asymptotics._studies.table import FORMAT_VERSION, Row
from numeric.errors import InputError

_CELLS = "cells"
_PLAN = "plan.json"


@dataclass(frozen=True)
class Folder:
    path: Path

    def claim(self, plan: StudyPlan, names: Sequence[str]) -> None:
        """Make the folder this plan's, unless it holds another's results or foreign files with these names.

        The claim is a directory that is renamed into place with the plan inside, which only one of two runs can do.
        """
        stamp = {"format_version": FORMAT_VERSION, "version": version("bias-asymptotics"), "plan": plan.stamp}
        ours, cells = json.dumps(stamp, indent=1, default=str).encode(), self.path / _CELLS
        with self._writing():
            taken = [name for name in (*names, _CELLS) if os.path.lexists(self.path / name)]
            if not taken:
                draft = self.path / _scratch_name()
                draft.mkdir(parents=True)
                try:
                    _write_through(draft / _PLAN, ours)
                    draft.rename(cells)
                except OSError:
                    shutil.rmtree(draft)
                    if not cells.exists():
                        raise
            if not (cells / _PLAN).is_file():
                raise InputError(
                    f"{self.path} holds {(taken or [_CELLS])[0]}, which is not from a study; choose another folder."
                )
            theirs = _without_version((cells / _PLAN).read_bytes())
        if theirs != _without_version(ours):
            what = "a different plan" if theirs.get("format_version") == FORMAT_VERSION else "a study in another format"
            raise InputError(f"{self.path} holds the results of {what}; choose another folder.")

    def load(self, cell: Cell) -> tuple[Row, ...] | None:
        """The cell's saved rows, unless they are missing or damaged."""
        try:
            saved = json.loads((self.path / _CELLS / f"{cell.key}.json").read_bytes())
            if saved["format_version"] == FORMAT_VERSION and saved["checksum"] == digest([cell.key, saved["rows"]]):
                return tuple(map(Row.of, saved["rows"]))
        except (OSError, ValueError, KeyError, TypeError):
            pass
        return None

    def save(self, cell: Cell, rows: Sequence[Row]) -> None:
        data = [row.to_dict() for row in rows]
        saved = {"format_version": FORMAT_VERSION, "checksum": digest([cell.key, data]), "rows": data}
        self.write(f"{_CELLS}/{cell.key}.json", json.dumps(saved).encode())

    def write(self, name: str, content: bytes) -> Path:
        draft = self.path / _CELLS / _scratch_name()
        with self._writing():
            try:
                _write_through(draft, content)
                return draft.replace(self.path / name)
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot write in {self.path} ({error.strerror}); mend that or choose another.") from None


def _without_version(stamp: bytes) -> dict[str, Any]:
    """Read a folder's stamp without the package's version. Any version that knows the format may resume a study."""
    try:
        return {**json.loads(stamp), "version": None}
    except (ValueError, TypeError):
        return {}


def _scratch_name() -> str:
    return f".{uuid.uuid4().hex}.part"


def _write_through(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
