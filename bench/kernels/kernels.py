#!/usr/bin/python3
"""Measures the kernel helper on real programs: how many get facts, how quickly, and whether their
signatures are those that the driver reports.

LIST is a JSON list of {"name", "file", "options"}. OCL_ICD_VENDORS chooses the driver.
"""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import time
import warnings
from pathlib import Path
from typing import Any

import cbor2
import pyopencl as cl

ROOT = Path(__file__).resolve().parents[2]
BUFFER, LOCAL, IMAGE = 2, 3, 4  # kernel::Parameter::Kind


def version_in(text: str) -> int:
    major, minor = re.findall(r"(\d)\.(\d)", text)[0]
    return 100 * int(major) + 10 * int(minor)


def source_of(program: dict[str, str], device: Any) -> dict[str, Any]:
    folders = re.findall(r"-I ?(\S+)", program["options"])
    return {
        "text": Path(program["file"]).read_text("latin-1"), "options": program["options"],
        "directory": os.getcwd(),
        "headers": [{"path": str(path), "contents": path.read_text("latin-1")}
                    for folder in folders for path in Path(folder).iterdir()
                    if path.suffix in (".h", ".cl")],
        "device": {"version": version_in(device.version),
                   "c_version": version_in(device.opencl_c_version),
                   "extensions": device.extensions.split(), "features": None,
                   "address_bits": device.address_bits, "images": bool(device.image_support)}}


def children_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def our_signature(kernel: dict[str, Any]) -> list[tuple[Any, ...]]:
    def space(parameter: dict[str, Any]) -> str:
        spaces = {BUFFER: "GLOBAL", IMAGE: "GLOBAL", LOCAL: "LOCAL"}
        return "CONSTANT" if parameter["is_constant"] else spaces.get(parameter["kind"], "PRIVATE")

    return [(it["name"], it["type"]["name"] + "*" * (it["kind"] in (BUFFER, LOCAL)), space(it),
             it["readable"], it["writable"]) for it in kernel["parameters"] or []]


def drivers_signature(kernel: Any) -> list[tuple[Any, ...]]:
    def parameter(index: int) -> tuple[Any, ...]:
        info, access = cl.kernel_arg_info, cl.kernel_arg_access_qualifier
        name, type_name, space, how, qualifiers = (kernel.get_arg_info(index, it) for it in (
            info.NAME, info.TYPE_NAME, info.ADDRESS_QUALIFIER, info.ACCESS_QUALIFIER,
            info.TYPE_QUALIFIER))
        space = cl.kernel_arg_address_qualifier.to_string(space)
        is_const = space == "CONSTANT" or qualifiers & cl.kernel_arg_type_qualifier.CONST
        # PoCL renames built-in functions by macros, and so also a parameter called `step`.
        return (name.removeprefix("_cl_"), type_name, space, how != access.WRITE_ONLY,
                how != access.READ_ONLY and not (is_const and type_name.endswith("*")))

    return [parameter(index) for index in range(kernel.num_args)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path, metavar="LIST")
    parser.add_argument("--helper", type=Path, default=ROOT / "build/lib/clwhy-kernel")
    parser.add_argument("--no-driver", action="store_true", help="leave out the driver's builds")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    device = cl.get_platforms()[0].get_devices()[0]
    context = cl.Context([device])
    programs = json.loads(arguments.list.read_text())
    wall, processor = [], []
    with_facts = built = agreeing = kernels = doubted = 0
    for program in programs:
        source = source_of(program, device)
        request = cbor2.dumps({"task": "facts", "source": source})
        began, spent = time.monotonic(), children_time()
        facts = cbor2.loads(subprocess.check_output([arguments.helper], input=request))
        wall.append(time.monotonic() - began)
        processor.append(children_time() - spent)
        doubts = {name: it["doubt"] for name, it in facts["kernels"].items() if it["doubt"]}
        with_facts += not facts["failure"]
        kernels += len(facts["kernels"])
        doubted += len(doubts)
        if facts["failure"] or doubts:
            print(f"{program['name']}: {facts['failure'] or doubts}")
        if arguments.no_driver:
            continue
        made = cl._cl._Program(context, source["text"])  # past pyopencl's cache of binaries
        try:
            made.build(f"{program['options']} -cl-kernel-arg-info".encode())
            theirs = {it.function_name: drivers_signature(it) for it in made.all_kernels()}
        except cl.Error:
            print(f"{program['name']}: the driver cannot build it")
            continue
        differing = [name for name in theirs if name not in facts["kernels"]
                     or our_signature(facts["kernels"][name]) != theirs[name]]
        built += 1
        agreeing += not differing
        for name in differing:
            print(f"{program['name']}: `{name}` differs from the driver's {theirs[name]}")

    print(f"facts for {with_facts} of {len(programs)} programs ({with_facts / len(programs):.1%}); "
          f"something is unknown of {doubted} of their {kernels} kernels")
    for title, times in (("elapsed", wall), ("processor", processor)):
        print(f"{title}: median {statistics.median(times):.3f} s, "
              f"mean {statistics.mean(times):.3f} s, most {max(times):.2f} s")
    if built:
        print(f"signatures agree with {device.platform.name}'s on {agreeing} of {built} programs")


if __name__ == "__main__":
    main()
