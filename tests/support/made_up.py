"""Traces whose every time is known: tests/viewer/made_up_run.cpp says what each holds."""

import subprocess

from support.harness import check_program


def made_up(folder, name, *arguments):
    trace = folder / f"{name}.clwhy"
    subprocess.run([check_program("made-up-run"), name, trace, *map(str, arguments)], check=True)
    return trace
