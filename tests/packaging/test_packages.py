"""Each package does the main job from outside the checkout, for an unprivileged user."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.harness import BUILD, ROOT, Clwhy, runtime_environment

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
RACY_KERNEL = "kernel void k(global float* y, float a) { y[get_global_id(0)] += a; }"
from_source = pytest.mark.skipif(not os.environ.get("CLWHY_TEST_FROM_SOURCE"),
                                 reason="builds the last commit anew: set CLWHY_TEST_FROM_SOURCE=1")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-B", ROOT / "packaging/packages.py", BUILD, folder],
                   check=True)
    return lambda pattern: next(folder.glob(pattern))


@pytest.fixture(scope="module")
def home():
    """Unlike pytest's folders, one that another user may enter."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield Path(name)


@pytest.fixture
def user(home):
    folder = Path(tempfile.mkdtemp(dir=home))
    folder.chmod(0o777)
    return Clwhy(folder, {**runtime_environment("pocl", home), "HOME": str(home)})


def do(user, /, *command, **options):
    done = user.bare(*command, timeout=3600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def check_four_commands(user, tool):
    shutil.copy(ROOT / "tests/packaging/script.py", user.folder)
    script = ["--", "/usr/bin/python3", "script.py"]
    assert "1 launch" in do(user, tool, "run", *script, 64, **NOBODY).stderr
    done = user.bare(tool, "check", *script, 65, **NOBODY)
    assert done.returncode == 1 and "out-of-bounds" in done.stderr, done.stderr
    done = do(user, tool, "profile", "-o", "t.clwhy", *script, 64, **NOBODY)
    assert "x[get_global_id(0)] *= 2" in done.stderr
    done = do(user, tool, "tune", "t.clwhy", "twice", "--json", "--no-roofline", "--no-rewrite",
              **NOBODY)
    assert json.loads(done.stdout)["kernel"] == "twice"


def check_python_package(user, python):
    """pytest finds the plugin, and the package its tool, with neither on PATH."""
    (user.folder / "test_script.py").write_text(
        "import runpy, sys\ndef test_it():\n    sys.argv[1:] = [65]; runpy.run_path('script.py')")
    env = {"CLWHY_TOOL": ""}
    done = user.bare(python, "-m", "pytest", "--clwhy-check", env=env, **NOBODY)
    assert "1 failed" in done.stdout and "out-of-bounds" in done.stdout, done.stdout + done.stderr
    cell = "%%clwhy\nimport runpy, sys; sys.argv[1:] = [64]; runpy.run_path('script.py');"
    done = do(user, python, "-m", "IPython", "--ext=clwhy", "-c", cell, env=env, **NOBODY)
    assert "1 launch" in done.stdout


def check_main_job(user, prefix, tool=None):
    tool = tool or prefix / "bin/clwhy"
    shutil.copy(ROOT / "tests/board/vector_app.c", user.folder)
    do(user, "cc", "-g", "vector_app.c", "-o", "app", "-lOpenCL")
    done = do(user, tool, "run", "--", "./app", 100, **NOBODY)
    assert done.stdout == "-54\n0.5\n"
    assert "vector_app.c:" in done.stderr
    do(user, tool, "report", "app.clwhy", "--html", "app.html", **NOBODY)
    # Only the kernel helper can tell that a kernel writes.
    assert (prefix / "share/doc/clwhy/copyright.clang").exists()
    shutil.copy(ROOT / "tests/kernel/verdicts.c", user.folder)
    do(user, "cc", "verdicts.c", "-o", "verdicts", "-lOpenCL")
    done = do(user, tool, "run", "./verdicts", "race", RACY_KERNEL, **NOBODY)
    assert "writes it through argument 0 (`y`)" in " ".join(done.stderr.split())
    check_four_commands(user, tool)
    assert list(prefix.glob("share/man/man1/clwhy.1*"))
    assert (prefix / "share/bash-completion/completions/clwhy").exists()
    assert (prefix / "include/clwhy/launch.hpp").exists()


def pip_install(user, what):
    do(user, "/usr/bin/python3", "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    do(user, sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "--no-index",
       what)
    return user.folder / "venv"


def test_deb(user, packages):
    depends = do(user, "dpkg-deb", "--field", packages("*.deb"), "Depends").stdout
    assert "libdw1" in depends and "llvm" not in depends
    do(user, "dpkg-deb", "--extract", packages("*.deb"), "root")
    check_main_job(user, user.folder / "root/usr")
    env = {"PYTHONPATH": str(user.folder / "root/usr/lib/python3/dist-packages"), "CLWHY_TOOL": ""}
    assert "clwhy" in do(user, "/usr/bin/python3", "-Bm", "clwhy", "--version", env=env).stdout


def test_tarball_through_a_link(user, packages):
    prefix = user.folder / "my tools é"
    prefix.mkdir()
    do(user, "tar", "-xf", packages("*-linux-*.tar.gz"), "-C", prefix, "--strip-components=1")
    (user.folder / "link").symlink_to(prefix / "bin/clwhy")
    check_main_job(user, prefix, user.folder / "link")
    assert f"libdw.so.1 => {prefix}" in do(user, "ldd", prefix / "bin/clwhy").stdout
    helper = next(prefix.rglob("clwhy-kernel"))
    assert f"libtinfo.so.6 => {prefix}" in do(user, "ldd", helper).stdout


def test_wheel(user, packages):
    prefix = pip_install(user, packages("*.whl"))
    check_main_job(user, prefix)
    check_python_package(user, prefix / "bin/python")
    assert list(prefix.glob("lib/*/site-packages/clwhy/py.typed"))
    do(user, sys.executable, "-m", "pip", "--python", "venv/bin/python", "uninstall", "-y", "clwhy")
    assert not [path for path in prefix.rglob("*clwhy*") if path.is_file()]


def test_pip_names_what_a_build_needs(user):
    build = "import backend; backend.build_wheel('.')"
    done = user.bare(sys.executable, "-Bc", build,
                     env={"PYTHONPATH": str(ROOT / "packaging"), "PATH": "/none"})
    assert done.returncode == 1 and "apt install clang-15 cmake" in done.stderr


@from_source
def test_pip_builds_from_a_git_url(user):
    prefix = pip_install(user, f"git+{ROOT.as_uri()}")
    check_main_job(user, prefix)
    check_python_package(user, prefix / "bin/python")


@from_source
def test_fetch_content_from_a_git_url(user):
    commit = do(user, "git", "-C", ROOT, "rev-parse", "HEAD").stdout.strip()
    shutil.copy(ROOT / "tests/launch/consumer/main.cpp", user.folder)
    (user.folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(consumer CXX)
        include(FetchContent)
        FetchContent_Declare(clwhy GIT_REPOSITORY "{ROOT.as_uri()}" GIT_TAG {commit})
        FetchContent_MakeAvailable(clwhy)
        add_executable(consumer main.cpp)
        target_link_libraries(consumer PRIVATE clwhy::launch)""")
    do(user, "cmake", "-B", "build", "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0")
    do(user, "cmake", "--build", "build")
    assert do(user, "build/consumer", **NOBODY).stdout == "7 7 1\n"
