#include "problems/maxwell_volume.hpp"

namespace fieldline {

std::vector<Vec3> lattice_positions(const VolumeMesh& mesh, int order) {
  const std::vector<TetrahedronPoint> lattice = lattice_points(order);
  std::vector<Vec3> positions;
  positions.reserve(lattice.size() * mesh.element_count());
  for (int element = 0; element < mesh.element_count(); ++element)
    for (const Chart& chart : mesh.charts(element, lattice)) positions.push_back(chart.position);
  return positions;
}

void add_incident(std::vector<dg::Fields>& values, std::span<const Vec3> positions, const dg::Model& model,
                  const dg::Sources& sources, double time, double factor) {
  const std::size_t nodes = values.size() / model.mesh().element_count();
  for (std::size_t n = 0; n < values.size() && !sources.waves.empty(); ++n)
    if (const auto element = static_cast<int>(n / nodes); !model.is_in_layer(element))
      values[n] = values[n] + factor * sources.incident(model, element, positions[n], time);
}

void write_volume(const dg::Solver& solver, const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                  Result& result) {
  const VolumeMesh& mesh = setup.model().mesh();
  const int order = std::max(setup.scheme.order, mesh.curves.empty() ? 1 : 3);
  FieldPiece piece{.points = lattice_positions(mesh, order), .tetrahedron_order = order};
  std::vector<dg::Fields> values = solver.fields_at(lattice_points(order));
  add_incident(values, piece.points, setup.model(), excitation.sources, solver.time(), 1);
  piece.point_data = chosen_arrays(arrays_of(values), setup.fields);
  result.add_field({named_for("fields", excitation),
                    setup.interval ? std::optional(solver.time()) : std::nullopt, std::move(piece)});
}

}  // namespace fieldline
