#include "problems/maxwell/run.hpp"

namespace fieldline {

MaxwellRun::MaxwellRun(const MaxwellSetup& its_setup, const MaxwellExcitation& its_excitation)
    : setup(its_setup),
      excitation(its_excitation),
      solver(setup.device, setup.space.model, setup.scheme, setup.schedule.time_step, setup.schedule.levels) {
  if (setup.sources.initial) solver.set_fields(setup.sources.initial);
  solver.set_sources(excitation.sources);
  schedule.stride = setup.schedule.stride;
}

void MaxwellRun::advance(Moment until, const std::function<void()>& pause) {
  const int steps_between_pauses = setup.schedule.levels.empty() ? 16 : 4;
  while (solver.steps() < until.step) {
    pause();
    solver.advance(std::min(static_cast<int>(until.step) - solver.steps(),
                            steps_between_pauses - solver.steps() % steps_between_pauses));
  }
}

bool MaxwellRun::has_sweep() const {
  return !setup.bands.sweep.empty() && now().has_reached({.time = excitation.quiet_time});
}

Complex MaxwellRun::sweep_scale(double frequency) const {
  const dg::Signal& pulse = excitation.signals.front();
  const double interval = sweep_interval();
  Complex sum = 0;  // of a sampler, were it to read the pulse
  for (int n = 0; pulse.start + n * interval <= pulse.end; ++n) {
    const double time = pulse.start + n * interval;
    sum += pulse(time) * std::polar(1.0, 2 * pi * frequency * time);
  }
  return 1.0 / sum;
}

}  // namespace fieldline
