#pragma once

// How much of its waves the PML of a `maxwell` run returns, by frequency.

#include "problems/maxwell/run.hpp"

namespace fieldline {

/// A wave that reaches the wall behind the PML loses as much again on its way back. That is too little
/// where it meets the PML at a grazing angle, as in a guide near its cutoff.
class PmlMonitor final : public Observer {
 public:
  /// The model must have a PML.
  explicit PmlMonitor(const MaxwellRun& run);

  void sample() override;
  void serialize(Archive& archive) override;
  void report(Result& result, const TimeSeries& series) override;

 private:
  struct Surface {
    Surface(const dg::Solver& solver, const VolumeMesh& mesh, std::span<const int> sides,
            std::span<const double> frequencies);
    /// The mean squares of the tangential E and H.
    [[nodiscard]] std::pair<double, double> squares(int frequency) const;

    std::vector<Vec3> normals;
    std::optional<dg::Sampler> sampler;
  };

  const MaxwellRun& run_;
  const std::vector<double>& frequencies_;
  Surface front_, back_;
};

}  // namespace fieldline
