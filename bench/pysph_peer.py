#!/usr/bin/env python3
"""Time a simulated second of PySPH's 3D dam break, and of the same in Fieldline, on all cores.

PySPH is installed from PyPI into build/peers on the first run, which compiles it. Both have a spacing of 0.02 m, a
smoothing ratio of 1.3 and their own adaptive steps, and are timed from 0.15 s on. PySPH takes minutes to get there.
"""

import os
import tempfile
import time
from typing import Any

from peers import bench_fieldline, enter_environment

START, END = 0.15, 0.17


def time_pysph() -> tuple[float, float]:
    """Seconds for a simulated second, and steps a second."""
    from pysph.examples.dam_break_3d import DamBreak3D

    marks = []

    def mark(solver: Any) -> None:
        if solver.t >= START:
            marks.append((solver.t, time.perf_counter()))

    application = DamBreak3D()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--openmp", "--cache-nnps", "--disable-output", "--quiet", f"--tf={END}", f"--directory={folder}"]
        application.setup(options)
        application.solver.add_pre_step_callback(mark)
        application.solve()
    simulated, seconds = (last - first for first, last in zip(marks[0], marks[-1], strict=True))
    return seconds / simulated, (len(marks) - 1) / seconds


def main() -> None:
    enter_environment("pysph", "setuptools")
    os.environ.setdefault("OMP_NUM_THREADS", str(len(os.sched_getaffinity(0))))
    peer, peer_steps = time_pysph()
    row = bench_fieldline("sph-ratio-1.3")
    own = row["seconds_per_simulated_second"]
    print(f"Steps a second: PySPH {peer_steps:.2f}, Fieldline {row['steps_per_second']:.1f}")
    print(f"Seconds for a simulated second: PySPH {peer:.0f}, Fieldline {own:.1f}, ratio {peer / own:.1f}")


if __name__ == "__main__":
    main()
