// `bench`

#include "bench/bench.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/ranks.hpp"
#include "device/ceilings.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"

namespace fieldline::cli {
namespace {

std::vector<BenchmarkFamily> choose_families(const Arguments& arguments, const Communicator& ranks) {
  std::vector<BenchmarkFamily> families{bem_benchmarks(), lbm_benchmarks(), dg_benchmarks()};
  for (BenchmarkFamily& family : particle_benchmarks()) families.push_back(std::move(family));
  families.push_back(shape_benchmarks());
  std::erase_if(families,
                [&](const BenchmarkFamily& family) { return !family.takes_ranks && !ranks.is_alone(); });
  std::vector<std::string> names;
  for (BenchmarkFamily& family : families) {
    for (const auto& benchmark : family.benchmarks) names.push_back(benchmark.name);
    std::erase_if(family.benchmarks,
                  [&](const auto& benchmark) { return !benchmark.name.starts_with(arguments.name); });
    if (!arguments.precision.empty())
      family.precision = arguments.precision == "single" ? Precision::float32 : Precision::float64;
  }
  std::erase_if(families, [](const BenchmarkFamily& family) { return family.benchmarks.empty(); });
  if (families.empty())
    throw InputError("there is no benchmark '{}'{}; there are {}", arguments.name,
                     ranks.is_alone() ? "" : " for several ranks", join(names));
  return families;
}

std::string format_cell(const BenchmarkFamily::Column& column, double value) {
  return fmt::format(fmt::runtime(column.format), column.scale * value);
}

void run_family(const BenchmarkFamily& family, const Bench& bench, bool as_json, Json& rows) {
  const bool prints = !as_json && bench.device.ranks().is_first();
  std::string titles;
  for (const auto& column : family.columns)
    titles += fmt::format("{:>{}}", column.title, format_cell(column, 0).size());
  if (prints) fmt::print("{:30}{}\n", "", titles);
  for (const auto& [name, measure] : family.benchmarks) {
    Json& row = rows.emplace_back(Json{{"name", name}, {"precision", name_of(family.precision)}});
    row.update(measure(bench));
    std::string cells;
    for (const auto& column : family.columns) cells += format_cell(column, row[column.key].get<double>());
    if (prints) fmt::print("{:30}{}\n", name, cells);
  }
}

}  // namespace

Status bench(const Arguments& arguments) {
  const Communicator ranks = join_ranks(arguments);
  const std::vector<BenchmarkFamily> families = choose_families(arguments, ranks);
  const Device device = Device::open(arguments.device, ranks);
  const double bandwidth = sum_of_ranks(device, measure_copy_bandwidth(device));
  Json all{{"device",
            {{"backend", device.info().backend},
             {"name", device.info().name},
             {"threads", thread_count()},
             {"ranks", ranks.size()}}}};
  for (const BenchmarkFamily& family : families) {
    const double multiply_adds = sum_of_ranks(device, measure_multiply_add_rate(device, family.precision));
    all.emplace("precision", name_of(family.precision));
    all.emplace("ceilings",
                Json{{"copy_bytes_per_second", bandwidth}, {"multiply_adds_per_second", multiply_adds}});
    if (!arguments.as_json && ranks.is_first())
      fmt::print("{}, {} precision: copy {:.1f} GB/s, {:.1f} G multiply-adds/s\n", device.info().name,
                 name_of(family.precision), bandwidth / 1e9, multiply_adds / 1e9);
    run_family(family, {arguments.bench, device, family.precision, bandwidth}, arguments.as_json,
               all["benchmarks"]);
  }
  if (arguments.as_json && ranks.is_first()) fmt::print("{}\n", all.dump(1));
  return done;
}

}  // namespace fieldline::cli
