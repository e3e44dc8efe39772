"""Items that overlap on several threads. Short, as the sanitizers run it too."""
import unittest
from pathlib import Path

import numpy as np

from harness import SCALE_BATCH, TWO_DEVICES, CommandTest, listed, read_table


class Overlap(CommandTest):
    def test_shared_data_goes_to_each_device_once(self):
        self.make_inputs(range(20), "in/one")
        inputs = self.make_inputs(range(20), "in/two")
        table = np.arange(1000, dtype="f4")
        np.save("table.npy", table)
        self.write_job("""
            for_each: [in/*/*.npy, in/one/3.npy]
            data:
              a: {load: $(item)}
              table: {load: table.npy, shared: true}
              b: {like: a, save: out/$(dir)-$(stem)-$(a.x).npy}
            tasks: [{kernel: add_table, range: a, args: [a, {read: table}, b]}]
        """)
        stats = self.run_job(*TWO_DEVICES)
        self.assert_items(stats, done=40)
        for device in stats["devices"]:
            launches = device["launches"]
            self.assertEqual(device["bytes_in"], launches and table.nbytes + 32 * launches)
        for name, values in inputs.items():
            self.assert_saved(f"out/two-{name}-8.npy", values + np.tile(table[:4], 2))

    def test_bad_items_fail_alone_even_when_they_come_first(self):
        inputs = self.make_inputs("def")
        np.save("in/a.npy", np.zeros(8, "f8"))
        np.save("in/b.npy", np.zeros((2, 4), "f4"))
        Path("in/c\x1b.npy").write_bytes(Path("in/d.npy").read_bytes()[:-3])
        self.write_job(SCALE_BATCH)
        stats = self.run_job(status=1, says=["in/a.npy failed", "holds f64", "in/b.npy failed",
                                             "in/c\\x1b.npy failed"])
        self.assert_items(stats, done=3, failed=3)
        self.assertEqual(listed("out"), ["d.npy", "e.npy", "f.npy"])
        self.assert_saved("out/f.npy", 2 * inputs["f"])
        self.assert_items(self.run_job("--resume", status=1), skipped=3, failed=3)

    def test_frames_checkpoints_and_results_of_many_items_at_once(self):
        self.write_job("""
            for_each: {seed: 0..130}
            data: {n: {type: i32, size: [40], fill: $(seed), across_items: sum, save: sum.npy}}
            tasks:
              - repeat: $(seed/125*6)
                index: t
                tasks:
                  - {kernel: add, range: n, args: [n, 1]}
                  - {save: n, to: frames/$(seed)-$(t).npy}
            table: {save: table.csv, columns: {n: {data: n}}}
        """)
        self.run_job("--checkpoint", "0.001", *TWO_DEVICES)
        ends = [seed + seed // 125 * 6 for seed in range(130)]
        self.assertEqual(read_table("table.csv")[1:], [[str(end)] for end in ends])
        self.assert_saved("sum.npy", np.full(40, sum(ends)))
        self.assert_saved("frames/129-4.npy", np.full(40, 134, "i4"))


unittest.main()
