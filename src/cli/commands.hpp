#pragma once

// The commands. Each returns the exit status, or throws InputError or RunError.

#include <optional>
#include <string>
#include <vector>

#include "bench/sizes.hpp"

namespace fieldline::cli {

enum Status {
  done = 0,
  bad_input = 2,
  run_failed = 3,
  expectation_missed = 4,
  program_not_started = 126,
  program_not_found = 127
};

struct Arguments {
  std::string name;  ///< the case file, or the example, problem or benchmark
  std::string out, device = "auto", precision, format = "table";
  std::vector<std::string> overrides, command;
  int threads = 0;
  BenchSizes bench;
  std::optional<double> checkpoint_interval;
  bool as_json = false, as_markdown = false, resumes = false, overwrites = false, is_alone = false;
};

Status run(const Arguments& arguments);
Status check(const Arguments& arguments);
Status example(const Arguments& arguments);
Status keys(const Arguments& arguments);
Status devices(const Arguments& arguments);
Status bench(const Arguments& arguments);
/// Once the program has run, it ends the process as that ended.
Status trace_launches(const Arguments& arguments);

}  // namespace fieldline::cli
