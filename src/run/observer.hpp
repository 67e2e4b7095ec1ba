#pragma once

#include <memory>

#include "ranks/archive.hpp"
#include "run/moment.hpp"
#include "run/time_series.hpp"

namespace fieldline {

/// Watches a run. What it reads is in the summary, the history and the checkpoints with no further code. All
/// ranks make the same calls.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The present values, always under the same names. It may be called at any step, and more than once.
  [[nodiscard]] virtual Readings read() { return {}; }
  /// For sums over time: called once at each multiple of the stride, before `read`.
  virtual void sample() {}
  /// After each such sample has been recorded. It may restart the average.
  virtual void review(TimeSeries& /*series*/) {}
  /// A moment of its own. The run stops there, and calls `on_event` before it goes on.
  [[nodiscard]] virtual Moment next_event() const { return {}; }
  virtual void on_event(Result& /*result*/) {}
  /// What it holds beside its readings.
  virtual void serialize(Archive& /*archive*/) {}
  /// Adds to a result that has the readings already.
  virtual void report(Result& /*result*/, const TimeSeries& /*series*/) {}

  /// Without one, it is read only where it is averaged, and at the end.
  bool has_history = true;
};

struct Observers : std::vector<std::unique_ptr<Observer>> {
  template <class Kind, class... Args>
  Kind& add(Args&&... args) {
    return static_cast<Kind&>(*emplace_back(std::make_unique<Kind>(std::forward<Args>(args)...)));
  }
};

/// An observer that only reads.
class Meter final : public Observer {
 public:
  explicit Meter(std::function<Readings()> read) : read_(std::move(read)) {}
  [[nodiscard]] Readings read() override { return read_(); }

 private:
  std::function<Readings()> read_;
};

}  // namespace fieldline
