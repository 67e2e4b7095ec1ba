// Greedy k-means++, after Arthur and Vassilvitskii: of several candidates, drawn by their squared distances
// from the centres so far, the one that lowers the sum of those most becomes the next.

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/shape_model/kmeans.hpp"
#include "shape_model/random.hpp"

namespace fieldline {

std::vector<double> choose_centers(std::span<const double> points, int dimensions, int count,
                                   std::uint64_t seed) {
  const std::size_t all = dimensions > 0 ? points.size() / dimensions : 0;
  if (count < 1 || static_cast<std::size_t>(count) > all)
    throw InputError("{} points cannot form {} clusters", all, count);
  Random random(seed);
  std::vector<int> sample = indices(static_cast<int>(all));
  const int size = static_cast<int>(std::min(all, std::max<std::size_t>(20000, std::size_t{8} * count)));
  std::vector<std::vector<double>> axes(dimensions, std::vector<double>(size));
  for (int n = 0; n < size; ++n) {
    std::swap(sample[n], sample[n + random.below(count_of(sample) - n)]);
    for (int axis = 0; axis < dimensions; ++axis)
      axes[axis][n] = points[std::size_t{1} * sample[n] * dimensions + axis];
  }

  struct Trial {
    int point;
    std::vector<double> squares;
    double sum = 0;
  };
  // As many candidates as scikit-learn tries.
  std::vector<Trial> trials(2 + static_cast<int>(std::log(count)), {0, std::vector<double>(size)});
  std::vector<double> least(size, std::numeric_limits<double>::infinity()), running(size), centers;
  for (int chosen = 0; chosen < count; ++chosen) {
    std::partial_sum(least.begin(), least.end(), running.begin());
    for (Trial& trial : trials)
      trial.point =
          chosen == 0
              ? 0
              : std::min<int>(size - 1, std::ranges::upper_bound(running, random.uniform() * running.back()) -
                                            running.begin());
    parallel_for(
        count_of(trials),
        [&](int index) {
          double* const squares = trials[index].squares.data();
          std::fill_n(squares, size, 0.0);
          for (const std::vector<double>& axis : axes) {
            const double center = axis[trials[index].point];
#pragma omp simd
            for (int n = 0; n < size; ++n) squares[n] += (axis[n] - center) * (axis[n] - center);
          }
          double sum = 0;
#pragma omp simd reduction(+ : sum)
          for (int n = 0; n < size; ++n) {
            squares[n] = squares[n] < least[n] ? squares[n] : least[n];
            sum += squares[n];
          }
          trials[index].sum = sum;
        },
        size > 2000 ? 1 : count_of(trials));
    Trial& best = *std::ranges::min_element(trials, {}, &Trial::sum);
    least.swap(best.squares);
    for (const std::vector<double>& axis : axes) centers.push_back(axis[best.point]);
  }
  return centers;
}

}  // namespace fieldline
