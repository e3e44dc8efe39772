"""Programs and kernels, and the launches that the extension leaves to Python."""
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._array import Array
from ._declare import Declaration, Local, Sampler
from ._device import DeviceChoice, choose_devices
from ._errors import ArgumentError, ArgumentTypeError
from ._graph import Value, recording
from ._interruptible import call_interruptibly
from ._operands import Operands
from ._parameter import LOCAL, VALUE, Parameter
from ._plan import ArgumentPlan, Plan
from ._region import AUTO, READ, UNUSED
from ._types import Shape

if TYPE_CHECKING:
    from ._runtime import Runtime

Path = str | os.PathLike[str]
_Converted = tuple[_native.Argument | bytes | None, ...]


class Kernel(_native.Kernel):
    """A kernel of a `Program`. Call it with one argument for each of its parameters.

    over: an array, for one work-item per item with the last axis as x; or a count, or counts
        in the order x, y, z.
    local: the work-group size, in that order too. With `round_up`, it need not divide the range.
    offset: the global id of the first work-item, in that order too.
    split: "auto", "off", or a number of parts.
    device: where it may run: "gpu", "cpu", a `Device`, its position, or a list of those.
    name: for messages and traces.

    The call returns at once, unless an argument is a NumPy array.
    """

    def __init__(self, program: _native.Program, name: str, runtime: "Runtime") -> None:
        self.name = name
        self._runtime = runtime
        found = itertools.takewhile(bool, map(self._parameter, itertools.count()))
        self._parameters = [Parameter(*fields) for fields in found if fields]

    if TYPE_CHECKING:
        def __call__(self, *args: object, over: object, local: int | Sequence[int] | None = None,
                     offset: int | Sequence[int] | None = None, round_up: bool = False,
                     split: Literal["auto", "off"] | int = "auto",
                     device: DeviceChoice | None = None, name: str | None = None) -> None: ...

    def __repr__(self) -> str:
        declared = ", ".join(f"{each.type_name} {each.name}" for each in self._parameters)
        return f"<kernel {self.name}({declared})>"

    def _choose_devices(self, choice: DeviceChoice) -> int:
        return choose_devices(self._runtime._devices, choice)

    def explain(self, *args: object, over: object, **options: Any) -> Plan:
        """Say what a call with these arguments would touch, and whether it could be split.

        Nothing is launched, or recorded in a graph.
        """
        self._check_count(args)
        options["over"] = over
        args = tuple(arg.default if isinstance(arg, Value) else arg for arg in args)
        token = recording.set(None)
        try:
            converted, _ = self._convert_each(args, self._range(options))
        finally:
            recording.reset(token)
        axes, why_whole, why_unread, fields = self._explain(converted, options)
        arguments = {parameter.name: ArgumentPlan(_decode(text), _decode(note), *flags)
                     for parameter, (text, note, *flags) in zip(self._parameters, fields) if text}
        split_axes = "".join(name for bit, name in enumerate("xyz") if axes >> bit & 1)
        return Plan(self.name, arguments, split_axes, _decode(why_whole), _decode(why_unread))

    def _check_count(self, args: tuple[object, ...]) -> None:
        if len(args) != len(self._parameters):
            raise ArgumentTypeError(f"{self!r} takes {len(self._parameters)} arguments, but it was "
                                    f"given {len(args)}")

    def _convert(self, args: tuple[object, ...], options: dict[str, Any], launch: Shape) -> None:
        """Launch with arguments of any kind, or say what is wrong with one."""
        self._check_count(args)
        graph = self._runtime._recording()
        # A new slice has no data yet, which may be all that the extension lacked.
        fresh = [arg._resolve() for arg in args if isinstance(arg, Array) and arg._data is None]
        if fresh and all(fresh) and not graph:
            return self(*args, **options)
        converted, operands = self._convert_each(args, launch)
        if widened := self._find_widened(args, converted, options):
            converted, operands = self._convert_each(args, launch, widened)
        task = self._launch(converted, options, graph._native if graph else None)
        for position, given in enumerate(args):
            if graph and task and isinstance(given, Value):
                graph._bind(task, position, given, self._parameters[position])
        operands.finish()

    def _find_widened(self, args: tuple[object, ...], converted: _Converted,
                      options: dict[str, Any]) -> list[int]:
        """Give the positions that the kernel's source writes, against their declarations."""
        doubtful = [position for position, given in enumerate(args)
                    if isinstance(given, Declaration) and given._mode in (READ, UNUSED)
                    and not self._parameters[position].read_only]
        fields = self._explain(converted, options)[-1] if doubtful else []
        return [position for position in doubtful if fields[position][-1]]

    def _convert_each(self, args: tuple[object, ...], launch: Shape,
                      widened: Sequence[int] = ()) -> tuple[_Converted, Operands]:
        parameters = self._parameters
        graph = self._runtime._recording()
        operands = Operands(self._runtime)
        converted: dict[int, _native.Argument | bytes | None] = {}
        arrays = {}
        position = 0
        try:
            for position, (parameter, given) in enumerate(zip(parameters, args)):
                if parameter.takes_array and given is None:
                    converted[position] = None
                elif parameter.takes_array:
                    declared = given if isinstance(given, Declaration) else Declaration(given)
                    parameter.check_array(declared._array.dtype, declared._array.shape)
                    writes = (not parameter.read_only if declared._mode == AUTO
                              else declared._mode not in (READ, UNUSED) or position in widened)
                    arrays[position] = declared, operands.take(declared, writes, parameter.name)
                elif isinstance(given, Value):
                    converted[position] = parameter.encode(given._default_in(graph))
                else:
                    converted[position] = _convert_plain(parameter, given)
            # Packing an array for one argument changes it for the others that it is, too.
            placing = list(arrays)
            while placing:
                position = placing.pop(0)
                declared, source = arrays[position]
                placed = declared._place(operands.array(source), launch,
                                         parameters[position].image_rank)
                if placed:
                    converted[position] = placed
                else:
                    operands.pack(source)
                    placing = list(arrays)
        except ArgumentError as error:
            raise type(error)(f'task "{self.name}", argument {position + 1} '
                              f"({parameters[position].name}): {error}") from None
        return tuple(converted[at] for at in range(len(args))), operands


def _decode(text: bytes) -> str:
    return text.decode(errors="replace")


def _convert_plain(parameter: Parameter, given: object) -> _native.Argument | bytes:
    if parameter.kind == VALUE:
        return parameter.encode(given)
    if isinstance(given, (Local, Sampler)):
        return given
    wanted = "clweave.local(count)" if parameter.kind == LOCAL else "clweave.sampler(...)"
    raise ArgumentTypeError(f"the kernel declares {parameter.type_name}, which takes {wanted}")


class Program:
    """Built OpenCL C, made by `program`. Its kernels are its attributes, and its items by name."""

    def __init__(self, runtime: "Runtime", source: str | None, file: Path | None,
                 options: str | Sequence[str] | None) -> None:
        if source is None and file is None:
            raise ArgumentError("a program needs its source, or file=")
        if source is not None and (not isinstance(source, str) or source.endswith(".cl")
                                   and "\n" not in source):
            raise ArgumentError(f"{source!r:.80} is not OpenCL C; give a path as file=")
        joined = options if options is None or isinstance(options, str) else " ".join(options)
        path = None if file is None else os.fsencode(file)
        built = call_interruptibly(lambda: _native.Program(runtime._core, source, path, joined))
        names = itertools.takewhile(bool, map(built.kernel_name, itertools.count()))
        self.__kernels = {name: Kernel(built, name, runtime) for name in names if name}
        vars(self).update(self.__kernels)

    def __getitem__(self, name: str) -> Kernel:
        return self.__kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__kernels)

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        raise AttributeError(f"the program has no kernel {name!r}; it has {', '.join(self)}")

    def __repr__(self) -> str:
        return f"<clweave.Program with {', '.join(self) or 'no kernels'}>"
