#pragma once

// The frequencies and decay rates in signals that ring down.

#include <span>
#include <vector>

namespace fieldline {

struct Band {
  double from = 0, to = 0;  ///< in Hz

  [[nodiscard]] double center() const { return (from + to) / 2; }
  [[nodiscard]] double width() const { return to - from; }
  [[nodiscard]] bool holds(double frequency) const { return frequency >= from && frequency <= to; }
};

/// amplitude exp(-decay_rate t) cos(2 pi frequency t + phase)
struct Resonance {
  double frequency = 0, decay_rate = 0;
  /// The root of the sum of its squares over the signals, about where the analysis begins.
  double amplitude = 0;
  /// How far a second fit differs, in 1/s: in the decay rate and in 2 pi times the frequency.
  double uncertainty = 0;
};

struct Inversion {
  std::vector<Resonance> resonances;  ///< by rising frequency
  /// The frequencies of strong terms that the second fit did not find again. A longer record resolves them.
  std::vector<double> doubtful;
};

/// The shortest record, in seconds, that `invert_harmonics` takes for this band.
[[nodiscard]] double shortest_record(Band band);
/// One that resolves so many resonances per hertz.
[[nodiscard]] double ample_record(Band band, double density);

/// All signals hold the same resonances and are sampled together, `interval` seconds apart and more than
/// twice a period. `noise` is their relative rounding error. A term counts where two fits to different parts
/// of the record agree on it, and it has 1e-4 of the strongest signal. Terms that drift apart by less than a
/// fiftieth of a period over the record count as one.
[[nodiscard]] Inversion invert_harmonics(std::span<const std::vector<double>> signals, double interval,
                                         Band band, double noise = 1e-9);

}  // namespace fieldline
