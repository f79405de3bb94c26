"""The manual's pages, and the commands that they show."""

import re
from dataclasses import dataclass

from support.harness import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
GENERATED = sorted((ROOT / "docs" / "reference").glob("*.md"))
WRITTEN = [page for page in PAGES if page not in GENERATED]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
PROMPT = re.compile(r"(\w*)[$>] (.*)")


@dataclass
class Shown:
    command: str
    output: str = ""
    is_local: bool = True  # a prompt such as `board$` names another machine


def name_of(page):
    return str(page.relative_to(ROOT))


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return FENCE.sub("", text_of(page))


def code_spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose_of(page))]


def shell_commands(page):
    """Each line of a shell's block; in a block with prompts, with the output that follows it."""
    shown = []
    for language, block in FENCE.findall(text_of(page)):
        lines = block.replace("\\\n", "").splitlines()
        if language not in ("", "sh", "bash", "console"):
            continue
        if not PROMPT.match(lines[0]):
            shown += [Shown(line.strip()) for line in lines if line.strip()]
            continue
        for line in lines:
            if prompt := PROMPT.match(line):
                shown.append(Shown(prompt[2], is_local=not prompt[1]))
            else:
                shown[-1].output += line + "\n"
    return shown
