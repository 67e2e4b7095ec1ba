#include "problems/flow/output.hpp"

#include "base/spectrum.hpp"
#include "geometry/voxelize.hpp"
#include "problems/common/probe_output.hpp"
#include "ranks/archive.hpp"

namespace fieldline {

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

FlowRecorder::FlowRecorder(const lbm::Flow& flow, const FlowSetup& setup,
                           const std::vector<Reference>& references, const std::vector<PointSet>& probes)
    : flow_(flow),
      setup_(setup),
      references_(references),
      probes_(probes),
      dimensions_(setup.model.domain->velocities.dimensions()),
      first_energy_(flow.kinetic_energy()) {
  series_.add_source([this](double* out) {
    *out++ = flow_.kinetic_energy();
    *out++ = flow_.highest_speed();
    put(out, flow_.mean_velocity(), dimensions_);
  });
  series_.add({{"kinetic_energy_j"}});
  series_.add({{"highest_speed_m_per_s"}});
  series_.add({{"mean_velocity_m_per_s"}, dimensions_});
  for (const FlowBoundary& boundary : setup.boundaries) add_boundary(boundary);
  for (std::size_t n = 0; n < references.size(); ++n) add_obstacle(setup.obstacles[n], references[n]);
  for (const PointSet& probe : probes) add_probe(probe);
}

void FlowRecorder::add_boundary(const FlowBoundary& boundary) {
  const int patch = boundary.patch;
  const lbm::Condition condition = setup_.model.domain->patches[patch];
  if (condition == lbm::Condition::wall || condition == lbm::Condition::slip) {
    series_.add_source(
        [this, meter = flow_.load_meter(patch)](double* out) { put(out, meter().force, dimensions_); });
    series_.add({{"boundaries", boundary.name, "force_n"}, dimensions_});
    return;
  }
  series_.add_source([meter = flow_.flux_meter(patch)](double* out) {
    const lbm::PatchFlux passage = meter();
    out[0] = passage.flow_rate;
    out[1] = passage.pressure;
  });
  for (const char* name : {"flow_rate_m3_per_s", "pressure_pa"})
    series_.add({{"boundaries", boundary.name, name}});
}

void FlowRecorder::add_obstacle(const FlowObstacle& obstacle, const Reference& reference) {
  const bool is_planar = dimensions_ == 2;
  const double scale = setup_.model.density * reference.speed * reference.speed * reference.area / 2;
  const auto add = [&](const char* name, int components) {
    return series_.add({{"obstacles", obstacle.name, name}, components});
  };
  series_.add_source(
      [=, this, &reference, meter = flow_.load_meter(obstacle.patch, obstacle.torque_center)](double* out) {
        const lbm::Load load = meter();
        const Vec3 torque = is_planar ? Vec3{load.torque.z} : load.torque;
        out = put(put(out, load.force, dimensions_), torque, is_planar ? 1 : 3);
        if (!(scale > 0)) return;
        out = put(put(out, load.force / scale, dimensions_), torque / (scale * reference.length),
                  is_planar ? 1 : 3);
        out[0] = dot(load.force, reference.direction) / scale;
        if (is_planar) out[1] = cross(reference.direction, load.force).z / scale;
      });
  forces_.push_back(add("force_n", dimensions_));
  add("torque_n_m", is_planar ? 0 : 3);
  if (scale > 0) {
    add("force_coefficient", dimensions_);
    add("torque_coefficient", is_planar ? 0 : 3);
    add("drag_coefficient", 0);
    if (is_planar) add("lift_coefficient", 0);
  }
}

void FlowRecorder::add_probe(const PointSet& probe) {
  const bool has_history = count_of(probe.points) <= most_lattice_points_with_history;
  series_.add_source(
      [this, index = samplers_.size()](double* out) { put_samples(out, samplers_[index](), dimensions_); },
      !has_history);
  add_probe_entries(series_, probe, dimensions_, has_history);
  samplers_.push_back(flow_.sampler(probe.points));
}

void FlowRecorder::sample(bool is_averaged, bool is_last) {
  series_.sample(flow_.time(), is_averaged, is_last);
}

void FlowRecorder::serialize(Archive& archive) { archive.keep("series", series_); }

/// A wake pushes its body across the stream, or twists it, once for each pair of vortices, and tugs at it
/// twice. So the tone of the drag counts only where there is no other.
void FlowRecorder::report_frequency(Json& results, int force, const Reference& reference,
                                    double settled) const {
  std::vector<TimeSeries::Signal> loads(dimensions_ == 2 ? 3 : 6);  // the force, and then the torque
  for (int n = 0; n < count_of(loads); ++n) loads[n] = series_.signal(force + n, settled);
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
      drag += reference.direction[axis] * loads[axis].values[k];
    }
    for (int n = 0; n < count_of(loads); ++n)
      loads[n].values[k] = n < dimensions_ ? loads[n].values[k] - drag * reference.direction[n]
                                           : loads[n].values[k] / reference.length;
  }
  const Tone across = strongest_of(loads);
  const Tone strongest =
      across.amplitude > std::max(1e-3 * size, 0.02 * of_force.amplitude) ? across : of_force;
  if (!(strongest.amplitude > 1e-3 * size)) return;
  results["frequency_hz"] = strongest.frequency;
  results["force_amplitude_n"] = of_force.amplitude;
  if (reference.speed > 0) results["strouhal"] = strongest.frequency * reference.length / reference.speed;
}

void FlowRecorder::report(Result& result, std::optional<double> settled,
                          const std::vector<std::string>& fields) const {
  Json& results = result.results = {{"time_s", flow_.time()}};
  results.update(series_.results());
  results["kinetic_energy_j"] = {{"initial", first_energy_}, {"final", flow_.kinetic_energy()}};
  for (const auto& [name, patch] : setup_.boundaries)
    if (Json& boundary = results["boundaries"][name]; boundary.contains("pressure_pa"))
      boundary["area_m2"] = flow_.flux_meter(patch)().area;
  for (std::size_t n = 0; n < references_.size(); ++n) {
    const Reference& reference = references_[n];
    Json& obstacle = results["obstacles"][setup_.obstacles[n].name];
    if (settled) report_frequency(obstacle, forces_[n], reference, *settled);
    obstacle["reference"] = {
        {"speed_m_per_s", reference.speed}, {"area_m2", reference.area}, {"length_m", reference.length}};
  }
  result.tables.push_back(series_.history("history", most_history_rows));
  for (int n = 0; n < count_of(probes_); ++n) report_probe(result, probes_[n], samplers_[n](), fields);
  series_.plot(result, {"force_n", "pressure_pa", "flow_rate_m3_per_s", "kinetic_energy_j"});
  if (settled) series_.plot(result, {"velocity_m_per_s"});
  result.answers = {"force_n",
                    "drag_coefficient",
                    "lift_coefficient",
                    "frequency_hz",
                    "strouhal",
                    "pressure_pa",
                    "flow_rate_m3_per_s",
                    "velocity_m_per_s",
                    "highest_speed_m_per_s",
                    "mean_velocity_m_per_s"};
}

}  // namespace fieldline
