"""Runs the fieldline command, which $FIELDLINE names, in a temporary folder."""

import functools
import json
import os
import subprocess
import xml.etree.ElementTree

import numpy as np
import pytest

BINARY = os.environ.get("FIELDLINE", os.path.abspath("build/fieldline"))


class Fieldline:
    binary = BINARY

    def __init__(self, request, folder, device):
        # A module that holds results to those of a fixed mesh says so.
        self.overrides = ["accuracy=none"] * getattr(request.module, "AS_MESHED", False)
        self.folder = folder
        self.device = device
        self.out = folder / "out"

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run([BINARY, *arguments], cwd=self.folder, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        return done

    def run(self, case, *overrides, status=0, **options):
        (self.folder / "case.toml").write_text(case)
        flags = [word for override in (*self.overrides, *overrides) for word in ("--set", override)]
        return self("run", "case.toml", "--out", "out", "--device", self.device, *flags, status=status, **options)

    def summary(self, case, *overrides):
        self.run(case, *overrides)
        summary = json.loads((self.out / "summary.json").read_text())
        assert summary["device"]["backend"] == self.device
        return summary

    def results(self, case, *overrides):
        return self.summary(case, *overrides)["results"]

    def refusal(self, case, *overrides, status=2):
        """A refusal leaves the earlier summary, and a failure none."""
        summary = self.out / "summary.json"
        before = summary.exists() and summary.read_bytes()
        message = self.run(case, *overrides, status=status).stderr
        assert (summary.exists() and summary.read_bytes()) == (status == 2 and before)
        return message

    def grid(self, name):
        return read_vti(self.out / name)


@functools.cache
def listed_devices():
    return subprocess.run([BINARY, "devices"], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def cpu(request, tmp_path):
    return Fieldline(request, tmp_path, "cpu")


@pytest.fixture(params=["cpu", "opencl", "cuda"])
def every_device(request, tmp_path):
    if request.param == "cuda" and "cuda:0" not in listed_devices():
        pytest.skip("CUDA is skipped: there is no device")
    return Fieldline(request, tmp_path, request.param)


def read_vti(path):
    """The arrays of a file, indexed [z][y][x][component], and the attributes of its grid."""
    head, data = path.read_bytes().split(b'<AppendedData encoding="raw">', 1)
    root = xml.etree.ElementTree.fromstring(head + b"</VTKFile>")
    grid = root.find("ImageData").attrib
    ends = [int(end) for end in grid["WholeExtent"].split()]
    shape = [ends[n + 1] - ends[n] + 1 for n in (4, 2, 0)]
    arrays = {}
    for entry in root.iter("DataArray"):
        count = np.prod(shape) * int(entry.get("NumberOfComponents"))
        start = data.index(b"_") + 1 + int(entry.get("offset")) + 8
        arrays[entry.get("Name")] = np.frombuffer(data, entry.get("type").lower(), count, start).reshape(*shape, -1)
    return arrays, grid
