#include "fieldline/lbm/steady.hpp"
#include "lbm/stencils.hpp"
#include "problems/flow_output.hpp"
#include "problems/flow_review.hpp"
#include "problems/lattice_fields.hpp"
#include "problems/lattice_keys.hpp"
#include "problems/probe_output.hpp"
#include "problems/problems.hpp"

namespace fieldline {
namespace {

const PointKey gravity_key{
    {.name = "gravity", .unit = "m/s^2", .fallback = "[0, 0, 0]", .help = "Acceleration."}};
const NumberKey density_key{
    {.name = "density", .unit = "kg/m^3", .range = positive, .help = "Of the fluid."}};
const NumberKey kinematic_key{
    {.name = "kinematic_viscosity", .unit = "m^2/s", .range = positive, .help = "Of the fluid."}};
const NumberKey dynamic_key{{.name = "dynamic_viscosity",
                             .unit = "Pa s",
                             .range = positive,
                             .help = "In place of the kinematic one."}};
const VectorKey force_key{
    {.name = "body_force",
     .unit = "N/m^3",
     .help = "In x, y, z and t. Along a periodic axis it stands for a fall of pressure per metre."}};
const TableKey fluid_key{{.name = "fluid",
                          .members = {&density_key, &kinematic_key, &dynamic_key, &force_key},
                          .help = "A Newtonian fluid."}};
const VectorKey velocity_key{
    {.name = "velocity", .unit = "m/s", .help = "In x, y and z. By default at rest."}};
const ValueKey pressure_key{
    {.name = "pressure", .unit = "Pa", .help = "In x, y and z. It should suit the velocity."}};
const TableKey initial_key{
    {.name = "initial", .members = {&velocity_key, &pressure_key}, .help = "The start."}};

constexpr int most_restarts = 6;

class FlowJob final : public Job {
 public:
  FlowJob(const Section& root, Device device, Warnings& warnings)
      : root_(root),
        device_(std::move(device)),
        region_(root, warnings),
        settings_(root, device_),
        probes_(read_point_sets(root, PointSet::probe_key)),
        setup_(
            root, region_, settings_.velocities, settings_.options.is_steady(),
            [this](double cells) { require_room(cells, 0); }, warnings) {
    read_fluid(setup_.model);
    const lbm::Domain& domain = *setup_.model.domain;
    cells_ = count_open(domain.fluid);
    footprint_ = require_room(static_cast<double>(cells_), static_cast<double>(domain.crossings.size()));
    check_probes(warnings);
    // The stream gives the obstacles their lengths, and the largest of those the Reynolds number.
    plan_ = settings_.plan(root_, setup_.model);
    for (const FlowObstacle& obstacle : setup_.obstacles)
      setup_.model.length =
          std::max(setup_.model.length,
                   {references_.emplace_back(obstacle, region_, plan_.stream, has_given_stream()).length});
    if (!references_.empty()) plan_ = settings_.plan(root_, setup_.model);
  }

  [[nodiscard]] Plan plan() const override {
    Result described;
    describe(described);
    Json details{{"grid", region_.grid.size}};
    if (plan_.steps > 0) details["steps"] = plan_.steps;
    details["method"] = described.method;
    return {cells_, cells_ * settings_.velocities.count(), footprint_.bytes, details};
  }

  void run(Result& result, const Progress& progress) override {
    for (int restarts = 0;; ++restarts) {
      try {
        run_once(result, progress);
        if (restarts > 0) result.method["restarts"] = restarts;
        return;
      } catch (const lbm::SpeedOutgrown& outgrown) {
        if (restarts == most_restarts) throw;
        settings_.options.least_speed = std::max(0.7 * outgrown.expected, 1.5 * plan_.speed);
        plan_ = settings_.plan(root_, setup_.model);
      }
    }
  }

 private:
  void read_fluid(lbm::FlowModel& model) const {
    const Section fluid = root_[fluid_key], initial = root_[initial_key];
    model.density = fluid[density_key];
    const bool is_dynamic = fluid.one_of({&kinematic_key, &dynamic_key}) == &dynamic_key;
    model.viscosity = is_dynamic ? fluid[dynamic_key] / model.density : fluid[kinematic_key];
    model.gravity = root_[gravity_key];
    if (region_.dimensions == 2 && model.gravity.z != 0)
      root_.fail(&gravity_key, "the case has two dimensions, so there is no z component; remove it");
    if (fluid.has(force_key)) model.body_force = read_quantity(fluid, force_key);
    if (initial.has(velocity_key)) model.initial_velocity = read_quantity(initial, velocity_key, false);
    if (initial.has(pressure_key)) model.initial_pressure = read_quantity(initial, pressure_key, false);
  }

  lbm::Footprint require_room(double cells, double crossings) const {  // NOLINT(modernize-use-nodiscard)
    const lbm::FlowOptions& options = settings_.options;
    const int others = (options.is_steady() ? region_.dimensions : 0) + (has_force_profile() ? 3 : 0);
    const lbm::Footprint footprint = lbm::estimate_footprint(
        device_.info(), settings_.velocities, region_.grid.size, cells, crossings, options.scheme, others);
    require_memory(device_, footprint, 2.0 * static_cast<double>(region_.grid.cell_count()),
                   region_.advice());
    return footprint;
  }

  /// Otherwise the plan's stream is a guess.
  [[nodiscard]] bool has_given_stream() const {
    return setup_.model.initial_velocity ||
           std::ranges::count(setup_.model.domain->patches, lbm::Condition::velocity) > 0;
  }

  [[nodiscard]] bool has_force_profile() const {
    return root_[fluid_key].has(force_key) && read_quantity(root_[fluid_key], force_key).varies_in_space();
  }

  void check_probes(Warnings& warnings) const {
    const std::vector<Section> entries = root_[PointSet::probe_key];
    for (int n = 0; n < count_of(probes_); ++n) {
      const PointSet& probe = probes_[n];
      const Lists cells = lbm::interpolate_at(*setup_.model.domain, probe.points).cells;
      std::vector<Vec3> missed;
      for (int k = 0; k < cells.count(); ++k)
        if (cells[k].empty()) missed.push_back(probe.points[k]);
      if (missed.empty()) continue;
      const bool is_outside = distance_squared(region_.box, {missed[0], missed[0]}) > 0;
      if (is_outside && missed.size() == probe.points.size()) region_.refuse_outside(entries[n], missed[0]);
      warnings.push_back(missed_points_warning(probe.name, count_of(missed), missed[0]));
    }
  }

  void describe(Result& result) const {
    record_method(result, settings_.velocities, plan_.scheme, footprint_.addressing, plan_.relaxation);
    result.method.update({{"forcing", lbm::forcing_names[static_cast<int>(plan_.relaxation.forcing)]},
                          {"spacing_m", region_.grid.spacing},
                          {"time_step_s", plan_.time_step},
                          {"ramp_s", plan_.ramp_steps * plan_.time_step},
                          {"reynolds", plan_.reynolds},
                          {"cell_reynolds", plan_.cell_reynolds},
                          {"mach", plan_.mach}});
  }

  void write_fields(const lbm::Flow& flow, Result& result) const {
    if (settings_.fields.empty()) return;
    const auto read = [&](int first, int count, bool has_entropy) {
      return flow.read_rows(first, count, has_entropy);
    };
    result.add({"flow", settings_.options.interval ? std::optional(flow.time()) : std::nullopt,
                lattice_piece(setup_.model.domain->fluid, settings_.fields, result.precision, read)});
  }

  [[nodiscard]] int step_at(double time) const {
    return static_cast<int>(std::min(2.1e9, std::round(time / plan_.time_step)));
  }

  /// Writes the fields that are due before the step `end`.
  void advance_to(int end, lbm::Flow& flow, int& outputs, Result& result) const {
    while (settings_.options.interval && !settings_.fields.empty()) {
      const int due = step_at(outputs * std::max(*settings_.options.interval, plan_.time_step));
      if (due >= end) break;
      flow.advance(due - flow.steps());
      write_fields(flow, result);
      ++outputs;
    }
    flow.advance(end - flow.steps());
  }

  void run_to_end(lbm::Flow& flow, FlowRecorder& recorder, Result& result, const Progress& progress) const {
    const int averaged =
        settings_.average_from ? std::max(1, step_at(*settings_.average_from)) : plan_.steps + 1;
    for (int outputs = 0; flow.steps() < plan_.steps;) {
      const int next = std::min(plan_.steps, (flow.steps() / plan_.sample_steps + 1) * plan_.sample_steps);
      advance_to(flow.steps() < averaged ? std::min(next, averaged) : next, flow, outputs, result);
      recorder.sample(flow.steps() >= averaged, flow.steps() == plan_.steps);
      progress.report(1.0 * flow.steps() / plan_.steps);
    }
  }

  void run_to_steady(lbm::Flow& flow, FlowRecorder& recorder, Result& result,
                     const Progress& progress) const {
    lbm::SteadyWatch watch(settings_.tolerance, plan_.scheme.storage);
    const int interval = 2 * std::max(16, static_cast<int>(plan_.crossing_steps / 2));
    for (int outputs = 0;;) {
      advance_to(flow.steps() + interval, flow, outputs, result);
      const lbm::Totals totals = flow.compare();
      if (flow.steps() > plan_.ramp_steps) watch.add(totals);
      recorder.sample(false, watch.is_steady());
      if (watch.is_steady()) break;
      if (watch.is_restless() || flow.steps() > 2000000000 - interval)
        throw RunError(
            "the flow does not become steady: after {:.4g} s its velocity still changes by {:.2g} % in "
            "{:.3g} s. "
            "At a Reynolds number of {:.3g} it may shed vortices; give time.end in seconds, and "
            "time.average_from",
            flow.time(), 100 * watch.change(), interval * plan_.time_step, plan_.reynolds);
      progress.report(watch.progress());
    }
    if (plan_.scheme.storage != lbm::Storage::float16 && watch.is_at_rounding() &&
        watch.remaining() > 10 * settings_.tolerance)
      result.warn(fmt::format(
          "Rounding stopped the flow up to {:.2g} % short of its steady state. A higher precision "
          "takes it further.",
          100 * watch.remaining()));
  }

  /// A wake that is symmetric to the last bit would take very long to begin shedding. So while the solver's
  /// own ramp lasts, the surface of each body that can shed turns a little about an axis across the stream.
  [[nodiscard]] lbm::FlowModel nudged_model(Result& result) const {
    lbm::FlowModel model = setup_.model;
    if (settings_.options.is_steady() || settings_.options.ramp || plan_.ramp_steps == 0) return model;
    for (std::size_t n = 0; n < references_.size(); ++n) {
      const FlowObstacle& obstacle = setup_.obstacles[n];
      const double speed = norm(plan_.stream);
      if (!obstacle.is_at_rest || speed * references_[n].length < 45 * model.viscosity) continue;
      const Vec3 across = perpendicular(plan_.stream);
      const Vec3 axis =
          region_.dimensions == 2 ? Vec3{0, 0, 1} : 0.6 * across + 0.8 * cross(plan_.stream / speed, across);
      lbm::Drive& drive = model.drives[obstacle.patch];
      drive.is_nudge = true;
      for (int k = 0; k < 3; ++k)
        drive.velocity.parts[k] = {
            [k, center = obstacle.bounds.center(), spin = 0.2 * speed / obstacle.bounds.diagonal() * axis](
                Vec3 place, double) { return cross(spin, place - center)[k]; },
            true, false};
      result.method["nudged"] = true;
    }
    return model;
  }

  void run_once(Result& result, const Progress& progress) const {
    describe(result);
    lbm::Flow flow(device_, nudged_model(result), plan_);
    FlowRecorder recorder(flow, setup_, references_, probes_);
    const bool is_steady = settings_.options.is_steady();
    if (is_steady)
      run_to_steady(flow, recorder, result, progress.part(0, 1, "settling"));
    else
      run_to_end(flow, recorder, result, progress.part(0, 1, "stepping"));
    result.steps = flow.steps();
    result.method["peak_mach"] = flow.peak_mach();
    if (!has_given_stream() && norm(plan_.stream) > 0)
      result.method["reynolds"] = plan_.reynolds * norm(flow.mean_velocity()) / norm(plan_.stream);
    review_flow(flow, setup_.model, plan_, settings_, result);
    write_fields(flow, result);
    recorder.report(
        result, is_steady ? std::nullopt : std::optional(settings_.average_from.value_or(flow.time() / 2)),
        settings_.fields);
  }

  Section root_;
  Device device_;
  FlowRegion region_;
  FlowSettings settings_;
  std::vector<PointSet> probes_;
  FlowSetup setup_;
  std::int64_t cells_ = 0;
  lbm::Footprint footprint_;
  lbm::FlowPlan plan_;
  std::vector<Reference> references_;
};

std::unique_ptr<Job> prepare(const Section& root, const Device& device, Warnings& warnings) {
  return std::make_unique<FlowJob>(root, device, warnings);
}

}  // namespace

Problem flow_problem() {
  return {"flow", "Incompressible flow: forces, flow rates, pressures and fields.",
          KeyList{&LatticeKeys::precision, &gravity_key} + FlowRegion::keys() +
              KeyList{&fluid_key, &initial_key} + FlowSetup::keys() + KeyList{&PointSet::probe_key} +
              FlowSettings::keys(),
          prepare};
}

}  // namespace fieldline
