#include "problems/flow/observers.hpp"

#include "base/spectrum.hpp"
#include "geometry/voxelize.hpp"

namespace fieldline {
namespace {

class WholeFlow final : public Observer {
 public:
  WholeFlow(const lbm::Flow& flow, int dimensions, double first_energy)
      : flow_(flow), dimensions_(dimensions), first_energy_(first_energy) {}

  [[nodiscard]] Readings read() override {
    return Readings()
        .add("kinetic_energy_j", flow_.kinetic_energy())
        .add("highest_speed_m_per_s", flow_.highest_speed())
        .add("mean_velocity_m_per_s", flow_.mean_velocity(), dimensions_);
  }
  void serialize(Archive& archive) override { archive.members("flow")("first_energy", first_energy_); }
  void report(Result& result, const TimeSeries& /*series*/) override {
    result.results["kinetic_energy_j"] = {{"initial", first_energy_}, {"final", flow_.kinetic_energy()}};
  }

 private:
  const lbm::Flow& flow_;
  int dimensions_;
  double first_energy_;
};

/// Of an inlet or an outlet.
class FluxMeter final : public Observer {
 public:
  FluxMeter(const lbm::Flow& flow, const FlowBoundary& boundary)
      : name_(boundary.name), meter_(flow.flux_meter(boundary.patch)) {}

  [[nodiscard]] Readings read() override {
    const lbm::PatchFlux flux = meter_();
    return Readings{{"boundaries", name_}}
        .add("flow_rate_m3_per_s", flux.flow_rate)
        .add("pressure_pa", flux.pressure);
  }
  void report(Result& result, const TimeSeries& /*series*/) override {
    result.results["boundaries"][name_]["area_m2"] = meter_().area;
  }

 private:
  std::string name_;
  std::function<lbm::PatchFlux()> meter_;
};

class ObstacleLoad final : public Observer {
 public:
  ObstacleLoad(const lbm::Flow& flow, const lbm::FlowModel& model, const FlowObstacle& obstacle,
               const Reference& reference, std::function<std::optional<double>(const TimeSeries&)> settled)
      : name_(obstacle.name),
        reference_(reference),
        dimensions_(model.domain->velocities.dimensions()),
        scale_(model.density * reference.speed * reference.speed * reference.area / 2),
        meter_(flow.load_meter(obstacle.patch, obstacle.torque_center)),
        settled_(std::move(settled)) {}

  [[nodiscard]] Readings read() override {
    const auto [force, torque] = meter_();
    Readings readings{{"obstacles", name_}};
    readings.add("force_n", force, dimensions_).add_axial("torque_n_m", torque, dimensions_);
    if (!(scale_ > 0)) return readings;
    readings.add("force_coefficient", force / scale_, dimensions_)
        .add_axial("torque_coefficient", torque / (scale_ * reference_.length), dimensions_)
        .add("drag_coefficient", dot(force, reference_.direction) / scale_);
    if (dimensions_ == 2) readings.add("lift_coefficient", cross(reference_.direction, force).z / scale_);
    return readings;
  }

  void report(Result& result, const TimeSeries& series) override {
    Json& results = result.results["obstacles"][name_];
    if (const std::optional<double> from = settled_(series)) report_frequency(results, series, *from);
    results["reference"] = {
        {"speed_m_per_s", reference_.speed}, {"area_m2", reference_.area}, {"length_m", reference_.length}};
  }

 private:
  void report_frequency(Json& results, const TimeSeries& series, double from) const;

  std::string name_;
  const Reference& reference_;
  int dimensions_;
  double scale_;  ///< of the force
  std::function<lbm::Load()> meter_;
  std::function<std::optional<double>(const TimeSeries&)> settled_;
};

/// A wake pushes its body across the stream, or twists it, once for each pair of vortices, and tugs at it
/// twice. So the tone of the drag counts only where there is no other.
void ObstacleLoad::report_frequency(Json& results, const TimeSeries& series, double from) const {
  std::vector<TimeSeries::Signal> loads = series.signals({"obstacles", name_, "force_n"}, from);
  std::ranges::move(series.signals({"obstacles", name_, "torque_n_m"}, from), std::back_inserter(loads));
  const auto strongest_of = [](std::span<const TimeSeries::Signal> signals) {
    Tone strongest{0, 0};
    for (const auto& [values, interval] : signals)
      if (const auto tone = dominant_tone(values); tone && tone->amplitude > strongest.amplitude)
        strongest = {tone->frequency / interval, tone->amplitude};
    return strongest;
  };
  const Tone of_force = strongest_of(std::span(loads).first(dimensions_));
  double size = 0;
  for (std::size_t k = 0; k < loads[0].values.size(); ++k) {
    double drag = 0;
    for (int axis = 0; axis < dimensions_; ++axis) {
      size = std::max(size, std::abs(loads[axis].values[k]));
      drag += reference_.direction[axis] * loads[axis].values[k];
    }
    for (int n = 0; n < count_of(loads); ++n)
      loads[n].values[k] = n < dimensions_ ? loads[n].values[k] - drag * reference_.direction[n]
                                           : loads[n].values[k] / reference_.length;
  }
  const Tone across = strongest_of(loads);
  const Tone strongest =
      across.amplitude > std::max(1e-3 * size, 0.02 * of_force.amplitude) ? across : of_force;
  if (!(strongest.amplitude > 1e-3 * size)) return;
  results["frequency_hz"] = strongest.frequency;
  results["force_amplitude_n"] = of_force.amplitude;
  if (reference_.speed > 0) results["strouhal"] = strongest.frequency * reference_.length / reference_.speed;
}

}  // namespace

Reference::Reference(const FlowObstacle& obstacle, const FlowRegion& region, Vec3 stream, bool has_speed)
    : speed(obstacle.reference_speed.value_or(has_speed ? norm(stream) : 0)) {
  if (norm(stream) > 0) direction = normalized(stream);
  int axis = 0;
  for (const int other : {1, 2})
    if (std::abs(direction[other]) > std::abs(direction[axis])) axis = other;
  const Vec3 extent = obstacle.bounds.upper - obstacle.bounds.lower;
  const bool is_planar = region.dimensions == 2;
  const double shadow = shadow_area(obstacle.mesh, obstacle.bounds, axis);
  const double width = is_planar ? shadow : std::min(extent[(axis + 1) % 3], extent[(axis + 2) % 3]);
  area = obstacle.reference_area.value_or(shadow * (is_planar ? region.depth : 1));
  length = obstacle.reference_length.value_or(width > 1e-3 * region.grid.spacing ? width : extent[axis]);
}

void add_flow_observers(Observers& observers, const lbm::Flow& flow, const FlowSetup& setup,
                        const std::vector<Reference>& references, double first_energy,
                        const std::function<std::optional<double>(const TimeSeries&)>& settled) {
  const lbm::Domain& domain = *setup.model.domain;
  const int dimensions = domain.velocities.dimensions();
  observers.add<WholeFlow>(flow, dimensions, first_energy);
  for (const FlowBoundary& boundary : setup.boundaries)
    if (lbm::is_inlet_or_outlet(domain.patches[boundary.patch]))
      observers.add<FluxMeter>(flow, boundary);
    else
      observers.add<Meter>([&boundary, dimensions, meter = flow.load_meter(boundary.patch)] {
        return Readings{{"boundaries", boundary.name}}.add("force_n", meter().force, dimensions);
      });
  for (std::size_t n = 0; n < references.size(); ++n)
    observers.add<ObstacleLoad>(flow, setup.model, setup.obstacles[n], references[n], settled);
}

}  // namespace fieldline
