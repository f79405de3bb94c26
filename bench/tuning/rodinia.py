#!/usr/bin/env python3
"""Tunes the hottest kernel of ten Rodinia programs, on generated inputs.

OCL_ICD_VENDORS chooses the runtime. The programs are copied, and not changed.
"""

import argparse
import random
import shutil
from collections.abc import Callable, Iterator

from suite import Program, measure, parser_for

# The compiler's words, and the program's.
PROGRAMS = {
    "backprop": ("g++ backprop_ocl.cpp backprop.c imagenet.c facetrain.c", "-n 262144"),
    "bfs": ("g++ -std=c++11 -fopenmp bfs.cpp timer.cc", "graph"),
    "gaussian": ("g++ -fopenmp clutils.cpp gaussianElim.cpp utils.cpp", "-s 512 -q"),
    "hotspot": ("gcc OpenCL_helper_library.c hotspot.c", "1024 4 20 heat power out"),
    "hotspot3D": ("gcc 3D.c CL_helper.c", "-n 512 -l 4 -i 20 -f power heat out"),
    "kmeans": ("g++ kmeans.cpp cluster.c getopt.c read_input.c kmeans_clustering.c rmse.c",
               "-o -t 5000 -i points"),
    "lavaMD": ("gcc main.c kernel/kernel_gpu_opencl_wrapper.c util/num/num.c "
               "util/timer/timer.c util/opencl/opencl.c", "-boxes1d 6"),
    "lud": ("g++ -Icommon ocl/lud.cpp common/common.c", "-s 1024"),
    "pathfinder": ("g++ -std=c++11 main.cpp OpenCL.cpp", "-c 20000 -r 100 -h 20"),
    "streamcluster": ("g++ -std=c++11 streamcluster.cpp",
                      "10 20 64 16384 16384 1000 none out 1 -p 0 -d 0"),
}


def graph(chance: random.Random) -> Iterator[object]:
    nodes, edges = 1 << 18, 6
    yield nodes
    yield from (f"{node * edges} {edges}" for node in range(nodes))
    yield from (0, nodes * edges)
    yield from (f"{chance.randrange(nodes)} 1" for _ in range(nodes * edges))


INPUTS: dict[str, Callable[[random.Random], Iterator[object]]] = {
    "graph": graph,
    "heat": lambda chance: (f"{chance.uniform(320, 345):.3f}" for _ in range(1 << 20)),
    "power": lambda chance: (f"{chance.uniform(0, 1e-3):.6f}" for _ in range(1 << 20)),
    "points": lambda chance: (f"{i} " + " ".join(map(str, chance.choices(range(256), k=34)))
                              for i in range(1 << 16)),
}


class Rodinia(Program):
    def __init__(self, name: str, options: argparse.Namespace) -> None:
        super().__init__(name, options.work / name, options)
        self.command = ["./app", *PROGRAMS[name][1].split()]

    def prepare(self) -> None:
        suite = self.options.corpus.resolve() / "opencl"
        shutil.copytree(suite / self.name, self.options.work / self.name, dirs_exist_ok=True)
        for name in INPUTS.keys() & self.command:
            (self.folder / name).write_text(
                "".join(f"{line}\n" for line in INPUTS[name](random.Random(1))))
        # Some functions lack their `return`, for which a newer GCC would end the program.
        is_new = int(self.run("gcc", "-dumpversion").split(".")[0]) >= 13
        self.run(*PROGRAMS[self.name][0].split(), *["-fno-unreachable-traps"] * is_new,
                 suite / "util" / "timing.c", "-I", suite / "util",
                 "-DTIMING", "-g", "-w", "-fcommon", "-o", "app", "-lOpenCL", "-lm")


def main() -> None:
    options = parser_for(__doc__).parse_args()
    measure([Rodinia(name, options) for name in options.only or PROGRAMS], options)


if __name__ == "__main__":
    main()
