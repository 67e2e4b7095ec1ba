#pragma once

// A probe in a flow, on a lattice or of particles.

#include "case/point_sets.hpp"
#include "run/observer.hpp"

namespace fieldline {

inline constexpr int most_lattice_points_with_history = 16;

class FlowProbe final : public Observer {
 public:
  /// At its points: the `flow_arrays`, and any further scalars, of which the first is shown.
  using Sampler = std::function<std::vector<FieldArray>()>;

  /// `fields` chooses the arrays on a plane.
  FlowProbe(const PointSet& probe, int dimensions, int most_points_with_history,
            std::vector<std::string> fields, Sampler sampler);

  [[nodiscard]] Readings read() override;
  /// Adds rows to the table of the probes, figures, and a field for a plane.
  void report(Result& result, const TimeSeries& series) override;

 private:
  const PointSet& probe_;
  int dimensions_;
  std::vector<std::string> fields_;
  Sampler sampler_;
};

/// Of samples that have a `velocity` and a `pressure`.
template <class Sample>
[[nodiscard]] std::vector<FieldArray> flow_arrays(const std::vector<Sample>& samples) {
  std::vector<FieldArray> arrays{{"velocity_m_per_s", {}, 3}, {"pressure_pa", {}}};
  for (const Sample& sample : samples) {
    arrays[0].values.insert(arrays[0].values.end(),
                            {sample.velocity.x, sample.velocity.y, sample.velocity.z});
    arrays[1].values.push_back(sample.pressure);
  }
  return arrays;
}

[[nodiscard]] std::string missed_points_warning(const std::string& probe, long long count, Vec3 first);

}  // namespace fieldline
