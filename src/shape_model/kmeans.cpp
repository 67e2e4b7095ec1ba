#include "fieldline/shape_model/kmeans.hpp"

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/device/either_precision.hpp"
#include "shape_model/kmeans_program.hpp"

namespace fieldline {
namespace {

constexpr int most_clusters = 1 << 24;  // that a float can count
constexpr int group_points = 256;
constexpr int center_block = KMeansKernels::CENTER_BLOCK;

/// Brings the points to the origin and to a size near 1, by a power of two so that this rounds nothing.
struct Normalization {
  Normalization(std::span<const double> points, int dimensions) : origin(dimensions) {
    const std::size_t count = points.size() / dimensions;
    for (std::size_t first = 0; first < points.size(); first += dimensions)
      for (int axis = 0; axis < dimensions; ++axis) origin[axis] += points[first + axis];
    for (double& sum : origin) sum /= static_cast<double>(count);
    for (std::size_t first = 0; first < points.size(); first += dimensions)
      for (int axis = 0; axis < dimensions; ++axis)
        variance += std::pow(points[first + axis] - origin[axis], 2);
    variance /= static_cast<double>(points.size());
    if (!std::isfinite(variance)) throw InputError("the points must be finite, and their squares too");
    if (variance > 0) scale = std::ldexp(1, -std::ilogb(variance) / 2);
  }

  [[nodiscard]] double apply(double value, std::size_t axis) const { return scale * (value - origin[axis]); }

  std::vector<double> origin;
  double variance = 0, scale = 1;
};

/// The points on the device. It takes and gives centres in rows, in normalized coordinates.
class Lloyd {
 public:
  Lloyd(const Device& device, std::span<const double> points, const Normalization& normalization,
        int clusters, Precision precision)
      : kernels_(device, kmeans_program(), kmeans_specialization(precision)),
        item_points_(device.info().backend == "cpu" ? native_item_points : 1),
        chunk_group_(device.info().is_gpu ? 32 : 1) {
    const int dimensions = count_of(normalization.origin),
              count = static_cast<int>(points.size() / dimensions);
    const int stride = pieces(count, group_points) * group_points;
    points_ = {.count = count,
               .dimensions = dimensions,
               .clusters = clusters,
               .stride = stride,
               .coordinates = Reals(device, precision, std::size_t{1} * stride * dimensions),
               .labels = Reals(device, precision, stride),
               .squares = Reals(device, precision, stride)};
    // Enough chunks to keep the device busy, but their sums take at most half the memory of the points.
    chunk_ = std::max({group_points, 2 * clusters, pieces(count, device.info().is_gpu ? 4096 : 64)});
    centers_ = Reals(device, precision, std::size_t{center_block} * blocks() * dimensions);
    totals_ = Reals(device, precision, std::size_t{1} * clusters * (dimensions + 1));
    partials_ = Reals(device, precision, totals_.size() * chunks());
    std::vector<double> column(count);
    for (std::size_t axis = 0; axis < normalization.origin.size(); ++axis) {
      parallel_for(
          count, [&](std::size_t n) { column[n] = normalization.apply(points[n * dimensions + axis], axis); },
          10000);
      points_.coordinates.write(column, axis * points_.stride);
    }
  }

  void assign(std::span<const double> centers) const {
    std::vector<double> blocked;
    for (int block = 0; block < blocks(); ++block)
      for (int axis = 0; axis < points_.dimensions; ++axis)
        for (int k = 0; k < center_block; ++k)  // copies of the last one fill its block, and are never nearer
          blocked.push_back(
              centers[std::size_t{1} * std::min(block * center_block + k, points_.clusters - 1) *
                          points_.dimensions +
                      axis]);
    centers_.write(blocked);
    kernels_.launch("find_nearest_centers",
                    Grid::covering(points_.stride / item_points_, group_points / item_points_), points_,
                    blocks(), centers_);
  }

  /// To the means of their points. Returns the sum of the squares of the moves.
  double move(std::span<double> centers) const {
    kernels_.launch("sum_chunks_of_clusters",
                    Grid::covering(std::size_t{1} * chunks() * (points_.dimensions + 1), chunk_group_),
                    points_, chunk_, partials_);
    kernels_.launch("add_chunks_of_clusters", Grid::covering(totals_.size()),
                    static_cast<std::int64_t>(totals_.size()), chunks(), partials_, totals_);
    std::vector<double> sums = totals_.download();
    const std::span<double> sizes = std::span(sums).last(points_.clusters);
    if (std::ranges::count(sizes, 0) > 0) refill(sums);
    double moved = 0;
    for (std::size_t cluster = 0; cluster < sizes.size(); ++cluster)
      for (std::size_t axis = 0; sizes[cluster] > 0 && static_cast<int>(axis) < points_.dimensions; ++axis) {
        const double mean = sums[axis * points_.clusters + cluster] / sizes[cluster];
        moved += std::pow(mean - std::exchange(centers[cluster * points_.dimensions + axis], mean), 2);
      }
    return moved;
  }

  [[nodiscard]] std::vector<int> labels() const {
    const std::vector<double> all = points_.labels.download();
    return {all.begin(), all.begin() + points_.count};
  }
  [[nodiscard]] std::vector<double> squares() const {
    std::vector<double> own(points_.count);
    points_.squares.read(own);
    return own;
  }

 private:
  [[nodiscard]] int blocks() const { return pieces<int>(points_.clusters, center_block); }
  [[nodiscard]] int chunks() const { return pieces(points_.count, chunk_); }

  /// Gives each empty cluster one of the farthest points.
  void refill(std::span<double> sums) const {
    const std::span<double> sizes = sums.last(points_.clusters);
    std::vector<int> empty = indices(points_.clusters), farthest = indices(points_.count);
    std::erase_if(empty, [&](int cluster) { return sizes[cluster] > 0; });
    // The squared rounding error of a mean of equal points.
    const double rounding = centers_.precision() == Precision::float32 ? 1e-10 : 1e-26;
    const std::vector<int> owners = labels();
    const std::vector<double> distances = squares();
    std::ranges::partial_sort(farthest, farthest.begin() + count_of(empty), {},
                              [&](int n) { return std::pair(-distances[n], n); });
    for (std::size_t k = 0; k < empty.size() && distances[farthest[k]] > rounding; ++k)
      for (std::size_t axis = 0; static_cast<int>(axis) <= points_.dimensions; ++axis) {
        double value = 1;
        if (static_cast<int>(axis) < points_.dimensions)
          points_.coordinates.read({&value, 1}, axis * points_.stride + farthest[k]);
        sums[axis * points_.clusters + empty[k]] = value;
        sums[axis * points_.clusters + owners[farthest[k]]] -= value;
      }
  }

  KernelSet kernels_;
  int item_points_, chunk_group_, chunk_ = 0;
  KMeansKernels::ClusteredPoints points_{};
  Reals centers_, totals_, partials_;
};

}  // namespace

Clustering kmeans(const Device& device, std::span<const double> points, int dimensions,
                  std::span<const double> start, const KMeansOptions& options) {
  if (dimensions < 1 || points.size() % dimensions != 0 || start.size() % dimensions != 0)
    throw InputError("points and centres must be whole rows of at least one coordinate");
  const std::size_t count = points.size() / dimensions, clusters = start.size() / dimensions;
  if (clusters < 1 || clusters > count)
    throw InputError("{} points cannot form {} clusters", count, clusters);
  if (count > 2'000'000'000 || clusters > most_clusters)
    throw InputError("k-means takes up to 2000000000 points and {} clusters", most_clusters);
  if (options.max_iterations < 1 || !(options.tolerance >= 0))
    throw InputError("k-means needs at least one iteration, and a tolerance of 0 or more");
  const Normalization normalization(points, dimensions);
  Clustering found{{start.begin(), start.end()}, {}};
  for (std::size_t n = 0; n < start.size(); ++n) {
    found.centers[n] = normalization.apply(start[n], n % dimensions);
    if (!(std::abs(found.centers[n]) < 1e15))
      throw InputError("a centre must start at a finite place near the points");
  }

  const Lloyd lloyd(device, points, normalization, static_cast<int>(clusters), options.precision);
  const double least_move =
      options.tolerance * normalization.variance * normalization.scale * normalization.scale;
  lloyd.assign(found.centers);
  for (double moved = 0;
       (found.iterations == 0 || moved > least_move) && found.iterations < options.max_iterations;
       ++found.iterations) {
    moved = lloyd.move(found.centers);
    if (moved > 0) lloyd.assign(found.centers);
  }
  found.labels = lloyd.labels();
  for (const double square : lloyd.squares())
    found.inertia += square / normalization.scale / normalization.scale;
  for (std::size_t n = 0; n < start.size(); ++n)
    found.centers[n] = found.centers[n] / normalization.scale + normalization.origin[n % dimensions];
  return found;
}

}  // namespace fieldline
