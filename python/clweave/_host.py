"""Python functions as host tasks."""
import copy
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import _native, _region
from ._array import Array
from ._declare import Declaration
from ._errors import ArgumentError, ArgumentTypeError
from ._graph import Value
from ._layout import Layout
from ._operands import Operands, may_overlap
from ._region import READ, UPDATE
from ._types import HostArray

if TYPE_CHECKING:
    from ._runtime import Runtime


class _Slot(NamedTuple):
    """Stands for an array among the arguments, without keeping it alive."""

    layout: Layout
    mode: int


class HostCall:
    """One call of a function. The extension calls `allocate`, `call`, and on an error `fail`."""

    def __init__(self, function: Callable[..., object], args: list[object], keywords: list[str],
                 name: str) -> None:
        self._function = function
        self._args = args
        self._keywords = keywords  # of the last arguments
        self._name = name
        self.error: BaseException | None = None

    def with_values(self, values: Mapping[str, object]) -> "HostCall":
        """Give the call for one run of a graph."""
        call = copy.copy(self)
        call._args = [values[arg.name] if isinstance(arg, Value) else arg for arg in self._args]
        return call

    def allocate(self) -> list[HostArray]:
        return [np.empty(arg.layout.shape, arg.layout.dtype)
                for arg in self._args if isinstance(arg, _Slot)]

    def call(self, arrays: list[HostArray]) -> list[HostArray | None]:
        """Run the function, and give the arrays that are to be copied back."""
        remaining = iter(arrays)
        args: list[object] = []
        outputs: list[HostArray | None] = []
        for arg in self._args:
            if isinstance(arg, _Slot):
                array = next(remaining)
                outputs.append(None if arg.mode == READ else array)
                # A view can be reshaped but not resized, which keeps the copy back in bounds.
                array = array.view()
                array.flags.writeable = arg.mode != READ
                args.append(array)
            else:
                args.append(arg)
        count = len(args) - len(self._keywords)
        self._function(*args[:count], **dict(zip(self._keywords, args[count:])))
        return outputs

    def fail(self, error: BaseException) -> bytes:
        error.add_note(f'raised in the host task "{self._name}"')
        self.error = error
        return f"it raised {type(error).__name__}: {error}".encode(errors="replace")


def _narrow(declared: Declaration) -> Array:
    """Give the view that a declaration's region is."""
    array = declared._array
    if not isinstance(array, Array):
        raise ArgumentError("a host task gets a NumPy array as it is, so it takes no declaration")
    region = _region.read_region(() if declared._at is None else declared._at, array.shape)
    if (declared._mode > UPDATE or declared._halo or declared._reads or declared._writes
            or declared._flat or _region.follows_launch(region)):
        raise ArgumentError("a host task has no launch, so it reads, writes or updates a fixed "
                            "region")
    return array._with(array._layout.select(_region.as_index(region)))


def add_host_task(runtime: "Runtime", function: Callable[..., object], args: tuple[object, ...],
                  keywords: Mapping[str, object], name: str | None) -> None:
    if not callable(function):
        raise ArgumentTypeError(f"a host task needs a function, not {type(function).__name__}")
    if inspect.iscoroutinefunction(function):
        raise ArgumentTypeError("a host task has no event loop; await the array's ready() instead")
    name = name or str(getattr(function, "__name__", "host"))
    graph = runtime._recording()
    operands = Operands(runtime)
    passed = [*args, *keywords.values()]
    sources = []
    written: list[Array] = []
    for position, arg in enumerate(passed):
        if isinstance(arg, Value):
            arg._default_in(graph)
        elif isinstance(arg, (Array, Declaration)):
            mode = arg._mode if isinstance(arg, Declaration) else UPDATE
            view = _narrow(arg) if isinstance(arg, Declaration) else arg
            passed[position] = _Slot(view._layout, mode)
            # Each is copied back whole, so a second one would undo the changes to the first.
            if mode != READ and any(may_overlap(view, other) for other in written):
                raise ArgumentError(f"argument {position + 1} overlaps an earlier one, and both "
                                    "may be written; declare one of them with clweave.read")
            written += [view] * (mode != READ)
            sources.append((operands.take(Declaration(view), mode != READ, name), mode))
    converted = []
    for source, mode in sources:
        data = operands.array(source)._resolve() or operands.pack(source)._resolve()
        assert data
        converted.append(_native.Argument()._bind_data(data, mode))
    call = HostCall(function, passed, list(keywords), name)
    task = runtime._core.host(tuple(converted), graph._native if graph else None, call, name)
    if graph and task:
        graph._calls.append((task, len(converted), call))
    operands.finish()
