"""Shape models, against the dense covariance that NumPy builds."""

import csv
import lzma
import pathlib
import zlib

import meshio
import numpy as np
import pytest
from pytest import approx
from scipy.interpolate import BSpline

DATA = pathlib.Path(__file__).parents[1] / "data"
MESH = f'problem = "shape-model"\nmesh = {{ file = "{DATA / "ellipsoid.msh"}" }}\n'
BUMPS = MESH + 'covariance = [{ type = "gaussian", deviation = 0.01, length = 0.8 }]\n'
ELLIPSOID = meshio.read(DATA / "ellipsoid.msh")
POINTS, TRIANGLES = ELLIPSOID.points, ELLIPSOID.cells_dict["triangle"]


def gaussian(length, points=POINTS):
    return np.exp(-(((points[:, None] - points) / length) ** 2).sum(axis=2))


def splines(spacing):
    product = 1
    for axis in POINTS.T:
        basis = BSpline.design_matrix(axis / spacing, np.arange(-40.0, 41), 3).toarray()
        basis /= np.linalg.norm(basis, axis=1, keepdims=True)
        product = product * (basis @ basis.T)
    return product


def isotropic(scalar):
    return np.kron(scalar, np.eye(3))


def each_entry(scalar):
    return np.kron(scalar, np.ones((3, 3)))


def scaling(center, points=POINTS):
    return np.outer(points - center, points - center)


def unit(covariance):
    return covariance / covariance.diagonal().mean()


def eigenvalues(covariance):
    return np.linalg.eigvalsh(covariance)[::-1]


def modes_of(fieldline):
    arrays = meshio.read(fieldline.out / "modes.vtu").point_data
    return np.array([values.ravel() for name, values in arrays.items() if name.startswith("mode_")])


def rows_of(path):
    return list(csv.DictReader(path.open()))


def save(path, points, triangles=TRIANGLES):
    path.parent.mkdir(exist_ok=True)
    meshio.write_points_cells(path, points, [("triangle", triangles.astype(np.int32))])


def save_examples(folder, count=5, extension="obj", scale=1):
    """Their mean is 5 % larger than the mesh."""
    random = np.random.default_rng(1)
    shapes = [1.05 * POINTS + 0.02 * np.sin(POINTS @ random.normal(size=(3, 3))) for _ in range(count)]
    for n, shape in enumerate(shapes):
        save(folder / "scans" / f"part {n}.{extension}", scale * shape)
    return np.reshape(shapes, (count, -1))


GAUSSIAN = '{ type = "gaussian", deviation = 0.01, length = 0.8'
SCALING = '{ type = "scaling", relative_deviation = 0.02, center = [1, 0, 0]'
COVARIANCES = {
    "gaussian": (GAUSSIAN + "}", lambda: 1e-4 * isotropic(gaussian(0.8))),
    "b-spline": (
        '{ type = "b-spline", deviation = 0.01, length = 0.7, levels = 2 }',
        lambda: 1e-4 * isotropic(0.8 * splines(0.7) + 0.2 * splines(0.35)),
    ),
    "sum": (f"{GAUSSIAN} }}, {SCALING} }}", lambda: 1e-4 * isotropic(gaussian(0.8)) + 4e-4 * scaling([1, 0, 0])),
    "scalar product": (
        GAUSSIAN + ', times = { type = "b-spline", length = 1.5, levels = 1 } }',
        lambda: 1e-4 * isotropic(gaussian(0.8) * splines(1.5)),
    ),
    "local scaling": (
        f'{SCALING}, times = {{ type = "gaussian", length = 1 }} }}, {GAUSSIAN} }}',
        lambda: 4e-4 * scaling([1, 0, 0]) * each_entry(gaussian(1)) + 1e-4 * isotropic(gaussian(0.8)),
    ),
    "matrix product": (
        SCALING + ', times = [{ type = "scaling", center = [0, 2, 0] }, { type = "gaussian", length = 1 }] }',
        lambda: 4e-4 * scaling([1, 0, 0]) * unit(scaling([0, 2, 0])) * each_entry(gaussian(1)),
    ),
}


@pytest.mark.parametrize("name", COVARIANCES)
def test_with_every_vertex_the_modes_are_the_covariances_eigenvectors(cpu, name):
    entries, dense = COVARIANCES[name]
    covariance = dense()
    results = cpu.results(MESH + f"modes = 30\ncovariance = [{entries}]")
    exact = eigenvalues(covariance)
    error = 1e-3 if name == "sum" else 1e-8  # the scaling mixes with smooth modes that were left out
    assert results["variances_m2"] == approx(exact[:30], rel=error)
    assert results["captured"] == approx(exact[:30].sum() / exact.sum(), rel=error)
    modes = modes_of(cpu)
    assert modes @ modes.T == approx(np.diag(results["variances_m2"]), abs=1e-10)
    assert modes @ covariance == approx(exact[:30, None] * modes, abs=error / 100)


def test_a_third_of_the_vertices_give_the_same_variances_and_samples_on_every_device(every_device):
    case = BUMPS + "modes = 30\nnystroem_points = 80\nsamples = 2"
    found = np.array(every_device.results(case)["variances_m2"])
    exact = eigenvalues(1e-4 * isotropic(gaussian(0.8)))[:30]
    assert found == approx(exact, rel=0.003) and (found <= exact).all()
    sample = meshio.read(every_device.out / "sample_0001.msh").points
    every_device.device = "cpu"
    every_device.run(case, "samples=3")
    assert meshio.read(every_device.out / "sample_0001.vtu").points == approx(sample, abs=1e-10)
    every_device.run(case, "seed=2")
    assert np.abs(meshio.read(every_device.out / "sample_0001.vtu").points - sample).max() > 0.01


def test_the_clusters_sizes_keep_a_finely_meshed_part_from_being_missed(cpu):
    case = """
problem = "shape-model"
modes = 3
nystroem_points = 100
mesh = [{ shape = "sphere", radius = 2, size = 0.6 }, { shape = "sphere", radius = 0.1, center = [9, 0, 0], size = 0.03 }]
covariance = [{ type = "gaussian", deviation = 0.1, length = 1.3 }]
"""
    found = cpu.results(case)["variances_m2"][0]
    assert found == approx(eigenvalues(0.01 * gaussian(1.3, meshio.read(cpu.out / "modes.vtu").points))[0], rel=0.03)


def test_by_default_the_modes_capture_99_percent_in_whole_triples(cpu):
    summary = cpu.summary(BUMPS)
    variances, total = np.array(summary["results"]["variances_m2"]), summary["results"]["total_variance_m2"]
    assert len(variances) % 3 == 0 and variances[:-3].sum() < 0.99 * total <= variances.sum()
    assert summary["warnings"] == []
    assert "too little" in cpu.summary(BUMPS, "modes=3")["warnings"][0]


def test_a_small_part_or_a_small_entry_is_not_dropped_in_silence(cpu):
    case = """
problem = "shape-model"
mesh = [{ name = "a", shape = "sphere", radius = 1, size = 0.3 }, { name = "b", shape = "sphere", radius = 0.05, center = [3, 0, 0], size = 0.03 }]
covariance = [{ type = "gaussian", deviation = 0.01, length = 1, groups = "a" }, { type = "scaling", relative_deviation = 0.02, groups = "b" }]
"""
    assert cpu.summary(case)["warnings"] == []
    modes = meshio.read(cpu.out / "modes.vtu")
    assert modes.point_data["rms_displacement_m"][modes.points[:, 0] > 2] == approx(0.001)
    assert "0 % of the variance near" in cpu.summary(case, "modes=48")["warnings"][0]
    shift = '{ type = "gaussian", deviation = 0.2, length = 1e6 }'
    results = cpu.results(MESH + f"covariance = [{shift}, {GAUSSIAN} }}]")
    assert (1 - results["captured"]) * results["total_variance_m2"] < 0.1 * 3e-4 * len(POINTS)
    for small in (GAUSSIAN, SCALING):
        (warning,) = cpu.summary(MESH + f"modes = 3\ncovariance = [{shift}, {small.replace('[1,', '[0,')} }}]")[
            "warnings"
        ]
        assert "covariance.1" in warning


def test_examples_that_serve_two_entries_move_the_mean_once(cpu):
    shapes = save_examples(cpu.folder)
    entry = '{ type = "empirical", examples = { file = "scans/*" }'
    summary = cpu.summary(MESH + f'covariance = [{entry} }}, {entry}, times = {{ type = "gaussian", length = 1 }} }}]')
    assert meshio.read(cpu.out / "modes.vtu").points.ravel() == approx(shapes.mean(axis=0))
    assert summary["warnings"] == []


def test_the_coefficients_of_samples_are_independent_and_standard_normal(cpu):
    cpu.run(BUMPS, "modes=6", "samples=1000", "output.files=[]")
    rows = rows_of(cpu.out / "samples.csv")
    draws = np.array([[float(row[f"coefficient_{n}"]) for n in range(6)] for row in rows])
    assert draws.T @ draws / 1000 == approx(np.eye(6), abs=0.15)
    assert (draws**4).mean() == approx(3, abs=0.4)


@pytest.mark.parametrize(("extension", "scale", "name"), [("obj", 1, "m"), ("STL", 1000, "mm")])
def test_examples_give_their_mean_and_their_principal_components(cpu, extension, scale, name):
    shapes = save_examples(cpu.folder, extension=extension, scale=scale)
    examples = f'{{ file = "scans/*.{extension.lower()}", unit = "{name}" }}'
    case = MESH + f'covariance = [{{ type = "empirical", examples = [{examples}] }}]'
    results = cpu.results(case)
    assert results["variances_m2"] == approx(eigenvalues(np.cov(shapes.T))[:4], rel=1e-4)
    assert results["captured"] == approx(1)
    assert meshio.read(cpu.out / "modes.vtu").points.ravel() == approx(shapes.mean(axis=0), abs=1e-6)
    without_mesh = case.replace(MESH, 'problem = "shape-model"\n')
    assert cpu.results(without_mesh)["variances_m2"] == approx(results["variances_m2"])


@pytest.mark.parametrize("pinched", [[0], [3], [0, 1, 2, 3, 4]])
@pytest.mark.parametrize("mesh", [MESH, 'problem = "shape-model"\n'])
def test_examples_keep_their_numbering_where_two_vertices_coincide(cpu, pinched, mesh):
    shapes = save_examples(cpu.folder).reshape(5, -1, 3)
    for n in pinched:
        first, second, _ = TRIANGLES[20 * n]
        shapes[n, first] = shapes[n, second]
        save(cpu.folder / f"scans/part {n}.obj", shapes[n])
    case = mesh + 'covariance = [{ type = "empirical", examples = [{ file = "scans/*.obj" }] }]'
    assert cpu.results(case)["variances_m2"] == approx(eigenvalues(np.cov(shapes.reshape(5, -1).T))[:4], rel=1e-6)
    save(cpu.folder / "scans/part 3.obj", shapes[3], TRIANGLES[:-1])
    assert f"this one has {len(POINTS)} vertices and {len(TRIANGLES) - 1} triangles" in cpu.refusal(case)


def test_examples_are_localised_by_a_product_and_carried_to_a_refined_mesh(cpu):
    shapes = save_examples(cpu.folder)
    case = MESH + 'covariance = [{ type = "empirical", factor = 2, examples = [{ file = "scans/*" }] }]'
    local = cpu.results(case, "modes=20", 'covariance.0.times={ type = "gaussian", length = 1 }')
    dense = 4 * np.cov(shapes.T) * each_entry(gaussian(1, shapes.mean(axis=0).reshape(-1, 3)))
    assert local["variances_m2"] == approx(eigenvalues(dense)[:20], rel=1e-6)
    coarse, fine = (cpu.summary(case, *more) for more in ([], ["mesh.size=0.1"]))
    assert fine["size"]["elements"] > 2 * coarse["size"]["elements"]
    assert fine["results"]["rms_displacement_m"] == approx(coarse["results"]["rms_displacement_m"], rel=0.05)


def test_a_saved_model_gives_the_same_modes_samples_and_groups(cpu):
    box = 'mesh = { shape = "box", min = [0, 0, 0], max = [1, 1, 1], size = 0.3, name = \'a "b"\' }'
    case = BUMPS.replace(MESH, f'problem = "shape-model"\nsamples = 1\n{box}\n')
    first = cpu.results(case)
    sample, modes = meshio.read(cpu.out / "sample_0000.vtu").points, modes_of(cpu)
    (cpu.out / "model.fls").rename(cpu.folder / "saved.fls")
    again = 'problem = "shape-model"\nsamples = 1\ncovariance = [{ type = "empirical", model = "saved.fls" }]'
    second = cpu.results(again)
    assert second["variances_m2"] == approx(first["variances_m2"], rel=1e-9)
    assert np.abs(modes_of(cpu) - modes).max() < 1e-12
    assert second["captured"] == approx(first["captured"]) != 1
    assert meshio.read(cpu.out / "sample_0000.vtu").points == approx(sample, abs=1e-10)
    (cpu.out / "sample_0000.msh").rename(cpu.folder / "part.msh")
    part = 'problem = "electrostatics"\nmesh = { file = "part.msh" }\nconductor = [{ name = "c", potential = 1 }]'
    for group in ("'a \"b\"'", "'a \"b\".zmax'", "'xmin'", "6"):
        (cpu.folder / "part.toml").write_text(part.replace("potential", f"groups = [{group}], potential"))
        assert "Dropped" not in cpu("check", "part.toml", "--device=cpu").stderr
    assert "model-2.fls" in cpu.summary(again, "covariance.0.model=out/model.fls")["files"]
    assert "another surface" in cpu.refusal(again, 'mesh={ shape = "sphere", radius = 1 }')


def test_a_model_of_format_1_opens_and_a_damaged_or_later_one_is_refused(cpu):
    saved = lzma.decompress((DATA / "format-1/model.fls.xz").read_bytes())
    case = 'problem = "shape-model"\ncovariance = [{ type = "empirical", model = "saved.fls" }]'
    (cpu.folder / "saved.fls").write_bytes(saved)
    # The eight corners of a unit cube, scaled about its middle by 10 %
    assert cpu.results(case)["variances_m2"] == approx([8 * 0.75 * 0.01])
    later = saved[:8] + (2).to_bytes(8, "little") + saved[16:-8]
    for content, words in (
        (saved[:-9], "cut short"),
        (saved[:99] + b"?" + saved[100:], "damaged"),
        (later + zlib.crc32(later).to_bytes(8, "little"), "format 2"),
        (b"solid", "no shape model"),
    ):
        (cpu.folder / "saved.fls").write_bytes(content)
        assert words in cpu.refusal(case)


def test_projection_recovers_a_sample_and_leaves_what_the_modes_cannot_do(cpu):
    cpu.run(BUMPS, "modes=12", "samples=1")
    drawn = [float(value) for value in list(rows_of(cpu.out / "samples.csv")[0].values())[2:]]
    modes, sample = modes_of(cpu), meshio.read(cpu.out / "sample_0000.msh").points
    noise = np.random.default_rng(1).normal(size=sample.size) * 1e-3
    noise -= modes.T @ np.linalg.lstsq(modes.T, noise)[0]
    save(cpu.folder / "given.obj", sample + noise.reshape(-1, 3))
    found = cpu.results(BUMPS, "modes=12", "project.file=given.obj")["projection"]
    assert found["coefficients"] == approx(drawn, abs=1e-8)
    assert found["rms_distance_m"] == approx(np.linalg.norm(noise) / len(sample) ** 0.5)
    assert meshio.read(cpu.out / "projection.msh").points == approx(sample, abs=1e-9)


def test_a_partial_scan_with_other_triangles_is_fitted_by_its_surface(cpu):
    cpu.run(BUMPS, "modes=12", "samples=1")
    sample = meshio.read(cpu.out / "sample_0000.msh").points
    seen, fixture = TRIANGLES[sample[TRIANGLES, 0].min(axis=1) > -0.5], [[1.5, 0, 0], [1.5, 0.3, 0], [1.5, 0, 0.3]]
    save(cpu.folder / "scan.stl", np.vstack([sample, fixture]), np.vstack([seen, len(sample) + np.arange(3)]))
    summary = cpu.summary(BUMPS, "modes=12", "project={file='scan.stl', unit='m'}")
    assert summary["method"]["projection"] == "surface" and "left out of the fit" in summary["warnings"][1]
    assert summary["results"]["projection"]["max_distance_m"] == approx(0.57, abs=0.05)
    assert meshio.read(cpu.out / "projection.msh").points == approx(sample, abs=1e-4)


def test_a_covariance_moves_only_its_groups(cpu):
    case = """
problem = "shape-model"
nystroem_points = 20
mesh = [{ shape = "sphere", radius = 1, size = 0.5 }, { name = "b", shape = "sphere", radius = 1, center = [3, 0, 0], size = 0.5 }]
covariance = [{ type = "scaling", relative_deviation = 0.1, groups = "b" }]
"""
    cpu.run(case)
    points = meshio.read(cpu.out / "modes.vtu").points
    is_moved = points[:, :1] > 1.5
    assert modes_of(cpu).reshape(-1, 3) == approx(0.1 * (points - [3, 0, 0]) * is_moved, abs=1e-12)
    cpu.run(case, 'covariance.1={ type = "gaussian", deviation = 0.1, length = 2, groups = "b" }')
    assert (modes_of(cpu).reshape(-1, len(points), 3).any(axis=(0, 2)) == is_moved.ravel()).all()


def test_samples_that_fold_are_listed(cpu):
    summary = cpu.summary(MESH + 'samples = 40\ncovariance = [{ type = "scaling", relative_deviation = 1 }]')
    rows = rows_of(cpu.out / "samples.csv")
    inside_out = [n for n, row in enumerate(rows) if float(row["coefficient_0"]) < -1]
    assert summary["results"]["samples"]["folded"] == inside_out != []
    assert "fold" in summary["warnings"][0] and "turns over" in rows[inside_out[0]]["fold"]


def test_an_example_may_face_inward_and_a_turned_one_gets_a_warning(cpu):
    save(cpu.folder / "a.stl", POINTS)
    save(cpu.folder / "b.stl", 1.3 * POINTS, TRIANGLES[:, ::-1])
    case = (
        MESH
        + 'covariance = [{ type = "empirical", examples = [{ file = "a.stl", unit = "m" }, { file = "b.stl", unit = "m" }] }]'
    )
    summary = cpu.summary(case)
    assert (summary["results"]["variances_m2"], summary["warnings"]) == (approx([0.045 * (POINTS**2).sum()]), [])
    turned = cpu.summary(case, "covariance.0.examples.0.rotate={ axis = [1, 0, 0], degrees = 90 }")
    assert "a.stl has its vertices" in turned["warnings"][0]


def test_bad_models_are_refused_with_their_cause(cpu):
    save_examples(cpu.folder, 2, scale=1000)
    order = np.random.default_rng(1).permutation(len(POINTS))
    save(cpu.folder / "shuffled.obj", POINTS[order], np.argsort(order)[TRIANGLES][::-1])
    save(cpu.folder / "same.obj", POINTS)
    for entry, words in (
        ('type = "empirical", examples = { file = "scans/*.obj" }', "`unit`"),
        ('type = "empirical", examples = { file = "scans/*.ply" }', "no file fits"),
        ('type = "empirical", examples = { file = "shuffled.obj" }', "another order"),
        ('type = "empirical", examples = { file = "same.obj" }', "two examples"),
        ('type = "empirical", examples = [{ file = "same.obj" }, { file = "same.obj" }]', "all the same"),
        ('type = "scaling", deviation = 0.1', "relative_deviation"),
        ('type = "b-spline", deviation = 0.1, length = 1e-6', "knots"),
        ('type = "gaussian", length = 1', "deviation"),
    ):
        assert words in cpu.refusal(MESH + f"covariance = [{{ {entry} }}]")
    assert "nothing varies" in cpu.refusal(MESH)
    assert "no mesh" in cpu.refusal(BUMPS.replace(MESH, 'problem = "shape-model"\n'))
    assert "limit of 6000" in cpu.refusal(BUMPS, "mesh.size=0.03", "nystroem_points=7000")
    assert "mesh.size" in cpu.refusal(BUMPS, "mesh.size=1e-6")
