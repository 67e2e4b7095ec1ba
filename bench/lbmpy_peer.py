#!/usr/bin/env python3
"""Time D3Q19 in single precision in Fieldline and in lbmpy, in turn, on the same grid and processor.

lbmpy is installed from PyPI into build/peers on the first run. Each of its in-place patterns is tried, vectorised and
threaded, on aligned arrays. Its kernels do the bulk alone, while Fieldline also does the walls and the lid.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

from peers import bench_fieldline, enter_environment

PATTERNS = ("aa", "esotwist", "esopull", "esopush")
STEPS = 6


def make_populations(cells: int) -> Any:
    """Indexed [x, y, z, direction], with x fastest. The first inner cell of each row starts a cache line."""
    import numpy

    pitch = (cells + 2 + 15) // 16 * 16
    count = 19 * (cells + 2) ** 2 * pitch
    memory = numpy.empty(count + 32, numpy.float32)
    first = (-memory.ctypes.data // 4 - 1) % 16
    populations = memory[first : first + count].reshape(19, cells + 2, cells + 2, pitch)[..., : cells + 2]
    populations[...] = 1e-3 * numpy.random.default_rng(1).random(populations.shape[2:], numpy.float32)
    return populations.T


def make_stepper(populations: Any, pattern: str, method: str, has_cse: bool) -> Callable[[], None]:
    """A function that takes an even and an odd step."""
    import lbmpy
    import pystencils
    from lbmpy.advanced_streaming import Timestep

    field = pystencils.Field.create_from_numpy_array("f", populations, index_dimensions=1)
    config = pystencils.CreateKernelConfig(target=pystencils.Target.auto_cpu(), default_dtype="float32", ghost_layers=1)
    config.cpu.openmp.enable = config.cpu.vectorize.enable = config.cpu.vectorize.assume_inner_stride_one = True
    kernels = []
    for timestep in (Timestep.EVEN, Timestep.ODD):
        rule = lbmpy.create_lb_update_rule(
            lbm_config=lbmpy.LBMConfig(
                stencil=lbmpy.LBStencil("D3Q19"),
                method=lbmpy.Method[method],
                relaxation_rate=1.54,
                compressible=False,
                streaming_pattern=pattern,
                timestep=timestep,
            ),
            lbm_optimisation=lbmpy.LBMOptimisation(symbolic_field=field, cse_global=has_cse),
            config=config,
        )
        kernels.append(pystencils.create_kernel(rule, config).compile())

    def step_twice() -> None:
        for kernel in kernels:
            kernel(f=populations)

    return step_twice


def measure(step_twice: Callable[[], None], cells: int) -> float:
    """In million updates a second."""
    step_twice()
    start = time.perf_counter()
    for _ in range(STEPS // 2):
        step_twice()
    return STEPS * cells**3 / (time.perf_counter() - start) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=256, help="along each side")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    enter_environment("lbmpy", "py-cpuinfo")
    cells = arguments.cells
    populations = make_populations(cells)
    candidates = []
    for variant in itertools.product(PATTERNS, ("SRT", "TRT"), (False, True)):
        stepper = make_stepper(populations, *variant)
        candidates.append((measure(stepper, cells), variant, stepper))
        print(f"lbmpy {variant[0]:9}{variant[1]} {'cse' if variant[2] else '':4}{candidates[-1][0]:8.1f}", flush=True)
    _, variant, best = max(candidates, key=lambda candidate: candidate[0])

    theirs, ours = [], []
    for _ in range(arguments.repeats):
        theirs.append(measure(best, cells))
        ours.append(bench_fieldline("lbm-cavity", f"--cells={cells}", "--repeats=1")["updates_per_second"] / 1e6)
    peer, own = statistics.median(theirs), statistics.median(ours)
    print(f"Million updates a second: lbmpy {variant} {peer:.1f}, Fieldline {own:.1f}, ratio {own / peer:.2f}")


if __name__ == "__main__":
    main()
