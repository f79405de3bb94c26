"""Each package does the main job from outside the checkout. scripts/test-packages builds them."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support.harness import ROOT, Clwhy, runtime_environment

PACKAGES = os.environ.get("CLWHY_PACKAGES")
pytestmark = pytest.mark.skipif(not PACKAGES, reason="slow: run scripts/test-packages")
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


@pytest.fixture
def user():
    """A folder that an unprivileged user can work in."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield Clwhy(Path(name), {**runtime_environment("pocl", Path(name)), "HOME": name})


def do(user, *command, **options):
    done = user.bare(*command, timeout=3600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def package(pattern):
    (path,) = Path(PACKAGES).resolve().glob(pattern)
    return path


def check_main_job(user, prefix):
    shutil.copy(ROOT / "tests/board/vector_app.c", user.folder)
    do(user, "cc", "-g", "vector_app.c", "-o", "app", "-lOpenCL")
    done = do(user, prefix / "bin/clwhy", "run", "--", "./app", 100, **NOBODY)
    assert done.stdout == "-54\n0.5\n"
    assert "vector_app.c:" in done.stderr
    do(user, prefix / "bin/clwhy", "report", "app.clwhy", "--html", "app.html", **NOBODY)
    assert (prefix / "share/man/man1/clwhy.1").exists()
    assert (prefix / "share/bash-completion/completions/clwhy").exists()


def pip_install(user, what):
    do(user, "python3", "-m", "venv", "venv")
    do(user, "venv/bin/pip", "install", "--no-index", what)
    return user.folder / "venv"


def test_deb(user):
    assert "libdw1" in do(user, "dpkg-deb", "--field", package("*.deb"), "Depends").stdout
    do(user, "dpkg-deb", "--extract", package("*.deb"), "root")
    check_main_job(user, user.folder / "root/usr")


def test_tarball(user):
    prefix = user.folder / "my tools é"
    prefix.mkdir()
    do(user, "tar", "-xf", package("*-linux-*.tar.gz"), "-C", prefix, "--strip-components=1")
    check_main_job(user, prefix)
    assert f"libdw.so.1 => {prefix}" in do(user, "ldd", prefix / "bin/clwhy").stdout


def test_wheel(user):
    prefix = pip_install(user, package("*.whl"))
    check_main_job(user, prefix)
    do(user, "venv/bin/pip", "uninstall", "--yes", "clwhy")
    assert not [path for path in prefix.rglob("*clwhy*") if path.is_file()]


def test_pip_builds_from_a_git_url(user):
    check_main_job(user, pip_install(user, f"git+{ROOT.as_uri()}"))
