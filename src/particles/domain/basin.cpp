#include "fieldline/particles/basin.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/voxelize.hpp"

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
        "the domain could hold {:.3g} particles, past the limit of {:g} and of the memory; raise the "
        "spacing",
        counts.x * counts.y * counts.z, most_sites);
  return counts;
}

Basin::Basin(int its_dimensions, const Bounds& its_box, std::array<bool, 3> is_periodic, double its_spacing,
             double its_support)
    : dimensions(its_dimensions),
      box(its_box),
      spacing{its_spacing, its_spacing, its_spacing},
      support(its_support) {
  const Vec3 counts = count_sites(dimensions, box, its_spacing);
  for (int axis = 0; axis < dimensions; ++axis) {
    grid.size[axis] = static_cast<int>(counts[axis]);
    grid.is_periodic[axis] = is_periodic[axis];
    spacing[axis] = (box.upper[axis] - box.lower[axis]) / counts[axis];
  }
  if (dimensions == 2) box.lower.z = box.upper.z = 0;
  labels.resize(grid.cell_count(), air);
}

int Basin::add_body(Body body) {
  constexpr int most_bodies = 60000;  // a label has 16 bits
  if (count_of(bodies) == most_bodies)
    throw InputError("there are more than {} bodies; join some in a file", most_bodies);
  body.is_metered = body.is_metered || body.motion;
  bodies.push_back(std::move(body));
  return count_of(bodies) - 1;
}

void Basin::set_face(int face, std::optional<int> body) { faces_.at(face) = body ? first_body + *body : air; }

/// Layer n lies n - 1/2 spacings behind the surface, and counts up to a twentieth of a spacing past the
/// support.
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

bool Basin::is_surrounded(Vec3 point, const std::function<bool(const Index3&)>& is_solid) const {
  bool all = true;
  for_each_site({2, 2, dimensions - 1}, [&](const Index3& corner) {
    Index3 site{};
    for (int axis = 0; axis < dimensions; ++axis) {
      const double at = std::clamp(along(axis, point) - 0.5, -most_sites / 2, most_sites);
      // A point within a hundredth of a spacing of a site is on it, whatever the rounding.
      site[axis] = static_cast<int>(corner[axis] == 0 ? std::floor(at + 0.01) : std::ceil(at - 0.01));
    }
    all = all && is_solid(site);
  });
  return all;
}

bool Basin::is_buried(Vec3 point) const {
  return is_surrounded(point, [this](const Index3& site) { return is_fixed_solid(site); });
}

std::function<bool(Vec3)> Basin::burial_at(double time) const {
  std::vector<std::tuple<Placement, Placement, Vec3>> poses;
  poses.reserve(movers.size());
  for (const Mover& mover : movers) {
    const Body& body = bodies[mover.body];
    const Placement now = body.motion(time);
    poses.emplace_back(body.motion(0), now, now.apply(anchor_of(body)));
  }
  const auto is_in_mover = [this, poses, period = box.upper - box.lower](const Index3& site) {
    for (std::size_t n = 0; n < movers.size(); ++n) {
      const auto& [start, now, anchor] = poses[n];
      Vec3 point = position_of(site);
      for (int axis = 0; axis < dimensions; ++axis)
        if (grid.is_periodic[axis])
          point[axis] = anchor[axis] + std::remainder(point[axis] - anchor[axis], period[axis]);
      point = start.apply(now.undo(point));
      Index3 own{};
      for (int axis = 0; axis < dimensions; ++axis) {
        const double at = along(axis, point) - movers[n].inside.grid.origin[axis];
        own[axis] = static_cast<int>(std::floor(std::clamp(at, -most_sites, most_sites)));
      }
      if (movers[n].inside.is_open(own)) return true;
    }
    return false;
  };
  return [this, is_in_mover](Vec3 point) {
    return is_surrounded(point,
                         [&](const Index3& site) { return is_fixed_solid(site) || is_in_mover(site); });
  };
}

Vec3 Basin::anchor_of(const Body& body) const {
  Vec3 anchor = box.center();
  if (!is_finite(body.extent.lower)) return anchor;
  const Vec3 size = body.extent.upper - body.extent.lower, period = box.upper - box.lower;
  for (int axis = 0; axis < dimensions; ++axis)
    if (grid.is_periodic[axis] ? size[axis] <= (1 + 1e-9) * period[axis] : body.motion != nullptr)
      anchor[axis] = body.extent.center()[axis];
  return anchor;
}

double Basin::fraction_over_gap(const SurfaceMesh& surface, int face) const {
  const int axis = face / 2, layer = face % 2 == 0 ? 0 : grid.size[axis] - 1;
  const auto sites_in_layer = [&](double lift) {
    SurfaceMesh lifted = surface;
    for (Vec3& vertex : lifted.vertices) vertex[axis] += (face % 2 == 0 ? lift : -lift) * spacing[axis];
    const Voxels inside = rasterize(lifted, box);
    Index3 size = inside.grid.size;
    size[axis] = 1;
    double count = 0;
    for_each_site(size, [&](Index3 site) {
      site[axis] = layer - first_site(inside.grid)[axis];
      count += inside.is_open(site) ? 1 : 0;
    });
    return count;
  };
  const Bounds bounds = bounding_box(surface.vertices);
  const double distance =
      face % 2 == 0 ? bounds.lower[axis] - box.lower[axis] : box.upper[axis] - bounds.upper[axis];
  const double touching = distance < spacing[axis] ? sites_in_layer(0) : 0;
  // Lifted by almost half a spacing, the layer samples the solid at the face itself.
  return touching > 0 ? 1 - sites_in_layer(0.499) / touching : 0;
}

std::int64_t Basin::count(int label) const { return std::count(labels.begin(), labels.end(), label); }

SurfaceMesh Basin::on_lattice(SurfaceMesh surface) const {
  for (Vec3& vertex : surface.vertices) {
    for (int axis = 0; axis < 3; ++axis) vertex[axis] = along(axis, vertex);
    if (dimensions == 2) vertex.z += 0.5;
  }
  return surface;
}

/// Along a periodic axis, a surface that is longer than the period counts only within the box.
Voxels Basin::rasterize(const SurfaceMesh& surface, const Bounds& window) const {
  const SurfaceMesh scaled = on_lattice(surface);
  const Bounds bounds = bounding_box(scaled.vertices);
  VoxelGrid part;
  double sites = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    double low = std::floor(bounds.lower[axis]), high = std::ceil(bounds.upper[axis]);
    const double size = grid.size[axis];
    part.is_periodic[axis] = grid.is_periodic[axis] && bounds.upper[axis] - bounds.lower[axis] > size + 1e-6;
    if (part.is_periodic[axis]) {
      low = 0;
      high = size;
    }
    if (!grid.is_periodic[axis]) {
      const double first = std::round(along(axis, window.lower)), end = std::round(along(axis, window.upper));
      low = std::clamp(low, first, end);
      high = std::clamp(high, first, end);
    }
    sites *= high - low;
    const double most = std::min(most_sites, std::max(5e7, 30.0 * static_cast<double>(grid.cell_count())));
    if (!(sites <= most && std::abs(low) <= most_sites / 2))
      throw InputError(
          "it reaches {:.3g} spacings along {}, and a moving solid may span {:.3g} sites; check its size and "
          "its unit",
          std::max(-low, high), "xyz"[axis], most);
    part.origin[axis] = low;
    part.size[axis] = static_cast<int>(high - low);
  }
  Voxels inside(part, false);
  if (sites == 0) return inside;
  for (const std::vector<int>& triangles : find_enclosures(surface))
    fill_inside(bare_submesh(scaled, triangles), inside, true);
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
    if (rank(present) >= rank(label)) return;
    present = label;
    ++taken;
  });
  return taken;
}

void Basin::keep_inside(const SurfaceMesh& surface, int body) {
  Voxels outside(grid, true);
  fill_inside(on_lattice(surface), outside, false);
  paint(outside, first_body + body);
}

std::int64_t Basin::sites_within(const SurfaceMesh& surface) const {
  return count_open(rasterize(surface, box));
}

/// The places at the start of all points that the motion brings near the box.
Bounds Basin::reach_of(const Body& body, double duration) const {
  const Vec3 margin = 0.5 * (box.upper - box.lower) + 2 * support * Vec3{1, 1, 1};
  const Placement start = body.motion(0);
  Bounds reach;
  constexpr int samples = 2000;  // at golden-ratio times, so that no period hides between them
  for (int n = 0; n <= samples; ++n) {
    const Placement now = body.motion(n == samples ? duration : duration * scattered(n));
    for_each_site({2, 2, 2}, [&](const Index3& corner) {
      Vec3 point;
      for (int axis = 0; axis < 3; ++axis)
        point[axis] = corner[axis] == 0 ? box.lower[axis] - margin[axis] : box.upper[axis] + margin[axis];
      reach.add(start.apply(now.undo(point)));
    });
  }
  return reach;
}

std::int64_t Basin::add_solid(const SurfaceMesh& surface, int body, std::optional<double> duration) {
  bodies.at(body).extent.add(bounding_box(surface.vertices));
  const auto& motion = bodies[body].motion;
  if (!motion) return paint(rasterize(surface, box), first_body + body);
  SurfaceMesh placed = surface;
  const Placement start = motion(0);
  for (Vec3& vertex : placed.vertices) vertex = start.apply(vertex);
  Bounds window = bounding_box(placed.vertices);
  const bool is_huge = duration && window.diagonal() > 4 * box.diagonal();
  window =
      is_huge ? reach_of(bodies[body], *duration) : Bounds{window.lower - spacing, window.upper + spacing};
  const Voxels& inside = movers.emplace_back(Mover{body, rasterize(placed, window)}).inside;
  paint(inside, first_body + body);
  return count_open(inside);
}

std::int64_t Basin::add_fluid(const SurfaceMesh& surface) { return paint(rasterize(surface, box), fluid); }

std::optional<Upward> find_upward(const Basin& basin, Vec3 gravity) {
  std::optional<Upward> upward;
  for (int axis = 0; axis < basin.dimensions; ++axis)
    if (!basin.grid.is_periodic[axis] &&
        std::abs(gravity[axis]) > (upward ? std::abs(gravity[upward->axis]) : 0))
      upward = {axis, gravity[axis] < 0 ? 1 : -1};
  return upward;
}

}  // namespace fieldline::sph
