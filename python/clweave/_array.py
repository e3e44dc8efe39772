"""Arrays that live on the devices."""
import math
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from . import _assign, _native
from ._errors import ArgumentError, ArgumentTypeError
from ._layout import Box, Layout, read_shape
from ._types import U8, Form, HostArray, Shape, element_of, form_of, has_channel_axis

if TYPE_CHECKING:
    from ._runtime import Runtime


class Storage:
    """The library's data that an array and its views share: owned, or borrowed from `host`."""

    __slots__ = ("runtime", "dtype", "form", "element_bytes", "data")

    def __init__(self, runtime: "Runtime", dtype: "np.dtype[Any]", shape: Shape,
                 name: str | None, *host: HostArray) -> None:
        # With its channels as one element, a picture can be an image without a copy.
        channel_axis = has_channel_axis(dtype, shape)
        self.runtime = runtime
        self.dtype = dtype
        self.form = form_of(dtype, shape, channel_axis)
        self.element_bytes = dtype.itemsize * (shape[-1] if channel_axis else 1)
        self.data = _native.Data(runtime._core, self.form, name, *host)

    @property
    def nbytes(self) -> int:
        return math.prod(self.form.size) * self.element_bytes

    def as_bytes(self) -> _native.Data:
        return self.data.reshape(Form(U8, 1, 0, (self.nbytes,)))

    def span(self, offset: int, count: int, form: Form) -> _native.Data:
        """Give `count` bytes from `offset` under another form."""
        if count == self.nbytes:
            return self.data if form == self.form else self.data.reshape(form)
        return self.as_bytes().slice((offset if count else 0,), (count,)).reshape(form)


class Array(_native.Argument):
    """An array that lives on the devices, made by `array`, `zeros` and their like.

    Slices, `reshape`, `view` and `T` share its elements. `np.asarray(a)` waits for the launches
    that write it, and gives a copy. `a[...] = x` writes.
    """

    __slots__ = ("_storage", "_layout", "_box", "_data", "_declared", "_unreported", "__weakref__")
    _storage: Storage
    _layout: Layout
    _box: Box | None
    _data: _native.Data | None
    _declared: dict[object, Any]
    _unreported: tuple[tuple[int, int], BaseException] | None

    def __init__(self) -> None:
        raise ArgumentTypeError("make an Array with clweave.array, zeros, full or empty")

    @staticmethod
    def _on(storage: Storage, layout: Layout) -> "Array":
        array = Array.__new__(Array)
        array._storage = storage
        array._layout = layout
        array._box = array._data = array._unreported = None
        array._declared = {}
        return array

    @staticmethod
    def _create(runtime: "Runtime", dtype: "np.dtype[Any]", shape: Shape, name: str | None,
                *host: HostArray) -> "Array":
        """Make one whose contents are undefined, or are borrowed from `host`."""
        array = Array._on(Storage(runtime, dtype, shape, name, *host), Layout.packed(dtype, shape))
        array._resolve()
        return array

    def _resolve(self) -> _native.Data | None:
        """Give data that has just its items, in order, unless its strides allow none."""
        if self._data is None:
            storage, layout = self._storage, self._layout
            grid = storage.form.size[::-1]
            box = None
            if layout.dtype == storage.dtype:
                box = self._box = layout.find_box(grid, storage.element_bytes)
            if box and box.extent == grid:
                self._data = storage.data
            elif box:
                self._data = storage.data.slice(box.origin[::-1], box.extent[::-1])
            elif layout.is_contiguous():
                self._data = self._packed_as(form_of(layout.dtype, layout.shape))
            else:
                return None
            self._bind_data(self._data)
        return self._data

    def _packed_as(self, form: Form) -> _native.Data:
        """Give the data of a contiguous array under this form."""
        return self._storage.span(self._layout.offset, self.nbytes, form)

    def _with(self, layout: Layout) -> "Array":
        return Array._on(self._storage, layout)

    @property
    def runtime(self) -> "Runtime":
        """The runtime that it belongs to."""
        return self._storage.runtime

    @property
    def shape(self) -> Shape:
        """The length of each axis. The last is x."""
        return self._layout.shape

    @property
    def dtype(self) -> "np.dtype[Any]":
        """The type of its items."""
        return self._layout.dtype

    @property
    def size(self) -> int:
        """The number of its items."""
        return math.prod(self._layout.shape)

    @property
    def ndim(self) -> int:
        """The number of its axes."""
        return len(self._layout.shape)

    @property
    def nbytes(self) -> int:
        """The bytes of its items."""
        return self.size * self._layout.dtype.itemsize

    @property
    def T(self) -> "Array":
        """A view with the axes reversed."""
        return self.transpose()

    @property
    def real(self) -> "Array":
        """A view of the real parts."""
        return self._with(self._layout.complex_part(0)) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> "Array":
        """A view of the imaginary parts of complex numbers."""
        return self._with(self._layout.complex_part(1))

    def transpose(self, *axes: int | Shape) -> "Array":
        """Give a view with the axes in this order, or else reversed."""
        order = read_shape(axes[0] if len(axes) == 1 else axes or range(self.ndim)[::-1])
        return self._with(self._layout.transpose(order))

    def reshape(self, *shape: int | Shape) -> "Array":
        """Give a view of a contiguous array under another shape, in which one length may be -1."""
        return self._with(self._layout.reshape(read_shape(shape[0] if len(shape) == 1 else shape)))

    def view(self, dtype: DTypeLike) -> "Array":
        """Give a view of the same bytes as another type."""
        element_of(np.dtype(dtype))
        return self._with(self._layout.view(np.dtype(dtype)))

    def copy(self) -> "Array":
        """Give a contiguous copy, made on the devices."""
        result = self.runtime.empty_like(self)
        _assign.copy(result, self)
        return result

    def fill(self, value: object) -> None:
        """Set every item, as `a[...] = value` does."""
        _assign.assign(self, value)

    def __getitem__(self, key: object) -> Any:
        """Give a view; or, for an int on every axis, wait and give that item."""
        view = self._with(self._layout.select(key))
        entries = key if isinstance(key, tuple) else (key,)
        if view.ndim == 0 and ... not in entries and not isinstance(key, str):
            return view.get()[()]
        return view

    def __setitem__(self, key: object, value: object) -> None:
        """Write a number, a sequence, or an array of the same type, which is broadcast."""
        _assign.assign(self if key is ... else self._with(self._layout.select(key)), value)

    def __len__(self) -> int:
        if not self.shape:
            raise ArgumentTypeError("an array without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1:
            return iter(self.get())
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<clweave.Array {self.shape} of {self.dtype}>"

    def __str__(self) -> str:
        """Wait, and show the items as NumPy does."""
        return str(self.get())

    def __format__(self, specification: str) -> str:
        return format(self.get(), specification)

    # Without these, a test such as `flag == 0` would compare identities, and never hold.
    def __eq__(self, other: object) -> Any:
        return self.get() == other

    def __ne__(self, other: object) -> Any:
        return self.get() != other

    def __contains__(self, item: object) -> bool:
        return item in self.get()

    async def ready(self) -> None:
        """Wait for the launches that write it, while the event loop goes on."""
        batch = self._storage.data.last_writer()
        await self.runtime._await(batch, batch)

    def get(self, out: HostArray | None = None) -> HostArray:
        """Wait, and give a copy in NumPy: `out`, which has its shape and type, or a new array."""
        dtype, shape = self._layout[:2]
        self._storage.runtime._refuse_in_recording("read an array")
        if out is None:
            out = np.empty(shape, dtype)
        elif not isinstance(out, np.ndarray) or out.dtype != dtype:
            raise ArgumentTypeError(f"out= must be a NumPy array of {dtype}")
        elif out.shape != shape or not out.flags.writeable:
            raise ArgumentError(f"out= must be writable, and have the shape {shape}")
        elif not out.flags.c_contiguous:
            out[...] = self.get()
            return out
        data = self._resolve()
        if data is None:
            return self.copy().get(out)
        data.read(out)
        return out

    def item(self) -> Any:
        """Wait, and give its only item as a Python number."""
        if self.size != 1:
            raise ArgumentError(f"an array of shape {self.shape} is not one item")
        return self.get().item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle its contents, for the default runtime of whoever loads them."""
        from . import array
        return array, (self.get(),)

    def __copy__(self) -> "Array":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "Array":
        return self.copy()

    def _export(self, writable: int) -> HostArray:
        """Give the contents for the buffer protocol."""
        # A buffer's format cannot say all that a structured dtype does.
        if writable or self.dtype.kind == "V":
            raise BufferError("an Array gives out only a copy of its numbers; write to it with "
                              "a[...] = x, and read structs with np.asarray(a)")
        try:
            return self.get()
        except BaseException as error:
            # NumPy tries the buffer first, drops any exception, and goes on to __array__.
            self._unreported = (_call_site(), error)
            raise

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        unreported, self._unreported = self._unreported, None
        if unreported and unreported[0] == _call_site():
            raise unreported[1]
        if copy is False:
            raise ArgumentError("an Array lives on the devices, so NumPy can only have a copy")
        return np.asarray(self.get(), dtype)

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        """Wait, and export a copy in host memory."""
        if copy is False:
            raise BufferError("an Array lives on the devices, so it can only export a copy")
        known = {key: value for key, value in options.items() if value is not None}
        if np.lib.NumpyVersion(np.__version__) < "2.1.0":
            known = {}
        return self.get().__dlpack__(**known)

    def __dlpack_device__(self) -> tuple[int, int]:
        """Say that the export is in the CPU's memory."""
        return 1, 0


def _call_site() -> tuple[int, int]:
    """Identify the instruction that led to the calling method."""
    caller = sys._getframe(1).f_back
    return id(caller), caller.f_lasti if caller else 0
