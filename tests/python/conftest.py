import pytest

from support.harness import ROOT, TOOL, Clwhy, runtime_environment


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """Has the checkout's package and the built tool. Oclgrind's runtime starts the quickest."""
    folder = tmp_path_factory.mktemp("user é")
    environment = runtime_environment("oclgrind", folder)
    for name in [it for it in environment if it.startswith("PYTEST_")]:
        del environment[name]
    (folder / "tmp").mkdir()
    return Clwhy(folder, {**environment, "PYTHONPATH": str(ROOT / "python"),
                          "CLWHY_TOOL": str(TOOL),
                          "TMPDIR": str(folder / "tmp"), "HOME": str(folder)})
