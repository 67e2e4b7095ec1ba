// Stanford PLY, text and binary of either byte order. A whole-number property of the faces with one of the
// usual names gives numbered groups.

#include <map>
#include <set>

#include "io/meshes/formats.hpp"

namespace fieldline {
namespace {

using ReadValue = double (*)(FileScanner&);

struct Property {
  std::string name;
  ReadValue value = nullptr;
  ReadValue length = nullptr;  ///< of a list
};

struct Element {
  std::string name;
  long long count = 0;
  std::vector<Property> properties;
};

template <class T>
double read_as(FileScanner& file) {
  return file.binary<T>();
}

ReadValue reader_of(const FileScanner& file, std::string_view type, bool is_binary) {
  static const std::map<std::string_view, ReadValue> readers{
      {"char", read_as<std::int8_t>},     {"int8", read_as<std::int8_t>},
      {"uchar", read_as<std::uint8_t>},   {"uint8", read_as<std::uint8_t>},
      {"short", read_as<std::int16_t>},   {"int16", read_as<std::int16_t>},
      {"ushort", read_as<std::uint16_t>}, {"uint16", read_as<std::uint16_t>},
      {"int", read_as<std::int32_t>},     {"int32", read_as<std::int32_t>},
      {"uint", read_as<std::uint32_t>},   {"uint32", read_as<std::uint32_t>},
      {"int64", read_as<std::int64_t>},   {"uint64", read_as<std::uint64_t>},
      {"float", read_as<float>},          {"float32", read_as<float>},
      {"double", read_as<double>},        {"float64", read_as<double>}};
  const auto found = readers.find(type);
  if (found == readers.end()) file.fail("'{}' is no PLY type; export the file again", excerpt(type));
  return is_binary ? found->second : +[](FileScanner& text) { return text.number(); };
}

std::vector<Element> read_header(FileScanner& file) {
  file.expect("ply");
  std::vector<Element> elements;
  bool is_binary = false;
  for (std::string_view keyword = file.word(); keyword != "end_header"; keyword = file.word()) {
    if (keyword == "format") {
      const std::string_view format = file.word();
      is_binary = format != "ascii";
      file.swaps_bytes = (format == "binary_big_endian") != (std::endian::native == std::endian::big);
    } else if (keyword == "element") {
      elements.push_back({std::string(file.word()), file.integer(), {}});
    } else if (keyword == "property" && !elements.empty()) {
      Property property;
      std::string_view type = file.word();
      if (type == "list") {
        property.length = reader_of(file, file.word(), is_binary);
        type = file.word();
      }
      property.value = reader_of(file, type, is_binary);
      property.name = lower_case(file.word());
      elements.back().properties.push_back(property);
    }
    file.line();
  }
  file.line();
  return elements;
}

int whole(const FileScanner& file, double value) {
  if (!(std::abs(value) < 2e9) || value != std::floor(value))
    file.fail("{} is no index or count; export the file again", value);
  return static_cast<int>(value);
}

struct Record {
  Vec3 point{NAN, NAN, NAN};
  std::vector<int> polygon;
  std::optional<int> group;
};

Record read_record(FileScanner& file, const Element& element) {
  static const std::set<std::string> group_names{
      "group", "group_id", "label", "material_index", "patch", "physical", "gmsh:physical", "region", "tag"};
  Record record;
  for (const Property& property : element.properties) {
    const std::size_t length =
        property.length == nullptr ? 1 : file.checked_count(whole(file, property.length(file)));
    for (std::size_t i = 0; i < length; ++i) {
      const double value = property.value(file);
      if (property.name == "x" || property.name == "y" || property.name == "z")
        record.point[property.name[0] - 'x'] = value;
      else if (property.name == "vertex_indices" || property.name == "vertex_index")
        record.polygon.push_back(whole(file, value));
      else if (element.name != "vertex" && group_names.contains(property.name))
        record.group = whole(file, value);
    }
  }
  return record;
}

/// -1 ends a strip, and a repeated vertex joins two.
void add_strips(SurfaceMesh& mesh, std::span<const int> vertices) {
  for (std::size_t n = 0, length = 0; n < vertices.size(); ++n) {
    length = vertices[n] < 0 ? 0 : length + 1;
    if (length < 3) continue;
    Triangle triangle{vertices[n - 2], vertices[n - 1], vertices[n]};
    if (length % 2 == 0) std::swap(triangle[0], triangle[1]);
    if (triangle[0] != triangle[1] && triangle[1] != triangle[2] && triangle[2] != triangle[0])
      mesh.triangles.push_back(triangle);
  }
}

}  // namespace

SurfaceMesh read_ply(FileScanner& file) {
  SurfaceMesh mesh;
  GroupIndex groups(mesh);
  for (const Element& element : read_header(file)) {
    for (std::size_t left = file.checked_count(element.count); left > 0; --left) {
      const Record record = read_record(file, element);
      if (element.name == "vertex") mesh.vertices.push_back(file.finite_point(record.point));
      const bool is_strip = element.name == "tristrips";
      if (element.name != "face" && !is_strip) continue;
      for (const int vertex : record.polygon)
        if (vertex < (is_strip ? -1 : 0) || vertex >= count_of(mesh.vertices))
          file.fail("a face uses vertex {}, but {} vertices precede it; export the file again", vertex,
                    mesh.vertices.size());
      const int first = mesh.triangle_count();
      (is_strip ? add_strips : add_polygon)(mesh, record.polygon);
      if (record.group) groups.extend(first, "", record.group);
    }
  }
  if (!file.at_end()) {
    file.word();
    file.fail("there are more data than the header announces; correct its counts, or export the file again");
  }
  return mesh;
}

}  // namespace fieldline
