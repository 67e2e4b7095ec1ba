// A ball of air, 100 mm across. `gmsh -3 resonator.geo` makes resonator.msh.
SetFactory("OpenCASCADE");
Sphere(1) = {0, 0, 0, 50};
Physical Volume("air") = {1};
Physical Surface("wall") = {1};
Mesh.MeshSizeMin = 24;
Mesh.MeshSizeMax = 24;
Mesh.ElementOrder = 3;
