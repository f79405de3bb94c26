"""Uses clwhy.phase in each way. It must behave the same whether or not it is recorded."""

import asyncio
import contextlib
import inspect
import threading
import time

import clwhy


@clwhy.phase
def bare(x, *, y=1):
    """Its words."""
    return bare(x - 1) if x else y


@clwhy.phase("generator")
def generator():
    try:
        assert (yield 1) == "sent"
        yield 2
    except KeyError:
        yield "caught"
    return "done"


@clwhy.phase("coroutine")
async def coroutine():
    await asyncio.sleep(0.05)
    return 3


@clwhy.phase("stream")
async def stream(log):
    try:
        await asyncio.sleep(0)
        yield (yield 4)
    finally:
        await asyncio.sleep(0)
        log.append("closed")


async def block(name, seconds):
    with clwhy.phase(name):
        await asyncio.sleep(seconds)


async def main():
    assert await coroutine() == 3
    log = []
    steps = stream(log)
    assert [await steps.asend(None), await steps.asend(5)] == [4, 5]
    await steps.aclose()
    assert log == ["closed"] and [it async for it in stream(log)] == [4, None]
    await asyncio.gather(block("first", 0.001), block("second", 0.05))
    task = asyncio.ensure_future(coroutine())
    await asyncio.sleep(0)
    task.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await task
    assert task.cancelled()


with contextlib.suppress(KeyError), clwhy.phase("é \0 \udcff"):
    assert bare(1) == 1 and bare.__doc__ == "Its words."
    raise KeyError
steps = generator()
assert next(steps) == 1
time.sleep(0.05)
assert steps.send("sent") == 2 and steps.throw(KeyError()) == "caught"
try:
    next(steps)
except StopIteration as stop:
    assert stop.value == "done"
assert inspect.isgeneratorfunction(generator) and inspect.iscoroutinefunction(coroutine)
assert inspect.isasyncgenfunction(stream)
asyncio.run(main())
with clwhy.phase("main"):
    thread = threading.Thread(target=clwhy.phase("thread")(lambda: None))
    thread.start()
    thread.join()
print("wrapped" if hasattr(bare, "__wrapped__") else "untouched")
