#include "lbm/lattice/cell_means.hpp"

#include "fieldline/base/error.hpp"

namespace fieldline::lbm {

void CellMeans::allocate() {
  if (numbers_.size() == 0) numbers_ = lattice_.zeros(lattice_.places() * 2 * FIELD_ALPHA);
}

void CellMeans::add_sample() {
  allocate();
  const auto places = static_cast<int>(lattice_.places());
  lattice_.launch("add_to_means", Grid::covering(places), lattice_.next_pass(0, places), 1.0 / ++samples_,
                  numbers_);
}

void CellMeans::View::view(const Pass& pass, const Host::CellSums& sums, int columns,
                           const Reals& found) const {
  if (owner.samples_ == 0 || columns != FIELD_ALPHA) throw InputError("the lattice has no such means");
  owner.lattice_.launch("view_means", Grid::covering(pass.count, 64), pass, sums, is_deviation,
                        owner.numbers_, found);
}

void CellMeans::serialize(Archive& archive) {
  archive.members("means")("samples", samples_);
  if (samples_ == 0) return;
  allocate();
  lattice_.serialize_field(archive, "means.cells", numbers_);
}

}  // namespace fieldline::lbm
