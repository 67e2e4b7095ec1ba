// One excitation of a `maxwell` case as the time loop sees it.

#include "fieldline/dg/resolution.hpp"
#include "problems/maxwell/findings.hpp"
#include "problems/maxwell/observers/observers.hpp"
#include "run/resumable_job.hpp"
#include "run/snapshots.hpp"

namespace fieldline {
namespace {

constexpr int most_doublings = 3;        // of a ring-down that is not resolved
constexpr int most_pulse_lengths = 100;  // that fields get to die away

class MaxwellStepper final : public MaxwellRun {
 public:
  MaxwellStepper(const MaxwellSetup& its_setup, const MaxwellExcitation& its_excitation,
                 MaxwellFindings& findings)
      : MaxwellRun(its_setup, its_excitation), findings_(findings) {
    if (const auto from = plan_.span.average_from) schedule.average_from = {plan_.sample_at(*from)};
    schedule.history = named_for("probes", excitation);
    schedule.subject = excitation.name;
    schedule.unplotted = {"h_a_m"};
  }

  /// After the planned steps, the ring-down doubles until it is resolved. Then the fields die away, or
  /// the sweep settles.
  [[nodiscard]] Moment end() override {
    while (!is_analysed_) {
      if (solver.steps() < goal_) return {goal_};
      energy_->measure();
      analyse();
      is_analysed_ = fit_.doubtful.empty() || plan_.span.has_end() || doublings_++ == most_doublings;
      if (!is_analysed_) goal_ = plan_.sample_at(2 * solver.time() - excitation.quiet_time);
    }
    if (const int latest = plan_.sample_at(most_pulse_lengths * excitation.quiet_time);
        plan_.tolerance && remaining_energy() > *plan_.tolerance && solver.steps() < latest &&
        !(sums_ != nullptr && sums_->has_converged(std::sqrt(*plan_.tolerance))))
      return {latest};
    energy_->measure();
    if (ended_at_ < 0) ended_at_ = solver.steps();
    return now();
  }

  void show_progress(const Progress& progress, Moment end) const override {
    const double split = plan_.tolerance ? 0.6 : 1;
    if (is_analysed_)
      progress.part(split, 1, "dying away")
          .report(
              std::clamp(std::log(remaining_energy()) / std::log(plan_.tolerance.value_or(0.1)), 0.0, 1.0));
    else
      progress.part(0, split, doublings_ == 0 ? "stepping" : "ringing down")
          .report(solver.steps() / static_cast<double>(end.step));
  }

  void add_observers(Observers& observers) override {
    if (!setup.bands.sweep.empty()) {
      sums_ = &observers.add<SweepSums>(*this);
      add_pml_monitor(observers, *this, *sums_);
    }
    energy_ = &observers.add<EnergyMonitor>(*this);
    add_probe_observers(observers, *this);
    if (sums_ == nullptr) add_section(observers, *this, *energy_);
    if (setup.bands.resonances) ring_down_ = &observers.add<RingDown>(*this);
    if (!setup.writes_volume) return;
    observers.add<Snapshots>(
        *this, plan_.span.interval,
        [this](Result& result, std::optional<double> time, bool) { write_volume(result, time); });
  }

  void serialize(Archive& archive) override {
    Members members = archive.members("maxwell");
    members("goal", goal_)("doublings", doublings_)("is_analysed", is_analysed_);
    members("found", fit_)("was_set", was_set_);
    if (archive.is_reading && plan_.has_new_end) {
      goal_ = plan_.steps;
      doublings_ = 0;
      is_analysed_ = false;
    }
    MaxwellRun::serialize(archive);
  }

  [[nodiscard]] std::vector<NamedField> fields() override {
    if (positions_.empty()) positions_ = lattice_positions(setup.scheme.order);
    const std::size_t elements = setup.model().mesh().element_count();
    const std::vector<std::size_t> shape{elements, positions_.size() / elements, 3};
    return {
        {"e_v_m", shape, [this] { return arrays_of(total_fields(setup.scheme.order, positions_))[0].values; },
         [this](std::span<const double> values) { return set(&dg::Fields::e, values); }},
        {"h_a_m", shape, [this] { return arrays_of(total_fields(setup.scheme.order, positions_))[1].values; },
         [this](std::span<const double> values) { return set(&dg::Fields::h, values); }},
        {"position_m", shape, [this] { return components_of(positions_, 3); }}};
  }

  void diagnose(Result& result) const override {
    for (const Warning& doubt : doubts_) result.warn(doubt);
  }

  void report(Result& result) override {
    energy_->measure();
    if (ended_at_ != solver.steps()) analyse();
    findings_.fit = fit_;
    findings_.sweep.clear();
    record_halo(result, setup.device.ranks(), solver.halo_bytes());
    if (has_sweep()) {
      report_sweep(result);
    } else if (!setup.bands.sweep.empty()) {
      result.warn("Results by frequency need the whole pulse, which lasts until {:.4g} s.",
                  excitation.quiet_time);
    }
    if (ring_down_ != nullptr) result.results["resonances"] = Json::array();
    if (setup.exact) result.results["error_l2"] = relative_error(*setup.exact, result);
    result.results["time_s"] = solver.time();
    result.results["energy_j"] = energy_->summary();
  }

 private:
  [[nodiscard]] double remaining_energy() const { return energy_->present() / energy_->of_waves(); }

  void analyse() {
    if (ring_down_ != nullptr) fit_ = ring_down_->analyse(setup.bands.resonances.value());
    fit_.was_set = was_set_;
  }

  /// The `lattice_points` of one of this rank's elements after another.
  [[nodiscard]] std::vector<Vec3> lattice_positions(int order) const {
    const std::vector<TetrahedronPoint> lattice = lattice_points(order);
    std::vector<Vec3> positions;
    positions.reserve(lattice.size() * solver.elements().size());
    for (const int element : solver.elements())
      for (const Chart& chart : setup.model().mesh().charts(element, lattice))
        positions.push_back(chart.position);
    return positions;
  }

  /// Adds `factor` times the incident waves outside the PML, at such positions.
  void add_incident(std::vector<dg::Fields>& values, std::span<const Vec3> positions, double factor) const {
    const dg::Model& model = setup.model();
    const dg::Sources& sources = excitation.sources;
    const std::vector<int>& elements = solver.elements();
    for (std::size_t n = 0; n < values.size() && !sources.waves.empty(); ++n)
      if (const int element = elements[n / (values.size() / elements.size())]; !model.is_in_pml(element))
        values[n] = values[n] + factor * sources.incident(model, element, positions[n], solver.time());
  }

  [[nodiscard]] std::vector<dg::Fields> total_fields(int order, std::span<const Vec3> positions) const {
    std::vector<dg::Fields> values = solver.fields_at(lattice_points(order));
    add_incident(values, positions, 1);
    return values;
  }

  void write_volume(Result& result, std::optional<double> time) const {
    const int order = std::max(setup.scheme.order, setup.model().mesh().curves.empty() ? 1 : 3);
    FieldPiece piece{.points = lattice_positions(order), .tetrahedron_order = order};
    piece.point_data = chosen_arrays(arrays_of(total_fields(order, piece.points)), setup.fields);
    result.add_field({named_for("fields", excitation), time, std::move(piece), true});
  }

  bool set(Vec3 dg::Fields::*field, std::span<const double> numbers) {
    std::vector<dg::Fields> values = total_fields(setup.scheme.order, positions_);
    for (std::size_t n = 0; n < values.size(); ++n)
      if (!is_finite(values[n].*field = vector_at(numbers, n, 3)))
        throw InputError("the value at {} m is not finite", format_point(positions_[n]));
    add_incident(values, positions_, -1);
    solver.set_lattice_values(values);
    was_set_ = true;
    ended_at_ = -1;
    is_analysed_ = false;
    doublings_ = 0;
    if (!plan_.span.has_end())
      goal_ =
          plan_.sample_at(std::max(solver.time() - excitation.quiet_time, 0.0) + plan_.steps * time_step());
    energy_->accept_change();
    if (ring_down_ != nullptr) ring_down_->begin_anew();
    // The near field of a source would pass for short waves.
    if (!excitation.signals.empty() || !doubts_.empty()) return false;
    if (const double frequency = solver.phase_per_step() / (2 * pi * time_step()); frequency > 0)
      diagnose_frequency(setup, frequency, ", which is typical of the fields that were set", doubts_);
    return false;
  }

  void report_sweep(Result& result) {
    std::vector<SweepFields> fields = sums_->finish();
    findings_.tail_error = std::max(findings_.tail_error, sums_->tail_error().value_or(0));
    diagnose_sweep(result);
    for (int index = 0; index < count_of(fields); ++index) {
      Json numbers{{"frequency_hz", setup.bands.sweep[index]}};
      if (setup.ports.entries.empty())
        report_fields(setup, excitation, index, fields[index], std::nullopt, numbers, result);
      result.results["sweep"].push_back(std::move(numbers));
    }
    if (!setup.ports.entries.empty()) findings_.sweep = std::move(fields);
  }

  void diagnose_sweep(Result& result) const {
    if (was_set_)
      result.warn({"Results by frequency hold the fields that were set, as if the sources had made them.",
                   Severity::grave});
    if (energy_->present() > 1e-5 * energy_->of_waves() && sums_->tail_error().value_or(1) > 0.01)
      result.warn(
          "The fields still have {:.2g} % of their peak amplitude at the end, so results by frequency are "
          "cut short, most of all near resonances. A later time.end mends that where there is loss.",
          100 * std::sqrt(energy_->present() / energy_->of_waves()));
    const auto [lowest, highest] = std::ranges::minmax(setup.bands.sweep);
    const double ringing = solver.time() - excitation.quiet_time;
    if (setup.scheme.flux == dg::Flux::upwind && ringing > excitation.quiet_time &&
        energy_->present() < energy_->of_waves()) {
      const double damping =
          2 * pi * highest * dg::numerical_damping(setup.model(), setup.scheme.order, highest).worst;
      if (const double fraction = 2 * damping * ringing / std::log(energy_->of_waves() / energy_->present());
          fraction > 0.02)
        result.warn(
            "The model rings, and the method's own damping may take {:.0f} % off its peaks. Raise `order`.",
            100 * std::min(fraction, 1.0));
    }
    if (!excitation.channel &&
        0.02 * std::abs(sweep_scale(lowest)) > std::abs(sweep_scale(excitation.band.center())))
      result.warn(
          "A pulse without charge is weak at {:g} Hz, so results there may be far off. Run frequencies below "
          "a twentieth of the band's end apart.",
          lowest);
  }

  double relative_error(const FieldExpressions& exact, Result& result) const {
    const auto [error, size] = solver.deviation_from(exact.at(solver.time()));
    const auto given = [&](const dg::Energy& squares) {
      return (exact.e.empty() ? 0 : squares.electric) + (exact.h.empty() ? 0 : squares.magnetic);
    };
    if (given(size) * vacuum_permittivity / 2 <= 1e-4 * energy_->present())
      result.warn(
          "The exact fields are nearly zero at the end, so the relative error says little; give both e and "
          "h.");
    return std::sqrt(given(error) / given(size));
  }

  const MaxwellSchedule& plan_ = setup.schedule;
  MaxwellFindings& findings_;
  SweepSums* sums_ = nullptr;
  EnergyMonitor* energy_ = nullptr;
  RingDown* ring_down_ = nullptr;
  RingDownFit fit_;
  int goal_ = plan_.steps, doublings_ = 0, ended_at_ = -1;
  bool is_analysed_ = false, was_set_ = false;
  std::vector<Vec3> positions_;  ///< of the nodes, once a caller has asked for fields
  Warnings doubts_;
};

}  // namespace

std::unique_ptr<Stepper> start_maxwell(const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                                       MaxwellFindings& findings) {
  return std::make_unique<MaxwellStepper>(setup, excitation, findings);
}

}  // namespace fieldline
