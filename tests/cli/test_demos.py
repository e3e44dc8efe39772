"""The demo jobs: their results against independent references, and the schema against them."""
import itertools
import json
import math
import re
import unittest

import jsonschema
import numpy as np
import tifffile
import yaml
from PIL import Image

from harness import ROOT, TWO_DEVICES, CommandTest, listed, read_table, total

DEMOS = ROOT / "demos/jobs"


def black_scholes(spot, strike, sigma, years):
    def below(x):
        return math.erfc(-x / math.sqrt(2)) / 2
    spread = sigma * math.sqrt(years)
    high = (math.log(spot / strike) + 0.03 * years) / spread + spread / 2
    return spot * below(high) - strike * math.exp(-0.03 * years) * below(high - spread)


class Demos(CommandTest):
    def run_demo(self, name, *settings, **options):
        arguments = [word for setting in settings for word in ("--set", setting)]
        return self.run_job(*arguments, *TWO_DEVICES, job=DEMOS / name, **options)

    def test_heat_passes_its_check_and_an_unstable_rate_does_not(self):
        self.run_demo("heat/job.yaml", "size=128", says="error is")
        self.run_demo("heat/job.yaml", "size=128", "rate=0.3", status=1, says="`until` was not met")

    def test_matrix_product(self):
        self.run_demo("matrix_product/job.yaml", "size=97", "out=.")
        row, column = np.indices((97, 97))
        a, b = (row + 2 * column) % 5 - 1, (3 * row + column) % 7 - 2
        self.assert_saved("product.npy", (a @ b).astype("f4"))

    def test_histogram(self):
        self.run_demo("histogram/job.yaml", "rows=50", "passes=2", "out=.")
        roots = [math.isqrt(value) for value in range(4096)]
        self.assert_saved("counts.npy", (100 * np.bincount(roots, minlength=256)).astype("u4"))

    def test_images(self):
        self.run_demo("images/paint.yaml", "count=2", "out=photos")
        self.assert_items(self.run_demo("images/job.yaml", "input=photos", "out=."), done=2)
        for name in listed("photos"):
            small = np.array(Image.open(f"small/{name}"), int)
            np.testing.assert_allclose(small, Image.open(f"photos/{name}").reduce(2), atol=1)
            light = np.pad(small.sum(2), 1, "edge")
            slope = abs(light[:, 2:] - light[:, :-2])[1:-1] + abs(light[2:] - light[:-2])[:, 1:-1]
            self.assertGreater(slope.max(), 100)
            np.testing.assert_array_equal(Image.open(f"edges/{name}"), np.minimum(slope // 2, 255))

    def test_monte_carlo(self):
        self.assert_items(self.run_demo("monte_carlo/job.yaml", "paths=32", "out=."), done=18)
        for sigma, strike, seed in itertools.product([0.1, 0.2, 0.4], [90, 100, 110], range(2)):
            formula = black_scholes(100, strike, sigma, 1)
            price, error = np.load(f"sigma{sigma}-strike{strike}-seed{seed}.npy")
            self.assertLess(error, formula / 100)
            self.assertAlmostEqual(price, formula, delta=5 * error)

    def test_a_book_of_options_ends_in_one_table(self):
        self.run_demo("monte_carlo/book.yaml", "paths=32", "out=.")
        book = read_table(DEMOS / "monte_carlo/book.csv")
        prices = read_table("prices.csv")
        self.assertEqual([row[0] for row in prices], [row[0] for row in book])
        for option, (_, price, error, _) in zip(book[1:], prices[1:]):
            formula = black_scholes(*map(float, option[1:]))
            self.assertLess(float(error), formula / 100)
            self.assertAlmostEqual(float(price), formula, delta=5 * float(error))

    def test_frames_show_the_wave_decay(self):
        self.run_demo("heat/frames.yaml", "size=128", "frames=3", "out=.")
        y, x = np.indices((128, 128)) * np.pi / 127
        step = 1 - 0.08 * (np.sin(np.pi * np.array([16, 10]) / 254) ** 2).sum()
        for i, name in enumerate(["000.tif", "001.tif", "002.tif"], 1):
            wave = step ** (100 * i) * np.sin(16 * x) * np.sin(10 * y)
            np.testing.assert_allclose(tifffile.imread(f"frames/{name}"), wave, atol=1e-4)

    def test_stacks(self):
        self.run_demo("stacks/paint.yaml", "size=48", "out=scans")
        self.assert_items(self.run_demo("stacks/job.yaml", "input=scans", "out=."), done=4)
        flat = tifffile.imread("scans/flat.tif")
        rows, projections = [["file", "slices", "area", "light"]], []
        for name in ["monday/a", "monday/b", "single", "tuesday/control/a"]:
            raw = tifffile.imread(f"scans/raw/{name}.tif").reshape(-1, 48, 48).astype(float)
            padded = np.concatenate([raw[:1], raw, raw[-1:]])
            clean = tifffile.imread(f"clean/{name}.tif").reshape(raw.shape)
            expected = (padded[:-2] + raw + padded[2:]) / (3 * flat)
            np.testing.assert_allclose(clean, expected, atol=0.51)
            mask = np.array(Image.open(f"scans/masks/{name}.png"), bool)
            projections.append(clean.max(0))
            rows.append([name, *map(str, [len(raw), mask.sum(), projections[-1][mask].sum()])])
        self.assertEqual(read_table("cells.csv"), rows)
        np.testing.assert_array_equal(tifffile.imread("mean.tif"), np.mean(projections, 0))
        self.assert_saved("histogram.npy",
                          np.bincount(np.ravel(projections) >> 8, minlength=256).astype("u8"))

    def test_solver(self):
        stats = self.run_demo("solver/job.yaml", "size=24", "out=.")
        self.assertLess(total(stats, "launches"), 3000)
        y, x = np.indices((24, 24)) / 23
        np.testing.assert_allclose(np.load("solution.npy"), x * x - y * y + x * y, atol=3e-4)

    def test_the_schema_takes_the_demos_and_has_the_keys_of_the_grammar(self):
        schema = json.loads((ROOT / "cli/job.schema.json").read_text())
        for path in DEMOS.glob("*/*.yaml"):
            jsonschema.validate(yaml.safe_load(path.read_text()), schema)
        with self.assertRaises(jsonschema.ValidationError):
            jsonschema.validate({"clweave": 1, "tasks": [{"kernel": "a", "rnage": "b"}]}, schema)

        keys = set()
        json.loads(json.dumps(schema), object_hook=lambda each: keys.update(
            each.get("properties") or ()) or each)
        grammar = (ROOT / "cli/job/grammar.c").read_text()
        self.assertEqual(keys, set(re.findall(r'\{"([$a-z_]+)", (?:TEXT|LIST|MAP|0)', grammar)))


unittest.main()
