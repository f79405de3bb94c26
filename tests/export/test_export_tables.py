"""SQLite, CSV and `clwhy sql`."""

import csv
import json
import os
import sqlite3
from collections import Counter

import pytest

from support.harness import ROOT
from support.made_up import made_up


def database(clwhy, trace):
    clwhy("export", trace, "--sqlite", "run.db")
    return sqlite3.connect(clwhy.folder / "run.db")


def query(clwhy, trace, sql):
    return [tuple(row.values()) for row in json.loads(clwhy("sql", trace, sql, "--json").stdout)]


def sheet(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_sqlite_csv_and_sql_agree_with_the_report(clwhy, any_trace):
    report = clwhy.report(any_trace)
    calls = {(name, row["count"], row["total_ns"]) for name, row in report["calls"].items()}
    kernels = {(k["name"], k["launches"], k["timed_launches"], k["device_ns"]["total"])
               for k in report["kernels"]}
    expected = {
        "select name, count(*), sum(duration_ns) from calls group by name": calls,
        "select name, launches, timed_launches, total_ns from kernels": kernels,
        "select kernel, count(*), count(device_ns), coalesce(sum(end_ns - start_ns), 0) "
        "from commands where kind = 'launch' group by kernel": kernels,
        "select id, rule, message, count, cost_ns, saving_ns from findings": {
            (i + 1, f["rule"], f["message"], f["count"], f["cost_ns"], f["saving_ns"])
            for i, f in enumerate(report["findings"])},
        "select * from accounting": set(report["accounting"]["parts"].items()),
    }
    stored = database(clwhy, any_trace)
    for sql, rows in expected.items():
        assert set(stored.execute(sql)) == rows
        assert set(query(clwhy, any_trace, sql)) == rows

    clwhy("export", any_trace, "--csv", "calls.csv")
    rows = sheet(clwhy.folder / "calls.csv")
    counts, totals = Counter(), Counter()
    for row in rows:
        counts[row["name"]] += 1
        totals[row["name"]] += int(row["duration_ns"])
    assert {(name, counts[name], totals[name]) for name in counts} == calls
    assert sum(int(row["device_ns"] or 0) for row in rows if row["kernel"]) == sum(
        kernel[3] for kernel in kernels)


def test_tables_hold_the_known_values(clwhy, stall):
    assert query(clwhy, stall, """
        select c.kernel, c.file, c.line, c.begin_ns, c.duration_ns, m.device_ns, m.global_size
        from findings f join calls c on c.id = f.call join commands m on m.id = c.command
        where f.rule = 'first-use-migration'""") == [
            ("blur", "app.cpp", 88, 110_000_000, 49_000_000, 30_000_000, "1024")]
    assert query(clwhy, stall, """
        select a.kernel, b.kernel from waits
        join commands a on a.id = command join commands b on b.id = waits_for""") == [
            ("sum", "blur")]
    assert query(clwhy, stall, """
        select o.type, o.bytes, o.flags, c.line, o.released_by from arguments a
        join objects o on o.id = a.object join calls c on c.id = o.created_by""") == [
            ("buffer", 4096, "CL_MEM_COPY_HOST_PTR", 41, None)]
    assert query(clwhy, stall, "select status, error, line from calls where status") == [
        (-54, "CL_INVALID_WORK_GROUP_SIZE", 91)]


@pytest.mark.parametrize("sql", [
    "select a.id, b.id from calls a join calls b on a.command = b.command",
    "select a.id, count(*) from calls a join commands b on a.kernel = b.kernel group by a.id",
    "select a.id, b.id from commands a left join commands b on b.id = a.previous",
    "select a.id, count(*) from calls a join calls b on b.line = cast(a.line as text) group by 1",
    "select id from calls where id in (0, -1, 1, 2.0, '3', 3.5, null, 9223372036854775807)",
    "select count(*) from calls where name = 'CLFINISH' collate nocase",
    "select kernel, count(*) from calls group by kernel order by kernel",
    "select distinct line from calls order by line desc",
    "select duration_ns from calls order by duration_ns",
    "select count(*) from calls where rowid = 7",
])
def test_lookups_and_orders_give_what_a_stored_table_gives(clwhy, sql):
    trace = made_up(clwhy.folder, "flood", launches=40)
    stored, direct = list(database(clwhy, trace).execute(sql)), query(clwhy, trace, sql)
    assert stored
    assert direct == stored if "order by" in sql else Counter(direct) == Counter(stored)


@pytest.mark.parametrize("sql", [
    "delete from calls", "drop table calls", "create table t(x)", "create temp table t(x)",
    "attach 'other.db' as other", "vacuum into 'other.db'", "pragma temp_store = file",
    "select 1; attach 'other.db' as other", "select load_extension('./other')",
])
def test_sql_only_reads(clwhy, stall, sql):
    before = stall.read_bytes()
    assert "only reads" in clwhy("sql", stall, sql, expect=2).stderr
    assert os.listdir(clwhy.folder) == [stall.name] and stall.read_bytes() == before


@pytest.mark.parametrize("sql, hint", [
    ("select * from call", "the tables are calls, commands"),
    ("select duraton_ns from calls", "did you mean `duration_ns`?"),
    ("selec 1", "syntax error"),
    (" -- nothing", "the query is empty"),
])
def test_a_bad_query_gets_one_helpful_line(clwhy, stall, sql, hint):
    done = clwhy("sql", stall, sql, expect=2)
    assert hint in done.stderr and done.stderr.count("\n") == 1


def test_sql_prints_aligned_columns_or_csv(clwhy, stall):
    sql = "\ufeffSELECT name, launches, NULL AS gap\r\nFROM Kernels ORDER BY name;"
    assert clwhy("sql", stall, sql).stdout.splitlines() == [
        "name     launches  gap", "blur            1", "prepare         1", "sum             2"]
    assert clwhy("sql", stall, sql, "--csv").stdout.splitlines() == [
        "name,launches,gap", "blur,1,", "prepare,1,", "sum,2,"]
    assert query(clwhy, stall, "select value from findings, json_each(kernels) where line = 88")


def test_names_stay_text(clwhy):
    trace = made_up(clwhy.folder, "odd-names")
    clwhy("export", trace, "--csv", "kernels.csv", "--table", "Kernels")
    names = {row["name"] for row in sheet(clwhy.folder / "kernels.csv")}
    assert {"'=1+1", "' @SUM(A1)", "'-2,\"3\"\nnext", "__proto__"} < names
    assert clwhy("sql", trace, "select '=A1' as \"+x\", -5", "--csv").stdout == "'+x,'-5\n'=A1,-5\n"
    assert "\x1b" not in clwhy("sql", trace, "select name from kernels").stdout


def test_every_column_is_documented(clwhy, stall):
    manual = (ROOT / "docs" / "reference" / "sql.md").read_text()
    listing = clwhy("sql", stall).stdout
    stored = database(clwhy, stall)
    for (table,) in stored.execute("select name from sqlite_schema").fetchall():
        section = manual.split(f"## {table}\n")[1].split("\n#")[0]
        assert f"{table}: " in listing
        for (column,) in stored.execute("select name from pragma_table_info(?)", [table]):
            assert f"`{column}`" in section, (table, column)


def test_the_manuals_queries_run(clwhy, stall):
    queries = (ROOT / "docs" / "export.md").read_text().split("```sql\n")[1].split("```")[0]
    results = clwhy("sql", stall, "--csv", "--", queries).stdout.split("\n\n")
    assert [result.splitlines()[1].split(",")[0] for result in results] == [
        "app.cpp", "blur", "buffer #1"]
