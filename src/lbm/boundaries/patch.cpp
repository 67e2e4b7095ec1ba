#include "lbm/boundaries/patch.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::lbm {

std::vector<Patch> Patch::all_of(const FlowModel& model) {
  if (model.boundary_values.size() != model.domain->patches.size())
    throw InputError("the domain has {} patches, but there are {} boundary values",
                     model.domain->patches.size(), model.boundary_values.size());
  std::vector<Lists> by_level(model.boundary_values.size());
  for (const auto& domain : model.lattices())
    for (auto lists = by_level.begin(); const std::vector<int>& crossings : domain->crossings_by_patch()) {
      lists->items.insert(lists->items.end(), crossings.begin(), crossings.end());
      lists++->close_list();
    }
  std::vector<Patch> patches;
  patches.reserve(by_level.size());
  for (Lists& crossings : by_level) patches.push_back({model, count_of(patches), std::move(crossings)});
  return patches;
}

Patch::Patch(const FlowModel& model, int its_index, Lists crossings)
    : index(its_index),
      condition(model.domain->patches[index]),
      level_starts(std::move(crossings.starts)),
      model_(&model),
      domains_(model.lattices()),
      crossings_(std::move(crossings.items)),
      gradient_(model.hydrostatic_gradient()),
      face_area_(model.cell_volume() / model.domain->grid().spacing) {
  for (int link = 0; link < count(); ++link) {
    total_area += area(link);
    bounds.add(place(link));
  }
  if (!given().flow_rate) return;
  unit_flow_ = inflow(shape(0));
  if (!(unit_flow_ > 0)) throw InputError("{}: the profile of the inflow carries no flow", given().name);
}

int Patch::link_of(int level, const Crossing& own) const {
  const std::span<const int> all(crossings_.data() + level_starts[level],
                                 crossings_.data() + level_starts[level + 1]);
  return level_starts[level] + position_in(all, static_cast<int>(&own - domains_[level]->crossings.data()));
}

double Patch::share(int link) const {
  if (!domain(link).owns(crossing(link).cell)) return 0;
  return 1.0 / (1LL << level_of(link) * (model_->domain->velocities.dimensions() - 1));
}

std::optional<int> Patch::first_level() const {
  for (int link = 0; link < count(); ++link)
    if (share(link) > 0) return level_of(link);
  return std::nullopt;
}

double Patch::flux_area(int link) const {
  return 6 * model_->domain->velocities.weight(crossing(link).direction) * face_area_ * share(link);
}

double Patch::area(int link) const {
  const Vec3 step = way(link);
  return dot(step, step) == 1 ? face_area_ * share(link) * dot(step, crossing(link).unit_normal()) : 0;
}

Vec3 Patch::center() const {
  Vec3 sum;
  for (int link = 0; link < count(); ++link) sum = sum + area(link) / total_area * place(link);
  return sum;
}

std::vector<int> Patch::some_links(int most) const {
  std::vector<int> links(std::min(most, count()));
  for (int n = 0; n < count_of(links); ++n)
    links[n] = count() <= most ? n : static_cast<int>(count() * std::fmod(0.5 + scattered(n), 1));
  return links;
}

bool Patch::varies_in_time() const {
  const std::optional<Quantity>& flow_rate = given().flow_rate;
  return shape_varies() || (flow_rate && flow_rate->varies_in_time);
}

bool Patch::shape_varies() const {
  return given().velocity.varies_in_time() || given().inflow.varies_in_time ||
         given().pressure.varies_in_time;
}

double Patch::strength(double time) const {
  const std::optional<Quantity>& flow_rate = given().flow_rate;
  return flow_rate ? flow_rate->at({}, time) / unit_flow_ : 1;
}

Vec3 Patch::velocity(const BoundaryValue& own, int link, double time) const {
  const Vec3 at = place(link);
  return own.velocity.at(at, time) - own.inflow.at(at, time) * crossing(link).unit_normal();
}

double Patch::value(const BoundaryValue& own, int link, double time) const {
  if (gives_pressure(condition))
    return own.pressure.at(place(link), time) -
           dot(gradient_, own.pressure.varies_in_space ? place(link) : bounds.center());
  return -dot(way(link), velocity(own, link, time));
}

std::vector<double> Patch::shape(double time) const {
  std::vector<double> all(count());
  // Copying a formula for each thread costs as much as some thousand values.
  if (count() < 4096)
    for (int link = 0; link < count(); ++link) all[link] = value(given(), link, time);
  else
    parallel_for_with_copies(count(), given(),
                             [&](const BoundaryValue& own, int link) { all[link] = value(own, link, time); });
  return all;
}

double Patch::inflow(std::span<const double> values) const {
  double flow = 0;
  for (int link = 0; link < count(); ++link) flow += flux_area(link) * values[link];
  return flow;
}

void Patch::remove_inflow(std::span<double> values) const {
  if (std::ranges::all_of(values, [](double value) { return value == 0; })) return;
  // At the edge of an inlet or outlet, what a sliding wall drags along passes through that.
  const auto is_inner = [&](int link) {
    const int cell = crossing(link).cell;
    return std::ranges::none_of(domain(link).crossings_in(cell, cell + 1), [&](const Crossing& other) {
      return is_inlet_or_outlet(model_->domain->patches[other.patch]);
    });
  };
  if (inner_links_.empty()) {
    inner_links_ = indices(count());
    std::erase_if(inner_links_, std::not_fn(is_inner));
  }
  double flow = 0, area = 0;
  for (const int link : inner_links_) {
    flow += flux_area(link) * values[link];
    area += flux_area(link);
  }
  for (const int link : inner_links_) values[link] -= flow / area;
}

Quantity guess_pressure(const std::vector<Patch>& patches, double spacing) {
  std::vector<std::pair<Bounds, double>> outlets;
  for (const Patch& patch : patches) {
    if (!gives_pressure(patch.condition)) continue;
    const std::vector<double> values = patch.shape(0);
    outlets.emplace_back(patch.bounds, std::accumulate(values.begin(), values.end(), 0.0) / patch.count());
  }
  const auto blend = [outlets, spacing](Vec3 place, double) {
    double sum = 0, weights = 0;
    for (const auto& [bounds, pressure] : outlets) {
      const double weight = 1 / std::max(std::sqrt(distance_squared(bounds, {place, place})), 1e-3 * spacing);
      sum += weight * pressure;
      weights += weight;
    }
    return outlets.empty() ? 0 : sum / weights;
  };
  return {blend, true, false};
}

}  // namespace fieldline::lbm
