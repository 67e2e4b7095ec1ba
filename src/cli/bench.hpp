#pragma once

#include <functional>

#include "cli/commands.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline::cli {

/// What a benchmark runs with.
struct Bench {
  const Arguments& arguments;
  Device device;
  Precision precision;
  double copy_bytes_per_second;
};

/// Benchmarks that share a table.
struct BenchmarkFamily {
  struct Column {
    std::string title, key;
    double scale;
    std::string format;
  };
  struct Benchmark {
    std::string name;
    std::function<Json(const Bench&)> measure;
  };

  Precision precision;  ///< unless one is asked for
  std::vector<Column> columns;
  std::vector<Benchmark> benchmarks;
};

[[nodiscard]] BenchmarkFamily bem_benchmarks();
[[nodiscard]] BenchmarkFamily dg_benchmarks();
[[nodiscard]] BenchmarkFamily lbm_benchmarks();
[[nodiscard]] std::vector<BenchmarkFamily> particle_benchmarks();

}  // namespace fieldline::cli
