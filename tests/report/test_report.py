"""report.html and report.png."""

import base64
import html.parser
import io
import json
import re
import shutil
import subprocess
import xml.etree.ElementTree

import numpy as np
import pytest
from PIL import Image
from pytest import approx

NAME = "</td><script>document.title='x'</script>\" &amp; ä_m"
SOUND = f"""
problem = "acoustics"
frequency = [20, 40, 80]
expect = [{{ result = "sweep.0.radiated_power_w", near = 1e9, rel = 0.1 }}]
mesh = {{ shape = "sphere", radius = 1, size = 0.5 }}
solver = {{ method = "gmres" }}
boundary = [{{ type = "velocity", normal_velocity = 0.01 }}]
probe = [{{ name = {json.dumps(NAME)}, plane = {{ origin = [-2, 0, -2], u = [4, 0, 0], v = [0, 0, 4], count = 9 }} }},
         {{ name = {json.dumps(NAME + "2")}, points = [[0, 0, 2]] }}]
far_field = [{{ name = "round", circle = {{ axis = [0, 0, 1], count = 12 }} }}]
"""
SHEAR = """
problem = "flow"
domain = { min = [0, 0], max = [2e-3, 1e-3], spacing = 5e-5, periodic = ["x"] }
fluid = { density = 1000, kinematic_viscosity = 1e-6 }
boundary = [{ name = "lid", groups = ["ymax"], type = "wall", velocity = [1e-3, 0] }]
probe = [{ name = "across", line = { from = [1e-3, 1e-4], to = [1e-3, 9e-4], count = 9 } }]
time = { end = "steady" }
output = { fields = [] }
"""
SHELLS = """
problem = "electrostatics"
mesh = [{ name = "core", shape = "sphere", radius = 0.5, size = 0.2 }, { name = "shield", shape = "sphere", radius = 0.8, size = 0.3 }]
conductor = [{ name = "core", groups = ["core"], potential = 1 }, { name = "shield", groups = ["shield"], potential = 0 }]
"""
SVG = "{http://www.w3.org/2000/svg}"


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts, self.images = [], [], {}
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        if tag == "img":
            self.images[attributes["alt"]] = base64.b64decode(attributes["src"].split(",")[1])

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []

    def pixels(self, title):
        return np.asarray(Image.open(io.BytesIO(self.images[title])), int)

    def plot(self, title):
        return xml.etree.ElementTree.fromstring(self.images[title])


def report_of(fieldline, case, *overrides, status=0):
    fieldline.run(case, *overrides, status=status)
    return Page((fieldline.out / "report.html").read_text())


@pytest.mark.skipif(not shutil.which("chromium"), reason="the browser is skipped: chromium is not installed")
def test_a_browser_shows_every_image_and_runs_no_text(cpu):
    cpu.run(SOUND, status=4)
    check = """<script>onload = () => { document.body.dataset.found = JSON.stringify({
        title: document.title, scripts: document.scripts.length, widths: [...document.images].map(i => i.naturalWidth),
        fetched: performance.getEntriesByType("resource").length, text: document.body.innerText,
        overflows: document.documentElement.scrollWidth > innerWidth }) }</script>"""
    copy = cpu.folder / "alone.html"
    copy.write_text((cpu.out / "report.html").read_text().replace("</body>", check + "</body>"))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--window-size=800,600"]
    done = subprocess.run(
        ["chromium", *flags, f"--user-data-dir={cpu.folder / 'profile'}", "--dump-dom", copy.as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    found = json.loads(dict(Page(done.stdout).tags)["body"]["data-found"])
    assert (found["title"], found["scripts"], found["fetched"], found["overflows"]) == ("case", 1, 0, False)
    assert len(found["widths"]) == 10 and min(found["widths"]) > 500
    assert NAME in found["text"]
    order = [
        found["text"].index(f"\n{title}\n") for title in ("Answer", "Warnings", "Pictures", "Plots", "Set-up", "Speed")
    ]
    assert order == sorted(order)


def test_the_page_stands_alone_and_keeps_text_as_text(cpu):
    page = report_of(cpu, SOUND, "accuracy=none", status=4)
    assert "script" not in dict(page.tags)
    assert all(tag.get("src", tag.get("href", "data:")).startswith("data:") for _, tag in page.tags)
    assert list(page.images) == [
        f"Sound pressure level on the plane “{NAME}” at 80 Hz",
        "Sound pressure level on the surface at 80 Hz",
        f"Sound pressure level: {NAME}2",
        "Level at 1 m: round",
        "Radiated power",
        "Relative residual",
        "Set-up: surface",
    ]
    assert next(page.plot(f"Sound pressure level: {NAME}2").iter(SVG + "text")).text.endswith(NAME + "2")
    assert next(iter(page.images.values())) == (cpu.out / "report.png").read_bytes()
    text = "\n".join(page.texts)
    assert "Missed: " in text and "inside the body" in text and "normal_velocity = 0.01," in text
    power = json.loads((cpu.out / "summary.json").read_text())["results"]["sweep"][1]["radiated_power_w"]
    assert f"40 Hz\n{1000 * power:.5g} mW" in text


def colored_runs(is_colored):
    edges = np.flatnonzero(np.diff(is_colored.astype(int))) + 1
    return [slice(*ends) for ends in edges.reshape(-1, 2) if ends[1] - ends[0] > 15]


def test_the_picture_and_the_plots_of_a_shear_flow_show_its_straight_profile(every_device):
    page = report_of(every_device, SHEAR.replace('"steady"', "1.5"))
    pixels = page.pixels("Speed at 1.5 s")
    is_colored = np.ptp(pixels, axis=2) > 40
    field, bar = colored_runs(is_colored[len(pixels) // 2])
    (rows,), (bar_rows,) = (colored_runs(is_colored[:, (part.start + part.stop) // 2]) for part in (field, bar))
    assert (field.stop - field.start) / (rows.stop - rows.start) == approx(2, abs=0.01)
    colors = pixels[bar_rows, bar.start + 5]
    lightness = (colors / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    assert np.all(np.diff(lightness[::8]) < 0)
    # From the top down, on a bar that ends at the fastest cell.
    shares = np.array([abs(colors - pixel).sum(axis=1).argmin() for pixel in pixels[rows, field.start + 50]]) / len(
        colors
    )
    heights = np.linspace(1, 0, len(shares))
    assert (0.975 * (1 - shares))[20:-20] == approx(heights[20:-20], abs=0.01)

    plot = page.plot("Speed: across")
    labels = {
        text.text: [float(n) for n in re.findall(r"[\d.]+", text.get("transform"))]
        for text in plot.iter(SVG + "text")
        if text.get("text-anchor") == "end"
    }
    dots = np.array([float(dot.get("cy")) for dot in plot.iter(SVG + "circle")])
    assert 200 + 600 * (dots + 4.5 - labels["0.2"][1]) / (labels["0.8"][1] - labels["0.2"][1]) == approx(
        np.arange(100, 1000, 100), abs=2
    )
    assert {"y (µm)", "Speed (mm/s)"} <= {text.text for text in plot.iter(SVG + "text")}


def test_a_shield_is_cut_open_and_both_signs_have_their_colors(cpu):
    page = report_of(cpu, SHELLS)
    pixels = page.pixels("Charge density on the surface")[:, :-150]
    redness = pixels[..., 0] - pixels[..., 2]
    assert (redness > 60).sum() / (redness < -15).sum() == approx(
        0.77, rel=0.15
    )  # the core, and what is seen of the far half
    first = page.texts.index("Capacitance (pF)")
    assert page.texts[first : first + 4] == ["Capacitance (pF)", "core", "shield", "core"]
    value, error = map(float, page.texts[first + 4].split(" ± "))
    assert abs(value - 148.353) <= error < 0.15


@pytest.mark.parametrize(
    ("case", "overrides", "title"),
    [
        (SHELLS, ["conductor.0.potential=0"], "Charge density on the surface"),
        (
            SHELLS,
            ["mesh={shape='box', min=[0,0,0], max=[1,1e-3,0], size=0.01}", "conductor={name='a', potential=1e-200}"],
            "Charge density on the surface",
        ),
        (
            SOUND,
            ["expect=[]", "boundary.0.normal_velocity=0", "frequency=1"],
            "Sound pressure level on the surface at 1 Hz",
        ),
        (
            SHEAR,
            [
                "time={steps=1}",
                "domain={min=[0,0,0], max=[2e-4,1e-3,1e-3], spacing=1e-4}",
                "probe=[]",
                "boundary.0.velocity=[0,0,1e-3]",
            ],
            "Speed at .* in the plane x = 150 µm",
        ),
    ],
)
def test_fields_that_are_blank_or_slender_still_get_a_picture(cpu, case, overrides, title):
    page = report_of(cpu, case, *overrides)
    assert any(re.fullmatch(title, found) for found in page.images)
    assert not re.search(r"\b(nan|inf)\b", "\n".join(page.texts))


def test_small_differences_show_beside_large_numbers(cpu):
    openings = "boundary=[{name='in', groups='xmin', type='pressure', pressure=101325.02}, {name='out', groups='xmax', type='pressure', pressure=101325}]"
    page = report_of(
        cpu, SHEAR, openings, "domain.periodic=[]", "probe.0.line={from=[2e-4, 5e-4], to=[18e-4, 5e-4], count=5}"
    )
    inlet, outlet = (float(text.split()[0]) for text in [text for text in page.texts if text.endswith(" kPa")][:2])
    assert 1000 * (inlet - outlet) == approx(0.02, rel=0.05)
    assert "101.32501" in {text.text for text in page.plot("Pressure: across").iter(SVG + "text")}

    page = report_of(cpu, SOUND, "expect=[]", "frequency=[50.001, 50.002]")
    assert "50.002 Hz" in page.texts
    assert {"50.001 Hz", "50.002 Hz"} <= {text.text for text in page.plot("Relative residual").iter(SVG + "text")}


def test_the_streamlines_of_a_steady_shear_flow_are_straight(cpu):
    page = report_of(cpu, SHEAR)
    assert "Relative change: velocity" in page.images
    pixels = page.pixels("Speed").astype(int)
    field, *_ = colored_runs(np.any(np.ptp(pixels[200:-200], axis=2) > 40, axis=0))
    left, right = (pixels[200:-200, column].sum(axis=1) for column in (field.start + 50, field.stop - 50))
    assert np.count_nonzero(np.diff(left) > 60) > 5
    assert left == approx(right, abs=3)


def test_sections_pass_through_the_obstacle(cpu):
    case = """
    problem = "flow"
    domain = { min = [0, 2000, 0], max = [2, 2001, 1], spacing = 0.05 }
    fluid = { density = 1, kinematic_viscosity = 0.1 }
    obstacle = { name = "ball", shape = "sphere", center = [1, 2000.225, 0.775], radius = 0.15 }
    time = { steps = 1 }
    """
    *sections, surface, _ = report_of(cpu, case).images
    assert {title.split("plane ")[1] for title in sections} == {"z = 775 mm", "y = 2.00022 km"}
    assert surface.startswith("Pressure on the obstacles")


def test_a_large_section_is_thinned_and_takes_little_memory(cpu):
    summary = cpu.summary(SHEAR, "time={steps=1}", "domain.spacing=5e-7")
    assert summary["peak_host_memory_bytes"] < 2.5e8 + 40 * summary["size"]["elements"]
    assert any(title.endswith("one cell in 9") for title in Page((cpu.out / "report.html").read_text()).images)


def test_averages_of_several_excitations_keep_their_units(cpu):
    case = """
    problem = "maxwell"
    order = 1
    mesh = { shape = "box", min = [0, 0, 0], max = [1, 1, 1] }
    source = [{ excitation = "a", type = "dipole", position = [0.3, 0.4, 0.5], axis = [0, 0, 1], signal = "sin(1e8 * t)" },
              { excitation = "b", type = "dipole", position = [0.6, 0.4, 0.5], axis = [0, 0, 1], signal = "sin(1e8 * t)" }]
    probe = { name = "mic_a_m", points = [[0.5, 0.5, 0.5]] }
    time = { steps = 20, average_from = 0 }
    """
    texts = report_of(cpu, case).texts
    first = texts.index("Excitation “b”, probe “mic_a_m”")
    assert texts[first + 1] == "Electric field" and all(text.endswith("V/m") for text in texts[first + 2 : first + 6])


def test_a_name_that_is_no_utf8_does_not_cost_the_report(cpu):
    cpu.run(SHEAR, b"probe.0.name=D\xe9ckel", errors="replace")
    page = Page((cpu.out / "report.html").read_text())
    assert page.plot("Speed: D\ufffdckel").find(SVG + "text").text == "Speed: D\ufffdckel"


def test_sections_pass_through_the_lesser_phase(cpu):
    case = """
    problem = "two-phase"
    surface_tension = 0.01
    domain = { min = [0, 0, 0], max = [40e-6, 32e-6, 32e-6], spacing = 1e-6 }
    phase = [{ name = "bath", density = 1000, dynamic_viscosity = 1e-3 },
             { name = "drop", density = 1000, dynamic_viscosity = 1e-3, region = { shape = "sphere", center = [20e-6, 9.5e-6, 22.5e-6], radius = 6e-6 } }]
    time = { steps = 2 }
    """
    planes = {title.split("plane ")[1] for title in report_of(cpu, case).images if "plane" in title}
    assert planes == {"y = 9.5 µm", "z = 22.5 µm"}
