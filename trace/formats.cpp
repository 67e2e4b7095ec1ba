#include "formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostream>

namespace fieldline::trace {
namespace {

std::string_view name_of(Api api) { return api == Api::cpu ? "cpu" : api == Api::opencl ? "opencl" : "cuda"; }

std::string format_size(std::span<const std::uint64_t> size) {
  return size.size() == 1 ? std::to_string(size[0]) : fmt::format("[{}]", fmt::join(size, ","));
}

using Sizes = std::array<std::pair<std::string_view, std::string>, 2>;

/// With the names of their flags.
Sizes sizes_of(const Launch& launch) {
  std::span<const std::uint64_t> outer = launch.record.outer, inner = launch.record.inner;
  outer = outer.first(launch.record.dimensions);
  inner = inner.first(launch.record.dimensions);
  if (launch.kernel->api != Api::cuda)
    return {{{"global_size", format_size(outer)},
             {"local_size", launch.record.inner[0] == 0 ? "0" : format_size(inner)}}};
  for (std::span<const std::uint64_t>* size : {&outer, &inner})
    while (size->size() > 1 && size->back() == 1) *size = size->first(size->size() - 1);
  return {{{"gridDim", format_size(outer)}, {"blockDim", format_size(inner)}}};
}

std::string format_arguments(const Trace& trace, const Launch& launch) {
  std::string text;
  for (int n = 0; const std::string& value : trace.arguments_of(launch))
    text += fmt::format(" {}:{}", n++, value);
  return text;
}

/// A blank between two words of a C++ name becomes an underscore, and others go.
std::string as_one_word(std::string_view name) {
  const auto is_letter = [&](std::size_t n) {
    return n < name.size() && std::isalnum(static_cast<unsigned char>(name[n])) != 0;
  };
  std::string word;
  for (std::size_t n = 0; n < name.size(); ++n)
    if (name[n] != ' ' || (is_letter(n - 1) && is_letter(n + 1))) word += name[n] == ' ' ? '_' : name[n];
  return word;
}

std::string quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string queue_name(const Launch& launch) {
  if (!launch.timing) return "Launches without a time";
  const TimingRecord& timing = *launch.timing;
  if (launch.kernel->api == Api::cuda)
    return fmt::format("CUDA device {}, stream {}", timing.device, timing.queue);
  return fmt::format("{} {}", launch.kernel->api == Api::cpu ? "CPU, thread" : "OpenCL queue", timing.queue);
}

std::int64_t start_of(const Launch& launch) {
  return launch.timing ? launch.timing->start : launch.record.issued;
}

}  // namespace

void write_table(std::ostream& out, const Trace& trace) {
  struct Row {
    long long count = 0, timed = 0;
    double nanoseconds = 0;
  };
  using Title = std::pair<Api, std::string_view>;
  std::map<Title, Row> by_kernel;
  double total = 0;
  for (const Launch& launch : trace.launches) {
    Row& row = by_kernel[{launch.kernel->api, launch.kernel->name}];
    ++row.count;
    if (!launch.timing) continue;
    const auto time = static_cast<double>(launch.timing->end - launch.timing->start);
    ++row.timed;
    row.nanoseconds += time;
    total += time;
  }
  std::vector<std::pair<Title, Row>> rows(by_kernel.begin(), by_kernel.end());
  std::ranges::stable_sort(rows, {}, [](const auto& row) { return -row.second.nanoseconds; });
  const auto write_row = [&](const auto&... cells) {
    out << fmt::format("{:>9} {:>12} {:>12} {:>7}  {:7} {}\n", cells...);
  };
  write_row("count", "total_ms", "mean_us", "share", "backend", "kernel");
  for (const auto& [title, row] : rows) {
    const auto cell = [is_known = row.timed > 0](double value, int decimals, std::string_view unit = "") {
      return is_known && std::isfinite(value) ? fmt::format("{:.{}f}{}", value, decimals, unit) : "-";
    };
    write_row(row.count, cell(row.nanoseconds / 1e6, 3),
              cell(row.nanoseconds / 1e3 / static_cast<double>(row.timed), 2),
              cell(100 * row.nanoseconds / total, 1, "%"), name_of(title.first),
              row.timed == row.count ? title.second : fmt::format("{}  ({} timed)", title.second, row.timed));
  }
}

void write_lines(std::ostream& out, const Trace& trace) {
  for (const Launch& launch : trace.launches) {
    const auto [outer, inner] = sizes_of(launch);
    out << fmt::format("SENTINEL {} --{}={} --{}={}{}\n", as_one_word(launch.kernel->name), outer.first,
                       outer.second, inner.first, inner.second, format_arguments(trace, launch));
  }
}

void write_chrome(std::ostream& out, const Trace& trace) {
  std::vector<const Launch*> launches(trace.launches.size());
  std::ranges::transform(trace.launches, launches.begin(), [](const Launch& launch) { return &launch; });
  std::ranges::stable_sort(launches, {}, [](const Launch* launch) { return start_of(*launch); });
  out << R"({"displayTimeUnit":"ns","traceEvents":[)";
  const char* separator = "\n";
  const auto write_event = [&](const std::string& event) { out << std::exchange(separator, ",\n") << event; };
  const auto write_name = [&](std::string_view what, std::int64_t process, int track,
                              const std::string& name) {
    write_event(fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})", what,
                            process, track, quoted(name)));
  };
  for (const auto& [process, name] : trace.processes) write_name("process", process, 0, name);

  // Slices of one track must not overlap, so a queue whose kernels do gets several.
  struct Track {
    int id;
    std::int64_t busy_until;
  };
  std::map<std::pair<std::int64_t, std::string>, std::vector<Track>> tracks;
  int last_id = 1 << 23;  // no process has such a number
  for (const Launch* const launch : launches) {
    const std::int64_t start = start_of(*launch), end = launch->timing ? launch->timing->end : start;
    const std::string queue = queue_name(*launch);
    std::vector<Track>& own = tracks[{launch->process, queue}];
    auto track = std::ranges::find_if(own, [&](const Track& each) { return each.busy_until <= start; });
    if (track == own.end()) {
      track = own.insert(own.end(), {++last_id, 0});
      write_name("thread", launch->process, track->id, queue);
    }
    track->busy_until = end;
    const auto [outer, inner] = sizes_of(*launch);
    write_event(fmt::format(
        R"({{"ph":"{}","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{"{}":"{}","{}":"{}","arguments":"{}"}}}})",
        launch->timing ? 'X' : 'i', quoted(launch->kernel->name), name_of(launch->kernel->api),
        launch->process, track->id, static_cast<double>(start - start_of(*launches[0])) / 1e3,
        static_cast<double>(end - start) / 1e3, outer.first, outer.second, inner.first, inner.second,
        trim(format_arguments(trace, *launch))));
  }
  out << "\n]}\n";
}

}  // namespace fieldline::trace
