"""NumPy's types as the library's, and the conversions that are allowed between them."""
import math
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from ._errors import ArgumentError, ArgumentTypeError

HostArray = npt.NDArray[Any]
Shape = tuple[int, ...]

# By the numbers of cw_type.
RECORD = 0
SCALARS: dict[int, "np.dtype[Any]"] = {
    number: np.dtype(code)
    for number, code in enumerate("i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split(), start=1)
}
U8 = 2
_ELEMENTS = {dtype: (number, 1) for number, dtype in SCALARS.items()} | {
    np.dtype(bool): (U8, 1),
    np.dtype("c8"): (10, 2),
    np.dtype("c16"): (11, 2),
}


class Form(NamedTuple):
    """The shape of the library's data; `size` is in the order x, y, z."""

    type: int
    channels: int
    record_bytes: int
    size: Shape


def element_of(dtype: "np.dtype[Any]") -> tuple[int, int]:
    """Give the library's type for a dtype, and how many values of it make an item."""
    element = _ELEMENTS.get(dtype)
    if element:
        return element
    if not dtype.isnative:
        raise ArgumentTypeError(f"{dtype} has a foreign byte order; convert it with "
                                'a.astype(a.dtype.newbyteorder("="))')
    if dtype.kind != "V" or dtype.hasobject or dtype.itemsize == 0 or dtype.subdtype:
        raise ArgumentTypeError(f"no OpenCL type is like {dtype}; an array holds numbers, bools "
                                "or structs of them")
    return RECORD, 1


def has_channel_axis(dtype: "np.dtype[Any]", shape: Shape) -> bool:
    """Say whether the last axis is as short as an image's channels, and can be those."""
    return len(shape) >= 3 and 1 <= shape[-1] <= 4 and dtype.kind in "iufb"


def fold(shape: Shape) -> Shape:
    """Give a shape of 1 to 3 axes for the same elements, by joining the first ones."""
    return (math.prod(shape[:-2]), *shape[-2:]) if len(shape) > 3 else shape or (1,)


def form_of(dtype: "np.dtype[Any]", shape: Shape, channel_axis: bool = False) -> Form:
    """Give the form of packed items of this shape, whose last axis may be the channels."""
    number, channels = element_of(dtype)
    if channel_axis:
        channels *= shape[-1]
        shape = shape[:-1]
    return Form(number, channels, 0 if number else dtype.itemsize, fold(shape)[::-1])


def host_array(source: object) -> HostArray | None:
    """Give a NumPy array on the memory of anything that exports its own, or else None."""
    if isinstance(source, np.ndarray):
        if isinstance(source, np.ma.MaskedArray):
            raise ArgumentTypeError("a masked array would lose its mask; pass a.filled(value)")
        return np.asarray(source)
    if isinstance(source, np.generic):
        return None
    if hasattr(source, "__array_interface__") or hasattr(source, "__array__"):
        return np.asarray(source)
    if hasattr(source, "__dlpack__"):
        return np.from_dlpack(source)
    try:
        return np.asarray(memoryview(source))  # type: ignore[arg-type]
    except TypeError:
        return None


def convert_numbers(numbers: object, dtype: "np.dtype[Any]") -> HostArray:
    """Give a number, or nested sequences of them, the type `dtype`, if only rounding is lost."""
    if dtype.kind == "V":
        if isinstance(numbers, np.void) and numbers.dtype != dtype:
            raise ArgumentTypeError(f"a struct of {numbers.dtype} is not one of {dtype}")
        try:
            return np.array(numbers, dtype)
        except (TypeError, ValueError, OverflowError) as error:
            raise ArgumentTypeError(f"{numbers!r} is not a struct of {dtype}") from error
    # As objects, integers of any size stay exact.
    given = np.array(numbers, dtype=object)
    for number in given.flat:
        _check_number(number, dtype)
    try:
        with np.errstate(over="raise"):
            return given.astype(complex if dtype.kind == "c" else float if dtype.kind == "f"
                                else dtype).astype(dtype)
    except (FloatingPointError, OverflowError):
        raise ArgumentError(f"{numbers!r} is outside the range of {dtype}") from None


def _check_number(number: Any, dtype: "np.dtype[Any]") -> None:
    kinds: tuple[type, ...] = (int, np.integer, np.bool_)
    if dtype.kind in "fc":
        kinds += (float, np.floating)
    if dtype.kind == "c":
        kinds += (complex, np.complexfloating)
    if not issubclass(type(number), kinds):
        raise ArgumentTypeError(f"{number!r:.60} is of type {type(number).__name__}, which does "
                                f"not convert to {dtype} without loss")
    if dtype.kind in "iub":
        count = 2 if dtype.kind == "b" else 256 ** dtype.itemsize
        if not 0 <= int(number) + (count // 2 if dtype.kind == "i" else 0) < count:
            raise ArgumentError(f"{number} is outside the range of {dtype}")
