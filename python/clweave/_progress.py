"""The line that shows a long wait, on a terminal or in a notebook."""
import shutil
import sys

from ._device import Device


def is_watched() -> bool:
    """Say whether standard error goes to a person."""
    return sys.stderr is not None and (
        sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel."))


class Progress:
    """The extension makes one once a wait is long, and drops it when the wait ends."""

    def __init__(self, devices: list[Device]) -> None:
        self._devices = devices
        self._width = 0

    def show(self, seconds: float, pending: int) -> None:
        if not is_watched():
            return
        done = ", ".join(f"{device.kind} {device.stats().launches:,}" for device in self._devices)
        line = f"clweave: waited {seconds:.0f} s, up to {pending:,} tasks left; launches: {done}"
        self._write(line[:shutil.get_terminal_size().columns - 1])

    def _write(self, line: str) -> None:
        sys.stderr.write(f"\r{line:{self._width}}\r")
        sys.stderr.flush()
        self._width = len(line)

    def __del__(self) -> None:
        if self._width:
            self._write("")
