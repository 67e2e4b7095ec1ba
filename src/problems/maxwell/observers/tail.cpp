#include "problems/maxwell/observers/tail.hpp"

#include "base/ring_down.hpp"

namespace fieldline {

namespace {

constexpr int points_of_a_kind = 8, points_in_volume = 24;
/// The ports' signals are on the host, so they can have a longer memory.
constexpr int longest_predictor = 160, longest_record = 3 * longest_predictor, first_check = 6;
/// Of the largest spectrum of a group. Errors are relative to this where the spectrum is weaker.
constexpr double weak_spectrum = 0.03;

std::vector<Location> listening_places(const MaxwellSetup& setup, std::array<int, 5>& groups) {
  std::vector<Location> at_probes, all;
  for (const MaxwellProbe& probe : setup.probes)
    std::ranges::copy(some_of(probe.locations, points_of_a_kind), std::back_inserter(at_probes));
  for (const MaxwellPorts::Entry& entry : setup.ports.entries) groups[1] += entry.port.signal_count();
  const std::optional<dg::FarFieldSurface>& surface = setup.far_fields.surface;
  for (int group = 1; const std::vector<Location>& points :
                      {some_of(at_probes, 2 * points_of_a_kind),
                       surface ? some_of(surface->locations(), points_of_a_kind) : std::vector<Location>(),
                       spread_points(setup.model(), points_in_volume)}) {
    all.insert(all.end(), points.begin(), points.end());
    groups[++group] = groups[1] + 6 * count_of(all);
  }
  return all;
}

}  // namespace

std::vector<Location> some_of(std::span<const Location> points, int count) {
  count = std::min(count, count_of(points));
  return transformed(indices(count),
                     [&](int n) { return points[(2 * n + 1) * points.size() / (2 * count)]; });
}

std::vector<Location> spread_points(const dg::Model& model, int count) {
  std::vector<Location> all;
  for (const int element : model.volume->compact_order())
    if (!model.is_in_pml(element) && !model.material(element).is_inert)
      all.push_back({element, {0.19, 0.23, 0.27, 0.31}});
  return some_of(all, count);
}

std::vector<double> as_signals(std::span<const dg::Fields> values) {
  std::vector<double> signals;
  for (const auto& [e, h] : values)
    for (const Vec3& field : {e, dg::vacuum_impedance * h})
      signals.insert(signals.end(), {field.x, field.y, field.z});
  return signals;
}

TailPredictor::TailPredictor(const MaxwellRun& run)
    : run_(run),
      points_(run.solver.sampler(listening_places(run.setup, groups_))),
      scales_(
          transformed(run.setup.bands.sweep, [&](double frequency) { return run.sweep_scale(frequency); })),
      sums_(scales_.size(), std::vector<Complex>(groups_.back())),
      record_(groups_.back()),
      peaks_(groups_.back()) {
  for (const MaxwellPorts::Entry& entry : run.setup.ports.entries)
    ports_.push_back(run.solver.sheet_sampler(entry.port.points));
}

void TailPredictor::sample() {
  std::vector<double> values;
  for (std::size_t n = 0; n < ports_.size(); ++n) {
    ports_[n].sample();
    std::ranges::copy(run_.setup.ports.entries[n].port.signals(ports_[n].values()),
                      std::back_inserter(values));
  }
  points_.sample();
  std::ranges::copy(as_signals(points_.values()), std::back_inserter(values));
  last_time_ = run_.solver.time();
  for (std::size_t index = 0; index < sums_.size(); ++index) {
    const Complex turn = std::polar(1.0, 2 * pi * run_.setup.bands.sweep[index] * last_time_);
    for (std::size_t n = 0; n < values.size(); ++n) sums_[index][n] += turn * values[n];
  }
  for (std::size_t n = 0; n < values.size(); ++n) peaks_[n] = std::max(peaks_[n], std::abs(values[n]));
  if (last_time_ < run_.excitation.quiet_time || !run_.setup.schedule.extrapolates) return;
  for (std::size_t n = 0; n < values.size(); ++n) {
    record_[n].push_back(values[n]);
    if (count_of(record_[n]) > longest_record) record_[n].erase(record_[n].begin());
  }
  if (++free_samples_ < std::max(first_check, checked_at_ + std::max(2, checked_at_ / 8))) return;
  Prediction now = extrapolated();
  // One small change may be luck.
  error_ = std::max(now.error, std::exchange(change_, now.error) / 4);
  unpack(run_.setup.device.ranks().broadcast(packed(error_)), error_);
  checked_ = std::move(now.spectra);
  checked_at_ = free_samples_;
}

void TailPredictor::serialize(Archive& archive) {
  Members members = archive.members("tail");
  members("sums", sums_)("record", record_)("peaks", peaks_)("last_time", last_time_)("free_samples",
                                                                                      free_samples_);
  members("checked_at", checked_at_)("checked", checked_)("change", change_)("error", error_);
}

std::vector<Complex> TailPredictor::weights(std::span<const double> predictor, double frequency) const {
  std::vector<Complex> all =
      tail_weights(predictor, std::polar(1.0, 2 * pi * frequency * run_.sweep_interval()));
  for (Complex& weight : all) weight *= std::polar(1.0, 2 * pi * frequency * last_time_);
  return all;
}

std::vector<double> TailPredictor::fit(int most_order) const {
  // Each group counts alike, and within those of points, each point that is not much weaker than the others.
  std::vector<std::vector<double>> signals;
  for (int group = 0; group + 1 < count_of(groups_); ++group) {
    const std::span<const double> own(peaks_.begin() + groups_[group], peaks_.begin() + groups_[group + 1]);
    for (int n = groups_[group]; n < groups_[group + 1]; ++n) {
      const int point = (n - groups_[group]) / 6 * 6;
      const double peak = std::max(weak_spectrum * std::ranges::max(own),
                                   std::ranges::max(group == 0 ? own : own.subspan(point, 6)));
      signals.push_back(
          transformed(record_[n], [&](double value) { return value / std::max(peak, 1e-300); }));
    }
  }
  const int samples = count_of(record_[0]), order = std::min(most_order, 2 * samples / 3);
  const double noise = run_.setup.scheme.precision == Precision::float32 ? 1e-6 : 1e-8;
  return fit_predictor(signals, std::clamp(samples / 2, order + order / 2, samples), order, noise);
}

std::vector<std::vector<Complex>> TailPredictor::plain_spectra() const {
  std::vector<std::vector<Complex>> spectra = sums_;
  for (std::size_t index = 0; index < spectra.size(); ++index)
    for (Complex& value : spectra[index]) value *= scales_[index];
  return spectra;
}

TailPredictor::Prediction TailPredictor::extrapolated() const {
  Prediction found{fit(dg::Sampler::most_kept), plain_spectra()};
  const bool is_long = port_signals() > 0 && 2 * count_of(record_[0]) / 3 > dg::Sampler::most_kept;
  const std::vector<double> longer = is_long ? fit(longest_predictor) : found.predictor;
  for (std::size_t index = 0; index < sums_.size(); ++index) {
    const double frequency = run_.setup.bands.sweep[index];
    const std::array both{weights(longer, frequency), weights(found.predictor, frequency)};
    for (int n = 0; n < groups_.back(); ++n) {
      const std::vector<Complex>& own = both[n < groups_[1] || n >= groups_[3] ? 0 : 1];
      found.spectra[index][n] +=
          scales_[index] * std::inner_product(own.begin(), own.end(), record_[n].rbegin(), Complex());
    }
  }
  if (!checked_.empty()) found.error = difference(found.spectra, checked_);
  return found;
}

double TailPredictor::difference(const std::vector<std::vector<Complex>>& a,
                                 const std::vector<std::vector<Complex>>& b) const {
  // The volume gives no result. It only has to show that no pulse is still on its way.
  constexpr double weight_of_volume = 0.03;
  double worst = 0;
  for (int group = 0; group + 1 < count_of(groups_); ++group) {
    std::vector<double> sizes(a.size()), changes(a.size());
    for (std::size_t index = 0; index < a.size(); ++index)
      for (int n = groups_[group]; n < groups_[group + 1]; ++n) {
        sizes[index] += std::norm(a[index][n]);
        changes[index] += std::norm(a[index][n] - b[index][n]);
      }
    const double least = std::max(weak_spectrum * weak_spectrum * std::ranges::max(sizes), 1e-300);
    for (std::size_t index = 0; index < a.size(); ++index) {
      const double change = std::sqrt(changes[index] / std::max(sizes[index], least));
      worst = std::max(worst, std::isnan(change) ? 1 : (group == 3 ? weight_of_volume : 1) * change);
    }
  }
  return worst;
}

TailPredictor::Prediction TailPredictor::predict() const {
  Prediction plain{{}, plain_spectra(), 0};
  if (checked_.empty()) return plain;
  Prediction found = extrapolated();
  found.error = std::max(found.error, error_);
  if (has_converged(std::sqrt(run_.setup.schedule.tolerance.value_or(1e-7))) ||
      found.error < difference(found.spectra, plain.spectra))
    return found;
  return plain;
}

}  // namespace fieldline
