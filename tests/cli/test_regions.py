"""Each way to declare a region. No kernel is read, so a declaration alone decides what is moved."""
import json
import unittest
from pathlib import Path

import jsonschema
import numpy as np
import yaml

from harness import ROOT, TWO_DEVICES, total
from launches import A, B, LaunchTest

SCHEMA = json.loads((ROOT / "cli/job.schema.json").read_text())
OWN = "{write: b, at: [x, y]}"


class Regions(LaunchTest):
    def assert_gives(self, launch, args, expected):
        """In two parts, and under --check. Returns the bytes that went to the devices."""
        with self.subTest(launch=launch, args=args):
            self.write_launch(f"{launch}, split: 2", args)
            jsonschema.validate(yaml.safe_load(Path("job.yaml").read_text()), SCHEMA)
            for options in [("--check",), ()]:
                stats = self.run_job("--no-infer", *TWO_DEVICES, *options)
                self.assert_saved("b.npy", np.reshape(expected, B.shape).astype("i4"))
            self.assertEqual(total(stats, "launches"), 2)
            return total(stats, "bytes_in")

    def test_a_negative_scale_runs_against_the_launch(self):
        for at in ["15-x, 7-y", "-x+15, -1*y+7", "x*-1+15, 8-y-1"]:
            moved = self.assert_gives("mirror, range: b", f"{{read: a, at: [{at}]}}, {OWN}",
                                      A[::-1, ::-1])
            self.assertEqual(moved, A.nbytes)
        for flat in ["-32*group.x+96", "96-32*group.x..128-32*group.x"]:
            self.assert_gives("reverse_groups, range: [128], local: [32]",
                              f"{{read: a, flat: x}}, {{write: b, flat: {flat}}}",
                              A.reshape(4, 32)[::-1])

    def test_a_span_is_a_halo_on_one_side(self):
        expected = A[np.minimum(np.arange(8) + 2, 7)] - A
        for region in ["at: [x, y..y+3]", "at: [x, y..y+3], halo: 0"]:
            moved = self.assert_gives("look_down, range: b", f"{{read: a, {region}}}, {OWN}",
                                      expected)
            self.assertEqual(moved, A.nbytes + 2 * A[0].nbytes)
        self.assert_gives("look_down, range: b",
                          f"{{read: a, at: [x, y+1..y+3], halo: [0, 1]}}, {OWN}", expected)
        self.write_launch("look_down, range: b", f"{{read: a, at: [x, y..y+2]}}, {OWN}")
        self.run_job("--no-infer", "--check", status=1, says="outside its declared region")

    def test_a_short_span_is_rounded_up_to_its_scale(self):
        self.assert_gives("evens, range: [64]",
                          "{read: a, flat: 2*x..2*x+1}, {write: b, flat: x}",
                          [*A.flat[::2], *B.flat[64:]])

    def test_a_flat_region_runs_through_the_rows(self):
        padded = np.pad(A.ravel(), 1, "edge")
        for region in ["flat: x-1..x+2", "flat: x, halo: 1",
                       "flat: x-1, reads: [{flat: x}, {flat: x+1}]"]:
            self.assert_gives("slope, range: [128]",
                              f"{{read: a, {region}}}, {{write: b, flat: x}}",
                              padded[2:] - padded[:-2])

    def test_a_further_read_has_its_own_halo_and_wrap(self):
        further = "{at: [x, y], halo: [0, 1], wrap: true}"
        self.assert_gives("ring, range: b", f"{{read: a, at: [x, y], reads: [{further}]}}, {OWN}",
                          np.roll(A, -1, 0) - 2 * np.roll(A, 1, 0))

    def test_further_writes_are_not_fetched(self):
        for further in ["[x, y+4]", "{at: [x, y+4]}"]:
            moved = self.assert_gives(
                "both_halves, range: [16, 4]",
                f"{{read: a, at: [x, y]}}, {{write: b, at: [x, y], writes: [{further}]}}",
                [A[:4], -A[:4]])
            self.assertLessEqual(moved, A.nbytes)

    def test_an_unused_argument_is_not_fetched(self):
        y, x = np.indices(B.shape)
        moved = self.assert_gives("number, range: b", f"{{unused: a}}, {OWN}", 100 * y + x)
        self.assertEqual(moved, 0)

    def test_regions_follow_the_offset(self):
        expected = B.copy()
        expected[1:7, 2:10] = A[1:7, 2:10]
        self.assert_gives("copy_own, range: [8, 6], offset: [2, 1]",
                          f"{{read: a, at: [x, y]}}, {OWN}", expected)

    def test_null_is_a_null_pointer_and_in_quotes_a_name(self):
        self.assert_gives("add_if_given, range: [128]", "null, {update: b, flat: x}", B + 16)
        self.write_tasks('{kernel: add_if_given, range: [128], args: ["null", b, 16]}',
                         data=['"null": {like: a, fill: 2}'])
        self.run_job()
        self.assert_saved("b.npy", B + 2)

    def test_an_update_with_a_span_is_not_split_along_it(self):
        self.write_launch("copy_own, range: b", "{read: a}, {update: b, at: [x, y..y+2]}")
        plan = self.clweave("plan", "job.yaml", "--no-infer").stdout
        self.assertIn("can be split along x\n", plan)

    def test_mistakes(self):
        for args, words in [
            ("{read: a, at: [x..2*x+1, y]}, b", "the same id and scale"),
            ("{read: a, at: [x..y+1, y]}, b", "the same id and scale"),
            ("{read: a, at: [x..group.x+1, y]}, b", "the same id and scale"),
            ("{read: a, at: [x..x, y]}, b", "its end is excluded"),
            ("{read: a, at: [15..10, y]}, b", "the end excluded"),
            ("{read: a, at: [x..7, y]}, b", "is not an entry"),
            ("{read: a, at: [0*x, y]}, b", "must not be 0"),
            ("{read: a, at: [x..x+2, y], halo: 9223372036854775807}, b", "overflows"),
            ("a, {write: b, at: [2*x..2*x+1, y]}", "declare it as an update"),
            ("a, {write: b, writes: [[x..x+2, y]]}", "declare it as an update"),
            ("{read: a, at: [x, y], flat: x}, b", "not both"),
            ("{read: a, flat: [x, y]}, b", "a single value"),
            ("{read: a, flat: x, halo: [1, 1]}, b", "a flat region has 1 axis"),
            ("{read: a, writes: [[x, y]]}, b", "belongs to a write"),
            ("{read: a, reads: [{halo: 1}]}, b", "at or flat"),
            ("a, {update: b, writes: [x, y]}", "`writes` is a list of regions"),
            ("{unused: a, at: [x, y]}, b", "belongs to a read"),
        ]:
            with self.subTest(args):
                self.write_launch("copy_own, range: b", args)
                self.clweave("plan", "job.yaml", status=2, says=["job.yaml:7:", words])
        for task, words in [
            ("{kernel: copy_own, range: b, offset: [1], args: [a, b, 16]}", "the offset has 1"),
            ("{kernel: copy_own, range: b, offset: [-1, 0], args: [a, b, 16]}", "the offset"),
            ("{kernel: copy_own, range: b, args: [a, b, null]}", "argument 3 (width)"),
            ("kernel: copy_own\n    range: b\n    args:\n      -\n      - b", "write null"),
        ]:
            with self.subTest(task):
                self.write_tasks(task)
                self.clweave("plan", "job.yaml", status=2, says=words)


unittest.main()
