"""Random shapes, types, strides and views, against NumPy."""
import math
import operator

import numpy as np
import pytest

import clweave as cw

TYPES = [np.dtype(each) for each in (
    "?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16",
    [("a", "u1"), ("b", "i2")], np.dtype([("a", "f4"), ("b", "i4", (2,))], align=True))]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def draw_array(random, dtype, shape=None):
    if shape is None:
        shape = tuple(random.integers(random.random() > 0.05, 7, random.integers(6)))
    count = math.prod(shape) * dtype.itemsize
    return random.integers(0, 256, count, np.uint8).view(dtype).reshape(shape)


def draw_entry(random, length):
    kind = random.integers(6)
    if kind == 0 and length:
        return int(random.integers(-length, length))
    ends = [pick(random, [None, int(random.integers(-length - 1, length + 2))]) for _ in "ab"]
    return slice(None) if kind < 3 else slice(*ends, pick(random, [1, 1, 1, 1, 2, -1, -3]))


def draw_change(random, array):
    """Gives a function that makes the same view of an Array and of a NumPy array."""
    kind = random.integers(7)
    if kind == 0:
        order = tuple(int(axis) for axis in random.permutation(array.ndim))
        return lambda a: a.transpose(order)
    if kind in (1, 2) and array.flags.c_contiguous and array.size:
        first = pick(random, [n for n in range(1, 7) if array.size % n == 0])
        shape = pick(random, [(-1,), (first, -1), (-1, 1, first), (first, 1, 1, -1)])
        return lambda a: a.reshape(shape)
    if kind == 3 and array.dtype.names:
        name = pick(random, array.dtype.names)
        return lambda a: a[name]
    if kind == 4 and array.dtype.kind == "c":
        return operator.attrgetter(pick(random, ["real", "imag"]))
    if kind == 3 and array.ndim and array.size and array.strides[-1] == array.itemsize:
        size = array.itemsize
        dtype = pick(random, [each for each in TYPES if array.shape[-1] * size % each.itemsize == 0
                              and (each.itemsize > size or size % each.itemsize == 0)])
        return lambda a: a.view(dtype)
    key = [draw_entry(random, length) for length in array.shape[:random.integers(array.ndim + 1)]]
    if random.random() < 0.2:
        key.insert(random.integers(len(key) + 1), None)
    return lambda a: a[(*key, ...)]


def draw_views(random, ours, theirs):
    for _ in range(random.integers(4)):
        change = draw_change(random, theirs)
        ours, theirs = change(ours), change(theirs)
    return ours, theirs


def as_bytes(array):
    """Moves items as plain bytes, whatever their bits mean."""
    return array.view(f"V{array.itemsize}")


def number_bytes(array):
    packed = np.frombuffer(as_bytes(array).tobytes(), np.uint8)
    numbered = packed + np.arange(packed.size).astype(np.uint8)
    as_bytes(array)[...] = numbered.view(f"V{array.itemsize}").reshape(array.shape)


def assert_same(ours, theirs):
    assert (ours.shape, ours.dtype, ours.size, ours.ndim) == (
        theirs.shape, theirs.dtype, theirs.size, theirs.ndim)
    result = np.asarray(ours)
    assert (result.shape, result.dtype) == (theirs.shape, theirs.dtype)
    assert result.tobytes() == theirs.tobytes()


def launch_number_bytes(k, array):
    k.number_bytes(array, array.nbytes, over=array.nbytes, local=8, round_up=True)


@pytest.mark.parametrize("seed", range(300))
def test_views_of_an_array_share_its_elements_as_in_numpy(k, seed):
    random = np.random.default_rng(seed)
    expected = draw_array(random, pick(random, TYPES))
    array = cw.array(expected)
    for _ in range(6):
        view, model = draw_views(random, array, expected)
        action = random.integers(7)
        shape = model.shape[random.integers(model.ndim + 1):] if random.integers(2) else model.shape
        value = draw_array(random, model.dtype, shape)
        if action == 0:
            assert_same(view, model)
        elif action == 1:
            assert_same(view.copy(), model)
        elif action == 2:
            launch_number_bytes(k, view)
            number_bytes(model)
        elif action == 3:
            cw.host(number_bytes, view)
            number_bytes(model)
        elif action == 4 and model.ndim:
            view[...] = view[::-1]
            as_bytes(model)[...] = as_bytes(model)[::-1].copy()
        else:
            view[...] = cw.array(value) if action == 5 else value
            as_bytes(model)[...] = as_bytes(value)
    assert_same(array, expected)


@pytest.mark.parametrize("seed", range(150))
def test_a_numpy_argument_of_any_strides_is_changed_in_place(k, seed):
    random = np.random.default_rng(seed)
    given = draw_array(random, pick(random, TYPES)).copy(order=pick(random, "CF"))
    expected = given.copy(order="K")
    view, model = draw_views(random, given, expected)
    assert_same(cw.array(view), model)
    launch_number_bytes(k, view)
    number_bytes(model)
    assert given.tobytes() == expected.tobytes()


@pytest.mark.parametrize("seed", range(100))
def test_a_declared_view_gives_the_same_result_in_any_number_of_parts(k, seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(1, 7, random.integers(1, 6)))
    expected = draw_array(random, np.dtype("i4"), shape)
    array = cw.array(expected)
    for _ in range(4):
        view, model = draw_views(random, array, expected)
        if model.dtype == np.int32 and model.size:
            parts = int(random.integers(1, 4))
            k.bump(cw.update(view), 5, model.size, over=model.size, split=parts)
            model[...] = (model.astype(np.int64) * 3 + 5).astype(np.int32)
    assert_same(array, expected)
