#include "lbm/driver.hpp"

#include "lbm/survey.hpp"

namespace fieldline::lbm {

double measure_inflow(const Solver& solver, int patch) {
  const auto total = [&](Solver::LinkQuantity quantity) {
    const std::vector<double> values = solver.read_patch(patch, quantity);
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  return total(Solver::LinkQuantity::arrived) - total(Solver::LinkQuantity::left);
}

Driver::Driver(const FlowModel& model, const FlowPlan& plan, const std::vector<Patch>& patches, Solver& solver)
    : plan_(plan),
      patches_(patches),
      solver_(solver),
      units_(model, plan),
      acceleration_(model.acceleration()),
      states_(patches.size()) {
  for (const Patch& patch : patches_) {
    const bool is_outlet = gives_pressure(patch.condition);
    if (is_outlet) outlet_area_ += patch.total_area * units_.speed / units_.flow_rate;
    for (const int link : patch.some_links(patch.varies_in_time() ? 16 : 0))
      signals_.emplace_back([&patch, link, unit = is_outlet ? units_.pressure / 10 : units_.speed](double time) {
        return patch.value(link, time) / unit;
      });
  }
  for (int axis = 0; axis < 3; ++axis)
    for (const Vec3& place : some_centers(model.domain->fluid, 4))
      if (const Quantity& part = acceleration_.parts[axis]; part.varies_in_time)
        signals_.emplace_back([&part, place, unit = units_.speed / (1000 * units_.time)](double time) {
          return part.at(place, time) / unit;
        });
  set_force(0);
}

/// The slope is a raised cosine.
double Driver::ramp(int step) const {
  if (step >= plan_.ramp_steps) return 1;
  const double share = 1.0 * step / plan_.ramp_steps;
  return share - std::sin(2 * pi * share) / (2 * pi);
}

bool Driver::is_ramped(const Patch& patch) const {
  return patch.condition == Condition::velocity || (patch.condition == Condition::wall && plan_.ramps_walls);
}

/// Over which the drives stay close to straight lines.
int Driver::straight_span(int steps) const {
  const int now = solver_.steps();
  if (now < plan_.ramp_steps) steps = std::min({steps, plan_.ramp_steps - now, std::max(2, plan_.ramp_steps / 32 * 2)});
  const double tolerance = 3e-4 * plan_.mach * sound_speed;
  const auto is_bent = [&](const std::function<double(double)>& signal) {
    const auto at = [&](double share) { return signal((now + share * steps) * units_.time); };
    const double start = at(0), rise = at(1) - start;
    return std::ranges::any_of(std::array{0.25, 0.5, 0.75},
                               [&](double share) { return std::abs(start + share * rise - at(share)) > tolerance; });
  };
  while (steps > 1 && std::ranges::any_of(signals_, is_bent)) steps /= 2;
  return steps;
}

std::vector<double> Driver::values_at(const Patch& patch, int step) {
  std::vector<double>& unramped = states_[patch.index].unramped;
  if (unramped.empty() || patch.varies_in_time()) {
    unramped = patch.values(step * units_.time);
    for (double& value : unramped)
      value = gives_pressure(patch.condition) ? (value - plan_.reference_pressure) / units_.pressure : value / units_.speed;
  }
  std::vector<double> values = unramped;
  const double share = is_ramped(patch) ? ramp(step) : 1;
  for (double& value : values) value *= share;
  return values;
}

/// The kernel adds the density of a sound wave with the cell's speed. This takes out all of that speed but
/// the part that is sound: the quick changes of the whole outflow that the inlets do not explain. The slow ones
/// follow at the rate that damps the lowest tone of a duct critically.
void Driver::absorb(const Patch& patch, int span, double next_inflow, std::vector<double>& values) {
  double& slow = states_[patch.index].slow_excess;
  const double area = patch.total_area * units_.speed / units_.flow_rate;
  const double excess = solver_.steps() == 0 ? 0 : -measure_inflow(solver_, patch.index) / area - inflow_ / outlet_area_;
  const double memory = 3.6 * plan_.crossing_steps;
  slow += solver_.steps() == last_span_ && plan_.ramp_steps == 0 ? excess : (excess - slow) * span / (memory + span);
  const double shift = slow - excess + (next_inflow - inflow_) / outlet_area_;
  states_[patch.index].offset = -shift / sound_speed * area / outlet_area_;
  const std::vector<double> speeds = solver_.read_patch(patch.index, Solver::LinkQuantity::speed);
  for (int link = 0; link < patch.count(); ++link) values[link] -= (speeds[link] + shift) / sound_speed;
}

double Driver::outlet_offset() const {
  double sum = 0;
  for (const State& state : states_) sum += state.offset;
  return sum;
}

void Driver::set_force(double time) {
  const double unit = units_.speed / units_.time;
  if (!acceleration_.varies_in_space()) return solver_.set_force(acceleration_.at({}, time) / unit);
  solver_.set_force(Vec3{1, 1, 1} / unit);
  solver_.set_force_profile([field = acceleration_, grid = solver_.domain().grid(), time](const Index3& cell) {
    return field.at(grid.center_of(cell), time);
  });
}

int Driver::prepare(int steps) {
  const int now = solver_.steps(), span = straight_span(steps);
  if (acceleration_.varies_in_time()) set_force((now + span / 2.0) * units_.time);
  const auto inflow_of = [&](const Patch& patch, const std::vector<double>& values) {
    return patch.condition == Condition::velocity ? patch.inflow(values) * units_.speed / units_.flow_rate : 0;
  };
  if (now == 0) {
    for (const Patch& patch : patches_) {
      std::vector<double>& given = states_[patch.index].given = values_at(patch, 0);
      inflow_ += inflow_of(patch, given);
      if (patch.condition == Condition::outflow) absorb(patch, 0, inflow_, given);
    }
  }

  double next_inflow = inflow_;
  // Outflows need the inflow first.
  for (const bool takes_outflows : {false, true})
    for (const Patch& patch : patches_) {
      const bool is_outflow = patch.condition == Condition::outflow;
      // One span after a ramp, both ends of the span have the last value.
      const bool changes = now == 0 || is_outflow || patch.varies_in_time() ||
                           (is_ramped(patch) && now - last_span_ < plan_.ramp_steps);
      if (is_outflow != takes_outflows || !changes) continue;
      std::vector<double>& given = states_[patch.index].given;
      std::vector<double> next = values_at(patch, now + span);
      next_inflow += inflow_of(patch, next) - inflow_of(patch, given);
      if (is_outflow) absorb(patch, span, next_inflow, next);
      solver_.set_patch_values(patch.index, given, next);
      given = std::move(next);
    }
  solver_.set_value_span(span);
  inflow_ = next_inflow;
  return last_span_ = span;
}

}  // namespace fieldline::lbm
