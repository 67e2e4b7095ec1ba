#pragma once

#include "fieldline/bem/acoustics.hpp"
#include "problems/common/figures.hpp"

namespace fieldline {

/// What an acoustic case asks to be reported.
class AcousticOutput {
 public:
  [[nodiscard]] static KeyList keys();

  AcousticOutput(const Section& root, bool is_interior, Warnings& warnings);

  /// Warns of probes outside the fluid.
  void check(const bem::AcousticDomain& domain, Warnings& warnings) const;

  /// Adds the tables, fields and figures of one excitation at one frequency to `result`, and returns its tree
  /// of numbers.
  [[nodiscard]] Json report(Result& result, const Device& device, const bem::Options& options,
                            const bem::AcousticModel& model, const SweepPoint& sweep_point,
                            const bem::SoundField& sound) const;

  /// Whether a probe of this name is a plane or a mesh.
  [[nodiscard]] bool is_map(const std::string& name) const {
    return std::ranges::any_of(
        probes_, [&](const PointSet& probe) { return probe.name == name && !probe.triangles.empty(); });
  }

 private:
  std::vector<PointSet> probes_, far_fields_;
  std::vector<std::string> fields_;
};

}  // namespace fieldline
