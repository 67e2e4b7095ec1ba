// Wavefront OBJ. The names of `o`, `g` and `usemtl` are groups.

#include <map>

#include "io/meshes/formats.hpp"

namespace fieldline {
namespace {

/// The next line without its comment, joined with the following ones while it ends in a backslash.
std::string statement(FileScanner& file) {
  std::string text(file.line());
  while (text.ends_with('\\')) {
    text.back() = ' ';
    text += file.line();
  }
  if (text.starts_with('v') || text.starts_with('f')) text.erase(std::min(text.find('#'), text.size()));
  return text;
}

void read_face(const FileScanner& file, std::span<const std::string_view> corners, SurfaceMesh& mesh) {
  if (corners.size() < 3) file.fail("a face has fewer than three vertices; a truncated file ends like this");
  const long long known = count_of(mesh.vertices);
  std::vector<int> polygon;
  for (const std::string_view corner : corners) {
    const long long index = file.to_integer(corner.substr(0, corner.find('/')));
    if (index == 0 || std::abs(index) > known)
      file.fail("a face uses vertex {}, but the vertices so far are 1 to {}; export the file again", index,
                known);
    polygon.push_back(static_cast<int>(index < 0 ? known + index : index - 1));
  }
  add_polygon(mesh, polygon);
}

}  // namespace

SurfaceMesh read_obj(FileScanner& file) {
  SurfaceMesh mesh;
  GroupIndex groups(mesh);
  std::map<std::string, std::vector<std::string>> current_names;  // by keyword
  while (!file.at_end()) {
    const std::string text = statement(file);
    const std::vector<std::string_view> words = words_of(text);
    if (words.empty()) continue;
    const std::string keyword(words.front());
    const auto values = std::span(words).subspan(1);
    if (keyword == "v") {
      if (values.size() < 3)
        file.fail("a vertex has fewer than three coordinates; a truncated file ends like this");
      mesh.vertices.push_back(file.finite_point(
          {file.to_number(values[0]), file.to_number(values[1]), file.to_number(values[2])}));
    } else if (keyword == "f") {
      const int first = mesh.triangle_count();
      read_face(file, values, mesh);
      for (const auto& [kind, names] : current_names)
        for (const std::string& name : names) groups.extend(first, name);
    } else if (keyword == "o" || keyword == "g" || keyword == "usemtl") {
      // By the format `g a b` is two groups, but exporters also write one name with blanks: offer both.
      std::vector<std::string>& names = current_names[keyword] = {};
      if (!values.empty()) names.emplace_back(trim(std::string_view(text).substr(keyword.size())));
      if (keyword == "g" && values.size() > 1) names.insert(names.end(), values.begin(), values.end());
    } else if (keyword == "surf") {
      file.fail("this is a free-form surface; export it as a polygon mesh");
    }
  }
  return mesh;
}

}  // namespace fieldline
