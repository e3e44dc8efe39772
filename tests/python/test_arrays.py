"""Making, reading and writing arrays, and the protocols that they speak."""
import array as standard_array
import copy
import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import clweave as cw
from conftest import KERNELS


def test_arrays_are_made_as_numpy_makes_them():
    model = np.ones((2, 3), np.uint16)
    for ours, theirs in [
        (cw.zeros(3), np.zeros(3)),
        (cw.zeros((2, 0, 3), "i1"), np.zeros((2, 0, 3), "i1")),
        (cw.zeros((), bool), np.zeros((), bool)),
        (cw.full((2, 2), 7), np.full((2, 2), 7)),
        (cw.full([3], 1 - 2j, np.complex64), np.full(3, 1 - 2j, np.complex64)),
        (cw.full((4, 2, 3), [1, 2, 3], "u1"), np.full((4, 2, 3), [1, 2, 3], "u1")),
        (cw.full(2, 2**64 - 1, "u8"), np.full(2, 2**64 - 1, "u8")),
        (cw.zeros_like(model), np.zeros_like(model)),
        (cw.zeros_like(cw.empty_like(model), "f4"), np.zeros_like(model, "f4")),
        (cw.array([[1.5, 2]]), np.array([[1.5, 2]])),
        (cw.array(range(3), "f4"), np.arange(3, dtype="f4")),
        (cw.array(np.arange(3, dtype=">i4")), np.arange(3, dtype="i4")),
        (cw.array(cw.array(model)), model),
    ]:
        assert_array_equal(np.asarray(ours), theirs, strict=True)


def test_an_array_is_a_copy_and_so_is_what_numpy_gets():
    source = np.arange(4)
    array = cw.array(source)
    source[0] = 9
    np.asarray(array)[1] = 9
    assert list(array) == [0, 1, 2, 3]


@pytest.mark.parametrize("order", "CF")
def test_an_array_is_read_into_one_that_exists(order):
    out = np.zeros((3, 2), "i8", order=order)
    assert cw.array(np.arange(6).reshape(2, 3)).T.get(out) is out
    assert out.tolist() == [[0, 3], [1, 4], [2, 5]]


def test_single_items_come_as_numbers():
    array = cw.array(np.arange(6, dtype="f4").reshape(2, 3))
    array[1, 2] = 0.5
    assert array[-1, -1] == 0.5 and type(array[0, 0]) is np.float32
    assert (float(array[1:, 2:]), int(array[1, :1]), bool(array[:1, 0])) == (0.5, 3, False)
    assert array[1:, 2] == 0.5 and not array[1:, 2] != 0.5 and 4 in array
    assert f"{array[1, 2, ...]:.2f}" == "0.50"
    assert [row.shape for row in array] == [(3,), (3,)]
    assert repr(array.T) == "<clweave.Array (3, 2) of float32>"


def test_any_buffer_or_dlpack_exporter_is_an_array(k):
    class OnlyDLPack:
        def __dlpack__(self, **options):
            return np.arange(3, dtype="i4").__dlpack__(**options)

        def __dlpack_device__(self):
            return 1, 0

    values = standard_array.array("i", [1, 2, 3])
    k.bump(values, 1, 3, over=3)
    assert values.tolist() == [4, 7, 10]
    total = cw.empty(3, "i4")
    k.add(memoryview(values), OnlyDLPack(), total, over=3)
    assert list(total) == [4, 8, 12]
    assert_array_equal(cw.array(b"ab"), np.array([97, 98], "u1"), strict=True)


def test_an_array_exports_a_buffer_and_dlpack():
    expected = np.arange(6, dtype="i2").reshape(2, 3)
    array = cw.array(expected)
    assert memoryview(array).tolist() == expected.tolist()
    assert bytes(array.T) == expected.T.tobytes()
    assert_array_equal(np.from_dlpack(array), expected, strict=True)
    with pytest.raises((BufferError, TypeError)):
        io.BytesIO(bytes(12)).readinto(array)
    for clone in pickle.loads(pickle.dumps(array)), copy.copy(array), copy.deepcopy(array):
        clone[0] = -1
        assert_array_equal(clone, [[-1, -1, -1], [3, 4, 5]])
    assert_array_equal(array, expected)


def test_a_memmap_is_changed_on_disk_and_may_be_larger_than_a_device(tmp_path):
    path = tmp_path / "values"
    np.arange(1 << 20, dtype="i4").tofile(path)
    with cw.Runtime(memory_limit="1M") as runtime:
        k = runtime.program(file=KERNELS)
        values = np.memmap(path, "i4", "r+")
        k.bump(values, 1, values.size, over=values)
        values.flush()
        with pytest.raises(cw.OutOfMemoryError, match="does not fit on any device"):
            k.scatter(np.zeros(1, "i4"), runtime.array(np.memmap(path, "i4", "r")), over=1)
    assert_array_equal(np.fromfile(path, "i4"), np.arange(1 << 20) * 3 + 1)


@pytest.mark.parametrize("statement, kind, words", [
    ("a[...] = np.zeros((2, 3))", TypeError, "float64 cannot be written to one of int32"),
    ("a[...] = cw.zeros((2, 3), 'u4')", TypeError, "uint32 cannot be written"),
    ("a[0] = 1.5", TypeError, "without loss"),
    ("a[0] = 2**31", ValueError, "outside the range of int32"),
    ("a[0] = [1, 2]", ValueError, "cannot be broadcast"),
    ("a[2]", IndexError, "outside axis 0"),
    ("a[0, 0, 0]", IndexError, "too many"),
    ("a[[0, 1]]", IndexError, "np.asarray"),
    ("a[::0]", IndexError, "step"),
    ("cw.read(a, halo=1.5)", ValueError, "not a width"),
    ("a[True]", IndexError, "not bool"),
    ("a['mass']", IndexError, "no field"),
    ("a.reshape(4, -1)", ValueError, "cannot have the shape"),
    ("a.T.reshape(6)", ValueError, "copy"),
    ("a.view('f8')", ValueError, "multiple of 8 bytes"),
    ("a.transpose(0, 0)", ValueError, "not an order"),
    ("a.get(np.zeros((2, 3)))", TypeError, "of int32"),
    ("a.get(np.zeros(6, 'i4'))", ValueError, "shape"),
    ("bool(a)", ValueError, "not one item"),
    ("cw.zeros(-1)", ValueError, "no array"),
    ("cw.zeros((2**40, 2**40))", ValueError, "no array"),
    ("cw.zeros(1.5)", ValueError, "not a shape"),
    ("cw.array(['a'])", TypeError, "no OpenCL type"),
    ("cw.array([None])", TypeError, "no OpenCL type"),
    ("cw.array(np.ma.array([1], mask=[1]))", TypeError, "mask"),
    ("cw.full(1, 1e300, 'f4')", ValueError, "outside the range"),
    ("cw.Array()", TypeError, "clweave.array"),
])
def test_a_mistake_raises_and_changes_nothing(statement, kind, words):
    a = cw.array(np.arange(6, dtype="i4").reshape(2, 3))
    with pytest.raises(kind, match=words) as caught:
        exec(statement)
    assert isinstance(caught.value, cw.Error)
    assert_array_equal(a, [[0, 1, 2], [3, 4, 5]])
