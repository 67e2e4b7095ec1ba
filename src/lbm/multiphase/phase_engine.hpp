#pragma once

#include "fieldline/lbm/mixture.hpp"
#include "lbm/lattice/engine.hpp"
#include "lbm/multiphase/phase_programs.hpp"

namespace fieldline::lbm {

/// The arrays that two phases add to those of the fluid lattice, and the launches of their kernels.
/// Parameters are those of the kernels of the same names.
class PhaseEngine {
 public:
  /// `arrays` and `fluid` must outlive it.
  PhaseEngine(const Arrays& arrays, const Voxels& fluid, const Mixture& mixture);

  void run_stage(const Queue& queue, int stage, int pattern, RowRange rows);
  /// With their borders.
  void merge_stages(int first_step, int first_stage, const Wavefront& plan);
  /// Sends from the lattices that a collision writes, or receives in those that the next reads.
  void cross_border(const Queue& queue, RowRange rows, bool receives, int done, bool is_shifted);
  /// Without `starts`, of the places from `first` on.
  void view_cells(int first, int count, bool is_shifted, const Buffer<int>& starts, const Buffer<int>& cells,
                  const Reals& weights, const Reals& sums);
  void offset_momentum(bool is_shifted);
  /// Returns records of PHASE_TOTAL_COLUMNS.
  [[nodiscard]] std::vector<double> find_totals(bool is_shifted, const Reals& earlier);

  [[nodiscard]] std::size_t device_bytes() const;
  [[nodiscard]] const Reals& written() const {
    return next_populations.size() > 0 ? next_populations : populations;
  }

  int kind;
  /// Of the order lattice, as in Arrays.
  Reals populations, next_populations, link_state;
  Reals wetting, orders, potentials;

 private:
  template <class... Parameters>
  using PhaseKernel = std::optional<
      RealKernel<int, int, int, int, Buffer<int>, Buffer<int>, int, double, double, double, double, double,
                 double, double, double, Reals, int, Reals, Reals, Reals, Reals, Parameters...>>;
  template <class... Parameters>
  using BorderKernel =
      PhaseKernel<Buffer<BorderCell>, Buffer<Link>, int, int, double, Reals, Reals, Reals, Parameters...>;

  template <class AnyKernel>
  const AnyKernel& built(std::optional<AnyKernel>& kernel, const char* name, Program (*program)()) const;
  template <class AnyKernel, class... Rest>
  void launch(const AnyKernel& kernel, const Queue& queue, const Grid& grid, const Rest&... rest) const;
  template <class AnyKernel, class... Rest>
  void launch_at_border(const AnyKernel& kernel, const Queue& queue, const Grid& grid,
                        const Rest&... rest) const;
  [[nodiscard]] Reals fluid_populations(bool is_next = false) const;

  const Arrays& arrays_;
  Index3 grid_size_;
  Reals mixture_, records_;
  Buffer<int> grid_cells_;
  std::map<std::array<int, 2>, PhaseKernel<int, int, int, int, Reals, Reals, Reals, Reals>>
      stages_;  ///< by stage and pattern
  BorderKernel<Buffer<int>, int, int, int, int, int, int, int, int, Reals, Reals> merge_;
  BorderKernel<int, int, int, int, int, Reals, Reals> border_;
  PhaseKernel<int, int, int, Reals, Buffer<int>, Buffer<int>, Reals, Reals> view_;
  PhaseKernel<int, int, Reals> offset_;
  PhaseKernel<int, int, int, int, Buffer<int>, int, int, int, int, Reals, Reals, Reals> totals_;
};

}  // namespace fieldline::lbm
