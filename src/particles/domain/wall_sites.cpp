// The skin of the solids, which is all that the fluid can feel of them.

#include <tuple>

#include "fieldline/particles/basin.hpp"

namespace fieldline::sph {
namespace {

/// Opens the cells within `layers` of an open one along an axis.
void spread(Voxels& voxels, int axis, int layers) {
  const std::vector<std::uint8_t> before = voxels.open;
  const Index3& size = voxels.grid.size;
  const std::int64_t stride = axis == 0 ? 1 : std::int64_t{size[0]} * (axis == 1 ? 1 : size[1]);
  const std::int64_t line = stride * size[axis];
  for (std::int64_t first = 0; first < voxels.grid.cell_count(); first += line) {
    const auto join = [&](std::int64_t to, std::int64_t from, std::int64_t count) {
      std::uint8_t* const after = voxels.open.data() + first + to;
      const std::uint8_t* const source = before.data() + first + from;
#pragma omp simd
      for (std::int64_t n = 0; n < count; ++n) after[n] |= source[n];
    };
    for (std::int64_t by = stride; by <= layers * stride && by < line; by += stride) {
      join(by, 0, line - by);
      join(0, by, line - by);
      if (!voxels.grid.is_periodic[axis]) continue;
      join(0, line - by, by);
      join(line - by, 0, by);
    }
  }
}

/// Adds the solid sites, in a part of the lattice and in a margin around it, that are near a site which fluid
/// may reach. `body_at` gives a site's body, or a negative number.
template <class BodyAt>
void add_skin(const Basin& basin, VoxelGrid part, bool is_margin_wet, const BodyAt& body_at,
              std::vector<WallSite>& sites) {
  Index3 first{}, margin{};
  const Index3 size = part.size;
  for (int axis = 0; axis < 3; ++axis) {
    margin[axis] = part.is_periodic[axis] ? 0 : basin.layers(axis);
    first[axis] = static_cast<int>(part.origin[axis]) - margin[axis];
    part.size[axis] += 2 * margin[axis];
  }
  Voxels near(part, false);
  auto next = near.open.begin();
  const VoxelGrid inner{size};
  for_each_site(part.size, [&](const Index3& site) {
    *next++ = inner.wrapped(site - margin) ? body_at(first + site) < 0 : is_margin_wet;
  });
  const std::vector<std::uint8_t> wet = near.open;
  for (int axis = 0; axis < basin.dimensions; ++axis) spread(near, axis, basin.layers(axis));
  std::int64_t index = -1;
  for_each_site(part.size, [&](const Index3& site) {
    ++index;
    const int body = near.open[index] > wet[index] ? body_at(first + site) : -1;
    if (body < 0) return;
    WallSite wall{first + site, static_cast<std::uint16_t>(body), 0, false};
    for (int face = 0; face < 2 * basin.dimensions; ++face) {
      const auto is_wet = [&](int by) {
        Index3 other = site;
        other[face / 2] += face % 2 == 0 ? -by : by;
        const auto wrapped = part.wrapped(other);
        return wrapped && wet[part.index_of(*wrapped)] != 0;
      };
      if (!is_wet(1)) continue;
      wall.faces |= 1 << face;
      for (int by = 1; by < basin.layers(face / 2); ++by) wall.is_thin = wall.is_thin || is_wet(-by);
    }
    sites.push_back(wall);
  });
}

}  // namespace

std::vector<WallSite> find_wall_sites(const Basin& basin) {
  std::vector<WallSite> sites;
  const auto fixed_body_at = [&](const Index3& site) {
    const int body = basin.label_at(site) - Basin::first_body;
    return body >= 0 && basin.bodies[body].motion ? -1 : body;
  };
  add_skin(basin, basin.grid, false, fixed_body_at, sites);
  for (const Basin::Mover& mover : basin.movers) {
    const Index3 first = first_site(mover.inside.grid);
    add_skin(
        basin, mover.inside.grid, true,
        [&](const Index3& site) { return mover.inside.is_open(site - first) ? mover.body : -1; }, sites);
  }
  const auto rank = [&](const WallSite& wall) {
    const Body& body = basin.bodies[wall.body];
    return std::tuple(body.motion != nullptr, body.is_metered, wall.body);
  };
  if (!std::ranges::is_sorted(sites, {}, rank)) std::ranges::stable_sort(sites, {}, rank);
  return sites;
}

}  // namespace fieldline::sph
