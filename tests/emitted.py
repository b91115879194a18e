"""Running emitted code in Python, R and C."""

import os
import shutil
import subprocess

import numpy as np
import pytest

STRICT = ["gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]


def output(command, folder):
    plain = os.environ | {"R_ENABLE_JIT": "0"}  # For a few points, compiling to byte code takes longer than it saves.
    done = subprocess.run(command, cwd=folder, env=plain, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return [[float(word.replace("NA", "nan")) for word in line.split()] for line in done.stdout.splitlines()]


def values(language, folder, jobs):
    """The values of the functions f0, f1, ... at their points. The sources are loaded together."""
    program = {"r": "Rscript", "c": "gcc"}.get(language)
    if program and not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    source = "".join(code for code, _ in jobs)
    if language == "python":
        exec(source, scope := {})
        return [list(scope[f"f{i}"](*np.transpose(points))) for i, (_, points) in enumerate(jobs)]
    for i, (_, points) in enumerate(jobs):
        if language == "r":
            columns = ", ".join(f"c({', '.join(map(str, column))})" for column in zip(*points, strict=True))
            source += f'cat(sprintf("%.17g", f{i}({columns})), "\\n")\n'
        else:
            calls = "".join(f'printf("%.17g ", f{i}({", ".join(map(str, point))}));' for point in points)
            source += "#include <stdio.h>\nint main(void) {\n" * (i == 0) + calls + 'puts("");\n'
    (folder / f"a.{language}").write_text(source + "}\n" * (language == "c"))
    if language == "r":
        return output(["Rscript", "a.r"], folder)
    output([*STRICT, "a.c", "-lm"], folder)
    return output(["./a.out"], folder)
