"""Runs OpenCL C kernels on NumPy arrays, on all the devices of a machine.

    k = clweave.program(file="heat.cl")
    u = clweave.array(grid)
    v = clweave.empty_like(u)
    for _ in range(1000):
        k.diffuse(u, v, w, h, 0.2, over=u)    # returns at once
        u, v = v, u
    result = np.asarray(u)                    # waits for what it needs

The result is that of running the launches one at a time, in order.
"""
try:
    from ._native import version as __version__
except ImportError as error:
    if "libOpenCL" not in str(error):
        raise
    raise ImportError("clweave needs the OpenCL loader and a driver: your GPU's, or PoCL for the "
                      "CPU (Debian and Ubuntu: apt install ocl-icd-libopencl1 pocl-opencl-icd)"
                      ) from error

from ._array import Array
from ._declare import (Declaration, Local, Sampler, local, read, reduce, sampler, unused, update,
                       write)
from ._default import (array, cancel, default_runtime, devices, done, empty, empty_like, full,
                       graph, host, program, trace, wait, zeros, zeros_like)
from ._device import Device, Stats
from ._errors import (ArgumentError, ArgumentTypeError, ArrayIndexError, BuildError, CheckError,
                      DeclarationWarning, DeviceError, Error, FileError, ForkError,
                      OutOfMemoryError, UndefinedError)
from ._graph import Graph, Value
from ._plan import ArgumentPlan, Plan
from ._program import Kernel, Program
from ._runtime import Runtime
from ._trace import Report, Trace

__all__ = [
    "ArgumentError", "ArgumentPlan", "ArgumentTypeError", "Array", "ArrayIndexError", "BuildError",
    "CheckError", "Declaration", "DeclarationWarning", "Device", "DeviceError", "Error",
    "FileError", "ForkError", "Graph", "Kernel", "Local", "OutOfMemoryError", "Plan", "Program",
    "Report", "Runtime", "Sampler", "Stats", "Trace", "UndefinedError", "Value", "__version__",
    "array", "cancel", "default_runtime", "devices", "done", "empty", "empty_like", "full", "graph",
    "host", "local", "program", "read", "reduce", "sampler", "trace", "unused", "update", "wait",
    "write", "zeros", "zeros_like",
]

# Tracebacks and help() then give the names that a program can import.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
