#include "problems/figures.hpp"

#include "fieldline/base/units.hpp"

namespace fieldline {
namespace {

constexpr int most_frequencies_with_curves = 4, most_points_in_sweep = 8;

void add_profile(Result& result, const PointSet& line, const std::string& quantity,
                 const std::vector<double>& values, const Occasion& occasion) {
  const Vec3 from = line.points.front(), way = line.points.back() - from;
  int axis = 0;
  while (axis < 3 && std::abs(way[axis]) < norm(way) * (1 - 1e-12)) ++axis;
  Curve& curve =
      result.plot({axis < 3 ? fmt::format("{}_m", "xyz"[axis]) : "distance_m", quantity, line.name})
          .curve(occasion.label());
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

Occasion Occasion::in_sweep(std::span<const double> frequencies, int index, std::string excitation) {
  const int from_last = count_of(frequencies) - 1 - index;
  return {frequencies[index], std::move(excitation),
          from_last % pieces(count_of(frequencies), most_frequencies_with_curves) == 0, from_last == 0};
}

std::string Occasion::label() const {
  return listed({frequency ? format_quantity(*frequency, "Hz") : "", excitation});
}

std::string Occasion::caption(std::string_view place) const {
  return listed(
      {fmt::format("{}{}", place, frequency ? " at " + format_quantity(*frequency, "Hz") : ""), excitation});
}

void show_point_set(Result& result, const PointSet& set, const std::string& quantity,
                    std::vector<double> values, const Occasion& occasion) {
  if (!set.triangles.empty()) {
    if (occasion.has_pictures)
      result.scenes.push_back({quantity, occasion.caption(fmt::format("on the plane “{}”", set.name)),
                               std::make_shared<Stage>(Stage{{set.points, set.triangles}}),
                               std::move(values)});
  } else if (!set.angles.empty()) {
    if (occasion.has_curves)
      result.plot({"angle_deg", quantity, set.name, Plot::Style::polar})
          .curves.push_back({occasion.label(), set.angles, std::move(values)});
  } else if (set.is_line) {
    if (occasion.has_curves) add_profile(result, set, quantity, values, occasion);
  } else if (occasion.frequency && count_of(values) <= most_points_in_sweep) {
    for (int n = 0; n < count_of(values); ++n)
      result.plot({"frequency_hz", quantity, set.name})
          .curve(listed({format_point(set.points[n]), occasion.excitation}))
          .add(*occasion.frequency, values[n]);
  }
}

}  // namespace fieldline
