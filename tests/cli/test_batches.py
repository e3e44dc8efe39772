"""Batches: their items, mistakes, shards and --resume."""
import json
import os
import unittest
from pathlib import Path

import numpy as np

from harness import SCALE_BATCH, TWO_DEVICES, CommandTest, listed, total


class Batches(CommandTest):
    def test_any_file_name_is_just_a_name(self):
        names = ["a b", "é", "$(out)", "$$", "{x: [1]}, #2", "-*?", "a.b", "new\nline",
                 "\x1b[2J", os.fsdecode(b"\xff"), "n" * 251]
        inputs = self.make_inputs(names, "scans [1]")
        os.mkdir("scans [1]/folder.npy")
        self.write_job(SCALE_BATCH, "jobs [a]/job.yaml")
        stats = self.run_job("--set", "input=scans [1]", "--trace", "trace.json",
                             job="jobs [a]/job.yaml", says="11 done, 0 skipped, 0 failed")
        self.assert_items(stats, done=len(names))
        self.assertEqual(len(listed("jobs [a]/out")), len(names))
        for name, values in inputs.items():
            self.assert_saved(f"jobs [a]/out/{name}.npy", 2 * values)

    def test_a_file_that_is_named_like_the_pattern_hides_no_other(self):
        inputs = self.make_inputs(["*", "a", "b"], "in [1]")
        for pattern, value in [("$(input)/*.npy", "in [1]"), ("$(input)", "in [1]/*.npy")]:
            with self.subTest(pattern):
                self.write_job(SCALE_BATCH.replace("$(input)/*.npy", pattern))
                self.assert_items(self.run_job("--set", f"input={value}"), done=3)
                self.assert_saved("out/b.npy", 2 * inputs["b"])

    def test_mistakes_of_the_job_stop_the_whole_batch(self):
        inputs = self.make_inputs("ab")
        os.symlink("in", "alias")
        for old, new, words in [
            ("$(factor)]", "$(factor), 1]", "takes 3 arguments"),
            ("$(stem)", "same", "the item in/a.npy and the save of \"b\" in the item in/b.npy"),
            ("$(out)", "in", "an input of the batch"),
            ("$(out)", "absent/../alias", "an input of the batch"),
            ("load: $(item)", "load: $(item), shared: true", "depends on the item"),
            ("load: $(item)", "load: $(item), format: rwa", "raw, npy, png, tiff or jpeg"),
            ("  b:", "  t: {load: absent.npy}\n      b:", "cannot load absent.npy"),
        ]:
            with self.subTest(new):
                self.write_job(SCALE_BATCH.replace(old, new))
                stats = self.run_job(status=2, says=words)
                self.assert_items(stats)
                self.assertEqual(total(stats, "launches"), 0)
        self.assert_saved("in/a.npy", inputs["a"])

    def test_shards_of_a_sweep_take_turns_with_the_last_key_fastest(self):
        self.write_job("""
            params: {seeds: 3}
            for_each: {sigma: [0.5, 1.50], seed: -1..$(seeds-1)}
            data: {a: {type: f64, size: [1], fill: $(sigma+seed), save: out/$(sigma)_$(seed).npy}}
        """, kernels=False)
        self.assert_items(self.run_job("--shard", "1/4"), done=2)
        self.assertEqual(listed("out"), ["0.5_0.npy", "1.50_1.npy"])
        self.assert_items(self.run_job("--shard", "6/7"))
        self.assert_items(self.run_job("--resume", "--window", 1), done=4, skipped=2)
        self.assert_saved("out/1.50_-1.npy", np.array([0.5]))

    def test_a_program_is_built_once_for_each_value_of_its_options(self):
        self.write_job("""
            for_each: {seed: 0..5, n: [2, 3]}
            programs:
              - {source: "kernel void times(global int *a) { *a *= N; }", options: -DN=$(n)}
            data: {a: {type: i32, size: [1], fill: $(seed), save: out/$(seed)x$(n).npy}}
            tasks: [{kernel: times, range: a, args: [a]}]
        """, kernels=False)
        self.assert_items(self.run_job("--devices", "cpu", "--trace", "trace.json"), done=10)
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        self.assertEqual(sum(event.get("cat") == "build" for event in events), 2)
        self.assert_saved("out/4x2.npy", np.array([8], "i4"))
        self.assert_saved("out/4x3.npy", np.array([12], "i4"))

    def test_files_are_sorted_bytewise(self):
        self.make_inputs(["a", "B", "é", "10", "9"])
        self.write_job(SCALE_BATCH)
        self.run_job("--shard", "0/2")
        self.assertEqual(listed("out"), ["10.npy", "B.npy", "é.npy"])

    def test_resume_redoes_exactly_what_has_changed(self):
        inputs = self.make_inputs("abcde")
        self.write_job(SCALE_BATCH)
        self.assert_items(self.run_job(), done=5)
        np.save("in/a.npy", inputs["e"])
        os.utime("in/a.npy", (1, 1))
        os.remove("out/b.npy")
        os.truncate("out/c.npy", 10)
        self.write_job(SCALE_BATCH + "    # Only a comment\n")
        stats = self.run_job("--resume", *TWO_DEVICES)
        self.assert_items(stats, done=3, skipped=2)
        self.assertEqual(total(stats, "launches"), 3)
        self.assert_saved("out/a.npy", 2 * inputs["e"])
        self.assert_saved("out/c.npy", 2 * inputs["c"])

        record = next(Path("out/.clweave").iterdir())
        self.assertRegex(record.read_text(), r"^clweave-done 2( [0-9a-f]{16}){3}\n$")
        record.write_text(record.read_text().replace("done 2", "done 3"))
        self.assert_items(self.run_job("--resume"), done=1, skipped=4)
        self.assert_items(self.run_job("--resume", "--set", "factor=3"), done=5)
        self.write_job(SCALE_BATCH.replace("$(factor)]", "$(factor+1)]"))
        self.assert_items(self.run_job("--resume", "--set", "factor=3"), done=5)
        self.assert_saved("out/d.npy", 4 * inputs["d"])


unittest.main()
