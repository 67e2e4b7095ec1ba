#include "fieldline/io/surface_file.hpp"

#include "io/cad/surface.hpp"
#include "io/meshes/formats.hpp"

namespace fieldline {

TrueSurface read_true_surface(const std::filesystem::path& path, Warnings& warnings,
                              const GroupTest& is_wanted) {
  FileScanner file(path);
  const std::string extension = lower_case(path.extension().string());
  TrueSurface surface;
  SurfaceMesh& mesh = surface.mesh;
  if (extension == ".stl")
    mesh = read_stl(file);
  else if (extension == ".obj")
    mesh = read_obj(file);
  else if (extension == ".ply")
    mesh = read_ply(file);
  else if (extension == ".msh")
    surface = read_msh_surface(file, warnings, is_wanted);
  else
    throw InputError(
        "{}: '{}' is no surface format that Fieldline reads; export it as .step, .iges, .brep, .msh, .stl, "
        ".obj or .ply",
        path.string(), extension);
  if (mesh.triangles.empty())
    throw InputError(
        "{}: the file holds no triangles; mesh the surface and export it with its faces (in Gmsh, put "
        "the surfaces in a Physical Surface)",
        path.string());
  return surface;
}

SurfaceMesh read_surface(const std::filesystem::path& path, Warnings& warnings) {
  if (!cad::is_cad_file(path))
    return read_true_surface(path, warnings, [](const std::string&) { return false; }).mesh;
  const cad::Part part{std::make_shared<const cad::File>(path, 1)};
  return cad::mesh_surfaces({&part, 1}, std::array<std::optional<double>, 1>{}, {}).front().mesh;
}

}  // namespace fieldline
