#!/usr/bin/env python3
"""Time the Maxwell stage of order 4 in double precision and a large OpenBLAS matrix product, in turn.

NumPy, whose wheel brings OpenBLAS, is installed from PyPI into build/peers on the first run.
"""

import statistics
import time

from peers import bench_fieldline, enter_environment

OPERATIONS_PER_UPDATE = 293  # of the nodal method with dense matrices
SIZE = 4000


def product_rate() -> float:
    import numpy

    matrix = numpy.random.default_rng(1).random((SIZE, SIZE))
    product = matrix @ matrix.copy()
    start = time.perf_counter()
    numpy.matmul(matrix, product.copy(), out=product)
    return 2 * SIZE**3 / (time.perf_counter() - start)


def main() -> None:
    enter_environment("numpy")
    pairs = [(product_rate(), bench_fieldline("dg-order-4")["updates_per_second"]) for _ in range(5)]
    peer, own = (statistics.median(column) for column in zip(*pairs, strict=True))
    fraction = own * OPERATIONS_PER_UPDATE / peer
    print(
        f"OpenBLAS {peer / 1e9:.0f} G operations/s, Fieldline {own / 1e9:.3f} G updates/s: {fraction:.0%} of its rate"
    )


if __name__ == "__main__":
    main()
