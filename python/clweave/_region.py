"""Reads the regions of declarations, and fits them to the library's three axes."""
import functools
import numbers
import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

from ._errors import ArgumentError
from ._layout import apply_slice
from ._types import Shape

# By the numbers of cw_mode and cw_axis_kind.
AUTO, READ, WRITE, UPDATE = range(4)
REDUCTIONS = {"sum": 4, "min": 5, "max": 6}
UNUSED = 7
_ALL, _FIXED, _ITEM, _GROUP = range(4)

# What may be added to the `follows` of a cw_axis.
_BACKWARD, _HALO_AFTER = 0x10, 0x40

At = str | int | slice | Sequence[str | int | slice]
"""What a work-item touches: an entry for each axis, in NumPy's order."""


class Axis(NamedTuple):
    """A cw_axis."""

    kind: int = _ALL
    follows: int = 0
    offset: int = 0
    length: int = 0
    halo: int = 0

    def scaled(self, factor: int) -> "Axis":
        return Axis(self.kind, self.follows, self.offset * factor, self.length * factor,
                    self.halo * factor)

    def widened(self, width: int) -> "Axis":
        if self.follows & _HALO_AFTER:
            return self._replace(offset=self.offset - width, halo=self.halo + 2 * width)
        return self._replace(halo=width)


Region = tuple[Axis, ...]
ALL = Axis()

_FOLLOWING = re.compile(
    r"(?:(?P<before>-?\d{1,15})(?=[+-]))?(?P<sign>[+-])?(?:(?P<scale>\d{1,15})\*)?"
    r"(?P<group>group\.)?(?P<id>[xyz])(?P<after>[+-]\d{1,15})?")
_FIXED_ENTRY = re.compile(r"(-?\d+)?(:(-?\d+)?)?")


def _read_fixed(entry: int | slice, length: int) -> Axis:
    if isinstance(entry, slice):
        chosen = apply_slice(entry, length)
        if chosen.step != 1:
            raise ArgumentError("a region has no steps; pass a slice of the array instead")
        return ALL if len(chosen) == length else Axis(_FIXED, 0, chosen.start, len(chosen))
    if not -length <= entry < length:
        raise ArgumentError(f"the region's index {entry} is outside an axis of length {length}")
    return Axis(_FIXED, 0, entry % length, 1)


def _read_following(found: re.Match[str]) -> Axis:
    return Axis(_GROUP if found["group"] else _ITEM,
                "xyz".index(found["id"]) | (_BACKWARD if found["sign"] == "-" else 0),
                int(found["before"] or 0) + int(found["after"] or 0), int(found["scale"] or 1))


def _read_span(text: str, first: Axis, end: Axis, is_written: bool) -> Axis:
    """Give what a span has beyond its scale as a halo after those elements."""
    if end._replace(offset=first.offset) != first:
        raise ArgumentError(f'both ends of "{text}" must have the same id and scale, as in '
                            "2*x-1:2*x+3")
    length = end.offset - first.offset
    if length <= 0:
        raise ArgumentError(f'"{text}" has no element; its end is excluded')
    if is_written and length != first.length:
        raise ArgumentError(f'"{text}" has a length of {length}, as its end is excluded, but that '
                            f"of a write is its scale, {first.length}; declare it as an update")
    if length <= first.length:
        return first
    return first._replace(follows=first.follows | _HALO_AFTER, halo=length - first.length)


@functools.lru_cache(maxsize=1024)
def _read_text(text: str, length: int, is_written: bool) -> Axis:
    word = text.replace(" ", "")
    if word == "all":
        return ALL
    if found := _FOLLOWING.fullmatch(word):
        return _read_following(found)
    first, end = map(_FOLLOWING.fullmatch, word.partition(":")[::2])
    if first and end:
        return _read_span(word, _read_following(first), _read_following(end), is_written)
    if word and (found := _FIXED_ENTRY.fullmatch(word)):
        start, stop = (int(bound) if bound else None for bound in (found[1], found[3]))
        return _read_fixed(slice(start, stop) if found[2] else int(found[1]), length)
    raise ArgumentError(f'"{text.strip()}" is not an entry of a region, such as x, y-1, 4*x+1, '
                        '9-x, 16*group.x, x-1:x+3, 7, 10:20 or all')


def read_region(at: At, shape: Shape, is_written: bool = False) -> Region:
    """Read `at` like an index, where the axes that it leaves out are whole."""
    entries: Sequence[str | int | slice] = at if isinstance(at, Sequence) else [at]
    if isinstance(at, str):
        entries = at.split(",")
    if len(entries) > len(shape):
        raise ArgumentError(f"at={at!r} has too many entries for an array of shape {shape}")
    axes = [_read_text(entry, length, is_written) if isinstance(entry, str)
            else _read_fixed(entry if isinstance(entry, slice) else operator.index(entry), length)
            for entry, length in zip(entries, shape)]
    return (*axes, *[ALL] * (len(shape) - len(axes)))


def own_items(rank: int, axes: int) -> Region:
    """Give the region in which the launch runs over the first `rank` of the array's axes."""
    return (*(Axis(_ITEM, axis, 0, 1) for axis in reversed(range(rank))), *[ALL] * (axes - rank))


def follows_launch(region: Region) -> bool:
    return any(axis.kind >= _ITEM for axis in region)


def widen(region: Region, halo: int | Sequence[int]) -> Region:
    """Add a halo to the axes that follow the launch."""
    widths = halo if isinstance(halo, Sequence) else [halo] * len(region)
    if len(widths) != len(region) or not all(
            isinstance(width, numbers.Integral) and 0 <= width < 2**46 for width in widths):
        raise ArgumentError(f"halo={halo!r} is not a width, or one for each of {len(region)} axes")
    if any(widths) and not follows_launch(region):
        raise ArgumentError("a halo needs an axis that follows the launch")
    return tuple(axis.widened(width) if axis.kind >= _ITEM else axis
                 for axis, width in zip(region, widths))


def as_index(region: Region) -> tuple[slice, ...]:
    """Turn a region that does not follow a launch into slices."""
    return tuple(slice(None) if axis == ALL else slice(axis.offset, axis.offset + axis.length)
                 for axis in region)


def join_whole_axes(shape: Shape, regions: list[Region]) -> tuple[Shape, list[Region]]:
    """Join each axis that is whole in all the regions to the one before it."""
    lengths: list[int] = []
    joined: list[list[Axis]] = [[] for _ in regions]
    for position, length in enumerate(shape):
        joins = lengths and length and all(region[position] == ALL for region in regions)
        lengths.append(lengths.pop() * length if joins else length)
        for region, axes in zip(regions, joined):
            axes.append(axes.pop().scaled(length) if joins else region[position])
    if len(lengths) > 3:
        raise ArgumentError("a region can narrow at most three axes, or two after a whole one; "
                            "reshape the array")
    return tuple(lengths), [tuple(axes) for axes in joined]
