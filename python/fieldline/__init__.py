"""Fieldline simulates waves and flows on CPUs and GPUs.

`run` takes a case to its `Result`, and a `Simulation` steps one. `fieldline.bem` has the boundary operators.
"""

import importlib
from typing import TYPE_CHECKING

from _fieldline_command import offer_gmsh as _offer_gmsh
from fieldline._core import InputError, RunError
from fieldline._core import version as __version__
from fieldline._devices import DeviceInfo, devices, set_threads, threads
from fieldline._fields import Field
from fieldline._kmeans import Clustering, kmeans
from fieldline._particles import neighbors, sort_pairs
from fieldline._result import Result, run
from fieldline._simulation import Simulation
from fieldline._warnings import FieldlineWarning

_offer_gmsh()

if TYPE_CHECKING:
    from fieldline import bem
else:

    def __getattr__(name: str) -> object:
        if name == "bem":  # it loads SciPy, which takes a while
            return importlib.import_module("fieldline.bem")
        raise AttributeError(f"module 'fieldline' has no attribute {name!r}")


__all__ = [
    "Clustering",
    "DeviceInfo",
    "Field",
    "FieldlineWarning",
    "InputError",
    "Result",
    "RunError",
    "Simulation",
    "__version__",
    "bem",
    "devices",
    "kmeans",
    "neighbors",
    "run",
    "set_threads",
    "sort_pairs",
    "threads",
]
