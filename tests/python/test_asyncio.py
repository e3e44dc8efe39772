"""Waiting on an event loop."""
import asyncio
import os
import selectors
import threading

import numpy as np
import pytest

import clweave as cw


def test_many_waits_share_one_pipe_and_get_their_own_results(k):
    async def request(number):
        values = cw.full(4, number, "i4")
        k.bump(values, 1, 4, over=4)
        await values.ready()
        return values[0]

    async def serve():
        before = len(os.listdir("/proc/self/fd"))
        results = await asyncio.gather(*map(request, range(200)))
        assert len(os.listdir("/proc/self/fd")) == before
        return results

    assert asyncio.run(serve()) == [3 * number + 1 for number in range(200)]


def test_the_loop_goes_on_and_sleeps_until_the_work_ends():
    timeouts, gate = [], threading.Event()

    class Selector(selectors.DefaultSelector):
        def select(self, timeout=None):
            timeouts.append(timeout)
            if timeout is None:
                gate.set()
            return super().select(timeout)

    values = cw.zeros(1)
    cw.host(lambda array: array.fill(gate.wait(60)), values)
    loop = asyncio.SelectorEventLoop(Selector())
    loop.run_until_complete(cw.done())
    loop.close()
    assert set(timeouts) == {0, None}
    assert values[0] == 1


def test_a_wait_can_be_given_up_and_raises_a_failure():
    values, gate = cw.zeros(1), threading.Event()
    cw.host(lambda _: (gate.wait(), 1 / 0), values)

    async def wait_twice():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(values.ready(), 0.01)
        gate.set()
        with pytest.raises(ZeroDivisionError):
            await values.ready()

    asyncio.run(wait_twice())


def test_loops_in_several_threads_are_all_woken(k):
    values, gate, results = cw.zeros(4, "i4"), threading.Event(), []
    cw.host(lambda _: gate.wait(), values)
    k.bump(values, 1, 4, over=4)

    def wait():
        asyncio.run(values.ready())
        results.append(np.asarray(values)[0])

    threads = [threading.Thread(target=wait) for _ in range(3)]
    for thread in threads:
        thread.start()
    threading.Timer(0.05, gate.set).start()
    for thread in threads:
        thread.join()
    assert results == [1, 1, 1]
