// Air around a ball of 0.2 m across, within a shell for the layer. `gmsh -3 radar.geo` makes radar.msh.
SetFactory("OpenCASCADE");
Sphere(1) = {0, 0, 0, 0.1};
Sphere(2) = {0, 0, 0, 0.2};
Sphere(3) = {0, 0, 0, 0.45};
BooleanFragments{ Volume{1, 2, 3}; Delete; }{}
Physical Volume("air") = {2};
Physical Volume("layer") = {3};
Field[1] = MathEval;
Field[1].F = "0.05 + 0.28 * Sqrt(x * x + y * y + z * z)";
Background Field = 1;
Mesh.MeshSizeFromPoints = 0;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.MeshSizeMax = 1;
Mesh.ElementOrder = 2;
