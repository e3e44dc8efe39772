"""Declarations of how a task uses an array, and the other kinds of argument."""
import math
import operator
from collections.abc import Sequence
from typing import Any, Literal

from . import _native, _region
from ._array import Array
from ._errors import ArgumentError, ArgumentTypeError
from ._region import ALL, AUTO, READ, REDUCTIONS, UNUSED, UPDATE, WRITE, At, Region
from ._types import HostArray, Shape, fold, form_of, host_array

_MOST_REMEMBERED = 16


class Declaration(_native.Argument):
    """An array with what a task does to it, made by `read`, `write`, `update` and their like."""

    __slots__ = ("_array", "_mode", "_at", "_halo", "_wrap", "_reads", "_as_integer", "_writes",
                 "_flat")

    def __init__(self, array: object, mode: int = AUTO, at: At | None = (),
                 halo: int | Sequence[int] = 0, wrap: bool = False, reads: Sequence[At] = (),
                 as_integer: bool = False, writes: Sequence[At] = (), flat: bool = False) -> None:
        source = array if isinstance(array, Array) else host_array(array)
        if source is None:
            raise ArgumentTypeError(f"an array is needed, but it was given {type(array).__name__}")
        self._array: Array | HostArray = source
        self._mode = mode
        self._at = at
        self._halo = halo
        self._wrap = wrap
        self._reads = [reads] if isinstance(reads, str) else reads
        self._as_integer = as_integer
        self._writes = [writes] if isinstance(writes, str) else writes
        self._flat = flat
        if mode != AUTO:
            self._prepare()

    def _prepare(self) -> None:
        """Check it, and bind it for the likely launch, which then need not come back to Python."""
        array = self._array
        likely = (array.size,) if self._flat else fold(array.shape)[::-1]
        shape, regions = self._regions(likely)
        if isinstance(array, Array) and shape == array.shape:
            placed = _in_own_data(array, regions)
            if placed:
                only_for = [likely] if self._at is None else []
                self._bind_data(placed[0], self._mode, placed[1], self._wrap, self._as_integer,
                                len(self._writes), *only_for)

    def _regions(self, launch: Shape) -> tuple[Shape, list[Region]]:
        """Give its region, further reads and further writes, and the shape that they count in."""
        declared = (self._array.size,) if self._flat else self._array.shape
        overwrites = self._mode == WRITE
        if self._at is None:
            shape, own = _own_items(declared, launch)
        else:
            shape, own = declared, _region.read_region(self._at, declared, overwrites)
        if (self._reads or self._writes) and shape != declared:
            raise ArgumentError(f"with {'reads' if self._reads else 'writes'}=, this launch needs "
                                "at= too")
        further = [*(_region.read_region(at, shape) for at in self._reads),
                   *(_region.read_region(at, shape, overwrites) for at in self._writes)]
        return shape, [_region.widen(own, self._halo) if self._halo else own, *further]

    def _place(self, array: Array, launch: Shape, image_rank: int) -> _native.Argument | None:
        """Give the argument for a launch on `array`; None if that must be packed first."""
        shape, regions = self._regions(launch)
        placed = _in_own_data(array, regions, image_rank) if shape == array.shape else None
        if placed is None:
            if not array._layout.is_contiguous():
                return None
            placed = (_as_image(array, regions, image_rank) if image_rank
                      else _reshaped(array, shape, regions))
        return _native.Argument()._bind_data(placed[0], self._mode, placed[1], self._wrap,
                                             self._as_integer, len(self._writes))


_Placed = tuple[_native.Data, tuple[Region, ...]]


def _own_items(shape: Shape, launch: Shape) -> tuple[Shape, Region]:
    rank = len(launch)
    if rank == len(shape) or shape[:rank] == launch[::-1]:
        return shape, _region.own_items(rank, len(shape))
    if launch[::-1] in (fold(shape), (math.prod(shape),)):
        return launch[::-1], _region.own_items(rank, rank)
    raise ArgumentError(f"a launch over {launch} (x, y, z) does not match the shape {shape}; say "
                        'what a work-item touches with at=, or at="all"')


def _in_own_data(array: Array, regions: list[Region], image_rank: int = 0) -> _Placed | None:
    """Put the regions on the data that the array has anyway, if that has the axes they need."""
    data = array._resolve()
    if data is None:
        return None
    if not image_rank and all(axis == ALL for region in regions for axis in region):
        return data, ((),) * len(regions)
    box = array._box
    if box is None or (image_rank and not _is_image(array, image_rank)):
        return None
    axes = box.axes
    if image_rank or len(axes) == array.ndim and box.extent == array.shape:
        axes = tuple(range(len(axes)))
    if any(axis != ALL and position not in axes
           for region in regions for position, axis in enumerate(region)):
        return None
    return data, tuple(tuple(ALL if position is None else region[position]
                             for position in reversed(axes)) for region in regions)


def _is_image(array: Array, rank: int) -> bool:
    assert array._box
    return array._box.extent == array.shape[:rank]


def _as_image(array: Array, regions: list[Region], rank: int) -> _Placed:
    if len(regions[0]) != array.ndim or any(axis != ALL for region in regions
                                            for axis in region[rank:]):
        raise ArgumentError("the region of an image cannot narrow its channels; launch over its "
                            "pixels, as with over=(width, height)")
    data = array._packed_as(form_of(array.dtype, array.shape, array.ndim > rank))
    return data, tuple(region[:rank][::-1] for region in regions)


def _reshaped(array: Array, shape: Shape, regions: list[Region]) -> _Placed:
    if len(shape) > 3:
        shape, regions = _region.join_whole_axes(shape, regions)
    return array._packed_as(form_of(array.dtype, shape)), tuple(each[::-1] for each in regions)


def _declare(array: object, *settings: Any) -> Declaration:
    """Make a declaration, or find the one that an earlier pass of a loop made."""
    if not isinstance(array, Array):
        return Declaration(array, *settings)
    try:
        known: Declaration | None = array._declared.get(settings)
    except TypeError:
        return Declaration(array, *settings)
    if known is None:
        if len(array._declared) >= _MOST_REMEMBERED:
            array._declared.clear()
        # On a second view, as a cycle would keep the array's memory after its last use.
        known = array._declared[settings] = Declaration(array._with(array._layout), *settings)
    return known


def read(array: object, at: At | None = None, *, halo: int | Sequence[int] = 0, wrap: bool = False,
         reads: Sequence[At] = (), flat: bool = False, as_integer: bool = False) -> Declaration:
    """Declare that a work-item reads `at`, by default its own item, and `halo` more around it.

    `wrap` takes the halo round the edges. `reads` lists further regions. With `flat`, regions have
    one axis, which runs through all the items. With `as_integer`, an image of 8- or 16-bit integers
    is not normalised.
    """
    return _declare(array, READ, at, halo, wrap, reads, as_integer, (), flat)


def write(array: object, at: At | None = None, *, reads: Sequence[At] = (),
          writes: Sequence[At] = (), flat: bool = False, as_integer: bool = False) -> Declaration:
    """Declare that a work-item overwrites all of `at`, by default its own item, and of `writes`.

    The old contents are not fetched, so a kernel that skips some items needs `update`.
    """
    return _declare(array, WRITE, at, 0, False, reads, as_integer, writes, flat)


def update(array: object, at: At | None = None, *, reads: Sequence[At] = (),
           writes: Sequence[At] = (), flat: bool = False, as_integer: bool = False) -> Declaration:
    """Declare that a work-item reads and may write `at`, by default its own item, and `writes`."""
    return _declare(array, UPDATE, at, 0, False, reads, as_integer, writes, flat)


def unused(array: object) -> Declaration:
    """Declare that the launch touches nothing of the array, which is then not fetched."""
    return _declare(array, UNUSED)


def reduce(array: object, operation: Literal["sum", "min", "max"]) -> Declaration:
    """Declare that a kernel only accumulates into the array, anywhere in it."""
    if operation not in REDUCTIONS:
        raise ArgumentError(f'a reduction is "sum", "min" or "max", not {operation!r}')
    return _declare(array, REDUCTIONS[operation])


class Local(_native.Argument):
    """Local memory for each work-group, made by `local`."""

    __slots__ = ()


def local(count: int) -> Local:
    """Give local memory for `count` of what the parameter points to."""
    if not 0 < operator.index(count) < 2**31:
        raise ArgumentError(f"local memory has 1 to 2**31 - 1 elements, not {count}")
    argument = Local()
    argument._bind_local(count)
    return argument


class Sampler(_native.Argument):
    """How a kernel reads an image, made by `sampler`."""

    __slots__ = ()


def sampler(filter: Literal["nearest", "linear"] = "nearest",
            edge: Literal["clamp", "zero", "repeat", "mirror"] = "clamp",
            normalized: bool = False) -> Sampler:
    """Give a `sampler_t`. "repeat" and "mirror" need coordinates that are `normalized`."""
    filters, edges = ("nearest", "linear"), ("clamp", "zero", "repeat", "mirror")
    if filter not in filters or edge not in edges:
        raise ArgumentError(f"a sampler's filter is one of {filters}, and its edge one of {edges}")
    argument = Sampler()
    argument._bind_sampler(filters.index(filter), edges.index(edge), normalized)
    return argument
