"""The methods of the default runtime, as functions."""
import functools
import inspect
import os
import threading
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from ._runtime import Runtime

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_default: Runtime | None = None
_opening = threading.Lock()


def _renew_lock() -> None:
    global _opening
    _opening = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


def default_runtime() -> Runtime:
    """Give the runtime that the package's functions use. It opens on first use."""
    global _default
    if _default is None or _default._core.closed:
        with _opening:
            if _default is None or _default._core.closed:
                _default = Runtime()
    return _default


def _on_default(
        method: Callable[Concatenate[Runtime, _Parameters], _Result]
) -> Callable[_Parameters, _Result]:
    @functools.wraps(method)
    def function(*args: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        return method(default_runtime(), *args, **keywords)

    described: Any = function
    described.__module__ = "clweave"
    described.__qualname__ = method.__name__
    signature = inspect.signature(method)
    described.__signature__ = signature.replace(parameters=[*signature.parameters.values()][1:])
    return function


array = _on_default(Runtime.array)
cancel = _on_default(Runtime.cancel)
devices = _on_default(Runtime.devices)
done = _on_default(Runtime.done)
empty = _on_default(Runtime.empty)
empty_like = _on_default(Runtime.empty_like)
full = _on_default(Runtime.full)
graph = _on_default(Runtime.graph)
host = _on_default(Runtime.host)
program = _on_default(Runtime.program)
trace = _on_default(Runtime.trace)
wait = _on_default(Runtime.wait)
zeros = _on_default(Runtime.zeros)
zeros_like = _on_default(Runtime.zeros_like)
