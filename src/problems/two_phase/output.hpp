#pragma once

// What is reported of two phases.

#include "case/time_series.hpp"
#include "fieldline/lbm/phase_flow.hpp"
#include "problems/common/lattice_fields.hpp"
#include "problems/two_phase/setup.hpp"

namespace fieldline {

class PhaseRecorder {
 public:
  /// All must outlive it. Takes the sample of the start.
  PhaseRecorder(const lbm::PhaseFlow& flow, const PhaseSetup& setup,
                const std::vector<FlowBoundary>& boundaries, const std::vector<PointSet>& probes);

  /// Probes of many points are read only where `is_averaged` or `is_last`.
  void sample(bool is_averaged, bool is_last);
  void serialize(Archive& archive);
  void report(Result& result, const std::vector<std::string>& fields) const;
  [[nodiscard]] GridPiece fields(const std::vector<std::string>& wanted, Precision precision) const;
  [[nodiscard]] double first_volume(int phase) const { return first_volumes_.at(phase); }
  /// The volume that a phase has gained beyond what entered, over the most that it had or that entered.
  [[nodiscard]] double unexplained_growth(int phase) const;

 private:
  struct Opening {
    std::string name;
    std::function<lbm::PhasePatchFlux()> meter;
  };

  [[nodiscard]] RowReader rows() const;
  void add_phase(int phase);
  void add_opening(const Opening& opening);
  void add_probe(const PointSet& probe);

  const lbm::PhaseFlow& flow_;
  const PhaseSetup& setup_;
  const std::vector<PointSet>& probes_;
  int dimensions_;
  std::array<double, 2> first_volumes_;
  SampledSeries series_;
  std::vector<Opening> openings_;
  std::vector<std::function<std::vector<lbm::PhaseSample>()>> samplers_;
};

}  // namespace fieldline
