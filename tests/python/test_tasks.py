"""Batches, host tasks, failures, graphs and traces."""
import json
import threading
import time
import traceback

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import clweave as cw
from conftest import KERNELS


def bumped(value, steps):
    for step in steps:
        value = (value * 3 + step + 2**31) % 2**32 - 2**31
    return value


def divide(array):
    return array // 1, 1 / 0


def test_work_starts_without_a_wait(k, moved):
    k.bump(cw.zeros(4, "i4"), 1, 4, over=4)
    deadline = time.monotonic() + 60
    while sum(moved("launches")) == 0 and time.monotonic() < deadline:
        time.sleep(0.001)
    assert sum(moved("launches")) == 1


def test_a_loop_is_submitted_in_batches(k):
    values = cw.zeros(4, "i4")
    first = cw.default_runtime()._core.flush()
    for step in range(20000):
        k.bump(values, step, 4, over=4)
    assert cw.default_runtime()._core.flush() - first < 2000
    assert values[0] == bumped(0, range(20000))


def test_a_loop_stops_to_wait_when_enough_is_pending(k):
    values, gate, launched = cw.zeros(4, "i4"), threading.Event(), []
    cw.host(lambda _: gate.wait(), values)

    def launch():
        for step in range(10000):
            k.bump(values, step, 4, over=4)
            launched.append(step)

    thread = threading.Thread(target=launch)
    thread.start()
    thread.join(0.3)
    ahead = len(launched)
    gate.set()
    thread.join()
    assert ahead <= 4096
    assert values[0] == bumped(0, range(10000))


def test_dropped_arrays_do_not_pile_up():
    with cw.Runtime("cpu") as runtime:
        k = runtime.program(file=KERNELS)
        total = runtime.full(16 << 20, 1, "i4")
        for _ in range(24):
            doubled = runtime.empty_like(total)
            k.add(cw.read(total), cw.read(total), cw.write(doubled), over=1)
            total = doubled
        assert total[0] == 2**24
        assert runtime.devices()[0].stats().peak_bytes <= 8 * total.nbytes


def test_a_read_waits_only_for_what_it_needs(k):
    held, free, gate = cw.zeros(4, "i4"), cw.zeros(4, "i4"), threading.Event()
    cw.host(lambda _: gate.wait(60), held)
    k.bump(free, 2, 4, over=4)
    try:
        assert list(free) == [2] * 4
    finally:
        gate.set()


def test_threads_launch_on_their_own_arrays_and_on_a_shared_one(k):
    shared, results = cw.zeros(8, "i4"), {}
    indices = cw.array(np.arange(8, dtype="i4"))

    def work(number):
        own, lent = cw.full(4, number, "i4"), np.full(4, number, "i4")
        for step in range(100):
            k.bump(own, step, 4, over=4)
            k.bump(lent, step, 4, over=4)
            k.histogram(indices, shared, over=8)
        results[number] = (own[0], lent[0])

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: (bumped(number, range(100)),) * 2 for number in range(4)}
    assert list(shared) == [400] * 8


def test_a_host_task_takes_its_turn_and_may_keep_its_arrays(k):
    values, out, kept = cw.zeros((2, 4), "i4"), cw.zeros(3, "i4"), []

    def summarise(row, label, result):
        kept.append((row, label))
        result[...] = row.sum()

    k.bump(values, 1, 8, over=8)
    cw.host(summarise, cw.read(values, at="1, 1:"), "first", cw.write(out[:2]))
    k.bump(out, 1, 3, over=3)
    assert list(out) == [10, 10, 1]
    del values
    assert kept[0][0].tolist() == [[1, 1, 1]] and not kept[0][0].flags.writeable


@pytest.mark.parametrize("wait", [lambda a: cw.wait(), np.asarray, lambda a: a[0], memoryview])
def test_an_exception_comes_back_once_with_its_traceback(k, wait):
    values = cw.zeros(4, "i4")
    cw.host(divide, values)
    with pytest.raises(ZeroDivisionError) as caught:
        wait(values)
    assert "array // 1, 1 / 0" in "".join(traceback.format_exception(caught.value))
    cw.wait()
    with pytest.raises(cw.UndefinedError, match='"divide".*ZeroDivisionError'):
        np.asarray(values)
    values[...] = 2
    k.bump(values, 1, 4, over=4)
    assert list(values) == [7] * 4


def test_nothing_that_depends_on_a_failure_passes_for_a_result(k):
    lost, out = cw.zeros(4, "i4"), cw.full(4, 5, "i4")
    cw.host(divide, lost)
    with pytest.raises(ZeroDivisionError):
        cw.wait()
    k.add(lost, lost, out, over=4)
    with pytest.raises(cw.UndefinedError, match="ZeroDivisionError"):
        cw.wait()
    with pytest.raises(cw.UndefinedError):
        np.asarray(out)


def test_a_host_task_cannot_wait(k):
    values = cw.zeros(4, "i4")
    for misuse in cw.wait, lambda: np.asarray(values), cw.default_runtime().close:
        cw.host(misuse)
        with pytest.raises(cw.Error, match="host task cannot"):
            cw.wait()


def test_cancelling_drops_what_has_not_started(k):
    values, started, gate = cw.zeros(4, "i4"), threading.Event(), threading.Event()
    cw.host(lambda _: (started.set(), gate.wait()), values)
    k.bump(values, 1, 4, over=4)
    started.wait()
    cw.cancel()
    gate.set()
    cw.wait()
    with pytest.raises(cw.UndefinedError, match="cancelled"):
        np.asarray(values)


def test_a_call_on_a_numpy_array_raises_if_another_thread_cancels_it(k):
    values, gate = cw.zeros(4, "i4"), threading.Event()
    cw.host(lambda _: gate.wait(), values)
    core = cw.default_runtime()._core
    before = core.flush()

    def cancel():
        while core.flush() == before:
            time.sleep(0.001)
        cw.cancel()
        gate.set()

    threading.Thread(target=cancel).start()
    with pytest.raises(cw.Error, match="cancelled"):
        k.add(values, values, np.zeros(4, "i4"), over=4)


def test_a_graph_runs_many_times_with_other_values(k):
    values, seen = cw.zeros((2, 4), "i4"), []
    with cw.graph() as graph:
        step = graph.value("step", 1)
        scratch = cw.zeros(4, "i4")
        k.bump(scratch, step, 4, over=4)
        k.add(scratch, values[0], values[0], over=4)
        k.bump(values[1, ::2], step, 2, over=2)
        values[1, 1::2] = [8, 9]
        cw.host(lambda row, given: seen.append((row[0], given)), cw.read(values[0]), step)
    assert_array_equal(values, 0)
    for given in range(2, 6):
        graph.run(step=given)
    graph.run()
    last = bumped(0, [2, 3, 4, 5, 1])
    assert_array_equal(values[1], [last, 8, last, 9])
    cw.wait()
    assert seen == [(2, 2), (5, 3), (9, 4), (14, 5), (15, 1)]
    with pytest.raises(TypeError, match="no value 'stop'"):
        graph.run(stop=1)
    with pytest.raises(TypeError, match="'step'.*float"):
        graph.run(step=0.5)
    with pytest.raises(cw.ArgumentError, match="its own graph"):
        k.bump(values, step, 4, over=4)


def test_a_recording_takes_only_its_own_thread_and_refuses_waits(k):
    recorded, direct = cw.zeros(4, "i4"), cw.zeros(4, "i4")
    with cw.graph() as graph:
        thread = threading.Thread(target=lambda: k.bump(direct, 1, 4, over=4))
        thread.start()
        thread.join()
        for misuse in (cw.wait, lambda: np.asarray(recorded), graph.run,
                       lambda: k.bump(np.zeros(4, "i4"), 1, 4, over=4),
                       lambda: k.bump(recorded, 1, 4, over=4, local=3)):
            with pytest.raises(cw.ArgumentError):
                misuse()
        k.bump(recorded, 2, 4, over=4)
    graph.run()
    assert (recorded[0], direct[0]) == (2, 1)


def test_a_trace_has_a_report(k, tmp_path):
    values = cw.zeros(4, "i4")
    with cw.trace() as trace:
        for _ in range(3):
            k.bump(values, 1, 4, over=4, name='<b>"step"')
    assert "bump" in str(trace.report) or "step" in str(trace.report)
    page = trace.report._repr_html_()
    assert page.startswith("<iframe") and page.count("<") == 2
    for name in "report.html", "report.json":
        trace.report.save(tmp_path / name)
    assert json.loads((tmp_path / "report.json").read_text()) == trace.report.as_dict()
    assert (tmp_path / "report.html").read_text().lower().startswith("<!doctype html")
    trace.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event["name"] == '<b>"step"' and event["ph"] == "X" for event in events) == 3
