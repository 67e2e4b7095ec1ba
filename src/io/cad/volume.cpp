#include "io/cad/volume.hpp"

#include <set>

#include "fieldline/base/text.hpp"
#include "fieldline/geometry/shells.hpp"
#include "fieldline/geometry/surface_query.hpp"
#include "geometry/bodies/bodies.hpp"
#include "geometry/edges.hpp"
#include "io/cad/edge_grading.hpp"
#include "io/cad/periodic.hpp"
#include "io/meshes/msh_nodes.hpp"

namespace fieldline::cad {
namespace {

/// Around a circle. Cubic edges then miss it by 4e-5 of its radius.
constexpr int circle_edges = 12;
/// Sizes grow from an edge or a spot by this fraction of the distance.
constexpr double growth = 0.6;

constexpr int most_attempts = 4, largest_compared_mesh = 30000;

/// Of the elements, where they are thinnest.
struct Heights {
  double least, low;  ///< one in fifty is below the second
};

Heights heights_of(const VolumeMesh& mesh) {
  const std::vector<TetrahedronPoint> samples = lattice_points(2);
  std::vector<double> heights(mesh.tetrahedra.size(), Bounds::infinity);
  for (int element = 0; element < mesh.element_count(); ++element)
    for (const Chart& chart :
         mesh.is_curved(element) ? mesh.charts(element, samples) : std::vector{mesh.straight_chart(element)})
      for (int face = 0; face < 4; ++face)
        heights[element] =
            std::min(heights[element], std::abs(chart.determinant()) / norm(chart.area_vector(face)));
  std::ranges::sort(heights);
  return {heights[0], heights[heights.size() / 50]};
}

bool has_any(std::span<const std::string> names, std::span<const std::string> labels) {
  return std::ranges::any_of(labels, [&](const std::string& label) { return has_name(names, label); });
}

class Mesher {
 public:
  Mesher(const VolumeRequest& request, Model& model)
      : request_(request), model_(model), labels_(model.bodies.size()), filled_(labels_.size()) {
    for (int body = 0; body < count_of(labels_); ++body) labels_[body] = labels_of(groups_of(body));
    share_out(true);
    share_out(false);
    hollow_out();
    choose_sizes();
    graded_ =
        grade_edges(sketch_,
                    {find_walls(), face_sizes_, [this](Vec3 point) { return std::isfinite(size_at(point)); },
                     request.edge_refinement},
                    model);
    for (std::size_t n = 0; n + 1 < request.periodic.size(); n += 2)
      periods_.add(faces_called(request.periodic[n]), faces_called(request.periodic[n + 1]));
  }

  std::optional<VolumeMesh> mesh() const {
    with_place(model_.describe(body_at(largest_.second)) + " is too large to mesh",
               [&] { request_.require_memory_fit(elements_); });
    // Chance decides whether a sliver forms, which shortens the time step, or cannot be bent onto its wall.
    // Meshing again costs little beside the run.
    std::optional<VolumeMesh> best;
    double least_work = Bounds::infinity;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      std::optional<MshFile> msh = model_.mesh(settings(attempt), elements_);
      if (!msh) return std::nullopt;
      periods_.sort_nodes(*msh);
      const double relaxed = relax_curves(*msh);
      Warnings none;
      VolumeMesh mesh = volume_of(std::move(*msh), 1, none);
      request_.require_memory_fit(mesh.element_count());
      name_groups(mesh);
      if (!best && mesh.element_count() > largest_compared_mesh && relaxed < 0.002) return mesh;
      const Heights heights = heights_of(mesh);
      if (const double work = mesh.element_count() / heights.least * (1 + 1000 * relaxed);
          work < least_work) {
        least_work = work;
        best = std::move(mesh);
      }
      if (heights.least > 0.6 * heights.low && relaxed == 0) break;
    }
    return best;
  }

 private:
  [[nodiscard]] const Model::Body& body_at(int body) const { return model_.bodies[body]; }
  [[nodiscard]] bool is_region(int body) const { return body_at(body).part >= count_of(request_.parts); }
  [[nodiscard]] bool is_surrounding(int body) const {
    return !is_region(body) && body_at(body).part >= count_of(request_.parts) - request_.surroundings;
  }

  /// Those of the part, and each once more after the part's name.
  [[nodiscard]] std::vector<Group> qualified(int body, std::vector<Group> groups) const {
    const std::string& part = model_.parts[body_at(body).part].name;
    if (is_region(body)) groups.clear();
    for (std::size_t n = 0, count = groups.size(); n < count && !part.empty(); ++n)
      groups.push_back({part + '.' + groups[n].label(), {}, {}});
    return groups;
  }

  [[nodiscard]] std::vector<Group> groups_of(int body) const {
    std::vector<Group> groups = qualified(body, model_.groups_of(body_at(body)));
    // Among several parts, the number of a solid would be taken for that of a face.
    if (count_of(request_.parts) - request_.surroundings > 1)
      std::erase_if(groups, [](const Group& group) { return group.number; });
    if (const std::string& part = model_.parts[body_at(body).part].name; !part.empty())
      groups.push_back({part, {}, {}});
    return groups;
  }

  /// Those that a face has as one of a shape's own.
  [[nodiscard]] std::vector<Group> groups_of(int body, int face) const {
    const Part& part = model_.parts[body_at(body).part];
    if (part.file() != nullptr || is_surrounding(body) || !sketch_.triangles_of.contains(face) ||
        !std::ranges::binary_search(model_.faces_of(body_at(body)), face))
      return {};
    Corners corners = sketch_.mesh.corners(sketch_.triangles_of.at(face)[0]);
    for (Vec3& corner : corners) corner = part.placement.undo(corner);
    return qualified(body, faces_holding(std::get<Shape>(part.form), corners));
  }

  static std::vector<std::string> labels_of(const std::vector<Group>& groups) {
    return transformed(groups, &Group::label);
  }

  [[nodiscard]] bool is_wall(std::span<const std::string> labels) const {
    return has_any(request_.walls, labels);
  }

  [[nodiscard]] bool has_sharp_edges(std::span<const std::string> labels) const {
    return is_wall(labels) || has_any(request_.conductors, labels);
  }

  [[nodiscard]] bool lies_within(int body, int other) const {
    return std::ranges::includes(body_at(other).fragments, body_at(body).fragments);
  }

  /// Gives each fragment to the part that fills it, and to the regions around it.
  void share_out(bool is_solid) {
    std::map<int, std::vector<int>> holders;
    for (int body = 0; body < count_of(labels_); ++body)
      for (const int fragment : body_at(body).fragments)
        if (body_at(body).is_solid == is_solid) holders[fragment].push_back(body);
    for (const auto& [fragment, all] : holders) {
      std::vector<int> parts = all;
      std::erase_if(parts, [&](int body) { return is_region(body); });
      const int owner = owner_among(parts, std::bind_front(&Mesher::lies_within, this));
      for (const int body : all)
        if (body == owner || (is_region(body) && (owner >= 0 || !is_solid)))
          filled_[body].push_back(fragment);
      if (is_solid) (owner < 0 ? removed_ : volumes_).insert(fragment);
    }
  }

  void hollow_out() {
    const std::vector<int> solids = indices_where(
        count_of(labels_), [&](int body) { return body_at(body).is_solid && !is_region(body); });
    if (solids.empty())
      throw InputError(
          "{} is no solid, so there is nothing for the fields to fill. Close its faces in a CAD program, or "
          "set space = \"open\"",
          model_.describe(body_at(0)));
    const std::vector<int> cavity = request_.surroundings == 0 ? find_cavity(solids) : std::vector<int>();
    for (int body = 0; body < count_of(labels_); ++body) {
      if (!body_at(body).is_solid || !is_wall(labels_[body]) || std::ranges::count(cavity, body) > 0)
        continue;
      if (is_region(body) && std::ranges::includes(filled_[body], volumes_)) continue;
      for (const int fragment : filled_[body]) {
        volumes_.erase(fragment);
        removed_.insert(fragment);
      }
    }
    if (volumes_.empty())
      throw InputError(
          "the walls are hollowed out, and leave nothing for the fields to fill; add the air as a part, or "
          "set space = \"open\"");
  }

  /// The solids of a closed model that the fields fill although a wall may name them: the one that holds
  /// others, or else the outer ones, if nothing but walls is there.
  [[nodiscard]] std::vector<int> find_cavity(const std::vector<int>& solids) const {
    const auto any_other = [&](int body, auto holds) {
      return std::ranges::any_of(solids, [&](int other) { return other != body && holds(other); });
    };
    const int largest = std::ranges::max(solids, {}, [&](int body) { return body_at(body).size; });
    std::vector<int> outer = solids;
    std::erase_if(outer, [&](int body) {
      return any_other(body,
                       [&](int other) { return lies_within(body, other) && !lies_within(other, body); });
    });
    if (!std::ranges::all_of(outer, [&](int body) { return is_wall(labels_[body]); }))
      return any_other(largest, [&](int other) { return lies_within(other, largest); }) ? std::vector{largest}
                                                                                        : std::vector<int>();
    const auto names_all = [&](const std::string& wall) {
      return std::ranges::all_of(outer, [&](int body) { return has_name(labels_[body], wall); });
    };
    if (std::ranges::none_of(request_.walls, names_all))
      throw InputError(
          "walls name both {} and {}, so it is not clear which is metal. For the outside of a cavity, leave "
          "out the boundary's groups",
          model_.describe(body_at(outer.front())), model_.describe(body_at(outer.back())));
    return outer;
  }

  [[nodiscard]] std::vector<int> faces_of(int body) const {
    return body_at(body).is_solid ? model_.faces_around(filled_[body]) : filled_[body];
  }

  [[nodiscard]] Periods::Faces faces_called(const std::string& label) const {
    Periods::Faces found;
    for (int body = 0; body < count_of(labels_); ++body)
      for (const int face : body_at(body).is_solid ? model_.faces_of(body_at(body)) : faces_of(body))
        if (sketch_.triangles_of.contains(face) &&
            has_name(body_at(body).is_solid ? labels_of(groups_of(body, face)) : labels_[body], label))
          for (const int triangle : sketch_.triangles_of.at(face))
            for (const Vec3& corner : sketch_.mesh.corners(triangle)) found[face].add(corner);
    return found;
  }

  void choose_sizes() {
    std::map<int, std::vector<int>> holders;
    for (int body = 0; body < count_of(labels_); ++body)
      for (const int fragment : filled_[body])
        if (body_at(body).is_solid && volumes_.contains(fragment)) holders[fragment].push_back(body);
    for (const auto& [fragment, bodies] : holders) {
      std::vector<std::string> labels;
      for (const int body : bodies) labels.insert(labels.end(), labels_[body].begin(), labels_[body].end());

      const std::vector<int> faces = model_.faces_around(std::array{fragment});
      SurfaceMesh surface = sketch_.surface_of(faces);
      if (!find_open_edges(surface).empty())
        throw InputError("{} is an open shell, or has faces that Gmsh cannot mesh; heal it in a CAD program",
                         model_.describe(body_at(bodies[0])));
      double volume = 0;
      for (const Shell& shell : orient_shells(surface))
        volume += (shell.depth % 2 == 0 ? 1 : -1) * shell.volume;
      const double size = request_.size(labels, body_at(bodies[0]).part, 2 * volume / area(surface));
      // A regular tetrahedron has the volume of its edge cubed over 8.5, and Gmsh's edges are a fifth longer
      // than asked.
      const double elements = std::max(5 * volume / std::pow(size, 3), area(surface) / (size * size));
      elements_ += elements;
      largest_ = std::max(largest_, {elements, bodies[0]});
      for (const int face : faces) limit(face, size);
      spaces_.push_back({fragment, surface, SurfaceQuery(surface), size});
    }
    for (int body = 0; body < count_of(labels_); ++body)
      for (const int face : faces_of(body)) {
        if (!sketch_.triangles_of.contains(face)) continue;
        if (!body_at(body).is_solid)
          limit(face, size_at(centroid(sketch_.mesh.corners(sketch_.triangles_of.at(face)[0]))));
        if (!body_at(body).is_solid && has_any(request_.gaps, labels_[body]))
          limit(face, sketch_.width_of(face) / request_.edge_refinement);
        if (!is_region(body) && !is_surrounding(body))
          limit(face, request_.size({}, body_at(body).part, Bounds::infinity));
      }
  }

  void limit(int face, double size) {
    double& least = face_sizes_.try_emplace(face, size).first->second;
    if (std::isfinite(least = std::min(least, size))) model_.limit_size(2, face, size);
  }

  /// Infinite where nothing is meshed.
  [[nodiscard]] double size_at(Vec3 point) const {
    const auto space =
        std::ranges::find_if(spaces_, [&](const Space& each) { return each.inside.contains(point); });
    return space == spaces_.end() ? Bounds::infinity : space->size;
  }

  /// With the size of the body of each.
  [[nodiscard]] std::map<int, double> find_walls() const {
    std::map<int, double> walls;
    const std::vector<int> outside = model_.faces_around(std::vector(volumes_.begin(), volumes_.end()));
    for (int body = 0; body < count_of(labels_); ++body)
      for (const int face : faces_of(body))
        if (!is_surrounding(body) &&
            (has_sharp_edges(labels_[body]) || has_sharp_edges(labels_of(groups_of(body, face))) ||
             (request_.is_walled && std::ranges::binary_search(outside, face)))) {
          double& size = walls.try_emplace(face, body_at(body).size).first->second;
          size = std::min(size, body_at(body).size);
        }
    return walls;
  }

  /// Gmsh looks at sizes only at its vertices, which would miss a spot. These are those of a regular
  /// tetrahedron around it, unless a face or another spot is in their way.
  [[nodiscard]] std::string embed_element(Vec3 at, double size) const {
    const auto space =
        std::ranges::find_if(spaces_, [&](const Space& each) { return each.inside.contains(at); });
    const auto is_near = [&](const auto& spot) { return distance(spot.first, at) < 2 * size; };
    if (space == spaces_.end() || std::ranges::count_if(request_.spots, is_near) > 1) return {};
    // The sketch's flat triangles miss a round face by a fifteenth of their edge.
    const SurfaceQuery::Nearest nearest = space->inside.nearest(at);
    if (nearest.distance < 1.2 * size + longest_edge(space->surface.corners(nearest.triangle)) / 15)
      return {};
    std::string text;
    for (const Vec3& corner : {Vec3{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}}) {
      const auto [x, y, z] = (at + size / std::sqrt(8.0) * corner) / model_.metres;
      text += fmt::format("p = newp; Point(p) = {{{}, {}, {}, {}}}; Point{{p}} In Volume{{{}}};\n", x, y, z,
                          size / model_.metres, space->tag);
    }
    return text;
  }

  [[nodiscard]] std::string settings(int attempt) const {
    const double unit = model_.metres;
    std::string text =
        removed_.empty() ? "" : fmt::format("Delete{{Volume{{{}}};}}\n", fmt::join(removed_, ", "));
    int field = 0;
    std::vector<int> sizes;
    const auto add = [&](std::string_view kind, const std::vector<std::string>& options) {
      text += fmt::format("Field[{}] = {};", ++field, kind);
      for (const std::string& option : options) text += fmt::format(" Field[{}].{};", field, option);
      text += '\n';
      return field;
    };
    double finest = Bounds::infinity;
    for (const auto& [at, size] : request_.spots) {
      sizes.push_back(add(
          "MathEval",
          {fmt::format("F = \"{:.6f} + {} * Sqrt((x - ({:.6f}))^2 + (y - ({:.6f}))^2 + (z - ({:.6f}))^2)\"",
                       size / unit, growth, at.x / unit, at.y / unit, at.z / unit)}));
      text += embed_element(at, size);
      finest = std::min(finest, size);
    }
    for (const auto& [size, graded] : graded_) {
      const int away = add("Distance", {fmt::format("CurvesList = {{{}}}", fmt::join(graded.curves, ", ")),
                                        "NumPointsPerCurve = 200"});
      const int grown = add("MathEval", {fmt::format("F = \"Min({:.6f}, {:.6f} + {} * F{})\"",
                                                     size.second / unit, size.first / unit, growth, away)});
      const std::string faces = fmt::format("{{{}}}", fmt::join(graded.faces, ", "));
      sizes.push_back(add("Restrict", {fmt::format("InField = {}", grown), "SurfacesList = " + faces}));
      text += fmt::format("MeshSizeFromBoundary Surface{} = 0;\n", faces);
    }
    if (!sizes.empty()) {
      const int least = add("Min", {fmt::format("FieldsList = {{{}}}", fmt::join(sizes, ", "))});
      text += fmt::format("Background Field = {};\n", least);
    }
    // The attempts take turns with Gmsh's two Delaunay meshers, and grow a little finer.
    return text + periods_.script(unit) + model_.follow_curvature(circle_edges + attempt, finest) +
           fmt::format(
               "Mesh.MeshSizeMax = {:.6g}; Mesh.MeshSizeFactor = {:.3f}; Mesh.Algorithm3D = {};\n"
               "Mesh.ElementOrder = 3; Mesh.OptimizeThreshold = 0.5; Mesh 3;\n",
               std::ranges::max(spaces_, {}, &Space::size).size / unit, 1 - 0.03 * attempt,
               attempt % 2 == 0 ? 1 : 10);
  }

  /// In place of Gmsh's entities.
  void name_groups(VolumeMesh& mesh) const {
    using Groups = std::map<std::pair<std::string, std::optional<int>>, std::vector<int>>;
    std::array<std::map<int, std::vector<int>>, 2> members;  // of each face, and of each volume
    std::array<Groups, 2> groups;
    std::map<Groups::key_type, std::set<int>>
        faces_around;  // the solids of each group, without those between them
    for (const int kind : {0, 1})
      for (MeshGroup& entity : std::exchange(kind == 0 ? mesh.surfaces : mesh.volumes, {}))
        members[kind][entity.number.value_or(0)] = std::move(entity.members);
    const auto add = [&](int kind, int entity, const std::vector<Group>& owners) {
      const std::vector<int>& own = members[kind][entity];
      for (const Group& owner : owners)
        if (!own.empty())
          std::ranges::copy(own, std::back_inserter(groups[kind][{owner.name, owner.number}]));
      return !own.empty();
    };
    for (int body = 0; body < count_of(labels_); ++body) {
      std::vector<Group> own = groups_of(body);
      if (own.empty()) own.push_back({fmt::format("mesh.{}", body_at(body).part), {}, {}});
      bool is_used = filled_[body].empty();
      for (const int face : faces_of(body)) {
        is_used |= !members[0][face].empty();
        for (const Group& group : is_surrounding(body) ? std::vector<Group>() : own) {
          std::set<int>& around = faces_around[{group.name, group.number}];
          if (!body_at(body).is_solid)
            add(0, face, {group});
          else if (around.erase(face) == 0)
            around.insert(face);
        }
        add(0, face, groups_of(body, face));
      }
      if (!body_at(body).is_solid && !is_used)
        throw InputError(
            "{} is not a face of the tetrahedra, as it lies outside the parts or within metal; move it, or "
            "set space = \"open\"",
            model_.describe(body_at(body)));
      for (const int fragment : filled_[body])
        if (body_at(body).is_solid && volumes_.contains(fragment) && !add(1, fragment, own))
          throw InputError(
              "Gmsh cannot fill {} with tetrahedra; lower mesh.size, or remove its smallest details",
              model_.describe(body_at(body)));
    }
    for (const auto& [key, faces] : faces_around)
      for (const int face : faces) add(0, face, {{key.first, key.second, {}}});
    for (const int kind : {0, 1})
      for (auto& [key, own] : groups[kind]) {
        sort_unique(own);
        (kind == 0 ? mesh.surfaces : mesh.volumes).push_back({key.first, key.second, std::move(own)});
      }
  }

  struct Space {
    int tag;
    SurfaceMesh surface;
    SurfaceQuery inside;
    double size;
  };

  const VolumeRequest& request_;
  Model& model_;
  Sketch sketch_{model_.sketch};
  std::vector<std::vector<std::string>> labels_;  ///< of each body
  std::vector<std::vector<int>> filled_;          ///< the fragments that each body keeps
  std::set<int> volumes_, removed_;               ///< the fragments that get tetrahedra, and the others
  std::vector<Space> spaces_;                     ///< the former
  std::map<int, double> face_sizes_;
  GradedFaces graded_;
  Periods periods_;
  std::pair<double, int> largest_;  ///< the most elements of a fragment, and its body
  double elements_ = 0;             ///< a low estimate
};

}  // namespace

VolumeMesh mesh_volume(const VolumeRequest& request) {
  std::vector<Part> all = request.parts;
  all.insert(all.end(), request.regions.begin(), request.regions.end());
  return with_model(all, circle_edges, [&](Model& model) { return Mesher(request, model).mesh(); });
}

}  // namespace fieldline::cad
