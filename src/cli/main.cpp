#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/ranks.hpp"
#include "cli/signals.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "run/checkpoints.hpp"

namespace fieldline::cli {
namespace {

bool is_trace(int argc, char** argv) { return argc > 1 && std::string_view(argv[1]) == "trace"; }

int dispatch(int argc, char** argv) {
  CLI::App app("Fieldline simulates waves and flows on CPUs and GPUs.", "fieldline");
  app.set_version_flag("--version", fmt::format("fieldline {}", version()));
  app.require_subcommand(0, 1);
  Arguments arguments;
  Status (*chosen)(const Arguments&) = nullptr;
  const auto add_command = [&](const char* name, Status (*command)(const Arguments&),
                               const char* description) {
    return app.add_subcommand(name, description)->callback([&chosen, command] { chosen = command; });
  };
  const auto add_device_options = [&](CLI::App* command) {
    command->add_option("--device", arguments.device,
                        "auto, cpu, cuda[:N] or opencl[:N], where N is an index or part of a name");
    command->add_option("--threads", arguments.threads, "Threads on the host; by default one a core")
        ->check(CLI::Range(1, 4096));
    return command;
  };
  const auto add_case_options = [&](CLI::App* command) {
    command->add_option("case", arguments.name, "The case file")->required();
    command->add_option("--set", arguments.overrides, "KEY=VALUE, as if it stood in the file")
        ->allow_extra_args(false);
    command->add_flag("--alone", arguments.is_alone,
                      "Under mpirun or srun, take the case without the other processes");
    return add_device_options(command);
  };

  CLI::App* const run_command = add_case_options(add_command("run", run, "Run a case"));
  run_command->add_option("--out", arguments.out, "Folder for the results; by default CASE-results");
  run_command->add_flag("--resume", arguments.resumes,
                        "Carry on from the checkpoint in that folder, if there is one");
  run_command->add_flag("--overwrite", arguments.overwrites,
                        "Delete the run in that folder, which otherwise moves to its subfolder previous");
  run_command
      ->add_option("--checkpoint-interval", arguments.checkpoint_interval,
                   "Seconds of wall time between checkpoints; by default 600")
      ->check(CLI::Range(0.0, 1e9));
  add_case_options(
      add_command("check", check, "Validate a case, and print its sizes and memory, without running"))
      ->add_option("--out", arguments.out, "Folder for a picture of the set-up");
  add_command("example", example, "List the examples, or write one into the current folder")
      ->add_option("name", arguments.name, "The example to write");
  CLI::App* const keys_command =
      add_command("keys", keys, "List every key with its unit, default and meaning");
  keys_command->add_option("problem", arguments.name, "Only those of this problem");
  keys_command->add_flag("--markdown", arguments.as_markdown, "As the reference page");
  add_command("devices", devices, "List the devices");
  CLI::App* const bench_command =
      add_device_options(add_command("bench", bench, "Time the solvers beside the device's ceilings"));
  bench_command->add_option("name", arguments.name,
                            "A benchmark, or the start of several names; by default all");
  bench_command
      ->add_option("--triangles", arguments.bench.triangles,
                   "Size of the sphere; by default 8192, and 32768 on a GPU")
      ->check(CLI::IsMember({128, 512, 2048, 8192, 32768, 131072}));
  bench_command
      ->add_option("--tetrahedra", arguments.bench.tetrahedra,
                   "At least so many; by default 60 million unknowns on a GPU and 12 on a CPU")
      ->check(CLI::Range(100, 100000000));
  bench_command->add_option("--cells", arguments.bench.cells, "Along each side of a lattice; by default 256")
      ->check(CLI::Range(8, 1200));
  bench_command
      ->add_option("--precision", arguments.precision,
                   "By default double for matrices, and single for lattices")
      ->check(CLI::IsMember({"single", "double"}));
  bench_command
      ->add_option("--items", arguments.bench.items,
                   "Pairs to sort, points to search or cluster, fluid particles, or vertices")
      ->check(CLI::Range(1000, 500000000));
  bench_command->add_option("--repeats", arguments.bench.repeats, "Timed runs of each benchmark")
      ->check(CLI::Range(1, 1000));
  bench_command->add_flag("--json", arguments.as_json, "Print JSON");
  CLI::App* const trace_command =
      add_command("trace", trace_launches, "Run any program, and show the kernels that it launches");
  trace_command
      ->add_option("--format", arguments.format,
                   "table: times by kernel, the default; lines: each launch; chrome: a timeline for Perfetto")
      ->check(CLI::IsMember({"table", "lines", "chrome"}));
  trace_command->add_option("--out", arguments.out,
                            "File for the trace, or - for standard output; by default standard error");
  trace_command->footer("After the options: -- PROGRAM ARGS...")->allow_extras();

  // What follows belongs to the traced program, and must reach it unparsed.
  char** const end = argv + argc;
  char** const dashes = is_trace(argc, argv) ? std::find(argv, end, std::string_view("--")) : end;
  arguments.command.assign(std::min(dashes + 1, end), end);
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::ParseError& error) {
    if (!is_first_launched() && error.get_exit_code() == 0) return done;
    if (!is_first_launched()) let_another_tell();
    return app.exit(error) == 0 ? done : bad_input;
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "{}", app.help());
    return bad_input;
  }
  if (*trace_command && (arguments.command.empty() || !trace_command->remaining().empty()))
    throw InputError(
        "{}write fieldline trace [--format table|lines|chrome] [--out FILE] -- PROGRAM ARGS...",
        trace_command->remaining().empty()
            ? "no program is named; "
            : fmt::format("'{}' is no option, and stands before --; ", trace_command->remaining()[0]));
  if (arguments.threads > 0) set_thread_count(arguments.threads);
  const Status status = chosen(arguments);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw RunError("cannot write to standard output");
  return leave_ranks(status);
}

}  // namespace
}  // namespace fieldline::cli

int main(int argc, char** argv) {
  using namespace fieldline;
  if (cli::is_trace(argc, argv))
    cli::undo_start();
  else
    cli::handle_signals();
  try {
    return cli::dispatch(argc, argv);
  } catch (const Stopped& stop) {
    if (cli::is_first_launched()) std::fprintf(stderr, "%s\n", stop.what());
    return cli::leave_ranks(128 + stop.signal);
  } catch (const InputError& error) {
    return cli::fail_ranks(error.what(), cli::bad_input);
  } catch (const std::bad_alloc&) {
    return cli::fail_ranks("the host ran out of memory", cli::run_failed);
  } catch (const std::exception& error) {
    return cli::fail_ranks(error.what(), cli::run_failed);
  }
}
