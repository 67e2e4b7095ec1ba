#include "fieldline/device/program.hpp"

#include "device/backend.hpp"
#include "embedded.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {

Specialization& Specialization::define(const std::string& name, long long value) {
  definitions[name] = std::to_string(value);
  return *this;
}

long long Specialization::integer(const std::string& name) const {
  const auto found = definitions.find(name);
  if (found == definitions.end()) throw DeviceError("the kernel needs the definition {}", name);
  return std::stoll(found->second);
}

std::string detail::full_source(const Program& program, const Specialization& specialization) {
  std::string source =
      fmt::format("#define FL_DOUBLE {:d}\n", specialization.precision == Precision::float64);
  for (const auto& [name, value] : specialization.definitions)
    source += fmt::format("#define {} {}\n", name, value);
  source += struct_definitions(program);
  std::vector files = program.files;
  files.insert(files.begin(), kernel_file("device/kernels/language.h"));
  for (const auto& [name, text] : files) source += fmt::format("#line 1 \"{}\"\n{}\n", name, text);
  return source;
}

std::string detail::with_source_places(std::string log, std::string_view source) {
  constexpr std::string_view marker = "<kernel>:";
  const std::vector<std::string_view> lines = split(source, '\n');
  for (auto at = log.find(marker); at != std::string::npos; at = log.find(marker, at + 1)) {
    const std::size_t end = std::min(log.find(':', at + marker.size()), log.size());
    const auto line =
        static_cast<int>(parse_number(log.substr(at + marker.size(), end - at - marker.size())).value_or(0));
    for (int above = std::min(line - 1, count_of(lines)); above > 0; --above) {
      if (!lines[above - 1].starts_with("#line 1 \"")) continue;
      log.replace(at, end - at, fmt::format("{}:{}", split(lines[above - 1], '"')[1], line - above));
      break;
    }
  }
  return log;
}

void detail::throw_parameter_mismatch(const KernelRequest& request, std::size_t index) {
  throw DeviceError(
      "kernel '{}' does not fit the signature it was asked for with, from parameter {} on; compare the "
      "number and the types of the parameters, and the precision",
      request.name, index + 1);
}

}  // namespace fieldline
