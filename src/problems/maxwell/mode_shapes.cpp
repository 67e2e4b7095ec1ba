#include "problems/maxwell/mode_shapes.hpp"

#include "base/ring_down.hpp"

namespace fieldline {
namespace {

using SolverState = std::map<std::string, Memory>;

/// The leak that a picture allows, and that a loss does which may be far below the method's own.
constexpr double leak_of_picture = 1e-2, leak_of_loss = 3e-4;

class Replay final : public MaxwellRun {
 public:
  using MaxwellRun::MaxwellRun;
  [[nodiscard]] Moment end() override { return now(); }
};

/// A checkpoint of format 1 may lack the record, or its start. The run is then repeated for it.
RingDownFit with_record(const RingDownFit& fit, const MaxwellSetup& setup,
                        const MaxwellExcitation& excitation, const std::function<void()>& pause) {
  if (fit.was_set ||
      (!fit.record.empty() &&
       fit.first_step <= setup.schedule.sample_at(excitation.quiet_time) + setup.schedule.stride))
    return fit;
  Replay run(setup, excitation);
  RingDown ring_down(run);
  for (ring_down.sample(); run.solver.time() < fit.end * (1 - 1e-9); ring_down.sample())
    run.advance({run.solver.steps() + run.schedule.stride}, pause);
  return ring_down.analyse(setup.bands.resonances.value());
}

/// From its real and its imaginary part, which take the place of the solver's fields.
ModeShape measure_shape(dg::Solver& solver, dg::Sampler& sampler, std::span<const SolverState> parts,
                        double leak) {
  double outside = 0, whole = 0, loss = 0;
  std::vector<dg::Phasors> fields;
  for (int part = 0; part < 2; ++part) {
    solver.restore(parts[part], solver.steps());
    const dg::Energy energy = solver.energy();
    outside += energy.outside_pml();
    whole += energy.total();
    loss += solver.numerical_loss();
    sampler.sample();
    const std::vector<dg::Fields> values = sampler.values();
    fields.resize(values.size());
    for (std::size_t n = 0; n < values.size(); ++n) (part == 0 ? fields[n].re : fields[n].im) = 2 * values[n];
  }
  return {std::move(fields), 1 - outside / whole, loss / (2 * outside), leak};
}

}  // namespace

bool has_memory_for_copies(const MaxwellRun& run, int copies) {
  const Device& device = run.setup.device;
  const bool fits =
      1.5 * copies * device.users() * static_cast<double>(run.solver.state().at("fields").bytes()) <
      static_cast<double>(device.available_memory());
  return std::ranges::min(device.ranks().gather_all(std::vector{fits ? 1 : 0})) == 1;
}

std::vector<std::optional<ModeShape>> find_mode_shapes(const MaxwellSetup& setup,
                                                       const MaxwellExcitation& excitation,
                                                       const RingDownFit& found, std::span<const int> wanted,
                                                       std::span<const Location> points,
                                                       const Progress& progress,
                                                       const std::function<void()>& pause) {
  std::vector<std::optional<ModeShape>> shapes(found.resonances.size());
  if (wanted.empty() || (found.was_set && found.first_state.empty())) return shapes;
  const RingDownFit fit = with_record(found, setup, excitation, pause);
  const bool is_closed_with_loss = setup.model().has_loss() && setup.model().open_sides().empty();
  const std::vector<ModeFilter> filters =
      mode_filters(fit.record, fit.stride * setup.schedule.time_step,
                   transformed(wanted, [&](int index) { return found.resonances[index]; }),
                   is_closed_with_loss ? leak_of_loss : leak_of_picture);
  for (int first = 0, count = 0; first < count_of(wanted); first += count) {
    Replay run(setup, excitation);
    for (count = count_of(wanted) - first; count > 1 && !has_memory_for_copies(run, 2 * count);) count /= 2;
    if (!fit.first_state.empty()) run.solver.restore(fit.first_state, fit.first_step);
    const std::span<const ModeFilter> own = std::span(filters).subspan(first, count);
    const std::vector<SolverState> sums =
        transformed(indices(2 * count), [&](int) { return run.solver.blank_state(); });
    int length = 0;
    for (const ModeFilter& filter : own) length = std::max(length, count_of(filter.weights));
    for (int n = 0; n < length; ++n) {
      run.advance({fit.first_step + n * fit.stride}, pause);
      for (int k = 0; k < 2 * count; ++k)
        if (const std::vector<Complex>& weights = own[k / 2].weights; n < count_of(weights))
          run.solver.add_state_to(sums[k], k % 2 == 0 ? weights[n].real() : weights[n].imag());
      progress.report((first + count * (n + 1.0) / length) / count_of(wanted));
    }
    dg::Sampler sampler = run.solver.sampler(points);
    for (int k = 0; k < count; ++k)
      shapes[wanted[first + k]] =
          measure_shape(run.solver, sampler, std::span(sums).subspan(2 * k, 2), own[k].leak);
  }
  return shapes;
}

}  // namespace fieldline
