#include "fieldline/io/vtk.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <sstream>

#include "fieldline/base/bernstein.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

template <class T>
void write_array(std::ostream& file, std::string_view type, std::string_view name, int components,
                 const std::vector<T>& values) {
  file << fmt::format(R"(<DataArray type="{}" Name="{}"{} format="binary">)", type, escape_xml(name),
                      components == 1 ? "" : fmt::format(" NumberOfComponents=\"{}\"", components));
  // The size and the values are one text, so each piece of it has a multiple of three bytes.
  constexpr std::size_t piece = 3 << 14;
  const std::uint64_t size = values.size() * sizeof(T);
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), size);
  file << base64(std::string(reinterpret_cast<const char*>(&size), sizeof(size)).append(bytes.substr(0, 1)));
  for (std::size_t first = 1; first < size; first += piece) file << base64(bytes.substr(first, piece));
  file << "</DataArray>\n";
}

void write_section(std::ostream& file, std::string_view tag, const std::vector<FieldArray>& arrays) {
  file << '<' << tag << ">\n";
  for (const FieldArray& array : arrays)
    write_array(file, "Float64", array.name, array.components, array.values);
  file << "</" << tag << ">\n";
}

std::string file_start(std::string_view type) {
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<VTKFile type=\"{}\" version=\"1.0\" byte_order=\"{}\" "
      "header_type=\"UInt64\">\n",
      type, std::endian::native == std::endian::little ? "LittleEndian" : "BigEndian");
}

std::string document(std::string_view type, std::string_view body, std::string_view attributes = "") {
  return fmt::format("{0}<{1}{3}>\n{2}</{1}>\n</VTKFile>\n", file_start(type), type, body, attributes);
}

/// Writes `count` of the `columns` of each cell, from `first` on.
template <class T>
void write_columns(std::ostream& file, const std::vector<double>& cells, int columns, int first, int count) {
  std::vector<T> values(cells.size() / columns * count);
  for (std::size_t cell = 0, n = 0; cell < cells.size(); cell += columns)
    for (int column = first; column < first + count; ++column)
      values[n++] = static_cast<T>(cells[cell + column]);
  file.write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * sizeof(T));
}

/// The nodes of a Lagrange triangle or tetrahedron on these corners, in VTK's order, each plus `base`.
void add_lagrange_nodes(std::vector<Exponents>& nodes, Exponents base, const std::vector<int>& corners,
                        int order) {
  if (order == 0) nodes.push_back(base);
  if (order <= 0) return;
  const bool is_solid = corners.size() == 4;
  const auto inner = [&](const std::vector<int>& part) {
    Exponents start = base;
    for (const int corner : part) ++start[corner];
    add_lagrange_nodes(nodes, start, part, order - count_of(part));
  };
  for (const int corner : corners) nodes.push_back(raised(base, corner, order));
  constexpr std::array<std::array<int, 2>, 6> edges{{{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}}};
  for (const auto [from, to] : std::span(edges).first(is_solid ? 6 : 3))
    for (int step = 1; step < order; ++step)
      nodes.push_back(raised(raised(base, corners[from], order - step), corners[to], step));
  if (is_solid)
    for (const auto [a, b, c] : {Triangle{0, 1, 3}, {2, 3, 1}, {0, 3, 2}, {0, 2, 1}})
      inner({corners[a], corners[b], corners[c]});
  inner(corners);
}

/// Tetrahedra of negative volume are mirrored.
std::vector<int> lagrange_connectivity(const FieldPiece& piece) {
  const int order = piece.tetrahedron_order;
  std::vector<Exponents> upright, mirrored;
  add_lagrange_nodes(upright, {}, {0, 1, 2, 3}, order);
  add_lagrange_nodes(mirrored, {}, {1, 0, 2, 3}, order);
  std::vector<int> connectivity;
  for (int first = 0; first < count_of(piece.points); first += count_of(upright)) {
    const auto edge = [&](int to) {
      return piece.points[first + basis_index(upright[to])] - piece.points[first];
    };
    for (const Exponents& node : dot(edge(1), cross(edge(2), edge(3))) > 0 ? upright : mirrored)
      connectivity.push_back(first + basis_index(node));
  }
  return connectivity;
}

std::string_view type_of(const GridPiece::Array& array) {
  return array.bytes == 1 ? "UInt8" : array.bytes == 4 ? "Float32" : "Float64";
}

std::string declaration(std::string_view type, std::string_view name, int components) {
  return fmt::format("<PDataArray type=\"{}\" Name=\"{}\" NumberOfComponents=\"{}\"/>\n", type,
                     escape_xml(name), components);
}

LayerRange all_layers(const VoxelGrid& grid) { return {0, grid.size[grid.layer_axis()] - 1}; }

std::string extent_of(const VoxelGrid& grid, LayerRange layers) {
  return grid.layer_axis() == 1
             ? fmt::format("0 {} {} {} 0 0", grid.size[0] - 1, layers.first, layers.last)
             : fmt::format("0 {} 0 {} {} {}", grid.size[0] - 1, grid.size[1] - 1, layers.first, layers.last);
}

std::string image_attributes(const VoxelGrid& grid, LayerRange layers) {
  const Vec3 origin = grid.center_of({0, 0, 0});
  return fmt::format(R"(WholeExtent="{0}" Origin="{1} {2} {3}" Spacing="{4} {4} {4}")",
                     extent_of(grid, layers), origin.x, origin.y, origin.z, grid.spacing);
}

}  // namespace

void write_vtu(std::ostream& file, const FieldPiece& piece) {
  constexpr std::uint8_t vtk_vertex = 1, vtk_triangle = 5, vtk_lagrange_tetrahedron = 71;
  const bool is_surface = !piece.triangles.empty(), is_solid = piece.tetrahedron_order > 0;
  const int cell_size = is_surface ? 3 : tetrahedron_basis_size(piece.tetrahedron_order);
  const int cells = is_surface ? count_of(piece.triangles) : count_of(piece.points) / cell_size;
  std::vector<int> ends = indices(cells);
  for (int& end : ends) end = (end + 1) * cell_size;
  const std::uint8_t type = is_surface ? vtk_triangle : is_solid ? vtk_lagrange_tetrahedron : vtk_vertex;
  file << file_start("UnstructuredGrid")
       << fmt::format("<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>\n",
                      piece.points.size(), cells);
  write_array(file, "Float64", "points", 3, piece.points);
  file << "</Points>\n<Cells>\n";
  if (is_surface)
    write_array(file, "Int32", "connectivity", 1, piece.triangles);
  else
    write_array(file, "Int32", "connectivity", 1, is_solid ? lagrange_connectivity(piece) : indices(cells));
  write_array(file, "Int32", "offsets", 1, ends);
  write_array(file, "UInt8", "types", 1, std::vector(cells, type));
  file << "</Cells>\n";
  write_section(file, "PointData", piece.point_data);
  write_section(file, "CellData", piece.cell_data);
  file << "</Piece>\n</UnstructuredGrid>\n</VTKFile>\n";
}

std::string format_vtu(const FieldPiece& piece) {
  std::ostringstream text;
  write_vtu(text, piece);
  return std::move(text).str();
}

std::string format_pvtu(const FieldPiece& piece, std::span<const std::string> files) {
  std::string body = "<PPoints>\n" + declaration("Float64", "points", 3) + "</PPoints>\n";
  for (const auto& [tag, arrays] :
       {std::pair{"PPointData", &piece.point_data}, {"PCellData", &piece.cell_data}}) {
    body += fmt::format("<{}>\n", tag);
    for (const FieldArray& array : *arrays) body += declaration("Float64", array.name, array.components);
    body += fmt::format("</{}>\n", tag);
  }
  for (const std::string& file : files) body += fmt::format("<Piece Source=\"{}\"/>\n", escape_xml(file));
  return document("PUnstructuredGrid", body);
}

int GridPiece::columns() const {
  return std::accumulate(arrays.begin(), arrays.end(), 0,
                         [](int sum, const Array& array) { return sum + array.components; });
}

void write_vti(std::ostream& file, const GridPiece& piece) { write_vti(file, piece, all_layers(piece.grid)); }

void write_vti(std::ostream& file, const GridPiece& piece, LayerRange layers) {
  const VoxelGrid& grid = piece.grid;
  const int first_row = layers.first * grid.layer_rows(),
            rows = (layers.last + 1) * grid.layer_rows() - first_row;
  file << file_start("ImageData")
       << fmt::format("<ImageData {}>\n<Piece Extent=\"{}\">\n<PointData>\n", image_attributes(grid, layers),
                      extent_of(grid, layers));
  constexpr std::streamoff size_bytes = sizeof(std::uint64_t);
  std::vector<std::streamoff> offsets{0};
  for (const GridPiece::Array& array : piece.arrays) {
    file << fmt::format(
        "<DataArray type=\"{}\" Name=\"{}\" NumberOfComponents=\"{}\" format=\"appended\" offset=\"{}\"/>\n",
        type_of(array), escape_xml(array.name), array.components, offsets.back());
    offsets.push_back(offsets.back() + size_bytes +
                      std::streamoff{rows} * grid.size[0] * array.components * array.bytes);
  }
  file << "</PointData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_";

  const std::streamoff start = file.tellp();
  for (std::size_t k = 0; k < piece.arrays.size(); ++k) {
    const std::uint64_t size = offsets[k + 1] - offsets[k] - size_bytes;
    file.seekp(start + offsets[k]).write(reinterpret_cast<const char*>(&size), size_bytes);
  }
  const int stride = pieces(1 << 18, grid.size[0]);
  for (int row = 0; row < rows && file; row += stride) {
    const std::vector<double> cells = piece.read(first_row + row, std::min(stride, rows - row));
    for (int k = 0, first = 0; k < count_of(piece.arrays); first += piece.arrays[k++].components) {
      const auto& [name, components, bytes] = piece.arrays[k];
      file.seekp(start + offsets[k] + size_bytes + std::streamoff{row} * grid.size[0] * components * bytes);
      (bytes == 1   ? write_columns<std::uint8_t>
       : bytes == 4 ? write_columns<float>
                    : write_columns<double>)(file, cells, piece.columns(), first, components);
    }
  }
  file.seekp(start + offsets.back()) << "\n</AppendedData>\n</VTKFile>\n";
}

std::string format_pvti(const GridPiece& piece, std::span<const LayerRange> layers,
                        std::span<const std::string> files) {
  std::string text = "<PPointData>\n";
  for (const GridPiece::Array& array : piece.arrays)
    text += declaration(type_of(array), array.name, array.components);
  text += "</PPointData>\n";
  for (std::size_t n = 0; n < files.size(); ++n)
    text += fmt::format("<Piece Extent=\"{}\" Source=\"{}\"/>\n", extent_of(piece.grid, layers[n]),
                        escape_xml(files[n]));
  return document("PImageData", text, ' ' + image_attributes(piece.grid, all_layers(piece.grid)));
}

std::string format_vtm(std::span<const std::vector<std::string>> levels) {
  std::string body;
  for (int level = 0, index = 0; level < count_of(levels); ++level)
    for (const std::string& file : levels[level])
      body += fmt::format("<DataSet index=\"{}\" name=\"level {}\" file=\"{}\"/>\n", index++, level,
                          escape_xml(file));
  return document("vtkMultiBlockDataSet", body);
}

std::string format_pvd(std::span<const SeriesEntry> entries) {
  std::string body;
  for (const auto& [step, file] : entries)
    body += fmt::format("<DataSet timestep=\"{}\" file=\"{}\"/>\n", step, escape_xml(file));
  return document("Collection", body);
}

}  // namespace fieldline
