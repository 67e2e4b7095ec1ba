#pragma once

// The fields of a flow, for files, pictures and callers that step.

#include "problems/common/lattice_fields.hpp"
#include "problems/flow/observers.hpp"

namespace fieldline {

/// `flow` must outlive what these return.
[[nodiscard]] RowReader flow_rows(const lbm::Flow& flow, int level = 0,
                                  lbm::Statistic statistic = lbm::Statistic::instant);
[[nodiscard]] GridField flow_field(const lbm::Flow& flow, const std::vector<std::string>& wanted,
                                   Precision precision, lbm::Statistic statistic = lbm::Statistic::instant);
/// Those of a refined flow, at the centres of the cells of `whole`. They cannot be set.
[[nodiscard]] std::vector<NamedField> coarse_fields(const lbm::Flow& flow, const lbm::Domain& whole);

/// Writes and shows a flow at its end: its sections, its means, and the loads on its obstacles. Where it has
/// means, it also takes their samples. It comes after the observers of the forces.
class FlowPortrait final : public Observer {
 public:
  /// All must outlive it. `caption` gives that of the present state.
  FlowPortrait(lbm::Flow& flow, const FlowSetup& setup, const lbm::FlowPlan& plan,
               const std::vector<std::string>& wanted, const Schedule& schedule, bool keeps_means,
               std::function<std::string()> caption);

  void sample() override;
  void report(Result& result, const TimeSeries& series) override;

 private:
  void show(Result& result, lbm::Statistic statistic, const std::string& caption) const;

  lbm::Flow& flow_;
  const FlowSetup& setup_;
  const lbm::FlowPlan& plan_;
  const std::vector<std::string>& wanted_;
  const Schedule& schedule_;
  bool keeps_means_;
  std::function<std::string()> caption_;
};

}  // namespace fieldline
