"""Laptops, old cards and Slurm, by mocks of their drivers and their variables."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

CHARGE = """
problem = "electrostatics"
mesh = { shape = "sphere", radius = 1, size = 0.5 }
conductor = [{ name = "ball", potential = 1 }]
"""
CAVITY = """
problem = "flow"
domain = { min = [0, 0], max = [1, 1], spacing = 0.02 }
fluid = { density = 1, kinematic_viscosity = 0.02 }
boundary = [{ groups = ["ymax"], type = "wall", velocity = [1, 0] }]
time.steps = 2
"""


def with_card(cpu, **variables):
    folder = pathlib.Path(cpu.binary).parent / "tests/mock_cuda"
    return os.environ | {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"} | variables


def with_gpus(cpu, kinds):
    layer = pathlib.Path(cpu.binary).parent / "tests/libmock_opencl.so"
    return os.environ | {"OPENCL_LAYERS": str(layer), "MOCK_GPUS": kinds, "CUDA_VISIBLE_DEVICES": ""}


def check(cpu, case, env, *flags, status=0):
    (cpu.folder / "case.toml").write_text(case)
    done = cpu("check", "case.toml", *flags, env=env, status=status)
    return status == 0 and re.search("device = (.*)", done.stdout)[1].strip('"'), done.stderr


def test_an_integrated_gpu_serves_only_where_single_precision_does(cpu):
    env = with_gpus(cpu, "i")
    assert check(cpu, CAVITY, env) == ("Iris", "")
    device, said = check(cpu, CHARGE, env)
    assert device != "Iris"
    assert re.fullmatch(r"warning: opencl:0 \(Iris\) is passed over: .* no double precision.*\n", said)
    assert "no double precision" in check(cpu, CHARGE, env, "--device=opencl", status=2)[1]
    cpu("run", "case.toml", env=env)


@pytest.mark.parametrize("flags", [[], ["--device=opencl"]])
def test_a_discrete_card_comes_first(cpu, flags):
    env = with_gpus(cpu, "id")
    assert check(cpu, CAVITY, env, *flags) == ("Radeon", "")


@pytest.mark.parametrize(("capability", "driver"), [("61", "13000"), ("90", "12020"), ("90", "13000")])
def test_the_nvrtc_that_fits_the_card_and_the_driver_is_found(cpu, capability, driver):
    env = with_card(cpu, MOCK_CAPABILITY=capability, MOCK_DRIVER=driver)
    assert check(cpu, CAVITY, env) == ("Mock card", "")


def test_a_card_that_is_passed_over_is_named_with_the_cause(cpu):
    env = with_card(cpu, MOCK_CAPABILITY="20", MOCK_DRIVER="11040")
    device, said = check(cpu, CAVITY, env)
    assert device != "Mock card"
    assert re.search(r"cuda:0 \(Mock card\) is passed over: NVRTC .* install NVRTC 11", said)
    assert "install NVRTC 11" in check(cpu, CAVITY, env, "--device=cuda", status=2)[1]
    assert "install NVRTC 11" in cpu("devices", env=env).stdout
    env = with_card(cpu, MOCK_CAPABILITY="90", MOCK_DRIVER="13000")
    assert "Mock card has 1 MB" in check(cpu, CAVITY, env, "--set=domain.spacing=0.002")[1]


@pytest.mark.skipif(shutil.which("mpirun") is None, reason="there is no MPI")
def test_ranks_tell_their_cards_apart_by_uuid(cpu):
    env = with_card(cpu, MOCK_CAPABILITY="90", MOCK_DRIVER="13000", CUDA_VISIBLE_DEVICES="0")
    (cpu.folder / "case.toml").write_text(CAVITY)

    def kilobytes(*uuids):
        first, second = (["-n", "1", "env", f"MOCK_UUID={n}", cpu.binary, "check", "case.toml"] for n in uuids)
        command = ["mpirun", "--oversubscribe", "--allow-run-as-root", *first, ":", *second]
        said = subprocess.run(command, cwd=cpu.folder, env=env, capture_output=True, text=True, check=True).stdout
        return float(re.search(r"memory = \D*(\S+) kB", said)[1])

    assert kilobytes(1, 1) == pytest.approx(2 * kilobytes(1, 2), rel=0.02)


def test_the_tasks_of_a_plain_srun_do_not_each_solve_the_case(cpu):
    batch = os.environ | {"SLURM_NTASKS": "4", "SLURM_PROCID": "0"}
    cpu.run(CHARGE, env=batch)
    task = batch | {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}
    assert "--mpi=pmix" in cpu.run(CHARGE, env=task, status=2).stderr
    cpu("run", "case.toml", "--device=cpu", "--alone", env=task)
