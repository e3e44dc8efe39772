"""Closes runtimes: when asked, when they are dropped, and at exit."""
import _thread
import atexit
import os
import sys
import threading
import traceback

from . import _native
from ._errors import Error


class Lifetime:
    """Holds a core until it is closed, which happens once and may block."""

    def __init__(self, core: _native.Core) -> None:
        self.core = core
        self._process = os.getpid()
        self._lock = threading.Lock()
        _open.add(self)

    def close(self, finish: bool) -> None:
        """Close it, after its pending work or else cancelling that."""
        if self._process != os.getpid():
            return
        core = self.core
        if core.in_host_function():
            raise Error("the function of a host task cannot close a runtime")
        with self._lock:
            try:
                if finish and not core.closed:
                    core.wait(0, core.flush())
            except KeyboardInterrupt:
                self.abandon()
                raise
            except BaseException:
                self._destroy()
                raise
            self._destroy()

    def _destroy(self) -> None:
        self.core.close()
        _open.discard(self)

    def abandon(self) -> None:
        """Cancel its work without waiting for the kernels that have started."""
        self.core.shut()

    def close_and_report(self, finish: bool = True) -> None:
        try:
            self.close(finish)
        except Exception:
            print("clweave: work that nothing waited for has failed:", file=sys.stderr)
            traceback.print_exc()

    def close_soon(self) -> None:
        """Close it from a garbage collection, which may be in any thread and must not block."""
        if self in _open and self._process == os.getpid():
            _thread.start_new_thread(self.close_and_report, ())


_open: set[Lifetime] = set()


@atexit.register
def _close_all() -> None:
    # An interactive session goes on after an exception, so there it says nothing of the exit.
    error = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    try:
        for lifetime in list(_open):
            # Python ends itself by the signal, so the drivers' exit handlers do not run.
            if not isinstance(error, KeyboardInterrupt):
                lifetime.close_and_report(finish=error is None)
    finally:
        for lifetime in list(_open):
            lifetime.abandon()
