"""Compares the library's binary interface with that of the releases, which released.txt records.

Usage: interface.py LIBRARY COMPILER [--print]. With --print it lists today's interface, one fact a
line: each exported function with its signature, each enumerator's value, and each field's type,
offset and size on a 64-bit system. A release appends its new lines; no line ever goes.
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
HEADERS = sorted((ROOT / "include" / "clweave").glob("*.h"))
INCLUDES = "".join(f"#include <clweave/{header.name}>\n" for header in HEADERS)
MAY_GROW = r"cw_\w+_params|cw_arg|cw_device_stats|cw_device_info|cw_parameter"
ONLY_LENT = r"cw_\w+_plan"  # programs only get pointers to these, so any field may be added


def output(*command, given=None):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True,
                          check=True).stdout


def without_names(declaration):
    return re.sub(r" ?\b(?!void\))\w+(?=[,)]( |$))", "", " ".join(declaration.split()))


def layouts(text, compiler):
    lines = []
    for body in re.findall(r"\benum(?: cw_\w+)? \{([^}]*CW_[^}]*)\}", text):
        for name in re.findall(r"CW_\w+", body):
            lines.append(f'printf("value {name} %d\\n", {name});')
    for struct, body in re.findall(r"\bstruct (cw_\w+) \{([^}]*)\}", text):
        fields = re.findall(r"\s*([^;]*?) ?\b(\w+)(?:\[\d+\])?;", body)
        for kind, name in (field for field in fields if field[1] != "reserved"):
            place = f"offsetof({struct}, {name}), sizeof((({struct} *)0)->{name})"
            lines.append(f'printf("field {struct}.{name} {kind} at %zu size %zu\\n", {place});')
        last = fields[-1][1]
        if re.fullmatch(MAY_GROW, struct):
            lines.append(f"_Static_assert(offsetof({struct}, {last}) + sizeof((({struct} *)0)->"
                         f'{last}) == sizeof({struct}), "{struct} has tail padding");')
        elif not re.fullmatch(ONLY_LENT, struct):
            lines.append(f'printf("struct {struct} size %zu\\n", sizeof({struct}));')
    with tempfile.TemporaryDirectory() as folder:
        output(*compiler, "-o", f"{folder}/probe",
               given=INCLUDES + "int main(void) {\n" + "\n".join(lines) + "\n}\n")
        return output(f"{folder}/probe").splitlines()


def main(library, cc, *options):
    compiler = [cc, f"-I{ROOT}/include", "-xc", "-"]
    text = output(*compiler, "-E", "-P", given=INCLUDES)
    functions = re.findall(r'visibility\("default"\)\)\) ([^;]*?\b(cw_\w+)\([^;]*);', text)
    callbacks = re.findall(r"typedef (\w+ \(\*cw_\w+\)[^;]*);", text)
    facts = [f"function {without_names(declaration)}" for declaration, _ in functions]
    facts += [f"callback {without_names(declaration)}" for declaration in callbacks]
    facts += layouts(text, compiler)
    if "--print" in options:
        print(*facts, sep="\n")
        return

    declared = {name for _, name in functions}
    inline = set(re.findall(r"static inline \w+ (cw_\w+)\(", text))
    exported = set(output("nm", "-D", "--defined-only", "--just-symbols", library).split())
    documented = set(re.findall(r"cw_\w+", (ROOT / "docs" / "api.md").read_text()))
    released = set((HERE / "released.txt").read_text().splitlines())
    problems = [
        *(f"exported, but not declared: {name}" for name in exported - declared),
        *(f"declared, but not exported: {name}" for name in declared - exported),
        *(f"not in docs/api.md: {name}" for name in (declared | inline) - documented),
        *(f"released, but changed or gone: {fact}" for fact in released - set(facts)),
    ]
    if problems:
        sys.exit("\n".join(sorted(problems)))


main(*sys.argv[1:])
