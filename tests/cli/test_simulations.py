"""Long loops: files and values in the middle of them, checkpoints, and their progress."""
import os
import re
import signal
import time
import unittest
from pathlib import Path

import numpy as np

from harness import TWO_DEVICES, CommandTest, listed, read_table, step_ring, total

# `part` is never wholly defined, which a checkpoint must bear.
RING = """
    params: {frames: 12, amount: 1}
    data:
      u: {load: start.npy, save: out/end.npy}
      v: {like: u}
      kick: {like: u}
      part: {type: i32, size: [4]}
    tasks:
      - {fill: part, at: [0..2], value: 0}
      - repeat: $(frames)
        index: frame
        tasks:
          - {load: kick, from: "kicks/$(frame%3).npy"}
          - {copy: kick, to: u, at: [0..2]}
          - repeat: 101
            tasks:
              - kernel: step_ring
                range: u
                args: [{read: u, at: [x], halo: 1, wrap: true}, {write: v, at: [x]}, 64, $(amount)]
              - swap: [u, v]
          - {save: u, to: "out/$(frame:03).npy"}
          - {kernel: add, range: [1], args: [{update: part, at: [0..2]}, 0], split: off}
"""

COUNTDOWN = """
    data:
      n: {type: i32, size: [1], fill: 0, save: out/n.npy}
      state: {type: u32, size: [1], fill: 1}
    tasks:
      - repeat: 100000
        until: {data: n, at_most: -1050, every: 7}
        tasks:
          - {kernel: add, range: n, args: [n, -1]}
          - {kernel: spin, range: state, args: [state, 2000000]}
"""


def checkpoints():
    return list(Path().glob("**/.clweave/*.checkpoint"))


class Simulations(CommandTest):
    def prepare_ring(self):
        """Returns the frames."""
        u = np.arange(64, dtype="u4")
        np.save("start.npy", u)
        os.mkdir("kicks")
        for i in range(3):
            np.save(f"kicks/{i}.npy", u * 0 + i)
        frames = []
        for frame in range(12):
            u = np.concatenate([u[:2] * 0 + frame % 3, u[2:]])
            for _ in range(101):
                u = step_ring(u, 1)
            frames.append(u)
        self.write_job(RING)
        return frames

    def assert_frames(self, frames):
        self.assertEqual(listed("out"), [f"{i:03}.npy" for i in range(12)] + ["end.npy"])
        for i, frame in enumerate(frames):
            self.assert_saved(f"out/{i:03}.npy", frame)
        self.assert_saved("out/end.npy", frames[-1])

    def wait_for(self, process, condition):
        while process.poll() is None and not condition():
            time.sleep(0.001)

    def kill_at_frame(self, frame, *arguments):
        """A frame that goes into a pipe, which nothing reads, keeps the run from its end."""
        os.makedirs("out", exist_ok=True)
        os.mkfifo(f"out/{frame:03}.npy")
        process = self.start("--checkpoint", "1e-6", *arguments)
        self.wait_for(process, Path(f"out/{frame - 1:03}.npy").exists)
        process.kill()
        self.assertEqual(process.wait(60), -signal.SIGKILL)
        os.remove(f"out/{frame:03}.npy")

    def test_files_in_a_loop_count_for_resume(self):
        frames = self.prepare_ring()
        self.run_job(*TWO_DEVICES)
        self.assert_frames(frames)
        self.assert_items(self.run_job("--resume"), skipped=1)
        for change in (lambda: os.remove("out/007.npy"), lambda: os.utime("kicks/2.npy", (1, 1))):
            change()
            self.assert_items(self.run_job("--resume"), done=1)
        os.remove("kicks/2.npy")
        stats = self.run_job(status=2, says=["cannot load kicks/2.npy", "frame = 2"])
        self.assertEqual(total(stats, "launches"), 0)

    def test_the_devices_go_on_while_a_frame_is_written(self):
        frames = self.prepare_ring()
        os.mkdir("out")
        os.mkfifo("out/000.npy")
        process = self.start()
        self.wait_for(process, Path("out/002.npy").exists)
        self.assert_saved("out/002.npy", frames[2])
        self.assertEqual(Path("out/000.npy").read_bytes()[-256:], frames[0].tobytes())
        self.assertEqual(process.wait(60), 0)

    def test_a_killed_run_continues_on_other_devices_with_the_same_bits(self):
        frames = self.prepare_ring()
        self.kill_at_frame(4, "--devices", "cpu")
        self.kill_at_frame(8, "--resume", *TWO_DEVICES)
        stats = self.run_job("--resume", "--devices", "cpu/2:0", says="continuing from")
        self.assertLessEqual(total(stats, "launches"), 5 * 102)
        self.assert_frames(frames)
        self.assertEqual(checkpoints(), [])
        self.assert_items(self.run_job("--resume"), skipped=1)

    def test_a_checkpoint_is_refused_for_another_job_and_when_it_is_damaged(self):
        frames = self.prepare_ring()
        self.kill_at_frame(4)
        [path] = checkpoints()
        good = path.read_bytes()
        self.assertTrue(good.startswith(b"clweave-checkpoint 1\n"))
        self.run_job("--resume", "--set", "amount=2", status=2, says="of another job")
        self.assertEqual(path.read_bytes(), good)
        for contents, words in [(good[:-1], "damaged"),
                                (good.replace(b" 1\n", b" 2\n", 1), "version"),
                                (good[:-99] + bytes([good[-99] ^ 1]) + good[-98:], "damaged")]:
            path.write_bytes(contents)
            self.run_job("--resume", status=2, says=[words, "leave out --resume"])
        path.write_bytes(good)
        os.utime("kicks/1.npy", (1, 1))
        self.run_job("--resume", status=2, says="kicks/1.npy has changed")
        self.assertEqual(total(self.run_job("--devices", "cpu/2:0"), "launches"), 12 * 102)
        self.assert_frames(frames)

    def test_a_signal_stores_a_checkpoint_and_no_pass_runs_twice(self):
        self.write_job(COUNTDOWN)
        process = self.start("--checkpoint", "1000")
        line = process.stderr.readline()
        while "left" not in line and line:
            line = process.stderr.readline()
        self.assertRegex(line, r"^running for .*, pass \d+/100000, at most [\d.]+ \w+ left, load")
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(60), 130)
        before = total(self.read_stats(), "launches")
        self.assertEqual(len(checkpoints()), 1)
        stats = self.run_job("--resume", "--checkpoint", "1000", says=f"after {before // 2} passes")
        self.assertEqual(before + total(stats, "launches"), 2 * 1050)
        self.assert_saved("out/n.npy", np.array([-1050], "i4"))

    def test_progress_follows_the_devices_and_not_what_is_submitted(self):
        self.write_job("""
            data: {state: {type: u32, size: [1], fill: 1}}
            tasks: [{repeat: 900, tasks: [{kernel: spin, range: state, args: [state, 20000000]}]}]
        """)
        process = self.start()
        line = process.stderr.readline()
        while "left" not in line and line:
            line = process.stderr.readline()
        shown, launches = map(int, re.search(r"pass (\d+)/900, .* (\d+) launch", line).groups())
        self.assertTrue(launches / 2 <= shown <= launches + 2, line)

    def test_a_value_comes_from_data_and_an_item_loads_what_it_has_saved(self):
        self.write_job("""
            for_each: {seed: [1, 2]}
            data:
              n: {type: i32, size: [2], fill: $(seed)}
              wide: {type: f64, size: [1, 2], convert: f64}
            tasks:
              - repeat: 1500
                tasks:
                  - {fill: n, at: [0], value: 0}
                  - {kernel: add, range: n, args: [n, 1]}
                  - {kernel: add, range: n, args: [n, {value_of: n}]}
              - {save: n, to: scratch/$(seed).npy}
              - {load: wide, from: scratch/$(seed).npy, reshape: [1, 2]}
              - {kernel: add, range: n, args: [n, {value_of: wide}]}
            table: {save: out.csv, columns: {n: {data: n, at: [1]}}}
        """)
        self.run_job()
        self.assertEqual(read_table("out.csv"), [["n"], ["3003"], ["3004"]])

    def test_mistakes_with_files_and_values_in_tasks(self):
        np.save("small.npy", np.zeros(3, "i4"))
        for task, status, words in [
            ("{save: n, to: out/$(t+seed).npy}", 2, "the same path, out/1.npy"),
            ("{save: n, to: $(seed).npy}, {load: n, from: 1.npy}", 2, "would be overwritten"),
            ("{load: n, from: small.npy}", 2, "its size is [3], but the job says [2]"),
            ("{save: unset, to: $(seed).npy}", 2, "undefined"),
            ("{save: n, to: $(seed).png}", 2, "only u8 or u16"),
            ("{save: n, to: job.yaml/$(seed)-$(t).npy}", 1, "cannot write job.yaml/0-0.npy"),
            ("{kernel: add, range: n, args: [{value_of: n}, 1]}", 2, "gives a number"),
            ("{kernel: add, range: n, args: [n, {value_of: half}]}", 1, "0.5 is not an integer"),
        ]:
            with self.subTest(task):
                self.write_job(f"""
                    for_each: {{seed: 0..2}}
                    data: {{n: {{type: i32, size: [2], fill: 0}}, unset: {{like: n}},
                           half: {{type: f32, size: [1], fill: 0.5}}}}
                    tasks: [{{repeat: 2, index: t, tasks: [{task}]}}]
                """)
                self.run_job(status=status, says=["job.yaml:5:", words])


unittest.main()
