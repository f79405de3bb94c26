#!/usr/bin/python3
"""How many of a corpus's kernels get a twin that the driver builds, and how many of their accesses
are checked, by an audit of the twin's unoptimised IR.

LIST is a JSON list of {"name", "file", "options"}. OCL_ICD_VENDORS chooses the driver.
"""

import argparse
import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import cbor2
import pyopencl as cl

ROOT = Path(__file__).resolve().parents[2]
ALL_CHECKS = 15
SHARED = r"addrspace\([1234]\)\* (?:noundef )?(?:align \d+ )?(%[\w.]+)"
NO_ACCESS = re.compile(r"clwhy_|printf|prefetch|image|wait_group|llvm\.(dbg|lifetime)")


def ask(helper: Path, request: dict[str, Any]) -> Any:
    return cbor2.loads(subprocess.run([helper], input=cbor2.dumps(request), capture_output=True,
                                      check=True).stdout)


def source_of(program: dict[str, str]) -> dict[str, Any]:
    return {
        "text": Path(program["file"]).read_text("latin-1"), "options": program["options"],
        "directory": os.getcwd(),
        "headers": [{"path": str(path), "contents": path.read_text("latin-1")}
                    for folder in re.findall(r"-I ?(\S+)", program["options"])
                    for path in Path(folder).iterdir() if path.suffix in (".h", ".cl")],
        "device": {"version": 120, "c_version": 120, "extensions": None, "features": None,
                   "address_bits": 64, "images": True}}


def audit(text: str) -> tuple[int, list[str]]:
    """Counts the program's accesses to global, local and constant memory, and lists those whose
    address comes neither from a checked temporary nor from a variable at a fixed offset."""
    ir = subprocess.run(
        "clang -cc1 -triple spir64 -x cl -cl-std=CL1.2 -finclude-default-header -w -O0 "
        "-fdeclare-opencl-builtins -disable-llvm-passes -emit-llvm -o - -".split(),
        input=text, capture_output=True, encoding="latin-1", check=True).stdout
    accesses, unchecked = 0, []
    for name, body in re.findall(r"^define [^@]*@([\w.]+)(.*?)^}", ir, re.MULTILINE | re.DOTALL):
        if name.startswith("clwhy_"):
            continue
        made = dict(re.findall(r"^  (%[\w.]+) = (.*)", body, re.MULTILINE))

        def is_checked(value: str) -> bool:
            how = made.get(value, "")
            sources = re.findall(r"\* (%[\w.]+)", how)
            if how.startswith("load"):
                return bool(sources) and sources[0].startswith("%clwhy_")
            return is_checked(sources[0]) if sources else not re.search(r"i\d+ %", how)

        for line in body.splitlines():
            callee = re.search(r"call [^@]*@([\w.]+)", line)
            if callee and (NO_ACCESS.search(callee[1]) or "%struct.clwhy_state*" in line):
                continue
            pointers = re.findall(SHARED + ("" if callee else r", align \d+$"), line)
            for pointer in pointers if callee or re.search(r" (load|store) ", line) else []:
                accesses += 1
                if not is_checked(pointer):
                    unchecked.append(f"{name}: {line.strip()}")
    return accesses, unchecked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("LIST", type=Path)
    parser.add_argument("--helper", type=Path, default=ROOT / "build/lib/clwhy-kernel")
    parser.add_argument("--only", default="", help="a pattern for the programs' names")
    parser.add_argument("--every", type=int, default=1, help="take every nth kernel")
    parser.add_argument("--no-driver", action="store_true", help="build with clang alone")
    options = parser.parse_args()
    context = cl.create_some_context(interactive=False)
    macros = {name: "1" for name in context.devices[0].extensions.split()}
    macros.update(__OPENCL_VERSION__="120", __OPENCL_C_VERSION__="120", CL_VERSION_1_2="120",
                  __ENDIAN_LITTLE__="1", __IMAGE_SUPPORT__="1", FLT_MAX="FLT_MAX", M_PI="M_PI",
                  M_PI_F="M_PI_F", NULL="NULL", FLT_EPSILON="FLT_EPSILON")
    totals: Counter[str] = Counter()
    for program in json.loads(options.LIST.read_text()):
        if not re.search(options.only, program["name"]):
            continue
        source = source_of(program)
        for kernel in ask(options.helper, {"task": "facts", "source": source})["kernels"]:
            totals["seen"] += 1
            if totals["seen"] % options.every:
                continue
            totals["kernels"] += 1
            variant = {"checks": ALL_CHECKS, "aliased": False, "shadow_in_global": False,
                       "group": [0, 0, 0], "proved": []}
            twin = ask(options.helper, {"task": "twin", "source": source, "twin": {
                "kernel": kernel, "variant": variant, "lanes": 0, "macros": macros, "linked": []}})
            try:
                if "text" not in twin or twin["obstacle"]:
                    raise RuntimeError(twin.get("obstacle") or twin)
                # The guesses about macros are this script's, and not the driver's.
                text = re.sub(r"#error .*", "", twin["text"])
                accesses, unchecked = audit(text)
                if not options.no_driver:
                    cl._cl._Program(context, text).build(b"-w")
            except (RuntimeError, cl.Error, subprocess.CalledProcessError) as error:
                print(program["name"], kernel, "NO TWIN:",
                      str(getattr(error, "stderr", error))[:600])
                continue
            totals.update(built=1, accesses=accesses, unchecked=len(unchecked))
            for access in unchecked[:3]:
                print(program["name"], "UNCHECKED", access, flush=True)
    checked = totals["accesses"] - totals["unchecked"]
    print(f"{totals['built']} of {totals['kernels']} kernels have a twin that builds; "
          f"{checked} of {totals['accesses']} accesses are checked")


if __name__ == "__main__":
    main()
