#include "problems/live_simulation.hpp"

#include <numeric>

#include "ranks/communicator.hpp"

namespace fieldline {
namespace {

constexpr std::int64_t most_steps = 2000000000;

const Case& as_stepped(const Case& input, const Device& device) {
  if (!device.ranks().is_alone())
    throw InputError("a case that its caller steps needs a device with one rank");
  input.root().make_stepped();
  return input;
}

}  // namespace

std::unique_ptr<LiveRun> Job::start() {
  throw InputError("only flow, maxwell and free-surface can be stepped; run this case as a whole");
}

LiveSimulation::LiveSimulation(const Case& input, const Device& device)
    : simulation_(as_stepped(input, device), device), run_(simulation_.job_->start()) {}

void LiveSimulation::require_intact() const {
  if (failure_) throw RunError("the simulation has failed, and must be started anew: {}", *failure_);
}

void LiveSimulation::advance(std::int64_t last_step, double goal, const std::function<void()>& between) {
  require_intact();
  while (steps() < last_step) {
    try {
      if (!run_->advance(last_step - steps(), goal)) return;
    } catch (const RunError& error) {
      failure_ = error.what();
      throw;
    }
    if (between) between();
  }
}

void LiveSimulation::step(std::int64_t count, const std::function<void()>& between) {
  if (count < 0 || count > most_steps - steps())
    throw InputError("the number of steps must be from 0 to {}, not {}", most_steps - steps(), count);
  advance(steps() + count, Bounds::infinity, between);
}

void LiveSimulation::advance_to(double time, const std::function<void()>& between) {
  const double count = (time - run_->time()) / time_step();
  if (!(count > -0.500001 && count <= static_cast<double>(most_steps - steps())))
    throw InputError("the time must lie from the present {:g} s to {:g} steps later, not at {:g} s",
                     run_->time(), static_cast<double>(most_steps - steps()), time);
  advance(most_steps, time, between);
}

int LiveSimulation::index_of(std::string_view name) const {
  std::vector<std::string> names;
  for (const LiveRun::Entry& entry : arrays()) {
    if (entry.name == name) return count_of(names);
    names.push_back(entry.name);
  }
  throw InputError("there is no field '{}'; there are {}", name, join(names));
}

StateArray LiveSimulation::get(std::string_view name) const {
  const int index = index_of(name);
  return {arrays()[index].shape, run_->get(index)};
}

void LiveSimulation::set(std::string_view name, std::span<const double> values) {
  require_intact();
  const int index = index_of(name);
  const LiveRun::Entry entry = arrays()[index];
  if (!entry.is_settable) throw InputError("the field '{}' can only be read", name);
  const std::size_t size =
      std::reduce(entry.shape.begin(), entry.shape.end(), std::size_t{1}, std::multiplies());
  if (values.size() != size)
    throw InputError("the field '{}' has {} numbers, not {}", name, size, values.size());
  try {
    with_place(name, [&] { run_->set(index, values); });
  } catch (const RunError& error) {
    failure_ = error.what();
    throw;
  }
}

Warnings LiveSimulation::take_warnings() {
  Result reviewed;
  reviewed.warnings = simulation_.warnings();
  run_->review(reviewed);
  const std::size_t of_case = simulation_.warnings().size();
  Warnings fresh;
  for (std::size_t n = 0; n < reviewed.warnings.size(); ++n) {
    std::string kind = reviewed.warnings[n];
    if (n >= of_case) std::erase_if(kind, [](char letter) { return letter < 'A' || letter == 'e'; });
    if (told_.insert(kind).second) fresh.push_back(reviewed.warnings[n]);
  }
  return fresh;
}

Result LiveSimulation::result() {
  require_intact();
  Result result = simulation_.empty_result();
  run_->report(result);
  return result;
}

}  // namespace fieldline
