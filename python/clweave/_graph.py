"""Graphs: launches and host tasks that are recorded once, and run many times."""
from contextvars import ContextVar, Token
from typing import TYPE_CHECKING

from . import _native
from ._errors import ArgumentError, ArgumentTypeError
from ._parameter import Parameter

if TYPE_CHECKING:
    from ._host import HostCall
    from ._runtime import Runtime

# Each thread and each asyncio task records on its own.
recording: ContextVar["Graph | None"] = ContextVar("clweave.recording", default=None)


class Value:
    """An argument that each run of a graph may give anew, made by `Graph.value`."""

    def __init__(self, graph: _native.Graph, name: str, default: object) -> None:
        self.name = name
        self.default = default
        self._graph = graph

    def _default_in(self, graph: "Graph | None") -> object:
        if graph is None or graph._native is not self._graph:
            raise ArgumentError(f"the value {self.name!r} is only for its own graph's tasks")
        return self.default

    def __repr__(self) -> str:
        return f"<clweave.Value {self.name}={self.default!r}>"


class Graph:
    """Records the launches, writes and host tasks in its `with` block, instead of running them."""

    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self._native: _native.Graph = _native.Graph(runtime._core)
        self._defaults: dict[str, object] = {}
        self._bound: list[tuple[int, int, str, Parameter]] = []
        self._calls: list[tuple[int, int, HostCall]] = []
        self._token: Token[Graph | None] | None = None
        self._is_whole = True

    def __enter__(self) -> "Graph":
        if self._token or (current := recording.get()) and current._token:
            raise ArgumentError("a graph is already being recorded")
        self._token = recording.set(self)
        self._runtime._core.recordings += 1
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        assert self._token
        self._runtime._core.recordings -= 1
        recording.reset(self._token)
        self._token = None
        self._is_whole &= error is None

    def value(self, name: str, default: object) -> Value:
        """Give an argument that is `default`, unless `run` has the keyword `name`."""
        if name in self._defaults:
            raise ArgumentError(f"the graph already has a value {name!r}")
        self._defaults[name] = default
        return Value(self._native, name, default)

    def _bind(self, task: int, position: int, value: Value, parameter: Parameter) -> None:
        self._bound.append((task, position, value.name, parameter))

    def run(self, /, **values: object) -> None:
        """Start what was recorded, after all earlier launches, and return at once."""
        self._runtime._refuse_in_recording("run a graph")
        if not self._is_whole:
            raise ArgumentError("an exception cut the graph's recording short; record a new one")
        for name in values.keys() - self._defaults.keys():
            raise ArgumentTypeError(f"the graph has no value {name!r}; it has "
                                    f"{', '.join(self._defaults) or 'none'}")
        values = self._defaults | values
        encoded: dict[tuple[str, Parameter], bytes] = {}
        changes: list[tuple[int, int, object]] = []
        for task, position, name, parameter in self._bound:
            if (name, parameter) not in encoded:
                try:
                    encoded[name, parameter] = parameter.encode(values[name])
                except ArgumentError as error:
                    raise type(error)(f"the value {name!r}: {error}") from None
            changes.append((task, position, encoded[name, parameter]))
        calls = [(task, position, call.with_values(values)) for task, position, call in self._calls]
        self._native.run([*changes, *calls], [call for _, _, call in calls])

    __call__ = run
