#pragma once

#include <functional>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "fieldline/geometry/surface_mesh.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

struct FieldArray {
  std::string name;
  std::vector<double> values;
  int components = 1;
};

/// Values on triangles, on tetrahedra, or on bare points where there are neither.
struct FieldPiece {
  std::vector<Vec3> points;
  std::vector<Triangle> triangles = {};
  std::vector<FieldArray> point_data = {};
  std::vector<FieldArray> cell_data = {};
  /// Above 0, the points are the `lattice_points` of this order of one tetrahedron after another.
  int tetrahedron_order = 0;
};

/// A VTK XML unstructured grid (.vtu).
void write_vtu(std::ostream& file, const FieldPiece& piece);
[[nodiscard]] std::string format_vtu(const FieldPiece& piece);
/// The file (.pvtu) that joins pieces with the arrays of this one.
[[nodiscard]] std::string format_pvtu(const FieldPiece& piece, std::span<const std::string> files);

/// Values at the centres of a grid's cells. They are read a few rows at a time, as they may not fit in
/// memory.
struct GridPiece {
  struct Array {
    std::string name;
    int components = 1;
    int bytes = 4;  ///< 1 for whole numbers below 256, else 4 or 8
  };

  VoxelGrid grid;
  std::vector<Array> arrays;
  /// For each cell of these rows, the components of all arrays.
  std::function<std::vector<double>(int first_row, int rows)> read;
  /// Where ranks share the grid, rank n can read the rows from cut n up to cut n + 1.
  std::vector<int> row_cuts = {};

  [[nodiscard]] int columns() const;
};

/// A VTK XML image (.vti), whose points are the centres of the cells. The stream must allow seeking.
void write_vti(std::ostream& file, const GridPiece& piece);

struct LayerRange {
  int first = 0, last = 0;
};
/// Some layers of it, and the file (.pvti) that joins such pieces.
void write_vti(std::ostream& file, const GridPiece& piece, LayerRange layers);
[[nodiscard]] std::string format_pvti(const GridPiece& piece, std::span<const LayerRange> layers,
                                      std::span<const std::string> files);

/// The file (.vtm) that joins the images of several levels, each of which has some files.
[[nodiscard]] std::string format_vtm(std::span<const std::vector<std::string>> levels);

struct SeriesEntry {
  double step;  ///< a time or a frequency
  std::string file;
};

/// A ParaView collection (.pvd).
[[nodiscard]] std::string format_pvd(std::span<const SeriesEntry> entries);

}  // namespace fieldline
