// `example`, `keys` and `devices`

#include <map>

#include "case/geometry/geometry_keys.hpp"
#include "case/point_sets.hpp"
#include "cli/commands.hpp"
#include "embedded.hpp"
#include "fieldline/problems/simulation.hpp"

namespace fieldline::cli {

// An example is a folder NAME with NAME.toml, whose first line is a comment that describes it.
Status example(const Arguments& arguments) {
  std::vector<std::string> names;
  std::map<std::filesystem::path, std::string_view> wanted;
  for (const auto& [name, text] : example_files()) {
    const std::filesystem::path path = name;
    if (path.parent_path() == arguments.name) wanted.emplace(path.filename(), text);
    if (path.extension() != ".toml") continue;
    names.push_back(path.stem());
    if (arguments.name.empty())
      fmt::print("{:18}{}\n", names.back(), trim(split(text, '\n').front().substr(1)));
  }
  if (arguments.name.empty()) return done;
  if (wanted.empty()) throw InputError("there is no example '{}'; there are {}", arguments.name, join(names));
  for (const auto& [path, text] : wanted)
    if (std::filesystem::exists(path) && read_file(path) != text)
      throw InputError("{} is there already, with other content; move it, or work in another folder",
                       path.string());
  for (const auto& [path, text] : wanted) {
    write_file(path, text);
    fmt::print("Wrote {}\n", path.string());
  }
  fmt::print("Run it with: fieldline run {}.toml\n", arguments.name);
  return done;
}

Status keys(const Arguments& arguments) {
  std::vector<std::string> names;
  std::string text;
  KeyReference reference;
  reference.add_group("case", "Of every problem.", common_keys());
  reference.add_group("geometry", "A shape or a file, wherever a case needs a body, a surface or a region.",
                      Geometry::keys());
  reference.add_group("point set", "A name, and one of the ways to give points.",
                      PointSet::probe_key.members);
  for (const Problem& problem : problems()) {
    names.emplace_back(problem.name);
    if (!arguments.name.empty() && arguments.name != problem.name) continue;
    text +=
        fmt::format("## {}\n\n{}\n\n{}\n", problem.name, problem.description, format_key_help(problem.keys));
    reference.add_section(problem.name, problem.description, problem.keys);
  }
  if (text.empty()) throw InputError("there is no problem '{}'; there are {}", arguments.name, join(names));
  fmt::print(
      "{}{}A \"value\" is a number, an expression in quotes, `{{ re, im }}` or `{{ table = \"file.csv\" "
      "}}`.\n",
      arguments.as_markdown ? "# Keys\n\n`make docs` writes this page with `fieldline keys --markdown`.\n\n"
                            : "",
      arguments.as_markdown ? reference.text : text);
  return done;
}

Status devices(const Arguments& /*arguments*/) {
  const DeviceList list = list_devices();
  for (const DeviceInfo& device : list.devices)
    fmt::print("{:10}{}: {}, {}, {}\n", device.id(), device.name,
               counted(device.compute_units, device.backend == "cpu" ? "thread" : "compute unit"),
               format_bytes(static_cast<double>(device.memory_bytes)),
               device.has_double ? "single and double" : "single only");
  for (const std::string& note : list.notes) fmt::print("none on {}\n", note);
  return done;
}

}  // namespace fieldline::cli
