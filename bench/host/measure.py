#!/usr/bin/env python3
"""Takes a file of four times the host's limit through one kernel, against copying it with cp.

The two take turns, and each writes a new file. The result is verified, and a first round that
warms the driver's cache is not counted. Needs only Python's own library.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MIB = 1 << 20
INVERTED = bytes(range(255, -1, -1))

JOB = """clweave: 1
programs:
  - source: |
      kernel void invert(global const uint *in, global uint *out) {
          out[get_global_id(0)] = ~in[get_global_id(0)];
      }
data:
  a: {load: in.raw, type: u32}
  b: {like: a, save: out.raw}
tasks:
  - {kernel: invert, range: a, args: [{read: a, at: [x]}, {write: b, at: [x]}]}
"""


def flush(path: Path, forgets: bool) -> None:
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        if forgets:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def execute(folder: Path, is_cold: bool, *command: str) -> tuple[float, float]:
    """Returns the seconds and the peak of resident memory, in MiB."""
    (folder / "out.raw").unlink(missing_ok=True)
    flush(folder / "in.raw", is_cold)
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as child:
        messages = child.stderr.read() if child.stderr else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(messages)
    if is_cold:
        flush(folder / "out.raw", False)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def make_input(folder: Path, mebibytes: int) -> None:
    block = os.urandom(MIB - 8)
    with open(folder / "in.raw", "wb") as file:
        for index in range(mebibytes):
            file.write(index.to_bytes(8, "little") + block)


def verify(folder: Path) -> None:
    with open(folder / "in.raw", "rb") as source, open(folder / "out.raw", "rb") as result:
        while block := source.read(MIB):
            if result.read(MIB) != block.translate(INVERTED):
                sys.exit("the result is wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the clweave command")
    parser.add_argument("--mebibytes", type=int, default=1024, help="the size of the file")
    parser.add_argument("--repetitions", type=int, default=5)
    parser.add_argument("--folder", default="/var/tmp", help="on the disk to measure")
    parser.add_argument("--devices", default="default")
    parser.add_argument("--cold", action="store_true",
                        help="read from the disk, and count the time until the output is on it")
    given = parser.parse_args()
    limit = given.mebibytes * MIB // 4
    run = (str(given.command.resolve()), "run", "job.yaml", "--host-limit", str(limit),
           "--devices", given.devices, "--stats", "stats.json")
    copies, wholes, streams, peaks = [], [], [], []
    with tempfile.TemporaryDirectory(dir=given.folder) as name:
        folder = Path(name)
        (folder / "job.yaml").write_text(JOB)
        make_input(folder, given.mebibytes)
        execute(folder, False, *run)
        verify(folder)
        for _ in range(given.repetitions):
            copies.append(execute(folder, given.cold, "cp", "--reflink=never", "in.raw",
                                  "out.raw")[0])
            seconds, peak = execute(folder, given.cold, *run)
            setup = json.loads((folder / "stats.json").read_text())["setup_seconds"]
            wholes.append(seconds)
            streams.append(seconds - setup)
            peaks.append(peak)
        verify(folder)
    print(f"{given.mebibytes} MiB under a limit of {limit // MIB} MiB: "
          f"the whole process peaks at {max(peaks):.0f} MiB")
    for label, times in [("cp", copies), ("clweave run", wholes), ("  less its setup", streams)]:
        median = statistics.median(times)
        print(f"{label:18}{median:6.2f} s ({min(times):.2f} to {max(times):.2f}), "
              f"{statistics.median(copies) / median:.0%} of the speed of cp")


if __name__ == "__main__":
    main()
