"""Signals, garbage collection, exit and fork."""
import gc
import io
import itertools
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest

import clweave as cw
from conftest import KERNELS


@pytest.mark.parametrize("wait", [
    lambda k, a: cw.wait(),
    lambda k, a: np.asarray(a),
    lambda k, a: a.__setitem__(..., np.arange(4, dtype="i4")),
    lambda k, a: k.add(a, a, np.zeros(4, "i4"), over=4),
    lambda k, a: [k.bump(a, 0, 0, over=4) for _ in range(10000)],
])
def test_ctrl_c_ends_any_wait_and_the_work_goes_on(k, wait):
    values, gate = cw.zeros(4, "i4"), threading.Event()
    cw.host(lambda array: array.fill(gate.wait(60)), values)
    # The timer's thread can send the signal only if the wait has released the GIL.
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        wait(k, values)
    gate.set()
    assert list(values) == [1] * 4


def test_a_long_wait_shows_a_line_on_a_terminal_and_clears_it(monkeypatch):
    shown = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def flush(self):
            shown.set()

    monkeypatch.setattr(sys, "stderr", Terminal())
    cw.host(shown.wait, 60)
    cw.wait()
    lines = sys.stderr.getvalue().split("\r")
    assert lines[1].startswith("clweave: waited ") and "up to 1 task" in lines[1]
    assert lines[-2].isspace()


def test_objects_may_go_in_any_order_and_the_runtime_then_closes():
    def threads():
        return len(os.listdir("/proc/self/task"))

    cw.wait()
    before = threads()
    for order in itertools.islice(itertools.permutations(range(5)), 0, None, 17):
        runtime = cw.Runtime()
        k = runtime.program(file=KERNELS)
        values, seen = runtime.zeros(4, "i4"), threading.Event()
        with runtime.graph() as graph:
            k.bump(values[1:], 1, 3, over=3)
            runtime.host(lambda array, seen=seen: array[1] == 1 and seen.set(), values)
        graph.run()
        objects = {0: runtime, 1: k, 2: values, 3: values[1:], 4: graph}
        del runtime, k, values, graph
        for position in order:
            del objects[position]
            gc.collect()
        assert seen.wait(60)
    deadline = time.monotonic() + 60
    while threads() > before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert threads() <= before


def test_all_that_outlives_its_runtime_raises():
    with cw.Runtime() as runtime:
        k, values, graph = runtime.program(file=KERNELS), runtime.zeros(4, "i4"), runtime.graph()
    runtime.close()
    for use in (lambda: np.asarray(values), lambda: values[1:].copy(), graph.run, runtime.wait,
                lambda: k.bump(values, 1, 4, over=4), runtime.devices()[0].stats):
        with pytest.raises(cw.Error, match="closed"):
            use()


def test_closing_ends_the_waits_of_other_threads():
    gate, errors = threading.Event(), []

    def wait():
        try:
            runtime.wait()
        except cw.Error as error:
            errors.append(str(error))
        gate.set()

    with pytest.raises(KeyError), cw.Runtime() as runtime:
        started = threading.Event()
        runtime.host(lambda: (started.set(), gate.wait()))
        started.wait()
        thread = threading.Thread(target=wait)
        thread.start()
        raise KeyError
    thread.join()
    assert "closed" in errors[0]


def test_exit_finishes_the_work_and_reports_its_failure(script):
    done = script("""
        values = cw.zeros(4, "i4")
        k.bump(values, 7, 4, over=4)
        cw.host(print, values)
        cw.host(lambda _: 1 / 0, values)
        """)
    assert (done.returncode, done.stdout) == (0, "[7 7 7 7]\n")
    assert "nothing waited for" in done.stderr and "ZeroDivisionError" in done.stderr


@pytest.mark.parametrize("ending, status", [
    ("pass", 0), ("raise KeyError", 1), ("raise KeyboardInterrupt", -signal.SIGINT)])
def test_exit_with_busy_daemon_threads(script, ending, status):
    done = script(f"""
        import threading
        busy = threading.Barrier(3)
        def forever():
            own = cw.zeros(4, "i4")
            try:
                for step in range(10**9):
                    k.bump(own, 1, 4, over=4)
                    own.runtime.host(len, own)
                    step == 10 and busy.wait()
            except cw.Error:
                pass
        for _ in range(2):
            threading.Thread(target=forever, daemon=True).start()
        busy.wait()
        {ending}
        """)
    assert done.returncode == status, done.stderr


def test_after_fork_the_error_names_spawn(script):
    done = script("""
        import os, sys, warnings
        warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
        values = cw.zeros(4, "i4")
        k.bump(values, 1, 4, over=4)
        if os.fork() == 0:
            for use in lambda: np.asarray(values), cw.wait, cw.Runtime:
                try:
                    use()
                except cw.ForkError as error:
                    print("spawn" in str(error))
            del values, k
            sys.exit()
        print(os.wait()[1], values[0])
        """)
    assert (done.stdout, done.stderr) == ("True\nTrue\nTrue\n0 1\n", "")


def test_a_child_process_gets_the_whole_list_of_drivers(script):
    drivers = os.environ.get("OCL_ICD_FILENAMES", "first.so") + ":last.so"
    done = script("""
        import ctypes, os
        # This is what Khronos's loader does to the list, and Debian's does not.
        getenv = ctypes.CDLL(None).getenv
        getenv.restype = ctypes.c_void_p
        colon = os.environ["OCL_ICD_FILENAMES"].rfind(":")
        ctypes.memset(getenv(b"OCL_ICD_FILENAMES") + colon, 0, 1)
        cw.devices()
        os.system("printenv OCL_ICD_FILENAMES")
        """, prelude="", OCL_ICD_FILENAMES=drivers)
    assert done.stdout == drivers + "\n"


def test_without_a_driver_the_message_says_what_to_install(script, tmp_path):
    done = script("cw.devices()", prelude="", OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES="")
    assert "DeviceError" in done.stderr and "apt install pocl-opencl-icd" in done.stderr
