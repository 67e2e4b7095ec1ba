// `run` and `check`

#include <unistd.h>

#include <set>

#include "case/overview.hpp"
#include "cli/commands.hpp"
#include "cli/ranks.hpp"
#include "cli/signals.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/problems/simulation.hpp"
#include "report/report.hpp"
#include "run/checkpoints.hpp"

namespace fieldline::cli {
namespace {

/// A terminal or a pipe that has gone must not cost the results, so this does not throw.
void say(std::FILE* stream, const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

/// Prints each warning once.
class Warner {
 public:
  explicit Warner(const Communicator& ranks) : speaks_(ranks.is_first()) {}

  void operator()(const Warnings& warnings) {
    for (const Warning& warning : warnings)
      if (speaks_ && said_.insert(warning).second) say(stderr, "warning: " + warning + '\n');
  }

 private:
  bool speaks_;
  std::set<std::string> said_;
};

/// The others must see the one that the first rank has made.
void require_shared(const std::filesystem::path& folder, const Communicator& ranks) {
  ranks.barrier();
  if (access(folder.c_str(), W_OK) != 0 ||
      ranks.broadcast(std::filesystem::canonical(folder)) != std::filesystem::canonical(folder))
    throw InputError(
        "{}: not all ranks can write to this one folder; give them the same --out on a shared file system, "
        "or add --alone to run each by itself",
        folder.string());
}

Result solve(Simulation& simulation, ResultWriter& writer, Checkpoints& checkpoints, Warner& warn) {
  try {
    checkpoints.keep_always([&](Archive& archive) { writer.serialize(archive); });
    return simulation.run(
        ProgressBar().progress(), [&](const GridField& field) { writer.add(field); },
        [&](const Field& field) { writer.add_field(field); }, checkpoints);
  } catch (const InputError& error) {
    if (writer.withdraw()) throw;
    warn(writer.break_off());
    throw RunError("{}", error.what());
  } catch (...) {
    warn(writer.break_off());
    throw;
  }
}

}  // namespace

Status run(const Arguments& arguments) {
  const std::filesystem::path file = arguments.name;
  const std::filesystem::path folder =
      arguments.out.empty() ? file.stem().string() + "-results" : arguments.out;
  const Communicator ranks = join_ranks(arguments);
  outlive_readers();
  if (std::isnan(arguments.checkpoint_interval.value_or(0)))
    throw InputError("--checkpoint-interval needs a number of seconds");
  Warner warn(ranks);
  Stopwatch watch;
  const Case input = Case::load(file, arguments.overrides);
  Simulation simulation = Simulation::on_best_device(input, arguments.device, ranks);
  const DeviceInfo& device = simulation.device().info();
  RunRecord record = record_of(simulation.input(), device, watch.seconds(), file.stem());
  record.ranks = ranks.size();

  std::optional<FolderLock> lock;
  if (ranks.is_first()) lock.emplace(folder);
  require_shared(folder, ranks);
  ResultWriter writer({folder, record.inputs, file, arguments.overwrites}, ranks);
  Checkpoints checkpoints;
  simulation.prepare_checkpoints(
      checkpoints, {folder, arguments.checkpoint_interval.value_or(CheckpointPolicy().interval),
                    arguments.resumes, arguments.resumes || arguments.checkpoint_interval, noted_signal,
                    [&](const std::string& warning) { warn({warning}); },
                    [&](const Result& partial) { writer.add_partial(partial, record); }});
  ranks.barrier();
  warn(simulation.warnings());
  if (!checkpoints.is_resuming()) warn(writer.make_way());
  if (ranks.is_first() && arguments.resumes && checkpoints.is_enabled())
    say(stderr,
        fmt::format("{} checkpoint in {}.\n",
                    checkpoints.is_resuming() ? "Carrying on from the" : "Starting afresh, as there is no",
                    folder.string()));

  record.setup_seconds = watch.lap();
  std::optional<PatientSignals> patience;
  if (checkpoints.is_enabled()) patience.emplace();
  const Result result = solve(simulation, writer, checkpoints, warn);
  if (!patience) patience.emplace();
  record.solve_seconds = watch.lap() - writer.seconds() - checkpoints.seconds;
  record.resumed_from_step = checkpoints.resumed_from_step;
  record.checkpoint_seconds = checkpoints.seconds;
  record.missed = simulation.misses(result);
  warn(result.warnings);
  if (ranks.is_first()) {
    say(stdout, fmt::format("{}: {} elements, {} unknowns, {:.3g} s on {}\n{}", result.problem,
                            result.elements, result.unknowns, record.setup_seconds + record.solve_seconds,
                            device.name, format_results(result.results, result.errors)));
    for (const std::string& sentence : record.missed) say(stderr, "missed: " + sentence + '\n');
  }
  warn(writer.finish(result, record));
  if (!ranks.is_first()) return done;
  say(stdout, fmt::format("Results are in {}\n", folder.string()));
  return record.missed.empty() ? done : expectation_missed;
}

Status check(const Arguments& arguments) {
  const Communicator ranks = join_ranks(arguments);
  const Case input = Case::load(arguments.name, arguments.overrides);
  const Simulation simulation = Simulation::on_best_device(input, arguments.device, ranks);
  const Device& device = simulation.device();
  if (!ranks.is_first()) return done;
  Warner{ranks}(simulation.warnings());
  const Plan plan = simulation.plan();
  Json facts{
      {"problem", simulation.problem()},
      {"device", device.info().name},
      {"elements", plan.elements},
      {"unknowns", plan.unknowns},
      {"memory", fmt::format("{} of {} free", format_bytes(plan.memory_bytes / ranks.size() * device.users()),
                             format_bytes(static_cast<double>(device.available_memory())))}};
  facts.update(plan.details);
  const Overview& overview = *simulation.input().root().overview();
  if (!overview.shells.empty()) facts["shells"] = overview.shells;
  if (!arguments.out.empty())
    for (const std::filesystem::path& file : write_overview(overview, arguments.out))
      facts["written"].push_back(file.string());
  fmt::print("{}The case is valid.\n", format_results(facts));
  return done;
}

}  // namespace fieldline::cli
