"""Runs that are killed, interrupted or out of disk space, and what they show meanwhile."""
import fcntl
import os
import pty
import resource
import signal
import time
import unittest
from pathlib import Path

import numpy as np

from harness import SCALE_BATCH, SPIN_SWEEP, TWO_DEVICES, CommandTest, digest, listed, spun

MANY_ITEMS = ("--set", "count=600", "--set", "rounds=20000")

LONG_LOOP = """
    data: {state: {type: u32, size: [1], fill: 1, save: out/state.npy}}
    tasks:
      - repeat: 1000000000
        tasks: [{kernel: spin, range: state, args: [state, ROUNDS]}]
"""


class Stops(CommandTest):
    def stop_midway(self, number):
        """Returns the stopped process, and how many items it has saved."""
        self.write_job(SPIN_SWEEP)

        # The last item waits for a reader, so the batch cannot finish before the signal.
        os.mkdir("out")
        os.mkfifo("out/599.npy")
        process = self.start(*MANY_ITEMS)
        while process.poll() is None and len(list(Path("out").glob("*.npy"))) < 20:
            time.sleep(0.001)
        process.send_signal(number)
        process.wait(60)
        os.remove("out/599.npy")
        return process, len(list(Path("out").glob("*.npy")))

    def resume(self):
        stats = self.run_job(*MANY_ITEMS, "--resume", *TWO_DEVICES)
        self.assertEqual(listed("out"), sorted(f"{seed}.npy" for seed in range(600)))
        np.testing.assert_array_equal([np.load(f"out/{seed}.npy")[0] for seed in range(600)],
                                      spun(range(600), 20000))
        return stats

    def test_resume_finishes_what_kill_9_left(self):
        process, saved = self.stop_midway(signal.SIGKILL)
        self.assertEqual(process.returncode, -signal.SIGKILL)
        items = self.resume()["items"]
        self.assertTrue(0 < items["skipped"] <= saved < 600, items)
        self.assertEqual(items["done"] + items["skipped"], 600)

    def test_ctrl_c_leaves_whole_files_and_true_statistics(self):
        process, saved = self.stop_midway(signal.SIGINT)
        self.assertEqual(process.returncode, 130)
        self.assertEqual(len(listed("out")), saved)
        self.assert_items(self.read_stats(), done=saved)
        self.assert_items(self.resume(), done=600 - saved, skipped=saved)

    def test_a_signal_ends_a_long_loop_and_a_long_kernel(self):
        for rounds, number in [("1000", signal.SIGTERM), ("4000000000", signal.SIGINT)]:
            self.write_job(LONG_LOOP.replace("ROUNDS", rounds))
            process = self.start()
            self.assertRegex(process.stderr.readline(),
                             r"^running for .*, load \d+%.*launch(es)?\n$")
            process.send_signal(number)
            self.assertEqual(process.wait(60), 130)
            self.assertIn("interrupted", process.stderr.read())
            self.assertEqual(listed("."), ["job.yaml", "stats.json"])
            os.remove("stats.json")

    def test_a_terminal_gets_one_changing_line(self):
        self.write_job(SPIN_SWEEP)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.start("--set", "count=5000", *TWO_DEVICES, stderr=terminal,
                   env={**os.environ, "TERM": "xterm"})
        os.close(terminal)
        shown = ""
        while shown.count("left") < 2:
            shown += os.read(screen, 1000).decode()
        self.assertRegex(shown,
                         r"\r\x1b\[K\d+/5000 items, [\d.]+/s, [\d.]+ \w+ left, load \d+% \d+%")
        self.assertNotIn("\n", shown)

    def test_a_save_that_does_not_fit_leaves_the_old_file(self):
        inputs = self.make_inputs("ab")
        self.write_job(SCALE_BATCH)
        self.run_job()
        np.save("in/b.npy", np.zeros(1 << 21, "f4"))

        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (6 << 20, 6 << 20))
        stats = self.run_job(preexec_fn=limit_files, status=1, says="cannot write out/b.npy")
        self.assert_items(stats, done=1, failed=1)
        self.assertEqual(listed("out"), ["a.npy", "b.npy"])
        self.assert_saved("out/b.npy", 2 * inputs["b"])
        self.assert_items(self.run_job("--resume"), done=1, skipped=1)

    def test_resume_does_not_take_the_outputs_of_another_run_in_the_folder(self):
        data = "data:\n  a: {type: i64, size: [1], fill: VALUE, save: a.npy}\n"
        self.write_job(data.replace("VALUE", "1") + "  b: {like: a, fill: 0, save: b.npy}",
                       kernels=False)
        self.write_job(data.replace("VALUE", "2"), "other.yaml", kernels=False)

        # The lock on its second output keeps the run between its first output and its record.
        with open(f".clweave-{digest(b'b.npy' + bytes(1)):016x}.part", "w") as draft:
            fcntl.flock(draft, fcntl.LOCK_EX)
            process = self.start()
            while process.poll() is None and not os.path.exists("a.npy"):
                time.sleep(0.001)
            self.clweave("run", "other.yaml")
        self.assertEqual(process.wait(60), 0)
        self.assert_saved("a.npy", np.array([2]))
        self.assert_items(self.run_job("--resume"), done=1)
        self.assert_saved("a.npy", np.array([1]))

    def test_a_drawing_appears_whole_or_not_at_all(self):
        self.write_job("data: {a: {type: u8, size: [1]}}\n"
                       "tasks: [{repeat: 900, tasks: [{fill: a, value: 0}]}]", kernels=False)
        self.clweave("plan", "job.yaml", "--dot", "out/a.dot")
        drawing = Path("out/a.dot").read_text()
        self.assertEqual(drawing.count("shape=box"), 900)

        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(drawing) // 2,) * 2)
        self.clweave("plan", "job.yaml", "--dot", "out/a.dot", preexec_fn=limit_files, status=1,
                     says="cannot write out/a.dot: File too large")
        self.assertEqual(listed("out"), ["a.dot"])
        self.assertEqual(Path("out/a.dot").read_text(), drawing)

    def test_what_the_host_cannot_hold_fails_at_once(self):
        self.write_job("data: {a: {type: u8, size: [1.5e13], fill: 0, save: a.raw}}", kernels=False)
        self.assert_items(self.run_job(status=1, says="takes 13.6 TiB"), failed=1)

    def test_a_full_disk_is_named_for_every_format(self):
        for name in ("a.npy", "a.png", "a.raw", "a.tif", "a.jpg"):
            os.symlink("/dev/full", name)
            self.write_job(f"data: {{a: {{type: u8, size: [9, 9], fill: 0, save: {name}}}}}",
                           kernels=False)
            self.run_job(status=1, says=f"cannot write {name}: No space left")


unittest.main()
