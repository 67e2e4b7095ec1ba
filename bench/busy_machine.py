"""Two small runs at once: their time with the default threads, over that with one thread each.

python bench/busy_machine.py [FIELDLINE]
"""

import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

BINARY = pathlib.Path(sys.argv[1] if len(sys.argv) > 1 else "build/fieldline").resolve()
EXAMPLES = pathlib.Path(__file__).parents[1].resolve() / "examples"
CASES = {
    "vortex-street": ["time.end=2", "time.average_from=1"],
    "pipe": [],
    "sloshing": ["time.end=1", "time.average_from=0"],
    "resonator": [],
    "loudspeaker": [],
}


def seconds(name: str, copies: int, *flags: str) -> float:
    settings = [f"--set={setting}" for setting in [*CASES[name], "expect=[]"]]
    command = [
        str(BINARY),
        "run",
        str(EXAMPLES / name / f"{name}.toml"),
        "--device=cpu",
        "--set=accuracy=none",
        *settings,
        *flags,
    ]
    times = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            quiet = subprocess.DEVNULL
            runs = [
                subprocess.Popen([*command, f"--out={folder}/{n}"], stdout=quiet, stderr=quiet) for n in range(copies)
            ]
            if any(run.wait() for run in runs):
                raise SystemExit(f"{name} failed")
            times.append(time.perf_counter() - start)
    return statistics.median(times)


for name in CASES:
    alone, pair, single = seconds(name, 1), seconds(name, 2), seconds(name, 2, "--threads=1")
    print(
        f"{name:14} alone {alone:.2f} s, two {pair:.2f} s, two of one thread {single:.2f} s, ratio {pair / single:.2f}"
    )
