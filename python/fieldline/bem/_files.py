"""Grids from files, and functions to files."""

import os
from pathlib import Path

import numpy as np

from fieldline import _core
from fieldline._arrays import Array, plain
from fieldline._core import InputError
from fieldline.bem._grid import Grid, grid_of
from fieldline.bem._grid_function import GridFunction


def import_grid(filename: str | os.PathLike[str]) -> Grid:
    """Reads a mesh or a CAD file, and repairs it as a case would, which may renumber it and turns normals outward.

    STEP and IGES files come in metres, and others in their own numbers. The solids of a CAD file are united. Its
    groups are the segments, by number or by name.
    """
    return grid_of(_core.read_surface(filename))


def export(
    filename: str | os.PathLike[str],
    grid: Grid | None = None,
    grid_function: GridFunction | None = None,
    data_type: str | None = None,
) -> None:
    """Writes a grid, or the parts "real" and "imag" of a function, as a .vtu file.

    `data_type` is "node" or "element"; by default the first for continuous functions.
    """
    if Path(filename).suffix.lower() != ".vtu":
        raise InputError(f"{filename}: only .vtu files are written; change the name")
    if data_type not in (None, "node", "element"):
        raise InputError(f'data_type must be "node" or "element", not {data_type!r}')
    arrays: dict[str, Array]
    if grid_function is not None:
        grid = grid_function.space.grid
        is_by_triangle = data_type == "element" or (data_type is None and grid_function.space.kind == "DP")
        (values,) = (
            grid_function.evaluate_on_element_centers() if is_by_triangle else grid_function.evaluate_on_vertices()
        )
        arrays = {"real": values.real, "imag": values.imag} if np.iscomplexobj(values) else {"real": values}
    elif grid is not None:
        arrays, is_by_triangle = {"domain_index": grid.domain_indices}, True
    else:
        raise InputError("give a grid or a grid_function")
    named = [(name, plain(array, np.float64)) for name, array in arrays.items()]
    Path(filename).write_bytes(_core.format_vtu(grid._mesh, named, is_by_triangle))
