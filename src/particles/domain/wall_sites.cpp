// The skin of the solids, which is all that the fluid can feel of them.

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

/// The solid in a site's cell.
struct SolidPart {
  int body;
  CellPart part;
};

/// Adds the sites with solid, in a part of the lattice and in a margin around it, that are near one which
/// fluid may reach.
template <class SolidAt>
void add_skin(const Basin& basin, VoxelGrid part, bool is_margin_wet, const SolidAt& solid_at,
              std::vector<WallSite>& sites) {
  Index3 first{}, margin{};
  const VoxelGrid inner{part.size};
  for (int axis = 0; axis < 3; ++axis) {
    margin[axis] = part.is_periodic[axis] ? 0 : basin.layers(axis);
    first[axis] = static_cast<int>(part.origin[axis]) - margin[axis];
    part.size[axis] += 2 * margin[axis];
  }
  // The bits say that a site is not all solid, that it is mostly not, and that it has none.
  enum : std::uint8_t { cut = 1, wet = 2, clear = 4 };
  Voxels near(part, false);
  auto next = near.open.begin();
  for_each_site(part.size, [&](const Index3& site) {
    const bool is_inner = inner.wrapped(site - margin).has_value();
    const double solid = is_inner ? solid_at(first + site).part.fraction : is_margin_wet ? 0 : 1;
    *next++ = (solid < 1 ? cut : 0) | (solid < 0.5 ? wet : 0) | (solid == 0 ? clear : 0);
  });
  const std::vector<std::uint8_t> kinds = near.open;
  for (int axis = 0; axis < basin.dimensions; ++axis) spread(near, axis, basin.layers(axis));
  std::int64_t index = -1;
  for_each_site(part.size, [&](const Index3& site) {
    ++index;
    if (near.open[index] == 0 || (kinds[index] & clear) != 0) return;
    const auto [body, solid] = solid_at(first + site);
    if (solid.fraction == 0) return;
    WallSite wall{first + site, static_cast<std::uint16_t>(body),   false,
                  false,        static_cast<float>(solid.fraction), {}};
    for (int axis = 0; axis < 3; ++axis) wall.offset[axis] = static_cast<float>(solid.offset[axis]);
    for (int face = 0; face < 2 * basin.dimensions && (kinds[index] & wet) == 0; ++face) {
      const auto is_wet = [&](int by) {
        Index3 other = site;
        other[face / 2] += face % 2 == 0 ? -by : by;
        const auto wrapped = part.wrapped(other);
        return wrapped && (kinds[part.index_of(*wrapped)] & wet) != 0;
      };
      if (!is_wet(1)) continue;
      wall.is_exposed = true;
      for (int by = 1; by < basin.layers(face / 2); ++by) wall.is_thin = wall.is_thin || is_wet(-by);
    }
    sites.push_back(wall);
  });
}

}  // namespace

std::vector<WallSite> find_wall_sites(const Basin& basin) {
  std::vector<WallSite> sites;
  const auto fixed_at = [&](const Index3& site) {
    const SiteParts parts = basin.parts_at(site);
    return SolidPart{parts.body, parts.fixed};
  };
  add_skin(basin, basin.grid, false, fixed_at, sites);
  for (const Basin::Mover& mover : basin.movers) {
    const VoxelGrid& grid = mover.inside.centers.grid;
    add_skin(
        basin, grid, true,
        [&](const Index3& site) {
          return SolidPart{mover.body, mover.inside.part_of(site - first_site(grid))};
        },
        sites);
  }
  const auto rank = [&](const WallSite& wall) {
    const Body& body = basin.bodies[wall.body];
    return std::tuple(body.moves(), body.is_metered, wall.body);
  };
  if (!std::ranges::is_sorted(sites, {}, rank)) std::ranges::stable_sort(sites, {}, rank);
  return sites;
}

}  // namespace fieldline::sph
