#pragma once

// How many modes are enough. A fraction of the total variance alone would drop a small part, or a small term.

#include "fieldline/shape_model/model.hpp"
#include "shape_model/dense.hpp"

namespace fieldline::shape_model {

/// What the modes may leave out: a hundredth of the total variance, and a tenth of the smallest term's.
[[nodiscard]] double allowed_loss(const Process& process);

/// The true variance of each vertex, or 0 where it is so far below the largest of each term that it does not
/// count.
[[nodiscard]] std::vector<double> telling_variances(const Process& process);

/// The fewest orthonormal `vectors` whose `values` reach `sum`, and that give each point nine tenths of its
/// variance. Each point has the same number of rows. Equal values stay together.
[[nodiscard]] int count_to_cover(Block vectors, std::span<const double> values, double sum,
                                 std::vector<double> variances);

}  // namespace fieldline::shape_model
