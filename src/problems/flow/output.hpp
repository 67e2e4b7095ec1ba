#pragma once

// What is reported of a flow.

#include "case/point_sets.hpp"
#include "case/time_series.hpp"
#include "fieldline/lbm/flow.hpp"
#include "problems/flow/setup.hpp"

namespace fieldline {

/// The scales of an obstacle's coefficients. The speed is 0 where nothing gives one.
struct Reference {
  Reference(const FlowObstacle& obstacle, const FlowRegion& region, Vec3 stream, bool has_speed);

  Vec3 direction{1, 0, 0};  ///< of the drag
  double speed = 0, area = 0, length = 0;
};

class FlowRecorder {
 public:
  /// All must outlive it.
  FlowRecorder(const lbm::Flow& flow, const FlowSetup& setup, const std::vector<Reference>& references,
               const std::vector<PointSet>& probes);

  /// Probes of many points are read only where `is_averaged` or `is_last`.
  void sample(bool is_averaged, bool is_last);
  void serialize(Archive& archive);
  /// Frequencies are sought from the time `settled` on, if there is one.
  void report(Result& result, std::optional<double> settled, const std::vector<std::string>& fields) const;

 private:
  void add_boundary(const FlowBoundary& boundary);
  void add_obstacle(const FlowObstacle& obstacle, const Reference& reference);
  void add_probe(const PointSet& probe);
  void report_frequency(Json& results, int force, const Reference& reference, double settled) const;

  const lbm::Flow& flow_;
  const FlowSetup& setup_;
  const std::vector<Reference>& references_;
  const std::vector<PointSet>& probes_;
  int dimensions_;
  double first_energy_;
  SampledSeries series_;
  std::vector<int> forces_;  ///< of the obstacles, in the series
  std::vector<std::function<std::vector<lbm::FlowSample>()>> samplers_;
};

}  // namespace fieldline
