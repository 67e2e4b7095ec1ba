// `run` and `check`

#include <unistd.h>

#include <cstring>

#include "cli/commands.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/problems/simulation.hpp"
#include "fieldline/report/report.hpp"

namespace fieldline::cli {
namespace {

void print_warnings(std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0)
    throw InputError("{}: cannot write results there: {}; choose another folder with --out", folder.string(),
                     error ? error.message() : std::strerror(errno));
}

}  // namespace

Status run(const Arguments& arguments) {
  const std::filesystem::path file = arguments.name;
  const std::filesystem::path folder =
      arguments.out.empty() ? file.stem().string() + "-results" : arguments.out;
  Stopwatch watch;
  print_warnings(set_aside_results(folder, file));
  const Case input = Case::load(file, arguments.overrides);
  const Device device = Device::open(arguments.device);
  Simulation simulation(input, device);
  make_folder(folder);
  print_warnings(simulation.warnings());

  RunRecord record{device.info(), watch.lap(), 0, input.resolved(), {}, file.stem()};
  ResultWriter writer(folder);
  const Result result = simulation.run(
      ProgressBar().progress(), [&](const GridField& field) { writer.add(field); },
      [&](const Field& field) { writer.add_field(field); });
  record.solve_seconds = watch.lap() - writer.seconds();
  record.missed = simulation.misses(result);
  print_warnings(std::span(result.warnings).subspan(simulation.warnings().size()));
  print_warnings(writer.finish(result, record));

  fmt::print("{}: {} elements, {} unknowns, {:.3g} s on {}\n{}Results are in {}\n", result.problem,
             result.elements, result.unknowns, record.setup_seconds + record.solve_seconds,
             device.info().name, format_results(result.results), folder.string());
  for (const std::string& sentence : record.missed) fmt::print(stderr, "missed: {}\n", sentence);
  return record.missed.empty() ? done : expectation_missed;
}

Status check(const Arguments& arguments) {
  const Case input = Case::load(arguments.name, arguments.overrides);
  const Device device = Device::open(arguments.device);
  const Simulation simulation(input, device);
  print_warnings(simulation.warnings());
  const Plan plan = simulation.plan();
  Json facts{{"problem", simulation.problem()},
             {"device", device.info().name},
             {"elements", plan.elements},
             {"unknowns", plan.unknowns},
             {"memory", fmt::format("{} of {} free", format_bytes(plan.memory_bytes),
                                    format_bytes(static_cast<double>(device.available_memory())))}};
  facts.update(plan.details);
  fmt::print("{}The case is valid.\n", format_results(facts));
  return done;
}

}  // namespace fieldline::cli
