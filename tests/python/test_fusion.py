"""Launches that become one, and the arrays between them."""
import numpy as np
import pytest

import clweave as cw
from conftest import KERNELS

VALUES = np.arange(4096, dtype=np.int32)

# A thread ends a batch at any moment, and only launches of one batch are fused.
ATTEMPTS = 8


def opened(fuse):
    return cw.Runtime("cpu", fuse=fuse)


def stats_of(runtime):
    return runtime.devices()[0].stats()


def added(k, a, b):
    result = a.runtime.empty_like(a)
    k.add(a, b, result, over=a)
    return result


def multiplied_in_a_loop(fuse):
    """Each pass makes an array, and drops the one before."""
    with opened(fuse) as runtime:
        k = runtime.program(file=KERNELS)
        product = values = runtime.array(VALUES)
        with runtime.graph():
            added(k, values, values)  # the first call of a kernel is a slow one
        for _ in range(3):
            product = added(k, product, values)
        np.testing.assert_array_equal(product, 4 * VALUES)
        return stats_of(runtime)


def test_a_loop_fuses_and_the_arrays_that_it_drops_are_never_allocated():
    apart = multiplied_in_a_loop(False)
    assert (apart.launches, apart.fused_launches) == (3, 0)
    assert apart.peak_bytes > 2 * VALUES.nbytes
    attempts = (multiplied_in_a_loop("eager") for _ in range(ATTEMPTS))
    assert (3, 3, 2 * VALUES.nbytes) in ((each.launches, each.fused_launches, each.peak_bytes)
                                         for each in attempts)


@pytest.mark.parametrize("keeps", [False, True])
def test_a_graph_stores_a_temporary_only_if_the_program_has_kept_it(keeps):
    with opened("eager") as runtime:
        k = runtime.program(file=KERNELS)
        values = runtime.array(VALUES)
        with runtime.graph() as graph:
            doubled = added(k, values, values)
            result = added(k, added(k, doubled, values), values)
        kept = doubled if keeps else None
        del doubled
        for factor in (1, 5):
            values[...] = factor * VALUES
            graph.run()
            np.testing.assert_array_equal(result, 4 * factor * VALUES)
        stats = stats_of(runtime)
        assert (stats.fused_launches, stats.peak_bytes) == (6, (2 + keeps) * VALUES.nbytes)
        if keeps:
            np.testing.assert_array_equal(kept, 10 * VALUES)


def test_a_dropped_array_that_a_graph_reads_first_keeps_its_contents(k):
    state, result = cw.array(VALUES), cw.empty_like(VALUES)
    with cw.graph() as graph:
        k.bump(state, 1, VALUES.size, over=state)
        k.add(state, state, result, over=state)
    del state
    expected = VALUES
    for _ in range(3):
        graph.run()
        expected = expected * 3 + 1
        np.testing.assert_array_equal(result, 2 * expected)


def test_another_way_to_fuse_is_a_mistake():
    with pytest.raises(cw.ArgumentError, match="fuse is True, False or \"eager\", not 'always'"):
        opened("always")
