// Gmsh's MSH 2.2, as text. An element of several groups stands once for each.

#include <fmt/format.h>

#include <set>

#include "fieldline/io/surface_file.hpp"
#include "fieldline/io/volume_file.hpp"
#include "io/meshes/msh_nodes.hpp"

namespace fieldline {
namespace {

/// Its own for each group where that is free, and otherwise the next.
std::vector<int> physical_numbers(const SurfaceMesh& mesh) {
  std::set<int> taken{0};
  std::vector<int> numbers(mesh.groups.size());
  for (std::size_t n = 0; n < numbers.size(); ++n)
    if (const int own = mesh.groups[n].number.value_or(0); own > 0 && taken.insert(own).second)
      numbers[n] = own;
  for (int& number : numbers)
    if (number == 0) taken.insert(number = *taken.rbegin() + 1);
  return numbers;
}

}  // namespace

std::string format_msh(const SurfaceMesh& mesh) {
  const std::vector<int> numbers = physical_numbers(mesh);
  std::string names;
  std::vector<int> first_numbers(mesh.triangles.size());
  std::vector<std::pair<int, int>> repeats;
  for (std::size_t n = 0; n < numbers.size(); ++n) {
    std::string name = mesh.groups[n].name;
    std::ranges::replace_if(
        name, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    if (!name.empty()) names += fmt::format("2 {} \"{}\"\n", numbers[n], name);
    for (const int t : mesh.groups[n].triangles)
      if (first_numbers[t] == 0)
        first_numbers[t] = numbers[n];
      else
        repeats.emplace_back(t, numbers[n]);
  }
  fmt::memory_buffer text;
  const fmt::appender end(text);
  fmt::format_to(end, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n");
  if (!names.empty())
    fmt::format_to(end, "$PhysicalNames\n{}\n{}$EndPhysicalNames\n", std::ranges::count(names, '\n'), names);
  fmt::format_to(end, "$Nodes\n{}\n", mesh.vertices.size());
  for (int n = 0; const Vec3& vertex : mesh.vertices)
    fmt::format_to(end, "{} {} {} {}\n", ++n, vertex.x, vertex.y, vertex.z);
  fmt::format_to(end, "$EndNodes\n$Elements\n{}\n", mesh.triangles.size() + repeats.size());
  int count = 0;
  const auto add_element = [&](int t, int number) {
    const auto& [a, b, c] = mesh.triangles[t];
    fmt::format_to(end, "{} 2 2 {} {} {} {} {}\n", ++count, number, std::max(number, 1), a + 1, b + 1, c + 1);
  };
  for (int t = 0; t < mesh.triangle_count(); ++t) add_element(t, first_numbers[t]);
  for (const auto& [t, number] : repeats) add_element(t, number);
  fmt::format_to(end, "$EndElements\n");
  return fmt::to_string(text);
}

std::string format_msh(const VolumeMesh& mesh) {
  const int order = mesh.curves.empty() ? 1 : 3;
  std::map<std::array<std::pair<int, int>, 4>, int> numbers;  // of the nodes, by their vertices and weights
  std::string names, nodes, elements;
  const auto node_at = [&](int element, const Tetrahedron& corners, const Exponents& place) {
    std::array<std::pair<int, int>, 4> key{};
    TetrahedronPoint point{};
    for (int k = 0; k < 4; ++k) {
      if (place[k] > 0) key[k] = {corners[k], place[k]};
      point[position_in(mesh.tetrahedra[element], corners[k])] = 1.0 * place[k] / order;
    }
    std::ranges::sort(key);
    const auto [entry, is_new] = numbers.try_emplace(key, count_of(numbers) + 1);
    if (is_new) {
      const auto [x, y, z] = mesh.chart(element, point).position;
      nodes += fmt::format("{} {} {} {}\n", entry->second, x, y, z);
    }
    return entry->second;
  };
  const std::vector<Exponents> places = node_places(order);
  int tag = 0, count = 0;
  const auto add = [&](int type, const std::vector<int>& own) {
    elements += fmt::format("{0} {1} 2 {2} {2} {3}\n", ++count, type, tag, fmt::join(own, " "));
  };
  const auto name = [&](int dimension, const MeshGroup& group) {
    names += fmt::format("{} {} \"{}\"\n", dimension, ++tag,
                         replaced(replaced(group.label(), "\n", " "), "\r", " "));
  };
  for (const MeshGroup& group : mesh.volumes) {
    name(3, group);
    for (const int element : group.members) {
      Tetrahedron corners = mesh.tetrahedra[element];
      if (mesh.straight_chart(element).determinant() < 0) std::swap(corners[0], corners[1]);
      add(order == 1 ? 4 : 29,
          transformed(places, [&](const Exponents& place) { return node_at(element, corners, place); }));
    }
  }
  for (const MeshGroup& group : mesh.surfaces) {
    name(2, group);
    for (const int side : group.members) {
      if (mesh.opposite[side] > side) continue;
      std::vector<int> corners;
      for (int k = 0; k < 4; ++k)
        if (k != side % 4) corners.push_back(node_at(side / 4, mesh.tetrahedra[side / 4], places[k]));
      add(2, corners);
    }
  }
  return fmt::format(
      "$MeshFormat\n2.2 0 "
      "8\n$EndMeshFormat\n$PhysicalNames\n{}\n{}$EndPhysicalNames\n$Nodes\n{}\n{}$EndNodes\n"
      "$Elements\n{}\n{}$EndElements\n",
      tag, names, numbers.size(), nodes, count, elements);
}

}  // namespace fieldline
