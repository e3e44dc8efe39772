"""Jobs whose launches are fused: their files, their figures, their traces and their plans."""
import json
import os
import unittest
from pathlib import Path

import numpy as np

from harness import CommandTest, total

OWN_MEMORY = ("--devices", "cpu", "--no-zero-copy")
COUNT = 4096
BYTES = 4 * COUNT

# A job's first task is on line 15.
PROGRAM = """\
programs:
  - source: |
      #define X get_global_id(0)
      kernel void scale(global const float *a, global float *b, float k) { b[X] = a[X] * k; }
      kernel void shift(global const float *a, global float *b, float k) { b[X] = a[X] + k; }
      kernel void ring(global const float *a, global float *b) { b[X] = a[(X + 1) % 4096]; }
      kernel void say(global float *a) { if (a[X] < 0) printf("negative"); }
data:
  a: {load: in.npy}
  t: {like: a}
  s: {like: a}
  b: {like: a, save: out.npy}
tasks:
"""

STAGES = """\
  - {kernel: scale, name: dim, range: a, args: [a, t, 0.7]}
  - {kernel: shift, range: a, args: [t, s, 0.3]}
  - {kernel: scale, name: brighten, range: a, args: [s, b, 1.9]}
"""

LOOP = """\
  - repeat: {}
    tasks:
      - {{kernel: scale, range: a, args: [a, b, 1.01]}}
      - {{swap: [a, b]}}
"""


class Fusion(CommandTest):
    def write_tasks(self, tasks):
        values = np.random.default_rng(1).random(COUNT, np.float32)
        np.save("in.npy", values)
        self.write_job(PROGRAM + tasks, kernels=False)
        return values

    def plan(self, *options):
        """The lines of the section on fusion."""
        text = self.clweave("plan", "job.yaml", *OWN_MEMORY, *options).stdout
        return [" ".join(line.split()) for line in text.partition("\nfusion\n")[2].splitlines()]

    def report(self, *options):
        return json.loads(self.clweave("report", "trace.json", "--json", *options).stdout)

    def test_stages_give_the_same_file_and_their_temporaries_take_no_memory(self):
        values = self.write_tasks(STAGES)
        apart = self.run_job(*OWN_MEMORY, "--no-fuse", "--trace", "trace.json",
                             env=os.environ | {"CLWEAVE_FUSE": "eager"})
        self.assert_saved("out.npy", (values * np.float32(0.7) + np.float32(0.3)) * np.float32(1.9))
        unfused_file = Path("out.npy").read_bytes()
        self.assertEqual([row["unfused"] for row in self.report()["tasks"]], [{"off": 1}] * 3)

        fused = self.run_job(*OWN_MEMORY, "--eager-fuse", "--trace", "trace.json",
                             says=["launches     fused", "        3         3"])
        self.assertEqual(Path("out.npy").read_bytes(), unfused_file)
        self.assertEqual([(total(stats, "launches"), total(stats, "fused_launches"))
                          for stats in (apart, fused)], [(3, 0), (3, 3)])
        self.assertEqual(total(fused, "peak_bytes"), 2 * BYTES)
        self.assertGreater(total(apart, "peak_bytes"), 2 * BYTES)

        [launch] = [event["args"] for event in json.loads(Path("trace.json").read_text())[
            "traceEvents"] if event.get("cat") == "kernel"]
        self.assertEqual((launch["reads"], launch["writes"]), (["a"], ["b"]))

        report = self.report()
        for key in ["launches", "fused_launches", "peak_bytes"]:
            self.assertEqual(total(report, key), total(fused, key))
        self.assertEqual([row["name"] for row in report["fusions"]], ["dim + shift + brighten"])
        self.assertEqual({row["name"]: row["launches"] for row in report["kernels"]},
                         {"scale": 2, "shift": 1})

    def test_a_loop_fuses_across_its_passes(self):
        values = self.write_tasks(LOOP.format(32) + "  - {swap: [a, b]}")
        stats = self.run_job(*OWN_MEMORY, "--eager-fuse", "--trace", "trace.json")
        for _ in range(32):
            values = values * np.float32(1.01)
        self.assert_saved("out.npy", values)
        self.assertEqual(total(stats, "fused_launches"), 32)
        [fusion] = self.report()["fusions"]
        self.assertEqual(fusion["launches"] * len(fusion["members"]), 32)

    def test_a_short_job_builds_nothing(self):
        self.write_tasks(STAGES)
        self.assertEqual(total(self.run_job(*OWN_MEMORY, "--trace", "trace.json"),
                               "fused_launches"), 0)
        self.assertEqual([row["unfused"] for row in self.report()["tasks"]], [{"unpaid": 1}] * 3)

    def test_the_plan_names_groups_and_reasons_as_the_job_does(self):
        self.write_tasks(STAGES + "  - {swap: [b, t]}\n"
                                  "  - {kernel: ring, range: a, args: [t, b]}\n"
                                  "  - {kernel: say, range: a, args: [b]}\n")
        group, shared, prints = self.plan()
        self.assertEqual(
            group, "line 15 dim + shift (line 16) + brighten (line 17): fused into one launch")
        self.assertIn('line 19 ring is not fused with brighten (line 17) before it: one of them '
                      'writes "t"', shared)
        self.assertIn('"say" is never fused, as it prints', prints)

        plan = json.loads(self.clweave("plan", "job.yaml", "--json").stdout)["fusion"]
        self.assertEqual([(each["launches"], [task["line"] for task in each["tasks"]])
                          for each in plan["fused"]], [(3, [15, 16, 17])])
        self.assertEqual([(each["after"]["name"], each["task"]["name"])
                          for each in plan["unfused"]], [("brighten", "ring"), ("ring", "say")])

    def test_the_plan_tells_of_a_loop_once(self):
        self.write_tasks(LOOP.format(100000) + LOOP.format(3).replace("scale", "ring").replace(
            ", 1.01", ""))
        group, first, others = self.plan()
        self.assertRegex(group, r"^line 17 scale: fused across passes, up to \d\d launches in one$")
        self.assertIn("line 21 ring is not fused with scale (line 17)", first)
        self.assertEqual(others, "likewise line 21 after 21")
        self.assertEqual(self.plan("--simulate", 1)[0], group)

    def test_the_plan_gives_a_common_reason_once(self):
        self.write_tasks(STAGES * 10)
        self.assertEqual(self.plan("--no-fuse"), [
            "line 16 shift is not fused with dim (line 15) before it: fusion is switched off",
            "likewise line 17 after 16, line 18 after 17, line 19 after 18, line 20 after 19, "
            "and 24 more"])

    def test_the_options_exclude_each_other(self):
        self.clweave("run", "job.yaml", "--no-fuse", "--eager-fuse", status=2, says="not both")


unittest.main()
