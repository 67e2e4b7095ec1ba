// OpenCL 1.2 cannot pass a pointer in a struct, and CUDA would forget that it is restricted. So the members
// travel as separate arguments, `name_member`, and the kernel puts them together again.

#include <set>

#include "device/backend.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::detail {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

std::string code_without_comments(const Program& program) {
  std::string code;
  for (const EmbeddedFile& file : program.files)
    for (const std::string_view line : split(file.text, '\n'))
      code.append(line.substr(0, line.find("//"))).append(" ");
  return code;
}

/// What stands between the braces of `typedef struct { ... } name;`
std::optional<std::string_view> members_of(std::string_view code, std::string_view name) {
  const std::size_t end = code.find(fmt::format("}} {};", name));
  if (end == nowhere) return std::nullopt;
  const std::size_t start = code.rfind('{', end) + 1;
  return trim(code.substr(start, end - start));
}

/// Turns variables into lists of parameters, and returns the initializers that put them together again.
struct Flattener {
  std::string variable(std::string_view type, const std::string& name) {
    const auto members = members_of(code, type);
    if (!members) {
      parameters.push_back(fmt::format("{} {}", type, name));
      return name;
    }
    std::vector<std::string> values;
    for (const std::string_view declaration : split(*members, ';'))
      if (!declaration.empty()) values.push_back(members_in(trim(declaration), name));
    return "{" + join(values) + "}";
  }

  /// Those of one declaration, such as "scalar rate, force[3]".
  std::string members_in(std::string_view declaration, const std::string& prefix) {
    std::vector<std::string_view> members = split(declaration, ',');
    const std::string_view type = trim(members[0].substr(0, members[0].find_last_of(" \n")));
    members[0].remove_prefix(type.size());
    const auto refusal = [&] {
      return DeviceError(
          "'{}' in a struct of parameters must declare numbers, structs, arrays of those with a "
          "literal length, or one FL_IN or FL_OUT",
          declaration);
    };
    if (declaration.find_first_of("*#") != nowhere || (type.ends_with(')') && members.size() > 1))
      throw refusal();
    std::vector<std::string> values;
    for (const std::string_view member : members) {
      const std::vector<std::string_view> parts = split(trim(member), '[');
      const std::string name = fmt::format("{}_{}", prefix, parts[0]);
      if (parts.size() == 1) {
        values.push_back(variable(type, name));
        continue;
      }
      const auto length = parse_number(split(parts[1], ']')[0]);
      if (!length || parts.size() > 2) throw refusal();
      std::vector<std::string> elements(static_cast<int>(*length));
      for (int n = 0; n < count_of(elements); ++n)
        elements[n] = variable(type, fmt::format("{}_{}", name, n));
      values.push_back("{" + join(elements) + "}");
    }
    return join(values);
  }

  std::string_view code;
  std::vector<std::string> parameters = {};
};

}  // namespace

std::string struct_definitions(const Program& program) {
  constexpr std::string_view marker = "FL_PARAMETER(";
  const std::string code = code_without_comments(program);
  std::set<std::string> names;
  for (std::size_t at = code.find(marker); at != nowhere; at = code.find(marker, at)) {
    at += marker.size();
    names.emplace(trim(std::string_view(code).substr(at, code.find(',', at) - at)));
  }
  std::string definitions;
  for (const std::string& name : names) {
    if (!members_of(code, name))
      throw DeviceError("a kernel takes '{0}', but no file has 'typedef struct {{...}} {0};'", name);
    Flattener flattener{code};
    const std::string value = flattener.variable(name, "fl_name##");
    definitions +=
        fmt::format("#define FL_MEMBERS_OF_{0}(fl_name) {1}\n#define FL_VALUE_OF_{0}(fl_name) {2}\n", name,
                    join(flattener.parameters), value);
  }
  return definitions;
}

}  // namespace fieldline::detail
