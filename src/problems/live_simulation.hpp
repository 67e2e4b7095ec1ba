#pragma once

// A case that its caller steps, and whose fields it may change on the way.

#include <set>

#include "fieldline/problems/simulation.hpp"
#include "run/time_loop.hpp"

namespace fieldline {

/// In SI units, with the last index running fastest.
struct StateArray {
  std::vector<std::size_t> shape;
  std::vector<double> values = {};
};

class LiveSimulation {
 public:
  /// Throws InputError as a Simulation does, and for a problem that does not step. With a folder, it carries
  /// on from the checkpoint there.
  LiveSimulation(const Case& input, const Device& device,
                 const std::optional<std::filesystem::path>& resumed = {});

  [[nodiscard]] double time() const { return stepper().now().time; }
  [[nodiscard]] std::int64_t steps() const { return stepper().now().step; }
  /// Of a free surface, the next.
  [[nodiscard]] double time_step() const { return stepper().time_step(); }

  // `between` is called between steps, and may throw to stop there. After a RunError, all further steps fail.

  void step(std::int64_t count, const std::function<void()>& between = {});
  /// Where the step is fixed, to the one that is nearest to the time.
  void advance_to(double time, const std::function<void()>& between = {});
  /// To where a whole run would end.
  void advance_to_end(const std::function<void()>& between = {});
  /// Replaces the checkpoint in the folder, which must exist. Throws RunError.
  void save_checkpoint(const std::filesystem::path& folder);

  [[nodiscard]] std::vector<NamedField> fields() const { return stepper().fields(); }
  [[nodiscard]] StateArray get(std::string_view name) const;
  void set(std::string_view name, std::span<const double> values);

  /// Of each kind of warning, the first; none is returned twice.
  [[nodiscard]] Warnings take_warnings();
  /// With the history so far and the present fields.
  [[nodiscard]] Result result();

 private:
  [[nodiscard]] Stepper& stepper() const;
  [[nodiscard]] NamedField field(std::string_view name) const;
  void start();
  void advance(const std::function<Moment()>& goal, const std::function<void()>& between);
  void require_intact() const;
  /// Notes a RunError, after which it is no longer intact.
  void noting_failure(const std::function<void()>& work);

  Simulation simulation_;
  SteppedJob* job_;
  Checkpoints checkpoints_;
  std::optional<TimeLoop> loop_;
  std::set<std::string> told_;  ///< warnings without their numbers
  std::optional<std::string> failure_;
};

}  // namespace fieldline
