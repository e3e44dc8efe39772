"""Heat on a square plate, spread over all devices and checked against the exact solution."""
import argparse
import sys

import numpy as np

import clweave as cw

SOURCE = """
kernel void diffuse(global const float *u, global float *v, int size, float rate)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * size + x;
    bool is_edge = x == 0 || y == 0 || x == size - 1 || y == size - 1;
    v[i] = is_edge ? 0 : u[i] + rate * (u[i - 1] + u[i + 1] + u[i - size] + u[i + size] - 4 * u[i]);
}
"""
RATE = 0.2
HALF_WAVES = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1024)
    parser.add_argument("--steps", type=int, default=500)
    options = parser.parse_args()

    wave = np.sin(np.linspace(0, HALF_WAVES * np.pi, options.size))
    start = np.outer(wave, wave)

    k = cw.program(SOURCE)
    u = cw.array(start, np.float32)
    v = cw.empty_like(u)
    for _ in range(options.steps):
        k.diffuse(u, v, options.size, RATE, over=u)
        u, v = v, u

    # Each step shrinks this wave by the same factor.
    factor = 1 - 8 * RATE * np.sin(HALF_WAVES * np.pi / 2 / (options.size - 1)) ** 2
    error = np.abs(np.asarray(u) - start * factor ** options.steps).max()
    for device in cw.devices():
        print(f"{device.name}: {device.stats().launches} launches")
    print(f"The largest error is {error:.1e}")
    if not error < 1e-4:
        sys.exit("That is too large")


if __name__ == "__main__":
    main()
