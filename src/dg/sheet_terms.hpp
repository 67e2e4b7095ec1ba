#pragma once

#include "dg/engine.hpp"
#include "dg/sheets.hpp"

namespace fieldline::dg {

/// The sources on a rank's sheets, as sums of profiles that each multiply a signal.
class SheetTerms {
 public:
  explicit SheetTerms(const Engine& engine);

  void add(const SheetCurrent& current, int signal);
  /// A sheet takes the total field, of which its element lacks the wave. Each of the delays has its signal.
  void light(const Sources& sources, const PlaneWave& wave, int side, std::span<const double> delays,
             std::span<const int> signals);

  [[nodiscard]] bool is_empty() const { return terms_.empty(); }
  [[nodiscard]] Host::SourceArrays upload() const;

 private:
  struct Term {
    int sheet, signal;
    Matrix profile;  ///< a row for each coefficient of the face, with the four numbers of `update_sheets`
  };

  [[nodiscard]] int place_of(int side) const;
  [[nodiscard]] Sheet sheet_at(int side) const;

  const Engine& engine_;
  const VolumeMesh& mesh_;
  Matrix to_face_;  ///< from values at the `side_points` of the next order
  std::vector<Term> terms_;
};

}  // namespace fieldline::dg
