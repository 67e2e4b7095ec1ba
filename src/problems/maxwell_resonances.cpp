#include "problems/maxwell_resonances.hpp"

#include "fieldline/dg/stability.hpp"

namespace fieldline {
namespace {

constexpr int most_points = 8;

std::vector<Location> listening_points(const dg::Model& model, std::span<const MaxwellProbe> probes) {
  std::vector<Location> all, chosen;
  for (const MaxwellProbe& probe : probes)
    all.insert(all.end(), probe.locations.begin(), probe.locations.end());
  if (probes.empty())
    for (const int element : model.volume->compact_order())
      if (!model.is_in_layer(element)) all.push_back({element, {0.19, 0.23, 0.27, 0.31}});
  const int count = std::min(count_of(all), most_points);
  for (int n = 0; n < count; ++n) chosen.push_back(all[(2 * n + 1) * all.size() / (2 * count)]);
  return chosen;
}

}  // namespace

RingDown::RingDown(const dg::Solver& solver, const dg::Model& model, const dg::Scheme& scheme,
                   std::span<const MaxwellProbe> probes, Band band, double interval)
    : model_(model),
      scheme_(scheme),
      band_(band),
      interval_(interval),
      sampler_(solver.sampler(listening_points(model, probes))) {}

void RingDown::sample() {
  sampler_.sample();
  const std::vector<dg::Fields> values = sampler_.values();
  signals_.resize(6 * values.size());
  for (int k = 0; k < count_of(signals_); ++k)
    signals_[k].push_back(k % 6 < 3 ? values[k / 6].e[k % 3] : dg::vacuum_impedance * values[k / 6].h[k % 3]);
}

bool RingDown::resolve() {
  found_ =
      invert_harmonics(signals_, interval_, band_, scheme_.precision == Precision::float32 ? 2e-6 : 1e-9);
  return found_.doubtful.empty();
}

Json RingDown::report(Result& result, const MaxwellExcitation& excitation) const {
  Json list = Json::array();
  Table& table = result.table("resonances", {"excitation", "frequency_hz", "q", "q_is_lower_bound",
                                             "amplitude_v_m", "fit_uncertainty_hz"});
  for (const auto& [frequency, decay_rate, amplitude, uncertainty] : found_.resonances) {
    const double omega = 2 * pi * frequency, least = std::max(uncertainty, 1e-12 * omega);
    const double numerical = scheme_.flux == dg::Flux::upwind
                                 ? omega * dg::numerical_damping(model_, scheme_.order, frequency)
                                 : 0;
    const bool is_bound = !model_.has_loss() || decay_rate < 20 * std::max(least, numerical);
    const double q =
        std::hypot(omega, decay_rate) / (2 * (std::max(decay_rate, 0.0) + (is_bound ? least : 0)));
    list.push_back({{"frequency_hz", frequency},
                    {"q", q},
                    {"q_is_lower_bound", is_bound},
                    {"amplitude_v_m", amplitude},
                    {"fit_uncertainty_hz", uncertainty / (2 * pi)}});
    table.rows.push_back(
        {excitation.name, frequency, q, is_bound ? "true" : "false", amplitude, uncertainty / (2 * pi)});
    if (is_bound && model_.has_loss())
      result.warn(
          fmt::format("The Q of {:.4g} at {:.6g} Hz may be too low by more than 5 %, as {}.", q, frequency,
                      numerical > least ? "the method itself damps the mode; raise `order`"
                                        : "the mode hardly decays within the run; give a later time.end"));
  }
  if (!found_.doubtful.empty())
    result.warn(fmt::format(
        "The ring-down has {} that could not be resolved and left out, such as near {:.5g} Hz. Give a "
        "later time.end, or a narrower band.",
        counted(count_of(found_.doubtful), "strong term"), found_.doubtful[0]));
  else if (list.empty())
    result.warn(fmt::format(
        "No resonance rings between {:g} and {:g} Hz. One with a Q below about 20 may have died with the "
        "pulse; a source of a wider band is shorter.",
        band_.from, band_.to));
  return list;
}

}  // namespace fieldline
