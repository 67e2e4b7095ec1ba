#include "bem/compression/skeletons.hpp"

namespace fieldline::bem {
namespace {

using Range = BlockProduct::Range;

/// Proxies farther out than this many radii would hardly shorten a skeleton.
constexpr double farthest_proxies = 6;

/// Puts a source into arrays of `stride` numbers a field, about `origin` and in `unit`.
void store_source(double* fields, std::size_t stride, const EquivalentSource& source, Vec3 origin,
                  double unit) {
  for (int axis = 0; axis < 3; ++axis) {
    fields[(EQUIVALENT_POSITION + axis) * stride] = (source.position[axis] - origin[axis]) / unit;
    fields[(EQUIVALENT_MOMENT + axis) * stride] = source.moment[axis] / unit;
  }
  fields[EQUIVALENT_CHARGE * stride] = source.charge.real();
  fields[(EQUIVALENT_CHARGE + 1) * stride] = source.charge.imag();
}

/// Charges on the unit sphere, from the additive sequence of the plastic number, of which every run is evenly
/// spread. With `has_remote`, the first few lie far outside, and are up to `strongest` times as strong, so
/// that a skeleton matches the nearly uniform field of distant sources far better than the tolerance: a small
/// cluster feels only its variation.
std::vector<double> make_proxies(int count, bool has_remote, double strongest) {
  constexpr std::array<double, REMOTE_PROXIES> remote{1e5,  100.0, 100.0, 100.0, 100.0, 10.0, 10.0,
                                                      10.0, 10.0,  10.0,  10.0,  10.0,  10.0};
  constexpr double plastic = 1.324717957244746;
  std::vector<double> fields(static_cast<std::size_t>(EQUIVALENT_FIELDS) * count);
  for (int k = 0; k < count; ++k) {
    const double z = 2 * std::fmod(0.5 + k / plastic, 1.0) - 1, across = std::sqrt(1 - z * z);
    const double angle = 2 * pi * k / (plastic * plastic);
    const double distance = has_remote && k < count_of(remote) ? remote[k] : 1;
    const Vec3 direction{across * std::cos(angle), across * std::sin(angle), z};
    store_source(&fields[k], count, {distance * direction, {}, distance * std::min(distance, strongest)}, {},
                 1);
  }
  return fields;
}

}  // namespace

Complex SourceSums::add_source(Vec3 position, Vec3 normal, Complex value, Complex slope) {
  // A dipole this weak would overflow the ratio below.
  const bool is_charge = std::abs(slope.real()) + std::abs(slope.imag()) <=
                         1e-40 * (std::abs(value.real()) + std::abs(value.imag()));
  sources.push_back(is_charge ? EquivalentSource{position, {}, 1}
                              : EquivalentSource{position, normal, value / slope});
  return is_charge ? value : slope;
}

class Skeletons::Builder {
 public:
  Builder(Skeletons& built, const Arithmetic& arithmetic, const FarSide& side)
      : built_(built),
        arithmetic_(arithmetic),
        device_(arithmetic.device),
        side_(side),
        chosen_(side.tree.clusters.size()) {
    built.ranges.resize(chosen_.size());
  }

  /// All clusters of one height, in batches that bound the work space.
  void add_level(std::span<const int> clusters, const Progress& progress) {
    // A GPU needs thousands of clusters to be busy. The factors take up to 2 GiB there, and 256 MiB on a CPU.
    const std::size_t step = device_.info().is_gpu ? 4096 : 512;
    const std::size_t most_factors = device_.info().is_gpu ? 1 << 28 : 1 << 25;
    for (std::size_t first = 0; first < clusters.size(); first += step) {
      std::vector<SkeletonTask> tasks(std::min(step, clusters.size() - first));
#pragma omp parallel for schedule(dynamic, 4)
      for (std::size_t k = 0; k < tasks.size(); ++k) tasks[k] = prepare(clusters[first + k]);
      for (std::size_t begin = 0, end = 0; begin < tasks.size(); begin = end) {
        std::size_t factors = factor_count(tasks[end++]);
        while (end < tasks.size() && (factors += factor_count(tasks[end])) <= most_factors) ++end;
        add_stage(std::span(tasks).subspan(begin, end - begin));
      }
      progress.report(static_cast<double>(first + tasks.size()) / static_cast<double>(clusters.size()));
    }
  }

  void upload_sources(const LocalCoordinates& coordinates) const {
    const std::size_t stride = built_.source_count + LANE_PADDING;
    std::vector<double> fields(EQUIVALENT_FIELDS * stride);
    std::vector<int> packed_ranges;
    std::vector<Vec3> middles;
    for (std::size_t c = 0; c < chosen_.size(); ++c) {
      const Vec3 center = middles.emplace_back(side_.tree.clusters[c].ball.center);
      packed_ranges.insert(packed_ranges.end(), {built_.ranges[c].start, built_.ranges[c].count});
      for (int k = 0; k < count_of(chosen_[c]); ++k) {
        store_source(&fields[built_.ranges[c].start + k], stride, chosen_[c][k], center, coordinates.unit);
        built_.has_dipoles = built_.has_dipoles || chosen_[c][k].moment != Vec3();
      }
    }
    built_.table = {.ranges = device_.upload(packed_ranges),
                    .centers = upload_points(device_, arithmetic_.precision, middles, coordinates),
                    .sources = {arithmetic_.upload(fields), static_cast<int>(stride)}};
  }

 private:
  struct SkeletonTask {
    int cluster = 0;
    Ball clear;                 ///< the sphere of the proxies
    std::vector<Range> pieces;  ///< of the rows: the leaf's, or the skeleton of each child
    SourceSums sums;
    int rows = 0, proxies = 0;
    double tolerance = 0;
  };

  /// The smallest residual that rounding does not swamp.
  [[nodiscard]] double rounding() const { return arithmetic_.precision == Precision::float32 ? 2e-6 : 2e-12; }

  [[nodiscard]] SkeletonTask prepare(int index) const {
    const ClusterTree::Cluster& cluster = side_.tree.clusters[index];
    const double radius = cluster.ball.radius;
    const double gap =
        radius > 0 ? std::min(side_.gaps[index], farthest_proxies * radius) : side_.gaps[index];
    SkeletonTask task{index, {cluster.ball.center, gap}, {}, {}};
    if (cluster.children == 0) {
      task.sums = side_.sample(cluster, task.clear);
      task.pieces = {
          {cluster.begin * side_.rows_of_item, (cluster.end - cluster.begin) * side_.rows_of_item}};
    }
    for (int child = cluster.children; child != 0 && child < cluster.children + 2; ++child) {
      task.pieces.push_back(built_.ranges[child]);
      for (const EquivalentSource& source : chosen_[child]) {
        task.sums.terms.push_back({count_of(task.sums.sources), count_of(task.sums.sources), 1});
        task.sums.sources.push_back(source);
      }
    }
    for (const Range& piece : task.pieces) task.rows += piece.count;

    // All candidates get fields of one size, so that the tolerance is relative for each.
    const Complex k = arithmetic_.equation.wavenumber();
    const double rate = 1 / gap + std::abs(k);
    std::vector<double> sizes(task.sums.sources.size());
    for (std::size_t p = 0; p < sizes.size(); ++p) {
      EquivalentSource& source = task.sums.sources[p];
      sizes[p] = std::sqrt(std::norm(source.charge)) + rate * norm(source.moment);
      source = {source.position, source.moment / sizes[p], source.charge / sizes[p]};
    }
    for (SourceSums::Term& term : task.sums.terms) term.weight *= sizes[term.source];

    task.tolerance = rounding() * (1 + std::abs(k) * gap / 4);
    task.proxies = padded(2 * count_of(task.sums.sources));
    if (std::abs(k) * radius > largest_phase) return task;  // a leaf of points, of which only repeats go

    task.tolerance = std::max(task.tolerance, side_.tolerance(gap));
    // More than the spherical harmonics up to the degree at which the series has converged.
    const double degree =
        1.1 * std::abs(k) * radius + 2 -
        std::log(task.tolerance) / std::log(1.3 * gap / std::max(radius, gap / farthest_proxies));
    task.proxies = padded(static_cast<int>(1.2 * degree * degree) + 16);
    return task;
  }

  [[nodiscard]] std::size_t factor_count(const SkeletonTask& task) const {
    const int candidates = count_of(task.sums.sources);
    return static_cast<std::size_t>(std::min(candidates, task.proxies)) *
           (padded(candidates) + task.proxies) * arithmetic_.parts();
  }

  /// The arrays of kernels/skeleton.h.
  struct Batch {
    std::vector<int> tasks, terms;
    std::vector<double> reals, candidates, weights;
    int candidate_count = 0, most_proxies = 0;
    std::size_t factor_count = 0;
    double least_tolerance = 1;
  };

  [[nodiscard]] Batch pack(std::span<const SkeletonTask> tasks) const {
    Batch batch;
    int term_count = 0;
    for (const SkeletonTask& task : tasks) {
      batch.tasks.insert(batch.tasks.end(), {batch.candidate_count, count_of(task.sums.sources), task.proxies,
                                             static_cast<int>(batch.factor_count), term_count,
                                             count_of(task.sums.terms), task.rows});
      const Complex k = arithmetic_.equation.wavenumber() * task.clear.radius;
      // A damped wave is weaker by the time that it has gone from the cluster to the proxies.
      const double path =
          k.imag() > 0 ? 1 - side_.tree.clusters[task.cluster].ball.radius / task.clear.radius : 1;
      batch.reals.insert(batch.reals.end(),
                         {k.real(), k.imag(), task.tolerance * std::exp(-k.imag() * path)});
      batch.candidate_count += padded(count_of(task.sums.sources));
      term_count += count_of(task.sums.terms);
      batch.factor_count += factor_count(task);
      batch.least_tolerance = std::min(batch.least_tolerance, task.tolerance);
      batch.most_proxies = std::max(batch.most_proxies, task.proxies);
    }
    batch.candidates.resize(static_cast<std::size_t>(EQUIVALENT_FIELDS) * batch.candidate_count);
    batch.terms.resize(2 * static_cast<std::size_t>(term_count));
    batch.weights.resize(batch.terms.size());
#pragma omp parallel for
    for (std::size_t s = 0; s < tasks.size(); ++s) {
      std::size_t place = batch.tasks[s * SKELETON_TASK_SIZE + SKELETON_CANDIDATES];
      for (const EquivalentSource& source : tasks[s].sums.sources)
        store_source(&batch.candidates[place++], batch.candidate_count, source, tasks[s].clear.center,
                     tasks[s].clear.radius);
      place = 2 * static_cast<std::size_t>(batch.tasks[s * SKELETON_TASK_SIZE + SKELETON_TERMS]);
      for (const auto& [row, source, weight] : tasks[s].sums.terms) {
        batch.terms[place] = row;
        batch.terms[place + 1] = source;
        batch.weights[place++] = weight.real();
        batch.weights[place++] = weight.imag();
      }
    }
    return batch;
  }

  void add_stage(std::span<const SkeletonTask> tasks) {
    const Precision precision = arithmetic_.precision;
    const Batch batch = pack(tasks);
    if (factors_.size() < batch.factor_count)
      factors_ = allocate_reals(device_, precision, batch.factor_count);
    const Host::SkeletonSearch search{.tasks = device_.upload(batch.tasks),
                                      .factors = factors_,
                                      .pivots = device_.allocate<int>(batch.candidate_count),
                                      .ranks = device_.allocate<int>(tasks.size())};
    const bool has_remote =
        !arithmetic_.equation.is_complex() && arithmetic_.equation.wavenumber().imag() >= 0;
    const double strongest = std::max(1.0, batch.least_tolerance / rounding());
    const Host::SourceTable candidates{arithmetic_.upload(batch.candidates), batch.candidate_count};
    const Host::SourceTable proxies{
        arithmetic_.upload(make_proxies(batch.most_proxies, has_remote, strongest)), batch.most_proxies};
    const KernelSet kernels = arithmetic_.kernels();
    const Grid grid = teams(tasks.size(), device_.info().is_gpu ? SKELETON_ITEMS : 8);
    kernels.launch("find_skeletons", grid, search, arithmetic_.upload(batch.reals), candidates, proxies);

    const std::vector<int> found = search.pivots.download(), counts = search.ranks.download();
    std::vector<int> starts;
    BlockProduct::Tasks upward, downward;
    int down = 0, up = 0;
    for (std::size_t s = 0; s < tasks.size(); ++s) {
      const SkeletonTask& task = tasks[s];
      const Range range = built_.ranges[task.cluster] = {built_.source_count, counts[s]};
      built_.source_count += range.count;
      for (const int pivot :
           std::span(found).subspan(batch.tasks[s * SKELETON_TASK_SIZE + SKELETON_CANDIDATES], range.count))
        chosen_[task.cluster].push_back(task.sums.sources[pivot]);
      starts.insert(starts.end(), {down, up});
      upward.add(up, range.count, range, task.pieces);
      int row = 0;
      for (const Range& piece : task.pieces) {
        downward.add(down + row, padded(task.rows), piece, {&range, 1});
        row += piece.count;
      }
      down += range.count * padded(task.rows) * arithmetic_.parts();
      up += range.count * task.rows * arithmetic_.parts();
    }
    const Reals down_entries(device_, precision, down + LEAF);
    const Reals up_entries = side_.goes_up ? Reals(device_, precision, up + LEAF) : Reals();
    kernels.launch("interpolate_rows", grid, search, device_.upload(batch.terms),
                   arithmetic_.upload(batch.weights), device_.upload(starts), down_entries, up_entries);
    Stage& stage =
        built_.stages_.emplace_back(Stage{side_.tree.clusters[tasks[0].cluster].children == 0, {}, {}});
    if (side_.goes_up) stage.upward.emplace(arithmetic_, upward, up_entries);
    if (side_.goes_down) stage.downward.emplace(arithmetic_, downward, down_entries);
  }

  Skeletons& built_;
  const Arithmetic& arithmetic_;
  const Device& device_;
  const FarSide& side_;
  std::vector<std::vector<EquivalentSource>> chosen_;
  Reals factors_;
};

Skeletons::Skeletons(const Arithmetic& arithmetic, const LocalCoordinates& coordinates, const FarSide& side,
                     const Progress& progress) {
  const std::vector<ClusterTree::Cluster>& clusters = side.tree.clusters;
  std::vector<int> heights(clusters.size());
  for (int c = count_of(clusters) - 1; c >= 0; --c)
    if (const int first = clusters[c].children; !std::isfinite(side.gaps[c]))
      heights[c] = -1;
    else if (first != 0)
      heights[c] = 1 + std::max(heights[first], heights[first + 1]);
  const Lists levels = invert(heights, 1 + std::ranges::max(heights));
  Builder builder(*this, arithmetic, side);
  const double total = count_of(levels.items);
  for (int height = 0; height < levels.count(); ++height)
    builder.add_level(levels[height],
                      progress.part(levels.starts[height] / total, levels.starts[height + 1] / total));
  builder.upload_sources(coordinates);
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
  std::size_t sum = table.sources.fields.memory().bytes();
  for (const Stage& stage : stages_)
    for (const auto* product : {&stage.upward, &stage.downward})
      if (*product) sum += (*product)->entries().memory().bytes();
  return sum;
}

}  // namespace fieldline::bem
