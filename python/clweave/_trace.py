"""Traces, and the reports on them."""
import html
import json
import os
import pathlib
import shutil
import tempfile
import weakref
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import ArgumentError

if TYPE_CHECKING:
    from ._runtime import Runtime

# By the numbers of cw_report_format.
_TEXT, _JSON, _HTML = 1, 2, 3


class Report:
    """Explains where the time of a trace went. It prints as text, and a notebook shows its page."""

    def __init__(self, trace: "Trace") -> None:
        self._trace = trace

    def _render(self, format: int) -> str:
        return _native.render_report(os.fsencode(self._trace._path), format)

    def __repr__(self) -> str:
        return self._render(_TEXT)

    def _repr_html_(self) -> str:
        return (f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self._render(_HTML))}" '
                'style="width: 100%; height: 720px; border: 0"></iframe>')

    def as_dict(self) -> dict[str, Any]:
        """Give the figures of `clweave report --json`."""
        return dict(json.loads(self._render(_JSON)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a .html file, the figures to a .json file, or the text to a .txt."""
        target = pathlib.Path(path)
        format = {".html": _HTML, ".json": _JSON, ".txt": _TEXT}.get(target.suffix.lower())
        if format is None:
            raise ArgumentError(f"a report is saved as .html, .json or .txt, not as {target.name}")
        target.write_text(self._render(format), encoding="utf-8")


def _remove(folder: str, process: int) -> None:
    if os.getpid() == process:
        shutil.rmtree(folder, ignore_errors=True)


class Trace:
    """Records what the devices do for its `with` block, and waits for that at its end."""

    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        folder = tempfile.mkdtemp(prefix="clweave-")
        weakref.finalize(self, _remove, folder, os.getpid())
        self._path = os.path.join(folder, "trace.json")
        self._is_complete = False

    def __enter__(self) -> "Trace":
        self._runtime.wait()
        self._runtime._core.trace(os.fsencode(self._path))
        self._is_complete = False
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        try:
            if error is None:
                self._runtime.wait()
        finally:
            self._runtime._core.trace()
            self._is_complete = True

    def _check_complete(self) -> None:
        if not self._is_complete:
            raise ArgumentError("a trace is complete only after its `with` block")

    @property
    def report(self) -> Report:
        """The report on it."""
        self._check_complete()
        return Report(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the trace itself, for Perfetto and `clweave report`."""
        self._check_complete()
        shutil.copyfile(self._path, path)
