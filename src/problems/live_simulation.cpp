#include "problems/live_simulation.hpp"

#include <numeric>

#include "io/checkpoint_file.hpp"

namespace fieldline {
namespace {

const Case& as_stepped(const Case& input, const Device& device) {
  if (!device.ranks().is_alone())
    throw InputError("a case that its caller steps needs a device with one rank");
  input.root().make_stepped();
  return input;
}

}  // namespace

LiveSimulation::LiveSimulation(const Case& input, const Device& device,
                               const std::optional<std::filesystem::path>& resumed)
    : simulation_(as_stepped(input, device), device),
      job_(dynamic_cast<SteppedJob*>(simulation_.job_.get())) {
  if (job_ == nullptr)
    throw InputError("the problem '{}' has no steps, so it cannot be stepped; run this case as a whole",
                     simulation_.problem());
  simulation_.prepare_checkpoints(checkpoints_,
                                  {.folder = resumed.value_or(""), .resumes = resumed.has_value()});
  if (resumed && !checkpoints_.is_resuming())
    throw InputError("{}: there is no such checkpoint", (*resumed / checkpoint_name).string());
  start();
}

void LiveSimulation::start() {
  loop_.reset();
  loop_.emplace(job_->start(), checkpoints_);
}

Stepper& LiveSimulation::stepper() const {
  if (!loop_)
    throw RunError("the simulation could not begin anew: {}", failure_.value_or("it ran out of memory"));
  return loop_->stepper();
}

void LiveSimulation::require_intact() const {
  if (failure_) throw RunError("the simulation has failed, and must be started anew: {}", *failure_);
}

void LiveSimulation::noting_failure(const std::function<void()>& work) {
  require_intact();
  try {
    work();
  } catch (const RunError& error) {
    failure_ = error.what();
    throw;
  }
}

void LiveSimulation::advance(const std::function<Moment()>& goal, const std::function<void()>& between) {
  // So many steps last well under a second.
  const double updates = simulation_.device().info().is_gpu ? 1e10 : 3e8;
  const std::int64_t brief =
      stepper().schedule.has_fixed_step
          ? std::llround(1 + updates / static_cast<double>(simulation_.plan().unknowns))
          : 1;
  for (bool is_there = false; !is_there;) {
    noting_failure([&] {
      const Moment until = goal();
      is_there = stepper().now().has_reached(until);
      if (!is_there) loop_.value().advance_towards(earlier(until, {steps() + brief}));
    });
    if (between) between();
  }
}

void LiveSimulation::step(std::int64_t count, const std::function<void()>& between) {
  if (count < 0 || count > most_steps - steps())
    throw InputError("the number of steps must be from 0 to {}, not {}", most_steps - steps(), count);
  advance([last = steps() + count] { return Moment{last}; }, between);
}

void LiveSimulation::advance_to(double time, const std::function<void()>& between) {
  const double count = (time - this->time()) / time_step();
  if (!(count > -0.500001 && count <= static_cast<double>(most_steps - steps())))
    throw InputError("the time must lie from the present {:g} s to {:g} steps later, not at {:g} s",
                     this->time(), static_cast<double>(most_steps - steps()), time);
  advance([&] { return count > 1e-6 ? stepper().moment_at(time) : stepper().now(); }, between);
}

void LiveSimulation::advance_to_end(const std::function<void()>& between) {
  advance([this] { return stepper().end(); }, between);
}

void LiveSimulation::save_checkpoint(const std::filesystem::path& folder) {
  require_intact();
  checkpoints_.save(folder, steps());
}

NamedField LiveSimulation::field(std::string_view name) const {
  std::vector<std::string> names;
  for (NamedField& each : fields()) {
    if (each.name == name) return std::move(each);
    names.push_back(each.name);
  }
  throw InputError("there is no field '{}'; there are {}", name, join(names));
}

StateArray LiveSimulation::get(std::string_view name) const {
  const NamedField entry = field(name);
  return {entry.shape, entry.get()};
}

void LiveSimulation::set(std::string_view name, std::span<const double> values) {
  const NamedField entry = field(name);
  if (!entry.set) throw InputError("the field '{}' can only be read", name);
  const std::size_t size =
      std::reduce(entry.shape.begin(), entry.shape.end(), std::size_t{1}, std::multiplies());
  if (values.size() != size)
    throw InputError("the field '{}' has {} numbers, not {}", name, size, values.size());
  noting_failure([&] {
    if (with_place(name, [&] { return entry.set(values); })) return start();
    loop_.value().read_again();
  });
}

Warnings LiveSimulation::take_warnings() {
  Result diagnosed;
  diagnosed.warnings = simulation_.warnings();
  stepper().diagnose(diagnosed);
  const std::size_t of_case = simulation_.warnings().size();
  Warnings fresh;
  for (std::size_t n = 0; n < diagnosed.warnings.size(); ++n) {
    std::string kind = diagnosed.warnings[n];
    if (n >= of_case) std::erase_if(kind, [](char letter) { return letter < 'A' || letter == 'e'; });
    if (told_.insert(kind).second) fresh.push_back(diagnosed.warnings[n]);
  }
  return fresh;
}

Result LiveSimulation::result() {
  require_intact();
  Result result = simulation_.empty_result();
  job_->describe(result);
  loop_.value().report(result, true);
  job_->conclude(result);
  sort_by_severity(result.warnings);
  return result;
}

}  // namespace fieldline
