#include "problems/maxwell/volume.hpp"

namespace fieldline {

std::vector<Vec3> lattice_positions(const VolumeMesh& mesh, std::span<const int> elements, int order) {
  const std::vector<TetrahedronPoint> lattice = lattice_points(order);
  std::vector<Vec3> positions;
  positions.reserve(lattice.size() * elements.size());
  for (const int element : elements)
    for (const Chart& chart : mesh.charts(element, lattice)) positions.push_back(chart.position);
  return positions;
}

void add_incident(std::vector<dg::Fields>& values, std::span<const Vec3> positions, const dg::Model& model,
                  std::span<const int> elements, const dg::Sources& sources, double time, double factor) {
  for (std::size_t n = 0; n < values.size() && !sources.waves.empty(); ++n)
    if (const int element = elements[n / (values.size() / elements.size())]; !model.is_in_layer(element))
      values[n] = values[n] + factor * sources.incident(model, element, positions[n], time);
}

void write_volume(const dg::Solver& solver, const MaxwellSetup& setup, const MaxwellExcitation& excitation,
                  Result& result) {
  const VolumeMesh& mesh = setup.model().mesh();
  const int order = std::max(setup.scheme.order, mesh.curves.empty() ? 1 : 3);
  FieldPiece piece{.points = lattice_positions(mesh, solver.elements(), order), .tetrahedron_order = order};
  std::vector<dg::Fields> values = solver.fields_at(lattice_points(order));
  add_incident(values, piece.points, setup.model(), solver.elements(), excitation.sources, solver.time(), 1);
  piece.point_data = chosen_arrays(arrays_of(values), setup.fields);
  result.add_field({named_for("fields", excitation),
                    setup.interval ? std::optional(solver.time()) : std::nullopt, std::move(piece), true});
}

}  // namespace fieldline
