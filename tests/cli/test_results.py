"""No command loses a result or a file of the user's."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest
from pytest import approx

CHARGE = """
problem = "electrostatics"
mesh = { shape = "sphere", radius = 1, size = 0.5 }
conductor = [{ name = "ball", potential = 1 }]
"""
CAVITY = """
problem = "flow"
domain = { min = [0, 0], max = [1, 1], spacing = 0.0625 }
fluid = { density = 1, kinematic_viscosity = 0.02 }
boundary = [{ groups = ["ymax"], type = "wall", velocity = [1, 0] }]
time = { end = 0.4, step = 0.002 }
output = { interval = 0.1 }
"""
SWEEP = """
problem = "acoustics"
frequency = { from = 1, to = 100, step = 0.01 }
mesh = { shape = "sphere", radius = 1, size = 0.5 }
boundary = [{ type = "velocity", normal_velocity = 0.01 }]
probe = [{ name = "p", points = [[2, 0, 0]] }]
"""


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def potential_in(folder):
    return json.loads((folder / "summary.json").read_text())["results"]["conductors"]["ball"]["potential_v"]


def run_at(cpu, volts, *flags, case="case.toml", out="out", **options):
    (cpu.folder / "case.toml").write_text(CHARGE)
    return cpu("run", case, "--out", out, "--device=cpu", f"--set=conductor.0.potential={volts}", *flags, **options)


def limited_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent.toml", "--out=out"],
        ["case.toml", "--out=out", "--set=no=key"],
        ["case.toml", "--out=out", "--set=no=key", "--resume"],
        ["case.toml", "--out=out", "--set=no=key", "--overwrite"],
        ["case.toml", "--out=out", "--device=opencl:99"],
        ["case.toml", "--out=new/deep", "--set=no=key"],
    ],
)
def test_a_refused_command_changes_nothing(cpu, arguments):
    run_at(cpu, 1)
    run_at(cpu, 2)
    before = tree(cpu.folder)
    cpu("run", *arguments, status=2)
    assert tree(cpu.folder) == before


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_a_case_that_is_refused_while_it_runs_changes_nothing(cpu, flags):
    run_at(cpu, 1)
    run_at(cpu, 2)
    (cpu.folder / "late.toml").write_text(CAVITY + 'initial = { velocity = ["1 / (x != 0.53125)", 0] }')
    before = tree(cpu.folder)
    assert "not finite" in cpu("run", "late.toml", "--out=out", "--device=cpu", *flags, status=2).stderr
    assert tree(cpu.folder) == before


def test_every_earlier_run_stays_and_the_latest_is_in_previous(cpu):
    for volts in (1, 2, 3, 4):
        run_at(cpu, volts)
    assert [potential_in(cpu.out / name) for name in ("previous-2", "previous-3", "previous", ".")] == [1, 2, 3, 4]
    (cpu.out / "notes.txt").write_text("mine")
    run_at(cpu, 5, "--overwrite")
    assert sorted(path.name for path in cpu.out.iterdir() if path.is_dir()) == ["previous", "previous-2", "previous-3"]
    assert (potential_in(cpu.out), potential_in(cpu.out / "previous")) == (5, 3)
    assert (cpu.out / "notes.txt").exists()


def test_earlier_runs_of_a_gigabyte_are_pointed_out(cpu):
    run_at(cpu, 1)
    assert run_at(cpu, 2).stderr == ""
    with (cpu.out / "previous/large").open("wb") as file:
        file.truncate(1_100_000_000)
    assert "Earlier runs take 1.1 GB" in run_at(cpu, 3).stderr


def test_a_case_in_previous_is_the_one_that_runs_and_stays(cpu):
    run_at(cpu, 1)
    run_at(cpu, 2)
    for _ in range(2):
        cpu("run", "out/previous/resolved.toml", "--out=out", "--device=cpu")
        assert potential_in(cpu.out) == 1
    assert potential_in(cpu.out / "previous-2") == 2


def test_a_folder_called_previous_may_be_the_users(cpu):
    (cpu.folder / "previous").mkdir()
    for name in ("summary.json", "conductors.csv", "checkpoint.flc"):
        (cpu.folder / "previous" / name).write_text("mine")
    before = tree(cpu.folder / "previous")
    for volts in (1, 2, 3):
        run_at(cpu, volts, out=".")
    assert tree(cpu.folder / "previous") == before
    assert [potential_in(cpu.folder / name) for name in ("previous-2", "previous-3", ".")] == [1, 2, 3]


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_what_the_user_edited_or_saved_over_an_output_stays(cpu, flags):
    run_at(cpu, 1)
    edited = (cpu.out / "resolved.toml").read_text().replace("radius = 1", "radius = 2")
    (cpu.out / "resolved.toml").write_text(edited)
    (cpu.out / "conductors.csv").write_text("x,y,z\n0,0,4\n")
    for _ in range(3):
        run_at(cpu, 1, "--set=probe.0={name='p', file='conductors.csv'}", *flags, case="out/resolved.toml")
        results = json.loads((cpu.out / "summary.json").read_text())["results"]
        assert results["probes"]["p"]["potential_v"] == approx([0.5], rel=0.03)
    assert (cpu.out / "resolved.toml").read_text() == edited
    assert (cpu.out / "conductors.csv").read_text() == "x,y,z\n0,0,4\n"


def test_an_output_that_the_next_case_reads_stays_for_it(cpu):
    first = cpu.results(CHARGE, "probe.0={name='p', points=[[0, 0, 4]]}")
    for _ in range(2):
        assert cpu.results(CHARGE, "probe.0={name='p', file='out/probes.csv'}") == first
    assert (cpu.out / "previous-2/probes.csv").exists()


def test_a_folder_without_its_hidden_list_resumes_and_loses_nothing(cpu):
    (cpu.folder / "case.toml").write_text(CAVITY)
    cpu("run", "case.toml", "--out=first", "--device=cpu", "--resume")
    shutil.copytree(cpu.folder / "first", cpu.out, ignore=shutil.ignore_patterns(".*"))
    before = tree(cpu.out)
    cpu("run", "case.toml", "--out=out", "--device=cpu", "--resume", "--set=time.end=0.8")
    assert json.loads((cpu.out / "summary.json").read_text())["resumed_from_step"] == 200
    del before["checkpoint.flc"]
    assert tree(cpu.out / "previous") == before | {".fieldline-previous": b""}
    assert (cpu.out / "flow.pvd").read_text().count("<DataSet") == len(list(cpu.out.glob("flow_*.vti")))


def test_the_fields_of_a_run_that_failed_stay(cpu):
    cpu.run(CAVITY)
    (cpu.out / ".fieldline-files").rename(cpu.out / ".fieldline-unfinished")
    (cpu.out / "summary.json").unlink()
    frames = {path.name: path.read_bytes() for path in cpu.out.glob("*.vti")}
    assert "stopped" in cpu.run(CHARGE).stderr
    assert {path.name: path.read_bytes() for path in cpu.out.glob("stopped/*.vti")} == frames


@pytest.mark.parametrize("case", [CHARGE, CAVITY])
def test_the_answer_is_printed_and_kept_where_large_files_cannot_be_written(cpu, case):
    whole = cpu.run(case)
    results = json.loads((cpu.out / "summary.json").read_text())["results"]
    done = cpu.run(case, status=3, preexec_fn=limited_to(3500))
    assert "ulimit -f" in done.stderr
    assert done.stdout.splitlines()[1:] == whole.stdout.splitlines()[1:-1]
    summary = json.loads((cpu.out / "summary.json").read_text())
    assert summary["results"] == results
    assert "cannot write" in summary["warnings"][-1]
    assert "resolved.toml" in summary["files"]
    assert {path.name for path in cpu.out.glob("[!.]*")} == {*summary["files"], "summary.json", "previous"}


def test_the_answer_is_printed_where_no_file_can_be_written(cpu):
    assert (
        "capacitance_f"
        in cpu.run(CHARGE, "mesh.radius=1 km", "mesh.size=500", status=3, preexec_fn=limited_to(0)).stdout
    )


def test_a_case_that_cannot_be_written_again_stays(cpu):
    cpu.run(CHARGE)
    before = (cpu.out / "resolved.toml").read_text()
    cpu("run", "out/resolved.toml", "--out=out", "--device=cpu", "--overwrite", status=3, preexec_fn=limited_to(0))
    assert (cpu.out / "resolved.toml").read_text() == before


def test_overwriting_spares_a_run_whose_files_cannot_be_checked_for_edits(cpu):
    run_at(cpu, 1)
    (cpu.out / ".fieldline-files").unlink()
    assert "no checksums" in run_at(cpu, 2, "--overwrite").stderr
    assert potential_in(cpu.out / "previous") == 1


def test_a_closed_pipe_costs_no_result(cpu):
    (cpu.folder / "case.toml").write_text(CHARGE)
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run([cpu.binary, "run", "case.toml", "--out=out", "--device=cpu"], cwd=cpu.folder, stdout=writer)
    assert potential_in(cpu.out) == 1


def start_sweep(cpu, **options):
    (cpu.folder / "case.toml").write_text(SWEEP)
    command = [cpu.binary, "run", "case.toml", "--out=out", "--device=cpu", "--checkpoint-interval=0.05"]
    process = subprocess.Popen(command, cwd=cpu.folder, **options)
    while not (cpu.out / "report.html").exists():
        assert process.poll() is None
        time.sleep(0.02)
    return process


@pytest.mark.parametrize("name", ["SIGHUP", "SIGUSR2", "SIGXCPU"])
def test_a_stopped_sweep_leaves_its_frequencies_readable_and_resumes(cpu, name):
    process = start_sweep(cpu)
    process.send_signal(signal.Signals[name])
    assert process.wait() == 128 + signal.Signals[name]
    sweep = json.loads((cpu.out / "summary-partial.json").read_text())["results"]["sweep"]
    assert len((cpu.out / "probes.csv").read_text().splitlines()) == 1 + len(sweep)
    assert not (cpu.out / "summary.json").exists()
    before = tree(cpu.out)
    again = ("run", "case.toml", "--out=out", "--device=cpu", "--resume", "--set=frequency=[1, 200]")
    cpu(*again, status=3, preexec_fn=limited_to(0))
    assert all(tree(cpu.out)[name] == before[name] for name in ("probes.csv", "summary-partial.json", "checkpoint.flc"))
    if name == "SIGUSR2":
        (cpu.out / ".fieldline-unfinished").unlink()
    cpu(*again)
    summary = json.loads((cpu.out / "summary.json").read_text())
    assert summary["results"]["sweep"][0] == sweep[0]
    assert {path.name for path in cpu.out.glob("[!.]*.*")} == {*summary["files"], "summary.json", "checkpoint.flc"}
    assert "probes.csv" in summary["files"]


def test_a_run_under_nohup_ignores_a_hangup_and_locks_a_regular_file(cpu):
    process = start_sweep(cpu, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    process.send_signal(signal.SIGHUP)
    assert subprocess.run(["flock", "--nonblock", cpu.out / ".fieldline-lock", "true"]).returncode == 1
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    assert not (cpu.out / ".fieldline-lock").exists()


def test_the_report_names_no_folder(cpu):
    private = cpu.folder / 'my "secret" & more'
    private.mkdir()
    (private / "points.csv").write_text("0,0,2\n")
    (private / "case.toml").write_text(CHARGE + 'probe = [{ name = "p", file = "points.csv" }]')
    cpu("run", private / "case.toml", "--out", cpu.out, "--device=cpu", "--set=mesh.min=[0, 0, 0]")
    page = (cpu.out / "report.html").read_text()
    assert "points.csv" in page
    assert "has no effect" in page
    assert "secret" not in page
    assert str(cpu.folder) not in page
    assert "secret" in (cpu.out / "resolved.toml").read_text()
