"""Call sites get the user's line, from wherever the debug information is kept."""

import shutil

import pytest
from support.digest import Digest
from support.harness import check_program, findings, source_line

SOURCE = """\
int clGetPlatformIDs(unsigned, void*, unsigned*);
static inline __attribute__((always_inline)) int count_platforms(unsigned* count) {
  return clGetPlatformIDs(0, 0, count) + 1;
}
int main(void) {
  return count_platforms(0) == 12345;
}
"""
WITH_LINES = [(1, 3, "count_platforms"), (0, 6, "main")]


def compile_app(clwhy, *flags, compiler="cc", source=SOURCE):
    (clwhy.folder / "my app.c").write_text(source)
    done = clwhy.bare(compiler, "-O2", *flags, "my app.c", "-o", "app", "-lOpenCL")
    assert done.returncode == 0, done.stderr


def innermost(trace):
    return [(it.is_users, it.line, it.function) for it in Digest(trace).symbols[:2]]


def site(clwhy, trace, *flags):
    (finding,) = findings(clwhy.report(trace, *flags), "call-failed")
    return finding["site"]


@pytest.mark.parametrize("compiler, flags", [
    ("cc", "-g"), ("cc", "-g1"), ("cc", "-gdwarf-4 -no-pie"), ("cc", "-g -gz -flto"),
    ("cc", "-g -gsplit-dwarf"), ("cc", "-g -Wl,--build-id=none"), ("clang", "-g")])
def test_inlined_frames(clwhy, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    compile_app(clwhy, *flags.split(), compiler=compiler)
    trace = clwhy.run("./app").trace
    assert innermost(trace) == WITH_LINES
    assert Digest(trace).symbols[0].file == str(clwhy.folder.resolve() / "my app.c")


@pytest.mark.parametrize("flags, function", [([], "main"), (["-s"], "")])
def test_without_lines_the_function_and_module_remain(clwhy, flags, function):
    compile_app(clwhy, *flags)
    (shown,) = [it for it in Digest(clwhy.run("./app").trace).symbols if it.is_users]
    assert (shown.line, shown.function) == (0, function)
    assert shown.module.endswith("/app")


def test_a_separate_debug_file(clwhy):
    compile_app(clwhy, "-g")
    clwhy.bare("objcopy", "--only-keep-debug", "app", "lines.dbg")
    clwhy.bare("objcopy", "--strip-all", "--add-gnu-debuglink=lines.dbg", "app")
    assert innermost(clwhy.run("./app").trace) == WITH_LINES


@pytest.fixture
def stripped_run(clwhy):
    """A trace of a stripped program, whose unstripped twin is deep in `build`."""
    compile_app(clwhy, "-g")
    (clwhy.folder / "build/src").mkdir(parents=True)
    shutil.copy(clwhy.folder / "app", clwhy.folder / "build/src")
    clwhy.bare("strip", "app")
    return clwhy.run("./app").trace


def test_report_takes_a_sysroot_and_leaves_the_trace_alone(clwhy, stripped_run):
    before = stripped_run.read_bytes()
    assert site(clwhy, stripped_run, "--sysroot", "build")["line"] == 3
    assert stripped_run.read_bytes() == before


def test_symbolize_stores_lines_once_and_never_takes_them_away(clwhy, stripped_run):
    assert "lines for 1 of 1" in clwhy("symbolize", stripped_run, "--sysroot", "build").stdout
    with_lines = stripped_run.read_bytes()
    clwhy("symbolize", stripped_run, "--sysroot", "build")
    shutil.rmtree(clwhy.folder / "build")
    clwhy("symbolize", stripped_run)
    assert stripped_run.read_bytes() == with_lines
    assert site(clwhy, stripped_run)["line"] == 3


def test_another_build_is_refused_by_its_id(clwhy, stripped_run):
    compile_app(clwhy, "-g", source="\n\n" + SOURCE.replace("12345", "54321"))
    said = clwhy("symbolize", stripped_run).stdout
    assert "lines for 0 of 1" in said and "another build" in said


def test_a_sysroot_must_exist(clwhy, stripped_run):
    assert "takes a folder" in clwhy("report", stripped_run, "--sysroot", "no", expect=2).stderr


def test_the_cpp_bindings_are_skipped(clwhy):
    assert "the user's line" in source_line(
        site(clwhy, clwhy.run(check_program("through_wrapper")).trace))
