#include "io/cad/file.hpp"

#include "fieldline/base/files.hpp"
#include "fieldline/base/text.hpp"
#include "io/cad/gmsh.hpp"
#include "io/cad/step_names.hpp"

namespace fieldline::cad {
namespace {

constexpr std::size_t most_bodies = 20000;

/// Empty for other files.
std::string usual_extension(const std::filesystem::path& path) {
  const std::string given = lower_case(path.extension().string());
  return given == ".step" || given == ".stp"   ? ".step"
         : given == ".iges" || given == ".igs" ? ".iges"
         : given == ".brep" || given == ".brp" ? ".brep"
                                               : "";
}

/// OpenCASCADE reads what there is of a part of a file, or hangs.
void require_whole(std::string_view bytes, std::string_view extension) {
  bytes = trim(bytes);
  if (bytes.empty()) throw InputError("the file is empty; export it again");
  if (extension == ".step" && bytes.substr(0, 4096).find("ISO-10303-21") == bytes.npos)
    throw InputError(
        "this is no STEP file in plain text, as it does not begin with ISO-10303-21; export it again");
  const std::size_t shapes = bytes.find("\nTShapes");
  if (extension == ".brep" && bytes.substr(0, 200).find("CASCADE Topology") == bytes.npos)
    throw InputError("this is no BREP file in plain text; export it again, or as STEP");
  // The last record of IGES has a T eight columns from its end. In BREP a star ends each shape, and the root
  // follows.
  const bool is_whole = extension == ".step" ? bytes.rfind("END-ISO-10303-21") != bytes.npos
                        : extension == ".iges"
                            ? bytes.rfind('T') + 10 > bytes.size()
                            : shapes != bytes.npos && bytes.rfind('*') + 4 < bytes.size() &&
                                  std::ranges::count(bytes.substr(shapes), '*') ==
                                      std::atol(std::string(bytes.substr(shapes + 8, 20)).c_str());
  if (!is_whole)
    throw InputError("the file is truncated, as its last line is missing; copy or export it again");
}

/// Programs make these up.
bool is_meaningless(const std::string& name) {
  return name.find_first_not_of("0123456789 ") == name.npos || name.starts_with("Open CASCADE") ||
         name.starts_with("=>") || name.starts_with("NAUO") ||
         has_name(std::array<std::string, 4>{"NONE", "SOLID", "COMPOUND", "Shapes"}, name);
}

std::vector<std::string> names_of(const StepSolid& solid) {
  std::vector<std::string> path = solid.instances, names = solid.products;
  path.push_back(solid.name);
  std::erase_if(path, is_meaningless);
  names.insert(names.end(), path.begin(), path.end());
  for (std::size_t count = 2; count <= path.size(); ++count)
    names.push_back(join(std::span(path).first(count), "."));
  return names;
}

/// Gmsh's label is the path of products and instances to a part, where that is one solid.
bool agrees(const StepSolid& solid, std::string_view label) {
  const auto is_in_label = [&](const std::string& name) {
    const bool is_plain =
        std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter != '%'; });
    return !is_plain || is_meaningless(name) || label.find(name) != label.npos;
  };
  return label.empty() ||
         (is_in_label(solid.products.back()) && std::ranges::all_of(solid.instances, is_in_label));
}

}  // namespace

bool is_cad_file(const std::filesystem::path& path) { return !usual_extension(path).empty(); }
bool states_unit(const std::filesystem::path& path) {
  return is_cad_file(path) && usual_extension(path) != ".brep";
}

std::string File::import_as(std::string_view copy) const {
  return fmt::format(
      "Geometry.OCCScaling = {0}; Geometry.OCCSewFaces = {1:d}; Geometry.OCCMakeSolids = {1:d};\n"
      "old_v() = Volume{{:}}; old_s() = Surface{{:}}; Merge \"{2}{3}\";\n"
      "v() = Volume{{:}}; v() -= old_v(); s() = Surface{{:}}; s() -= old_s();\n"
      "If (#v()) s() -= Abs(Boundary{{Volume{{v()}};}}); EndIf\n{4}",
      scale, is_sewn, copy, extension, picking_);
}

void File::keep(std::span<const int> picked) {
  const auto solids = std::ranges::count(bodies, true, &Body::is_solid);
  picking_ = "kept_v() = {}; kept_s() = {};";
  for (const int n : picked)
    picking_ +=
        n < solids ? fmt::format(" kept_v() += v({});", n) : fmt::format(" kept_s() += s({});", n - solids);
  picking_ +=
      "\nv() -= kept_v(); s() -= kept_s(); Recursive Delete{Volume{v()}; Surface{s()};}\nv() = kept_v(); s() "
      "= kept_s();\n";
  bodies = transformed(picked, [&](int n) { return bodies[n]; });
  bounds = {};
  for (const Body& body : bodies) bounds.add(body.bounds);
}

File::File(const std::filesystem::path& path, double metres)
    : name(path.filename()),
      extension(usual_extension(path)),
      bytes(read_file(path)),
      scale(states_unit(path) ? 1 : 1e3 * metres) {
  std::vector<std::string> labels;
  const auto survey = [&] {
    // Printf takes a label as its format, so that loses its % signs.
    const GmshOutput output = run_gmsh({import_as("model") + R"(
For n In {0 : #v() - 1}
  b() = BoundingBox Volume{v(n)}; f() = Abs(Boundary{Volume{v(n)};}); area = 0;
  For k In {0 : #f() - 1}
    area += Mass Surface{f(k)};
  EndFor
  Printf(StrCat(Sprintf("@ 3 %.9g %.9g %.9g %.9g %.9g %.9g %g %g ", b(0), b(1), b(2), b(3), b(4), b(5), area, Mass Volume{v(n)}),
                StrSub(StrReplace(StrReplace(Volume{v(n)}, "%", "_"), "\n", " "), 0, 2000)));
EndFor
For n In {0 : #s() - 1}
  b() = BoundingBox Surface{s(n)};
  Printf("@ 2 %.9g %.9g %.9g %.9g %.9g %.9g %g 0 ", b(0), b(1), b(2), b(3), b(4), b(5), Mass Surface{s(n)});
EndFor
Save "out.msh";
)",
                                        {{"model" + extension, bytes}},
                                        120 + 2e-5 * static_cast<double>(bytes.size())});
    bodies.clear();
    labels.clear();
    for (const std::string& finding : output.findings) {
      const std::vector<std::string_view> words = split(finding, ' ');
      if (words.size() < 10) continue;
      const auto at = [&](int n) { return 1e-3 * parse_number(words[n]).value_or(0); };
      bodies.push_back({words[0] == "3",
                        count_of(bodies) + 1,
                        {{at(1), at(2), at(3)}, {at(4), at(5), at(6)}},
                        1e-3 * at(7),
                        1e-6 * std::abs(at(8))});
      if (bodies.back().is_solid)
        labels.push_back(valid_utf8(finding.substr(words[9].data() - finding.data())));
    }
  };
  with_place(path.string(), [&] {
    require_whole(bytes, extension);
    survey();
    is_sewn = labels.empty() && !bodies.empty();
    if (is_sewn) survey();
    if (bodies.empty())
      throw InputError("the file holds no solid and no face; export the model with its geometry");
    if (bodies.size() > most_bodies)
      throw InputError("the file has {} solids and loose faces, past the limit of {}; export fewer parts",
                       bodies.size(), most_bodies);
  });
  const std::vector<StepSolid> solids =
      extension == ".step" ? list_step_solids(bytes) : std::vector<StepSolid>();
  std::map<std::string, int> uses;
  const bool knows_solids = std::ranges::equal(solids, labels, agrees);
  for (std::size_t n = 0; n < labels.size(); ++n) {
    bodies[n].names = knows_solids ? names_of(solids[n])
                                   : transformed(split(labels[n], '/'),
                                                 [](std::string_view part) { return std::string(part); });
    std::erase_if(bodies[n].names, is_meaningless);
    for (const std::string& own : bodies[n].names) ++uses[own];
  }
  for (Body& body : bodies)
    if (!body.names.empty())
      body.name = std::ranges::min(body.names, {}, [&](const std::string& own) { return uses[own]; });
  for (const Body& body : bodies) bounds.add(body.bounds);
}

}  // namespace fieldline::cad
