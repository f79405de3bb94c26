"""The BitBake recipe."""

import hashlib
import shutil

import pytest
from support.harness import ROOT

RECIPE = ROOT / "packaging/yocto/recipes-devtools/clwhy/clwhy_0.1.0.bb"


def test_it_has_the_checksum_of_the_licence():
    assert hashlib.md5((ROOT / "LICENSE").read_bytes()).hexdigest() in RECIPE.read_text()


@pytest.mark.skipif(not shutil.which("oelint-adv"), reason="needs `pip install oelint-adv`")
@pytest.mark.parametrize("release", ["scarthgap", "walnascar"])
def test_oelint_finds_nothing(clwhy, release):
    done = clwhy.bare("oelint-adv", "--quiet", "--jobs=1", "--release", release, RECIPE,
                      RECIPE.parents[2] / "conf/layer.conf")
    assert (done.returncode, done.stderr) == (0, "")
