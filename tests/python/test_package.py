"""The installed package: its command, its stubs, signals, threads, and processors without AVX."""

import concurrent.futures
import inspect
import json
import multiprocessing
import os
import pathlib
import platform
import re
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from pytest import approx

import fieldline
from fieldline import bem

EXAMPLES = pathlib.Path(__file__).parents[2] / "examples"
PROGRAM = pathlib.Path(fieldline.__file__).with_name("fieldline")
IS_WHEEL = PROGRAM.parents[1].joinpath("fieldline.libs").exists()
ENDLESS = {
    "problem": "flow",
    "domain": {"min": [0, 0], "max": [1, 1], "spacing": 0.01},
    "fluid": {"density": 1, "kinematic_viscosity": 0.01},
    "boundary": {"groups": "ymax", "type": "wall", "velocity": [1, 0]},
    "time": {"steps": 10**8},
}
# Every method, in each of its hot loops.
SMALL = {
    "capacitor": {"mesh.0.size": 0.6, "mesh.1.size": 0.6, "solver.method": "lu"},
    "scattering": {"mesh.size": 0.25, "frequency": 100, "solver": {"method": "gmres", "tolerance": 1e-2}},
    "resonator": {
        "mesh": {"shape": "box", "min": [-0.02] * 3, "max": [0.02] * 3, "size": 0.04},
        "order": 2,
        "time.steps": 30,
        "boundary": [],
        "resonances": None,
    },
    "fibres": {"solver.tolerance": 0.1, "axes": ["x"], "image.crop": {"from": [10, 10], "to": [26, 26]}},
    "pipe": {"domain.spacing": 0.0005, "time.end": 1e-3},
    "sloshing": {"time.end": 0.01, "time.average_from": 0},
}
if IS_WHEEL:  # the calibration of two phases takes half a minute in an emulator
    SMALL["spinodal"] = {"domain.max": [16e-6] * 2, "time.end": 1e-6, "initial.mixture": 0.3}


def python(*arguments, folder, before=()):
    done = subprocess.run([*before, sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_command_runs_from_the_package(tmp_path):
    assert python("-m", "fieldline", "--version", folder=tmp_path).split() == ["fieldline", fieldline.__version__]
    python("-m", "fieldline", "example", "fibres", folder=tmp_path)
    python("-m", "fieldline", "run", "fibres.toml", "--device=cpu", folder=tmp_path)
    assert (tmp_path / "fibres-results/report.html").exists()


@pytest.mark.skipif(not IS_WHEEL, reason="`make test-wheel` runs it")
def test_the_wheel_has_its_libraries_and_every_instruction_set(tmp_path):
    for binary in (PROGRAM, fieldline._core.__file__):
        listed = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
        outside = {
            line.split(".so")[0].strip()
            for line in listed.splitlines()
            if "=>" in line and "fieldline.libs" not in line
        }
        assert outside <= {"libc", "libdl", "libgcc_s", "libm", "libpthread", "libstdc++", "libz"}
    (stand_in,) = PROGRAM.parents[1].glob("fieldline.libs/libjbig*")
    assert b"this build has no JBIG" in stand_in.read_bytes()
    flags = pathlib.Path("/proc/cpuinfo").read_text()
    command = [
        pathlib.Path(sys.executable).with_name("fieldline"),
        "run",
        EXAMPLES / "fibres/fibres.toml",
        "--device=cpu",
    ]
    for name in ["baseline", *(name for name in ("avx2", "avx512") if name in flags)]:
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"FIELDLINE_SIMD": name}, check=True)


def test_the_manual_runs(tmp_path):
    script = "\n".join(re.findall(r"```python\n(.*?)```", (EXAMPLES.parent / "docs/python.md").read_text(), re.S))
    assert script.count("fieldline.") > 4
    python("-W", "error", "-c", script, folder=tmp_path)
    assert (tmp_path / "ball-results/report.html").exists()


def test_all_that_is_public_has_a_docstring_and_the_stub_has_every_name():
    modules = [module for name, module in sys.modules.items() if name.startswith("fieldline") and "._" not in name]
    public = [
        item
        for module in modules
        for name, item in vars(module).items()
        if name in getattr(module, "__all__", ())
        and callable(item)
        or getattr(item, "__module__", "") == module.__name__
        and name[0] != "_"
    ]
    members = [
        item
        for owner in public
        if inspect.isclass(owner)
        for name, item in vars(owner).items()
        if name[0] != "_" and (callable(item) or isinstance(item, property))
    ]
    assert len(public) > 50 and [item for item in modules + public + members if not item.__doc__] == []

    stub = {}
    exec("from __future__ import annotations\n" + PROGRAM.with_name("_core.pyi").read_text(), stub)
    for name, item in vars(fieldline._core).items():
        if name[0] != "_" and name != "version":
            declared = {*dir(stub[name]), *getattr(stub[name], "__annotations__", ())}
            assert {member for member in dir(item) if member[0] != "_"} <= declared, name
    assert PROGRAM.with_name("py.typed").exists()


def interrupted(work):
    """The timer's thread runs only if the work releases the GIL."""
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_run_and_an_assembly():
    interrupted(lambda: fieldline.run(ENDLESS))
    space = bem.function_space(bem.shapes.regular_sphere(5), "P", 1)
    operator = bem.operators.boundary.helmholtz.double_layer(space, space, space, 30, tolerance=1e-10)
    interrupted(operator.weak_form)
    assert operator._weak_form is None


def test_a_simulation_goes_on_after_ctrl_c():
    stopped, unbroken = fieldline.Simulation(ENDLESS), fieldline.Simulation(ENDLESS)
    interrupted(lambda: stopped.step(10**8))
    stopped.step(10)
    unbroken.step(stopped.steps)
    assert np.array_equal(stopped["velocity"], unbroken["velocity"])


def count_pairs(seed):
    return len(fieldline.neighbors(np.random.default_rng(seed).random((50000, 3)), 0.03))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_processes_get_the_same_answers():
    expected = list(map(count_pairs, range(6)))
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count_pairs, range(6))) == expected
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(count_pairs, range(6)).get(120) == expected


def test_a_fork_or_an_exit_does_no_harm_while_a_thread_is_at_work(tmp_path):
    script = """
import os, signal, threading, time, numpy, fieldline
points = numpy.random.default_rng(0).random((100000, 3))
result = fieldline.run({"problem": "permeability", "image": {"array": numpy.eye(4), "pore": 0, "voxel": 1e-6}})
def work():
    while True:
        fieldline.neighbors(points, 0.03)
threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
if os.fork() == 0:
    signal.alarm(60)
    raise SystemExit(len(fieldline.neighbors([[0, 0], [0, 1]], 2)) - 1)
assert os.wait()[1] == 0
result.save("out")
"""
    python("-c", script, folder=tmp_path)
    assert list(tmp_path.glob("out/image-*.npy"))


def test_the_number_of_threads_holds_on_every_thread():
    before = fieldline.threads()
    fieldline.set_threads(3)
    try:
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            assert (
                pool.submit(fieldline.run, EXAMPLES / "fibres/fibres.toml").result().summary["device"]["threads"] == 3
            )
        with pytest.raises(ValueError):
            fieldline.set_threads(0)
    finally:
        fieldline.set_threads(before)


def numbers_in(tree):
    if isinstance(tree, dict | list):
        return [number for item in (tree.values() if isinstance(tree, dict) else tree) for number in numbers_in(item)]
    return [tree] if isinstance(tree, float) else []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has instruction sets to choose from")
def test_it_runs_on_a_processor_without_avx(tmp_path):
    script = f"""
import json, tomllib, os, fieldline
found = [len(fieldline.neighbors([[0, 0, 0], [0, 0, 1], [0, 0, 3]], 1.5)) / 1]
for name, changes in {SMALL!r}.items():
    os.chdir({str(EXAMPLES)!r} + "/" + name)
    case = tomllib.load(open(name + ".toml", "rb")) | {{key: None for key in changes if changes[key] is None}}
    result = fieldline.run(case, overrides={{key: value for key, value in changes.items() if value is not None}})
    found.append(result.summary["results"])
assert result._repr_png_()
print(json.dumps(found))
"""
    emulator = ["qemu-x86_64", "-cpu", "Nehalem", "-U", "OPENBLAS_CORETYPE"]  # which may name the real processor
    native, emulated = (json.loads(python("-c", script, folder=tmp_path, before=before)) for before in ([], emulator))
    for expected, found in zip(map(numbers_in, native), map(numbers_in, emulated), strict=True):
        assert found == approx(expected, rel=1e-2, abs=1e-4 * max(map(abs, expected)))
    subprocess.run(
        [*emulator, PROGRAM, "run", EXAMPLES / "fibres/fibres.toml", "--device=cpu"], cwd=tmp_path, check=True
    )
