// Which bodies take their load from their reaction.

#include <map>

#include "fieldline/base/lists.hpp"
#include "fieldline/particles/basin.hpp"

namespace fieldline::sph {
namespace {

/// Along the axis that a plane lacks, and along a periodic one whose faces it comes near.
Bounds unbounded_where_wrapped(const Basin& basin, Bounds bounds, double margin) {
  for (int axis = 0; axis < 3; ++axis)
    if (axis >= basin.dimensions ||
        (basin.grid.is_periodic[axis] && (bounds.lower[axis] < basin.box.lower[axis] + margin ||
                                          bounds.upper[axis] > basin.box.upper[axis] - margin))) {
      bounds.lower[axis] = -Bounds::infinity;
      bounds.upper[axis] = Bounds::infinity;
    }
  return bounds;
}

/// Whether it stays out of the layers beyond the faces, which continue it.
bool is_within_domain(const Basin& basin, const Body& body) {
  const auto holds = [&](Vec3 point) {
    if (basin.dimensions == 2) point.z = 0;
    return is_finite(point) && distance_squared(basin.domain, {point, point}) == 0;
  };
  const Bounds& place = body.motion ? body.path : body.extent;
  return basin.domain.diagonal() == basin.box.diagonal() || (holds(place.lower) && holds(place.upper));
}

void exclude_neighbors(const Basin& basin, std::span<const WallSite> sites, std::vector<bool>& is_clear) {
  std::multimap<Index3, int> by_block;  // the bodies in blocks as wide as a particle's reach
  for (const WallSite& wall : sites) {
    Index3 block{};
    for (int axis = 0; axis < basin.dimensions; ++axis)
      block[axis] = static_cast<int>(std::floor(1.0 * wall.site[axis] / basin.layers(axis)));
    const auto [first, end] = by_block.equal_range(block);
    if (std::none_of(first, end, [&](const auto& entry) { return entry.second == wall.body; }))
      by_block.emplace(block, wall.body);
  }
  for (const auto& entry : by_block)
    for_each_site({3, 3, 3}, [&](const Index3& corner) {
      if (!is_clear[entry.second] || basin.bodies[entry.second].motion) return;
      const auto [first, end] = by_block.equal_range(entry.first + corner - Index3{1, 1, 1});
      is_clear[entry.second] =
          std::all_of(first, end, [&](const auto& other) { return other.second == entry.second; });
    });
}

/// The body with a motion, and those that it comes near.
void exclude_along_path(const Basin& basin, std::span<const WallSite> sites, int body,
                        std::vector<bool>& is_clear) {
  const Bounds path = unbounded_where_wrapped(basin, basin.bodies[body].path, basin.support);
  const auto pass = [&](int other, const Bounds& place) {
    if (other != body && distance_squared(path, place) < basin.support * basin.support)
      is_clear[body] = is_clear[other] = false;
  };
  for (const WallSite& wall : sites) pass(wall.body, {wall.position(basin), wall.position(basin)});
  for (const Basin::Mover& mover : basin.movers)
    if (const Body& other = basin.bodies[mover.body]; other.motion && is_finite(other.path.lower))
      pass(mover.body, other.path);
}

}  // namespace

std::vector<bool> find_reacting_bodies(const Basin& basin, std::span<const WallSite> sites) {
  const auto has_path = [](const Body& body) { return is_finite(body.path.lower); };
  std::vector<bool> is_clear = transformed(basin.bodies, [&](const Body& body) {
    return body.is_metered && (!body.moves() || has_path(body)) && is_within_domain(basin, body);
  });
  if (std::ranges::count(is_clear, true) > 0) exclude_neighbors(basin, sites, is_clear);
  for (int body = 0; body < count_of(is_clear); ++body)
    if (has_path(basin.bodies[body])) exclude_along_path(basin, sites, body, is_clear);
  for (std::size_t n = 0; n < is_clear.size(); ++n)
    is_clear[n] = is_clear[n] || basin.bodies[n].free || basin.bodies[n].is_paddle;
  return is_clear;
}

}  // namespace fieldline::sph
