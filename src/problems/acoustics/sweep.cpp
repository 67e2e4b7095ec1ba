#include "problems/acoustics/sweep.hpp"

namespace fieldline {
namespace {

void add_frequency(Result part, const SweepPoint& point, Result& whole) {
  whole.precision = part.precision;
  for (const auto& [key, value] : part.method.items())
    whole.method[key] =
        key.ends_with("_s") ? Json(whole.method.value(key, 0.0) + value.get<double>()) : value;
  for (const Warning& warning : part.warnings) whole.warn(warning);
  whole.results["sweep"].push_back(std::move(part.results));
  whole.errors["sweep"].push_back(std::move(part.errors));
  for (const std::string& sentence : part.missed)
    whole.missed.push_back(fmt::format("at {}, {}", point.label(), sentence));
  whole.elements = std::max(whole.elements, part.elements);
  whole.unknowns = std::max(whole.unknowns, part.unknowns);
  for (Table& table : part.tables)
    std::ranges::move(table.rows, std::back_inserter(whole.table(table.name, table.columns).rows));
  for (const Plot& plot : part.plots)
    for (const Curve& curve : plot.curves) {
      const Plot heading{plot.x, plot.y, plot.subject, plot.style};
      if (plot.x == "frequency_hz") {
        Curve& all = whole.plot(heading).curve(curve.label);
        all.add(curve.x[0], curve.y[0]);
        if (!curve.spread.empty()) all.spread.push_back(curve.spread[0]);
      } else if (plot.x == "unknowns" ? point.has_pictures : point.has_curves) {
        whole.plot(heading).curves.push_back({point.label(), curve.x, curve.y, curve.spread});
      }
    }
  std::ranges::move(part.scenes, std::back_inserter(whole.scenes));
}

}  // namespace

Study frequency_study(std::span<const double> frequencies, const Communicator& ranks) {
  Study study{
      "frequency", "frequencies", {}, {}, [frequencies, &ranks](int index, Result part, Result& whole) {
        take_fields(part, whole, ranks);
        add_frequency(std::move(part), SweepPoint::in_sweep(frequencies, index, ""), whole);
      }};
  for (int index = 0; index < count_of(frequencies); ++index)
    study.runs.push_back({fmt::format("{}", frequencies[index]), fmt::format("{:g} Hz", frequencies[index]),
                          1, SweepPoint::in_sweep(frequencies, index, "").has_pictures});
  return study;
}

}  // namespace fieldline
