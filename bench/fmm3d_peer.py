#!/usr/bin/env python3
"""Time one product with a compressed single layer in Fieldline, and the sum over its quadrature points in fmm3dpy.

fmm3dpy is installed from PyPI into build/peers on the first run. Its sum leaves out the correction for near
triangles, which Fieldline's product includes.
"""

import argparse
import statistics
import time
from typing import Any

from peers import bench_fieldline, enter_environment

WAVENUMBERS = {"bem-compressed-laplace": 0, "bem-compressed-helmholtz": 20}
# The symmetric rules of 3 and 6 points, as the repeated barycentric coordinate and the weight of each orbit.
ORBITS = {3: [(1 / 6, 1 / 3)], 6: [(0.445948490915965, 0.223381589678011), (0.091576213509771, 0.109951743655322)]}


def octahedral_sphere(level: int) -> Any:
    """The corners of each triangle."""
    import numpy as np

    signs = np.array([(x, y, z) for x in (1, -1) for y in (1, -1) for z in (1, -1)], float)
    corners = signs[:, :, None] * np.eye(3)
    for _ in range(level):
        middles = corners + np.roll(corners, -1, axis=1)
        middles /= np.linalg.norm(middles, axis=2, keepdims=True)
        outer = [np.stack([corners[:, k], middles[:, k], middles[:, k - 1]], axis=1) for k in range(3)]
        corners = np.concatenate([*outer, middles])
    return corners


def sum_with_fmm3d(wavenumber: float, corners: Any, points: int, eps: float, repeats: int) -> tuple[float, float]:
    """The seconds of one sum with random signs, and its error at 256 points."""
    import fmm3dpy
    import numpy as np

    places = np.array([a + (1 - 3 * a) * row for a, _ in ORBITS[points] for row in np.eye(3)])
    weights = np.repeat([weight for _, weight in ORBITS[points]], 3)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
    random = np.random.default_rng(1)
    sources = np.asfortranarray((places @ corners).reshape(-1, 3).T)
    charges = np.outer(areas * random.choice([-1, 1], len(areas)), weights).ravel()
    sample = random.choice(len(charges), 256, replace=False)
    options = {"zk": complex(wavenumber), "charges": charges + 0j} if wavenumber else {"charges": charges}
    fast, direct = (fmm3dpy.hfmm3d, fmm3dpy.h3ddir) if wavenumber else (fmm3dpy.lfmm3d, fmm3dpy.l3ddir)
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        found = fast(eps=eps, sources=sources, pg=1, **options).pot
        seconds.append(time.perf_counter() - start)
    exact = direct(sources=sources, targets=sources[:, sample], pgt=1, **options).pottarg
    return statistics.median(seconds), float(np.linalg.norm(found[sample] - exact) / np.linalg.norm(exact))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", type=int, default=7, help="the sphere has 8 * 4^level triangles")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    enter_environment("fmm3dpy", "numpy")
    corners = octahedral_sphere(arguments.level)
    for name, wavenumber in WAVENUMBERS.items():
        ours = bench_fieldline(name, f"--triangles={len(corners)}", f"--repeats={arguments.repeats}")
        print(f"{name}: {len(corners)} triangles, {ours['far_points']} points each")
        print(
            f"  Fieldline          {ours['product_seconds']:8.3f} s, error {ours['frobenius_error']:.1e}; "
            f"set-up {ours['seconds']:.2f} s, four products {ours['four_products_seconds']:.3f} s"
        )
        for eps in (1e-2, 1e-3, 1e-4):
            seconds, error = sum_with_fmm3d(wavenumber, corners, ours["far_points"], eps, arguments.repeats)
            ratio = seconds / ours["product_seconds"]
            print(f"  fmm3dpy, eps {eps:.0e} {seconds:8.3f} s, error {error:.1e}; ratio {ratio:.1f}")
            if error <= ours["frobenius_error"]:
                break


if __name__ == "__main__":
    main()
