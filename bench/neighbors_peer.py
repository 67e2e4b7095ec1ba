#!/usr/bin/env python3
"""Time the pairs of a million random points with 50 neighbours each in SciPy, vesin and Fieldline, on one thread.

The peers are installed from PyPI into build/peers on the first run. Each time runs from the points to the pairs.
"""

import math
import statistics
import time
from collections.abc import Callable

from peers import bench_fieldline, enter_environment

COUNT = 1_000_000
RADIUS = (50 / (4 * math.pi / 3 * COUNT)) ** (1 / 3)


def timed(count_pairs: Callable[[], int]) -> tuple[float, int]:
    start = time.perf_counter()
    pairs = count_pairs()
    return time.perf_counter() - start, pairs


def main() -> None:
    enter_environment("numpy", "scipy", "vesin")
    import numpy
    import scipy.spatial
    import vesin

    points = numpy.random.default_rng(1).random((COUNT, 3))

    def in_scipy() -> int:
        return len(scipy.spatial.cKDTree(points).query_pairs(RADIUS, output_type="ndarray"))

    def in_vesin() -> int:
        search = vesin.NeighborList(cutoff=RADIUS, full_list=False, n_threads=1)
        return len(search.compute(points, numpy.eye(3), periodic=False, quantities="P", copy=False)[0])

    def in_fieldline() -> tuple[float, int]:
        row = bench_fieldline("neighbor-pairs", "--threads=1", "--repeats=1")
        return row["seconds"], row["pairs"]

    turns = [(timed(in_scipy), timed(in_vesin), in_fieldline()) for _ in range(5)]
    medians = [statistics.median(seconds for seconds, _ in column) for column in zip(*turns, strict=True)]
    for name, seconds, (_, pairs) in zip(("cKDTree", "vesin", "Fieldline"), medians, turns[0], strict=True):
        print(f"{name:10}{pairs:10} pairs{seconds:8.3f} s{seconds / medians[-1]:6.1f} times Fieldline's")


if __name__ == "__main__":
    main()
