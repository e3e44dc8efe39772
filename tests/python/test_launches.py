"""The arguments and keywords of a launch."""
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import clweave as cw
from conftest import KERNELS

PARTICLE = np.dtype([("tag", "u1"), ("mass", "f4"), ("counts", "i4", (2,))], align=True)


def numbered(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


@pytest.mark.parametrize("shape", [(5,), (4, 5), (3, 4, 5), (3, 5, 4), (2, 3, 4, 5), (2, 3, 4, 2)])
@pytest.mark.parametrize("make", [np.zeros, cw.zeros])
def test_the_last_axis_is_x(k, make, shape):
    depth, height, width = (int(np.prod(shape[:-2])), *(1, *shape)[-2:])
    z, y, x = np.indices((depth, height, width))
    for how in "bare", "declared", "counts":
        out = make(shape, np.int32)
        k.ids(cw.write(out) if how == "declared" else out, width, height,
              over=(width, height, depth) if how == "counts" else out,
              split=2 if how == "declared" else "auto")
        assert_array_equal(out, (x + 100 * y + 10000 * z).reshape(shape))


@pytest.mark.parametrize("vector", [(1, 2, 0.5), np.array([1, 2, 0.5])])
def test_numbers_take_the_type_that_the_kernel_declares(k, vector):
    out = cw.empty(13)
    given = [-128, 255, np.int64(-32768), True, -2**31, 2**32 - 1, -2**63, 2**64 - 1,
             np.float64(0.1), 3]
    k.numbers(out, *given, vector, over=1)
    assert list(out) == [*map(float, given[:8]), float(np.float32(0.1)), 3, 1, 2, 0.5]


def test_structs_and_complex_numbers(k):
    particles = np.array([(1, 2.0, (3, 4)), (5, 6.0, (7, 8))], PARTICLE)
    on_devices = cw.array(particles)
    for given in particles, on_devices:
        k.grow(given, np.array((1, 0.5, (10, 0)), PARTICLE)[()], over=2)
        assert_array_equal(given["mass"], [1, 3])
        assert_array_equal(given["counts"], [[3, 14], [7, 18]])
    z = cw.array(np.array([1 + 2j, 3j], np.complex64))
    k.rotate_by(z, 1j, over=z)
    assert list(z) == [-2 + 1j, -3]


@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
@pytest.mark.parametrize("make", [np.array, cw.array])
def test_arrays_and_their_views_are_images(k, make, channels):
    pixels = numbered(6, 8, *channels).astype(np.uint8)
    for key in np.s_[:, :], np.s_[1:4, 2:7], np.s_[::2, ::-1]:
        source, target, expected = make(pixels), make(pixels), pixels.copy()
        height, width = pixels[key].shape[:2]
        k.shift_image(source[key], cw.write(target[key]), cw.sampler(edge="clamp"),
                      over=(width, height))
        expected[key][:, :-1] = pixels[key][:, 1:]
        assert_array_equal(target, expected)


@pytest.mark.parametrize("shape", [(2, 3, 5), (2, 5, 3), (2, 3, 5, 4)])
def test_a_volume_of_integers_is_an_image(k, shape):
    voxels = numbered(*shape).astype(np.uint16)
    out = cw.empty(shape[:3], np.uint32)
    k.read_volume(cw.read(cw.array(voxels), as_integer=True), out, over=out)
    assert_array_equal(out, voxels.reshape(*shape[:3], -1)[..., 0])


def test_a_declared_stencil_is_split_and_exchanges_only_its_halos(k, moved):
    expected = numbered(64, 32)
    u, v = cw.array(expected), cw.empty_like(expected)
    for _ in range(10):
        k.ring(cw.read(u, halo=(1, 0), wrap=True), cw.write(v), 32, 64, over=u, split=2)
        u, v = v, u
        expected = np.roll(expected, -1, 0) * 2 + np.roll(expected, 1, 0)
    cw.wait()
    assert moved("launches") == [10, 10]
    assert moved("bytes_in") == [(32 + 2 * 10) * 32 * 4] * 2
    assert_array_equal(u, expected)


def test_regions_are_in_numpys_order_and_pass_a_check():
    with cw.Runtime(check=True) as runtime:
        k = runtime.program(file=KERNELS)
        m, out = runtime.array(numbered(4, 6)), runtime.empty((6, 4), "i4")
        k.transpose(cw.read(m, at="x, y"), cw.write(out), 4, 6, over=out, split=2)
        assert_array_equal(out, numbered(4, 6).T)

        k.add_top_row(cw.update(m, at="y+1, x", reads=["0, x"]), 6, over=m[1:], split=2)
        assert_array_equal(m[1:], numbered(4, 6)[1:] + numbered(6))

        sums = runtime.empty(6, "i4")
        for rows in cw.read(out), cw.read(out.reshape(-1), at="4*x"), cw.read(m.T, at=("x", "all")):
            k.sum_rows(rows, cw.write(sums), 4, over=6, split=3)
            assert_array_equal(sums, np.asarray(rows._array).reshape(6, 4).sum(axis=1))

        k.sum_groups(cw.read(numbered(24)), cw.write(sums, at="group.x"), cw.local(4), over=24,
                     local=4, split=2)
        assert_array_equal(sums, numbered(6, 4).sum(axis=1))

        with pytest.raises(cw.CheckError, match="ring"):
            k.ring(cw.read(out), cw.write(m.reshape(6, 4)), 4, 6, over=out)


def test_a_reduction_is_split(k, moved):
    bins = cw.full((2, 8), 1, "i4")
    k.histogram(cw.read(numbered(80)), cw.reduce(bins[1], "sum"), over=80, split=2)
    assert_array_equal(bins, [[1] * 8, [11] * 8])
    assert moved("launches") == [1, 1]


@pytest.mark.parametrize("make", [np.array, cw.array])
def test_an_offset_moves_the_ids_and_the_regions(k, make):
    out = make(np.full((4, 5), -1, "i4"))
    k.ids(cw.write(out), 5, 4, over=(3, 2), offset=(1, 2), split=2)
    assert_array_equal(out, [[-1] * 5] * 2 + [[-1, 201, 202, 203, -1], [-1, 301, 302, 303, -1]])


def test_none_is_a_null_pointer(k):
    values = numbered(4)
    k.add_if_given(values, None, over=2)
    k.add_if_given(values[::-1], None, over=1)
    k.add_if_given(values, values.copy(), over=4)
    assert list(values) == [-2, 0, 4, 4]


def test_a_launch_can_be_kept_to_a_device(k, moved):
    values = cw.zeros(4, "i4")
    for device in 1, cw.devices()[1], [1]:
        k.bump(values, 1, 4, over=4, device=device, name="kept")
    assert list(values) == [13] * 4
    assert moved("launches") == [0, 3]


def test_numpy_arguments_may_share_memory(k):
    a = numbered(8)
    k.add(a, a, a, over=8)
    assert_array_equal(a, numbered(8) * 2)
    k.add(a[:-1], a[1:], a[1:], over=7)
    assert_array_equal(a, [0, 2, 6, 10, 14, 18, 22, 26])
    k.copy_without_const(a[0::2], a[1::2], over=4)
    assert_array_equal(a, [0, 0, 6, 6, 14, 14, 22, 22])
    for shared in a, cw.array(a)[::-1]:
        with pytest.raises(cw.ArgumentError, match="overlaps"):
            k.copy_without_const(shared[:-1], shared[1:], over=7)


def test_a_read_only_array_is_an_error_only_if_it_is_written(k):
    fixed, out = np.broadcast_to(np.int32(7), 4), np.zeros(4, "i4")
    k.add(fixed, np.frombuffer(bytes(fixed.tobytes()), "i4"), out, over=4)
    assert_array_equal(out, [14] * 4)
    k.copy_without_const(fixed, out, over=4)
    assert_array_equal(out, [7] * 4)
    for written in fixed, cw.update(fixed):
        with pytest.raises(cw.ArgumentError, match="read-only"):
            k.bump(written, 1, 4, over=4)
    assert_array_equal(fixed, [7] * 4)


def test_a_program_has_its_kernels_and_options(tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE (N + 1)\n")
    (tmp_path / "ä.cl").write_text('#include "value.h"\n'
                                   "kernel void set(global int *v) { *v = VALUE; }\n"
                                   "kernel void nothing(int unused) {}")
    program = cw.program(file=tmp_path / "ä.cl", options=["-DN=4"])
    out = np.zeros(1, "i4")
    program["set"](out, over=1)
    assert out[0] == 5 and sorted(program) == ["nothing", "set"]
    with pytest.raises(AttributeError, match="no kernel 'get'; it has"):
        program.get


@pytest.mark.parametrize("statement, kind, words", [
    ("k.bump(a, 1, over=4)", TypeError, r"bump\(int\* values, int step, int count\)> takes 3"),
    ("k.bump(a, 1, 4)", TypeError, "needs over="),
    ("k.bump(a, 1, count=4, over=4)", TypeError, "no keyword 'count'"),
    ("k.bump(a, 1, 4, over=-1)", ValueError, "not a range"),
    ("k.bump(a, 1, 4, over=2.0)", ValueError, "not a range"),
    ("k.bump(a, 1, 4, over=(1, 1, 1, 1))", ValueError, "not a range"),
    ("k.bump(a, 1, 4, over=2**70)", ValueError, "too large"),
    ("k.bump(a, 1, 4, over=4, local=3)", ValueError, "does not divide"),
    ("k.scatter(a.copy(), a, over=4, local=1, split=2)", ValueError, "cannot be split"),
    ("k.bump(a, 1, 4, over=4, split='yes')", ValueError, "split="),
    ("k.bump(a, 1, 4, over=4, device=7)", ValueError, "none of the runtime's"),
    ("k.bump(a, 1.0, 4, over=4)", TypeError, r"argument 2 \(step\).*float"),
    ("k.bump(a, 2**31, 4, over=4)", ValueError, "outside the range of int32"),
    ("k.bump(a, '1', 4, over=4)", TypeError, "str"),
    ("k.bump(a, a, 4, over=4)", TypeError, "item"),
    ("k.bump([1, 2], 1, 2, over=2)", TypeError, "an array is needed"),
    ("k.bump(cw.local(4), 1, 2, over=2)", TypeError, "an array is needed"),
    ("k.bump(a, None, 2, over=2)", TypeError, "NoneType"),
    ("k.bump(a, 1, 2, over=2, offset=-1)", ValueError, "offset=-1"),
    ("k.bump(a, 1, 2, over=2, offset=(1, 1))", ValueError, "2 dimensions"),
    ("k.bump(np.arange(4), 1, 4, over=4)", TypeError, r"holds int64.*astype\(np.int32\)"),
    ("k.bump(a.view('u4'), 1, 4, over=4)", TypeError, "holds uint32"),
    ("k.bump(a.view('u1'), 1, 4, over=4)", TypeError, "holds uint8"),
    ("k.bump(cw.update(a.view('f4')), 1, 4, over=4)", TypeError, "holds float32"),
    ("k.bump(np.zeros(4, '>i4'), 1, 4, over=4)", TypeError, "byte order"),
    ("k.bump(cw.update(a, at='w'), 1, 4, over=4)", ValueError, "not an entry"),
    ("k.bump(cw.update(a, at='y, x'), 1, 4, over=4)", ValueError, "too many entries"),
    ("k.bump(cw.update(cw.zeros((3, 3), 'i4')), 1, 4, over=4)", ValueError, "does not match"),
    ("k.add(cw.write(a), a, a, over=4)", ValueError, "can only read"),
    ("k.sum_groups(a, a, 4, over=4)", TypeError, "clweave.local"),
    ("k.sum_groups(a, a, cw.local(2**30), over=4)", ValueError, "local memory"),
    ("k.lengths(np.zeros((4, 3), 'f4'), np.zeros(4, 'f4'), over=4)", TypeError, "strides by four"),
    ("k.grow(np.zeros(1, 'u1,f4,2i4'), 0, over=1)", TypeError, "align=True"),
    ("k.rotate_by(a.view('f4'), (1, 2, 3), over=1)", TypeError, "2 numbers"),
    ("k.shift_image(a, a, cw.sampler(), over=1)", ValueError, "takes 2 axes"),
    ("cw.program('kernel void f() { nonsense; }')", cw.BuildError, "nonsense"),
    ("cw.program('heat.cl')", ValueError, "file="),
    ("cw.program(file='missing.cl')", OSError, "missing.cl"),
    ("cw.Runtime(memory_limit='lots')", ValueError, "512M"),
    ("cw.Runtime('99')", cw.DeviceError, "no device 99"),
])
def test_a_mistake_is_raised_by_its_call_and_spares_other_launches(k, statement, kind, words):
    a = cw.zeros(4, "i4")
    k.bump(a, 1, 4, over=4)
    with pytest.raises(kind, match=words) as caught:
        exec(statement)
    assert isinstance(caught.value, cw.Error)
    k.bump(a, 1, 4, over=4)
    assert list(a) == [4] * 4


def test_arrays_stay_with_their_runtime(k):
    with cw.Runtime() as other:
        foreign = other.zeros(4, "i4")
        for given in foreign, foreign[1:], cw.update(foreign):
            with pytest.raises(cw.ArgumentError, match="another runtime"):
                k.bump(given, 1, 3, over=3)
        with pytest.raises(cw.ArgumentError, match="two runtimes"):
            cw.zeros(4, "i4")[...] = foreign
