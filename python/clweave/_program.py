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
from ._graph import Value
from ._interruptible import call_interruptibly
from ._operands import Operands
from ._parameter import LOCAL, VALUE, Parameter
from ._region import AUTO, READ
from ._types import Shape

if TYPE_CHECKING:
    from ._runtime import Runtime

Path = str | os.PathLike[str]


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

    def _convert(self, args: tuple[object, ...], options: dict[str, Any], launch: Shape) -> None:
        """Launch with arguments of any kind, or say what is wrong with one."""
        parameters = self._parameters
        if len(args) != len(parameters):
            raise ArgumentTypeError(f"{self!r} takes {len(parameters)} arguments, but it was "
                                    f"given {len(args)}")
        graph = self._runtime._recording()
        # A new slice has no data yet, which may be all that the extension lacked.
        fresh = [arg._resolve() for arg in args if isinstance(arg, Array) and arg._data is None]
        if fresh and all(fresh) and not graph:
            return self(*args, **options)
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
                    reads = declared._mode == READ or declared._mode == AUTO and parameter.read_only
                    arrays[position] = declared, operands.take(declared, not reads, parameter.name)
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
        task = self._launch(tuple(converted[at] for at in range(len(args))), options,
                            graph._native if graph else None)
        for position, given in enumerate(args):
            if graph and task and isinstance(given, Value):
                graph._bind(task, position, given, parameters[position])
        operands.finish()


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
