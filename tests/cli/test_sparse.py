"""Arguments that are read between the rows of a sparse matrix."""
import unittest

import numpy as np

from harness import TWO_DEVICES, CommandTest, total

ROWS = 2000
SMALL_DEVICE = ("--devices", "cpu", "--no-zero-copy", "--memory-limit", "64K")

JOB = """
    params: {split: auto}
    programs:
      - source: |
          kernel void multiply(global const int *starts, global const int *columns,
                               global const uint *values, global const uint *u, global uint *v) {
              int row = get_global_id(0);
              uint sum = 0;
              for (int at = starts[row]; at < starts[row + 1]; at++)
                  sum += values[at] * u[columns[at]];
              v[row] = sum;
          }
          kernel void halve(global int *starts) { starts[get_global_id(0)] /= 2; }
    data:
      starts: {load: starts.npy}
      columns: {load: columns.npy}
      values: {load: values.npy}
      u: {load: u.npy}
      v: {like: u, save: v.npy}
    tasks:
"""
MULTIPLY = """
      - kernel: multiply
        range: v
        local: [8]
        split: $(split)
        args: [starts, {read: columns, between: starts}, {read: values, between: %s}, u, v]
"""


class SparseTest(CommandTest):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(5)
        self.starts = np.cumsum([0, *random.integers(0, 60, ROWS)]).astype("i4")
        self.columns = random.integers(0, ROWS, self.starts[-1]).astype("i4")
        self.values = random.integers(0, 1000, self.starts[-1]).astype("u4")
        self.u = random.integers(0, 1000, ROWS).astype("u4")
        self.write_job(JOB + MULTIPLY % "starts", kernels=False)

    def multiply(self, *options, starts=None):
        for name in "starts", "columns", "values", "u":
            np.save(f"{name}.npy", getattr(self, name))
        stats = self.run_job(*options)
        starts = self.starts if starts is None else starts
        products = self.values * self.u[self.columns]
        self.assert_saved("v.npy", np.array([products[a:b].sum() for a, b in
                                             zip(starts, starts[1:])], "u4"))
        return total(stats, "bytes_in")

    def test_each_device_receives_only_its_rows(self):
        received = self.multiply(*TWO_DEVICES, "--set", "split=2")
        matrix = self.columns.nbytes + self.values.nbytes
        self.assertEqual(received, matrix + self.starts.nbytes + 4 + 2 * self.u.nbytes)

    def test_a_matrix_of_several_times_the_budget_streams(self):
        self.assertGreater(self.values.nbytes, 3 * 64 * 1024)
        self.multiply(*SMALL_DEVICE)

    def test_launches_over_different_rows_each_keep_their_own(self):
        halves = [MULTIPLY.replace("range: v", f"range: [1000]\n        offset: [{offset}]")
                  for offset in (0, 1000)]
        self.write_job(JOB + "".join(halves) % ("starts", "starts"), kernels=False)
        self.multiply(*SMALL_DEVICE)

    def test_a_guard_may_keep_the_last_work_items_from_their_rows(self):
        job = JOB.replace("uint sum = 0;", "if (row >= 1995) return; uint sum = 0;")
        job = job.replace("{like: u,", "{like: u, fill: 0,")
        self.write_job(job + MULTIPLY % "starts", kernels=False)
        self.multiply(*SMALL_DEVICE, starts=np.minimum(self.starts, self.starts[1995]))

    def test_rows_that_a_kernel_has_changed_are_looked_at_again(self):
        halve = "      - {kernel: halve, range: starts, args: [starts]}"
        self.write_job(JOB + MULTIPLY % "starts" + halve + MULTIPLY % "starts", kernels=False)
        self.multiply(*TWO_DEVICES, "--set", "split=3", starts=self.starts // 2)

    def test_rows_that_do_not_rise_are_read_whole(self):
        self.starts[[10, 1500]] = self.starts[[1500, 10]]
        self.multiply(*TWO_DEVICES, "--set", "split=2")

    def test_the_plan_shows_it_and_mistakes_are_named(self):
        self.multiply()
        self.assertIn("{read: values, between: starts}", self.clweave("plan", "job.yaml").stdout)
        self.write_job(JOB + MULTIPLY % "u", kernels=False)
        self.clweave("run", "job.yaml", status=2, says="a task has one data of rows")


unittest.main()
