#pragma once

// The geometry of a free-surface flow: a lattice that fills a box, whose sites are air, fluid or part of a
// body.

#include <functional>
#include <utility>

#include "fieldline/geometry/shapes.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline::sph {

/// Calls `visit` with each site of a grid, in the order of their numbers.
template <class Visit>
void for_each_site(const Index3& size, Visit&& visit) {
  for (Index3 site{}; site[2] < size[2]; ++site[2])
    for (site[1] = 0; site[1] < size[1]; ++site[1])
      for (site[0] = 0; site[0] < size[0]; ++site[0]) visit(std::as_const(site));
}

/// Walls that move, and are measured, as one.
struct Body {
  bool slips = false;
  bool is_metered = false;
  Vec3 center = {};  ///< of torques; it moves with the body
  /// In time, about one axis and centre. None for a body at rest.
  std::function<Placement(double)> motion = {};
  Bounds extent = {};  ///< of the solids that the basin gave it, before the motion
};

class Basin {
 public:
  /// A site's label is one of these, or `first_body` plus the index of a body.
  static constexpr int air = 0, fluid = 1, first_body = 2;
  static constexpr int least_sites = 3;
  static constexpr double most_sites = 2e9;

  /// The lattice is stretched a little along each axis, so that it fits the box, which is flat along z in two
  /// dimensions. Its faces belong to body 0. `support` is the radius of the smoothing kernel.
  Basin(int dimensions, const Bounds& box, std::array<bool, 3> is_periodic, double spacing, double support);
  /// Along each axis of such a basin.
  [[nodiscard]] static Vec3 count_sites(int dimensions, const Bounds& box, double spacing);

  int add_body(Body body);
  /// Faces are numbered from xmin to zmax. One without a body is open.
  void set_face(int face, std::optional<int> body);
  /// Gives what lies outside a closed surface to a body.
  void keep_inside(const SurfaceMesh& surface, int body);
  /// These two return the sites that they took. Solids come before fluid, in whichever order they are added.
  /// Of a moving solid far larger than the box, only what comes near that within `duration` is kept.
  std::int64_t add_solid(const SurfaceMesh& surface, int body, std::optional<double> duration = {});
  std::int64_t add_fluid(const SurfaceMesh& surface);

  /// Of any site, also one beyond the faces, at time 0.
  [[nodiscard]] int label_at(const Index3& site) const;
  [[nodiscard]] bool is_fixed_solid(const Index3& site) const;
  [[nodiscard]] Vec3 position_of(const Index3& site) const;
  /// In spacings from the lower face of the box.
  [[nodiscard]] double along(int axis, Vec3 point) const {
    return (point[axis] - box.lower[axis]) / spacing[axis];
  }
  /// Whether all sites next to the point belong to solids at rest.
  [[nodiscard]] bool is_buried(Vec3 point) const;
  /// The same test for all solids, as they stand at a time.
  [[nodiscard]] std::function<bool(Vec3)> burial_at(double time) const;
  /// A point near all particles of a body, before its motion.
  [[nodiscard]] Vec3 anchor_of(const Body& body) const;
  /// Of a solid's sites along a face of the box, the fraction beneath which its surface leaves a gap.
  [[nodiscard]] double fraction_over_gap(const SurfaceMesh& surface, int face) const;
  /// Those of the box.
  [[nodiscard]] std::int64_t sites_within(const SurfaceMesh& surface) const;
  [[nodiscard]] bool is_open(int face) const { return faces_[face] == air; }
  [[nodiscard]] std::int64_t count(int label) const;
  /// In the order of their numbers, which is that of the particles' ids.
  template <class Visit>
  void for_each_fluid_site(Visit&& visit) const {
    auto label = labels.begin();
    for_each_site(grid.size, [&](const Index3& site) {
      if (*label++ == fluid) visit(site);
    });
  }
  /// Of one site; in two dimensions, an area.
  [[nodiscard]] double volume() const { return spacing.x * spacing.y * (dimensions == 3 ? spacing.z : 1); }
  /// Of wall particles behind a surface.
  [[nodiscard]] int layers(int axis) const;

  /// All sites of a moving solid, on a part of the unbounded lattice.
  struct Mover {
    int body;
    Voxels inside;
  };

  int dimensions;
  Bounds box;
  Vec3 spacing;
  double support;
  VoxelGrid grid;  ///< in units of the spacing
  std::vector<Body> bodies{Body{}};
  std::vector<Mover> movers;
  std::vector<std::uint16_t> labels;

 private:
  [[nodiscard]] SurfaceMesh on_lattice(SurfaceMesh surface) const;
  [[nodiscard]] Voxels rasterize(const SurfaceMesh& surface, const Bounds& window) const;
  [[nodiscard]] Bounds reach_of(const Body& body, double duration) const;
  [[nodiscard]] bool is_surrounded(Vec3 point, const std::function<bool(const Index3&)>& is_solid) const;
  std::int64_t paint(const Voxels& inside, int label);

  std::array<int, 6> faces_{first_body, first_body, first_body, first_body, first_body, first_body};
};

/// The first site of a part of the lattice.
[[nodiscard]] inline Index3 first_site(const VoxelGrid& part) {
  return {static_cast<int>(part.origin.x), static_cast<int>(part.origin.y), static_cast<int>(part.origin.z)};
}

/// A site within reach of where fluid can be.
struct WallSite {
  Index3 site;
  std::uint16_t body;
  std::uint8_t faces;  ///< a bit for each of the six that no solid hides
  bool is_thin;        ///< such a face has another one behind it, within the support
};

/// By body: first those that are not metered, last those that move.
[[nodiscard]] std::vector<WallSite> find_wall_sites(const Basin& basin);

/// For each fluid site, in the order of their numbers, the pressure over the density of fluid that stands
/// under its own surface. Fluid with air beneath it falls, and has none.
[[nodiscard]] std::vector<double> hydrostatic_heads(const Basin& basin, Vec3 gravity);

/// The axis that is not periodic and has most of gravity, and whether up is along it (1) or against it (-1).
struct Upward {
  int axis, sign;
};
[[nodiscard]] std::optional<Upward> find_upward(const Basin& basin, Vec3 gravity);

}  // namespace fieldline::sph
