#include "fieldline/particles/basin.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/shells.hpp"

namespace fieldline::sph {
namespace {

std::vector<SurfaceMesh> enclosures_of(const SurfaceMesh& surface) {
  return transformed(find_enclosures(surface), [&](const std::vector<int>& triangles) {
    SurfaceMesh enclosure = bare_submesh(surface, triangles);
    orient_shells(enclosure);
    return enclosure;
  });
}

}  // namespace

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
  domain = box;
  labels.resize(grid.cell_count(), air);
}

int Basin::add_body(Body body) {
  constexpr int most_bodies = 60000;  // a label has 16 bits
  if (count_of(bodies) == most_bodies)
    throw InputError("there are more than {} bodies; join some in a file", most_bodies);
  body.is_metered = body.is_metered || body.moves();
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

Vec3 Basin::position_of(const Index3& site, Vec3 offset) const {
  Vec3 position = position_of(site);
  for (int axis = 0; axis < dimensions; ++axis) position[axis] += offset[axis] * spacing[axis];
  return position;
}

Index3 Basin::nearest_site(Index3 site) const {
  for (int axis = 0; axis < 3; ++axis)
    if (!grid.is_periodic[axis]) site[axis] = std::clamp(site[axis], 0, grid.size[axis] - 1);
  return site;
}

int Basin::label_at(const Index3& site) const {
  if (const auto inside = grid.wrapped(site)) return labels[grid.index_of(*inside)];
  int label = air;  // walls go on beyond an open face
  for (int axis = 0; axis < dimensions && label == air; ++axis)
    if (!grid.is_periodic[axis] && (site[axis] < 0 || site[axis] >= grid.size[axis]))
      label = faces_[2 * axis + (site[axis] < 0 ? 0 : 1)];
  if (label != air) return label;
  const Index3 nearest = nearest_site(site);  // and so do solids
  return is_fixed_solid(nearest) ? label_at(nearest) : air;
}

bool Basin::is_fixed_solid(const Index3& site) const {
  const int label = label_at(site);
  return label >= first_body && !bodies[label - first_body].moves();
}

SiteParts Basin::parts_at(const Index3& site) const {
  const int label = label_at(site);
  const Index3 nearest = nearest_site(site);
  if (const auto cut = cuts.find(grid.index_of(grid.wrapped(nearest).value())); cut != cuts.end()) {
    if (nearest == site) return cut->second;
    bool is_behind_wall = false;
    for (int axis = 0; axis < dimensions; ++axis)
      if (site[axis] != nearest[axis] && !is_open(2 * axis + (site[axis] < 0 ? 0 : 1))) is_behind_wall = true;
    if (!is_behind_wall) return {cut->second.fixed, {}, {}, cut->second.body};
  }
  if (label < first_body) return {{}, {}, {label == fluid ? 1.0 : 0}};
  return bodies[label - first_body].moves() ? SiteParts{{}, {1}, {}}
                                            : SiteParts{{1}, {}, {}, label - first_body};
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

std::function<bool(Vec3)> Basin::burial_at(std::span<const Placement> placements) const {
  const auto poses = transformed(movers, [&](const Mover& mover) {
    const Body& body = bodies[mover.body];
    return std::tuple(body.start(), placements[mover.body], placements[mover.body].apply(anchor_of(body)));
  });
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
        const double at = along(axis, point) - movers[n].inside.centers.grid.origin[axis];
        own[axis] = static_cast<int>(std::floor(std::clamp(at, -most_sites, most_sites)));
      }
      if (movers[n].inside.centers.is_open(own)) return true;
    }
    return false;
  };
  return [this, is_in_mover](Vec3 point) {
    return is_surrounded(point,
                         [&](const Index3& site) { return is_fixed_solid(site) || is_in_mover(site); });
  };
}

Vec3 Basin::anchor_of(const Body& body) const {
  if (body.free) return body.free->properties.center;
  Vec3 anchor = box.center();
  if (!is_finite(body.extent.lower)) return anchor;
  const Vec3 size = body.extent.upper - body.extent.lower, period = box.upper - box.lower;
  for (int axis = 0; axis < dimensions; ++axis)
    if (grid.is_periodic[axis] ? size[axis] <= (1 + 1e-9) * period[axis] : body.moves())
      anchor[axis] = body.extent.center()[axis];
  return anchor;
}

std::int64_t Basin::count(int label) const { return std::count(labels.begin(), labels.end(), label); }

SurfaceMesh Basin::on_lattice(SurfaceMesh surface) const {
  for (Vec3& vertex : surface.vertices) {
    for (int axis = 0; axis < 3; ++axis) vertex[axis] = along(axis, vertex);
    if (dimensions == 2) vertex.z *= 1e4;
  }
  return surface;
}

/// Along a periodic axis, a surface that is longer than the period counts only within the box.
CutCells Basin::rasterize(std::span<const SurfaceMesh> enclosures, const Bounds& window) const {
  const auto scaled =
      transformed(enclosures, [&](const SurfaceMesh& surface) { return on_lattice(surface); });
  if (scaled.empty()) return CutCells(VoxelGrid{{0, 0, 0}});
  Bounds bounds;
  for (const SurfaceMesh& surface : scaled) bounds.add(bounding_box(surface.vertices));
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
  CutCells inside(part);
  for (const SurfaceMesh& surface : scaled) inside.add(surface);
  return inside;
}

std::int64_t Basin::paint(const CutCells& inside, int label) {
  const auto rank = [&](int of) { return of < first_body ? of : bodies[of - first_body].moves() ? 2 : 3; };
  const VoxelGrid& part = inside.centers.grid;
  const Index3 first = first_site(part);
  for (const auto& [index, cut] : inside.parts)
    if (const auto site = grid.wrapped(first + part.cell_at(index)))
      cuts.emplace(grid.index_of(*site), parts_at(*site));
  for (auto& [index, parts] : cuts) {
    Index3 own = grid.cell_at(index) - first;
    for (int axis = 0; axis < 3; ++axis)
      if (grid.is_periodic[axis])
        own[axis] = (own[axis] % grid.size[axis] + grid.size[axis]) % grid.size[axis];
    CellPart added = inside.part_of(own);
    // A solid of nearly a period meets itself.
    for (int axis = 0; axis < 3; ++axis)
      if (grid.is_periodic[axis] && !part.is_periodic[axis] &&
          own[axis] + grid.size[axis] < part.size[axis]) {
        own[axis] += grid.size[axis];
        added = united(added, inside.part_of(own));
      }
    CellPart& present = label == fluid ? parts.water : rank(label) == 2 ? parts.moving : parts.fixed;
    if (rank(label) == 3 && added.fraction > present.fraction) parts.body = label - first_body;
    if (added.fraction > 0) present = united(present, added);
  }
  std::int64_t taken = 0;
  auto is_inside = inside.centers.open.begin();
  for_each_site(part.size, [&](const Index3& site) {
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
  SurfaceMesh& container =
      solids.emplace_back(Solid{body, {surface.vertices, surface.triangles}, true}).surface;
  orient_shells(container);
  CutCells outside(grid);
  outside.add(on_lattice(container));
  outside.invert();
  paint(outside, first_body + body);
}

std::int64_t Basin::sites_within(const SurfaceMesh& surface) const {
  return count_open(rasterize(enclosures_of(surface), box).centers);
}

/// What holds the corners of a box as `move` places them, at all times of a body's motion.
static Bounds swept(const Bounds& box, const Body& body, double duration,
                    const std::function<Vec3(const Placement&, Vec3)>& move) {
  Bounds all;
  constexpr int samples = 2000;  // at golden-ratio times, so that no period hides between them
  for (int n = 0; n <= samples; ++n) {
    const Placement now = body.motion(n == samples ? duration : duration * scattered(n));
    for (int corner = 0; corner < 8; ++corner) all.add(move(now, corner_of(box, corner)));
  }
  return all;
}

/// The places at the start of all points that the motion brings near the box.
Bounds Basin::reach_of(const Body& body, double duration) const {
  const Vec3 margin = 0.5 * (box.upper - box.lower) + 2 * support * Vec3{1, 1, 1};
  const Placement start = body.motion(0);
  return swept({box.lower - margin, box.upper + margin}, body, duration,
               [&](const Placement& now, Vec3 point) { return start.apply(now.undo(point)); });
}

std::int64_t Basin::add_solid(const SurfaceMesh& surface, int body, std::optional<double> duration) {
  bodies.at(body).extent.add(bounding_box(surface.vertices));
  if (duration && bodies[body].motion)
    bodies[body].path = swept(bodies[body].extent, bodies[body], *duration, &Placement::apply);
  if (const auto& free = bodies[body].free) bodies[body].densest_fluid = densest_fluid_for(*free, surface);
  SurfaceMesh placed = surface;
  const Placement start = bodies[body].start();
  for (Vec3& vertex : placed.vertices) vertex = start.apply(vertex);
  const std::vector<SurfaceMesh> enclosures = enclosures_of(placed);
  for (const SurfaceMesh& enclosure : enclosures) solids.push_back({body, enclosure});
  if (!bodies[body].moves()) return paint(rasterize(enclosures, box), first_body + body);
  Bounds window = bounding_box(placed.vertices);
  const bool is_huge = duration && bodies[body].motion && window.diagonal() > 4 * box.diagonal();
  window =
      is_huge ? reach_of(bodies[body], *duration) : Bounds{window.lower - spacing, window.upper + spacing};
  const CutCells& inside = movers.emplace_back(Mover{body, rasterize(enclosures, window)}).inside;
  paint(inside, first_body + body);
  return count_open(inside.centers);
}

std::int64_t Basin::add_fluid(const SurfaceMesh& surface) {
  return paint(rasterize(enclosures_of(surface), box), fluid);
}

void Basin::extend(int face, int layers) {
  const int axis = face / 2;
  Index3 shift{};
  shift[axis] = face % 2 == 0 ? layers : 0;
  VoxelGrid larger = grid;
  larger.size[axis] += layers;
  std::vector<std::uint16_t> new_labels;
  std::unordered_map<std::int64_t, SiteParts> new_cuts;
  for_each_site(larger.size, [&](const Index3& site) {
    const Index3 source = nearest_site(site - shift);
    const bool is_new = source != site - shift;
    // What moves does not go on.
    const bool is_vacated = is_new && label_at(source) >= first_body && !is_fixed_solid(source);
    new_labels.push_back(is_vacated ? air : label_at(source));
    if (const auto cut = cuts.find(grid.index_of(source)); cut != cuts.end() && !is_vacated) {
      SiteParts& parts = new_cuts[larger.index_of(site)] = cut->second;
      if (is_new) parts.moving = {};
      if (is_new) parts.fixed.offset[axis] = parts.water.offset[axis] = 0;
    }
  });
  grid = larger;
  labels = std::move(new_labels);
  cuts = std::move(new_cuts);
  (face % 2 == 0 ? box.lower : box.upper)[axis] += (face % 2 == 0 ? -layers : layers) * spacing[axis];
  for (Mover& mover : movers) mover.inside.centers.grid.origin[axis] += shift[axis];
}

Bounds Basin::beyond(int face) const {
  Bounds part = box;
  (face % 2 == 0 ? part.upper : part.lower)[face / 2] =
      (face % 2 == 0 ? domain.lower : domain.upper)[face / 2];
  return part;
}

void Basin::drain_beyond(int face) {
  const Bounds part = beyond(face);
  for_each_site(grid.size, [&](const Index3& site) {
    if (const Vec3 at = position_of(site); distance_squared(part, {at, at}) > 0) return;
    const std::int64_t index = grid.index_of(site);
    if (labels[index] == fluid) labels[index] = air;
    if (const auto cut = cuts.find(index); cut != cuts.end()) cut->second.water = {};
  });
}

std::optional<Upward> find_upward(const Basin& basin, Vec3 gravity) {
  std::optional<Upward> upward;
  for (int axis = 0; axis < basin.dimensions; ++axis)
    if (!basin.grid.is_periodic[axis] &&
        std::abs(gravity[axis]) > (upward ? std::abs(gravity[upward->axis]) : 0))
      upward = {axis, gravity[axis] < 0 ? 1 : -1};
  return upward;
}

}  // namespace fieldline::sph
