"""Checks the direction of includes between folders against scripts/includes.txt."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = Path("scripts/includes.txt")
TREES = [Path("src"), Path("cli"), Path("common")]
PRIVATE_HEADER = "internal.h"


def read_table() -> dict[Path, set[Path]]:
    """For each folder, those that it may include, directly or through others."""
    allowed: dict[Path, set[Path]] = {}
    for line in TABLE.read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            name, _, others = line.partition(":")
            allowed[Path(name)] = set(map(Path, others.split()))
    try:
        order = list(graphlib.TopologicalSorter(allowed).static_order())
    except graphlib.CycleError as error:
        sys.exit(f"{TABLE}: these folders form a cycle: {', '.join(map(str, error.args[1]))}")
    for folder in order:
        if folder not in allowed:
            sys.exit(f"{TABLE}: {folder} has no line of its own")
        allowed[folder] = allowed[folder].union(*(allowed[other] for other in allowed[folder]))
    return allowed


def included_by(source: Path) -> Iterator[tuple[int, Path]]:
    """The project's headers that a file includes, each with its line."""
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if match := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line):
            places = (root / match[1] for root in [source.parent, *TREES, Path()])
            if header := next(filter(Path.is_file, places), None):
                yield number, header.resolve().relative_to(Path.cwd())


def problems(allowed: dict[Path, set[Path]]) -> Iterator[str]:
    for source in sorted(file for tree in TREES for file in tree.rglob("*.[ch]")):
        folder = source.parent
        if folder not in allowed:
            yield f"{source}: its folder has no line in {TABLE}"
            continue
        for number, header in included_by(source):
            if header.parent == folder:
                continue
            if header.name == PRIVATE_HEADER:
                yield f"{source}:{number}: {header} is private to its folder"
            elif header.parent not in allowed[folder]:
                yield f"{source}:{number}: {TABLE} does not let {folder} include {header.parent}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(read_table())) or None)
