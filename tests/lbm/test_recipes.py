"""Follows the recipes of docs/architecture.md for a collision and a boundary condition in a copy of the sources,
builds the command from that, and holds the new models to their theory."""

import concurrent.futures
import pathlib
import shutil
import subprocess

import numpy as np
import pytest
from pytest import approx

import conftest

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = pathlib.Path(conftest.BINARY).resolve().parent
ROWS = {
    "collisions/bulk_viscous.h": "ROW(bulk_viscous, BulkViscous, "
    'CONSTANT(bulk_time, 1, 0.51, 10, "Relaxation time of the trace of the stress."))',
    "boundaries/partial_slip.h": "ROW(partial_slip, slip, PartialSlip, "
    'CONSTANT(friction, 0.5, 0, 1, "Fraction that is bounced back."))',
}
# What a flow of one phase takes from the tables. The other objects are those of the build.
REBUILT = ["lbm/lattice/models.cpp.o", "fieldline_baseline.dir/src/lbm/cpu/relax_simd.cpp.o"]
REBUILT += ["fieldline_baseline.dir/src/lbm/cpu/rows_simd.cpp.o", "kernel_files.cpp.o"]


def follow_recipe(sources, header, row):
    shutil.copy(HERE / "recipes" / pathlib.Path(header).name, sources / "lbm" / header)
    table = (sources / "lbm" / header).with_name("table.h")
    text = table.read_text().replace("\n\n#define", f'\n#include "lbm/{header}"\n\n#define')
    table.write_text(text.replace("/* end of the table */", f"{row} \\\n  /* end of the table */"))


@pytest.fixture(scope="module")
def extended_binary(tmp_path_factory):
    if not (BUILD / "build.ninja").exists():
        pytest.skip("the recipes are skipped: they need a build by Ninja")
    folder = tmp_path_factory.mktemp("recipes")
    shutil.copytree(ROOT / "src", folder / "src")
    for header, row in ROWS.items():
        follow_recipe(folder / "src", header, row)

    headers = "|".join(str(path) for path in (folder / "src").rglob("*.h"))
    embed = ["-DOUTPUT=kernel_files.cpp", "-DFUNCTION=fieldline::kernel_files", f"-DBASE_DIR={folder}/src"]
    script = ROOT / "cmake/fieldline-embed.cmake"
    subprocess.run(["cmake", *embed, f"-DFILES={headers}", "-P", script], cwd=folder, check=True)

    listing = ["ninja", "-t", "commands", "fieldline"]
    commands = subprocess.run(listing, cwd=BUILD, capture_output=True, text=True, check=True).stdout.splitlines()

    def compile_again(name):
        (command,) = (line for line in commands if f"{name} -c " in line)
        flags, source = command.split(" -MD ")[0], pathlib.Path(command.split(" -c ")[1])
        source = folder / (source.relative_to(ROOT) if source.is_relative_to(ROOT / "src") else "kernel_files.cpp")
        flags = flags.replace(f"-I{ROOT}/src", f"-I{folder}/src")
        # Forced inlining would take most of the time.
        subprocess.run(
            f"{flags} -O0 -Dalways_inline=unused -w -o {source}.o -c {source}", shell=True, cwd=BUILD, check=True
        )
        return f"{source}.o"

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        objects = " ".join(pool.map(compile_again, REBUILT))
    # The linker takes nothing from the library that these already define.
    link = commands[-1].replace(" -o fieldline ", f" {objects} -o {folder}/fieldline ")
    assert link != commands[-1]
    subprocess.run(link, shell=True, cwd=BUILD, check=True)
    return str(folder / "fieldline")


@pytest.fixture
def extended(every_device, extended_binary, monkeypatch):
    monkeypatch.setattr(conftest, "BINARY", extended_binary)
    monkeypatch.setenv("FIELDLINE_SIMD", "baseline")
    return every_device


SOUND = """
problem = "flow"
precision = "double"
domain = { min = [0, 0], max = [64, 1], spacing = 1, periodic = ["x", "y"] }
fluid = { density = 1, kinematic_viscosity = 0.02 }
initial = { velocity = ["1e-5 * sin(2 * pi * x / 64)", 0] }
time = { step = 1, steps = 443 }  # four periods
lattice = { collision = "bulk-viscous" }
"""


def test_a_collision_and_its_constant_are_one_header_and_one_row(extended):
    for bulk_time, overrides in [(1, []), (0.7, ["lattice.bulk_time=0.7"])]:
        summary = extended.summary(SOUND, *overrides)
        assert (summary["method"]["collision"], summary["method"]["bulk_time"]) == ("bulk-viscous", bulk_time)
        # In a plane, the energy of sound decays at k^2 times the sum of the shear and the bulk viscosity.
        energy = summary["results"]["kinetic_energy_j"]
        rate = np.log(energy["initial"] / energy["final"]) / 443
        assert rate == approx((2 * np.pi / 64) ** 2 * (0.02 + (bulk_time - 0.5) / 3), rel=0.01)
    assert "lattice.bulk_time" in extended.refusal(SOUND, "lattice.bulk_time=0.5")
    assert "bulk_time" in extended("keys", "flow").stdout


CHANNEL = """
problem = "flow"
precision = "double"
domain = { min = [0, 0], max = [1, 8], spacing = 1, periodic = ["x"] }
fluid = { density = 1, kinematic_viscosity = 0.1, body_force = [1e-5, 0] }
boundary = [{ name = "walls", type = "partial-slip", friction = 0.25 }]
time = { step = 1, steps = 1200 }
"""


def test_a_boundary_condition_and_its_constant_are_one_header_and_one_row(extended):
    summary = extended.summary(CHANNEL)
    assert summary["method"]["boundaries"] == {"walls": {"friction": 0.25}}
    # Poiseuille's parabola, on a slip length of (tau - 1/2) (1 - friction) / friction cells.
    y = np.arange(8) + 0.5
    exact = 1e-5 / (2 * 0.1) * (y * (8 - y) + 8 * 0.3 * 3)
    assert extended.grid("flow.vti")[0]["velocity_m_per_s"][0, :, 0, 0] == approx(exact, rel=1e-3)
