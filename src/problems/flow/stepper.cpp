// A flow as the time loop sees it.

#include "problems/common/flow_probe.hpp"
#include "problems/common/lattice_sections.hpp"
#include "problems/flow/diagnostics.hpp"
#include "problems/flow/flow_fields.hpp"
#include "problems/flow/job.hpp"
#include "problems/flow/lattice_stepper.hpp"

namespace fieldline {

class FlowJob::Run final : public LatticeStepper {
 public:
  Run(FlowJob& job, lbm::FlowModel model)
      : LatticeStepper(
            job.settings_, job.plan_, job.plan_.sample_steps,
            fmt::format("At a Reynolds number of {:.3g} it may shed vortices", job.plan_.reynolds)),
        job_(job),
        is_nudged_(std::ranges::any_of(model.boundary_values, &lbm::BoundaryValue::is_nudge)),
        flow_(job.device_, std::move(model), job.plan_),
        first_energy_(flow_.kinetic_energy()) {
    if (job.start_) start_from(*job.start_);
    schedule.samples_start = false;  // no link has carried a force yet
    schedule.unplotted = {"highest_speed_m_per_s", "mean_velocity_m_per_s", "torque_n_m",
                          "force_coefficient",     "torque_coefficient",    "lift_coefficient"};
    if (job.settings_.options.is_steady()) schedule.unplotted.emplace_back("velocity_m_per_s");
  }

  void advance(Moment until, const std::function<void()>& pause) override {
    flow_.advance(static_cast<int>(until.step - flow_.steps()), pause);
  }
  void serialize(Archive& archive) override { flow_.serialize(archive); }

  void add_observers(Observers& observers) override {
    LatticeStepper::add_observers(observers);
    if (job_.finds_average_) add_averaging(observers);
    add_flow_observers(observers, flow_, job_.setup_, job_.references_, first_energy_,
                       [this](const TimeSeries& series) {
                         return is_steady() ? std::nullopt
                                            : std::optional(job_.settings_.span.average_from.value_or(
                                                  series.averaged_from().value_or(flow_.time() / 2)));
                       });
    for (const PointSet& probe : job_.probes_)
      observers.add<FlowProbe>(probe, job_.region_.dimensions, most_lattice_points_with_history,
                               job_.settings_.fields,
                               [sample = flow_.sampler(probe.points)] { return flow_arrays(sample()); });
    observers.add<FlowPortrait>(flow_, job_.setup_, job_.plan_, job_.settings_.fields, schedule,
                                job_.keeps_means_,
                                [this] { return time_caption(flow_.time(), is_steady()); });
  }

  [[nodiscard]] std::vector<NamedField> fields() override {
    if (level_count() > 1) return coarse_fields(flow_, *job_.setup_.model.domain);
    std::vector<NamedField> all = lattice_fields(lattice().domain(), flow_rows(flow_));
    all[0].set = [this](std::span<const double> values) { return set(1, job_.region_.dimensions, values); };
    all[1].set = [this](std::span<const double> values) { return set(0, 1, values); };
    return all;
  }

  void diagnose(Result& result) const override {
    diagnose_method(flow_, job_.settings_, result);
    job_.update_warnings(result.warnings);
  }

  void report(Result& result) override {
    const lbm::FlowPlan& plan = job_.plan_;
    diagnose_balance(flow_, job_.setup_.model, plan, is_steady(), result);
    if (is_nudged_) result.method["nudged"] = true;
    std::int64_t cells = 0;
    for (const lbm::Solver& level : flow_.levels()) cells += level.domain().grid().cell_count();
    if (is_steady() && job_.has_finer_level && cells <= SteadyFields::most_cells)
      job_.end_ = std::make_shared<const SteadyFields>(flow_, job_.setup_.model);
    record_halo(result, job_.device_.ranks(), flow_.halo_bytes());
    for (const lbm::Solver& level : flow_.levels())
      if (const auto y_plus = level.mean_y_plus()) result.method["wall_model"]["y_plus"] = *y_plus;
    result.method["peak_mach"] = flow_.peak_mach();
    if (!has_given_stream(job_.setup_.model) && norm(plan.stream) > 0)
      result.method["reynolds"] = plan.reynolds * norm(flow_.mean_velocity()) / norm(plan.stream);
    result.results["time_s"] = flow_.time();
    result.answers = {"drag_coefficient", "lift_coefficient",      "force_n",
                      "pressure_force_n", "friction_force_n",      "frequency_hz",
                      "strouhal",         "pressure_pa",           "flow_rate_m3_per_s",
                      "velocity_m_per_s", "highest_speed_m_per_s", "mean_velocity_m_per_s"};
  }

 private:
  /// A closed domain keeps its own mean pressure, which the interpolation would change.
  void start_from(const SteadyFields& coarser) {
    const auto set_less = [&](double pressure) {
      for (int level = 0; level < level_count(); ++level) {
        std::vector<double> rows = coarser.rows_on(flow_.levels()[level].domain().grid());
        for (std::size_t n = 0; n < rows.size(); n += 4) rows[n] -= pressure;
        flow_.set_rows(rows, level);
      }
    };
    const double own = flow_.enclosed_pressure();
    set_less(0);
    if (const double gained = flow_.enclosed_pressure() - own; gained != 0) set_less(gained);
  }

  [[nodiscard]] const lbm::Solver& lattice() const override { return flow_.solver(); }
  [[nodiscard]] lbm::Totals compare() override { return flow_.compare(); }
  [[nodiscard]] GridField snapshot(Precision precision) const override {
    return flow_field(flow_, job_.settings_.fields, precision);
  }
  [[nodiscard]] int level_count() const { return count_of(flow_.levels()); }

  void add_averaging(Observers& observers) {
    const lbm::FlowPlan& plan = job_.plan_;
    const TimeSpan& span = job_.settings_.span;
    constexpr double most_passages = 2000;
    std::vector<Judged> judged{{"mean_velocity_m_per_s", plan.speed / 100},
                               {"kinetic_energy_j", first_energy_ / 1000}};
    std::ranges::copy(job_.judged(), std::back_inserter(judged));
    const auto& added = observers.add<Averaging>(
        *this, Accuracy(job_.root_, std::nullopt),
        Averaging::Rule{
            .time_scale = plan.flow_time,
            .earliest = std::max(plan.ramp_steps, plan.nudge_steps) * plan.time_step,
            .latest = most_passages * std::max(plan.flow_time, plan.crossing_steps * plan.time_step /
                                                                   std::max(plan.mach, 0.01)),
            .end = span.end,
            .finds_start = !span.average_from,
            .is_wanted = span.is_open_ended || plan.has_eddies(),
            .is_needed = job_.is_companion,
            .judged = std::move(judged),
            .drop = [this] { flow_.clear_means(); }});
    if (span.is_open_ended) averaging = &added;
  }

  /// Some columns of the rows.
  bool set(int first, int count, std::span<const double> values) {
    const Voxels& fluid = lattice().domain().fluid;
    const VoxelGrid& grid = fluid.grid;
    std::vector<double> rows = flow_.read_rows(0, grid.row_count());
    double speed = 0;
    for (std::int64_t cell = 0; cell < grid.cell_count(); ++cell) {
      if (fluid.open[cell] == 0) continue;
      if (!is_finite(vector_at(values, cell, count)))
        throw InputError("the value at {} m is not finite", format_point(grid.center_of(grid.cell_at(cell))));
      std::copy_n(&values[cell * count], count, &rows[4 * cell + first]);
      speed = std::max(speed, norm({rows[4 * cell + 1], rows[4 * cell + 2], rows[4 * cell + 3]}));
    }
    if (flow_.steps() == 0) {
      plan_from(first, grid, std::move(rows), speed);
      return true;
    }
    const double most = lbm::impossible_mach * lbm::sound_speed * grid.spacing / time_step();
    if (speed >= most)
      throw InputError(
          "{:.3g} m/s is too fast for steps of {:.3g} s; give the case a time.step of at most {:.3g} s",
          speed, time_step(), time_step() * most / speed * 0.1 / lbm::impossible_mach);
    flow_.set_rows(rows);
    return false;
  }

  /// As if the case had these initial values, so that the time step suits them.
  void plan_from(int first, const VoxelGrid& grid, std::vector<double> rows, double speed) {
    const auto column = [grid, held = std::make_shared<std::vector<double>>(std::move(rows))](int index) {
      return lbm::Quantity([=](Vec3 place, double) { return (*held)[4 * grid.index_nearest(place) + index]; },
                           true, false);
    };
    lbm::FlowModel model = job_.setup_.model;
    FlowSettings settings = job_.settings_;
    if (first == 0) {
      model.initial_pressure = column(0);
    } else {
      lbm::VectorQuantity& velocity = model.initial_velocity.emplace();
      for (int axis = 0; axis < 3; ++axis) velocity.parts[axis] = column(1 + axis);
    }
    settings.options.least_speed = speed;
    job_.make_plan(std::move(model), settings);
  }

  FlowJob& job_;
  bool is_nudged_;
  lbm::Flow flow_;
  double first_energy_;  ///< of the case's own start, and not of a coarser level's end
};

/// A wake that is symmetric to the last bit would take very long to begin shedding. So at the start, the
/// surface of each body that can shed turns a little about an axis across the stream.
lbm::FlowModel FlowJob::nudged_model() const {
  lbm::FlowModel model = setup_.model;
  if (plan_.nudge_steps == 0) return model;
  for (std::size_t n = 0; n < references_.size(); ++n) {
    const FlowObstacle& obstacle = setup_.obstacles[n];
    const double speed = norm(plan_.stream);
    if (!obstacle.is_at_rest || speed * references_[n].length < 45 * model.viscosity) continue;
    const Vec3 across = perpendicular(plan_.stream);
    const Vec3 axis =
        region_.dimensions == 2 ? Vec3{0, 0, 1} : 0.6 * across + 0.8 * cross(plan_.stream / speed, across);
    lbm::BoundaryValue& value = model.boundary_values[obstacle.patch];
    value.is_nudge = true;
    for (int k = 0; k < 3; ++k)
      value.velocity.parts[k] = {
          [k, center = obstacle.bounds.center(), spin = 0.2 * speed / obstacle.bounds.diagonal() * axis](
              Vec3 place, double) { return cross(spin, place - center)[k]; },
          true, false};
  }
  return model;
}

std::unique_ptr<Stepper> FlowJob::start() {
  if (root_.is_stepped()) plan_.may_restart = false;
  if (start_) plan_.ramp_steps = 0;
  keeps_means_ = std::ranges::min(device_.ranks().gather_all(std::vector{keeps_means_ ? 1 : 0})) == 1;
  return std::make_unique<Run>(*this, nudged_model());
}

}  // namespace fieldline
