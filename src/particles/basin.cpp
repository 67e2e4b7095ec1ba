#include "fieldline/particles/basin.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/geometry/shells.hpp"
#include "fieldline/geometry/voxelize.hpp"

namespace fieldline::sph {

Vec3 Basin::count_sites(int dimensions, const Bounds& box, double spacing) {
  Vec3 counts{1, 1, 1};
  for (int axis = 0; axis < dimensions; ++axis) {
    counts[axis] = std::round((box.upper[axis] - box.lower[axis]) / spacing);
    if (!(counts[axis] >= least_sites))
      throw InputError("the domain is {:.2g} spacings wide along {}, but needs {}; lower the spacing",
                       (box.upper[axis] - box.lower[axis]) / spacing, "xyz"[axis], least_sites);
  }
  if (!(counts.x * counts.y * counts.z <= most_sites))
    throw InputError(
        "the domain has room for {:.3g} particles, past the limit of {:g} and of the memory; raise the "
        "spacing",
        counts.x * counts.y * counts.z, most_sites);
  return counts;
}

Basin::Basin(int its_dimensions, const Bounds& its_box, std::array<bool, 3> is_periodic, double wanted,
             double its_support)
    : dimensions(its_dimensions), box(its_box), spacing{wanted, wanted, wanted}, support(its_support) {
  const Vec3 counts = count_sites(dimensions, box, wanted);
  for (int axis = 0; axis < dimensions; ++axis) {
    grid.size[axis] = static_cast<int>(counts[axis]);
    grid.is_periodic[axis] = is_periodic[axis];
    spacing[axis] = (box.upper[axis] - box.lower[axis]) / counts[axis];
  }
  if (dimensions == 2) box.lower.z = box.upper.z = 0;
  labels.resize(grid.cell_count(), air);
}

int Basin::add_body(Body body) {
  constexpr int most_bodies = 60000;
  if (count_of(bodies) == most_bodies)
    throw InputError("there are more than {} bodies; join some in a file", most_bodies);
  body.is_metered = body.is_metered || body.motion;
  bodies.push_back(std::move(body));
  return count_of(bodies) - 1;
}

void Basin::set_face(int face, std::optional<int> body) { faces_.at(face) = body ? first_body + *body : air; }

int Basin::layers(int axis) const {
  return axis < dimensions ? static_cast<int>(std::ceil(support / spacing[axis] - 0.45)) : 0;
}

Vec3 Basin::position_of(const Index3& site) const {
  Vec3 position;
  for (int axis = 0; axis < dimensions; ++axis)
    position[axis] = box.lower[axis] + (site[axis] + 0.5) * spacing[axis];
  return position;
}

int Basin::label_at(const Index3& site) const {
  if (const auto inside = grid.wrapped(site)) return labels[grid.index_of(*inside)];
  int label = air;  // walls go on beyond an open face
  for (int axis = 0; axis < dimensions && label == air; ++axis)
    if (!grid.is_periodic[axis] && (site[axis] < 0 || site[axis] >= grid.size[axis]))
      label = faces_[2 * axis + (site[axis] < 0 ? 0 : 1)];
  if (label != air) return label;
  Index3 nearest = site;  // and so do solids
  for (int axis = 0; axis < 3; ++axis)
    if (!grid.is_periodic[axis]) nearest[axis] = std::clamp(site[axis], 0, grid.size[axis] - 1);
  return is_fixed_solid(nearest) ? label_at(nearest) : air;
}

bool Basin::is_fixed_solid(const Index3& site) const {
  const int label = label_at(site);
  return label >= first_body && !bodies[label - first_body].motion;
}

bool Basin::is_buried(Vec3 point) const {
  bool is_solid = true;
  for_each_site({2, 2, dimensions - 1}, [&](const Index3& corner) {
    Index3 site{};
    for (int axis = 0; axis < dimensions; ++axis) {
      const double at = (point[axis] - box.lower[axis]) / spacing[axis] - 0.5;
      site[axis] = static_cast<int>(corner[axis] == 0 ? std::floor(at + 0.01) : std::ceil(at - 0.01));
    }
    is_solid = is_solid && is_fixed_solid(site);
  });
  return is_solid;
}

std::int64_t Basin::count(int label) const { return std::count(labels.begin(), labels.end(), label); }

SurfaceMesh Basin::on_lattice(SurfaceMesh surface) const {
  for (Vec3& vertex : surface.vertices) {
    for (int axis = 0; axis < 3; ++axis) vertex[axis] = (vertex[axis] - box.lower[axis]) / spacing[axis];
    if (dimensions == 2) vertex.z += 0.5;
  }
  return surface;
}

/// Along a periodic axis, a surface that is longer than the period counts only within the box.
Voxels Basin::rasterize(const SurfaceMesh& surface, bool is_clipped) const {
  const SurfaceMesh scaled = on_lattice(surface);
  const Bounds bounds = bounding_box(scaled.vertices);
  VoxelGrid part;
  double sites = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    double low = std::floor(bounds.lower[axis]), high = std::ceil(bounds.upper[axis]);
    const double size = grid.size[axis];
    part.is_periodic[axis] = grid.is_periodic[axis] && bounds.upper[axis] - bounds.lower[axis] > size + 1e-6;
    if (part.is_periodic[axis]) low = 0, high = size;
    if (!grid.is_periodic[axis] && is_clipped)
      low = std::clamp(low, 0.0, size), high = std::clamp(high, 0.0, size);
    sites *= high - low;
    if (!(sites <= most_sites && std::abs(low) <= most_sites / 2))
      throw InputError("it reaches {:.3g} spacings along {}; check its size and its unit",
                       std::max(-low, high), "xyz"[axis]);
    part.origin[axis] = low;
    part.size[axis] = static_cast<int>(high - low);
  }
  Voxels inside(part, false);
  if (sites == 0) return inside;
  for (const std::vector<int>& triangles : find_enclosures(surface))
    fill_inside(submesh(scaled, triangles), inside, true);
  return inside;
}

std::int64_t Basin::paint(const Voxels& inside, int label) {
  const auto rank = [&](int of) { return of < first_body ? of : bodies[of - first_body].motion ? 2 : 3; };
  const Index3 first = first_site(inside.grid);
  std::int64_t taken = 0;
  auto is_inside = inside.open.begin();
  for_each_site(inside.grid.size, [&](const Index3& site) {
    if (*is_inside++ == 0) return;
    const auto wrapped = grid.wrapped(first + site);
    if (!wrapped) return;
    std::uint16_t& present = labels[grid.index_of(*wrapped)];
    if (rank(present) < rank(label)) present = label, ++taken;
  });
  return taken;
}

void Basin::keep_inside(const SurfaceMesh& surface, int body) {
  Voxels outside(grid, true);
  fill_inside(on_lattice(surface), outside, false);
  paint(outside, first_body + body);
}

std::int64_t Basin::add_solid(const SurfaceMesh& surface, int body) {
  const auto& motion = bodies.at(body).motion;
  if (!motion) return paint(rasterize(surface, true), first_body + body);
  SurfaceMesh placed = surface;
  const Placement start = motion(0);
  for (Vec3& vertex : placed.vertices) vertex = start.apply(vertex);
  const Voxels& inside = movers.emplace_back(Mover{body, rasterize(placed, false)}).inside;
  paint(inside, first_body + body);
  return count_open(inside);
}

std::int64_t Basin::add_fluid(const SurfaceMesh& surface) { return paint(rasterize(surface, true), fluid); }

std::optional<Upward> find_upward(const Basin& basin, Vec3 gravity) {
  std::optional<Upward> upward;
  for (int axis = 0; axis < basin.dimensions; ++axis)
    if (!basin.grid.is_periodic[axis] &&
        std::abs(gravity[axis]) > (upward ? std::abs(gravity[upward->axis]) : 0))
      upward = {axis, gravity[axis] < 0 ? 1 : -1};
  return upward;
}

}  // namespace fieldline::sph
