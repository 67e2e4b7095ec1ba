#pragma once

#include <deque>

#include "problems/maxwell/observers/section.hpp"
#include "problems/maxwell/observers/tail.hpp"
#include "problems/maxwell/sweep_fields.hpp"

namespace fieldline {

/// All Fourier sums of a run with a sweep.
class SweepSums final : public Observer {
 public:
  explicit SweepSums(const MaxwellRun& run);

  void sample() override;
  void serialize(Archive& archive) override;

  /// For all frequencies. Checkpoints hold its sums under this name.
  const dg::Sampler& add_sampler(std::string name, std::span<const Location> points) {
    return samplers_.emplace_back(std::move(name), run_.solver.sampler(points, sweep_)).second;
  }
  [[nodiscard]] bool has_converged(double tolerance) const { return tail_.has_converged(tolerance); }

  /// Predicts their tails, and returns the fields of each frequency.
  [[nodiscard]] std::vector<SweepFields> finish();
  /// After that: the relative error of those tails, if they were added.
  [[nodiscard]] std::optional<double> tail_error() const {
    return prediction_.predictor.empty() ? std::nullopt : std::optional(prediction_.error);
  }
  /// After that, and for sources of unit strength.
  [[nodiscard]] std::vector<dg::Phasors> amplitudes(const dg::Sampler& sampler, int index) const {
    return amplitudes(sampler, index, sweep_[index]);
  }

 private:
  [[nodiscard]] std::vector<dg::Phasors> amplitudes(const dg::Sampler& sampler, int place,
                                                    double frequency) const;
  void add_incident(std::vector<dg::Phasors>& fields, std::span<const Location> points,
                    double frequency) const;

  const MaxwellRun& run_;
  const std::vector<double>& sweep_;
  /// The section's, the far field's if there is one, the probes', and then those that were added.
  std::deque<std::pair<std::string, dg::Sampler>> samplers_;
  MaxwellSection section_;
  TailPredictor tail_;
  TailPredictor::Prediction prediction_;
};

}  // namespace fieldline
