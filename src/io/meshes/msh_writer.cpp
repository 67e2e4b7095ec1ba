// Gmsh's MSH 2.2, as text. A triangle of several groups stands once for each.

#include <fmt/format.h>

#include <set>

#include "fieldline/io/surface_file.hpp"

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

}  // namespace fieldline
