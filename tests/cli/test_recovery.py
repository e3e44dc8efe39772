"""Batches that lose a device, through the fault layer."""
import os
import unittest
from pathlib import Path

import numpy as np

from harness import SCALE_BATCH, TWO_DEVICES, CommandTest, listed, total


class Recovery(CommandTest):
    def run_with_faults(self, faults, *arguments, **options):
        """Runs twenty items that share a table, and checks all that they save."""
        inputs = self.make_inputs(range(20))
        self.write_job(SCALE_BATCH.replace(
            "    tasks:\n", "      ones: {type: f32, size: [4], fill: 1, shared: true}\n"
            "      c: {like: a, save: out/$(stem).sum.npy}\n    tasks:\n"
            "      - {kernel: add_table, range: a, args: [a, ones, {write: c}]}\n"))
        environment = {**os.environ, "OPENCL_LAYERS": os.environ["FAULT_LAYER"],
                       "CLWEAVE_FAULTS": faults, "CLWEAVE_FAULT_LOG": "faults.log"}
        stats = self.run_job("--policy", "round-robin", *arguments, env=environment, **options)
        self.assertEqual(Path("faults.log").read_text().count("fault "), len(faults.split(",")))
        saved = [name for name in inputs if f"{name}.npy" in listed("out")]
        self.assertEqual(len(saved), stats["items"]["done"])
        for name in saved:
            self.assert_saved(f"out/{name}.npy", 2 * inputs[name])
            self.assert_saved(f"out/{name}.sum.npy", inputs[name] + 1)
        return stats

    def test_the_batch_finishes_on_the_other_device(self):
        for call in ("clEnqueueNDRangeKernel", "clEnqueueWriteBuffer", "clEnqueueReadBuffer"):
            with self.subTest(call):
                stats = self.run_with_faults(f"lose:{call}:12", *TWO_DEVICES, says="again")
                self.assert_items(stats, done=20)
                self.assertCountEqual([each["lost"] for each in stats["devices"]], [True, False])
                os.remove("faults.log")

    def test_an_item_continues_from_its_checkpoint_and_counts_once(self):
        self.write_job("""
            data: {n: {type: i32, size: [1], fill: 0, across_items: sum, save: n.npy}}
            tasks: [{repeat: 40, tasks: [{kernel: add, range: n, args: [n, 1]}]}]
        """)
        environment = {**os.environ, "OPENCL_LAYERS": os.environ["FAULT_LAYER"],
                       "CLWEAVE_FAULTS": "lose:clEnqueueNDRangeKernel:30"}
        stats = self.run_job("--checkpoint", "1e-6", *TWO_DEVICES, env=environment,
                             says=["again", "continuing from"])
        self.assertLessEqual(total(stats, "launches"), 41)
        self.assert_saved("n.npy", np.array([40]))

    def test_a_suspect_is_not_run_in_the_hosts_memory(self):
        stats = self.run_with_faults("lose:clEnqueueNDRangeKernel:12", "--devices", "cpu/2",
                                     "--window", 1, status=1, says="the host's memory")
        self.assert_items(stats, done=19, failed=1)

    def test_a_suspect_is_retried_only_once(self):
        faults = "lose:clEnqueueNDRangeKernel:12,lose:clEnqueueNDRangeKernel:14"
        stats = self.run_with_faults(faults, "--devices", "cpu/4", "--no-zero-copy", "--window", 1,
                                     status=1)
        self.assert_items(stats, done=19, failed=1)

    def test_with_no_device_left_the_batch_stops_and_can_be_resumed(self):
        stats = self.run_with_faults("lose:clEnqueueNDRangeKernel:12", "--no-zero-copy",
                                     "--devices", "cpu", status=1, says="no device remains")
        done = stats["items"]["done"]
        self.assert_items(self.run_job("--resume"), done=20 - done, skipped=done)


unittest.main()
