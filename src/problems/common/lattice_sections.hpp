#pragma once

#include "problems/common/lattice_fields.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {

/// A picture of columns of a RowReader.
struct LatticePicture {
  std::string quantity;
  int column, components = 1;
  std::string subject = {};      ///< "of oil"
  bool has_streamlines = false;  ///< of a vector, within the section

  [[nodiscard]] static LatticePicture pressure() { return {"pressure_pa", 0}; }
  [[nodiscard]] static LatticePicture speed() { return {"speed_m_per_s", 1, 3}; }
};

struct SectionChoice {
  std::optional<Vec3> focus = {};     ///< by default the middle
  std::optional<int> kept_axis = {};  ///< with it there is one section, which holds this axis
};

/// The cells of a lattice, and which rank can read which rows.
struct SectionSource {
  SectionSource(const lbm::Solver& solver)
      : fluid(solver.domain().fluid),
        ranks(solver.ranks()),
        row_cuts(solver.row_cuts()),
        roles(solver.domain().roles) {}
  SectionSource(const Voxels& cells) : fluid(cells), row_cuts{0, cells.grid.row_count()} {}

  const Voxels& fluid;
  Communicator ranks;
  std::vector<int> row_cuts;
  std::span<const lbm::Role> roles = {};
};

struct SectionLevel {
  SectionSource source;
  RowReader read;
};

/// Cuts across the two shortest sides, as near to the focus as there is much fluid. All pictures are made of
/// the section in which the first varies more, and the first also of the other.
/// Of many levels they show the box of the coarsest that is not mostly far field.
void show_sections(Result& result, std::span<const SectionLevel> levels,
                   const std::vector<LatticePicture>& pictures, const std::string& caption,
                   const SectionChoice& choice);

/// "at 2.5 ms", or nothing for a steady flow.
[[nodiscard]] std::string time_caption(double time, bool is_steady);

}  // namespace fieldline
