"""A scan means what its header says."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from pytest import approx
from test_images import GREY, SAMPLE, SOLID, solid_of

UNSIZED = SAMPLE.replace(", voxel = 1e-6", "")
OTHER = 255 - GREY


@pytest.mark.parametrize(
    ("slices", "options"),
    [
        (11, {"truncate": True}),
        (11, {"volumetric": True, "tile": (16, 16)}),
        (11, {"volumetric": True, "tile": (4, 16, 16), "compression": "zlib"}),
        (11, {"volumetric": True}),
        (11, {"volumetric": True, "compression": "zlib", "rowsperstrip": 5}),
        (11, {"imagej": True}),
        (11, {"imagej": True, "metadata": {"axes": "TYX"}}),
        (11, {"ome": True}),
        (11, {"ome": True, "metadata": {"axes": "ZYX"}}),
        (3, {"photometric": "rgb", "planarconfig": "separate"}),
        (4, {"photometric": "rgb", "planarconfig": "separate", "compression": "zlib"}),
        (3, {"imagej": True}),
    ],
)
def test_stacks_as_tifffile_writes_them(cpu, slices, options):
    tifffile.imwrite(cpu.folder / "scan.tif", GREY[:slices], **options)
    assert np.array_equal(solid_of(cpu, "scan.tif"), SOLID[:slices])


@pytest.mark.parametrize("kind", ["ome", "imagej", "shaped"])
@pytest.mark.parametrize("axes", ["ZCYX", "CZYX", "TZYX"])
def test_one_of_several_channels_or_times_must_be_picked(cpu, kind, axes):
    if (kind, axes) == ("imagej", "CZYX"):
        axes = "ZCYX"  # ImageJ has one order
    data = np.stack([OTHER, GREY], axis=1 - axes.index("Z"))
    options = {} if kind == "shaped" else {kind: True}
    tifffile.imwrite(cpu.folder / "scan.tif", data, metadata={"axes": axes}, photometric="minisblack", **options)
    assert "image.channel, from 0 to 1" in cpu.refusal(SAMPLE, "image.file=scan.tif")
    assert "from 0 to 1" in cpu.refusal(SAMPLE, "image.file=scan.tif", "image.channel=2")
    assert np.array_equal(solid_of(cpu, "scan.tif", "image.channel=1"), SOLID)


def test_a_channel_at_a_time_and_a_colour(cpu):
    data = np.stack([np.stack([OTHER, OTHER], 1), np.stack([GREY, OTHER], 1)])
    tifffile.imwrite(cpu.folder / "scan.tif", data, ome=True, metadata={"axes": "TZCYX"})
    assert "image.frame" in cpu.refusal(SAMPLE, "image.file=scan.tif", "image.channel=0")
    assert np.array_equal(solid_of(cpu, "scan.tif", "image.channel=0", "image.frame=1"), SOLID)
    for axis, layout in ((-1, "contig"), (1, "separate")):
        tifffile.imwrite(
            cpu.folder / "rgb.tif", np.stack([OTHER, OTHER, GREY], axis), photometric="rgb", planarconfig=layout
        )
        assert "in colour" in cpu.refusal(SAMPLE, "image.file=rgb.tif")
        assert np.array_equal(solid_of(cpu, "rgb.tif", "image.channel=2"), SOLID)


def test_two_samples_of_a_pixel_are_channels(cpu):
    data = np.stack([OTHER, GREY], -1)
    tifffile.imwrite(cpu.folder / "scan.tif", data, photometric="minisblack", planarconfig="contig")
    assert "2 channels" in cpu.refusal(SAMPLE, "image.file=scan.tif")
    assert np.array_equal(solid_of(cpu, "scan.tif", "image.channel=1"), SOLID)
    tifffile.imwrite(cpu.folder / "scan.tif", data, metadata={"axes": "ZYXC"})
    assert "its axes are ZYXC" in cpu.refusal(SAMPLE, "image.file=scan.tif", "image.channel=1")


def test_samples_of_twelve_bits(cpu):
    bits = (np.where(SOLID[0], 0xA53, 0x801)[..., None] >> np.arange(11, -1, -1) & 1).reshape(len(SOLID[0]), -1)
    tifffile.imwrite(cpu.folder / "scan.tif", np.packbits(bits, axis=1), metadata=None)
    with tifffile.TiffFile(cpu.folder / "scan.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(SOLID.shape[2])
        file.pages[0].tags["BitsPerSample"].overwrite(12)
    assert np.array_equal(solid_of(cpu, "scan.tif", f"image.pore={0x801}"), SOLID[:1])


def test_the_number_that_varies_orders_the_slices(cpu):
    (cpu.folder / "slices").mkdir()
    for z, picture in enumerate(GREY):
        tifffile.imwrite(cpu.folder / f"slices/core2_{z}_8bit.tif", picture)
    assert np.array_equal(solid_of(cpu, "slices"), SOLID)
    tifffile.imwrite(cpu.folder / "slices/core2_11_16bit.tif", GREY[0])
    assert "not of one numbered series" in cpu.refusal(SAMPLE, "image.file=slices")


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "resolution": (0.4, 0.4), "metadata": {"axes": "ZYX", "unit": "micron", "spacing": 2.5}},
        {
            "ome": True,
            "metadata": {"axes": "ZYX", "PhysicalSizeX": 2.5, "PhysicalSizeZ": 2500, "PhysicalSizeZUnit": "nm"},
        },
        {"resolution": (0.4, 0.4), "resolutionunit": "MICROMETER"},
        {"resolution": (4000, 4000), "resolutionunit": "CENTIMETER"},
    ],
)
def test_the_voxel_size_comes_from_the_header(cpu, options):
    tifffile.imwrite(cpu.folder / "scan.tif", GREY, **options)
    assert cpu.summary(UNSIZED, "image.file=scan.tif")["method"]["spacing_m"] == approx(2.5e-6)
    cpu("run", "out/resolved.toml", "--device=cpu")
    assert "gives a voxel of 2.5 µm, not 1 µm" in cpu.refusal(SAMPLE, "image.file=scan.tif")
    assert cpu.summary(SAMPLE, "image.file=scan.tif", "image.ignore_header=true")["method"]["spacing_m"] == 1e-6


def test_a_resolution_for_printing_is_no_voxel_size(cpu):
    Image.fromarray(GREY[0]).save(cpu.folder / "scan.png", dpi=(96, 96))
    tifffile.imwrite(cpu.folder / "scan.tif", GREY, resolution=(72, 72), resolutionunit="INCH")
    for name in ("scan.png", "scan.tif"):
        assert cpu.summary(SAMPLE, f"image.file={name}")["method"]["spacing_m"] == 1e-6
        assert "image.voxel: this key is missing" in cpu.refusal(UNSIZED, f"image.file={name}")


@pytest.mark.parametrize("unit", [{"unit": "um"}, {}])
def test_long_voxels_are_split_into_cubes(cpu, unit):
    tifffile.imwrite(cpu.folder / "scan.tif", GREY, imagej=True, metadata={"axes": "ZYX", "spacing": 3, **unit})
    assert np.array_equal(solid_of(cpu, "scan.tif"), SOLID.repeat(3, axis=0))
    tifffile.imwrite(cpu.folder / "scan.tif", GREY, imagej=True, metadata={"axes": "ZYX", "spacing": 1.3, **unit})
    assert "voxels of 1 µm x 1 µm x 1.3 µm" in cpu.refusal(SAMPLE, "image.file=scan.tif")


def test_a_lossy_image_needs_a_range(cpu):
    blocks = GREY[0, :4, :4].repeat(8, 0).repeat(8, 1)
    Image.fromarray(blocks).save(cpu.folder / "scan.tif", compression="jpeg")
    assert "lossy" in cpu.refusal(SAMPLE, "image.file=scan.tif")
    assert np.array_equal(solid_of(cpu, "scan.tif", "image.pore={to=127}")[0], blocks > 0)


def test_check_and_the_report_say_what_the_pores_look_like(cpu):
    tifffile.imwrite(cpu.folder / "scan.tif", GREY, photometric="miniswhite")
    picture = Image.fromarray(SOLID[0].astype("u1")).convert("P")
    picture.putpalette([255, 0, 0, 0, 0, 0])
    picture.save(cpu.folder / "scan.png")
    for name, words in (("scan.tif", "0, shown as white, is pore"), ("scan.png", "1, shown as black, is solid")):
        cpu.run(SAMPLE, f"image.file={name}")
        assert words in cpu("check", "case.toml", "--device=cpu", f"--set=image.file={name}").stderr
        assert words in (cpu.out / "report.html").read_text()
        assert words in json.loads((cpu.out / "summary.json").read_text())["warnings"][0]


@pytest.mark.parametrize("kind", ["uint8", "uint16"])
def test_voxels_that_are_text(cpu, kind):
    np.savetxt(cpu.folder / "scan.dat", SOLID.reshape(-1, 21), fmt="%d")
    assert "is text" in cpu.refusal(
        SAMPLE, "image.file=scan.dat", "image.dimensions=[21, 19, 11]", f"image.type={kind}"
    )
