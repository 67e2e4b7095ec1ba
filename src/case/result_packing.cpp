#include "case/result_packing.hpp"

namespace fieldline {

void pack(Packer& packer, Json& tree) {
  std::string bytes;
  if (!packer.is_reading()) Json::to_cbor(tree, bytes);
  packer(bytes);
  if (packer.is_reading()) tree = Json::from_cbor(bytes);
}

static void pack(Packer& packer, Table::Cell& cell) {
  bool is_text = cell.index() == 1;
  packer(is_text);
  if (is_text && packer.is_reading()) cell = std::string();
  std::visit([&](auto& value) { packer(value); }, cell);
}

void pack(Packer& packer, Table& table) { packer(table.name, table.columns, table.rows); }

static void pack(Packer& packer, FieldArray& array) { packer(array.name, array.values, array.components); }

void pack(Packer& packer, Field& field) {
  FieldPiece& piece = field.piece;
  packer(field.name, field.step, piece.points, piece.triangles, piece.point_data, piece.cell_data,
         piece.tetrahedron_order);
}

void pack(Packer& packer, Curve& curve) { packer(curve.label, curve.x, curve.y); }
void pack(Packer& packer, Plot& plot) { packer(plot.x, plot.y, plot.subject, plot.style, plot.curves); }

static void pack(Packer& packer, VoxelGrid& grid) {
  packer(grid.size, grid.spacing, grid.origin, grid.is_periodic);
}

void pack(Packer& packer, Scene& scene) {
  Stage stage = scene.stage ? *scene.stage : Stage();
  packer(scene.quantity, scene.caption, scene.values, scene.is_by_triangle, stage.mesh.vertices,
         stage.mesh.triangles, stage.particle_radius, stage.cells, stage.normal_axis, stage.solids.vertices,
         stage.solids.triangles, stage.frame, stage.up);
  if (packer.is_reading()) scene.stage = std::make_shared<const Stage>(std::move(stage));
}

std::function<void(Archive&)> findings_in(Result& result) {
  return [&result, known = std::ssize(result.warnings)](Archive& archive) {
    Warnings added(result.warnings.begin() + known, result.warnings.end());
    archive.keep("findings", result.steps, added, result.results, result.tables, result.fields, result.plots,
                 result.scenes);
    for (const std::string& warning : added) result.warn(warning);
  };
}

}  // namespace fieldline
