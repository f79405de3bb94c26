"""Named phases, for which a report gives the time separately."""

from __future__ import annotations

import functools
import inspect
import threading
import types
from typing import Any, AsyncGenerator, Callable, Generator, TypeVar, cast, overload

from ._recorder import Ranges, ranges

Function = TypeVar("Function", bound=Callable[..., Any])


class Phase:
    """What phase() gives: a context manager, and a decorator. This one records nothing."""

    __slots__ = ()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        pass

    def __call__(self, function: Function) -> Function:
        return function


class _Open(threading.local):
    def __init__(self) -> None:
        self.phases: list[_RecordedPhase] = []


_UNRECORDED = Phase()
_open = _Open()


class _RecordedPhase(Phase):
    __slots__ = ("name", "ranges")

    def __init__(self, name: str, recorder: Ranges) -> None:
        self.name = name.replace("\0", "\\0").encode(errors="backslashreplace")
        self.ranges = recorder

    def __enter__(self) -> None:
        _open.phases.append(self)
        self.ranges.begin(self.name)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        # The recorder can only end a thread's innermost range, but tasks and generators leave
        # their blocks in any order.
        phases = _open.phases
        if self not in phases:  # it was entered on another thread
            return
        inner = []
        while (top := phases.pop()) is not self:
            inner.append(top)
            self.ranges.end()
        self.ranges.end()
        for each in reversed(inner):
            each.__enter__()

    def _steps(self, steps: Any) -> Generator[Any, Any, Any]:
        """Runs a generator or a coroutine, inside the phase except while it is suspended."""
        resume, value = steps.send, None
        while True:
            try:
                with self:
                    given = resume(value)
            except StopIteration as stop:
                return stop.value
            try:
                resume, value = steps.send, (yield given)
            except BaseException as error:
                resume, value = steps.throw, error

    @types.coroutine
    def _awaited(self, steps: Any) -> Generator[Any, Any, Any]:
        return (yield from self._steps(steps))

    def __call__(self, function: Function) -> Function:
        def plain(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            return (yield from self._steps(function(*arguments, **keywords)))

        async def coroutine(*arguments: Any, **keywords: Any) -> Any:
            return await self._awaited(function(*arguments, **keywords))

        async def async_generator(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
            steps = function(*arguments, **keywords)
            step = steps.asend(None)
            while True:
                try:
                    given = await self._awaited(step)
                except StopAsyncIteration:
                    return
                try:
                    step = steps.asend((yield given))
                except BaseException as error:
                    step = steps.athrow(error)

        wrapper: Any = (generator if inspect.isgeneratorfunction(function)
                        else coroutine if inspect.iscoroutinefunction(function)
                        else async_generator if inspect.isasyncgenfunction(function)
                        else plain)
        return cast(Function, functools.wraps(function)(wrapper))


@overload
def phase(name: str) -> Phase: ...


@overload
def phase(name: Function) -> Function: ...


def phase(name: str | Function) -> Phase | Function:
    """Names a phase of the program: `with phase("solve"):`, `@phase("solve")` or `@phase`.

    Phases nest, and belong to the thread that enters them. A decorated generator or coroutine is
    in its phase only while it runs. When nothing records, a decorator leaves its function as it is.
    """
    if isinstance(name, str):
        recorder = ranges()
        return _RecordedPhase(name, recorder) if recorder else _UNRECORDED
    if not callable(name):
        raise TypeError(f"phase() takes a name or a function, not {type(name).__name__}")
    return phase(str(getattr(name, "__qualname__", name)))(name)
