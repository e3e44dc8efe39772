"""Runs the examples of one Markdown page in a scratch folder, against an installed clweave.

Usage: examples.py PAGE. A fenced block's first line says what is done with it:

  LANGUAGE file=NAME   saved as NAME, for the blocks that follow
  sh                   run by bash, which must succeed
  console              each "$ " line is run, and must print the lines below it
  c                    a piece of the page's one program: the next statements of main, or a
                       definition if it starts with "static"
  python               a piece of the page's one Python program, which must succeed
  text output          what that program must print
  text, or ... norun   left alone

"..." in expected output stands for any text. The files in inputs/PAGE/ beside this script are
copied in first. If around.md is among them, its blocks run too, with the page in the place of the
words THE PAGE.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HEADERS = ["clweave/clweave.h", "clweave/report.h", "stdio.h", "stdlib.h", "uv.h"]
COMPILE = "cc -Wall -Werror page.c -o page $(pkg-config --cflags --libs clweave libuv) -lm"


def run(command, expected="..."):
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", command], stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, timeout=120)
    pattern = ".*".join(re.escape(part) for part in expected.strip().split("..."))
    if done.returncode or not re.fullmatch(pattern, done.stdout.strip(), re.S):
        sys.exit(f"$ {command}\n{done.stdout}(exit status {done.returncode})\n"
                 f"Expected:\n{expected}")


def run_program(pieces, expected):
    definitions = [piece for piece in pieces if piece.startswith("static")]
    statements = [piece for piece in pieces if piece not in definitions]
    includes = [f"#include <{header}>\n" for header in HEADERS]
    Path("page.c").write_text("".join([*includes, *definitions, "int main(void) {\n", *statements,
                                       "}\n"]))
    run(f"{COMPILE} && ./page", expected)


def run_blocks(text):
    pieces = []
    script = ""
    output = ""
    for info, body in re.findall(r"^```([^\n]*)\n(.*?)^```$", text, re.S | re.M):
        if saved := re.search(r"file=(\S+)", info):
            Path(saved[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(saved[1]).write_text(body)
        elif info == "sh":
            run(body)
        elif info == "console":
            for step in re.split(r"^\$ ", body, flags=re.M)[1:]:
                run(*step.split("\n", 1))
        elif info == "c":
            pieces.append(body)
        elif info == "python":
            script += body
        elif info == "text output":
            output += body
        elif info not in ("", "text") and not info.endswith(" norun"):
            sys.exit(f"Nothing says how to run this `{info}` block; see {__file__}:\n{body}")
    if pieces:
        run_program(pieces, output)
    if script and os.environ.get("PYTHONPATH"):
        Path("page.py").write_text(script)
        run('"$CLWEAVE_PYTHON" page.py')


def check_links(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        if not linked.exists():
            sys.exit(f"{page} links to {target}, which does not exist")
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
        slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
        if anchor and anchor not in slugs:
            sys.exit(f"{page} links to {target}#{anchor}, which is no heading there")


def main():
    page = Path(sys.argv[1]).resolve()
    inputs = Path(__file__).resolve().parent / "inputs" / page.stem
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if inputs.exists():
            shutil.copytree(inputs, ".", dirs_exist_ok=True)
        around = Path("around.md").read_text() if Path("around.md").exists() else "THE PAGE"
        run_blocks(around.replace("THE PAGE", page.read_text()))
    check_links(page)


main()
