"""Times launches and calls on NumPy arrays beside PyOpenCL, on one device. The two take turns."""
import argparse
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl

import clweave as cw

SOURCE = """
kernel void advance(global uint *values, uint step)
{
    values[get_global_id(0)] = values[get_global_id(0)] * 3 + step;
}
"""
Way = Callable[[Any, int], None]


def on_clweave() -> dict[str, Way]:
    k = cw.program(SOURCE)

    def loop(values: Any, count: int) -> None:
        u = cw.array(values)
        for step in range(count):
            k.advance(u, step, over=u)
        u.get(values)

    def calls(values: Any, count: int) -> None:
        for step in range(count):
            k.advance(values, step, over=values)

    return {"loop": loop, "calls": calls}


def on_pyopencl(device_name: str, tuned: bool) -> dict[str, Way]:
    """As its tutorial has it, with the kernel looked up once; or tuned, with the scalar's type and
    the work-group size given ahead, and one buffer for all calls."""
    device = next(device for platform in cl.get_platforms() for device in platform.get_devices()
                  if device.name.strip() == device_name)
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    advance = cl.Program(context, SOURCE).build().advance
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    kept: dict[int, Any] = {}
    if tuned:
        advance.set_scalar_arg_dtypes([None, np.uint32])

    def upload(values: Any) -> Any:
        if tuned and values.nbytes in kept:
            cl.enqueue_copy(queue, kept[values.nbytes], values, is_blocking=False)
            return kept[values.nbytes]
        buffer = cl.Buffer(context, flags, hostbuf=values)
        return kept.setdefault(values.nbytes, buffer) if tuned else buffer

    def launch(buffer: Any, shape: tuple[int], steps: range) -> None:
        if tuned:
            for step in steps:
                advance(queue, shape, (256,), buffer, step)
        else:
            for step in steps:
                advance(queue, shape, None, buffer, np.uint32(step))

    def loop(values: Any, count: int) -> None:
        buffer = upload(values)
        launch(buffer, values.shape, range(count))
        cl.enqueue_copy(queue, values, buffer)

    def calls(values: Any, count: int) -> None:
        for step in range(count):
            buffer = upload(values)
            launch(buffer, values.shape, range(step, step + 1))
            cl.enqueue_copy(queue, values, buffer)

    return {"loop": loop, "calls": calls}


def measure(ways: list[Way], items: int, count: int, repetitions: int) -> list[float]:
    """Give the median microseconds of each way, whose results must be NumPy's."""
    expected = np.arange(items, dtype=np.uint32)
    arrays = [expected.copy() for _ in ways]
    times: list[list[float]] = [[] for _ in ways]
    for _ in range(2 + repetitions):
        for way, values, own in zip(ways, arrays, times):
            start = time.perf_counter()
            way(values, count)
            own.append((time.perf_counter() - start) / count * 1e6)
        for step in range(count):
            expected *= 3
            expected += step
    assert all(np.array_equal(values, expected) for values in arrays)
    return [statistics.median(own[2:]) for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", default="gpu", help="clweave's; PyOpenCL takes the first")
    parser.add_argument("--repetitions", type=int, default=5)
    options = parser.parse_args()
    os.environ.update(CLWEAVE_DEVICES=options.devices, CLWEAVE_CACHE="")
    name = cw.devices()[0].name
    contenders = [on_clweave(), on_pyopencl(name, False), on_pyopencl(name, True)]
    print(f"{name}, PyOpenCL {cl.VERSION_TEXT}; microseconds for each launch or call")
    for title, way, items, count, target in [("tiny launches", "loop", 256, 20000, 0.5),
                                             ("a call on 256 MiB", "calls", 64 << 20, 1, 0.25),
                                             ("a call on 4 KiB", "calls", 1024, 500, 1)]:
        ours, usual, tuned = measure([each[way] for each in contenders], items, count,
                                     options.repetitions)
        print(f"{title:18} clweave {ours:9.1f}, PyOpenCL {usual:9.1f}: {ours / usual:.2f}, "
              f"{'met' if ours <= target * usual else 'miss'}; "
              f"tuned {tuned:9.1f}: {ours / tuned:.2f}", flush=True)


if __name__ == "__main__":
    main()
