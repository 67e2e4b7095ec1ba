// Maxwell's equations, stepped by their caller.

#include "problems/live_steps.hpp"
#include "problems/maxwell/energy.hpp"
#include "problems/maxwell/section.hpp"
#include "problems/maxwell/volume.hpp"

namespace fieldline {
namespace {

class LiveMaxwell final : public LiveRun {
 public:
  explicit LiveMaxwell(const MaxwellSetup& setup)
      : setup_(setup),
        excitation_(setup.sources.excitations.front()),
        solver_(setup.start_solver(excitation_)),
        probes_(solver_, setup.model(), setup.probes, excitation_, {}),
        energy_(solver_, setup, excitation_),
        positions_(lattice_positions(setup.model().mesh(), solver_.elements(), setup.scheme.order)) {
    sample();
    energy_.measure();
  }

  [[nodiscard]] double time() const override { return solver_.time(); }
  [[nodiscard]] std::int64_t steps() const override { return solver_.steps(); }
  [[nodiscard]] double time_step() const override { return setup_.schedule.time_step; }

  bool advance(std::int64_t step_limit, double goal) override {
    const int stride = setup_.schedule.stride;
    const int count =
        steps_to_take(*this, step_limit, goal, stride, 30.0 * count_of(positions_), setup_.device.info());
    solver_.advance(count);
    if (count > 0 && steps() % stride == 0) sample();
    if (energy_.is_due()) energy_.measure();
    return count > 0;
  }

  [[nodiscard]] std::vector<Entry> arrays() const override {
    const std::size_t elements = setup_.model().mesh().element_count();
    const std::vector<std::size_t> shape{elements, positions_.size() / elements, 3};
    return {{"e_v_m", shape}, {"h_a_m", shape}, {"position_m", shape, false}};
  }

  [[nodiscard]] std::vector<double> get(int array) const override {
    if (array != position) return arrays_of(read())[array].values;
    std::vector<double> numbers;
    for (const Vec3& point : positions_) append_vector(numbers, point, 3);
    return numbers;
  }

  void set(int array, std::span<const double> values) override {
    std::vector<dg::Fields> fields = read();
    for (std::size_t n = 0; n < fields.size(); ++n) {
      const Vec3 value = (array == electric ? fields[n].e : fields[n].h) = vector_at(values, n, 3);
      if (!is_finite(value)) throw InputError("the value at {} m is not finite", format_point(positions_[n]));
    }
    add_incident(fields, positions_, setup_.model(), solver_.elements(), excitation_.sources, time(), -1);
    solver_.set_lattice_values(fields);
    energy_.accept_change();
    // The near field of a source would pass for short waves.
    const double frequency = excitation_.signals.empty() && doubts_.empty()
                                 ? solver_.phase_per_step() / (2 * pi * time_step())
                                 : 0;
    if (frequency > 0)
      review_frequency(setup_.model(), setup_.scheme.order, frequency,
                       ", which is typical of the fields that were set", doubts_);
    if (steps() % setup_.schedule.stride == 0) sample();
  }

  void review(Result& result) const override {
    for (const std::string& doubt : doubts_) result.warn(doubt);
  }

  void report(Result& result) override {
    sample();
    energy_.measure();
    setup_.describe(result);
    review(result);
    result.steps = steps();
    result.answers = {"energy_j", "e_v_m"};
    result.results = {{"time_s", time()}, {"energy_j", energy_.report(result)}};
    result.results.update(probes_.report(result, setup_.bands.end_of_spectra()));
    MaxwellSection section(solver_, setup_, excitation_, std::nullopt);
    section.sample();
    result.scenes.push_back(section.scene());
    if (setup_.writes_volume) write_volume(solver_, setup_, excitation_, result);
    if (setup_.bands.resonances || !setup_.bands.sweep.empty() || setup_.exact)
      result.warn(
          "Resonances, results by frequency and error_l2 come only from a whole run, not from stepping.");
  }

 private:
  enum { electric, magnetic, position };

  void sample() { probes_.sample(time() >= setup_.schedule.average_from.value_or(Bounds::infinity)); }

  [[nodiscard]] std::vector<dg::Fields> read() const {
    std::vector<dg::Fields> fields = solver_.fields_at(lattice_points(setup_.scheme.order));
    add_incident(fields, positions_, setup_.model(), solver_.elements(), excitation_.sources, time(), 1);
    return fields;
  }

  const MaxwellSetup& setup_;
  const MaxwellExcitation& excitation_;
  dg::Solver solver_;
  ProbeRecorder probes_;
  EnergyWatch energy_;
  std::vector<Vec3> positions_;
  Warnings doubts_;
};

}  // namespace

std::unique_ptr<LiveRun> start_maxwell(const MaxwellSetup& setup) {
  if (setup.sources.excitations.size() > 1)
    throw InputError(
        "the case has several excitations, but only one can be stepped; keep the sources of one");
  return std::make_unique<LiveMaxwell>(setup);
}

}  // namespace fieldline
