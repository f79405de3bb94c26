"""A trace's raw contents, for tests of what lies below the model."""

import subprocess
from collections import defaultdict, namedtuple

from support.harness import check_program

EMITTER = check_program("emitter")
UNKNOWN, EXITED, SIGNALLED, STILL_RUNNING = range(4)
KINDS = {"process_end": 18, "thread": 19, "thread_end": 20, "range_end": 32, "own_work": 33}

Symbol = namedtuple("Symbol", "site is_users line file function module")


class Digest:
    """Asserts that the trace has no damage, no gap and no wrong numbered record."""

    def __init__(self, trace):
        text = subprocess.check_output([check_program("trace_digest"), trace], errors="replace")
        self.rows = defaultdict(list)
        for line in text.splitlines():
            name, *fields = line.split("\t")
            self.rows[name].append([int(it) if it.isdigit() and name != "fact" else it
                                    for it in fields])
        assert self.rows["faults"] == [[0, 0, 0]]
        self.streams = dict(self.rows["stream"])
        self.records = sum(self.streams.values())
        self.losses = self.rows["loss"]
        self.ends = self.rows["end"]
        self.processes = self.rows["process"]
        self.symbols = [Symbol(*row) for row in self.rows["symbol"]]
        self.blob_bytes = self.rows["blob_bytes"][0][0]

    def facts(self, key):
        return [row[1] for row in self.rows["fact"] if row[0] == key]

    def count(self, kind):
        return dict(self.rows["kind"]).get(KINDS[kind], 0)
