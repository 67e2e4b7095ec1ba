"""Whole runs, and what they give."""

import functools
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fieldline import _core
from fieldline._arrays import Array
from fieldline._case import Case, CaseLike
from fieldline._fields import Field, read_series
from fieldline._warnings import warn


def _structured(columns: list[tuple[str, Array | list[str]]]) -> Array:
    arrays: dict[str, Array] = {}
    for title, cells in columns:
        while title in arrays:  # a user's name may be a title too
            title += "_"
        arrays[title] = np.asarray(cells)
    table = np.empty(len(columns[0][1]), [(title, array.dtype) for title, array in arrays.items()])
    for title, array in arrays.items():
        table[title] = array
    return table


class Result:
    """What a run found. In a notebook it shows itself as the report."""

    def __init__(self, outcome: _core.Outcome, case: Case) -> None:
        outcome.case_text = case.without_folder(outcome.case_text)
        self._outcome, self._case = outcome, case
        self.summary: dict[str, Any] = json.loads(outcome.summary())
        """The content of summary.json. The numbers are under "results", and their errors under "errors"."""

    @functools.cached_property
    def tables(self) -> dict[str, Array]:
        """The CSV files by their stems, as structured arrays: `tables["history"]["time_s"]`."""
        return {name: _structured(columns) for name, columns in self._outcome.tables()}

    @functools.cached_property
    def series(self) -> dict[str, list[Field]]:
        """The VTK files by their stems, each as a list over its times or frequencies."""
        return read_series(self._outcome)

    @property
    def fields(self) -> dict[str, Field]:
        """The last of each series: `fields["flow"]["velocity"]`."""
        return {name: series[-1] for name, series in self.series.items()}

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes what the command would, report.html included, and the case's arrays as files.

        The results of an earlier run in the folder move to its `previous` folder, or with `overwrite` are deleted.
        """
        if "_outcome" not in vars(self):
            raise _core.InputError("a result that was pickled or copied cannot be saved; pass `out` to the run")
        path = Path(folder)
        path.mkdir(parents=True, exist_ok=True)
        self._case.copy_files(path)
        warn(self._outcome.save(path, overwrite))

    @functools.cached_property
    def _report(self) -> tuple[str, bytes]:
        return self._outcome.report()

    @functools.cached_property
    def _text(self) -> str:
        return self._outcome.text()

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("summary", "tables", "series", "_report", "_text")}

    def _repr_html_(self) -> str:
        return self._report[0]

    def _repr_png_(self) -> bytes:
        return self._report[1]

    def __repr__(self) -> str:
        return f"<Result of {self.summary['problem']} on {self.summary['device']['name']}>\n{self._text}".rstrip()


def run(
    case: CaseLike,
    device: str = "cpu",
    *,
    overrides: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Result:
    """Runs a case, which is the path of a case file or a dict of the same keys.

    In a dict, paths start from the current folder, and these may stand for files:

    - a mesh: `vertices` (n, 3) with `triangles` (m, 3) or `tetrahedra` (m, 4), and `groups` from names to indices
    - an image: `array`, indexed [z, y, x] or [y, x]
    - a value: `table`, of shape (rows, 2), with the argument first; the values may be complex

    `device` is "cpu", "cuda[:N]", "opencl[:N]" or "auto". `overrides` acts as `--set`: {"mesh.size": 0.01}. Results
    are written only with `out`, or by `Result.save`, which explains `overwrite`. Where that fails, the error has the
    answer as its attribute `result`.

    Raises InputError, a ValueError, for a bad case, and RunError where the run fails. The run's warnings, and each
    `expect` entry that it misses, are issued as a FieldlineWarning.
    """
    source = Case(case, overrides)
    if out is not None:
        nearest = next(path for path in (Path(out), *Path(out).absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()  # fails now rather than after the run
    with source.reading():
        result = Result(_core.run(source.core, device, source.name), source)
    if out is not None:
        try:
            result.save(out, overwrite=overwrite)
        except (OSError, _core.InputError, _core.RunError) as error:
            vars(error)["result"] = result
            raise
    warn(result.summary["warnings"] + [f"Missed: {miss}" for miss in result.summary["missed"]])
    return result
