#include "base/matrix_pencil.hpp"

#include <algorithm>

#include "base/lapack.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

/// Stored by columns, for LAPACK. OpenBLAS 0.3.21 reads one stride past the end of a row, so there is a spare
/// one.
struct Columns {
  lapack_int rows, count;
  std::vector<Complex> values = std::vector<Complex>(static_cast<std::size_t>(rows) * (count + 2));

  Complex& operator()(int row, int column) { return values[static_cast<std::size_t>(column) * rows + row]; }
};

struct Workspace {
  explicit Workspace(int width) : size(160 * width), complex(size), real(5 * width) {}
  void check() const {
    if (info != 0) throw RunError("a search for modes failed, with LAPACK's status {}", info);
  }

  lapack_int size, info = 0;
  std::vector<Complex> complex;
  std::vector<double> real;
};

/// The least-squares solution of a x = b.
Columns solve(Columns a, Columns b) {
  Workspace work(a.rows + b.count);
  std::vector<double> singular(a.count);
  const double smallest = 1e-13;
  lapack_int rank = 0;
  LAPACK_zgelss(&a.rows, &a.count, &b.count, a.values.data(), &a.rows, b.values.data(), &b.rows,
                singular.data(), &smallest, &rank, work.complex.data(), &work.size, work.real.data(),
                &work.info);
  work.check();
  Columns x{a.count, b.count};
  for (int column = 0; column < x.count; ++column) std::copy_n(&b(0, column), x.rows, &x(0, column));
  return x;
}

/// Columns that span the runs of `length` samples, down to the floor.
Columns signal_space(const ComplexSignals& signals, int length, double floor) {
  const int shifts = count_of(signals[0]) - length + 1;
  Columns hankel{length, shifts * count_of(signals)};
  for (int run = 0; run < hankel.count; ++run)
    std::copy_n(&signals[run / shifts][run % shifts], length, &hankel(0, run));
  Workspace work(length + hankel.count);
  std::vector<double> singular(std::min(length, hankel.count));
  const lapack_int one = 1;
  LAPACK_zgesvd("O", "N", &hankel.rows, &hankel.count, hankel.values.data(), &hankel.rows, singular.data(),
                nullptr, &one, nullptr, &one, work.complex.data(), &work.size, work.real.data(), &work.info);
  work.check();
  const auto rank = std::ranges::count_if(
      singular, [&](double value) { return value > floor * std::sqrt(length * shifts); });
  hankel.count = std::min(static_cast<int>(rank), length - 2);
  return hankel;
}

/// The eigenvalues of the shift by one sample within that space.
std::vector<Complex> shift_ratios(Columns space) {
  Columns earlier{space.rows - 1, space.count}, later = earlier;
  for (int column = 0; column < space.count; ++column) {
    std::copy_n(&space(0, column), earlier.rows, &earlier(0, column));
    std::copy_n(&space(1, column), later.rows, &later(0, column));
  }
  return transformed(eigenpairs(solve(earlier, later).values, space.count), &Eigenpair::value);
}

}  // namespace

std::vector<Eigenpair> eigenpairs(std::span<const Complex> matrix, int size) {
  Columns own{size, size}, vectors = own;
  std::copy_n(matrix.begin(), size * size, own.values.begin());
  std::vector<Complex> values(size);
  Workspace work(size);
  const lapack_int one = 1;
  LAPACK_zgeev("N", "V", &size, own.values.data(), &size, values.data(), nullptr, &one, vectors.values.data(),
               &size, work.complex.data(), &work.size, work.real.data(), &work.info);
  work.check();
  return transformed(indices(size), [&](int k) {
    return Eigenpair{values[k], {&vectors(0, k), &vectors(0, k) + size}};
  });
}

std::vector<Exponential> fit_exponentials(const ComplexSignals& signals, double floor) {
  const int samples = count_of(signals[0]);
  const Columns space = signal_space(signals, samples * (signals.size() > 1 ? 3 : 2) / 5 + 1, floor);
  if (space.count <= 0) return {};
  const std::vector<Complex> ratios = shift_ratios(space);

  // A growing term is scaled by its end, so that it does not swamp the others.
  Columns powers{samples, space.count}, values{samples, count_of(signals)};
  for (int term = 0; term < powers.count; ++term)
    for (int n = 0; n < samples; ++n)
      powers(n, term) = std::pow(ratios[term], std::abs(ratios[term]) > 1 ? n - samples + 1 : n);
  for (int signal = 0; signal < values.count; ++signal)
    std::ranges::copy(signals[signal], &values(0, signal));
  Columns weights = solve(powers, values);

  std::vector<Exponential> terms;
  for (int term = 0; term < powers.count; ++term) {
    double square = 0;
    for (int signal = 0; signal < weights.count; ++signal) square += std::norm(weights(term, signal));
    terms.push_back({ratios[term], std::sqrt(square) * std::abs(powers(0, term))});
  }
  return terms;
}

}  // namespace fieldline
