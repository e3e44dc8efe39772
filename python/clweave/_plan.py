"""What the library makes of a launch."""
from dataclasses import dataclass


@dataclass(frozen=True)
class ArgumentPlan:
    """What a launch touches of one array.

    text: its mode and regions as a job file would declare them, so with x as the first axis.
    note: where it touches less than that, or why it is whole or was widened; or "".
    is_derived: from the kernel's source, wholly or in part.
    is_written: the launch may change it.
    """

    text: str
    note: str
    is_derived: bool
    is_written: bool


@dataclass(frozen=True, repr=False)
class Plan:
    """What `Kernel.explain` gives. It prints as a few lines.

    arguments: for each array, by the name of its parameter.
    split_axes: those of the range along which the launch may be cut, such as "xy".
    why_whole: if there is none, the reason; or else "".
    why_unread: why the kernel's source was not read, as when Clang is missing; or else "".
    """

    name: str
    arguments: dict[str, ArgumentPlan]
    split_axes: str
    why_whole: str
    why_unread: str

    def __repr__(self) -> str:
        lines = [f"{self.name} can be split along {' or '.join(self.split_axes)}"
                 if self.split_axes else f"{self.name} cannot be split: {self.why_whole}"]
        if self.why_unread:
            lines.append(f"# its source is not read: {self.why_unread}")
        lines += [f"{name}: {each.text}{each.note and '  # '}{each.note}"
                  for name, each in self.arguments.items()]
        return "\n  ".join(lines)
