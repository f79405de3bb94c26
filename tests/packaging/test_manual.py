"""The man page and completion follow the command table."""

import re
import shutil

import pytest


def complete(clwhy, *words):
    (clwhy.folder / "script").write_text(clwhy("completion", "bash").stdout)
    script = ('source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _clwhy; '
              'echo ${COMPREPLY[*]}')
    return clwhy.bare("bash", "-c", script, "bash", "clwhy", *words, check=True).stdout.split()


def test_bash_completes_commands_options_and_choices(clwhy):
    assert complete(clwhy, "symb") == ["symbolize"]
    assert complete(clwhy, "run", "--ha") == ["--hash-transfers", "--hang-after"]
    assert complete(clwhy, "run", "--timing", "a") == ["auto", "all"]
    assert complete(clwhy, "run", "--timing", "=", "o") == ["off"]
    assert complete(clwhy, "completion", "z") == ["zsh"]
    assert "printenv" in complete(clwhy, "run", "--", "printen")


def test_bash_leaves_files_and_the_programs_options_to_the_shell(clwhy):
    assert complete(clwhy, "run", "--han") == ["--hang-after"]
    assert complete(clwhy, "report", "") == []
    assert complete(clwhy, "run", "--", "app", "--ha") == []


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_accept_their_scripts(clwhy, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    done = clwhy.bare(shell, "-n", input=clwhy("completion", shell).stdout)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_man_page_has_every_command_and_option(clwhy):
    page = clwhy("manual").stdout.replace("\\-", "-").replace("\\&", "")
    commands = complete(clwhy, "")[:-2]
    assert {"run", "report", "sql"} < set(commands)
    for command in commands:
        (section,) = [it for it in page.split(".SS ") if re.match(rf"clwhy {command}\b", it)]
        text = clwhy(command, "--help").stdout
        for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M):
            assert option in section
