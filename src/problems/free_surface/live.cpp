// A free-surface flow that its caller steps.

#include "problems/free_surface/job.hpp"
#include "problems/live_steps.hpp"

namespace fieldline {

class FreeSurfaceJob::Live final : public LiveRun {
 public:
  explicit Live(const FreeSurfaceJob& job)
      : job_(job),
        dimensions_(job.region_.dimensions),
        solver_(job.device_, job.model_, job.choices_.scheme),
        recorder_(solver_, job.model_, job.instruments_, job.setup_.loaded, job.region_.depth) {
    sample(false);
  }

  [[nodiscard]] double time() const override { return solver_.time(); }
  [[nodiscard]] std::int64_t steps() const override { return solver_.steps(); }
  [[nodiscard]] double time_step() const override { return job_.choices_.next_step(solver_); }

  bool advance(std::int64_t /*most_steps*/, double goal) override {
    if (goal - time() <= 1e-6 * time_step()) return false;
    const double end = job_.is_driven_in_time_ ? job_.model_.horizon : Bounds::infinity;
    if (time() >= end)
      throw InputError(
          "gravity and the motions are known only up to the end of the case at {:g} s; raise time.end", end);
    job_.choices_.advance(solver_, std::min({goal, end, time() < averaged() ? averaged() : end}));
    if (steps() % steps_per_sample == 0 || time() == averaged()) sample(false);
    return true;
  }

  [[nodiscard]] std::vector<Entry> arrays() const override {
    const std::size_t count = solver_.count(), axes = dimensions_;
    return {{"position_m", {count, axes}},
            {"velocity_m_per_s", {count, axes}},
            {"pressure_pa", {count}},
            {"id", {count}, false}};
  }

  [[nodiscard]] std::vector<double> get(int array) const override {
    const sph::Particles particles = sorted_by_id(solver_.particles());
    std::vector<double> values;
    for (std::size_t n = 0; n < particles.ids.size(); ++n)
      if (array == position || array == velocity)
        append_vector(values, (array == position ? particles.positions : particles.velocities)[n],
                      dimensions_);
      else
        values.push_back(array == pressure ? particles.pressures[n] : particles.ids[n]);
    return values;
  }

  void set(int array, std::span<const double> values) override {
    sph::Particles particles = sorted_by_id(solver_.particles());
    for (std::size_t n = 0; n < particles.ids.size(); ++n)
      if (array == pressure)
        particles.pressures[n] = values[n];
      else
        (array == position ? particles.positions : particles.velocities)[n] =
            vector_at(values, n, dimensions_);
    solver_.set_particles(particles);
    if (steps() % steps_per_sample == 0) sample(false);
  }

  void review(Result& result) const override { recorder_.review(result); }

  void report(Result& result) override {
    sample(true);
    recorder_.write_fields(result, job_.fields_, false);
    job_.report(solver_, recorder_, result);
  }

 private:
  enum { position, velocity, pressure, id };

  [[nodiscard]] double averaged() const { return job_.choices_.average_from.value_or(Bounds::infinity); }
  void sample(bool is_last) { recorder_.sample(time() >= averaged(), is_last); }

  const FreeSurfaceJob& job_;
  int dimensions_;
  sph::Solver solver_;
  SurfaceRecorder recorder_;
};

std::unique_ptr<LiveRun> FreeSurfaceJob::start() { return std::make_unique<Live>(*this); }

}  // namespace fieldline
