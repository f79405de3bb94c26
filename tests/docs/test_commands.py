"""Every clwhy command in the manual fits the option tables, and all that can run here do."""

import os
import re
import shlex
import shutil

import pytest

from docs.pages import FENCE, PAGES, WRITTEN, code_spans, name_of, shell_commands, text_of
from support.harness import BUILD, ROOT, TOOL, Clwhy, check_program, runtime_environment

# What needs a GPU, Windows, a phone, an installation or another shell is not run.
NOT_HERE = re.compile(r"--device nvidia|--adb|\.exe\b|\| man|completion (zsh|fish)")
OTHER_SYSTEMS = ("windows.md", "android.md", "CHANGELOG.md")
# These say what they measured, so their words change from one run to the next.
MEASURES = re.compile(r"clwhy (run|profile|tune)\b")

BLUR = """kernel void blur(global float* out, global const float* in) {
  size_t i = get_global_id(0);
  out[i] = (in[i] + in[i + 1]) / 2;
}
"""
# Stand-ins for what the reader brings.
PROGRAMS = {
    "app": f"exec {shlex.quote(str(check_program('one-kernel')))} "
           "blur.cl blur '' 262147 - 3 floats:262147 floats:262148",  # a prime, for tune to gain on
    "server": "exec ./app",
    "mpirun": 'ranks=$2; shift 2; for rank in $(seq 0 $((ranks - 1))); do '
              'OMPI_COMM_WORLD_RANK=$rank "$@" || exit; done',
}


@pytest.fixture(scope="module")
def desk(tmp_path_factory, kernel_cache):
    """The tool, in a folder with what the manual takes a reader to have."""
    folder = tmp_path_factory.mktemp("desk")
    env = runtime_environment("pocl", kernel_cache)
    env["PATH"] = os.pathsep.join(map(str, [TOOL.parent, BUILD / "bin", folder, env["PATH"]]))
    (folder / "blur.cl").write_text(BLUR)
    for name, script in PROGRAMS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    (folder / "tests").symlink_to(ROOT / "tests")
    (folder / "build").symlink_to(BUILD)
    clwhy = Clwhy(folder, env)
    clwhy("run", "--capture", "-o", "app.clwhy", "--", "./app")
    for name in ("before.clwhy", "after.clwhy"):
        shutil.copy(folder / "app.clwhy", folder / name)
    return clwhy


@pytest.fixture(scope="module")
def tables(desk):
    """For each command, the value that each of its options takes."""
    def options(command):
        rows = re.findall(r"^  (?:(-\w), )?(--[\w-]+)(?: (\S+))?", desk(command, "--help").stdout,
                          re.MULTILINE)
        return {"--help": "", **{name: value for *names, value in rows for name in names if name}}

    return {command: options(command)
            for command in re.findall(r"^  ([a-z]+)  ", desk("--help").stdout, re.MULTILINE)}


def misfits(line, tables):
    """The words of a line's clwhy commands that the tool would not take."""
    pattern = r"(?:^|[ (/\\])clwhy(?:\.exe)? +(?=([a-z]+)\b((?:(?! -- )[^|#;&)])*))"
    for command, rest in re.findall(pattern, line):
        if command not in tables:
            yield command
            continue
        for name, value in re.findall(r" (--?[a-z][\w-]*)(?:[= ]([^- ]\S*))?", rest):
            choices = tables[command].get(name)
            if choices is None:
                yield name
            elif value and re.fullmatch(r"[a-z|]+", choices) and value not in choices.split("|"):
                yield value


def test_a_misfit_is_noticed(tables):
    line = "mpirun -n 2 clwhy run --timing=some --fast -o x -- clwhy rnu"
    assert list(misfits(line, tables)) == ["some", "--fast", "rnu"]
    assert not list(misfits("clwhy run --timing all -- ./app --fast | grep -v x", tables))


def test_each_command_fits_the_option_tables(tables):
    wrong = []
    for page in PAGES:
        lines = [*code_spans(page), *(it.command for it in shell_commands(page))]
        lines += [line for language, block in FENCE.findall(text_of(page))
                  if language in ("yaml", "bat", "powershell") for line in block.splitlines()]
        # A span such as `run --apply` leaves the tool's name out.
        lines += [f"clwhy {span}" for span in code_spans(page)
                  if span.partition(" -")[0] in tables]
        wrong += [f"{name_of(page)}: {word} in {line}"
                  for line in lines for word in misfits(line, tables)]
    assert not wrong


def test_each_pytest_option_is_the_plugins():
    plugin = "".join(path.read_text() for path in (ROOT / "python").rglob("*.py"))
    shown = {name for page in WRITTEN for name in re.findall(r"--clwhy[\w-]*", text_of(page))}
    assert shown == set(re.findall(r'addoption\(\s*"(--clwhy[\w-]*)"', plugin)) != set()


def runnable(page):
    return [] if page.name in OTHER_SYSTEMS else [
        it for it in shell_commands(page)
        if it.is_local and re.match(r"(mpirun .*|source <\()?clwhy ", it.command)
        and not NOT_HERE.search(it.command)]


@pytest.mark.parametrize("page", [page for page in WRITTEN if runnable(page)], ids=name_of)
def test_the_commands_run_in_order_and_print_what_is_shown(page, desk, tmp_path):
    reader = Clwhy(shutil.copytree(desk.folder, tmp_path / "desk", symlinks=True), desk.env)
    printed = ""
    for shown in runnable(page):
        command = shown.command + (" --time 3s" if shown.command.startswith("clwhy tune") else "")
        # On a busy machine, `tune` may confirm no gain in that time.
        has_no_tuning = "--apply" in command and "No gain" in printed
        done = reader.bare("bash", "-o", "pipefail", "-c", command)
        printed = " ".join((done.stdout + done.stderr).split())
        finds_error = command.startswith("clwhy check") and "error, " in shown.output
        status = 2 if has_no_tuning else 1 if finds_error else 0
        assert done.returncode == status, f"{command}\n{printed}"
        assert not has_no_tuning or "found no gain" in printed
        if MEASURES.search(command):
            continue
        place = 0
        for piece in re.split(r"\[\.\.\.\]|\n", shown.output):
            place = printed.find(" ".join(piece.split()), place)
            assert place >= 0, f"{command} does not print: {piece}"
