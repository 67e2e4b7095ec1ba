"""Every way to save a scan gives the same pores."""

import numpy as np
import pytest
import tifffile
from PIL import Image

SAMPLE = """
problem = "flow"
image = { file = "scan.npy", pore = 0, voxel = 1e-6 }
fluid = { density = 1, kinematic_viscosity = 1 }
time = { steps = 1, step = 1e-13 }
"""
SOLID = np.random.default_rng(1).random((11, 19, 21)) < 0.4
GREY = SOLID * np.uint8(255)


def solid_of(cpu, name, *overrides):
    cpu.run(SAMPLE, f"image.file={name}", *overrides)
    return cpu.grid("flow.vti")[0]["fluid"][..., 0] == 0


@pytest.mark.parametrize("dtype", ["?", "u1", ">u2", "<i4", "i8", "f4", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy(cpu, dtype, order):
    np.save(cpu.folder / "scan.npy", np.asarray(SOLID, dtype, order))
    assert (solid_of(cpu, "scan.npy", "image.pore=1") == ~SOLID).all()
    assert (solid_of(cpu, "scan.npy", "image.crop={from=[1, 2, 3], to=[20, 9, 7]}") == SOLID[3:7, 2:9, 1:20]).all()


def test_raw(cpu):
    (SOLID + 300).astype(">u2").tofile(cpu.folder / "scan.raw")
    given = ("image.file=scan.raw", "image.dimensions=[21, 19, 11]", "image.pore=300")
    assert "or give a type of 16 bits" in cpu.refusal(SAMPLE, *given)
    assert "give the dimensions of its 8778 bytes" in cpu.refusal(SAMPLE, given[0])
    assert (solid_of(cpu, "scan.raw", *given, "image.type=uint16", "image.byte_order=big") == SOLID).all()


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (GREY, {"photometric": "miniswhite", "byteorder": ">"}),
        (SOLID, {"photometric": "minisblack"}),
        (GREY.astype("u2") * 200, {"compression": "zlib", "rowsperstrip": 4}),
        (GREY.astype("f4"), {"tile": (16, 16), "bigtiff": True}),
        (GREY.astype("u2"), {"imagej": True, "truncate": True, "byteorder": ">", "metadata": {"axes": "ZYX"}}),
        (np.stack([GREY] * 3, axis=-1), {"photometric": "rgb"}),
    ],
)
def test_tiff_stack(cpu, data, options):
    tifffile.imwrite(cpu.folder / "scan.TIF", data, **options)
    assert (solid_of(cpu, "scan.TIF") == SOLID).all()
    whole = (cpu.folder / "scan.TIF").read_bytes()
    (cpu.folder / "cut.tif").write_bytes(whole[: len(whole) // 2])
    assert "cut short" in cpu.refusal(SAMPLE, "image.file=cut.tif")


@pytest.mark.parametrize(
    ("extension", "mode"), [("png", "1"), ("png", "L"), ("png", "RGBA"), ("png", "I;16"), ("tif", "L")]
)
def test_folder_of_slices_in_the_order_of_their_numbers(cpu, extension, mode):
    folder = cpu.folder / "slices"
    folder.mkdir()
    for z, picture in enumerate(GREY):
        Image.fromarray(picture).convert(mode).save(folder / f"core 7_{z + 1}.{extension}")
    for stray in ("Thumbs.db", "._core 7_1.png", "log.txt"):
        (folder / stray).write_text("other")
    assert (solid_of(cpu, "slices") == SOLID).all()
    if mode == "1":
        assert (
            len(cpu.results(SAMPLE, "image.file=slices", "parameters.edge=[1e-6, 2e-6]", "image.voxel=edge")["runs"])
            == 2
        )
    (folder / f"core 7_5.{extension}").rename(folder / f"preview.{extension}")
    assert "not of one numbered series" in cpu.refusal(SAMPLE, "image.file=slices")
    (folder / f"preview.{extension}").unlink()
    assert "a slice is missing" in cpu.refusal(SAMPLE, "image.file=slices")


def test_pores_by_list_or_range(cpu):
    phases = np.random.default_rng(2).integers(0, 20, SOLID.shape)
    np.save(cpu.folder / "scan.npy", (phases / 10).astype("f4"))
    assert (solid_of(cpu, "scan.npy", "image.pore=[0.1, 0.7]") == ~np.isin(phases, [1, 7])).all()
    assert (solid_of(cpu, "scan.npy", "image.pore={from=0.7, to=1.1}") == ((phases < 7) | (phases > 11))).all()
    assert "not segmented" in cpu.refusal(SAMPLE)
    assert (solid_of(cpu, "scan.npy", "image.pore={from=0, to=0}") == (phases != 0)).all()


@pytest.mark.parametrize(
    ("data", "override", "words"),
    [
        (GREY, "image.pore=1", "holds the values 0, 255"),
        (GREY, "image.crop={to=[22, 19, 11]}", "leaves the image"),
        (GREY, "image.dimensions=[11, 19, 21]", "has 21 x 19 x 11 voxels"),
        (GREY[0, 0], "image.pore=0", "two or three axes"),
        (GREY.astype(complex), "image.pore=0", "the array has the type"),
        (np.where(SOLID, np.nan, 0), "image.pore=0", "NaN"),
        (GREY, "image.file=absent.npy", "cannot read the file"),
    ],
)
def test_refusals_name_the_cause(cpu, data, override, words):
    np.save(cpu.folder / "scan.npy", data)
    assert words in cpu.refusal(SAMPLE, override)
