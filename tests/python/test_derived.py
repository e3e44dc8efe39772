"""What a kernel's source shows, and the declarations that say the same."""
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import clweave as cw
from conftest import KERNELS

VALUES = np.arange(128, dtype="i4") ** 2


@pytest.fixture
def fresh():
    """Gives a program that has not warned yet."""
    return cw.program(file=KERNELS)


@pytest.fixture(scope="module")
def unread():
    """Gives a runtime that trusts declarations and checks them, and the kernels on it."""
    with cw.Runtime(infer=False, check=True) as runtime:
        yield runtime, runtime.program(file=KERNELS)


def test_bare_arrays_split_and_move_only_what_is_read(k, moved):
    values, out = cw.array(VALUES), cw.empty(64, "i4")
    k.shift(values, out, 32, over=out, split=2)
    assert_array_equal(out, VALUES[32:96])
    assert moved("launches") == [1, 1]
    assert sum(moved("bytes_in")) <= VALUES.nbytes


@pytest.mark.parametrize("make", [np.array, cw.array])
def test_what_a_launch_leaves_of_an_array_is_kept(k, make):
    for key in [np.s_[:], np.s_[::2], np.s_[3:]]:
        out, expected = make(-VALUES), -VALUES
        k.shift(make(VALUES), out[key], 1, over=32, split=2)
        expected[key][:32] = VALUES[1:33]
        assert_array_equal(out, expected)


def test_explain_tells_the_regions_and_launches_nothing(k, moved):
    values, out = cw.array(VALUES, name="values"), np.zeros(64, "i4")
    plan = k.shift.explain(values, out, 32, over=out)
    assert plan.arguments == {"in": cw.ArgumentPlan("{read: values, at: [x+32]}", "", True, False),
                              "out": cw.ArgumentPlan("{write: out, at: [x]}", "", True, True)}
    assert (plan.split_axes, plan.why_whole, plan.why_unread) == ("x", "", "")
    assert str(plan).splitlines()[:2] == ["shift can be split along x",
                                          "  in: {read: values, at: [x+32]}"]
    with cw.graph() as graph:
        assert k.shift.explain(values, out, graph.value("by", 32), over=out) == plan
    graph.run()
    cw.wait()
    assert not out.any() and moved("launches") == [0, 0]


def test_explain_gives_the_line_that_keeps_a_launch_whole(k):
    line = KERNELS.read_text().partition("out[places[X]]")[0].count("\n") + 1
    plan = k.scatter.explain(VALUES % 128, VALUES.copy(), over=128)
    assert plan.split_axes == "" and str(line) in plan.why_whole and plan.why_whole in str(plan)


def test_explain_raises_the_mistakes_of_a_call(k):
    with pytest.raises(cw.ArgumentTypeError, match="takes 3 arguments"):
        k.shift.explain(VALUES, over=1)
    with pytest.raises(cw.ArgumentTypeError, match="no keyword 'locl'"):
        k.shift.explain(VALUES, VALUES, 0, over=1, locl=1)
    with pytest.raises(cw.ArgumentError, match="does not divide"):
        k.shift.explain(VALUES, VALUES.copy(), 0, over=3, local=2)


def test_without_inference_a_bare_array_is_whole(unread):
    runtime, k = unread
    plan = k.reverse.explain(VALUES, VALUES.copy(), over=128)
    assert [each.text for each in plan.arguments.values()] == ["{read: in}", "{update: out}"]
    assert not plan.split_axes and plan.why_unread and plan.why_unread in str(plan)


def test_a_value_that_leaves_the_array_is_refused_by_its_own_call(k):
    values, out = cw.array(VALUES, name="values"), cw.empty(64, "i4")
    k.shift(values, out, 64, over=out)
    with pytest.raises(cw.ArgumentError, match='"values"'):
        k.shift(values, out, 65, over=out)
    assert_array_equal(out, VALUES[64:])


def test_the_values_of_a_graph_move_its_regions(k):
    values, out = cw.array(VALUES, name="values"), cw.empty(64, "i4")
    with cw.graph() as graph:
        k.shift(values, out, graph.value("by", 0), over=out, split=2)
    for by in [0, 64, 7]:
        graph.run(by=by)
        assert_array_equal(out, VALUES[by:by + 64])
        with pytest.raises(cw.ArgumentError, match='"values"'):
            graph.run(by=65)


@pytest.mark.parametrize("make", [np.array, cw.array])
def test_a_narrow_declaration_is_widened_with_a_warning_at_the_call(fresh, make):
    values, out = make(VALUES), make(VALUES)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("default")
        for _ in range(3):
            fresh.reverse(cw.read(values), out, over=out, split=2)
    assert [(each.category, each.filename) for each in heard] == [(cw.DeclarationWarning, __file__)]
    assert "reverse" in str(heard[0].message)
    assert_array_equal(out, VALUES[::-1])


def test_a_graph_warns_in_the_run_whose_value_makes_a_declaration_too_narrow(fresh):
    values, out = cw.array(VALUES), cw.empty(64, "i4")
    with cw.graph() as graph:
        fresh.shift(cw.read(values, "x"), out, graph.value("by", 0), over=out, split=2)
    with pytest.warns(cw.DeclarationWarning):
        graph.run(by=9)
    assert_array_equal(out, VALUES[9:73])


def test_a_warning_that_is_an_error_launches_nothing(fresh):
    out = cw.zeros(128, "i4")
    with warnings.catch_warnings(), pytest.raises(cw.DeclarationWarning):
        warnings.simplefilter("error")
        fresh.reverse(cw.read(cw.array(VALUES)), out, over=out)
    assert not out.get().any()


@pytest.mark.parametrize("make", [np.array, cw.array])
@pytest.mark.parametrize("declare", [cw.read, cw.unused])
def test_an_array_that_is_written_against_its_declaration_gets_the_result(fresh, make, declare):
    with pytest.warns(cw.DeclarationWarning):
        for key in [np.s_[:128], np.s_[::2]]:
            out = make(np.zeros(256, "i4"))[key]
            for by in [1, 2]:
                fresh.reverse(cw.array(VALUES * by), declare(out), over=128)
                assert_array_equal(out, VALUES[::-1] * by)


@pytest.mark.parametrize("make", ["numpy", "clweave"])
def test_the_further_kinds_of_region(unread, make):
    runtime, k = unread
    make = np.array if make == "numpy" else runtime.array
    for at in ["127-x", "-x+127", "-1*x+126:-1*x+128"]:
        out = make(VALUES)
        k.reverse(cw.read(make(VALUES), at), cw.write(out), over=128, split=2)
        assert_array_equal(out, VALUES[::-1])
    for read in [cw.read(make(VALUES), "x:x+3"), cw.read(make(VALUES), "x:x+2", halo=1),
                 cw.read(make(VALUES.reshape(8, 16)), "x+2", flat=True)]:
        out = make(VALUES[:64].reshape(4, 16))
        k.shift(read, cw.write(out, flat=True), 2, over=64, split=2)
        assert_array_equal(np.ravel(out), VALUES[2:66])
    out = make(VALUES)
    k.both_halves(cw.unused(make(VALUES)), cw.write(out, "x", writes=["x+64"]), over=64, split=2)
    assert_array_equal(out, [*range(64), *range(0, -64, -1)])
    with pytest.raises(cw.CheckError):
        k.shift(cw.read(make(VALUES), "x:x+2"), cw.write(out, "x"), 2, over=64)
        runtime.wait()


@pytest.mark.parametrize("declare, at, words", [
    (cw.read, "x:y+1", "same id and scale"), (cw.read, "x:2*x+1", "same id and scale"),
    (cw.read, "x+1:x+1", "end is excluded"), (cw.read, "x:9", "not an entry"),
    (cw.write, "x:x+2", "as an update"), (cw.write, "2*x:2*x+1", "as an update")])
def test_mistakes_in_a_span(declare, at, words):
    with pytest.raises(cw.ArgumentError, match=words):
        declare(VALUES, at)
