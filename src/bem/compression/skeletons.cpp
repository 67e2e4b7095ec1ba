#include "bem/compression/skeletons.hpp"

namespace fieldline::bem {
namespace {

using Range = BlockProduct::Range;

/// Proxies farther out than this many radii would hardly shorten a skeleton.
constexpr double farthest_proxies = 6;

int padded(int count) { return pieces<int>(count, LANE_PADDING) * LANE_PADDING; }

/// Puts a pole into arrays of `stride` numbers a field, about `origin` and in `unit`.
void store_pole(double* fields, std::size_t stride, const Pole& pole, Vec3 origin, double unit) {
  for (int axis = 0; axis < 3; ++axis) {
    fields[(POLE_POSITION + axis) * stride] = (pole.position[axis] - origin[axis]) / unit;
    fields[(POLE_MOMENT + axis) * stride] = pole.moment[axis] / unit;
  }
  fields[POLE_CHARGE * stride] = pole.charge.real();
  fields[(POLE_CHARGE + 1) * stride] = pole.charge.imag();
}

/// Charges on the unit sphere, from the additive sequence of the plastic number, of which every run is evenly
/// spread. With `has_remote`, the first few lie far outside, and are up to `strongest` times as strong, so
/// that a skeleton matches the nearly uniform field of distant sources far better than the tolerance: a small
/// cluster feels only its variation.
std::vector<double> make_proxies(int count, bool has_remote, double strongest) {
  constexpr std::array<double, REMOTE_PROXIES> remote{1e5,  100.0, 100.0, 100.0, 100.0, 10.0, 10.0,
                                                      10.0, 10.0,  10.0,  10.0,  10.0,  10.0};
  constexpr double plastic = 1.324717957244746;
  std::vector<double> fields(static_cast<std::size_t>(POLE_FIELDS) * count);
  for (int k = 0; k < count; ++k) {
    const double z = 2 * std::fmod(0.5 + k / plastic, 1.0) - 1, across = std::sqrt(1 - z * z);
    const double angle = 2 * pi * k / (plastic * plastic);
    const double distance = has_remote && k < count_of(remote) ? remote[k] : 1;
    const Vec3 direction{across * std::cos(angle), across * std::sin(angle), z};
    store_pole(&fields[k], count, {distance * direction, {}, distance * std::min(distance, strongest)}, {},
               1);
  }
  return fields;
}

}  // namespace

Complex PoleSums::add_pole(Vec3 position, Vec3 normal, Complex value, Complex slope) {
  const bool is_charge = std::abs(slope.real()) + std::abs(slope.imag()) <=
                         1e-40 * (std::abs(value.real()) + std::abs(value.imag()));
  poles.push_back(is_charge ? Pole{position, {}, 1} : Pole{position, normal, value / slope});
  return is_charge ? value : slope;
}

class Skeletons::Builder {
 public:
  Builder(Skeletons& built, const Arithmetic& arithmetic, const FarSide& side, const Demand& demand)
      : built_(built),
        arithmetic_(arithmetic),
        device_(arithmetic.device),
        side_(side),
        demand_(demand),
        chosen_(side.tree.clusters.size()) {
    built.ranges.resize(chosen_.size());
  }

  /// All clusters of one height, in lots that bound the work space.
  void add_level(std::span<const int> clusters, const Progress& progress) {
    const std::size_t step = device_.info().is_gpu ? 4096 : 512;
    const std::size_t most_factors = device_.info().is_gpu ? 1 << 28 : 1 << 25;
    for (std::size_t first = 0; first < clusters.size(); first += step) {
      std::vector<Seek> seeks(std::min(step, clusters.size() - first));
#pragma omp parallel for schedule(dynamic, 4)
      for (std::size_t k = 0; k < seeks.size(); ++k) seeks[k] = prepare(clusters[first + k]);
      for (std::size_t begin = 0, end = 0; begin < seeks.size(); begin = end) {
        std::size_t factors = factor_count(seeks[end++]);
        while (end < seeks.size() && (factors += factor_count(seeks[end])) <= most_factors) ++end;
        add_stage(std::span(seeks).subspan(begin, end - begin));
      }
      progress.report(static_cast<double>(first + seeks.size()) / static_cast<double>(clusters.size()));
    }
  }

  void upload_poles(const Frame& frame) const {
    const std::size_t stride = built_.pole_stride = built_.pole_count + LANE_PADDING;
    std::vector<double> fields(POLE_FIELDS * stride);
    std::vector<int> packed_ranges;
    std::vector<Vec3> middles;
    for (std::size_t c = 0; c < chosen_.size(); ++c) {
      const Vec3 center = middles.emplace_back(side_.tree.clusters[c].ball.center);
      packed_ranges.insert(packed_ranges.end(), {built_.ranges[c].start, built_.ranges[c].count});
      for (int k = 0; k < count_of(chosen_[c]); ++k) {
        store_pole(&fields[built_.ranges[c].start + k], stride, chosen_[c][k], center, frame.unit);
        built_.has_dipoles = built_.has_dipoles || chosen_[c][k].moment != Vec3();
      }
    }
    built_.poles = Reals(device_, arithmetic_.precision, fields);
    built_.device_ranges = device_.upload(packed_ranges);
    built_.centers = with_precision(arithmetic_.precision, [&]<class Real>(Real) {
      return Reals(arithmetic_.precision, upload_points<Real>(device_, middles, [&](Vec3 point) {
                                            return frame.to_local(point);
                                          }).memory());
    });
  }

 private:
  struct Seek {
    int cluster = 0;
    Ball clear;                 ///< the sphere of the proxies
    std::vector<Range> pieces;  ///< of the rows: the leaf's, or the skeleton of each child
    PoleSums sums;
    int rows = 0, proxies = 0;
    double tolerance = 0;
  };

  /// The smallest residual that rounding does not swamp.
  [[nodiscard]] double rounding() const { return arithmetic_.precision == Precision::float32 ? 2e-6 : 2e-12; }

  [[nodiscard]] Seek prepare(int index) const {
    const ClusterTree::Cluster& cluster = side_.tree.clusters[index];
    const double radius = cluster.ball.radius;
    const double gap =
        radius > 0 ? std::min(side_.gaps[index], farthest_proxies * radius) : side_.gaps[index];
    Seek seek{index, {cluster.ball.center, gap}, {}, {}};
    if (cluster.children == 0) {
      seek.sums = side_.sample(cluster, seek.clear);
      seek.pieces = {
          {cluster.begin * side_.rows_of_item, (cluster.end - cluster.begin) * side_.rows_of_item}};
    }
    for (int child = cluster.children; child != 0 && child < cluster.children + 2; ++child) {
      seek.pieces.push_back(built_.ranges[child]);
      for (const Pole& pole : chosen_[child]) {
        seek.sums.terms.push_back({count_of(seek.sums.poles), count_of(seek.sums.poles), 1});
        seek.sums.poles.push_back(pole);
      }
    }
    for (const Range& piece : seek.pieces) seek.rows += piece.count;

    // All candidates get fields of one size, so that the tolerance is relative for each.
    const Complex k = arithmetic_.equation.wavenumber();
    const double rate = 1 / gap + std::abs(k);
    std::vector<double> sizes(seek.sums.poles.size());
    for (std::size_t p = 0; p < sizes.size(); ++p) {
      Pole& pole = seek.sums.poles[p];
      sizes[p] = std::sqrt(std::norm(pole.charge)) + rate * norm(pole.moment);
      pole = {pole.position, pole.moment / sizes[p], pole.charge / sizes[p]};
    }
    for (PoleSums::Term& term : seek.sums.terms) term.weight *= sizes[term.pole];

    seek.tolerance = rounding() * (1 + std::abs(k) * gap / 4);
    seek.proxies = padded(2 * count_of(seek.sums.poles));
    if (std::abs(k) * radius > largest_phase) return seek;  // a leaf of points, of which only repeats go

    seek.tolerance = std::max(seek.tolerance, demand_.tolerance(gap));
    // More than the spherical harmonics up to the degree at which the series has converged.
    const double degree =
        1.1 * std::abs(k) * radius + 2 -
        std::log(seek.tolerance) / std::log(1.3 * gap / std::max(radius, gap / farthest_proxies));
    seek.proxies = padded(static_cast<int>(1.2 * degree * degree) + 16);
    return seek;
  }

  [[nodiscard]] std::size_t factor_count(const Seek& seek) const {
    const int candidates = count_of(seek.sums.poles);
    return static_cast<std::size_t>(std::min(candidates, seek.proxies)) *
           (padded(candidates) + seek.proxies) * arithmetic_.parts();
  }

  /// The arrays of kernels/skeleton.h.
  struct Lot {
    std::vector<int> seeks, terms;
    std::vector<double> reals, candidates, weights;
    int candidate_count = 0, most_proxies = 0;
    std::size_t factor_count = 0;
    double least_tolerance = 1;
  };

  [[nodiscard]] Lot pack(std::span<const Seek> seeks) const {
    Lot lot;
    int term_count = 0;
    for (const Seek& seek : seeks) {
      lot.seeks.insert(lot.seeks.end(), {lot.candidate_count, count_of(seek.sums.poles), seek.proxies,
                                         static_cast<int>(lot.factor_count), term_count,
                                         count_of(seek.sums.terms), seek.rows});
      const Complex k = arithmetic_.equation.wavenumber() * seek.clear.radius;
      lot.reals.insert(
          lot.reals.end(),
          {k.real(), k.imag(),
           seek.tolerance *
               std::exp(-k.imag() *
                        (k.imag() > 0 ? 1 - side_.tree.clusters[seek.cluster].ball.radius / seek.clear.radius
                                      : 1))});
      lot.candidate_count += padded(count_of(seek.sums.poles));
      term_count += count_of(seek.sums.terms);
      lot.factor_count += factor_count(seek);
      lot.least_tolerance = std::min(lot.least_tolerance, seek.tolerance);
      lot.most_proxies = std::max(lot.most_proxies, seek.proxies);
    }
    lot.candidates.resize(static_cast<std::size_t>(POLE_FIELDS) * lot.candidate_count);
    lot.terms.resize(2 * static_cast<std::size_t>(term_count));
    lot.weights.resize(lot.terms.size());
#pragma omp parallel for
    for (std::size_t s = 0; s < seeks.size(); ++s) {
      std::size_t place = lot.seeks[s * SEEK_SIZE + SEEK_CANDIDATES];
      for (const Pole& pole : seeks[s].sums.poles)
        store_pole(&lot.candidates[place++], lot.candidate_count, pole, seeks[s].clear.center,
                   seeks[s].clear.radius);
      place = 2 * static_cast<std::size_t>(lot.seeks[s * SEEK_SIZE + SEEK_TERMS]);
      for (const auto& [row, pole, weight] : seeks[s].sums.terms) {
        lot.terms[place] = row, lot.weights[place++] = weight.real();
        lot.terms[place] = pole, lot.weights[place++] = weight.imag();
      }
    }
    return lot;
  }

  void add_stage(std::span<const Seek> seeks) {
    using Ints = Buffer<int>;
    const Precision precision = arithmetic_.precision;
    const Lot lot = pack(seeks);
    if (factors_.size() < lot.factor_count)
      factors_ =
          Reals(precision, device_.allocate<std::byte>(lot.factor_count * size_of(precision)).memory());
    const Ints packed = device_.upload(lot.seeks), pivots = device_.allocate<int>(lot.candidate_count),
               ranks = device_.allocate<int>(seeks.size());
    const Grid grid = teams(seeks.size(), device_.info().is_gpu ? SKELETON_ITEMS : 8);
    RealKernel<Ints, Reals, Reals, int, Reals, int, Reals, Ints, Ints>(
        device_, compressed_program(), "find_skeletons", arithmetic_.specialization())(
        grid, packed, {device_, precision, lot.reals}, {device_, precision, lot.candidates},
        lot.candidate_count,
        {device_, precision,
         make_proxies(lot.most_proxies,
                      !arithmetic_.equation.is_complex() && arithmetic_.equation.wavenumber().imag() >= 0,
                      std::max(1.0, lot.least_tolerance / rounding()))},
        lot.most_proxies, factors_, pivots, ranks);

    const std::vector<int> found = pivots.download(), counts = ranks.download();
    std::vector<int> starts;
    BlockProduct::Tasks upward, downward;
    int down = 0, up = 0;
    for (std::size_t s = 0; s < seeks.size(); ++s) {
      const Seek& seek = seeks[s];
      const Range range = built_.ranges[seek.cluster] = {built_.pole_count, counts[s]};
      built_.pole_count += range.count;
      for (const int pivot :
           std::span(found).subspan(lot.seeks[s * SEEK_SIZE + SEEK_CANDIDATES], range.count))
        chosen_[seek.cluster].push_back(seek.sums.poles[pivot]);
      starts.insert(starts.end(), {down, up});
      upward.add(up, range.count, range, seek.pieces);
      int row = 0;
      for (const Range& piece : seek.pieces) {
        downward.add(down + row, padded(seek.rows), piece, {&range, 1});
        row += piece.count;
      }
      down += range.count * padded(seek.rows) * arithmetic_.parts();
      up += range.count * seek.rows * arithmetic_.parts();
    }
    const Reals down_entries(device_, precision, down + LEAF);
    const Reals up_entries = demand_.goes_up ? Reals(device_, precision, up + LEAF) : Reals();
    RealKernel<Ints, Reals, Ints, Ints, Ints, Reals, Ints, Reals, Reals>(
        device_, compressed_program(), "interpolate_rows", arithmetic_.specialization())(
        grid, packed, factors_, pivots, ranks, device_.upload(lot.terms), {device_, precision, lot.weights},
        device_.upload(starts), down_entries, up_entries);
    Stage& stage =
        built_.stages_.emplace_back(Stage{side_.tree.clusters[seeks[0].cluster].children == 0, {}, {}});
    if (demand_.goes_up) stage.upward.emplace(arithmetic_, upward, up_entries);
    if (demand_.goes_down) stage.downward.emplace(arithmetic_, downward, down_entries);
  }

  Skeletons& built_;
  const Arithmetic& arithmetic_;
  const Device& device_;
  const FarSide& side_;
  const Demand& demand_;
  std::vector<std::vector<Pole>> chosen_;
  Reals factors_;
};

Skeletons::Skeletons(const Arithmetic& arithmetic, const Frame& frame, const FarSide& side,
                     const Demand& demand, const Progress& progress) {
  const std::vector<ClusterTree::Cluster>& clusters = side.tree.clusters;
  std::vector<int> heights(clusters.size());
  for (int c = count_of(clusters) - 1; c >= 0; --c)
    if (const int first = clusters[c].children; !std::isfinite(side.gaps[c]))
      heights[c] = -1;
    else if (first != 0)
      heights[c] = 1 + std::max(heights[first], heights[first + 1]);
  const Lists levels = invert(heights, 1 + std::ranges::max(heights));
  Builder builder(*this, arithmetic, side, demand);
  const double total = count_of(levels.items);
  for (int height = 0; height < levels.count(); ++height)
    builder.add_level(levels[height],
                      progress.part(levels.starts[height] / total, levels.starts[height + 1] / total));
  builder.upload_poles(frame);
}

void Skeletons::go_up(int vectors, const Reals& x, const Reals& strengths) const {
  for (const Stage& stage : stages_)
    stage.upward.value().add(vectors, stage.has_leaves ? x : strengths, strengths);
}

void Skeletons::go_down(int vectors, const Reals& fields, const Reals& y) const {
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage)
    stage->downward.value().add(vectors, fields, stage->has_leaves ? y : fields);
}

std::size_t Skeletons::bytes() const {
  std::size_t sum = poles.memory().bytes();
  for (const Stage& stage : stages_)
    for (const auto* product : {&stage.upward, &stage.downward})
      if (*product) sum += (*product)->entries().memory().bytes();
  return sum;
}

}  // namespace fieldline::bem
