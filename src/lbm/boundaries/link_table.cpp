#include "lbm/boundaries/link_table.hpp"

#include <numeric>

namespace fieldline::lbm {
namespace {

/// The crossing at which a population arrives that leaves over `crossing` and is reflected like light. There
/// is none in a corner, or on a surface that lies along no axis.
const Crossing* find_reflection(const Domain& domain, const Crossing& crossing) {
  const auto axis = crossing.normal_axis();
  if (!axis) return nullptr;
  Index3 tangent = domain.velocities[crossing.direction];
  tangent[*axis] = 0;
  const Index3 cell = domain.grid().cell_at(crossing.cell);
  const auto neighbour = domain.grid().wrapped(cell + tangent);
  if (!neighbour) return nullptr;
  const Crossing* const other = domain.crossing_of(
      *neighbour, domain.velocities.find(domain.velocities[crossing.direction] - tangent - tangent));
  const bool is_alike = other != nullptr && other->normal_axis() == axis &&
                        domain.patches[other->patch] == domain.patches[crossing.patch];
  // Nothing passes between cells that touch only at an edge.
  const bool has_way = !domain.seals_diagonals || std::ranges::count(tangent, 0) > 1 ||
                       domain.fluid.is_open(cell + Index3{tangent[0], *axis == 0 ? tangent[1] : 0, 0}) ||
                       domain.fluid.is_open(cell + Index3{0, *axis == 0 ? 0 : tangent[1], tangent[2]});
  return is_alike && has_way ? other : nullptr;
}

/// With the indices of crossings in place of records.
Link make_link(const Domain& domain, int index) {
  const Crossing& crossing = domain.crossings[index];
  const Condition condition = domain.patches[crossing.patch];
  const int arriving = VelocitySet::opposite(crossing.direction);
  Link link{index,
            index,
            0.5F,
            LINK_NEAR_WALL,
            condition == Condition::outflow,
            static_cast<unsigned char>(arriving),
            0,
            static_cast<unsigned char>(3 - std::ranges::count(domain.velocities[arriving], 0)),
            {}};
  for (int axis = 0; axis < 3; ++axis)
    link.normal[axis] = static_cast<signed char>(std::lround(127 * crossing.normal[axis]));

  const bool is_open = condition == Condition::pressure || condition == Condition::outflow;
  if (condition == Condition::wall) {
    link.fraction = acting_fraction(domain, crossing);
    if (link.fraction > 0.5) link.kind = LINK_FAR_WALL, link.sent = arriving;
  } else if (const Crossing* other =
                 condition == Condition::velocity ? nullptr : find_reflection(domain, crossing)) {
    link.kind = is_open                        ? LINK_COPIED_PRESSURE
                : condition == Condition::slip ? LINK_SLIP
                                               : LINK_STOKES_MIRROR;
    link.sent = is_open ? VelocitySet::opposite(other->direction) : crossing.direction;
    link.partner = static_cast<int>(other - domain.crossings.data());
  } else if (is_open && crossing.normal_axis()) {
    link.kind = LINK_COPIED_PRESSURE;
    link.sent = arriving;
  } else if (is_open) {
    link.kind = LINK_OBLIQUE_PRESSURE;
  }
  return link;
}

}  // namespace

float acting_fraction(const Domain& domain, const Crossing& crossing) {
  if (domain.patches[crossing.patch] != Condition::wall || std::abs(crossing.fraction - 0.5) < 1e-4)
    return 0.5F;
  const Index3 cell = domain.grid().cell_at(crossing.cell);
  const int back = VelocitySet::opposite(crossing.direction);
  const bool is_open_behind =
      domain.fluid.is_open(cell + domain.velocities[back]) && domain.crossing_of(cell, back) == nullptr;
  return crossing.fraction > 0.5 || is_open_behind ? crossing.fraction : 0.5F;
}

LinkTable::LinkTable(const Device& device, const Domain& domain, const CellTable& table, Precision precision)
    : before(domain.patches.size()), totals(before), row_starts(table.rows + 1) {
  const Slab& slab = table.slab;
  const std::int64_t width = domain.grid().size[0];
  const std::span<const Crossing> own = domain.crossings_in(slab.own.first * width, slab.own.end * width);
  const int first = static_cast<int>(own.data() - domain.crossings.data()), count = count_of(own);
  std::vector<int> record_of(count), counts(before);
  for (int n = 0; n < count_of(domain.crossings); ++n) {
    const int patch = domain.crossings[n].patch;
    ++totals[patch];
    if (n < first)
      ++before[patch];
    else if (n < first + count)
      record_of[n - first] = counts[patch]++;
  }
  for (const int members : counts) patch_starts.push_back(patch_starts.back() + members);
  for (int n = 0; n < count; ++n) record_of[n] += patch_starts[own[n].patch];

  std::vector<Link> made(count);
#pragma omp parallel for
  for (int n = 0; n < count; ++n) made[n] = make_link(domain, first + n);
  const auto is_own = [&](int index) { return index >= first && index < first + count; };
  std::map<int, Halo::Route> routes;
  const auto route_to = [&](int index) -> Halo::Route& {
    return routes[slab.owner_of(static_cast<int>(domain.crossings[index].cell / width))];
  };
  for (Link& link : made) {
    link.record = record_of[link.record - first];
    if (is_own(link.partner)) {
      link.partner = record_of[link.partner - first];
    } else {
      route_to(link.partner).ghosts.add(records());
      link.partner = records();
      ++ghost_count;
    }
  }
  for (int n = 0; n < count_of(domain.crossings); ++n)
    if (!is_own(n) && slab.place_in_window(static_cast<int>(domain.crossings[n].cell / width)) >= 0)
      if (const int partner = make_link(domain, n).partner; is_own(partner))
        route_to(n).own.add(record_of[partner - first]);
  halo = Halo(device, size_of(precision), routes);
  has_senders = std::ranges::any_of(made, [](const Link& link) { return link.sent != 0; });
  has_pressures =
      std::ranges::any_of(made, [](const Link& link) { return link.kind >= LINK_COPIED_PRESSURE; });

  std::vector<BorderCell> border;
  for (int n = 0; n < count; ++n) {
    if (n > 0 && own[n].cell == own[n - 1].cell) continue;
    border.push_back({table.place_of(own[n].cell), n});
    ++row_starts[border.back().cell / table.pitch + 1];
  }
  std::partial_sum(row_starts.begin(), row_starts.end(), row_starts.begin());
  border.push_back({0, count});
  cells = device.upload(border);
  links = device.upload(made);
  row_borders = device.upload(row_starts);
}

}  // namespace fieldline::lbm
