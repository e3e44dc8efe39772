"""What --resume still counts as done: after a sweep has grown, and from release 0.1."""
import os
import shutil
import struct
import unittest
from pathlib import Path

import numpy as np

from harness import CommandTest, digest

# What release 0.1 wrote for the jobs in release_0_1/, with each output's time of modification.
SWEEP_RECORDS = {1: (1798375649387205050, "clweave-done 1 1d38e022cc0922e7 4bc967163f7e1ded\n"),
                 2: (1798375649387404357, "clweave-done 1 d3497d184218bc0c f946cb9489532b59\n")}
FILE_RECORD = (1798375649159629144, "clweave-done 1 5337423709427c18 b6e2389a030063dd\n")


def record_of_file(path):
    """FILE_RECORD, for an input at another place. It starts from that job's digest."""
    stamp = digest(os.fsencode(path) + b"\0" + struct.pack("<3Q", 1, 10**9, 0))
    inputs = digest(struct.pack("<2Q", stamp, stamp), 0xfc319d54f1316bc8)
    return f"clweave-done 1 {inputs:016x} b6e2389a030063dd\n"


def place_output(name, value, time, record):
    os.makedirs("out/.clweave", exist_ok=True)
    Path("out", name).write_bytes(bytes([value]))
    os.utime(f"out/{name}", ns=(time, time))
    Path(f"out/.clweave/{digest(name.encode() + bytes(1)):016x}").write_text(record)


class Records(CommandTest):
    def test_records_of_release_0_1_still_count(self):
        shutil.copytree(Path(__file__).with_name("release_0_1"), ".", dirs_exist_ok=True)
        for seed, record in SWEEP_RECORDS.items():
            place_output(f"{seed}.raw", 2 * seed, *record)
        self.assert_items(self.run_job("--resume", job="sweep.yaml"), skipped=2)
        Path("sweep.yaml").write_text(Path("sweep.yaml").read_text().replace("1..3", "0..4"))
        self.assert_items(self.run_job("--resume", job="sweep.yaml"), done=2, skipped=2)

        self.assertEqual(record_of_file("/tmp/records/a.bin"), FILE_RECORD[1])
        Path("a.bin").write_bytes(b"\5")
        for time, counts in [(10**9, {"skipped": 1}), (10**9 + 1, {"done": 1})]:
            os.utime("a.bin", (time, time))
            place_output("a.raw", 10, FILE_RECORD[0], record_of_file(os.path.realpath("a.bin")))
            self.assert_items(self.run_job("--resume", job="files.yaml"), **counts)
        self.assertEqual(Path("out/a.raw").read_bytes(), b"\x0a")

    def test_a_sweep_that_grows_runs_only_its_new_items(self):
        job = """
            params: {count: 2, base: 10, start: $(base+1)}
            for_each: {sigma: [1, 2], seed: 0..$(count)}
            data:
              a: {type: i64, size: 1, fill: $(start+sigma*seed), save: out/$(sigma)-$(seed).npy}
        """
        self.write_job(job, kernels=False)
        self.assert_items(self.run_job(), done=4)
        self.assert_items(self.run_job("--resume", "--set", "count=3"), done=2, skipped=4)
        self.write_job(job.replace("[1, 2]", "[5, 1, 2]").replace("count: 2", "count: 3"),
                       kernels=False)
        self.assert_items(self.run_job("--resume"), done=3, skipped=6)
        self.assert_items(self.run_job("--resume", "--set", "base=20"), done=9)
        self.assert_saved("out/5-2.npy", np.array([31]))

    def test_a_row_runs_again_only_if_what_it_computes_from_changes(self):
        job = """
            for_each: {row: {table: sets.csv}}
            data: {a: {type: i64, size: 1, fill: $(n), save: out/$(name).npy}}
        """
        self.write_job(job, kernels=False)
        Path("sets.csv").write_text("name,n\na,1\nb,2\n")
        self.assert_items(self.run_job(), done=2)
        Path("sets.csv").write_text("n;note;name\n9;new;c\n1;kept;a\n3;changed;b\n")
        self.assert_items(self.run_job("--resume"), done=2, skipped=1)
        self.write_job(job.replace("$(n)", "$(row)"), kernels=False)
        self.run_job()
        Path("sets.csv").write_text("name\nc\nb\na\n")
        self.assert_items(self.run_job("--resume"), done=2, skipped=1)
        self.assert_saved("out/a.npy", np.array([2]))


unittest.main()
