#pragma once

// Lloyd's k-means. Points and centres are rows of `dimensions` numbers.

#include <cstdint>
#include <span>
#include <vector>

#include "fieldline/device/device.hpp"

namespace fieldline {

struct KMeansOptions {
  int max_iterations = 300;
  /// It stops where the squared moves of all centres sum to this fraction of the coordinates' mean variance.
  double tolerance = 1e-4;
  Precision precision = Precision::float64;
};

struct Clustering {
  std::vector<double> centers;
  std::vector<int> labels;  ///< the nearest centre of each point, and the first of equally near ones
  double inertia = 0;       ///< the sum of the squared distances to those
  int iterations = 0;
};

/// Points that lie far apart, by greedy k-means++ on a sample of them. Throws InputError unless `count` is
/// from 1 to the number of points.
[[nodiscard]] std::vector<double> choose_centers(std::span<const double> points, int dimensions, int count,
                                                 std::uint64_t seed);

/// Moves the centres from `start`. One that loses all its points goes to the point farthest from its centre.
[[nodiscard]] Clustering kmeans(const Device& device, std::span<const double> points, int dimensions,
                                std::span<const double> start, const KMeansOptions& options = {});

}  // namespace fieldline
