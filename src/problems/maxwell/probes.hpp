#pragma once

// The probes of a `maxwell` case: their histories, their spectra, and their values by frequency.

#include "case/point_sets.hpp"
#include "case/time_series.hpp"
#include "problems/maxwell/sources.hpp"

namespace fieldline {

/// A probe's points in the mesh.
struct MaxwellProbe {
  static constexpr int most_points_with_history = 100;

  /// Refuses a probe that has no point in the mesh.
  [[nodiscard]] static std::vector<MaxwellProbe> read(const Section& root, const dg::Model& model,
                                                      Warnings& warnings);
  [[nodiscard]] bool has_history() const { return count_of(set.points) <= most_points_with_history; }

  PointSet set;
  std::vector<int> found = {};  ///< which points have a location
  std::vector<Location> locations = {};
};

/// "probes", or "probes-NAME" for an excitation with a name.
[[nodiscard]] std::string named_for(std::string_view stem, const MaxwellExcitation& excitation);

/// The arrays e_v_m and h_a_m, with `part` after the first letter.
[[nodiscard]] std::vector<FieldArray> arrays_of(std::span<const dg::Fields> values,
                                                std::string_view part = "");

class ProbeRecorder {
 public:
  /// All of these must outlive it.
  ProbeRecorder(const dg::Solver& solver, const dg::Model& model, std::span<const MaxwellProbe> probes,
                const MaxwellExcitation& excitation, std::span<const double> frequencies);

  /// At even intervals.
  void sample(bool is_averaged);
  /// At an end between those, which the spectra leave out.
  void sample_end(bool is_averaged);
  void serialize(Archive& archive);
  /// The last values, and tables of the histories and their spectra up to a frequency.
  [[nodiscard]] Json report(Result& result, std::optional<double> highest_frequency);
  /// `scale` turns the sums at this frequency into amplitudes. `fields` chooses the arrays on planes.
  [[nodiscard]] Json report_frequency(Result& result, int index, Complex scale,
                                      const std::vector<std::string>& fields) const;

 private:
  /// NaN where a point has no location.
  [[nodiscard]] std::vector<dg::Fields> values_of(int probe) const;
  [[nodiscard]] Table spectra(std::optional<double> highest_frequency) const;
  void plot_spectra(Result& result, const Table& table) const;

  const dg::Solver& solver_;
  const dg::Model& model_;
  std::span<const MaxwellProbe> probes_;
  const MaxwellExcitation& excitation_;
  std::span<const double> frequencies_;
  std::vector<dg::Sampler> samplers_;
  TimeSeries series_;
  double even_until_ = Bounds::infinity;
};

}  // namespace fieldline
