"""Sweeps of parameters and samples of shapes: one loop over runs, for every problem."""

import base64
import csv
import re
import signal

import numpy as np
import pytest
from pytest import approx
from runs import Run, assert_agree, assert_identical, numbers_in

# The key that takes the parameter, what multiplies that there, and what shortens the case.
SWEPT = {
    "ball": ("mesh.radius", 1, []),
    "sweep": ("boundary.0.normal_velocity", 0.01, ["frequency=[20,40]"]),
    "box": ("material.0.relative_permittivity", 1.5, ["time={steps=8}"]),
    "duct": ("fluid.kinematic_viscosity", 0.05, ["time.steps=40"]),
    "rock": ("image.voxel", 1e-6, ["axes=['x']"]),
    "drops": ("phase.1.kinematic_viscosity", 0.1, ["time.steps=20"]),
    "dam": ("gravity.1", -9.81, ["time={end=0.02}"]),
    "bumps": ("covariance.0.deviation", 0.01, []),
}


def sweep(folder, name, values="[1, 2]", **options):
    key, factor, more = SWEPT[name]
    return Run(folder, name, *more, f"parameters.scale={values}", f"{key}='{factor} * scale'", **options)


def rows_of(run, table):
    return list(csv.DictReader((run.out / f"{table}.csv").open()))


@pytest.mark.parametrize("name", SWEPT)
def test_each_run_of_a_sweep_is_that_of_its_number(tmp_path, name):
    key, factor, more = SWEPT[name]
    swept = sweep(tmp_path, name).finish()
    first, second = swept.summary["results"]["runs"]
    assert (first.pop("parameters"), second.pop("parameters")) == ({"scale": 1}, {"scale": 2})
    assert second == Run(tmp_path, name, *more, f"{key}={2 * factor}", out="one").finish().summary["results"]
    assert first != second and dict(numbers_in(first)).keys() == dict(numbers_in(second)).keys()
    assert [float(row["scale"]) for row in rows_of(swept, "runs")] == [1, 2]
    page = (swept.out / "report.html").read_text()
    plots = [base64.b64decode(plot).decode() for plot in re.findall(r'svg\+xml;base64,([^"]*)', page)]
    assert ">scale</th>" in page and any(re.search(">scale<", plot, re.IGNORECASE) for plot in plots)


def test_lists_and_ranges_combine_and_a_parameter_may_follow_from_them(tmp_path):
    parameters = "parameters={radius={from=1, to=2, step=0.5}, volts=[-1, 3], edge='0.6 * radius'}"
    run = Run(tmp_path, "ball", parameters, "mesh.radius=radius", "mesh.size=edge", "conductor.0.potential=volts")
    runs = run.finish().summary["results"]["runs"]
    given = [(each["parameters"]["radius"], each["parameters"]["volts"]) for each in runs]
    assert given == [(radius, volts) for radius in (1, 1.5, 2) for volts in (-1, 3)]
    charges = np.array([float(row["conductors.ball.charge_c"]) for row in rows_of(run, "runs")])
    assert charges / np.prod(given, axis=1) == approx(-charges[0], rel=1e-6, abs=0)
    assert -charges[0] == approx(1.11265e-10, rel=0.03, abs=0)


@pytest.mark.parametrize(
    "overrides, words",
    [
        (["parameters.size=[1, -1]", "mesh.radius=size"], "with size = -1"),
        (["parameters.x=1"], "'x' has a meaning of its own"),
        (["parameters.size=1", "mesh.radius=sise"], "sise"),
        (["parameters.size='3 mm'"], "has no unit"),
        (["parameters={a={from=1, to=200, step=1}, b={from=1, to=200, step=1}}"], "limit of 10000 runs"),
    ],
)
def test_bad_parameters_are_refused_before_the_first_run(tmp_path, overrides, words):
    run = Run(tmp_path, "ball", *overrides).finish(status=2)
    assert words in run.errors and not run.out.exists()


def test_a_warning_names_the_parameters_that_bring_it(tmp_path):
    parameters = "parameters={edge=[0.4, 2], volts=[1, 2]}"
    run = Run(tmp_path, "ball", parameters, "mesh.size=edge", "conductor.0.potential=volts", "accuracy=none").finish()
    assert [warning.split(":")[0] for warning in run.summary["warnings"]] == ["With edge = 2"]


def test_a_parameter_that_nothing_uses_gets_a_warning(tmp_path):
    assert "parameters.gap" in Run(tmp_path, "ball", "parameters.gap=[1, 2]").finish().errors


@pytest.mark.parametrize("name", ["ball", "duct"])
def test_a_sweep_resumes_and_ranks_share_it(tmp_path, name):
    whole, stopped = (sweep(tmp_path, name, "[1, 1.5, 2, 2.5]", out=out) for out in ("whole", "stopped"))
    assert stopped.stop(signal.SIGTERM)
    assert_identical(stopped.finish("--resume"), whole.finish())
    assert_agree(sweep(tmp_path, name, "[1, 1.5, 2, 2.5]", out="shared", ranks=2).finish(), whole)


def test_a_longer_list_solves_only_what_is_new(tmp_path):
    sweep(tmp_path, "ball").finish("--resume")
    longer = sweep(tmp_path, "ball", "[0.5, 1, 2]").finish("--resume")
    assert longer.summary["resumed_from_step"] == 2
    assert_agree(longer, sweep(tmp_path, "ball", "[0.5, 1, 2]", out="whole").finish())


def test_samples_of_a_shape_resume_and_ranks_share_them(tmp_path):
    uncertain = "uncertainty={samples=8, covariance=[{type='scaling', relative_deviation=0.05}]}"
    whole, stopped = (Run(tmp_path, "ball", uncertain, out=out) for out in ("whole", "stopped"))
    assert stopped.stop(signal.SIGTERM, 0.02)
    assert_identical(stopped.finish("--resume"), whole.finish())
    assert_agree(Run(tmp_path, "ball", uncertain, out="shared", ranks=2).finish(), whole)


def test_a_signal_leaves_no_frequency_with_a_part_of_its_samples(tmp_path):
    uncertain = "uncertainty={samples=150, covariance=[{type='scaling', relative_deviation=0.01}]}"
    run = Run(tmp_path, "sweep", uncertain, "frequency=[20, 21, 22, 23]", "mesh.size=1.2", ranks=2)
    assert run.stop(signal.SIGTERM, 0.1)
    frequencies = [row["frequency_hz"] for row in rows_of(run.finish("--resume"), "samples")]
    assert [frequencies.count(each) for each in set(frequencies)] == [150] * 4


def test_a_sweep_resumes_only_with_the_same_scan_and_the_same_other_parameters(tmp_path):
    def cropped(lengths, edge=1e-6):
        parameters = f"parameters={{length={lengths}, edge={edge}}}"
        return Run(
            tmp_path,
            "rock",
            parameters,
            "axes=['z']",
            "image.voxel=edge",
            "image.crop={from=[0, 0, 0], to=['length', 10, 18]}",
        )

    cropped([8, 12]).finish("--resume")
    assert cropped([7, 8, 12]).finish("--resume").summary["resumed_from_step"] == 2
    assert "parameters.edge was" in cropped([8, 12], 2e-6).finish("--resume", status=2).errors
    scan = np.load(tmp_path / "rock.npy")
    scan[..., 11] = 1
    np.save(tmp_path / "rock.npy", scan)
    assert "image.file was" in cropped([8, 12]).finish("--resume", status=2).errors


def test_a_run_that_was_begun_and_dropped_can_come_back(tmp_path):
    def with_steps(counts):
        return Run(tmp_path, "duct", f"parameters.count={counts}", "time.steps=count")

    with_steps([2]).finish("--resume")
    assert with_steps([2, 1000]).stop(signal.SIGTERM)
    with_steps([2]).finish("--resume", "--set", "expect=[{result='runs.0.time_s', near=2, abs=0}]")
    assert [run["time_s"] for run in with_steps([2, 1000]).finish("--resume").summary["results"]["runs"]] == [2, 1000]


def test_a_range_and_a_known_answer_may_use_parameters(tmp_path):
    parameters = "parameters={top=2, volts={from=1, to='top', step=1}, farads='top * 0.556e-10'}"
    expect = "expect=[{result='runs.1.capacitance_f.0.0', near='farads', rel=0.03}]"
    run = Run(tmp_path, "ball", parameters, expect, "conductor.0.potential=volts").finish()
    assert "no effect" not in run.errors
