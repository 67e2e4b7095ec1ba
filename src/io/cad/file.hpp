#pragma once

#include <filesystem>

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline::cad {

/// STEP, IGES or BREP, by its extension.
[[nodiscard]] bool is_cad_file(const std::filesystem::path& path);
/// The first two state their unit.
[[nodiscard]] bool states_unit(const std::filesystem::path& path);

/// What is in a CAD file, in metres.
struct File {
  /// `metres` is the unit of a file that states none. Throws InputError.
  File(const std::filesystem::path& path, double metres);

  /// A solid, or a face that bounds none.
  struct Body {
    bool is_solid;
    int number;  ///< in the file, from 1
    Bounds bounds;
    double area, volume;
    std::vector<std::string> names = {};  ///< its own, and those of the assemblies and the part that hold it
    std::string name = {};                ///< the one that tells it from others best
  };

  /// Only these of its bodies, ascending.
  void keep(std::span<const int> picked);
  /// The lines of a script that bring its `copy` into Gmsh's model, in millimetres, as the lists `v` and
  /// `s`.
  [[nodiscard]] std::string import_as(std::string_view copy) const;

  std::string name, extension, bytes;
  double scale = 1;          ///< to millimetres
  bool is_sewn = false;      ///< from loose faces
  std::vector<Body> bodies;  ///< the solids first
  Bounds bounds;

 private:
  std::string picking_;  ///< the lines that delete the others
};

}  // namespace fieldline::cad
