#pragma once

#include "device/halo.hpp"
#include "lbm/domain/cell_table.hpp"
#include "lbm/lattice/host_types.hpp"

namespace fieldline::lbm {

/// The crossing at which a population arrives that leaves over `crossing` and is reflected like light. There
/// is none in a corner, or on a surface that lies along no axis.
[[nodiscard]] const Crossing* find_reflection(const Domain& domain, const Crossing& crossing);

/// Where on its link the kernels put a crossing: half way, unless it is a wall's and can be interpolated.
[[nodiscard]] float acting_fraction(const Domain& domain, const Crossing& crossing);

/// The crossings in a rank's rows, as the kernels of border.h take them. Their partners on other ranks have
/// the last records.
struct LinkTable {
  LinkTable(const Device& device, const Domain& domain, const CellTable& table, Precision precision);

  [[nodiscard]] int records() const { return patch_starts.back() + ghost_count; }
  [[nodiscard]] int count_in(int patch) const { return patch_starts.at(patch + 1) - patch_starts.at(patch); }
  /// The own ones among the values for all links of a patch.
  [[nodiscard]] std::span<const double> own_part(int patch, std::span<const double> values) const {
    return values.subspan(before[patch], count_in(patch));
  }

  std::vector<int> patch_starts{0};  ///< among the records
  std::vector<int> before, totals;   ///< the links of each patch on earlier ranks, and on all
  std::vector<int> row_starts;       ///< the first of `cells` in each row of the table
  std::vector<int> row_links;        ///< and the first of their links
  bool has_cell_work = false;        ///< see `finish_cell`
  int ghost_count = 0;
  Halo halo;  ///< of one line of the state
  Host::Border border{};
};

}  // namespace fieldline::lbm
