#pragma once

// What the flows share of their output. A `Sample` has a `velocity` and a `pressure`.

#include "case/time_series.hpp"
#include "problems/common/figures.hpp"

namespace fieldline {

inline constexpr int most_history_rows = 20000;
inline constexpr int most_lattice_points_with_history = 16;

/// A member of `[time]`.
inline const NumberKey average_key{
    {.name = "average_from",
     .unit = "s",
     .range = {0},
     .help = "Adds the mean, the least and the greatest of each result from then on."}};

/// Returns the end of what it wrote.
inline double* put(double* out, Vec3 vector, int dimensions) {
  for (int axis = 0; axis < dimensions; ++axis) *out++ = vector[axis];
  return out;
}

/// Returns where the numbers of `put_samples` go.
inline int add_probe_entries(TimeSeries& series, const PointSet& probe, int dimensions, bool has_history) {
  const int count = count_of(probe.points);
  const int first = series.add({{"probes", probe.name, "velocity_m_per_s"}, dimensions, count, has_history});
  series.add({{"probes", probe.name, "pressure_pa"}, 0, count, has_history});
  return first;
}

template <class Sample>
void put_samples(double* out, const std::vector<Sample>& samples, int dimensions) {
  for (const Sample& sample : samples) out = put(out, sample.velocity, dimensions);
  for (const Sample& sample : samples) *out++ = sample.pressure;
}

/// Adds rows to the table of the probes, figures, and a field for a plane. `more` are further numbers of each
/// point, of which the first is shown.
template <class Sample>
void report_probe(Result& result, const PointSet& probe, const std::vector<Sample>& samples,
                  const std::vector<std::string>& fields, const std::vector<FieldArray>& more = {}) {
  std::vector<std::string> columns{
      "probe",      "x_m", "y_m", "z_m", "velocity_x_m_per_s", "velocity_y_m_per_s", "velocity_z_m_per_s",
      "pressure_pa"};
  std::vector<FieldArray> arrays{{"velocity_m_per_s", {}, 3}, {"pressure_pa", {}}};
  for (const FieldArray& array : more) columns.push_back(arrays.emplace_back(array).name);
  Table& table = result.table("probes", columns);
  for (std::size_t n = 0; n < samples.size(); ++n) {
    const Vec3 point = probe.points[n], velocity = samples[n].velocity;
    table.rows.push_back(
        {probe.name, point.x, point.y, point.z, velocity.x, velocity.y, velocity.z, samples[n].pressure});
    for (const FieldArray& array : more) table.rows.back().emplace_back(array.values[n]);
    arrays[0].values.insert(arrays[0].values.end(), {velocity.x, velocity.y, velocity.z});
    arrays[1].values.push_back(samples[n].pressure);
  }
  if (!more.empty()) show_point_set(result, probe, more[0].name, more[0].values);
  show_point_set(result, probe, "speed_m_per_s", magnitudes(arrays[0]));
  show_point_set(result, probe, arrays[1].name, arrays[1].values);
  FieldPiece piece{probe.points, probe.triangles, chosen_arrays(std::move(arrays), fields)};
  if (!piece.triangles.empty() && !piece.point_data.empty())
    result.fields.push_back({"probe-" + probe.name, {}, std::move(piece)});
}

[[nodiscard]] inline std::string missed_points_warning(const std::string& probe, long long count,
                                                       Vec3 first) {
  return fmt::format("The probe '{}' has no value at {} inside a solid or outside the domain, such as {}.",
                     probe, counted(count, "point"), format_point(first));
}

}  // namespace fieldline
