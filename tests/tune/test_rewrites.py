"""From a trace to a patch and to `run --apply`, with gains too large for noise to hide."""

import json
import shutil

import pytest

from support.harness import FIXTURES, check_program

COLUMN_SUMS = (FIXTURES / "tuning" / "sums.cl").read_text(encoding="utf-8")
SOURCE_FILE = "my kernels é/column sums.cl"


def launch(clwhy, source, size, local, *arguments, options="-I.", flags=(), **more):
    return clwhy.run(check_program("one-kernel"), source, "sums", options, size, local, 3,
                     *arguments, flags=flags, **more)


def tune(clwhy, trace, *flags, time="4m", **options):
    return json.loads(clwhy("tune", trace, "sums", "--json", "--no-roofline", "--time", time,
                            *flags, **options).stdout)


def one_group_size(clwhy, body, parameters="global float* y"):
    """Few rewrites are open to such a kernel, so its search is short."""
    (clwhy.folder / "k.cl").write_text(
        "kernel __attribute__((reqd_work_group_size(16, 1, 1)))\n"
        f"void sums({parameters}) {{\n  int i = get_global_id(0);\n  {body}\n}}\n")
    return "k.cl"


def test_a_kernel_as_users_save_it_gets_a_patch_that_computes_the_same(clwhy_on, tmp_path):
    clwhy = clwhy_on("intel")
    file = tmp_path / SOURCE_FILE
    file.parent.mkdir()
    file.write_bytes(("\ufeff" + COLUMN_SUMS).replace("\n", "\r\n").encode())
    (tmp_path / "sizes.h").write_text("#define WIDTH 1024\n")
    arguments = ["printed:1024", "floats:262144", "int:256"]
    original = launch(clwhy, SOURCE_FILE, 1024, 64, *arguments, flags=["--capture"])
    said = clwhy("tune", original.trace, "sums", "--no-roofline", "--time", "4m", "-o", "t.json",
                 "--patch", "my change.patch").stdout
    result = json.loads((tmp_path / "t.json").read_text())
    assert "with the same output" in said and "patch -p1 < 'my change.patch'" in said
    assert "With --tolerance" in said and "`y` does not overlap `a`" in result["conditions"]
    assert result["verified"] == {"perturbed_inputs": True, "other_launches": [2, 3], "check": True}
    assert all(step["time_ns"] for step in result["steps"])
    assert result["steps"][-1]["time_ns"] == result["best_ns"]
    assert result["whole_run"]["launches"] == 3 and "one_kernel.cpp:" in result["host"]["site"]

    applied = launch(clwhy, SOURCE_FILE, 1024, 64, *arguments, flags=["--apply", "t.json"])
    assert "3 launches ran the tuned kernel" in applied.stderr
    assert applied.stdout == original.stdout

    patching = clwhy.bare("patch", "-p1", "-i", "my change.patch")
    assert patching.returncode == 0, patching.stdout
    text = file.read_bytes().decode()
    assert text == result["apply"]["source"] and text.count("\n") == text.count("\r\n")
    assert "// One column each." in text and "k * WIDTH" in text and text.startswith("\ufeff")
    host = result["host"]
    (sizes,) = host["launches"]
    patched = launch(clwhy, SOURCE_FILE, *sizes["global"], *(sizes["local"] or "-"), *arguments,
                     options=" ".join(["-I.", *host["options"]]))
    assert patched.stdout == original.stdout


def test_maths_that_rounds_otherwise_takes_a_tolerance_and_its_error_is_told(clwhy_on):
    clwhy = clwhy_on("intel")
    source = one_group_size(
        clwhy, "float x = y[i]; for (int k = 0; k < 64; k++) x = x / 1.01 + 0.3; y[i] = x;")
    trace = launch(clwhy, source, 4096, 16, "floats:4096", flags=["--capture"]).trace
    exact = tune(clwhy, trace)
    assert "single-precision" not in json.dumps([exact["rewrites"], exact["best"]])
    assert "single-precision literals" in exact["notes"][-1]
    lenient = tune(clwhy, trace, "--tolerance", "1e-5")
    assert "0.3f" in lenient["patch"] and 0 < lenient["largest_error"] <= 1e-5


def test_a_rewrite_of_a_kernel_that_fails_check_is_not_offered(clwhy_on):
    clwhy = clwhy_on("intel")
    source = one_group_size(clwhy, "for (int k = 0; k < 512; k++) y[i] += a[k + 1] * 0;",
                            "global float* y, global float* a")
    trace = launch(clwhy, source, 4096, 16, "floats:4096", "floats:512", flags=["--capture"]).trace
    result = tune(clwhy, trace, "--patch", "k.patch")
    assert result["best"] is None and (clwhy.folder / "k.patch").read_text() == ""
    assert "finds an access outside `a`" in result["notes"][0]


def test_time_ends_a_launch_that_never_would(clwhy):
    # Made-up integers are zeros.
    source = one_group_size(clwhy, "while (!flags[1]) flags[2] = i;", "volatile global int* flags")
    trace = launch(clwhy, source, 16, 16, "counting:4").trace
    result = tune(clwhy, trace, time="2s", timeout=18)
    assert result["best"] is None and "Time ran out" in result["notes"][-1]


@pytest.fixture
def stored(clwhy_on):
    """The sample of the format's first version, with the kernel that it was made for."""
    clwhy = clwhy_on("oclgrind")
    shutil.copytree(FIXTURES / "tuning", clwhy.folder, dirs_exist_ok=True)
    return clwhy


def applying(clwhy, size=64, second="floats:4096", tuning="version-1.json", **options):
    """What the program printed, and the summary."""
    done = launch(clwhy, "sums.cl", size, "-", "printed:8192", second, "int:64",
                  flags=["--apply", tuning] if tuning else [], **options)
    return done.stdout, " ".join(done.stderr.split())


def test_apply_swaps_the_kernel_only_where_the_tuning_holds(stored, clwhy):
    plain, _ = applying(stored, tuning=None)
    printed, summary = applying(stored)
    assert printed == plain and "3 launches ran the tuned kernel, and 0 the original" in summary

    # From here on, a wrong result shows that the tuned kernel ran.
    sample = stored.folder / "version-1.json"
    sample.write_text("\ufeff" + sample.read_text().replace("0.5f", "0.25f"), newline="\r\n")
    assert applying(stored)[0] != plain

    def expect_original(reason, **options):
        printed, summary = applying(stored, **options)
        assert "0 launches ran the tuned kernel, and 3 the original" in summary
        assert reason in summary and printed == applying(stored, tuning=None, **options)[0]

    expect_original("`y` does not overlap `a`", second="half:0")
    expect_original("is a multiple of", size=63)
    expect_original("are not those that were tuned", options="-I. -DMORE")
    stored.env = clwhy.env
    expect_original("tuned for another device")


@pytest.mark.parametrize("name", ["sums.cl", "sizes.h"])
def test_apply_leaves_a_source_that_has_changed(stored, name):
    file = stored.folder / name
    file.write_text(file.read_text().replace("WIDTH 64", "WIDTH 63").replace("0.5f", "2"))
    printed, summary = applying(stored)
    assert "are not those that were tuned" in summary
    assert printed == applying(stored, tuning=None)[0]


def test_apply_names_a_file_that_it_cannot_use_and_runs_nothing(stored):
    sample = json.loads((stored.folder / "version-1.json").read_text())

    def with_apply(**changes):
        return json.dumps({**sample, "apply": {**sample["apply"], **changes}})

    for text, message in [
        (None, "cannot read bad.json"),
        ("", "is not the output of `clwhy tune --json`"),
        ("[" * 100, "nests too deeply"),
        ('{"kernel": "sums", "best": null}', "found no gain"),
        ('{"kernel": "sums", "best": "local size 8"}', "older clwhy"),
        (with_apply(version=2), "another version"),
        (with_apply(change={**sample["apply"]["change"], "divisor": [0, 1, 1]}), "not valid"),
    ]:
        if text is not None:
            (stored.folder / "bad.json").write_text(text)
        assert message in stored("run", "--apply", "bad.json", "--", "touch", "ran",
                                 expect=2).stderr
    assert not (stored.folder / "ran").exists()


@pytest.mark.parametrize("runtime, first, count", [("oclgrind", 1, 16), ("pocl", 100, 2)])
def test_no_rewrite_of_a_generated_kernel_changes_its_result(clwhy_on, runtime, first, count):
    done = clwhy_on(runtime).bare(check_program("random-rewrites"), first, count)
    assert done.returncode == 0, done.stdout
    assert json.loads(done.stdout)["rewritten"] >= count / 2
