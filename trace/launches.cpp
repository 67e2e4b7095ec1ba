#include "launches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "arguments.hpp"
#include "fieldline/base/files.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline::trace {
namespace {

/// Removes it from the start of the bytes.
template <class T>
T take(std::string_view& bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof(T), bytes.size()));
  bytes.remove_prefix(std::min(sizeof(T), bytes.size()));
  return value;
}

TracedKernel kernel_of(Api api, std::string_view tail) {
  const std::vector<std::string_view> parts = split(tail, '\0');
  TracedKernel kernel{api, std::string(parts[0]), {parts.begin() + 1, parts.end()}};
  if (api == Api::cuda) kernel.types = demangle(kernel.name);
  return kernel;
}

/// What refers to launches, which may stand in other files.
struct Outcomes {
  std::vector<TimingRecord> timings;
  std::unordered_set<std::uint64_t> not_run;
  long long refused = 0;
};

void read_log(std::string_view bytes, Trace& trace, Outcomes& outcomes) {
  for (std::int64_t process = 0; !bytes.empty();) {
    std::string_view rest = bytes;
    const auto [size, kind] = take<RecordHead>(rest);
    if (size < sizeof(RecordHead) || padded_size(size) > bytes.size()) return;
    rest = rest.substr(0, size - sizeof(RecordHead));
    bytes.remove_prefix(padded_size(size));
    switch (kind) {
      case RecordKind::process:
        process = take<ProcessRecord>(rest).process;
        trace.processes[process] = rest;
        break;
      case RecordKind::kernel: {
        const auto record = take<KernelRecord>(rest);
        trace.kernels[record.id] = kernel_of(record.api, rest);
        break;
      }
      case RecordKind::signature: {
        take<SignatureRecord>(rest);
        const TracedKernel kernel = kernel_of(Api::cpu, rest);
        auto& known = trace.signatures[{process, kernel.name}];
        known.push_back(kernel.types);
        sort_unique(known);
        break;
      }
      case RecordKind::launch: {
        const auto record = take<LaunchRecord>(rest);
        trace.launches.push_back({record, &trace.kernels[record.kernel], process, std::string(rest), {}});
        break;
      }
      case RecordKind::refusal: {
        const auto record = take<RefusalRecord>(rest);
        outcomes.not_run.insert(record.launch);
        outcomes.refused += record.is_error ? 1 : 0;
        break;
      }
      case RecordKind::timing:
        outcomes.timings.push_back(take<TimingRecord>(rest));
        break;
      case RecordKind::note:
        take<NoteRecord>(rest);
        trace.warnings.emplace_back(std::string(rest));
    }
  }
}

void add_timings(std::vector<Launch>& launches, std::vector<TimingRecord> timings) {
  std::ranges::sort(timings, {}, &TimingRecord::launch);
  // No launch was queued before it was issued, and the closest pair tells how the two clocks differ.
  std::map<std::pair<std::int64_t, std::uint32_t>, std::int64_t> offsets;
  for (Launch& launch : launches) {
    const auto found = std::ranges::lower_bound(timings, launch.record.id, {}, &TimingRecord::launch);
    if (found == timings.end() || found->launch != launch.record.id) continue;
    launch.timing = *found;
    if (launch.kernel->api != Api::opencl) continue;
    const std::int64_t least = launch.record.issued - found->queued;
    std::int64_t& offset = offsets.try_emplace({launch.process, found->queue}, least).first->second;
    offset = std::max(offset, least);
  }
  for (Launch& launch : launches) {
    if (!launch.timing || launch.kernel->api != Api::opencl) continue;
    const std::int64_t offset = offsets[{launch.process, launch.timing->queue}];
    launch.timing->start += offset;
    launch.timing->end += offset;
  }
}

}  // namespace

Trace::Trace(const std::filesystem::path& folder) {
  Outcomes outcomes;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder))
    if (file.filename().string().starts_with(log_prefix)) read_log(read_file(file), *this, outcomes);
  std::erase_if(launches, [&](const Launch& launch) { return outcomes.not_run.contains(launch.record.id); });
  std::ranges::sort(launches, {},
                    [](const Launch& launch) { return std::pair(launch.record.issued, launch.record.id); });
  add_timings(launches, std::move(outcomes.timings));

  sort_unique(warnings);
  if (!std::filesystem::exists(folder / intact_marker))
    warnings.push_back(
        fmt::format("The trace is incomplete, as the program could not write to {}. Set TMPDIR to a "
                    "folder with more free space.",
                    folder.parent_path().string()));
  if (outcomes.refused > 0)
    warnings.push_back(fmt::format("Launches that the driver refused are left out: {}.", outcomes.refused));
  if (const auto untimed =
          std::ranges::count_if(launches, [](const Launch& launch) { return !launch.timing; });
      untimed > 0)
    warnings.push_back(
        fmt::format("Launches without a time, as they failed or the program ended too soon: {} of {}.",
                    untimed, launches.size()));
}

std::vector<std::string> Trace::arguments_of(const Launch& launch) const {
  std::vector<std::string_view> values;
  for (std::string_view rest = launch.arguments; !rest.empty(); rest.remove_prefix(values.back().size())) {
    const auto size = take<std::uint32_t>(rest);
    values.push_back(rest.substr(0, size));
  }
  std::vector<const std::vector<std::string>*> sources{&launch.kernel->types};
  if (const auto own = signatures.find({launch.process, launch.kernel->name}); own != signatures.end())
    for (const std::vector<std::string>& types : own->second) sources.push_back(&types);

  std::vector<std::string> texts(values.size());
  for (std::size_t n = 0; n < values.size(); ++n) {
    for (const std::vector<std::string>* types : sources)
      if (texts[n].empty() && types->size() == values.size()) texts[n] = format_as((*types)[n], values[n]);
    if (texts[n].empty()) texts[n] = format_untyped(values[n]);
  }
  return texts;
}

}  // namespace fieldline::trace
