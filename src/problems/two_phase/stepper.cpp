#include "problems/two_phase/stepper.hpp"

#include "geometry/isosurface.hpp"
#include "problems/common/flow_probe.hpp"
#include "problems/common/lattice_sections.hpp"
#include "problems/flow/lattice_stepper.hpp"
#include "problems/two_phase/diagnostics.hpp"
#include "run/resumable_job.hpp"

namespace fieldline {
namespace {

constexpr std::array<std::string_view, 2> extra_names{"fraction", "density_kg_per_m3"};

/// Samples cost as much as some steps, so they are as rare as the boundary values allow. The history has at
/// least 200 rows, but none is further from the next than the divergence checks are.
int sample_steps_of(const lbm::PhasePlan& plan) {
  const int least = plan.flow.sample_steps;
  return plan.varies_in_time ? least : std::clamp(plan.flow.steps / 200 / 2 * 2, least, 500);
}

std::vector<FieldArray> phase_arrays(const std::vector<lbm::PhaseSample>& samples) {
  std::vector<FieldArray> arrays = flow_arrays(samples);
  for (const std::string_view name : extra_names) arrays.push_back({std::string(name), {}});
  for (const lbm::PhaseSample& sample : samples) {
    arrays[2].values.push_back(sample.fraction);
    arrays[3].values.push_back(sample.density);
  }
  return arrays;
}

void report_mass(Json& owner, const lbm::MassBalance& mass) {
  owner["mass_kg"] = {{"initial", mass.initial}, {"final", mass.present}, {"entered", mass.entered}};
  owner["mass_drift"] = mass.drift();
}

/// Of an inlet or an outlet.
class PhaseFluxMeter final : public Observer {
 public:
  PhaseFluxMeter(const lbm::PhaseFlow& flow, const PhaseSetup& setup, const FlowBoundary& boundary)
      : meter(flow.flux_meter(boundary.patch)), setup_(setup), name_(boundary.name) {}

  [[nodiscard]] Readings read() override {
    const auto [flux, flow_rates, volumes] = meter();
    Readings readings{{"boundaries", name_}};
    readings.add("flow_rate_m3_per_s", flux.flow_rate).add("pressure_pa", flux.pressure);
    for (const int phase : {0, 1}) {
      readings.owner = {"boundaries", name_, "phases", setup_.names[phase]};
      readings.add("flow_rate_m3_per_s", flow_rates[phase]).add("volume_m3", volumes[phase]);
    }
    return readings;
  }
  void report(Result& result, const TimeSeries& /*series*/) override {
    result.results["boundaries"][name_]["area_m2"] = meter().total.area;
  }

  const std::function<lbm::PhasePatchFlux()> meter;

 private:
  const PhaseSetup& setup_;
  std::string name_;
};

class PhaseMeter final : public Observer {
 public:
  PhaseMeter(const lbm::PhaseFlow& flow, const PhaseSetup& setup)
      : first_volumes{flow.measure(0).volume, flow.measure(1).volume}, flow_(flow), setup_(setup) {
    if (setup.model.model != lbm::PhaseModel::phase_field && !setup.model.starts_mixed)
      first_bodies_ = count_of(flow.find_bodies()[1]);
  }

  [[nodiscard]] Readings read() override {
    const int dimensions = setup_.model.flow.domain->velocities.dimensions();
    Readings readings;
    readings.add("highest_speed_m_per_s", flow_.highest_speed())
        .add("mean_velocity_m_per_s", flow_.mean_velocity(), dimensions);
    for (const int phase : {0, 1}) {
      const lbm::PhaseMeasure measure = flow_.measure(phase);
      readings.owner = {"phases", setup_.names[phase]};
      readings.add("volume_m3", measure.volume)
          .add("saturation", measure.saturation)
          .add("mean_pressure_pa", measure.mean_pressure)
          .add("min_m", measure.extent.lower, dimensions)
          .add("max_m", measure.extent.upper, dimensions)
          .add("center_m", measure.center, dimensions)
          .add("area_m2", flow_.interface_area())
          .add("mean_velocity_m_per_s", measure.mean_velocity, dimensions);
    }
    return readings;
  }

  void serialize(Archive& archive) override {
    archive.members("phase")("0.first_volume", first_volumes[0])("1.first_volume", first_volumes[1])(
        "first_bodies", first_bodies_);
  }

  void report(Result& result, const TimeSeries& series) override {
    report_mass(result.results, flow_.mass());
    plot_rise(result, series);
    const std::array<std::vector<lbm::PhaseBody>, 2> bodies = flow_.find_bodies();
    if (count_of(bodies[1]) < first_bodies_)
      result.warn(
          "Of the {} bodies of '{}', {} left. Unless the others merged or flowed out, they dissolved, as "
          "small ones do in this model. Remove `model`, for the phase field.",
          first_bodies_, setup_.names[1],
          bodies[1].size() == 1 ? "one is" : fmt::format("{} are", bodies[1].size()));
    const int dimensions = setup_.model.flow.domain->velocities.dimensions();
    std::vector<std::string> titles{"phase", "volume_m3", "area_m2"};
    for (int n = 0; n < 2 * dimensions; ++n)
      titles.push_back(n < dimensions ? fmt::format("center_{}_m", "xyz"[n])
                                      : fmt::format("velocity_{}_m_per_s", "xyz"[n - dimensions]));
    Table& table = result.table("bodies", titles);
    for (const int phase : {0, 1}) {
      Json& own = result.results["phases"][setup_.names[phase]];
      own["initial_volume_m3"] = first_volumes[phase];
      own["bodies"] = bodies[phase].size();
      for (const lbm::PhaseBody& body : bodies[phase]) {
        table.rows.push_back({setup_.names[phase], body.volume, body.area});
        for (const double number : components_of(std::array{body.center, body.velocity}, dimensions))
          table.rows.back().emplace_back(number);
      }
      if (setup_.model.model != lbm::PhaseModel::liquid_vapour) report_mass(own, flow_.mass(phase));
    }
  }

  std::array<double, 2> first_volumes;

 private:
  /// Of the lesser phase, against gravity.
  void plot_rise(Result& result, const TimeSeries& series) const {
    const Vec3 gravity = setup_.model.flow.gravity;
    if (gravity == Vec3() || flow_.steps() == 0) return;
    const std::string& name = setup_.names[first_volumes[0] < first_volumes[1] ? 0 : 1];
    for (const auto& [quantity, upward] :
         {std::pair("center_m", "height_m"), {"mean_velocity_m_per_s", "rise_velocity_m_per_s"}}) {
      const std::vector<TimeSeries::Signal> parts = series.signals({"phases", name, quantity}, 0);
      Curve& curve = result.plot({"time_s", upward, name}).curve(name);
      for (std::size_t n = 0; !parts.empty() && n < parts[0].values.size(); ++n) {
        Vec3 vector;
        for (int axis = 0; axis < count_of(parts); ++axis) vector[axis] = parts[axis].values[n];
        curve.add(static_cast<double>(n) * parts[0].interval, -dot(vector, normalized(gravity)));
      }
    }
  }

  const lbm::PhaseFlow& flow_;
  const PhaseSetup& setup_;
  int first_bodies_ = 0;  ///< of the second phase, where they may dissolve
};

class PhaseStepper final : public LatticeStepper {
 public:
  PhaseStepper(const Device& device, const PhaseSetup& setup, const FlowRun& settings,
               const lbm::PhasePlan& plan, const FlowSetup& surfaces, const std::vector<PointSet>& probes)
      : LatticeStepper(
            settings, plan.flow, sample_steps_of(plan),
            "Drops may still be moving, or rounding may stir it, which precision = \"double\" ends"),
        setup_(setup),
        settings_(settings),
        plan_(plan),
        surfaces_(surfaces),
        probes_(probes),
        flow_(device, setup.model, plan) {
    schedule.unplotted = {
        "mean_velocity_m_per_s", "volume_m3",        "min_m", "max_m", "center_m", "torque_n_m",
        "velocity_m_per_s",      "density_kg_per_m3"};
  }

  void advance(Moment until, const std::function<void()>& pause) override {
    flow_.advance(static_cast<int>(until.step - flow_.steps()), pause);
  }
  void serialize(Archive& archive) override { flow_.serialize(archive); }
  [[nodiscard]] std::vector<NamedField> fields() override {
    return lattice_fields(lattice().domain(), rows(), extra_names);
  }

  void add_observers(Observers& observers) override {
    LatticeStepper::add_observers(observers);
    const lbm::Domain& domain = *setup_.model.flow.domain;
    phases_ = &observers.add<PhaseMeter>(flow_, setup_);
    for (const FlowBoundary& boundary : surfaces_.boundaries)
      if (lbm::is_inlet_or_outlet(domain.patches[boundary.patch]))
        fluxes_.push_back(&observers.add<PhaseFluxMeter>(flow_, setup_, boundary));
    for (const FlowObstacle& obstacle : surfaces_.obstacles)
      if (setup_.model.model == lbm::PhaseModel::phase_field)
        observers.add<Meter>([&obstacle, dimensions = domain.velocities.dimensions(),
                              meter = flow_.load_meter(obstacle.patch, obstacle.torque_center)] {
          const auto [force, torque] = meter();
          return Readings{{"obstacles", obstacle.name}}
              .add("force_n", force, dimensions)
              .add_axial("torque_n_m", torque, dimensions);
        });
    for (const PointSet& probe : probes_)
      observers.add<FlowProbe>(probe, domain.velocities.dimensions(), most_lattice_points_with_history,
                               settings_.fields,
                               [sample = flow_.sampler(probe.points)] { return phase_arrays(sample()); });
  }

  void diagnose(Result& result) const override { diagnose_speed(flow_, setup_, settings_, result); }

  void report(Result& result) override {
    record_halo(result, lattice().ranks(), lattice().halo_bytes());
    result.method["peak_mach"] = flow_.peak_mach();
    if (setup_.model.model == lbm::PhaseModel::phase_field)
      result.method["peak_compression"] = flow_.compression();
    result.results["time_s"] = flow_.time();
    // What moves much faster than the fluid around a drop at rest is a true flow.
    const bool is_at_rest =
        plan_.flow.speed == 0 && !(flow_.highest_speed() > 3 * plan_.spurious_speed + plan_.slow_speed);
    result.results["spurious_velocity_m_per_s"] = is_at_rest ? flow_.highest_speed() : plan_.spurious_speed;
    result.answers = {"saturation", "volume_m3",          "mean_pressure_pa", "bodies",  "center_m",
                      "force_n",    "flow_rate_m3_per_s", "pressure_pa",      "fraction"};
    const Vec3 lesser = flow_.measure(flow_.measure(0).saturation < 0.5 ? 0 : 1).extent.center();
    show_sections(
        result, {{{lattice(), rows()}}},
        {{"fraction", 4, 1, "of " + setup_.names[1]}, LatticePicture::speed(), LatticePicture::pressure()},
        time_caption(flow_.time(), false), {is_finite(lesser) ? std::optional(lesser) : std::nullopt});
    if (lattice().domain().velocities.dimensions() == 3) show_interface(result);
    std::vector<lbm::PhasePatchFlux> fluxes;
    for (const PhaseFluxMeter* flux : fluxes_) fluxes.push_back(flux->meter());
    diagnose_run(flow_, phases_->first_volumes, fluxes, setup_, plan_, result);
  }

 private:
  /// It becomes the main picture.
  void show_interface(Result& result) const {
    const Voxels& fluid = lattice().domain().fluid;
    const std::vector<float> indicators = flow_.solver().gather(
        1,
        [](const lbm::PhaseState& state, float* number) { *number = static_cast<float>(state.indicator); });
    const std::vector<float> speeds =
        flow_.solver().gather(1, [](const lbm::PhaseState& state, float* number) {
          *number = static_cast<float>(norm(state.velocity));
        });
    if (!lattice().ranks().is_first()) return;
    Stage stage{.mesh = find_isosurface(fluid, indicators), .frame = fluid.grid.bounds()};
    if (stage.mesh.triangles.empty()) return;
    if (const Vec3 gravity = setup_.model.flow.gravity; gravity != Vec3()) stage.up = -normalized(gravity);
    std::vector<double> values = transformed(stage.mesh.vertices, [&](Vec3 vertex) {
      return speeds[fluid.grid.index_nearest(vertex)] * fluid.grid.spacing / time_step();
    });
    result.scenes.insert(result.scenes.begin(),
                         {"speed_m_per_s", "on the interface " + time_caption(flow_.time(), false),
                          std::make_shared<Stage>(std::move(stage)), std::move(values)});
  }

  [[nodiscard]] const lbm::Solver& lattice() const override { return flow_.solver().fluid(); }
  [[nodiscard]] lbm::Totals compare() override { return flow_.compare(); }
  [[nodiscard]] GridField snapshot(Precision precision) const override {
    return {"two-phase", {}, lattice_piece(lattice(), settings_.fields, precision, rows(), extra_names)};
  }
  [[nodiscard]] RowReader rows() const {
    return [this](int first, int count, bool) {
      std::vector<double> columns;
      for (const auto& [velocity, pressure, density, fraction] : flow_.read_rows(first, count))
        columns.insert(columns.end(), {pressure, velocity.x, velocity.y, velocity.z, fraction, density});
      return columns;
    };
  }

  const PhaseSetup& setup_;
  const FlowRun& settings_;
  const lbm::PhasePlan& plan_;
  const FlowSetup& surfaces_;
  const std::vector<PointSet>& probes_;
  lbm::PhaseFlow flow_;
  const PhaseMeter* phases_ = nullptr;
  std::vector<const PhaseFluxMeter*> fluxes_;
};

}  // namespace

std::unique_ptr<Stepper> start_two_phase(const Device& device, const PhaseSetup& setup,
                                         const FlowRun& settings, const lbm::PhasePlan& plan,
                                         const FlowSetup& surfaces, const std::vector<PointSet>& probes) {
  return std::make_unique<PhaseStepper>(device, setup, settings, plan, surfaces, probes);
}

}  // namespace fieldline
