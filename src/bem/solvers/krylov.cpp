// GMRES and conjugate gradients. The vectors live on the host; only the products touch a device.

#include <Eigen/Core>
#include <Eigen/Jacobi>

#include "fieldline/base/error.hpp"
#include "fieldline/bem/solve.hpp"

namespace fieldline::bem {
namespace {

constexpr std::ptrdiff_t chunk = 8192;  ///< entries that a thread takes at a time

/// Calls `body(index, piece)` for the chunks of vectors of `size` entries. `piece(vector)` gives that chunk.
template <class Body>
void for_each_chunk(std::ptrdiff_t size, Body&& body) {
#pragma omp parallel for if (size > 4 * chunk)
  for (std::ptrdiff_t first = 0; first < size; first += chunk)
    body(first / chunk, [&]<class Whole>(Whole& vector) {
      using Column = std::conditional_t<std::is_const_v<Whole>, const Eigen::VectorXcd, Eigen::VectorXcd>;
      return Eigen::Map<Column>(vector.data() + first, std::min(chunk, size - first));
    });
}

/// With `a` conjugated. The order of the sum does not depend on the threads.
Complex inner(const Vector& a, const Vector& b) {
  Vector sums(pieces(std::ssize(a), chunk));
  for_each_chunk(std::ssize(a),
                 [&](std::ptrdiff_t index, auto piece) { sums[index] = piece(a).dot(piece(b)); });
  return std::accumulate(sums.begin(), sums.end(), Complex());
}

double length(const Vector& x) { return std::sqrt(inner(x, x).real()); }

/// y = kept * y + factor * x
void combine(Vector& y, double kept, Complex factor, const Vector& x) {
  for_each_chunk(std::ssize(y),
                 [&](std::ptrdiff_t, auto piece) { piece(y) = kept * piece(y) + factor * piece(x); });
}

/// The solve for one right-hand side.
struct Track {
  Iterate result;
  Vector residual;
  double b_norm = 0;
  bool is_running = false;  ///< in the method's present cycle
};
using Tracks = std::vector<Track*>;

/// Counts an iteration, with the method's own estimate of the residual.
void note_iteration(Track& track, double residual_norm, const IterationLimits& limits) {
  track.result.history.push_back(residual_norm / track.b_norm);
  // It aims a tenth lower, so that the true residual rarely needs another cycle.
  track.is_running = ++track.result.iterations < limits.max_iterations &&
                     residual_norm > 0.9 * limits.tolerance * track.b_norm;
}

/// The indices of the tracks that are running. Progress is that of the slowest.
std::vector<int> still_running(const Tracks& tracks, const IterationLimits& limits) {
  std::vector<int> running = indices_where(count_of(tracks), [&](int k) { return tracks[k]->is_running; });
  double largest = limits.tolerance;
  for (const int k : running)
    largest = std::max(largest, tracks[k]->result.history.empty() ? 1 : tracks[k]->result.history.back());
  if (!running.empty()) limits.progress.report(std::log(largest) / std::log(limits.tolerance));
  return running;
}

/// The images of `vector_of(k)` for each listed k. The vectors are lent to the map, not copied.
template <class VectorOf>
std::vector<Vector> images_under(const BatchMap& map, const std::vector<int>& listed, VectorOf&& vector_of) {
  std::vector<Vector> lent(listed.size());
  for (std::size_t n = 0; n < lent.size(); ++n) lent[n].swap(vector_of(listed[n]));
  std::vector<Vector> images = map(lent);
  for (std::size_t n = 0; n < lent.size(); ++n) lent[n].swap(vector_of(listed[n]));
  return images;
}

/// Repeats `correct(tracks)` until the true residuals are small enough: a method's estimate of them drifts.
std::vector<Iterate> iterate(std::string_view method, const BatchMap& matrix,
                             std::span<const Vector> right_hand_sides, const IterationLimits& limits,
                             const std::function<void(const Tracks&)>& correct) {
  std::vector<Track> all;
  std::vector<int> open;
  for (const Vector& b : right_hand_sides) {
    all.push_back({{Vector(b.size())}, b, length(b)});
    if (all.back().b_norm == 0) continue;
    all.back().result.residual = 1;
    open.push_back(count_of(all) - 1);
  }
  while (!open.empty()) {
    Tracks tracks;
    for (const int k : open) tracks.emplace_back(&all[k])->is_running = true;
    correct(tracks);
    std::vector<Vector> images =
        images_under(matrix, open, [&](int k) -> Vector& { return all[k].result.x; });
    for (std::size_t n = 0; n < open.size(); ++n) {
      Track& track = all[open[n]];
      track.residual = std::move(images[n]);
      combine(track.residual, -1, 1, right_hand_sides[open[n]]);
      const double relative = length(track.residual) / track.b_norm,
                   before = std::exchange(track.result.residual, relative);
      const bool is_spent = track.result.iterations >= limits.max_iterations;
      if (!(relative <= limits.tolerance) && (is_spent || !(relative < 0.99 * before)))
        throw RunError(
            "{} did not converge: the relative residual is {:.3g} after {} iterations, and should be {:.2g}. "
            "{}, or, where a dense matrix fits, set solver.method = \"lu\" without solver.compression",
            method, relative, track.result.iterations, limits.tolerance,
            is_spent ? "Raise solver.max_iterations"
                     : "It no longer falls: raise solver.tolerance, use double precision");
    }
    std::erase_if(open, [&](int k) { return all[k].result.residual <= limits.tolerance; });
  }
  return transformed(all, [](Track& track) { return std::move(track.result); });
}

/// One cycle of GMRES.
class Arnoldi {
 public:
  static constexpr int restart = 300;

  explicit Arnoldi(Vector residual) { projected_[0] = append(std::move(residual)); }

  [[nodiscard]] int size() const { return count_of(rotations_); }
  [[nodiscard]] Vector& newest() { return basis_.back(); }

  /// Takes the image of the newest vector, and gives the norm of the least residual.
  double extend(Vector image) {
    const int last = size();
    auto column = triangle_.col(last);
    for (int k = 0; k <= last; ++k) {
      column[k] = inner(basis_[k], image);
      combine(image, 1, -column[k], basis_[k]);
    }
    column[last + 1] = append(std::move(image));
    for (int k = 0; k < last; ++k) column.applyOnTheLeft(k, k + 1, rotations_[k].adjoint());
    rotations_.emplace_back().makeGivens(column[last], column[last + 1]);
    column.applyOnTheLeft(last, last + 1, rotations_.back().adjoint());
    projected_.applyOnTheLeft(last, last + 1, rotations_.back().adjoint());
    return std::abs(projected_[last + 1]);
  }

  /// The vector with that residual.
  [[nodiscard]] Vector best() const {
    const Eigen::VectorXcd weights =
        triangle_.topLeftCorner(size(), size()).triangularView<Eigen::Upper>().solve(projected_.head(size()));
    Vector sum(basis_[0].size());
    for (int k = 0; k < size(); ++k) combine(sum, 1, weights[k], basis_[k]);
    return sum;
  }

 private:
  double append(Vector x) {
    const double norm = length(x);
    if (norm > 0) combine(x, 1 / norm, 0, x);
    basis_.push_back(std::move(x));
    return norm;
  }

  std::vector<Vector> basis_;
  std::vector<Eigen::JacobiRotation<Complex>> rotations_;
  Eigen::MatrixXcd triangle_ = Eigen::MatrixXcd::Zero(restart + 1, restart);
  Eigen::VectorXcd projected_ = Eigen::VectorXcd::Zero(restart + 1);
};

}  // namespace

std::vector<Iterate> gmres_together(const BatchMap& matrix, const BatchMap& preconditioner,
                                    std::span<const Vector> right_hand_sides, const IterationLimits& limits) {
  return iterate("GMRES", matrix, right_hand_sides, limits, [&](const Tracks& tracks) {
    std::vector<Arnoldi> cycles =
        transformed(tracks, [](Track* track) { return Arnoldi(std::move(track->residual)); });
    for (std::vector<int> running; !(running = still_running(tracks, limits)).empty();) {
      std::vector<Vector> images =
          matrix(images_under(preconditioner, running, [&](int k) -> Vector& { return cycles[k].newest(); }));
      for (std::size_t n = 0; n < running.size(); ++n) {
        note_iteration(*tracks[running[n]], cycles[running[n]].extend(std::move(images[n])), limits);
        if (cycles[running[n]].size() == Arnoldi::restart) tracks[running[n]]->is_running = false;
      }
    }
    const std::vector<Vector> corrections = preconditioner(transformed(cycles, &Arnoldi::best));
    for (std::size_t k = 0; k < tracks.size(); ++k) combine(tracks[k]->result.x, 1, 1, corrections[k]);
  });
}

std::vector<Iterate> conjugate_gradients_together(const BatchMap& matrix, const BatchMap& preconditioner,
                                                  std::span<const Vector> right_hand_sides,
                                                  const IterationLimits& limits) {
  return iterate("CG", matrix, right_hand_sides, limits, [&](const Tracks& tracks) {
    std::vector<Vector> directions(tracks.size(), Vector(tracks[0]->residual.size()));
    std::vector<double> energies(tracks.size(), 1);
    for (std::vector<int> running; !(running = still_running(tracks, limits)).empty();) {
      std::vector<Vector> images =
          images_under(preconditioner, running, [&](int k) -> Vector& { return tracks[k]->residual; });
      for (std::size_t n = 0; n < running.size(); ++n) {
        const int k = running[n];
        const double before = std::exchange(energies[k], inner(tracks[k]->residual, images[n]).real());
        combine(directions[k], energies[k] / before, 1, images[n]);
      }
      images = images_under(matrix, running, [&](int k) -> Vector& { return directions[k]; });
      for (std::size_t n = 0; n < running.size(); ++n) {
        const int k = running[n];
        const double step = energies[k] / inner(directions[k], images[n]).real();
        combine(tracks[k]->result.x, 1, step, directions[k]);
        combine(tracks[k]->residual, 1, -step, images[n]);
        note_iteration(*tracks[k], length(tracks[k]->residual), limits);
      }
    }
  });
}

BatchMap each_by(LinearMap map) {
  return [map = std::move(map)](std::span<const Vector> vectors) { return transformed(vectors, map); };
}

Iterate gmres(const LinearMap& matrix, const LinearMap& preconditioner, const Vector& b,
              const IterationLimits& limits) {
  return gmres_together(each_by(std::cref(matrix)), each_by(std::cref(preconditioner)), {&b, 1}, limits)[0];
}

Iterate conjugate_gradients(const LinearMap& matrix, const LinearMap& preconditioner, const Vector& b,
                            const IterationLimits& limits) {
  return conjugate_gradients_together(each_by(std::cref(matrix)), each_by(std::cref(preconditioner)), {&b, 1},
                                      limits)[0];
}

}  // namespace fieldline::bem
