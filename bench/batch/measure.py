#!/usr/bin/env python3
"""Measures batches and long loops through the real command. Needs only Python's own library.

  memory   peak memory of 10,000 items against 1,000
  busy     how busy a compute-bound batch keeps each device
  speed    a batch of pictures against a plain load, run, save loop
  tiff     the same for TIFF files of 16 bits, plain and compressed
  results  peak memory and disk of a table and totals over 100,000 items against 10,000
  repeat   peak memory of a million launches against ten thousand

Results are verified, and a first run that warms the driver's cache is not counted.
"""
import argparse
import filecmp
import json
import os
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


@dataclass
class Run:
    seconds: float
    peak_mib: float
    output: str


def execute(*command: object) -> Run:
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed:\n{output}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


@dataclass
class Bench:
    programs: Path
    kind: str
    repetitions: int
    scratch: Path

    def job(self, name: str, devices: str = "", **settings: object) -> tuple[Run, Any]:
        """Returns the run and its statistics. Its outputs replace the folder `out`."""
        settings.setdefault("out", self.scratch / "out")
        shutil.rmtree(str(settings["out"]), ignore_errors=True)
        stats = self.scratch / "stats.json"
        run = execute(self.programs / "clweave", "run", HERE / name, "--stats", stats,
                      "--devices", devices or self.kind,
                      *(f"--set={key}={value}" for key, value in settings.items()))
        return run, json.loads(stats.read_text())

    def paint(self, count: int, side: int, extension: str, compression: str = "none") -> Path:
        folder = self.scratch / "in"
        deep = {"type": "u16", "channels": 1, "kernel": "paint_deep"} if extension == "tif" else {}
        self.job("paint.yaml", "", count=count, side=side, format=extension, out=folder,
                 compression=compression, **deep)
        return folder

    def memory(self) -> None:
        peaks = []
        for count in (10, 1000, 10000):
            run, stats = self.job("blur.yaml", input=self.paint(count, 64, "npy"), format="npy")
            assert stats["items"]["done"] == count
            peaks.append(run.peak_mib)
        print(f"memory: {peaks[1]:.1f} MiB for 1,000 items, {peaks[2]:.1f} MiB for 10,000: "
              f"{peaks[2] / peaks[1]:.3f}x (target: at most 1.2x)")

    def busy(self) -> None:
        devices, width = ("gpu", 1 << 21) if self.kind == "gpu" else ("cpu/2", 512)
        self.job("spin.yaml", devices, width=width, count=8)
        _, stats = self.job("spin.yaml", devices, width=width, count=200)
        loads = ", ".join(f"{100 * device['busy_seconds'] / stats['seconds']:.1f}%"
                          for device in stats["devices"])
        print(f"busy: {loads} on {devices}, over 200 items in {stats['seconds']:.2f} s "
              "(target: each at least 90%)")

    def race(self, count: int, side: int, extension: str, compression: str = "none") -> None:
        folder = self.paint(count, side, extension, compression)
        settings: dict[str, object] = {"input": folder, "format": extension}
        if extension == "tif":
            settings.update(channels=1, kernel="blur_deep", compression=compression)
        files = sorted(folder.glob(f"*.{extension}"))
        out = self.scratch / "plain"
        loop = (self.programs / "batch-plain-loop", self.kind, HERE / "kernels.cl", compression,
                out)
        execute(*loop, files[0])
        self.job("blur.yaml", "", **settings)
        samples = []
        for _ in range(self.repetitions):
            shutil.rmtree(out)
            plain = execute(*loop, *files)
            ours, stats = self.job("blur.yaml", "", **settings)
            samples.append((plain.seconds, ours.seconds,
                            float(plain.output.split()[-1]), stats["seconds"]))
        assert all(filecmp.cmp(out / file.name, self.scratch / "out" / file.name, shallow=False)
                   for file in files)
        times = [statistics.median(column) for column in zip(*samples)]
        pixels = f"16 bits, compression {compression}," if extension == "tif" else "3"
        print(f"speed: {count} .{extension} files of {side} x {side} x {pixels} on {self.kind} and "
              f"{os.cpu_count()} cores, median of {self.repetitions}")
        for what, (slow, fast) in ("whole process", times[:2]), ("without start-up", times[2:]):
            print(f"  {what}: plain loop {slow:.2f} s, clweave {fast:.2f} s: {slow / fast:.2f}x")

    def speed(self) -> None:
        count = 120 if self.kind == "gpu" else 24
        self.race(count, 1024, "png")
        self.race(count, 2048, "npy")
        print("  (target on a GPU: at least 3x)")

    def tiff(self) -> None:
        self.race(500 if self.kind == "gpu" else 24, 2048, "tif")
        self.race(48 if self.kind == "gpu" else 8, 2048, "tif", "deflate")
        print("  (target on a GPU: at least 5x)")

    def results(self) -> None:
        out = self.scratch / "out"
        for count in (10, 10000, 100000):
            run, _ = self.job("results.yaml", count=count)
            mean = struct.unpack("<f", (out / "mean.npy").read_bytes()[-4:])[0]
            rows = (out / "table.csv").read_text().count("\n") - 1
            assert (mean, rows) == ((count - 1) / 2, count)
            kept = sum(path.stat().st_blocks for path in out.glob(".clweave/*/*")) / 2048
            if count > 10:
                print(f"results: {count:,} items in {run.seconds:.1f} s, with {run.peak_mib:.1f} "
                      f"MiB of memory and {kept:.1f} MiB of records")

    def repeat(self) -> None:
        peaks = []
        for passes in (10, 5000, 500000):
            run, _ = self.job("repeat.yaml", passes=passes)
            result = int.from_bytes((self.scratch / "out/sum.raw").read_bytes(), "little")
            assert result == passes * (passes + 1) // 2 % 2**32
            peaks.append(run.peak_mib)
        print(f"repeat: {peaks[1]:.1f} MiB for 10,000 launches, {peaks[2]:.1f} MiB for 1,000,000 "
              f"in {run.seconds:.1f} s: {peaks[2] / peaks[1]:.3f}x (target: flat)")


def main() -> None:
    measures = {"memory": Bench.memory, "busy": Bench.busy, "speed": Bench.speed,
                "tiff": Bench.tiff, "results": Bench.results, "repeat": Bench.repeat}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=list(measures))
    parser.add_argument("--programs", type=Path, default=HERE.parents[1] / "build/bin",
                        help="the folder of clweave and batch-plain-loop")
    parser.add_argument("--kind", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--repetitions", type=int, default=3, help="of `speed` and `tiff`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLWEAVE_CACHE"] = f"{scratch}/cache"
        bench = Bench(arguments.programs.resolve(), arguments.kind, arguments.repetitions,
                      Path(scratch))
        for name in arguments.only or measures:
            measures[name](bench)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
