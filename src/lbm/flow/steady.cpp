#include "lbm/flow/steady.hpp"

#include "ranks/archive.hpp"

namespace fieldline::lbm {

/// Changes below some tens to hundreds of the last digit of each storage may be rounding.
SteadyStateMonitor::SteadyStateMonitor(double tolerance, Storage storage)
    : tolerance_(tolerance), rounding_(std::array{2e-2, 2e-5, 1e-13}[static_cast<int>(storage)]) {}

void SteadyStateMonitor::add(const Totals& totals) {
  scale_ = std::max(scale_, totals.square_speed);
  changes_.push_back(scale_ > 0 ? std::sqrt(totals.square_change / scale_) : 0);
  const int count = count_of(changes_);
  // Sound makes single changes rise and fall, so the highest of a stretch stands for it.
  const int stretch = std::max(3, count / 8);
  const auto highest = [&](int end) {
    return *std::max_element(&changes_[end - stretch], changes_.data() + end);
  };
  if (count <= 2 * stretch) return;
  const double last = highest(count), before = highest(count - stretch);
  const double ratio = last == 0 ? 0 : std::pow(last / before, 1.0 / stretch);
  error_ = ratio < 1 ? std::min(1.0, last / (1 - ratio)) : 1;
  least_error_ = std::min(least_error_, error_);
  if (halved_at_ == 0 || last < halved_to_ / 2) {
    halved_to_ = last;
    halved_at_ = count;
  }
}

bool SteadyStateMonitor::is_at_rounding() const {
  return halved_at_ > 0 && change() < rounding_ && count_of(changes_) > 2 * halved_at_ + 20;
}

bool SteadyStateMonitor::is_restless() const { return count_of(changes_) > 4 * halved_at_ + 300; }

void SteadyStateMonitor::serialize(Archive& archive) {
  archive.members("steady")("scale", scale_)("error", error_)("least_error", least_error_)(
      "changes", changes_)("halved_to", halved_to_)("halved_at", halved_at_);
}

double SteadyStateMonitor::progress() const {
  return std::clamp(std::log(error_) / std::log(tolerance_), 0.0, 1.0);
}

}  // namespace fieldline::lbm
