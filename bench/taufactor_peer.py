#!/usr/bin/env python3
"""Time the formation factor of a scan along x in TauFactor and Fieldline, on the CPU.

Usage: taufactor_peer.py [SCAN.npy | SCAN.tif], whose pores are 0. Without one it takes a random field of 160^3 voxels.
TauFactor is installed from PyPI into build/peers on the first run. Its time is that of the solver alone, and
Fieldline's that of the whole command, which also finds the sizes of the pores and their drainage.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers import BUILD, enter_environment

CASE = """
problem = "permeability"
flow = false
axes = ["x"]
image = { file = "scan.npy", pore = 1, voxel = 1e-6 }
"""


def main() -> None:
    enter_environment("numpy", "scipy", "tifffile", "taufactor")
    import numpy
    import taufactor
    import tifffile
    from scipy import ndimage

    if len(sys.argv) > 1:
        pores = (numpy.load if sys.argv[1].endswith(".npy") else tifffile.imread)(sys.argv[1]) == 0
    else:
        field = ndimage.gaussian_filter(numpy.random.default_rng(1).normal(size=(160,) * 3), 3)
        pores = field > numpy.quantile(field, 0.75)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        numpy.save(folder / "scan.npy", pores)
        (folder / "case.toml").write_text(CASE)
        start = time.perf_counter()
        command = [str(BUILD / "fieldline"), "run", "case.toml", "--device=cpu", "--out=out"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        seconds = time.perf_counter() - start
        factor = json.loads((folder / "out/summary.json").read_text())["results"]["formation_factor"]["xx"]
    print(f"Fieldline{seconds:9.2f} s  {factor:.5g}", flush=True)

    # It solves along the first index.
    solver = taufactor.Solver(numpy.ascontiguousarray(pores.T).astype("u1"), device="cpu")
    start = time.perf_counter()
    solver.solve(verbose=False)
    print(
        f"TauFactor{time.perf_counter() - start:9.2f} s  {1 / float(solver.D_eff[0]):.5g} after {solver.iter} iterations"
    )


if __name__ == "__main__":
    main()
