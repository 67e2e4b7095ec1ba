// A factorised sparse approximate inverse, A^-1 ~ R^T L with both factors lower triangular in a scattered
// order of the unknowns. Row i of each comes from the block of A between i and its nearest predecessors. The
// first unknowns of that order lie far apart, so the factors couple on every scale of length (Schaefer,
// Katzfuss and Owhadi, SIAM J. Sci. Comput. 43, 2021).

#include <Eigen/LU>
#include <queue>
#include <random>

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/bem/solve.hpp"
#include "fieldline/geometry/box_tree.hpp"

namespace fieldline::bem {
namespace {

constexpr int block_size = 20;  ///< entries in a row of each factor; the set-up grows as its cube

/// `block_size` indices for each unknown: itself, its nearest predecessors, and itself again as padding.
std::vector<int> find_blocks(std::span<const Vec3> positions) {
  std::vector<int> ranks = indices(count_of(positions));
  std::shuffle(ranks.begin(), ranks.end(), std::mt19937(1));
  const BoxTree tree = point_tree(positions);
  const std::vector<int> earliest = tree.fold<int>(ranks, [](int a, int b) { return std::min(a, b); });
  std::vector<int> blocks(positions.size() * block_size);
#pragma omp parallel for schedule(dynamic, 64)
  for (int i = 0; i < count_of(positions); ++i) {
    std::priority_queue<std::pair<double, int>> nearest;
    const auto limit = [&] {
      return count_of(nearest) < block_size - 1 ? Bounds::infinity : nearest.top().first;
    };
    tree.search(
        [&](int node) {
          return earliest[node] < ranks[i] && tree.distance_squared_to(node, positions[i]) < limit();
        },
        [&](int other) {
          const Vec3 between = positions[other] - positions[i];
          if (ranks[other] >= ranks[i] || dot(between, between) >= limit()) return;
          nearest.emplace(dot(between, between), other);
          if (count_of(nearest) == block_size) nearest.pop();
        },
        &positions[i]);
    const auto block = std::span(blocks).subspan(static_cast<std::size_t>(i) * block_size, block_size);
    std::ranges::fill(block, i);
    for (int k = 1; !nearest.empty(); nearest.pop()) block[k++] = nearest.top().second;
  }
  return blocks;
}

struct Factors {
  std::vector<int> blocks;
  Vector left, right;  ///< laid out as `blocks`
};

/// With B the block: the first row of B^-1, and its first column divided by their common entry.
template <class Number>
void factor_block(Factors& factors, std::size_t start, const Complex* entries) {
  using Matrix = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic, 0, block_size, block_size>;
  using Column = Eigen::Matrix<Number, Eigen::Dynamic, 1, 0, block_size, 1>;
  int size = 1;
  while (size < block_size && factors.blocks[start + size] != factors.blocks[start]) ++size;
  Matrix block(size, size);
  for (int k = 0; k < size * size; ++k) {
    const Complex entry = entries[k / size * block_size + k % size];
    if constexpr (std::is_same_v<Number, double>)
      block(k / size, k % size) = entry.real();
    else
      block(k / size, k % size) = entry;
  }
  const Eigen::PartialPivLU<Matrix> lu(block);
  const Column unit = Column::Unit(size, 0), column = lu.solve(unit), row = lu.transpose().solve(unit);
  for (int k = 0; k < size; ++k) {
    factors.left[start + k] = row[k];
    factors.right[start + k] = column[k] / column[0];
  }
}

Vector fetch_blocks(const DenseMatrix& matrix, std::span<const int> blocks) {
  return matrix.download_blocks(blocks, block_size);
}

Vector fetch_blocks(const CompressedMatrix& matrix, std::span<const int> blocks) {
  Lists columns{std::vector<int>(blocks.size() + 1), std::vector<int>(blocks.size() * block_size)};
#pragma omp parallel for
  for (int row = 0; row < count_of(blocks); ++row) {
    columns.starts[row + 1] = (row + 1) * block_size;
    std::ranges::copy(blocks.subspan(row - row % block_size, block_size),
                      &columns.items[static_cast<std::size_t>(row) * block_size]);
  }
  return matrix.stored_entries(blocks, columns);
}

template <class Matrix>
LinearMap factor_inverse(const Matrix& matrix, std::span<const Vec3> positions) {
  if (matrix.rows() != matrix.columns() || count_of(positions) != matrix.rows())
    throw InputError("{} positions do not fit a square matrix of {} x {}", positions.size(), matrix.rows(),
                     matrix.columns());
  const auto factors = std::make_shared<Factors>();
  factors->blocks = find_blocks(positions);
  factors->left = factors->right = Vector(factors->blocks.size());
  const std::size_t batch = static_cast<std::size_t>(std::clamp(matrix.rows() / 32, 64, 2048)) * block_size;
  for (std::size_t first = 0; first < factors->blocks.size(); first += batch) {
    const std::size_t count = std::min(batch, factors->blocks.size() - first);
    const Vector entries = fetch_blocks(matrix, std::span(factors->blocks).subspan(first, count));
#pragma omp parallel for
    for (std::size_t k = 0; k < count; k += block_size)
      (matrix.shape().is_complex ? factor_block<Complex> : factor_block<double>)(*factors, first + k,
                                                                                 &entries[k * block_size]);
  }
  return [factors](const Vector& x) {
    Vector y(x.size());
    for (std::size_t start = 0; start < factors->blocks.size(); start += block_size) {
      Complex middle = 0;
      for (std::size_t k = start; k < start + block_size; ++k)
        middle += factors->left[k] * x[factors->blocks[k]];
      for (std::size_t k = start; k < start + block_size; ++k)
        y[factors->blocks[k]] += factors->right[k] * middle;
    }
    return y;
  };
}

}  // namespace

LinearMap sparse_inverse(const DenseMatrix& matrix, std::span<const Vec3> positions) {
  return factor_inverse(matrix, positions);
}

LinearMap sparse_inverse(const CompressedMatrix& matrix, std::span<const Vec3> positions) {
  return factor_inverse(matrix, positions);
}

}  // namespace fieldline::bem
