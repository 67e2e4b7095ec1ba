#include "fieldline/bem/solve.hpp"

#include "bem/assembly/programs.hpp"
#include "bem/spaces/coordinates.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"

namespace fieldline::bem {
namespace {

constexpr int dense_batch = 16;

/// From round figures: 30 GFLOP/s and 10 GB/s for a core, 1 TB/s for a GPU, and 30 iterations.
bool is_lu_sooner(const LinearSystem& system) {
  const DenseMatrix::Shape& shape = system.matrix.shape();
  const DeviceInfo& device = system.matrix.device().info();
  if (!device.shares_host_memory && shape.bytes() > available_host_memory() / 2) return false;
  const double n = shape.rows, bytes = static_cast<double>(shape.bytes());
  const double lu = 2 * n * n * n / 3 * (shape.is_complex ? 4 : 1) / (30e9 * thread_count()) +
                    (device.shares_host_memory ? 0 : bytes / 5e9);
  const double iteration =
      1e-7 * n + (device.is_gpu ? 1e-4 + bytes / 1e12 : bytes / (10e9 * std::min(thread_count(), 8)));
  const int count = count_of(system.right_hand_sides);
  return lu < 1e-5 * n + 30 * iteration * (system.matrix.shares_products() ? 1 + (count - 1) / 10.0 : count);
}

/// S A S, for the diagonal S.
BatchMap scaled(BatchMap map, const std::vector<double>& factors) {
  return [map = std::move(map), &factors](std::span<const Vector> x) {
    return times(map(times({x.begin(), x.end()}, factors)), factors);
  };
}

}  // namespace

std::string_view name_of(SolverMethod method) {
  constexpr std::array names{"auto", "lu", "gmres", "cg"};
  return names[static_cast<int>(method)];
}

std::vector<Vector> solve(LinearSystem& system, const SolverOptions& options, SolverReport& report) {
  const SolverMethod iterative = system.is_positive_definite ? SolverMethod::cg : SolverMethod::gmres;
  report = {options.method != SolverMethod::automatic    ? options.method
            : !system.compressed && is_lu_sooner(system) ? SolverMethod::lu
                                                         : iterative};
  if (report.method == SolverMethod::cg && !system.is_positive_definite)
    throw InputError("CG needs a positive definite system; use GMRES or LU");
  if (report.method == SolverMethod::lu && system.compressed)
    throw InputError("LU needs a dense matrix; use GMRES, or no compression");
  options.limits.progress.report(0);
  if (report.method == SolverMethod::lu) return solve_by_lu(system.matrix, system.right_hand_sides);

  // Iterate on S A S, with S the inverse roots of the integrals.
  std::vector<double> scales, inverse_scales;
  for (const double integral : system.integrals)
    scales.push_back(1 / inverse_scales.emplace_back(std::sqrt(integral)));
  const std::optional<CompressedSystem>& compressed = system.compressed;
  const BatchMap matrix = scaled(
      [&](std::span<const Vector> x) {
        return compressed ? compressed->matrix.apply_to_each(x) : system.matrix.apply_to_each(x);
      },
      scales);
  const BatchMap preconditioner = scaled(
      compressed ? compressed->preconditioner : each_by(sparse_inverse(system.matrix, system.positions)),
      inverse_scales);
  report.preconditioner = compressed ? compressed->preconditioner_name : "sparse-inverse";

  std::vector<Vector> solutions;
  const int total = count_of(system.right_hand_sides), together = compressed ? BATCH
                                                                  : system.matrix.shares_products()
                                                                      ? dense_batch
                                                                      : 1;
  for (int first = 0; first < total; first += together) {
    const int end = std::min(first + together, total);
    IterationLimits limits = options.limits;
    limits.progress = limits.progress.part(1.0 * first / total, 1.0 * end / total);
    const auto begin = system.right_hand_sides.begin();
    for (Iterate& result :
         (report.method == SolverMethod::cg ? conjugate_gradients_together : gmres_together)(
             matrix, preconditioner, times({begin + first, begin + end}, scales), limits)) {
      if (result.iterations > report.iterations) report.history = result.history;
      report.iterations = std::max(report.iterations, result.iterations);
      report.residual = std::max(report.residual, result.residual);
      solutions.push_back(std::move(result.x));
    }
  }
  return times(std::move(solutions), scales);
}

}  // namespace fieldline::bem
