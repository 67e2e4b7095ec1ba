#pragma once

// The method of a `maxwell` case, and when it steps, samples and stops.

#include "fieldline/device/device.hpp"
#include "fieldline/dg/stability.hpp"
#include "problems/maxwell/sources.hpp"
#include "run/time_keys.hpp"

namespace fieldline {

[[nodiscard]] dg::Scheme read_maxwell_scheme(const Section& root, const Device& device);

struct MaxwellSchedule {
  [[nodiscard]] static KeyList scheme_keys();
  static constexpr int highest_order = 6;
  /// Whatever the level.
  [[nodiscard]] static int given_order(const Section& root);
  [[nodiscard]] static bool has_order(const Section& root);
  static const TableKey time_key;

  MaxwellSchedule(const Section& root, const Section& output, const std::shared_ptr<const dg::Model>& model,
                  const dg::Scheme& scheme, const MaxwellBands& bands, const MaxwellSources& sources);

  /// The first sample at this time or later.
  [[nodiscard]] int sample_at(double time) const;
  /// That of the smallest elements.
  [[nodiscard]] double shortest_step() const {
    return std::ldexp(time_step, levels.empty() ? 0 : -std::ranges::max(levels));
  }
  /// A run that resumes keeps its step and its stride, so a new end may lie between samples.
  void serialize(Archive& archive, const Checkpoints& checkpoints);

  TimeSpan span;
  dg::StableStep stable{};
  std::vector<int> levels;    ///< of the elements, where they take local steps
  double time_step = 0;       ///< the longest
  int steps = 0;              ///< at least, where the run has no given end; a multiple of the stride
  int stride = 1;             ///< steps between samples
  int sweep_stride = 1;       ///< the same for Fourier sums; a multiple of the stride
  bool extrapolates = false;  ///< whether those take the rest of the ring-down as it is predicted
  bool has_new_end = false;   ///< since the checkpoint
  /// Where the run goes on until the energy has fallen to this fraction of its peak.
  std::optional<double> tolerance;

 private:
  void choose_step(const Section& root, const std::shared_ptr<const dg::Model>& model,
                   const dg::Scheme& scheme, double highest);
};

}  // namespace fieldline
