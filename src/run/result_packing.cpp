#include "run/result_packing.hpp"

#include <sstream>

namespace fieldline {

void pack(Packer& packer, Json& tree) {
  std::string bytes;
  if (!packer.is_reading()) Json::to_cbor(tree, bytes);
  packer(bytes);
  if (packer.is_reading()) tree = Json::from_cbor(bytes);
}

void pack(Packer& packer, Table::Cell& cell) {
  bool is_text = cell.index() == 1;
  packer(is_text);
  if (is_text && packer.is_reading()) cell = std::string();
  std::visit([&](auto& value) { packer(value); }, cell);
}

void serialize(Members& members, Warning& warning) {
  members("text", static_cast<std::string&>(warning))("severity", warning.severity);
}

void serialize(Members& members, Table& table) {
  members("name", table.name)("columns", table.columns)("rows", table.rows);
}

static void serialize(Members& members, FieldArray& array) {
  members("name", array.name)("values", array.values)("components", array.components);
}

static void serialize(Members& members, Field& field) {
  FieldPiece& piece = field.piece;
  members("name", field.name)("step", field.step)("points", piece.points)("triangles", piece.triangles);
  members("point_data", piece.point_data)("cell_data", piece.cell_data)("tetrahedron_order",
                                                                        piece.tetrahedron_order);
}

std::string content_of(const ResultFile& file) {
  std::ostringstream stream;
  file.write(stream);
  return std::move(stream).str();
}

std::function<void(std::ostream&)> writer_of(std::string content) {
  return [bytes = std::move(content)](std::ostream& out) { out << bytes; };
}

static void serialize(Members& members, ResultFile& file) {
  std::string content = members.is_reading ? "" : content_of(file);
  members("name", file.name)("extension", file.extension)("content", content);
  if (members.is_reading) file.write = writer_of(std::move(content));
}

void serialize(Members& members, Curve& curve) {
  members("label", curve.label)("x", curve.x)("y", curve.y)("spread", curve.spread);
}

static void serialize(Members& members, Plot& plot) {
  members("x", plot.x)("y", plot.y)("subject", plot.subject)("style", plot.style)("curves", plot.curves);
}

static void serialize(Members& members, VoxelGrid& grid) {
  members("size", grid.size)("spacing", grid.spacing)("origin", grid.origin)("is_periodic", grid.is_periodic);
}

void serialize(Members& members, Scene& scene) {
  Stage stage = scene.stage ? *scene.stage : Stage();
  members("quantity", scene.quantity)("caption", scene.caption)("values", scene.values);
  members("is_by_triangle", scene.is_by_triangle)("vertices", stage.mesh.vertices)("triangles",
                                                                                   stage.mesh.triangles);
  members("particle_radius", stage.particle_radius)("cells", stage.cells)("normal_axis", stage.normal_axis);
  members("solid_vertices", stage.solids.vertices)("solid_triangles", stage.solids.triangles);
  members("frame", stage.frame)("up", stage.up)("stream", scene.stream)("has_scale", stage.has_scale);
  if (members.is_reading) scene.stage = std::make_shared<const Stage>(std::move(stage));
}

void serialize(Members& members, Result& result) {
  members("precision", result.precision)("method", result.method)("warnings", result.warnings);
  members("elements", result.elements)("unknowns", result.unknowns)("steps", result.steps)("answers",
                                                                                           result.answers);
  members("results", result.results)("tables", result.tables)("fields", result.fields)("plots", result.plots);
  members("files", result.files)("errors", result.errors)("missed", result.missed);
  if (!members.is_reading) return;
  result.plot_places.clear();
  // Format 1 has the spreads of all curves after the plots.
  std::string spreads;
  members("spreads", spreads);
  Packer rest(std::move(spreads));
  for (Plot& plot : result.plots)
    for (Curve& curve : plot.curves)
      if (!rest.is_at_end()) rest(curve.spread);
}

std::function<void(Archive&)> findings_in(Result& result) {
  return [&result, known = std::ssize(result.warnings)](Archive& archive) {
    Warnings added(result.warnings.begin() + known, result.warnings.end());
    Members findings = archive.members("findings");
    findings("steps", result.steps)("warnings", added)("results", result.results)("tables", result.tables);
    findings("fields", result.fields)("plots", result.plots)("scenes", result.scenes)("errors",
                                                                                      result.errors);
    for (const Warning& warning : added) result.warn(warning);
  };
}

}  // namespace fieldline
