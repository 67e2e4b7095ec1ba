#include "io/cad/surface.hpp"

#include "fieldline/geometry/shells.hpp"

namespace fieldline::cad {
namespace {

constexpr double most_triangles = 2e7;
/// Few of Gmsh's edges are longer than so many times the size that it is asked for.
constexpr double overshoot = 1.35;
/// Around a circle, whose polygon then lacks 0.6 % of its area. Where that gives more than `ample_triangles`,
/// as on many wires, they are fewer, down to half as many.
constexpr int most_circle_edges = 32, sketch_edges = 8;
constexpr double ample_triangles = 1e5;
/// Of the sizes in a mesh that will be refined.
constexpr double coarsening = 2;

int circle_edges_for(const MshFile& sketch) {
  double triangles = 1;
  for (const MshFile::Block& block : sketch.blocks)
    triangles += block.dimension == 2 ? count_of(block.tags) : 0;
  return static_cast<int>(std::clamp<double>(sketch_edges * std::sqrt(ample_triangles / triangles),
                                             most_circle_edges / 2.0, most_circle_edges));
}

/// As a shape has it, but the small solids of an assembly get fewer triangles.
double default_size(double body, double part) { return std::min(body / 6, std::sqrt(body * part) / 24); }

/// Its groups are the bodies.
TrueSurface surface_of(const Model& model, MshFile msh) {
  TrueSurface surface{{std::move(msh.nodes), {}}};
  SurfaceMesh& mesh = surface.mesh;
  std::map<int, std::vector<int>> of_face;
  for (const MshFile::Block& block : msh.blocks)
    for (std::size_t first = 0; block.dimension == 2 && first < block.nodes.size();
         first += block.nodes_per_element) {
      const int* const nodes = &block.nodes[first];
      of_face[block.entity].push_back(mesh.triangle_count());
      mesh.triangles.push_back({nodes[0], nodes[1], nodes[2]});
      std::transform(nodes, nodes + 6, surface.patches.emplace_back().begin(),
                     [&](int node) { return mesh.vertices[node]; });
    }
  for (const Model::Body& body : model.bodies) {
    std::vector<int>& members = mesh.groups.emplace_back().triangles;
    for (const int face : model.faces_of(body))
      members.insert(members.end(), of_face[face].begin(), of_face[face].end());
    std::ranges::sort(members);
    if (members.empty() || (body.is_solid && !find_open_edges(bare_submesh(mesh, members)).empty()))
      throw InputError("{} has gaps, or faces that Gmsh cannot mesh; heal it in a CAD program",
                       model.describe(body));
  }
  return surface;
}

/// Loose faces share their vertices.
SurfaceMesh collect_part(const Model& model, const SurfaceMesh& whole, int index) {
  const Part& part = model.parts[index];
  SurfaceMesh mesh;
  GroupIndex groups(mesh);
  std::map<int, int> copies;
  bool follows_solid = false;
  for (int n = 0; n < count_of(model.bodies); ++n) {
    const Model::Body& body = model.bodies[n];
    if (body.part != index) continue;
    if (std::exchange(follows_solid, body.is_solid)) copies.clear();
    const int first = mesh.triangle_count();
    for (const int t : whole.groups[n].triangles) {
      for (int& vertex : mesh.triangles.emplace_back(whole.triangles[t])) {
        const auto [copy, is_new] = copies.try_emplace(vertex, count_of(mesh.vertices));
        if (is_new) mesh.vertices.push_back(whole.vertices[vertex]);
        vertex = copy->second;
      }
      if (part.file() != nullptr) continue;
      Corners unplaced = whole.corners(t);
      for (Vec3& corner : unplaced) corner = part.placement.undo(corner);
      for (const Group& face : faces_holding(std::get<Shape>(part.form), unplaced))
        groups.extend(mesh.triangle_count() - 1, face.name, face.number);
    }
    for (const Group& group : model.groups_of(body)) groups.extend(first, group.name, group.number);
  }
  orient_shells(mesh);
  return mesh;
}

}  // namespace

double least_triangle_count(const File& file, std::optional<double> size) {
  double count = 0;
  for (const File::Body& body : file.bodies)
    count += body.area /
             (std::sqrt(3.0) / 4 *
              std::pow(size.value_or(default_size(body.bounds.diagonal(), file.bounds.diagonal())), 2));
  return count;
}

std::vector<TrueSurface> mesh_surfaces(std::span<const Part> parts,
                                       std::span<const std::optional<double>> sizes,
                                       const Fineness& fineness) {
  const double limit = fineness.size.value_or(Bounds::infinity);
  double count = 0;
  for (std::size_t n = 0; n < parts.size(); ++n) {
    const File* const file = parts[n].file();
    if (file == nullptr) continue;
    count += std::max(least_triangle_count(*file, sizes[n]), least_triangle_count(*file, limit));
    if (!(count <= most_triangles))
      throw InputError(
          "{}: the model is too large to mesh: it takes {:.3g} triangles or more, past the limit of {:g}. "
          "Raise mesh.size",
          file->name, count, most_triangles);
  }
  return with_model(parts, sketch_edges, [&](Model& model) -> std::optional<std::vector<TrueSurface>> {
    std::vector<double> longest;  // of each body
    for (const Model::Body& body : model.bodies) {
      const double usual = (fineness.is_coarse ? coarsening : 1) *
                           default_size(body.size, std::max(body.size, parts[body.part].bounds().diagonal()));
      const double size = std::min(sizes[body.part].value_or(usual), limit);
      longest.push_back(sizes[body.part] ? size : limit);
      for (const int face : model.faces_of(body)) model.limit_size(2, face, size / overshoot);
    }
    // A given size also holds where the surface is curved, but for keeping holes and wires round.
    const bool has_sizes = std::ranges::all_of(sizes, &std::optional<double>::has_value);
    std::optional<MshFile> msh = model.mesh(
        model.follow_curvature(std::max(fineness.circle_edges, has_sizes || fineness.is_coarse
                                                                   ? most_circle_edges / 2
                                                                   : circle_edges_for(model.sketch))) +
            "Mesh.ElementOrder = 2; Mesh 2;\n",
        count);
    if (!msh) return std::nullopt;
    TrueSurface surface = surface_of(model, std::move(*msh));
    SurfaceMesh& whole = surface.mesh;
    if (const double least = std::ranges::min(longest);
        std::isfinite(least) || fineness.tolerance || !fineness.details.empty()) {
      const Middle middle = surface.middle();
      const auto is_too_long = [&](Edge edge, Vec3 /*middle*/) {
        const double length = distance(whole.vertices[edge[0].from], whole.vertices[edge[0].to]);
        for (int body = 0; length > least && body < count_of(longest); ++body)
          for (const HalfEdge& half : edge)
            if (length > longest[body] &&
                std::ranges::binary_search(whole.groups[body].triangles, half.triangle))
              return true;
        return false;
      };
      refine_where(whole, is_too_long, middle);
      fineness.follow(whole, middle);
      if (fineness.keeps_patches && whole.triangles.size() > surface.patches.size())
        surface.patches = patches_of(whole, middle);
    }
    auto made = transformed(indices(count_of(parts)),
                            [&](int part) { return TrueSurface{collect_part(model, whole, part)}; });
    if (fineness.keeps_patches) made[0].patches = std::move(surface.patches);
    return made;
  });
}

}  // namespace fieldline::cad
