"""A mesh of arrays as a Gmsh file, so that it passes the same checks and repairs as any other."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldline._arrays import Array, indices, members, numbers, reals
from fieldline._core import InputError

ELEMENT_TYPES = {3: 2, 4: 4}  # by the number of corners


def _block(cells: Array, group: int) -> bytes:
    """Binary MSH 2.2 repeats an element for each of its groups; 0 is none."""
    header = [ELEMENT_TYPES[cells.shape[1]], len(cells), 2]
    tags = np.stack(np.broadcast_arrays(np.arange(len(cells)), group, 1), axis=1)
    return np.concatenate([header, np.hstack([tags, cells + 1]).ravel()]).astype("<i4").tobytes()


def format_mesh(arrays: Mapping[str, Any], place: str) -> bytes:
    """`arrays` has `vertices`, either `triangles` or `tetrahedra`, and optionally `groups`."""
    kinds = [kind for kind in ("triangles", "tetrahedra") if kind in arrays]
    if "vertices" not in arrays or len(kinds) != 1:
        raise InputError(f"{place}: a mesh of arrays needs vertices, and either triangles or tetrahedra")
    corners = 3 if kinds == ["triangles"] else 4
    vertices = reals(arrays["vertices"], ("n", 3), f"{place}.vertices")
    cells = indices(arrays[kinds[0]], ("m", corners), len(vertices), f"{place}.{kinds[0]}")

    if not isinstance(arrays.get("groups", {}), Mapping):
        raise InputError(f"{place}.groups must be a dict from names to indices")
    groups: list[tuple[str, Array]] = []
    for name, given in arrays.get("groups", {}).items():
        what = f"{place}.groups[{name!r}]"
        if not str(name).isprintable() or '"' in str(name) or str(name) == "":
            raise InputError(f"{what}: the name of a group must be one line of text without double quotes")
        if corners == 4 and not isinstance(given, set) and numbers(given, what).ndim == 2:
            groups.append((str(name), indices(given, ("k", 3), len(vertices), what)))
        else:
            groups.append((str(name), cells[members(given, len(cells), what)]))
        if len(groups[-1][1]) == 0:
            raise InputError(f"{what}: the group is empty")

    nodes = np.empty(len(vertices), [("tag", "<i4"), ("place", "<f8", 3)])
    nodes["tag"], nodes["place"] = np.arange(1, len(vertices) + 1), vertices
    names = "".join(f'{part.shape[1] - 1} {tag} "{name}"\n' for tag, (name, part) in enumerate(groups, 1))
    parts = [cells, *(part for _, part in groups)]  # the first keeps the caller's order
    return b"".join(
        [
            b"$MeshFormat\n2.2 1 8\n\x01\0\0\0\n$EndMeshFormat\n",
            f"$PhysicalNames\n{len(groups)}\n{names}$EndPhysicalNames\n$Nodes\n{len(nodes)}\n".encode(),
            nodes.tobytes(),
            f"\n$EndNodes\n$Elements\n{sum(map(len, parts))}\n".encode(),
            *(_block(part, tag) for tag, part in enumerate(parts) if len(part)),
            b"\n$EndElements\n",
        ]
    )
