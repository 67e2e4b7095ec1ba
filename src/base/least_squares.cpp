#include "base/least_squares.hpp"

#include "base/lapack.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

double product_of(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

std::vector<double> least_squares(std::span<const std::vector<double>> columns, std::span<const double> right,
                                  double cutoff) {
  const lapack_int rows = count_of(right), count = count_of(columns), pitch = std::max(rows, count), one = 1,
                   size = 70 * count + pitch + 100;
  std::vector<double> matrix, solution(right.begin(), right.end()), singular(count), work(size);
  for (const std::vector<double>& column : columns) matrix.insert(matrix.end(), column.begin(), column.end());
  solution.resize(pitch);
  lapack_int rank = 0, info = 0;
  LAPACK_dgelss(&rows, &count, &one, matrix.data(), &rows, solution.data(), &pitch, singular.data(), &cutoff,
                &rank, work.data(), &size, &info);
  if (info != 0) throw RunError("a least-squares fit failed, with LAPACK's status {}", info);
  solution.resize(count);
  return solution;
}

std::vector<double> nonnegative_least_squares(std::span<const std::vector<double>> columns,
                                              std::span<const double> right) {
  const int count = count_of(columns);
  std::vector<std::vector<double>> units(columns.begin(), columns.end());
  std::vector<double> lengths(count), solution(count);
  for (int k = 0; k < count; ++k) {
    lengths[k] = std::max(std::sqrt(product_of(units[k], units[k])), 1e-300);
    for (double& entry : units[k]) entry /= lengths[k];
  }
  const double negligible = 1e-14 * std::sqrt(product_of(right, right));
  std::vector<int> free;
  for (int round = 0; round < 3 * count; ++round) {
    std::vector<double> rest(right.begin(), right.end()), slopes(count);
    for (const int k : free)
      for (std::size_t row = 0; row < rest.size(); ++row) rest[row] -= solution[k] * units[k][row];
    for (int k = 0; k < count; ++k) slopes[k] = solution[k] > 0 ? 0 : product_of(units[k], rest);
    const auto steepest = std::ranges::max_element(slopes);
    if (*steepest <= negligible) break;
    free.push_back(static_cast<int>(steepest - slopes.begin()));
    // Towards the solution with the free entries alone, as far as they stay positive.
    for (int blocked = 0; blocked >= 0 && !free.empty();) {
      const std::vector<double> goal =
          least_squares(transformed(free, [&](int k) { return units[k]; }), right);
      double fraction = 1;
      blocked = -1;
      for (int n = 0; n < count_of(free); ++n)
        if (const double from = solution[free[n]]; goal[n] <= 0 && from <= fraction * (from - goal[n]))
          std::tie(fraction, blocked) = std::pair(from > 0 ? from / (from - goal[n]) : 0, free[n]);
      for (int n = 0; n < count_of(free); ++n)
        solution[free[n]] =
            free[n] == blocked ? 0 : std::max(std::lerp(solution[free[n]], goal[n], fraction), 0.0);
      std::erase_if(free, [&](int k) { return solution[k] == 0; });
    }
  }
  for (int k = 0; k < count; ++k) solution[k] /= lengths[k];
  return solution;
}

}  // namespace fieldline
