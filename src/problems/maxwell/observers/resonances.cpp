#include "problems/maxwell/observers/resonances.hpp"

#include "run/time_loop.hpp"

namespace fieldline {
namespace {

constexpr int most_points = 8;
/// Even at sharp edges of a coarse mesh, the method's damping is small beside that of a lower Q.
constexpr double lowest_affected_q = 15;

std::vector<Location> listening_points(const dg::Model& model, std::span<const MaxwellProbe> probes) {
  std::vector<Location> all, chosen;
  for (const MaxwellProbe& probe : probes)
    all.insert(all.end(), probe.locations.begin(), probe.locations.end());
  if (probes.empty())
    for (const int element : model.volume->compact_order())
      if (!model.is_in_pml(element)) all.push_back({element, {0.19, 0.23, 0.27, 0.31}});
  const int count = std::min(count_of(all), most_points);
  for (int n = 0; n < count; ++n) chosen.push_back(all[(2 * n + 1) * all.size() / (2 * count)]);
  return chosen;
}

double q_of(double frequency, double decay_rate) {
  return std::hypot(2 * pi * frequency, decay_rate) / (2 * decay_rate);
}

bool has_low_q(const Resonance& mode) {
  return mode.decay_rate > 0 && q_of(mode.frequency, mode.decay_rate) < lowest_affected_q;
}

/// Good conductors become perfect, and the others insulators.
std::shared_ptr<const dg::Model> without_loss(const dg::Model& model) {
  auto twin = std::make_shared<dg::Model>(model);
  for (dg::Material& material : twin->materials)
    material.conductivity =
        material.permittivity_at(model.frequency).imag() > material.permittivity ? 1e25 : 0;
  for (dg::Wall& wall : twin->walls)
    if (wall.type == dg::Wall::Type::impedance)
      wall = {wall.impedance < dg::vacuum_impedance ? dg::Wall::Type::electric : dg::Wall::Type::magnetic};
  return twin;
}

/// The run again, without its loss.
class LosslessRun final : public MaxwellRun {
 public:
  LosslessRun(const MaxwellSetup& its_setup, const MaxwellExcitation& its_excitation,
              const std::shared_ptr<const dg::Model>& model, double end)
      : MaxwellRun(its_setup, its_excitation, model,
                   std::min(its_setup.schedule.time_step, stable_step(model, its_setup.scheme).seconds)),
        last_step_(schedule.stride *
                   std::llround(std::ceil(end / (schedule.stride * time_step()) * (1 - 1e-12)))) {}

  [[nodiscard]] Moment end() override { return {last_step_}; }
  void add_observers(Observers& observers) override { ring_down = &observers.add<RingDown>(*this); }

  const RingDown* ring_down = nullptr;

 private:
  std::int64_t last_step_;
};

std::vector<Resonance> ring_without_loss(const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                                         Band band, double end, Result& result, const Progress& progress,
                                         Checkpoints& checkpoints) {
  auto stepper = std::make_unique<LosslessRun>(setup, excitation, without_loss(setup.model()), end);
  const LosslessRun& run = *stepper;
  TimeLoop loop(std::move(stepper), checkpoints);
  loop.run(result, progress);
  loop.report(result);
  return run.ring_down->analyse({band.from, 1.02 * band.to}).resonances;
}

struct Decay {
  double rate;
  std::string_view doubt = {};  ///< why the true rate may be lower
};

/// `lossless` are the resonances of the model without its loss, if it was run.
Decay true_decay(const dg::Model& model, bool is_open, bool was_set, const Resonance& mode,
                 std::span<const Resonance> lossless) {
  const auto apart = [&](const Resonance& other) { return std::abs(other.frequency - mode.frequency); };
  const auto twin = std::ranges::min_element(lossless, {}, apart);
  const double least = std::max(mode.uncertainty, 1e-12 * mode.frequency),
               most = std::max(mode.decay_rate, 0.0) + least;
  if (!model.has_loss()) return {most, "there is no loss"};
  if (mode.decay_rate < 20 * least)
    return {most, "the mode hardly decays within the run. Give a later time.end"};
  if (has_low_q(mode)) return {mode.decay_rate};
  if (is_open)
    return {mode.decay_rate,
            "the method's own damping cannot be told from radiation. Compare with a higher `order`"};
  if (was_set) return {mode.decay_rate, "the method's own damping is not known for fields that were set"};
  if (twin != lossless.end() && apart(*twin) < mode.decay_rate + 1e-3 * mode.frequency) {
    const double rate = mode.decay_rate - twin->decay_rate;
    if (rate > 20 * (least + twin->uncertainty + 1e-3 * twin->decay_rate)) return {rate};
  }
  return {mode.decay_rate, "the method's own damping hides the loss. Raise `order`"};
}

}  // namespace

static void serialize(Members& members, Resonance& mode) {
  members("frequency", mode.frequency)("decay_rate", mode.decay_rate);
  members("amplitude", mode.amplitude)("uncertainty", mode.uncertainty);
}

void serialize(Members& members, RingDownFit& fit) {
  members("resonances", fit.resonances)("doubtful", fit.doubtful)("end", fit.end)("was_set", fit.was_set);
}

RingDown::RingDown(const MaxwellRun& run)
    : run_(run), sampler_(run.solver.sampler(listening_points(run.setup.model(), run.setup.probes))) {}

void RingDown::sample() {
  if (run_.solver.time() < run_.excitation.quiet_time) return;
  sampler_.sample();
  const std::vector<dg::Fields> values = sampler_.values();
  signals_.resize(6 * values.size());
  for (int k = 0; k < count_of(signals_); ++k)
    signals_[k].push_back(k % 6 < 3 ? values[k / 6].e[k % 3] : dg::vacuum_impedance * values[k / 6].h[k % 3]);
}

RingDownFit RingDown::analyse(Band band) const {
  const double time = run_.solver.time(), interval = run_.schedule.stride * run_.time_step();
  const double length = signals_.empty() ? std::min(0.0, time - run_.excitation.quiet_time)
                                         : interval * (count_of(signals_[0]) - 1);
  if (length < shortest_record(band)) return {{}, time, shortest_record(band) - length};
  const double rounding = run_.setup.scheme.precision == Precision::float32 ? 2e-6 : 1e-9;
  return {invert_harmonics(signals_, interval, band, rounding), time};
}

Json report_resonances(const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                       const RingDownFit& found, Result& result, const Progress& progress,
                       Checkpoints& checkpoints) {
  const dg::Model& model = setup.model();
  const Band band = setup.bands.resonances.value();
  const bool is_open = !model.open_sides().empty();
  std::vector<Resonance> lossless;
  if (model.has_loss() && !is_open && !found.was_set && !setup.is_companion &&
      !std::ranges::all_of(found.resonances, has_low_q))
    lossless = ring_without_loss(setup, excitation, band, found.end, result, progress, checkpoints);

  Json list = Json::array();
  Table& table = result.table("resonances", {"excitation", "frequency_hz", "q", "q_is_lower_bound",
                                             "amplitude_v_m", "fit_uncertainty_hz"});
  for (const Resonance& mode : found.resonances) {
    const auto [rate, doubt] = true_decay(model, is_open, found.was_set, mode, lossless);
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
  if (!list.empty())
    for (const std::string& warning :
         setup.space.diagnose_losses({found.resonances.front().frequency, found.resonances.back().frequency}))
      result.warn(warning);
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
