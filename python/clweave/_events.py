"""Wakes asyncio's loops when batches end, through one pipe for each loop."""
import asyncio
import os

from . import _native


class Watcher:
    """The waits of one loop on one runtime. It exists while there are any."""

    def __init__(self, core: _native.Core, loop: asyncio.AbstractEventLoop) -> None:
        self._core = core
        self._loop = loop
        self.waits: dict[asyncio.Future[None], tuple[int, int]] = {}
        self._reader, self._writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        try:
            loop.add_reader(self._reader, self._wake)
            core.watch(self._writer)
        except BaseException:
            self.close()
            raise

    def _wake(self) -> None:
        os.read(self._reader, 1 << 16)
        for future, span in self.waits.items():
            if not future.done() and (self._core.closed or self._core.has_ended(*span)):
                future.set_result(None)

    def close(self) -> None:
        self._core.unwatch(self._writer)
        self._loop.remove_reader(self._reader)
        os.close(self._reader)
        os.close(self._writer)


async def until_ended(core: _native.Core, watchers: dict[asyncio.AbstractEventLoop, Watcher],
                      first: int, last: int) -> None:
    """Wait for the submitted batches from `first` to `last`."""
    if core.has_ended(first, last):
        return
    loop = asyncio.get_running_loop()
    if loop not in watchers:
        watchers[loop] = Watcher(core, loop)
    watcher = watchers[loop]
    future = loop.create_future()
    watcher.waits[future] = (first, last)
    try:
        # They may have ended before the pipe was watched.
        if not core.has_ended(first, last):
            await future
    finally:
        del watcher.waits[future]
        if not watcher.waits:
            watchers.pop(loop).close()
