"""Lattices that keep moments in place of populations."""

import json

import pytest
from pytest import approx

AS_MESHED = True
# A ball with a wall model above a modelled floor, between far sides.
TUNNEL = """
problem = "flow"
domain = { min = [0, 0, 0], max = [40, 30, 30], spacing = 1 }
fluid = { density = 1, kinematic_viscosity = 1e-5 }
boundary = [{ type = "slip" }, { name = "floor", groups = ["zmin"], type = "wall" },
            { name = "in", groups = ["xmin"], type = "velocity", speed = 1 },
            { name = "out", groups = ["xmax"], type = "outflow" }]
obstacle = [{ name = "ball", shape = "sphere", center = [14.2, 15.1, 9], radius = 3.6 }]
probe = [{ name = "p", points = [[22, 15, 9], [14, 1, 20]] }]
lattice.wall_model = true
initial.velocity = [1, 0, 0]
time = { steps = 101, step = 0.04 }
"""


@pytest.fixture
def accelerator(every_device):
    if every_device.device == "cpu":
        pytest.skip("the CPU keeps populations")
    return every_device


def numbers(results):
    return [
        *results["obstacles"]["ball"]["force_n"],
        *results["boundaries"]["floor"]["force_n"],
        results["boundaries"]["out"]["flow_rate_m3_per_s"] / 900,
        *results["probes"]["p"]["pressure_pa"],
    ]


def test_they_give_the_flow_of_populations(accelerator, cpu):
    summary = accelerator.summary(TUNNEL, "lattice.form=moments")
    assert summary["method"]["form"] == "moments"
    assert numbers(summary["results"]) == approx(numbers(cpu.results(TUNNEL)), rel=1e-3, abs=2e-3)


def test_a_checkpoint_carries_on_in_either_form(accelerator):
    def run(*stages):
        for form, steps in stages:
            options = ("--set", f"lattice.form={form}", "--set", f"time.steps={steps}", "--checkpoint-interval", "0")
            accelerator("run", "case.toml", "--device", accelerator.device, "--out", out, "--resume", *options)
        return numbers(json.loads((out / "summary.json").read_text())["results"])

    (accelerator.folder / "case.toml").write_text('accuracy = "none"' + TUNNEL)
    out = accelerator.folder / "whole"
    whole = run(("moments", 101))
    out = accelerator.folder / "same"
    assert run(("moments", 37), ("moments", 101)) == whole
    out = accelerator.folder / "mixed"
    assert run(("moments", 37), ("populations", 70), ("moments", 101)) == approx(whole, rel=1e-3, abs=2e-3)


def test_what_cannot_keep_them_says_why(cpu):
    assert "moments need a CUDA or OpenCL device" in cpu.refusal(TUNNEL, "lattice.form=moments")
    assert "neither alpha" in cpu.refusal(TUNNEL, "lattice.form=moments", "output.fields=['entropy']")


def test_only_refined_flows_keep_their_third_cumulants(cpu):
    for spacing, rate in ((1, 1), (0.5, 1.4)):
        method = cpu.summary(TUNNEL, "time={steps=2}", f"obstacle.0.spacing={spacing}")["method"]
        assert (method["collision"], method["odd_rate"]) == ("cumulant", rate)


def test_a_resumed_run_keeps_the_odd_rate_of_its_plan(cpu):
    """The later end brings a faster stream, whose own plan would have cumulants."""
    slow = ("fluid.kinematic_viscosity=0.03", "boundary.2.speed='t < 5 ? 1 : 3'", "accuracy=none")
    (cpu.folder / "case.toml").write_text(TUNNEL)
    for end in (2, 5.2):
        sets = [word for each in (*slow, f"time={{end={end}, step=0.02}}") for word in ("--set", each)]
        cpu("run", "case.toml", "--device", "cpu", "--out", "out", "--resume", "--checkpoint-interval", "0", *sets)
    method = json.loads((cpu.out / "summary.json").read_text())["method"]
    assert (method["collision"], method["odd_rate"]) == ("mrt", 1.2)
