"""%%clwhy, in a real Jupyter kernel."""

import contextlib
import html

import pytest

jupyter_client = pytest.importorskip("jupyter_client", reason="scripts/setup test installs it")

SET_UP = """import pyopencl as cl
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
fill = cl.Program(queue.context, "kernel void fill(global int* o) { o[get_global_id(0)] = 1 < 2; }"
                  ).build().fill
out = cl.Buffer(queue.context, 0, 256)"""


@contextlib.contextmanager
def notebook(user):
    """Gives a function that runs a cell, and returns its status and its outputs by kind."""
    manager = jupyter_client.KernelManager(transport="ipc", ip=str(user.folder / "k"),
                                           connection_file=str(user.folder / "kernel.json"))
    manager.start_kernel(env=user.env, cwd=user.folder)
    client = manager.client()
    client.start_channels()

    def run(cell):
        outputs = {}

        def keep(message):
            outputs[message["msg_type"]] = message["content"]

        reply = client.execute_interactive(cell, timeout=120, output_hook=keep, stop_on_error=False)
        return {**outputs, "status": reply["content"]["status"]}

    try:
        client.wait_for_ready(120)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def shown(outputs, kind="text/plain"):
    return outputs["display_data"]["data"][kind]


def test_each_cell_gets_its_own_report(user):
    with notebook(user) as run:
        run("import pyopencl")
        assert "stream" not in run("%load_ext clwhy.check")
        assert run(SET_UP)["status"] == "ok"
        bad = run("%%clwhy\n\nfill(queue, (65,), None, out)\nanswer = 42\nanswer")
        assert bad["execute_result"]["data"]["text/plain"] == "42"
        assert "out-of-bounds" in shown(bad) and "(In[4]:3)" in shown(bad), shown(bad)
        assert "In[3]:5" in shown(bad) and "1 &lt; 2" in shown(bad, "text/html")
        run("fill(queue, (66,), None, out).wait()")
        good = run("%%clwhy\nfill(queue, (64,), None, out).wait()")
        assert "No findings." in shown(good) and "1 launch" in shown(good)
        failing = run("%%clwhy --html\nfill(queue, (64,), (7,), out)")
        assert failing["status"] == "error" and "invalid-work-size" in shown(failing)
        assert "<!doctype html>" in html.unescape(shown(failing, "text/html")).lower()
        assert "no OpenCL call" in shown(run("%%clwhy\nassert answer == 42"))


def test_it_says_when_it_is_too_late(user):
    with notebook(user) as run:
        run(SET_UP)
        assert "too late to record" in run("%load_ext clwhy")["stream"]["text"]
        late = run("%%clwhy\nfill(queue, (64,), None, out)")
        assert late["status"] == "error" and "Restart the kernel" in late["stream"]["text"]
        assert run("import os; assert 'LD_PRELOAD' not in os.environ\n"
                   "fill(queue, (64,), None, out).wait()")["status"] == "ok"
