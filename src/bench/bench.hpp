#pragma once

#include <functional>

#include "bench/sizes.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/device/device.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {

/// What a benchmark runs with.
struct Bench {
  BenchSizes sizes;
  Device device;
  Precision precision;
  double copy_bytes_per_second;
};

/// The most that a rank has.
[[nodiscard]] inline std::size_t most_of_ranks(const Bench& bench, std::size_t own) {
  return std::ranges::max(bench.device.ranks().gather_all(std::vector{own}));
}
[[nodiscard]] inline double sum_of_ranks(const Device& device, double own) {
  device.ranks().sum({&own, 1});
  return own;
}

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
  bool takes_ranks = false;
};

[[nodiscard]] BenchmarkFamily bem_benchmarks();
[[nodiscard]] BenchmarkFamily dg_benchmarks();
[[nodiscard]] BenchmarkFamily lbm_benchmarks();
[[nodiscard]] std::vector<BenchmarkFamily> particle_benchmarks();
[[nodiscard]] BenchmarkFamily shape_benchmarks();

}  // namespace fieldline
