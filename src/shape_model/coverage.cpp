#include "shape_model/coverage.hpp"

namespace fieldline::shape_model {

double allowed_loss(const Process& process) {
  double total = 0, least = Bounds::infinity;
  for (const Term& term : process.terms) {
    const double own = term.total_variance();
    total += own;
    least = std::min(least, own);
  }
  return std::min(total / 100, least / 10);
}

std::vector<double> telling_variances(const Process& process) {
  std::vector<double> sums(process.mean.size());
  std::vector<bool> tells(sums.size());
  for (const Term& term : process.terms) {
    const std::vector<double> own = term.vertex_variances();
    const double floor = std::ranges::max(own) / 100;
    for (std::size_t n = 0; n < own.size(); ++n) {
      sums[n] += own[n];
      tells[n] = tells[n] || own[n] > floor;
    }
  }
  for (std::size_t n = 0; n < sums.size(); ++n) sums[n] = tells[n] ? sums[n] : 0;
  return sums;
}

int count_to_cover(Block vectors, std::span<const double> values, double sum, std::vector<double> variances) {
  const int rows_of_point = vectors.rows / count_of(variances);
  constexpr double wanted_at_each_point = 0.9;
  for (double& lacking : variances) lacking *= wanted_at_each_point;
  int count = 1;
  for (; count < vectors.columns; ++count) {
    const double value = values[count - 1];
    const double* entry = vectors.column(count - 1).data();
    for (double& lacking : variances)
      for (int row = 0; row < rows_of_point; ++row, ++entry) lacking -= value * *entry * *entry;
    sum -= value;
    const bool splits_equal_values = values[count] >= (1 - 1e-6) * value;
    if (sum <= 0 && !splits_equal_values && std::ranges::max(variances) <= 0) break;
  }
  return std::min(count, vectors.columns);
}

WeakestVertex weakest_vertex(const Process& process, const ShapeModel& model) {
  const std::vector<double> wanted = telling_variances(process), found = model.vertex_variances();
  WeakestVertex weakest{0, 1};
  for (int n = 0; n < count_of(wanted); ++n)
    if (found[n] < weakest.captured * wanted[n]) weakest = {n, found[n] / wanted[n]};
  return weakest;
}

std::optional<int> doubtful_term(const Process& process, const ShapeModel& model) {
  const double left_out = (1 - model.captured()) * model.total_variance - process.lost_variance;
  for (int index = 0; index < count_of(process.terms); ++index) {
    const Term& term = process.terms[index];
    const double half = term.total_variance() / 2;
    if (left_out < half) continue;
    if (!term.correlations.empty()) return index;
    double kept = 0;
    for (std::vector<Vec3> field : term.fields) {
      std::ranges::transform(term.deviations, field, field.begin(), std::multiplies());
      for (const double part : model.parts_along_modes(field)) kept += part * part;
    }
    if (kept < half) return index;
  }
  return std::nullopt;
}

}  // namespace fieldline::shape_model
