#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "fieldline/base/host.hpp"

namespace fieldline {

/// Where long work reports how far it is. The default one reports to nobody. A listener may throw to stop
/// the work.
class Progress {
 public:
  using Listener = std::function<void(double fraction, std::string_view stage)>;

  Progress() = default;
  explicit Progress(Listener listener) : listener_(std::move(listener)) {}

  /// The progress of a step that takes the fraction `from` to `to` of this work. An empty `stage` keeps the
  /// name.
  [[nodiscard]] Progress part(double from, double to, std::string_view stage = {}) const;
  void report(double fraction) const;
  [[nodiscard]] bool is_watched() const { return static_cast<bool>(listener_); }

 private:
  Listener listener_;
  double from_ = 0, width_ = 1;
  std::string stage_;
};

/// "[#####---------------]  25%  0:45 left  assembling"
[[nodiscard]] std::string format_progress(double fraction, double elapsed_seconds, std::string_view stage);

/// Draws a bar on standard error where that is a terminal, and erases it when destroyed.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  [[nodiscard]] Progress progress();

 private:
  Stopwatch watch_;
  double drawn_at_ = 0;
};

}  // namespace fieldline
