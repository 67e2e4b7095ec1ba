#pragma once

#include "fieldline/base/progress.hpp"
#include "run/observer.hpp"

namespace fieldline {

/// A field that a caller reads or sets between steps: in SI units, with the last index running fastest.
struct NamedField {
  std::string name;  ///< ends in its unit
  std::vector<std::size_t> shape;
  std::function<std::vector<double>()> get;
  /// Gets the right number of values, and changes nothing where it throws InputError. Returns whether it has
  /// changed the job instead, so that the run must begin anew.
  std::function<bool(std::span<const double>)> set = {};
};

/// When a run is sampled.
struct Schedule {
  int stride = 1;  ///< steps between samples
  Moment average_from = {};
  bool samples_start = true;
  bool has_fixed_step = true;
  bool may_be_chaotic = false;      ///< so that a value which swings has no phase that refining would settle
  std::string history = "history";  ///< the name of the table of the samples
  std::string subject = {};         ///< of their plots, where a case has several runs
  std::vector<std::string> unplotted = {};  ///< quantities
};

/// A solver at some step, as the time loop sees it.
class Stepper {
 public:
  virtual ~Stepper() = default;

  [[nodiscard]] virtual Moment now() const = 0;
  /// Where it varies, the next.
  [[nodiscard]] virtual double time_step() const = 0;
  /// Steps to a moment of `moment_at`, or to a step. `pause` is called before every few steps, where the
  /// state is whole.
  virtual void advance(Moment until, const std::function<void()>& pause) = 0;
  /// Asked again after every sample, so that a run can go on until it is steady or has died away.
  [[nodiscard]] virtual Moment end() = 0;
  virtual void show_progress(const Progress& progress, Moment end) const {
    progress.part(0, 1, "stepping")
        .report(
            std::max(static_cast<double>(now().step) / static_cast<double>(end.step), now().time / end.time));
  }

  /// Called once. They die before the stepper does.
  virtual void add_observers(Observers& /*observers*/) {}
  virtual void serialize(Archive& archive) = 0;
  [[nodiscard]] virtual std::vector<NamedField> fields() { return {}; }

  /// Adds the warnings that cost nothing to find.
  virtual void diagnose(Result& /*result*/) const {}
  /// Adds what a run that ended now would have, before its observers do.
  virtual void report(Result& /*result*/) {}

  [[nodiscard]] Moment moment_at(double time) const {
    return schedule.has_fixed_step ? Moment::nearest(time, time_step()) : Moment{.time = time};
  }

  Schedule schedule;
};

[[nodiscard]] inline std::vector<double> components_of(std::span<const Vec3> vectors, int dimensions) {
  std::vector<double> numbers;
  numbers.reserve(vectors.size() * dimensions);
  for (const Vec3& vector : vectors)
    for (int axis = 0; axis < dimensions; ++axis) numbers.push_back(vector[axis]);
  return numbers;
}

/// Of such components.
[[nodiscard]] inline Vec3 vector_at(std::span<const double> numbers, std::size_t index, int dimensions) {
  Vec3 vector;
  for (int axis = 0; axis < dimensions; ++axis) vector[axis] = numbers[index * dimensions + axis];
  return vector;
}

}  // namespace fieldline
