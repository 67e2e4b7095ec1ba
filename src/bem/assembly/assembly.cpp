#include "bem/assembly/assembly.hpp"

#include <limits>

#include "bem/spaces/layout.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::bem {
namespace {

bool has_normal_derivative(const Operator& op) {
  return op.double_layer != 0.0 || op.adjoint_double_layer != 0.0;
}
bool has_factors(const Operator& op) { return !op.value_factors.empty() || !op.flux_factors.empty(); }

/// See physics/integrand.h.
bool is_mixed(const Operator& op) {
  const Complex k = op.equation.wavenumber();
  return has_normal_derivative(op) || has_factors(op) ||
         has_imaginary_part(std::array{op.single_layer, op.hypersingular, k * k * op.hypersingular});
}

int homogeneity(const Operator& op) {
  if (op.equation.wavenumber() != 0.0) return 0;
  if (!has_normal_derivative(op)) return 1;
  return op.single_layer == 0.0 && op.hypersingular == 0.0 ? 2 : 0;
}

/// Whether the normal derivatives set the error. Entries of W grow by the inverse of a triangle's size over
/// those of K and K', so where W is the larger, theirs hardly count.
bool needs_accurate_derivatives(const Operator& op, const Layout& trial) {
  const double size = std::sqrt(trial.area / trial.count());
  const double largest_flux_factor =
      op.flux_factors.empty()
          ? 1
          : std::abs(std::ranges::max(op.flux_factors, {}, [](Complex factor) { return std::norm(factor); }));
  const bool has_hypersingular_everywhere =
      std::ranges::all_of(op.value_factors, [](Complex factor) { return factor == 1.0; });
  return size * (std::abs(op.double_layer) + largest_flux_factor * std::abs(op.adjoint_double_layer)) >
         (has_hypersingular_everywhere ? std::abs(op.hypersingular) : 0);
}

void check(const Operator& op, const Space& test, const Space& trial) {
  if (op.hypersingular != 0.0 && (test.basis() == Basis::constant || trial.basis() == Basis::constant))
    throw InputError("the hypersingular operator needs linear test and trial functions");
  for (const Vector* factors : {&op.value_factors, &op.flux_factors})
    if (!factors->empty() && factors->size() != trial.mesh()->triangles.size())
      throw InputError("the operator has {} factors for a trial mesh of {} triangles", factors->size(),
                       trial.mesh()->triangles.size());
}

/// For each trial position, the ascending test positions with which the far rule does not suffice. With
/// `is_upper` the layouts are the same, and only test positions up to the trial's own are listed.
Host::IndexLists find_near_pairs(const Device& device, const Layout& test, const Layout& trial,
                                 const Accuracy::Reach& reach, bool is_upper) {
  const Vec3 shift = trial.bounds.center() - test.bounds.center();
  const double extent = norm(shift) + test.bounds.diagonal() + trial.bounds.diagonal();
  const double margin = 2e-7 * extent;  // covers the rounding of centroids to single precision
  const auto search = device.upload_as<float>(std::array{shift.x, shift.y, shift.z, margin, reach.radii,
                                                         std::min(reach.largest_radius, extent),
                                                         std::min(reach.beyond, extent)});
  const auto upload_spheres = [&](const Layout& layout) {
    return Host::BoundingSpheres{device.upload(layout.tree.spheres), device.upload(layout.tree.positions),
                                 layout.count()};
  };
  const Host::BoundingSpheres tests = upload_spheres(test),
                              trials = &test == &trial ? tests : upload_spheres(trial);
  const Reals nodes = device.upload(test.tree.nodes);
  const auto links = device.upload(test.tree.links);
  const KernelSet kernels(device, setup_program(), {Precision::float32});

  Host::IndexLists pairs{device.zeros<int>(trial.count() + 1), {}};
  const auto launch = [&] {
    kernels.launch("find_near", Grid::covering(trial.count(), 32), search, nodes, links, tests, trials,
                   is_upper, pairs.starts, pairs.items);
  };
  launch();
  std::vector<int> starts = pairs.starts.download();
  const std::int64_t total = std::accumulate(starts.begin(), starts.end(), std::int64_t{0});
  if (total >= std::numeric_limits<int>::max())
    throw InputError(
        "{} pairs of triangles are near, past the limit of 2^31; refine the largest triangles or raise the "
        "tolerance",
        total);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  pairs.starts.write(starts);
  pairs.items = device.allocate<int>(total);
  if (total > 0) launch();
  return pairs;
}

Host::MatrixRows rows_of(const DenseMatrix& matrix, int first_row) {
  return {{matrix.shape().precision, matrix.memory()}, first_row, matrix.columns()};
}

}  // namespace

Bounds joint_bounds(const Space& a, const Space& b) {
  Bounds bounds = a.layout().bounds;
  bounds.add(b.layout().bounds);
  return bounds;
}

Assembly::Assembly(const Device& device, const Operator& op, const Space& test, const Space& trial,
                   const Options& options, bool is_complex, bool is_upper, double fraction)
    : device_(device),
      test_(test),
      trial_(trial),
      is_complex_(is_complex),

      has_curls_(op.hypersingular != 0.0),
      corners_(test.basis() == Basis::constant && trial.basis() == Basis::constant ? 1 : 3),
      fraction_(fraction),
      coordinates_(joint_bounds(test, trial)),
      specialization_(specialize_green(op.equation, is_complex, options.precision)) {
  check(op, test, trial);
  specialization_.define("IS_MIXED", is_mixed(op) ? 1 : 0).define("CORNERS", corners_);
  const Accuracy accuracy(options, op.equation, needs_accurate_derivatives(op, trial.layout()) ? 1 : 0,
                          std::max(test.basis(), trial.basis()));
  far_rule_ = accuracy.cheapest_far_rule(test.layout(), trial.layout(), fraction);
  for (const auto& [at, weight] : symmetric_rule(far_rule_))
    far_weights_.insert(far_weights_.end(), {weight * at[0], weight * at[1], weight * at[2], weight});

  std::vector<double> settings = accuracy.settings(coordinates_);
  const double unit = coordinates_.unit, scale = unit / (4 * pi);
  const std::array coefficients{op.single_layer * unit * unit * scale, op.double_layer * unit * scale,
                                op.adjoint_double_layer * unit * scale, op.hypersingular * scale};
  std::ranges::copy(to_parts(coefficients, true), settings.begin() + SETTING_COEFFICIENTS);
  settings[SETTING_HOMOGENEITY] = homogeneity(op);

  pairs_.settings = {device, options.precision, settings};
  pairs_.far_rule = {device, options.precision, far_weights_};
  pairs_.far_points = count_of(far_weights_) / 4;
  pairs_.test_count = test.layout().count();
  pairs_.trial_count = trial.layout().count();
  pairs_.is_upper = is_upper;
  pairs_.trial_records = make_records(trial, has_factors(op) ? &op : nullptr);
  pairs_.test_records = test.is_same(trial) ? pairs_.trial_records : make_records(test, nullptr);
  pairs_.near = find_near_pairs(device, test.layout(), trial.layout(), accuracy.reach(far_rule_), is_upper);
  test_functions_ = device.upload(test.layout().functions);
}

Reals Assembly::make_records(const Space& space, const Operator* with_factors) const {
  const Layout& layout = space.layout();
  Vector factors;
  for (const Layout::Placed& placed :
       std::span(layout.placed).first(with_factors != nullptr ? layout.count() : 0))
    for (const Vector* given : {&with_factors->value_factors, &with_factors->flux_factors})
      factors.push_back(given->empty() ? 1 : (*given)[placed.triangle]);
  const Precision precision = specialization_.precision;
  Reals records =
      allocate_reals(device_, precision, layout.placed.size() * (RECORD_POINTS + 3 * pairs_.far_points));
  KernelSet(device_, setup_program(), {precision})
      .launch("make_records", Grid::covering(layout.count()), pairs_, layout.count(),
              upload_points(device_, precision, layout.vertices, coordinates_),
              device_.upload(layout.corners), Reals(device_, precision, to_parts(factors, true)), records);
  return records;
}

void Assembly::add_far(DenseMatrix& matrix, int first_row, const Progress& progress) const {
  const KernelSet kernels(device_, far_program(), specialize_far(specialization_, far_weights_, has_curls_));
  const Layout &test = test_.layout(), &trial = trial_.layout();
  const auto upload_if_linear = [&](const std::vector<int>& values) {
    return corners_ == 3 ? device_.upload(values) : Buffer<int>();
  };
  Host::Patches tests{test_functions_, device_.upload(test.colours.items), 0};
  Host::Patches trials{upload_if_linear(trial.functions), device_.upload(trial.colours.items), 0};
  const Host::PatchColumns touched{upload_if_linear(trial.patch_columns), upload_if_linear(trial.columns),
                                   upload_if_linear(trial.column_members)};

  const double all_tiles = static_cast<double>(test.colours.items.size() * trial.colours.items.size());
  const int tiles_a_launch = 1024 * device_.info().compute_units;  // short enough for a lively progress bar
  double done = 0;
  for (int trial_colour = 0; trial_colour < trial.colours.count(); ++trial_colour)
    for (int test_colour = 0; test_colour < test.colours.count(); ++test_colour) {
      const int width = count_of(trial.colours[trial_colour]), end = test.colours.starts[test_colour + 1];
      const int most_rows = pieces(tiles_a_launch, width);
      trials.first = trial.colours.starts[trial_colour];
      for (tests.first = test.colours.starts[test_colour]; tests.first < end; tests.first += most_rows) {
        const int rows = std::min(end - tests.first, most_rows);
        const Grid grid{{static_cast<std::size_t>(width), static_cast<std::size_t>(rows), 1}, {PATCH, 1, 1}};
        kernels.launch("far_tiles", grid, pairs_, tests, trials, touched, rows_of(matrix, first_row));
        if (progress.is_watched()) device_.finish();
        progress.report((done += width * rows) / all_tiles);
      }
    }
}

void Assembly::integrate_near(const Progress& progress,
                              const std::function<void(const Host::NearBatch&)>& use) {
  const Precision precision = specialization_.precision;
  const KernelSet kernels(device_, near_program(), specialization_);
  const Host::SquareRules rules = upload_square_rules(device_, precision);

  // A batch takes a small fraction of the matrix's memory, or what it takes to keep the device busy.
  const int total = near_count();
  const DenseMatrix::Shape shape{test_.size(), trial_.size(), is_complex_, precision};
  const auto matrix_bytes = static_cast<std::size_t>(fraction_ * static_cast<double>(shape.bytes()));
  const std::size_t affordable = matrix_bytes / (device_.info().is_gpu ? 12 : 32) /
                                 (block_size() * size_of(precision) + 4 * sizeof(int));
  const int most = static_cast<int>(std::min<std::size_t>(
      total, std::clamp<std::size_t>(affordable, std::size_t{2048} * device_.info().compute_units, 1 << 24)));
  Host::NearBatch batch{
      .first = 0,
      .count = 0,
      .queues = device_.allocate<int>(4 * static_cast<std::size_t>(most)),
      .counters = device_.allocate<int>(COUNTER_COUNT),
      .integrals = allocate_reals(device_, precision, static_cast<std::size_t>(most) * block_size())};
  for (; batch.first < total; batch.first += batch.count) {
    batch.count = std::min(most, total - batch.first);
    batch.counters.write(std::vector<int>(COUNTER_COUNT));
    kernels.launch("near_simple", Grid::covering(batch.count), pairs_, rules, batch);
    Grid grid = Grid::covering(std::ranges::max(batch.counters.download()), 32);
    grid.groups[1] = 4;  // the queues
    kernels.launch("near_adaptive", grid, pairs_, rules, batch);
    const std::vector<int> counted = batch.counters.download();
    unresolved_pairs_ += counted[COUNTER_UNRESOLVED];
    if (counted[COUNTER_UNRESOLVED] > 0)
      unresolved_place_ = centroid(
          trial_.mesh()->corners(trial_.layout().placed[counted[COUNTER_UNRESOLVED_TRIAL]].triangle));
    use(batch);
    progress.report(static_cast<double>(batch.first + batch.count) / total);
  }
}

void Assembly::add_near(DenseMatrix& matrix, int first_row, const Progress& progress) {
  const KernelSet kernels(device_, near_program(), specialization_);
  const Host::IndexLists uses = upload_lists(device_, trial_.layout().function_corners);
  integrate_near(progress, [&](const Host::NearBatch& batch) {
    kernels.launch("add_near_blocks", Grid::covering(matrix.columns(), 32), pairs_, batch, uses,
                   test_functions_, rows_of(matrix, first_row));
  });
}

void Assembly::add_far(const LeafBlocks& blocks, const ClusteredSpace& test, const ClusteredSpace& trial,
                       const Progress& progress) const {
  const KernelSet kernels(device_, leaf_program(), specialize_far(specialization_, far_weights_, has_curls_));
  const Host::IndexLists tests = upload_lists(device_, test.members),
                         trials = upload_lists(device_, trial.members);
  const int groups = 16 * device_.info().compute_units, blocks_a_launch = 64 * groups;
  const Reals sums = allocate_reals(device_, specialization_.precision,
                                    std::size_t{LEAF} * LEAF * block_size() / corners_ * groups);
  for (int first = 0; first < blocks.count(); first += blocks_a_launch) {
    const int end = std::min(first + blocks_a_launch, blocks.count());
    kernels.launch("fill_leaf_blocks", teams(groups), pairs_, tests, trials, blocks.stored, first, end, sums);
    if (progress.is_watched()) device_.finish();
    progress.report(1.0 * end / blocks.count());
  }
}

void Assembly::add_near(const LeafBlocks& blocks, const ClusteredSpace& test, const ClusteredSpace& trial,
                        const Progress& progress) {
  const Arithmetic arithmetic{device_, Equation::laplace(), is_complex_, specialization_.precision};
  const KernelSet kernels = arithmetic.kernels();
  std::vector<int> slots(3 * test_.layout().placed.size());
  for (std::size_t k = 0; k < slots.size(); ++k) {
    const int function = test_.layout().functions[k / 3 * 4 + k % 3];
    slots[k] = function < 0 ? -1 : test.tree.slots[function];
  }
  const auto test_slots = device_.upload(slots), trial_slots = device_.upload(trial.tree.slots);
  const Host::IndexLists uses = upload_lists(device_, trial_.layout().function_corners);
  integrate_near(progress, [&](const Host::NearBatch& batch) {
    kernels.launch("add_pair_integrals", Grid::covering(trial_.size(), 32), pairs_.near, batch, corners_,
                   trial_.size(), uses, test_slots, trial_slots, blocks.stored);
  });
}

NearField Assembly::near_field(const Progress& progress) {
  const Layout &test = test_.layout(), &trial = trial_.layout();
  std::vector<SparseMatrix::Entry> entries;
  std::vector<std::array<int, 2>> pairs;
  const Lists lists{pairs_.near.starts.download(), pairs_.near.items.download()};
  integrate_near(progress, [&](const Host::NearBatch& batch) {
    const Vector values = from_parts(batch.integrals.download(), is_complex_);
    std::vector<SparseMatrix::Entry> unmerged;
    for (int slot = 0; slot < batch.count; ++slot) {
      const int i = lists.items[batch.first + slot],
                j = position_in(lists.starts, batch.first + slot + 1) - 1;
      pairs.push_back({test.placed[i].triangle, trial.placed[j].triangle});
      for (int k = 0; k < corners_ * corners_; ++k) {
        const int row = test.functions[4 * i + k / corners_], column = trial.functions[4 * j + k % corners_];
        if (row >= 0 && column >= 0)
          unmerged.push_back({row, column, values[slot * corners_ * corners_ + k]});
      }
    }
    const SparseMatrix merged(test_.size(), trial_.size(), std::move(unmerged));
    entries.insert(entries.end(), merged.entries().begin(), merged.entries().end());
  });
  NearField near{{test_.size(), trial_.size(), std::move(entries)}, std::move(pairs), {}};
  add_to(near.report);
  return near;
}

void Assembly::add_to(AssemblyReport& report) const {
  report.far_degree = rule_degrees[far_rule_];
  report.far_points = pairs_.far_points;
  report.near_pairs +=
      near_count() * std::int64_t{pairs_.is_upper ? 2 : 1} - (pairs_.is_upper ? trial_.layout().count() : 0);
  report.unresolved_pairs += unresolved_pairs_;
  if (unresolved_pairs_ > 0) report.unresolved_place = unresolved_place_;
}

double Assembly::far_fraction() const {
  const double far = 1.0 * pairs_.far_points * pairs_.far_points * pairs_.test_count * pairs_.trial_count /
                     (pairs_.is_upper ? 2 : 1);
  constexpr double near_cost = 400;  // of a typical near pair, in evaluations of the far kernel
  return far / (far + near_cost * near_count());
}

}  // namespace fieldline::bem
