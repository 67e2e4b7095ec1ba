#pragma once

#include "lbm/cell_table.hpp"
#include "lbm/programs.hpp"

namespace fieldline::lbm {

/// The crossings of a domain, as the kernels of border.h take them.
struct LinkTable {
  LinkTable(const Device& device, const Domain& domain, const CellTable& table);

  [[nodiscard]] int records() const { return patch_starts.back(); }
  [[nodiscard]] int count_in(int patch) const { return patch_starts.at(patch + 1) - patch_starts.at(patch); }

  std::vector<int> patch_starts{0};  ///< among the records
  int cell_count = 0;
  bool has_senders = false, has_pressures = false;
  Buffer<BorderCell> cells;
  Buffer<Link> links;
  Buffer<int> row_borders;  ///< the first of `cells` in each row of the table
};

}  // namespace fieldline::lbm
