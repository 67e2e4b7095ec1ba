#include "dg/sheet_terms.hpp"

namespace fieldline::dg {
namespace {

Matrix face_projection(int order) {
  const SimplexRule rule = face_rule(order + 2, 1);
  const Matrix all = basis_values(order, rule.points);
  Matrix basis(all.rows(), triangle_basis_size(order));
  for (int n = 0; n < basis.cols(); ++n) basis.col(n) = all.col(tables_of<double>(order).sheet_nodes[1][n]);
  return Projection(basis, rule.weights).matrix();
}

}  // namespace

SheetTerms::SheetTerms(const Engine& engine)
    : engine_(engine), mesh_(engine.model->mesh()), to_face_(face_projection(engine.scheme.order)) {}

int SheetTerms::place_of(int side) const {
  return engine_.batches.slot_of_sheet(*engine_.model, side) - engine_.batches.first_sheet;
}

Sheet SheetTerms::sheet_at(int side) const {
  return {*engine_.model, engine_.batches.sheets[place_of(side)], engine_.shortest_step};
}

void SheetTerms::add(const SheetCurrent& current, int signal) {
  const std::vector<SidePoint> points = side_points(mesh_, current.sides, engine_.scheme.order + 1);
  for (int first = 0; first < count_of(points); first += static_cast<int>(to_face_.cols())) {
    const int side = points[first].side;
    if (!engine_.batches.owns(side / 4)) continue;
    const Sheet sheet = sheet_at(side);
    const double turn = side == sheet.sides[0] ? 1 : -1;
    Matrix values = Matrix::Zero(to_face_.cols(), 4);
    for (int n = 0; n < values.rows(); ++n) {
      // As a jump of H, whose integral with a field over the face needs no metric.
      const SidePoint& at = points[first + n];
      const Vec3 jump = turn * cross(normalized(at.area), current.density[first + n]);
      const auto along =
          sheet.turned(along_edges(side % 4, dots(mesh_.chart(side / 4, at.point).tangents, jump)));
      for (int edge = 0; edge < 2; ++edge) values(n, 2 + edge) = along[edge] / sheet.admittance;
    }
    terms_.push_back({place_of(side), signal, to_face_.lazyProduct(values)});
  }
}

void SheetTerms::light(const Sources& sources, const PlaneWave& wave, int side,
                       std::span<const double> delays, std::span<const int> signals) {
  const Sheet sheet = sheet_at(side);
  const std::vector<SidePoint> points = side_points(mesh_, std::array{side}, engine_.scheme.order + 1);
  for (int k = 0; k < count_of(delays); ++k) {
    Matrix values = Matrix::Zero(to_face_.cols(), 4);
    for (int n = 0; n < values.rows(); ++n) {
      const auto [e, h] = lagrange_weight(delays, k, sources.delay(wave, points[n].position)) *
                          to_covariant(mesh_.chart(side / 4, points[n].point), sources.amplitude(wave));
      const auto open = sheet.open_field(side, along_edges(side % 4, e), along_edges(side % 4, h));
      for (int edge = 0; edge < 2; ++edge) values(n, edge) = open[edge];
    }
    terms_.push_back({place_of(side), signals[k], to_face_.lazyProduct(values)});
  }
}

Host::SourceArrays SheetTerms::upload() const {
  Lists of_sheets = invert(transformed(terms_, &Term::sheet), count_of(engine_.batches.sheets));
  std::vector<double> profiles;
  for (int& item : of_sheets.items) {
    std::ranges::copy(entries_of(terms_[item].profile), std::back_inserter(profiles));
    item = terms_[item].signal;
  }
  return {engine_.device.upload(of_sheets.starts),
          engine_.device.upload(of_sheets.items),
          engine_.upload(profiles),
          {}};
}

}  // namespace fieldline::dg
