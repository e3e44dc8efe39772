"""What the command makes of a kernel's source: plans, widened declarations and refusals."""
import json
import os
import re
import unittest
from pathlib import Path

import numpy as np

from harness import TWO_DEVICES, total
from launches import A, LaunchTest, line_of

SPLITTABLE = [
    "copy_own, range: b", "copy_own, range: [8, 6], offset: [2, 1]", "mirror, range: b",
    "reverse_groups, range: [128], local: [32]", "look_down, range: b", "ring, range: b",
    "slope, range: [128]", "evens, range: [64]", "both_halves, range: [16, 4]",
    "less_top_row, range: b", "number, range: b", "sum_rows, range: [8]", "gather, range: [128]",
    "count, range: [128]", "triangle, range: [8, 8]",
]
SCATTER = "scatter, range: [128]"
NARROW = "{read: a, at: [x, y]}, {write: b, at: [x, y]}"


def declarations(plan):
    return re.findall(r"^ +(\{.*?\})(?:  # .*)?$", plan, re.MULTILINE)


class Derived(LaunchTest):
    def plan(self, *options, **settings):
        return self.clweave("plan", "job.yaml", *options, **settings).stdout

    def result(self, *options):
        """Of a run that must not warn."""
        self.assertNotIn("warning", self.clweave("run", "job.yaml", *options).stderr)
        return np.load("b.npy")

    def test_a_plan_can_be_pasted_back(self):
        for launch in [*SPLITTABLE, SCATTER]:
            with self.subTest(launch):
                self.write_launch(launch)
                whole = self.result("--no-infer")
                args = ", ".join(declarations(self.plan()))
                launch += ", split: 2" * (launch in SPLITTABLE)
                self.write_launch(launch)
                np.testing.assert_array_equal(self.result(*TWO_DEVICES), whole)
                self.write_launch(launch, args)
                for options in [(), ("--check",), ("--no-infer",)]:
                    np.testing.assert_array_equal(self.result(*TWO_DEVICES, *options), whole, args)

    def test_a_plan_has_the_names_after_a_swap(self):
        launch = "{kernel: copy_own, range: b, args: [a, b, 16]}"
        self.write_tasks(launch, "{swap: [a, b]}", launch)
        plan = self.plan()
        self.assertEqual(declarations(plan),
                         ["{read: a, at: [x, y]}", "{write: b, at: [x, y]}"] * 2)
        self.assertEqual(plan.count("copy_own over [16, 8], can be split along x or y\n"), 2)

    def test_a_plan_says_why_a_launch_is_whole(self):
        self.write_launch(SCATTER)
        self.assertRegex(self.plan(), rf"cannot be split: .*\b{line_of('out[in[X] & 127] =')}\b")

    def test_a_plan_says_that_a_sum_of_floats_needs_a_number_of_parts(self):
        task = "{kernel: add_floats, range: [128], args: [a, {reduce: sum, op: sum}]%s}"
        self.write_tasks(task % "", task % ", split: 2",
                         data=["sum: {type: f32, size: 1, fill: 0}"])
        self.assertRegex(self.plan(), r"(?s)cannot be split: [^\n]*`?split: .*in 2 parts")

    def test_a_plan_says_once_that_a_program_is_not_read(self):
        self.write_tasks(*(f"{{kernel: {each}, args: [a, b, 16]}}" for each in SPLITTABLE[:3]))
        for plan in [self.plan("--no-infer"), self.plan(env=os.environ | {"CLWEAVE_INFER": "0"})]:
            self.assertEqual(plan.count("the program of line 2 is not read"), 1)
            self.assertEqual(declarations(plan), ["{read: a}", "{update: b}"] * 3)
            self.assertEqual(plan.count("cannot be split"), 3)

    def test_without_clang_a_plan_says_what_to_install_and_results_are_right(self):
        self.write_tasks(*["{kernel: copy_own, range: b, args: [a, b, 16]}"] * 2)
        missing = os.environ | {"CLWEAVE_CLANG": os.path.abspath("missing")}
        said = [line for line in self.plan(env=missing).splitlines() if "Clang" in line]
        self.assertEqual(len(said), 1, said)
        self.assertIn("install", said[0])
        self.run_job(*TWO_DEVICES, env=missing)
        self.assert_saved("b.npy", A)

    def test_a_narrow_declaration_is_widened_with_one_warning(self):
        launch = f"{{kernel: look_down, range: b, split: 2, args: [{NARROW}, 16]}}"
        self.write_tasks(f"{{repeat: 3000, tasks: [{launch}, {{swap: [a, b]}}]}}")
        self.assertEqual(self.clweave("plan", "job.yaml").stderr.count("warning"), 1)

        self.write_tasks(f"{{repeat: 3, tasks: [{launch}, {{swap: [a, b]}}]}}", "{swap: [a, b]}",
                         keys="for_each: {n: 0..3}")
        job = Path("job.yaml")
        job.write_text(job.read_text().replace("b.npy", "b$(n).npy"))
        said = self.clweave("run", "job.yaml", *TWO_DEVICES, says="look_down").stderr
        self.assertEqual(said.count("warning"), 1, said)
        expected = A
        for _ in range(3):
            expected = expected[np.minimum(np.arange(8) + 2, 7)] - expected
        self.assert_saved("b2.npy", expected)

    def test_a_narrow_declaration_is_a_finding_whatever_the_data(self):
        self.write_launch("look_down, range: b", NARROW)
        np.save("a.npy", A * 0)
        self.clweave("run", "job.yaml", "--check", status=1,
                     says=["job.yaml:7:", "argument 1 (in)", str(line_of("in[min((int)Y + 2"))])
        self.assertFalse(Path("b.npy").exists())

    def test_a_read_that_is_written_is_widened(self):
        self.write_launch("copy_own, range: b", "a, {read: b, at: [x, y]}")
        self.run_job(*TWO_DEVICES, says=["warning", "argument 2 (out)"])
        self.assert_saved("b.npy", A)

    def test_a_launch_that_must_leave_an_array_is_refused(self):
        data = ["mask: {type: u8, size: [32, 32], fill: 1}", "sum: {type: i32, size: 1, fill: 0}"]
        for args in ["mask, sum", "{read: mask, at: [x, y]}, {reduce: sum, op: sum}"]:
            self.write_tasks(f"{{kernel: count_set, range: [64, 64], args: [{args}, 64]}}",
                             data=data)
            self.clweave("run", "job.yaml", status=2, says=["job.yaml:9:", '"mask"'])

    def test_the_rows_of_a_triangle_take_few_transfers(self):
        for argument in ["{update: m, at: [x+$(k), $(k)]}", "m"]:
            row = ("{kernel: fill_row, range: [$(1024-k)], local: [1], "
                   f"args: [{argument}, $(k), 1024]}}")
            self.write_tasks(f"{{repeat: 1024, index: k, tasks: [{row}]}}",
                             data=["m: {type: f32, size: [1024, 1024], fill: 0, save: m.npy}"])
            stats = self.run_job("--devices", "cpu", "--no-zero-copy", "--trace", "trace.json")
            self.assert_saved("m.npy", np.triu(np.indices((1024, 1024), "f4")[0]))
            events = json.loads(Path("trace.json").read_text())["traceEvents"]
            copies = [each for each in events if each.get("cat") == "transfer"]
            self.assertIn(len(copies), range(1, 33), argument)
            self.assertLessEqual(total(stats, "bytes_out"), 4 * 1024**2 + A.nbytes)


unittest.main()
