"""Runs clang-tidy on all C++ code, or on the parts that hold or include the given files and folders.

Most of clang-tidy's time goes to the system's headers, so sources that the build compiles together are checked
together. Their text is joined, not included: the static analyzer and the checks for unused declarations look only at the
main file.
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
NOT_FOR_CLANG = r" -(fno-tree-ter|f(no-)?sched\S+|Wno-maybe-uninitialized|Wno-subobject-linkage|include \S+)"


@dataclass
class Unit:
    sources: list[Path]
    command: str
    directory: str

    def size(self) -> int:
        return sum(source.stat().st_size for source in self.sources)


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
        if sources := [source for source in sources if not source.is_relative_to(BUILD)]:
            command = re.sub(NOT_FOR_CLANG + r"| -o .*", "", entry["command"])
            units[sources[0]] = Unit(sources, command, entry["directory"])
    # These are built elsewhere: by a test against the installed package, and for a wheel.
    others = [*ROOT.glob("tests/package/*.cpp"), *ROOT.glob("python/packaging/*.cpp")]
    test = next(unit for unit in units.values() if unit.sources[0].name.endswith("_test.cpp"))
    return [*units.values(), *(Unit([source], test.command, test.directory) for source in others)]


def check(unit: Unit) -> bool:
    folder = BUILD / "lint" / unit.sources[0].relative_to(ROOT).with_suffix("")
    folder.mkdir(parents=True, exist_ok=True)
    joined = folder / "joined.cpp"
    texts = [source.read_text() for source in unit.sources]
    joined.write_text("".join(texts))
    own_folders = " ".join(sorted({f'-iquote "{source.parent}"' for source in unit.sources}))
    entry = {"directory": unit.directory, "file": str(joined), "command": f'{unit.command} {own_folders} -c "{joined}"'}
    (folder / "compile_commands.json").write_text(json.dumps([entry]))
    command = ["clang-tidy", "--quiet", f"-p={folder}", "--extra-arg=-fno-caret-diagnostics", str(joined)]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    places = [f"{source}:{n + 1}" for source, text in zip(unit.sources, texts) for n in range(text.count("\n"))]
    report = re.sub(re.escape(str(joined)) + r":(\d+)", lambda line: places[int(line[1]) - 1], run.stdout)
    print(report, end="", flush=True)
    return run.returncode == 0


def main() -> int:
    paths = [Path(argument).resolve() for argument in sys.argv[1:]] or [ROOT]
    units = [
        unit
        for unit in find_units()
        if any(
            file.is_relative_to(path) for source in unit.sources for file in files_read_for(source) for path in paths
        )
    ]
    print(f"clang-tidy checks {sum(len(unit.sources) for unit in units)} sources in {len(units)} groups.", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(check, sorted(units, key=Unit.size, reverse=True)))) else 1


if __name__ == "__main__":
    sys.exit(main())
