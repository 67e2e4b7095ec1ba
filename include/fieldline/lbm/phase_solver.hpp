#pragma once

// Two phases in the lattice's own units. PhaseFlow is the same in SI units.

#include "fieldline/lbm/mixture.hpp"
#include "fieldline/lbm/solver.hpp"

namespace fieldline::lbm {

struct PhaseState {
  double density = 0;  ///< the fluid lattice's excess over 1
  Vec3 velocity = {};
  double pressure = 0;      ///< thermodynamic, less that of the coexistence
  double indicator = 0;     ///< -1 in the first phase and 1 in the second
  double area = 0;          ///< of the interface within the cell
  double curvature = 0;     ///< of a phase field: positive where the second phase is convex
  double side = 0;          ///< a steeper indicator, in which the density of a phase field is linear
  double laplace_step = 0;  ///< and one in which Laplace's pressure is
};

/// Of the fluid cells.
struct PhaseTotals {
  /// Up to the interpolated interface.
  struct Phase {
    double volume = 0;
    Vec3 velocity;
    double mean_pressure = 0;  ///< away from the interface; NaN where no cell is
    Bounds extent;             ///< from the corner of the grid; empty without the phase
    Vec3 center;               ///< likewise; see `Reference`
    double fourth_power = 0;   ///< of the fluid lattice's excess
  };

  /// As Solver's, but without `speed` and `most_density`.
  Totals fluid;
  double order_parameter = 0;  ///< of a phase field, each times the fluid lattice's density
  double pressure = 0, area = 0;
  double interface_potential = 0;  ///< the mean chemical potential of the interfaces
  double most_indicator = 0;       ///< without its sign
  std::array<Phase, 2> phases;
};

/// What crosses a patch into the fluid.
struct PhaseFlux {
  std::array<double, 2> flow_rates{};    ///< of the phases, as the mean of the last two steps
  double mass = 0, order_parameter = 0;  ///< since the start
  std::array<double, 2> volumes{};       ///< likewise
};

/// The same domain with each wall half way along its links, where it keeps the mass of each phase. Walls that
/// `is_moving` does not mark lose their crossings, and then cost nothing.
[[nodiscard]] Domain with_staircase_walls(const Domain& domain, const std::vector<bool>& is_moving);

/// As `estimate_footprint`. `has_wetting` is for contact angles other than 90 degrees.
[[nodiscard]] Footprint estimate_phase_footprint(const DeviceInfo& device, const VelocitySet& velocities,
                                                 const Index3& size, double fluid_cells, double crossings,
                                                 const Scheme& scheme, PhaseModel model, bool has_wetting,
                                                 bool compares);

class PhaseSolver {
 public:
  /// Takes D2Q9 or D3Q19, in single or double precision, and a domain from `with_staircase_walls`. Call
  /// `set_cells` before the first step.
  PhaseSolver(const Device& device, std::shared_ptr<const Domain> domain, const Scheme& scheme,
              const Mixture& mixture);
  PhaseSolver(PhaseSolver&&) noexcept;
  PhaseSolver& operator=(PhaseSolver&&) noexcept;
  ~PhaseSolver();

  /// The fluid lattice. It takes the force on the first phase and the values of the patches, and counts the
  /// steps. Its state, which it saves and restores, includes that of the phases. Do not step it.
  [[nodiscard]] Solver& fluid();
  [[nodiscard]] const Solver& fluid() const;
  [[nodiscard]] std::size_t device_bytes() const;

  /// `cosines` has one of the second phase's contact angle for each patch of `surfaces`, which is the domain
  /// with its true walls. That of the resting wall also holds where a link has no crossing. A phase field may
  /// have the cosines of the advancing angle there, and those of the `receding` one beside them.
  void set_wetting(const Domain& surfaces, std::span<const double> cosines,
                   std::span<const double> receding = {});
  /// What enters through an inlet or outlet is this phase, 0 or 1. By default it is what the cell there
  /// holds.
  void set_entering_phase(int patch, int phase);

  struct Start {
    double indicator = -1;
    Vec3 velocity = {};
    double pressure =
        0;  ///< that the fluid lattice carries beyond the coexistence; for a phase field, over the density
  };
  /// Set the force and the wetting first. The interfaces of a phase field take their own profile.
  void set_cells(const Solver::OfCell<Start>& start);

  void advance(int steps);

  struct Reference {
    /// Across a periodic face, the centre of a phase counts each cell at the image that is nearest to this.
    /// By default it is the middle of the grid.
    std::array<std::optional<Vec3>, 2> centers;
    Vec3 pressure_gradient;  ///< that the pressures get in addition, from the middle of the grid
  };
  [[nodiscard]] PhaseTotals totals(const Reference& reference = {}) const;
  /// As `Solver::compare`.
  [[nodiscard]] PhaseTotals compare();
  /// `select` puts so many numbers of a cell in its second argument. The first rank gets them for the whole
  /// grid, as [cell][columns].
  [[nodiscard]] std::vector<float> gather(int columns,
                                          const std::function<void(const PhaseState&, float*)>& select) const;
  /// For each cell of some rows of the grid. Solid cells have zeros.
  [[nodiscard]] std::vector<PhaseState> read_rows(int first, int count) const;

  // These return a function that measures at the step of each call. It must not outlive the solver.

  [[nodiscard]] std::function<std::vector<PhaseState>()> sampler(const Stencils& stencils) const;
  [[nodiscard]] std::function<PhaseFlux()> flux_meter(int patch) const;
  /// Of a phase field on a patch of `surfaces`, about a point: the pressure, the viscous stress and the pull
  /// of the interfaces. Lengths count from the corner of the grid.
  [[nodiscard]] std::function<Load()> load_meter(const Domain& surfaces, int patch, Vec3 center) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fieldline::lbm
