// One excitation of a `maxwell` case, from its first step to its results.

#include "case/result_packing.hpp"
#include "fieldline/dg/resolution.hpp"
#include "problems/maxwell/energy.hpp"
#include "problems/maxwell/pml_monitor.hpp"
#include "problems/maxwell/resonances.hpp"
#include "problems/maxwell/section.hpp"
#include "problems/maxwell/volume.hpp"
#include "problems/resumable_job.hpp"

namespace fieldline {

static void pack(Packer& packer, Resonance& mode) {
  packer(mode.frequency, mode.decay_rate, mode.amplitude, mode.uncertainty);
}
static void pack(Packer& packer, Inversion& inversion) { packer(inversion.resonances, inversion.doubtful); }

namespace {

constexpr int most_doublings = 3;        // of a ring-down that is not resolved
constexpr int most_pulse_lengths = 100;  // that fields get to die away
constexpr int steps_between_pauses = 16;

class Run {
 public:
  Run(const MaxwellSetup& setup, const MaxwellExcitation& excitation, Result& result,
      Checkpoints& checkpoints)
      : setup_(setup),
        schedule_(setup.schedule),
        excitation_(excitation),
        result_(result),
        checkpoints_(checkpoints),
        solver_(setup.start_solver(excitation)),
        probes_(solver_, setup.model(), setup.probes, excitation, setup.bands.sweep),
        energy_(solver_, setup, excitation),
        section_(solver_, setup, excitation,
                 setup.bands.sweep.empty() ? std::nullopt : std::optional(setup.bands.sweep.back())) {
    if (setup.far_fields.surface)
      surface_.emplace(solver_.sampler(setup.far_fields.surface->locations(), setup.bands.sweep));
    if (setup.model().layer && !setup.bands.sweep.empty())
      layer_.emplace(solver_, setup.model(), setup.bands.sweep);
    if (setup.bands.resonances) ring_down_.emplace(solver_, setup, schedule_.stride * schedule_.time_step);
  }

  void step(const Progress& progress) {
    const auto kept = checkpoints_.keep([this](Archive& archive) { serialize(archive); });
    if (!checkpoints_.is_resuming()) {
      sample();
      measure();
    }
    const double share = schedule_.tolerance ? 0.6 : 1;
    while (!is_analysed_) {
      step_to(goal_, progress.part(0, share, doublings_ == 0 ? "stepping" : "ringing down"));
      if (ring_down_) inversion = ring_down_->analyse(setup_.bands.resonances.value());
      analysed_until = solver_.time();
      is_analysed_ = inversion.doubtful.empty() || schedule_.has_given_end || doublings_++ == most_doublings;
      if (!is_analysed_) goal_ = schedule_.sample_at(2 * solver_.time() - excitation_.quiet_time);
    }
    if (schedule_.tolerance) let_die(*schedule_.tolerance, progress.part(share, 1, "dying away"));
    if (&excitation_ == &setup_.sources.excitations.back())
      checkpoints_.finish(result_.steps + solver_.steps());
    if (solver_.steps() % schedule_.stride != 0) probes_.sample_end(is_averaged());
    record_halo(result_, setup_.device.ranks(), solver_.halo_bytes());
    if (setup_.writes_volume) write_fields();
    result_.steps += solver_.steps();
  }

  Json report() {
    Json numbers = Json::object();
    if (ring_down_) numbers["resonances"] = Json::array();  // keeps its place at the top
    if (!setup_.bands.sweep.empty()) numbers["sweep"] = sweep();
    if (setup_.exact) numbers["error_l2"] = relative_error(*setup_.exact);
    numbers["time_s"] = solver_.time();
    numbers["energy_j"] = energy_.report(result_);
    numbers.update(probes_.report(result_, setup_.bands.end_of_spectra()));
    result_.scenes.push_back(
        section_.scene(setup_.bands.sweep.empty() ? 1 : 1.0 / pulse_sum(setup_.bands.sweep.back())));
    return numbers;
  }

  Inversion inversion;
  double analysed_until = 0;

 private:
  void serialize(Archive& archive) {
    archive.keep("run", goal_, doublings_, is_analysed_, outputs_, inversion, analysed_until);
    if (archive.is_reading && checkpoints_.has_new_end())
      goal_ = schedule_.steps, doublings_ = 0, is_analysed_ = false;
    solver_.serialize(archive);
    probes_.serialize(archive);
    energy_.serialize(archive);
    section_.serialize(archive);
    if (surface_) surface_->serialize(archive, "far_field");
    if (layer_) layer_->serialize(archive);
    if (ring_down_) ring_down_->serialize(archive);
  }

  [[nodiscard]] bool is_averaged() const {
    return schedule_.average_from && solver_.time() >= *schedule_.average_from;
  }

  void sample() {
    probes_.sample(is_averaged());
    if (surface_) surface_->sample();
    if (layer_) layer_->sample();
    if (!setup_.bands.sweep.empty()) section_.sample();
    if (ring_down_ && solver_.time() >= excitation_.quiet_time) ring_down_->sample();
  }

  void measure() {
    energy_.measure();
    if (setup_.bands.sweep.empty() && (solver_.steps() == 0 || energy_.is_electric())) section_.sample();
  }

  void advance_to(int end) {
    while (solver_.steps() < end) {
      checkpoints_.pause(result_.steps + solver_.steps());
      solver_.advance(
          std::min(end - solver_.steps(), steps_between_pauses - solver_.steps() % steps_between_pauses));
    }
  }

  /// Writes the fields that are due before the sample.
  void take_stride(int last) {
    const int end = std::min(last, (solver_.steps() / schedule_.stride + 1) * schedule_.stride);
    while (setup_.writes_volume && setup_.interval) {
      const double due = std::round(outputs_ * std::max(*setup_.interval / schedule_.time_step, 1.0));
      if (due >= end) break;
      advance_to(static_cast<int>(due));
      write_fields();
    }
    advance_to(end);
    if (end % schedule_.stride == 0) sample();
    if (energy_.is_due()) measure();
  }

  void step_to(int end, const Progress& progress) {
    while (solver_.steps() < end) {
      take_stride(end);
      progress.report(1.0 * solver_.steps() / end);
    }
    if (energy_.measured_at() < end) measure();
  }

  void let_die(double tolerance, const Progress& progress) {
    const int latest = schedule_.sample_at(most_pulse_lengths * excitation_.quiet_time);
    while (energy_.present() > tolerance * energy_.of_waves() && solver_.steps() < latest) {
      take_stride(latest);
      progress.report(
          std::clamp(std::log(energy_.present() / energy_.of_waves()) / std::log(tolerance), 0.0, 1.0));
    }
    step_to(solver_.steps(), {});
  }

  void write_fields() {
    write_volume(solver_, setup_, excitation_, result_);
    ++outputs_;
  }

  /// The sum of a sampler, were it to read the sources' signal.
  [[nodiscard]] Complex pulse_sum(double frequency) const {
    const dg::Signal& pulse = excitation_.signals.front();
    const double interval = schedule_.stride * schedule_.time_step;
    Complex sum = 0;
    for (int n = 0; pulse.start + n * interval <= pulse.end; ++n) {
      const double time = pulse.start + n * interval;
      sum += pulse(time) * std::polar(1.0, 2 * pi * frequency * time);
    }
    return sum;
  }

  void review_sweep() {
    if (energy_.present() > 1e-5 * energy_.of_waves())
      result_.warn(
          fmt::format("The fields still have {:.2g} % of their peak amplitude at the end, so results by "
                      "frequency are cut short, most "
                      "of all near resonances. A later time.end mends that where there is loss.",
                      100 * std::sqrt(energy_.present() / energy_.of_waves())));
    const auto [lowest, highest] = std::ranges::minmax(setup_.bands.sweep);
    const double ringing = solver_.time() - excitation_.quiet_time;
    if (setup_.scheme.flux == dg::Flux::upwind && ringing > excitation_.quiet_time &&
        energy_.present() < energy_.of_waves()) {
      const double damping =
          2 * pi * highest * dg::numerical_damping(setup_.model(), setup_.scheme.order, highest).worst;
      if (const double share = 2 * damping * ringing / std::log(energy_.of_waves() / energy_.present());
          share > 0.02)
        result_.warn(fmt::format(
            "The model rings, and the method's own damping may take {:.0f} % off its peaks. Raise `order`.",
            100 * std::min(share, 1.0)));
    }
    if (std::abs(pulse_sum(lowest)) < 0.02 * std::abs(pulse_sum(setup_.bands.pulses.value().center())))
      result_.warn(fmt::format(
          "A pulse without charge is weak at {:g} Hz, so results there may be far off. Run frequencies below "
          "a twentieth of the band's end apart.",
          lowest));
  }

  Json sweep() {
    review_sweep();
    if (layer_) layer_->review(result_);
    Json list = Json::array();
    for (int index = 0; index < count_of(setup_.bands.sweep); ++index) {
      const double frequency = setup_.bands.sweep[index];
      const Complex scale = 1.0 / pulse_sum(frequency);
      Json entry = Json::object();
      if (surface_) {
        std::vector<dg::Phasors> fields = surface_->sums(index);
        for (dg::Phasors& value : fields) value = scale * value;
        entry = setup_.far_fields.report(
            result_, excitation_, Occasion::in_sweep(setup_.bands.sweep, index, excitation_.name), fields);
      }
      entry.update(probes_.report_frequency(result_, index, scale, setup_.fields));
      list.push_back(std::move(entry));
    }
    return list;
  }

  double relative_error(const FieldExpressions& exact) {
    const auto [error, size] = solver_.deviation_from(exact.at(solver_.time()));
    const auto given = [&](const dg::Energy& squares) {
      return (exact.e.empty() ? 0 : squares.electric) + (exact.h.empty() ? 0 : squares.magnetic);
    };
    if (given(size) * vacuum_permittivity / 2 <= 1e-4 * energy_.present())
      result_.warn(
          "The exact fields are nearly zero at the end, so the relative error says little; give both e and "
          "h.");
    return std::sqrt(given(error) / given(size));
  }

  const MaxwellSetup& setup_;
  const MaxwellSchedule& schedule_;
  const MaxwellExcitation& excitation_;
  Result& result_;
  Checkpoints& checkpoints_;
  dg::Solver solver_;
  ProbeRecorder probes_;
  EnergyWatch energy_;
  MaxwellSection section_;
  std::optional<dg::Sampler> surface_;
  std::optional<LayerWatch> layer_;
  std::optional<RingDown> ring_down_;
  int outputs_ = 0;
  int goal_ = schedule_.steps, doublings_ = 0;
  bool is_analysed_ = false;
};

}  // namespace

Json run_excitation(const MaxwellSetup& setup, const MaxwellExcitation& excitation, Result& result,
                    const Progress& progress, Checkpoints& checkpoints) {
  const double share = setup.bands.resonances && setup.model().has_loss() ? 0.5 : 1;
  bool is_reported = false;
  Json numbers;
  Inversion found;
  double end = 0;
  const auto kept = checkpoints.keep(
      [&](Archive& archive) { archive.keep("excitation", is_reported, numbers, found, end); });
  if (!is_reported) {  // the run's memory may be needed for a second one
    Run run(setup, excitation, result, checkpoints);
    run.step(progress.part(0, share));
    numbers = run.report();
    found = run.inversion, end = run.analysed_until, is_reported = true;
  }
  if (setup.bands.resonances)
    numbers["resonances"] = report_resonances(setup, excitation, found, end, result,
                                              progress.part(share, 1, "without loss"), checkpoints);
  return numbers;
}

}  // namespace fieldline
