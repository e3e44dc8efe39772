"""Arrays as NumPy and image editors save them, read back by NumPy and Pillow."""
import io
import itertools
import os
import struct
import unittest
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from conversions import ConversionTest
from harness import listed

RANDOM = np.random.default_rng(1)


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png_bytes(pixels, interlaced=False, extra=b""):
    """Encodes what Pillow cannot: 16-bit colour, and interlacing."""
    height, width, channels = pixels.shape
    stored = pixels.astype(pixels.dtype.newbyteorder(">"))
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2),
              (1, 0, 2, 1)] if interlaced else [(0, 0, 1, 1)]
    rows = [b"\0" + row.tobytes() for y, x, down, across in passes
            for row in stored[y::down, x::across] if row.size]
    header = struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, [0, 4, 2, 6][channels - 1],
                         0, 0, interlaced)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + extra
            + chunk(b"IDAT", zlib.compress(b"".join(rows))) + chunk(b"IEND", b""))


def npy_bytes(values, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, values, version)
    return stream.getvalue()


class Files(ConversionTest):
    def test_npy_of_every_type_byte_order_axis_order_and_rank(self):
        types = "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()
        shapes = [((7,), 1), ((5, 3), 1), ((5, 3), 3), ((4, 5, 3), 1), ((2, 4, 5, 2), 2),
                  ((0, 3), 1)]
        for i, (code, ends, order, (shape, channels)) in enumerate(
                itertools.product(types, "<>", "CF", shapes)):
            values = RANDOM.uniform(0, 127, shape).astype(code)
            stored = np.array(values, ends + code, order=order)
            self.expect(f"{i}.npy", npy_bytes(stored), values, channels=channels)
        self.convert()

    def test_rarer_npy_and_raw_files(self):
        values = RANDOM.uniform(size=(300, 70))
        for version in (2, 3):
            self.expect(f"{version}.NPY", npy_bytes(values.T, (version, 0)), values.T)
        self.expect("long.npy", npy_bytes(values).replace(b"(300, 70), }", b"(300L, 70L)}"), values)
        self.expect("mask.npy", npy_bytes(values > 0.5), (values > 0.5).astype("u1"))
        self.expect("scalar.npy", npy_bytes(np.array(2.5)), np.array([2.5]))
        self.expect("flat.Bin", values.tobytes(), values.ravel(), type="f64")
        self.expect("grid.raw", values.tobytes(), values, type="f64", size=[70, 300])
        self.expect("pairs.dat", values.tobytes(), values.reshape(-1, 2), type="f64", channels=2,
                    format="raw")
        self.expect("\U0001f600 \\ud83d\\ude00.npy", npy_bytes(values), values)
        self.data["back"] = {"load": "2.NPY", "save": "back.raw"}
        self.convert()
        self.assertEqual(Path("back.raw").read_bytes(), values.T.tobytes())

    def test_convert_reshape_and_offset(self):
        types = "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()
        whole = RANDOM.integers(0, 128, (50, 41))
        for source, target in itertools.product(types, types):
            self.expect(f"{source}.npy", npy_bytes(whole.astype(source)), whole.astype(target),
                        convert=f"{target[0]}{8 * int(target[1])}")
        self.expect("large.npy", npy_bytes(np.array([2**63 - 1])), np.array([2**63 - 1], "u8"),
                    convert="u64")
        values = RANDOM.normal(size=(2, 3, 4, 5))
        self.expect("axes.npy", npy_bytes(values), values.reshape(6, 20).astype("f4"),
                    reshape=[20, 6], convert="f32")
        self.expect("fortran.npy", npy_bytes(values.T), values.T.ravel(), reshape=[120])
        self.expect("ones.npy", npy_bytes(values.reshape(1, 6, 1, 4, 5, 1)),
                    values.reshape(6, 4, 5))
        for i, (code, order) in enumerate(itertools.product(["<c8", ">c16"], "CF")):
            waves = np.array(values[0] * (1 + 2j), code, order=order)
            self.expect(f"complex{i}.npy", npy_bytes(waves), np.stack([waves.real, waves.imag], -1)
                        .astype("f4" if i < 2 else "f8"))
        counts = whole.astype("u2")
        self.expect("scan.dat", bytes(512) + counts.tobytes(), whole.astype("f4"), format="raw",
                    offset=512, type="u16", size=[41, 50], convert="f32")
        self.expect("bare.tif", counts.tobytes(), counts.ravel(), format="raw", type="u16")
        self.data["picture"] = {"load": "scan.dat", "format": "raw", "offset": 512, "type": "u16",
                                "size": [41, 50], "save": "scan.tif"}
        self.convert(says="warning: `format` makes bare.tif raw")
        np.testing.assert_array_equal(Image.open("scan.tif"), counts)

    def test_png_of_every_mode_loads_with_any_channels(self):
        colours = Image.fromarray(RANDOM.integers(0, 256, (9, 13, 4), "u1"))
        few = colours.convert("RGB").quantize(4)
        for name, image, options, stored in [
            ("bits", colours.convert("1"), {}, "L"),
            *[(mode, colours.convert(mode), {}, mode) for mode in ("L", "LA", "RGB", "RGBA")],
            ("palette", few, {"bits": 2}, "RGB"),
            ("clear", few, {"transparency": 1}, "RGBA"),
            ("keyed", few.convert("RGB"), {"transparency": few.convert("RGB").getpixel((0, 0))},
             "RGB"),
        ]:
            stream = io.BytesIO()
            image.save(stream, "PNG", **options)
            image = Image.open(stream).convert("RGBA")
            self.expect(f"{name}.PNG", stream.getvalue(), np.array(image.convert(stored)))
            for channels, mode in enumerate(["L", "LA", "RGB", "RGBA"], 1):
                self.expect(f"{name}.PNG", stream.getvalue(), np.array(image.convert(mode)),
                            channels=channels)
        self.convert()

    def test_deep_interlaced_and_gamma_tagged_png_keeps_its_samples(self):
        gamma = chunk(b"gAMA", struct.pack(">I", 100000)) + chunk(b"iCCP", b"not a profile")
        for code, channels, interlaced in itertools.product(["u1", "u2"], [1, 2, 3, 4], [0, 1]):
            pixels = RANDOM.integers(0, np.iinfo(code).max, (11, 10, channels), code)
            name = f"{code}-{channels}-{interlaced}.png"
            self.expect(name, png_bytes(pixels, interlaced, gamma), pixels.squeeze())
            self.data[name] = {"load": name, "save": f"saved/{name}"}
            Path(f"plain-{name}").write_bytes(png_bytes(pixels))
        grey = RANDOM.integers(0, 65536, (3, 2, 1), "u2")
        self.expect("grey.png", png_bytes(grey), np.dstack([grey] * 3 + [grey | 65535]), channels=4)
        self.convert()
        for name in listed("saved"):
            np.testing.assert_array_equal(Image.open(f"saved/{name}"), Image.open(f"plain-{name}"))

    def test_each_bad_file_is_named_with_its_cause(self):
        npy = npy_bytes(np.zeros(100, "f4"))
        png = png_bytes(RANDOM.integers(0, 256, (30, 30, 3), "u1"))

        def claiming(side):
            return png[:8] + chunk(b"IHDR", struct.pack(">II", side, side) + png[24:29]) + png[33:]
        files = {
            "empty.npy": (b"", "is empty"),
            "torn.npy": (npy[:-1], "cut short"),
            "torn-header.npy": (npy[:40], "cut short"),
            "two.npy": (npy + npy, "more follows"),
            "text.npy": (b"1,2,3\n", "not a .npy"),
            "archive.npy": (b"PK\3\4" + bytes(30), "numpy.savez"),
            "damaged.npy": (npy.replace(b"shape", b"shapo"), "damaged"),
            "huge.npy": (npy.replace(b"100,), }" + b" " * 20, b"9" * 23 + b",), }"), "limit"),
            "fields.npy": (npy_bytes(np.zeros(2, "i4,f4")), "structured"),
            "objects.npy": (npy_bytes(np.array([None])), "dtype '|O'"),
            "axes.npy": (npy_bytes(np.zeros((2, 2, 3, 4))), "`channels`"),
            "torn.png": (png[:-500], "cut short"),
            "flipped.png": (png[:200] + bytes([png[200] ^ 1]) + png[201:], "damaged"),
            "photo.png": (b"\xff\xd8\xff\xe0" + bytes(30), "JPEG"),
            "bomb.png": (claiming(900000), "too small"),
            "wide.png": (claiming(2000000), "limit"),
            "scan.h5": (b"", "an HDF5 file, which is not loaded as data; convert it in Python"),
            "grid.csv": (b"1,2", "numpy.loadtxt"),
            "brain.nii.gz": (b"", "NIfTI"),
            "other.dat": (b"", "`format`"),
        }
        os.mkdir("in")
        os.mkfifo("in/pipe.npy")
        os.symlink("nowhere", "in/link.npy")
        files.update({"pipe.npy": (None, "not a regular file"), "link.npy": (None, "No such file")})
        self.assert_refused(files)

    def test_a_value_that_the_type_cannot_hold_is_not_converted(self):
        for kind, cases in [
            ("u8", [("i2", 256, "256 is out of range"), ("i1", -1, "-1 is out of range"),
                    ("f4", 0.5, "0.5 is not an integer"), ("f4", np.nan, "not an integer")]),
            ("i64", [("u8", 2**63, "out of range"), ("f8", 2.0**63, "out of range")]),
            ("f32", [("f8", 1e39, "out of range")]),
        ]:
            self.assert_refused({f"{i}.npy": (npy_bytes(np.array([0, value], code)), cause)
                                 for i, (code, value, cause) in enumerate(cases)},
                                f"convert: {kind}")

    def test_jobs_and_kernels_as_windows_editors_save_them(self):
        Path("k.cl").write_text("\ufeffkernel void one(global int *a)\n{\n*a = 1;\n}",
                                newline="\r\n")
        job = ("\ufeffclweave: 1\nprograms: [k.cl]\ndata:\n"
               "  a: {type: i32, size: [1], save: é.npy}\n"
               "tasks:\n- kernel: one\n  range: a\n  args: [a]")
        for encoding in ("utf-8", "utf-16-le"):
            Path("job.yaml").write_text(job, encoding, newline="\r\n")
            self.run_job()
            self.assert_saved("é.npy", np.ones(1, "i4"))
            os.remove("é.npy")
        Path("job.yaml").write_text(job[1:], "cp1252")
        self.clweave("run", "job.yaml", status=2, says=["job.yaml:4:", "UTF-8"])

    def test_a_save_follows_a_link_and_keeps_the_permissions(self):
        np.save("real.npy", np.arange(3))
        os.chmod("real.npy", 0o640)
        os.symlink("real.npy", "link.npy")
        self.write_job("""
            data: {a: {load: link.npy, save: link.npy}}
            tasks: [{fill: a, at: [1], value: 7}]
        """, kernels=False)
        self.run_job()
        self.assert_saved("real.npy", np.array([0, 7, 2]))
        self.assertEqual(os.stat("real.npy").st_mode & 0o777, 0o640)

    def test_a_save_creates_what_a_link_leads_to(self):
        os.mkdir("links")
        os.symlink("../store/new/real.npy", "links/next.npy")
        os.symlink("links/next.npy", "a.npy")
        os.symlink(os.path.abspath("scratch/results"), "out")
        os.symlink("loop.npy", "loop.npy")
        self.write_job("""
            params: {b: out/b.npy}
            data: {a: &a {type: i64, size: [1], fill: 7, save: a.npy}, b: {<<: *a, save: $(b)}}
        """, kernels=False)
        self.run_job("--set", "b=store/new/real.npy", status=2, says="the same path")
        self.run_job()
        self.assert_saved("store/new/real.npy", np.array([7]))
        self.assert_saved("scratch/results/b.npy", np.array([7]))
        self.assert_items(self.run_job("--resume"), skipped=1)
        self.run_job("--set", "b=loop.npy", status=1, says="symbolic links")
        self.assertTrue(all(map(os.path.islink, ["a.npy", "links/next.npy", "out", "loop.npy"])))


unittest.main()
