#include "bem/assembly/assembly.hpp"

#include "base/quadrature.hpp"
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

int triangle_at(const Space& space, int position) {
  return space.elements()[space.layout().placed[position].element].triangle;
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

}  // namespace

Bounds joint_bounds(const Space& a, const Space& b) {
  Bounds bounds = a.layout().bounds;
  bounds.add(b.layout().bounds);
  return bounds;
}

template <class Real>
Assembly<Real>::Assembly(const Device& device, const Operator& op, const Space& test, const Space& trial,
                         const Options& options, bool is_complex, bool is_upper, double share)
    : device_(device),
      test_(test),
      trial_(trial),
      is_complex_(is_complex),
      is_upper_(is_upper),
      has_curls_(op.hypersingular != 0.0),
      corners_(test.basis() == Basis::constant && trial.basis() == Basis::constant ? 1 : 3),
      share_(share),
      frame_(joint_bounds(test, trial)),
      specialization_(specialize_green(op.equation, is_complex, options.precision)) {
  check(op, test, trial);
  specialization_.define("IS_MIXED", is_mixed(op) ? 1 : 0).define("CORNERS", corners_);
  const Accuracy accuracy(options, op.equation, needs_accurate_derivatives(op, trial.layout()) ? 1 : 0,
                          std::max(test.basis(), trial.basis()));
  far_rule_ = accuracy.cheapest_far_rule(test.layout(), trial.layout(), share);
  for (const auto& [at, weight] : triangle_rule(rule_degrees[far_rule_]))
    far_weights_.insert(far_weights_.end(), {weight * at[0], weight * at[1], weight * at[2], weight});
  far_points_ = count_of(far_weights_) / 4;
  rule_ = device.upload_as<Real>(far_weights_);

  std::vector<double> settings = accuracy.settings(frame_);
  const double unit = frame_.unit, scale = unit / (4 * pi);
  const std::array coefficients{op.single_layer * unit * unit * scale, op.double_layer * unit * scale,
                                op.adjoint_double_layer * unit * scale, op.hypersingular * scale};
  std::ranges::copy(to_parts<double>(coefficients, true), settings.begin() + SETTING_COEFFICIENTS);
  settings[SETTING_HOMOGENEITY] = homogeneity(op);
  settings_ = device.upload_as<Real>(settings);

  trial_records_ = make_records(trial, has_factors(op) ? &op : nullptr);
  test_records_ = test.is_same(trial) ? trial_records_ : make_records(test, nullptr);
  near_ = find_near_pairs(device, test.layout(), trial.layout(), accuracy.reach(far_rule_), is_upper);
  test_functions_ = device.upload(test.layout().functions);
}

template <class Real>
Buffer<Real> Assembly<Real>::make_records(const Space& space, const Operator* with_factors) const {
  const Layout& layout = space.layout();
  Vector factors;
  for (const Layout::Placed& placed :
       std::span(layout.placed).first(with_factors != nullptr ? layout.count() : 0))
    for (const Vector* given : {&with_factors->value_factors, &with_factors->flux_factors})
      factors.push_back(given->empty() ? 1 : (*given)[space.elements()[placed.element].triangle]);
  auto records = device_.allocate<Real>(layout.placed.size() * (RECORD_POINTS + 3 * far_points_));
  const auto kernel =
      device_.kernel<void(int, In<Real>, In<int>, In<Real>, In<Real>, In<Real>, int, Out<Real>)>(
          setup_program(), "make_records", {specialization_.precision});
  kernel(Grid::covering(layout.count()), layout.count(),
         upload_points<Real>(device_, layout.vertices, [&](Vec3 point) { return frame_.to_local(point); }),
         device_.upload(layout.corners), device_.upload(to_parts<Real>(factors, true)), settings_, rule_,
         far_points_, records);
  return records;
}

template <class Real>
void Assembly<Real>::add_far(DenseMatrix& matrix, int first_row, const Progress& progress) const {
  const Specialization specialization = specialize_far(specialization_, far_weights_, has_curls_);
  const auto far_tiles =
      device_
          .kernel<void(In<Real>, In<Real>, int, In<Real>, In<int>, int, In<int>, int, In<Real>, In<int>, int,
                       In<int>, int, In<int>, In<int>, In<int>, In<int>, In<int>, int, Out<Real>, int, int)>(
              far_program(), "far_tiles", specialization);
  const Layout &test = test_.layout(), &trial = trial_.layout();
  const auto upload_if_linear = [&](const std::vector<int>& values) {
    return corners_ == 3 ? device_.upload(values) : Buffer<int>();
  };
  const auto test_patches = device_.upload(test.colours.items),
             trial_patches = device_.upload(trial.colours.items);
  const auto trial_functions = upload_if_linear(trial.functions),
             patch_columns = upload_if_linear(trial.patch_columns);
  const auto columns = upload_if_linear(trial.columns),
             column_members = upload_if_linear(trial.column_members);

  const double all_tiles = static_cast<double>(test.colours.items.size() * trial.colours.items.size());
  const int tiles_a_launch = 1024 * device_.info().compute_units;  // short enough for a lively progress bar
  double done = 0;
  for (int trial_colour = 0; trial_colour < trial.colours.count(); ++trial_colour)
    for (int test_colour = 0; test_colour < test.colours.count(); ++test_colour) {
      const int width = count_of(trial.colours[trial_colour]), end = test.colours.starts[test_colour + 1];
      for (int first = test.colours.starts[test_colour], height = 0; first < end; first += height) {
        height = std::min(end - first, pieces(tiles_a_launch, width));
        const Grid grid{{static_cast<std::size_t>(width), static_cast<std::size_t>(height), 1},
                        {PATCH, 1, 1}};
        far_tiles(grid, settings_, rule_, far_points_, test_records_, test_functions_, test.count(),
                  test_patches, first, trial_records_, trial_functions, trial.count(), trial_patches,
                  trial.colours.starts[trial_colour], patch_columns, columns, column_members, near_.starts,
                  near_.tests, is_upper_ ? 1 : 0, Buffer<Real>(matrix.memory()), first_row, matrix.columns());
        if (progress.is_watched()) device_.finish();
        progress.report((done += width * height) / all_tiles);
      }
    }
}

template <class Real>
void Assembly<Real>::integrate_near(const Progress& progress,
                                    const std::function<void(int, int, const Buffer<Real>&)>& use) {
  using Signature = void(In<Real>, In<Real>, In<int>, In<Real>, In<Real>, int, int, In<int>, In<int>, int,
                         int, Out<int>, Out<int>, Out<Real>);
  const auto simple = device_.kernel<Signature>(near_program(), "near_simple", specialization_);
  const auto adaptive = device_.kernel<Signature>(near_program(), "near_adaptive", specialization_);
  const auto table = device_.upload_as<Real>(rule_table().values);
  const auto index = device_.upload(rule_table().index);

  // A lot takes a small share of the matrix's memory, or what it takes to keep the device busy.
  const int total = near_.count();
  const DenseMatrix::Shape shape{test_.size(), trial_.size(), is_complex_, specialization_.precision};
  const auto matrix_bytes = static_cast<std::size_t>(share_ * static_cast<double>(shape.bytes()));
  const std::size_t affordable =
      matrix_bytes / (device_.info().is_gpu ? 12 : 32) / (block_size() * sizeof(Real) + 4 * sizeof(int));
  const int lot = static_cast<int>(std::min<std::size_t>(
      total, std::clamp<std::size_t>(affordable, std::size_t{2048} * device_.info().compute_units, 1 << 24)));
  const auto blocks = device_.allocate<Real>(static_cast<std::size_t>(lot) * block_size());
  const auto queues = device_.allocate<int>(4 * static_cast<std::size_t>(lot));
  const auto counters = device_.allocate<int>(COUNTER_COUNT);
  for (int first = 0, count = 0; first < total; first += count) {
    count = std::min(lot, total - first);
    const auto launch = [&](const Kernel<Signature>& kernel, const Grid& grid) {
      kernel(grid, settings_, table, index, test_records_, trial_records_, RECORD_POINTS + 3 * far_points_,
             trial_.layout().count(), near_.starts, near_.tests, first, count, queues, counters, blocks);
      return counters.download();
    };
    counters.write(std::vector<int>(COUNTER_COUNT));
    const std::vector<int> queued = launch(simple, Grid::covering(count));
    Grid grid = Grid::covering(*std::max_element(queued.begin(), queued.end()), 32);
    grid.groups[1] = 4;
    const std::vector<int> counted = launch(adaptive, grid);
    unresolved_pairs_ += counted[COUNTER_UNRESOLVED];
    if (counted[COUNTER_UNRESOLVED] > 0)
      unresolved_place_ =
          centroid(trial_.mesh()->corners(triangle_at(trial_, counted[COUNTER_UNRESOLVED_TRIAL])));
    use(first, count, blocks);
    progress.report(static_cast<double>(first + count) / total);
  }
}

template <class Real>
void Assembly<Real>::add_near(DenseMatrix& matrix, int first_row, const Progress& progress) {
  const auto add_blocks =
      device_.kernel<void(int, In<int>, In<int>, In<int>, In<int>, In<int>, int, int, int, In<Real>,
                          Out<Real>, int)>(near_program(), "add_near_blocks", specialization_);
  const auto starts = device_.upload(trial_.layout().function_corners.starts),
             corners = device_.upload(trial_.layout().function_corners.items);
  integrate_near(progress, [&](int first, int count, const Buffer<Real>& blocks) {
    add_blocks(Grid::covering(matrix.columns(), 32), matrix.columns(), starts, corners, test_functions_,
               near_.starts, near_.tests, first, count, is_upper_ ? 1 : 0, blocks,
               Buffer<Real>(matrix.memory()), first_row);
  });
}

template <class Real>
void Assembly<Real>::add_far(const LeafBlocks& blocks, const ClusteredSpace& test,
                             const ClusteredSpace& trial, const Progress& progress) const {
  const auto fill =
      device_.kernel<void(In<Real>, In<Real>, int, In<Real>, In<int>, In<int>, In<Real>, In<int>, In<int>,
                          In<int>, In<int>, In<int>, int, In<int>, int, int, Out<Real>, Out<Real>)>(
          leaf_program(), "fill_leaf_blocks", specialize_far(specialization_, far_weights_, has_curls_));
  const auto test_starts = device_.upload(test.members.starts),
             test_members = device_.upload(test.members.items);
  const auto trial_starts = device_.upload(trial.members.starts),
             trial_members = device_.upload(trial.members.items);
  const int groups = 16 * device_.info().compute_units, blocks_a_launch = 64 * groups;
  const auto sums = device_.allocate<Real>(std::size_t{LEAF} * LEAF * block_size() / corners_ * groups);
  for (int first = 0; first < blocks.count(); first += blocks_a_launch) {
    const int end = std::min(first + blocks_a_launch, blocks.count());
    fill(teams(groups), settings_, rule_, far_points_, test_records_, test_starts, test_members,
         trial_records_, trial_starts, trial_members, near_.starts, near_.tests, blocks.starts,
         test.tree.leaf_count(), blocks.leaves, first, end, sums,
         Buffer<Real>(blocks.product.entries().memory()));
    if (progress.is_watched()) device_.finish();
    progress.report(1.0 * end / blocks.count());
  }
}

template <class Real>
void Assembly<Real>::add_near(const LeafBlocks& blocks, const ClusteredSpace& test,
                              const ClusteredSpace& trial, const Progress& progress) {
  const Arithmetic arithmetic{device_, Equation::laplace(), is_complex_, specialization_.precision};
  const auto add_integrals = device_.kernel<void(int, In<int>, In<int>, In<int>, In<int>, In<int>, In<int>,
                                                 int, int, int, In<Real>, In<int>, In<int>, Out<Real>)>(
      compressed_program(), "add_pair_integrals", arithmetic.specialization());
  std::vector<int> slots(3 * test_.layout().placed.size());
  for (std::size_t k = 0; k < slots.size(); ++k) {
    const int function = test_.layout().functions[k / 3 * 4 + k % 3];
    slots[k] = function < 0 ? -1 : test.tree.slots[function];
  }
  const auto test_slots = device_.upload(slots), trial_slots = device_.upload(trial.tree.slots);
  const auto starts = device_.upload(trial_.layout().function_corners.starts),
             corners = device_.upload(trial_.layout().function_corners.items);
  integrate_near(progress, [&](int first, int count, const Buffer<Real>& integrals) {
    add_integrals(Grid::covering(trial_.size(), 32), trial_.size(), trial_slots, starts, corners, test_slots,
                  near_.starts, near_.tests, first, count, corners_, integrals, blocks.starts, blocks.leaves,
                  Buffer<Real>(blocks.product.entries().memory()));
  });
}

template <class Real>
NearField Assembly<Real>::near_field(const Progress& progress) {
  const Layout &test = test_.layout(), &trial = trial_.layout();
  std::vector<SparseMatrix::Entry> entries;
  std::vector<std::array<int, 2>> pairs;
  const Lists lists{near_.starts.download(), near_.tests.download()};
  integrate_near(progress, [&](int first, int count, const Buffer<Real>& blocks) {
    const Vector values = from_parts(blocks.download(), is_complex_);
    std::vector<SparseMatrix::Entry> lot;
    for (int slot = 0; slot < count; ++slot) {
      const int i = lists.items[first + slot], j = position_in(lists.starts, first + slot + 1) - 1;
      pairs.push_back({triangle_at(test_, i), triangle_at(trial_, j)});
      for (int k = 0; k < corners_ * corners_; ++k) {
        const int row = test.functions[4 * i + k / corners_], column = trial.functions[4 * j + k % corners_];
        if (row >= 0 && column >= 0) lot.push_back({row, column, values[slot * corners_ * corners_ + k]});
      }
    }
    const SparseMatrix merged(test_.size(), trial_.size(), std::move(lot));
    entries.insert(entries.end(), merged.entries().begin(), merged.entries().end());
  });
  NearField near{{test_.size(), trial_.size(), std::move(entries)}, std::move(pairs), {}};
  add_to(near.report);
  return near;
}

template <class Real>
void Assembly<Real>::add_to(AssemblyReport& report) const {
  report.far_degree = rule_degrees[far_rule_];
  report.far_points = far_points_;
  report.near_pairs +=
      near_.count() * std::int64_t{is_upper_ ? 2 : 1} - (is_upper_ ? trial_.layout().count() : 0);
  report.unresolved_pairs += unresolved_pairs_;
  if (unresolved_pairs_ > 0) report.unresolved_place = unresolved_place_;
}

template <class Real>
double Assembly<Real>::far_share() const {
  const double far = 1.0 * far_points_ * far_points_ * test_.layout().count() * trial_.layout().count() /
                     (is_upper_ ? 2 : 1);
  return far / (far + 400.0 * near_.count());
}

template class Assembly<float>;
template class Assembly<double>;

}  // namespace fieldline::bem
