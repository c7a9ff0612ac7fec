"""Runs coroutines on the process's one event loop, so that what `setup` opens stays usable."""

from collections.abc import Awaitable
from functools import cache
from time import perf_counter_ns

from .._domain import Any


@cache
def event_loop() -> Any:
    """The loop, which is made at the first call. Importing `asyncio` would double a worker's start."""
    import asyncio

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def wait(awaitable: Awaitable[Any]) -> tuple[Any, int]:
    """Its result, and the nanoseconds for which the loop ran. The loop runs at no other time, so a
    task that is left running cannot work off the clock."""
    loop = event_loop()

    async def then_stop() -> Any:
        try:
            return await awaitable
        finally:
            loop.stop()

    task = loop.create_task(then_stop())
    start = perf_counter_ns()
    loop.run_forever()
    elapsed = perf_counter_ns() - start
    return task.result(), elapsed
