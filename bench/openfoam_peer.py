"""The time to the drag of a ball at Re = 100 within 2 %, beside OpenFOAM on the same cores: python bench/openfoam_peer.py

It needs micromamba, and installs OpenFOAM from conda-forge into build/openfoam. Both codes solve the steady flow in three
dimensions, in the same box, and halve the same coarse cells towards the ball until the drag is right. A time is that of
the last mesh alone, from the geometry to the drag.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from peers import BUILD

KNOWN = 1.087
PREFIX = BUILD / "openfoam"
CORES = len(os.sched_getaffinity(0))
CASE = """
problem = "flow"
accuracy = "none"
domain = {{ min = [-8, -8, -8], max = [16, 8, 8], spacing = 1 }}
fluid = {{ density = 1, kinematic_viscosity = 0.01 }}
initial.velocity = [1, 0, 0]
boundary = [{{ type = "slip" }}, {{ groups = ["xmin"], type = "velocity", speed = 1 }}, {{ groups = ["xmax"], type = "outflow" }}]
obstacle = [{{ name = "ball", shape = "sphere", radius = 0.5, spacing = {spacing} }}]
time = {{ end = "steady", tolerance = 2e-3 }}
output.fields = []
"""
FILES = {
    "system/blockMeshDict": """
        vertices ((-8 -8 -8) (16 -8 -8) (16 8 -8) (-8 8 -8) (-8 -8 8) (16 -8 8) (16 8 8) (-8 8 8));
        blocks (hex (0 1 2 3 4 5 6 7) (24 16 16) simpleGrading (1 1 1));
        boundary (in { type patch; faces ((0 4 7 3)); } out { type patch; faces ((1 2 6 5)); }
                  sides { type patch; faces ((0 1 5 4) (3 7 6 2) (0 3 2 1) (4 5 6 7)); });""",
    "system/snappyHexMeshDict": """
        castellatedMesh true; snap true; addLayers false; mergeTolerance 1e-6;
        geometry { ball { type sphere; origin (0 0 0); radius 0.5; }
                   wake { type box; min (0 -0.6 -0.6); max (2 0.6 0.6); } }
        castellatedMeshControls { maxLocalCells 9000000; maxGlobalCells 9000000; minRefinementCells 0; features ();
            nCellsBetweenLevels 4; resolveFeatureAngle 30; refinementSurfaces { ball { level (LEVEL LEVEL); } }
            refinementRegions { wake { mode inside; levels ((1 WAKE)); } }
            locationInMesh (-7.3 0.3 0.3); allowFreeStandingZoneFaces true; }
        snapControls { nSmoothPatch 3; tolerance 2; nSolveIter 30; nRelaxIter 5; }
        addLayersControls { layers {} }
        meshQualityControls { #includeEtc "caseDicts/meshQualityDict"
            nSmoothScale 4; errorReduction 0.75; }""",
    "system/controlDict": """
        application simpleFoam; startFrom startTime; startTime 0; stopAt endTime; endTime 1000; deltaT 1;
        writeControl timeStep; writeInterval 1000; writeFormat binary;
        functions { drag { type forceCoeffs; libs (forces); patches (ball); rho rhoInf; rhoInf 1; magUInf 1; lRef 1;
            Aref 0.785398; dragDir (1 0 0); liftDir (0 1 0); CofR (0 0 0); } }""",
    "system/fvSchemes": """
        ddtSchemes { default steadyState; } gradSchemes { default Gauss linear; }
        divSchemes { default Gauss linear; div(phi,U) bounded Gauss linearUpwind grad(U); }
        laplacianSchemes { default Gauss linear corrected; } interpolationSchemes { default linear; }
        snGradSchemes { default corrected; }""",
    "system/fvSolution": """
        solvers { p { solver GAMG; smoother GaussSeidel; tolerance 1e-7; relTol 0.1; }
                  U { solver smoothSolver; smoother symGaussSeidel; tolerance 1e-8; relTol 0.1; } }
        SIMPLE { consistent yes; residualControl { p 1e-3; U 1e-3; } }
        relaxationFactors { equations { U 0.9; } }""",
    "system/decomposeParDict": f"numberOfSubdomains {CORES}; method scotch;",
    "constant/transportProperties": "transportModel Newtonian; nu 0.01;",
    "constant/turbulenceProperties": "simulationType laminar;",
    "0/U": """
        dimensions [0 1 -1 0 0 0 0]; internalField uniform (1 0 0);
        boundaryField { in { type fixedValue; value uniform (1 0 0); } out { type zeroGradient; } sides { type slip; }
                        ball { type noSlip; } }""",
    "0/p": """
        dimensions [0 2 -2 0 0 0 0]; internalField uniform 0;
        boundaryField { out { type fixedValue; value uniform 0; } "(in|sides|ball)" { type zeroGradient; } }""",
}
CLASSES = {"0/U": "volVectorField", "0/p": "volScalarField"}


def openfoam(folder: Path, level: int) -> float:
    for name, text in FILES.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        head = f"FoamFile {{ version 2.0; format ascii; class {CLASSES.get(name, 'dictionary')}; object {path.name}; }}"
        path.write_text(head + text.replace("LEVEL", str(level)).replace("WAKE", str(level - 1)) + "\n")
    steps = f"blockMesh && snappyHexMesh -overwrite && decomposePar && mpirun -n {CORES} simpleFoam -parallel"
    subprocess.run(
        ["micromamba", "run", "-p", PREFIX, "sh", "-c", steps], cwd=folder, check=True, stdout=subprocess.DEVNULL
    )
    return float((folder / "postProcessing/drag/0/coefficient.dat").read_text().splitlines()[-1].split()[1])


def fieldline(folder: Path, level: int) -> float:
    (folder / "ball.toml").write_text(CASE.format(spacing=0.5**level))
    command = [str(BUILD / "fieldline"), "run", "ball.toml", "--out", "out", "--device", "cpu"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return float(
        json.loads((folder / "out/summary.json").read_text())["results"]["obstacles"]["ball"]["drag_coefficient"]
    )


def refine(solve: Callable[[Path, int], float]) -> None:
    for level in range(3, 7):
        with tempfile.TemporaryDirectory() as folder:
            start = time.monotonic()
            error = solve(Path(folder), level) / KNOWN - 1
            print(f"| {solve.__name__} | {2**level} | {error:+.1%} | {time.monotonic() - start:.0f} s |", flush=True)
        if abs(error) < 0.02:
            return


def main() -> None:
    if not PREFIX.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", PREFIX, "-c", "conda-forge", "openfoam=2412"], check=True)
    # The package seeks its MPI library under another name than it has.
    if not (PREFIX / "lib/sys-mpich").exists():
        (PREFIX / "lib/sys-mpich").symlink_to(next((PREFIX / "lib").glob("mpich-*")))
    refine(openfoam)
    refine(fieldline)


if __name__ == "__main__":
    main()
