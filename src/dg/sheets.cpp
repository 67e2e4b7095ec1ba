#include "dg/sheets.hpp"

#include "dg/media.hpp"
#include "dg/programs.hpp"

namespace fieldline::dg {

std::vector<int> find_sheets(const Model& model) {
  return indices_where(count_of(model.wall_of), [&](int side) {
    return model.wall(side) != nullptr && model.wall(side)->has_current() &&
           model.back_of_sheet(side).value_or(side) >= side;
  });
}

Sheet::Sheet(const Model& model, int side, double time_step) : sides{side} {
  if (const std::optional<int> back = model.back_of_sheet(side)) sides.push_back(*back);
  const auto admittance_of = [&](int own) {
    return 1 / stepped(model.material(own / 4), time_step).impedance();
  };
  for (const int own : sides) admittance += admittance_of(own);
  for (std::size_t k = 0; k < sides.size(); ++k) {
    weights[2 * k] = admittance_of(sides[k]) / admittance;
    weights[2 * k + 1] = (k == 0 ? 1 : -1) / (admittance * vacuum_impedance);
  }
  const VolumeMesh& mesh = model.mesh();
  const auto [a, b, c] = mesh.face_vertices(side);
  const Vec3 first = mesh.vertices[b] - mesh.vertices[a], second = mesh.vertices[c] - mesh.vertices[a];
  const double area =
      dot(cross(first, second), normalized(mesh.straight_chart(side / 4).area_vector(side % 4)));
  metric = {dot(first, first) / area, dot(second, second) / area, dot(first, second) / area};
}

std::array<double, 2> Sheet::turned(std::array<double, 2> field) const {
  std::array<double, 2> product{};
  Host::turn_in_face(metric.data(), field.data(), product.data());
  return product;
}

std::array<double, 2> Sheet::open_field(int side, std::array<double, 2> e, std::array<double, 2> h) const {
  const int k = side == sides[0] ? 0 : 2;
  h = turned(h);
  return {weights[k] * e[0] + weights[k + 1] * h[0], weights[k] * e[1] + weights[k + 1] * h[1]};
}

const Filter& WallFilters::of(const Sheet& sheet) {
  const auto [entry, is_new] = known_.try_emplace({model_.wall_of[sheet.sides[0]], sheet.admittance});
  if (is_new) entry->second = wall_filter(*model_.wall(sheet.sides[0]), sheet.admittance, model_.band);
  return entry->second;
}

TetrahedronPoint on_face(const TetrahedronPoint& point, int from, int to) {
  TetrahedronPoint moved{};
  for (int k = 0; k < 3; ++k) moved[k < to ? k : k + 1] = point[k < from ? k : k + 1];
  return moved;
}

std::array<Vec3, 3> face_frame(const VolumeMesh& mesh, const SidePoint& at) {
  const int face = at.side % 4;
  const std::array<Vec3, 3> tangents = mesh.chart(at.side / 4, at.point).tangents;
  const Vec3 start = face == 0 ? tangents[0] : Vec3();
  return {normalized(at.area), tangents[Shared::edge_axis(face, 0)] - start,
          tangents[Shared::edge_axis(face, 1)] - start};
}

std::array<double, 2> along_edges(int face, Vec3 covariant) {
  const double start = face == 0 ? covariant.x : 0;
  return {covariant[Shared::edge_axis(face, 0)] - start, covariant[Shared::edge_axis(face, 1)] - start};
}

}  // namespace fieldline::dg
