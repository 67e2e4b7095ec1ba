// A free-surface flow as the time loop sees it.

#include "fieldline/base/lists.hpp"
#include "problems/common/free_body.hpp"
#include "problems/free_surface/diagnostics.hpp"
#include "problems/free_surface/job.hpp"
#include "problems/free_surface/side_view.hpp"
#include "run/snapshots.hpp"

namespace fieldline {
namespace {

/// Of all the fluid. `depth` is that of a planar case, or 1.
class FluidSurvey final : public Observer {
 public:
  FluidSurvey(const sph::Solver& solver, double depth) : solver_(solver), depth_(depth) {}

  [[nodiscard]] Readings read() override {
    const sph::Basin& basin = *solver_.model().basin;
    const sph::Survey all = solver_.survey();
    peak_mach_ = std::max(peak_mach_, all.mach);
    peak_compression_ = std::max(peak_compression_, all.compression);
    if (solver_.lost() > 0 && !first_loss_) first_loss_ = solver_.time();
    return Readings{{"fluid"}}
        .add("min_m", all.extent.lower, basin.dimensions)
        .add("max_m", all.extent.upper, basin.dimensions)
        .add("center_m", all.center, basin.dimensions)
        .add("mean_velocity_m_per_s", all.mean_velocity, basin.dimensions)
        .add("highest_speed_m_per_s", all.highest_speed)
        .add("kinetic_energy_j", depth_ * all.kinetic_energy)
        .add("volume_m3", depth_ * all.volume);
  }

  void serialize(Archive& archive) override {
    Members members = archive.members("fluid");
    members("peak_mach", peak_mach_)("peak_compression", peak_compression_)("first_loss", first_loss_);
  }

  void diagnose(Result& result) const {
    result.method["peak_mach"] = peak_mach_;
    result.method["peak_compression"] = peak_compression_;
    if (peak_compression_ > 0.02 || peak_mach_ > 0.2)
      result.warn(
          "The fluid was too soft: its mean density changed by up to {:.2g} %, and its mean speed reached "
          "{:.2g} of the speed of sound. Raise particles.sound_speed, and see that no moving wall traps it.",
          100 * peak_compression_, peak_mach_);
    if (first_loss_)
      result.warn(
          "{}, {:.3g} % of the fluid, left the domain or got caught in a wall, from {:.3g} s on. "
          "What is lost does not fall back.",
          counted(solver_.lost(), "particle"), 100.0 * solver_.lost() / (solver_.lost() + solver_.count()),
          *first_loss_);
  }

 private:
  const sph::Solver& solver_;
  double depth_;
  double peak_mach_ = 0, peak_compression_ = 0;
  std::optional<double> first_loss_;
};

/// The loads take the stresses of the last step, which no checkpoint can restore. So it holds the loads
/// themselves, for a run that has no step left.
class WallLoads final : public Observer {
 public:
  WallLoads(const sph::Solver& solver, std::function<Readings(const std::vector<sph::Load>&)> name)
      : solver_(solver), meter_(solver.load_meter()), name_(std::move(name)) {}

  [[nodiscard]] Readings read() override { return name_(loads()); }

  void serialize(Archive& archive) override {
    std::vector<std::array<Vec3, 2>> saved;
    if (!archive.is_reading)
      for (const auto& [force, torque] : loads()) saved.push_back({force, torque});
    archive.members("fluid")("loads", saved);
    if (!archive.is_reading) return;
    for (const auto& [force, torque] : saved) restored_.push_back({force, torque});
    restored_step_ = solver_.steps();
  }

  void accept_change() { restored_.clear(); }

 private:
  [[nodiscard]] std::vector<sph::Load> loads() const {
    return !restored_.empty() && solver_.steps() == restored_step_ ? restored_ : meter_();
  }

  const sph::Solver& solver_;
  std::function<std::vector<sph::Load>()> meter_;
  std::function<Readings(const std::vector<sph::Load>&)> name_;
  std::vector<sph::Load> restored_;
  std::int64_t restored_step_ = 0;
};

}  // namespace

class FreeSurfaceJob::Run final : public Stepper {
 public:
  explicit Run(const FreeSurfaceJob& job)
      : job_(job), span_(job.choices_.span), solver_(job.device_, job.model_, job.choices_.scheme) {
    schedule = {.stride = 4,  // sound crosses the support of the kernel in about three steps
                .average_from = {.time = span_.average_from.value_or(Bounds::infinity)},
                .has_fixed_step = false,
                .may_be_chaotic = true,
                .unplotted = {"min_m", "max_m", "center_m", "mean_velocity_m_per_s", "highest_speed_m_per_s",
                              "volume_m3", "torque_n_m", "velocity_m_per_s", "depth_m"}};
    if (has_free_bodies()) std::erase(schedule.unplotted, "center_m");
    schedule.unplotted.emplace_back("angular_velocity_rad_per_s");
  }

  [[nodiscard]] Moment now() const override { return {solver_.steps(), solver_.time()}; }
  [[nodiscard]] double time_step() const override { return span_.step.value_or(solver_.stable_step()); }
  [[nodiscard]] Moment end() override {
    return span_.steps ? Moment{*span_.steps} : Moment{.time = job_.model_.horizon};
  }
  void serialize(Archive& archive) override { solver_.serialize(archive); }

  void advance(Moment until, const std::function<void()>& pause) override {
    const double horizon = job_.is_driven_in_time_ ? job_.model_.horizon : Bounds::infinity;
    while (!now().has_reached(until)) {
      if (solver_.time() >= horizon)
        throw InputError(
            "gravity and the motions are known only up to the end of the case at {:g} s; raise time.end",
            horizon);
      pause();
      const double goal = std::min(until.time, horizon), time = solver_.time();
      if (span_.step)
        solver_.step_to(goal - time < *span_.step * (1 + 1e-6) ? goal : time + *span_.step);
      else
        solver_.step_towards(goal);
    }
  }

  void add_observers(Observers& observers) override {
    survey_ = &observers.add<FluidSurvey>(solver_, job_.region_.depth);
    // A wave tank's report leads with its gauges.
    const bool has_waves = !job_.model_.wave_faces.empty();
    if (has_waves) job_.instruments_.add_observers(observers, solver_, job_.fields_);
    if (!job_.setup_.loaded.empty())
      loads_ = &observers.add<WallLoads>(solver_, std::bind_front(&Run::readings_of, this));
    if (!has_waves) job_.instruments_.add_observers(observers, solver_, job_.fields_);
    observers.add<TankDiagnostics>(solver_, job_.setup_.loaded, job_.choices_.scheme.sound_speed);
    if (const auto up = find_upward(*job_.model_.basin, job_.mean_gravity_); up && !job_.is_companion)
      observers.add<SideView>(solver_, *up, job_.choices_.duration);
    if (job_.fields_.empty()) return;
    observers.add<Snapshots>(*this, span_.interval,
                             [this](Result& result, std::optional<double> time, bool is_first) {
                               job_.write_particles(result, solver_, time, is_first);
                             });
  }

  [[nodiscard]] std::vector<NamedField> fields() override {
    const std::size_t count = solver_.count();
    return {vector_field("position_m", &sph::Particles::positions),
            vector_field("velocity_m_per_s", &sph::Particles::velocities),
            {"pressure_pa",
             {count},
             [this] { return particles().pressures; },
             [this](std::span<const double> values) {
               sph::Particles all = particles();
               all.pressures.assign(values.begin(), values.end());
               set_particles(all);
               return false;
             }},
            {"volume_m3",
             {count},
             [this] {
               return transformed(particles().volumes,
                                  [&](double volume) { return job_.region_.depth * volume; });
             }},
            {"id", {count}, [this] {
               const std::vector<int> ids = particles().ids;
               return std::vector<double>(ids.begin(), ids.end());
             }}};
  }

  void diagnose(Result& result) const override { survey_->diagnose(result); }

  void report(Result& result) override {
    if (solver_.steps() > 0)
      result.method["time_step_s"] = solver_.time() / static_cast<double>(solver_.steps());
    if (!solver_.ranks().is_alone())
      result.method.update(
          {{"largest_share", solver_.largest_share()}, {"rebalancings", solver_.rebalancings()}});
    record_halo(result, solver_.ranks(), solver_.halo_bytes());
    result.results = {
        {"time_s", solver_.time()},
        {"particles",
         {{"fluid", solver_.count()}, {"wall", job_.model_.walls->size()}, {"lost", solver_.lost()}}}};
    result.answers = {"height_m", "force_n", "pressure_pa", "highest_speed_m_per_s"};
    if (has_free_bodies())
      result.answers.insert(result.answers.begin(), {"center_m", "rotation_deg", "tension_n"});
    job_.show_particles(result, solver_);
    if (span_.average_from && now().has_reached(end()) && !now().has_reached(schedule.average_from))
      result.warn("The steps ended at {:.4g} s, before time.average_from, so there is no mean.",
                  solver_.time());
  }

 private:
  [[nodiscard]] bool has_free_bodies() const { return !solver_.dynamics().bodies().empty(); }
  [[nodiscard]] sph::Particles particles() const { return sorted_by_id(solver_.particles()); }

  void set_particles(const sph::Particles& all) {
    solver_.set_particles(all);
    if (loads_ != nullptr) loads_->accept_change();
  }

  [[nodiscard]] Readings readings_of(const std::vector<sph::Load>& loads) const {
    const FlowRegion& region = job_.region_;
    Readings readings;
    int free = 0;
    for (const LoadedBody& body : job_.setup_.loaded) {
      readings.owner = {body.kind, body.name};
      readings.add("force_n", region.depth * loads[body.body].force, region.dimensions)
          .add_axial("torque_n_m", region.depth * loads[body.body].torque, region.dimensions);
      if (job_.model_.basin->bodies[body.body].free)
        add_motion(readings, solver_.dynamics(), free++, region.dimensions, region.depth);
    }
    return readings;
  }

  [[nodiscard]] NamedField vector_field(std::string name, std::vector<Vec3> sph::Particles::*member) {
    const int dimensions = job_.region_.dimensions;
    return {std::move(name),
            {static_cast<std::size_t>(solver_.count()), static_cast<std::size_t>(dimensions)},
            [=, this] { return components_of(particles().*member, dimensions); },
            [=, this](std::span<const double> values) {
              sph::Particles all = particles();
              for (std::size_t n = 0; n < all.ids.size(); ++n)
                (all.*member)[n] = vector_at(values, n, dimensions);
              set_particles(all);
              return false;
            }};
  }

  const FreeSurfaceJob& job_;
  const TimeSpan& span_;
  sph::Solver solver_;
  const FluidSurvey* survey_ = nullptr;
  WallLoads* loads_ = nullptr;
};

std::unique_ptr<Stepper> FreeSurfaceJob::start() { return std::make_unique<Run>(*this); }

}  // namespace fieldline
