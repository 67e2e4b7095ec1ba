#pragma once

// Small dense least-squares problems. A matrix is a list of its columns.

#include <span>
#include <vector>

namespace fieldline {

/// The shortest solution. Singular values below `cutoff` times the largest count as zero.
[[nodiscard]] std::vector<double> least_squares(std::span<const std::vector<double>> columns,
                                                std::span<const double> right, double cutoff = 1e-13);

/// The best solution without a negative entry, by the active sets of Lawson and Hanson.
[[nodiscard]] std::vector<double> nonnegative_least_squares(std::span<const std::vector<double>> columns,
                                                            std::span<const double> right);

}  // namespace fieldline
