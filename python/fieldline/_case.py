"""From a path or a dict to a case. Meshes, images and tables that are arrays pass through temporary files."""

import contextlib
import io
import json
import os
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fieldline import _core
from fieldline._arrays import numbers, reals, require_shape
from fieldline._core import InputError
from fieldline._gmsh import format_mesh

CaseLike = str | os.PathLike[str] | Mapping[str, Any]

MESH_KEYS = ("vertices", "triangles", "tetrahedra", "groups")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked child
        shutil.rmtree(folder, ignore_errors=True)


class Case:
    """Owns those files for as long as a result may be saved with them."""

    def __init__(self, case: CaseLike, overrides: Mapping[str, Any] | None) -> None:
        self._folder: Path | None = None
        settings = [f"{key}={self._format(value, key)}" for key, value in (overrides or {}).items()]
        if isinstance(case, Mapping):
            self.name = ""
            self.core = _core.Case.parse("\n".join(self._entries(case, "")), Path.cwd(), settings)
        elif isinstance(case, str) and "\n" in case:
            raise InputError("a case is a path or a dict, not its text; tomllib.loads makes a dict of that")
        else:
            self.name = Path(case).stem
            self.core = _core.Case.load(Path(case), settings)

    def without_folder(self, text: str) -> str:
        """The same text, in which the temporary files have bare names."""
        return text.replace(f"{self._folder}/", "") if self._folder else text

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(self.without_folder(str(error))) from None

    def copy_files(self, folder: Path) -> None:
        for file in self._folder.iterdir() if self._folder else ():
            shutil.copyfile(file, folder / file.name)

    def _store(self, kind: str, extension: str, content: bytes | memoryview) -> Path:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="fieldline-")).resolve()
            weakref.finalize(self, _remove, self._folder, os.getpid())
        file = self._folder / f"{kind}-{zlib.crc32(content):08x}.{extension}"
        file.write_bytes(content)
        return file

    def _store_image(self, values: Any, place: str) -> Path:
        image = numbers(values, place)
        if image.ndim not in (2, 3):
            raise InputError(f"{place} must have the shape (z, y, x) or (y, x), not {image.shape}")
        content = io.BytesIO()
        is_odd = image.dtype.kind == "f" and image.dtype.itemsize not in (4, 8)
        np.save(content, image.astype(float) if is_odd else image)
        return self._store("image", "npy", content.getbuffer())

    def _store_table(self, values: Any, place: str) -> Path:
        array = numbers(values, place, "biufc")
        require_shape(array, ("rows", 2), place)
        columns = [reals(array[:, 0], ("rows",), place), array[:, 1].real, *[array[:, 1].imag] * np.iscomplexobj(array)]
        rows = np.transpose(columns).astype(float).tolist()
        return self._store("table", "csv", "".join(", ".join(map(repr, row)) + "\n" for row in rows).encode())

    def _entries(self, given: Mapping[str, Any], place: str) -> list[str]:
        table = {key: value for key, value in given.items() if value is not None}
        if "file" in table and ("array" in table or "vertices" in table):
            raise InputError(f"{place}: a file and an array exclude each other; keep one")
        if any(key in table for key in MESH_KEYS[:3]):
            arrays = {key: table.pop(key) for key in MESH_KEYS if key in table}
            table["file"] = self._store("mesh", "msh", format_mesh(arrays, place))
        if place == "image" and "array" in table:
            table["file"] = self._store_image(table.pop("array"), "image.array")
        if not isinstance(table.get("table", ""), str | os.PathLike):
            table["table"] = self._store_table(table["table"], f"{place}.table")
        return [
            f"{_quoted(str(key))} = {self._format(value, f'{place}.{key}'.lstrip('.'))}" for key, value in table.items()
        ]

    def _format(self, value: Any, place: str) -> str:
        """As TOML, on one line."""
        if isinstance(value, Mapping):
            return f"{{{', '.join(self._entries(value, place))}}}"
        if isinstance(value, str | os.PathLike):
            return _quoted(os.fspath(value))
        if isinstance(value, bool | np.bool_):
            return str(int(value)) if place == "image.pore" else str(value).lower()
        if isinstance(value, int | np.integer) and abs(int(value)) < 2**63:
            return str(value)
        if isinstance(value, int | np.integer | float | np.floating):
            return repr(float(value))
        if isinstance(value, complex | np.complexfloating):
            return self._format({"re": value.real, "im": value.imag}, place)
        if isinstance(value, list | tuple | range):
            return f"[{', '.join(self._format(item, f'{place}.{n}') for n, item in enumerate(value))}]"
        if hasattr(value, "__array__") and not isinstance(value, np.generic):
            return self._format(np.asanyarray(value).tolist(), place)
        advice = '; write a function as text, such as "0.1 * sin(x)"' if callable(value) else ""
        raise InputError(f"{place}: a case cannot hold a {type(value).__name__}{advice}")
