#pragma once

// The geometry of a free-surface flow: a lattice that fills a box, whose sites are air, fluid or part of a
// body. Where a surface cuts a site's cell, each has its share of it.

#include <functional>
#include <utility>

#include "fieldline/bodies/rigid_body.hpp"
#include "fieldline/geometry/cut_cells.hpp"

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
  std::optional<bodies::RigidBody> free = {};  ///< in place of a motion
  bool is_paddle = false;                      ///< of a face that makes or absorbs waves
  Bounds extent = {};                          ///< of the solids that the basin gave it, before the motion
  Bounds path = {};  ///< that those sweep with the motion; none where its duration is not known

  /// Of a free body. On a denser fluid it swings too fast for the step, and draws too little to float right.
  double densest_fluid = Bounds::infinity;

  [[nodiscard]] bool moves() const { return motion || free || is_paddle; }
  [[nodiscard]] Placement start() const { return motion ? motion(0) : Placement(); }
};

/// The axis that is not periodic and has most of gravity, and whether up is along it (1) or against it (-1).
struct Upward {
  int axis, sign;
};

/// The parts of a site's cell at time 0. They may overlap: fixed solids come first, and water last.
struct SiteParts {
  CellPart fixed, moving, water;
  int body = 0;  ///< of the fixed part

  [[nodiscard]] CellPart fluid() const { return intersection(water, complement(united(fixed, moving))); }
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
  /// Adds layers of sites beyond a face of the domain, which continue those at it.
  void extend(int face, int layers);
  /// The part of the box that those layers fill.
  [[nodiscard]] Bounds beyond(int face) const;
  /// Takes the fluid out of them.
  void drain_beyond(int face);

  /// Of any site, also one beyond the faces, at time 0.
  [[nodiscard]] int label_at(const Index3& site) const;
  [[nodiscard]] SiteParts parts_at(const Index3& site) const;
  [[nodiscard]] bool is_fixed_solid(const Index3& site) const;
  [[nodiscard]] Vec3 position_of(const Index3& site) const;
  /// Of the centroid of a part of its cell.
  [[nodiscard]] Vec3 position_of(const Index3& site, Vec3 offset) const;
  /// In units of the spacing, from the lower corner of the box. A plane becomes the layer of cells above it.
  [[nodiscard]] SurfaceMesh on_lattice(SurfaceMesh surface) const;
  /// In spacings from the lower face of the box.
  [[nodiscard]] double along(int axis, Vec3 point) const {
    return (point[axis] - box.lower[axis]) / spacing[axis];
  }
  /// Whether all sites next to the point belong to solids at rest.
  [[nodiscard]] bool is_buried(Vec3 point) const;
  /// The same test for all solids, where each body has this placement.
  [[nodiscard]] std::function<bool(Vec3)> burial_at(std::span<const Placement> placements) const;
  /// A point near all particles of a body, before its motion.
  [[nodiscard]] Vec3 anchor_of(const Body& body) const;
  /// Those of the box.
  [[nodiscard]] std::int64_t sites_within(const SurfaceMesh& surface) const;
  [[nodiscard]] bool is_open(int face) const { return faces_[face] == air; }
  [[nodiscard]] int body_of_face(int face) const { return faces_[face] - first_body; }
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
    CutCells inside;
  };
  /// A closed surface that faces outward, at time 0. A container is solid outside it.
  struct Solid {
    int body;
    SurfaceMesh surface;
    bool is_container = false;
  };

  int dimensions;
  Bounds box;
  Bounds domain;  ///< the box before it was extended
  Vec3 spacing;
  double support;
  VoxelGrid grid;  ///< in units of the spacing
  std::vector<Body> bodies{Body{}};
  std::vector<Mover> movers;
  std::vector<Solid> solids;
  std::vector<std::uint16_t> labels;                 ///< of what holds the centre of each site
  std::unordered_map<std::int64_t, SiteParts> cuts;  ///< of the sites that a surface cuts, by their number

 private:
  [[nodiscard]] double densest_fluid_for(const bodies::RigidBody& body, SurfaceMesh surface) const;
  [[nodiscard]] CutCells rasterize(std::span<const SurfaceMesh> enclosures, const Bounds& window) const;
  [[nodiscard]] Index3 nearest_site(Index3 site) const;
  [[nodiscard]] Bounds reach_of(const Body& body, double duration) const;
  [[nodiscard]] bool is_surrounded(Vec3 point, const std::function<bool(const Index3&)>& is_solid) const;
  std::int64_t paint(const CutCells& inside, int label);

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
  bool is_exposed;  ///< it has a face that no solid hides
  bool is_thin;     ///< such a face has another one behind it, within the support
  float fraction;   ///< of its cell
  std::array<float, 3> offset;

  [[nodiscard]] Vec3 position(const Basin& basin) const {
    return basin.position_of(site, {offset[0], offset[1], offset[2]});
  }
};

/// By body: first those that are not metered, last those that move.
[[nodiscard]] std::vector<WallSite> find_wall_sites(const Basin& basin);
/// For each body, whether its load is the reaction to what it does to the fluid, which is exact. That holds
/// where the fluid drives it, or where it stays clear of all others; elsewhere it would share its load
/// with those.
[[nodiscard]] std::vector<bool> find_reacting_bodies(const Basin& basin, std::span<const WallSite> sites);

/// The fluid of those fluid sites, by their number, that have more or less than their cell. Each also takes
/// that of the other sites nearest to it.
[[nodiscard]] std::unordered_map<std::int64_t, CellPart> find_fluid_parts(const Basin& basin);

/// The fluid that stands at a face of the domain at the start, within it or beyond. Heights are coordinates
/// times `up.sign`.
struct WettedSection {
  double bed = Bounds::infinity, level = -Bounds::infinity;
  double area = 0, width = 0;  ///< the second at the level
};
[[nodiscard]] WettedSection find_wetted_section(const Basin& basin, int face, Upward up,
                                                bool is_beyond = false);

/// For each fluid site, in the order of their numbers, the pressure over the density of fluid that stands
/// under its own surface. Fluid with air beneath it falls, and has none.
[[nodiscard]] std::vector<double> hydrostatic_heads(const Basin& basin, Vec3 gravity);

[[nodiscard]] std::optional<Upward> find_upward(const Basin& basin, Vec3 gravity);

}  // namespace fieldline::sph
