#pragma once

#include "fieldline/lbm/mixture.hpp"
#include "lbm/lattice/device_lattice.hpp"
#include "lbm/multiphase/phase_programs.hpp"

namespace fieldline::lbm {

struct PhaseHost : Host {
  // clang-format off
#include "lbm/physics/mixture.h"
#include "lbm/kernels/phase_parameters.h"
  // clang-format on
};

/// What two phases add to the lattice of a fluid, and the launches of their kernels.
class PhaseDynamics final : public Dynamics {
 public:
  /// `its_lattice` must outlive it.
  PhaseDynamics(DeviceLattice& its_lattice, const Mixture& mixture);

  [[nodiscard]] int stage_count() const override { return stages_of(phases.kind); }
  void run_stage(const Queue& queue, const Pass& rows) override;
  void cross_border(const Queue& queue, const Pass& rows, bool receives) override;
  void merge_stages(const Grid& grid, const Pass& first, const Wavefront& plan, bool is_wedge) override;
  void view(const Pass& pass, const Host::CellSums& sums, int columns, const Reals& found) const override;

  /// Of `phase_cell_program`.
  template <class... Arguments>
  void launch(std::string_view kernel, const Grid& grid, const Arguments&... arguments) const {
    kernels_.launch(kernel, grid, lattice.parameters, phases, arguments...);
  }
  /// Returns the PHASE_TOTAL_COLUMNS. See `GridPlaces` for the last two.
  [[nodiscard]] std::vector<double> find_totals(const Reals& earlier, const std::array<Vec3, 2>& centers,
                                                Vec3 tilt);
  [[nodiscard]] bool has_band() const { return phases.kind == PHASE_FIELD; }
  /// Beside those of the lattice.
  [[nodiscard]] std::size_t device_bytes() const;

  DeviceLattice& lattice;
  PhaseHost::Phases phases{};

 private:
  void add_band();

  KernelSet kernels_;
  PhaseHost::GridPlaces grid_{};
  Reals records_;
};

}  // namespace fieldline::lbm
