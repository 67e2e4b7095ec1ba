"""The 4 x 4 bus crossing to 0.5 %, beside FastCap2: python bench/fastcap_peer.py

The bars are 1 x 1 x 9 m, with gaps of 1 m. An error is the largest of an entry of the matrix, over the root of its two
diagonal entries, against Fieldline at an accuracy of 5e-4. FastCap2 gets the quickest of its own meshes that meets it:
even panels, or those with the narrow edges that its authors use.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from peers import BUILD, enter_environment

GOAL = 5e-3
BARS = [((0, 2 * n + 1, 0), (9, 2 * n + 2, 1)) for n in range(4)]
BARS += [((2 * n + 1, 0, 2), (2 * n + 2, 9, 3)) for n in range(4)]


def by_fieldline(accuracy: float) -> tuple[float, Any]:
    case = f'problem = "electrostatics"\naccuracy = {accuracy}\n'
    for n, (low, high) in enumerate(BARS):
        case += f'[[mesh]]\nname = "{n}b"\nshape = "box"\nmin = {list(low)}\nmax = {list(high)}\n'
        case += f'[[conductor]]\nname = "{n}b"\ngroups = ["{n}b"]\n'
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bus.toml").write_text(case)
        start = time.perf_counter()
        command = [str(BUILD / "fieldline"), "run", "bus.toml", "--device=cpu", "--out=."]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        return seconds, json.loads(Path(folder, "summary.json").read_text())["results"]["capacitance_f"]


def by_fastcap(panels: int, edge: float) -> tuple[float, Any]:
    import fastcap2

    start = time.perf_counter()
    problem = fastcap2.Problem()
    problem.iter_tol = 1e-3
    for n, (low, high) in enumerate(BARS):
        surface = fastcap2.Surface(name=f"bar{n}")
        for axis in range(3):
            for level in (low[axis], high[axis]):
                corners = [[level if k == axis else low[k] for k in range(3)] for _ in range(3)]
                for corner in (1, 2):
                    corners[corner][(axis + corner) % 3] = high[(axis + corner) % 3]
                surface.add_meshed_quad(*map(tuple, corners), num=panels, **({"edge_width": edge} if edge else {}))
        problem.add(surface)
    matrix = problem.solve()
    return time.perf_counter() - start, matrix


def error_of(matrix: Any, truth: Any) -> float:
    pairs = [(i, j) for i in range(len(BARS)) for j in range(len(BARS))]
    return float(max(abs(matrix[i][j] - truth[i][j]) / (truth[i][i] * truth[j][j]) ** 0.5 for i, j in pairs))


def main() -> None:
    enter_environment("FastCap2==2.1")
    truth = by_fieldline(5e-4)[1]
    for accuracy in (GOAL, 2 * GOAL, 4 * GOAL):
        seconds, matrix = min(by_fieldline(accuracy) for _ in range(3))
        print(f"Fieldline at an accuracy of {accuracy}: {error_of(matrix, truth):.2%} in {seconds:.2f} s")
    for edge in (0, 0.1, 0.05):
        for panels in (1, 2, 3, 4, 6, 8, 9, 10, 12):
            seconds, matrix = by_fastcap(panels, edge)
            error = error_of(matrix, truth)
            print(f"FastCap2, {panels} across, edges of {edge} m: {error:.2%} in {seconds:.2f} s", flush=True)
            if error <= GOAL or seconds > 15:
                break


if __name__ == "__main__":
    main()
