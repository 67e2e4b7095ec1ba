#include <set>

#include "base/packer.hpp"
#include "fieldline/base/error.hpp"
#include "run/time_series.hpp"

namespace fieldline {
namespace {

/// Format 1 has the numbers of these side by side, in the order in which the observers read them.
const std::set<std::string> quantities_of_format_1{"center_m",
                                                   "density_kg_per_m3",
                                                   "depth_m",
                                                   "drag_coefficient",
                                                   "e_v_m",
                                                   "electric_j",
                                                   "flow_rate_m3_per_s",
                                                   "force_coefficient",
                                                   "force_n",
                                                   "fraction",
                                                   "h_a_m",
                                                   "height_m",
                                                   "highest_speed_m_per_s",
                                                   "kinetic_energy_j",
                                                   "layer_j",
                                                   "lift_coefficient",
                                                   "magnetic_j",
                                                   "max_m",
                                                   "mean_pressure_pa",
                                                   "mean_velocity_m_per_s",
                                                   "min_m",
                                                   "pressure_pa",
                                                   "saturation",
                                                   "torque_coefficient",
                                                   "torque_n_m",
                                                   "total_j",
                                                   "velocity_m_per_s",
                                                   "volume_m3"};

}  // namespace

void restore_unnamed(Members& members, std::span<TimeSeries::Quantity> quantities, std::size_t samples,
                     std::optional<double>& averaged_from) {
  TimeSeries::Quantity all;
  double from = 0;
  members("last", all.last.values)("history", all.history)("from", from);
  members("integral", all.integral)("least", all.least)("most", all.most);
  if (all.last.values.empty()) return;
  if (!all.integral.empty()) averaged_from = from;
  std::size_t first = 0, column = 0;
  for (auto& [last, history, integral, least, most] : quantities) {
    const bool is_maxwells = last.path.back() == "e_v_m" || last.path.back() == "h_a_m";
    const bool is_center_of_phase = last.path.back() == "center_m" && last.path.front() == "phases";
    if (!quantities_of_format_1.contains(last.path.back()) || (is_maxwells && !last.has_history) ||
        is_center_of_phase)
      continue;
    const std::size_t size = last.values.size();
    const auto take = [&](const std::vector<double>& numbers, std::size_t at, std::vector<double>& own) {
      if (at + size <= numbers.size()) std::copy_n(&numbers[at], size, std::back_inserter(own));
    };
    last.values.clear();
    take(all.last.values, first, last.values);
    take(all.integral, first, integral);
    take(all.least, first, least);
    take(all.most, first, most);
    for (std::size_t row = 0; last.has_history && row < samples; ++row)
      take(all.history, row * (all.history.size() / samples) + column, history);
    first += size;
    column += last.has_history ? size : 0;
  }
  if (first != all.last.values.size() || column * samples != all.history.size())
    throw InputError("the saved state has samples of {} numbers, not of {}", all.last.values.size(), first);
}

}  // namespace fieldline
