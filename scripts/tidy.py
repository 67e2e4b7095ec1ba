"""Runs clang-tidy on all C++ code, or on the parts that hold or include the given files and folders.

Most of clang-tidy's time goes to the system's headers, so many sources are checked together. Their text is joined, not
included: the static analyzer and the checks for unused declarations look only at the main file. The build's unity groups
are merged further. Names of different sources may then clash, so a merged group that fails is checked again in halves.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
# What only GCC knows, and the precompiled header.
NOT_FOR_CLANG = r" -(fno-tree-ter|f(no-)?sched\S+|Wno-maybe-uninitialized|Wno-subobject-linkage|-param\S+|include \S+)"
# The name of a type, a function or a variable that is defined outside any other.
TOP_LEVEL_NAME = r"^(?:struct|class|enum class|enum|using) (\w+)|^[a-zA-Z][^\n({=;\[]* (\w+)(?: =|[({])|^#define (\w+)"
SHADOWING_IN_OTHER_SOURCE = re.compile(
    r"^([^:\n]+):.* error: declaration shadows a variable in namespace .*\n(?:(?!/).*\n)*"
    r"(?!\1:)[^:\n]+\.cpp:.* note: previous declaration is here\n(?:(?!/).*\n)*",
    re.MULTILINE,
)
# Beyond this the headers are a small part of the time, and fewer groups would leave cores idle.
MOST_MERGED_BYTES = 400_000


@dataclass
class Unit:
    sources: list[Path]
    command: str
    directory: str
    target: str = ""

    def size(self) -> int:
        return sum(source.stat().st_size for source in self.sources)

    def names(self) -> set[str]:
        return {
            "".join(name) for source in self.sources for name in re.findall(TOP_LEVEL_NAME, source.read_text(), re.M)
        }


def includes_of(file: Path) -> list[str]:
    return re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE)


@cache
def files_read_for(file: Path) -> frozenset[Path]:
    folders = [file.parent, ROOT / "src", ROOT / "include", ROOT / "tests", ROOT]
    headers = [folder / name for name in includes_of(file) for folder in folders if (folder / name).is_file()]
    return frozenset([file]).union(*map(files_read_for, headers))


def find_units() -> list[Unit]:
    """Each source once, with the widest instruction set."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    units = {}
    for entry in sorted(entries, key=lambda entry: "-mavx" in entry["command"]):
        file = Path(entry["file"])
        sources = [Path(name) for name in includes_of(file)] if file.parent.name == "Unity" else [file]
        if sources := [source for source in sources if source.is_relative_to(ROOT) and BUILD not in source.parents]:
            command = re.sub(NOT_FOR_CLANG + r"| -o .*", "", entry["command"])
            target = entry["command"].partition(" -o ")[2].partition(".dir/")[0]
            units[sources[0]] = Unit(sources, command, entry["directory"], target)
    # These are built elsewhere: by a test against the installed package, and for a wheel.
    others = [*ROOT.glob("tests/package/*.cpp"), *ROOT.glob("python/packaging/*.cpp")]
    test = next(unit for unit in units.values() if unit.sources[0].name.endswith("_test.cpp"))
    return [*units.values(), *(Unit([source], test.command, test.directory, str(source)) for source in others)]


def merge(units: list[Unit]) -> list[list[Unit]]:
    """Puts each unit into the first group of its target that has space for it, and none of its names."""
    groups: list[tuple[list[Unit], set[str]]] = []
    for unit in sorted(units, key=lambda unit: unit.sources):
        names = unit.names()
        for members, taken in groups:
            fits = sum(map(Unit.size, [*members, unit])) <= MOST_MERGED_BYTES
            if fits and members[0].target == unit.target and taken.isdisjoint(names):
                members.append(unit)
                taken |= names
                break
        else:
            groups.append(([unit], names))
    return [members for members, _ in groups]


def findings_in(units: list[Unit]) -> str:
    """What clang-tidy says of their joined text, with the places in the sources. Empty where it passes."""
    sources = [source for unit in units for source in unit.sources]
    folder = BUILD / "lint" / sources[0].relative_to(ROOT).with_suffix("")
    folder.mkdir(parents=True, exist_ok=True)
    joined = folder / "joined.cpp"
    texts = [source.read_text() for source in sources]
    joined.write_text("".join(texts))
    own_folders = " ".join(sorted({f'-iquote "{source.parent}"' for source in sources}))
    definitions = " ".join(sorted({flag for unit in units for flag in unit.command.split() if flag.startswith("-D")}))
    compile_command = f'{units[0].command} {definitions} {own_folders} -c "{joined}"'
    entry = {"directory": units[0].directory, "file": str(joined), "command": compile_command}
    (folder / "compile_commands.json").write_text(json.dumps([entry]))
    command = ["clang-tidy", "--quiet", f"-p={folder}", "--extra-arg=-fno-caret-diagnostics", str(joined)]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    places = [f"{source}:{n + 1}" for source, text in zip(sources, texts) for n in range(text.count("\n"))]
    report = re.sub(re.escape(str(joined)) + r":(\d+)", lambda line: places[int(line[1]) - 1], run.stdout)
    # A variable does not shadow one that is private to another source.
    report, false_findings = SHADOWING_IN_OTHER_SOURCE.subn("", report)
    if run.returncode == 0 or (run.returncode == 1 and false_findings and "error: " not in report):
        return ""
    return report or f"clang-tidy ended with {run.returncode} on {sources[0]}.\n"


def check(units: list[Unit]) -> bool:
    findings = findings_in(units)
    if findings and len(units) > 1:
        first = next((line for line in findings.splitlines() if "error" in line), "")
        print(f"Checking {len(units)} merged groups in two halves, after: {first}", flush=True)
        half = len(units) // 2
        return all([check(units[:half]), check(units[half:])])
    print(findings, end="", flush=True)
    return not findings


def main() -> int:
    paths = [Path(argument).resolve() for argument in sys.argv[1:]] or [ROOT]
    units = [
        unit
        for unit in find_units()
        if any(
            file.is_relative_to(path) for source in unit.sources for file in files_read_for(source) for path in paths
        )
    ]
    groups = sorted(merge(units), key=lambda group: sum(map(Unit.size, group)), reverse=True)
    print(f"clang-tidy checks {sum(len(unit.sources) for unit in units)} sources in {len(groups)} groups.", flush=True)
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")  # huge pages spare most of the page faults
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(check, groups))) else 1


if __name__ == "__main__":
    sys.exit(main())
