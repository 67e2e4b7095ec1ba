#include "fieldline/io/vtk.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstdint>

#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("<>&\"'").find(letter) != std::string_view::npos)
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    else
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return escaped;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::size_t present = std::min<std::size_t>(3, bytes.size() - first);
    std::uint32_t word = 0;
    for (std::size_t i = 0; i < present; ++i)
      word |= static_cast<unsigned char>(bytes[first + i]) << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) text += i <= present ? digits[(word >> (18 - 6 * i)) & 63] : '=';
  }
  return text;
}

template <class T>
std::string data_array(std::string_view type, std::string_view name, int components,
                       const std::vector<T>& values) {
  const std::uint64_t size = values.size() * sizeof(T);
  std::string bytes(reinterpret_cast<const char*>(&size), sizeof(size));
  bytes.append(reinterpret_cast<const char*>(values.data()), size);
  return fmt::format(
      "<DataArray type=\"{}\" Name=\"{}\"{} format=\"binary\">{}</DataArray>\n", type, escape_xml(name),
      components == 1 ? "" : fmt::format(" NumberOfComponents=\"{}\"", components), base64(bytes));
}

std::string data_section(std::string_view tag, const std::vector<FieldArray>& arrays) {
  std::string text;
  for (const FieldArray& array : arrays)
    text += data_array("Float64", array.name, array.components, array.values);
  return fmt::format("<{0}>\n{1}</{0}>\n", tag, text);
}

std::string document(std::string_view type, std::string_view body) {
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<VTKFile type=\"{0}\" version=\"1.0\" byte_order=\"{1}\" "
      "header_type=\"UInt64\">\n<{0}>\n{2}</{0}>\n</VTKFile>\n",
      type, std::endian::native == std::endian::little ? "LittleEndian" : "BigEndian", body);
}

}  // namespace

std::string format_vtu(const FieldPiece& piece) {
  constexpr std::uint8_t vtk_vertex = 1, vtk_triangle = 5;
  const bool is_surface = !piece.triangles.empty();
  const int cells = is_surface ? count_of(piece.triangles) : count_of(piece.points);
  std::vector<int> ends = indices(cells);
  for (int& end : ends) end = (end + 1) * (is_surface ? 3 : 1);
  return document(
      "UnstructuredGrid",
      fmt::format("<Piece NumberOfPoints=\"{}\" "
                  "NumberOfCells=\"{}\">\n<Points>\n{}</Points>\n<Cells>\n{}{}{}</Cells>\n{}{}</Piece>\n",
                  piece.points.size(), cells, data_array("Float64", "points", 3, piece.points),
                  is_surface ? data_array("Int32", "connectivity", 1, piece.triangles)
                             : data_array("Int32", "connectivity", 1, indices(cells)),
                  data_array("Int32", "offsets", 1, ends),
                  data_array("UInt8", "types", 1, std::vector(cells, is_surface ? vtk_triangle : vtk_vertex)),
                  data_section("PointData", piece.point_data), data_section("CellData", piece.cell_data)));
}

std::string format_pvd(std::span<const SeriesEntry> entries) {
  std::string body;
  for (const auto& [step, file] : entries)
    body += fmt::format("<DataSet timestep=\"{}\" file=\"{}\"/>\n", step, escape_xml(file));
  return document("Collection", body);
}

}  // namespace fieldline
