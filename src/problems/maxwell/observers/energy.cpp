#include "problems/maxwell/observers/energy.hpp"

namespace fieldline {
namespace {

constexpr int most_rows = 2000;

std::vector<Reading> readings_of(const dg::Energy& energy) {
  return Readings()
      .add("electric_j", energy.electric)
      .add("magnetic_j", energy.magnetic)
      .add("total_j", energy.outside_pml())
      .add("layer_j", energy.in_pml)
      .all;
}

}  // namespace

EnergyMonitor::EnergyMonitor(const MaxwellRun& run)
    : solver_(run.solver), setup_(run.setup), excitation_(run.excitation), history_(readings_of({})) {}

void EnergyMonitor::sample() {
  if (solver_.steps() == 0 || solver_.steps() - measured_at_ >= least_steps_between) measure();
}

void EnergyMonitor::measure() {
  if (is_current()) return;
  const dg::Energy energy = solver_.energy();
  present_ = energy.outside_pml();
  electric_ = energy.electric;
  measured_at_ = solver_.steps();
  if (measured_at_ == 0) {
    initial_ = energy;
    last_inspected_ = energy.total();
  }
  require_stable(energy.total());
  history_.record(solver_.time(), readings_of(energy), false);
  peak_ = std::max(peak_, present_);
  of_waves_ = std::max(of_waves_, 2 * std::min(energy.electric, energy.magnetic));
  whole_peak_ = std::max(whole_peak_, energy.total());
  if (driven_ || solver_.time() < excitation_.quiet_time) return;
  driven_ = whole_peak_;
  left_by_sources_ = present_;
}

void EnergyMonitor::accept_change() {
  driven_.reset();
  last_inspected_ = whole_peak_ = solver_.energy().total();
  rough_rises_ = 0;
  measured_at_ = -1;
  measure();
}

void EnergyMonitor::serialize(Archive& archive) {
  Members members = archive.members("energy");
  members("history", history_)("measured_at", measured_at_)("initial_electric", initial_.electric);
  members("initial_magnetic", initial_.magnetic)("initial_in_pml", initial_.in_pml);
  members("present", present_)("electric", electric_)("peak", peak_)("of_waves", of_waves_);
  members("whole_peak", whole_peak_)("driven", driven_)("left_by_sources", left_by_sources_);
  members("last_inspected", last_inspected_)("rough_rises", rough_rises_);
}

/// A source may raise the energy without bound, but in modes that the step resolves, unless it has just
/// jumped.
void EnergyMonitor::require_stable(double whole) {
  if (whole > 4 * last_inspected_) {
    last_inspected_ = whole;
    rough_rises_ = solver_.phase_per_step() > dg::unresolved_phase ? rough_rises_ + 1 : 0;
  }
  if (std::isfinite(whole) && rough_rises_ < 2 && whole <= 100 * driven_.value_or(whole)) return;
  throw RunError("the fields {} at {:.4g} s, in step {}; try {}{}",
                 std::isfinite(whole) ? "blow up" : "are not finite", solver_.time(), solver_.steps(),
                 setup_.schedule.levels.empty()
                     ? fmt::format("a time.step below {:.3g} s", 0.8 * setup_.schedule.time_step)
                     : "time.local_steps = false",
                 !std::isfinite(whole) && setup_.scheme.precision == Precision::float32
                     ? ", or double precision"
                 : setup_.model().pml && rough_rises_ == 0 ? ", or a PML with more elements across"
                                                           : "");
}

void EnergyMonitor::report(Result& result, const TimeSeries& /*series*/) {
  result.tables.push_back(history_.history(named_for("energy", excitation_), most_rows));
  Curve& curve = result.plot({"time_s", "energy_j"}).curve(excitation_.name);
  for (const std::vector<Table::Cell>& row : result.tables.back().rows)
    curve.add(std::get<double>(row[0]), std::get<double>(row[3]));
  if (peak_ == 0 && excitation_.sources.waves.empty())
    result.warn("The fields stayed zero. Check the sources, the initial fields and the length of the run.");
  if (initial_.in_pml > 1e-3 * initial_.total())
    result.warn(
        "The PML holds {:.2g} % of the energy of the initial fields. What starts there is not a wave of "
        "open space, and its static part may grow; let the fields end before the PML.",
        100 * initial_.in_pml / initial_.total());
  if (rough_rises_ > 0 && solver_.phase_per_step() > dg::unresolved_phase)
    result.warn(
        "The fields at the end change too fast for the step, and may be blowing up. Compare with a shorter "
        "time.step.");
  if (driven_ && present_ > 1.01 * *driven_)
    result.warn("The energy grew by {:.3g} % with no source at work. A shorter time.step lessens that.",
                100 * (present_ / *driven_ - 1));
  // A pulse below the lowest resonance leaves next to nothing.
  if (!setup_.model().has_loss() && !setup_.bands.resonances && left_by_sources_ > 1e-4 * peak_ &&
      present_ < 0.95 * left_by_sources_)
    result.warn(
        "The model has no loss, but the method's own damping took {:.0f} % of its energy. Raise "
        "`order`, or lower mesh.size.",
        100 * (1 - present_ / left_by_sources_));
}

Json EnergyMonitor::summary() const {
  return {{"initial", initial_.outside_pml()}, {"peak", peak_}, {"final", present_}};
}

}  // namespace fieldline
