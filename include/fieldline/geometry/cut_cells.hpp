#pragma once

// What a closed surface leaves of the cells of a grid. Coordinates are in cells, with their faces at whole
// numbers.

#include <unordered_map>

#include "fieldline/geometry/surface_mesh.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

struct CellPart {
  double fraction = 0;
  Vec3 offset = {};  ///< of its centroid, from the centre of the cell
};

[[nodiscard]] CellPart complement(const CellPart& part);
/// Exact for parts that are cut off by parallel planes, or by planes across two axes.
[[nodiscard]] CellPart intersection(const CellPart& a, const CellPart& b);
[[nodiscard]] CellPart united(const CellPart& a, const CellPart& b);
/// Of parts that do not overlap. The fraction may pass 1.
[[nodiscard]] CellPart sum_of(const CellPart& a, const CellPart& b);

/// The part of a triangle within one cell.
struct SurfacePiece {
  Index3 cell;
  Vec3 center, area;
};

/// Those within a box whose corners are whole numbers.
[[nodiscard]] std::vector<SurfacePiece> cut_surface(const SurfaceMesh& surface, const Bounds& box);

/// A solid on a grid whose spacing is 1 and whose origin is whole.
struct CutCells {
  explicit CutCells(const VoxelGrid& grid) : centers(grid, false) {}

  /// Unites it with the inside of a closed surface that faces outward.
  void add(const SurfaceMesh& surface);
  void invert();
  /// Of any cell, also one beyond the faces.
  [[nodiscard]] CellPart part_of(const Index3& cell) const;

  Voxels centers;                                    ///< open where the centre lies in the solid
  std::unordered_map<std::int64_t, CellPart> parts;  ///< of the cells that the surface cuts, by their index
};

}  // namespace fieldline
