"""TIFF and JPEG files, against tifffile and Pillow."""
import io
import itertools
import struct
import unittest
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from conversions import ConversionTest

RANDOM = np.random.default_rng(2)
TYPES = "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()


def values(shape, code="u2"):
    return RANDOM.integers(0, 256, (*shape, np.dtype(code).itemsize), "u1").view(code)[..., 0]


def tiff(*arrays, file=None, **options):
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream, **(file or {})) as writer:
        for each in arrays:
            writer.write(each, **{"photometric": "minisblack", **options})
    return stream.getvalue()


def picture(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def decoded(contents, mode=None):
    image = Image.open(io.BytesIO(contents))
    return np.array(image.convert(mode) if mode else image)


def with_tag(contents, name, value):
    """Changes one number in the first page."""
    with tifffile.TiffFile(io.BytesIO(contents)) as file:
        tag = file.pages[0].tags[name]
    packed = struct.pack("<H" if tag.dtype == 3 else "<I", value)
    return contents[:tag.valueoffset] + packed + contents[tag.valueoffset + len(packed):]


def ome(pixels, inside=""):
    return ('<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">'
            f"<Image><Pixels {pixels}>{inside}</Pixels></Image></OME>")


def smooth():
    y, x = np.indices((40, 56))
    return np.dstack([4 * x, 6 * y, 2 * (x + y)]).astype("u1")


class Pictures(ConversionTest):
    def test_tiff_of_every_type_and_layout(self):
        layouts = [{"rowsperstrip": 4}, {"tile": (16, 32)}, {"compression": "zlib"},
                   {"tile": (16, 16), "compression": "lzma"}]
        for i, (code, ends, layout) in enumerate(itertools.product(TYPES, "<>", layouts)):
            file = {"byteorder": ends, "bigtiff": i % 3 == 0}
            stack = values((3, 19, 37), code)
            self.expect(f"{i}.tif", tiff(stack, file=file, **layout), stack)
            colours = values((2, 19, 37, 3 + i % 2), code)
            self.expect(f"{i}-rgb.TIFF", tiff(colours, file=file, photometric="rgb", **layout),
                        colours)
            self.expect(f"{i}-planar.tif", tiff(np.moveaxis(colours[0], -1, 0), file=file,
                                                photometric="rgb", planarconfig="separate",
                                                **layout), colours[0])
        for ends, code in itertools.product("<>", ["c8", "c16"]):
            waves = (RANDOM.normal(size=(5, 7)) * (1 + 2j)).astype(code)
            self.expect(f"{code}{ends}.tif", tiff(waves, file={"byteorder": ends}),
                        np.dstack([waves.real, waves.imag]))
        self.convert()

    def test_tiff_as_pillow_compresses_it_and_of_few_bits(self):
        deep = values((30, 41))
        for scheme in ["tiff_lzw", "packbits", "tiff_adobe_deflate"]:
            self.expect(f"{scheme}.tif", picture(Image.fromarray(deep), "TIFF", compression=scheme),
                        deep)
        self.expect("predicted.tif", tiff(deep, compression="zlib", predictor=True), deep)
        photo = picture(Image.fromarray(smooth()).convert("YCbCr"), "TIFF", compression="jpeg")
        self.expect("photo.tif", photo, decoded(photo, "RGB"))
        mask = deep > 30000
        self.expect("mask.tif", tiff(mask), mask.astype("u1"))
        self.expect("fax.tif", picture(Image.fromarray(mask), "TIFF", compression="group4"),
                    mask.astype("u1"))
        twelve = values((5, 6)) >> 4
        rows = np.packbits(twelve[..., None] >> np.arange(11, -1, -1) & 1).reshape(5, 9)
        self.expect("twelve.tif", with_tag(with_tag(tiff(rows, metadata=None), "ImageWidth", 6),
                                           "BitsPerSample", 12), twelve)
        self.convert()

    def test_palettes_and_channels(self):
        colours = Image.fromarray(values((9, 13, 4), "u1"))
        few = colours.convert("RGB").quantize(7)
        for kind in ("TIFF", "PNG"):
            contents = picture(few, kind)
            self.expect(f"few.{kind}", contents, np.array(few.convert("RGB")))
            self.expect(f"few.{kind}", contents, np.array(few), palette="index")
        modes = ["L", "LA", "RGB", "RGBA"]
        for stored, (channels, mode) in itertools.product(modes, enumerate(modes, 1)):
            contents = picture(colours.convert(stored), "TIFF")
            self.expect(f"{stored}.tif", contents, decoded(contents, mode), channels=channels)
        self.convert()

    def test_stacks_of_imagej_and_ome(self):
        stack = values((5, 6, 7))
        both = values((3, 2, 6, 7))
        for ends, truncate in itertools.product("<>", [False, True]):
            options = {"file": {"imagej": True, "byteorder": ends}, "truncate": truncate}
            self.expect(f"z{ends}{truncate}.tif", tiff(stack, metadata={"axes": "ZYX"}, **options),
                        stack)
            contents = tiff(both, metadata={"axes": "ZCYX"}, **options)
            self.expect(f"zc{ends}{truncate}.tif", contents, np.moveaxis(both, 1, -1), channels=2)
            self.expect(f"zc{ends}{truncate}.tif", contents, both.reshape(6, 6, 7),
                        reshape=[7, 6, 6])
        self.expect("truncated.tif", tiff(stack, truncate=True), stack)
        self.expect("t.ome.tif", tiff(stack, file={"ome": True}, metadata={"axes": "TYX"}), stack)
        self.expect("cz.ome.tif", tiff(both, file={"ome": True}, metadata={"axes": "CZYX"}),
                    np.moveaxis(both, 0, -1), channels=3)
        backwards = ome('DimensionOrder="XYZCT" SizeZ="5" SizeC="1" SizeT="1"', "".join(
            f'<TiffData IFD="{page}" FirstZ="{4 - page}"/>' for page in range(5)))
        self.expect("backwards.tif", tiff(stack, description=backwards, metadata=None), stack[::-1])

        stream = io.BytesIO()
        with tifffile.TiffWriter(stream) as writer:
            for page in stack:
                writer.write(page, metadata=None)
                writer.write(page[::2, ::2], subfiletype=1, metadata=None)
        self.expect("previews.tif", stream.getvalue(), stack)
        self.convert()

    def test_saved_tiffs_open_in_tifffile_and_pillow(self):
        arrays = {}
        for i, (code, (shape, channels)) in enumerate(itertools.product(
                TYPES, [((9, 11), 1), ((3, 9, 11), 1), ((9, 11, 2), 2), ((2, 9, 11, 3), 3),
                        ((9, 11, 4), 4), ((600, 1000), 1)])):
            arrays[f"{i}.tif"] = values(shape, code)
            np.save(f"{i}.npy", arrays[f"{i}.tif"])
            self.data[str(i)] = {"load": f"{i}.npy", "channels": channels, "save": f"{i}.tif",
                                 "compression": "deflate" if i % 5 % 2 else "none"}
        deep = values((2, 30, 41))
        np.save("deep.npy", deep)
        self.data["lzw"] = {"load": "deep.npy", "save": "lzw.tiff", "compression": "lzw"}
        self.convert()
        for name, expected in arrays.items():
            np.testing.assert_array_equal(tifffile.imread(name), expected, name, strict=True)
        with Image.open("lzw.tiff") as image:
            image.seek(1)
            self.assertEqual(image.info["compression"], "tiff_lzw")
            np.testing.assert_array_equal(image, deep[1])

    def test_jpeg_loads_and_saves_as_in_pillow(self):
        photo = Image.fromarray(smooth())
        for name, mode, options in [("plain.jpg", "RGB", {}), ("grey.JPEG", "L", {}),
                                    ("fine.jpg", "RGB", {"progressive": True, "subsampling": 0})]:
            contents = picture(photo.convert(mode), "JPEG", **options)
            self.expect(name, contents, decoded(contents))
            self.expect(name, contents, decoded(contents, "RGBA"), channels=4)
            self.expect(name, contents, decoded(contents, "L"), channels=1)
        photo.save("photo.png")
        self.data["usual"] = {"load": "photo.png", "save": "usual.jpg"}
        self.data["rough"] = {"load": "photo.png", "channels": 1, "save": "rough.jpg",
                              "quality": 20}
        self.convert()
        np.testing.assert_array_equal(decoded(Path("usual.jpg").read_bytes()),
                                      decoded(picture(photo, "JPEG", quality=90)))
        np.testing.assert_array_equal(decoded(Path("rough.jpg").read_bytes()),
                                      decoded(picture(photo.convert("L"), "JPEG", quality=20)))

    def test_a_picture_loads_whole_or_is_refused_with_the_cause(self):
        stack = values((4, 20, 30))
        pages = tiff(*stack, metadata=None)
        packed = tiff(stack[0], compression="zlib", metadata=None)
        hyper = {"file": {"imagej": True}, "metadata": {"axes": "ZCYX"}}
        sizes = 'DimensionOrder="XYZCT" SizeZ="8" SizeC="1" SizeT="1"'
        parts = "".join(f'<TiffData><UUID FileName="{name}.tif"/></TiffData>' for name in "ab")
        jpeg = picture(Image.fromarray(values((64, 64, 3), "u1")), "JPEG")
        frame = jpeg.index(b"\xff\xc0") + 5
        self.assert_refused({
            **{f"torn-{length}.tif": (pages[:length], "cut short")
               for length in range(6, len(pages) - 1, 211)},
            "flipped.tif": (packed[:-500] + bytes(100) + packed[-400:], "damaged"),
            "mixed.tif": (tiff(stack[0], stack[1, :10]), "page 2 is u16 [30, 10]"),
            "hyper.tif": (tiff(stack.reshape(2, 2, 20, 30), **hyper),
                          "`channels: 2`, or `reshape: [30, 20, 4]`"),
            "one-page.tif": (tiff(stack[:, None], truncate=True, **hyper)[:-1], "says 4 planes"),
            "fewer.tif": (tiff(stack, description=ome(sizes), metadata=None), "says 8 planes"),
            "part.tif": (tiff(stack, description=ome(sizes, parts), metadata=None),
                         "several files"),
            "series.tif": (tiff(stack, stack, file={"ome": True}, metadata={"axes": "ZYX"}),
                           "images 2"),
            "volume.tif": (tiff(stack, tile=(4, 16, 16), volumetric=True), "volume"),
            "bands.tif": (tiff(values((4, 5, 6)), planarconfig="contig"), "6 samples"),
            "scheme.tif": (with_tag(packed, "Compression", 34712), "compression"),
            "bomb.tif": (with_tag(packed, "ImageWidth", 2**31), "too small"),
            "tiles.tif": (with_tag(tiff(stack[0], tile=(32, 32), compression="zlib"), "TileWidth",
                                   2**30), "limit"),
            "torn.jpg": (jpeg[:-300], "cut short"),
            "bomb.jpg": (jpeg[:frame] + b"\xf0\0\xf0\0" + jpeg[frame + 4:], "too small"),
            "print.jpg": (picture(Image.new("CMYK", (8, 8)), "JPEG"), "CMYK"),
            "really.jpg": (pages, "but a TIFF; give it the extension .tif"),
            "empty.tif": (b"", "is empty"),
        })


unittest.main()
