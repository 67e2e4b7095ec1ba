// The fluid in the cells that a surface cuts.

#include <map>

#include "fieldline/particles/basin.hpp"

namespace fieldline::sph {

std::unordered_map<std::int64_t, CellPart> find_fluid_parts(const Basin& basin) {
  std::unordered_map<std::int64_t, CellPart> parts;
  std::map<std::int64_t, CellPart> slivers;  // in order, so that their sums repeat
  for (const auto& [index, cut] : basin.cuts) {
    const CellPart fluid = cut.fluid();
    if (basin.labels[index] == Basin::fluid)
      parts[index] = {std::max(fluid.fraction, 0.05), fluid.offset};
    else if (fluid.fraction > 0)
      slivers[index] = fluid;
  }
  for (const auto& [index, sliver] : slivers) {
    std::optional<std::pair<std::int64_t, Vec3>>
        nearest;  // a site, and the sliver's centroid as seen from it
    for_each_site({3, 3, 2 * basin.dimensions - 3},
                  [&, from = basin.grid.cell_at(index), at = sliver.offset](const Index3& corner) {
                    const Index3 step = corner - Index3{1, 1, basin.dimensions - 2};
                    const auto site = basin.grid.wrapped(from + step);
                    const Vec3 offset = at - vector_of(step);
                    if (site && basin.label_at(*site) == Basin::fluid &&
                        (!nearest || norm(offset) < norm(nearest->second) - 1e-9))
                      nearest = {basin.grid.index_of(*site), offset};
                  });
    if (!nearest) continue;
    CellPart& taker = parts.try_emplace(nearest->first, CellPart{1}).first->second;
    taker = sum_of(taker, {sliver.fraction, nearest->second});
  }
  return parts;
}

WettedSection find_wetted_section(const Basin& basin, int face, Upward up, bool is_beyond) {
  const int axis = face / 2;
  const double rise = basin.spacing[up.axis], area = basin.volume() / basin.spacing[axis];
  const auto layer = static_cast<int>(std::lround(
                         basin.along(axis, face % 2 == 0 ? basin.domain.lower : basin.domain.upper))) -
                     face % 2 + (is_beyond ? step_through(face)[axis] : 0);
  Index3 size = basin.grid.size;
  size[axis] = 1;
  WettedSection section;
  std::map<double, double> widths;  // by the height of the sites, of what is not solid
  for_each_site(size, [&](Index3 site) {
    site[axis] = layer;
    const SiteParts parts = basin.parts_at(site);
    const double fluid = parts.fluid().fraction, height = up.sign * basin.position_of(site)[up.axis];
    if (fluid == 0) return;
    section.area += fluid * area;
    section.level = std::max(section.level, height + (parts.water.fraction - 0.5) * rise);
    section.bed = std::min(section.bed, height + (parts.fixed.fraction - 0.5) * rise);
    widths[height] += (1 - parts.fixed.fraction) * area / rise;
  });
  if (!widths.empty()) section.width = widths.rbegin()->second;
  return section;
}

}  // namespace fieldline::sph
