// A flow that its caller steps.

#include "problems/flow/diagnostics.hpp"
#include "problems/flow/job.hpp"
#include "problems/live_steps.hpp"

namespace fieldline {

class FlowJob::Live final : public LiveRun {
 public:
  explicit Live(FlowJob& job)
      : job_(job),
        fluid_(job.setup_.model.domain->fluid),
        grid_(fluid_.grid),
        dimensions_(job.region_.dimensions) {
    begin();
  }

  [[nodiscard]] double time() const override { return flow_->time(); }
  [[nodiscard]] std::int64_t steps() const override { return flow_->steps(); }
  [[nodiscard]] double time_step() const override { return job_.plan_.time_step; }

  bool advance(std::int64_t most_steps, double goal) override {
    const int stride = job_.plan_.sample_steps;
    if (steps() < first_averaged()) most_steps = std::min(most_steps, first_averaged() - steps());
    const int count = steps_to_take(*this, most_steps, goal, stride,
                                    static_cast<double>(job_.cells_ * job_.settings_.velocities.count()),
                                    job_.device_.info());
    flow_->advance(count);
    if (count > 0 && (steps() % stride == 0 || steps() == first_averaged())) sample(false);
    return count > 0;
  }

  [[nodiscard]] std::vector<Entry> arrays() const override {
    const std::vector<std::size_t> cells(grid_.size.rend() - dimensions_, grid_.size.rend());
    std::vector<std::size_t> vectors = cells;
    vectors.push_back(dimensions_);
    return {{"velocity_m_per_s", vectors},
            {"pressure_pa", cells},
            {"position_m", vectors, false},
            {"fluid", cells, false}};
  }

  [[nodiscard]] std::vector<double> get(int array) const override {
    if (array == is_fluid) return {fluid_.open.begin(), fluid_.open.end()};
    const std::vector<double> rows = array == position ? std::vector<double>() : read();
    std::vector<double> values;
    for (std::int64_t cell = 0; cell < grid_.cell_count(); ++cell)
      if (array == pressure)
        values.push_back(rows[4 * cell]);
      else
        append_vector(values,
                      array == position ? grid_.center_of(grid_.cell_at(cell)) : velocity_in(rows, cell),
                      dimensions_);
    return values;
  }

  void set(int array, std::span<const double> values) override {
    std::vector<double> rows = read();
    const int first = array == pressure ? 0 : 1, count = array == pressure ? 1 : dimensions_;
    double speed = 0;
    for (std::int64_t cell = 0; cell < grid_.cell_count(); ++cell) {
      if (fluid_.open[cell] == 0) continue;
      if (!is_finite(vector_at(values, cell, count)))
        throw InputError("the value at {} m is not finite",
                         format_point(grid_.center_of(grid_.cell_at(cell))));
      std::copy_n(&values[cell * count], count, &rows[4 * cell + first]);
      speed = std::max(speed, norm(velocity_in(rows, cell)));
    }
    if (steps() == 0) return begin_from(array, std::move(rows), speed);
    const double most = lbm::impossible_mach * lbm::sound_speed * grid_.spacing / time_step();
    if (speed >= most)
      throw InputError(
          "{:.3g} m/s is too fast for steps of {:.3g} s; give the case a time.step of at most {:.3g} s",
          speed, time_step(), time_step() * most / speed * 0.1 / lbm::impossible_mach);
    flow_->set_rows(rows);
  }

  void review(Result& result) const override {
    review_method(*flow_, job_.settings_, result), job_.update_review(result.warnings);
  }

  void report(Result& result) override {
    sample(true);
    job_.describe(result);
    lbm::FlowPlan so_far = job_.plan_;  // without steps, it would be held to a steady state
    so_far.steps = std::max(1, flow_->steps());
    review_flow(*flow_, job_.setup_.model, so_far, job_.settings_, result);
    job_.report(*flow_, *recorder_, false, result);
  }

 private:
  enum { velocity, pressure, position, is_fluid };

  static Vec3 velocity_in(const std::vector<double>& rows, std::int64_t cell) {
    return {rows[4 * cell + 1], rows[4 * cell + 2], rows[4 * cell + 3]};
  }
  [[nodiscard]] std::vector<double> read() const { return flow_->read_rows(0, grid_.row_count()); }

  [[nodiscard]] std::int64_t first_averaged() const { return job_.settings_.first_averaged_step(job_.plan_); }
  void sample(bool is_last) { recorder_->sample(steps() >= first_averaged(), is_last); }

  void begin() {
    job_.plan_.may_restart = false;
    recorder_.reset();
    flow_.reset();
    Result unused;
    flow_ = std::make_unique<lbm::Flow>(job_.device_, job_.nudged_model(unused), job_.plan_);
    recorder_ = std::make_unique<FlowRecorder>(*flow_, job_.setup_, job_.references_, job_.probes_);
  }

  /// As if the case had these initial values, so that the time step suits them.
  void begin_from(int array, std::vector<double> rows, double speed) {
    const auto column = [grid = grid_,
                         held = std::make_shared<std::vector<double>>(std::move(rows))](int index) {
      return lbm::Quantity(
          [=](Vec3 place, double) {
            Index3 cell{};
            for (int axis = 0; axis < 3; ++axis)
              cell[axis] = std::clamp(static_cast<int>(std::lround(grid.coordinates_of(place)[axis])), 0,
                                      grid.size[axis] - 1);
            return (*held)[4 * grid.index_of(cell) + index];
          },
          true, false);
    };
    lbm::FlowModel model = job_.setup_.model;
    FlowSettings settings = job_.settings_;
    if (array == pressure)
      model.initial_pressure = column(0);
    else
      model.initial_velocity = {{column(1), column(2), column(3)}};
    settings.options.least_speed = speed;
    job_.make_plan(std::move(model), settings);
    begin();
  }

  FlowJob& job_;
  const Voxels& fluid_;
  const VoxelGrid& grid_;
  int dimensions_;
  std::unique_ptr<lbm::Flow> flow_;
  std::unique_ptr<FlowRecorder> recorder_;
};

std::unique_ptr<LiveRun> FlowJob::start() { return std::make_unique<Live>(*this); }

}  // namespace fieldline
