#include "problems/maxwell/energy.hpp"

#include "problems/maxwell/probes.hpp"

namespace fieldline {
namespace {

constexpr int most_rows = 2000;

}  // namespace

EnergyWatch::EnergyWatch(const dg::Solver& solver, const MaxwellSetup& setup,
                         const MaxwellExcitation& excitation)
    : solver_(solver), setup_(setup), excitation_(excitation) {
  for (const char* name : {"electric_j", "magnetic_j", "total_j", "layer_j"}) history_.add({{name}});
}

void EnergyWatch::measure() {
  const dg::Energy energy = solver_.energy();
  present_ = energy.outside_layer();
  electric_ = energy.electric;
  measured_at_ = solver_.steps();
  if (measured_at_ == 0) {
    initial_ = energy;
    last_inspected_ = energy.total();
  }
  require_stable(energy.total());
  history_.record(solver_.time(), {energy.electric, energy.magnetic, present_, energy.in_layer}, false);
  peak_ = std::max(peak_, present_);
  of_waves_ = std::max(of_waves_, 2 * std::min(energy.electric, energy.magnetic));
  whole_peak_ = std::max(whole_peak_, energy.total());
  if (driven_ || solver_.time() < excitation_.quiet_time) return;
  driven_ = whole_peak_;
  left_by_sources_ = present_;
}

void EnergyWatch::accept_change() {
  driven_.reset();
  last_inspected_ = whole_peak_ = solver_.energy().total();
  rough_rises_ = 0;
  measure();
}

void EnergyWatch::serialize(Archive& archive) {
  archive.keep("energy", history_, measured_at_, initial_.electric, initial_.magnetic, initial_.in_layer,
               present_, electric_, peak_, of_waves_, whole_peak_, driven_, left_by_sources_, last_inspected_,
               rough_rises_);
}

/// A source may raise the energy without bound, but in modes that the step resolves, unless it has just
/// jumped.
void EnergyWatch::require_stable(double whole) {
  if (whole > 4 * last_inspected_) {
    last_inspected_ = whole;
    rough_rises_ = solver_.phase_per_step() > dg::unresolved_phase ? rough_rises_ + 1 : 0;
  }
  if (std::isfinite(whole) && rough_rises_ < 2 && whole <= 100 * driven_.value_or(whole)) return;
  throw RunError("the fields {} at {:.4g} s, in step {}; try a time.step below {:.3g} s{}",
                 std::isfinite(whole) ? "blow up" : "are not finite", solver_.time(), solver_.steps(),
                 0.8 * setup_.schedule.time_step,
                 !std::isfinite(whole) && setup_.scheme.precision == Precision::float32
                     ? ", or double precision"
                 : setup_.model().layer && rough_rises_ == 0 ? ", or a layer with more elements across"
                                                             : "");
}

Json EnergyWatch::report(Result& result) const {
  result.tables.push_back(history_.history(named_for("energy", excitation_), most_rows));
  Curve& curve = result.plot({"time_s", "energy_j"}).curve(excitation_.name);
  for (const std::vector<Table::Cell>& row : result.tables.back().rows)
    curve.add(std::get<double>(row[0]), std::get<double>(row[3]));
  if (peak_ == 0 && excitation_.sources.waves.empty())
    result.warn("The fields stayed zero. Check the sources, the initial fields and the length of the run.");
  if (initial_.in_layer > 1e-3 * initial_.total())
    result.warn(fmt::format(
        "The layer holds {:.2g} % of the energy of the initial fields. What starts there is not a wave of "
        "open space, and its static part may grow; let the fields end before the layer.",
        100 * initial_.in_layer / initial_.total()));
  if (rough_rises_ > 0 && solver_.phase_per_step() > dg::unresolved_phase)
    result.warn(
        "The fields at the end change too fast for the step, and may be blowing up. Compare with a shorter "
        "time.step.");
  if (driven_ && present_ > 1.01 * *driven_)
    result.warn(
        fmt::format("The energy grew by {:.3g} % with no source at work. A shorter time.step lessens that.",
                    100 * (present_ / *driven_ - 1)));
  // A pulse below the lowest resonance leaves next to nothing.
  if (!setup_.model().has_loss() && !setup_.bands.resonances && left_by_sources_ > 1e-4 * peak_ &&
      present_ < 0.95 * left_by_sources_)
    result.warn(
        fmt::format("The model has no loss, but the method's own damping took {:.0f} % of its energy. Raise "
                    "`order`, or lower mesh.size.",
                    100 * (1 - present_ / left_by_sources_)));
  return {{"initial", initial_.outside_layer()}, {"peak", peak_}, {"final", present_}};
}

}  // namespace fieldline
