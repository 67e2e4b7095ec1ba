"""Runs that are stopped, killed and extended, and checkpoints that must be refused."""

import lzma
import random
import re
import resource
import signal
import struct
import time
import zlib

import numpy as np
import pytest
from pytest import approx
from runs import CASES, ROOT, Run, assert_agree, assert_identical, contents


def stop_often(run, numbers, seed):
    chance = random.Random(seed)
    stops = [run.stop(number, chance.uniform(0, 0.03)) for number in numbers]
    assert stops[0]
    return run.finish("--resume")


@pytest.mark.parametrize("name", CASES)
def test_a_run_that_is_killed_at_random_moments_gives_the_same_bits(tmp_path, name):
    numbers = [signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT]
    broken = stop_often(Run(tmp_path, name, out="broken"), numbers, name)
    assert_identical(broken, Run(tmp_path, name).finish())
    assert "Carrying on" in broken.errors


@pytest.mark.parametrize("name", ["duct", "box", "dam"])
def test_so_does_one_of_several_ranks(tmp_path, name):
    broken = stop_often(Run(tmp_path, name, out="broken", ranks=2), [signal.SIGUSR1, signal.SIGKILL], name)
    assert_identical(broken, Run(tmp_path, name, ranks=2).finish())


@pytest.mark.parametrize("name", ["wake", "box", "dam"])
def test_a_checkpoint_resumes_on_another_device(every_device, name):
    folder, device = every_device.folder, every_device.device
    if device == "cpu":
        pytest.skip("the tests above")
    same = stop_often(Run(folder, name, out="same", device=device), [signal.SIGTERM], name)
    assert_identical(same, Run(folder, name, out="whole", device=device).finish())
    assert Run(folder, name).stop(signal.SIGTERM, 0.02)
    assert Run(folder, name, device=device).stop(signal.SIGTERM, 0.02)
    assert_agree(Run(folder, name).finish("--resume"), same, 1e-7)


def test_particles_that_resume_at_their_end_have_the_same_loads(tmp_path):
    finished = Run(tmp_path, "dam", "accuracy=none").finish("--checkpoint-interval", "0").summary
    resumed = Run(tmp_path, "dam", "accuracy=none").finish("--resume").summary
    assert resumed["resumed_from_step"] == finished["steps"]
    assert resumed["results"] == finished["results"]


@pytest.mark.parametrize("name", ["rock", "drops", "radar", "paddle", "sweep"])
def test_a_checkpoint_resumes_on_other_ranks(tmp_path, name):
    assert Run(tmp_path, name, ranks=2).stop(signal.SIGUSR1)
    resumed = Run(tmp_path, name, ranks=3).finish("--resume")
    assert_agree(resumed, Run(tmp_path, name, out="whole").finish())


@pytest.mark.parametrize(
    "name, short, long",
    [
        (
            "duct",
            ["time.steps=301"],
            ["time.steps=390", "lattice.addressing=indirect", "lattice.streaming=two-lattices"],
        ),
        ("drops", ["time.steps=70"], ["time.steps=120"]),
        ("box", ["time={step=2e-11, steps=100}"], ["time={step=2e-11, end=3.46e-9}"]),
        ("dam", ["time.end=0.16"], ["time.end=0.2"]),
    ],
)
def test_a_finished_run_goes_on_to_a_later_end(tmp_path, name, short, long):
    common = (
        ["time.ramp=20", "fluid.body_force=[0, 0, 1e-5]"] if name == "duct" else ["time.ramp=20"] * (name == "drops")
    )
    first = Run(tmp_path, name, *short, *common).finish("--resume").summary
    assert first["resumed_from_step"] == 0
    longer = Run(tmp_path, name, *long, *common).finish("--resume")
    assert longer.summary["resumed_from_step"] == first["steps"]
    assert (longer.out / "previous/summary.json").exists()
    whole = Run(tmp_path, name, *long, *common, out="whole").finish()
    assert sorted(longer.summary["files"]) == sorted(whole.summary["files"])
    ours = contents(longer)
    for key, values in contents(whole).items():
        if key in ("steps", ".time_s") or key.endswith((":velocity_m_per_s", ":e_v_m", ".pvd")):
            assert ours[key] == approx(values, abs=1e-9 * np.abs(values).max()), key
    assert "not before the new end" in Run(tmp_path, name, *short, *common).finish("--resume", status=2).errors


def test_a_later_end_keeps_the_chosen_step(tmp_path):
    step = Run(tmp_path, "wake").finish("--resume").summary["method"]["time_step_s"]
    summary = Run(tmp_path, "wake", "time.end=0.5123").finish("--resume").summary
    assert summary["method"]["time_step_s"] == step
    assert 0.5123 <= summary["results"]["time_s"] < 0.5123 + step
    Run(tmp_path, "steady", out="s").finish("--resume")
    assert "is steady" in Run(tmp_path, "steady", "time.end=99", out="s").finish("--resume", status=2).errors


def test_a_later_end_with_a_faster_stream_says_what_it_keeps(tmp_path):
    def drag(run):
        return run.summary["results"]["obstacles"]["rod"]["drag_coefficient"]

    ramp, end = "boundary.0.speed='t < 1 ? 1 : t * t'", "time.end=1.7"
    Run(tmp_path, "wake", ramp, out="again").finish("--resume")
    again = Run(tmp_path, "wake", ramp, end, out="again").finish("--resume")
    assert "began again" in again.errors
    assert drag(again) == approx(drag(Run(tmp_path, "wake", ramp, end, out="whole").finish()), 0.05)

    fixed = (ramp, "lattice.mach=0.02")
    Run(tmp_path, "wake", *fixed).finish("--resume")
    for _ in range(2):  # also once the checkpoint has the new end
        warnings = " ".join(Run(tmp_path, "wake", *fixed, end).finish("--resume").summary["warnings"])
        assert "keep the stream of the checkpoint" in warnings
        assert "keeps the time step" in warnings

    stronger = ("boundary.0.speed='1e-4 * t'", "time.ramp=0")
    Run(tmp_path, "drops", *stronger, "time.steps=50", out="drops").finish("--resume")
    assert "keep the stream" in Run(tmp_path, "drops", *stronger, out="drops").finish("--resume").errors


def test_an_end_between_samples_leaves_the_spectra_alone(tmp_path):
    (tmp_path / "pulse.toml").write_text("""
        problem = "maxwell"
        order = 1
        mesh = { shape = "box", min = [0, 0, 0], max = [1, 0.8, 0.6], size = 0.7 }
        source = [{ type = "dipole", position = [0.2, 0.2, 0.1], axis = [0, 0, 1], band = { from = 5e7, to = 4e8 } }]
        probe = [{ name = "p", points = [[0.5, 0.4, 0.3]] }]""")

    def extended(steps):
        for end in (400, steps):
            run = Run(tmp_path, "pulse", f"time={{step=2e-11, steps={end}}}", out=str(steps)).finish("--resume")
        return (run.out / "spectra.csv").read_text()

    assert extended(801) == extended(800)


def test_a_permeability_goes_on_with_a_higher_limit_of_steps(tmp_path):
    assert "has not settled" in Run(tmp_path, "rock", "solver.max_steps=100").finish("--resume", status=3).errors
    resumed = Run(tmp_path, "rock").finish("--resume")
    assert resumed.summary["resumed_from_step"] >= 100
    assert_identical(resumed, Run(tmp_path, "rock", out="whole").finish())


def test_a_pulse_dies_further_with_a_tighter_tolerance(tmp_path):
    steps = Run(tmp_path, "radar").finish("--resume").summary["steps"]
    further = Run(tmp_path, "radar", "time.tolerance=1e-6").finish("--resume")
    assert further.summary["steps"] > further.summary["resumed_from_step"] == steps


def test_a_sweep_solves_only_the_frequencies_it_lacks(tmp_path):
    Run(tmp_path, "sweep", "frequency=[20, 40, 60]").finish("--resume")
    Run(tmp_path, "sweep", "frequency=[40]").finish("--resume")
    wider = Run(tmp_path, "sweep", "frequency=[20, 30, 40, 60, 70]").finish("--resume")
    assert wider.summary["resumed_from_step"] == 3
    assert_identical(wider, Run(tmp_path, "sweep", *wider.overrides, out="whole").finish())


def read_index(data):
    """As docs/checkpoints.md describes it."""
    assert data[:16] == b"FLCHECKPOINT" + struct.pack("<I", 2)
    size, checksum = struct.unpack("<QQ", data[-16:])
    index = data[-16 - size : -16]
    assert zlib.crc32(index) == checksum
    at, blocks = 24, []
    for _ in range(struct.unpack_from("<q", index, 16)[0]):
        (length,) = struct.unpack_from("<q", index, at)
        blocks.append((index[at + 8 : at + 8 + length].decode(), *struct.unpack_from("<6q", index, at + 8 + length)))
        at += 56 + length
    return blocks


def test_the_file_has_the_documented_format(tmp_path):
    run = Run(tmp_path, "steady").finish("--resume")
    data = (run.out / "checkpoint.flc").read_bytes()
    arrays = {}
    for name, _, count, size, _, offset, checksum in read_index(data):
        arrays[name] = data[offset : offset + count * size]
        assert zlib.crc32(arrays[name]) == checksum
    populations = np.frombuffer(arrays["lattice.populations"]).reshape(25, 25, 9)
    momentum = populations[..., [1, 5, 7]].sum(-1) - populations[..., [2, 6, 8]].sum(-1)
    velocity = contents(run)["flow:velocity_m_per_s"][0, ..., 0]
    assert momentum * 0.04 / run.summary["method"]["time_step_s"] == approx(velocity, abs=1e-12)


def test_a_damaged_checkpoint_is_refused_with_the_cause(tmp_path):
    run = Run(tmp_path, "duct")
    assert run.stop(signal.SIGTERM)
    path = run.out / "checkpoint.flc"
    good = path.read_bytes()

    def flipped(at):
        return good[:at] + bytes([good[at] ^ 4]) + good[at + 1 :]

    for data, cause in [
        (flipped(len(good) // 2), "the checksum of 'lattice.populations' is wrong"),
        (flipped(len(good) - 30), "the checksum of its index is wrong"),
        (flipped(12), "has the format 6"),
        (good[:-100], "is damaged"),
        (good[:20], "cut short"),
        (b"", "does not begin as a checkpoint does"),
    ]:
        path.write_bytes(data)
        assert cause in run.finish("--resume", status=2).errors
        assert path.read_bytes() == data


def test_a_checkpoint_that_lacks_a_ranks_file_is_refused(tmp_path):
    assert Run(tmp_path, "duct", ranks=2).stop(signal.SIGUSR1)
    (part,) = (tmp_path / "out").glob("checkpoint-*-rank1.flc")
    part.unlink()
    assert f"{part.name}: the checkpoint is damaged" in Run(tmp_path, "duct").finish("--resume", status=2).errors


def test_a_checkpoint_of_another_case_is_refused_with_the_difference(tmp_path):
    assert Run(tmp_path, "rock").stop(signal.SIGTERM)

    def refusal(name, *overrides):
        return Run(tmp_path, name, *overrides).finish("--resume", status=2).errors

    assert "image.voxel was 1e-06 and is now 2e-06" in refusal("rock", "image.voxel=2e-6")
    pores = np.load(tmp_path / "rock.npy")
    np.save(tmp_path / "other.npy", pores[::-1])
    assert "image.file was" in refusal("rock", "image.file=other.npy")
    assert 'problem was "permeability" and is now "flow"' in refusal("wake")
    np.save(tmp_path / "moved.npy", pores)
    Run(tmp_path, "rock", "image.file=moved.npy", "solver.max_steps=99999").finish("--resume")


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))

    run = Run(tmp_path, "duct", "output.fields=[]", "domain.max=[40, 14, 36]", "time.steps=30")
    assert run.stop(signal.SIGTERM)
    good = (run.out / "checkpoint.flc").read_bytes()
    run.finish("--resume", "--checkpoint-interval", "0", preexec_fn=fill_disk)
    assert run.errors.count("cannot write the checkpoint") == 1
    assert "cannot write the checkpoint" in run.summary["warnings"][-1]
    assert [path.read_bytes() for path in run.out.glob("checkpoint*")] == [good]
    assert_identical(run.finish("--resume"), Run(tmp_path, "duct", *run.overrides, out="whole").finish())


def test_a_run_without_the_flag_sets_the_stopped_one_aside(tmp_path):
    run = Run(tmp_path, "wake", "time.end=0.25").finish()
    run.overrides = ()
    assert run.stop(signal.SIGINT, 0.02)
    assert "Add --resume to carry on" in run.errors
    assert "starts afresh" in run.finish().errors
    assert (run.summary["resumed_from_step"], list(run.out.glob("checkpoint*"))) == (0, [])
    assert Run(tmp_path, "wake", out="out/previous").summary["results"]["time_s"] == approx(0.25)
    earlier = Run(tmp_path, "wake", out="out/stopped").finish("--resume")
    assert earlier.summary["resumed_from_step"] > 0
    assert_identical(earlier, run)
    assert run.stop(signal.SIGINT)
    assert "stopped-2" in run.finish().errors


def test_a_case_in_its_own_results_outlasts_a_stop(tmp_path):
    run = Run(tmp_path, "wake").finish()
    whole = contents(run)
    run.case = run.out / "resolved.toml"
    assert run.stop(signal.SIGTERM, 0.02)
    assert contents(run.finish("--resume")).keys() == whole.keys()
    assert "resolved.toml" in run.finish("--resume").summary["files"]


def test_a_second_run_in_one_folder_is_refused(tmp_path):
    run = Run(tmp_path, "wake", "time={end=1e3}", "output={}")
    with run.start("--checkpoint-interval", "0") as first:
        while first.poll() is None and not (run.out / "checkpoint.flc").exists():
            time.sleep(0.01)
        try:
            assert "another run is writing" in run.finish("--resume", status=2).errors
        finally:
            first.kill()


def test_a_stored_checkpoint_of_two_phases_carries_on_with_its_free_energy(tmp_path):
    (tmp_path / "drop.toml").write_text("""
        problem = "two-phase"
        surface_tension = 0.01
        contact_angle = { b = 60 }
        domain = { min = [0, 0], max = [24, 16], spacing = 1 }
        phase = [{ name = "a", density = 1, kinematic_viscosity = 0.1 },
                 { name = "b", density = 1, kinematic_viscosity = 0.2, region = [{ shape = "sphere", center = [12, 0], radius = 8 }] }]
        time = { step = 1, steps = 120 }
        """)
    run = Run(tmp_path, "drop", "output={fields=[]}", "time={step=1,end=120}")
    run.out.mkdir()
    (run.out / "checkpoint.flc").write_bytes(lzma.decompress((ROOT / "tests/data/format-1/drop.flc.xz").read_bytes()))
    assert "The checkpoint has a free energy" in run.finish("--resume").errors
    whole = Run(tmp_path, "drop", *run.overrides, "model=free-energy", out="whole").finish()
    assert (run.summary["method"]["model"], run.summary["resumed_from_step"]) == ("free-energy", 70)
    assert "passes" in whole.summary["method"].keys() - run.summary["method"].keys()
    for name in ("volume_m3", "mean_pressure_pa", "center_m"):
        ours, theirs = (each.summary["results"]["phases"]["b"][name] for each in (run, whole))
        assert ours == pytest.approx(theirs, rel=1e-3)


@pytest.mark.parametrize("name", ["steady", "rock", "vapour", "box", "ringing", "dam", "sweep"])
def test_stored_checkpoints_of_format_1_still_resume(tmp_path, name):
    run = Run(tmp_path, name, "output={fields=[]}", "accuracy=none")
    run.out.mkdir()
    (run.out / "checkpoint.flc").write_bytes(
        lzma.decompress((ROOT / f"tests/data/format-1/{name}.flc.xz").read_bytes())
    )
    assert run.finish("--resume").summary["resumed_from_step"] > 0
    stored = [f"history:boundaries.lid.force_n.{axis}" for axis in "xy"]  # with the rim of a wall as it was measured
    stored += ["warnings"] * (name == "rock")  # it holds one about its first axis
    whole = Run(tmp_path, name, *run.overrides, out="whole").finish()
    stored += [key for key in contents(whole) if re.match(r"history:phases.*(center_m|area_m2)", key)]  # not yet read
    if name == "dam":  # it carries on under another scheme
        for path in ("fluid.center_m", "fluid.kinetic_energy_j", "fluid.volume_m3", "gauges.level.height_m"):
            assert contents(run)["." + path] == approx(contents(whole)["." + path], rel=0.01)
        assert contents(run)["history:time_s"][0] == 0
        return
    if name == "steady":  # its ramp had other straight pieces
        assert_agree(run, whole, 1e-3, but=stored)
        stored = [key for key in contents(whole) if key.startswith("history:")]
    assert_agree(run, whole, 1e-7, but=stored)
