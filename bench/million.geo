// A unit cube of a million tetrahedra, for million.toml: gmsh -3 million.geo -o ../build/million.msh
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 1, 1, 1};
Mesh.MeshSizeMax = 0.0165;
