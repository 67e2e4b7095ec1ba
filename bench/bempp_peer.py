#!/usr/bin/env python3
"""Time dense assembly in Fieldline and in Bempp-cl, one after the other, on the same sphere and processor.

Bempp-cl is installed from PyPI into build/peers on the first run. It needs PoCL (pocl-opencl-icd).
"""

import argparse
import os
import statistics
import time
from typing import Any

from peers import bench_fieldline, enter_environment

WAVENUMBER = 2.5


def assemble_with_bempp(name: str, grid: Any, order: int | None = None) -> tuple[float, Any]:
    """The seconds from given spaces to the matrix, and the matrix. Without `order`, at Bempp's default accuracy."""
    import bempp_cl.api as bempp

    parameters = bempp.DefaultParameters()
    if order is not None:
        parameters.quadrature.regular = parameters.quadrature.singular = order
    options = {"parameters": parameters, "assembler": "dense", "device_interface": "opencl", "precision": "double"}
    boundary = bempp.operators.boundary
    if name == "bem-laplace-single-layer":
        spaces = [bempp.function_space(grid, "DP", 0)] * 3
        operator = boundary.laplace.single_layer(*spaces, **options)
    else:
        spaces = [bempp.function_space(grid, "P", 1)] * 3
        make = boundary.helmholtz.hypersingular if "hypersingular" in name else boundary.helmholtz.single_layer
        operator = make(*spaces, WAVENUMBER, **options)
    start = time.perf_counter()
    matrix = operator.weak_form().A
    return time.perf_counter() - start, matrix


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", type=int, default=5, help="the sphere has 8 * 4^level triangles")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    enter_environment("bempp-cl", "pyopencl")
    os.environ["PYOPENCL_BUILD_OPTIONS"] = "-w"
    import bempp_cl.api as bempp
    import numpy

    sphere, small = bempp.shapes.regular_sphere(arguments.level), bempp.shapes.regular_sphere(3)
    print(f"{sphere.number_of_elements} triangles; Bempp's error is on {small.number_of_elements}, against its order 8")
    print(f"{'':30}{'Fieldline/s':>12}{'Frobenius':>11}{'Bempp-cl/s':>12}{'Frobenius':>11}{'ratio':>7}")
    for name in ("bem-laplace-single-layer", "bem-helmholtz-single-layer", "bem-helmholtz-hypersingular"):
        ours = bench_fieldline(name, f"--triangles={sphere.number_of_elements}")
        fine, default = (assemble_with_bempp(name, small, order)[1] for order in (8, None))  # also the warm-up
        error = numpy.linalg.norm(default - fine) / numpy.linalg.norm(fine)
        theirs = statistics.median(assemble_with_bempp(name, sphere)[0] for _ in range(arguments.repeats))
        print(
            f"{name:30}{ours['seconds']:12.3f}{ours['frobenius_error']:11.1e}{theirs:12.2f}{error:11.1e}{theirs / ours['seconds']:7.1f}"
        )


if __name__ == "__main__":
    main()
