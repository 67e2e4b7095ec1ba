#pragma once

#include "fieldline/base/lists.hpp"
#include "fieldline/lbm/flow_model.hpp"

namespace fieldline::lbm {

/// The links of one patch with their boundary value, in SI units. Links are numbered as the solvers take
/// them, one level after another. Those of ghosts have no area.
class Patch {
 public:
  /// `model` must outlive them.
  [[nodiscard]] static std::vector<Patch> all_of(const FlowModel& model);

  [[nodiscard]] int count() const { return count_of(crossings_); }
  [[nodiscard]] int level_of(int link) const { return position_in(level_starts, link + 1) - 1; }
  /// The part for one level of something that all links have.
  [[nodiscard]] std::span<const double> on_level(int level, std::span<const double> values) const {
    return values.subspan(level_starts[level], level_starts[level + 1] - level_starts[level]);
  }
  [[nodiscard]] const Domain& domain(int link) const { return *domains_[level_of(link)]; }
  [[nodiscard]] const Crossing& crossing(int link) const { return domain(link).crossings[crossings_[link]]; }
  [[nodiscard]] int link_of(int level, const Crossing& own) const;
  [[nodiscard]] Vec3 place(int link) const { return domain(link).place_of(crossing(link)); }
  /// The lattice velocity that leaves over the link.
  [[nodiscard]] Vec3 way(int link) const {
    return vector_of(model_->domain->velocities[crossing(link).direction]);
  }
  /// The face of its cell over that of a coarse one, or 0 for a ghost.
  [[nodiscard]] double share(int link) const;
  /// The coarsest that owns a link.
  [[nodiscard]] std::optional<int> first_level() const;
  /// The area through which a velocity along `way` flows, and on which a pressure acts.
  [[nodiscard]] double flux_area(int link) const;
  /// The link's fraction of the true area. Only links along an axis have one.
  [[nodiscard]] double area(int link) const;
  /// Of its area.
  [[nodiscard]] Vec3 center() const;
  /// A few links from all over the patch.
  [[nodiscard]] std::vector<int> some_links(int most) const;

  [[nodiscard]] const BoundaryValue& given() const { return model_->boundary_values[index]; }
  [[nodiscard]] bool varies_in_time() const;
  [[nodiscard]] Vec3 velocity(int link, double time) const {
    return strength(time) * velocity(given(), link, time);
  }
  /// The pressure less the hydrostatic one, or the velocity times that of the arriving direction.
  [[nodiscard]] double value(int link, double time) const {
    return strength(time) * value(given(), link, time);
  }

  /// The values of all links are their shape times a strength, which is 1 but for a given flow rate.
  [[nodiscard]] std::vector<double> shape(double time) const;
  [[nodiscard]] bool shape_varies() const;
  [[nodiscard]] double strength(double time) const;
  /// Takes from a wall's values what they would pump into the fluid, as the links sample a sliding wall
  /// unevenly.
  void remove_inflow(std::span<double> values) const;
  /// The flow rate into the fluid at these values of a velocity.
  [[nodiscard]] double inflow(std::span<const double> values) const;

  int index;
  Condition condition;
  double total_area = 0;
  Bounds bounds;
  std::vector<int> level_starts;

 private:
  Patch(const FlowModel& model, int its_index, Lists crossings);
  [[nodiscard]] Vec3 velocity(const BoundaryValue& own, int link, double time) const;
  [[nodiscard]] double value(const BoundaryValue& own, int link, double time) const;

  const FlowModel* model_;
  std::vector<std::shared_ptr<const Domain>> domains_;
  std::vector<int> crossings_;
  mutable std::vector<int> inner_links_;  ///< found when `remove_inflow` first needs them
  Vec3 gradient_;
  double face_area_;
  double unit_flow_ = 1;  ///< of the profile of a given flow rate
};

/// Between the given pressures, by the inverse distance from their patches: a straight line between two
/// faces.
[[nodiscard]] Quantity guess_pressure(const std::vector<Patch>& patches, double spacing);

}  // namespace fieldline::lbm
