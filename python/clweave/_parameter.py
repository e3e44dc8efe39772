"""A kernel's parameters, and what each of them accepts."""
from typing import Any, NamedTuple

import numpy as np

from ._array import Array
from ._errors import ArgumentError, ArgumentTypeError
from ._types import RECORD, SCALARS, Shape, convert_numbers, element_of, host_array

# By the numbers of cw_parameter_kind.
VALUE, GLOBAL, CONSTANT, LOCAL, IMAGE2D, IMAGE3D, SAMPLER = range(1, 8)


class Parameter(NamedTuple):
    """A cw_parameter."""

    name: str
    type_name: str
    kind: int
    type: int
    read_only: bool
    width: int
    nbytes: int

    @property
    def takes_array(self) -> bool:
        return self.kind in (GLOBAL, CONSTANT, IMAGE2D, IMAGE3D)

    @property
    def image_rank(self) -> int:
        return {IMAGE2D: 2, IMAGE3D: 3}.get(self.kind, 0)

    def encode(self, value: object) -> bytes:
        """Give the bytes of a value as the kernel declares it."""
        if isinstance(value, Array):
            raise ArgumentTypeError(f"the kernel declares {self.type_name}, but it was given an "
                                    "Array; for the number in it, pass a.item()")
        if self.type == RECORD:
            return self._encode_struct(value)
        dtype = SCALARS[self.type]
        if isinstance(value, (complex, np.complexfloating)) and self.width == 2:
            value = (value.real, value.imag)
        elif isinstance(value, (np.void, np.ndarray)) and value.dtype.names and not value.shape:
            value = value.item()[:self.width]
        numbers = convert_numbers(value, dtype)
        if numbers.shape != (() if self.width == 1 else (self.width,)):
            wanted = "one number" if self.width == 1 else f"{self.width} numbers"
            raise ArgumentTypeError(f"the kernel declares {self.type_name}, which is {wanted}, but "
                                    f"it was given the shape {numbers.shape}")
        return numbers.tobytes().ljust(self.nbytes, b"\0")

    def _encode_struct(self, value: object) -> bytes:
        record = np.asarray(value) if isinstance(value, np.generic) else host_array(value)
        if record is None or record.nbytes != self.nbytes:
            raise ArgumentTypeError(
                f"the kernel declares {self.type_name}, a struct of {self.nbytes} bytes; give a "
                "NumPy struct of that size, whose dtype may need align=True")
        element_of(record.dtype)
        return record.tobytes()

    def check_array(self, dtype: "np.dtype[Any]", shape: Shape) -> None:
        """Refuse an array whose items the kernel would misread."""
        number, channels = element_of(dtype)
        if self.image_rank:
            pixel = shape[self.image_rank:]
            if len(shape) < self.image_rank or len(pixel) > 1 or not all(
                    1 <= count * channels <= 4 for count in pixel):
                raise ArgumentError(f"an {self.type_name} takes {self.image_rank} axes, and then "
                                    f"at most one of 1 to 4 channels, but the shape is {shape}")
        elif self.type == RECORD:
            row_bytes = dtype.itemsize * (shape[-1] if shape and number != RECORD else 1)
            if self.nbytes not in (0, dtype.itemsize, row_bytes):
                raise ArgumentTypeError(
                    f"{self.type_name} points to a struct of {self.nbytes} bytes, but an item of "
                    f"{dtype} has {dtype.itemsize}; a structured dtype may need align=True")
        elif not self._is_made_of(dtype):
            wanted = SCALARS[self.type]
            raise ArgumentTypeError(
                f"the kernel declares {self.type_name}, which points to {wanted}, but the array "
                f"holds {dtype}; convert it with astype(np.{wanted}), or reinterpret it with view")
        elif self.width == 3 and number != RECORD and shape[-1:] == (3,):
            raise ArgumentTypeError(
                f"{self.type_name} strides by four values, but the last axis has three; give it "
                "four, or take a pointer to scalars and use vload3")

    def _is_made_of(self, dtype: "np.dtype[Any]") -> bool:
        if dtype.names:
            return dtype.itemsize % self.nbytes == 0 and all(
                self._is_made_of_scalars(dtype[name].base) for name in dtype.names)
        return self._is_made_of_scalars(dtype)

    def _is_made_of_scalars(self, dtype: "np.dtype[Any]") -> bool:
        if dtype.kind == "b":
            return SCALARS[self.type].itemsize == 1
        return element_of(dtype)[0] == self.type
