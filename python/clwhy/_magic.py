"""The %%clwhy cell magic."""

from __future__ import annotations

import ast
import html
import inspect
import sys
import tempfile
from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from IPython.display import display

from ._live import Follower, TooLate, attach
from ._recorder import is_recorded
from ._results import printable
from ._tool import Error


class CellMagic:
    def __init__(self, shell: Any, check: bool) -> None:
        self.shell = shell
        self.follower: Follower | None = None
        self.obstacle = ""
        try:
            if not is_recorded(check):
                attach(Path(tempfile.mkdtemp(prefix="clwhy-")),
                       ["--temporary", "--no-suppressions", "--hang-after=off"]
                       + ["--check"] * check)
        except TooLate as error:
            aim, extension = ("check", "clwhy.check") if check else ("record", "clwhy")
            self.obstacle = (f"It is too late to {aim}: {error}. "
                             f"Restart the kernel, and run `%load_ext {extension}` first.")
        except Error as error:
            self.obstacle = f"clwhy cannot record: {error}"

    def run(self, line: str, cell: str) -> object:
        """Runs the cell, and shows clwhy's report on its OpenCL calls.

        `%%clwhy --html` shows the whole page, with its timeline. To have the kernels checked, start
        the notebook with `%load_ext clwhy.check`.
        """
        words = line.partition("#")[0].split()
        if unknown := [it for it in words if it not in ("--html", "--check")]:
            raise UsageError(f"%%clwhy takes --html and --check, not {unknown[0]}")
        if self.obstacle and not is_recorded():
            raise UsageError(self.obstacle)
        if "--check" in words and not is_recorded(check=True):
            raise UsageError("It is too late to check: this kernel is recorded without checks. "
                             "Restart it, and run `%load_ext clwhy.check` first.")
        self.look(skip=True)
        try:
            return self.execute(cell)
        finally:
            self.show("--html" in words)

    def look(self, **request: object) -> dict[str, Any]:
        try:
            self.follower = self.follower or Follower()
            return self.follower.look(**request)
        except Error as error:
            self.follower = None
            raise UsageError(f"clwhy: {error}") from None

    def execute(self, cell: str) -> object:
        """As the shell would, so that the last expression is shown and an error stops the run."""
        shell = self.shell
        code = shell.transform_cell(cell)
        # Its lines keep their numbers, below the magic's own.
        code = "\n" * (1 + cell[:len(cell) - len(cell.lstrip())].count("\n")) + code
        name = shell.compile.cache(code, self.cell_number())
        tree = shell.transform_ast(shell.compile.ast_parse(code, filename=name))
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(shell.compile(tree, name, "exec"), shell.user_global_ns, shell.user_ns)
        if last is None:
            return None
        value = eval(shell.compile(ast.Expression(last.value), name, "eval"), shell.user_global_ns,
                     shell.user_ns)
        return None if cell.rstrip().endswith(";") else value

    def cell_number(self) -> int:
        return len(self.shell.history_manager.input_hist_raw) - 1

    def cell_names(self) -> dict[str, str]:
        """What the notebook calls the files in which IPython keeps its cells."""
        numbers = getattr(self.shell.compile, "_filename_map", {})
        return {file: f"In[{number}]" for file, number in numbers.items()}

    def show(self, as_page: bool) -> None:
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "page.html")
            report = self.look(title=f"In[{self.cell_number()}]", names=self.cell_names(),
                               **({"html": str(page)} if as_page else {}))
            text = printable(report.get("summary", "This cell made no OpenCL call.").strip())
            rich = f'<pre style="white-space: pre; overflow-x: auto">{html.escape(text)}</pre>'
            if page.exists():
                rich = ('<iframe title="clwhy" sandbox="allow-scripts" style="width: 100%; height: '
                        f'720px; border: 0" srcdoc="{html.escape(page.read_text("utf-8"))}">'
                        '</iframe>')
        display({"text/plain": text, "text/html": rich}, raw=True)


def install(shell: Any, check: bool) -> None:
    magic = CellMagic(shell, check)

    def clwhy(line: str, cell: str) -> object:
        return magic.run(line, cell)

    clwhy.__doc__ = inspect.getdoc(CellMagic.run)
    shell.register_magic_function(clwhy, "cell")
    if magic.obstacle:
        print(magic.obstacle, file=sys.stderr)
