"""Runs the kernels of a file in kernels/, and compares the findings with its comments.

`//> GLOBAL LOCAL ARGUMENT...` gives the next kernel's launch, as launch_list.cpp reads it. With
`GOOD|BAD` there are two. `//! RULE SEVERITY [KERNEL]` marks the line of a finding, which must come
from the last launch alone.
"""

import re
from pathlib import Path

KERNELS = Path(__file__).parent / "kernels"


def command_for(launcher, path):
    text = path.read_text()
    launches = []
    for sizes, name in re.findall(r"//> (.*)\nkernel void (\w+)", text):
        for side in (r"\1", r"\2") if "|" in sizes else ("",):
            launches.append(name + " " + re.sub(r"(\S+)\|(\S+)", side, sizes))
    return [launcher, path, "".join(re.findall(r"//options: (.*)", text)), 1, *launches]


def expected_in(path):
    expected, kernel, launches = [], "", {}
    lines = path.read_text().splitlines()
    for number, line in enumerate(lines, 1):
        if start := re.match(r"kernel void (\w+)", line):
            kernel = start[1]
            launches[kernel] = 1 + ("|" in lines[number - 2])
        if mark := re.search(r"//! (\S+) (\w+) ?(\w*)", line):
            expected.append((mark[3] or kernel, mark[1], mark[2], number))
    return sorted((*it, launches[it[0]], 1) for it in expected)


def found_in(report):
    return sorted((it["kernels"][0], it["rule"], it["severity"], it["kernel_site"]["line"],
                   it["launch"], it["count"]) for it in report["findings"] if it["kernel_site"])
