#pragma once

// Ports: plane sheets through which waves enter and leave a model. A port ends in a resistance, which need
// not match it, since the voltage and the current of each of its modes tell the waves that come and go.

#include "fieldline/dg/sources.hpp"

namespace fieldline::dg {

/// A mode of a cross-section at one frequency.
struct GuideMode {
  /// At each point, its E for a unit voltage, and in the place of H the current that it drives into the model
  /// for a unit current. The integral of their product is 1.
  std::vector<Phasors> pattern;
  Complex square;      ///< of the wavenumber along the guide
  Complex admittance;  ///< times that wavenumber and omega mu0, which is smooth at the cutoff
  /// Of a line, the current in its conductors for a unit current of the mode. It is 1 for a hollow guide.
  Complex line_current = 1;
  bool is_line = false;  ///< it has no cutoff
};

/// Of a mode. Voltage and current are those of the line, and the current flows into the model.
struct PortState {
  Complex voltage, current, impedance, wavenumber;

  /// The same at this distance into the model, if the guide went on so far.
  [[nodiscard]] PortState moved(double distance) const;
  /// In root watts, as peak values.
  [[nodiscard]] Complex incoming(Complex reference) const {
    return (voltage + reference * current) / (2.0 * std::sqrt(reference));
  }
  [[nodiscard]] Complex outgoing(Complex reference) const {
    return (voltage - reference * current) / (2.0 * std::sqrt(reference));
  }
};

/// Its constructors throw InputError for sides that are not plane or touch no conductor. `Model::set_wall`
/// must then give them its `wall`.
class Port {
 public:
  static constexpr int most_modes = 12;

  /// A lumped port, whose voltage is taken along the axis. It may have both sides of each face.
  Port(const Model& model, std::span<const int> its_sides, int order, Vec3 axis, double resistance);
  /// A wave port, with at least so many modes, and all that travel at the highest of the frequencies. The
  /// guide lies behind the sides. `axis` is the direction of the first mode's E, where that has a choice.
  Port(const Model& model, std::span<const int> its_sides, int order, std::span<const double> frequencies,
       int least_modes, std::optional<Vec3> axis);

  [[nodiscard]] int mode_count() const { return count_of(modes_.front()); }
  /// Zero for a lumped port.
  [[nodiscard]] Complex wavenumber(int mode, double frequency) const;
  /// That sends about one watt of a mode into a matched model.
  [[nodiscard]] SheetCurrent drive(int mode, const Signal& signal) const;
  /// The few signals that stand for what a `sheet_sampler` reads at the points.
  [[nodiscard]] std::vector<double> signals(std::span<const Fields> values) const;
  [[nodiscard]] int signal_count() const { return 4 * count_of(nodes_) * mode_count(); }
  /// From their spectra at one frequency.
  [[nodiscard]] PortState state(int mode, double frequency, std::span<const Complex> spectra) const;

  std::vector<int> sides;  ///< one of each face
  std::vector<SidePoint> points;
  Wall wall{Wall::Type::sheet};

 private:
  /// Of what `value(node)` gives.
  [[nodiscard]] Complex interpolated(double frequency, const std::function<Complex(int)>& value) const;
  /// One that goes as the square of the frequency on a line.
  [[nodiscard]] Complex entry_at(double frequency, int mode, Complex GuideMode::*entry) const;
  [[nodiscard]] double source_resistance() const { return resistance_.value_or(wall.circuit.resistance); }
  /// Voltage over current of the mode's pattern.
  [[nodiscard]] Complex wave_impedance(int mode, double frequency) const;

  std::vector<double> nodes_;                  ///< the frequencies at which the modes are known, descending
  std::vector<std::vector<GuideMode>> modes_;  ///< at each of them
  std::optional<double> resistance_;           ///< of a lumped port
};

}  // namespace fieldline::dg
