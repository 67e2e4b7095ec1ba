#include "fieldline/io/surface_file.hpp"

#include "io/meshes/formats.hpp"

namespace fieldline {

SurfaceMesh read_surface(const std::filesystem::path& path, Warnings& warnings) {
  FileScanner file(path);
  const std::string extension = lower_case(path.extension().string());
  SurfaceMesh mesh;
  if (extension == ".stl")
    mesh = read_stl(file);
  else if (extension == ".obj")
    mesh = read_obj(file);
  else if (extension == ".ply")
    mesh = read_ply(file);
  else if (extension == ".msh")
    mesh = read_msh_surface(file, warnings);
  else
    throw InputError(
        "{}: '{}' is no surface format that Fieldline reads; export the surface as .msh, .stl, .obj or .ply",
        path.string(), extension);
  if (mesh.triangles.empty())
    throw InputError(
        "{}: the file holds no triangles; mesh the surface and export it with its faces (in Gmsh, put "
        "the surfaces in a Physical Surface)",
        path.string());
  return mesh;
}

}  // namespace fieldline
