#pragma once

// The choices of the method for a free-surface case, and the span of its run.

#include "fieldline/case/result.hpp"
#include "fieldline/particles/solver.hpp"
#include "problems/free_surface/setup.hpp"
#include "run/time_keys.hpp"

namespace fieldline {

class SurfaceScheme {
 public:
  static const TextKey precision_key;
  static const TableKey particles_key, time_key;

  /// The smoothing length over the spacing.
  [[nodiscard]] static double read_ratio(const Section& root);

  /// None where the steps are given, or a caller may step past it.
  [[nodiscard]] static std::optional<double> read_end(const Section& root);

  /// Also gives the model its horizon. `gravity` is the key to blame where nothing moves the fluid.
  SurfaceScheme(const Section& root, const Section& output, const KeySpec& gravity, sph::Model& model,
                const Device& device, Warnings& warnings);

  void diagnose_motions(const std::vector<LoadedBody>& loaded, Warnings& warnings) const;
  [[nodiscard]] double first_step() const;
  [[nodiscard]] Json method() const;

  sph::Scheme scheme;
  TimeSpan span;
  double duration = 0;  ///< an estimate where the steps are given

 private:
  const sph::Model& model_;
  double ratio_, speed_ = 0;
  sph::Agitation agitation_;
};

}  // namespace fieldline
