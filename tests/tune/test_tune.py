"""`clwhy tune` on real runtimes. How much it gains is measured in bench/tuning."""

import json
import os
from pathlib import Path

import pytest

from support.harness import check_program
from support.reproducers import record_case, record_il

KERNELS = Path(__file__).with_name("kernels.cl")
PRIME = 1_000_003


@pytest.fixture
def simulated(clwhy_on):
    """For tests that build much, and run little."""
    return clwhy_on("oclgrind")


def record(clwhy, kernel, size, local, *arguments, source=None, options="", capture=True,
           repeats=1):
    path = KERNELS
    if source:
        path = clwhy.folder / "source.cl"
        path.write_bytes(source.encode())
    return clwhy.run(check_program("one-kernel"), path, kernel, options, size, local, repeats,
                     *arguments, flags=["--capture"] if capture else []).trace


def record_saxpy(clwhy, size, local="-", **options):
    return record(clwhy, "saxpy", size, local, *[f"floats:{size}"] * 2, "float:2", **options)


def tune(clwhy, trace, kernel, *flags, **options):
    return json.loads(clwhy("tune", trace, kernel, "--json", *flags, **options).stdout)


def try_out(clwhy, trace, kernel, *flags):
    return tune(clwhy, trace, kernel, "--no-roofline", "--no-rewrite", "--time", "1 h", *flags)


def passed(result):
    return [v["description"] for v in result["variants"] if not v["rejected"]]


def rejected(result):
    return {v["description"]: v["rejected"] for v in result["variants"] if v["rejected"]}


def fixed_groups(body, parameters="global float* y"):
    """A kernel with one legal local size, so that only its builds vary."""
    return ("kernel __attribute__((reqd_work_group_size(16, 1, 1)))\n"
            f"void k({parameters}) {{\n  size_t i = get_global_id(0);\n{body}\n}}\n")


def test_a_prime_size_is_split_and_an_in_place_kernel_starts_from_its_inputs(clwhy_on):
    clwhy = clwhy_on("intel")
    result = try_out(clwhy, record_saxpy(clwhy, 10007), "saxpy")
    assert result["inputs"] == "recorded"
    assert not rejected(result)
    assert "local size 256, with 1 tail" in passed(result)


def test_tails_cover_every_dimension(simulated):
    trace = record(simulated, "brighten", "19x17", "-", f"floats:{19 * 17}", "int:19")
    result = try_out(simulated, trace, "brighten")
    assert "local size 16x16, with 3 tails" in passed(result)
    assert not rejected(result)


def test_a_kernel_that_reads_its_global_size_is_not_split(simulated):
    trace = record(simulated, "mirror", 10007, "-", "floats:10007", "floats:10007")
    result = try_out(simulated, trace, "mirror")
    assert not any("tail" in variant["description"] for variant in result["variants"])
    assert any("may read its global size" in note for note in result["notes"])


def test_a_launch_with_nothing_to_vary_gains_nothing(clwhy):
    trace = record(clwhy, "k", 4096, 16, "floats:4096", source=fixed_groups("y[i] *= 2;"))
    result = try_out(clwhy, trace, "k")
    assert (result["speedup"], result["best"], result["change"]) == (1, None, [])
    said = clwhy("tune", trace, "K", "--flops", "1/item", "--bytes", "8/item",
                 "--no-rewrite", "--time", "1h").stdout
    assert "No gain" in said and "Memory bandwidth" in said and "as you gave it" in said


@pytest.mark.parametrize("header, options, change", [
    ("", "-D WASTE=2000", "Build with -DWASTE=1 in place of -DWASTE=2000."),
    ("\ufeff#define WASTE 2000 // turns\r\n", "",
     "Change `#define WASTE 2000` to `#define WASTE 1`."),
], ids=["option", "header"])
def test_the_define_that_does_a_thousandth_of_the_work_wins(simulated, header, options, change):
    (simulated.folder / "waste.h").write_bytes(header.encode())
    source = '#include "waste.h"\n' + fixed_groups(
        "volatile int idle = 0; while (idle < WASTE) idle++; y[i] += 1;")
    trace = record(simulated, "k", 16, 16, "floats:16", source=source, options="-I. " + options)
    assert try_out(simulated, trace, "k", "--define", " WASTE = 1, 2000 ,")["change"] == [change]


def test_wrong_broken_and_crashing_variants_are_rejected(clwhy_on, simulated):
    source = fixed_groups("""
#if MODE == 1
  if (i) y[i] += 1;
#elif MODE == 2
  no such thing;
#elif MODE == 3
  *(volatile global int*)(i * 4) = 1;
#elif MODE == 4
  y[i] += 1; if (!i) y[64] = 0;
#elif MODE == 5
  y[i] += 1.000001f;
#else
  y[i] += 1; if (!i) printf("noise\\n");
#endif""")
    trace = record(simulated, "k", 64, 16, "floats:64", source=source, options="-DMODE=0")
    unguarded = try_out(clwhy_on("intel"), trace, "k", "--define", "MODE=3")
    assert rejected(unguarded)["MODE=3"].startswith("crashed")
    result = try_out(simulated, trace, "k", "--define", "MODE=1,2,4,5,6")
    reasons = rejected(result)
    assert reasons["MODE=1"] == "output differs in argument 0 (`y`)"
    assert reasons["MODE=2"].startswith("does not build")
    assert reasons["MODE=4"] == "writes past the end of argument 0 (`y`)"
    assert "--tolerance" in reasons["MODE=5"]
    assert passed(result) == ["as launched", "MODE=6"]
    lenient = try_out(simulated, trace, "k", "--define", "MODE=1,5", "--tolerance", "1e-5")
    assert passed(lenient) == ["as launched", "MODE=5"]


def test_inputs_come_from_earlier_launches_and_aliases_stay_aliases(simulated):
    # STEP matters only once two launches have added to the half that `upper` aliases.
    body = "if (i == 0) all[512] += upper[0] == 514 ? STEP : 1;"
    source = fixed_groups(body, "global int* all, global int* upper")
    trace = record(simulated, "k", 16, 16, "counting:1024", "half:0", source=source,
                   options="-DSTEP=1", repeats=3)
    flags = ("--define", "STEP=2")
    assert not rejected(try_out(simulated, trace, "k", "--launch", "2", *flags))
    assert "STEP=2" in rejected(try_out(simulated, trace, "k", "--launch", "3", *flags))


def test_a_launch_that_changes_nothing_proves_no_variant(simulated):
    source = fixed_groups("y[i] *= SCALE;")
    trace = record(simulated, "k", 64, 16, "zeros:64", source=source, options="-DSCALE=2")
    result = try_out(simulated, trace, "k", "--define", "SCALE=1")
    assert "changes no memory" in rejected(result)["SCALE=1"]


def test_block_len_goes_with_its_work_size(simulated):
    trace = record(simulated, "blocked", 257, "-", "floats:257", "floats:257", "int:257",
                   options="-DBLOCK_LEN=1")
    result = try_out(simulated, trace, "blocked")
    assert "BLOCK_LEN=16, global size 17" in passed(result)
    assert "BLOCK_LEN=4, global size 128, local size 64" in passed(result)
    assert not rejected(result)


def test_a_tile_size_takes_the_local_size_with_it(simulated):
    trace = record(simulated, "tiled_product", "8x8", "4x4", *["floats:64"] * 3, "int:8")
    result = try_out(simulated, trace, "tiled_product", "--define", "TILE=8")
    assert passed(result) == ["as launched", "TILE=8, local size 8x8"]


def test_images_and_samplers(simulated):
    source = fixed_groups(
        "write_imagef(out, (int2)(i, 1), SCALE * read_imagef(in, near, (int2)(i + 1, 0)));",
        "write_only image2d_t out, read_only image2d_t in, sampler_t near")
    trace = record(simulated, "k", 32, 16, "image:32x2", "image:32x2", "sampler:", source=source,
                   options="-DSCALE=2")
    result = try_out(simulated, trace, "k", "--define", "SCALE=2.0f,3")
    assert result["inputs"] == "recorded"
    assert passed(result) == ["as launched", "SCALE=2.0f"]


def test_each_part_of_a_linked_program_keeps_its_own_options(clwhy_on):
    clwhy = clwhy_on("intel")
    result = try_out(clwhy, record_case(clwhy, "linked"), "joined")
    assert "no local size" in passed(result) and not rejected(result)


def test_il_keeps_its_constants_and_a_pointer_may_lie_anywhere_in_usm(clwhy_on):
    clwhy = clwhy_on("intel")
    # Without its constant, the kernel would change no memory, and no variant could pass.
    for trace, kernel in ((record_il(clwhy), "add_key"), (record_case(clwhy, "usm"), "scramble")):
        result = try_out(clwhy, trace, kernel)
        assert result["inputs"] == "recorded"
        assert "local size 128" in passed(result) and not rejected(result)


MATRICES = [*["floats:16384"] * 3, "int:128"]
# The launch; its operations, its loads and stores, and its distinct bytes.
KNOWN_WORK = {
    "saxpy": ([PRIME, "-", *[f"floats:{PRIME}"] * 2, "float:2"], 2 * PRIME, 12 * PRIME, 12 * PRIME),
    "saxpy4": ([1024, 64, *["floats:4096"] * 2, "float:2"], 2 * 4096, 12 * 4096, 12 * 4096),
    "product": (["128x128", "8x8", *MATRICES], 2 * 128**3, 8 * 128**3, 12 * 128**2),
    "tiled_product": (["128x128", "4x4", *MATRICES], 2 * 128**3, 2 * 128**3, 12 * 128**2),
}


@pytest.mark.parametrize("kernel", KNOWN_WORK)
def test_counts_are_within_a_tenth_of_the_known_ones(clwhy, kernel):
    launch, flops, traffic, data = KNOWN_WORK[kernel]
    result = tune(clwhy, record(clwhy, kernel, *launch, capture=False), kernel, "--recorded")
    counts = result["recorded_roofline"]["counts"]
    assert (counts["source"], counts["estimated"]) == ("counted", True)
    assert counts["flops"] == pytest.approx(flops, rel=0.1)
    assert counts["bytes"] == pytest.approx(traffic, rel=0.1)
    assert counts["footprint_bytes"] == pytest.approx(data, rel=0.1)


def test_a_trace_carries_its_devices_ceilings_to_another_machine(clwhy, tmp_path):
    unmeasured = {"XDG_CACHE_HOME": str(tmp_path / "empty")}
    early = clwhy.run(check_program("one-kernel"), KERNELS, "saxpy", "", PRIME, "-", 1,
                      *[f"floats:{PRIME}"] * 2, "float:2", env=unmeasured).trace
    elsewhere = {**unmeasured, "OCL_ICD_VENDORS": str(tmp_path), "PATH": os.devnull}
    refused = clwhy("tune", early, "saxpy", "--recorded", env=elsewhere, expect=2)
    assert "info --ceilings" in refused.stderr

    given = ("--recorded", "--flops", "2/item", "--bytes", "12 / Item")
    tune(clwhy, early, "saxpy", *given)  # fills the cache
    trace = record_saxpy(clwhy, PRIME, capture=False)
    result = tune(clwhy, trace, "saxpy", *given, env=elsewhere)
    roofline = result["recorded_roofline"]
    assert roofline["counts"]["footprint_bytes"] == 12 * PRIME
    assert roofline["points"][0]["time_ns"] == result["recorded_ns"]
    assert result["inputs"] == "made-up" and "--capture" in result["notes"][0]

    bare = tune(clwhy, trace, "saxpy", "--recorded", env=elsewhere)
    assert bare["recorded_roofline"]["counts"] is None
    assert any("Operations and bytes were not counted" in note for note in bare["notes"])


def test_bad_input_is_named(simulated):
    trace = record_saxpy(simulated, 64)
    many = ",".join(map(str, range(40)))
    for words, message in [
        (["saxy"], "did you mean `saxpy`"),
        (["saxpy", "--launch", "2"], "there is no launch 2"),
        (["saxpy", "--launch", "0"], "count from 1"),
        (["saxpy", "--define", "TILE"], "NAME=1,2,4"),
        (["saxpy", "--define", "TILE="], "has no values"),
        (["saxpy", "--define", "TILE=1 2"], "separate values with commas"),
        (["saxpy", "--define", "TYLE=1"], "never mentions TYLE"),
        (["saxpy", "--define", f"TILE={many}", "--define", f"BLOCK_LEN={many}"], "than 512 builds"),
        (["saxpy", "--flops", "2/group"], "12/item"),
        (["saxpy", "--device", "abacus"], "no device matches"),
    ]:
        assert message in simulated("tune", trace, *words, expect=2).stderr


def test_emulation_names_the_line_that_is_out_of_bounds(clwhy, simulated):
    source = fixed_groups("  y[i] = 1;\n  y[i + shift] = 2;", "global float* y, int shift")
    wrong = record(simulated, "k", 64, 16, "floats:125", "int:64", source=source)
    said = clwhy("replay", wrong, "--emulate", expect=1).stdout
    assert "Invalid write of size 4 in global memory: `k`, line 5" in said
    assert "y[i + shift] = 2;" in said and "3 times" in said
    right = record(simulated, "k", 64, 16, "floats:128", "int:64", source=source)
    assert "found no error" in clwhy("replay", right, "--emulate").stdout
