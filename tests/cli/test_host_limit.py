"""Arrays that are beyond the host's limit."""
import os
import resource
import sys
import unittest
from pathlib import Path

import numpy as np

from harness import TWO_DEVICES, CommandTest, listed, total

LIMIT = ("--host-limit", "1M", "--spill", "spill")
VALUES = np.arange(1 << 20, dtype="f4")

SCALE = """
    data:
      a: {load: in.npy}
      b: {like: a, save: out/b.npy}
    tasks:
      - {kernel: scale, range: a, args: [{read: a, at: [x]}, {write: b, at: [x]}, 2]}
"""

# A child's peak starts at that of its parent, so the command gets a small one.
PEAK = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (VALUES.nbytes // 2,) * 2)


class HostLimit(CommandTest):
    def setUp(self):
        super().setUp()
        np.save("in.npy", VALUES)
        os.mkdir("spill")

    def test_a_file_goes_through_a_kernel_once_without_spilling(self):
        self.write_job(SCALE)
        os.rmdir("spill")
        for devices in [(), TWO_DEVICES]:
            stats = self.run_job(*LIMIT, *devices)
            self.assert_saved("out/b.npy", 2 * VALUES)
            self.assertEqual(total(stats, "bytes_in"), VALUES.nbytes)
            self.assertEqual(total(stats, "bytes_out"), VALUES.nbytes)
            self.assertLessEqual(total(stats, "peak_bytes"), 1 << 18)
            self.assertEqual(listed("out"), ["b.npy"])
        self.assert_items(self.run_job(*LIMIT, "--resume"), skipped=1)

    def test_memory_grows_by_no_more_than_the_limit(self):
        self.write_job("""
            data:
              a: {load: in.npy}
              between: {like: a}
              b: {like: a, save: out/b.npy}
            tasks:
              - {kernel: scale, range: a, args: [{read: a, at: [x]}, {write: between, at: [x]}, 2]}
              - repeat: 2
                tasks: [{save: between, to: out/between.npy}]
              - {kernel: scale, range: a, args: [{read: between, at: [x]}, {write: b, at: [x]}, 2]}
        """)

        def peak():
            return int(self.clweave("run", "job.yaml", "--host-limit", "16M", "--spill", "spill",
                                    launcher=(sys.executable, "-c", PEAK)).stdout)

        np.save("in.npy", VALUES[:64])
        small = min(peak(), peak())  # compiling takes memory too
        values = np.tile(VALUES, 16)
        np.save("in.npy", values)
        self.assertLess(min(peak(), peak()) - small, 16 << 20)
        self.assert_saved("out/between.npy", 2 * values)
        self.assert_saved("out/b.npy", 4 * values)
        self.assertEqual(listed("spill"), [])

    def test_a_raw_file_is_updated_into_another_and_stays_as_it_was(self):
        words = np.arange(1 << 20, dtype="i4")
        Path("in.raw").write_bytes(b"abc" + words.tobytes())
        self.write_job("""
            data: {a: {load: in.raw, type: i32, offset: 3, save: out.raw}}
            tasks: [{kernel: add, range: a, args: [{update: a, at: [x]}, 5]}]
        """)
        self.run_job(env=os.environ | {"CLWEAVE_HOST_LIMIT": "1M", "CLWEAVE_SPILL": "absent"})
        self.assertEqual(Path("out.raw").read_bytes(), (words + 5).tobytes())
        self.assertEqual(Path("in.raw").read_bytes(), b"abc" + words.tobytes())

    def test_loops_swaps_and_shared_data(self):
        swap = """
            data:
              table: {load: in.npy, shared: true}
              a: {like: table, save: a.npy}
              b: {like: table}
            tasks:
              - {kernel: scale, range: a, args: [{read: table, at: [x]}, {write: b, at: [x]}, 2]}
              - swap: [a, b]
        """
        self.write_job(swap)
        self.run_job(*LIMIT)
        self.assert_saved("a.npy", 2 * VALUES)
        self.write_job(swap.rstrip() + """
              - repeat: 3
                tasks:
                  - {kernel: scale, range: a, args: [{read: a, at: [x]}, {write: b, at: [x]}, 2]}
                  - swap: [a, b]
        """)
        self.run_job(*LIMIT, *TWO_DEVICES)
        self.assert_saved("a.npy", 16 * VALUES)

    def test_a_checkpoint_of_spilled_data_is_continued(self):
        words = np.arange(1001 * 1111, dtype="i4").reshape(1001, 1111)
        np.save("in.npy", words)
        self.write_job("""
            data:
              a: {load: in.npy, save: a.npy}
              mark: {type: i32, size: [1], fill: 0}
            tasks:
              - repeat: 3
                index: pass
                tasks:
                  - {fill: a, at: [0..1, $(pass)..$(pass+1)], value: -1}
                  - {save: mark, to: $(pass)/mark.npy}
        """)
        Path("2").touch()
        self.run_job(*LIMIT, "--checkpoint", 1e-9, status=1)
        os.remove("2")
        self.run_job(*LIMIT, "--resume", says="continuing from the checkpoint")
        words[:3, 0] = -1
        self.assert_saved("a.npy", words)

    def test_files_that_must_be_decoded_still_load(self):
        self.write_job(SCALE.replace("in.npy", "in.npy, convert: f32"))
        for kind in [">f4", "i4"]:
            np.save("in.npy", VALUES.astype(kind))
            self.run_job(*LIMIT)
            self.assert_saved("out/b.npy", 2 * VALUES)

    def test_images_come_from_files_and_go_to_them(self):
        self.write_job("""
            data:
              a: {load: in.npy, channels: 3}
              b: {like: a, save: b.npy}
            tasks:
              - {kernel: shift_image, range: a, args: [a, {sampler: nearest}, b]}
        """)
        np.save("in.npy", np.random.default_rng(1).integers(0, 256, (500, 700, 3), "u1"))
        self.run_job()
        expected = np.load("b.npy")
        os.remove("b.npy")
        self.run_job(*LIMIT, "--memory-limit", "8M")
        self.assert_saved("b.npy", expected)

    def test_a_full_disk_leaves_the_old_output(self):
        self.write_job(SCALE)
        self.run_job(*LIMIT)
        np.save("in.npy", VALUES + 1)
        self.run_job(*LIMIT, status=1, preexec_fn=limit_files,
                     says=["cannot write out/b.npy", "cannot reserve 4", "File too large"])
        self.assertEqual(listed("out"), ["b.npy"])
        self.assert_saved("out/b.npy", 2 * VALUES)

    def test_a_spill_folder_that_fails_is_named(self):
        self.write_job("""
            data:
              a: {load: in.npy, convert: f64, save: out/a.npy}
            tasks: [{repeat: 2, tasks: [{fill: a, value: 1}]}]
        """)
        self.run_job(*LIMIT, status=1, preexec_fn=limit_files,
                     says=["a spill file in spill", "File too large"])
        os.rmdir("spill")
        self.run_job(*LIMIT, status=1, says=["a spill file in spill", "No such file"])
        self.assertFalse(os.path.exists("out/a.npy"))


if __name__ == "__main__":
    unittest.main()
