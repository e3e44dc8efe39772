"""Times the Python versions of the applications beside the C versions on clweave."""
import argparse
import cProfile
import json
import os
import pstats
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import clweave as cw
from apps import APPS, App

KERNELS = Path(__file__).resolve().parents[1] / "apps" / "programs"
WARM_UPS = 2
TARGET = 1.1


def time_python(app: App, k: cw.Program, repetitions: int) -> float:
    """Give the median of the warm passes in milliseconds, whose results must all agree."""
    times = []
    first = None
    for _ in range(WARM_UPS + repetitions):
        app.result.fill(-1)
        start = time.perf_counter()
        app.run(k, app.result)
        times.append((time.perf_counter() - start) * 1e3)
        first = app.result.copy() if first is None else first
        assert np.array_equal(app.result, first)
    return statistics.median(times[WARM_UPS:])


def time_c(program: Path, names: list[str], device: str, repetitions: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        figures = Path(folder, "figures.json")
        subprocess.run([program.resolve(), "--devices", device, "--repetitions", str(repetitions),
                        "--json", figures, *names], check=True, stdout=subprocess.DEVNULL)
        return {row["name"]: series["median"] for row in json.loads(figures.read_text())["rows"]
                for series in row["series"] if series["label"] == "clweave, warm"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="by default all")
    parser.add_argument("--c", type=Path, default="build/bin/clweave-apps", help="the C versions")
    parser.add_argument("--devices", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--repetitions", type=int, default=7)
    parser.add_argument("--profile", action="store_true", help="show where a miss spends its time")
    parser.add_argument("--quick", action="store_true",
                        help="only check small sizes against NumPy")
    options = parser.parse_args()
    os.environ.update(CLWEAVE_DEVICES=options.devices, CLWEAVE_CACHE="")

    known = {make.__name__.replace("_", "-"): make for make in APPS}
    names = options.rows or list(known)
    if unknown := set(names) - known.keys():
        parser.error(f"there is no row {', '.join(unknown)}")
    in_c = {} if options.quick else time_c(options.c, names, options.devices, options.repetitions)
    for name in names:
        make = known[name]
        app = make(options.quick)
        k = cw.program((KERNELS / f"{make.__name__}.cl").read_text())
        if options.quick:
            app.run(k, app.result)
            np.testing.assert_allclose(app.result, app.reference(), 1e-4, 1e-4, err_msg=name)
            print(f"{name}: ok")
            continue
        ours, theirs = time_python(app, k, options.repetitions), in_c[name]
        missed = ours > TARGET * theirs
        print(f"{name:10} Python {ours:8.2f} ms, C {theirs:8.2f} ms: {ours / theirs:.2f}, "
              f"{'miss' if missed else 'met'}", flush=True)
        if missed and options.profile:
            with cProfile.Profile() as profile:
                app.run(k, app.result)
            pstats.Stats(profile).strip_dirs().sort_stats("tottime").print_stats(6)


if __name__ == "__main__":
    main()
