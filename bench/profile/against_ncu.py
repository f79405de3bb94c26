#!/usr/bin/env python3
"""Sets the sectors and bank passes that `clwhy profile` finds beside Nsight Compute's counters.

The kernels of tests/profiling/patterns.cl run as OpenCL and, through macros, as CUDA. It needs an
NVIDIA GPU whose counters are open, with nvcc and ncu.
"""

import argparse
import csv
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "tests/profiling/patterns.cl"
AS_CUDA = """
#define barrier(fence) __syncthreads()
#define AXIS(v, d) ((d) ? v.y : v.x)
#define get_local_id(d) AXIS(threadIdx, d)
#define get_local_size(d) AXIS(blockDim, d)
#define get_group_id(d) AXIS(blockIdx, d)
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
template <class T> T* counting(int n) {
  T *host = new T[n], *device;
  for (int i = 0; i < n; i++) host[i] = i;
  cudaMalloc(&device, 4 * n);
  cudaMemcpy(device, host, 4 * n, cudaMemcpyHostToDevice);
  return device;
}
"""
QUALIFIERS = {"kernel": "__global__", "global": "", "local": "__shared__"}
# Each figure is a ratio of two counters.
FIGURES = {
    ("global", "load"): ("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
                         "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"),
    ("global", "store"): ("l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
                          "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"),
    ("local", "load"): ("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
                        "smsp__inst_executed_op_shared_ld.sum"),
    ("local", "store"): ("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
                         "smsp__inst_executed_op_shared_st.sum"),
}


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def cuda_launch(name: str, words: list[str]) -> str:
    whole, group = ([int(size) for size in word.split("x")] for word in words[:2])
    grid = ", ".join(str(size // part) for size, part in zip(whole, group))
    arguments = [re.sub(r"(?:float|zero):(\d+)", r"counting<float>(\1)",
                        re.sub(r"int:(\d+)", r"counting<int>(\1)", word)) for word in words[2:]]
    return f"{name}<<<dim3({grid}), dim3({words[1].replace('x', ', ')})>>>({', '.join(arguments)});"


def counters(launches: dict[str, str], folder: Path) -> dict[tuple[str, str], float]:
    calls = "\n".join(cuda_launch(name, words.split()) for name, words in launches.items())
    source = re.sub(rf"\b({'|'.join(QUALIFIERS)})\b", lambda it: QUALIFIERS[it[1]],
                    SOURCE.read_text())
    (folder / "k.cu").write_text(f"{AS_CUDA}{source}\n"
                                 f"int main() {{\n{calls}\nreturn cudaDeviceSynchronize();\n}}\n")
    output_of("nvcc", "-arch=native", "-o", folder / "k", folder / "k.cu")
    metrics = ",".join(name for pair in FIGURES.values() for name in pair)
    text = output_of("ncu", "--csv", "--clock-control", "none", "--metrics", metrics, folder / "k")
    rows = csv.DictReader(line for line in text.splitlines() if line.startswith('"'))
    return {(row["Kernel Name"].split("(")[0], row["Metric Name"]):
            float(row["Metric Value"].replace(",", "")) for row in rows}


def ours(kernel: dict[str, Any], space: str, kind: str) -> float:
    key = "fetches_per_request" if space == "global" else "bank_ways"
    weighted = [(it["executions"] / it["active_lanes"], it[key]) for it in kernel["accesses"]
                if it["space"] == space and it["kind"] in (kind, "update") and it[key]]
    return float(sum(n * value for n, value in weighted) / sum(n for n, _ in weighted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    build = parser.parse_args().build
    launches = {name: words for words, name in
                re.findall(r"//> (.*)\nkernel void (\w+)", SOURCE.read_text())}
    with tempfile.TemporaryDirectory() as folder:
        measured = counters(launches, Path(folder))
        trace = Path(folder) / "k.clwhy"
        output_of(build / "bin/clwhy", "run", "--capture", "-o", trace, "--",
                  build / "checks/launch-list", SOURCE, "", 1,
                  *(f"{name} {words}" for name, words in launches.items()))
        profile = json.loads(output_of(build / "bin/clwhy", "profile", trace, *launches, "--json"))
    print(f"{'Kernel':12}{'Per request':26}{'clwhy':>8}{'ncu':>8}")
    for kernel in profile["kernels"]:
        for (space, kind), (total, requests) in FIGURES.items():
            if count := measured[kernel["name"], requests]:
                what = f"{'sectors' if space == 'global' else 'bank passes'} of a {kind}"
                print(f"{kernel['name']:12}{what:26}{ours(kernel, space, kind):8.2f}"
                      f"{measured[kernel['name'], total] / count:8.2f}")


if __name__ == "__main__":
    main()
