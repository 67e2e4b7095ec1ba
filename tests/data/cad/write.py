"""Writes the CAD files of the tests and of the example into the current folder. Needs `pip install cadquery-ocp`."""

import math

from OCP.BRep import BRep_Builder
from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut
from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakeCylinder, BRepPrimAPI_MakeSphere
from OCP.BRepTools import BRepTools
from OCP.gp import gp_Ax1, gp_Dir, gp_Pnt, gp_Trsf, gp_Vec
from OCP.IGESControl import IGESControl_Writer
from OCP.Interface import Interface_Static
from OCP.STEPCAFControl import STEPCAFControl_Writer
from OCP.TCollection import TCollection_ExtendedString
from OCP.TDataStd import TDataStd_Name
from OCP.TDocStd import TDocStd_Document
from OCP.TopAbs import TopAbs_FACE
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS_Compound, TopoDS_Shell
from OCP.TopTools import TopTools_FormatVersion
from OCP.XCAFDoc import XCAFDoc_DocumentTool


def sphere(radius):
    return BRepPrimAPI_MakeSphere(radius).Shape()


def box(low, high):
    return BRepPrimAPI_MakeBox(gp_Pnt(*low), gp_Pnt(*high)).Shape()


def cut(whole, hole):
    return TopExp_Explorer(BRepAlgoAPI_Cut(whole, hole).Shape(), whole.ShapeType()).Current()


def joined(container, shapes):
    builder = BRep_Builder()
    (builder.MakeShell if isinstance(container, TopoDS_Shell) else builder.MakeCompound)(container)
    for shape in shapes:
        builder.Add(container, shape)
    return container


def place(x=0, y=0, z=0, degrees_about_y=0):
    motion = gp_Trsf()
    motion.SetRotation(gp_Ax1(gp_Pnt(), gp_Dir(0, 1, 0)), math.radians(degrees_about_y))
    motion.SetTranslationPart(gp_Vec(x, y, z))
    return TopLoc_Location(motion)


class Step:
    def __init__(self):
        self.document = TDocStd_Document(TCollection_ExtendedString("XCAF"))
        self.shapes = XCAFDoc_DocumentTool.ShapeTool_s(self.document.Main())

    def named(self, label, name):
        TDataStd_Name.Set_s(label, TCollection_ExtendedString(name, True))
        return label

    def part(self, name, shape):
        return self.named(self.shapes.AddShape(shape, False), name)

    def bodies(self, name, solids):
        label = self.part(name, joined(TopoDS_Compound(), solids.values()))
        for own, solid in solids.items():
            self.named(self.shapes.AddSubShape(label, solid), own)
        return label

    def assembly(self, name, *members):
        label = self.named(self.shapes.NewShape(), name)
        for own, part, location in members:
            self.named(self.shapes.AddComponent(label, part, location), own)
        return label

    def write(self, path):
        self.shapes.UpdateAssemblies()
        writer = STEPCAFControl_Writer()
        Interface_Static.SetIVal_s("write.surfacecurve.mode", 0)
        Interface_Static.SetIVal_s("write.stepcaf.subshapes.name", 1)
        writer.Transfer(self.document)
        writer.Write(path)


def pins(path, count):
    """Pins of 1 mm by 8 mm that stand on a plate."""
    step, side = Step(), math.ceil(math.sqrt(count))
    pin = step.part("pin", BRepPrimAPI_MakeCylinder(0.5, 8).Shape())
    plate = step.part("plate", box((-2, -2, -1), (3 * side - 1, 3 * side - 1, 0)))
    members = [(f"pin{n + 1}", pin, place(3 * (n % side), 3 * (n // side))) for n in range(count)]
    step.assembly("pins", ("base", plate, place()), *members)
    step.write(path)


step = Step()
rod = step.part("rod", BRepPrimAPI_MakeCylinder(2, 10).Shape())
ball = step.part('Kugel "ä" 100%s; Exit;', sphere(3))
arm = step.assembly("arm", ("upright", rod, place()), ("lying", rod, place(10, degrees_about_y=90)))
step.assembly("machine", ("left", arm, place(y=-20)), ("right", arm, place(y=20)), ("", ball, place(z=30)))
step.write("assembly.step")

step = Step()
half = cut(cut(sphere(20), sphere(10)), box((-30, -30, 0), (30, 30, 30)))
step.bodies("capacitor", {"core": sphere(10), "filling": half, "shield": cut(sphere(22), sphere(20))})
step.write("bodies.step")

step, faces, explorer = Step(), [], TopExp_Explorer(box((0, 0, 0), (10, 10, 10)), TopAbs_FACE)
for _ in range(5):
    faces.append(explorer.Current())
    explorer.Next()
step.part("tray", joined(TopoDS_Shell(), faces))
step.write("tray.step")

# A connector's two pins in their insulator, within a sleeve.
step = Step()
pin = step.part("pin", BRepPrimAPI_MakeCylinder(0.5, 12).Shape())
insulator = BRepPrimAPI_MakeCylinder(3, 8).Shape()
for x in (-1.25, 1.25):
    insulator = cut(insulator, BRepPrimAPI_MakeCylinder(0.5, 12).Shape().Moved(place(x, 0, -2)))
sleeve = cut(BRepPrimAPI_MakeCylinder(3.5, 8).Shape(), BRepPrimAPI_MakeCylinder(3, 8).Shape())
step.assembly(
    "connector",
    ("plus", pin, place(-1.25, 0, -2)),
    ("minus", pin, place(1.25, 0, -2)),
    ("insulator", step.part("insulator", insulator), place()),
    ("sleeve", step.part("sleeve", sleeve), place()),
)
step.write("connector.step")

can = BRepPrimAPI_MakeCylinder(10, 20).Shape()
BRepTools.Write_s(can, "can.brep", False, False, TopTools_FormatVersion.TopTools_FormatVersion_VERSION_1)
writer = IGESControl_Writer("IN", 0)
writer.AddShape(can)
writer.Write("can_inches.igs")
pins("pins.step", 99)
