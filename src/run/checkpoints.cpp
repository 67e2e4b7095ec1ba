#include "run/checkpoints.hpp"

#include "fieldline/base/text.hpp"
#include "fieldline/device/device.hpp"
#include "io/checkpoint_file.hpp"

namespace fieldline {
namespace {

/// A run of so many seconds is worth keeping for a later end.
constexpr double long_run = 60;

void serialize_case(Archive& archive, Fingerprint& fingerprint, std::int64_t& step) {
  std::string writer(version());
  archive.members("case")("version", writer)("step", step)("given", fingerprint.given)("defaults",
                                                                                       fingerprint.defaults);
}

std::string value_in(const Fingerprint& values, const std::string& key) {
  return values.given.contains(key)      ? values.given.at(key)
         : values.defaults.contains(key) ? values.defaults.at(key)
                                         : "not given";
}

}  // namespace

Checkpoints::Checkpoints(CheckpointPolicy policy, Communicator ranks, Fingerprint fingerprint,
                         const std::vector<std::string>& free_keys)
    : policy_(std::move(policy)),
      ranks_(std::move(ranks)),
      fingerprint_(std::move(fingerprint)),
      saved_(policy_.resumes ? open_checkpoint(policy_.folder, ranks_) : nullptr) {
  if (!saved_) return;
  Fingerprint theirs;
  serialize_case(*saved_, theirs, resumed_from_step);
  // A key that neither case gives may be new, or have a new default.
  for (const Fingerprint* values : {&theirs, &fingerprint_})
    for (const auto& [key, value] : values->given)
      if (value_in(theirs, key) != value_in(fingerprint_, key)) changed_.insert(key);
  saved_values_ = theirs.given;
  is_unchanged_ = changed_.empty();
  std::vector<std::string> differences;
  for (const std::string& key : changed_.contains("problem") ? std::set<std::string>{"problem"} : changed_)
    if (std::ranges::none_of(free_keys,
                             [&](const std::string& free) { return (key + '.').starts_with(free + '.'); }))
      differences.push_back(
          fmt::format("{} was {} and is now {}", key, value_in(theirs, key), value_in(fingerprint_, key)));
  if (differences.size() > 4) {
    differences[3] = fmt::format("{} more differ", differences.size() - 3);
    differences.resize(4);
  }
  if (!differences.empty()) refuse("it is from a different case: " + join(differences, "; "));
}

void Checkpoints::refuse(std::string_view reason) const {
  throw InputError("{}: cannot resume, as {}. Change the case back, or remove --resume to start afresh",
                   (policy_.folder / checkpoint_name).string(), reason);
}

void Checkpoints::keep_always(State state) {
  if (saved_) state(*saved_);
  states_.push_back(std::move(state));
}

std::shared_ptr<void> Checkpoints::keep(State state) {
  keep_always(std::move(state));
  return {nullptr, [this](void*) { states_.pop_back(); }};
}

std::shared_ptr<void> Checkpoints::nest(std::int64_t done) {
  return {nullptr, [this, before = std::exchange(outer_step_, outer_step_.value_or(done))](void*) {
            outer_step_ = before;
          }};
}

void Checkpoints::save(const std::filesystem::path& folder, std::int64_t step) {
  save_checkpoint(folder, ranks_, [&](Archive& archive) {
    serialize_case(archive, fingerprint_, step);
    for (const State& state : states_) state(archive);
  });
}

bool Checkpoints::finishes(const std::function<void()>& work) const {
  std::optional<LaunchPoll> poll;
  if (is_enabled())
    poll.emplace([&] {
      if (stop_signal() > 0) throw Stopped(0, "");
    });
  try {
    work();
    return true;
  } catch (const Stopped&) {
    if (!poll) throw;  // that of an outer study, whose run this is
    return false;
  }
}

void Checkpoints::pause(std::int64_t step) { save_if(since_saved_.seconds() >= policy_.interval, step); }

void Checkpoints::pause_after_result(std::int64_t step) {
  save_if(since_saved_.seconds() >= std::min(policy_.interval, std::max(1.0, 50 * last_seconds_)), step);
}

void Checkpoints::finish(std::int64_t step) {
  if (!is_nested()) save_if(policy_.saves_end || seconds > 0 || since_saved_.seconds() >= long_run, step);
}

void Checkpoints::save_if(bool is_due, std::int64_t step) {
  if (!is_enabled()) return;
  end_restoring();
  step = outer_step_.value_or(step);
  // What was just read need not be written.
  const bool is_saved = std::exchange(is_unchanged_, false) && step == resumed_from_step;
  // The first rank's clock counts, and any rank's signal.
  int signal = 0;
  const auto wishes = ranks_.gather_all(std::vector{std::array{is_due && !is_saved ? 1 : 0, stop_signal()}});
  for (const auto& wish : wishes) signal = std::max(signal, wish[1]);
  if (wishes[0][0] == 0 && signal == 0) return;
  since_saved_.lap();
  try {
    save(policy_.folder, step);
  } catch (const std::exception& error) {
    // Ranks learn together of a failure to write, but not of one that is out of memory.
    if (!ranks_.is_alone() && typeid(error) != typeid(RunError) && typeid(error) != typeid(WriteError)) throw;
    if (signal > 0)
      throw RunError("{}; the run has stopped, and any earlier checkpoint is kept", error.what());
    const std::string warning =
        fmt::format("{}. The run goes on, and any earlier checkpoint is kept.", error.what());
    if (std::ranges::count(failures, warning) == 0 && policy_.warn)
      policy_.warn(failures.emplace_back(warning));
  }
  seconds += last_seconds_ = since_saved_.lap();
  if (signal > 0)
    throw Stopped(signal, fmt::format("Stopped at step {}, which {} holds. Add --resume to carry on.", step,
                                      (policy_.folder / checkpoint_name).string()));
}

}  // namespace fieldline
