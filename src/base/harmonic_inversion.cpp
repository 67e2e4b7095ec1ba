// Each window of the band is shifted to zero frequency, filtered and thinned. A finite filter changes the
// amplitudes of damped exponentials but not their exponents, which a matrix pencil then finds.

#include "fieldline/base/harmonic_inversion.hpp"

#include <algorithm>

#include "base/matrix_pencil.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline {
namespace {

constexpr double samples_per_width = 3;  // of the thinned signal, in units of the window's width
constexpr double filter_widths = 3.4;    // the filter's length in the inverse unit, for 100 dB
constexpr double least_samples = 48, most_samples = 300;  // in one fit
constexpr double weakest = 1e-4, strong = 0.02, same_periods = 0.02, same_share = 3e-4;

/// A term that has decayed so far within the record gains nothing from a longer one.
constexpr double decays_of_the_dead = 5;

/// A narrow band is widened, since the filter for it would be long.
double window_width(Band band) { return std::max(band.width(), 0.4 * band.center()); }

struct Window {
  ComplexSignals signals;
  double center, interval;
};

Window demodulate(std::span<const std::vector<double>> signals, double interval, double center,
                  double width) {
  const int stride = std::max(1, static_cast<int>(1 / (samples_per_width * width * interval)));
  const int reach = stride == 1 ? 0 : static_cast<int>(filter_widths / (2 * width * interval));
  std::vector<Complex> taps;
  double gain = 0;
  for (int k = -reach; k <= reach; ++k) {
    const double phase = pi * samples_per_width * width * interval * k, place = k / (reach + 0.5);
    const double kaiser = std::cyl_bessel_i(0.0, 10 * std::sqrt(1 - place * place));
    const double tap = kaiser * (k == 0 ? 1 : std::sin(phase) / phase);
    taps.push_back(tap * std::polar(1.0, -2 * pi * center * interval * k));
    gain += tap;
  }
  Window window{{}, center, stride * interval};
  for (const std::vector<double>& signal : signals) {
    std::vector<Complex>& thinned = window.signals.emplace_back();
    for (int first = 0; first + count_of(taps) <= count_of(signal); first += stride) {
      Complex sum = 0;
      for (int k = 0; k < count_of(taps); ++k) sum += taps[k] * signal[first + k];
      thinned.push_back(2 / gain * sum * std::polar(1.0, -2 * pi * center * interval * first));
    }
  }
  return window;
}

/// Of two terms' complex exponents, in 1/s.
double separation(const Resonance& a, const Resonance& b) {
  return std::hypot(2 * pi * (a.frequency - b.frequency), a.decay_rate - b.decay_rate);
}

/// The separation within which another term is the same: `gap`, in hertz, or a sliver of its width.
double tolerance(const Resonance& term, double gap) { return std::max(2 * pi * gap, 0.03 * term.decay_rate); }

/// Joins neighbours that are the same, at the mean that their powers weigh.
std::vector<Resonance> merged(std::vector<Resonance> terms, double gap) {
  std::ranges::sort(terms, {}, &Resonance::frequency);
  std::vector<Resonance> groups;
  for (const Resonance& term : terms) {
    if (groups.empty() || separation(term, groups.back()) > tolerance(term, gap)) {
      groups.push_back(term);
      continue;
    }
    Resonance& group = groups.back();
    group.amplitude = std::hypot(group.amplitude, term.amplitude);
    const double fraction = std::pow(term.amplitude / group.amplitude, 2);
    group.frequency = std::lerp(group.frequency, term.frequency, fraction);
    group.decay_rate = std::lerp(group.decay_rate, term.decay_rate, fraction);
  }
  return groups;
}

std::vector<Resonance> fit(const Window& window, int skipped, double threshold, double gap) {
  ComplexSignals part = window.signals;
  for (std::vector<Complex>& signal : part) signal.erase(signal.begin(), signal.begin() + skipped);
  std::vector<Resonance> terms;
  for (const auto& [ratio, amplitude] : fit_exponentials(part, threshold)) {
    const Complex exponent = std::log(ratio) / window.interval;
    if (amplitude > 0)
      terms.push_back({window.center + exponent.imag() / (2 * pi), -exponent.real(), amplitude});
  }
  return merged(terms, gap);
}

double largest_magnitude(std::span<const std::vector<double>> signals) {
  double largest = 0;
  for (const std::vector<double>& signal : signals)
    for (const double value : signal) largest = std::max(largest, std::abs(value));
  return largest;
}

}  // namespace

double shortest_record(Band band) { return 3 / band.center(); }

double ample_record(Band band, double density) { return 8 / window_width(band) + 2 * density; }

Inversion invert_harmonics(std::span<const std::vector<double>> signals, double interval, Band band,
                           double noise) {
  const double duration = signals.empty() ? 0 : interval * count_of(signals[0]);
  if (duration < shortest_record(band))
    throw InputError("the record lasts {:.3g} s, but this band needs {:.3g} s", duration,
                     shortest_record(band));
  const double scale = largest_magnitude(signals),
               gap = std::min(same_periods / duration, same_share * band.center());
  if (scale == 0) return {};
  const double width =
      std::clamp(window_width(band) * samples_per_width * duration, least_samples, most_samples) /
      (samples_per_width * duration);
  const int windows = static_cast<int>(std::ceil(band.width() / width - 1e-9));
  Inversion found;
  for (int index = 0; index < windows; ++index) {
    const double stride = band.width() / windows, center = band.from + (index + 0.5) * stride;
    const Window window = demodulate(signals, interval, center, width);
    const double floor = std::max(noise, 1e-7) * scale;
    const std::vector<Resonance> others = fit(window, count_of(window.signals[0]) / 8, 3 * floor, gap);
    for (Resonance term : fit(window, 0, floor, gap)) {
      // Windows overlap by the gap, so that a term on their border is not lost.
      if (std::abs(term.frequency - center) > (stride + gap) / 2 || !band.holds(term.frequency) ||
          term.amplitude < weakest * scale)
        continue;
      term.uncertainty = INFINITY;
      for (const Resonance& other : others)
        term.uncertainty = std::min(term.uncertainty, separation(term, other));
      if (term.uncertainty < tolerance(term, gap) && term.decay_rate > -2 * pi * gap)
        found.resonances.push_back(term);
      else if (term.amplitude > strong * scale && term.decay_rate * duration < decays_of_the_dead)
        found.doubtful.push_back(term.frequency);
    }
  }
  const auto repeats = [&](const Resonance& a, const Resonance& b) {
    return b.frequency - a.frequency < gap;
  };
  found.resonances.erase(std::unique(found.resonances.begin(), found.resonances.end(), repeats),
                         found.resonances.end());
  return found;
}

}  // namespace fieldline
