"""A trace holds the files that each build could include, as they were then."""

import os

from support.recording import SCENES, Recording, record

STORED, OVER_LIMIT, UNREADABLE, UNRESOLVED = range(4)
KERNEL = "kernel void k(global int* a) { *a = 1; }\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def headers(it, folder):
    """Each header record, as its path and either its text or the reason for having none."""
    texts = {blob["hash_low"]: blob.text(0) for blob in it.all("blob")}
    return [(header.text(0).removeprefix(f"{folder.resolve()}/"),
             header["state"] or texts[header["hash_low"]]) for header in it.all("header")]


def build(clwhy, source, options):
    write(clwhy.folder, {"main.cl": source + KERNEL})
    done = clwhy.run(SCENES, "build_file", env={"OPTIONS": options})
    return int(done.stdout), dict(headers(Recording(done.trace), clwhy.folder))


def test_every_way_of_naming_a_header_is_followed(clwhy):
    included = {
        "plain.h": '#pragma once\r\n#include "inc/../plain.h"\r\n#include <sub/deep.h>\r\n',
        "inc/sub/deep.h": '\ufeff#include "beside.h"\n#include "../up.h"\n',
        "inc/sub/beside.h": "",
        "inc/up.h": "#define STR_(x) #x\n#define STR(x) STR_(x)\n#define CAT(a, b) a ## b\n"
                    "#define ALIAS STR\n#define loop loop\n",
        "twice.h": "// here\n", "inc/twice.h": "// and here\n",
        "spliced.h": "", "commented.h": "", "by_option.h": "", "tested.h": "", "größe.h": "",
        "inactive.h": "", "fast.h": "", "slow.h": "", "inc/sub/made.h": "", "pasted2.h": "",
        "loop.h": "",
    }
    write(clwhy.folder, {**included, "unused.h": ""})
    status, found = build(clwhy, """
        #include "plain.h"
        #include "twice.h"
        #include "größe.h"
        #inc\\
lude "spliced.h"
        constant char text[] = "/*";
        /* a */ # /* b
         */ include "commented.h" // c
        // #include "unused.h"
        /*
        #include "unused.h"
        */
        #include BY_OPTION
        #if __has_include("tested.h")
        #endif
        #ifdef NEVER
        #include "inactive.h"
        #include "absent.h"
        #include UNDEFINED
        #define KIND "fast.h"
        #else
        #define KIND "slow.h"
        #endif
        #include KIND
        #include STR(FOLDER/made.h)
        #include ALIAS(CAT(pasted, 2).h)
        #include STR(loop.h)
        """, "-I . -Iinc -D FOLDER=sub -DBY_OPTION=<by_option.h>")
    assert status == 0
    assert found == included


def test_options_are_read_in_each_way_that_drivers_read_them(clwhy):
    included = {"a b/1.h": "", "c d/2.h": "", "e f/3.h": "", "o'neil/4.h": "", "5.h": "", "6.h": "",
                "forced.h": ""}
    write(clwhy.folder, included)
    source = "".join(f"#include {name}\n" for name in "<1.h> <2.h> <3.h> <4.h> FIVE SIX".split())
    options = (f'-I "{clwhy.folder.resolve()}/a b" -I\'c d\' -I e\\ f -DFIVE="5.h" '
               "-DSIX='\"6.h\"' -include forced.h -I o'neil")
    assert build(clwhy, source, options)[1] == included


def test_what_cannot_be_stored_is_on_record_and_a_pipe_is_left_alone(clwhy):
    os.mkfifo(clwhy.folder / "pipe.h")
    with open(clwhy.folder / "huge.h", "wb") as file:
        file.truncate((64 << 20) + 1)
    assert build(clwhy, '#if 0\n#include "pipe.h"\n#include "huge.h"\n#include __ITS_OWN__\n'
                 "#endif\n", "") == (0, {"huge.h": OVER_LIMIT, "__ITS_OWN__": UNRESOLVED})


def test_a_header_that_is_deleted_after_each_build(clwhy):
    it = record(clwhy, "generated_header")
    assert headers(it, clwhy.folder) == [("step.h", "#define T int\n"),
                                         ("step.h", "#define T float\n")]
    assert {each.text(0) for each in it.all("build_directory")} == {str(clwhy.folder.resolve())}


def test_an_embedded_header_can_name_a_file(clwhy):
    assert headers(record(clwhy, "embedded_header"), clwhy.folder) == [
        ("disk.h", "#define T int\n")]


def test_a_binary_that_the_program_reads_is_known_when_it_comes_back(clwhy):
    it = record(clwhy, "own_binary")
    given, = it.properties(it.all("clBuildProgram")[-1]["program"], 0x1166)  # CL_PROGRAM_BINARIES
    assert given.list(1) == it.all("clCreateProgramWithBinary")[0].list("code") != []
