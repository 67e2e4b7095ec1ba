#include "problems/maxwell/observers/sweep_sums.hpp"

namespace fieldline {

SweepSums::SweepSums(const MaxwellRun& run)
    : run_(run),
      sweep_(run.setup.bands.sweep),
      section_(MaxwellSection::of_run(run.setup, run.excitation)),
      tail_(run) {
  samplers_.emplace_back(
      "section", run.solver.sampler(section_.cut.locations, std::span(&sweep_[run.setup.pictured()], 1)));
  if (const auto& surface = run.setup.far_fields.surface) add_sampler("far_field", surface->locations());
  for (int n = 0; const MaxwellProbe& probe : run.setup.probes)
    add_sampler(fmt::format("probe.{}", n++), probe.locations);
}

void SweepSums::sample() {
  if (!run_.is_at_sweep_sample()) return;
  for (auto& [name, sampler] : samplers_) {
    sampler.sample();
    if (run_.setup.schedule.extrapolates && run_.solver.time() >= run_.excitation.quiet_time) sampler.keep();
  }
  tail_.sample();
}

void SweepSums::serialize(Archive& archive) {
  for (auto& [name, sampler] : samplers_) sampler.serialize(archive, name);
  tail_.serialize(archive);
}

std::vector<dg::Phasors> SweepSums::amplitudes(const dg::Sampler& sampler, int place,
                                               double frequency) const {
  std::vector<dg::Phasors> fields = sampler.sums(place, tail_.weights(prediction_.predictor, frequency));
  const Complex scale = run_.sweep_scale(frequency);
  for (dg::Phasors& value : fields) value = scale * value;
  return fields;
}

void SweepSums::add_incident(std::vector<dg::Phasors>& fields, std::span<const Location> points,
                             double frequency) const {
  const dg::Model& model = run_.setup.model();
  for (std::size_t n = 0; n < fields.size() && !run_.excitation.sources.waves.empty(); ++n) {
    const auto& [element, point] = points[n];
    fields[n] = fields[n] + run_.excitation.sources.incident_phasors(
                                model, element, model.mesh().chart(element, point).position, frequency);
  }
}

std::vector<SweepFields> SweepSums::finish() {
  prediction_ = tail_.predict();
  return transformed(indices(count_of(sweep_)), [&](int index) {
    const std::vector<Complex>& spectra = prediction_.spectra[index];
    SweepFields fields{.port_spectra = {spectra.begin(), spectra.begin() + tail_.port_signals()}};
    auto next = samplers_.begin() + 1;
    if (run_.setup.far_fields.surface) fields.far_surface = amplitudes(next++->second, index);
    for (const MaxwellProbe& probe : run_.setup.probes)
      add_incident(fields.probes.emplace_back(amplitudes(next++->second, index)), probe.locations,
                   sweep_[index]);
    if (index != run_.setup.pictured() || run_.setup.is_companion) return fields;
    fields.section = amplitudes(samplers_.front().second, 0, sweep_[index]);
    add_incident(fields.section, section_.cut.locations, sweep_[index]);
    return fields;
  });
}

}  // namespace fieldline
