#include "problems/free_surface/instruments.hpp"

#include "fieldline/base/lists.hpp"
#include "problems/common/figures.hpp"
#include "problems/common/flow_probe.hpp"
#include "problems/free_surface/wave_statistics.hpp"

namespace fieldline {
namespace {

constexpr int most_points_with_history = 64, most_spectra = 6;
constexpr double most_rungs = 2e7;  // the points at which the gauges of one set look for fluid

/// Brings points into the box along periodic axes, and along `spare`.
Vec3 within_box(const sph::Basin& basin, Vec3 point, int spare) {
  for (int axis = 0; axis < 3; ++axis) {
    const double low = basin.domain.lower[axis], period = basin.domain.upper[axis] - low;
    if (axis == spare || axis >= basin.dimensions) point[axis] = low;
    if (basin.grid.is_periodic[axis]) point[axis] -= period * std::floor((point[axis] - low) / period);
  }
  return point;
}

bool is_outside(const sph::Basin& basin, Vec3 point) {
  return distance_squared(basin.domain, {point, point}) > 1e-6 * dot(basin.spacing, basin.spacing);
}

bool has_no_value(const sph::Basin& basin, Vec3 point) {
  bool is_deep = basin.is_buried(point);  // the staircase of a sloping wall may hide a point on it
  for (int face = 0; face < 2 * basin.dimensions; ++face) {
    Vec3 beside = point;
    beside[face / 2] += (face % 2 == 0 ? -0.5 : 0.5) * basin.spacing[face / 2];
    is_deep = is_deep && basin.is_buried(beside);
  }
  return is_deep || is_outside(basin, point);
}

FlowProbe::Sampler probe_sampler(const sph::Solver& solver, const PointSet& probe) {
  const sph::Basin& basin = *solver.model().basin;
  std::vector<Vec3> points;
  std::vector<int> missed;
  for (const Vec3& given : probe.points) {
    points.push_back(within_box(basin, given, -1));
    if (!has_no_value(basin, points.back())) continue;
    missed.push_back(count_of(points) - 1);
    points.back() = basin.box.lower;
  }
  return [missed, sample = solver.sampler(points)] {
    std::vector<sph::Sample> samples = sample();
    for (const int n : missed) samples[n] = {NAN, NAN, {NAN, NAN, NAN}};
    return flow_arrays(samples);
  };
}

class Gauge final : public Observer {
 public:
  Gauge(const sph::Solver& solver, const PointSet& gauge, sph::Upward up) : solver_(solver), gauge_(gauge) {
    std::vector<Vec3> points = gauge.points;
    for (Vec3& point : points) point = within_box(*solver.model().basin, point, up.axis);
    meter_ = make_gauge(solver, up, points);
    has_history = count_of(points) <= most_points_with_history;
  }

  [[nodiscard]] Readings read() override {
    std::vector<double> heights, depths;
    for (const auto& [height, depth] : meter_()) {
      heights.push_back(height);
      depths.push_back(depth);
    }
    const int count = count_of(heights);
    return Readings{{"gauges", gauge_.name}}
        .add("height_m", heights, 0, count)
        .add("depth_m", depths, 0, count);
  }

  void report(Result& result, const TimeSeries& series) override {
    if (has_history) report_waves(result, series);
    Table& table = result.table("gauges", {"gauge", "x_m", "y_m", "z_m", "height_m", "depth_m"});
    std::vector<double> heights;
    for (const auto& [height, depth] : meter_()) {
      const Vec3 point = gauge_.points[heights.size()];
      table.rows.push_back({gauge_.name, point.x, point.y, point.z, heights.emplace_back(height), depth});
    }
    show_point_set(result, gauge_, "height_m", std::move(heights));
  }

 private:
  /// Over the time of the average, or else the second half of the run. A case that makes no waves needs some
  /// to show.
  void report_waves(Result& result, const TimeSeries& series) const {
    const sph::Model& model = solver_.model();
    const auto waves =
        transformed(series.signals({"gauges", gauge_.name, "height_m"},
                                   std::max(0.0, series.averaged_from().value_or(solver_.time() / 2))),
                    [](const TimeSeries::Signal& level) { return WaveStatistics(level); });
    if (std::ranges::all_of(model.wave_faces,
                            [](const sph::WaveFace& face) { return face.waves.components.empty(); }) &&
        std::ranges::none_of(waves, [&](const WaveStatistics& one) {
          return one.count > 1 && one.height > model.basin->spacing.x / 2;
        }))
      return;
    Json& own = result.results["gauges"][gauge_.name];
    Table& table = result.table("wave_spectra", {"gauge", "point", "frequency_hz", "spectrum_m2_per_hz"});
    for (int n = 0; n < count_of(waves); ++n) {
      const WaveStatistics& one = waves[n];
      for (const auto& [name, value] : {std::pair("wave_height_m", one.height),
                                        {"wave_period_s", one.period},
                                        {"significant_wave_height_m", one.significant_height},
                                        {"peak_period_s", one.peak_period}})
        own[name].push_back(std::isnan(value) ? Json() : Json(value));
      for (std::size_t k = 0; k < one.spectrum.x.size(); ++k)
        table.rows.push_back({gauge_.name, 1.0 * n, one.spectrum.x[k], one.spectrum.y[k]});
      if (one.count == 0 || n >= most_spectra) continue;
      Curve& curve = result.plot({"frequency_hz", "spectrum_m2_per_hz", gauge_.name})
                         .curve(waves.size() > 1 ? fmt::format("point {}", n) : "");
      curve.x = one.spectrum.x;
      curve.y = one.spectrum.y;
    }
    if (std::erase(result.answers, "height_m") > 0)
      result.answers.insert(result.answers.begin(),
                            {"wave_height_m", "wave_period_s", "significant_wave_height_m", "peak_period_s"});
  }

  const sph::Solver& solver_;
  const PointSet& gauge_;
  std::function<std::vector<sph::WaterColumn>()> meter_;
};

}  // namespace

Instruments::Instruments(const Section& root, const FlowRegion& region, const sph::Basin& basin, Vec3 gravity,
                         Warnings& warnings)
    : probes(read_point_sets(root, PointSet::probe_key)) {
  for (std::size_t n = 0; n < probes.size(); ++n) {
    const std::vector<Vec3>& points = probes[n].points;
    if (std::ranges::all_of(points,
                            [&](Vec3 point) { return is_outside(basin, within_box(basin, point, -1)); }))
      region.refuse_outside(root[PointSet::probe_key][n], points[0]);
    const auto is_missed = [&](Vec3 point) { return has_no_value(basin, within_box(basin, point, -1)); };
    if (const auto missed = std::ranges::find_if(points, is_missed); missed != points.end())
      warnings.push_back(
          missed_points_warning(probes[n].name, std::ranges::count_if(points, is_missed), *missed));
  }
  const auto upward = find_upward(basin, gravity);
  if (upward) (root.overview()->up = {})[upward->axis] = upward->sign;
  if (root[PointSet::gauge_key].empty()) return;
  if (!upward) root.fail(&PointSet::gauge_key, "a height needs gravity along an axis that is not periodic");
  up = *upward;
  if (const double tilt = std::acos(std::abs(gravity[up.axis]) / norm(gravity)) * 180 / pi; tilt > 30)
    warnings.add("Gauges measure along {}, which is {:.0f} degrees from the mean gravity.", "xyz"[up.axis],
                 tilt);
  gauges = read_point_sets(root.without_axis(up.axis), PointSet::gauge_key);
  for (std::size_t n = 0; n < gauges.size(); ++n) {
    if (1.0 * count_of(gauges[n].points) * basin.grid.size[up.axis] > most_rungs)
      root[PointSet::gauge_key][n].fail(nullptr, "{} points are past the limit of {:.0f} at this spacing",
                                        gauges[n].points.size(), most_rungs / basin.grid.size[up.axis]);
    for (const Vec3& point : gauges[n].points)
      if (is_outside(basin, within_box(basin, point, up.axis)))
        region.refuse_outside(root[PointSet::gauge_key][n], point);
  }
}

void Instruments::add_observers(Observers& observers, const sph::Solver& solver,
                                const std::vector<std::string>& fields) const {
  for (const PointSet& probe : probes)
    observers.add<FlowProbe>(probe, solver.model().basin->dimensions, most_points_with_history, fields,
                             probe_sampler(solver, probe));
  for (const PointSet& gauge : gauges) observers.add<Gauge>(solver, gauge, up);
}

}  // namespace fieldline
