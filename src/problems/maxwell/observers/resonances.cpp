#include "problems/maxwell/observers/resonances.hpp"

#include "base/units/units.hpp"
#include "problems/maxwell/mode_shapes.hpp"
#include "problems/maxwell/observers/section.hpp"
#include "problems/maxwell/observers/tail.hpp"

namespace fieldline {
namespace {

constexpr int most_points = 8, spread_count = 16, most_pictures = 8;
constexpr int longest_spread_record = 800;
/// Even at sharp edges of a coarse mesh, the method's damping is small beside that of a lower Q.
constexpr double lowest_affected_q = 15;

std::vector<Location> listening_points(const dg::Model& model, std::span<const MaxwellProbe> probes) {
  std::vector<Location> all;
  for (const MaxwellProbe& probe : probes)
    all.insert(all.end(), probe.locations.begin(), probe.locations.end());
  return probes.empty() ? spread_points(model, most_points) : some_of(all, most_points);
}

void append_sample(dg::Sampler& sampler, std::vector<std::vector<double>>& signals) {
  sampler.sample();
  const std::vector<double> values = as_signals(sampler.values());
  signals.resize(values.size());
  for (std::size_t k = 0; k < values.size(); ++k) signals[k].push_back(values[k]);
}

double q_of(double frequency, double decay_rate) {
  return std::hypot(2 * pi * frequency, decay_rate) / (2 * decay_rate);
}

/// A mode of the PML itself has most of its energy there. So has a true one of very low Q, as it grows
/// outwards.
bool is_mode_of_pml(const Resonance& mode, const ModeShape& shape) {
  return shape.in_pml > std::max(0.6, 0.97 - 0.04 * q_of(mode.frequency, mode.decay_rate));
}

bool has_low_q(const Resonance& mode) {
  return mode.decay_rate > 0 && q_of(mode.frequency, mode.decay_rate) < lowest_affected_q;
}

struct Decay {
  double rate;
  std::string_view doubt = {};  ///< why the true rate may be lower
};

Decay true_decay(const MaxwellSetup& setup, const Resonance& mode, const std::optional<ModeShape>& shape) {
  const double least = std::max(mode.uncertainty, 1e-12 * mode.frequency),
               most = std::max(mode.decay_rate, 0.0) + least;
  if (!setup.model().has_loss()) return {most, "there is no loss"};
  if (mode.decay_rate < 20 * least)
    return {most, "the mode hardly decays within the run. Give a later time.end"};
  const bool is_known = shape && shape->leak < 0.1;
  if (!is_known && has_low_q(mode)) return {mode.decay_rate};
  if (!is_known)
    return {mode.decay_rate,
            "the mode cannot be told from the others in so short a run. Give a later time.end"};
  // The integrator damps too, by less than this.
  const double omega = 2 * pi * mode.frequency,
               of_steps = omega * std::pow(omega * setup.schedule.time_step, 5) / 500;
  const double rate = mode.decay_rate - shape->numerical_decay,
               unsure = least + of_steps + (1e-3 + std::min(shape->leak, 0.01)) * shape->numerical_decay;
  if (rate > 20 * unsure) return {rate};
  return {std::max(rate, 0.0) + 2 * unsure, "the method's own damping hides the loss. Raise `order`"};
}

}  // namespace

static void serialize(Members& members, Resonance& mode) {
  members("frequency", mode.frequency)("decay_rate", mode.decay_rate);
  members("amplitude", mode.amplitude)("uncertainty", mode.uncertainty);
}

void serialize(Members& members, RingDownFit& fit) {
  members("resonances", fit.resonances)("doubtful", fit.doubtful)("end", fit.end)("was_set", fit.was_set);
  members("record", fit.record)("first_step", fit.first_step)("stride", fit.stride);
}

RingDown::RingDown(const MaxwellRun& run)
    : run_(run),
      sampler_(run.solver.sampler(listening_points(run.setup.model(), run.setup.probes))),
      spread_sampler_(run.solver.sampler(spread_points(run.setup.model(), spread_count))) {
  // The modes above the band must not fold into it, as they may be too many to cancel one by one.
  const double top = run.setup.bands.resonances.value().to,
               interval = 1 / (std::clamp(run.setup.sources.highest_frequency, top, 4 * top) + 1.5 * top);
  spread_.stride =
      run.schedule.stride * std::max(1, static_cast<int>(interval / (run.schedule.stride * run.time_step())));
}

void RingDown::sample() {
  if (run_.solver.time() < run_.excitation.quiet_time) return;
  append_sample(sampler_, signals_);
  if (spread_.record.empty()) {
    spread_.first_step = run_.solver.steps();
    spread_.first_state.clear();
    if (has_memory_for_copies(run_, 3))
      run_.solver.add_state_to(spread_.first_state = run_.solver.blank_state(), 1);
  } else if ((run_.solver.steps() - spread_.first_step) % spread_.stride != 0 ||
             count_of(spread_.record[0]) == longest_spread_record) {
    return;
  }
  append_sample(spread_sampler_, spread_.record);
}

RingDownFit RingDown::analyse(Band band) const {
  const double time = run_.solver.time(), interval = run_.schedule.stride * run_.time_step();
  const double length = signals_.empty() ? std::min(0.0, time - run_.excitation.quiet_time)
                                         : interval * (count_of(signals_[0]) - 1);
  if (length < shortest_record(band)) return {{}, time, shortest_record(band) - length};
  const double rounding = run_.setup.scheme.precision == Precision::float32 ? 2e-6 : 1e-9;
  RingDownFit fit = spread_;
  static_cast<Inversion&>(fit) = invert_harmonics(signals_, interval, band, rounding);
  fit.end = time;
  return fit;
}

Json report_resonances(const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                       const RingDownFit& found, Result& result, const Progress& progress,
                       Checkpoints& checkpoints) {
  const dg::Model& model = setup.model();
  const Band band = setup.bands.resonances.value();
  const std::vector<Resonance>& modes = found.resonances;
  std::vector<int> strongest = indices(count_of(modes));
  std::ranges::stable_sort(strongest, std::greater(), [&](int index) { return modes[index].amplitude; });
  // Without loss a shape is only for its picture. In a closed companion, the error of Q goes by the
  // frequency.
  if (!model.has_loss()) strongest.resize(std::min(count_of(modes), most_pictures));
  if (setup.is_companion && model.open_sides().empty()) strongest.clear();
  const MaxwellSection section = MaxwellSection::of_structure(setup, excitation);
  std::vector<std::optional<ModeShape>> shapes =
      find_mode_shapes(setup, excitation, found, strongest, section.cut.locations, progress, [&] {
        checkpoints.end_restoring();
        checkpoints.pause(result.steps);
      });
  const auto is_of_pml = [&](int index) {
    return shapes[index] && is_mode_of_pml(modes[index], *shapes[index]);
  };
  std::erase_if(strongest, is_of_pml);
  strongest.resize(std::min(count_of(strongest), most_pictures));

  Json list = Json::array();
  Table& table = result.table("resonances", {"excitation", "frequency_hz", "q", "q_is_lower_bound",
                                             "amplitude_v_m", "fit_uncertainty_hz"});
  for (int index = 0; index < count_of(modes); ++index) {
    const Resonance& mode = modes[index];
    const std::optional<ModeShape>& shape = shapes[index];
    if (is_of_pml(index)) continue;
    const auto [rate, doubt] = true_decay(setup, mode, shape);
    if (shape && shape->leak < 0.3 && std::ranges::count(strongest, index) > 0)
      section.show(shape->fields, "of the mode at " + format_quantity(mode.frequency, "Hz", 5),
                   excitation.name, result);
    const double q = q_of(mode.frequency, rate), spread = mode.uncertainty / (2 * pi);
    list.push_back({{"frequency_hz", mode.frequency},
                    {"q", q},
                    {"q_is_lower_bound", !doubt.empty()},
                    {"amplitude_v_m", mode.amplitude},
                    {"fit_uncertainty_hz", spread}});
    table.rows.push_back(
        {excitation.name, mode.frequency, q, doubt.empty() ? "false" : "true", mode.amplitude, spread});
    if (!doubt.empty() && model.has_loss()) result.warn("A Q is only a lower bound, as {}.", doubt);
  }
  if (found.missing_time > 0)
    result.warn("The ring-down is too short for resonances, which need at least {:.3g} s more.",
                found.missing_time);
  else if (!found.doubtful.empty())
    result.warn(
        "The ring-down has {} that could not be resolved, such as near {:.5g} Hz. Such terms are "
        "left out; give a later time.end, or a narrower band.",
        counted(count_of(found.doubtful), "strong term"), found.doubtful[0]);
  else if (list.empty())
    result.warn(
        "No resonance rings between {:g} and {:g} Hz. One with a very low Q may have died with the "
        "pulse; a source of a wider band is shorter.",
        band.from, band.to);
  return list;
}

}  // namespace fieldline
