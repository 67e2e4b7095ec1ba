#pragma once

#include "lbm/lattice/device_lattice.hpp"

namespace fieldline::lbm {

/// The mean over time of each cell's density and velocity, and the root mean square of what is left.
class CellMeans {
 public:
  /// `lattice` must outlive it. It takes no memory before the first sample.
  explicit CellMeans(const DeviceLattice& lattice) : lattice_(lattice) {}

  void add_sample();
  void clear() {
    samples_ = 0;
    numbers_ = {};
  }
  [[nodiscard]] int samples() const { return samples_; }
  [[nodiscard]] const CellView& view_of(Statistic statistic) const {
    return statistic == Statistic::mean ? means_ : deviations_;
  }
  [[nodiscard]] std::size_t device_bytes() const { return numbers_.memory().bytes(); }
  void serialize(Archive& archive);

 private:
  struct View final : CellView {
    View(const CellMeans& its_owner, bool its_is_deviation)
        : owner(its_owner), is_deviation(its_is_deviation) {}
    void view(const Pass& pass, const Host::CellSums& sums, int columns, const Reals& found) const override;

    const CellMeans& owner;
    bool is_deviation;
  };

  void allocate();

  const DeviceLattice& lattice_;
  Reals numbers_;  ///< [row][2 FIELD_ALPHA][pitch]
  int samples_ = 0;
  View means_{*this, false}, deviations_{*this, true};
};

}  // namespace fieldline::lbm
