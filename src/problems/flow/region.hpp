#pragma once

// Where a flow takes place: a box, the inside of a closed surface, or the pores of an image.

#include "case/geometry/surface_input.hpp"
#include "fieldline/geometry/voxels.hpp"
#include "problems/flow/spacing.hpp"
#include "run/time_loop.hpp"

namespace fieldline {

class FlowRegion {
 public:
  /// `[domain]`, `[mesh]`, `[[group]]` and `[image]`
  [[nodiscard]] static KeyList keys();
  static const TableKey domain_key;

  /// Also fixes the dimensions of the case. Without cells, `grid` has only the spacing and the periodic axes.
  FlowRegion(const Section& root, const SpacingNeeds& needs, Warnings& warnings, bool has_cells = true);

  /// Of a run whose error has this order in the spacing.
  [[nodiscard]] Resolution resolution(double order, std::vector<Judged> judged) const;

  /// Those from the place of the wall within the voxels of an image.
  void add_errors(Result& result) const;

  [[nodiscard]] bool has_face(int face) const { return face < 2 * dimensions && !grid.is_periodic[face / 2]; }
  /// Whether the fluid is all that the surface encloses.
  [[nodiscard]] bool is_whole_mesh() const {
    return surface && dimensions == 3 && !is_clipped && std::ranges::count(grid.is_periodic, true) == 0;
  }
  /// Refuses a face that `key` names and the domain lacks.
  void require_face(const Section& entry, const KeySpec& key, int face, std::string_view name) const;
  [[noreturn]] void refuse_outside(const Section& entry, Vec3 point) const;
  /// Adapts the mesh of a geometry to the domain, and shows it.
  void place(SurfaceMesh& mesh, const Geometry& geometry, const std::string& name) const;
  /// Placed, with its small holes closed and its bodies united. Refuses one that stays open.
  [[nodiscard]] SurfaceMesh closed_surface(const Section& entry, const Geometry& geometry,
                                           const std::string& name, Warnings& warnings) const;
  /// The same for one that is no part of the flow, and is not shown.
  [[nodiscard]] SurfaceMesh closed_region(const Section& entry, const Geometry& geometry,
                                          Warnings& warnings) const;
  /// Shows the domain with its boundaries, which are triangles of its surface and faces of its box.
  void show(std::span<const Group> of_surface, std::span<const Group> of_box) const;
  /// Curved shapes are meshed within this distance.
  [[nodiscard]] double tolerance() const { return 0.005 * std::ldexp(grid.spacing, -most_halved_); }
  /// How often the cells are halved for a spacing that the case gives.
  [[nodiscard]] int halvings_to(double spacing) const;
  /// A lower bound on the fluid cells without obstacles.
  [[nodiscard]] double least_fluid_cells() const;
  /// What to change where the lattice is too large.
  [[nodiscard]] std::string_view advice() const {
    return pores ? "Give image.crop" : most_halved_ > 0 ? "Raise the finest spacing" : "Raise domain.spacing";
  }

  int dimensions = 3;
  double depth = 1;
  VoxelGrid grid;
  Bounds box;          ///< flat along z in a planar case
  Vec3 face_distance;  ///< from the nearest centres, in cells
  std::optional<SurfaceMesh> surface;
  std::optional<Voxels> pores;
  bool is_clipped = false;  ///< the box was given beside the surface
  /// Whether the cells of the case's own run, halved so often, need no eddy viscosity for its inflow.
  [[nodiscard]] bool resolves_stream(int halvings) const;
  std::vector<int> body_levels;  ///< how often their cells are halved, where the case leaves its spacing open

 private:
  /// Lengthens a surface that ends on a periodic face beyond it. In a planar case, moves one that misses the
  /// plane z = 0 so that this halves it.
  void adapt(SurfaceMesh& mesh) const;
  void choose_spacing(const Section& root, const SpacingNeeds& needs);
  void fit_spacing(const Section& root, const SpacingNeeds& needs);
  void read_box(const Section& domain);
  void fit_periods(const Section& domain, Warnings& warnings);
  void lay_grid(const Section& domain);

  std::shared_ptr<Overview> overview_;
  bool is_spacing_given_ = true;  ///< that of the domain
  bool has_resolution_ = true;    ///< that or any other
  std::function<double(const Bounds&)> reynolds_per_metre_;
  double own_spacing_ = 0;  ///< of the case's own run, rather than of a coarser or finer one
  int most_halved_ = 0;
  double volume_ = 0;      ///< within the surface
  double wall_error_ = 0;  ///< in voxels, from the threshold of a grey scan
};

/// Names the entries of `[[boundary]]`, one after another, and refuses a name that is taken.
class BoundaryNames {
 public:
  static const TextKey key;

  [[nodiscard]] std::string read(const Section& entry, const std::vector<std::string>& groups);

 private:
  std::vector<std::string> taken_;
};

}  // namespace fieldline
