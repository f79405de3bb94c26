"""The recorder's records, as they stand in a trace (src/trace/records.hpp)."""

import struct
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support.harness import check_program, source_line

SCENES = check_program("recorder_scenes")
SCRIPTED = check_program("lazy_driver_user")
FIRST_CALL = 256
KINDS = {
    3: "loss count",
    4: "symbol process site depth line is_users",
    17: "process pid parent_pid pointer_bytes timing mid_run call_cost_ps timing_cost_ps",
    19: "thread tid",
    21: "module id",
    22: "site id script_line",
    23: "blob hash_low hash_high size offset",
    24: "property type handle name qualifier number",
    25: "call_return status value event ticket flags",
    26: "stamps ticket status error queued to_submit to_start to_end",
    27: "command_status ticket status",
    28: "evidence known span_ns cpu_ns run_queue_ns voluntary involuntary thread_faults"
        " process_faults process_faults_total libraries libraries_total own_status",
    29: "callback_begin api handle status",
    30: "callback_end",
    31: "range_begin",
    32: "range_end",
    33: "own_work duration_ns",
    35: "build_directory program",
    36: "header program state hash_low hash_high size",
    37: "call_abandoned",
    38: "earlier_call site",
}


class Record:
    """Words are items, by name. A call also has `result`, `evidence` and its innermost `range`."""

    def __init__(self, line, names):
        kind, process, stream, time, words, *attachments = line.split()
        self.kind, *self.names = names.get(int(kind), ["other"])
        self.is_call = int(kind) >= FIRST_CALL
        self.process, self.stream, self.time = int(process), int(stream), int(time)
        self.words = [int(word) for word in words.split(",")] + [0] * 20
        self.attachments = {int(key): bytes.fromhex(data)
                            for key, data in (it.split("=") for it in attachments)}
        self.result = self.evidence = self.range = None

    def __getitem__(self, name):
        return self.words[self.names.index(name)]

    def data(self, key):
        """An attachment, by its key or its parameter's name; None if it is absent."""
        return self.attachments.get(self.names.index(key) - 1 if isinstance(key, str) else key)

    def text(self, key):
        return self.data(key).decode()

    def list(self, key):
        return [word for word, in struct.iter_unpack("<q", self.data(key))]


class Recording:
    """Asserts that nothing was lost."""

    def __init__(self, trace):
        dump = subprocess.check_output([check_program("trace_dump"), trace], text=True)
        lines = dump.splitlines()
        signatures = [line.split() for line in lines if line.startswith("cl")]
        names = {kind: text.split() for kind, text in KINDS.items()}
        names.update(enumerate(signatures, FIRST_CALL))
        self.records = [Record(line, names) for line in lines[len(signatures):]]
        self._pair_up()
        assert [it.text(0) for it in self.all("loss")] == []

    def _pair_up(self):
        open_calls, ranges, latest = defaultdict(list), defaultdict(lambda: [None]), {}
        for record in self.records:
            if record.is_call:
                record.range = ranges[record.stream][-1]
                open_calls[record.stream].append(record)
            elif record.kind == "call_return":
                latest[record.stream] = open_calls[record.stream].pop()
                latest[record.stream].result = record
            elif record.kind == "call_abandoned":
                open_calls[record.stream].pop()
            elif record.kind == "evidence":
                latest[record.stream].evidence = record
            elif record.kind == "range_begin":
                ranges[record.stream].append(record.text(0))
            elif record.kind == "range_end":
                ranges[record.stream].pop()

    def all(self, kind, within=None):
        return [it for it in self.records if it.kind == kind and within in (None, it.range)]

    def counts(self, within=None):
        return Counter(it.kind for it in self.records if it.is_call and within in (None, it.range))

    def stamps_of(self, calls):
        """One for each call; None where its command was not timed."""
        stamps = {(it.process, it["ticket"]): it for it in self.all("stamps")}
        return [stamps.get((call.process, call.result["ticket"])) for call in calls]

    def properties(self, handle, name):
        return [it for it in self.all("property") if (it["handle"], it["name"]) == (handle, name)]

    def site_of(self, call):
        site, = (it for it in self.all("site")
                 if (it.process, it["id"]) == (call.process, call["site"]))
        return site

    def source_lines(self, call):
        """The text of each line of the tests' own on the call's stack, innermost first."""
        frames = {it["depth"]: it for it in self.all("symbol")
                  if (it["process"], it["site"]) == (call.process, call["site"])}
        return [source_line({"file": it.text(0), "line": it["line"]}) for it in frames.values()
                if b"tests/recorder" in (it.data(0) or b"")]


def installed(pattern):
    found = sorted(Path("/usr/lib").glob(pattern))
    return found[0] if found else pytest.skip(f"/usr/lib/{pattern} is not installed")


def record(clwhy, scene, **options):
    """Records one of tests/recorder/scenes."""
    return Recording(clwhy.run(SCENES, scene, **options).trace)
