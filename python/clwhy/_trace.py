"""A recorded run, for scripts and notebooks."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any, Sequence

from ._results import Finding, Kernel, counted
from ._tool import Error, FilePath, run_tool

if TYPE_CHECKING:
    import pandas

NONE = type(None)


class Trace:
    """What load() gives."""

    def __init__(self, path: FilePath, options: Sequence[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self._options, self._folder = list(options), os.getcwd()
        self._database: Path | None = None
        #: All that `clwhy report --json` prints.
        self.report: dict[str, Any] = json.loads(run_tool("report", self.path, "--json", *options))
        self._beginning = self._read_beginning()
        #: False if the trace is damaged or cut short; report["missing"] says how.
        self.complete: bool = self.report["complete"]
        #: Worst first.
        self.findings = [Finding.from_json(it) for it in self.report["findings"]]
        self.suppressed = [Finding.from_json(it) for it in self.report["suppressed_findings"]]
        #: Most device time first.
        self.kernels = [Kernel.from_json(it) for it in self.report["kernels"]]

    @property
    def errors(self) -> list[Finding]:
        return [it for it in self.findings if it.severity == "error"]

    @property
    def tables(self) -> list[str]:
        """The names of the tables, which are those of `clwhy sql`."""
        rows = self._query("select name from sqlite_master where type = 'table'", ())[1]
        return [name for name, in rows]

    def table(self, name: str) -> list[dict[str, Any]]:
        """A table's rows."""
        return self.sql(self._select(name))

    def sql(self, query: str, *parameters: object) -> list[dict[str, Any]]:
        """The rows that a query gives. Each `?` in it stands for one of the parameters."""
        columns, rows = self._query(query, parameters)
        return [dict(zip(columns, row)) for row in rows]

    def frame(self, table_or_query: str, *parameters: object) -> pandas.DataFrame:
        """A table or a query's result in pandas. Integers stay exact where some are missing."""
        try:
            import pandas
        except ImportError as error:
            raise ImportError("frame() needs pandas; table() and sql() do not") from error
        is_name = len(table_or_query.split()) == 1
        columns, rows = self._query(self._select(table_or_query) if is_name else table_or_query,
                                    parameters)
        series = {}
        for name, values in zip(columns, zip(*rows) if rows else [()] * len(columns)):
            kinds = set(map(type, values))
            has_gaps = kinds == {int, NONE} or (name.endswith("_ns") and kinds <= {NONE})
            series[name] = pandas.Series(values, dtype="Int64" if has_gaps else
                                         None if values else object)
        return pandas.DataFrame(series)

    def __repr__(self) -> str:
        remarks = f", {len(self.suppressed)} suppressed" if self.suppressed else ""
        remarks += "" if self.complete else ", incomplete"
        return (f"<clwhy.Trace {self.path.name}: {counted(len(self.findings), 'finding')}, "
                f"{counted(len(self.kernels), 'kernel')}{remarks}>")

    def _select(self, name: str) -> str:
        if (wanted := name.strip().lower()) not in self.tables:
            raise Error(f"there is no table `{name}`; there are {', '.join(self.tables)}")
        return f"select * from {wanted}"

    def _read_beginning(self) -> bytes:
        """It tells one run from another."""
        with self.path.open("rb") as file:
            return file.read(64)

    def _query(self, query: str, parameters: Sequence[object]) -> tuple[list[str], list[Any]]:
        import sqlite3
        if self._database is None:
            if not self.path.exists() or self._read_beginning() != self._beginning:
                raise Error(f"{self.path} has been replaced or removed since it was loaded")
            folder = tempfile.mkdtemp(prefix="clwhy-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            run_tool("export", self.path, "--sqlite", Path(folder, "tables.db"), *self._options,
                     cwd=self._folder)
            self._database = Path(folder, "tables.db")
        try:
            with contextlib.closing(sqlite3.connect(self._database)) as database:
                database.execute("pragma query_only = on")
                cursor = database.execute(query, parameters)
                names = [column[0] for column in cursor.description or ()]
                # As `clwhy sql --json` tells repeated names apart.
                return [f"{name}:{repeats}" if (repeats := names[:i].count(name)) else name
                        for i, name in enumerate(names)], cursor.fetchall()
        except (sqlite3.Error, sqlite3.Warning) as error:
            raise Error(f"the query failed: {error}") from None


def load(path: FilePath, *, suppressions: FilePath | bool = True, start: float | str | None = None,
         end: float | str | None = None) -> Trace:
    """Reads a trace that `clwhy run`, `check` or `profile` wrote.

    `suppressions` is a file of them, False for none, or True for those that the command would find.
    `start` and `end` choose a part of the run, in seconds or as text such as "1500ms".
    """
    options = []
    if suppressions is False:
        options.append("--no-suppressions")
    elif suppressions is not True:
        options += ["--suppressions", os.fspath(suppressions)]
    for option, time in [("--from", start), ("--to", end)]:
        if time is not None:
            options += [option, time if isinstance(time, str) else f"{time:.9f}"]
    return Trace(path, options)
