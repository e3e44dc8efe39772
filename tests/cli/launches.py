"""Jobs of one launch from regions.cl, which reads the grid `a` and changes the grid `b`."""
import json
from pathlib import Path

import numpy as np

from harness import CommandTest

PROGRAM = Path(__file__).resolve().with_name("regions.cl")
A = (np.arange(128, dtype="i4") ** 2 * 37 % 1009).reshape(8, 16)
B = np.full((8, 16), 5, "i4")


def line_of(text):
    """Where that first stands in the program."""
    return PROGRAM.read_text().partition(text)[0].count("\n") + 1


class LaunchTest(CommandTest):
    def write_tasks(self, *tasks, data=(), keys=""):
        np.save("a.npy", A)
        lines = ["clweave: 1", f"programs: [{json.dumps(str(PROGRAM))}]", "data:",
                 "  a: {load: a.npy}", "  b: {like: a, fill: 5, save: b.npy}",
                 *(f"  {each}" for each in data),
                 "tasks:", *(f"  - {each}" for each in tasks), keys]
        Path("job.yaml").write_text("\n".join(lines))

    def write_launch(self, launch, args="a, b"):
        """`launch` is the kernel's name, and further keys."""
        self.write_tasks(f"{{kernel: {launch}, args: [{args}, 16]}}")
