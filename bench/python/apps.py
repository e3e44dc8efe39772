"""The applications of bench/apps as a Python user writes them: bare arguments, and plain loops.

Each takes `quick` for its sizes, and gives its pass and a reference for that in NumPy. A pass goes
from creating the arrays to reading the result into `out`, with the kernels of the C version.
"""
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

import clweave as cw

Values = npt.NDArray[Any]
random = np.random.default_rng(1)


class App(NamedTuple):
    result: Values
    run: Callable[[cw.Program, Values], object]
    reference: Callable[[], Any]


def floats(*shape: int, least: float = 0, greatest: float = 1) -> Values:
    return least + (greatest - least) * random.random(shape, np.float32)


def offsets_of(lengths: Values) -> Values:
    return np.append(0, lengths.cumsum()).astype(np.int32)


def product(quick: bool) -> App:
    n = 64 if quick else 2048
    left, right, addend = floats(3, n, n)

    def run(k: cw.Program, out: Values) -> None:
        a, b, c = cw.array(left), cw.array(right), cw.array(addend)
        k.multiply(a, b, c, 1.5, 0.25, n, over=c, local=(32, 8))
        c.get(out)

    return App(np.empty_like(addend), run, lambda: 1.5 * left @ right + 0.25 * addend)


def fields(quick: bool) -> App:
    n, steps = (64, 5) if quick else (2048, 500)
    start = floats(3, n, n)

    def run(k: cw.Program, out: Values) -> None:
        ex, ey, hz = map(cw.array, start)
        for step in range(steps):
            k.update_ey(ey, hz, step % 16 / 16, n, over=ey, local=(32, 8))
            k.update_ex(ex, hz, n, over=ex, local=(32, 8))
            k.update_hz(hz, ex, ey, n, over=hz, local=(32, 8))
        hz.get(out)

    def reference() -> Any:
        ex, ey, hz = start.copy()
        for step in range(steps):
            ey[0] = step % 16 / 16
            ey[1:] -= 0.5 * np.diff(hz, axis=0)
            ex[:, 1:] -= 0.5 * np.diff(hz, axis=1)
            hz[:-1, :-1] -= 0.7 * (np.diff(ex[:-1], axis=1) + np.diff(ey[:, :-1], axis=0))
        return hz

    return App(np.empty_like(start[0]), run, reference)


def lu(quick: bool, factor: Callable[[cw.Program, cw.Array, int], None]) -> App:
    n = 64 if quick else 2048
    start = floats(n, n, least=-0.5, greatest=0.5) + np.eye(n, dtype=np.float32) * n ** 0.5

    def run(k: cw.Program, out: Values) -> None:
        matrix = cw.array(start)
        factor(k, matrix, n)
        matrix.get(out)

    def reference() -> Any:
        m = start.copy()
        for at in range(n):
            m[at, at + 1:] /= m[at, at]
            m[at + 1:, at + 1:] -= np.outer(m[at + 1:, at], m[at, at + 1:])
        return m

    return App(np.empty_like(start), run, reference)


def lu_rows(quick: bool) -> App:
    def factor(k: cw.Program, matrix: cw.Array, n: int) -> None:
        for at in range(n - 1):
            rest = n - at - 1
            k.scale_row(matrix, at, n, over=rest, local=256, round_up=True)
            k.eliminate(matrix, at, n, over=(rest, rest), local=(32, 8), round_up=True)

    return lu(quick, factor)


def lu_tiles(quick: bool) -> App:
    def factor(k: cw.Program, matrix: cw.Array, n: int) -> None:
        for first in range(0, n, 16):
            k.factor_pivot(matrix, first, n, over=16, local=16)
            if rest := n - first - 16:
                k.solve_edges(matrix, first, n, over=2 * rest, local=32)
                k.update_corner(matrix, first, n, over=(rest, rest), local=(16, 16))

    return lu(quick, factor)


def stencil(quick: bool) -> App:
    n, steps = (64, 5) if quick else (512, 1000)
    start, heating = floats(8, n, n), floats(8, n, n, greatest=0.1)

    def run(k: cw.Program, out: Values) -> None:
        power, u, v = cw.array(heating), cw.array(start), cw.empty_like(start)
        for _ in range(steps):
            k.conduct(u, power, v, n, 8, over=(n, n), local=(64, 4))
            u, v = v, u
        u.get(out)

    def reference() -> Any:
        u = start
        for _ in range(steps):
            padded = np.pad(u, 1, "edge")
            around = sum(np.roll(padded, way, axis) for way in (-1, 1) for axis in range(3))
            u = 0.39 * u + 0.1 * np.asarray(around)[1:-1, 1:-1, 1:-1] + heating
        return u

    return App(np.empty_like(start), run, reference)


def alignment(quick: bool) -> App:
    tiles = 4 if quick else 256
    pitch = tiles * 16 + 1
    gains = random.integers(-6, 6, (pitch, pitch), np.int32)
    borders = np.zeros_like(gains)
    borders[0] = borders[:, 0] = -3 * np.arange(pitch)

    def run(k: cw.Program, out: Values) -> None:
        scores, likeness = cw.array(borders), cw.array(gains)
        for diagonal in range(2 * tiles - 1):
            first = max(diagonal - tiles + 1, 0)
            k.score_tiles(scores, likeness, diagonal, first, 3, pitch,
                          over=(diagonal - 2 * first + 1) * 16, local=16)
        scores.get(out)

    def reference() -> Any:
        s = borders.copy()
        for y in range(1, pitch):
            for x in range(1, pitch):
                s[y, x] = max(s[y - 1, x - 1] + gains[y, x], s[y - 1, x] - 3, s[y, x - 1] - 3)
        return s

    return App(np.empty_like(gains), run, reference)


def search(quick: bool) -> App:
    nodes = 1024 if quick else 1 << 20
    edge_starts = offsets_of(random.integers(2, 11, nodes))
    edge_targets = random.integers(0, nodes, edge_starts[-1], np.int32)
    first_depths = np.where(np.arange(nodes), -1, 0).astype(np.int32)
    first_reached = first_depths == 0

    def run(k: cw.Program, out: Values) -> None:
        starts, targets = cw.array(edge_starts), cw.array(edge_targets)
        depths, reached = cw.array(first_depths), cw.array(first_reached)
        grew = cw.empty(1, np.int32)
        for level in range(nodes):
            grew.fill(0)
            k.expand(starts, targets, depths, reached, level, over=nodes, local=256)
            k.visit(reached, depths, grew, level, over=nodes, local=256)
            if not grew:
                break
        depths.get(out)

    def reference() -> Any:
        depths, queue = first_depths.copy(), [0]
        for node in queue:
            for target in edge_targets[edge_starts[node]:edge_starts[node + 1]]:
                if depths[target] < 0:
                    depths[target] = depths[node] + 1
                    queue.append(target)
        return depths

    return App(np.empty_like(first_depths), run, reference)


def kmeans(quick: bool) -> App:
    count, rounds = (1024, 3) if quick else (1 << 18, 8)
    coordinates = floats(count, 16)
    clusters = np.arange(8, dtype=np.int32)[:, None]

    def means_of(nearest: Values) -> Values:
        members = (nearest == clusters).astype(np.float32)
        return np.asarray(members @ coordinates / members.sum(axis=1, keepdims=True))

    def run(k: cw.Program, out: Values) -> None:
        points, centres = cw.array(coordinates), cw.array(coordinates[:8])
        nearest = cw.empty(count, np.int32)
        for _ in range(rounds):
            k.assign(points, centres, nearest, 8, 16, over=count, local=256)
            centres[...] = means_of(nearest.get(out))

    def reference() -> Any:
        means = coordinates[:8]
        for _ in range(rounds):
            nearest = ((coordinates[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)
            means = means_of(nearest)
        return nearest

    return App(np.empty(count, np.int32), run, reference)


def diffusion(quick: bool) -> App:
    width, height, passes = (64, 32, 3) if quick else (512, 448, 100)
    picture = floats(height, width, least=0.5) + np.arange(width, dtype=np.float32) * 2 / width

    def run(k: cw.Program, out: Values) -> None:
        image = cw.array(picture)
        north, south, west, east, rates = (cw.empty_like(image) for _ in range(5))
        rows = cw.empty((height, 2), np.float32)
        total, squares = cw.empty(1, np.float32), cw.empty(1, np.float32)
        for _ in range(passes):
            k.sum_rows(image, rows, width, over=height * 128, local=128)
            k.sum_image(rows, total, squares, height, over=128, local=128)
            speckle = float(squares) * picture.size / float(total) ** 2 - 1
            k.find_rates(image, north, south, west, east, rates, speckle, width, height, over=image,
                         local=(32, 8))
            k.diffuse(image, north, south, west, east, rates, width, height, over=image,
                      local=(32, 8))
        image.get(out)

    def neighbours(values: Values) -> Values:
        padded = np.pad(values, 1, "edge")
        return np.stack([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])

    def reference() -> Any:
        image = picture.astype(float)
        for _ in range(passes):
            speckle = image.var() / image.mean() ** 2
            around = neighbours(image)
            own = speckle / (speckle + ((around / image - 1) ** 2).sum(axis=0))
            rates = neighbours(own)
            rates[0] = rates[2] = own
            image += 0.125 * (rates * (around - image)).sum(axis=0)
        return image

    return App(np.empty_like(picture), run, reference)


def sparse(quick: bool) -> App:
    n, products = (512, 4) if quick else (1 << 18, 100)
    row_starts = offsets_of(random.integers(1, 16, n))
    entry_columns = random.integers(0, n, row_starts[-1], np.int32)
    entry_values, constants = floats(row_starts[-1], greatest=0.25), floats(n)

    def run(k: cw.Program, out: Values) -> None:
        starts, columns, values = map(cw.array, (row_starts, entry_columns, entry_values))
        offsets, u, v = cw.array(constants), cw.array(constants), cw.empty_like(constants)
        for _ in range(products):
            k.multiply(starts, columns, values, offsets, u, v, over=n, local=128)
            u, v = v, u
        u.get(out)

    def reference() -> Any:
        u = constants
        for _ in range(products):
            u = constants + np.add.reduceat(entry_values * u[entry_columns], row_starts[:-1])
        return u

    return App(np.empty_like(constants), run, reference)


APPS = [product, fields, lu_rows, lu_tiles, stencil, alignment, search, kmeans, diffusion, sparse]
