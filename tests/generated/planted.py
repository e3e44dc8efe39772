#!/usr/bin/env python3
"""Plants one bug at a time in a copy of the analysis, and shows that the sample finds each.

Usage: planted.py [WORD]...   (default: every bug; else those whose name has one of the words)
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Bug(NamedTuple):
    name: str
    file: str  # within src
    right: str  # must occur once in the file
    wrong: str


BUGS = [
    Bug("every field is the first", "derive/evaluate.c",
        "(const char *)argument->value + node->value", "argument->value"),
    Bug("no offset in a global id", "derive/evaluate.c",
        "form.constant = (int64_t)launch->origin[axis];", "form.constant = 0;"),
    Bug("a null pointer is not null", "derive/evaluate.c",
        "role == CWI_NULL_POINTER;", "role != CWI_NULL_POINTER;"),
    Bug("narrow numbers do not wrap", "derive/evaluate.c",
        "cwi_divide(&job->space, &form, INT64_C(1) << bits, &wraps, &form);", "(void)wraps;"),
    Bug("less is less or equal", "derive/evaluate.c",
        "cwi_form_shift(&difference, -1);", "cwi_form_shift(&difference, 0);"),
    Bug("division rounds down", "derive/operations.c",
        "a.is_wild || cwi_decide(space, &a) ? 1 : -1;", "1;"),
    Bug("a product has two corners", "derive/operations.c",
        "corner < 4", "corner < 2"),
    Bug("xor only raises", "derive/operations.c",
        "flips ? -right.most : 0", "0"),
    Bug("a loop lacks its last pass", "derive/passes.c",
        "cwi_form_shift(&room, found.stride - 1);", "cwi_form_shift(&room, found.stride - 2);"),
    Bug("a loop has one exit", "derive/passes.c",
        "space->is_inexact |= !loop->is_only_exit;", ""),
    Bug("a counter cannot overflow", "derive/passes.c",
        "stays_in_type(&job->space, found, &first, direction, type);",
        "(stays_in_type(&job->space, found, &first, direction, type) || true);"),
    Bug("a possible write is certain", "derive/argument.c",
        "!space->is_inexact && access->certainty == CWI_CERTAIN && !access->reads",
        "!space->is_inexact && !access->reads"),
    Bug("minima and maxima mix", "derive/argument.c",
        "(!of->accumulates || of->accumulates == access->accumulates)", "true"),
    Bug("a row has one more byte", "derive/project.c",
        "span.most + extra - row * pitch >= pitch", "span.most + extra - row * pitch > pitch"),
    Bug("a gap of one step is filled", "derive/fill.c",
        "stride / finer <= *finer_count", "stride / finer <= 2 * *finer_count"),
    Bug("only one side of a cut is checked", "region/apart.c",
        "(a == b || left_avoids_right(b, a, grid, launch_axis))", "true"),
    Bug("boxes that touch are apart", "region/apart.c",
        "a->axes[along].most < b->axes[along].least",
        "a->axes[along].most <= b->axes[along].least"),
    Bug("a region never runs backward", "region/pattern.c",
        "bool rises = reach->scale > 0;", "bool rises = true;"),
    Bug("a wrap loses its front", "region/pattern.c",
        "clipped(reach, 0, end - size, out)", "clipped(reach, 1, end - size, out)"),
    Bug("a used atomic is a reduction", "reader/walk/transfers.c",
        "call->instruction->is_used || ", ""),
    Bug("a vector of three has four lanes", "reader/walk/transfers.c",
        "is_aligned && count == 3", "(is_aligned || true) && count == 3"),
    Bug("an unsigned minimum is signed", "reader/walk/builtins.c",
        'bool is_signed = strchr("acsil", first_type(call));',
        'bool is_signed = strchr("acsilj", first_type(call));'),
    Bug("any earlier write serves a read", "reader/walk/conclude.c",
        "cwi_implies(walk, read->guard, written) ?", "written != CWI_FALSE ?"),
    Bug("a store leaves overlapping variables", "reader/walk/private.c",
        "*content = 0;", ""),
    Bug("a step that varies is even", "reader/walk/counters.c",
        "(*step != other && !is_invariant(walk, node.a))", "false"),
]


def sample() -> list[str]:
    """The arguments that ctest gives to the program."""
    lists = (ROOT / "tests/generated/CMakeLists.txt").read_text()
    return lists.split("COMMAND test_generated")[1].split(")")[0].split()


def copy_and_configure(copy: Path) -> None:
    for folder in ("cmake", "common", "include", "src", "tests/generated", "tests/support"):
        shutil.copytree(ROOT / folder, copy / folder)
    for file in ("CMakeLists.txt", "tests/CMakeLists.txt"):
        shutil.copy(ROOT / file, copy / file)
    left_out = [f"-DCLWEAVE_BUILD_{part}=OFF" for part in ("COMMAND", "PYTHON", "DEMOS", "BENCH")]
    subprocess.run(["cmake", "-G", "Ninja", "-S", copy, "-B", copy / "build", *left_out,
                    "-DCLWEAVE_INSTALL=OFF"], check=True, stdout=subprocess.DEVNULL)


def run_sample(copy: Path) -> tuple[int, str]:
    """Builds and runs it. Returns its exit status and its first failure."""
    subprocess.run(["ninja", "-C", copy / "build", "test_generated"], check=True,
                   stdout=subprocess.DEVNULL)
    environment = dict(os.environ, POCL_MAX_PTHREAD_COUNT="4", POCL_CACHE_DIR=str(copy / "pocl"))
    ended = subprocess.run([copy / "build/bin/test_generated", *sample()], env=environment,
                           capture_output=True, text=True, timeout=600)
    failures = re.findall(r"^FAILED: (.*)", ended.stdout, re.MULTILINE)
    return ended.returncode, failures[0] if failures else ""


def is_found(bug: Bug, copy: Path) -> bool:
    """Only a failed check counts: not a crash, nor a count that has fallen."""
    path = copy / "src" / bug.file
    original = path.read_text()
    path.write_text(original.replace(bug.right, bug.wrong))
    status, failure = run_sample(copy)
    path.write_text(original)
    print(f"found   {bug.name}: {failure}" if failure else f"MISSED  {bug.name} (status {status})",
          flush=True)
    return bool(failure)


def main(words: list[str]) -> int:
    bugs = [bug for bug in BUGS if not words or any(word in bug.name for word in words)]
    stale = [bug.name for bug in bugs
             if (ROOT / "src" / bug.file).read_text().count(bug.right) != 1]
    if stale or not bugs:
        sys.exit(f"These no longer fit the source: {stale}" if stale else "No bug has such a name")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        copy_and_configure(copy)
        status, failure = run_sample(copy)
        if status != 0:
            sys.exit(f"The sample fails with no bug planted (status {status}): {failure}")
        found = sum(is_found(bug, copy) for bug in bugs)
    print(f"{found} of {len(bugs)} were found")
    return 0 if found == len(bugs) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
