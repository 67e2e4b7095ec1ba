#include "fieldline/bem/compressed.hpp"

#include "bem/assembly/assembly.hpp"
#include "bem/assembly/matrix_checks.hpp"
#include "bem/compression/channels.hpp"
#include "bem/compression/far_blocks.hpp"
#include "bem/spaces/layout.hpp"

namespace fieldline::bem {
namespace {

/// For a FarSide, so that products meet `tolerance`.
std::function<double(double gap)> skeleton_tolerance(const Channel& channel, const Equation& equation,
                                                     const Space& test, const Space& trial,
                                                     double tolerance) {
  const Complex k = equation.wavenumber();
  const double extent = joint_bounds(test, trial).diagonal(),
               triangle = std::sqrt(trial.layout().area / trial.layout().count());
  // Errors of single sources mostly cancel; but so do the waves from a smooth function, on a large body.
  const double allowed = 3 * tolerance / std::clamp(std::abs(k.real()) * extent / 8, 1.0, 4.0);
  const bool is_hypersingular = channel.derivatives() == 2 || channel.test.weight == Trace::Weight::curl;
  const bool is_static = channel.derivatives() == 0 && !equation.is_complex(),
             has_near_field = test.is_same(trial);
  return [=](double gap) {
    double fraction = 1;
    // W takes a smooth function to about its size over the extent or the wavelength, but a cluster adds its
    // size over the gap.
    if (is_hypersingular) fraction = gap * (2 / extent + std::abs(k));
    // The inverse of V takes the step in the error at a cluster's edge to a charge on the triangles there.
    if (is_static && !is_hypersingular) fraction = 3 * triangle / gap;
    return allowed * std::min(1.0, fraction) / (has_near_field ? 1 : damping_margin(equation, gap));
  };
}

}  // namespace

/// One operator.
class CompressedMatrix::Term {
 public:
  Term(const Arithmetic& arithmetic, int first_row, const Operator& op, const ClusteredSpace& test,
       const ClusteredSpace& trial, const Partition& partition, const Options& options,
       AssemblyReport* report)
      : arithmetic_(arithmetic),
        first_row_(first_row),
        test_(test.tree),
        trial_(trial.tree),
        near_(arithmetic, partition.near) {
    const double fraction = 1.0 * near_.count() / test_.leaf_count() / trial_.leaf_count();
    Assembly assembly(arithmetic.device, op, test.space, trial.space, options, arithmetic.is_complex, false,
                      fraction);
    assembly.add_far(near_, test, trial, options.progress.part(0, 0.3));
    assembly.add_near(near_, test, trial, options.progress.part(0.3, 0.7));
    if (report != nullptr) assembly.add_to(*report);
    if (partition.far.items.empty()) return;
    const std::vector<Channel> channels = channels_of(op, test.space, trial.space);
    for (const Channel& channel : channels) {
      const double done = count_of(far_), all = count_of(channels);
      add_channel(channel, test, trial, partition, options.part(0.7, 1).part(done / all, (done + 1) / all));
    }
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t sum = near_.product.entries().memory().bytes();
    for (const FarBlocks& far : far_) sum += far.bytes();
    return sum;
  }

  void add_products(std::span<const Vector> vectors, std::span<Vector> products) const {
    std::vector<Operand> operands;
    for (std::size_t v = 0; v < vectors.size(); ++v) {
      const double scale = power_of_two_near(vectors[v]);
      operands.push_back({&vectors[v], &products[v], scale});
      if (!arithmetic_.is_complex && has_imaginary_part(vectors[v]))
        operands.push_back({&vectors[v], &products[v], scale, true});
    }
    for (std::size_t first = 0; first < operands.size(); first += BATCH)
      with_precision(arithmetic_.precision, [&]<class Real>(Real) {
        add_batch<Real>(
            std::span(operands).subspan(first, std::min<std::size_t>(BATCH, operands.size() - first)));
      });
  }

  void add_stored_entries(std::span<const int> rows, const Lists& columns, Vector& sums) const {
    const Device& device = arithmetic_.device;
    const auto upload_slots = [&](const ClusterTree& tree, std::span<const int> functions, int first) {
      std::vector<int> slots(functions.size());
#pragma omp parallel for
      for (std::size_t k = 0; k < slots.size(); ++k)
        slots[k] = functions[k] >= first && functions[k] - first < count_of(tree.slots)
                       ? tree.slots[functions[k] - first]
                       : -1;
      return device.upload(slots);
    };
    const Reals entries = arithmetic_.zeros(columns.items.size());
    const Host::IndexLists column_slots{device.upload(columns.starts),
                                        upload_slots(trial_, columns.items, 0)};
    arithmetic_.kernels().launch("gather_entries", Grid::covering(rows.size()), count_of(rows),
                                 upload_slots(test_, rows, first_row_), column_slots, near_.stored, entries);
    const std::vector<double> parts = entries.download();
#pragma omp parallel for
    for (std::size_t k = 0; k < sums.size(); ++k)
      sums[k] += arithmetic_.is_complex ? Complex(parts[2 * k], parts[2 * k + 1]) : parts[k];
  }

 private:
  /// A vector, or for a real operator one part of it.
  struct Operand {
    const Vector* x;
    Vector* y;
    double scale;
    bool is_imaginary = false;
  };

  void add_channel(const Channel& channel, const ClusteredSpace& test, const ClusteredSpace& trial,
                   const Partition& partition, const Options& options) {
    const Accuracy accuracy(options, arithmetic_.equation, channel.derivatives(),
                            std::max(test.space.basis(), trial.space.basis()));
    const LocalCoordinates coordinates(joint_bounds(test.space, trial.space));
    const auto tolerance =
        skeleton_tolerance(channel, arithmetic_.equation, test.space, trial.space, options.tolerance);
    const auto skeletons = [&](const ClusteredSpace& functions, const std::vector<double>& gaps,
                               const Trace& trace, bool goes_up, bool goes_down, const Progress& progress) {
      const auto sample = [&](const ClusterTree::Cluster& leaf, const Ball& clear) {
        return sample_leaf(functions, leaf.begin / LEAF, trace, accuracy, clear);
      };
      const FarSide side{functions.tree, gaps, sample, tolerance, goes_up, goes_down};
      return std::make_shared<const Skeletons>(arithmetic_, coordinates, side, progress);
    };
    const bool is_symmetric =
        &test == &trial && channel.test == channel.trial && partition.test_gaps == partition.trial_gaps;
    const auto of_rows = skeletons(test, partition.test_gaps, channel.test, is_symmetric, true,
                                   options.progress.part(0, is_symmetric ? 1 : 0.5));
    far_.emplace_back(arithmetic_, coordinates, partition.far, of_rows,
                      is_symmetric ? of_rows
                                   : skeletons(trial, partition.trial_gaps, channel.trial, true, false,
                                               options.progress.part(0.5, 1)),
                      channel.factor / (4 * pi));
  }

  template <class Real>
  void add_batch(std::span<const Operand> operands) const {
    const std::size_t vectors = operands.size() == 1 ? 1 : BATCH, parts = arithmetic_.parts();
    std::vector<Real> values(vectors * parts * LEAF * trial_.leaf_count());
#pragma omp parallel for if (values.size() > least_parallel_size)
    for (std::size_t slot = 0; slot < trial_.order.size(); ++slot)
      for (std::size_t v = 0; v < operands.size(); ++v) {
        const Complex value = (*operands[v].x)[trial_.order[slot]] / operands[v].scale;
        for (std::size_t part = 0; part < parts; ++part)
          values[(slot * vectors + v) * parts + part] =
              static_cast<Real>(part == 1 || operands[v].is_imaginary ? value.imag() : value.real());
      }
    const Reals x = arithmetic_.device.upload(values);
    const Reals y = arithmetic_.zeros(vectors * LEAF * test_.leaf_count());
    near_.product.add(static_cast<int>(vectors), x, y);
    for (const FarBlocks& far : far_) far.add_product(static_cast<int>(vectors), x, y);
    values.resize(y.size());
    Buffer<Real>(y.memory()).read(values);
#pragma omp parallel for if (values.size() > least_parallel_size)
    for (std::size_t slot = 0; slot < test_.order.size(); ++slot)
      for (std::size_t v = 0; v < operands.size(); ++v) {
        const Real* const found = &values[(slot * vectors + v) * parts];
        (*operands[v].y)[first_row_ + test_.order[slot]] +=
            operands[v].scale *
            (operands[v].is_imaginary ? Complex(0, found[0]) : Complex(found[0], parts == 2 ? found[1] : 0));
      }
  }

  Arithmetic arithmetic_;
  int first_row_;
  ClusterTree test_, trial_;
  LeafBlocks near_;
  std::vector<FarBlocks> far_;
};

CompressedMatrix::CompressedMatrix(Device device, const DenseMatrix::Shape& shape)
    : device_(std::move(device)), shape_(shape) {
  check_shape(shape);
}

std::size_t CompressedMatrix::bytes() const {
  std::size_t sum = 0;
  for (const auto& term : terms_) sum += term->bytes();
  return sum;
}

Vector CompressedMatrix::apply(std::span<const Complex> x) const {
  return std::move(apply_to_each(std::array{Vector(x.begin(), x.end())})[0]);
}

std::vector<Vector> CompressedMatrix::apply_to_each(std::span<const Vector> vectors) const {
  std::vector<Vector> products;
  for (const Vector& x : vectors) {
    check_length(x, columns());
    Vector& y = products.emplace_back(rows());
    for (const auto& [first_row, sparse] : sparse_)
      for (const auto& [row, column, value] : sparse.entries()) y[first_row + row] += value * x[column];
    for (const auto& [u, v] : outer_products_) {
      const Complex sum = std::inner_product(v.begin(), v.end(), x.begin(), Complex());
      for (int row = 0; row < rows(); ++row) y[row] += u[row] * sum;
    }
  }
  for (const auto& term : terms_) term->add_products(vectors, products);
  return products;
}

void CompressedMatrix::add(const SparseMatrix& sparse, int first_row) {
  check_block(sparse, first_row, shape_);
  sparse_.emplace_back(first_row, sparse);
}

void CompressedMatrix::add_outer_product(std::span<const double> u, std::span<const Complex> v) {
  check_outer_product(u, v, shape_);
  outer_products_.push_back({{u.begin(), u.end()}, {v.begin(), v.end()}});
}

Vector CompressedMatrix::stored_entries(std::span<const int> rows, const Lists& columns) const {
  check_length(rows, columns.count());
  Vector entries(columns.items.size());
  for (const auto& term : terms_) term->add_stored_entries(rows, columns, entries);
  for (const auto& block : sparse_) {
#pragma omp parallel for
    for (int k = 0; k < columns.count(); ++k) {
      const std::vector<SparseMatrix::Entry>& all = block.second.entries();
      const int row = rows[k] - block.first;
      for (auto entry = std::ranges::lower_bound(all, row, {}, &SparseMatrix::Entry::row);
           entry != all.end() && entry->row == row; ++entry)
        for (int listed = columns.starts[k]; listed < columns.starts[k + 1]; ++listed)
          if (columns.items[listed] == entry->column) entries[listed] += entry->value;
    }
  }
  return entries;
}

CompressedMatrix assemble_compressed(const Device& device, const Operator& op, const Space& test,
                                     const Space& trial, const Options& options, AssemblyReport* report) {
  CompressedMatrix matrix(device, {test.size(), trial.size(), op.is_complex(), options.precision});
  assemble_rows(matrix, 0, op, test, trial, options, report);
  return matrix;
}

void assemble_rows(CompressedMatrix& matrix, int first_row, const Operator& op, const Space& test,
                   const Space& trial, const Options& options, AssemblyReport* report) {
  check_block(op, test, trial, first_row, matrix.shape());
  Options in_precision = options;
  in_precision.precision = matrix.shape().precision;
  const ClusteredSpace rows(test);
  const std::optional<ClusteredSpace> other =
      test.is_same(trial) ? std::nullopt : std::optional<ClusteredSpace>(trial);
  const ClusteredSpace& columns = other ? *other : rows;
  if (rows.tree.order.empty() || columns.tree.order.empty()) return;
  // A damped wave counts down to exp(-6) times the tolerance, as many faint clusters add up.
  const Partition partition =
      make_partition(rows.tree, columns.tree, op.equation.wavenumber(),
                     op.equation.is_complex() ? 6 - std::log(options.tolerance) : faintest_wave);
  matrix.terms_.push_back(std::make_shared<CompressedMatrix::Term>(
      Arithmetic{matrix.device(), op.equation, op.is_complex(), in_precision.precision}, first_row, op, rows,
      columns, partition, in_precision, report));
}

bool prefers_compression(const Device& device, double rows, double columns, const Options& options) {
  // A dense matrix costs rows * columns. A compressed one costs as much as this many entries for each row and
  // column.
  const double entries =
      (device.info().is_gpu ? 12500 : 3000) * std::max(1.0, std::pow(std::log10(options.tolerance) / 4, 2));
  return options.compression.value_or(rows * columns > entries * (rows + columns));
}

std::vector<Vector> apply_once(const Device& device, const Operator& op, const Space& test,
                               const Space& trial, std::span<const Vector> vectors, const Options& options) {
  if (prefers_compression(device, test.size(), trial.size(), options))
    return assemble_compressed(device, op, test, trial, options).apply_to_each(vectors);
  // Half of what a dense system of the smaller space takes, and at most a fraction of the memory.
  const int size = std::max(std::min(test.size(), trial.size()), 1024);
  const std::size_t bytes = DenseMatrix::Shape{size, size, op.is_complex(), options.precision}.bytes() / 2;
  return apply_in_pieces(device, op, test, trial, vectors, std::min(bytes, device.available_memory() / 4),
                         options);
}

}  // namespace fieldline::bem
