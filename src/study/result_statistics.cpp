#include "study/result_statistics.hpp"

#include <fmt/core.h>

#include "base/packer.hpp"
#include "case/errors.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

/// Without counts, and without what only describes the run.
Json varying_part(const Json& tree) {
  if (!tree.is_object()) return tree;
  Json part = Json::object();
  for (const auto& [key, value] : tree.items())
    if (value.is_structured() ||
        (value.is_number_float() && key != "frequency_hz" && key != "elements_per_wavelength"))
      part[key] = varying_part(value);
  return part;
}

template <class Visit>
void for_each_number(Json& node, const std::string& path, Visit&& visit) {
  if (!node.is_structured()) return visit(path, node);
  for (const auto& item : node.items())
    for_each_number(item.value(), path.empty() ? item.key() : path + '.' + item.key(), visit);
}

/// Those of the mesh, with two standard errors of the sample.
void add_errors(Result& nominal, const Json& shape, int count) {
  const Json of_mesh = in_shape_of(shape, nominal.errors);
  nominal.errors["mean"] = nominal.errors["spread"] = of_mesh;
  const Json places = of_mesh.flatten();
  for (const auto& item : places.items()) {
    if (!item.value().is_number()) continue;
    const Json::json_pointer place(item.key());
    const double own = item.value(), spread = nominal.results["spread"][place],
                 size = std::abs(shape[place].get<double>());
    nominal.errors["mean"][place] = std::hypot(own, 2 * spread / std::sqrt(count));
    nominal.errors["spread"][place] =
        spread * std::hypot(own < size ? own / size : 1, std::sqrt(2.0 / (count - 1)));
  }
}

bool tells_of_answer(const Plot& plot) { return plot.x != "iteration" && plot.x != "unknowns"; }

std::string key_of(const Plot& plot, const Curve& curve) {
  return fmt::format("curve\n{}\n{}\n{}\n{}", plot.x, plot.y, plot.subject, curve.label);
}
std::string key_of(const Scene& scene) { return fmt::format("scene\n{}\n{}", scene.quantity, scene.caption); }
std::string key_of(const Field& field, const FieldArray& array) {
  return fmt::format("field\n{}\n{}", field.name, array.name);
}

}  // namespace

std::vector<std::pair<std::string, double>> varying_numbers(const Json& results) {
  std::vector<std::pair<std::string, double>> numbers;
  Json part = varying_part(results);
  for_each_number(part, "", [&](const std::string& path, const Json& number) {
    numbers.emplace_back(path, number.get<double>());
  });
  return numbers;
}

// By Welford's recurrence, which keeps a spread that is small beside its mean.
void ResultStatistics::Moments::add(std::span<const double> values) {
  if (count == 0) means = squares = std::vector<double>(values.size());
  if (values.size() != means.size()) return;
  ++count;
  for (std::size_t n = 0; n < values.size(); ++n) {
    const double before = values[n] - means[n];
    means[n] += before / count;
    squares[n] += before * (values[n] - means[n]);
  }
}

std::vector<double> ResultStatistics::Moments::spreads() const {
  std::vector<double> found = squares;
  for (double& value : found) value = std::sqrt(value / (count - 1));
  return found;
}

void serialize(Members& members, ResultStatistics::Moments& moments) {
  members("count", moments.count)("means", moments.means)("squares", moments.squares);
}

void serialize(Members& members, ResultStatistics& statistics) {
  std::vector<std::string> keys;
  for (const auto& [key, moments] : statistics.moments_) keys.push_back(key);
  members("count", statistics.count_)("keys", keys);
  for (const std::string& key : keys) members("of " + key, statistics.moments_[key]);
}

void ResultStatistics::add(const Result& sample) {
  ++count_;
  moments_[""].add(transformed(varying_numbers(sample.results), &std::pair<std::string, double>::second));
  for (const Plot& plot : sample.plots)
    for (const Curve& curve : plot.curves)
      if (tells_of_answer(plot)) moments_[key_of(plot, curve)].add(curve.y);
  for (const Scene& scene : sample.scenes) moments_[key_of(scene)].add(scene.values);
  for (const Field& field : sample.fields)
    for (const std::vector<FieldArray>* arrays : {&field.piece.point_data, &field.piece.cell_data})
      for (const FieldArray& array : *arrays) moments_[key_of(field, array)].add(array.values);
}

ResultStatistics::Moments ResultStatistics::moments_of(const std::string& key, std::size_t size) const {
  const auto found = moments_.find(key);
  if (found != moments_.end() && found->second.count == count_ && found->second.means.size() == size)
    return found->second;
  return {count_, std::vector<double>(size, NAN), std::vector<double>(size, NAN)};
}

void ResultStatistics::report(Result& nominal, std::vector<std::string> first_titles,
                              const std::vector<Table::Cell>& first_cells) const {
  const auto numbers = varying_numbers(nominal.results);
  const Moments all = moments_of("", numbers.size());
  const std::vector<double> spreads = all.spreads();
  std::vector<double> errors = spreads;
  for (double& error : errors) error /= std::sqrt(count_);
  const Json shape = varying_part(nominal.results);
  using Named = std::pair<const char*, const std::vector<double>*>;
  for (const Named& statistic :
       {Named{"mean", &all.means}, Named{"spread", &spreads}, Named{"standard_error", &errors}})
    for_each_number(
        nominal.results[statistic.first] = shape, "",
        [next = statistic.second->begin()](const std::string&, Json& number) mutable { number = *next++; });

  if (!nominal.errors.empty()) add_errors(nominal, shape, count_);

  first_titles.insert(first_titles.end(), {"result", "as_drawn", "mean", "spread", "standard_error"});
  Table& table = nominal.table("statistics", std::move(first_titles));
  bool has_gap = false;
  for (std::size_t n = 0; n < numbers.size(); ++n) {
    std::vector<Table::Cell>& row = table.rows.emplace_back(first_cells);
    row.insert(row.end(), {numbers[n].first, numbers[n].second, all.means[n], spreads[n], errors[n]});
    if (std::isfinite(numbers[n].second) && !std::isfinite(spreads[n]) && !std::exchange(has_gap, true))
      nominal.warn(
          fmt::format("Results such as {} have no mean, as some samples have no value there: the point is "
                      "then outside the fluid.",
                      numbers[n].first));
  }

  for (Plot& plot : nominal.plots)
    for (Curve& curve : plot.curves) {
      if (!tells_of_answer(plot)) continue;
      const Moments own = moments_of(key_of(plot, curve), curve.y.size());
      curve.y = own.means;
      curve.spread = own.spreads();
    }
  for (Scene scene : std::vector(nominal.scenes)) {
    if (!moments_.contains(key_of(scene))) continue;
    scene.values = moments_of(key_of(scene), scene.values.size()).spreads();
    scene.caption += fmt::format(": its spread over {} shapes", count_);
    nominal.scenes.push_back(std::move(scene));
  }
  for (Field& field : nominal.fields)
    for (std::vector<FieldArray>* arrays : {&field.piece.point_data, &field.piece.cell_data})
      for (const FieldArray& array : std::vector(*arrays)) {
        const Moments own = moments_of(key_of(field, array), array.values.size());
        arrays->insert(arrays->end(), {{"mean_" + array.name, own.means, array.components},
                                       {"spread_" + array.name, own.spreads(), array.components}});
      }
}

}  // namespace fieldline
