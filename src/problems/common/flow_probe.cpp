#include "problems/common/flow_probe.hpp"

#include "problems/common/figures.hpp"

namespace fieldline {

FlowProbe::FlowProbe(const PointSet& probe, int dimensions, int most_points_with_history,
                     std::vector<std::string> fields, Sampler sampler)
    : probe_(probe), dimensions_(dimensions), fields_(std::move(fields)), sampler_(std::move(sampler)) {
  has_history = count_of(probe.points) <= most_points_with_history;
}

Readings FlowProbe::read() {
  Readings readings{{"probes", probe_.name}};
  for (const auto& [name, values, components] : sampler_()) {
    std::vector<double> kept;
    for (int n = 0; n < count_of(values); ++n)
      if (n % components < dimensions_) kept.push_back(values[n]);
    readings.add(name, std::move(kept), components > 1 ? dimensions_ : 0, count_of(probe_.points));
  }
  return readings;
}

void FlowProbe::report(Result& result, const TimeSeries& /*series*/) {
  std::vector<FieldArray> arrays = sampler_();
  std::vector<std::string> columns{
      "probe", "x_m", "y_m", "z_m", "velocity_x_m_per_s", "velocity_y_m_per_s", "velocity_z_m_per_s"};
  for (const FieldArray& array : std::span(arrays).subspan(1)) columns.push_back(array.name);
  Table& table = result.table("probes", columns);
  for (std::size_t n = 0; n < probe_.points.size(); ++n) {
    const Vec3 point = probe_.points[n];
    table.rows.push_back({probe_.name, point.x, point.y, point.z});
    for (const auto& [name, values, components] : arrays)
      std::copy_n(&values[n * components], components, std::back_inserter(table.rows.back()));
  }
  if (arrays.size() > 2) show_point_set(result, probe_, arrays[2].name, arrays[2].values);
  show_point_set(result, probe_, "speed_m_per_s", magnitudes(arrays[0]));
  show_point_set(result, probe_, arrays[1].name, arrays[1].values);
  FieldPiece piece{probe_.points, probe_.triangles, chosen_arrays(std::move(arrays), fields_)};
  if (!piece.triangles.empty() && !piece.point_data.empty())
    result.fields.push_back({"probe-" + probe_.name, {}, std::move(piece)});
}

std::string missed_points_warning(const std::string& probe, long long count, Vec3 first) {
  return fmt::format("The probe '{}' has no value at {} inside a solid or outside the domain, such as {}.",
                     probe, counted(count, "point"), format_point(first));
}

}  // namespace fieldline
