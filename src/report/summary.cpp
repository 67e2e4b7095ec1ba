// summary.json

#include "case/errors.hpp"
#include "fieldline/case/case.hpp"
#include "report/report.hpp"

namespace fieldline {

RunRecord record_of(const Case& input, const DeviceInfo& device, double setup_seconds, std::string name) {
  RunRecord record{device, setup_seconds, 0, input.resolved(), {}, std::move(name)};
  record.shared_case = input.resolved_without_folders();
  for (const std::filesystem::path& file : input.files())
    record.inputs.push_back(std::filesystem::current_path() / file);
  return record;
}

Json make_summary(const Result& result, const RunRecord& record) {
  constexpr int summary_format = 1;
  Json summary{{"format", summary_format},
               {"version", version()},
               {"problem", result.problem},
               {"precision", name_of(result.precision)},
               {"device",
                {{"backend", record.device.backend},
                 {"name", record.device.name},
                 {"threads", record.threads},
                 {"ranks", record.ranks}}},
               {"method", result.method},
               {"size", {{"elements", result.elements}, {"unknowns", result.unknowns}}},
               {"steps", result.steps},
               {"resumed_from_step", record.resumed_from_step},
               {"seconds", {{"setup", record.setup_seconds}, {"solve", record.solve_seconds}}},
               {"peak_host_memory_bytes", peak_host_memory()},
               {"warnings", result.warnings},
               {"missed", record.missed},
               {"results", result.results},
               {"errors", in_shape_of(result.results, result.errors)}};
  if (record.checkpoint_seconds > 0) summary["seconds"]["checkpoints"] = record.checkpoint_seconds;
  return summary;
}

}  // namespace fieldline
