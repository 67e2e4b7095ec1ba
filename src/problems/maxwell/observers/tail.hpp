#pragma once

#include "problems/maxwell/run.hpp"

namespace fieldline {

/// Points all over the volume outside the PML.
[[nodiscard]] std::vector<Location> spread_points(const dg::Model& model, int count);
/// So many of them at most, evenly chosen.
[[nodiscard]] std::vector<Location> some_of(std::span<const Location> points, int count);
/// The components of E and of Z0 H at each point.
[[nodiscard]] std::vector<double> as_signals(std::span<const dg::Fields> values);

/// Predicts the rest of the ring-down, and so what Fourier sums still lack. It listens at the ports and at
/// some points, and tells when their spectra have settled.
class TailPredictor {
 public:
  struct Prediction {
    /// For the samples that a sampler keeps. It is empty where the sums are better without a tail.
    std::vector<double> predictor = {};
    std::vector<std::vector<Complex>> spectra = {};  ///< [frequency][signal], for sources of unit strength
    double error = 1;                                ///< relative, of the spectra that results come from
  };

  explicit TailPredictor(const MaxwellRun& run);

  /// At each sample of the sweep.
  void sample();
  void serialize(Archive& archive);

  [[nodiscard]] bool has_converged(double tolerance) const { return error_ < tolerance; }
  [[nodiscard]] Prediction predict() const;
  /// Of the last samples, for a Fourier sum at this frequency.
  [[nodiscard]] std::vector<Complex> weights(std::span<const double> predictor, double frequency) const;
  /// The first signals are those of the ports.
  [[nodiscard]] int port_signals() const { return groups_[1]; }

 private:
  [[nodiscard]] Prediction extrapolated() const;
  [[nodiscard]] std::vector<std::vector<Complex>> plain_spectra() const;
  [[nodiscard]] std::vector<double> fit(int most_order) const;
  [[nodiscard]] double difference(const std::vector<std::vector<Complex>>& a,
                                  const std::vector<std::vector<Complex>>& b) const;

  const MaxwellRun& run_;
  std::vector<dg::Sampler> ports_;
  /// Where the signals of the ports, the probes, the far field's surface and the volume begin, and their end.
  std::array<int, 5> groups_{};
  dg::Sampler points_;
  std::vector<Complex> scales_;  ///< by frequency

  std::vector<std::vector<Complex>> sums_;
  std::vector<std::vector<double>>
      record_;                 ///< of each signal since the sources have ended, or its latest part
  std::vector<double> peaks_;  ///< of each signal
  double last_time_ = 0;
  int free_samples_ = 0, checked_at_ = 0;
  std::vector<std::vector<Complex>> checked_;  ///< the spectra then
  double change_ = 1, error_ = 1;
};

}  // namespace fieldline
