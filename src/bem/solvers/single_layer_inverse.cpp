// A multilevel approximate factorisation, V^-1 ~ sum of r r^T.
//
// The functions, each with unit charge, are the patches of the finest level, and up to four neighbours form a
// patch of the next. The r span what each patch adds to its parent. Those of one parent are made orthonormal
// in V to each other, to the nearby parents, and to what the earlier of those add. So they carry little
// charge or moment, and are nearly orthogonal to all others. It is the factorisation of Schaefer, Katzfuss
// and Owhadi (SIAM J. Sci. Comput. 43, 2021) on means, which a kernel as rough as 1 / r needs in place of
// samples.

#include <bit>

#include "bem/assembly/matrix_checks.hpp"
#include "bem/compression/clusters.hpp"
#include "fieldline/bem/solve.hpp"

namespace fieldline::bem {
namespace {

constexpr int family = 4;         ///< patches in a parent, at most
constexpr int neighbourhood = 8;  ///< parents that one takes into account, itself included
constexpr int block_members = family * neighbourhood;
/// Patches closer than this many times the sum of their radii have their entry of V; the others a
/// multipole's.
constexpr double closeness = 1.5;

struct Patch {
  Ball ball;          ///< about the centre of its charge
  double charge = 0;  ///< the integral of its functions
  int parent = 0;
  double spread = 0;  ///< the mean square distance of the charge from its centre
};

/// Divides `count` patches evenly among a power of two of parents.
std::vector<int> family_starts(int count) {
  const auto parents = static_cast<std::int64_t>(std::bit_ceil(static_cast<unsigned>(pieces(count, family))));
  std::vector<int> starts(parents + 1);
  for (std::int64_t p = 0; p <= parents; ++p) starts[p] = static_cast<int>(p * count / parents);
  return starts;
}

struct Level {
  std::vector<Patch> patches;
  std::vector<int> first_child;  ///< of each patch, and the end of the last
  Lists close;                   ///< ascending
  std::vector<double> entries;   ///< of V, laid out as `close`

  /// For each patch: the parents of its block, padded with -1, and where it stands in the blocks of others.
  std::vector<int> neighbours;
  Lists uses;
  /// For each patch: its family - 1 functions r, each on the children of its neighbours.
  std::vector<float> functions;

  [[nodiscard]] int count() const { return count_of(patches); }
};

class Factorisation {
 public:
  Factorisation(const CompressedMatrix& matrix, const Space& space, double decay)
      : size_(space.size()), decay_(decay) {
    make_patches(space);
    for (int l = count_of(levels_) - 2; l >= 0; --l) find_close(levels_[l], levels_[l + 1]);
    fetch_entries(matrix);
    for (int l = 1; l < count_of(levels_); ++l) {
      sum_entries(levels_[l], levels_[l - 1]);
      factor(levels_[l], levels_[l - 1]);
      levels_[l - 1].close = {};
      levels_[l - 1].entries = std::vector<double>();
    }
  }

  [[nodiscard]] Vector apply(const Vector& x) const {
    check_length(x, size_);
    std::vector<Vector> values{
        Vector(order_.size())};  // the mean potential on each patch, and then its charge
#pragma omp parallel for if (size_ > least_parallel_size)
    for (std::size_t k = 0; k < order_.size(); ++k)
      values[0][k] = x[order_[k]] / levels_[0].patches[k].charge;
    for (std::size_t l = 1; l < levels_.size(); ++l)
      values.push_back(pass_up(levels_[l], levels_[l - 1], values.back()));
    values.back()[0] /= levels_.back().entries[0];
    for (std::size_t l = levels_.size() - 1; l > 0; --l) {
#pragma omp parallel for if (levels_[l].count() > 5000)
      for (int k = 0; k < levels_[l - 1].count(); ++k)
        values[l - 1][k] +=
            fraction(levels_[l], levels_[l - 1], k) * values[l][levels_[l - 1].patches[k].parent];
    }
    Vector y(size_);
#pragma omp parallel for if (size_ > least_parallel_size)
    for (std::size_t k = 0; k < order_.size(); ++k)
      y[order_[k]] = values[0][k] / levels_[0].patches[k].charge;
    return y;
  }

 private:
  static double fraction(const Level& parents, const Level& children, int child) {
    return children.patches[child].charge / parents.patches[children.patches[child].parent].charge;
  }

  void make_patches(const Space& space) {
    const std::vector<Ball> balls = supports_of(space);
    const std::vector<double> integrals = space.integrals();
    order_ = present_balls(balls);
    order_by_halving(order_, family_starts(count_of(order_)), balls);
    levels_.emplace_back().patches.reserve(order_.size());
    for (const int function : order_)
      levels_[0].patches.push_back(
          {balls[function], integrals[function], 0, std::pow(balls[function].radius, 2) / 5});
    while (levels_.back().count() > 1) {
      Level& children = levels_.back();
      std::vector<int> starts = family_starts(children.count());
      std::vector<Patch> parents(starts.size() - 1);
      for (int p = 0; p < count_of(parents); ++p) {
        Patch& parent = parents[p];
        const auto members = std::span(children.patches).subspan(starts[p], starts[p + 1] - starts[p]);
        for (const Patch& child : members) parent.charge += child.charge;
        for (const Patch& child : members)
          parent.ball.center = parent.ball.center + child.charge / parent.charge * child.ball.center;
        for (Patch& child : members) {
          child.parent = p;
          const double offset = distance(child.ball.center, parent.ball.center);
          parent.ball.radius = std::max(parent.ball.radius, offset + child.ball.radius);
          parent.spread += child.charge / parent.charge * (child.spread + offset * offset);
        }
      }
      levels_.emplace_back().patches = std::move(parents);
      levels_.back().first_child = std::move(starts);
    }
    levels_.back().close = {{0, 1}, {0}};
  }

  /// Close patches have close parents. The first pass counts, and the second lists.
  static void find_close(Level& level, const Level& parents) {
    Lists& close = level.close;
    close.starts.assign(level.count() + 1, 0);
    for (const bool lists : {false, true}) {
#pragma omp parallel for schedule(dynamic, 256)
      for (int a = 0; a < level.count(); ++a) {
        const Ball& own = level.patches[a].ball;
        int found = 0;
        for (const int parent : parents.close[level.patches[a].parent])
          for (int b = parents.first_child[parent]; b < parents.first_child[parent + 1]; ++b) {
            const Vec3 between = level.patches[b].ball.center - own.center;
            const double limit = closeness * (own.radius + level.patches[b].ball.radius);
            if (dot(between, between) >= limit * limit) continue;
            if (lists) close.items[close.starts[a] + found] = b;
            ++found;
          }
        if (!lists) close.starts[a + 1] = found;
      }
      if (lists) return;
      std::partial_sum(close.starts.begin(), close.starts.end(), close.starts.begin());
      close.items.resize(close.starts.back());
    }
  }

  /// For flat patches in one plane, to second order in their size.
  [[nodiscard]] double multipole_entry(const Patch& a, const Patch& b) const {
    const Vec3 between = a.ball.center - b.ball.center;
    const double square = dot(between, between), spread = a.spread + b.spread;
    const double r = std::sqrt(std::max(square - spread / 2, spread / 2));
    return (decay_ == 0 ? 1 : std::exp(-decay_ * r)) / (4 * pi * r);
  }

  [[nodiscard]] double entry(const Level& level, int a, int b) const {
    const std::span close = level.close[a];
    const int place = position_in(close, b);
    return place < count_of(close) && close[place] == b ? level.entries[level.close.starts[a] + place]
                                                        : multipole_entry(level.patches[a], level.patches[b]);
  }

  void fetch_entries(const CompressedMatrix& matrix) {
    Level& level = levels_[0];
    level.entries.resize(level.close.items.size());
    constexpr int batch = 1 << 15;
    Lists columns;
    for (int first = 0; first < level.count(); first += batch) {
      const int count = std::min(batch, level.count() - first), start = level.close.starts[first];
      columns.starts.resize(count + 1);
      for (int k = 0; k <= count; ++k) columns.starts[k] = level.close.starts[first + k] - start;
      columns.items.resize(columns.starts.back());
#pragma omp parallel for
      for (int k = 0; k < columns.starts.back(); ++k) columns.items[k] = order_[level.close.items[start + k]];
      const Vector stored = matrix.stored_entries(std::span(order_).subspan(first, count), columns);
#pragma omp parallel for
      for (int a = first; a < first + count; ++a)
        for (int k = level.close.starts[a]; k < level.close.starts[a + 1]; ++k) {
          const Patch &own = level.patches[a], &other = level.patches[level.close.items[k]];
          const double entry = stored[k - start].real();
          level.entries[k] = entry != 0 ? entry / own.charge / other.charge : multipole_entry(own, other);
        }
    }
  }

  void sum_entries(Level& parents, const Level& children) const {
    parents.entries.resize(parents.close.items.size());
#pragma omp parallel for schedule(dynamic, 64)
    for (int p = 0; p < parents.count(); ++p)
      for (int a = parents.first_child[p]; a < parents.first_child[p + 1]; ++a) {
        int stored = children.close.starts[a];  // both lists ascend
        for (int k = parents.close.starts[p]; k < parents.close.starts[p + 1]; ++k) {
          const int q = parents.close.items[k];
          double sum = 0;
          for (int b = parents.first_child[q]; b < parents.first_child[q + 1]; ++b) {
            const bool is_close = stored < children.close.starts[a + 1] && children.close.items[stored] == b;
            sum += children.patches[b].charge *
                   (is_close ? children.entries[stored++]
                             : multipole_entry(children.patches[a], children.patches[b]));
          }
          parents.entries[k] += fraction(parents, children, a) * sum / parents.patches[q].charge;
        }
      }
  }

  void factor(Level& parents, const Level& children) const {
    parents.neighbours.assign(std::size_t{neighbourhood} * parents.count(), -1);
    parents.functions.resize(std::size_t{family - 1} * block_members * parents.count());
    std::vector<int> nearest;
#pragma omp parallel for schedule(dynamic, 64) private(nearest)
    for (int p = 0; p < parents.count(); ++p) {
      nearest.assign(parents.close[p].begin(), parents.close[p].end());
      const int count = std::min(neighbourhood, count_of(nearest));
      std::ranges::partial_sort(nearest, nearest.begin() + count, {}, [&](int q) {
        const Vec3 between = parents.patches[q].ball.center - parents.patches[p].ball.center;
        return q == p ? -1 : dot(between, between);
      });
      std::reverse_copy(nearest.begin(), nearest.begin() + count,
                        &parents.neighbours[std::size_t{neighbourhood} * p]);
      factor_block(parents, children, p, count);
    }
    parents.uses = invert(parents.neighbours, parents.count());
  }

  /// Patch p is the last of its `count` neighbours.
  void factor_block(Level& parents, const Level& children, int p, int count) const {
    // The variables of the block: each a parent, or a child. Each is a run of members with their fractions.
    struct Variable {
      int shift, begin, end;  ///< the shift leads from a child to its place in the block
    };
    std::array<Variable, block_members + 1> variables{};
    int size = 0;
    for (int place = 0; place < count; ++place) {
      const int q = parents.neighbours[neighbourhood * p + place], first = parents.first_child[q],
                end = parents.first_child[q + 1];
      if (q >= p) variables[size++] = {family * place - first, first, end};
      for (int child = first + (q == p ? 1 : 0); q <= p && child < end; ++child)
        variables[size++] = {family * place - first, child, child + 1};
    }
    const auto weight = [&](const Variable& v, int child) {
      return v.end - v.begin == 1 ? 1 : fraction(parents, children, child);
    };

    std::array<std::array<double, block_members>, block_members> lower;  // Cholesky's factor
    for (int i = 0; i < size; ++i)
      for (int j = 0; j <= i; ++j) {
        double sum = 0;
        for (int a = variables[i].begin; a < variables[i].end; ++a)
          for (int b = variables[j].begin; b < variables[j].end; ++b)
            sum += weight(variables[i], a) * weight(variables[j], b) * entry(children, a, b);
        const double whole = sum;
        for (int k = 0; k < j; ++k) sum -= lower[i][k] * lower[j][k];
        // Where the entries' errors swamp a pivot, it gets the variable's whole energy, which errs on the
        // safe side.
        lower[i][j] = j < i ? sum / lower[j][j] : std::sqrt(sum > 1e-6 * whole ? sum : std::abs(whole));
      }

    const int added = parents.first_child[p + 1] - parents.first_child[p] - 1;
    for (int n = 0; n < added; ++n) {
      const int i = size - added + n;
      std::array<double, block_members> row{};  // of the factor's inverse
      row[i] = 1;
      float* const function = &parents.functions[(std::size_t{family - 1} * p + n) * block_members];
      for (int j = i; j >= 0; --j) {
        row[j] /= lower[j][j];
        for (int k = 0; k < j; ++k) row[k] -= row[j] * lower[j][k];
        for (int child = variables[j].begin; child < variables[j].end; ++child)
          function[variables[j].shift + child] += static_cast<float>(row[j] * weight(variables[j], child));
      }
    }
  }

  /// Gives the parents' potentials, and replaces the children's by the charges that this level's r give them.
  static Vector pass_up(const Level& parents, const Level& children, Vector& values) {
    Vector means(parents.count()), amplitudes(std::size_t{family - 1} * parents.count());
    values.resize(values.size() + family);  // the functions are zero past the end of a family
#pragma omp parallel if (parents.count() > 2000)
    {
#pragma omp for
      for (int p = 0; p < parents.count(); ++p) {
        for (int child = parents.first_child[p]; child < parents.first_child[p + 1]; ++child)
          means[p] += fraction(parents, children, child) * values[child];
        for (int n = (family - 1) * p; n < (family - 1) * (p + 1); ++n) {
          Complex sum = 0;
          for (int place = 0; place < neighbourhood && parents.neighbours[neighbourhood * p + place] >= 0;
               ++place)
            for (int k = 0; k < family; ++k)
              sum += double{parents.functions[std::size_t{block_members} * n + family * place + k]} *
                     values[parents.first_child[parents.neighbours[neighbourhood * p + place]] + k];
          amplitudes[n] = sum;
        }
      }
#pragma omp for
      for (int q = 0; q < parents.count(); ++q) {
        std::array<Complex, family> sums{};
        for (const int use : parents.uses[q])
          for (int n = use / neighbourhood * (family - 1), end = n + family - 1; n < end; ++n)
            for (int k = 0; k < family; ++k)
              sums[k] += double{parents.functions[std::size_t{block_members} * n +
                                                  family * (use % neighbourhood) + k]} *
                         amplitudes[n];
        std::copy_n(sums.begin(), parents.first_child[q + 1] - parents.first_child[q],
                    &values[parents.first_child[q]]);
      }
    }
    return means;
  }

  int size_;
  double decay_;
  std::vector<int> order_;  ///< the function of each finest patch
  std::vector<Level> levels_;
};

}  // namespace

LinearMap single_layer_inverse(const CompressedMatrix& matrix, const Space& space, const Equation& equation) {
  if (equation.is_complex() || space.size() > std::min(matrix.rows(), matrix.columns()))
    throw InputError(
        "the inverse of a single layer needs a real equation, and a matrix that holds the space");
  const auto factorisation = std::make_shared<Factorisation>(matrix, space, equation.wavenumber().imag());
  return [factorisation](const Vector& x) { return factorisation->apply(x); };
}

}  // namespace fieldline::bem
