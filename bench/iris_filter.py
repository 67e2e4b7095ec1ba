"""The known answer of the example `waveguide-filter`: thin inductive irises in WR-90, by mode matching.

The field in each window is a sum of functions that vanish at its edges as the root of the distance, and Galerkin's
method makes H continuous there.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import jv

WIDTH, LIGHT = 0.02286, 299792458
PLACES, WINDOWS = [0.01, 0.027, 0.044], [0.011, 0.0075, 0.011]
MODES, FUNCTIONS = np.arange(1, 8001, 2), np.arange(1, 12, 2)


def overlaps(window: float) -> NDArray[np.float64]:
    """Of each function with each even mode of the guide, but for a factor."""
    phases = MODES * np.pi * window / (2 * WIDTH)
    return np.array([jv(order, phases) / phases for order in FUNCTIONS])


def transmission(frequency: float) -> complex:
    """From the first iris to the last, for exp(-i omega t)."""
    wavenumbers = np.sqrt((2 * np.pi * frequency / LIGHT) ** 2 - (MODES * np.pi / WIDTH) ** 2 + 0j)
    shapes = [overlaps(window) for window in WINDOWS]
    count = len(shapes)
    admittances = np.zeros((count, count, len(MODES)), complex)
    admittances[0, 0] = admittances[-1, -1] = wavenumbers
    for first, length in enumerate(np.diff(PLACES)):
        turn = np.exp(1j * wavenumbers * length)
        for a, b in (first, first + 1), (first + 1, first):
            admittances[a, a] += wavenumbers * (1 + turn**2) / (1 - turn**2)
            admittances[a, b] -= 2 * wavenumbers * turn / (1 - turn**2)
    matrix = np.block([[shapes[a] * admittances[a, b] @ shapes[b].T for b in range(count)] for a in range(count)])
    drive = np.zeros(len(matrix), complex)
    drive[: len(FUNCTIONS)] = 2 * wavenumbers[0] * shapes[0][:, 0]
    return complex(np.linalg.solve(matrix, drive)[-len(FUNCTIONS) :] @ shapes[-1][:, 0])


if __name__ == "__main__":
    for gigahertz in np.arange(9, 11.01, 0.1):
        passed = transmission(1e9 * gigahertz)
        print(f"{gigahertz:.1f} GHz: S21 = {passed:.4f}, {20 * np.log10(abs(passed)):.2f} dB")
