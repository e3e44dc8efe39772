"""The demo jobs fare as well with bare names as with exact declarations."""
import shutil
import unittest
from pathlib import Path

import yaml

from harness import ROOT, TWO_DEVICES, CommandTest, total

OWN = "at: [x, y]"
READ, WRITE, HALO = f"read, {OWN}", f"write, {OWN}", f"read, {OWN}, halo: 1"
SUM = "reduce, op: sum"

# For each kernel, the mode and further keys of its first arguments; None leaves one as it is.
EXACT = {
    "heat": {"start": [WRITE], "diffuse": [HALO, WRITE], "compare": [READ]},
    "histogram": {"start": [WRITE], "count": ["read, at: [all, group.x]", SUM],
                  "compare": ["read, at: [x]", SUM]},
    "images": {"paint": [WRITE], "halve": ["read", None, WRITE], "find_edges": [HALO, WRITE]},
    "matrix_product": {"start": [WRITE, WRITE], "compare": [READ, SUM],
                       "multiply": ["read, at: [all, y]", "read, at: [x, all]", WRITE]},
    "monte_carlo": {"simulate": ["write, at: [x]"], "conclude": ["read", "write", "write"]},
    "solver": {"start": [WRITE], "relax": [HALO, WRITE], "compare": [READ]},
    "stacks": {"paint_flat": [WRITE], "paint": ["write, at: [x, y, all]", WRITE],
               "correct": ["read, at: [x, y, z], halo: [0, 0, 1]", READ, "write, at: [x, y, z]"],
               "measure": ["read, at: [x, y, all]", READ, WRITE, SUM, SUM]},
}


def launches(tasks):
    for task in tasks:
        yield from [task] if "kernel" in task else launches(task.get("tasks", []))


def declare(task, declarations):
    for position, text in enumerate(declarations):
        if text and isinstance(task["args"][position], str):
            mode, comma, keys = text.partition(",")
            task["args"][position] = yaml.safe_load(
                f"{{{mode}: {task['args'][position]}{comma}{keys}}}")


class Demos(CommandTest):
    def run_jobs(self, demo, jobs, is_exact):
        """Every launch is cut in two, so the bytes do not depend on timing."""
        folder = Path("exact" if is_exact else "bare")
        shutil.copytree(ROOT / "demos/jobs" / demo, folder,
                        ignore=lambda _, names: [name for name in names if "." not in name])
        moved = []
        for name, params in jobs.items():
            path = folder / f"{name}.yaml"
            job = yaml.safe_load(path.read_text())
            job["params"].update(params)
            for task in launches(job["tasks"]):
                task.update({"device": 0} if task["range"] == [1] else {"split": 2})
                if is_exact:
                    declare(task, EXACT[demo][task["kernel"]])
            path.write_text(yaml.safe_dump(job, sort_keys=False))
            stats = self.run_job(*TWO_DEVICES, "--window", 1, *["--no-infer"] * is_exact, job=path)
            moved.append(total(stats, "bytes_in") + total(stats, "bytes_out"))
        return moved, {str(path.relative_to(folder)): path.read_bytes()
                       for path in folder.rglob("*.*") if path.is_file()
                       and path.suffix != ".yaml" and ".clweave" not in path.parts}

    def compare(self, demo, **jobs):
        exact_moved, exact_files = self.run_jobs(demo, jobs, is_exact=True)
        moved, files = self.run_jobs(demo, jobs, is_exact=False)
        self.assertTrue(any(name.startswith("out/") for name in files))
        self.assertEqual(files.keys(), exact_files.keys())
        self.assertEqual([name for name in files if files[name] != exact_files[name]], [])
        for name, bare, exact in zip(jobs, moved, exact_moved):
            self.assertLessEqual(bare, exact, name)

    def test_heat(self):
        self.compare("heat", job={"size": 128, "steps": 20}, frames={"size": 128, "frames": 1})

    def test_histogram(self):
        self.compare("histogram", job={"rows": 50})

    def test_images(self):
        self.compare("images", paint={"count": 2}, job={})

    def test_matrix_product(self):
        self.compare("matrix_product", job={"size": 96})

    def test_monte_carlo(self):
        self.compare("monte_carlo", job={"paths": 4}, book={"paths": 4})

    def test_solver(self):
        self.compare("solver", job={"size": 24})

    def test_stacks(self):
        self.compare("stacks", paint={"size": 48}, job={})


unittest.main()
