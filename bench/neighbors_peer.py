#!/usr/bin/env python3
"""Time the pairs of a million random points with 50 neighbours each in SciPy, vesin and Fieldline, on one thread.

One more point lies far off. The peers are installed from PyPI into build/peers on the first run, and Fieldline's package is
that of `make test`. Each time runs from the call to the array of pairs.
"""

import math
import os
import statistics
import sys
import time
from collections.abc import Callable

from peers import BUILD, enter_environment

COUNT = 1_000_000
RADIUS = (50 / (4 * math.pi / 3 * COUNT)) ** (1 / 3)


def timed(count_pairs: Callable[[], int]) -> tuple[float, int]:
    count_pairs()  # a virtual machine is slow to give back memory that has lain free
    start = time.perf_counter()
    pairs = count_pairs()
    return time.perf_counter() - start, pairs


def main() -> None:
    enter_environment("numpy", "scipy", "vesin")
    os.environ["OMP_NUM_THREADS"] = "1"
    sys.path.append(str(BUILD / "python/site"))
    import numpy
    import scipy.spatial
    import vesin

    import fieldline

    points = numpy.random.default_rng(1).random((COUNT, 3))
    with_outlier = numpy.vstack([points, [[1e6, 1e6, 1e6]]])

    def in_scipy() -> int:
        return len(scipy.spatial.cKDTree(with_outlier).query_pairs(RADIUS, output_type="ndarray"))

    def in_vesin() -> int:  # its grid would span the outlier
        search = vesin.NeighborList(cutoff=RADIUS, full_list=False, n_threads=1)
        return len(search.compute(points, numpy.eye(3), periodic=False, quantities="P", copy=False)[0])

    def in_fieldline() -> int:
        return len(fieldline.neighbors(with_outlier, RADIUS))

    turns = [(timed(in_scipy), timed(in_vesin), timed(in_fieldline)) for _ in range(5)]
    medians = [statistics.median(seconds for seconds, _ in column) for column in zip(*turns, strict=True)]
    for name, seconds, (_, pairs) in zip(("cKDTree", "vesin", "Fieldline"), medians, turns[0], strict=True):
        print(f"{name:10}{pairs:10} pairs{seconds:8.3f} s{seconds / medians[-1]:6.1f} times Fieldline's")


if __name__ == "__main__":
    main()
