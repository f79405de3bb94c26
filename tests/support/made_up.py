"""Traces whose every time is known: tests/viewer/made_up_run.cpp says what each holds."""

import subprocess

from support.harness import check_program


def made_up(folder, name, **settings):
    words = [f"{key}={value}" for key, value in settings.items()]
    trace = folder / ("-".join([name, *words]) + ".clwhy")
    subprocess.run([check_program("made-up-run"), name, trace, *words], check=True)
    return trace
