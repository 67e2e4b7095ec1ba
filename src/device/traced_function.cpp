#include <fmt/core.h>
#include <unistd.h>

#include "device/backend.hpp"
#include "device/launch_log.hpp"

namespace fieldline::detail {
namespace {

std::string name_and_types(const KernelRequest& request) {
  std::string tail = request.name;
  for (const auto& [is_buffer, is_floating, size] : request.parameters)
    tail += '\0' + (is_buffer      ? "void*"
                    : !is_floating ? fmt::format("int{}_t", 8 * size)
                    : size == 4    ? "float"
                                   : "double");
  return tail;
}

class TracedFunction final : public Function {
 public:
  TracedFunction(std::unique_ptr<Function> inner, const KernelRequest& request, trace::LaunchLog& log)
      : inner_(std::move(inner)), log_(log), id_(log.new_id()) {
    largest_group = inner_->largest_group;
    for (const Parameter& parameter : request.parameters) sizes_.push_back(parameter.argument_bytes());
    log.write(trace::KernelRecord{id_, trace::Api::cpu}, name_and_types(request));
  }

  void launch(Stream& stream, const Grid& grid, std::span<const void*> arguments) override {
    trace::LaunchRecord record{log_.new_id(), id_, trace::now()};
    for (int axis = 0; axis < 3; ++axis) {
      record.outer[axis] = grid.groups[axis] * grid.group_size[axis];
      record.inner[axis] = grid.group_size[axis];
    }
    while (record.dimensions > 1 && record.outer[record.dimensions - 1] == 1) --record.dimensions;
    std::string tail;
    for (std::size_t n = 0; n < sizes_.size(); ++n)
      trace::add_argument(tail, {static_cast<const char*>(arguments[n]), sizes_[n]});
    log_.write(record, tail);
    const std::int64_t start = trace::now();
    inner_->launch(stream, grid, arguments);
    log_.write(trace::TimingRecord{record.id, start, trace::now(), static_cast<std::uint32_t>(gettid())});
  }

 private:
  std::unique_ptr<Function> inner_;
  trace::LaunchLog& log_;
  std::uint64_t id_;
  std::vector<std::size_t> sizes_;
};

}  // namespace

std::unique_ptr<Function> traced(std::unique_ptr<Function> function, const KernelRequest& request,
                                 const DeviceInfo& device) {
  trace::LaunchLog* const log = trace::LaunchLog::get();
  if (log == nullptr) return function;
  if (device.backend == "cpu") return std::make_unique<TracedFunction>(std::move(function), request, *log);
  log->write(trace::SignatureRecord{}, name_and_types(request));
  return function;
}

}  // namespace fieldline::detail
