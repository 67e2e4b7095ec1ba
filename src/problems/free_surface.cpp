#include "problems/choices.hpp"
#include "problems/free_surface_output.hpp"
#include "problems/problems.hpp"
#include "problems/room.hpp"

namespace fieldline {
namespace {

const TextKey precision_key{
    {.name = "precision",
     .fallback = "\"single\"",
     .choices = {"single", "double"},
     .help = "Positions are relative to their cells, so single serves at any distance from the origin."}};
const VectorKey gravity_key{{.name = "gravity",
                             .unit = "m/s^2",
                             .help = "In t. In a shaken tank it is gravity less the tank's acceleration."}};

const NumberKey density_key{{.name = "density", .unit = "kg/m^3", .range = {1e-6, 1e9}, .help = "At rest."}};
const NumberKey kinematic_key{
    {.name = "kinematic_viscosity", .unit = "m^2/s", .range = {0}, .help = "Laminar."}};
const NumberKey dynamic_key{
    {.name = "dynamic_viscosity", .unit = "Pa s", .range = {0}, .help = "In its place."}};
const TableKey fluid_key{{.name = "fluid",
                          .members = {&density_key, &kinematic_key, &dynamic_key, &BasinSetup::region_key},
                          .help = "A liquid. The air has no mass and no pressure."}};

const VectorKey velocity_key{{.name = "velocity", .unit = "m/s", .help = "In x, y and z. By default none."}};
const ValueKey pressure_key{
    {.name = "pressure", .unit = "Pa", .help = "In x, y and z. By default hydrostatic."}};
const TableKey initial_key{
    {.name = "initial", .members = {&velocity_key, &pressure_key}, .help = "The start."}};

const TextKey kernel_key{
    {.name = "kernel",
     .fallback = "\"wendland\"",
     .choices = choices_of(sph::smoothing_names),
     .help = "The smoothing kernel. The cubic spline lets particles pair above a ratio of 1.5."}};
const NumberKey ratio_key{
    {.name = "smoothing_ratio",
     .range = {1.1, 3},
     .help = "The smoothing length h over the spacing; particles feel each other within 2 h. By default 2 in "
             "two dimensions and 1.5 in three, or 1.3 for the cubic spline."}};
const NumberKey sound_key{
    {.name = "sound_speed",
     .unit = "m/s",
     .range = {1e-9, 1e9},
     .help = "By default ten times the speed that gravity, the start and the moving walls can give."}};
const NumberKey artificial_key{
    {.name = "artificial_viscosity",
     .range = {0, 2},
     .help = "Monaghan's alpha. By default 0.02, less what the laminar viscosity amounts to."}};
const NumberKey diffusion_key{
    {.name = "density_diffusion", .fallback = "0.1", .range = {0, 0.2}, .help = "Delta."}};
const BooleanKey shifting_key{{.name = "shifting",
                               .help = "Evens out the particles, without which vortices lose energy. By "
                                       "default only where there is no air."}};
const TableKey particles_key{
    {.name = "particles",
     .members = {&kernel_key, &ratio_key, &sound_key, &artificial_key, &diffusion_key, &shifting_key},
     .help = "The method. Its defaults suit the case."}};

const NumberKey end_key{{.name = "end", .unit = "s", .range = positive, .help = "When to stop."}};
const IntegerKey steps_key{{.name = "steps", .range = {1}, .help = "Or after how many steps."}};
const NumberKey step_key{
    {.name = "step", .unit = "s", .range = positive, .help = "A fixed one, in place of the adaptive step."}};
const NumberKey courant_key{
    {.name = "courant",
     .fallback = "0.8",
     .range = {1e-3, 1},
     .help = "The adaptive step, over the time that the fastest signal takes for h."}};
const NumberKey average_key{
    {.name = "average_from",
     .unit = "s",
     .range = {0},
     .help = "Adds the mean, the least and the greatest of each result from then on."}};
const TableKey time_key{{.name = "time",
                         .members = {&end_key, &steps_key, &step_key, &courant_key, &average_key},
                         .help = "The span of the run."}};

const LabelsKey fields_key{{.name = "fields",
                            .fallback = R"(["velocity", "pressure"])",
                            .choices = {"velocity", "pressure", "id"},
                            .help = "Arrays of the particles, for VTK. With none there is no file."}};
const NumberKey interval_key{{.name = "interval",
                              .unit = "s",
                              .range = positive,
                              .help = "Between snapshots. By default only the last is written."}};
const TableKey output_key{{.name = "output", .members = {&fields_key, &interval_key}, .help = "Files."}};

/// Sound crosses the support of the kernel in about three steps.
constexpr int steps_per_sample = 4;
constexpr double most_steps = 2e9, most_snapshots = 1e5;

double read_ratio(const Section& particles) {
  return particles.optional(ratio_key).value_or(particles[kernel_key] == "cubic" ? 1.3
                                                : particles.dimensions() == 2    ? 2
                                                                                 : 1.5);
}

class FreeSurfaceJob final : public Job {
 public:
  FreeSurfaceJob(const Section& root, Device device, Warnings& warnings)
      : device_(std::move(device)),
        region_(root, warnings, false),
        ratio_(read_ratio(root[particles_key])),
        setup_(root, root[fluid_key], region_, 2 * ratio_, warnings),
        model_(read_model(root)),
        instruments_(root, model_, warnings),
        fields_(root[output_key][fields_key]),
        interval_(fields_.empty() ? std::nullopt : root[output_key].optional(interval_key)) {
    setup_.review_walls(model_, warnings);
    read_scheme(root);
    review_times(root, warnings);
    const sph::Basin& basin = *model_.basin;
    const double fluid = static_cast<double>(count_ = basin.count(sph::Basin::fluid)),
                 walls = static_cast<double>(model_.walls->size());
    footprint_ = estimate_footprint(device_.info(), basin, fluid, walls, scheme_.precision);
    require_room_for("the particles", device_, footprint_,
                     (fields_.empty() ? 120 : 250) * std::max(fluid, walls), region_.advice());
    review_viscosity(root[particles_key], warnings);
  }

  [[nodiscard]] Plan plan() const override {
    return {count_,
            count_ * (2 * region_.dimensions + 1),
            footprint_.bytes,
            {{"wall_particles", model_.walls->size()},
             {"steps", std::llround(duration_ / first_step())},
             {"method", method()}}};
  }

  void run(Result& result, const Progress& progress) override {
    result.precision = scheme_.precision;
    result.method = method();
    sph::Solver solver(device_, model_, scheme_);
    SurfaceRecorder recorder(solver, model_, instruments_, setup_.loaded, region_.depth);
    const Progress stepping = progress.part(0, 1, "stepping");
    const double end = model_.horizon, averaged = average_from_.value_or(Bounds::infinity);
    double snapshots = 0, due = interval_ ? 0 : end;
    while (true) {
      const bool is_last = steps_ ? solver.steps() == *steps_ : solver.time() >= end;
      if (is_last || solver.steps() % steps_per_sample == 0 || solver.time() == averaged)
        recorder.sample(solver.time() >= averaged, is_last);
      if (is_last || solver.time() >= due) recorder.write_fields(result, fields_, interval_.has_value());
      if (is_last) break;
      while (interval_ && due <= solver.time()) due = ++snapshots * *interval_;
      if (due > end * (1 - 1e-9)) due = end;
      advance(solver, solver.time() < averaged ? std::min(due, averaged) : due);
      stepping.report(steps_ ? static_cast<double>(solver.steps()) / *steps_ : solver.time() / end);
    }
    result.steps = solver.steps();
    result.method["time_step_s"] = solver.time() / static_cast<double>(solver.steps());
    recorder.report(result, fields_);
  }

 private:
  sph::Model read_model(const Section& root) {
    const Section fluid = root[fluid_key], initial = root[initial_key], time = root[time_key];
    sph::Model model(std::move(setup_.basin), [vector = read_vector(root, gravity_key, "t")](double at) {
      return vector({{}, at});
    });
    model.density = fluid[density_key];
    const bool is_dynamic = fluid.one_of({&kinematic_key, &dynamic_key}) == &dynamic_key;
    model.viscosity = is_dynamic ? fluid[dynamic_key] / model.density : fluid[kinematic_key];
    if (initial.has(velocity_key))
      model.initial_velocity = [vector = read_vector(initial, velocity_key, "xyz")](Vec3 at) {
        return vector({at});
      };
    if (initial.has(pressure_key))
      model.initial_pressure = [value = initial.value(pressure_key, "xyz")](Vec3 at) {
        return value.real({at});
      };
    if (time.one_of({&end_key, &steps_key}) == &end_key) model.horizon = time[end_key];
    return model;
  }

  void read_scheme(const Section& root) {
    const Section particles = root[particles_key], time = root[time_key];
    scheme_.precision = read_precision(root, precision_key, device_);
    scheme_.smoothing = read_choice<sph::Smoothing>(particles, kernel_key);
    scheme_.density_diffusion = particles[diffusion_key];
    scheme_.shifts = particles.optional(shifting_key).value_or(model_.basin->count(sph::Basin::air) == 0);
    steps_ = time.optional(steps_key);
    step_ = time.optional(step_key);
    if (!step_) scheme_.courant = time[courant_key];
    // How long a number of steps lasts depends on the speed that the fluid reaches within them.
    duration_ = steps_ ? *steps_ * step_.value_or(1e-3 * region_.grid.spacing) : model_.horizon;
    for (int round = 0; round < (steps_ && !step_ ? 3 : 1); ++round) {
      // This also tries gravity and the motions at all times.
      const double speed = expected_speed(model_, duration_);
      scheme_.sound_speed = particles.optional(sound_key).value_or(10 * speed);
      if (!(scheme_.sound_speed > 0))
        root.fail(&gravity_key,
                  "nothing moves the fluid; give it gravity, an initial velocity or a moving obstacle");
      scheme_.artificial_viscosity = sph::Scheme().artificial_viscosity;
      scheme_.artificial_viscosity *=
          std::max(0.0, 1 - model_.viscosity / artificial_viscosity(model_, scheme_));
      scheme_.artificial_viscosity =
          particles.optional(artificial_key).value_or(scheme_.artificial_viscosity);
      if (steps_) duration_ = *steps_ * first_step();
    }
  }

  void review_times(const Section& root, Warnings& warnings) {
    const Section time = root[time_key];
    if (!(duration_ / first_step() <= most_steps))
      root.fail(
          &time_key,
          "the run needs {:.3g} steps of {:.3g} s, past the limit of {:g}; check the units, or shorten it",
          duration_ / first_step(), first_step(), most_steps);
    average_from_ = time.optional(average_key);
    if (average_from_ && *average_from_ >= duration_)
      time.fail(&average_key, "the run is over at {:.6g} s, before the average begins; lower it", duration_);
    if (interval_ && duration_ / *interval_ > most_snapshots)
      root[output_key].fail(&interval_key, "this gives {:.3g} snapshots, past the limit of {:g}; raise it",
                            duration_ / *interval_, most_snapshots);
    if (const double stable = stable_step(model_, scheme_) / scheme_.courant; step_ && *step_ > stable)
      warnings.push_back(fmt::format(
          "The step is longer than the stable {:.3g} s, so the run may blow up. Remove time.step.", stable));
  }

  void review_viscosity(const Section& particles, Warnings& warnings) const {
    const double added = artificial_viscosity(model_, scheme_);
    if (!particles.has(artificial_key) && added > 0.05 * model_.viscosity && added < 10 * model_.viscosity)
      warnings.push_back(
          fmt::format("The artificial viscosity adds {:.0f} % to the fluid's own. For a laminar flow set "
                      "particles.artificial_viscosity = 0, or lower the spacing.",
                      100 * added / model_.viscosity));
    sph::Scheme usual = scheme_;
    usual.artificial_viscosity = sph::Scheme().artificial_viscosity;
    if (ratio_ < 1.8 && model_.viscosity > artificial_viscosity(model_, usual))
      warnings.push_back(
          fmt::format("At a smoothing ratio of {:g} the viscous stress is off by 5 to 10 %. For a "
                      "laminar flow set particles.smoothing_ratio = 2, with the Wendland kernel.",
                      ratio_));
  }

  [[nodiscard]] double first_step() const { return step_.value_or(stable_step(model_, scheme_)); }

  void advance(sph::Solver& solver, double goal) const {
    if (!step_) return solver.step_towards(goal);
    solver.step_to(goal - solver.time() < *step_ * (1 + 1e-6) ? goal : solver.time() + *step_);
  }

  [[nodiscard]] Json method() const {
    Json spacing = json_of(model_.basin->spacing);
    if (region_.dimensions == 2) spacing.erase(2);
    return {{"kernel", sph::smoothing_names[static_cast<int>(scheme_.smoothing)]},
            {"smoothing_ratio", ratio_},
            {"spacing_m", spacing},
            {"sound_speed_m_per_s", scheme_.sound_speed},
            {"artificial_viscosity", scheme_.artificial_viscosity},
            {"artificial_viscosity_m2_per_s", artificial_viscosity(model_, scheme_)},
            {"density_diffusion", scheme_.density_diffusion},
            {"shifting", scheme_.shifts},
            {"time_step_s", first_step()}};
  }

  Device device_;
  FlowRegion region_;
  double ratio_;
  BasinSetup setup_;  ///< its basin has gone to the model
  sph::Model model_;
  Instruments instruments_;
  std::vector<std::string> fields_;
  std::optional<double> interval_, step_, average_from_;
  std::optional<int> steps_;
  double duration_ = 0;  ///< an estimate where the steps are given
  sph::Scheme scheme_;
  std::int64_t count_ = 0;
  sph::Footprint footprint_;
};

}  // namespace

Problem free_surface_problem() {
  return {"free-surface", "Liquid with a free surface: wave heights, impact pressures and forces.",
          KeyList{&precision_key, &gravity_key, &FlowRegion::domain_key, &SurfaceInput::mesh_key, &fluid_key,
                  &initial_key} +
              BasinSetup::keys() +
              KeyList{&PointSet::probe_key, &PointSet::gauge_key, &time_key, &particles_key, &output_key},
          [](const Section& root, const Device& device, Warnings& warnings) -> std::unique_ptr<Job> {
            return std::make_unique<FreeSurfaceJob>(root, device, warnings);
          }};
}

}  // namespace fieldline
