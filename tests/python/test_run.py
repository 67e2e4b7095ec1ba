"""`fieldline.run`, its cases and its results."""

import json
import pathlib
import pickle

import meshio
import numpy as np
import pytest
from pytest import approx

import fieldline

pytestmark = pytest.mark.filterwarnings("error")

EXAMPLES = pathlib.Path(__file__).parents[2] / "examples"
FOUR_PI_EPS = 4 * np.pi * 8.8541878128e-12
BALL = fieldline.bem.shapes.regular_sphere(3)
VERTICES, TRIANGLES = BALL.vertices.T, BALL.elements.T


def charged(mesh, **keys):
    return {"problem": "electrostatics", "mesh": mesh, "conductor": [{"name": "ball", "potential": 1}], **keys}


def capacitance(result):
    return result.summary["results"]["capacitance_f"][0][0]


def test_a_dict_gives_the_capacitance_of_a_sphere(device):
    result = fieldline.run(charged({"shape": "sphere", "radius": np.float32(2), "size": 0.4}), device)
    assert result.summary["device"]["backend"] == device
    assert capacitance(result) / FOUR_PI_EPS == approx(2, rel=0.01)
    surface = result.fields["surface"]
    a, b, c = surface.points[surface.triangles.T]
    charge = np.linalg.norm(np.cross(b - a, c - a), axis=1) @ surface["charge_density"] / 2
    assert charge / result.tables["conductors"]["charge_c"][0] == approx(1)
    assert list(result.tables["conductors"]["conductor"]) == ["ball"]


def test_a_path_gives_what_the_command_gives(cpu):
    cpu(
        "run", EXAMPLES / "fibres/fibres.toml", "--device=cpu", "--out=out", "--set=image.voxel=2e-6", "--set=expect=[]"
    )
    result = fieldline.run(
        EXAMPLES / "fibres/fibres.toml", overrides={"image.voxel": 2e-6, "expect": []}, out=cpu.folder / "py"
    )
    summary = json.loads((cpu.out / "summary.json").read_text())
    assert result.summary["results"] == summary["results"]
    assert json.loads((cpu.folder / "py/summary.json").read_text())["files"] == summary["files"]
    field = result.fields["flow-x"]
    assert field["velocity"].astype("f4").tolist() == cpu.grid("flow-x.vti")[0]["velocity_m_per_s"][0].tolist()
    assert field.points[3, 5] == approx([11e-6, 7e-6, 0])
    assert field["fluid"].mean() == approx(summary["results"]["porosity"])


def test_a_mesh_of_arrays_may_have_any_strides_and_dtypes():
    exact = capacitance(fieldline.run(charged({"vertices": VERTICES.copy(), "triangles": TRIANGLES.copy()})))
    assert exact / FOUR_PI_EPS == approx(1, rel=0.01)
    for vertices, triangles in [
        (VERTICES.astype(">f8"), TRIANGLES.astype("u2")[::-1]),
        (VERTICES.repeat(2, axis=1)[:, ::2].astype("f4"), TRIANGLES.astype(float)),
        (VERTICES.tolist(), TRIANGLES.tolist()),
    ]:
        assert capacitance(fieldline.run(charged({"vertices": vertices, "triangles": triangles}))) / exact == approx(
            1, rel=1e-4
        )


def test_groups_of_arrays_may_overlap_and_a_saved_case_runs_again(cpu):
    upper = BALL.centroids[:, 2] > 0
    case = {
        "problem": "acoustics",
        "accuracy": "none",
        "frequency": np.array([10, 20]),
        "mesh": {"vertices": VERTICES, "triangles": TRIANGLES, "groups": {"top <ä>": upper, "all": range(len(upper))}},
        "boundary": [
            {"groups": ["top <ä>"], "type": "velocity", "normal_velocity": {"table": np.array([[0, 0.01], [40, 0.05]])}}
        ],
        "source": {"type": "plane-wave", "direction": (0, 0, 1), "amplitude": 1 + 2j, "convention": "exp(-iwt)"},
    }
    result = fieldline.run(case, out=cpu.folder / "first")
    assert [field.step for field in result.series["surface"]] == [10, 20]
    assert result.fields["surface"]["velocity_re"] == approx(0.03 * upper)
    expected = result.summary["results"]
    del result
    cpu("run", "first/resolved.toml", "--device=cpu", "--out=out")
    assert json.loads((cpu.out / "summary.json").read_text())["results"] == expected


def test_tetrahedra_of_arrays_resonate():
    file = meshio.read(EXAMPLES / "resonator/resonator.msh")
    cells = {block.data.shape[1]: block.data for block in file.cells}
    tetrahedra, wall = cells[max(cells)][:, :4], cells[min(cells)][:, :3]
    result = fieldline.run(
        {
            "problem": "maxwell",
            "order": 2,
            "mesh": {
                "vertices": file.points,
                "tetrahedra": tetrahedra,
                "unit": "mm",
                "curve_facets": False,
                "groups": {"wall": wall, "all": range(len(tetrahedra))},
            },
            "material": {"groups": ["all"], "relative_permittivity": 4},
            "boundary": {"groups": ["wall"], "type": "pec"},
            "source": {
                "type": "dipole",
                "position": [0.01, 0, 0],
                "axis": [0, 0, 1],
                "band": {"from": 1e9, "to": 1.6e9},
            },
            "resonances": {"band": {"from": 1.1e9, "to": 1.5e9}},
        }
    )
    corners = file.points[tetrahedra] / 1000
    radius = (abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / (8 * np.pi)) ** (1 / 3)
    assert result.tables["resonances"]["frequency_hz"][0] == approx(
        2.743707 * 299792458 / (4 * np.pi * radius), rel=5e-3
    )


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "f2", "f8"])
def test_an_image_is_indexed_z_y_x(dtype):
    solid = np.zeros((4, 12, 6), dtype, order="F")
    solid[:, :2] = 1
    image = {"array": solid[::-1], "pore": 0, "voxel": 1e-6}
    result = fieldline.run({"problem": "permeability", "image": image, "axes": ["x"], "periodic": ["x", "y", "z"]})
    assert result.summary["results"]["permeability_m2"]["xx"] / 1e-12 == approx(10**3 / 12 / 12, rel=0.01)


@pytest.mark.parametrize(
    ("mesh", "message"),
    [
        ({"vertices": VERTICES.T, "triangles": TRIANGLES}, r"mesh.vertices must have the shape \(n, 3\).*transpose"),
        ({"vertices": VERTICES, "triangles": TRIANGLES[:, :2]}, "mesh.triangles must have the shape"),
        ({"vertices": VERTICES, "triangles": TRIANGLES + 1}, "from 0 to 257, not 258"),
        ({"vertices": VERTICES, "triangles": TRIANGLES / 2}, "whole numbers"),
        ({"vertices": VERTICES * 1j, "triangles": TRIANGLES}, "imaginary"),
        ({"vertices": VERTICES * np.nan, "triangles": TRIANGLES}, "finite"),
        ({"vertices": np.ma.masked_less(VERTICES, 0), "triangles": TRIANGLES}, "masked"),
        ({"vertices": VERTICES}, "triangles or tetrahedra"),
        ({"vertices": VERTICES, "triangles": TRIANGLES, "file": "a.stl"}, "exclude each other"),
        ({"vertices": VERTICES, "triangles": TRIANGLES, "groups": {"a": [True]}}, "shape"),
        ({"vertices": VERTICES, "triangles": TRIANGLES, "groups": {"a": np.arange(512) % 2}}, "give booleans"),
        ({"shape": "sphere", "radious": 1}, "^mesh.radious: unknown key 'radious'; did you mean 'radius'"),
        ({"shape": "sphere", "radius": np.sin}, "mesh.radius: a case cannot hold"),
        ({"shape": "sphere", "radius": np.inf}, "finite"),
    ],
)
def test_bad_input_raises_value_error(mesh, message):
    with pytest.raises(ValueError, match=message):
        fieldline.run(charged(mesh))


def test_failures_and_doubts_are_not_silent():
    case = charged({"vertices": VERTICES, "triangles": TRIANGLES})
    with pytest.raises(fieldline.InputError, match="is missing"):
        fieldline.run(case, "opencl:99")
    with pytest.raises(fieldline.RunError, match="did not converge") as caught:
        fieldline.run(case, overrides={"solver": {"method": "gmres", "max_iterations": 1}})
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), RuntimeError)
    with pytest.warns(fieldline.FieldlineWarning, match="Missed: expect") as warnings:
        fieldline.run(case | {"expect": {"result": "energy_j", "near": 1, "rel": 0.1}})
    assert warnings[0].filename == __file__


def test_a_result_shows_itself_and_keeps_text_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = '<b>"\\\n\x7f𝜑'
    result = fieldline.run(
        charged({"vertices": VERTICES, "triangles": TRIANGLES}), overrides={"conductor.0.name": name}
    )
    assert list(result.summary["results"]["conductors"]) == [name]
    page = result._repr_html_()
    assert "pF" in page and "data:image/png" in page and "<b>" not in page and "<html" not in page
    assert result._repr_png_().startswith(b"\x89PNG")
    assert "capacitance_f" in repr(result)
    assert not list(tmp_path.iterdir())


def test_a_result_is_pickled_with_its_arrays():
    image = {"array": np.indices((12, 4))[0] > 1, "pore": True, "voxel": 1e-6}
    case = {"problem": "permeability", "image": image, "axes": ["x"], "output": {"fields": ["velocity"]}}
    for result in (fieldline.run(case), fieldline.run(charged({"vertices": VERTICES, "triangles": TRIANGLES}))):
        copy = pickle.loads(pickle.dumps(result))
        assert (copy.summary, repr(copy), copy._repr_html_()) == (result.summary, repr(result), result._repr_html_())
        for name, field in result.fields.items():
            np.testing.assert_equal([dict(copy.fields[name]), copy.fields[name].points], [dict(field), field.points])
        with pytest.raises(ValueError, match="cannot be saved"):
            copy.save("unused")
