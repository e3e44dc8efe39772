"""Finds the edges in each picture of a folder. Loading, kernels and saving overlap.

It needs Pillow.
"""
import argparse
from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageOps

import clweave as cw

SOURCE = """
kernel void to_grey(read_only image2d_t photo, write_only image2d_t grey)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(grey, at, dot(read_imagef(photo, at).xyz, (float3)(0.299f, 0.587f, 0.114f)));
}

kernel void find_edges(read_only image2d_t grey, global uchar *edges, sampler_t clamped)
{
    int x = get_global_id(0), y = get_global_id(1);
    float across = read_imagef(grey, clamped, (int2)(x + 1, y)).x -
                   read_imagef(grey, clamped, (int2)(x - 1, y)).x;
    float down = read_imagef(grey, clamped, (int2)(x, y + 1)).x -
                 read_imagef(grey, clamped, (int2)(x, y - 1)).x;
    edges[y * get_image_width(grey) + x] = convert_uchar_sat_rte(255 * hypot(across, down));
}
"""


def save(edges: npt.NDArray[np.uint8], path: Path) -> None:
    Image.fromarray(edges).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of PNG and JPEG files")
    parser.add_argument("out", type=Path, help="the folder for NAME.edges.png")
    options = parser.parse_args()
    paths = sorted(path for path in options.photos.iterdir()
                   if path.suffix.lower() in (".png", ".jpg", ".jpeg"))
    options.out.mkdir(parents=True, exist_ok=True)

    k = cw.program(SOURCE)
    for path in paths:
        with Image.open(path) as picture:
            photo = cw.array(ImageOps.exif_transpose(picture).convert("RGB"), name=path.name)
        grey = cw.empty(photo.shape[:2], np.float32)
        edges = cw.empty_like(grey, np.uint8)
        k.to_grey(photo, grey, over=grey)
        k.find_edges(grey, edges, cw.sampler(edge="clamp"), over=grey)
        cw.host(save, cw.read(edges), options.out / f"{path.name}.edges.png")
    cw.wait()
    print(f"Wrote {len(paths)} pictures to {options.out}")


if __name__ == "__main__":
    main()
