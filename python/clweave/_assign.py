"""Writes numbers, NumPy arrays and other arrays into an array."""
from typing import TYPE_CHECKING

import numpy as np

from ._errors import ArgumentError, ArgumentTypeError
from ._layout import Layout
from ._native import Argument
from ._region import READ, WRITE
from ._types import HostArray, convert_numbers, host_array

if TYPE_CHECKING:
    from ._array import Array

_MOST_AXES = 15

# Entries 0 to 14 of the vectors are the axes, the last one first; entry 15 has the offsets.
STRIDED_COPY = """
kernel void copy_strided(global uchar *to, global const uchar *from, long16 shape,
                         long16 to_strides, long16 from_strides, int axes, long count, int bytes)
{
    long lengths[16], to_steps[16], from_steps[16];
    vstore16(shape, 0, lengths);
    vstore16(to_strides, 0, to_steps);
    vstore16(from_strides, 0, from_steps);
    long rest = get_global_id(0);
    if (rest >= count)
        return;
    to += to_steps[15];
    from += from_steps[15];
    for (int axis = 0; axis < axes; axis++) {
        to += rest % lengths[axis] * to_steps[axis];
        from += rest % lengths[axis] * from_steps[axis];
        rest /= lengths[axis];
    }
    if ((((size_t)to | (size_t)from | bytes) & 3) == 0) {
        for (int at = 0; at < bytes / 4; at++)
            ((global uint *)to)[at] = ((global const uint *)from)[at];
    } else {
        for (int at = 0; at < bytes; at++)
            to[at] = from[at];
    }
}
"""


def assign(target: "Array", value: object) -> None:
    """Do `target[...] = value`."""
    if isinstance(value, type(target)):
        _check_type(target, value.dtype)
        copy(target, value)
        return
    source = host_array(value)
    if source is None:
        source = convert_numbers(value, target.dtype)
    _check_type(target, source.dtype)
    Layout.packed(source.dtype, source.shape).broadcast(target.shape)
    data = target._resolve()
    recording = target.runtime._recording()
    if data and source.size == 1:
        fill(target, source)
    elif data and source.size == target.size and not recording:
        data.write(np.ascontiguousarray(source))
    else:
        copy(target, target.runtime.array(source))


def _check_type(target: "Array", dtype: object) -> None:
    if dtype != target.dtype:
        raise ArgumentTypeError(f"an array of {dtype} cannot be written to one of {target.dtype}; "
                                "convert it first, as with astype")


def _fill_operands(target: "Array", item: HostArray) -> tuple[Argument, bytes]:
    data = target._resolve()
    assert data
    return Argument()._bind_data(data, WRITE), item.tobytes()


def fill(target: "Array", item: HostArray) -> None:
    """Set every item of an array whose data can be resolved."""
    target.runtime._core.fill(_fill_operands(target, item), target.runtime._native_graph())


def clear_new(target: "Array") -> None:
    """Give a new array zeros. In a batch, that would keep the launches around it from fusing."""
    target.runtime._core.fill(_fill_operands(target, np.zeros((), target.dtype)))


def copy(target: "Array", source: "Array") -> None:
    """Copy on the devices, as if all of `source` were read first."""
    runtime = target.runtime
    if source.runtime is not runtime:
        raise ArgumentError("the arrays belong to two runtimes; copy through np.asarray")
    layout = source._layout.broadcast(target.shape)
    if target.size == 0:
        return
    if source._storage is target._storage:
        copy(target, source.copy())
        return
    to, origin = target._resolve(), source._resolve()
    if (to and origin and target._box and source._box and source.size == target.size
            and target._box.extent == source._box.extent
            and target._storage.element_bytes == source._storage.element_bytes):
        runtime._core.copy((Argument()._bind_data(origin, READ), Argument()._bind_data(to, WRITE)),
                           runtime._native_graph())
    else:
        _copy_strided(target, source._with(layout))


def _copy_strided(target: "Array", source: "Array") -> None:
    axes = [axis for axis in reversed(range(target.ndim)) if target.shape[axis] > 1]
    if len(axes) > _MOST_AXES:
        raise ArgumentError(f"a strided view has at most {_MOST_AXES} axes longer than 1")

    def vector(values: tuple[int, ...], last: int) -> bytes:
        padding = [0] * (_MOST_AXES - len(axes))
        return np.array([values[axis] for axis in axes] + padding + [last], np.int64).tobytes()

    runtime = target.runtime
    operands = (Argument()._bind_data(target._storage.as_bytes()),
                Argument()._bind_data(source._storage.as_bytes()), vector(target.shape, 0),
                vector(target._layout.strides, target._layout.offset),
                vector(source._layout.strides, source._layout.offset),
                np.int32(len(axes)).tobytes(), np.int64(target.size).tobytes(),
                np.int32(target.dtype.itemsize).tobytes())
    runtime._strided_copy()._launch(operands, {"over": target.size, "local": 64, "round_up": True},
                                    runtime._native_graph())
