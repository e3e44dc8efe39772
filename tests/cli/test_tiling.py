"""Jobs whose data does not fit a device."""
import unittest

import numpy as np

from harness import CommandTest, total

SMALL_DEVICE = ("--devices", "cpu", "--no-zero-copy", "--memory-limit", "512K")
SIDE = 512
BYTES = SIDE * SIDE * 4

PROGRAM = """
    programs:
      - source: |
          #define X get_global_id(0)
          #define Y get_global_id(1)
          kernel void step(global const uint *u, global uint *v) {
              int i = Y * 512 + X;
              v[i] = u[i] + (Y > 0 ? 3 * u[i - 512] : 0) + (Y < 511 ? u[i + 512] : 0);
          }
          kernel void count(global uint *u) { u[Y * 512 + X] += 1; }
          kernel void pivot(global uint *u) { ((global int *)u)[(Y + 1) * 512 + X] -= u[X]; }
          kernel void gather(global const uint *u, global uint *v) { v[X] = u[v[X]]; }
          kernel void scatter(global uint *u, global const uint *v) { u[v[X]] = 1; }
    data:
      u: {load: in.npy, save: out.npy}
      v: {like: u}
      few: {type: u32, size: [64], fill: 0}
"""


class TilingTest(CommandTest):
    def write_tasks(self, tasks):
        values = np.arange(SIDE * SIDE, dtype="u4").reshape(SIDE, SIDE)
        np.save("in.npy", values)
        self.write_job(f"{PROGRAM}    tasks: {tasks}", kernels=False)
        return values

    def test_a_loop_takes_its_grid_through_the_device_once_and_its_temporary_stays_there(self):
        values = self.write_tasks(
            "[{repeat: 12, tasks: [{kernel: step, range: u, local: [64, 1], args: [u, v]},"
            " {swap: [u, v]}]}]")
        stats = self.run_job(*SMALL_DEVICE)
        for _ in range(12):
            padded = np.pad(values, ((1, 1), (0, 0)))
            values = values + np.uint32(3) * padded[:-2] + padded[2:]
        self.assert_saved("out.npy", values)
        self.assertEqual((total(stats, "bytes_in"), total(stats, "bytes_out")), (BYTES, BYTES))

    def test_a_long_loop_is_tiled_across_its_chunks(self):
        values = self.write_tasks(
            "[{repeat: 4096, tasks: [{kernel: count, range: [64, 512], local: [64, 1],"
            " args: [u]}]}]")
        stats = self.run_job(*SMALL_DEVICE)
        values[:, :64] += 4096
        self.assert_saved("out.npy", values)
        # Four chunks make two bands, or three if the first starts before the second is there.
        self.assertLessEqual(total(stats, "bytes_in"), 3 * BYTES // 8)

    def test_what_cannot_fit_names_its_argument_and_the_cause(self):
        causes = {
            "pivot, range: [512, 511], local: [64, 1], args: [u]": "the pointer 'u' is cast",
            "gather, range: few, local: [8], args: [u, few]": "its index at job.yaml:12 depends",
            "scatter, range: few, local: [8], args: [u, few]": "it cannot be split, as it could",
        }
        for task, cause in causes.items():
            with self.subTest(task):
                self.write_tasks(f"[{{kernel: {task}}}]")
                self.clweave("run", "job.yaml", *SMALL_DEVICE, status=1,
                             says=['The most goes to argument 1, "u"', cause])


unittest.main()
