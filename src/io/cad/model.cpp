#include "io/cad/model.hpp"

#include <set>

#include "fieldline/base/text.hpp"

namespace fieldline::cad {
namespace {

constexpr std::string_view by_curvature = "Mesh.MeshSizeFromCurvature";

bool is_sheet(const Shape& shape) {
  const auto* const box = std::get_if<Box>(&shape);
  return box != nullptr ? box->min.x == box->max.x || box->min.y == box->max.y || box->min.z == box->max.z
                        : std::holds_alternative<Disc>(shape);
}

/// Writes lengths in Gmsh's unit.
struct Script {
  [[nodiscard]] std::string of(double length) const { return fmt::format("{:.15g}", length / metres); }
  [[nodiscard]] std::string of(Vec3 point) const {
    return fmt::format("{}, {}, {}", of(point.x), of(point.y), of(point.z));
  }

  [[nodiscard]] std::string make(const Sphere& sphere) const {
    return fmt::format("Sphere(t) = {{{}, {}}};", of(sphere.center), of(sphere.radius));
  }
  [[nodiscard]] std::string make(const Cylinder& cylinder) const {
    return fmt::format("Cylinder(t) = {{{}, {}, {}}};", of(cylinder.from), of(cylinder.to - cylinder.from),
                       of(cylinder.radius));
  }
  [[nodiscard]] std::string make(const Cone& cone) const {
    if (cone.radius == cone.top_radius) return make(Cylinder{cone.from, cone.to, cone.radius});
    return fmt::format("Cone(t) = {{{}, {}, {}, {}}};", of(cone.from), of(cone.to - cone.from),
                       of(cone.radius), of(cone.top_radius));
  }
  [[nodiscard]] std::string make(const Disc& disc) const {
    const Vec3 axis = normalized(disc.axis),
               hinge = std::hypot(axis.x, axis.y) > 0 ? cross({0, 0, 1}, axis) : Vec3{1, 0, 0};
    return fmt::format("Disk(t) = {{{}, {}}};", of(disc.center), of(disc.radius)) +
           place({hinge, std::acos(std::clamp(axis.z, -1.0, 1.0)), disc.center, {}}, "Surface{t};");
  }
  [[nodiscard]] std::string make(const Box& box) const {
    const Vec3 extent = box.max - box.min;
    if (!is_sheet(box)) return fmt::format("Box(t) = {{{}, {}}};", of(box.min), of(extent));
    const int u = extent.x == 0 ? 1 : 0, v = extent.z == 0 ? 1 : 2;
    std::string text = "p = newp; c = newc;";
    for (int corner = 0; corner < 4; ++corner) {
      Vec3 point = box.min;
      if (corner == 1 || corner == 2) point[u] = box.max[u];
      if (corner >= 2) point[v] = box.max[v];
      text += fmt::format(" Point(p + {}) = {{{}}};", corner, of(point));
    }
    return text +
           "\nFor k In {0 : 3}\nLine(c + k) = {p + k, p + (k + 1) % 4};\nEndFor\nw = newll; Curve Loop(w) = "
           "{c "
           ": c + 3}; Plane Surface(t) = {w};";
  }

  [[nodiscard]] std::string place(const Placement& placement, std::string_view entities) const {
    std::string text;
    if (const auto [x, y, z] = placement.axis; placement.radians != 0)
      text += fmt::format("Rotate{{{{{}, {}, {}}}, {{{}}}, {}}}{{{}}}\n", x, y, z, of(placement.center),
                          placement.radians, entities);
    if (placement.translation != Vec3())
      text += fmt::format("Translate{{{}}}{{{}}}\n", of(placement.translation), entities);
    return text;
  }

  double metres;
};

/// A body that is cut in several loses its tag. Each fragment that may lie within it is then tried on a
/// second copy.
constexpr std::string_view find_pieces = R"(
For n In {0 : #tags() - 1}
  lost() = {tags(n)}; lost() -= all();
  If (#lost())
    own() = BoundingBox Entity{copies(n)}; margin = 0.25 * (own(3) - own(0) + own(4) - own(1) + own(5) - own(2));
    For k In {0 : #all() - 1}
      fits = 1;
      For axis In {0 : 2}
        low = boxes(6 * k + axis); high = boxes(6 * k + axis + 3);
        fits = fits && low > own(axis) - margin && high < own(axis + 3) + margin && high > own(axis) && low < own(axis + 3);
      EndFor
      If (fits)
        common() = BooleanIntersection{Entity{all(k)};}{Entity{copies(n)};};
        If (#common()) Printf("@ Entity %.0f %.0f", n, all(k)); EndIf
      EndIf
    EndFor
  Else
    Printf("@ Entity %.0f %.0f", n, tags(n));
  EndIf
EndFor
)";

/// Gmsh may never finish a face that winds around a sharp tip. Such a face has one ring and a straight seam,
/// and gets a line into the list L that parts it opposite the seam.
constexpr std::string_view part_cones = R"(L() = {}; faces() = Surface{:};
For n In {0 : #faces() - 1}
  ends() = PointsOf{Surface{faces(n)};};
  If (#ends() == 2)
    p() = Point{ends(0)}; q() = Point{ends(1)}; span = Sqrt((p(0) - q(0))^2 + (p(1) - q(1))^2 + (p(2) - q(2))^2);
    rim() = Unique(Abs(Boundary{Surface{faces(n)};})); rings() = {}; seams = 0; others = 0;
    For k In {0 : #rim() - 1}
      own() = PointsOf{Curve{rim(k)};}; length = Mass Curve{rim(k)};
      If (#own() == 1 && length > 1e-6 * span)
        rings() += {rim(k), own(0)};
      ElseIf (#own() == 2)
        seams += 1; others += Fabs(length - span) > 1e-6 * span;
      EndIf
    EndFor
    If (#rings() == 2 && seams == 1 && others == 0)
      center() = CenterOfMass Curve{rings(0)}; q() = Point{rings(1)}; p() = Point{ends(0) + ends(1) - rings(1)};
      t = newp; Point(t) = {p(0), p(1), p(2)}; Point(t + 1) = {2 * center(0) - q(0), 2 * center(1) - q(1), 2 * center(2) - q(2)};
      L() += newc; Line(L(#L() - 1)) = {t, t + 1};
    EndIf
  EndIf
EndFor
)";

std::vector<std::string> findings_of(const GmshOutput& output, std::string_view kind) {
  std::vector<std::string> found = output.findings;
  std::erase_if(found, [&](const std::string& line) { return !line.starts_with(kind); });
  return found;
}

}  // namespace

Bounds Part::bounds() const {
  const Bounds own = file() != nullptr ? file()->bounds : bounding_box(std::get<Shape>(form));
  Bounds placed;
  for (int k = 0; k < 8; ++k) placed.add(placement.apply(corner_of(own, k)));
  return placed;
}

/// Into the lists V of volumes and S of sheets.
std::string Model::build() const {
  const Script script{metres};
  std::string text = "V() = {}; S() = {};\n";
  for (int n = 0; n < count_of(parts); ++n) {
    if (const File* const file = parts[n].file()) {
      text += file->import_as(fmt::format("part{}", n));
    } else {
      const auto& shape = std::get<Shape>(parts[n].form);
      text += is_sheet(shape) ? "t = news; v() = {}; s() = {t};\n" : "t = newv; v() = {t}; s() = {};\n";
      text += std::visit([&](const auto& concrete) { return script.make(concrete); }, shape) + '\n';
    }
    text += script.place(parts[n].placement, "Volume{v()}; Surface{s()};") + "V() += v(); S() += s();\n";
  }
  return text;
}

/// The box keeps fragments from taking the tags that bodies lose.
std::string Model::cut() const {
  return build() + std::string(part_cones) + R"(If (#V() + #S() + #L() > 1)
  t = newv; Box(t) = {0, 0, 0, 1, 1, 1};
  BooleanFragments{Volume{V()}; Surface{S()}; Curve{L()}; Delete;}{}
  Recursive Delete{Volume{t};}
EndIf
all() = Volume{:};
For k In {0 : #all() - 1}
  b() = BoundingBox Volume{all(k)}; Printf("@ fragment %.0f %.4g %.4g", all(k), b(0) + 2 * b(1) + 3 * b(2), b(3) + 2 * b(4) + 3 * b(5));
EndFor
Printf("@ fragment %.0f %.0f", news, newp);
)";
}

std::string Model::sketch_script() const {
  std::string text = cut() + sketch_settings_;
  text +=
      "Save \"out.msh\";\nVolume_tags() = V(); Surface_tags() = S(); Volume_all() = Volume{:}; Surface_all() "
      "= Surface{:};\n"
      "lost() = V(); lost() -= Volume_all(); sheets() = S(); sheets() -= Surface_all();\nIf (#lost() + "
      "#sheets())\n" +
      build() + "EndIf\n";
  for (const std::string_view entity : {"Volume", "Surface"})
    text += fmt::format(
                "tags() = {0}_tags(); all() = {0}_all(); copies() = {1}(); boxes() = {{}};\n"
                "For k In {{0 : #all() - 1}}\nb() = BoundingBox {0}{{all(k)}}; boxes() += b();\nEndFor",
                entity, entity[0]) +
            replaced(find_pieces, "Entity", entity);
  return text;
}

GmshOutput Model::run(std::string script, double elements, bool may_be_cached) const {
  GmshTask task{std::move(script), {}, 300 + 3.0 * count_of(bodies) + 2e-3 * elements, may_be_cached};
  std::vector<std::string> names;
  for (int n = 0; n < count_of(parts); ++n)
    if (const File* const file = parts[n].file()) {
      task.files[fmt::format("part{}{}", n, file->extension)] = file->bytes;
      names.push_back(file->name);
    }
  GmshOutput output = with_place(names.empty() ? "the shapes" : join(names), [&] {
    try {
      return run_gmsh(task);
    } catch (const GmshFailure&) {
      if (task.script.find(by_curvature) == std::string::npos) throw;
      // Sizes by curvature often fail at the tip of a cone, and those of its circles do not.
      task.script = replaced(task.script, by_curvature, "Mesh.MinimumCirclePoints");
      return run_gmsh(task);
    }
  });
  for (Vec3& node : output.mesh.nodes) node = metres * node;
  return output;
}

Model::Model(std::span<const Part> its_parts, int sketch_edges) : parts(its_parts.begin(), its_parts.end()) {
  double least_size = Bounds::infinity;
  for (int n = 0; n < count_of(parts); ++n) {
    const File* const file = parts[n].file();
    if (file == nullptr) {
      const auto& shape = std::get<Shape>(parts[n].form);
      least_size = std::min(
          least_size, bodies
                          .emplace_back(Body{n, 0, !is_sheet(shape), bounding_box(shape).diagonal(),
                                             radius_of(shape) > 0 ? radius_of(shape) : Bounds::infinity})
                          .size);
    }
    for (int index = 0; file != nullptr && index < count_of(file->bodies); ++index) {
      const File::Body& own = file->bodies[index];
      bodies.push_back({n, index, own.is_solid, own.bounds.diagonal(),
                        own.is_solid ? 2 * own.volume / own.area : Bounds::infinity});
    }
  }
  // OpenCASCADE takes what is closer than 1e-7 of its unit for the same. Files come in millimetres.
  if (std::ranges::none_of(parts, &Part::file)) metres = std::pow(10, std::floor(std::log10(least_size)));

  sketch_settings_ = follow_curvature(sketch_edges) + "Mesh 2;\n";
  GmshOutput output = run(sketch_script(), 0);
  fragments_ = findings_of(output, "fragment");
  for (const bool is_solid : {true, false}) {
    const std::vector<int> own =
        indices_where(count_of(bodies), [&](int n) { return bodies[n].is_solid == is_solid; });
    for (const std::string& finding : findings_of(output, is_solid ? "Volume" : "Surface")) {
      const std::vector<std::string_view> words = split(finding, ' ');
      bodies[own.at(std::stoi(std::string(words.at(1))))].fragments.push_back(
          std::stoi(std::string(words.at(2))));
    }
  }
  sketch = std::move(output.mesh);
  std::set<int> owned;
  for (const Body& body : bodies) {
    if (body.fragments.empty())
      throw InputError("{} is lost where the parts are cut against each other; check it in a CAD program",
                       describe(body));
    if (body.is_solid) owned.insert(body.fragments.begin(), body.fragments.end());
  }
  if (owned.size() + 1 != fragments_.size())
    throw InputError(
        "OpenCASCADE cannot tell to which solids some pieces of the overlapping parts belong; cut them in a "
        "CAD program");
}

std::vector<int> Model::faces_around(std::span<const int> volumes) const {
  std::set<int> faces;
  for (const int volume : volumes)
    for (const int face : sketch.boundaries.at({3, volume}))
      if (faces.erase(face) == 0) faces.insert(face);
  return {faces.begin(), faces.end()};
}

std::vector<Group> Model::groups_of(const Body& body) const {
  const File* const file = parts[body.part].file();
  if (file == nullptr) return {};
  std::vector<Group> groups{{"", file->bodies[body.index].number, {}}};
  for (const std::string& name : file->bodies[body.index].names) groups.push_back({name, {}, {}});
  return groups;
}

std::string Model::describe(const Body& body) const {
  const Part& part = parts[body.part];
  if (part.file() == nullptr)
    return part.name.empty() ? fmt::format("mesh.{}", body.part) : fmt::format("the part '{}'", part.name);
  const File::Body& own = part.file()->bodies[body.index];
  return fmt::format("the {} {} of {}", body.is_solid ? "solid" : "loose face",
                     own.name.empty() ? std::to_string(own.number) : "'" + own.name + "'", part.file()->name);
}

std::string Model::follow_curvature(int circle_edges, double least_size) const {
  for (const Body& body : bodies)
    least_size =
        std::min({least_size, 5 * body.thickness / circle_edges, body.size / (3 * circle_edges + 24)});
  for (const auto& [point, size] : point_sizes_) least_size = std::min(least_size, 0.9 * size);
  return fmt::format("{} = {}; Mesh.MeshSizeMin = {:.6g};\n", by_curvature, circle_edges,
                     least_size / metres);
}

void Model::limit_size(int dimension, int tag, double size) {
  if (dimension > 0) {
    for (const int lower : sketch.boundaries.at({dimension, tag})) limit_size(dimension - 1, lower, size);
    return;
  }
  double& limit = point_sizes_.try_emplace(tag, size).first->second;
  limit = std::min(limit, size);
}

std::optional<MshFile> Model::mesh(const std::string& settings, double elements) const {
  std::map<double, std::vector<int>> points;
  for (const auto& [point, size] : point_sizes_) points[size].push_back(point);
  std::string script = cut();
  for (const auto& [size, tags] : points)
    script += fmt::format("MeshSize{{{}}} = {:.6g};\n", fmt::join(tags, ", "), size / metres);
  script += settings + "Save \"out.msh\";\n";
  GmshOutput output = run(script, elements);
  if (findings_of(output, "fragment") == fragments_) return std::move(output.mesh);
  (void)run(sketch_script(), 0, false);
  (void)run(script, elements, false);
  return std::nullopt;
}

}  // namespace fieldline::cad
