"""The package's exceptions and its warning, and what the library's statuses and messages become."""
import sys
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of all of clweave's exceptions."""


class ArgumentError(Error, ValueError):
    """A mistake in a call. The call has done nothing."""


class ArgumentTypeError(ArgumentError, TypeError):
    """An argument of the wrong type, or a wrong number of them."""


class ArrayIndexError(ArgumentError, IndexError):
    """An index outside an array, or of a kind that does not give a view."""


class BuildError(Error):
    """A program built for no device. The message has the compiler's log."""


class DeviceError(Error):
    """There is no usable device, or the driver refused a command or lost a device."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class OutOfMemoryError(Error, MemoryError):
    """The host is out of memory, or a launch fits no device."""


class UndefinedError(Error):
    """An array was read that a failure or a cancellation has left without contents."""


class CheckError(Error):
    """A kernel does not keep to its declarations."""


class ForkError(Error):
    """clweave was used in a child of `fork`, which has none of the drivers' threads."""


class DeclarationWarning(UserWarning):
    """A kernel's source touches more than a declaration says, so that has been widened."""


def warn(messages: bytes) -> None:
    """Warn of each line, at the call that the program made into the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages.decode(errors="replace").splitlines():
        warnings.warn(message, DeclarationWarning, stacklevel=level)


# By the numbers of cw_status.
_KINDS: dict[int, type[Error]] = {
    3: ArgumentError,
    4: OutOfMemoryError,
    5: DeviceError,
    6: FileError,
    7: BuildError,
    8: UndefinedError,
    9: OutOfMemoryError,
    11: CheckError,
    12: DeviceError,
    13: DeviceError,
    14: DeviceError,
}
_FORKED = 16


def from_status(status: int, message: bytes, kept: Iterable[object] | None) -> BaseException:
    """Give the exception for a status: that of a Python function among `kept`, if one raised."""
    for item in kept or ():
        error = getattr(item, "error", None)
        if isinstance(error, BaseException):
            return error
    if status == _FORKED:
        return ForkError(
            "OpenCL drivers do not survive fork, and this process was forked after clweave had "
            "opened them; start it with the spawn method, as in "
            'multiprocessing.get_context("spawn")')
    return _KINDS.get(status, Error)(message.decode(errors="replace"))
