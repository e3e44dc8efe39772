"""Turns the arrays of one call into what the library takes, and writes copies back afterwards."""
from typing import TYPE_CHECKING

import numpy as np

from . import _assign
from ._array import Array
from ._declare import Declaration
from ._errors import ArgumentError
from ._region import AUTO, READ, UNUSED
from ._types import HostArray

if TYPE_CHECKING:
    from ._runtime import Runtime


class _Source:
    """One array, however many arguments it is."""

    def __init__(self, given: Array | HostArray, name: str) -> None:
        self.given = given
        self.name = name
        self.written = False
        self.lent: HostArray | None = None  # the packed memory that stands for a NumPy array
        self.array: Array | None = None


def _identity(array: Array | HostArray) -> object:
    if isinstance(array, Array):
        return id(array._storage), array._layout
    return array.__array_interface__["data"], array.shape, array.strides, array.dtype


class Operands:
    """Take all the arrays, then ask for each, start the task, and finish."""

    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self._sources: dict[object, _Source] = {}
        self._packed: list[tuple[Array, _Source]] = []

    def take(self, declared: Declaration, writes: bool, name: str) -> _Source:
        given = declared._array
        if isinstance(given, Array):
            if given.runtime is not self._runtime:
                raise ArgumentError("the array belongs to another runtime; copy it through "
                                    "np.asarray")
        elif self._runtime._recording():
            raise ArgumentError("a graph outlives the call, so it cannot have a NumPy array; give "
                                "it a clweave.array, and write to that between its runs")
        elif writes and not given.flags.writeable and declared._mode not in (AUTO, READ, UNUSED):
            raise ArgumentError("the array is read-only, but is declared as written")
        source = self._sources.setdefault(_identity(given), _Source(given, name))
        source.written |= writes
        return source

    def array(self, source: _Source) -> Array:
        """Give the array that the task works on."""
        if source.array is None:
            given = source.given
            source.array = given if isinstance(given, Array) else self._borrow(source, given)
        return source.array

    def pack(self, source: _Source) -> Array:
        """Go on with a contiguous copy of a view."""
        view = self.array(source)
        for other in self._sources.values():
            if (other is not source and source.written and other.written
                    and isinstance(other.given, Array) and may_overlap(view, other.given)):
                raise self._overlap(source, other)
        source.array = view.copy()
        self._packed.append((view, source))
        return source.array

    def _borrow(self, source: _Source, given: HostArray) -> Array:
        # A kernel may only lack `const`, so a read-only array is refused only once it changes.
        in_place = (given.flags.c_contiguous and given.flags.aligned
                    and (given.flags.writeable or not source.written))
        for other in self._sources.values():
            if (other is source or isinstance(other.given, Array) or not other.written
                    or not np.may_share_memory(given, other.given)):
                continue
            if source.written and np.shares_memory(given, other.given):
                raise self._overlap(source, other)
            in_place = False
        source.lent = given if in_place else np.array(given, order="C")
        return Array._create(self._runtime, given.dtype, given.shape, source.name, source.lent)

    @staticmethod
    def _overlap(source: _Source, other: _Source) -> ArgumentError:
        return ArgumentError(f"it overlaps {other.name}, and both may be written; declare one of "
                             "them with clweave.read")

    def finish(self) -> None:
        """Write what the task changed in a copy to the array that it was given."""
        for view, source in self._packed:
            if source.written:
                _assign.copy(view, self.array(source))
        for source in self._sources.values():
            given, lent = source.given, source.lent
            if lent is None or lent is given or not source.written:
                continue
            assert not isinstance(given, Array)
            if given.flags.writeable:
                given[...] = lent
            elif given.tobytes() != lent.tobytes():
                raise ArgumentError(f"the kernel wrote to {source.name}, which is a read-only "
                                    "array and has not changed; pass a copy")


def may_overlap(a: Array, b: Array) -> bool:
    """Have NumPy compare two layouts, on addresses that it never follows."""
    if a._storage is not b._storage:
        return False

    class Addresses:
        def __init__(self, array: Array) -> None:
            layout = array._layout
            self.__array_interface__ = {
                "version": 3, "data": (4096 + layout.offset, True), "shape": layout.shape,
                "strides": layout.strides, "typestr": f"|V{layout.dtype.itemsize}"}

    return bool(np.shares_memory(np.asarray(Addresses(a)), np.asarray(Addresses(b))))
