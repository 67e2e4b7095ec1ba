#pragma once

// What drives a `maxwell` case, and the frequencies that it is about.

#include "fieldline/case/case.hpp"
#include "fieldline/dg/solver.hpp"
#include "problems/maxwell/ports.hpp"

namespace fieldline {

/// The frequencies of a case, which are known before its mesh.
struct MaxwellBands {
  static const SweepKey frequency_key;
  static const TableKey resonances_key;

  MaxwellBands(const Section& root, bool its_is_in_free_space);

  /// Around the band that is asked for. It is wide, so that the pulse is short, and more so in free space,
  /// where little rings beyond that band.
  [[nodiscard]] Band default_pulse() const;

  bool is_in_free_space;

  std::vector<double> sweep;
  std::optional<Band> resonances;
  std::optional<Band> pulses;  ///< around the bands of all sources
  /// Of the results that are asked for.
  [[nodiscard]] std::optional<Band> asked() const;
  /// Of the results that are asked for, or else of the pulses.
  [[nodiscard]] std::optional<Band> of_interest() const;
  /// The highest frequency that the spectra of probes show, where the case tells one.
  [[nodiscard]] std::optional<double> end_of_spectra() const {
    const std::optional<Band> band = pulses ? pulses : resonances;
    return band ? std::optional(band->to + band->width() / 2) : std::nullopt;
  }
};

/// Sources that act together.
struct MaxwellExcitation {
  std::string name;
  dg::Sources sources = {};
  std::vector<dg::Signal> signals = {};  ///< of each source, as at the origin
  double quiet_time = 0;                 ///< when the last has left the mesh
  Band band = {};                        ///< of the sources' pulse, in a sweep
  std::optional<int> channel = {};       ///< of the ports, which it drives

  [[nodiscard]] bool is_one_wave() const { return !sources.waves.empty() && signals.size() == 1; }
};

struct MaxwellSources {
  [[nodiscard]] static KeyList keys();
  /// In the picture of the set-up. Returns the places of the dipoles.
  static std::vector<Vec3> mark(const Section& root);

  MaxwellSources(const Section& root, const MaxwellBands& bands, const MaxwellPorts& ports,
                 const dg::Model& model, Warnings& warnings);

  /// At least one, which may have no source. The first are those of the ports' channels.
  std::vector<MaxwellExcitation> excitations;
  dg::Solver::FieldFunction initial;
  /// Above which the fields hold nothing; infinite unless all comes from pulses.
  double highest_frequency = 0;
};

/// The `e` and `h` of a table, by place and time. One that is missing is zero.
struct FieldExpressions {
  static const VectorKey e_key, h_key;

  FieldExpressions(const Section& table, std::string_view variables);
  [[nodiscard]] dg::Solver::FieldFunction at(double time) const;

  std::vector<Value> e, h;
};

}  // namespace fieldline
