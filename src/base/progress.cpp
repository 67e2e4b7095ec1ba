#include "fieldline/base/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace fieldline {
namespace {
constexpr const char* erase_line = "\r\033[K";
}

Progress Progress::part(double from, double to, std::string_view stage) const {
  Progress step = *this;
  step.from_ = from_ + from * width_;
  step.width_ = (to - from) * width_;
  if (!stage.empty()) step.stage_ = stage;
  return step;
}

void Progress::report(double fraction) const {
  if (listener_) listener_(from_ + std::clamp(fraction, 0.0, 1.0) * width_, stage_);
}

std::string format_progress(double fraction, double elapsed_seconds, std::string_view stage) {
  constexpr int width = 20;
  const int filled = static_cast<int>(fraction * width);
  std::string left = "-:--";
  if (fraction > 1e-3) {
    const long seconds = std::lround(elapsed_seconds * (1 - fraction) / fraction);
    left = seconds < 3600 ? fmt::format("{}:{:02}", seconds / 60, seconds % 60)
                          : fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  return fmt::format("[{:-<{}}] {:3.0f}%  {} left  {}", std::string(filled, '#'), width, 100 * fraction, left,
                     stage);
}

ProgressBar::~ProgressBar() {
  if (drawn_at_ > 0) std::fputs(erase_line, stderr);
}

Progress ProgressBar::progress() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return Progress([this](double fraction, std::string_view stage) {
    const double now = watch_.seconds();
    if (now - drawn_at_ < 0.1) return;
    drawn_at_ = now;
    std::fputs((erase_line + format_progress(fraction, now, stage)).c_str(), stderr);
  });
}

}  // namespace fieldline
