#pragma once

#include "problems/acoustics/output.hpp"
#include "problems/acoustics/sources.hpp"
#include "problems/common/adaptive_solve.hpp"

namespace fieldline {

/// An `acoustics` case but for its mesh and its frequencies, read and checked.
struct AcousticCase {
  [[nodiscard]] std::shared_ptr<const bem::AcousticDomain> domain_of(
      SurfaceMesh mesh, const std::optional<bem::Ground>& ground) const;

  Device device;
  bem::SolveSettings settings;
  double sound_speed, density;
  bool is_interior;
  AcousticSources sources;
  AcousticOutput output;
};

/// At one frequency.
class AcousticSolve final : public AdaptiveSolve {
 public:
  AcousticSolve(const AcousticCase& its_case, const Accuracy& accuracy, TrueSurface surface,
                const std::optional<bem::Ground>& ground, SweepPoint sweep_point);

 private:
  [[nodiscard]] std::optional<std::string> prepare(SurfaceMesh mesh,
                                                   const std::optional<bem::Ground>& ground) override;
  void solve(Result& result, const Progress& progress) override;
  [[nodiscard]] bem::ErrorEstimate estimate(Result& result) override;
  [[nodiscard]] bool trusts_estimate() const override { return false; }
  [[nodiscard]] bool has_blind_spots() const override { return true; }
  [[nodiscard]] double judge(Result& result) const override;
  [[nodiscard]] bem::Density density_of(const bem::SoundField& sound) const;

  const AcousticCase& case_;
  SweepPoint sweep_point_;
  bool warns_of_mesh_;
  std::vector<Vec3> normals_;  ///< of the triangles that were given
  bem::AcousticModel model_;
  std::vector<bem::SoundField> sounds_;
};

}  // namespace fieldline
