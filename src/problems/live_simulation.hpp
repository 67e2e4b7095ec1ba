#pragma once

// A `flow`, `maxwell` or `free-surface` case that its caller steps, and whose fields it may change on the
// way.

#include <set>

#include "fieldline/problems/simulation.hpp"

namespace fieldline {

/// In SI units, with the last index running fastest.
struct StateArray {
  std::vector<std::size_t> shape;
  std::vector<double> values = {};
};

/// What a problem provides for that. It must not outlive its job.
class LiveRun {
 public:
  struct Entry {
    std::string name;  ///< ends in its unit
    std::vector<std::size_t> shape;
    bool is_settable = true;
  };

  virtual ~LiveRun() = default;

  [[nodiscard]] virtual double time() const = 0;
  [[nodiscard]] virtual std::int64_t steps() const = 0;
  [[nodiscard]] virtual double time_step() const = 0;
  /// Takes at most so many steps towards a time, and no more than last a moment. Returns false, without a
  /// step, where none leads nearer.
  virtual bool advance(std::int64_t most_steps, double goal) = 0;

  [[nodiscard]] virtual std::vector<Entry> arrays() const = 0;
  /// By index in `arrays`. `set` gets the right number of values, and changes nothing where it throws
  /// InputError.
  [[nodiscard]] virtual std::vector<double> get(int array) const = 0;
  virtual void set(int array, std::span<const double> values) = 0;

  /// Adds the warnings that cost nothing to find.
  virtual void review(Result& result) const = 0;
  /// Adds what a run that ended now would have.
  virtual void report(Result& result) = 0;
};

class LiveSimulation {
 public:
  /// Throws InputError as a Simulation does, and for a problem that does not step.
  LiveSimulation(const Case& input, const Device& device);

  [[nodiscard]] double time() const { return run_->time(); }
  [[nodiscard]] std::int64_t steps() const { return run_->steps(); }
  /// Of a free surface, the next.
  [[nodiscard]] double time_step() const { return run_->time_step(); }

  // `between` is called between steps, and may throw to stop there. After a RunError, all further steps fail.

  void step(std::int64_t count, const std::function<void()>& between = {});
  /// Where the step is fixed, to the one that is nearest to the time.
  void advance_to(double time, const std::function<void()>& between = {});

  [[nodiscard]] std::vector<LiveRun::Entry> arrays() const { return run_->arrays(); }
  [[nodiscard]] StateArray get(std::string_view name) const;
  void set(std::string_view name, std::span<const double> values);

  /// Of each kind of warning, the first; none is returned twice.
  [[nodiscard]] Warnings take_warnings();
  /// With the history so far and the present fields.
  [[nodiscard]] Result result();

 private:
  [[nodiscard]] int index_of(std::string_view name) const;
  void advance(std::int64_t last_step, double goal, const std::function<void()>& between);
  void require_intact() const;

  Simulation simulation_;
  std::unique_ptr<LiveRun> run_;
  std::set<std::string> told_;  ///< warnings without their numbers
  std::optional<std::string> failure_;
};

}  // namespace fieldline
