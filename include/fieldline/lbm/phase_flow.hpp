#pragma once

// A flow of two phases that steps, in SI units.

#include "fieldline/lbm/flow.hpp"
#include "fieldline/lbm/phase_flow_model.hpp"
#include "fieldline/lbm/phase_solver.hpp"

namespace fieldline::lbm {

struct PhaseSample {
  Vec3 velocity;
  double pressure = 0, density = 0;
  double fraction = 0;  ///< of the second phase
};

/// The fluid is too compressed or too fast on the lattice. Plan again with a `longest_step` of at most this.
class StepOutgrown : public RunError {
 public:
  StepOutgrown(const std::string& message, double its_longest_step)
      : RunError("{}", message), longest_step(its_longest_step) {}

  double longest_step;
};

/// A separate drop, bubble or pool.
struct PhaseBody {
  double volume = 0, area = 0;
  Vec3 center, velocity;
};

/// The whole of one phase, up to the interpolated interface. The volume of a phase field is what it
/// conserves.
struct PhaseMeasure {
  double volume = 0, saturation = 0;
  Bounds extent;  ///< NaN without the phase, like the means
                  /// The lesser phase is followed across periodic faces, so its centre may leave the domain.
  Vec3 center;
  Vec3 mean_velocity;
  /// Away from the interface, and carried to the middle of the domain through the first phase at rest.
  double mean_pressure = 0;
};

/// Of a phase, with what is dissolved in the other, or of both.
struct MassBalance {
  double initial = 0, present = 0;
  double entered = 0;  ///< through the inlets and outlets

  /// What is gained or lost otherwise, as a fraction.
  [[nodiscard]] double drift() const;
};

struct PhasePatchFlux {
  PatchFlux total;
  std::array<double, 2> flow_rates{}, volumes{};  ///< into the domain: now, and since the start
};

/// Where no boundary gives a pressure, that of two fluids has a mean of zero without its hydrostatic part,
/// and a liquid and its vapour have that of their equation of state. Otherwise theirs counts from saturation,
/// like the given ones.
class PhaseFlow {
 public:
  PhaseFlow(const Device& device, const PhaseFlowModel& model, const PhasePlan& plan);
  PhaseFlow(PhaseFlow&&) noexcept;
  PhaseFlow& operator=(PhaseFlow&&) noexcept;
  ~PhaseFlow();

  /// Throws RunError within 500 steps where the flow diverges, or StepOutgrown where its plan `may_restart`.
  /// `pause` is as with Flow.
  void advance(
      int steps, const std::function<void()>& pause = [] {});
  void serialize(Archive& archive);

  [[nodiscard]] const PhaseSolver& solver() const;
  [[nodiscard]] int steps() const { return solver().fluid().steps(); }
  [[nodiscard]] double time() const;
  [[nodiscard]] double highest_speed() const;
  [[nodiscard]] Vec3 mean_velocity() const;
  /// The highest so far.
  [[nodiscard]] double peak_mach() const;
  /// The change of the lattice's mean density since the start. For a phase field it is the highest so far in
  /// either phase, as a mean of fourth powers, in which one bubble counts beside a larger one.
  [[nodiscard]] double compression() const;
  [[nodiscard]] PhaseMeasure measure(int phase) const;
  [[nodiscard]] double interface_area() const;
  /// Of each phase, the largest first. Only those of a phase field have more than whole cells.
  [[nodiscard]] std::array<std::vector<PhaseBody>, 2> find_bodies() const;
  /// Of both phases, or of one. A liquid and its vapour turn into each other, and have only the former.
  [[nodiscard]] MassBalance mass(std::optional<int> phase = std::nullopt) const;
  /// As `Flow::compare`. Without sources the speed counts as at least the plan's slow one, as a
  /// drop may begin almost at rest.
  [[nodiscard]] Totals compare();

  // These return a function that measures at the time of each call. It must not outlive the flow.

  [[nodiscard]] std::function<PhasePatchFlux()> flux_meter(int patch) const;
  /// Of a phase field, on a wall.
  [[nodiscard]] std::function<Load()> load_meter(int patch, Vec3 center) const;
  /// A point in a solid has NaN.
  [[nodiscard]] std::function<std::vector<PhaseSample>()> sampler(std::vector<Vec3> points) const;

  /// For each cell of some rows of the grid. Solid cells have zeros.
  [[nodiscard]] std::vector<PhaseSample> read_rows(int first, int count) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fieldline::lbm
