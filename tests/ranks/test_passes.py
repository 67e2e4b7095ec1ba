"""Refinement through checkpoints and on ranks."""

import signal

import pytest
from runs import Run, assert_agree, assert_identical

REFINED = {
    "steady": ["accuracy=0.05", "domain.spacing=0.1", "probe=[{ name = 'p', points = [[0.5, 0.7]] }]"],
    "dam": ["accuracy=0.02", "domain.spacing=0.05", "time={ end = 0.2 }", "probe=[]", "obstacle=[]", "boundary=[]"],
    "ball": ["accuracy=2e-4", "mesh={ shape = 'disc', radius = 1, size = 0.5 }"],
}


@pytest.mark.parametrize("name", REFINED)
def test_a_run_that_is_stopped_in_its_passes_gives_the_same_bits(tmp_path, name):
    broken = Run(tmp_path, name, *REFINED[name], out="broken")
    assert [broken.stop(signal.SIGTERM, delay) for delay in (0, 0.01, 0.05, 0.1)][0]
    whole = Run(tmp_path, name, *REFINED[name]).finish()
    assert_identical(broken.finish("--resume"), whole)
    assert len(whole.summary["method"]["passes"]) > 3


def test_ranks_refine_together(tmp_path):
    shared = Run(tmp_path, "steady", *REFINED["steady"], out="shared", ranks=2).finish()
    assert_agree(shared, Run(tmp_path, "steady", *REFINED["steady"]).finish())


def test_a_finished_run_goes_on_to_a_tighter_accuracy(tmp_path):
    first = Run(tmp_path, "steady", *REFINED["steady"], "accuracy=estimate").finish("--resume").summary
    again = Run(tmp_path, "steady", *REFINED["steady"]).finish("--resume")
    assert again.summary["resumed_from_step"] == first["steps"]
    assert_agree(again, Run(tmp_path, "steady", *REFINED["steady"], out="whole").finish())


def test_a_later_end_gets_its_companions_anew(tmp_path):
    Run(tmp_path, "dam", "time.end=0.16").finish("--resume")
    longer, whole = Run(tmp_path, "dam").finish("--resume").summary, Run(tmp_path, "dam", out="whole").finish().summary
    assert longer["errors"]["fluid"]["center_m"] == pytest.approx(whole["errors"]["fluid"]["center_m"], 0.05)


def test_a_closed_domain_keeps_its_pressure_level_from_pass_to_pass(tmp_path):
    alone, estimated = (
        Run(tmp_path, "steady", f"accuracy={accuracy}", "time.tolerance=1e-8", out=accuracy).finish().summary["results"]
        for accuracy in ("none", "estimate")
    )
    assert estimated["boundaries"]["lid"]["force_n"] == pytest.approx(alone["boundaries"]["lid"]["force_n"], 1e-4)
