"""Times N ranks of one thread in turn with one rank of N threads.

    python3 bench/ranks.py build/fieldline 2
    python3 bench/ranks.py build/fieldline 16 "lbm-cavity --cells 512"

Each further argument is a benchmark of `fieldline bench`, with its flags. Rates are medians of the turns.
"""

import argparse
import json
import subprocess
from statistics import median
from typing import Any

BENCHMARKS = ["lbm-cavity", "lbm-porous", "lbm-free-energy", "dg-order-3", "sph-ratio-1.3"]


def measure(command: list[str]) -> Any:
    """The benchmark's row."""
    return json.loads(subprocess.check_output([*command, "--json", "--device", "cpu"]))["benchmarks"][0]


def median_rate(rows: list[Any]) -> float:
    return median(float(row.get("updates_per_second") or row["steps_per_second"]) for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("ranks")
    parser.add_argument("benchmarks", nargs="*", default=BENCHMARKS)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_intermixed_args()
    print(f"{'':36} threads, 1/s  ranks, 1/s  ratio  halo, kB a step")
    for benchmark in options.benchmarks:
        own = [options.binary, "bench", *benchmark.split(), "--threads"]
        threaded, shared = [], []
        for _ in range(options.turns):
            threaded.append(measure([*own, options.ranks]))
            shared.append(measure(["mpirun", "--use-hwthread-cpus", "-n", options.ranks, *own, "1"]))
        threads, ranks = median_rate(threaded), median_rate(shared)
        halo = shared[0]["halo_bytes_per_step"] / 1e3
        print(f"{benchmark:36} {threads:12.4g} {ranks:11.4g} {ranks / threads:6.2f} {halo:16.0f}", flush=True)


if __name__ == "__main__":
    main()
