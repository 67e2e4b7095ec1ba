#pragma once

// The observers of a `maxwell` run that only add to its report. Each is left out where the case has no use
// for it.

#include <deque>

#include "problems/maxwell/observers/energy.hpp"

namespace fieldline {

/// The base of those that need the fields at some points for each frequency of the sweep.
class SweepObserver : public Observer {
 public:
  explicit SweepObserver(const MaxwellRun& run) : run_(run), sweep_(run.setup.bands.sweep) {}

  void sample() final {
    for (auto& [name, sampler] : samplers_) sampler.sample();
  }
  void serialize(Archive& archive) final {
    for (auto& [name, sampler] : samplers_) sampler.serialize(archive, name);
  }

 protected:
  /// Checkpoints hold its sums under this name.
  const dg::Sampler& add_sampler(std::string name, std::span<const Location> points) {
    return samplers_.emplace_back(std::move(name), run_.solver.sampler(points, sweep_)).second;
  }

  const MaxwellRun& run_;
  const std::vector<double>& sweep_;

 private:
  std::deque<std::pair<std::string, dg::Sampler>> samplers_;
};

void add_pml_monitor(Observers& observers, const MaxwellRun& run);
void add_far_field_observer(Observers& observers, const MaxwellRun& run);
void add_probe_observers(Observers& observers, const MaxwellRun& run);
/// `energy` must be sampled first.
void add_section(Observers& observers, const MaxwellRun& run, const EnergyMonitor& energy);

}  // namespace fieldline
