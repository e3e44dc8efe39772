"""Devices, their statistics, and the choice among them."""
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from . import _native
from ._errors import ArgumentError


class Stats(NamedTuple):
    """What a device has done since its runtime was opened. Each part of a launch counts.

    fused_launches: how many of `launches` shared one with others.
    """

    launches: int
    busy_seconds: float
    bytes_in: int
    bytes_out: int
    peak_bytes: int
    evicted_bytes: int
    fused_launches: int


@dataclass(frozen=True, eq=False)
class Device:
    """One of a runtime's devices. `index` is its number among all of the machine's."""

    name: str
    vendor: str = field(repr=False)
    platform: str = field(repr=False)
    driver: str = field(repr=False)
    index: int
    kind: Literal["gpu", "cpu", "other"]
    zero_copy: bool = field(repr=False)
    has_images: bool = field(repr=False)
    compute_units: int
    memory_bytes: int
    budget_bytes: int = field(repr=False)
    max_allocation_bytes: int = field(repr=False)
    local_memory_bytes: int = field(repr=False)
    max_work_group: int = field(repr=False)
    _core: _native.Core = field(repr=False)
    _position: int = field(repr=False)

    def stats(self) -> Stats:
        """Say what it has done so far."""
        return Stats(*self._core.stats(self._position))


DeviceChoice = Device | int | str | Sequence[Device | int | str]


def list_devices(core: _native.Core) -> list[Device]:
    devices = []
    for position in itertools.count():
        described = core.device(position)
        if described is None:
            break
        fields: list[Any] = [each.decode(errors="replace") if isinstance(each, bytes) else each
                             for each in (*described, core, position)]
        fields[5] = ("other", "gpu", "cpu", "other")[described[5]]
        devices.append(Device(*fields))
    return devices


def choose_devices(devices: list[Device], choice: DeviceChoice) -> int:
    """Give a bit for the position of each chosen device."""
    chosen = 0
    for entry in choice if isinstance(choice, (list, tuple)) and choice else [choice]:
        matches = [at for at, device in enumerate(devices) if entry in (device, at, device.kind)]
        if not matches:
            listed = ", ".join(f"{at}: {each.kind}" for at, each in enumerate(devices))
            raise ArgumentError(f"device={entry!r} is none of the runtime's devices ({listed})")
        chosen |= sum(1 << at for at in set(matches))
    return chosen
