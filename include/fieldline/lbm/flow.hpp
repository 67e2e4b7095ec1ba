#pragma once

// A flow that steps, in SI units.

#include "fieldline/base/error.hpp"
#include "fieldline/lbm/flow_model.hpp"
#include "fieldline/lbm/solver.hpp"

namespace fieldline::lbm {

/// The flow is sound, but faster than its plan allows. Plan again with a higher `least_speed`.
class SpeedOutgrown : public RunError {
 public:
  SpeedOutgrown(double reached, double its_expected, Vec3 place);

  double expected;  ///< the speed once the inflow is at its full strength
};

/// In a solid, both are NaN.
struct FlowSample {
  Vec3 velocity;
  double pressure = 0;
};

struct PatchFlux {
  double area = 0;
  double flow_rate = 0;  ///< into the domain
  double pressure = 0;   ///< the mean over the area
};

/// Where no boundary gives a pressure, the mean pressure stays that of the start.
class Flow {
 public:
  Flow(const Device& device, FlowModel model, const FlowPlan& plan);
  Flow(Flow&&) noexcept;
  Flow& operator=(Flow&&) noexcept;
  ~Flow();

  /// Throws RunError within a hundred steps where the flow diverges, and SpeedOutgrown.
  /// `pause` is called before every few steps. A flow that is saved there, restored and advanced to the same
  /// step gives the same bits.
  void advance(
      int steps, const std::function<void()>& pause = [] {});
  /// On all levels; see `Solver::add_to_means`.
  void add_to_means();
  void clear_means();
  /// Saves or restores a flow of the same model and plan.
  void serialize(Archive& archive);
  /// Gives the fluid cells a pressure and a velocity, laid out as by `read_rows` for the whole grid. They
  /// keep their viscous stress, so setting what was read changes nothing.
  void set_rows(std::span<const double> fields, int level = 0);

  /// Coarsest first. Steps are those of that.
  [[nodiscard]] std::span<const Solver> levels() const;
  [[nodiscard]] const Solver& solver() const { return levels()[0]; }
  [[nodiscard]] std::size_t halo_bytes() const;
  [[nodiscard]] int steps() const { return solver().steps(); }
  [[nodiscard]] double time() const;
  [[nodiscard]] double kinetic_energy() const;
  /// The mean pressure, less a constant, where no boundary sets its level. Otherwise 0.
  [[nodiscard]] double enclosed_pressure() const;
  [[nodiscard]] Vec3 mean_velocity() const;
  [[nodiscard]] double highest_speed() const;
  /// The highest so far.
  [[nodiscard]] double peak_mach() const;
  /// The greatest relative change of the lattice's density so far.
  [[nodiscard]] double peak_compression() const;
  /// The totals in lattice units, with the change since the last call.
  [[nodiscard]] Totals compare();

  // These return a function that measures at the time of each call. It must not outlive the flow.

  /// The torque is about `center`, and zero without one. In a periodic domain each link counts at its image
  /// nearest to that.
  [[nodiscard]] std::function<Load()> load_meter(int patch, std::optional<Vec3> center = std::nullopt) const;
  [[nodiscard]] std::function<PatchFlux()> flux_meter(int patch) const;
  [[nodiscard]] std::function<std::vector<FlowSample>()> sampler(std::vector<Vec3> points,
                                                                 bool is_mean = false) const;

  /// As `Solver::read_rows`, with the pressure in place of the density.
  [[nodiscard]] std::vector<double> read_rows(int first, int count, bool has_entropy = false, int level = 0,
                                              Statistic statistic = Statistic::instant) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fieldline::lbm
