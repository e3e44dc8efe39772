"""Where the items of an array lie in its storage: NumPy's rules for views, on numbers alone."""
import math
import operator
from typing import Any, NamedTuple

import numpy as np

from ._errors import ArgumentError, ArrayIndexError
from ._types import Shape


def read_shape(shape: Any) -> Shape:
    """Turn an int or a sequence of them into a tuple."""
    try:
        return tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    except TypeError:
        raise ArgumentError(f"{shape!r} is not a shape") from None


def apply_slice(entry: slice, length: int) -> range:
    """Give the indices that a slice takes of an axis."""
    try:
        return range(length)[entry]
    except (TypeError, ValueError) as error:
        raise ArrayIndexError(str(error)) from None


def packed_strides(shape: Shape, itemsize: int) -> Shape:
    """Give the strides of C order."""
    strides = []
    for length in reversed(shape):
        strides.append(itemsize)
        itemsize *= length
    return tuple(reversed(strides))


class Box(NamedTuple):
    """A box of a storage. `axes` has the array's axis for each of its own, or None."""

    origin: Shape
    extent: Shape
    axes: tuple[int | None, ...]


class Layout(NamedTuple):
    """The offset and the strides count bytes."""

    dtype: "np.dtype[Any]"
    shape: Shape
    strides: Shape
    offset: int

    @staticmethod
    def packed(dtype: "np.dtype[Any]", shape: Shape, offset: int = 0) -> "Layout":
        return Layout(dtype, shape, packed_strides(shape, dtype.itemsize), offset)

    def is_contiguous(self) -> bool:
        packed = packed_strides(self.shape, self.dtype.itemsize)
        return 0 in self.shape or all(length == 1 or stride == wanted for length, stride, wanted
                                      in zip(self.shape, self.strides, packed))

    def select(self, key: object) -> "Layout":
        """Apply a basic index, or the name of a field."""
        if isinstance(key, str):
            return self._field(key)
        shape, strides, offset = [], [], self.offset
        axes = iter(enumerate(zip(self.shape, self.strides)))
        for entry in self._spell_out(key):
            if entry is None:
                shape.append(1)
                strides.append(0)
                continue
            axis, (length, stride) = next(axes)
            if isinstance(entry, slice):
                chosen = apply_slice(entry, length)
                shape.append(len(chosen))
                strides.append(stride * chosen.step)
                offset += stride * chosen.start if chosen else 0
            elif -length <= entry < length:
                offset += stride * (int(entry) % length)
            else:
                raise ArrayIndexError(f"index {entry} is outside axis {axis} of length {length}")
        return Layout(self.dtype, tuple(shape), tuple(strides), offset)

    def _spell_out(self, key: object) -> list[Any]:
        entries = list(key) if isinstance(key, tuple) else [key]
        for entry in entries:
            if isinstance(entry, bool) or not (entry is None or entry is ... or
                                               isinstance(entry, (slice, int, np.integer))):
                raise ArrayIndexError(
                    f"an index is made of ints, slices, None and ..., not {type(entry).__name__}; "
                    "for others, index np.asarray(array)")
        if ... not in entries:
            entries.append(...)
        missing = len(self.shape) - sum(entry not in (None, ...) for entry in entries)
        if missing < 0 or entries.count(...) > 1:
            raise ArrayIndexError(f"too many indices for an array of shape {self.shape}")
        at = entries.index(...)
        return entries[:at] + [slice(None)] * missing + entries[at + 1:]

    def _field(self, name: str) -> "Layout":
        if name not in (self.dtype.names or ()):
            raise ArrayIndexError(f"{self.dtype} has no field {name!r}")
        assert self.dtype.fields
        dtype, offset = self.dtype.fields[name][:2]
        return Layout(dtype.base, self.shape + dtype.shape,
                      self.strides + packed_strides(dtype.shape, dtype.base.itemsize),
                      self.offset + offset)

    def complex_part(self, which: int) -> "Layout":
        if self.dtype.kind != "c":
            raise ArgumentError(f"{self.dtype} has no imaginary part")
        half = self.dtype.itemsize // 2
        return self._replace(dtype=np.dtype(f"f{half}"), offset=self.offset + which * half)

    def reshape(self, shape: Shape) -> "Layout":
        size = math.prod(self.shape)
        known = math.prod(length for length in shape if length != -1)
        whole = tuple(size // known if length == -1 and known else length for length in shape)
        if shape.count(-1) > 1 or min(whole, default=0) < 0 or math.prod(whole) != size:
            raise ArgumentError(f"an array of shape {self.shape} cannot have the shape {shape}")
        if whole == self.shape:
            return self
        if not self.is_contiguous():
            raise ArgumentError("this view is not contiguous, so it cannot share its elements "
                                "under another shape; reshape a.copy()")
        return Layout.packed(self.dtype, whole, self.offset)

    def view(self, dtype: "np.dtype[Any]") -> "Layout":
        size = self.dtype.itemsize
        if dtype.itemsize == size:
            return self._replace(dtype=dtype)
        if (not self.shape or (self.strides[-1] != size and self.shape[-1] > 1)
                or self.shape[-1] * size % dtype.itemsize):
            raise ArgumentError(f"to be viewed as {dtype}, the last axis must be contiguous and "
                                f"have a multiple of {dtype.itemsize} bytes")
        return Layout(dtype, (*self.shape[:-1], self.shape[-1] * size // dtype.itemsize),
                      (*self.strides[:-1], dtype.itemsize), self.offset)

    def transpose(self, axes: Shape) -> "Layout":
        count = len(self.shape)
        if sorted(axis + count if axis < 0 else axis for axis in axes) != list(range(count)):
            raise ArgumentError(f"{axes} is not an order of {count} axes")
        return self._replace(shape=tuple(self.shape[axis] for axis in axes),
                             strides=tuple(self.strides[axis] for axis in axes))

    def broadcast(self, shape: Shape) -> "Layout":
        extra = len(shape) - len(self.shape)
        lengths = (1,) * extra + self.shape[max(-extra, 0):]
        strides = (0,) * extra + self.strides[max(-extra, 0):]
        if (math.prod(lengths) != math.prod(self.shape)
                or any(length not in (1, wanted) for length, wanted in zip(lengths, shape))):
            raise ArgumentError(f"the shape {self.shape} cannot be broadcast to {shape}")
        return self._replace(shape=shape, strides=tuple(
            stride if length > 1 else 0 for length, stride in zip(lengths, strides)))

    def find_box(self, grid: Shape, element_bytes: int) -> Box | None:
        """Find the box of a packed grid that has the same bytes in the same order."""
        long_axes = [axis for axis, length in enumerate(self.shape) if length != 1]
        if element_bytes != self.dtype.itemsize:
            channels = long_axes.pop() if long_axes else None
            if (channels is None or self.strides[channels] != self.dtype.itemsize
                    or self.shape[channels] * self.dtype.itemsize != element_bytes):
                return None
        if 0 in self.shape:
            return None
        origin, extent, axes = [], [], []
        rest = self.offset
        for length, pitch in zip(grid, packed_strides(grid, element_bytes)):
            start, rest = divmod(rest, pitch)
            runs_along = length > 1 and long_axes and self.strides[long_axes[0]] == pitch
            axis = long_axes.pop(0) if runs_along else None
            count = 1 if axis is None else self.shape[axis]
            if start + count > length:
                return None
            origin.append(start)
            extent.append(count)
            axes.append(axis)
        return None if rest or long_axes else Box(tuple(origin), tuple(extent), tuple(axes))
