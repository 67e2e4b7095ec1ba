#include "problems/common/figures.hpp"

#include "base/units/units.hpp"

namespace fieldline {
namespace {

constexpr int most_frequencies_with_curves = 4, most_points_in_sweep = 8;

void add_profile(Result& result, const PointSet& line, const std::string& quantity,
                 const std::vector<double>& values, const SweepPoint& sweep_point) {
  const Vec3 from = line.points.front(), way = line.points.back() - from;
  int axis = 0;
  while (axis < 3 && std::abs(way[axis]) < norm(way) * (1 - 1e-12)) ++axis;
  Curve& curve = result
                     .plot({axis < 3 ? fmt::format("{}_m", "xyz"[axis]) : "distance_m", quantity,
                            listed({line.name, sweep_point.excitation})})
                     .curves.emplace_back(Curve{sweep_point.label()});
  for (int n = 0; n < count_of(values); ++n)
    curve.add(axis < 3 ? line.points[n][axis] : distance(from, line.points[n]), values[n]);
}

}  // namespace

std::vector<double> magnitudes(const FieldArray& array) {
  if (array.components == 1) return array.values;
  std::vector<double> lengths(array.values.size() / array.components);
  for (std::size_t n = 0; n < array.values.size(); ++n)
    lengths[n / array.components] += array.values[n] * array.values[n];
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

SweepPoint SweepPoint::in_sweep(std::span<const double> frequencies, int index, std::string excitation) {
  const int from_last = count_of(frequencies) - 1 - index;
  double closest = Bounds::infinity;
  for (const int other : {index - 1, index + 1})
    if (other >= 0 && other < count_of(frequencies))
      closest = std::min(closest, std::abs(frequencies[other] - frequencies[index]));
  return {frequencies[index], std::move(excitation),
          from_last % pieces(count_of(frequencies), most_frequencies_with_curves) == 0, from_last == 0,
          digits_to_show(frequencies[index], closest)};
}

std::string SweepPoint::label() const { return frequency ? format_quantity(*frequency, "Hz", digits) : ""; }

std::string SweepPoint::caption(std::string_view place) const {
  return listed({listed({std::string(place), label()}, " at "), excitation});
}

void show_point_set(Result& result, const PointSet& set, const std::string& quantity,
                    std::vector<double> values, const SweepPoint& sweep_point) {
  const std::string subject = listed({set.name, sweep_point.excitation});
  if (!set.triangles.empty()) {
    if (sweep_point.has_pictures)
      result.scenes.push_back(
          {quantity,
           sweep_point.caption(fmt::format("on the {} “{}”", set.is_mesh ? "mesh" : "plane", set.name)),
           std::make_shared<Stage>(Stage{{set.points, set.triangles}}), std::move(values)});
  } else if (!set.angles.empty()) {
    if (sweep_point.has_curves)
      result.plot({"angle_deg", quantity, subject, Plot::Style::polar})
          .curves.push_back({sweep_point.label(), set.angles, std::move(values)});
  } else if (set.is_line) {
    if (sweep_point.has_curves) add_profile(result, set, quantity, values, sweep_point);
  } else if (sweep_point.frequency && count_of(values) <= most_points_in_sweep) {
    for (int n = 0; n < count_of(values); ++n)
      if (!std::isnan(values[n]))
        result.plot({"frequency_hz", quantity, subject})
            .curve(format_point(set.points[n]))
            .add(*sweep_point.frequency, values[n]);
  }
}

}  // namespace fieldline
