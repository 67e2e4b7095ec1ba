"""Stepping, and reading and setting fields between steps."""

import json
import warnings

import numpy as np
import pytest
from pytest import approx

import fieldline

pytestmark = pytest.mark.filterwarnings("error")

BOX = {
    "problem": "flow",
    "domain": {"min": [0, 0], "max": [2 * np.pi] * 2, "spacing": 2 * np.pi / 48, "periodic": ["x", "y"]},
    "fluid": {"density": 2, "kinematic_viscosity": 0.05},
    "time": {"end": 2},
}
CHANNEL = {
    "problem": "flow",
    "precision": "double",
    "gravity": [0, -1, 0],
    "domain": {"min": [0, 0, 0], "max": [1.5, 1, 0.8], "spacing": 0.05},
    "fluid": {"density": 1, "kinematic_viscosity": 0.03},
    "boundary": [
        {"name": "in", "groups": "xmin", "type": "velocity", "speed": 0.5},
        {"groups": "xmax", "type": "pressure", "pressure": 7},
    ],
    "obstacle": {"name": "ball", "shape": "sphere", "center": [0.7, 0.5, 0.4], "radius": 0.25},
    "time": {"end": 4, "ramp": 1},
}
CAVITY = {
    "problem": "maxwell",
    "mesh": {"shape": "box", "min": [0, 0, 0], "max": [1, 1, 0.5], "size": 0.5},
    "probe": {"name": "middle", "points": [[0.5, 0.5, 0.25]]},
    "time": {"end": 1e-8},
}
TANK = {
    "problem": "free-surface",
    "gravity": [0, -9.81],
    "domain": {"min": [0, 0], "max": [1, 1], "spacing": 0.025},
    "fluid": {
        "density": 1000,
        "kinematic_viscosity": 1e-6,
        "region": [{"shape": "box", "min": [0.2, 0.6], "max": [0.4, 0.8]}],
    },
    "time": {"end": 0.5},
}
DROP = {
    "problem": "two-phase",
    "surface_tension": 0.01,
    "domain": {"min": [0, 0], "max": [48, 48], "spacing": 1, "periodic": ["x", "y"]},
    "phase": [
        {"name": "water", "density": 1, "kinematic_viscosity": 0.1},
        {
            "name": "oil",
            "density": 1,
            "kinematic_viscosity": 0.1,
            "region": [{"shape": "sphere", "center": [24, 24], "radius": 14}],
        },
    ],
    "time": {"step": 1, "steps": 200},
}
SLIT = {
    "problem": "permeability",
    "axes": ["x"],
    "periodic": ["x"],
    "image": {"array": np.pad(np.ones((16, 8), np.uint8), [(1, 1), (0, 0)]), "pore": 1, "voxel": 1e-6},
}
RINGING = {
    "problem": "maxwell",
    "mesh": {"shape": "box", "min": [0, 0, 0], "max": [1, 0.8, 0.6], "size": 0.7},
    "material": {"conductivity": 1e-4},
    "source": {
        "type": "dipole",
        "position": [0.23, 0.19, 0.13],
        "axis": [0, 0, 1],
        "band": {"from": 50e6, "to": 450e6},
    },
    "resonances": {"band": {"from": 150e6, "to": 270e6}},
}
PADDLE = TANK | {
    "fluid": TANK["fluid"] | {"region": [{"shape": "box", "min": [0, 0], "max": [1, 0.3]}]},
    "obstacle": {
        "name": "paddle",
        "shape": "box",
        "min": [-0.2, -0.1],
        "max": [0.1, 0.6],
        "motion": {"translate": ["t * t", 0]},
    },
    "time": {"end": 0.05},
}


def vortices(flow, time):
    x, y = np.moveaxis(flow["position"], -1, 0)
    decay = np.exp(-0.1 * time)
    return decay * np.stack([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)], -1), decay**2 * (
        np.cos(2 * x) + np.cos(2 * y)
    ) / 2


def test_vortices_that_are_set_at_the_start_choose_the_step_and_decay(device):
    flow = fieldline.Simulation(BOX, device)
    at_rest = flow.time_step
    flow["velocity"], flow["pressure"] = vortices(flow, 0)
    assert flow.time_step < at_rest
    flow.advance_to(2)
    assert flow.time == approx(2) and flow.steps == round(2 / flow.time_step)
    velocity, pressure = vortices(flow, 2)
    assert flow["velocity"] == approx(velocity, abs=5e-3)
    assert flow["pressure"] == approx(pressure, abs=0.03)


def test_a_flow_goes_on_from_what_is_set_later(device):
    flow = fieldline.Simulation(BOX, device, overrides={"time.step": 0.005})
    flow.step(3)
    velocity, pressure = vortices(flow, 0)
    flow["velocity"], flow["pressure"] = velocity, pressure + 5
    assert flow["velocity"] == approx(velocity, abs=1e-6)
    flow.step(200)
    assert flow["velocity"] == approx(vortices(flow, 1)[0], abs=5e-3)
    assert flow["pressure"].mean() == approx(5, abs=1e-3)
    with pytest.raises(ValueError, match="too fast"):
        flow["velocity"] = [30, 0]
    flow["velocity"] = [6, 0]
    with pytest.warns(fieldline.FieldlineWarning, match="Mach"):
        flow.step()
    flow.step()


@pytest.mark.parametrize(
    ("case", "names", "overrides"),
    [
        (CHANNEL, ["velocity", "pressure"], {}),
        (CHANNEL, ["velocity"], {"lattice.addressing": "indirect", "lattice.streaming": "two-lattices"}),
        (
            CAVITY,
            ["e", "h"],
            {
                "boundary": {"type": "absorbing"},
                "material": {"groups": "slab", "relative_permittivity": 2},
                "group": {
                    "name": "slab",
                    "region": [{"shape": "box", "min": [0.25, 0.25, 0.125], "max": [0.75, 0.75, 0.375]}],
                },
                "source": {
                    "type": "plane-wave",
                    "direction": [1, 0, 0],
                    "polarization": [0, 0, 1],
                    "signal": "sin(1e9 * t)^3",
                },
                "order": 2,
            },
        ),
        (
            TANK,
            ["position", "velocity", "pressure"],
            {"precision": "double", "initial.velocity": ["y", "x"], "time.step": 2e-4},
        ),
    ],
)
def test_setting_what_was_read_changes_nothing(device, case, names, overrides):
    touched, untouched = (fieldline.Simulation(case, device, overrides=overrides) for _ in range(2))
    for _ in range(6):
        touched.step(7), untouched.step(7)
        for name in names:
            touched[name] = touched[name]
    for name in names:
        expected = untouched[name]
        assert abs(expected).max() > 0
        assert abs(touched[name] - expected).max() < (2e-2 if case is TANK else 1e-10) * abs(expected).max()


@pytest.mark.parametrize(
    ("case", "overrides", "name"),
    [
        (CHANNEL, {"time.end": 1.2, "time.average_from": 0.53}, "flow"),
        (TANK, {"time.average_from": 0.33, "gauge": {"name": "g", "points": [[0.3]]}}, "particles"),
    ],
)
def test_stepping_gives_what_a_run_gives(case, overrides, name):
    warnings.simplefilter("ignore", fieldline.FieldlineWarning)  # the summaries have them
    whole = fieldline.run(case, overrides=overrides | {"accuracy": "none"})
    simulation = fieldline.Simulation(case, overrides=overrides)
    simulation.advance_to(whole.summary["results"]["time_s"])
    stepped = simulation.result()
    for key in ("steps", "method", "warnings", "results"):
        assert stepped.summary[key] == whole.summary[key]
    assert np.array_equal(stepped.tables["history"], whole.tables["history"])
    axes = simulation["position"].shape[-1]
    assert np.array_equal(simulation["velocity"], whole.fields[name]["velocity"][..., :axes])
    assert simulation["position"] == approx(whole.fields[name].points[..., :axes])


def test_a_velocity_that_is_set_at_the_start_acts_as_an_initial_one():
    case = BOX | {"obstacle": {"name": "plate", "shape": "box", "min": [2, 2], "max": [5, 3.5]}}
    given = fieldline.Simulation(case | {"initial": {"velocity": [0, 1]}})
    changed = fieldline.Simulation(case | {"initial": {"velocity": [0.1, 0]}})
    changed["velocity"] = (0, 1)
    given.step(50), changed.step(50)
    expected, found = (flow.result().summary["results"]["obstacles"]["plate"] for flow in (given, changed))
    assert (
        found["drag_coefficient"] == approx(expected["drag_coefficient"])
        and found["reference"] == expected["reference"]
    )


def test_fields_that_the_mesh_cannot_hold_get_a_warning():
    cavity = fieldline.Simulation(CAVITY, overrides={"time.average_from": 0})
    cavity["e"] = np.sin(30 * cavity["position"][..., [1, 2, 0]])
    with pytest.warns(fieldline.FieldlineWarning, match="coarse"):
        results = cavity.result().summary["results"]
    assert results["min"]["probes"] == results["max"]["probes"] == results["probes"]


def test_a_mode_that_is_set_swings_at_its_frequency(device):
    cavity = fieldline.Simulation(CAVITY, device)
    cavity.step(25)
    start = cavity.time
    x, y, _ = np.moveaxis(cavity["position"], -1, 0)
    mode = np.stack([0 * x, 0 * x, np.sin(np.pi * x) * np.sin(np.pi * y)], -1)
    cavity["e"] = mode
    cavity.advance_to(7e-9)
    swing = np.cos(np.sqrt(2) * np.pi * 299792458 * (cavity.time - start))
    assert cavity["e"] == approx(swing * mode, abs=0.01)
    assert cavity.result().summary["results"]["probes"]["middle"]["e_v_m"][0][2] == approx(swing, abs=0.01)


def test_water_that_is_moved_and_thrown_follows_a_parabola(device):
    water = fieldline.Simulation(TANK, device)
    water.advance_to(0.05)
    assert water.time == 0.05 and list(water["id"]) == list(range(64))
    start = water["position"] + [0.1, -0.2]
    water["position"], water["velocity"] = start, (1, 1.5)
    water.advance_to(0.25)
    misses = water["position"] - start - [0.2, 0.3 - 9.81 * 0.02]
    assert abs(misses.mean(axis=0)).max() < 1e-5 and abs(misses).max() < 1e-3
    assert water.result().summary["results"]["fluid"]["mean_velocity_m_per_s"] == approx(
        [1, 1.5 - 9.81 * 0.2], abs=1e-3
    )


@pytest.mark.parametrize("case", [BOX, CAVITY, TANK])
def test_bad_input_is_refused_and_changes_nothing(case):
    simulation = fieldline.Simulation(case)
    with warnings.catch_warnings(action="ignore"):  # that the fields are zero
        assert "<img" in simulation.result()._repr_html_()
    simulation.step(2)
    name = "e" if case is CAVITY else "velocity"
    before = simulation[name]
    for values in (before.T, before[1:], before[..., 0], before[:1], np.nan, 1j):
        with pytest.raises(ValueError):
            simulation[name] = values
    for action in (
        lambda: simulation.step(-1),
        lambda: simulation.advance_to(0),
        lambda: simulation.advance_to(np.nan),
    ):
        with pytest.raises(ValueError):
            action()
    with pytest.raises(ValueError, match="outside the domain" if case is TANK else "only be read"):
        simulation["position"] = 5
    with pytest.raises(ValueError, match="read-only"):
        simulation[name][0] = 1
    with pytest.raises(KeyError, match="position_m"):
        simulation["heat"]
    assert name in simulation and "heat" not in simulation
    assert simulation.steps == 2 and np.array_equal(simulation[name], before)


def test_what_cannot_go_on_says_so():
    with pytest.raises(ValueError, match="one axis can be stepped"):
        fieldline.Simulation(SLIT, overrides={"axes": ["x", "y"]})
    with pytest.raises(ValueError, match="one run can be stepped"):
        fieldline.Simulation(BOX, overrides={"parameters.nu": [1, 2], "fluid.kinematic_viscosity": "nu"})
    with pytest.raises(ValueError, match="cannot be stepped"):
        fieldline.Simulation(
            {
                "problem": "electrostatics",
                "mesh": {"shape": "sphere", "radius": 1},
                "conductor": {"name": "ball", "potential": 1},
            }
        )
    shaken = fieldline.Simulation(TANK, overrides={"gravity": ["sin(t)", -9.81], "time.end": 0.01})
    with pytest.raises(ValueError, match="raise time.end"):
        shaken.advance_to(0.02)
    flow = fieldline.Simulation(
        BOX, overrides={"time.step": 0.02, "fluid.kinematic_viscosity": 1e-7, "lattice.collision": "bgk"}
    )
    flow["velocity"] = np.random.default_rng(1).uniform(-1.4, 1.4, flow.shapes["velocity_m_per_s"])
    with pytest.raises(fieldline.RunError, match="diverged"):
        flow.step(10000)
    with pytest.raises(fieldline.RunError, match="has failed"):
        flow.result()


@pytest.mark.parametrize(
    "case",
    [BOX | {"initial": {"velocity": ["sin(y)", "sin(x)"]}}, DROP, SLIT, RINGING, PADDLE],
    ids=lambda case: case["problem"],
)
def test_steps_and_a_checkpoint_give_the_results_of_a_whole_run(case, tmp_path):
    first = fieldline.Simulation(case)
    first.step(17)
    first.checkpoint(tmp_path)
    resumed = fieldline.Simulation(case, resume=tmp_path)
    assert (resumed.steps, resumed.time) == (17, first.time)
    resumed.advance_to_end()
    ours, whole = resumed.result().summary, fieldline.run(case).summary
    assert ours["resumed_from_step"] == 17
    for part in ("results", "steps", "warnings"):
        assert ours[part] == whole[part]


def test_the_command_and_python_resume_each_others_checkpoints(cpu):
    case = """
        problem = "flow"
        domain = { min = [0, 0], max = [1, 1], spacing = 0.125, periodic = ["x", "y"] }
        fluid = { density = 1, kinematic_viscosity = 0.1 }
        gravity = [2, 0]
        time = { step = 1e-3, end = 0.1 }
        """
    (cpu.folder / "case.toml").write_text(case)
    cpu("run", "case.toml", "--out", "out", "--resume")
    flow = fieldline.Simulation(cpu.folder / "case.toml", resume=cpu.out)
    assert flow.steps == 100
    flow["velocity"] = [-0.3, 0]
    flow.checkpoint(cpu.out)
    cpu("run", "case.toml", "--out", "out", "--resume", "--set", "time.end=0.2")
    results = json.loads((cpu.out / "summary.json").read_text())["results"]
    assert results["mean_velocity_m_per_s"] == approx([-0.3 + 2 * 0.1, 0], abs=1e-5)


def test_a_checkpoint_is_neither_missed_nor_replaced_in_silence(tmp_path):
    with pytest.raises(ValueError, match="no such checkpoint"):
        fieldline.Simulation(BOX, resume=tmp_path)
    fieldline.Simulation(BOX).checkpoint(tmp_path)
    with pytest.raises(ValueError, match="different case"):
        fieldline.Simulation(TANK, resume=tmp_path)
    with pytest.raises(ValueError, match="another run"):
        fieldline.Simulation(TANK).checkpoint(tmp_path)
    fieldline.Simulation(TANK).checkpoint(tmp_path, overwrite=True)
    assert fieldline.Simulation(TANK, resume=tmp_path).steps == 0


def test_two_phases_and_a_permeability_show_their_fields():
    drop = fieldline.Simulation(DROP)
    drop.step(50)
    assert (drop["fraction"] > 0.5).sum() == approx(np.pi * 14**2, rel=0.03)
    slit = fieldline.Simulation(SLIT)
    with pytest.warns(match="has not settled"):
        slit.result()
    slit.advance_to_end()
    y = slit["position"][1:-1, 0, 1] - 9e-6
    assert slit["velocity"][1:-1, 0, 0] == approx(1e5 / 2e-3 * (64e-12 - y**2), rel=0.03)


def test_a_shorted_line_is_stepped_to_its_reflection():
    line = fieldline.Simulation(
        {
            "problem": "maxwell",
            "frequency": 1e9,
            "mesh": {"shape": "box", "min": [0, 0, 0], "max": [0.05, 0.01, 0.01], "size": 0.02},
            "boundary": [{"groups": ["ymin", "ymax"], "type": "pmc"}],
            "port": [{"name": "feed", "type": "wave", "groups": ["xmin"]}],
        }
    )
    line.advance_to_end()
    (entry,) = line.result().summary["results"]["sweep"]
    assert complex(*entry["s"][0][0]) == approx(-np.exp(0.2j * np.pi * 1e9 / 299792458), abs=1e-3)


def test_fields_that_were_set_ring_at_the_resonance_of_their_mode():
    box = fieldline.Simulation(
        {key: RINGING[key] for key in ("problem", "mesh", "resonances")} | {"time": {"end": 6e-8}}
    )
    x, y, _ = np.moveaxis(box["position"], -1, 0)
    box["e"] = (np.sin(np.pi * x) * np.sin(np.pi * y / 0.8))[..., None] * [0, 0, 1]
    with pytest.warns(match="too short for resonances"):
        assert box.result().summary["results"]["resonances"] == []
    box.advance_to_end()
    (mode,) = box.result().summary["results"]["resonances"]
    assert mode["frequency_hz"] == approx(299792458 / 2 * np.hypot(1, 1 / 0.8), rel=1e-3)
    box["e"] = (np.sin(np.pi * x) * np.sin(np.pi * y / 0.8))[..., None] * [0, 0, 2]
    box["h"] = 0
    box.advance_to(1.2e-7)
    box.advance_to_end()
    (louder,) = box.result().summary["results"]["resonances"]
    assert louder["amplitude_v_m"] == approx(2 * mode["amplitude_v_m"], rel=0.02)


def test_a_refined_flow_gives_its_fields_on_the_coarsest_cells():
    case = {
        "problem": "flow",
        "accuracy": "none",
        "domain": {"min": [0, 0], "max": [1, 1], "spacing": 1 / 32, "periodic": ["x", "y"]},
        "fluid": {"density": 1, "kinematic_viscosity": 1e-3},
        "initial": {"velocity": ["sin(2 * pi * y)", 0]},
        "refine": [{"shape": "sphere", "center": [0.5, 0.5], "radius": 0.1, "spacing": 1 / 64}],
        "time": {"steps": 1},
    }
    flow = fieldline.Simulation(case)
    np.testing.assert_allclose(flow["velocity"][..., 0], np.sin(2 * np.pi * flow["position"][..., 1]), atol=2e-3)
    with pytest.raises(fieldline.InputError, match="can only be read"):
        flow["velocity"] = flow["velocity"]
    assert list(fieldline.run(case).fields) == ["flow", "flow_level1"]


def test_the_first_field_that_is_read_is_whole(device):
    flow = fieldline.Simulation(BOX | {"initial": {"velocity": [0.1, 0]}}, device)
    assert flow["velocity"][..., 0] == pytest.approx(0.1, rel=1e-5)
