"""The commands, their files and their exit statuses."""

import csv
import json
import os
import pathlib
import pty
import signal
import subprocess
import tomllib
import xml.etree.ElementTree

import meshio
import numpy as np
import pytest
from pytest import approx

ROOT = pathlib.Path(__file__).parents[2]
NAME = '=<a>, "b" & ../c'
SOUND = f"""
problem = "acoustics"
frequency = [50, 100]
mesh = {{ shape = "sphere", radius = 1, size = 0.4 }}
boundary = [{{ type = "velocity", normal_velocity = 0.01 }}]
probe = [{{ name = '{NAME}', plane = {{ origin = [2, 0, 0], u = [1, 0, 0], v = [0, 1, 0], count = [3, 2] }} }}]
"""
CHARGE = """
problem = "electrostatics"
mesh = { shape = "sphere", radius = 1, size = 0.3 }
conductor = [{ name = "ball", potential = 1 }]
"""


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "examples").iterdir()))
def test_each_example_meets_its_known_answer(cpu, name):
    assert name in cpu("example").stdout
    cpu("example", name)
    assert "expect" in (cpu.folder / f"{name}.toml").read_text()
    cpu("run", f"{name}.toml", "--device", "cpu")
    assert json.loads((cpu.folder / f"{name}-results/summary.json").read_text())["warnings"] == []
    assert (cpu.folder / f"{name}-results/report.png").stat().st_size > 20000
    assert "image/svg+xml" in (cpu.folder / f"{name}-results/report.html").read_text()


def test_there_is_an_example_of_every_problem(cpu):
    shown = {tomllib.loads(path.read_text())["problem"] for path in ROOT.glob("examples/*/*.toml")}
    assert shown == {line[3:] for line in cpu("keys").stdout.splitlines() if line.startswith("## ")}


def test_an_example_overwrites_nothing(cpu):
    (cpu.folder / "duct.toml").write_text("mine")
    cpu("example", "duct", status=2)
    assert [path.read_text() for path in cpu.folder.iterdir()] == ["mine"]


def test_the_key_reference_is_current(cpu):
    assert cpu("keys", "--markdown").stdout == (ROOT / "docs/keys.md").read_text(), "run `make docs`"
    assert "medium.sound_speed  (number > 0; in m/s; default 343)" in cpu("keys", "acoustics").stdout


def test_bad_arguments_give_status_2(cpu):
    assert cpu("--version").stdout.startswith("fieldline ")
    for arguments in (
        [],
        ["fly"],
        ["run"],
        ["keys", "optics"],
        ["example", "none"],
        ["bench", "none"],
        ["run", "absent.toml"],
    ):
        assert cpu(*arguments, status=2).stderr
    cpu.device = "opencl:99"
    assert "is missing" in cpu.refusal(CHARGE)


def test_bench_reports_times_errors_and_ceilings(cpu):
    report = json.loads(
        cpu("bench", "bem-helmholtz", "--device", "cpu", "--triangles", "512", "--repeats", "1", "--json").stdout
    )
    assert min(report["ceilings"].values()) > 0
    assert [0 < row["frobenius_error"] < 1e-4 and row["seconds"] > 0 for row in report["benchmarks"]] == [True, True]


def test_bench_checks_compressed_products_against_dense_rows(cpu):
    done = cpu("bench", "bem-compressed", "--device", "cpu", "--triangles", "2048", "--repeats", "1", "--json")
    assert [0 < row["smooth_error"] < 1e-4 for row in json.loads(done.stdout)["benchmarks"]] == [True, True]


def test_the_lattice_benchmarks_stir_their_fluid(cpu):
    done = cpu("bench", "lbm", "--device", "cpu", "--cells", "32", "--repeats", "1", "--json")
    rows = json.loads(done.stdout)["benchmarks"]
    assert [row["updates_per_second"] > 0 and row["mean_speed"] > 0 for row in rows] == [True] * 12


def test_the_particle_benchmarks_do_their_work(cpu):
    def row(name):
        done = cpu("bench", name, "--device", "cpu", "--items", "2000", "--repeats", "1", "--json")
        return json.loads(done.stdout)["benchmarks"][0]

    assert row("sort-32")["pairs"] == 2000
    assert 15 * 2000 < row("neighbor-pairs")["pairs"] < 25 * 2000  # fewer than 50 neighbours near the faces
    assert row("sph-ratio-2")["fluid_particles"] == approx(2000, rel=0.1)


def test_the_shape_benchmarks_do_their_work(cpu):
    done = cpu("bench", "shape", "--device", "cpu", "--items", "1000", "--repeats", "1", "--json")
    assert [0.5 < row["captured"] < 1 for row in json.loads(done.stdout)["benchmarks"]] == [True] * 3


def test_files_hold_the_summarys_numbers_and_keep_text_as_text(cpu):
    summary = cpu.summary(SOUND)
    assert sorted(path.name for path in cpu.out.glob("[!.]*")) == sorted([*summary["files"], "summary.json"])
    pressures = np.array(summary["results"]["sweep"][1]["probes"][NAME]["pressure_pa"])
    rows = list(csv.DictReader((cpu.out / "probes.csv").open()))[6:]
    assert [(row["probe"], float(row["pressure_im_pa"])) for row in rows] == [
        ("'" + NAME, im) for im in pressures[:, 1]
    ]
    series = xml.etree.ElementTree.parse(next(cpu.out.glob("probe-*.pvd"))).findall(".//DataSet")
    assert [entry.get("timestep") for entry in series] == ["50", "100"]
    assert list(meshio.read(cpu.out / series[1].get("file")).point_data["pressure_re_pa"]) == list(pressures[:, 0])
    assert meshio.read(cpu.out / "surface_0000.vtu").cell_data["velocity_re_m_s"][0] == approx(0.01)


def test_the_charge_density_in_vtk_adds_up_to_the_charge(cpu):
    charge = cpu.results(CHARGE)["conductors"]["ball"]["charge_c"]
    surface = meshio.read(cpu.out / "surface.vtu")
    a, b, c = surface.points[surface.cells_dict["triangle"].T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    assert areas @ surface.cell_data["charge_density_c_m2"][0] / charge == approx(1)
    cpu.run(CHARGE, "output.fields=[]")
    assert not list(cpu.out.glob("*.vtu"))


def test_the_resolved_case_has_the_defaults_and_runs_again(cpu):
    (cpu.folder / "points.csv").write_text("0,0,2\n")
    first = cpu.results(CHARGE, "probe.0={name='p', file='points.csv'}")
    assert "max_iterations = 500" in (cpu.out / "resolved.toml").read_text()
    cpu("run", "out/resolved.toml", "--out", "out", "--device", "cpu")
    assert json.loads((cpu.out / "summary.json").read_text())["results"] == first


def test_a_failed_run_leaves_no_results_and_loses_none(cpu):
    cpu.run(CHARGE)
    (cpu.out / "notes.txt").write_text("mine")
    assert "did not converge" in cpu.refusal(CHARGE, "solver={method='gmres', max_iterations=1}", status=3)
    cpu.refusal("not a case")
    assert sorted(path.name for path in cpu.out.iterdir()) == ["notes.txt", "previous"]
    assert (cpu.out / "previous/capacitance.csv").exists()


def test_a_users_file_in_the_folder_stays(cpu):
    cpu.out.mkdir()
    (cpu.out / "conductors.csv").write_text("mine")
    assert "conductors-2.csv" in cpu.summary(CHARGE)["files"]
    assert (cpu.out / "conductors.csv").read_text() == "mine"


def test_a_summary_of_another_program_is_kept(cpu):
    cpu.out.mkdir()
    (cpu.out / "summary.json").write_text("{}")
    assert "summary-kept.json" in cpu.run(CHARGE).stderr
    cpu.run(CHARGE)
    cpu.run(CHARGE)
    assert (cpu.out / "summary-kept.json").read_text() == "{}"


def test_old_tables_make_way_without_their_summary(cpu):
    files = cpu.summary(CHARGE)["files"]
    (cpu.out / "summary.json").unlink()
    assert cpu.summary(CHARGE)["files"] == files


def test_a_resolved_case_stays_in_its_folder_when_it_is_refused(cpu):
    files = cpu.summary(CHARGE)["files"]
    again = ("run", "out/resolved.toml", "--out=out", "--device=cpu")
    cpu(*again, "--set=no=key", status=2)
    cpu(*again)
    assert json.loads((cpu.out / "summary.json").read_text())["files"] == files


def test_a_terminal_gets_a_progress_bar_and_a_signal_stops_the_run(cpu):
    (cpu.folder / "case.toml").write_text(SOUND)
    reader, terminal = pty.openpty()
    command = [cpu.binary, "run", "case.toml", "--device=cpu", "--set=frequency={from=1, to=100, step=0.01}"]
    with subprocess.Popen(command, cwd=cpu.folder, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b" left " not in shown:
            shown += os.read(reader, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 128 + signal.SIGINT
    assert (cpu.folder / "case-results/checkpoint.flc").exists()
    assert cpu.run(CHARGE).stderr == ""


def test_peak_memory_is_close_to_the_matrix(cpu):
    if b"__asan_init" in pathlib.Path(cpu.binary).read_bytes():
        pytest.skip("the sanitizer has memory of its own")
    summary = cpu.summary(CHARGE, "mesh.size=0.07")
    assert summary["peak_host_memory_bytes"] < 1.2 * 8 * summary["size"]["unknowns"] ** 2
