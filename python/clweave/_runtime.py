"""A runtime: the opened devices, and all that is made on them."""
import asyncio
import functools
import math
import os
import re
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _assign, _events, _native
from ._array import Array
from ._device import Device, list_devices
from ._errors import ArgumentError
from ._graph import Graph, recording
from ._host import add_host_task
from ._interruptible import call_interruptibly
from ._layout import read_shape
from ._lifetime import Lifetime
from ._program import Path, Program
from ._progress import Progress
from ._trace import Trace
from ._types import convert_numbers, host_array

ShapeLike = int | Sequence[int]


def _read_bytes(limit: int | str | None) -> int:
    if limit is None:
        return 0
    found = re.fullmatch(r"(\d+)([KMG]?)", str(limit))
    count = int(found[1]) << 10 * " KMG".index(found[2] or " ") if found else 0
    if not 0 < count < 2**63:
        raise ArgumentError(f'memory_limit={limit!r} is not a number of bytes, such as "512M"')
    return count


def _encode(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def _open(settings: tuple[Any, ...]) -> Lifetime:
    try:
        return Lifetime(_native.Core(*settings))
    finally:
        # Khronos's loader cuts this list short in place, so a child process would lose drivers.
        if drivers := os.environ.get("OCL_ICD_FILENAMES"):
            os.putenv("OCL_ICD_FILENAMES", drivers)


class Runtime:
    """The opened devices. A setting that is left out takes its CLWEAVE_* variable.

    devices: a list such as "gpu", "0,2" or "cpu/2"; by default all.
    memory_limit: the budget of each device, in bytes or such as "512M".
    zero_copy: False gives CPU devices memory of their own.
    infer: False leaves kernels unread, so a bare array is whole and declarations are trusted.
    fuse: False never makes one launch of several; "eager" does so at once, and waits for builds.
    check: verify the declarations of each launch, which is slow.
    trace: record its whole life to this file.
    policy: "earliest" or "round-robin".
    cache: the folder of the cost cache, or "" for none.
    host_threads: the most host tasks at once.
    progress: False hides the line that shows a long wait.
    """

    def __init__(self, devices: str | int | Sequence[str | int] | None = None, *,
                 memory_limit: int | str | None = None, zero_copy: bool = True, check: bool = False,
                 infer: bool = True, fuse: bool | Literal["eager"] = True,
                 trace: Path | None = None,
                 policy: Literal["earliest", "round-robin"] | None = None,
                 cache: Path | None = None, host_threads: int | None = None,
                 progress: bool = True) -> None:
        if devices is not None and not isinstance(devices, str):
            devices = ",".join(map(str, [devices] if isinstance(devices, int) else devices))
        if host_threads is not None and host_threads < 1:
            raise ArgumentError(f"host_threads is at least 1, not {host_threads}")
        if fuse not in (True, False, "eager"):
            raise ArgumentError(f'fuse is True, False or "eager", not {fuse!r}')
        settings = (devices, _read_bytes(memory_limit), not zero_copy, check, _encode(trace),
                    policy, _encode(cache), host_threads or 0, not infer, not fuse, fuse == "eager")
        self._lifetime = call_interruptibly(lambda: _open(settings))
        self._core = self._lifetime.core
        weakref.finalize(self, self._lifetime.close_soon).atexit = False
        self._devices = list_devices(self._core)
        self._watchers: dict[asyncio.AbstractEventLoop, _events.Watcher] = {}
        self._copy_kernel: _native.Kernel | None = None
        if progress:
            self._core.progress = functools.partial(Progress, self._devices)

    def close(self) -> None:
        """Wait for all launches, and let go of the devices and of all its arrays."""
        self._lifetime.close(finish=True)

    def __enter__(self) -> "Runtime":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        """Close it; after an exception, without starting the launches that are left."""
        if isinstance(error, KeyboardInterrupt):
            self._lifetime.abandon()
        else:
            self._lifetime.close(finish=error is None)

    def __repr__(self) -> str:
        return f"<clweave.Runtime on {', '.join(device.name for device in self._devices)}>"

    def devices(self) -> list[Device]:
        """List the devices."""
        return list(self._devices)

    def program(self, source: str | None = None, *, file: Path | None = None,
                options: str | Sequence[str] | None = None) -> Program:
        """Build OpenCL C for all the devices, from `source` or else from `file`."""
        return Program(self, source, file, options)

    def array(self, source: object, dtype: DTypeLike | None = None, *,
              name: str | None = None) -> Array:
        """Copy an array, a buffer or a nested sequence to the devices; `dtype` converts it."""
        exported = host_array(source)
        contents = np.asarray(source if exported is None else exported, dtype)
        contents = np.asarray(contents, contents.dtype.newbyteorder("="), order="C")
        result = Array._create(self, contents.dtype, contents.shape, name)
        result._storage.data.write(contents)
        return result

    def full(self, shape: ShapeLike, value: object, dtype: DTypeLike | None = None, *,
             name: str | None = None) -> Array:
        """Make an array whose items are all `value`, by default of that value's type."""
        item = np.asarray(value) if dtype is None else convert_numbers(value, np.dtype(dtype))
        result = self.empty(shape, item.dtype, name=name)
        result[...] = item
        return result

    def zeros(self, shape: ShapeLike, dtype: DTypeLike = float, *,
              name: str | None = None) -> Array:
        """Make an array of zeros. It takes memory only once it is used."""
        result = self.empty(shape, dtype, name=name)
        if self._recording():
            _assign.fill(result, np.zeros((), result.dtype))
        return result

    def empty(self, shape: ShapeLike, dtype: DTypeLike = float, *,
              name: str | None = None) -> Array:
        """Make an array for a kernel to write."""
        lengths = read_shape(shape)
        if min(lengths, default=0) < 0 or math.prod(length or 1 for length in lengths) > 2**46:
            raise ArgumentError(f"no array can have the shape {lengths}")
        result = Array._create(self, np.dtype(dtype), lengths, name)
        # The library would refuse to read it otherwise, and a fill that is overwritten is free.
        _assign.clear_new(result)
        return result

    def zeros_like(self, model: Any, dtype: DTypeLike | None = None, *,
                   name: str | None = None) -> Array:
        """Make zeros with the shape of another array, and by default its type."""
        return self.zeros(*_shape_and_type(model, dtype), name=name)

    def empty_like(self, model: Any, dtype: DTypeLike | None = None, *,
                   name: str | None = None) -> Array:
        """Make an empty array with the shape of another, and by default its type."""
        return self.empty(*_shape_and_type(model, dtype), name=name)

    def host(self, function: Callable[..., object], /, *args: object, name: str | None = None,
             **keywords: object) -> None:
        """Call `function(*args, **keywords)` on a worker thread, in its turn among the launches.

        It gets each `Array` as a NumPy array, whose changes are kept unless it is declared with
        `read`. The next wait raises its exception.
        """
        add_host_task(self, function, args, keywords, name)

    def wait(self) -> None:
        """Wait for all launches and host tasks, and raise the first failure among them."""
        self._refuse_in_recording("wait")
        self._core.wait(0, self._core.flush())

    async def done(self) -> None:
        """Do what `wait` does, while the event loop goes on."""
        await self._await(0, self._core.flush())

    def cancel(self) -> None:
        """Drop the launches that have not started. What they were to write becomes undefined."""
        self._core.cancel()

    def graph(self) -> Graph:
        """Give a graph, whose `with` block records work for `run` to start many times."""
        return Graph(self)

    def trace(self) -> Trace:
        """Give a trace, whose `with` block records where the time goes."""
        return Trace(self)

    async def _await(self, first: int, last: int) -> None:
        self._refuse_in_recording("wait")
        self._core.flush()
        await _events.until_ended(self._core, self._watchers, first, last)
        self._core.wait(first, last)

    def _recording(self) -> Graph | None:
        graph = recording.get()
        return graph if graph and graph._token and graph._runtime is self else None

    def _native_graph(self) -> _native.Graph | None:
        graph = self._recording()
        return graph._native if graph else None

    def _refuse_in_recording(self, action: str) -> None:
        if self._core.recordings and self._recording():
            raise ArgumentError(f"nothing runs while a graph is recorded, so you cannot {action} "
                                "there; do that in a host task, or after the `with` block")

    def _strided_copy(self) -> _native.Kernel:
        if self._copy_kernel is None:
            built = call_interruptibly(
                lambda: _native.Program(self._core, _assign.STRIDED_COPY, None, None))
            self._copy_kernel = _native.Kernel(built, "copy_strided", None)
        return self._copy_kernel


def _shape_and_type(model: Any, dtype: DTypeLike | None) -> tuple[ShapeLike, DTypeLike]:
    if not isinstance(model, (Array, np.ndarray)):
        model = np.asarray(model)
    return model.shape, model.dtype.newbyteorder("=") if dtype is None else dtype
