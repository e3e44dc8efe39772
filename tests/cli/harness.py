"""Runs the real command in a scratch folder."""
import csv
import json
import os
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

import numpy as np

COMMAND = os.environ["CLWEAVE_COMMAND"]
ROOT = Path(__file__).resolve().parents[2]
KERNELS = Path(__file__).resolve().with_name("kernels.cl")

# Two devices with memory of their own, so that a wrong region gives a wrong result.
TWO_DEVICES = ("--devices", "cpu/2", "--no-zero-copy")

SCALE_BATCH = """
    params: {input: in, out: out, factor: 2}
    for_each: $(input)/*.npy
    data:
      a: {load: $(item)}
      b: {like: a, save: $(out)/$(stem).npy}
    tasks:
      - {kernel: scale, range: a, args: [{read: a, at: [x]}, {write: b, at: [x]}, $(factor)]}
"""

SPIN_SWEEP = """
    params: {count: 30, rounds: 3000000}
    for_each: {seed: 0..$(count)}
    data:
      state: {type: u32, size: [1], fill: $(seed), save: out/$(seed).npy}
    tasks:
      - {kernel: spin, range: state, args: [state, $(rounds)]}
"""


def spun(seeds, rounds):
    """What the kernel `spin` makes of the seeds."""
    values = np.array(seeds, np.uint32)
    for _ in range(rounds):
        values = (values ^ values >> 15) * np.uint32(747796405) + np.uint32(1)
    return values


def step_ring(values, amount):
    """What the kernel of that name makes of the values."""
    return np.roll(values, 1) + np.uint32(3) * np.roll(values, -1) + np.uint32(amount)


def digest(contents, value=14695981039346656037):
    """FNV-1a, by which the command names its hidden files."""
    for byte in contents:
        value = (value ^ byte) * 1099511628211 % 2**64
    return value


def read_table(path, **options):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file, strict=True, **options))


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(scratch.name)

    def write_job(self, body, path="job.yaml", kernels=True):
        """The body's first line is line 2 of the file."""
        programs = f"programs: [{json.dumps(str(KERNELS))}]\n" if kernels else ""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(f"clweave: 1\n{textwrap.dedent(body).strip()}\n{programs}")

    def clweave(self, *arguments, status=0, says=(), launcher=(), **options):
        done = subprocess.run([*launcher, COMMAND, *map(str, arguments)], capture_output=True,
                              text=True, errors="surrogateescape", timeout=120, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        for words in [says] if isinstance(says, str) else says:
            self.assertIn(words, done.stderr)
        return done

    def run_job(self, *arguments, job="job.yaml", **options):
        """Returns the statistics."""
        self.clweave("run", job, "--stats", "stats.json", *arguments, **options)
        return self.read_stats()

    def read_stats(self):
        return json.loads(Path("stats.json").read_text())

    def start(self, *arguments, stderr=subprocess.PIPE, job="job.yaml", **options):
        line = [COMMAND, "run", job, "--stats", "stats.json", *arguments]
        process = subprocess.Popen(line, stderr=stderr, text=True, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def make_inputs(self, names, folder="in"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        inputs = {name: np.arange(8, dtype="f4") + i for i, name in enumerate(names)}
        for name, values in inputs.items():
            np.save(f"{folder}/{name}.npy", values)
        return inputs

    def assert_saved(self, path, expected):
        np.testing.assert_array_equal(np.load(path), expected, strict=True)

    def assert_items(self, stats, done=0, skipped=0, failed=0):
        self.assertEqual(stats["items"], {"done": done, "skipped": skipped, "failed": failed})


def total(stats, key):
    return sum(device[key] for device in stats["devices"])


def listed(folder):
    """All that is in the folder, apart from the records of --resume."""
    return sorted(set(os.listdir(folder)) - {".clweave"})
